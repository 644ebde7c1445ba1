/* What `drover status` and the live `drover plan` say about deleted resources, consent and missing objects. */
#include "operator/cli/cli.h"
#include "tests/unit/stored_objects.h"
#include "tests/unit/streams.h"

#include <stdlib.h>

#define MANIFEST(metadata, more)                                                                                       \
    "{apiVersion: " API_VERSION ", kind: Elasticsearch, metadata: {" metadata                                          \
    "}, spec: {version: 8.17.0, nodeSets: [{name: a, count: 1}]" more "}}"
#define LOGS MANIFEST("name: logs", "")
#define GUEST                                                                                                          \
    MANIFEST("name: logs, namespace: 'n'",                                                                             \
             ", remoteClusters: [{name: r, elasticsearchRef: {name: host, namespace: other}}]")
#define RESOURCE "{'spec':{'version':'8.17.0','nodeSets':[{'name':'a','count':1}]}}"
#define REMOVAL "kubectl -n n delete pvc/elasticsearch-data-logs-es-a-0 secret/logs-es-elastic-user\n"

static json_t *put_ours(enum kind kind, const char *name, const char *text)
{
    json_t *object = api_put(kind, "n", name, text);
    json_t *labels = json_make_path(object, "metadata.labels");
    json_object_set_new(labels, LABEL_TYPE, json_string("elasticsearch"));
    json_object_set_new(labels, LABEL_CLUSTER, json_string("logs"));
    json_object_set_new(labels, LABEL_BUCKET, json_sprintf("%u", name_bucket("n", "logs")));
    return object;
}

static void put_claim(const char *name)
{
    put_ours(KIND_CLAIM, name,
             "{'metadata':{'labels':{'" LABEL_SET "':'logs-es-a','" LABEL_GROUP
             "':'a'}},'status':{'phase':'Bound','capacity':{'storage':'5Gi'}}}");
}

static void leave_behind(void)
{
    put_claim("elasticsearch-data-logs-es-a-0");
    put_ours(KIND_SECRET, "logs-es-elastic-user", "{}");
}

static void status_lists_what_is_left_even_without_the_crd(void **state)
{
    (void)state;
    leave_behind();
    assert_int_equal(run_drover("", "status -A"), 0);
    assert_has(OUT, "n/logs was deleted");
    assert_has(OUT, "1 claim of 5Gi, and 1 Secret");
    assert_has(OUT, REMOVAL);
    api.refusals[KIND_RESOURCE] = HTTP_NOT_FOUND;
    assert_int_equal(run_drover("", "status -n n --context prod"), 0);
    assert_has(OUT, "kubectl --context=prod -n n delete pvc/");
    assert_int_equal(run_drover("", "status logs -n n"), EXIT_FAILURE);
    assert_has(OUT, REMOVAL);
}

static void the_command_removes_nothing_that_is_in_use_or_the_users(void **state)
{
    (void)state;
    leave_behind();
    put_claim("copy-of-elasticsearch-data-logs-es-a-0");
    put_claim("elasticsearch-data-logs-es-a-0-copy");
    put_ours(KIND_SECRET, "logs-es-elastic-user-copy", "{}");
    assert_int_equal(run_drover("", "status -n n"), 0);
    assert_has(OUT, REMOVAL);

    api_put(KIND_POD, "n", "rescue",
            "{'spec':{'volumes':[{'persistentVolumeClaim':{'claimName':'elasticsearch-data-logs-es-a-0'}}]}}");
    assert_int_equal(run_drover("", "status -n n"), 0);
    assert_has(OUT, "In use by  rescue");
    assert_lacks(OUT, "kubectl");
    api_put(KIND_RESOURCE, "n", "logs", RESOURCE);
    assert_int_equal(run_drover("", "status -n n"), 0);
    assert_lacks(OUT, "was deleted");
}

static void no_data_is_promised_once_the_claims_are_gone(void **state)
{
    (void)state;
    put_ours(KIND_SECRET, "logs-es-elastic-user", "{}");
    assert_int_equal(run_drover("", "status -n n"), 0);
    assert_has(OUT, "Its volumes are gone");
    assert_int_equal(run_drover(LOGS, "plan -n n -f -"), 0);
    assert_lacks(OUT, "To start empty");
}

static void a_viewer_sees_the_claims_and_is_told_of_the_secrets(void **state)
{
    (void)state;
    leave_behind();
    api.refusals[KIND_SECRET] = HTTP_FORBIDDEN;
    assert_int_equal(run_drover("", "status -n n"), 0);
    assert_has(OUT, "1 claim of 5Gi, and any Secrets");
    api.refusals[KIND_RESOURCE] = HTTP_FORBIDDEN;
    assert_int_equal(run_drover("", "status -n n"), EXIT_FAILURE);
    assert_lacks(OUT, "kubectl");
}

