/* The one limit on what a resource costs once it is rendered. JSON is written here with ' for ". */
#include "base/buf.h"
#include "crd/read.h"
#include "tests/unit/check.h"

#define ENGINE "spec.nodeSets[0].podTemplate.spec.containers[0]"

static struct arena arena;
static struct spec *spec;

static int set_up(void **state)
{
    (void)state;
    spec = NULL;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    spec_free(spec);
    arena_free(&arena);
    return 0;
}

/* Joins that many copies of the item with commas. Each has its number in place of every #. */
static const char *many(int count, const char *item)
{
    struct buf text = {0};
    for (int i = 0; i < count; i++) {
        buf_add_text(&text, i > 0 ? "," : "");
        for (const char *at = item; *at != '\0'; at++) {
            if (*at == '#')
                buf_add_number(&text, i);
            else
                buf_add_char(&text, *at);
        }
    }
    return buf_move_to(&text, &arena);
}

static const char *group_of(int init_containers, int variables, int mounts)
{
    return CONCAT(&arena, "{'name':'g#','count':3,'podTemplate':{'spec':{'initContainers':[",
                  many(init_containers, "{'name':'i#','command':['sh','-c','true']}"),
                  "],'containers':[{'name':'elasticsearch','env':[", many(variables, "{'name':'V#','value':'text'}"),
                  "],'volumeMounts':[", many(mounts, "{'name':'v#','mountPath':'/mnt/#'}"), "]}]}}}");
}

static void read_spec(const char *metadata, const char *fields, int groups, const char *group)
{
    json_t *resource =
        json_reparse(double_quoted(&arena, CONCAT(&arena, "{'metadata':{'name':'c'", metadata, "},'spec':{", fields,
                                                  "'version':'8.19.0','nodeSets':[", many(groups, group), "]}}")));
    assert_non_null(resource);
    spec_free(spec);
    spec = spec_read(resource);
    json_decref(resource);
}

static void expect_blame(const char *path, const char *words)
{
    assert_false(spec->valid);
    assert_string_equal(spec->findings.items[0].path, path);
    assert_has(spec->findings.items[0].message, "the limit is 24.0 MiB");
    assert_has(spec->findings.items[0].message, words);
}

static void large_real_resources_fit(void **state)
{
    (void)state;
    read_spec("", "", 100, group_of(2, 15, 5));
    assert_true(spec->valid);
    read_spec("", "", 30, group_of(5, 60, 30));
    assert_true(spec->valid);
    read_spec("", "", 1, group_of(0, 0, 10000));
    assert_true(spec->valid);
}

static void what_is_inherited_counts_for_each_init_container_and_group(void **state)
{
    (void)state;
    read_spec("", "", 1, group_of(1000, 1000, 0));
    expect_blame(ENGINE ".env", "1002 times, because init containers inherit it");
    read_spec("", "", 1, group_of(30, 0, 100));
    assert_true(spec->valid);
    read_spec("", "", 50, group_of(30, 0, 100));
    expect_blame("spec.nodeSets", "50 times");
    read_spec("", "", 1, group_of(3000, 0, 0));
    expect_blame("spec.nodeSets[0].podTemplate.spec.initContainers", "too large");
}

static void one_too_large_to_copy_still_has_its_annotations_read(void **state)
{
    (void)state;
    read_spec(",'annotations':{'drover.operator/managed':'true'}", "", 1, group_of(0, 0, 24000));
    expect_blame(ENGINE ".volumeMounts", "too large");
    assert_true(spec->handover.opted_in);
    assert_true(spec->keep_claims);
}

static void what_other_objects_repeat_counts_too(void **state)
{
    (void)state;
    const char *plain = "{'name':'g#','count':1}";
    const char *alt_names =
        CONCAT(&arena, "'transport':{'tls':{'subjectAltNames':[", many(1000, "{'dns':'a#'}"), "]}},");
    read_spec("", alt_names, 3, plain);
    assert_true(spec->valid);
    read_spec("", alt_names, 100, plain);
    expect_blame("spec.transport.tls.subjectAltNames", "certificate");

    read_spec(CONCAT(&arena, ",'annotations':{'eck.k8s.alpha.elastic.co/propagate-labels':'*'},'labels':{",
                     many(1000, "'l#':'x'"), "}"),
              "", 100, plain);
    expect_blame("metadata.labels", "propagated");

    read_spec("", CONCAT(&arena, "'http':{'service':{'spec':{'ports':[", many(25000, "{'port':1}"), "]}}},"), 1, plain);
    expect_blame("spec.http.service.spec.ports", "too large");

    read_spec("", "", 1,
              CONCAT(&arena, "{'name':'g','count':1,'zoneAwareness':{'zones':[", many(1000, "'z#'"),
                     "]},'podTemplate':{'spec':{'affinity':{'nodeAffinity':{",
                     "'requiredDuringSchedulingIgnoredDuringExecution':{'nodeSelectorTerms':[", many(1000, "{}"),
                     "]}}}}}}"));
    expect_blame("spec.nodeSets[0].zoneAwareness", "each term");
}

static void large_pods_count_as_often_as_the_watch_shows_them(void **state)
{
    (void)state;
    const char *template = CONCAT(&arena, "'podTemplate':{'metadata':{'annotations':{'a':'", many(30000, "#"), "'}}}}");
    read_spec("", "", 1, CONCAT(&arena, "{'name':'g','count':30,", template));
    assert_true(spec->valid);
    read_spec("", "", 1, CONCAT(&arena, "{'name':'g','count':1000,", template));
    expect_blame("spec.nodeSets[0].count", "each pod");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(large_real_resources_fit),
        TEST(what_is_inherited_counts_for_each_init_container_and_group),
        TEST(one_too_large_to_copy_still_has_its_annotations_read),
        TEST(what_other_objects_repeat_counts_too),
        TEST(large_pods_count_as_often_as_the_watch_shows_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
