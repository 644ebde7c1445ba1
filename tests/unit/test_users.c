/* Where logins come from, when they end, and what a mistake in their source does. */
#include "base/encode.h"
#include "operator/pki/realm.h"
#include "operator/render/object.h"
#include "tests/unit/stored_secrets.h"

#include <crypt.h>

#define REALM "c-es-xpack-file-realm"
#define INTERNAL "c-es-internal-users"
#define COLLECTOR "elastic-internal-monitoring"

static void name_sources(void)
{
    world.spec.json = double_quoted(arena, "{'auth':{'fileRealm':[{'secretName':'u'}],'roles':[{'secretName':'r'}]}}");
    supply("u", "users", "ann:one\nbob:two\n");
    supply("u", "users_roles", "reader:ann,bob\n");
    supply("r", "roles.yml", "reader:\n  cluster: [monitor]\n");
}

static void settle(void)
{
    assert_true(pass() >= 0);
    assert_true(pass() >= 0);
    assert_int_equal(pass(), 0);
}

static bool logs_in(const char *user, const char *password)
{
    const char *lines = arena_printf(arena, "\n%s", get(REALM, "users"));
    char *hash = strchr(text_or(strstr(lines, arena_printf(arena, "\n%s:", user)), ":"), ':') + 1;
    hash = arena_copy(arena, hash, strcspn(hash, "\n"));
    return text_equal(crypt(password, hash), hash);
}

static void the_collector_goes_with_monitoring(void **state)
{
    (void)state;
    world.spec.monitors[MONITOR_METRICS] = (struct link){.secret = "outside"};
    settle();
    assert_true(logs_in(COLLECTOR, get(INTERNAL, COLLECTOR)));
    world.spec.monitors[MONITOR_METRICS] = (struct link){0};
    settle();
    assert_lacks(get(REALM, "users"), COLLECTOR);
    assert_lacks(get(REALM, "users_roles"), COLLECTOR);
    assert_null(get(INTERNAL, COLLECTOR));
}

static void a_role_goes_with_its_source_whatever_its_name(void **state)
{
    (void)state;
    for (int taken_over = 0; taken_over <= 1; taken_over++) {
        world.spec.handover.marked = taken_over;
        name_sources();
        supply("r", "roles.yml", "eck_mine: {cluster: [all]}\nelastic_internal_mine: {cluster: [all]}\n");
        supply("u", "users_roles", "eck_logstash_user_role:ann\n");
        settle();
        assert_has(get(REALM, "roles.yml"), "eck_mine");
        assert_has(get(REALM, "roles.yml"), "eck_logstash_user_role");
        world.spec.json = "{}";
        settle();
        assert_lacks(get(REALM, "roles.yml"), "_mine");
        assert_lacks(get(REALM, "roles.yml"), "eck_");
    }
}

static void no_source_changes_what_drovers_users_may_do(void **state)
{
    (void)state;
    name_sources();
    supply("u", "users", PROBE_USER ":stolen\n");
    supply("u", "users_roles", "superuser:" PROBE_USER "," COLLECTOR "\nreader:" OPERATOR_USER "\n");
    supply("r", "roles.yml", "elastic_internal_probe_user: {cluster: [all]}\n");
    world.spec.monitors[MONITOR_METRICS] = (struct link){.secret = "outside"};
    settle();
    assert_string_equal(get(REALM, "users_roles"), "superuser:elastic," OPERATOR_USER "\n"
                                                   "elastic_internal_probe_user:" PROBE_USER "\n"
                                                   "remote_monitoring_collector:" COLLECTOR "\n");
    assert_lacks(get(REALM, "roles.yml"), "all");
    assert_true(logs_in(PROBE_USER, get(INTERNAL, PROBE_USER)));
    assert_has(world.warnings, "The user " PROBE_USER " is Drover's own");
}

