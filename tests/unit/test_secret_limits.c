/* What a cluster's Secrets may cost in all, and what stays in effect past a limit. */
#include "base/buf.h"
#include "operator/pki/cert.h"
#include "operator/pki/keystore.h"
#include "operator/reconcile/tasks/secrets_task.h"
#include "operator/render/object.h"
#include "tests/unit/stored_secrets.h"

#include <crypt.h>

#define REALM "c-es-xpack-file-realm"
#define KEYSTORE "c-es-keystore-internal"
#define SALT "abcdefghijklmnopqrstuu"

/* Returns `count` copies of a text, each with its number in place of every #. */
static char *repeated(const char *text, int count)
{
    struct buf all = {0};
    for (int i = 0; i < count; i++) {
        for (const char *c = text; *c != '\0'; c++) {
            if (*c == '#')
                buf_add_number(&all, i);
            else
                buf_add_char(&all, *c);
        }
    }
    return buf_move_to(&all, arena);
}

static void set_spec(const char *json)
{
    world.spec.json = double_quoted(arena, json);
}

static void leave_unread(const char *secret)
{
    json_object_set_new(world.named, CONCAT(arena, "Secret n/", secret), json_null());
}

static void settle(void)
{
    assert_true(pass() >= 0);
    assert_true(pass() >= 0);
    assert_int_equal(pass(), 0);
}

static void name_auth(void)
{
    set_spec("{'auth':{'fileRealm':[{'secretName':'u'}],'roles':[{'secretName':'r'},{'secretName':'s'}]}}");
    supply("u", "users", "ann:one\n");
    supply("u", "users_roles", "reader:ann\nviewer:ann\n");
    supply("r", "roles.yml", "reader: {cluster: [monitor]}\n");
    supply("s", "roles.yml", "writer: {cluster: [all]}\n");
    settle();
    assert_string_equal(world.warnings, "");
}

static void expect_nothing_changes(const char *warning)
{
    assert_int_equal(pass(), 0);
    assert_has(world.warnings, warning);
}

/* It has about 30,000 values. */
static const char *role_with_aliases(const char *name)
{
    return arena_printf(arena, "%s: {metadata: {a: &a [%s], b: [%s]}}\n", name, repeated("x,", 300),
                        repeated("*a,", 100));
}

static void values_are_counted_over_all_of_spec_auth(void **state)
{
    (void)state;
    name_auth();
    supply("r", "roles.yml", role_with_aliases("reader"));
    settle();
    assert_string_equal(world.warnings, "");
    supply("s", "roles.yml", role_with_aliases("writer"));
    expect_nothing_changes("spec.auth.roles: Secret s is past a limit, so what was last read from it stays in effect: "
                           "spec.auth may have 50000");
    assert_has(get(REALM, "roles.yml"), "writer");
}

static void each_way_to_be_large_keeps_what_was_in_effect(void **state)
{
    (void)state;
    const char *const large[][4] = {
        {"u", "users", repeated("u#:h\n", 50001), "may have 50000"},
        {"u", "users_roles", CONCAT(arena, "reader:", repeated("u#,", 50001)), "may have 50000"},
        {"u", "users", repeated("a-rather-long-name-#:$2a$04$" SALT SALT "\n", 10000), "864 KiB"},
        {"u", "users_roles", repeated("eck_beat_es_a#:ann\n", 3000), "864 KiB"},
        {"s", "roles.yml",
         CONCAT(arena, "w: {description: &a ", repeated("x", 100000), ", run_as: [", repeated("*a,", 20), "]}"),
         "1 MiB of roles"},
        {"s", "roles.yml", CONCAT(arena, "w: {run_as: [", repeated("{},", 17000), "]}"), "may have 50000"},
        /* Only the JSON reader takes a surrogate pair. */
        {"s", "roles.yml",
         CONCAT(arena, "{\"w\":{\"description\":\"\\ud83d\\ude00\",\"run_as\":[", repeated("1,", 50001), "1]}}"),
         "may have 50000"},
    };
    for (size_t i = 0; i < COUNT_OF(large); i++) {
        name_auth();
        supply(large[i][0], large[i][1], large[i][2]);
        expect_nothing_changes(large[i][3]);
        assert_has(world.warnings, CONCAT(arena, "Secret ", large[i][0], " is past a limit"));
    }
}

