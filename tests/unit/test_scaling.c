/* The fields, replies and journal entries of scaling. tests/sim/stories_scaling.c has what Drover does with them. */
#include "crd/names.h"
#include "esclient/disks.h"
#include "esclient/placement.h"
#include "operator/kube/object_read.h"
#include "operator/reconcile/state/journal_json.h"
#include "operator/reconcile/state/taints.h"
#include "tests/unit/rendered.h"

#define GIB (INT64_C(1) << 30)

static struct http_reply reply_of(const char *quoted)
{
    json_t *json = parse(quoted);
    const char *body = json_print(&got.arena, json);
    json_decref(json);
    return (struct http_reply){.status = 200, .body = body, .body_bytes = strlen(body)};
}

/* The first group is the masters', and the second has these fields. */
static void read_group(const char *fields, const char *group)
{
    json_t *resource = parse(arena_printf(&got.arena,
                                          "{'metadata':{'name':'c','namespace':'n'},'spec':{%s'version':'8.19.0',"
                                          "'nodeSets':[{'name':'m','count':1},{'name':'d',%s}]}}",
                                          fields, group));
    spec_free(got.spec);
    got.spec = spec_read(resource);
    json_decref(resource);
}

static void expect_refusal(const char *fields, const char *group, const char *path, const char *words)
{
    read_group(fields, group);
    assert_false(got.spec->valid);
    assert_string_equal(got.spec->findings.items[got.spec->findings.count - 1].path, path);

    expect_finding(SEVERITY_ERROR, words);
}

#define DATA "'config':{'node.roles':['data']},"
#define SCALE "spec.nodeSets[1].scale"

static json_t *with_data_group(const char *group)
{
    return parse(arena_printf(&got.arena,
                              "{'metadata':{'name':'c','namespace':'n','annotations':{}},'spec':{'version':'8.19.0',"
                              "'nodeSets':[{'name':'m','count':1},{'name':'d'," DATA "%s}]}}",
                              group));
}

static void read_after_apply(const char *applied_group, const char *stored_group)
{
    json_t *applied = with_data_group(applied_group);
    json_t *resource = with_data_group(stored_group);
    json_object_set_new(json_make_path(resource, "metadata.annotations"), ANNOTATION_LAST_APPLIED,
                        json_string(json_print(&got.arena, applied)));
    spec_free(got.spec);
    got.spec = spec_read(resource);
    json_decref(resource);
    json_decref(applied);
}

static void a_scale_that_an_older_crd_has_dropped_is_a_warning(void **state)
{
    (void)state;
    read_after_apply("'scale':{'min':1,'max':2}", "'scale':{'min':1,'max':2}");
    assert_int_equal(got.spec->findings.count, 0);
    read_after_apply("'count':1,'scale':{'min':1,'max':2}", "'count':1");
    expect_finding(SEVERITY_WARNING, "apply this release's deploy/crd.yaml");
    assert_string_equal(got.spec->findings.items[0].path, SCALE);
}

static void moves_by_hand_keep_to_the_lowest_limit_that_is_in_effect(void **state)
{
    (void)state;
    const char *const unset[RECOVERIES_SETTINGS] = {0};
    assert_int_equal(recoveries_max(unset, unset), 2);
    assert_int_equal(recoveries_max((const char *[]){"2", NULL, NULL}, (const char *[]){"10", NULL, NULL}), 2);
    assert_int_equal(recoveries_max(unset, (const char *[]){NULL, "10", NULL}), 2);
    assert_int_equal(recoveries_max((const char *[]){"8", NULL, NULL}, (const char *[]){NULL, NULL, "5"}), 5);
    assert_int_equal(recoveries_max(unset, (const char *[]){"0", NULL, NULL}), 0);
    read_group("", "'count':1,'config':{'cluster.routing':{'rebalance.enable':'replicas',"
                   "'allocation.node_concurrent_incoming_recoveries':1}}");
    assert_int_equal(recoveries_max(unset, got.spec->file_recoveries), 1);
    assert_string_equal(got.spec->file_rebalance, "replicas");
}