static void a_mistake_keeps_the_last_good_content_and_names_its_line(void **state)
{
    (void)state;
    static const char *const mistakes[][4] = {
        {"u", "users", "ann:one\n\nbob-hunter2\n", "users, line 3"},
        {"u", "users_roles", "# all\nreader ann\n", "users_roles, line 2"},
        {"r", "roles.yml", "reader:\n  cluster: [monitor\nwriter: {}\n", "line 3"},
        {"r", "roles.yml", "reader:\n  description: x\n  clustr: [monitor]\n", "roles.yml, line 3"},
        {"r", "roles.yml", "- reader\n", "one YAML mapping"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        name_sources();
        settle();
        assert_string_equal(world.warnings, "");
        supply(mistakes[i][0], mistakes[i][1], mistakes[i][2]);
        assert_int_equal(pass(), 0);
        assert_has(world.warnings, mistakes[i][3]);
        assert_lacks(world.warnings, "hunter2");
    }
    json_object_clear(world.named);
    settle();
    assert_lacks(get(REALM, "users"), "ann");
    assert_lacks(get(REALM, "roles.yml"), "reader");
}

static void files_are_read_as_editors_save_them(void **state)
{
    (void)state;
    static const char utf16[] = "\xff\xfer\0:\0a\0n\0n\0\r\0\n";
    name_sources();
    supply("u", "users",
           "\xef\xbb\xbf"
           "ann:one\r\nbob:two");
    supply("r", "roles.yml", "\xef\xbb\xbfr:\r\n  cluster: [monitor]\r\n");
    json_object_set_new(json_object_get(world.named, "Secret n/u"), "users_roles",
                        json_string(base64_encode(arena, utf16, sizeof(utf16))));
    put("c-es-elastic-user", "elastic", "from echo\n");
    settle();
    assert_string_equal(world.warnings, "");
    assert_true(text_starts(get(REALM, "users"), "ann:one\nbob:two\n"));
    assert_true(text_starts(get(REALM, "users_roles"), "r:ann\n"));
    assert_true(text_starts(get(REALM, "roles.yml"), "r:\n"));
    assert_true(logs_in("elastic", "from echo"));
}

static void a_password_that_is_in_use_keeps_its_line_ending(void **state)
{
    (void)state;
    const char *hash = arena_string(arena, crypt("in use\n", "$2a$04$abcdefghijklmnopqrstuu"));
    name_sources();
    supply("u", "username", "ann");
    supply("u", "password", "in use\n");
    put("c-es-elastic-user", "elastic", "in use\n");
    put(REALM, "users", arena_printf(arena, "ann:%s\nelastic:%s\n", hash, hash));
    settle();
    assert_true(logs_in("ann", "in use\n"));
    assert_true(logs_in("elastic", "in use\n"));
    assert_string_equal(get("c-es-elastic-user", "elastic"), "in use\n");
}

static void a_receiver_that_has_not_consented_is_not_called_missing(void **state)
{
    (void)state;
    world.spec.monitors[MONITOR_LOGS] =
        (struct link){"far", "away", "away-es-http.far.svc", .credential = "credential"};
    settle();
    assert_has(world.warnings, "does not exist");
    world.spec.monitors[MONITOR_LOGS].refused = true;
    settle();
    assert_string_equal(world.warnings, "");
}

static void a_name_cannot_add_a_line_or_a_member_to_the_realm(void **state)
{
    (void)state;
    struct realm realm = realm_new();
    assert_false(realm_add_member(&realm, "reader:ann\nsuperuser", "ann"));
    assert_false(realm_add_member(&realm, "superuser", "ann,bob"));
    assert_int_equal(json_object_size(realm.members), 0);
    realm_free(&realm);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_collector_goes_with_monitoring),
        TEST(a_name_cannot_add_a_line_or_a_member_to_the_realm),
        TEST(a_role_goes_with_its_source_whatever_its_name),
        TEST(no_source_changes_what_drovers_users_may_do),
        TEST(a_mistake_keeps_the_last_good_content_and_names_its_line),
        TEST(files_are_read_as_editors_save_them),
        TEST(a_password_that_is_in_use_keeps_its_line_ending),
        TEST(a_receiver_that_has_not_consented_is_not_called_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
