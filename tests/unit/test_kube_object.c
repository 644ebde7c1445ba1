/* Reading Kubernetes objects. JSON is written here with ' for ". */
#include "crd/names.h"
#include "operator/kube/object_read.h"
#include "tests/unit/check.h"

#include <stdlib.h>
#include <string.h>

#define IDENTITY "'namespace':'ns','name':'c-es-hot-12','uid':'u1','resourceVersion':'7'"
#define TIME "2030-01-02T03:04:05Z"
#define TIME_MS INT64_C(1893553445000)
#define ENGINE(fields) "'containerStatuses':[{'name':'sidecar','restartCount':9},{'name':'elasticsearch'," fields "}]"

static struct arena arena;
static LIST(struct object *) objects;

static int clean_up(void **state)
{
    (void)state;
    EACH (object, objects)
        object_free(*object);
    memset(&objects, 0, sizeof(objects));
    arena_free(&arena);
    return 0;
}

/* The text is gone afterwards, so the sanitizer sees an object that borrows from it. */
static struct object *read_bytes(enum kind kind, const char *text, size_t bytes)
{
    struct error err = {0};
    char *exact = memcpy(mem_alloc(bytes), double_quoted(&arena, text), bytes);
    struct object *object = object_read(kind, (struct span){exact, bytes}, &err);
    free(exact);
    if (object == NULL)
        assert_string_equal(err.message, arena_printf(&arena, "the server sent a malformed %s", kind_name(kind)));
    return object;
}

/* `metadata` and `rest` are empty, or members that each follow a comma. */
static const struct object *parsed(enum kind kind, const char *metadata, const char *rest)
{
    const char *text = arena_printf(&arena, "{'metadata':{" IDENTITY "%s}%s}", metadata, rest);
    struct object *object = read_bytes(kind, text, strlen(text));
    assert_non_null(object);
    *LIST_ADD(&arena, objects) = object;
    return object;
}

static void a_resource_keeps_its_manifest_apart_from_its_status(void **state)
{
    (void)state;
    const struct object *object =
        parsed(KIND_RESOURCE, ",'generation':3,'annotations':{'a':'b'},'managedFields':[{'manager':'kubectl'}]",
               ",'spec':{'version':'8.1.0'},'status':{'phase':'Ready'}");
    assert_string_equal(object->cluster, "c-es-hot-12");
    assert_int_equal(object->resource.generation, 3);
    assert_string_equal(object->resource.status, double_quoted(&arena, "{'phase':'Ready'}"));
    assert_string_equal(
        object->resource.manifest,
        double_quoted(&arena,
                      "{'apiVersion':'" API_VERSION "','kind':'Elasticsearch','metadata':{'name':'c-es-hot-12',"
                      "'namespace':'ns','uid':'u1','labels':{},'annotations':{'a':'b'}},'spec':{'version':'8.1.0'}}"));
    const struct object *same = parsed(KIND_RESOURCE, ",'annotations':{'a':'b'}", ",'spec':{'version':'8.1.0'}");
    assert_null(same->resource.status);
    assert_int_equal(same->resource.manifest_hash, object->resource.manifest_hash);
    const struct object *bare = parsed(KIND_RESOURCE, "", "");
    assert_true(text_ends(bare->resource.manifest, double_quoted(&arena, "'annotations':{}},'spec':{}}")));
    assert_int_not_equal(bare->resource.manifest_hash, object->resource.manifest_hash);
}

static void a_set_is_described_by_its_template(void **state)
{
    (void)state;
    const struct object *object =
        parsed(KIND_SET,
               ",'generation':4,'labels':{'" LABEL_CLUSTER "':'c','" LABEL_GROUP "':'hot','" LABEL_BUCKET "':'9'},"
               "'annotations':{'" ANNOTATION_STORAGE "':'00000000000000aa'},"
               "'ownerReferences':[{'uid':'boss','controller':true},{'uid':'bystander'}]",
               ",'spec':{'replicas':3,'ordinals':{'start':10},'template':{'metadata':{"
               "'labels':{'" LABEL_VERSION "':'8.17.1','" LABEL_ROLE_PREFIX "data_hot':'true','" LABEL_ROLE_PREFIX
               "master':'false'},'annotations':{'" ANNOTATION_REVISION "':'00000000000000bb','" ANNOTATION_EPHEMERAL
               "':'true'}}},'volumeClaimTemplates':[{'metadata':{'name':'data'},"
               "'spec':{'resources':{'requests':{'storage':'2Gi'}}}}]},'status':{'observedGeneration':3}");
    const struct set *set = &object->set;
    assert_string_equal(object->cluster, "c");
    assert_string_equal(object->owner_uid, "boss");
    assert_string_equal(set->group, "hot");
    assert_string_equal(version_format(set->version).text, "8.17.1");
    assert_int_equal(set->replicas, 3);
    assert_int_equal(set->first_ordinal, 10);
    assert_int_equal(set->roles, ROLE_DATA_HOT);
    assert_int_equal(set->storage_shape, 0xaa);
    assert_int_equal(set->revision, 0xbb);
    assert_true(object->labelled && set->ephemeral && !set->observed);
    assert_int_equal(set->claims.count, 1);
    assert_string_equal(set->claims.items[0].name, "data");
    assert_int_equal(set->claims.items[0].bytes, INT64_C(2) << 30);
    assert_has(object->claim_templates, "2Gi");

    object = parsed(KIND_SET, ",'generation':4,'deletionTimestamp':'" TIME "'",
                    ",'spec':{'replicas':4294967297,'ordinals':{'start':-1},'template':{'metadata':{}}},"
                    "'status':{'observedGeneration':4}");
    assert_true(object->set.observed && object->set.terminating && !object->labelled);
    assert_int_equal(object->set.replicas, 100000);
    assert_int_equal(object->set.first_ordinal, 0);
    assert_null(object->claim_templates);
}

