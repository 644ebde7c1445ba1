/* CAs and certificates: their renewal, their loss, and those that the user supplies. */
#include "base/encode.h"
#include "operator/pki/cert.h"
#include "tests/unit/check.h"
#include "tests/unit/stored_secrets.h"

#include <openssl/pem.h>
#include <string.h>

#define HTTP_CA "c-es-http-ca-internal"
#define PUBLIC "c-es-http-certs-public"
#define TRANSPORT_CA "c-es-transport-ca-internal"

/* Keeps what a Secret holds now under another name, which no pass writes. */
static void keep_as(const char *name, const char *secret)
{
    json_object_set(world.stored, name, json_object_get(world.stored, secret));
}

static void renewal_keeps_old_and_new_nodes_trusting_each_other(void **state)
{
    (void)state;
    expect_changes(9);
    const char *old_ca = get(NODES, "ca.crt");
    const char *old_key = get(TRANSPORT_CA, "tls.key");
    keep_as("old", NODES);
    world.in.wall_ms = world.renew_at_ms - 1;
    expect_changes(0);
    world.in.wall_ms++;
    expect_changes(6);
    assert_string_equal(get(TRANSPORT_CA, "tls.key"), old_key);
    assert_true(trusts(old_ca, NODES, NULL));
    assert_true(trusts(get(NODES, "ca.crt"), "old", NULL));

    world.in.wall_ms += 1000 * DAY_MS;
    expect_changes(6);
    assert_true(trusts(get(HTTP, "ca.crt"), HTTP, "c-es-http"));
}

static void a_damaged_leaf_is_reissued_by_the_same_ca(void **state)
{
    (void)state;
    expect_changes(9);
    const char *ca = get(NODES, "ca.crt");
    const char *keys[] = {"tls.crt", "tls.key", "ca.crt"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *damage[] = {"", "nonsense", arena_copy(arena, get(NODES, keys[i]), 100), get(HTTP, keys[i])};
        for (size_t j = 0; j < COUNT_OF(damage); j++) {
            put(NODES, keys[i], damage[j]);
            expect_changes(1);
            assert_string_equal(get(NODES, "ca.crt"), ca);
            assert_true(trusts(ca, NODES, NULL));
        }
    }
}

static void the_users_names_reach_the_http_certificate(void **state)
{
    (void)state;
    expect_changes(9);
    world.spec.json =
        "{\"http\":{\"tls\":{\"selfSignedCertificate\":{\"subjectAltNames\":[{\"dns\":\"es.example\"}]}}}}";
    expect_changes(2);
    assert_true(trusts(get(HTTP, "ca.crt"), HTTP, "es.example"));
    world.spec.json = "{\"transport\":{\"tls\":{\"subjectAltNames\":[{\"ip\":\"1.2.3\"}]}}}";
    assert_int_equal(pass(), -1);
    assert_string_equal(world.err.message, "spec.transport.tls.subjectAltNames[0].ip: not an IP address");
}

/* A node that has the Secret of the stage before and one that has this stage's accept each other. */
static void expect_stage(int changes)
{
    keep_as("old", NODES);
    expect_changes(changes);
    assert_true(trusts(get("old", "ca.crt"), NODES, NULL));
    assert_true(trusts(get(NODES, "ca.crt"), "old", NULL));
}

static void finish_change_of_ca(void)
{
    const char *first_leaf = get(NODES, "tls.crt");
    keep_as("first", NODES);
    assert_int_not_equal(world.check, 0);
    world.in.confirmed = world.check;
    expect_stage(1);
    assert_string_not_equal(get(NODES, "tls.crt"), first_leaf);
    assert_true(world.check != 0 && world.check != world.in.confirmed);
    world.in.confirmed = world.check;
    expect_stage(2);
    assert_int_equal(world.check, 0);
    assert_false(trusts(get(NODES, "ca.crt"), "first", NULL));
    world.in.confirmed = 0;
}

static void a_lost_transport_ca_is_replaced_in_three_stages(void **state)
{
    (void)state;
    expect_changes(9);
    json_object_del(world.stored, TRANSPORT_CA);
    expect_stage(3);
    assert_string_equal(get(NODES, "tls.crt"), get("old", "tls.crt"));
    finish_change_of_ca();
}