static void an_unread_secret_keeps_its_users_and_roles(void **state)
{
    (void)state;
    name_auth();
    leave_unread("u");
    leave_unread("r");
    leave_unread("s");
    expect_nothing_changes("spec.auth.fileRealm: Secret u and those after it are not read");
    assert_has(world.warnings, "spec.auth.roles: Secret r and those after it are not read");
    assert_lacks(world.warnings, "Secret s ");
}

static void so_does_a_realm_that_has_no_record_of_its_sources(void **state)
{
    (void)state;
    name_auth();
    json_object_del(json_object_get(world.stored, REALM), "sources.json");
    leave_unread("u");
    leave_unread("s");
    settle();
    assert_has(get(REALM, "users"), "ann:one\n");
    assert_has(get(REALM, "users_roles"), "reader:ann\n");
    assert_has(get(REALM, "roles.yml"), "writer");
    assert_non_null(get("c-es-elastic-user", "elastic"));
    assert_lacks(world.warnings, "Drover's own");

    json_object_clear(world.named);
    settle();
    assert_lacks(get(REALM, "users"), "ann");
    assert_lacks(get(REALM, "roles.yml"), "writer");
}

/* Returns how many runs it took to make and store the Secrets, as the operator's jobs do. */
static int runs_needed(json_t **known)
{
    int runs = 0;
    for (bool unfinished = true; unfinished; runs++) {
        struct secrets_output out;
        world.in.known_hashes = *known;
        assert_int_equal(secrets_make(&world.in, &out, &world.err), 0);
        json_decref(*known);
        *known = json_incref(out.known_hashes);
        unfinished = out.unfinished;
        assert_int_equal(json_array_size(out.secrets) == 0, unfinished);
        size_t index;
        json_t *secret;
        json_array_foreach (out.secrets, index, secret)
            json_object_set(world.stored, json_text_at(secret, "metadata.name"), json_at(secret, "data"));
        secrets_free(&out);
    }
    return runs;
}

static const char *hash_of(const char *user)
{
    const char *line = strstr(get(REALM, "users"), CONCAT(arena, user, ":"));
    assert_non_null(line);
    return arena_copy(arena, line + strlen(user) + 1, 60);
}

static void a_run_hashes_a_few_passwords_and_only_those_that_changed(void **state)
{
    (void)state;
    set_spec(CONCAT(arena, "{'auth':{'fileRealm':[", repeated("{'secretName':'p#'},", 7), "{}]}}"));
    for (int i = 0; i < 7; i++) {
        supply(arena_printf(arena, "p%d", i), "username", arena_printf(arena, "user%d", i));
        supply(arena_printf(arena, "p%d", i), "password", "first one\r\n");
    }
    json_t *known = json_object();
    assert_int_equal(runs_needed(&known), 4);
    const char *kept = hash_of("user0");
    assert_string_equal(crypt("first one", kept), kept);
    /* The first check also finds that the line ending is not part of each password. */
    runs_needed(&known);
    assert_int_equal(runs_needed(&known), 1);

    supply("p6", "password", "second one");
    assert_int_equal(runs_needed(&known), 1);
    assert_string_equal(hash_of("user0"), kept);
    assert_string_equal(crypt("second one", hash_of("user6")), hash_of("user6"));
    json_decref(known);
}

