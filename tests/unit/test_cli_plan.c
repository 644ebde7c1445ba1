/* `drover plan --from`: the steps that it tells, and its exit status. */
#include "base/json.h"
#include "operator/cli/cli.h"
#include "tests/unit/check.h"
#include "tests/unit/streams.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RESOURCE(metadata, version, groups, more)                                                                      \
    "{apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, metadata: {" metadata "},"                     \
    " spec: {version: " version ", nodeSets: [" groups "]" more "}}"
#define CLUSTER(version, groups, more) RESOURCE("name: x", version, groups, more)
#define ANNOTATED(annotation) RESOURCE("name: x, annotations: {" annotation "}", "8.17.0", "{name: a, count: 3}", "")
#define MASTERS "{name: m, count: 3, config: {node.roles: [master]}}"
#define DATA(count, more) ", {name: d, count: " count ", config: {node.roles: [data]}" more "}"
#define NOT_KEPT ", volumeClaimDeletePolicy: DeleteOnScaledownAndClusterDeletion"
#define THREE CLUSTER("8.17.0", "{name: a, count: 3}", "")
#define TIERS(hot, mark)                                                                                               \
    CLUSTER(                                                                                                           \
        "8.17.0",                                                                                                      \
        "{name: m, count: 3, config: {node.roles: [master]}}, {name: w, count: 2, config: {node.roles: [data_warm]}}," \
        "{name: h, count: " hot ", config: {node.roles: [data_hot, data_content], node.attr.a: " mark "}}",            \
        "")

static int plan(const char *old, const char *new, const char *flags)
{
    char path[] = "/tmp/drover-test-XXXXXX";
    char arguments[160];
    int fd = mkstemp(path);
    dprintf(fd, "%s", old);
    close(fd);
    snprintf(arguments, sizeof(arguments), "plan -f - --from %s%s", path, flags);
    int status = run_drover(new, arguments);
    remove(path);
    return status;
}

static void a_shrink_is_told_in_order(void **state)
{
    (void)state;
    assert_int_equal(plan(CLUSTER("8.17.0", "{name: a, count: 4}", ""), THREE, ""), 0);
    assert_has(OUT, "   1. Move the shards off x-es-a-3\n"
                    "   2. Take the vote from x-es-a-3\n"
                    "   3. Remove x-es-a-3\n"
                    "   4. Delete the claim elasticsearch-data-x-es-a-3\n");
    assert_has(OUT, "4 now, 4 at the peak, 3 at the end");
    assert_null(strchr(OUT, '\033'));
}

static void json_names_the_pods_that_restart(void **state)
{
    (void)state;
    assert_int_equal(plan(THREE, CLUSTER("8.18.0", "{name: a, count: 3}", ""), " -o json"), 0);
    json_t *whole = json_reparse(OUT);
    const json_t *report = json_array_get(json_at(whole, "items"), 0);
    assert_string_equal(json_text_at(report, "outcome"), "done");
    assert_int_equal(json_array_size(json_at(report, "pods.restarted")), 3);
    assert_int_equal(json_array_size(json_at(report, "data.drained")), 0);
    json_decref(whole);
}

#define MOVING_TO(other)                                                                                               \
    RESOURCE("name: x, annotations: {drover.operator/move-to: " other "}", "8.17.0", "{name: a, count: 3}", "")
#define WITH_USERS CLUSTER("8.17.0", "{name: a, count: 3}", ", auth: {fileRealm: [{secretName: users}]}")
#define TARGET(version, join) RESOURCE("name: z", version, "{name: b, count: 3}", ", join: {" join "}")

static void a_move_is_told_on_both_sides(void **state)
{
    (void)state;
    assert_int_equal(plan(THREE, THREE "\n---\n" TARGET("8.17.0", "clusterRef: {name: x}"), ""), 0);
    assert_has(OUT, "Remove, with its claims, the other side's pod default/x-es-a-2");
    assert_has(OUT, "z-es-b-2");
    assert_int_equal(plan(THREE, MOVING_TO("default/z"), ""), 0);
    assert_has(OUT, "Delete the claim elasticsearch-data-x-es-a-0");
    assert_int_equal(plan("", TARGET("8.17.0", "seeds: [old], secretName: old"), ""), 0);
    assert_has(OUT, "Tell you that you may shut down");
    assert_int_equal(plan(THREE, THREE "\n---\n" TARGET("8.18.0", "clusterRef: {name: x}"), ""), 1);
    assert_has(OUT, "spec.version: must be the same as in the cluster that this resource joins, where it is 8.17.0");
    assert_int_equal(plan(WITH_USERS, WITH_USERS "\n---\n" TARGET("8.17.0", "clusterRef: {name: x}"), ""), 1);
    assert_has(OUT, "spec.auth: is set in default/x and missing here");
}

