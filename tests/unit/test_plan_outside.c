/* The planner beside what engines, ECK and GitOps tools really do. The replies are written after the engines' manuals.
 */
#include "base/encode.h"
#include "esclient/replies.h"
#include "operator/reconcile/state/status.h"
#include "operator/reconcile/tasks/eck_policy.h"
#include "tests/unit/planned.h"

static struct http_reply reply_of(int status, const char *body)
{
    return (struct http_reply){.status = status, .body = double_quoted(&arena, body), .body_bytes = strlen(body)};
}

static void archived_settings_are_named_and_removed_before_the_next_write(void **state)
{
    (void)state;
    struct error err;
    run(MASTERS(1) "," DATA(2));
    struct http_reply reply =
        reply_of(200, "{'persistent':{'archived.a.b':'1','archived_not':'2'},'transient':{'archived.c':['x','y']}}");
    assert_int_equal(es_read_settings(&arena, &reply, &view.engine, &err), 0);
    assert_string_equal(steps(), "");
    want(MASTERS(1) "," DATA(1));
    assert_string_equal(steps(), "record; unarchive; exclude x-es-d-1");
    assert_has(plan.steps.items[1].text, "archived.c, whose value is \"x,y\"");
    assert_has(plan.steps.items[2].text, "archived.a.b, whose value is \"1\"");
    assert_int_equal(plan.steps.items[3].kind, STEP_CLEAR_ARCHIVED);
}

static struct deprecations deprecations_of(int major, int status, const char *body)
{
    struct http_reply reply = reply_of(status, body);
    return es_read_deprecations(&arena, &reply, (struct version){major, 0, 0});
}

static void only_critical_deprecations_that_can_be_resolved_beforehand_count(void **state)
{
    (void)state;
    const char *body = "{'cluster_settings':[{'level':'warning','message':'Soft'}],"
                       "'index_settings':{'new':[],'logs':[{'level':'critical','message':'Old','_meta':{'a':[1]}}]},"
                       "'node_settings':[{'level':'critical','message':'Gone','resolve_during_rolling_upgrade':false},"
                       "{'level':'critical','message':'Later','resolve_during_rolling_upgrade':true}],"
                       "'data_streams':{'s':[{'level':'critical'}]},'ml_settings':[],'count':3}";
    assert_int_equal(deprecations_of(7, 200, body).critical, 3);
    assert_string_equal(deprecations_of(7, 200, body).first, "logs: Old");
    assert_int_equal(deprecations_of(6, 200, body).critical, 2);
    for (size_t bytes = 0; bytes < strlen(body); bytes++)
        assert_non_null(deprecations_of(7, 200, arena_copy(&arena, body, bytes)).failure);
    assert_non_null(deprecations_of(7, 200, "{}").failure);
    assert_string_equal(deprecations_of(7, 403, "{}").failure, "HTTP 403");
    assert_null(deprecations_of(7, 405, "{}").failure);
    assert_null(deprecations_of(7, 400, "{}").failure);
}

static void run_version_7(void)
{
    run(MASTERS(1) "," DATA(1));
    view.journal.started = (struct version){7, 17, 0};
    for (int i = 0; i < 2; i++) {
        set_at(i)->version = ((struct pod *)view.pods.items[i])->version = view.journal.started;
        set_at(i)->revision = ((struct pod *)view.pods.items[i])->revision = 1;
        ((struct claim *)view.claims.items[i])->version = view.journal.started;
    }
}

