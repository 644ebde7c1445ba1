/* What the fleet makes of its watches' news. The loop never runs, so the tests play the watches. */
#include "base/log.h"
#include "crd/names.h"
#include "operator/io/loop.h"
#include "operator/kube/object_read.h"
#include "operator/reconcile/fleet/fleet.h"
#include "tests/unit/check.h"

static struct arena arena;
static struct runtime runtime;
static struct fleet fleet;
static int times_stale;
static char logged[1024];

static void on_stale(void *context, const char *why)
{
    (void)context, (void)why;
    times_stale++;
}

static void note_log(enum log_level level, const char *subject, const char *message)
{
    (void)level;
    (void)snprintf(logged, sizeof(logged), "%s: %s", subject, message);
}

static int set_up(void **state)
{
    (void)state;
    struct error err;
    runtime = (struct runtime){.io = loop_new(&(struct loop_options){0}, &err)};
    names_add(&arena, &runtime.options.namespaces, "one");
    names_add(&arena, &runtime.options.namespaces, "two");
    fleet = (struct fleet){.runtime = &runtime, .on_stale = on_stale};
    fleet_start(&fleet, ALL_BUCKETS);
    for (int i = 0; i < fleet.watch_count; i++) {
        fleet.watches[i].synced = true;
        fleet.watches[i].expired = false;
    }
    fleet.nodes.has_answer = true;
    times_stale = 0;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    fleet_stop(&fleet);
    loop_free(runtime.io);
    arena_free(&arena);
    return 0;
}

static struct span text_of(const char *cluster, const char *name, int version)
{
    const char *text =
        double_quoted(&arena, arena_printf(&arena,
                                           "{'metadata':{'namespace':'one','name':'%s','uid':'u',"
                                           "'resourceVersion':'%d','labels':{'" LABEL_CLUSTER "':'%s'}}}",
                                           name, version, cluster));
    return (struct span){text, strlen(text)};
}

static void show_budget(const char *cluster, const char *name, int version, bool listed)
{
    struct error err;
    struct object *object = object_read(KIND_BUDGET, text_of(cluster, name, version), &err);
    object->listed = listed;
    fleet.watches[KIND_BUDGET].handlers->on_object(&fleet.watches[KIND_BUDGET], object, false);
}

static void an_unreadable_object_is_logged_and_stops_only_its_own_cluster(void **state)
{
    (void)state;
    show_budget("healthy", "a", 5, false);
    struct object *identity = object_read_identity(KIND_BUDGET, text_of("other", "team:\\u001bpdb", 6));
    fleet.watches[KIND_BUDGET].on_unreadable(&fleet.watches[KIND_BUDGET], identity, false);
    object_free(identity);
    const struct cluster *other = fleet.clusters->hh.next;
    assert_has(logged, "one/other: PodDisruptionBudget team: pdb has");
    assert_has(cache_why_incomplete(&other->resource.cache), "team: pdb");
    assert_null(cache_why_incomplete(&fleet.clusters->resource.cache));
    assert_true(fleet_is_ready(&fleet));
}

static void an_object_that_is_listed_older_than_it_was_watched_shows_a_restore(void **state)
{
    (void)state;
    show_budget("x", "a", 50, false);
    fleet.watches[KIND_BUDGET].version = 40; /* a reply has overtaken the watch, and so may overtake a list */
    show_budget("x", "a", 30, true);
    assert_int_equal(times_stale, 0);
    fleet.watches[KIND_BUDGET].version = 50;
    show_budget("x", "a", 30, true);
    assert_int_equal(times_stale, 1);
}

static void a_namespace_that_is_gone_does_not_count_for_readiness(void **state)
{
    (void)state;
    struct watch *second = fleet.watches + KIND_COUNT;
    second[KIND_POD].synced = false;
    second[KIND_POD].forbidden = true;
    second[KIND_POD].last_status = HTTP_FORBIDDEN;
    second[KIND_POD].on_failure(&second[KIND_POD]);
    assert_true(second[KIND_RESOURCE].expired);
    assert_false(fleet_is_ready(&fleet)); /* so far only one right is missing */

    second[KIND_RESOURCE].synced = false;
    second[KIND_RESOURCE].forbidden = true;
    assert_true(fleet_is_ready(&fleet));
    assert_false(fleet_is_synced(&fleet, "two"));

    fleet.watches[KIND_RESOURCE].synced = false;
    fleet.watches[KIND_RESOURCE].forbidden = true;
    assert_false(fleet_is_ready(&fleet));
}

static void writes_repeat_only_if_a_recent_pass_had_the_same(void **state)
{
    (void)state;
    struct schedule schedule = {0};
    for (uint64_t digest = 1; digest <= 100; digest++)
        assert_false(schedule_repeats_writes(&schedule, digest));
    assert_true(schedule_repeats_writes(&schedule, 90));
    assert_false(schedule_repeats_writes(&schedule, 5));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_unreadable_object_is_logged_and_stops_only_its_own_cluster),
        TEST(an_object_that_is_listed_older_than_it_was_watched_shows_a_restore),
        TEST(a_namespace_that_is_gone_does_not_count_for_readiness),
        TEST(writes_repeat_only_if_a_recent_pass_had_the_same),
    };
    log_set_sink(note_log);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
