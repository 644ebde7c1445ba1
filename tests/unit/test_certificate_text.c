/* The cache drops certificates and keys, and whatever shows a client certificate has them read again first. */
#include "crd/names.h"
#include "operator/io/loop.h"
#include "operator/kube/object_read.h"
#include "operator/reconcile/read/dial.h"
#include "operator/reconcile/state/certificate_text.h"
#include "operator/reconcile/tasks/served.h"
#include "tests/unit/check.h"

#define SET_SECRET "c-es-hot-es-" SUFFIX_TRANSPORT_CERTS

static struct arena arena;
static struct spec spec;
static struct resource_state resource;

static int set_up(void **state)
{
    (void)state;
    resource_init(&resource, NULL, "ns", "c");
    resource.spec = &spec;
    return 0;
}

static int clean_up(void **state)
{
    (void)state;
    resource.spec = NULL;
    resource_free(&resource);
    arena_free(&arena);
    return 0;
}

static const struct object *put(enum kind kind, const char *name, const char *annotations, const char *rest)
{
    struct error err;
    const char *text =
        double_quoted(&arena, arena_printf(&arena,
                                           "{'metadata':{'namespace':'ns','name':'%s','uid':'u','resourceVersion':'1',"
                                           "'labels':{'" LABEL_SET "':'c-es-hot','" LABEL_SCHEME "':'http'},"
                                           "'annotations':{%s}},%s}",
                                           name, annotations, rest));
    struct object *object = object_read(kind, (struct span){text, strlen(text)}, &err);
    assert_non_null(object);
    cache_put(&resource.cache, certificate_text_admit(&resource, object));
    return cache_find(&resource.cache, kind, name);
}

static const struct object *put_secret(const char *name)
{
    return put(KIND_SECRET, name, "", "'data':{'ca.crt':'Y2E=','tls.crt':'Y2VydA==','tls.key':'a2V5'}");
}

static const struct object *put_pod(const char *annotations)
{
    return put(KIND_POD, "c-es-hot-0", annotations,
               "'status':{'podIP':'127.0.0.1','containerStatuses':[{'name':'" ENGINE_CONTAINER
               "','state':{'running':{}}}]}");
}

static void only_the_cas_that_verify_nodes_are_kept(void **state)
{
    (void)state;
    assert_string_equal(put_secret(SET_SECRET)->content, "{}");
    assert_string_equal(put_secret("c-es-" SUFFIX_HTTP_CA)->content, "{}");
    assert_string_equal(put_secret("c-es-" SUFFIX_HTTP_CERTS)->content, "{\"ca.crt\":\"Y2E=\"}");
    assert_false(put_secret("c-es-" SUFFIX_INTERNAL_USERS)->lacks_text);
    put_pod("");
    assert_null(certificate_text_missing(&resource));
}

static void a_node_that_asks_for_a_client_certificate_is_shown_one(void **state)
{
    (void)state;
    put_secret(SET_SECRET);
    const struct object *pod = put_pod("'" ANNOTATION_CLIENT_CERTS "':'true'");
    assert_string_equal(certificate_text_missing(&resource), SET_SECRET);
    put_secret(SET_SECRET);
    certificate_text_drop(&resource);
    assert_null(certificate_text_missing(&resource));

    struct io_peer peer;
    struct error err;
    assert_int_equal(dial_pod(&arena, &resource, pod, &peer, &err), 0);
    assert_string_equal(peer.cert_pem, "cert");
    assert_string_equal(peer.key_pem, "key");
}

static void the_transport_port_is_not_asked_without_a_client_certificate(void **state)
{
    (void)state;
    struct error err;
    struct schedule schedule;
    resource.io = loop_new(&(struct loop_options){0}, &err);
    resource.schedule = &schedule;
    schedule_init(&schedule, resource.io, NULL, NULL);
    put_secret(SET_SECRET);
    put_pod("");
    struct secrets_task secrets = {0};
    *LIST_ADD(&arena, secrets.report.certificates) =
        (struct stored_certificate){.set = "c-es-hot", .fingerprint = 1, .issued_ms = INT64_MAX};
    struct served served = {&resource, &secrets, .call = NULL};

    served_start(&served);
    assert_null(served.call);
    assert_true(served_is_asking(&served));
    assert_string_equal(certificate_text_missing(&resource), SET_SECRET);
    served_stop(&served);
    schedule_free(&schedule);
    loop_free(resource.io);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_the_cas_that_verify_nodes_are_kept, set_up, clean_up),
        cmocka_unit_test_setup_teardown(a_node_that_asks_for_a_client_certificate_is_shown_one, set_up, clean_up),
        cmocka_unit_test_setup_teardown(the_transport_port_is_not_asked_without_a_client_certificate, set_up, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
