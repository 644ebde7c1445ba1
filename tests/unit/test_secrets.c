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
    json_t *named, *grants;
    int64_t renew_at_ms;
    uint64_t check;
    const char *warnings, *unused;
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
    world.named = json_object();
    world.grants = json_object();
    world.in = (struct secrets_input){.spec = &world.spec,
                                      .existing = world.stored,
                                      .named = world.named,
                                      .grants = world.grants,
                                      .wall_ms = START_MS};
    add_set("a");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    json_decref(world.stored);
    json_decref(world.named);
    json_decref(world.grants);
    arena_free(arena);
    return 0;
}

/* Makes and stores the Secrets. Returns how many changed, or -1. */
static int pass(void)
{
    struct secrets_output out;
    world.in.seed[0]++;
    if (secrets_make(&world.in, &out, &world.err) != 0) {
        secrets_free(&out);
        return -1;
    }
    int changed = 0;
    size_t index;
    json_t *secret;
    json_array_foreach (out.secrets, index, secret) {
        const char *name = json_text_at(secret, "metadata.name");
        changed += !json_equal(json_object_get(world.stored, name), json_at(secret, "data"));
        json_object_set(world.stored, name, json_at(secret, "data"));
    }
    world.renew_at_ms = out.report.renew_at_ms;
    world.check = out.report.check.id;
    world.warnings = names_join(arena, &out.report.warnings, "; ");
    world.unused = names_join(arena, &out.report.unused, ",");
    secrets_free(&out);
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
    size_t index;
    json_t *secret;
    assert_int_equal(json_array_size(outline), 9);
    json_array_foreach (outline, index, secret)
        assert_int_equal(json_object_size(json_at(secret, "data")),
                         json_object_size(json_object_get(world.stored, json_text_at(secret, "metadata.name"))));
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

static void remember_nodes(void)
{
    json_object_set(world.stored, "old", json_object_get(world.stored, NODES));
}

/* A node that has the Secret of the stage before and one that has this stage's accept each other. */
static void expect_stage(int changes)
{
    remember_nodes();
    expect_changes(changes);
    assert_true(trusts(get("old", "ca.crt"), NODES, NULL));
    assert_true(trusts(get(NODES, "ca.crt"), "old", NULL));
}

static void finish_change_of_ca(void)
{
    const char *first_leaf = get(NODES, "tls.crt");
    json_object_set(world.stored, "first", json_object_get(world.stored, NODES));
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

static void name(const char *secret, const char *key, const char *text)
{
    const char *path = arena_printf(arena, "Secret n/%s", secret);
    object_set_encoded(json_make_path(world.named, path), key, text);
}

static void name_a_ca(const char *secret)
{
    EVP_PKEY *key = cert_key_new();
    X509 *cert = cert_issue(&(struct cert_request){.common_name = "mine", .unit = "y", .key = key, .now_ms = START_MS},
                            &world.err);
    name(secret, "ca.crt", cert_text(arena, cert));
    name(secret, "ca.key", cert_key_text(arena, key));
    X509_free(cert);
    EVP_PKEY_free(key);
}

static void the_users_transport_ca_takes_over_and_may_go_missing(void **state)
{
    (void)state;
    expect_changes(9);
    world.spec.json = "{\"transport\":{\"tls\":{\"certificate\":{\"secretName\":\"mine\"}}}}";
    expect_changes(0);
    assert_non_null(strstr(world.warnings, "Secret mine must exist"));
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
    json_object_set(world.stored, "ours", json_object_get(world.stored, HTTP));
    world.spec.json = "{\"http\":{\"tls\":{\"certificate\":{\"secretName\":\"mine\"}}}}";
    name("mine", "tls.crt", get(NODES, "tls.crt"));
    name("mine", "tls.key", get(HTTP, "tls.key"));
    expect_changes(0);
    assert_non_null(strstr(world.warnings, "Secret mine needs"));

    name("mine", "tls.key", get(NODES, "tls.key"));
    expect_changes(2);
    assert_string_equal(get(HTTP, "tls.crt"), get(NODES, "tls.crt"));
    assert_null(get("c-es-http-certs-public", "ca.crt"));
    assert_int_equal(strncmp(get(HTTP, "pinned.crt"), get(NODES, "tls.crt"), 300), 0);
    assert_non_null(strstr(get(HTTP, "pinned.crt"), arena_copy(arena, get("ours", "tls.crt"), 300)));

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

static void users_come_from_secrets_and_later_ones_win(void **state)
{
    (void)state;
    world.spec.json =
        "{\"auth\":{\"roles\":[{\"secretName\":\"r\"},{\"secretName\":\"bad\"}],\"fileRealm\":["
        "{\"secretName\":\"a\"},{\"secretName\":\"b\"},{\"secretName\":\"bad\"},{\"secretName\":\"none\"}]}}";
    name("a", "users", "# staff\r\nann:{PBKDF2}one\r\nbob:two\nelastic-internal:stolen\n");
    name("a", "users_roles", "reader: ann , bob\n");
    name("b", "username", "bob");
    name("b", "password", "let me in");
    name("b", "roles", "writer, reader");
    name("r", "roles.yml", "reader:\n  cluster: [monitor]\n");
    name("bad", "users", "carl:three\nsecret-without-colon\n");
    json_object_set_new(world.grants, "kibana", json_object());
    json_object_set_new(world.grants, "beat", json_object());
    object_set_encoded(json_at(world.grants, "kibana"), "name", "elastic/kibana/one");
    object_set_encoded(json_at(world.grants, "kibana"), "hash", "{PBKDF2_STRETCH}four");
    object_set_encoded(json_at(world.grants, "beat"), "name", "shipper");
    object_set_encoded(json_at(world.grants, "beat"), "passwordHash", "five");
    object_set_encoded(json_at(world.grants, "beat"), "userRoles", "eck_beat_es_filebeat_role_v77");
    expect_changes(9);

    assert_true(logs_in("bob", "let me in", "$2a$10$"));
    assert_true(logs_in(OPERATOR_USER, get("c-es-internal-users", OPERATOR_USER), "$2a$04$"));
    assert_true(text_starts(get(REALM, "users"), "shipper:five\nann:{PBKDF2}one\n"));
    assert_null(strstr(get(REALM, "users"), "carl"));
    assert_non_null(strstr(get(REALM, "users_roles"), "reader:ann,bob\nwriter:bob\n"));
    assert_string_equal(get(REALM, "service_tokens"), "elastic/kibana/one:{PBKDF2_STRETCH}four\n");
    assert_non_null(strstr(get(REALM, "roles.yml"), "\nreader:\n"));
    assert_non_null(strstr(get(REALM, "roles.yml"), "filebeat-*"));
    assert_non_null(strstr(world.warnings, "fileRealm: Secret bad is skipped"));
    assert_non_null(strstr(world.warnings, "roles: Secret bad is skipped"));
    assert_non_null(strstr(world.warnings, "Secret none does not exist"));
    assert_null(strstr(world.warnings, "without-colon"));

    name("b", "username", "elastic");
    expect_changes(1);
    assert_string_equal(world.unused, "c-es-elastic-user");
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

static void ecks_users_and_roles_are_kept(void **state)
{
    (void)state;
    put("c-es-internal-users", "elastic-internal-pre-stop", "password");
    put(REALM, "users", "elastic-internal-pre-stop:hash\ngone:hash\n");
    put(REALM, "users_roles", "elastic-internal_cluster_manage:elastic-internal-pre-stop,gone\n");
    put(REALM, "roles.yml", "elastic-internal_cluster_manage: {cluster: [manage]}\neck_x: {cluster: [all]}\nold: {}\n");
    expect_changes(9);
    assert_non_null(strstr(get(REALM, "users"), "elastic-internal-pre-stop:hash\n"));
    assert_non_null(strstr(get(REALM, "users_roles"), "elastic-internal_cluster_manage:elastic-internal-pre-stop\n"));
    assert_non_null(strstr(get(REALM, "roles.yml"), "eck_x:"));
    assert_null(strstr(get(REALM, "users"), "gone"));
    assert_null(strstr(get(REALM, "roles.yml"), "old:"));
}

static void only_a_secure_setting_that_cannot_be_reloaded_restarts_nodes(void **state)
{
    (void)state;
    world.spec.secure_settings = true;
    world.spec.json = "{\"secureSettings\":[{\"secretName\":\"all\"},"
                      "{\"secretName\":\"one\",\"entries\":[{\"key\":\"k\",\"path\":\"a.b\"}]}]}";
    name("all", "s3.client.x.secret_key", "first");
    name("all", "a.b", "loses");
    name("one", "k", "wins");
    name("one", "other", "left out");
    expect_changes(10);
    assert_int_equal(json_object_size(json_at(world.stored, "c-es-keystore")), 2);
    assert_string_equal(get("c-es-keystore", "a.b"), "wins");
    uint64_t digest = secrets_startup_digest(&world.in);

    name("all", "s3.client.x.secret_key", "second");
    expect_changes(1);
    assert_true(secrets_startup_digest(&world.in) == digest);
    json_object_del(world.named, "Secret n/all");
    expect_changes(0);
    assert_true(secrets_startup_digest(&world.in) == digest);
    name("one", "k", "changes");
    assert_true(secrets_startup_digest(&world.in) != digest);
}

static void a_beat_gets_its_config_and_a_user_once_the_receiver_exists(void **state)
{
    (void)state;
    world.spec.monitors[MONITOR_METRICS] = (struct link){"n", "far", "far-es-http.n.svc", "grant", NULL};
    world.spec.monitors[MONITOR_LOGS] = (struct link){.secret = "outside"};
    name("outside", "url", "https://example.com");
    name("outside", "password", "${no}");
    expect_changes(10);
    assert_null(get("c-es-monitoring", "metricbeat.yml"));
    assert_non_null(strstr(get("c-es-monitoring", "filebeat.yml"), "$${no}"));

    name("far-es-transport-certs-public", "ca.crt", "any");
    name("far-es-http-certs-public", "ca.crt", "theirs");
    assert_int_equal(pass(), 2);
    const char *config = get("c-es-monitoring", "metricbeat.yml");
    assert_non_null(strstr(config, "https://far-es-http.n.svc:9200"));
    assert_non_null(strstr(config, get("c-es-internal-users", "elastic-internal-monitoring")));
    assert_string_equal(crypt(get("c-es-monitoring", get("grant", "name")), get("grant", "passwordHash")),
                        get("grant", "passwordHash"));
    assert_string_equal(get("c-es-monitoring", "metricbeat.crt"), "theirs");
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
        TEST(a_lost_transport_ca_is_replaced_in_three_stages),
        TEST(the_users_transport_ca_takes_over_and_may_go_missing),
        TEST(the_users_http_certificate_is_served_and_pinned),
        TEST(users_come_from_secrets_and_later_ones_win),
        TEST(ecks_users_and_roles_are_kept),
        TEST(ecks_nodes_are_never_given_another_ca),
        TEST(a_load_balancers_address_reaches_the_http_certificate),
        TEST(only_a_secure_setting_that_cannot_be_reloaded_restarts_nodes),
        TEST(a_beat_gets_its_config_and_a_user_once_the_receiver_exists),
        TEST(a_lost_http_ca_is_trusted_until_it_expires),
        TEST(an_rsa_ca_with_a_pkcs1_key_is_kept),
        TEST(opensearchs_files_name_variables_and_the_hashes_follow_the_passwords),
        TEST(a_nodes_subject_is_the_one_that_opensearch_admits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