static void larger_claims_restart_nothing(void **state)
{
    (void)state;
    const char *larger = CLUSTER("8.17.0",
                                 "{name: a, count: 3, volumeClaimTemplates: [{metadata: {name: elasticsearch-data},"
                                 " spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}]}",
                                 "");
    assert_int_equal(plan(THREE, larger, " --fail-on restart,removal,move"), 0);
    assert_has(OUT, "1. Grow the claim elasticsearch-data-x-es-a-0, ");
    assert_int_equal(plan(larger, THREE, " --fail-on move"), EXIT_GATED);
    assert_has(OUT, "3 now, 6 at the peak");
}

static void each_outcome_has_its_exit_status(void **state)
{
    (void)state;
    assert_int_equal(plan(THREE, THREE, " --fail-on change"), 0);
    assert_has(OUT, "no pod or claim changes");
    assert_int_equal(plan("", THREE, " --fail-on change"), EXIT_GATED);
    assert_int_equal(plan(THREE, CLUSTER("7.17.0", "{name: a, count: 3}", ""), ""), EXIT_INVALID);
    assert_has(OUT, "Refused    spec.version");
    assert_int_equal(plan(THREE, CLUSTER("8.17.0", "{name: a, count: 1}", ""), ""), EXIT_BLOCKED);
    assert_has(OUT, "x-es-a-2 cannot leave");
    assert_int_equal(plan(THREE, CLUSTER("8.17.0", "{name: a, count: 3}", ", hibernate: true"), ""), EXIT_DOWNTIME);
    assert_int_equal(
        plan(CLUSTER("8.17.0", "{name: a, count: 1}", ""), CLUSTER("8.18.0", "{name: a, count: 1}", ""), ""),
        EXIT_DOWNTIME);
    assert_has(OUT, "has no master while x-es-a-0 restarts");

    assert_int_equal(plan("", "kind: Kibana", ""), EXIT_FAILURE);
    assert_int_equal(plan(THREE, THREE, " --fail-on typo"), EXIT_MISUSE);
    assert_int_equal(plan(THREE, THREE, " -o yaml"), EXIT_MISUSE);
    assert_int_equal(plan(THREE, THREE, " --watch"), EXIT_MISUSE);
    assert_int_equal(run_drover(THREE, "plan -f - --from -"), EXIT_MISUSE);
}

static void no_harm_slips_through_a_gate(void **state)
{
    (void)state;
    const char *upgraded = CLUSTER("8.18.0", "{name: a, count: 3}", "");
    assert_int_equal(plan(THREE, upgraded, " --fail-on restart --fail-on removal"), EXIT_GATED);
    assert_int_equal(
        plan(CLUSTER("8.17.0", "{name: a, count: 3}", ", hibernate: true"), upgraded, " --fail-on restart,change"),
        EXIT_GATED);
    assert_has(OUT, "Restart x-es-a-");
    assert_int_equal(plan(TIERS("1", "a"), TIERS("1", "b"), ""), EXIT_DOWNTIME);
    assert_int_equal(plan(TIERS("2", "a"), TIERS("1", "a"), ""), EXIT_BLOCKED);
    assert_int_equal(plan(THREE, CLUSTER("8.17.0", "{name: a, count: 3}", ", secureSettings: [{secretName: s}]"),
                          " --fail-on restart"),
                     EXIT_GATED);
    assert_int_equal(plan(THREE, "kind: Kibana", ""), EXIT_DOWNTIME);
    assert_has(OUT, "deleted, and its claims are kept");
    plan(CLUSTER("8.17.0", "{name: a, count: 3}", NOT_KEPT), "kind: Kibana", "");
    assert_has(OUT, "deleted, with all its data");
}

