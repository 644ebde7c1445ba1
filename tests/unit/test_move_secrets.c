/* The passwords and certificates that the target of a move takes over. */
#include "tests/unit/stored_secrets.h"

#define OLD_PUBLIC "c-es-http-certs-public"

static char *old_ca, *old_transport_ca, *old_password, *old_cert, *old_key;

/* Makes the Secrets of the cluster there/c, and leaves an empty namespace for the target. */
static void create_source(void)
{
    world.spec.namespace = "there";
    assert_true(pass() > 0);
    old_ca = get(OLD_PUBLIC, "ca.crt");
    old_password = get("c-es-elastic-user", "elastic");
    old_transport_ca = get(NODES, "ca.crt");
    old_cert = get(NODES, "tls.crt");
    old_key = get(NODES, "tls.key");
    const char *name;
    json_t *data;
    json_object_foreach (world.stored, name, data)
        json_object_set(world.named, arena_printf(arena, "Secret there/%s", name), data);
    json_object_clear(world.stored);
    world.spec.namespace = "n";
}

static void clients_of_the_old_service_keep_their_password_and_ca(void **state)
{
    (void)state;
    create_source();
    world.spec.lineage = (struct lineage){"c", "there", "c", .source = "there/c", .copies_secrets = true};
    assert_true(pass() > 0);
    assert_string_equal(get("c-es-elastic-user", "elastic"), old_password);
    assert_true(trusts(old_ca, HTTP, "c-es-http.there.svc"));
    assert_true(trusts(old_ca, HTTP, "c-es-http.n.svc"));
    assert_true(trusts(old_transport_ca, NODES, "c-es-transport.n.svc"));

    const char *nodes = get(NODES, "tls.crt");
    world.spec.lineage.copies_secrets = false;
    world.spec.lineage.source = NULL;
    json_object_clear(world.named);
    assert_true(pass() >= 0);
    assert_string_equal(get("c-es-elastic-user", "elastic"), old_password);
    assert_string_equal(get(NODES, "tls.crt"), nodes);
    assert_true(trusts(old_ca, HTTP, "c-es-http.n.svc"));
}

static void nothing_new_is_made_while_the_sources_secrets_cannot_be_read(void **state)
{
    (void)state;
    world.spec.lineage = (struct lineage){.source = "there/c", .copies_secrets = true};
    assert_int_equal(pass(), -1);
    assert_has(world.err.message, "Cannot read the Secret of Elasticsearch there/c");
    assert_int_equal(json_object_size(world.stored), 0);
}

static void nodes_show_the_seeds_certificate_until_the_move_has_ended(void **state)
{
    (void)state;
    create_source();
    world.spec.join = &(struct join_spec){.secret = "old"};
    world.spec.lineage.uses_seed_secret = true;
    supply("old", "password", "typed by hand\r\n");
    supply("old", "ca.crt", old_transport_ca);
    supply("old", "tls.crt", old_cert);
    assert_int_equal(pass(), -1);
    assert_has(world.err.message, "spec.join.secretName");

    supply("old", "tls.key", old_key);
    assert_true(pass() > 0);
    assert_string_equal(get("c-es-elastic-user", "elastic"), "typed by hand");
    assert_string_equal(get(NODES, "tls.crt"), old_cert);
    assert_has(get(NODES, "ca.crt"), old_transport_ca);

    /* The nodes must go on trusting each other while they change over to Drover's CA. */
    world.spec.lineage.uses_seed_secret = false;
    world.spec.join = NULL;
    assert_true(pass() >= 0);
    assert_has(get(NODES, "ca.crt"), old_transport_ca);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(clients_of_the_old_service_keep_their_password_and_ca),
        TEST(nothing_new_is_made_while_the_sources_secrets_cannot_be_read),
        TEST(nodes_show_the_seeds_certificate_until_the_move_has_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