static void a_major_upgrade_begins_only_on_a_clean_report_or_the_annotation(void **state)
{
    (void)state;
    run_version_7();
    view.engine.deprecations = (struct deprecations){.skipped = true};
    assert_string_equal(steps(), "");
    view.engine.deprecations = (struct deprecations){.critical = 2, .first = "logs: Old"};
    edit_spec()->waivers = WAIVE_ALL;
    expect_wait("Deprecations", "2 critical issues, such as logs: Old");
    assert_int_equal(plan.phase, PHASE_STALLED);

    json_t *resource =
        json_pack("{ss ss s{ss s{ss}} so}", "apiVersion", API_VERSION, "kind", "Elasticsearch", "metadata", "name", "x",
                  "annotations", "drover.operator/ignore-deprecations", "true", "spec", json_reparse(view.spec->json));
    json_put(resource, "spec.nodeSets", json_reparse("[" MASTERS(1) "," DATA(1) "]"));
    spec_free(edit_spec());
    view.spec = spec_read(resource);
    json_decref(resource);
    assert_has(steps(), "set x-es-d");
    assert_string_equal(plan.steps.items[plan.steps.count - 1].name, "ReleaseOrder");
}

static void the_way_back_is_named_only_if_no_node_has_joined_on_the_new_version(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(1));
    struct pod *pod = pod_of("d-0");
    pod->version = view.journal.started = (struct version){9, 1, 0};
    steps();
    assert_lacks(plan.message, "disable-downgrade-validation");
    pod->ready = pod->running = false;
    steps();
    assert_int_equal(plan.phase, PHASE_INVALID);
    assert_has(plan.message, "add the annotation eck.k8s.elastic.co/disable-downgrade-validation=true");
    claim_of("d-0")->version = pod->version;
    steps();
    assert_lacks(plan.message, "disable-downgrade-validation");
}

static void an_elected_master_whose_disk_must_grow_does_not_wait_for_other_restarts(void **state)
{
    (void)state;
    run("{\"name\":\"a\",\"count\":3}");
    struct claim *claim = claim_of("a-0");
    claim->template = DATA_VOLUME;
    claim->capacity = 1;
    claim->requested = view.spec->groups.items[0].claims.items[0].bytes;
    claim->remount_since_ms = NOW_MS / 2;
    pod_of("a-1")->revision = 1;
    add_shard("a-1", "nowhere");
    view.engine.explanation = (struct explanation){.question.index = "logs", .rules = "disk_threshold"};
    view.engine.enable[LAYER_PERSISTENT] = "primaries";
    assert_string_equal(steps(), "record; stop x-es-a-0");
    pod_of("a-0")->version.minor = claim->version.minor = 18;
    assert_string_equal(steps(), "");
}

static void another_published_address_holds_a_removal_up_only_while_the_view_may_lag(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    want(MASTERS(1) ",{\"name\":\"d\",\"count\":1,\"config\":{\"node.roles\":[\"master\",\"data\"]}}");
    write_templates();
    set_at(1)->roles |= ROLE_MASTER;
    exclude("x-es-d-1");
    view.engine.nodes.items[index_of("d-1")].address = "192.0.2.1";
    steps();
    assert_has(plan.message, "x-es-d-1 comes back as a master");
    assert_lacks(steps(), "scale x-es-d");
    view.engine.nodes_kept_ms = 2 * MINUTE_MS;
    assert_has(steps(), "scale x-es-d");
}

static struct status status_of(const struct status *last)
{
    const bool linked[MONITOR_COUNT] = {0};
    return status_next(&arena, last, &view, &plan, &(struct status_notes){.generation = 1, .linked = linked});
}

static void the_stalled_condition_is_there_only_while_the_user_is_needed(void **state)
{
    (void)state;
    run(MASTERS(1));
    steps();
    for (enum phase phase = PHASE_APPLYING; phase <= PHASE_HIBERNATED; phase++) {
        plan.phase = phase;
        struct status status = status_of(&(struct status){0});
        json_t *stored = stored_write(&status, &view.journal);
        const json_t *condition = json_find(json_object_get(stored, "conditions"), "type", "Stalled");
        assert_int_equal(text_equal(json_text_of(condition, "status"), "True"),
                         phase == PHASE_STALLED || phase == PHASE_INVALID);
        assert_true(condition == NULL || text_equal(json_text_of(condition, "message"), plan.message));
        json_decref(stored);
        status_release(&status);
    }
}