static void a_hibernated_cluster_still_has_its_data(void **state)
{
    (void)state;
    const char *asleep = CLUSTER("8.17.0", MASTERS DATA("3", ""), ", hibernate: true");
    assert_int_equal(plan(asleep, CLUSTER("8.17.0", MASTERS, ""), ""), EXIT_BLOCKED);
    assert_lacks(OUT, "upgrade");
    assert_int_equal(plan(asleep, CLUSTER("8.17.0", MASTERS DATA("4", ""), ""), " --fail-on restart,removal,move"), 0);
    assert_int_equal(plan(asleep, CLUSTER("8.18.0", MASTERS DATA("3", ""), ""), " --fail-on restart"), EXIT_GATED);
    assert_int_equal(
        plan(asleep, CLUSTER("8.17.0", MASTERS DATA("3", ", ordinals: {start: 1}"), ""), " --fail-on removal"),
        EXIT_GATED);
    assert_has(OUT, "Move the shards off x-es-d-0");
}

static void what_puts_data_at_stake_is_told(void **state)
{
    (void)state;
    const char *replaced = ANNOTATED("drover.operator/replace: x-es-a-1=some-uid");
    assert_int_equal(plan(THREE, replaced, " --fail-on move"), EXIT_GATED);
    assert_has(OUT, "Rebuild on empty volumes x-es-a-1\n");
    assert_int_equal(plan(replaced, replaced, " --fail-on change"), 0);
    plan(THREE, ANNOTATED("drover.operator/rebootstrap: some-uuid"), "");
    assert_has(OUT, "The cluster is not lost");

    assert_int_equal(plan(THREE, CLUSTER("8.17.0", "{name: a, count: 3}", NOT_KEPT), " --fail-on change"), EXIT_GATED);
    assert_has(OUT, "to be deleted with it, the claim elasticsearch-data-x-es-a-0");
    plan(CLUSTER("8.17.0",
                 MASTERS DATA("1", ", podTemplate: {spec: {volumes: [{name: elasticsearch-data, emptyDir: {}}]}}"), ""),
         "", "");
    assert_has(OUT, "deleted, with the data that is on no claim");
}

#define TIEBREAKER(group)                                                                                              \
    CLUSTER("8.17.0", "{name: a, count: 2}, {name: " group ", count: 1, config: {node.roles: [master, voting_only]}}", \
            "")

static void a_tiebreaker_leaves_only_after_its_heir_has_come(void **state)
{
    (void)state;
    assert_int_equal(plan(TIEBREAKER("t"), TIEBREAKER("u"), ""), 0);
    assert_has(OUT, "Add x-es-u-0\n   3. Take the vote from x-es-t-0");
}

#define OPENSEARCH(roles)                                                                                              \
    CLUSTER("2.19.0", "{name: a, count: 3}, {name: s, count: 1, config: {node.roles: [" roles "]}}",                   \
            ", distribution: opensearch")

static void opensearch_moves_the_shards_that_a_new_role_cannot_keep(void **state)
{
    (void)state;
    assert_int_equal(plan(OPENSEARCH("data"), OPENSEARCH("search"), " --fail-on move"), EXIT_GATED);
    assert_int_equal(plan(OPENSEARCH("data, search"), OPENSEARCH("data"), " --fail-on move"), EXIT_GATED);
    assert_int_equal(plan(OPENSEARCH("data"), OPENSEARCH("data, search"), " --fail-on move"), 0);
    assert_int_equal(plan(OPENSEARCH("data"), OPENSEARCH("Data"), ""), EXIT_INVALID);
    assert_int_equal(plan(OPENSEARCH("data"), OPENSEARCH("'${ROLES}'"), ""), EXIT_INVALID);
    assert_has(ERR, "spec.nodeSets[1].config.node.roles[0]");
}

static void every_old_file_counts(void **state)
{
    (void)state;
    assert_int_equal(plan(THREE, CLUSTER("8.18.0", "{name: a, count: 3}", ""), " --from /dev/null --fail-on restart"),
                     EXIT_GATED);
    assert_int_equal(plan("", THREE, ""), 0);
    assert_has(OUT, "the old manifest lacks it");
}

static void removing_the_restart_trigger_restarts_nothing(void **state)
{
    (void)state;
    const char *triggered = ANNOTATED("eck.k8s.elastic.co/restart-trigger: now");
    assert_int_equal(plan(THREE, triggered, " --fail-on restart"), EXIT_GATED);
    assert_int_equal(plan(triggered, THREE, " --fail-on change"), 0);
}