static void name_a_ca(const char *secret)
{
    EVP_PKEY *key = cert_key_new();
    X509 *cert = cert_issue(&(struct cert_request){.common_name = "mine", .unit = "y", .key = key, .now_ms = START_MS},
                            &world.err);
    supply(secret, "ca.crt", cert_text(arena, cert));
    supply(secret, "ca.key", cert_key_text(arena, key));
    X509_free(cert);
    EVP_PKEY_free(key);
}

static void the_users_transport_ca_takes_over_and_may_go_missing(void **state)
{
    (void)state;
    expect_changes(9);
    world.spec.json = "{\"transport\":{\"tls\":{\"certificate\":{\"secretName\":\"mine\"}}}}";
    expect_changes(0);
    assert_has(world.warnings, "Secret mine must exist");
    name_a_ca("mine");
    expect_stage(2);
    finish_change_of_ca();
    assert_string_equal(world.unused, TRANSPORT_CA);

    json_object_clear(world.named);
    expect_changes(0);
    add_set("b");
    assert_int_equal(pass(), -1);
}

static void the_users_http_certificate_is_served_and_pinned(void **state)
{
    (void)state;
    expect_changes(9);
    keep_as("ours", HTTP);
    world.spec.json = "{\"http\":{\"tls\":{\"certificate\":{\"secretName\":\"mine\"}}}}";
    supply("mine", "tls.crt", get(NODES, "tls.crt"));
    supply("mine", "tls.key", get(HTTP, "tls.key"));
    expect_changes(0);
    assert_has(world.warnings, "Secret mine needs");

    supply("mine", "tls.key", get(NODES, "tls.key"));
    expect_changes(2);
    assert_string_equal(get(HTTP, "tls.crt"), get(NODES, "tls.crt"));
    assert_null(get("c-es-http-certs-public", "ca.crt"));
    assert_int_equal(strncmp(get(HTTP, "pinned.crt"), get(NODES, "tls.crt"), 300), 0);
    assert_has(get(HTTP, "pinned.crt"), arena_copy(arena, get("ours", "tls.crt"), 300));

    json_object_clear(world.named);
    expect_changes(0);
    name_a_ca("mine");
    expect_changes(2);
    assert_true(trusts(get("c-es-http-certs-public", "ca.crt"), HTTP, "c-es-http"));
    assert_false(trusts(get("ours", "ca.crt"), HTTP, NULL));
    world.spec.json = "{}";
    expect_changes(2);
    assert_true(trusts(get("ours", "ca.crt"), HTTP, "c-es-http"));
}

static void ecks_nodes_are_never_given_another_ca(void **state)
{
    (void)state;
    expect_changes(9);
    put(NODES, "c-es-a-0.tls.crt", get(NODES, "tls.crt"));
    json_object_del(json_at(world.stored, NODES), "tls.crt");
    json_t *ca = json_incref(json_at(world.stored, TRANSPORT_CA));
    json_object_del(world.stored, TRANSPORT_CA);
    assert_int_equal(pass(), -1);
    json_object_set_new(world.stored, TRANSPORT_CA, ca);
    expect_changes(1);
}

static void a_load_balancers_address_reaches_the_http_certificate(void **state)
{
    (void)state;
    expect_changes(9);
    world.in.ingress = "[{\"ip\":\"192.0.2.1\"},{\"hostname\":\"lb.example\"}]";
    expect_changes(2);
    assert_true(trusts(get(HTTP, "ca.crt"), HTTP, "lb.example"));
}

