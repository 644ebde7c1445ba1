/* Which Secrets a cluster gets, and the users, secure settings and Beats' configs in them. */
#include "operator/render/object.h"
#include "tests/unit/check.h"
#include "tests/unit/stored_secrets.h"

#include <crypt.h>
#include <string.h>

#define REALM "c-es-xpack-file-realm"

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
    assert_true(
        trusts(get(HTTP, "ca.crt"), HTTP, arena_printf(arena, "c-es-http.%s.svc.cluster.local", world.spec.namespace)));
    assert_true(trusts(get(NODES, "ca.crt"), NODES, NULL));
    assert_false(trusts(get(NODES, "ca.crt"), HTTP, NULL));
    assert_true(text_starts(get(NODES, "tls.key"), "-----BEGIN PRIVATE KEY-----"));
    assert_int_equal(strlen(get("c-es-elastic-user", "elastic")), 24);
    assert_true(logs_in("elastic", get("c-es-elastic-user", "elastic"), "$2a$04$"));
    assert_false(logs_in("elastic", get("c-es-internal-users", PROBE_USER), ""));

    json_t *outline = secrets_outline(&world.spec, &world.in.sets);
    size_t index;
    json_t *secret;
    assert_int_equal(json_array_size(outline), 10);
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
    expect_changes(2);
    assert_true(logs_in("elastic", "let me in", "$2a$10$"));
    assert_string_equal(get("c-es-internal-users", "someone"), "else");
}

static void users_come_from_secrets_and_later_ones_win(void **state)
{
    (void)state;
    world.spec.json =
        "{\"auth\":{\"roles\":[{\"secretName\":\"r\"},{\"secretName\":\"bad\"}],\"fileRealm\":["
        "{\"secretName\":\"a\"},{\"secretName\":\"b\"},{\"secretName\":\"bad\"},{\"secretName\":\"none\"}]}}";
    supply("a", "users", "# staff\r\nann:{PBKDF2}one\r\nbob:two\nelastic-internal:stolen\n");
    supply("a", "users_roles", "reader: ann , bob\n");
    supply("b", "username", "bob");
    supply("b", "password", "let me in");
    supply("b", "roles", "writer, reader");
    supply("r", "roles.yml", "reader:\n  cluster: [monitor]\n");
    supply("bad", "users", "carl:three\nsecret-without-colon\n");
    json_object_set_new(world.credentials, "kibana", json_object());
    json_object_set_new(world.credentials, "beat", json_object());
    render_object_set_encoded(json_at(world.credentials, "kibana"), "name", "elastic/kibana/one");
    render_object_set_encoded(json_at(world.credentials, "kibana"), "hash", "{PBKDF2_STRETCH}four");
    render_object_set_encoded(json_at(world.credentials, "beat"), "name", "shipper");
    render_object_set_encoded(json_at(world.credentials, "beat"), "passwordHash", "five");
    render_object_set_encoded(json_at(world.credentials, "beat"), "userRoles", "eck_beat_es_filebeat_role_v77");
    expect_changes(9);

    assert_true(logs_in("bob", "let me in", "$2a$10$"));
    assert_true(logs_in(OPERATOR_USER, get("c-es-internal-users", OPERATOR_USER), "$2a$04$"));
    assert_true(text_starts(get(REALM, "users"), "shipper:five\nann:{PBKDF2}one\n"));
    assert_lacks(get(REALM, "users"), "carl");
    assert_has(get(REALM, "users_roles"), "reader:ann,bob\nwriter:bob\n");
    assert_string_equal(get(REALM, "service_tokens"), "elastic/kibana/one:{PBKDF2_STRETCH}four\n");
    assert_true(text_starts(get(REALM, "roles.yml"), "reader:\n"));
    assert_has(get(REALM, "roles.yml"), "filebeat-*");
    assert_has(world.warnings, "fileRealm: Secret bad is skipped");
    assert_has(world.warnings, "roles: Secret bad is skipped");
    assert_has(world.warnings, "Secret none does not exist");
    assert_lacks(world.warnings, "without-colon");

    supply("b", "username", "elastic");
    expect_changes(2);
    assert_string_equal(world.unused, "c-es-elastic-user");
}

