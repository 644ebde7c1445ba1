#include "base/encode.h"
#include "operator/pki/cert.h"
#include "operator/pki/secrets.h"
#include "operator/render/object.h"

#include <crypt.h>
#include <openssl/pem.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define DAY_MS INT64_C(86400000)
#define START_MS INT64_C(1900000000000)
#define HTTP_CA "c-es-http-ca-internal"
#define HTTP "c-es-http-certs-internal"
#define TRANSPORT_CA "c-es-transport-ca-internal"
#define NODES "c-es-a-es-transport-certs"
#define REALM "c-es-xpack-file-realm"

/* A namespace's Secrets, and the cluster that they are for. */
static struct {
    struct spec spec;
    struct secrets_input in;
    json_t *stored;
    int64_t renew_at_ms;
    struct error err;
} world;
static struct arena *const arena = &world.spec.arena;

static void add_set(const char *group)
{
    *LIST_ADD(arena, world.in.sets) = (struct set_name){name_of_set(arena, "c", group), group};
}

static int set_up(void **state)
{
    (void)state;
    world.spec = (struct spec){.namespace = "n", .name = "c", .json = "{}", .security = true, .http_tls = true};
    world.stored = json_object();
    world.in = (struct secrets_input){.spec = &world.spec, .existing = world.stored, .wall_ms = START_MS};
    add_set("a");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    json_decref(world.stored);
    arena_free(arena);
    return 0;
}

/* Makes and stores the Secrets. Returns how many changed, or -1. */
static int pass(void)
{
    struct secrets_output out;
    world.in.seed[0]++;
    if (secrets_make(&world.in, &out, &world.err) != 0)
        return -1;
    int changed = 0;
    size_t index;
    json_t *secret;
    json_array_foreach (out.secrets, index, secret) {
        const char *name = json_text_at(secret, "metadata.name");
        changed += !json_equal(json_object_get(world.stored, name), json_at(secret, "data"));
        json_object_set(world.stored, name, json_at(secret, "data"));
    }
    world.renew_at_ms = out.renew_at_ms;
    json_decref(out.secrets);
    return changed;
}

/* A pass changes this many Secrets, and the next one changes none. */
static void expect_changes(int count)
{
    assert_int_equal(pass(), count);
    assert_int_equal(pass(), 0);
    assert_true(world.renew_at_ms > world.in.wall_ms);
}

static char *get(const char *secret, const char *key)
{
    return base64_decode(arena, json_text_of(json_object_get(world.stored, secret), key), NULL);
}

static void put(const char *secret, const char *key, const char *text)
{
    object_set_encoded(json_make_path(world.stored, secret), key, text);
}

/* Whether a TLS client with these CAs would accept the Secret's certificate and key as that host's. */
static bool trusts(const char *trusted, const char *secret, const char *host)
{
    X509 *leaf = cert_read(get(secret, "tls.crt"));
    EVP_PKEY *key = cert_key_read(get(secret, "tls.key"));
    STACK_OF(X509) *roots = cert_read_all(trusted);
    X509_STORE_CTX *context = X509_STORE_CTX_new();
    X509_STORE_CTX_init(context, NULL, leaf, NULL);
    X509_STORE_CTX_set0_trusted_stack(context, roots);
    X509_STORE_CTX_set_purpose(context, X509_PURPOSE_SSL_SERVER);
    X509_STORE_CTX_set_flags(context, X509_V_FLAG_X509_STRICT);
    X509_STORE_CTX_set_time(context, 0, (time_t)(world.in.wall_ms / 1000));
    X509_VERIFY_PARAM_set1_host(X509_STORE_CTX_get0_param(context), host, 0);
    bool accepted = X509_verify_cert(context) == 1 && X509_check_private_key(leaf, key) == 1;
    X509_STORE_CTX_free(context);
    cert_free_all(roots);
    EVP_PKEY_free(key);
    X509_free(leaf);
    return accepted;
}

static bool logs_in(const char *user, const char *password, const char *hash_start)
{
    char *line = strstr(get(REALM, "users"), arena_printf(arena, "%s:%s", user, hash_start));
    if (line == NULL)
        return false;
    char *hash = line + strlen(user) + 1;
    hash[strcspn(hash, "\n")] = '\0';
    return text_equal(crypt(password, hash), hash);
}

static void a_new_cluster_gets_what_its_outline_promises(void **state)
{
    (void)state;
    world.spec.namespace = "a-namespace-so-long-that-the-common-name-passes-the-usual-limit";
    expect_changes(9);
    assert_true(world.renew_at_ms == START_MS + 335 * DAY_MS);
    assert_true(
        trusts(get(HTTP, "ca.crt"), HTTP, arena_printf(arena, "c-es-internal-http.%s.svc", world.spec.namespace)));
    assert_true(trusts(get(NODES, "ca.crt"), NODES, NULL));
    assert_false(trusts(get(NODES, "ca.crt"), HTTP, NULL));
    assert_true(text_starts(get(NODES, "tls.key"), "-----BEGIN PRIVATE KEY-----"));
    assert_int_equal(strlen(get("c-es-elastic-user", "elastic")), 24);
    assert_true(logs_in("elastic", get("c-es-elastic-user", "elastic"), "$2a$04$"));
    assert_false(logs_in("elastic", get("c-es-internal-users", PROBE_USER), ""));

    json_t *outline = secrets_outline(&world.spec, &world.in.sets);
    names listed = secrets_names(arena, &world.spec, &world.in.sets);
    assert_int_equal(listed.count, 9);
    for (int i = 0; i < listed.count; i++)
        assert_int_equal(json_object_size(json_at(json_array_get(outline, (size_t)i), "data")),
                         json_object_size(json_object_get(world.stored, listed.items[i])));
    json_decref(outline);
}