static void a_deleted_http_ca_is_retired_in_three_stages(void **state)
{
    (void)state;
    expect_changes(9);
    world.in.formed = true;
    const char *old_ca = get(HTTP, "ca.crt");
    keep_as("old", HTTP);
    json_object_del(world.stored, HTTP_CA);
    expect_changes(3);
    const char *both = get(PUBLIC, "ca.crt");
    assert_true(trusts(old_ca, HTTP, NULL));
    assert_has(world.ca_step, "Waiting until");

    world.in.wall_ms = world.renew_at_ms;
    assert_int_equal(world.in.wall_ms, START_MS + 120000);
    expect_changes(2);
    assert_true(trusts(both, HTTP, "c-es-http") && !trusts(old_ca, HTTP, NULL));
    assert_true(trusts(get(HTTP, "ca.crt"), "old", NULL));

    assert_int_not_equal(world.http_check, 0);
    world.in.http_confirmed = world.http_check;
    expect_changes(3);
    assert_string_equal(get(HTTP, "ca.crt"), get(HTTP_CA, "tls.crt"));
    assert_string_equal(get(PUBLIC, "ca.crt"), get(HTTP_CA, "tls.crt"));
    assert_true(world.http_check == 0 && world.ca_step == NULL);
    assert_string_equal(world.events, "Normal ReplacingCA; Normal ReplacedCA; ");
}

static void an_http_certificate_that_the_last_release_left_in_service_stays(void **state)
{
    (void)state;
    expect_changes(9);
    world.in.formed = true;
    const char *old_ca = get(HTTP, "ca.crt");
    json_object_del(world.stored, HTTP_CA);
    expect_changes(3);
    json_object_del(json_at(world.stored, HTTP_CA), "replacing");
    json_object_del(json_at(world.stored, HTTP), KEY_TRUST_CHANGED);
    world.in.wall_ms += DAY_MS;
    expect_changes(0);
    assert_true(trusts(old_ca, HTTP, NULL));
    assert_true(world.http_check == 0 && world.ca_step == NULL);
}

static void the_loss_of_every_secret_is_announced_and_checked(void **state)
{
    (void)state;
    expect_changes(9);
    assert_string_equal(world.events, "");
    world.in.formed = true;
    json_object_clear(world.stored);
    assert_int_equal(pass(), 9);
    /* The new passwords enter their history once their Secrets exist. */
    expect_changes(1);
    assert_has(world.events, "Warning CALost; Warning CALost; ");
    assert_true(world.check != 0 && world.http_check != 0);
    world.in.confirmed = world.check;
    world.in.http_confirmed = world.http_check;
    expect_changes(2);
    assert_true(world.check == 0 && world.http_check == 0);
}

static void a_mistyped_transport_ca_stops_no_renewal(void **state)
{
    (void)state;
    expect_changes(9);
    world.spec.json = "{\"transport\":{\"tls\":{\"certificate\":{\"secretName\":\"typo\"}}}}";
    world.in.wall_ms += 340 * DAY_MS;
    expect_changes(6);
    assert_has(world.warnings, "Secret typo must exist");
}

static void without_the_users_transport_ca_http_is_renewed_and_trust_is_withdrawn(void **state)
{
    (void)state;
    world.spec.json = "{\"transport\":{\"tls\":{\"certificate\":{\"secretName\":\"mine\"}}}}";
    name_a_ca("mine");
    expect_changes(8);
    const char *ours = get(NODES, "ca.crt");
    json_object_set_new(world.credentials, "guest", json_deep_copy(json_at(world.stored, PUBLIC)));
    expect_changes(1);
    json_object_clear(world.named);
    json_object_clear(world.credentials);
    expect_changes(1);
    assert_string_equal(get(NODES, "ca.crt"), ours);

    world.in.wall_ms += 340 * DAY_MS;
    assert_int_equal(pass(), -1);
    world.in.wall_ms += 100 * DAY_MS;
    assert_true(trusts(get(HTTP, "ca.crt"), HTTP, NULL));
}

static void a_reference_without_consent_is_not_said_to_lack_a_ca(void **state)
{
    (void)state;
    struct remote *remote = LIST_ADD(arena, world.spec.remotes);
    *remote =
        (struct remote){.alias = "far", .link = {.namespace = "other", .name = "far", .credential = "credential"}};
    expect_changes(9);
    assert_has(world.warnings, "has published no CA");
    remote->link.refused = true;
    expect_changes(0);
    assert_string_equal(world.warnings, "");
}

static void only_a_change_that_running_nodes_need_is_dated(void **state)
{
    (void)state;
    expect_changes(9);
    add_set("b");
    expect_changes(3);
    assert_null(get(HTTP, KEY_CERT_CHANGED));
    world.in.ingress = "[{\"hostname\":\"lb.example\"}]";
    expect_changes(2);
    assert_int_equal(time_parse(get(HTTP, KEY_CERT_CHANGED)), START_MS);
}