static void ecks_users_and_roles_are_kept(void **state)
{
    (void)state;
    put("c-es-internal-users", "elastic-internal-pre-stop", "password");
    put(REALM, "users", "elastic-internal-pre-stop:hash\ngone:hash\n");
    put(REALM, "users_roles", "elastic-internal_cluster_manage:elastic-internal-pre-stop,gone\n");
    put(REALM, "roles.yml", "elastic-internal_cluster_manage: {cluster: [manage]}\neck_x: {cluster: [all]}\nold: {}\n");
    assert_int_equal(pass(), 9);
    expect_changes(1); /* the history takes up the generated passwords once they are stored */
    assert_has(get(REALM, "users"), "elastic-internal-pre-stop:hash\n");
    assert_has(get(REALM, "users_roles"), "elastic-internal_cluster_manage:elastic-internal-pre-stop\n");
    assert_has(get(REALM, "roles.yml"), "eck_x:");
    assert_lacks(get(REALM, "users"), "gone");
    assert_lacks(get(REALM, "roles.yml"), "old:");
}

static void secure_settings_are_gathered_and_outlast_a_missing_source(void **state)
{
    (void)state;
    world.spec.secure_settings = true;
    world.spec.json = "{\"secureSettings\":[{\"secretName\":\"all\"},"
                      "{\"secretName\":\"one\",\"entries\":[{\"key\":\"k\",\"path\":\"a.b\"}]}]}";
    supply("all", "s3.client.x.secret_key", "first");
    supply("all", "a.b", "loses");
    supply("one", "k", "wins");
    supply("one", "other", "left out");
    expect_changes(10);
    assert_int_equal(json_object_size(json_at(world.stored, "c-es-keystore-internal")), 3); /* and the key */
    assert_string_equal(get("c-es-keystore-internal", "a.b"), "wins");

    supply("all", "s3.client.x.secret_key", "second");
    expect_changes(1);
    json_object_del(world.named, "Secret n/all");
    expect_changes(0);
}

static void a_beat_gets_its_config_and_a_user_once_the_receiver_exists(void **state)
{
    (void)state;
    world.spec.monitors[MONITOR_METRICS] = (struct link){"n", "far", "far-es-http.n.svc", .credential = "credential"};
    world.spec.monitors[MONITOR_LOGS] = (struct link){.secret = "outside"};
    supply("outside", "url", "https://example.com");
    supply("outside", "password", "${no}");
    expect_changes(10);
    assert_null(get("c-es-monitoring-internal", "metricbeat.yml"));
    assert_has(get("c-es-monitoring-internal", "filebeat.yml"), "$${no}");

    supply("far-es-transport-certs-public", "ca.crt", "any");
    supply("far-es-http-certs-public", "ca.crt", "theirs");
    assert_int_equal(pass(), 2);
    const char *config = get("c-es-monitoring-internal", "metricbeat.yml");
    assert_has(config, "https://far-es-http.n.svc:9200");
    assert_has(config, get("c-es-internal-users", "elastic-internal-monitoring"));
    assert_string_equal(
        crypt(get("c-es-monitoring-internal", get("credential", "name")), get("credential", "passwordHash")),
        get("credential", "passwordHash"));
    assert_string_equal(get("c-es-monitoring-internal", "metricbeat.crt"), "theirs");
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
    assert_has(users, "\nelastic:\n  hash: '${env.PASSWORD_HASH_ELASTIC}'\n");
    assert_lacks(users, "$2a$");

    put("c-es-elastic-user", "elastic", "let me in");
    put(REALM, "elastic-internal.hash", "$2a$31$nonsense");
    expect_changes(2);
    assert_true(hash_fits("elastic.hash", "let me in"));
    assert_true(hash_fits("elastic-internal.hash", get("c-es-internal-users", OPERATOR_USER)));
    assert_string_equal(get(REALM, "internal_users.yml"), users);

    json_t *outline = secrets_outline(&world.spec, &world.in.sets);
    assert_int_equal(json_object_size(json_at(json_array_get(outline, 9), "data")),
                     json_object_size(json_object_get(world.stored, REALM)));
    json_decref(outline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_new_cluster_gets_what_its_outline_promises),
        TEST(less_security_needs_fewer_secrets),
        TEST(a_chosen_password_is_kept_and_gets_a_work_factor),
        TEST(users_come_from_secrets_and_later_ones_win),
        TEST(ecks_users_and_roles_are_kept),
        TEST(secure_settings_are_gathered_and_outlast_a_missing_source),
        TEST(a_beat_gets_its_config_and_a_user_once_the_receiver_exists),
        TEST(opensearchs_files_name_variables_and_the_hashes_follow_the_passwords),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
