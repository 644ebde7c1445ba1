/* Which edits of a group restart its pods. JSON is written here with ' for ". */
#include "crd/names.h"
#include "crd/read.h"
#include "operator/kube/object_read.h"
#include "operator/reconcile/state/revisions.h"
#include "operator/render/render.h"
#include "tests/unit/check.h"

#define POD(fields) "'podTemplate':{'spec':{" fields "}}"
#define ENGINE(fields) POD("'containers':[{'name':'elasticsearch'," fields "}]")
#define SIDECAR(fields) POD("'containers':[{'name':'x'," fields "}]")
#define CPU(amount) ENGINE("'resources':{'limits':{'cpu':'" amount "'}}")
#define VARIABLE(name, value) "{'name':'" name "','value':'" value "'}"
#define KEYSTORE ",'secureSettings':[{'secretName':'s'}]"

static struct arena arena;
static struct resource_state resource;
static int last_version;

static int set_up(void **state)
{
    (void)state;
    static const struct operator_options options;
    resource_init(&resource, &options, "n", "c");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    resource_free(&resource);
    arena_free(&arena);
    return 0;
}

static struct group *read_group(const char *fields, const char *spec_fields)
{
    json_t *manifest = json_reparse(double_quoted(
        &arena, CONCAT(&arena, "{'metadata':{'name':'c','namespace':'n'},'spec':{'version':'8.19.0','nodeSets':[",
                       "{'name':'a','count':1", *fields != '\0' ? "," : "", fields, "}]", spec_fields, "}}")));
    spec_free(resource.spec);
    resource.spec = spec_read(manifest);
    json_decref(manifest);
    if (!resource.spec->valid)
        fail_msg("%s: %s in %s", resource.spec->findings.items[0].path, resource.spec->findings.items[0].message,
                 fields);
    return resource.spec->groups.items;
}

static void expect_pairs(const char *const (*pairs)[2], size_t count, bool same)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t first = read_group(pairs[i][0], "")->revision;
        if ((first == read_group(pairs[i][1], "")->revision) != same)
            fail_msg("%s pods: from %s to %s", same ? "restarts" : "restarts no", pairs[i][0], pairs[i][1]);
    }
}

static void what_means_the_same_restarts_nothing(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {CPU("2000m"), "'resources':{'limits':{'cpu':2}}"},
        {CPU("500m"), "'resources':{'limits':{'cpu':0.5},'requests':{'cpu':'5e-1'}}"},
        {"'resources':{'requests':{'memory':'1.5Gi'}}",
         ENGINE("'resources':{'requests':{'memory':'1536Mi'},'limits':{}}")},
        {POD("'volumes':[{'name':'v','emptyDir':{'sizeLimit':'1G','medium':''}},{'name':'w'}]"),
         POD("'volumes':[{'name':'w','emptyDir':{}},{'name':'v','emptyDir':{'sizeLimit':'1000M'}}]")},
        {POD("'initContainers':[{'name':'i','resources':{'limits':{'memory':'1024Ki'}}}]"),
         POD("'initContainers':[{'name':'i','imagePullPolicy':'IfNotPresent','resources':{'limits':{'memory':'1Mi'}}}"
             "]")},
        {"'resources':{'limits':{'cpu':1}}," SIDECAR("'image':'x'"),
         POD("'containers':[{'name':'elasticsearch','resources':{'limits':{'cpu':'1'}}},"
             "{'name':'x','image':'x','imagePullPolicy':'Always','resources':{'limits':{}}}]")},
        {"", POD("'tolerations':[],'nodeSelector':{},'dnsPolicy':'ClusterFirst','restartPolicy':'Always',"
                 "'hostNetwork':false,'priorityClassName':'','schedulerName':'default-scheduler'")},
        {"", "'podTemplate':{'metadata':{'labels':{},'annotations':{}}}"},
        {"",
         ENGINE(
             "'env':[],'args':[],'lifecycle':{},'imagePullPolicy':'IfNotPresent','terminationMessagePolicy':'File'")},
        {ENGINE("'ports':[{'containerPort':1},{'containerPort':2}],'livenessProbe':{'httpGet':{'port':1}}"),
         ENGINE("'ports':[{'containerPort':2,'protocol':'TCP'},{'containerPort':1}],"
                "'livenessProbe':{'httpGet':{'port':1,'scheme':'HTTP'},'periodSeconds':10}")},
        {POD("'tolerations':[{'key':'a'},{'key':'b','operator':'Equal'}]"),
         POD("'tolerations':[{'key':'b'},{'key':'a'}]")},
        {POD("'volumes':[{'name':'v','secret':{'secretName':'s','defaultMode':420,'optional':false}}]"),
         POD("'volumes':[{'name':'v','secret':{'secretName':'s'}}]")},
        {ENGINE("'env':[" VARIABLE("Z", "1") "," VARIABLE("A", "$(Z)") "," VARIABLE("B", "") "]"),
         ENGINE("'env':[{'name':'B'}," VARIABLE("Z", "1") "," VARIABLE("A", "$(Z)") "]")},
        {"'config':{'a':true,'b':10}", "'config':{'a':'true','b':'10'}"},
    };
    expect_pairs(pairs, COUNT_OF(pairs), true);
}