static void a_dear_hash_is_replaced_and_not_verified(void **state)
{
    (void)state;
    name_auth();
    supply("u", "users", CONCAT(arena, "ann:", crypt("her password", "$2a$11$" SALT), "\n"));
    settle();
    assert_true(text_starts(hash_of("ann"), "$2a$11$"));
    supply("u", "username", "ann");
    supply("u", "password", "her password");
    settle();
    assert_true(text_starts(hash_of("ann"), "$2a$10$"));
}

static void an_ignored_key_and_an_undefined_role_are_named(void **state)
{
    (void)state;
    name_auth();
    supply("u", "roles.yml", "auditor: {cluster: [monitor]}\n");
    supply("u", "users_roles", "auditor:ann\n");
    settle();
    assert_has(world.warnings,
               "the key roles.yml of Secret u is ignored. It counts only in a Secret under spec.auth.roles");
    assert_has(world.warnings, "Secret u uses the role auditor");

    set_spec("{'auth':{'fileRealm':[{'secretName':'u'}],'roles':[{'secretName':'u'}]}}");
    settle();
    assert_string_equal(world.warnings, "");

    set_spec("{'auth':{'fileRealm':[{'secretName':'p'}]}}");
    supply("p", "username",
           "\xef\xbb\xbf"
           "bob\r\n");
    supply("p", "password", "his password");
    supply("p", "role", "viewer");
    supply("p", "roles", "viewer,\r\neditor\r\n");
    settle();
    assert_string_equal(world.warnings, "spec.auth: the key role of Secret p is ignored");
    assert_has(get(REALM, "users_roles"), "viewer:bob\neditor:bob\n");
}

/* Returns that many CAs. All have one key, which is quicker. */
static const char *new_cas(int count, const char *name)
{
    struct buf text = {0};
    struct cert_request request = {.common_name = name, .unit = "x", .key = cert_key_new(), .now_ms = START_MS};
    for (int i = 0; i < count; i++) {
        X509 *cert = cert_issue(&request, &world.err);
        buf_add_text(&text, cert_text(arena, cert));
        X509_free(cert);
    }
    EVP_PKEY_free(request.key);
    return buf_move_to(&text, arena);
}

/* A long name makes a certificate of about 24 KiB. */
static const char *large_cas(int count)
{
    return new_cas(count, repeated("x", 9000));
}

static void grant(const char *secret, const char *key, const char *text)
{
    render_object_set_encoded(json_make_path(world.credentials, secret), key, text);
}

static bool is_trusted(const char *cas)
{
    return strstr(get(NODES, "ca.crt"), cas) != NULL;
}

static void a_guest_with_too_many_cas_is_left_out(void **state)
{
    (void)state;
    const char *modest = new_cas(1, "modest");
    grant("first", "ca.crt", large_cas(24));
    grant("modest", "ca.crt", modest);
    grant("second", "ca.crt", large_cas(24));
    settle();
    assert_true(is_trusted(modest));
    assert_true(strlen(get(NODES, "ca.crt")) < 2000);
    assert_has(world.warnings, "Secret first has CAs that are not trusted, because it may have 64 KiB");
    assert_has(world.warnings, "Secret second has CAs");
}

static void trust_that_was_given_stays_until_it_is_withdrawn(void **state)
{
    (void)state;
    const char *large = large_cas(24);
    settle();
    put(NODES, "ca.crt", CONCAT(arena, get(NODES, "ca.crt"), large));
    grant("old", "ca.crt", large);
    assert_int_equal(pass(), 0);
    assert_string_equal(world.warnings, "");
    grant("old", "ca.crt", CONCAT(arena, large, large_cas(1)));
    expect_nothing_changes("Secret old has CAs that are not trusted");
    json_object_clear(world.credentials);
    settle();
    assert_false(is_trusted(large));
}

static void many_guests_leave_room_for_an_ordinary_one(void **state)
{
    (void)state;
    for (int i = 0; i < 24; i++)
        grant(arena_printf(arena, "g%d", i), "ca.crt", large_cas(2));
    settle();
    assert_has(world.warnings, "all sources together may have 384 KiB");
    const char *modest = new_cas(1, "modest");
    grant("modest", "ca.crt", modest);
    settle();
    assert_true(is_trusted(modest));
}