static void a_pod_is_described_by_its_engine_container(void **state)
{
    (void)state;
    const struct object *object =
        parsed(KIND_POD,
               ",'labels':{'" LABEL_SET "':'c-es-hot','" LABEL_VERSION "':'7.17.0','" LABEL_SCHEME
               "':'http','" LABEL_ROLE_PREFIX "master':'true','" LABEL_ZONE "':'b'},"
               "'annotations':{'" ANNOTATION_REVISION "':'00000000000000bb','" LABEL_ZONE "':'a'}",
               ",'status':{'podIP':'10.0.0.9','conditions':[{'type':'Initialized','status':'False'},"
               "{'type':'Ready','status':'True','lastTransitionTime':'2030-01-02T03:04:35Z'}]," ENGINE(
                   "'state':{'running':{'startedAt':'" TIME "'}}") "}");
    const struct pod *pod = &object->pod;
    assert_string_equal(pod->set, "c-es-hot");
    assert_string_equal(pod->uid, "u1");
    assert_string_equal(pod->address, "10.0.0.9");
    assert_string_equal(pod->zone, "a");
    assert_string_equal(version_format(pod->version).text, "7.17.0");
    assert_int_equal(pod->ordinal, 12);
    assert_int_equal(pod->revision, 0xbb);
    assert_int_equal(pod->roles, ROLE_MASTER);
    assert_int_equal(pod->running_since_ms, TIME_MS);
    assert_int_equal(pod->ready_changed_ms, TIME_MS + 30000);
    assert_true(pod->ready && pod->running && pod->ever_started && !pod->terminating && !object->tls);

    object = parsed(KIND_POD, ",'creationTimestamp':'" TIME "','deletionTimestamp':'" TIME "'", "");
    assert_true(object->tls && object->pod.terminating && !object->pod.ready && !object->pod.running);
    assert_int_equal(object->pod.ready_changed_ms, TIME_MS);
    assert_null(object->pod.address);
}