static void an_rsa_ca_with_a_pkcs1_key_is_kept(void **state)
{
    (void)state;
    EVP_PKEY *key = EVP_RSA_gen(2048);
    X509 *cert =
        cert_issue(&(struct cert_request){.common_name = "x", .unit = "y", .key = key, .now_ms = START_MS}, &world.err);
    BIO *bio = BIO_new(BIO_s_mem());
    PEM_write_bio_PrivateKey_traditional(bio, key, NULL, NULL, 0, NULL, NULL);
    char *data;
    long bytes = BIO_get_mem_data(bio, &data);
    const char *key_text = arena_copy(arena, data, (size_t)bytes);
    const char *ca = cert_text(arena, cert);
    BIO_free(bio);
    X509_free(cert);
    EVP_PKEY_free(key);

    put(TRANSPORT_CA, "tls.crt", ca);
    put(TRANSPORT_CA, "tls.key", key_text);
    expect_changes(8);
    world.in.wall_ms = world.renew_at_ms;
    expect_changes(6);
    assert_string_equal(get(TRANSPORT_CA, "tls.key"), key_text);
    assert_true(trusts(ca, NODES, NULL));
}

static void a_nodes_subject_is_the_one_that_opensearch_admits(void **state)
{
    (void)state;
    expect_changes(9);
    X509 *cert = cert_read(get(NODES, "tls.crt"));
    char subject[100];
    X509_NAME_oneline(X509_get_subject_name(cert), subject, sizeof(subject));
    X509_free(cert);
    assert_string_equal(subject, "/OU=c/CN=c-es-a.node.c.n.es.local");
}

static void a_certificate_needs_its_issuers_signature_and_exactly_its_names(void **state)
{
    (void)state;
    expect_changes(9);
    X509 *leaf = cert_read(get(NODES, "tls.crt"));
    X509 *ca = cert_read(get(TRANSPORT_CA, "tls.crt"));
    assert_true(cert_is_signed_by(leaf, ca));
    struct error err;
    EVP_PKEY *key = cert_key_new();
    X509 *namesake = cert_issue(
        &(struct cert_request){.renews = ca, .key = key, .issuer_key = key, .now_ms = world.in.wall_ms}, &err);
    assert_non_null(namesake);
    assert_false(cert_is_signed_by(leaf, namesake));

    GENERAL_NAMES *alt_names = X509_get_ext_d2i(leaf, NID_subject_alt_name, NULL, NULL);
    assert_true(cert_has_alt_names(leaf, alt_names));
    GENERAL_NAME_free(sk_GENERAL_NAME_pop(alt_names));
    assert_false(cert_has_alt_names(leaf, alt_names));
    GENERAL_NAMES_free(alt_names);
    EVP_PKEY_free(key);
    X509_free(namesake);
    X509_free(ca);
    X509_free(leaf);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(renewal_keeps_old_and_new_nodes_trusting_each_other),
        TEST(a_certificate_needs_its_issuers_signature_and_exactly_its_names),
        TEST(a_damaged_leaf_is_reissued_by_the_same_ca),
        TEST(the_users_names_reach_the_http_certificate),
        TEST(a_lost_transport_ca_is_replaced_in_three_stages),
        TEST(the_users_transport_ca_takes_over_and_may_go_missing),
        TEST(the_users_http_certificate_is_served_and_pinned),
        TEST(ecks_nodes_are_never_given_another_ca),
        TEST(a_load_balancers_address_reaches_the_http_certificate),
        TEST(a_deleted_http_ca_is_retired_in_three_stages),
        TEST(an_http_certificate_that_the_last_release_left_in_service_stays),
        TEST(the_loss_of_every_secret_is_announced_and_checked),
        TEST(a_mistyped_transport_ca_stops_no_renewal),
        TEST(without_the_users_transport_ca_http_is_renewed_and_trust_is_withdrawn),
        TEST(a_reference_without_consent_is_not_said_to_lack_a_ca),
        TEST(only_a_change_that_running_nodes_need_is_dated),
        TEST(an_rsa_ca_with_a_pkcs1_key_is_kept),
        TEST(a_nodes_subject_is_the_one_that_opensearch_admits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