static void a_guest_with_too_many_cas_sends_none(void **state)
{
    (void)state;
    const char *credential = "far-es-transport-for.n.c";
    *LIST_ADD(arena, world.spec.remotes) = (struct remote){.link = {"n", "far", .credential = credential}};
    supply("far-es-transport-certs-public", "ca.crt", new_cas(1, "far"));
    settle();
    assert_non_null(get(credential, "ca.crt"));
    json_object_del(world.stored, credential);
    supply("mine", "ca.crt", CONCAT(arena, get("c-es-transport-ca-internal", "tls.crt"), large_cas(3)));
    supply("mine", "ca.key", get("c-es-transport-ca-internal", "tls.key"));
    set_spec("{'transport':{'tls':{'certificate':{'secretName':'mine'}}}}");
    settle();
    assert_null(get(credential, "ca.crt"));
    assert_has(world.warnings, "so remote clusters get none of the new ones");
}

static void trust_ends_with_consent_while_a_remote_is_unread(void **state)
{
    (void)state;
    const char *guest = new_cas(1, "guest");
    *LIST_ADD(arena, world.spec.remotes) = (struct remote){.link = {"n", "far", .credential = "far-for.n.c"}};
    grant("guest", "ca.crt", guest);
    settle();
    assert_true(is_trusted(guest));
    leave_unread("far-es-transport-certs-public");
    json_object_clear(world.credentials);
    settle();
    assert_false(is_trusted(guest));
    assert_has(world.warnings, "far-es-transport-certs-public is too large to be read");
}

static void large_credentials_push_out_no_other(void **state)
{
    (void)state;
    const char *cas = large_cas(1);
    grant("z", "ca.crt", cas);
    settle();
    struct object objects[4] = {0};
    for (int i = 0; i < 4; i++) {
        const char *name = i < 3 ? arena_printf(arena, "a%d", i) : "z";
        if (i < 3)
            grant(name, "ca.crt", repeated("x", 600000));
        objects[i] = (struct object){.kind = KIND_CREDENTIAL,
                                     .name = name,
                                     .standing = CREDENTIAL_VALID,
                                     .content = json_print(arena, json_object_get(world.credentials, name)),
                                     .next = i < 3 ? &objects[i + 1] : NULL};
    }
    json_object_update_new(world.credentials,
                           secrets_task_credentials(&(struct cache){.objects[KIND_CREDENTIAL] = objects}));
    settle();
    assert_true(is_trusted(cas));
}

static void lose_record_of_sources(void)
{
    set_spec("{'auth':{'fileRealm':[{'secretName':'x'},{'secretName':'y'}]}}");
    supply("x", "users", "ann:one\n");
    supply("x", "users_roles", "editor:ann\n");
    supply("y", "users_roles", "viewer:ann\n");
    grant("guest", "name", "far.g.monitoring");
    grant("guest", "passwordHash", "hash");
    grant("guest", "userRoles", "remote_monitoring_agent,eck_stack_mon_user_role");
    settle();
    assert_has(get(REALM, "users"), "far.g.monitoring");
    json_object_del(json_object_get(world.stored, REALM), "sources.json");
    json_object_clear(world.credentials);
    leave_unread("y");
    settle();
}

static void without_a_record_the_roles_of_another_secrets_users_stay(void **state)
{
    (void)state;
    lose_record_of_sources();
    assert_has(get(REALM, "users_roles"), "viewer:ann\n");
    supply("x", "users_roles", "other:ann\n");
    settle();
    assert_has(get(REALM, "users_roles"), "viewer:ann\n");
    assert_lacks(get(REALM, "users_roles"), "editor");
}

