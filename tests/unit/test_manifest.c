/* `drover validate` and `drover render`, through their standard streams. */
#include "base/text.h"
#include "base/yaml.h"
#include "operator/cli/cli.h"
#include "tests/unit/check.h"
#include "tests/unit/streams.h"

#include <stdio.h>
#include <string.h>

#define TYPE "apiVersion: elasticsearch.k8s.elastic.co/v1\nkind: Elasticsearch\n"
#define HEAD TYPE "metadata: {name: logs}\n"
#define BODY "spec:\n  version: 8.17.0\n  nodeSets:\n  - name: main\n    count: 2\n"
#define GOOD HEAD BODY

static void expect_invalid(const char *input, const char *message)
{
    assert_int_equal(run_drover(input, "validate -f -"), EXIT_INVALID);
    assert_has(ERR, message);
}

static void other_kinds_are_skipped_and_warnings_pass(void **state)
{
    (void)state;
    assert_int_equal(run_drover("kind: Kibana\n---\n" GOOD "  serviceAccountName: a\n", "validate -f -"), 0);
    assert_string_equal(OUT, "default/logs is valid\n");
    assert_true(text_starts(ERR, "<stdin>:11: warning: spec.serviceAccountName: has no effect"));
}

static void errors_give_file_line_and_field(void **state)
{
    (void)state;
    expect_invalid(GOOD "    podTempalte: {}\n",
                   "<stdin>:9: error: spec.nodeSets[0].podTempalte: unknown field; did you mean podTemplate?");
    expect_invalid(GOOD "    replicas: 1\n", "did you mean count?");
    expect_invalid(GOOD "  auth: {disableElasticUser: 0}\n",
                   "<stdin>:9: error: spec.auth.disableElasticUser: must be true or false");
    expect_invalid(GOOD "metadata: {name: a, lables: {}}\n", "metadata.lables: unknown field; did you mean labels?");
    expect_invalid(GOOD "kind: ElasticSearch\n", "<stdin>:9: error: kind: must be Elasticsearch");
    expect_invalid(GOOD "apiVersion: elasticsearch.k8s.elastic.co/v2\n", "<stdin>:9: error: apiVersion:");
    expect_invalid(GOOD "\tx: 1\n", "<stdin>:9: error: it is indented with a tab");
    expect_invalid("kind: List\nitems:\n- kind: Secret\n- kind: Elasticsearch\n  spec:\n    version: x\n",
                   "<stdin>:6: error: items[1].spec.version:");
}

static void a_duplicate_key_is_refused_unless_it_loses_nothing(void **state)
{
    (void)state;
    expect_invalid(GOOD "    count: 1\n", "<stdin>:9: error: spec.nodeSets[0].count: is set on line 8 too");
    expect_invalid(GOOD "    config: {\"a\\e\": 1, \"a\\e\": 2}\n", "spec.nodeSets[0].config.a : is set on line 9");
    expect_invalid(GOOD "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n",
                   "<stdin>:10: error: kind: is set on line 2");
    expect_invalid(
        GOOD "apiVersion: elasticsearch.k8s.elastic.co/v1\nkind: Elasticsearch\nmetadata: {name: b}\n" BODY,
        "<stdin>:11: error: metadata: is set on line 3 too, and that value would be lost; is a line with ---");
    assert_int_equal(run_drover(GOOD "    count: 2\n---\nkind: Secret\ndata: {a: b, a: c}\n", "validate -f -"), 0);
    assert_int_equal(run_drover(GOOD "  - &g {name: b, count: 1}\n  - {<<: *g, name: c}\n", "validate -f -"), 0);
    assert_string_equal(ERR, "");
}

static void a_later_resource_replaces_one_of_its_name(void **state)
{
    (void)state;
    assert_int_equal(
        run_drover(GOOD "---\n" TYPE "metadata: {name: logs, namespace: b}\n" BODY "---\n" GOOD, "validate -f -"), 0);
    assert_string_equal(OUT, "default/logs is valid\nb/logs is valid\n");
    assert_has(ERR, "<stdin>:21: warning: metadata.name: replaces an earlier");
}

static void misuse_has_its_own_status(void **state)
{
    (void)state;
    assert_int_equal(run_drover("", "validate"), EXIT_MISUSE);
    assert_int_equal(run_drover("", "validate -f"), EXIT_MISUSE);
    assert_int_equal(run_drover("", "validate -f tests"), EXIT_MISUSE);
    assert_int_equal(run_drover(GOOD, "render -f - -o xml"), EXIT_MISUSE);
    assert_int_equal(run_drover(GOOD, "render -f - -f absent.yaml"), EXIT_MISUSE);
    assert_has(ERR, "cannot read absent.yaml");
    assert_int_equal(run_drover("", "render --help"), 0);
    assert_true(text_starts(OUT, "Usage: drover render"));
}

static void render_prints_the_same_objects_in_both_formats(void **state)
{
    (void)state;
    const char *input = GOOD "  - {name: tie, count: 1, config: {node.roles: [master, voting_only]}}\n"
                             "  - {name: hot, count: 4, config: {node.roles: data}}\n";
    struct error err;
    assert_int_equal(run_drover(input, "render -f - -o=json"), 0);
    json_t *list = json_reparse(OUT);
    const json_t *items = json_object_get(list, "items");
    assert_string_equal(json_text_at(json_find(items, "kind", "ConfigMap"), "data.initial_master_nodes"),
                        "logs-es-main-0,logs-es-main-1,logs-es-tie-0");
    assert_int_equal(json_int_at(json_find(items, "kind", "StatefulSet"), "spec.replicas", 0), 2);

    assert_int_equal(run_drover(input, "render -f -"), 0);
    json_t *documents = yaml_read(OUT, strlen(OUT), &err);
    assert_true(json_equal(documents, items));
    json_decref(documents);
    json_decref(list);

    assert_int_equal(run_drover(GOOD "---\n" HEAD, "render -f -"), EXIT_INVALID);
    assert_string_equal(OUT, "");
}

static void a_namespace_flag_fills_in_and_never_overrides(void **state)
{
    (void)state;
    assert_int_equal(run_drover(GOOD, "-n search validate -f -"), 0);
    assert_string_equal(OUT, "search/logs is valid\n");
    assert_int_equal(run_drover(TYPE "metadata: {name: logs, namespace: a}\n" BODY, "validate -f - -n b"),
                     EXIT_INVALID);
    assert_has(ERR, "metadata.namespace: is not the one that -n names");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_kinds_are_skipped_and_warnings_pass),
        cmocka_unit_test(errors_give_file_line_and_field),
        cmocka_unit_test(a_duplicate_key_is_refused_unless_it_loses_nothing),
        cmocka_unit_test(a_later_resource_replaces_one_of_its_name),
        cmocka_unit_test(misuse_has_its_own_status),
        cmocka_unit_test(render_prints_the_same_objects_in_both_formats),
        cmocka_unit_test(a_namespace_flag_fills_in_and_never_overrides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
