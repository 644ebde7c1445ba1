/* How the secure settings enter a group's revision. */
#include "operator/pki/keystore.h"
#include "tests/unit/stored_secrets.h"

#define KEYSTORE "c-es-keystore-internal"
/* What release 0.1 mixed in for the setting a.b=first: the start of the SHA-256 of "n/c a.b Zmlyc3Q=". */
#define UNKEYED_DIGEST UINT32_C(0xd0d12fa2)

static struct group *begin(void)
{
    world.spec.secure_settings = true;
    world.spec.json = "{\"secureSettings\":[{\"secretName\":\"all\"}]}";
    supply("all", "a.b", "first");
    struct group *group = LIST_ADD(arena, world.spec.groups);
    *group = (struct group){.name = "a", .written_revision = 1001};
    return group;
}

/* The revision that the operator wants for pods that run this one, or 0 for no pods. Storing the Secrets must not
 * change it, or the pods would restart twice. */
static uint64_t wanted_after(uint64_t running)
{
    revision_list in_use = {&running, running != 0, 0};
    keystore_mix(&world.spec, &world.in, &in_use);
    uint64_t wanted = world.spec.groups.items[0].revision;
    assert_true(pass() >= 0);
    keystore_mix(&world.spec, &world.in, &in_use);
    assert_int_equal(world.spec.groups.items[0].revision, wanted);
    return wanted;
}

static void only_a_setting_that_cannot_be_reloaded_restarts_nodes(void **state)
{
    (void)state;
    begin();
    uint64_t first = wanted_after(0);
    supply("all", "s3.client.x.secret_key", "reloaded");
    assert_int_equal(wanted_after(first), first);
    json_object_del(world.named, "Secret n/all");
    assert_int_equal(wanted_after(first), first);
    supply("all", "a.b", "second");
    uint64_t second = wanted_after(first);
    assert_int_not_equal(second, first);
    supply("all", "a.b", "first");
    assert_int_equal(wanted_after(second), first);
}

static void a_revision_tells_nothing_about_the_values_without_the_key(void **state)
{
    (void)state;
    begin();
    uint64_t firsts[2];
    uint64_t seconds[2];
    for (int i = 0; i < 2; i++) {
        json_object_del(world.stored, KEYSTORE);
        supply("all", "a.b", i == 0 ? "first" : "another");
        firsts[i] = wanted_after(0);
        supply("all", "a.b", "second");
        seconds[i] = wanted_after(firsts[i]);
    }
    assert_int_equal(firsts[0], firsts[1]);
    assert_int_not_equal(seconds[0], seconds[1]);
}

static void a_revision_of_release_0_1_stays_until_the_groups_next_change(void **state)
{
    (void)state;
    struct group *group = begin();
    put(KEYSTORE, "a.b", "first");
    uint64_t old = hash_number(group->written_revision, UNKEYED_DIGEST) | 1;
    assert_int_equal(wanted_after(old), old);
    group->written_revision = 2001;
    uint64_t next = wanted_after(old);
    assert_int_not_equal(next, old);
    assert_int_not_equal(next, hash_number(group->written_revision, UNKEYED_DIGEST) | 1);
}

static void losing_the_key_restarts_nothing(void **state)
{
    (void)state;
    begin();
    uint64_t first = wanted_after(0);
    supply("all", "a.b", "second");
    uint64_t second = wanted_after(first);
    json_object_del(world.stored, KEYSTORE);
    assert_int_equal(wanted_after(second), second);
    supply("all", "a.b", "third");
    assert_int_not_equal(wanted_after(second), second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(only_a_setting_that_cannot_be_reloaded_restarts_nodes),
        TEST(a_revision_tells_nothing_about_the_values_without_the_key),
        TEST(a_revision_of_release_0_1_stays_until_the_groups_next_change),
        TEST(losing_the_key_restarts_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
