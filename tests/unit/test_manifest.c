/* `drover validate` and `drover render`, through their standard streams. */
#include "base/text.h"
#include "crd/schema.h"
#include "crd/yaml.h"
#include "operator/cli/cli.h"
#include "tests/unit/streams.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define HEAD "apiVersion: elasticsearch.k8s.elastic.co/v1\nkind: Elasticsearch\nmetadata: {name: logs}\n"
#define GOOD HEAD "spec:\n  version: 8.17.0\n  nodeSets:\n  - name: main\n    count: 2\n"

static void expect_invalid(const char *input, const char *message)
{
    assert_int_equal(run_drover(input, "validate -f -"), EXIT_INVALID);
    if (strstr(ERR, message) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", ERR, message);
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

static void misuse_has_its_own_status(void **state)
{
    (void)state;
    assert_int_equal(run_drover("", "validate"), EXIT_MISUSE);
    assert_int_equal(run_drover("", "validate -f"), EXIT_MISUSE);
    assert_int_equal(run_drover("", "validate -f tests"), EXIT_MISUSE);
    assert_int_equal(run_drover(GOOD, "render -f - -o xml"), EXIT_MISUSE);
    assert_int_equal(run_drover(GOOD, "render -f - -f absent.yaml"), EXIT_MISUSE);
    assert_non_null(strstr(ERR, "cannot read absent.yaml"));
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
    assert_int_equal(run_drover(GOOD "metadata: {name: logs, namespace: a}\n", "validate -f - -n b"), EXIT_INVALID);
    assert_non_null(strstr(ERR, "metadata.namespace: is not the one that -n names"));
}

static void expect_described(const json_t *schema)
{
    const char *key;
    json_t *field;
    json_object_foreach (json_object_get(schema, "properties"), key, field) {
        if (text_is_empty(json_text_of(field, "description")))
            fail_msg("%s has no description", key);
        expect_described(field);
    }
    if (json_object_get(schema, "items") != NULL)
        expect_described(json_object_get(schema, "items"));
}

static void kubectl_explain_has_a_text_for_every_field(void **state)
{
    (void)state;
    json_t *crd = schema_load();
    const json_t *fields =
        json_at(json_array_get(json_at(crd, "spec.versions"), 0), "schema.openAPIV3Schema.properties");
    assert_non_null(json_at(fields, "spec.properties.nodeSets"));
    expect_described(json_at(fields, "spec"));
    expect_described(json_at(fields, "status"));
    json_decref(crd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_kinds_are_skipped_and_warnings_pass),
        cmocka_unit_test(errors_give_file_line_and_field),
        cmocka_unit_test(a_namespace_flag_fills_in_and_never_overrides),
        cmocka_unit_test(kubectl_explain_has_a_text_for_every_field),
        cmocka_unit_test(misuse_has_its_own_status),
        cmocka_unit_test(render_prints_the_same_objects_in_both_formats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