static void less_security_needs_fewer_secrets(void **state)
{
    (void)state;
    world.spec.security = false;
    expect_changes(0);
    world.spec.security = true;
    world.spec.http_tls = false;
    expect_changes(8);
    assert_null(get("c-es-http-certs-public", "ca.crt"));
}

static void a_chosen_password_is_kept_and_gets_a_work_factor(void **state)
{
    (void)state;
    expect_changes(9);
    put("c-es-elastic-user", "elastic", "let me in");
    put("c-es-internal-users", "someone", "else");
    expect_changes(1);
    assert_true(logs_in("elastic", "let me in", "$2a$10$"));
    assert_string_equal(get("c-es-internal-users", "someone"), "else");
}

static void renewal_keeps_old_and_new_nodes_trusting_each_other(void **state)
{
    (void)state;
    expect_changes(9);
    const char *old_ca = get(NODES, "ca.crt");
    const char *old_key = get(TRANSPORT_CA, "tls.key");
    json_object_set(world.stored, "old", json_object_get(world.stored, NODES));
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

static void a_lost_transport_ca_never_splits_the_cluster(void **state)
{
    (void)state;
    expect_changes(9);
    put(TRANSPORT_CA, "tls.key", "nonsense");
    expect_changes(0);
    json_object_set(world.stored, TRANSPORT_CA, json_object_get(world.stored, HTTP_CA));
    expect_changes(0);
    json_object_del(world.stored, TRANSPORT_CA);
    expect_changes(0);

    world.in.wall_ms = world.renew_at_ms;
    assert_int_equal(pass(), -1);
    world.in.wall_ms = START_MS;
    add_set("b");
    assert_int_equal(pass(), -1);
    assert_non_null(strstr(world.err.message, TRANSPORT_CA));

    json_object_del(world.stored, NODES);
    expect_changes(6);
    assert_true(trusts(get(NODES, "ca.crt"), "c-es-b-es-transport-certs", NULL));
}

static void a_lost_http_ca_is_trusted_until_it_expires(void **state)
{
    (void)state;
    expect_changes(9);
    const char *old_ca = get(HTTP, "ca.crt");
    json_object_set(world.stored, "old", json_object_get(world.stored, HTTP));
    json_object_del(world.stored, HTTP_CA);
    world.in.wall_ms += 100 * DAY_MS;
    expect_changes(3);
    assert_true(trusts(old_ca, HTTP, NULL));

    add_set("b");
    expect_changes(3);
    assert_true(trusts(get(HTTP_CA, "tls.crt"), HTTP, "c-es-b-0.c-es-b.n.svc"));
    assert_true(trusts(get(HTTP, "ca.crt"), "old", NULL));

    world.in.wall_ms = START_MS + 365 * DAY_MS;
    assert_true(pass() > 0);
    assert_string_equal(get(HTTP, "ca.crt"), get(HTTP_CA, "tls.crt"));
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

static bool hash_fits(const char *key, const char *password)
{
    return text_equal(crypt(password, get(REALM, key)), get(REALM, key));
}

static void opensearchs_files_name_variables_and_the_hashes_follow_the_passwords(void **state)
{
    (void)state;
    world.spec.distribution = DISTRIBUTION_OPENSEARCH;
    expect_changes(9);
    assert_true(hash_fits("elastic-internal.hash", get("c-es-internal-users", OPERATOR_USER)));
    const char *users = get(REALM, "internal_users.yml");
    assert_non_null(strstr(users, "\nelastic:\n  hash: '${env.PASSWORD_HASH_ELASTIC}'\n"));
    assert_null(strstr(users, "$2a$"));

    put("c-es-elastic-user", "elastic", "let me in");
    put(REALM, "elastic-internal.hash", "$2a$31$nonsense");
    expect_changes(1);
    assert_true(hash_fits("elastic.hash", "let me in"));
    assert_true(hash_fits("elastic-internal.hash", get("c-es-internal-users", OPERATOR_USER)));
    assert_string_equal(get(REALM, "internal_users.yml"), users);

    json_t *outline = secrets_outline(&world.spec, &world.in.sets);
    assert_int_equal(json_object_size(json_at(json_array_get(outline, 8), "data")),
                     json_object_size(json_object_get(world.stored, REALM)));
    json_decref(outline);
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

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_new_cluster_gets_what_its_outline_promises),
        TEST(less_security_needs_fewer_secrets),
        TEST(a_chosen_password_is_kept_and_gets_a_work_factor),
        TEST(renewal_keeps_old_and_new_nodes_trusting_each_other),
        TEST(a_damaged_leaf_is_reissued_by_the_same_ca),
        TEST(the_users_names_reach_the_http_certificate),
        TEST(a_lost_transport_ca_never_splits_the_cluster),
        TEST(a_lost_http_ca_is_trusted_until_it_expires),
        TEST(an_rsa_ca_with_a_pkcs1_key_is_kept),
        TEST(opensearchs_files_name_variables_and_the_hashes_follow_the_passwords),
        TEST(a_nodes_subject_is_the_one_that_opensearch_admits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
