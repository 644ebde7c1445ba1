/* What Drover writes to OpenSearch's security index, given the realm Secret and what the engine lists. */
#include "operator/pki/opensearch_users.h"
#include "operator/render/object.h"
#include "tests/unit/stored_secrets.h"

static struct {
    json_t *users, *roles;
    const char *uuid, *problems;
    bool passwords_changed;
} engine;

static void given(const char *users, const char *roles)
{
    world.spec.distribution = DISTRIBUTION_OPENSEARCH;
    world.spec.json = double_quoted(arena, "{'auth':{'fileRealm':[{'secretName':'u'}],'roles':[{'secretName':'r'}]}}");
    supply("u", "username", "ann");
    supply("u", "password", "let me in");
    supply("u", "roles", "reader");
    supply("r", "roles.yml", "_meta: {type: roles}\nreader: {reserved: true, cluster_permissions: [cluster_monitor]}");
    json_decref(engine.users);
    json_decref(engine.roles);
    engine.users = json_reparse(double_quoted(arena, users));
    engine.roles = json_reparse(double_quoted(arena, roles));
    engine.uuid = "ours";
    engine.passwords_changed = false;
}

/* Carries out both plans. Returns the names written, with a minus before those deleted. */
static const char *sync_index(void)
{
    names done = {0};
    names problems = {0};
    assert_true(pass() >= 0);
    struct security_json json =
        opensearch_users_open(arena, json_print(arena, json_object_get(world.stored, "c-es-xpack-file-realm")));
    json.users = json_incref(engine.users);
    json.roles = json_incref(engine.roles);
    for (int round = 0; round < 2; round++) {
        struct security_facts facts = opensearch_users_facts(arena, &json);
        facts.recorded_uuid = "ours";
        facts.engine_uuid = engine.uuid;
        facts.passwords_changed = engine.passwords_changed;
        struct security_plan plan = (round == 0 ? security_plan_first : security_plan_second)(arena, &facts);
        EACH (write, plan.writes) {
            const char *body = opensearch_users_body(arena, &json, write);
            json_t *entries = write->is_role ? engine.roles : engine.users;
            json_object_del(entries, write->name);
            json_object_set_new(entries, write->name, json_reparse(body));
            *LIST_ADD(arena, done) = arena_printf(arena, "%s%s", body != NULL ? "" : "-", write->name);
        }
        EACH (problem, plan.problems)
            *LIST_ADD(arena, problems) = *problem;
    }
    opensearch_users_close(&json);
    engine.problems = names_join(arena, &problems, "; ");
    return names_join(arena, &done, " ");
}

static const char *user(const char *name)
{
    return json_print(arena, json_object_get(engine.users, name));
}

static void the_specs_users_and_roles_are_written_once_and_go_with_their_source(void **state)
{
    (void)state;
    given("{'elastic':{}, 'bob':{}}", "{'bobs':{}}");
    assert_string_equal(sync_index(), "elastic-internal elastic-internal-probe elastic reader ann");
    assert_has(user("ann"), "[\"reader\"]");
    assert_lacks(json_print(arena, engine.roles), "reserved");
    assert_string_equal(sync_index(), "");
    supply("u", "password", "another one");
    assert_string_equal(sync_index(), "ann");
    world.spec.json = "{}";
    assert_string_equal(sync_index(), "-ann -reader");
    assert_string_equal(engine.problems, "");
}

static void what_people_added_is_left_alone(void **state)
{
    (void)state;
    given("{'elastic':{'backend_roles':['ops'],'attributes':{'team':'a'}}, 'ann':{}}", "{'reader':{}}");
    assert_string_equal(sync_index(), "elastic-internal elastic-internal-probe elastic");
    assert_has(engine.problems, "The user ann is skipped");
    assert_has(engine.problems, "The role reader is skipped");
    assert_has(user("elastic"), "[\"ops\"]");
    assert_has(user("elastic"), "\"team\":\"a\"");
}

static void a_persons_duplicate_of_a_managed_user_or_role_is_theirs(void **state)
{
    (void)state;
    given("{}", "{}");
    sync_index();
    json_object_set(engine.users, "ann-copy", json_object_get(engine.users, "ann"));
    json_object_set(engine.roles, "reader-copy", json_object_get(engine.roles, "reader"));
    assert_string_equal(sync_index(), "");
}

static void a_user_gets_only_the_roles_that_exist(void **state)
{
    (void)state;
    given("{}", "{'all_access':{}}");
    supply("u", "roles", "superuser,misspelt");
    sync_index();
    assert_has(user("ann"), "[\"all_access\"]");
    assert_has(engine.problems, "lacks the role misspelt");
}

static void elastic_can_be_disabled_or_defined(void **state)
{
    (void)state;
    given("{'elastic':{}}", "{}");
    world.spec.json = double_quoted(arena, "{'auth':{'disableElasticUser':true}}");
    assert_string_equal(sync_index(), "elastic-internal elastic-internal-probe -elastic");
    given("{'elastic':{}}", "{}");
    supply("u", "username", "elastic");
    assert_string_equal(sync_index(), "elastic-internal elastic-internal-probe reader elastic");
    assert_has(user("elastic"), "[\"reader\"]");
}

static void a_change_of_passwords_is_written_whatever_the_marks_say(void **state)
{
    (void)state;
    given("{}", "{}");
    sync_index();
    engine.passwords_changed = true;
    assert_string_equal(sync_index(), "elastic-internal elastic-internal-probe elastic");
}

static void nothing_is_written_to_another_cluster(void **state)
{
    (void)state;
    given("{}", "{}");
    engine.uuid = "theirs";
    assert_string_equal(sync_index(), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_specs_users_and_roles_are_written_once_and_go_with_their_source),
        TEST(what_people_added_is_left_alone),
        TEST(a_persons_duplicate_of_a_managed_user_or_role_is_theirs),
        TEST(a_user_gets_only_the_roles_that_exist),
        TEST(elastic_can_be_disabled_or_defined),
        TEST(a_change_of_passwords_is_written_whatever_the_marks_say),
        TEST(nothing_is_written_to_another_cluster),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