static void plan_says_when_a_new_resource_picks_up_old_data(void **state)
{
    (void)state;
    assert_int_equal(run_drover(LOGS, "plan -n n -f -"), 0);
    assert_lacks(OUT, "Old data");
    leave_behind();
    run_drover(LOGS, "plan -n n -f -");
    assert_has(OUT, "Old data   It picks up what a deleted cluster of this name left: 1 claim of 5Gi");
    assert_has(OUT, REMOVAL);
}

static void plan_says_when_a_reference_lacks_consent(void **state)
{
    (void)state;
    assert_int_equal(run_drover(GUEST, "plan -f -"), 0);
    assert_has(OUT, "Elasticsearch other/host has no effect until that exists and lists n in");
    json_t *annotations = json_make_path(api_put(KIND_RESOURCE, "other", "host", RESOURCE), "metadata.annotations");
    json_object_set_new(annotations, ANNOTATION_ALLOW_REFS, json_string("m"));
    run_drover(GUEST, "plan -f -");
    assert_has(OUT, "until that lists n in its annotation " ANNOTATION_ALLOW_REFS);
    run_drover(GUEST
               "\n---\n" MANIFEST("name: host, namespace: other, annotations: {" ANNOTATION_ALLOW_REFS ": 'n'}", ""),
               "plan -f -");
    assert_has(OUT, "other/host, against");
    assert_lacks(OUT, "No consent");
    json_object_set_new(annotations, ANNOTATION_ALLOW_REFS, json_string("m,n"));
    run_drover(GUEST, "plan -f -");
    assert_lacks(OUT, "other/host");

    api.forbidden_namespace = "other";
    assert_int_equal(run_drover(GUEST, "plan -f -"), 0);
    assert_lacks(OUT, "No consent");
    assert_has(OUT, "other/host allows references from this namespace, since it could not be read");
}

static void reply_to(const char *path, json_t *reply)
{
    json_object_set_new(api.replies, path, reply);
}

static void plan_says_when_drover_is_not_installed(void **state)
{
    (void)state;
    const char *leases = "/apis/coordination.k8s.io/v1/leases?fieldSelector=metadata.name%3Ddrover";
    assert_int_equal(run_drover(LOGS, "plan -f -"), 0);
    assert_has(OUT, "Drover is running, since its Lease could not be read");
    reply_to(leases, api_json("{'items':[{'metadata':{'annotations':{'drover.operator/shares':'x'}}}]}"));
    assert_int_equal(run_drover(LOGS, "plan -f -"), 0);
    reply_to(leases, api_json("{'items':[]}"));
    assert_int_equal(run_drover(LOGS, "plan -f -"), EXIT_BLOCKED);
    assert_has(OUT, "Drover is not installed, or is not running");
    reply_to("/apis/" API_VERSION, json_integer(HTTP_NOT_FOUND));
    assert_int_equal(run_drover(LOGS, "plan -f -"), EXIT_BLOCKED);
    assert_has(OUT, "has no kind Elasticsearch");
}

#define WITH_GROUP(fields)                                                                                             \
    "{apiVersion: " API_VERSION ", kind: Elasticsearch, metadata: {name: logs}, spec: {version: 8.17.0, nodeSets: "    \
    "[{name: a, count: 1, " fields "}]}}"
#define OF_CLASS(class)                                                                                                \
    WITH_GROUP(                                                                                                        \
        "volumeClaimTemplates: [{metadata: {name: elasticsearch-data}, spec: {storageClassName: " class ", "           \
                                                                                                        "resources: "  \
                                                                                                        "{requests: "  \
                                                                                                        "{storage: "   \
                                                                                                        "1Gi}}}}]")

static void plan_names_a_storage_class_that_does_not_exist(void **state)
{
    (void)state;
    reply_to("/apis/storage.k8s.io/v1/storageclasses", api_json("{'items':[{'metadata':{'name':'fast'}}]}"));
    assert_int_equal(run_drover(OF_CLASS("fsat"), "plan -f -"), 0);
    assert_has(OUT, "Warning    StorageClass fsat does not exist");
    reply_to("/api/v1/persistentvolumes",
             api_json("{'items':[{'spec':{'storageClassName':'manual'},'status':{'phase':'Available'}}]}"));
    assert_int_equal(run_drover(OF_CLASS("fsat"), "plan -f -"), EXIT_BLOCKED);
    assert_has(OUT, "are: fast");
    assert_int_equal(run_drover(LOGS, "plan -f -"), EXIT_BLOCKED);
    assert_has(OUT, "A default StorageClass does not exist");
    assert_int_equal(run_drover(OF_CLASS("fast"), "plan -f -"), 0);
    assert_int_equal(run_drover(OF_CLASS("manual"), "plan -f -"), 0);
    assert_int_equal(run_drover(OF_CLASS("new") "\n---\n{kind: StorageClass, metadata: {name: new}}", "plan -f -"), 0);
}