static void the_status_fits_however_many_pods_are_to_change(void **state)
{
    (void)state;
    run(MASTERS(1));
    steps();
    for (int i = 0; i < 99000; i++)
        *LIST_ADD(&arena, plan.operations) = (struct operation){
            i % OPERATION_KINDS, arena_printf(&arena, "%052d-%d", 0, i), i == 98999 ? STAGE_STALLED : STAGE_PENDING};
    struct status status = status_of(&(struct status){0});
    json_t *stored = stored_write(&status, &view.journal);
    assert_in_range(strlen(json_print(&arena, stored)), 1, 400 * 1024);
    assert_true(json_true_at(stored, "inProgressOperations.downscale.stalled"));
    json_decref(stored);
    status_release(&status);
}

/* Returns the refusal for a file of these settings, or "". */
static const char *refusal_for(const char *settings)
{
    const char *text = double_quoted(&arena, settings);
    json_t *secret = json_pack("{s{ss}}", "data", "settings.json", base64_encode(&arena, text, strlen(text)));
    const char *refusal = eck_policy_check(&arena, view.spec, POLICY_FILE_SETTINGS, secret);
    json_decref(secret);
    return text_or(refusal, "");
}

#define MOUNTING(name, path)                                                                                           \
    "{'name':'" name "','count':1,'podTemplate':{'spec':{'volumes':[{'name':'v','secret':{'secretName':'copy'}}],"     \
    "'containers':[{'name':'elasticsearch','volumeMounts':[{'name':'v','mountPath':'" path "'}]}]}}}"

static void a_takeover_is_refused_while_it_would_lose_what_a_policy_made(void **state)
{
    (void)state;
    const char *used = "{'metadata':{'version':'1'},'state':{'slm':{'daily':{'name':'a'}},'ilm':{},"
                       "'index_templates':{'component_templates':{'a':{}}}}}";
    want(MASTERS(1) "," DATA(1));
    assert_string_equal(refusal_for("{'metadata':{'version':'1'},'state':{'slm':{},'ilm':null,"
                                    "'index_templates':{'component_templates':{}}}}"),
                        "");
    assert_has(refusal_for(used), "delete the slm, index_templates that Secret x-es-file-settings defines");
    assert_has(refusal_for("{'state':"), "cannot read");
    assert_null(eck_policy_check(&arena, view.spec, POLICY_FILE_SETTINGS, NULL));
    assert_null(eck_policy_check(&arena, view.spec, POLICY_CONFIG, NULL));
    assert_has(eck_policy_check(&arena, view.spec, POLICY_CONFIG, json_null()), "delete Secret x-es-policy-config");

    want(double_quoted(&arena, MOUNTING("a", "/usr/share/elasticsearch/config/operator") "," DATA(1)));
    assert_true(view.spec->valid);
    assert_string_equal(refusal_for(used), "");
    want(double_quoted(&arena, MOUNTING("a", "/usr/share/elasticsearch/config/operator") "," MOUNTING("b", "/other")));
    assert_has(refusal_for(used), "in spec.nodeSets[1].podTemplate");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(archived_settings_are_named_and_removed_before_the_next_write),
        TEST(only_critical_deprecations_that_can_be_resolved_beforehand_count),
        TEST(a_major_upgrade_begins_only_on_a_clean_report_or_the_annotation),
        TEST(the_way_back_is_named_only_if_no_node_has_joined_on_the_new_version),
        TEST(an_elected_master_whose_disk_must_grow_does_not_wait_for_other_restarts),
        TEST(another_published_address_holds_a_removal_up_only_while_the_view_may_lag),
        TEST(the_stalled_condition_is_there_only_while_the_user_is_needed),
        TEST(the_status_fits_however_many_pods_are_to_change),
        TEST(a_takeover_is_refused_while_it_would_lose_what_a_policy_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