static void without_a_record_a_login_still_ends_with_consent(void **state)
{
    (void)state;
    lose_record_of_sources();
    assert_lacks(get(REALM, "users"), "far.g.monitoring");
}

static void a_beat_keeps_its_config_while_its_host_is_unread(void **state)
{
    (void)state;
    world.spec.monitors[MONITOR_LOGS] = (struct link){"n", "far", .host = "far.n.svc", .credential = "far-for.n.c"};
    supply("far-es-transport-certs-public", "ca.crt", "one");
    supply("far-es-http-certs-public", "ca.crt", "two");
    assert_true(pass() > 0);
    leave_unread("far-es-http-certs-public");
    expect_nothing_changes("Secret n/far-es-http-certs-public is too large");
}

static void a_damaged_or_windows_bundle_hides_no_other_ca(void **state)
{
    (void)state;
    const char *ca = new_cas(1, "windows");
    struct buf saved = {0};
    buf_add_text(&saved, "\xef\xbb\xbf");
    for (const char *c = ca; *c != '\0'; c++)
        buf_printf(&saved, *c == '\n' ? "\r%c" : "%c", *c);
    grant("a", "ca.crt", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
    grant("b", "ca.crt", buf_move_to(&saved, arena));
    settle();
    assert_true(is_trusted(ca));
}

static void a_login_that_does_not_fit_is_left_out(void **state)
{
    (void)state;
    grant("z", "name", "kibana");
    grant("z", "passwordHash", "hash");
    settle();
    json_t *first = json_incref(json_object_get(world.credentials, "z"));
    json_object_clear(world.credentials);
    grant("huge", "name", "huge");
    grant("huge", "passwordHash", repeated("x", 600000));
    for (int i = 0; i < 200; i++) {
        grant(arena_printf(arena, "g%d", i), "name", arena_printf(arena, "guest%d", i));
        grant(arena_printf(arena, "g%d", i), "passwordHash", repeated("x", 8000));
    }
    json_object_set_new(world.credentials, "z", first);
    settle();
    assert_has(get(REALM, "users"), "kibana:hash");
    assert_has(world.warnings, "Secret huge lets nobody in, because it is too large");
    assert_has(world.warnings, "may take 128 KiB in all");
    assert_has(world.warnings, "There are more warnings");
}

static uint64_t revision(void)
{
    keystore_mix(&world.spec, &world.in, &(revision_list){0});
    return world.spec.groups.items[0].revision;
}

static uint64_t name_settings(void)
{
    world.spec.secure_settings = true;
    set_spec("{'secureSettings':[{'secretName':'a'},{'secretName':'b'}]}");
    *LIST_ADD(arena, world.spec.groups) = (struct group){.name = "a", .written_revision = 1001};
    supply("a", "one", "first");
    supply("a", "two", "hidden");
    supply("b", "two", "second");
    revision();
    settle();
    return revision();
}

static void secure_settings_past_a_limit_stay_as_they_were(void **state)
{
    (void)state;
    uint64_t before = name_settings();
    leave_unread("b");
    expect_nothing_changes("spec.secureSettings: Secret b and those after it are not read");
    assert_int_equal(revision(), before);
    supply("a", "one", repeated("x", 500000));
    supply("b", "two", repeated("x", 600000));
    expect_nothing_changes("more than the 1 MiB that one Secret holds. The largest part is from Secret b");
    assert_int_equal(revision(), before);
}

static void an_emptied_secret_restarts_nothing(void **state)
{
    (void)state;
    uint64_t before = name_settings();
    json_object_clear(json_object_get(world.named, "Secret n/a"));
    expect_nothing_changes("spec.secureSettings: Secret a is empty, so no setting is dropped");
    assert_int_equal(revision(), before);
    set_spec("{'secureSettings':[{'secretName':'b'}]}");
    settle();
    assert_null(get(KEYSTORE, "one"));
    assert_int_not_equal(revision(), before);
}

static void a_secret_that_was_always_empty_holds_on_to_nothing(void **state)
{
    (void)state;
    uint64_t before = name_settings();
    json_object_set_new(world.named, "Secret n/spare", json_object());
    set_spec("{'secureSettings':[{'secretName':'a'},{'secretName':'b'},{'secretName':'spare'}]}");
    settle();
    assert_int_equal(revision(), before);
    json_object_del(json_object_get(world.named, "Secret n/a"), "one");
    settle();
    assert_null(get(KEYSTORE, "one"));
    assert_string_equal(world.warnings, "");
}

static void a_beat_keeps_its_config_past_a_limit(void **state)
{
    (void)state;
    world.spec.monitors[MONITOR_LOGS] = world.spec.monitors[MONITOR_METRICS] = (struct link){.secret = "m"};
    supply("m", "url", "https://example.com");
    settle();
    supply("m", "ca.crt", repeated("x", 600000));
    expect_nothing_changes("spec.monitoring: Secret m has more than 480 KiB");
    leave_unread("m");
    expect_nothing_changes("spec.monitoring: Secret m and those after it are not read");
}

static void certificates_keep_their_names_past_a_limit(void **state)
{
    (void)state;
    const char *start = "{'transport':{'tls':{'subjectAltNames':[";
    set_spec(CONCAT(arena, start, repeated("{'dns':'n#.example.com'},", 1000), "{}]}}}"));
    settle();
    assert_true(trusts(get(NODES, "ca.crt"), NODES, "n999.example.com"));
    set_spec(CONCAT(arena, start, repeated("{'dns':'n#.example.com'},", 2000), "{}]}}}"));
    expect_nothing_changes("spec.transport.tls.subjectAltNames: has more than 32 KiB of names");
    for (int i = 0; i < 31; i++)
        add_set(arena_printf(arena, "g%d", i));
    assert_true(pass() > 0);
    assert_has(world.warnings, "has more than 16 KiB of names");
}

static void a_ca_with_too_many_certificates_is_not_used(void **state)
{
    (void)state;
    settle();
    supply("mine", "ca.crt", large_cas(24));
    set_spec("{'transport':{'tls':{'certificate':{'secretName':'mine'}}}}");
    expect_nothing_changes("Secret mine is not used, because its ca.crt has more than 384 KiB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_are_counted_over_all_of_spec_auth),
        TEST(each_way_to_be_large_keeps_what_was_in_effect),
        TEST(an_unread_secret_keeps_its_users_and_roles),
        TEST(so_does_a_realm_that_has_no_record_of_its_sources),
        TEST(a_run_hashes_a_few_passwords_and_only_those_that_changed),
        TEST(a_dear_hash_is_replaced_and_not_verified),
        TEST(an_ignored_key_and_an_undefined_role_are_named),
        TEST(a_guest_with_too_many_cas_is_left_out),
        TEST(trust_that_was_given_stays_until_it_is_withdrawn),
        TEST(many_guests_leave_room_for_an_ordinary_one),
        TEST(a_guest_with_too_many_cas_sends_none),
        TEST(trust_ends_with_consent_while_a_remote_is_unread),
        TEST(large_credentials_push_out_no_other),
        TEST(without_a_record_the_roles_of_another_secrets_users_stay),
        TEST(without_a_record_a_login_still_ends_with_consent),
        TEST(a_beat_keeps_its_config_while_its_host_is_unread),
        TEST(a_damaged_or_windows_bundle_hides_no_other_ca),
        TEST(a_login_that_does_not_fit_is_left_out),
        TEST(secure_settings_past_a_limit_stay_as_they_were),
        TEST(an_emptied_secret_restarts_nothing),
        TEST(a_secret_that_was_always_empty_holds_on_to_nothing),
        TEST(a_beat_keeps_its_config_past_a_limit),
        TEST(certificates_keep_their_names_past_a_limit),
        TEST(a_ca_with_too_many_certificates_is_not_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