static void what_only_looks_the_same_restarts(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {CPU("2"), CPU("2001m")},
        {"'resources':{'limits':{'memory':'1G'}}", "'resources':{'limits':{'memory':'1Gi'}}"},
        {"'resources':{'limits':{'cpu':1}}", "'resources':{'requests':{'cpu':1}}"},
        {"", ENGINE("'resources':{'limits':{}}")},
        {"", ENGINE("'securityContext':{}")},
        {"", POD("'affinity':{'nodeAffinity':{}}")},
        {"", POD("'terminationGracePeriodSeconds':30")},
        {"", "'podTemplate':{'metadata':{'labels':{'optional':''}}}"},
        {POD("'hostNetwork':true"), POD("'hostNetwork':true,'dnsPolicy':'ClusterFirst'")},
        /* Pods of release 0.1.0 lack this default, so writing it must reach them. */
        {POD("'hostNetwork':true"), POD("'hostNetwork':true,'dnsPolicy':'ClusterFirstWithHostNet'")},
        {SIDECAR("'image':'host:5000/x'"), SIDECAR("'image':'host:5000/x','imagePullPolicy':'IfNotPresent'")},
        {SIDECAR("'image':'x:1'"), SIDECAR("'image':'x:1','imagePullPolicy':'Always'")},
        {POD("'containers':[{'name':'elasticsearch','imagePullPolicy':'Always'}],'initContainers':[{'name':'i'}]"),
         POD("'containers':[{'name':'elasticsearch','imagePullPolicy':'Always'}],"
             "'initContainers':[{'name':'i','imagePullPolicy':'IfNotPresent'}]")},
        {POD("'initContainers':[{'name':'i'},{'name':'j'}]"), POD("'initContainers':[{'name':'j'},{'name':'i'}]")},
        {POD("'containers':[{'name':'elasticsearch'},{'name':'x','image':'x','lifecycle':{'postStart':{}}}]"),
         POD("'containers':[{'name':'x','image':'x','lifecycle':{'postStart':{}}},{'name':'elasticsearch'}]")},
        {ENGINE("'args':['a','b']"), ENGINE("'args':['b','a']")},
        {ENGINE("'env':[" VARIABLE("Z", "1") "," VARIABLE("A", "$(Z)") "]"),
         ENGINE("'env':[" VARIABLE("A", "$(Z)") "," VARIABLE("Z", "1") "]")},
        {ENGINE("'env':[" VARIABLE("A", "1") "," VARIABLE("A", "2") "]"),
         ENGINE("'env':[" VARIABLE("A", "2") "," VARIABLE("A", "1") "]")},
        {POD("'topologySpreadConstraints':[{'maxSkew':1}]"),
         POD("'topologySpreadConstraints':[{'maxSkew':1,'labelSelector':{'matchLabels':{}}}]")},
        {"'config':{'a':10}", "'config':{'a':'010'}"},
    };
    expect_pairs(pairs, COUNT_OF(pairs), false);
}