static void a_pod_says_why_it_does_not_run_and_whether_it_ever_did(void **state)
{
    (void)state;
    static const struct {
        const char *status, *problem;
        bool ever_started;
    } cases[] = {
        {ENGINE("'state':{'waiting':{'reason':'PodInitializing'}}"), "none", false},
        {ENGINE("'state':{'waiting':{'reason':'ContainerCreating'}},'restartCount':1"), "none", true},
        {ENGINE("'image':'e:1','state':{'waiting':{'reason':'ErrImagePull'}}"), "image e:1 cannot be pulled", false},
        {ENGINE("'image':'e:1','state':{'waiting':{'reason':'ImagePullBackOff'}}"), "image e:1 cannot be", false},
        {ENGINE("'state':{'terminated':{'exitCode':78}}"), "container elasticsearch keeps exiting", true},
        {ENGINE("'state':{'waiting':{'reason':'CrashLoopBackOff'}},'lastState':{'terminated':{}}"),
         "container elasticsearch keeps exiting", true},
        {ENGINE("'state':{'waiting':{'reason':'Odd'}}"), "container elasticsearch: Odd", false},
        {"'initContainerStatuses':[{'name':'a','state':{'terminated':{'exitCode':0}}},"
         "{'name':'b','state':{'terminated':{'exitCode':1}}},{'name':'c'}]",
         "container b keeps exiting", false},
        {"'conditions':[{'type':'PodScheduled','reason':'Unschedulable','message':'no room'}]",
         "unschedulable: no room", false},
        {"'conditions':7,'containerStatuses':{},'initContainerStatuses':[null],'podIP':[]", "none", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pod pod = parsed(KIND_POD, "", arena_printf(&arena, ",'status':{%s}", cases[i].status))->pod;
        const char *problem = text_or(pod.problem, "none");
        if (!text_starts(problem, cases[i].problem) || pod.ever_started != cases[i].ever_started || pod.running)
            fail_msg("%s: \"%s\", ever started %d", cases[i].status, problem, pod.ever_started);
        assert_int_equal(pod.unschedulable, text_starts(problem, "unschedulable"));
    }
}

static void a_claim_tells_its_resource_from_other_owners(void **state)
{
    (void)state;
    const struct object *object =
        parsed(KIND_CLAIM,
               ",'labels':{'" LABEL_SET "':'set'},'annotations':{'" ANNOTATION_CLUSTER_UUID "':'uuid'},"
               "'ownerReferences':[{'apiVersion':'" API_GROUP "/v1beta1','kind':'Elasticsearch','uid':'ours'},"
               "{'apiVersion':'other/v1','kind':'Elasticsearch','uid':'theirs'}]",
               ",'spec':{'volumeName':'pv'}");
    assert_string_equal(object->claim.pod, "set-12");
    assert_string_equal(object->claim.cluster_uuid, "uuid");
    assert_string_equal(object->owner_uid, "ours");
    assert_string_equal(object->other_owners,
                        double_quoted(&arena, "[{'apiVersion':'other/v1','kind':'Elasticsearch','uid':'theirs'}]"));
    assert_true(object->claim.bound);

    object = parsed(KIND_CLAIM, ",'deletionTimestamp':'" TIME "','ownerReferences':[{'uid':'x','controller':true}]",
                    ",'status':{'phase':'Pending'}");
    assert_null(object->owner_uid);
    assert_true(object->claim.terminating && !object->claim.bound);
    object = parsed(KIND_CLAIM, "", ",'status':{'phase':'Bound'}");
    assert_true(object->claim.bound);
    assert_null(object->other_owners);
}

static void a_claim_shows_how_far_it_has_grown(void **state)
{
    (void)state;
    const struct claim *claim =
        &parsed(KIND_CLAIM, "",
                ",'spec':{'resources':{'requests':{'storage':'2Gi'}}},'status':{'capacity':{'storage':'1024Mi'},"
                "'conditions':[{'type':'FileSystemResizePending','lastTransitionTime':'" TIME "'}]}")
             ->claim;
    assert_true(claim->requested == INT64_C(2) << 30 && claim->capacity == INT64_C(1) << 30);
    assert_int_equal(claim->remount_since_ms, TIME_MS);
    assert_null(claim->growth_failure);
    claim = &parsed(KIND_CLAIM, "", ",'status':{'conditions':[{'type':'NodeResizeError','message':'full'}]}")->claim;
    assert_string_equal(claim->growth_failure, "full");
    claim =
        &parsed(KIND_CLAIM, "", ",'status':{'allocatedResourceStatuses':{'storage':'NodeResizeInfeasible'}}")->claim;
    assert_string_equal(claim->growth_failure, "NodeResizeInfeasible");
}

static void an_evicted_pod_is_finished(void **state)
{
    (void)state;
    assert_true(parsed(KIND_POD, "", ",'status':{'phase':'Failed','reason':'Evicted'}")->finished);
    assert_false(parsed(KIND_POD, "", ",'status':{'phase':'Running'}")->finished);
}

static void content_is_kept_except_for_config_secrets(void **state)
{
    (void)state;
    const char *both = ",'spec':{'type':'NodePort'},'data':{'a':'1','b':'2'}";
    assert_string_equal(parsed(KIND_SERVICE, "", both)->content, double_quoted(&arena, "{'type':'NodePort'}"));
    assert_string_equal(parsed(KIND_CONFIGMAP, "", "")->content, "{}");
    const struct object *secret =
        parsed(KIND_SECRET, ",'annotations':{'" ANNOTATION_APPLIED "':'00000000000000cc'}", both);
    assert_string_equal(secret->content, double_quoted(&arena, "{'a':'1','b':'2'}"));
    assert_int_equal(secret->applied, 0xcc);
    const struct object *config = parsed(KIND_SECRET, ",'annotations':{'" ANNOTATION_REVISION "':'00000000000000bb'}",
                                         ",'data':{'b':'2','a':'1'}");
    assert_null(config->content);
    assert_int_equal(config->revision, 0xbb);
    assert_int_equal(config->content_hash, secret->content_hash);
    assert_int_not_equal(parsed(KIND_SECRET, "", ",'data':{'a':'1'}")->content_hash, secret->content_hash);
}

#define ANY_KIND(metadata) "{'metadata':{" metadata "},'spec':{'template':{'metadata':{}}},'data':{},'status':{}}"

static void an_object_without_a_usable_identity_is_refused(void **state)
{
    (void)state;
    static const char *const bad[] = {
        "null",
        "[]",
        "{'metadata':7}",
        ANY_KIND("'name':'a','uid':'u','resourceVersion':'7'"),
        ANY_KIND("'namespace':'ns','uid':'u','resourceVersion':'7'"),
        ANY_KIND("'namespace':'ns','name':'a','resourceVersion':'7'"),
        ANY_KIND("'namespace':'ns','name':'a','uid':'u'"),
        ANY_KIND("'namespace':'ns','name':'a','uid':'u','resourceVersion':777"),
        ANY_KIND("'namespace':'ns','name':'a','uid':'u','resourceVersion':'x'"),
        ANY_KIND("'namespace':'ns','name':'','uid':'u','resourceVersion':'7'"),
        ANY_KIND("'namespace':'ns','name':'a/b','uid':'u','resourceVersion':'7'"),
        ANY_KIND("'namespace':'ns','name':'a','uid':'u\\'','resourceVersion':'7'"),
        ANY_KIND(IDENTITY ",'generation':1x"),
    };
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        for (size_t i = 0; i < COUNT_OF(bad); i++) {
            if (read_bytes(kind, bad[i], strlen(bad[i])) != NULL)
                fail_msg("read as a %s: %s", kind_name(kind), bad[i]);
        }
    }
}

