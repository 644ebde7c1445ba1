/* Reading YAML as kubectl does, and writing it. */
#include "base/yaml.h"
#include "tests/unit/check.h"

#include <string.h>

static void expect_documents(const char *yaml, const char *json)
{
    struct error err;
    struct arena arena = {0};
    json_t *documents = yaml_read(yaml, strlen(yaml), &err);
    assert_string_equal(documents != NULL ? json_print(&arena, documents) : err.message, json);
    json_decref(documents);
    arena_free(&arena);
}

static void expect_refusal(const char *yaml, const char *part)
{
    struct error err;
    assert_null(yaml_read(yaml, strlen(yaml), &err));
    assert_has(err.message, part);
}

static void scalars_mean_what_they_mean_to_kubectl(void **state)
{
    (void)state;
    expect_documents("[yes, on, y, No, ~, 'yes', yEs]", "[[true,true,true,false,null,\"yes\",\"yEs\"]]");
    expect_documents("[0644, 0o17, 0x1f, 0b11, 1_000, 1e3, 8.50, 8.0, -3, 09]", "[[420,15,31,3,1000,1000,8.5,8,-3,9]]");
    expect_documents("[1:30, 2030-01-02, 8.1.0, 1Gi, !!str 1, !!int '2', !!binary aGk=]",
                     "[[\"1:30\",\"2030-01-02\",\"8.1.0\",\"1Gi\",\"1\",2,\"hi\"]]");
    expect_documents("{on: 1, 2: a, k: 1, k: 2}", "[{\"true\":1,\"2\":\"a\",\"k\":2}]");
}

static void merges_override_only_what_came_before(void **state)
{
    (void)state;
    expect_documents("[&a {p: 1, q: 1}, {p: 2, <<: *a, q: 2}]", "[[{\"p\":1,\"q\":1},{\"p\":1,\"q\":2}]]");
    expect_documents("{<<: [{p: 1}, {p: 2}]}", "[{\"p\":1}]");
    expect_refusal("a: 1\n<<: 3", "line 2: << needs a mapping");
}

static void files_may_have_a_bom_crlf_empty_documents_or_json(void **state)
{
    (void)state;
    expect_documents("\xef\xbb\xbf---\r\na: |\r\n  x\r\n---\r\n# none\r\n---\r\nb: 1\r\n",
                     "[{\"a\":\"x\\n\"},{\"b\":1}]");
    expect_documents("", "[]");
    expect_documents("{\n\t\"a\":\"\\ud83d\\ude00\"}\n{\"b\":1}\n", "[{\"a\":\"\xf0\x9f\x98\x80\"},{\"b\":1}]");
}

static void errors_give_the_line(void **state)
{
    (void)state;
    expect_refusal("a: 1\nb:\n\tc: 1", "line 3: it is indented with a tab");
    expect_refusal("```yaml\na: 1\n```", "line 1: this is a Markdown code fence");
    expect_refusal("a:\xc2\xa0x\nb: 1", "line 2: this line or the one before has a non-breaking space");
    expect_refusal("a: 1\nb: \xff", "line 2:");
    expect_refusal("a: 1\nb: .inf", "line 2:");
    expect_refusal("a: 1\nb: {{ .Values.b }}", "line 2: a key must be text; is this a {{ template }}");
    expect_refusal("a: &x 1\n---\nb: *x", "line 3: this alias");
    expect_refusal("&a [*a]", "line 1: this alias");
}

static void depth_and_alias_growth_are_capped(void **state)
{
    (void)state;
    struct buf text = {0};
    for (int i = 0; i <= YAML_DEPTH_MAX; i++)
        buf_add_text(&text, "[");
    expect_refusal(buf_text(&text), "nested more than 100 deep");
    buf_free(&text);

    buf_add_text(&text, "- &a0 x\n");
    for (int i = 0; i < YAML_DEPTH_MAX; i++)
        buf_printf(&text, "- &a%d [*a%d]\n", i + 1, i);
    expect_refusal(buf_text(&text), "nested more than 100 deep");
    buf_free(&text);

    buf_add_text(&text, "- &a0 x\n");
    for (int i = 0; i < 20; i++)
        buf_printf(&text, "- &a%d [*a%d, *a%d, *a%d, *a%d]\n", i + 1, i, i, i, i);
    expect_refusal(buf_text(&text), "more than 500000 keys and values");
    buf_free(&text);
}

static void a_path_leads_to_its_line(void **state)
{
    (void)state;
    const char *text = "# comment\nlist:\n- a: 1\n- node:\n    attr.zone: x\n  node.roles:\n  - master\n";
    struct error err;
    json_t *places;
    json_t *documents = yaml_read_placed(text, strlen(text), &places, &err);
    const json_t *place = json_array_get(places, 0);
    assert_int_equal(yaml_line(place, "list[0].a"), 3);
    assert_int_equal(yaml_line(place, "list[1].node.attr.zone"), 5);
    assert_int_equal(yaml_line(place, "list[1].node.roles[0]"), 7);
    assert_int_equal(yaml_line(place, "list[1].absent"), 4);
    assert_int_equal(yaml_line(place, "list[9]"), 2);
    json_decref(documents);
    json_decref(places);
}

static void what_is_written_reads_back_the_same(void **state)
{
    (void)state;
    json_t *value =
        json_reparse("{\"on\":[\"yes\",\"\",\"1e3\",\"null\",\"a: b\",\"a #b\",\" a\\n b \\n\\n\",\"a\\nb\\n\\n\","
                     "\"\\u0085\\u0000\\t\",0.1,-4,null,true,{},[]],\"<<\":{\"\":\"x \"}}");
    struct buf text = {0};
    struct error err;
    yaml_write(&text, value);
    json_t *documents = yaml_read(text.data, text.length, &err);
    assert_true(json_equal(json_array_get(documents, 0), value));
    json_decref(documents);
    json_decref(value);
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_mean_what_they_mean_to_kubectl),
        cmocka_unit_test(merges_override_only_what_came_before),
        cmocka_unit_test(files_may_have_a_bom_crlf_empty_documents_or_json),
        cmocka_unit_test(errors_give_the_line),
        cmocka_unit_test(depth_and_alias_growth_are_capped),
        cmocka_unit_test(a_path_leads_to_its_line),
        cmocka_unit_test(what_is_written_reads_back_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