static void a_scale_that_cannot_work_is_refused_by_its_field(void **state)
{
    (void)state;
    expect_refusal("", DATA "'scale':{'min':1}", SCALE ".max", "set both min and max");
    expect_refusal("", DATA "'scale':{'min':3,'max':2}", SCALE ".min", "from 0 to max");
    expect_refusal("", DATA "'scale':{'min':0,'max':2}", SCALE ".min", "1 or more");
    expect_refusal("", "'scale':{'min':1,'max':2}", SCALE ".max", "master role");
    expect_refusal("", DATA "'scale':{'min':1,'max':1000}", "spec.nodeSets", "1000 nodes in all");
    expect_refusal("", DATA "'scale':{'storage':{}}", SCALE ".storage.max", "is required");
    expect_refusal("", DATA "'scale':{'storage':{'max':'500Mi'}}", SCALE ".storage.max", "which is 1Gi");
    expect_refusal("", "'config':{'node.roles':['data_frozen']},'scale':{'storage':{'max':'2Gi'}}",
                   SCALE ".storage.max", "frozen tier");
    expect_refusal("",
                   DATA "'scale':{'storage':{'max':'2Gi'}},"
                        "'podTemplate':{'spec':{'volumes':[{'name':'elasticsearch-data','emptyDir':{}}]}}",
                   SCALE ".storage.max", "needs a claim");
    expect_refusal("'recovery':{'vacateOnTaints':['retire=true:NoSchedule']},", "'count':1",
                   "spec.recovery.vacateOnTaints[0]", "key alone");
}

static void a_count_is_brought_within_the_bounds_and_scale_restarts_nothing(void **state)
{
    (void)state;
    read_group("", DATA "'count':9");
    uint64_t revision = got.spec->groups.items[1].revision;
    read_group("", DATA "'count':9,'scale':{'min':2,'max':4,'storage':{'max':'5Gi'}}");
    assert_int_equal(got.spec->groups.items[1].count, 4);
    assert_int_equal(got.spec->groups.items[1].revision, revision);
    read_group("", DATA "'scale':{'min':2,'max':4}");
    assert_int_equal(got.spec->groups.items[1].count, 2);
    assert_false(got.spec->groups.items[1].count_left_out);
}

static void only_a_listed_taint_that_keeps_pods_off_counts(void **state)
{
    (void)state;
    struct http_reply text = reply_of("{'metadata':{'name':'h','uid':'u','resourceVersion':'1'},'spec':{'taints':["
                                      "{'key':'a','effect':'PreferNoSchedule'},{'key':'b','effect':'NoSchedule'},"
                                      "{'key':'karpenter.sh/disrupted','effect':'NoSchedule'}]}}");
    struct error err;
    struct object *node = object_read(KIND_NODE, (struct span){text.body, text.body_bytes}, &err);
    json_t *taints = json_object();
    assert_true(taints_set(taints, node->name, &node->taints));
    assert_false(taints_set(taints, node->name, &node->taints));
    read_group("", "'count':1");
    assert_int_equal(taints_to_vacate(taints, got.spec, "h"), 1);
    read_group("'recovery':{'vacateOnTaints':[]},", "'count':1");
    assert_int_equal(taints_to_vacate(taints, got.spec, "h"), 0);
    read_group("'recovery':{'vacateOnTaints':['a','b']},",
               "'count':1,'podTemplate':{'spec':{'tolerations':[{'key':'b','operator':'Exists'}]}}");
    assert_int_equal(taints_to_vacate(taints, got.spec, "h"), 2);
    assert_int_equal(got.spec->groups.items[1].tolerated_taints, 2);
    json_decref(taints);
    object_free(node);
}

/* Returns the room on an empty disk of this many GiB, in GiB. */
static int64_t room_under(const char *layers, int64_t size)
{
    struct error err;
    struct watermark low = {0};
    struct http_reply reply = reply_of(layers);
    assert_int_equal(es_read_watermark(&reply, &low, &err), 0);
    return (disk_room(&(struct disk_use){size * GIB, size * GIB, 0}, &low) + GIB / 2) / GIB;
}

#define LAYER(name, watermark)                                                                                         \
    "'" name "':{'cluster':{'routing':{'allocation':{'disk':{'watermark':{" watermark "}}}}}}"
#define DEFAULTS LAYER("defaults", "'low':'85%','low.max_headroom':'200GB'")

static void a_watermark_is_a_share_or_free_bytes_from_the_layer_in_effect(void **state)
{
    (void)state;
    assert_int_equal(room_under("{" DEFAULTS "}", 100), 85);
    assert_int_equal(room_under("{" DEFAULTS "}", 4000), 3800);
    assert_int_equal(room_under("{" LAYER("defaults", "'low':'0.5','low.max_headroom':'-1'") "}", 4000), 2000);
    assert_int_equal(room_under("{" DEFAULTS "," LAYER("persistent", "'low':'10gb'") "}", 100), 90);
    assert_int_equal(room_under("{" DEFAULTS "," LAYER("transient", "'low':{'max_headroom':'5g'}") "}", 100), 95);
    struct error err;
    struct http_reply empty = reply_of("{}");
    assert_int_not_equal(es_read_watermark(&empty, &(struct watermark){0}, &err), 0);
}