static void a_group_is_not_emptied_because_its_count_is_missing(void **state)
{
    (void)state;
    const char *running = CLUSTER("8.17.0", "{name: a, count: 3}, {name: b, count: 2}", "");
    const char *asleep = CLUSTER("8.17.0", "{name: a, count: 3}, {name: b, count: 2}", ", hibernate: true");
    const char *left_out = CLUSTER("8.17.0", "{name: a, count: 3}, {name: b}", "");
    assert_int_equal(plan(running, left_out, ""), EXIT_INVALID);
    assert_has(OUT, "spec.nodeSets[1].count: is required");
    assert_lacks(OUT, "Delete the claim");
    assert_int_equal(plan(asleep, left_out, ""), EXIT_INVALID);
    assert_int_equal(plan(running, CLUSTER("8.17.0", "{name: a, count: 3}, {name: b, count: null}", ""), ""),
                     EXIT_INVALID);
    assert_int_equal(plan(running, CLUSTER("8.17.0", "{name: a, count: 3}, {name: b, count: 0}", ""), ""), 0);
    assert_has(OUT, "Delete the claim");
    assert_int_equal(plan(THREE, left_out, ""), 0);
}

#define CLAIMED(name)                                                                                                  \
    ", volumeClaimTemplates: [{metadata: {name: " name "}, spec: {resources: {requests: {storage: 1Gi}}}}]"
#define MOUNTED_AT(path)                                                                                               \
    CLAIMED("data")                                                                                                    \
    ", podTemplate: {spec: {containers: [{name: elasticsearch, volumeMounts: [{name: data, mountPath: " path "}]}]}}"
#define WITH_DATA(count, storage) CLUSTER("8.17.0", MASTERS DATA(count, storage), "")

static void data_beside_its_claim_is_refused_unless_the_group_already_runs_so(void **state)
{
    (void)state;
    const char *beside = WITH_DATA("2", MOUNTED_AT("/data"));
    const char *on_claim = WITH_DATA("2", MOUNTED_AT("/usr/share/elasticsearch/data"));
    assert_int_equal(run_drover(beside, "validate -f -"), EXIT_INVALID);
    assert_has(ERR, "Mount a claim at /usr/share/elasticsearch/data");
    assert_int_equal(
        run_drover(WITH_DATA("2", ", podTemplate: {spec: {volumes: [{name: elasticsearch-data, emptyDir: {}}]}}"),
                   "validate -f -"),
        0);
    assert_int_equal(plan("", beside, ""), EXIT_INVALID);
    assert_has(OUT, "Refused    spec.nodeSets[1]: ");
    assert_int_equal(plan(on_claim, beside, ""), EXIT_INVALID);
    assert_int_equal(plan(beside, WITH_DATA("3", MOUNTED_AT("/data")), " --fail-on restart,move"), 0);
    assert_int_equal(plan(beside, on_claim, ""), 0);
    assert_has(OUT, "Move the shards off");
}

static void an_upgrade_shows_its_snapshot_and_a_restore_is_only_for_a_new_cluster(void **state)
{
    (void)state;
#define WITH(version, field) CLUSTER(version, "{name: a, count: 3}", ", " field ": {repository: {type: azure}}")
    assert_int_equal(plan(WITH("8.17.0", "backup"), WITH("8.19.0", "backup"), ""), 0);
    assert_has(OUT, "   1. Take a snapshot into the repository drover\n   2. Update the pod template of x-es-a\n");
    assert_int_equal(plan("", WITH("8.17.0", "restore"), ""), 0);
    assert_has(OUT, ". Restore the newest good snapshot\n");
    assert_int_equal(plan(WITH("8.17.0", "restore"), THREE, " --fail-on change"), 0);
    assert_int_equal(plan(THREE, WITH("8.17.0", "restore"), ""), 1);
    assert_has(OUT, "spec.restore: fills only a new cluster");
}

