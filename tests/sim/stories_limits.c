/* Stories about objects that are too many, too large or unreadable, and about edits that come too fast. */
#include "tests/sim/story.h"

#include "operator/reconcile/fleet/drover.h"
#include "operator/reconcile/fleet/operator.h"

static struct record *add_labelled(enum resource resource, const char *name, const char *data)
{
    struct record *record = store_create(resource, name);
    record->labels = store_find(R_SERVICE, CLUSTER "-es-http")->labels;
    record->labelled = true;
    record->data = data;
    store_commit(record);
    return record;
}

static void an_unreadable_object_is_named_until_it_is_deleted(void)
{
    given("a=1,master,data", "1");
    struct record *budget = add_labelled(R_BUDGET, "team:pdb", NULL);
    wait_s(5);
    expect_status("PodDisruptionBudget team:pdb has this cluster's labels, but Drover cannot read it");
    process_crash(process_leader());
    wait_s(60);
    expect_true(operator_is_ready(process_leader()->drover), "the list passes over it");
    expect_status("PodDisruptionBudget team:pdb");
    expect_true(text_equal(user_reason(), "UnreadableObject"), "the reason says that it is unreadable");
    store_remove(budget);
    wait_s(10);
    expect_true(user_sees_ready(), "the cluster goes on");
}

static void labelled_objects_past_the_limit_are_not_kept(void)
{
    enum { MEBIBYTE = 1 << 20 };
    given("a=1,master,data", "1");
    const char *data =
        CONCAT(&sim.arena, "{\"a\":\"", memset(arena_alloc(&sim.arena, MEBIBYTE + 1), 'x', MEBIBYTE), "\"}");
    struct record *maps[12];
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        maps[i] = add_labelled(R_CONFIGMAP, arena_printf(&sim.arena, "large-%zu", i), data);
    wait_s(5);
    const struct cache *cache = &process_leader()->drover->fleet.clusters->resource.cache;
    expect_status("ConfigMap large-7 does not fit");
    expect_true(cache->bytes[KIND_CONFIGMAP] <= CACHE_OTHER_BYTES_MAX, "the cache stays within its limit");
    for (size_t i = 0; i < 6; i++)
        store_remove(maps[i]);
    wait_s(10);
    expect_true(user_sees_ready() && cache_find(cache, KIND_CONFIGMAP, "large-11") != NULL, "the rest is read");
    for (size_t i = 6; i < COUNT_OF(maps); i++)
        store_remove(maps[i]);
}

static void a_spec_that_is_too_large_to_parse_is_invalid(void)
{
    given("a=1,master,data", "1");
    struct record *resource = store_find(R_ELASTICSEARCH, CLUSTER);
    struct buf spec = {0};
    buf_add_text(&spec, "{\"secureSettings\":[{}");
    for (int i = 0; i < 100000; i++)
        buf_add_text(&spec, ",{}");
    BUF_ADD(&spec, "],", resource->spec + 1);
    resource->spec = buf_move_to(&spec, &sim.arena);
    resource->generation++;
    store_commit(resource);
    wait_s(10);
    expect_status("is too large: it would take more than 16 MiB once parsed");
    converge("a=1,master,data");
}

static void many_edits_do_not_slow_the_next_change(void)
{
    given("m=1,master d=2,data", "2");
    struct cluster *cluster = process_leader()->drover->fleet.clusters;
    cluster->writer.streak = 500;
    apply("m=1,master e=2,data");
    for (int i = 0; i < 100; i++) {
        sim_run(100, NULL);
        expect_true(cluster->writer.failure.retry_at_ms <= sim.now_ms, "no step is held back");
    }
    verdict_converges();
}

static bool a_plan_was_dropped(void)
{
    return process_leader()->drover->fleet.clusters->writer.outdated_plans > 0;
}

static void a_stop_is_decided_again_after_a_reply_that_waited_for_its_turn(void)
{
    given("m=1,master d=2,data", "2");
    sim.queued_ms = SECONDS(3);
    apply("m=1,master d=2,data,mark=1");
    sim_run(SECONDS(60), a_plan_was_dropped);
    expect_true(a_plan_was_dropped(), "the engine is read again");
    verdict_converges();
}

static void no_secret_is_written_while_the_cache_lacks_one(void)
{
    given("a=1,master,data security", "1");
    struct record *unreadable = add_labelled(R_SECRET, "not:readable", NULL);
    wait_s(5);
    store_remove(store_find(R_SECRET, CLUSTER "-es-http-certs-public"));
    wait_s(60);
    expect_true(store_find(R_SECRET, CLUSTER "-es-http-certs-public") == NULL, "nothing is made from a part of them");
    store_remove(unreadable);
    verdict_converges();
}

const struct story limit_stories[] = {
    {STORY(a_stop_is_decided_again_after_a_reply_that_waited_for_its_turn)},
    {STORY(no_secret_is_written_while_the_cache_lacks_one)},
    {STORY(an_unreadable_object_is_named_until_it_is_deleted)},
    {STORY(labelled_objects_past_the_limit_are_not_kept)},
    {STORY(a_spec_that_is_too_large_to_parse_is_invalid)},
    {STORY(many_edits_do_not_slow_the_next_change)},
    {0},
};