static void a_node_without_sound_figures_has_no_known_disk(void **state)
{
    (void)state;
    struct http_reply reply =
        reply_of("{'nodes':{'1':{'name':'a','transport_address':'10.0.0.1:9300','fs':{'total':{'total_in_bytes':100,"
                 "'available_in_bytes':40}},'indices':{'store':{'size_in_bytes':7}}},'2':{'name':'b'},"
                 "'3':{'name':'c','fs':{'total':{'total_in_bytes':100}}},"
                 "'4':{'name':'d','fs':{'total':{'total_in_bytes':100,'available_in_bytes':101}}}}}");
    struct error err;
    node_disk_list disks = {0};
    assert_int_equal(es_read_disks(&got.arena, &reply, &disks, &err), 0);
    assert_int_equal(disks.count, 1);
    assert_string_equal(disks.items[0].node.address, "10.0.0.1");
    assert_int_equal(disks.items[0].use.available, 40);
    assert_int_equal(disks.items[0].use.shard_bytes, 7);
}

static void a_shard_has_its_largest_size_and_its_indexs_filters(void **state)
{
    (void)state;
    const struct http_reply replies[] = {
        reply_of("{'nodes':{'1':{'indices':{'shards':{'a.b':[{'0':{'store':{'size_in_bytes':9}}}]}}},"
                 "'2':{'indices':{'shards':{'a.b':[{'0':{'store':{'size_in_bytes':5}}},{'1':{}}]}}}}}"),
        reply_of("{'metadata':{'indices':{'a.b':{'settings':{'index':{'routing':{'allocation':{'include':{"
                 "'_tier_preference':'data_warm'},'require':{'box':'x','old':null}}}}}}}}}"),
        reply_of("{'nodes':{'1':{'attributes':{'box':'x'}}}}")};
    struct error err;
    struct engine engine = {0};
    *LIST_ADD(&got.arena, engine.shards) = (struct shard){.index = "a.b"};
    assert_int_equal(es_read_placement(&got.arena, replies, &engine, &err), 0);
    assert_int_equal(engine.placement->shards[0].bytes, 9);
    assert_string_equal(engine.placement->shards[0].tiers, "data_warm");
    assert_int_equal(engine.placement->shards[0].filters.count, 1);
    assert_string_equal(engine.placement->attributes.items[0].value, "x");
}

/* Running clusters hold documents like this one, so every release must read it. */
static void counts_and_sizes_in_the_journal_are_read_whole(void **state)
{
    (void)state;
    json_t *stored = parse("{'format':1,'counter':7,'distribution':'elasticsearch','security':true,"
                           "'counts':{'data':5,'front':0},'grownFrom':{'data':107374182400}}");
    struct journal journal;
    struct error err;
    assert_int_equal(journal_read(&got.arena, stored, &journal, &err), 0);
    json_t *written = journal_write(&journal);
    assert_true(json_equal(written, stored));
    json_put(stored, "counts.data", json_integer(-1));
    assert_int_not_equal(journal_read(&got.arena, stored, &journal, &err), 0);
    json_decref(written);
    json_decref(stored);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(moves_by_hand_keep_to_the_lowest_limit_that_is_in_effect, release),
        cmocka_unit_test_teardown(a_scale_that_cannot_work_is_refused_by_its_field, release),
        cmocka_unit_test_teardown(a_scale_that_an_older_crd_has_dropped_is_a_warning, release),
        cmocka_unit_test_teardown(a_count_is_brought_within_the_bounds_and_scale_restarts_nothing, release),
        cmocka_unit_test_teardown(only_a_listed_taint_that_keeps_pods_off_counts, release),
        cmocka_unit_test_teardown(a_watermark_is_a_share_or_free_bytes_from_the_layer_in_effect, release),
        cmocka_unit_test_teardown(a_node_without_sound_figures_has_no_known_disk, release),
        cmocka_unit_test_teardown(a_shard_has_its_largest_size_and_its_indexs_filters, release),
        cmocka_unit_test_teardown(counts_and_sizes_in_the_journal_are_read_whole, release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