static void only_another_minor_or_major_version_is_warned_of(void **state)
{
    (void)state;
    assert_int_equal(plan(THREE, CLUSTER("8.17.9", "{name: a, count: 3}", ""), ""), 0);
    assert_lacks(OUT, "released later");
    assert_int_equal(plan(THREE, CLUSTER("8.18.0", "{name: a, count: 3}", ""), " -o json"), 0);
    assert_has(OUT, "from 8.17.0 to 8.18.0 only if 8.18.0 was released later");
    assert_lacks(OUT, "deprecations");
    assert_int_equal(
        plan(CLUSTER("8.19.9", MASTERS DATA("2", ""), ""), CLUSTER("9.1.0", MASTERS DATA("2", ""), ""), ""), 0);
    assert_has(OUT, "Elastic supports the upgrade from 8.19.9 to 9.1.0");
    assert_has(OUT, "_migration/deprecations");
    assert_int_equal(plan(CLUSTER("2.18.0", "{name: a, count: 3}", ", distribution: opensearch"),
                          CLUSTER("2.19.0", "{name: a, count: 3}", ", distribution: opensearch"), ""),
                     0);
    assert_lacks(OUT, "Elastic supports");
}

#define ENGINE(fields) ", podTemplate: {spec: {containers: [{name: elasticsearch, " fields "}]}}"
#define SIZED(fields) ", volumeClaimTemplates: [{metadata: {name: elasticsearch-data}, spec: {" fields "}}]"
#define TWO_GIB "resources: {requests: {storage: 2Gi}}"