static void stored_hashes_never_change(void **state)
{
    (void)state;
    const struct group *group = read_group(CPU("2000m"), "");
    assert_string_equal(hash_format(group->literal_revision).text, "34e10216ce941154");
    assert_string_equal(hash_format(group->canonical_revision).text, "96693bb1c65b8d07");
}

/* Takes the object over. */
static void store(enum kind kind, json_t *object)
{
    struct error err;
    json_put(object, "metadata.uid", json_string("u"));
    json_put(object, "metadata.namespace", json_string("n"));
    json_put(object, "metadata.resourceVersion", json_sprintf("%d", ++last_version));
    const char *text = json_print(&arena, object);
    struct object *read = object_read(kind, (struct span){text, strlen(text)}, &err);
    assert_non_null(read);
    cache_put(&resource.cache, read);
    json_decref(object);
}

static void write_set(void)
{
    store(KIND_SET, render_set(resource.spec, resource.spec->groups.items, "c-es-a", 1));
}

static void start_pod(void)
{
    json_t *pod = render_trial_pod(resource.spec, resource.spec->groups.items, "c-es-a");
    json_put(pod, "metadata.name", json_string("c-es-a-0"));
    store(KIND_POD, pod);
}

/* Returns the revision that the operator wants after this edit. The one secure setting needs a restart. */
static uint64_t apply(const char *fields, const char *spec_fields)
{
    struct group *group = read_group(fields, spec_fields);
    json_t *existing = json_object();
    json_t *named = json_object();
    revisions_keep_in_use(&resource);
    EACH (reference, resource.spec->references) {
        json_object_set_new(named, reference_key(&arena, reference), json_pack("{ss}", "a.b", "Zmlyc3Q="));
        revisions_mix_secrets(&resource, &(struct secrets_input){resource.spec, .existing = existing, .named = named});
    }
    json_t *record = revisions_record(&resource);
    if (record != NULL)
        store(KIND_CONFIGMAP, record);
    assert_null(revisions_record(&resource));
    json_decref(existing);
    json_decref(named);
    return group->revision;
}

static void expect_old_revision_to_stay(const char *spec_fields, uint64_t digest)
{
    struct group *group = read_group(CPU("2000m"), spec_fields);
    group->written_revision = group->literal_revision;
    spec_mix_secrets(resource.spec, digest);
    uint64_t old = group->revision;
    write_set();
    start_pod();
    assert_int_equal(apply(CPU("2000m"), spec_fields), old);
    assert_int_equal(apply(CPU("2"), spec_fields), old);

    /* An edit that is reverted before it has reached the pod leaves the pod alone, in any spelling. */
    assert_int_not_equal(apply(CPU("3"), spec_fields), old);
    write_set();
    assert_int_equal(apply(CPU("2.0"), spec_fields), old);

    apply(CPU("3"), spec_fields);
    start_pod();
    assert_int_not_equal(apply(CPU("2000m"), spec_fields), old);
    assert_int_equal(resource.spec->groups.items->written_revision, resource.spec->groups.items->canonical_revision);
}

static void a_revision_of_release_0_1_survives_the_upgrade_and_respelling(void **state)
{
    (void)state;
    expect_old_revision_to_stay("", 0);
}

static void so_does_one_with_secure_settings(void **state)
{
    (void)state;
    /* This is the start of the SHA-256 of "n/c a.b Zmlyc3Q=". */
    expect_old_revision_to_stay(KEYSTORE, UINT32_C(0xd0d12fa2));
}

static void a_new_cluster_needs_no_record(void **state)
{
    (void)state;
    uint64_t first = apply(CPU("2000m"), "");
    write_set();
    assert_int_equal(apply(CPU("2"), ""), first);
    assert_null(resource.cache.objects[KIND_CONFIGMAP]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(what_means_the_same_restarts_nothing), TEST(what_only_looks_the_same_restarts),
        TEST(stored_hashes_never_change),           TEST(a_revision_of_release_0_1_survives_the_upgrade_and_respelling),
        TEST(so_does_one_with_secure_settings),     TEST(a_new_cluster_needs_no_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