static void a_cut_or_damaged_object_is_refused(void **state)
{
    (void)state;
    const char *whole = ANY_KIND(IDENTITY);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        for (size_t bytes = 1; bytes <= strlen(whole); bytes++) {
            struct object *object = read_bytes(kind, whole, bytes);
            assert_int_equal(object != NULL, bytes == strlen(whole));
            object_free(object);
        }
    }
    const char *damaged =
        "{'metadata':{" IDENTITY "},'spec':{'volumeName':x,'minAvailable':x},'data':{x},'status':{'podIP':x}}";
    for (enum kind kind = KIND_SET; kind < KIND_COUNT; kind++)
        assert_null(read_bytes(kind, damaged, strlen(damaged)));
}

/* A pod that seems to have no owner counts as the cluster's own, so an unreadable owner must not pass for none. */
static void damaged_owners_and_labels_are_refused(void **state)
{
    (void)state;
    static const char *const bad[] = {
        ANY_KIND(IDENTITY ",'ownerReferences':[{'uid':'boss','controller':tru}]"),
        ANY_KIND(IDENTITY ",'ownerReferences':[{'uid':boss,'controller':true}]"),
        ANY_KIND(IDENTITY ",'ownerReferences':[{'uid' 'boss','controller':true}]"),
        ANY_KIND(IDENTITY ",'ownerReferences':[,]"),
        ANY_KIND(IDENTITY ",'ownerReferences':x"),
        ANY_KIND(IDENTITY ",'labels':{'" LABEL_CLUSTER "\\u0000x':'c'}"),
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        if (read_bytes(KIND_POD, bad[i], strlen(bad[i])) != NULL)
            fail_msg("read as a pod: %s", bad[i]);
    }
    assert_null(parsed(KIND_POD, ",'ownerReferences':null", "")->owner_uid);
    assert_null(parsed(KIND_POD, ",'ownerReferences':[{'uid':'u','controller':false}]", "")->owner_uid);
    assert_null(parsed(KIND_POD, ",'ownerReferences':{'a':{'uid':'u','controller':true}}", "")->owner_uid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_resource_keeps_its_manifest_apart_from_its_status, clean_up),
        cmocka_unit_test_teardown(a_set_is_described_by_its_template, clean_up),
        cmocka_unit_test_teardown(a_pod_is_described_by_its_engine_container, clean_up),
        cmocka_unit_test_teardown(a_pod_says_why_it_does_not_run_and_whether_it_ever_did, clean_up),
        cmocka_unit_test_teardown(a_claim_tells_its_resource_from_other_owners, clean_up),
        cmocka_unit_test_teardown(a_claim_shows_how_far_it_has_grown, clean_up),
        cmocka_unit_test_teardown(an_evicted_pod_is_finished, clean_up),
        cmocka_unit_test_teardown(content_is_kept_except_for_config_secrets, clean_up),
        cmocka_unit_test_teardown(an_object_without_a_usable_identity_is_refused, clean_up),
        cmocka_unit_test_teardown(a_cut_or_damaged_object_is_refused, clean_up),
        cmocka_unit_test_teardown(damaged_owners_and_labels_are_refused, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