static void each_restart_and_move_names_its_fields(void **state)
{
    (void)state;
    const char *cases[][3] = {
        {THREE, CLUSTER("8.18.0", "{name: a, count: 3}", ""), "restart a spec.version"},
        {THREE, CLUSTER("8.17.0", "{name: a, count: 4, config: {node: {attr.x: b}}}", ""),
         "restart a spec.nodeSets[0].config.node.attr.x"},
        {THREE, ANNOTATED("eck.k8s.elastic.co/restart-trigger: now"),
         "restart a metadata.annotations[eck.k8s.elastic.co/restart-trigger]"},
        {WITH_DATA("2", ""), WITH_DATA("2", ENGINE("imagePullPolicy: IfNotPresent, env: [{name: A, value: hidden}]")),
         "restart d spec.nodeSets[1].podTemplate.spec.containers[elasticsearch].env[A]"},
        {WITH_DATA("2", ""), WITH_DATA("2", ", resources: {limits: {memory: 4Gi}}"),
         "restart d spec.nodeSets[1].resources.limits.memory"},
        {WITH_DATA("3", ""), WITH_DATA("2", SIZED(TWO_GIB)), "move d spec.nodeSets[1].count"},
        {WITH_DATA("2", SIZED(TWO_GIB)), WITH_DATA("2", SIZED(TWO_GIB ", storageClassName: fast") ENGINE("tty: true")),
         "move d spec.nodeSets[1].volumeClaimTemplates[elasticsearch-data].spec.storageClassName"},
        {THREE, CLUSTER("8.17.0", "{name: b, count: 3}", ""), "move a spec.nodeSets"},
        {THREE, ANNOTATED("drover.operator/replace: x-es-a-1=uid"),
         "move a metadata.annotations[drover.operator/replace]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(plan(cases[i][0], cases[i][1], " -o json"), 0);
        assert_lacks(OUT, "hidden");
        json_t *whole = json_reparse(OUT);
        const json_t *causes = json_at(json_array_get(json_at(whole, "items"), 0), "causes");
        const json_t *cause = json_array_get(causes, json_array_size(causes) - 1);
        char found[200];
        snprintf(found, sizeof(found), "%s %s %s", json_text_of(cause, "effect"), json_text_of(cause, "group"),
                 json_string_value(json_array_get(json_at(cause, "fields"), 0)));
        assert_string_equal(found, cases[i][2]);
        assert_int_equal(json_array_size(json_at(cause, "fields")), 1);
        json_decref(whole);
    }
    plan(cases[0][0], cases[0][1], "");
    assert_has(OUT, "Why        Group a restarts because of spec.version\n");
}

static void losing_fault_tolerance_is_a_warning(void **state)
{
    (void)state;
    assert_int_equal(plan(THREE, CLUSTER("8.17.0", "{name: a, count: 2}", ""), ""), 0);
    assert_has(OUT, "Warning    The cluster goes from 3 master nodes to 2");
    assert_int_equal(plan(CLUSTER("8.17.0", "{name: a, count: 5}", ""), THREE, ""), 0);
    assert_lacks(OUT, "Warning");
}

static void destroying_data_outranks_downtime(void **state)
{
    (void)state;
    const char *not_kept = CLUSTER("8.17.0", "{name: a, count: 3}", NOT_KEPT);
    assert_int_equal(plan(not_kept, "", ""), EXIT_DESTROYS);
    assert_has(OUT, "Data loss  The claims are deleted");
    assert_int_equal(
        plan(WITH_DATA("1", ", podTemplate: {spec: {volumes: [{name: elasticsearch-data, emptyDir: {}}]}}"), "", ""),
        EXIT_DESTROYS);
    assert_int_equal(plan(THREE, "", " --fail-on destroy"), EXIT_DOWNTIME);
    assert_int_equal(plan(THREE, not_kept, ""), 0);
    assert_int_equal(plan(THREE, not_kept, " --fail-on change,destroy"), EXIT_DESTROYS);
    assert_int_equal(plan(CLUSTER("8.17.0", "{name: a, count: 4}", ""), THREE, " --fail-on destroy"), 0);
}

static void a_misspelt_key_of_kubernetes_is_refused_and_can_be_corrected(void **state)
{
    (void)state;
    const char *misspelt = WITH_DATA("2", ENGINE("resoures: {limits: {memory: 4Gi}}"));
    assert_int_equal(run_drover(misspelt, "validate -f -"), EXIT_INVALID);
    assert_has(ERR, "podTemplate.spec.containers[0].resoures: unknown field; did you mean resources?");
    assert_int_equal(plan(THREE, WITH_DATA("2", SIZED(TWO_GIB ", storageClasName: a")), ""), EXIT_INVALID);
    assert_has(ERR, "did you mean storageClassName?");
    assert_int_equal(
        run_drover(CLUSTER("8.17.0", MASTERS, ", http: {service: {spec: {tpye: NodePort}}}"), "validate -f -"),
        EXIT_INVALID);
    assert_int_equal(run_drover(WITH_DATA("2", ", resources: {limits: {memroy: 4Gi}}"), "validate -f -"), EXIT_INVALID);
    assert_has(ERR, "did you mean memory?");
    assert_int_equal(plan(misspelt, WITH_DATA("2", ENGINE("resources: {limits: {memory: 4Gi, a.b/gpu: 1}}")), ""), 0);
    assert_string_equal(ERR, "");
    assert_int_equal(run_drover(WITH_DATA("2", ENGINE("fieldOfTheFuture: {a: b}")), "validate -f -"), 0);
    assert_has(ERR, "warning: spec.nodeSets[1].podTemplate.spec.containers[0].fieldOfTheFuture");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shrink_is_told_in_order),
        cmocka_unit_test(json_names_the_pods_that_restart),
        cmocka_unit_test(larger_claims_restart_nothing),
        cmocka_unit_test(a_move_is_told_on_both_sides),
        cmocka_unit_test(each_outcome_has_its_exit_status),
        cmocka_unit_test(no_harm_slips_through_a_gate),
        cmocka_unit_test(a_hibernated_cluster_still_has_its_data),
        cmocka_unit_test(what_puts_data_at_stake_is_told),
        cmocka_unit_test(a_tiebreaker_leaves_only_after_its_heir_has_come),
        cmocka_unit_test(opensearch_moves_the_shards_that_a_new_role_cannot_keep),
        cmocka_unit_test(every_old_file_counts),
        cmocka_unit_test(each_restart_and_move_names_its_fields),
        cmocka_unit_test(losing_fault_tolerance_is_a_warning),
        cmocka_unit_test(destroying_data_outranks_downtime),
        cmocka_unit_test(a_misspelt_key_of_kubernetes_is_refused_and_can_be_corrected),
        cmocka_unit_test(only_another_minor_or_major_version_is_warned_of),
        cmocka_unit_test(removing_the_restart_trigger_restarts_nothing),
        cmocka_unit_test(a_group_is_not_emptied_because_its_count_is_missing),
        cmocka_unit_test(data_beside_its_claim_is_refused_unless_the_group_already_runs_so),
        cmocka_unit_test(an_upgrade_shows_its_snapshot_and_a_restore_is_only_for_a_new_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