#define WITH_CERTIFICATE MANIFEST("name: logs", ", http: {tls: {certificate: {secretName: tls}}}")
#define WITH_VOLUME(source) WITH_GROUP("podTemplate: {spec: {volumes: [{name: v, " source "}]}}")

static void plan_names_a_secret_that_does_not_exist(void **state)
{
    (void)state;
    assert_int_equal(run_drover(WITH_CERTIFICATE, "plan -f -"), EXIT_BLOCKED);
    assert_has(OUT, "Secret tls does not exist in namespace default");
    assert_int_equal(run_drover(WITH_CERTIFICATE "\n---\n{kind: Certificate, spec: {secretName: tls}}", "plan -f -"),
                     0);
    assert_int_equal(run_drover(WITH_CERTIFICATE "\n---\n{kind: Service, metadata: {name: tls}}", "plan -f -"),
                     EXIT_BLOCKED);
    assert_int_equal(run_drover(WITH_VOLUME("configMap: {name: tls}"), "plan -f -"), EXIT_BLOCKED);
    assert_int_equal(run_drover(WITH_VOLUME("secret: {secretName: tls, optional: true}"), "plan -f -"), 0);
    assert_int_equal(run_drover(WITH_VOLUME("secret: {secretName: logs-es-elastic-user}"), "plan -f -"), 0);
    api_put(KIND_SECRET, "default", "tls", "{}");
    assert_int_equal(run_drover(WITH_CERTIFICATE, "plan -f -"), 0);
    api.refusals[KIND_SECRET] = HTTP_FORBIDDEN;
    assert_int_equal(run_drover(WITH_VOLUME("secret: {secretName: other}"), "plan -f -"), 0);
    assert_has(OUT, "since some could not be read");
}

#define WITH_NODE_PORT(port)                                                                                           \
    MANIFEST("name: logs", ", http: {service: {spec: {type: NodePort, ports: [{port: 9200, nodePort: " port "}]}}}")

static void plan_tries_a_service_in_a_dry_run(void **state)
{
    (void)state;
    const char *manifest = MANIFEST("name: logs", ", http: {service: {spec: {type: NodePort}}}");
    const char *path = "/api/v1/namespaces/default/services?dryRun=All";
    assert_int_equal(run_drover(manifest, "plan -f -"), 0);
    assert_has(OUT, "since no dry run was possible");
    reply_to(path, json_integer(HTTP_CONFLICT));
    assert_int_equal(run_drover(manifest, "plan -f -"), 0);
    assert_int_equal(run_drover(WITH_NODE_PORT("1"), "plan -f -"), 0);
    assert_has(OUT, "Warning    Service logs-es-http has the nodePort 1,");
    assert_int_equal(run_drover(WITH_NODE_PORT("99999"), "plan -f -"), EXIT_BLOCKED);
    reply_to(path, json_integer(422));
    assert_int_equal(run_drover(manifest, "plan -f -"), EXIT_BLOCKED);
    assert_has(OUT, "would refuse Service logs-es-http");
    assert_int_equal(run_drover(manifest, "plan -f - --skip-dry-run"), 0);
    api_put(KIND_RESOURCE, "default", "logs",
            "{'spec':{'version':'8.17.0','nodeSets':[{'name':'a','count':1}],'http':{'service':{'spec':{'type':'"
            "NodePort'}}}}}");
    assert_int_equal(run_drover(manifest, "plan -f -"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(status_lists_what_is_left_even_without_the_crd),
        TEST(the_command_removes_nothing_that_is_in_use_or_the_users),
        TEST(no_data_is_promised_once_the_claims_are_gone),
        TEST(a_viewer_sees_the_claims_and_is_told_of_the_secrets),
        TEST(plan_says_when_a_new_resource_picks_up_old_data),
        TEST(plan_says_when_a_reference_lacks_consent),
        TEST(plan_says_when_drover_is_not_installed),
        TEST(plan_names_a_storage_class_that_does_not_exist),
        TEST(plan_names_a_secret_that_does_not_exist),
        TEST(plan_tries_a_service_in_a_dry_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
