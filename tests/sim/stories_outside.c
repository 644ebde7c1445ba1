/* What engines, ECK, backup tools and GitOps tools do to a cluster, or expect of it. */
#include "tests/sim/story.h"

#include <string.h>

static bool has_event(const char *reason)
{
    return names_have(&sim.events, reason);
}

static struct record *resource(void)
{
    return store_records[R_ELASTICSEARCH];
}

static void archived_settings_go_only_before_a_write_of_settings(void)
{
    given("m=1,master d=2,data", "2");
    sim.has_archived_setting = true;
    converge("m=1,master d=3,data");
    expect("scale d 3");
    converge("m=1,master d=3,data,mark=1");
    expect_did("update d; remove the archived settings; allocate primaries");
    expect_true(has_event("ArchivedSetting"), "an Event names the setting");
}

static void a_setting_that_is_archived_inside_a_wave_does_not_keep_the_hold(void)
{
    given("m=1,master d=2,data", "2");
    apply("m=1,master d=2,data,mark=1");
    for (int i = 0; i < 1000 && enable_in_effect(sim.world.engine.settings) != ENABLE_PRIMARIES; i++)
        sim_run(20, NULL);
    sim.has_archived_setting = true;
    expect_true(verdict_converges(), "the restart ends");
    expect_did("remove the archived settings; allocate as usual");
}

static void a_major_upgrade_waits_for_critical_deprecations(void)
{
    given("m=1,master d=2,data 7.17.0", "2");
    sim.has_critical_deprecation = true;
    converge("m=1,master d=2,data 7.17.1");
    expect_true(!has_event("ReleaseOrder"), "a patch brings no warning");
    actions_seen = sim.actions.count;
    apply("m=1,master d=2,data 8.17.0");
    wait_s(60);
    expect_status("1 critical issue, such as index-0: Too old");
    expect_true(strstr(resource()->status, "\"type\":\"Stalled\",\"status\":\"True\"") != NULL, "it is Stalled");
    sim.deprecations_status = 500;
    wait_s(60);
    expect_status("once GET _migration/deprecations answers: HTTP 500");
    expect("");
    sim.deprecations_status = 200;
    sim.has_critical_deprecation = false;
    expect_true(verdict_converges(), "the upgrade goes on by itself");
    expect_true(has_event("ReleaseOrder"), "the order of releases is warned of");
    expect_true(strstr(resource()->status, "Stalled") == NULL, "it is no longer Stalled");
}

static void an_engine_that_cannot_list_deprecations_is_upgraded(void)
{
    given("m=1,master d=1,data 7.17.0", "");
    sim.deprecations_status = 405;
    converge("m=1,master d=1,data 8.17.0");
    expect_did("stop m-0");
}

static bool has_hints(const char *value)
{
    return span_is(scan_member(span_of(resource()->annotations), ECK_HINTS), value);
}

static void set_hints(const char *value)
{
    resource()->annotations = CONCAT(&sim.arena, "{\"" ECK_HINTS "\":", value, "}");
    store_commit(resource());
    wait_s(5);
}

static void eck_is_told_of_service_tokens_once_every_node_takes_them(void)
{
    given("a=1,master,data 7.16.0 security", "");
    expect_true(strstr(resource()->annotations, ECK_HINTS) == NULL, "7.16 gets no annotation");
    converge("a=1,master,data 7.17.0 security");
    wait_s(30);
    expect_true(has_hints("\"{\\\"service_accounts\\\":true}\""), "7.17 gets the annotation");
    actions_seen = sim.actions.count;

    resource()->status = NULL;
    store_commit(resource());
    expect_true(verdict_converges(), "a resource that has lost its status is not taken for ECK's");

    set_hints("\"{\\\"service_accounts\\\":false}\"");
    expect_true(has_hints("\"{\\\"service_accounts\\\":false}\""), "a value stays");
    set_hints("\"{\\\"other\\\":1}\"");
    expect_true(has_hints("\"{\\\"other\\\":1,\\\"service_accounts\\\":true}\""), "another key stays");
    expect("");
}

static void a_refused_annotation_holds_nothing_up(void)
{
    given("a=1,master,data security", "");
    sim.forbidden = "/elasticsearches/" CLUSTER "?";
    set_hints("\"{}\"");
    converge("a=2,master,data security");
    expect_true(has_hints("\"{}\""), "the write was refused");
    sim.forbidden = NULL;
    wait_s(330);
    expect_true(has_hints("\"{\\\"service_accounts\\\":true}\""), "it is tried again");
}

static void objects_that_are_restored_without_their_owner_get_it_back(void)
{
    given("m=1,master d=2,data c=1,deployment", "2");
    const enum resource kinds[] = {R_SET, R_DEPLOYMENT, R_CONFIGMAP, R_BUDGET, R_SECRET, R_SERVICE};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        EACH_RECORD (record, kinds[i]) {
            record->owners = NULL;
            record->owner = 0;
            store_commit(record);
        }
    }
    wait_s(45);
    expect_true(store_records[R_SET]->owner == 0, "a deletion that orphans them has time to show");
    wait_s(60);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        EACH_RECORD (record, kinds[i])
            expect_true(record->owner == resource()->uid, CONCAT(&sim.arena, record->name, " has its owner"));
    }
    expect("");
}

static void pods_that_publish_another_address_leave_before_they_become_masters(void)
{
    sim.publishes_other_addresses = true;
    given("m=1,master d=3,data", "2");
    sim.forbidden = "/pods/";
    apply("m=1,master d=3,master,data");
    wait_s(10);
    apply("m=1,master d=2,master,data");
    wait_s(5);
    sim.forbidden = NULL;
    converge("m=1,master d=2,master,data");
}

/* Only the object changes, as when a quota lets no further pod be created. */
static void a_set_that_is_scaled_far_by_hand_halts_only_until_it_is_scaled_back(void)
{
    given("m=1,master d=2,data", "2");
    struct record *set = store_find(R_SET, CLUSTER "-es-d");
    const char *spec = set->spec;
    const char *count = strstr(spec, "\"replicas\":2");
    set->spec = arena_printf(&sim.arena, "%.*s\"replicas\":100000%s", (int)(count - spec), spec,
                             count + strlen("\"replicas\":2"));
    set->generation++;
    store_commit(set);
    wait_s(60);
    expect_status("With StatefulSet x-es-d the cluster has more than 2000 replicas");
    set->spec = spec;
    set->generation++;
    store_commit(set);
    nature_changed(false);
    converge("m=1,master d=3,data");
    expect("scale d 3");
}

const struct story outside_stories[] = {
    {STORY(archived_settings_go_only_before_a_write_of_settings)},
    {STORY(a_setting_that_is_archived_inside_a_wave_does_not_keep_the_hold)},
    {STORY(a_major_upgrade_waits_for_critical_deprecations)},
    {STORY(an_engine_that_cannot_list_deprecations_is_upgraded)},
    {STORY(eck_is_told_of_service_tokens_once_every_node_takes_them)},
    {STORY(a_refused_annotation_holds_nothing_up)},
    {STORY(objects_that_are_restored_without_their_owner_get_it_back)},
    {STORY(pods_that_publish_another_address_leave_before_they_become_masters)},
    {STORY(a_set_that_is_scaled_far_by_hand_halts_only_until_it_is_scaled_back)},
    {0},
};
