/* Who may name whom across namespaces. */
#include "budget/tasks/tenants.h"
#include "crd/names.h"
#include "crd/read.h"
#include "tests/unit/check.h"

static struct arena arena;
static LIST(struct spec *) specs;

static struct spec *resource_at(const struct site *site, const char *namespace, const char *allowed, const char *fields)
{
    json_t *json = json_reparse(arena_printf(
        &arena,
        "{\"metadata\":{\"name\":\"x\",\"namespace\":\"%s\",\"annotations\":{\"" ANNOTATION_ALLOW_REFS "\":\"%s\"}},"
        "\"spec\":{%s\"version\":\"8.19.0\",\"nodeSets\":[{\"name\":\"a\",\"count\":1}]}}",
        namespace, allowed, fields));
    struct spec *spec = spec_read_at(json, site, NULL);
    *LIST_ADD(&arena, specs) = spec;
    json_decref(json);
    return spec;
}

static struct spec *resource(const char *namespace, const char *allowed, const char *fields)
{
    return resource_at(&(struct site){0}, namespace, allowed, fields);
}

static int release(void **state)
{
    (void)state;
    EACH (spec, specs)
        spec_free(*spec);
    arena_free(&arena);
    specs = (__typeof__(specs)){0};
    return 0;
}

static void only_listed_namespaces_are_allowed(void **state)
{
    (void)state;
    assert_true(tenants_allow(resource("host", "", ""), "host"));
    assert_false(tenants_allow(resource("host", "", ""), "guest"));
    assert_false(tenants_allow(resource("host", "guests,my-guest", ""), "guest"));
    assert_true(tenants_allow(resource("host", " other, guest\\r\\n", ""), "guest"));
    assert_true(tenants_allow(resource("host", "*", ""), "guest"));
    assert_false(tenants_allow(NULL, "guest"));
    assert_false(tenants_allow(resource_at(&(struct site){.same_namespace_links = true}, "host", "*", ""), "guest"));
}

static void a_pattern_is_refused_and_allows_nobody(void **state)
{
    (void)state;
    const struct spec *host = resource("host", "team-*,guest", "");
    assert_false(host->valid);
    assert_true(text_ends(host->findings.items[0].message, "team-*"));
    assert_false(tenants_allow(host, "team-a"));
    assert_true(tenants_allow(host, "guest"));
}

static void a_credential_is_wanted_only_for_the_reference_that_made_it(void **state)
{
    (void)state;
    const char *field =
        "\"remoteClusters\":[{\"name\":\"r\",\"elasticsearchRef\":{\"name\":\"x\",\"namespace\":\"host\"}}],";
    const struct spec *host = resource("host", "*", "");
    struct spec *guest = resource("guest", "", field);
    assert_true(tenants_want_credential(&arena, guest, host, "x-es-transport-for.guest.x"));
    assert_false(tenants_want_credential(&arena, guest, host, "x-es-http-for.guest.x"));
    assert_false(tenants_want_credential(&arena, guest, resource("other", "*", ""), "x-es-transport-for.guest.x"));
    assert_false(tenants_want_credential(&arena, resource("guest", "", ""), host, "x-es-transport-for.guest.x"));
    assert_false(tenants_want_credential(&arena, NULL, host, "x-es-transport-for.guest.x"));
}

static void a_credential_names_its_guest(void **state)
{
    (void)state;
    const char *namespace;
    const char *name;
    assert_true(
        name_read_credential(&arena, name_of_credential(&arena, "x", "http", "team", "logs"), "x", &namespace, &name));
    assert_string_equal(namespace, "team");
    assert_string_equal(name, "logs");
    assert_false(name_read_credential(&arena, "kibana-user", "x", &namespace, &name));
    assert_false(name_read_credential(&arena, "x-es-http-for.team", "x", &namespace, &name));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(only_listed_namespaces_are_allowed, release),
        cmocka_unit_test_teardown(a_pattern_is_refused_and_allows_nobody, release),
        cmocka_unit_test_teardown(a_credential_is_wanted_only_for_the_reference_that_made_it, release),
        cmocka_unit_test_teardown(a_credential_names_its_guest, release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
