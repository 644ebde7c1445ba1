/* The search for a Drover whose Lease is in another namespace. */
#include "operator/kube/lease.h"
#include "operator/kube/other_leases.h"
#include "tests/unit/scripted_io.h"

static struct {
    struct arena arena;
    struct io io;
    struct other_leases search;
    int cleared;
    const char *conflict;
} world;

static void on_clear(void *context)
{
    (void)context;
    world.cleared++;
}

static void on_conflict(void *context, const char *why)
{
    (void)context;
    world.conflict = arena_string(&world.arena, why);
}

static int set_up(void **state)
{
    (void)state;
    memset(&world, 0, sizeof(world));
    log_set_sink(script_log);
    world.search = (struct other_leases){
        .io = &world.io, .own_namespace = "default", .on_clear = on_clear, .on_conflict = on_conflict};
    other_leases_start(&world.search);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    other_leases_stop(&world.search);
    arena_free(&world.arena);
    return script_is_idle(&world.io) ? 0 : -1;
}

static void answer(const char *namespace, int version, const char *shares)
{
    script_await_call(&world.io);
    const char *list =
        arena_printf(&world.arena,
                     "{'items':[{'metadata':{'namespace':'%s','resourceVersion':'%d','annotations':{'" ANNOTATION_SHARES
                     "':'%s'}}}]}",
                     namespace, version, shares);
    script_reply(&world.io, 200, double_quoted(&world.arena, list));
}

static void a_lease_that_is_renewed_elsewhere_is_a_conflict(void **state)
{
    (void)state;
    answer("drover-system", 1, "pod 1 ff");
    answer("drover-system", 2, "pod 2 ff");
    assert_int_equal(world.cleared, 0);
    assert_has(text_or(world.conflict, ""), "namespace drover-system");
    assert_null(script_next_timer(&world.io));
}

static void the_lease_of_a_dead_drover_delays_the_start_until_it_lapses(void **state)
{
    (void)state;
    while (world.cleared == 0 && world.io.now_ms < 2 * (int64_t)SHARE_LAPSE_MS)
        answer("drover-system", 1, "pod 1 ff");
    assert_in_range(world.io.now_ms, SHARE_LAPSE_MS, SHARE_LAPSE_MS + 2000);
    assert_null(world.conflict);
}

static void a_drover_that_starts_later_is_a_conflict_but_our_own_lease_is_none(void **state)
{
    (void)state;
    answer("drover-system", 1, "");
    assert_int_equal(world.cleared, 1);
    answer("default", 2, "laptop 1 ff");
    answer("default", 3, "laptop 2 ff");
    assert_int_equal(world.cleared, 1);
    assert_null(world.conflict);
    answer("drover-system", 4, "pod 1 ff");
    assert_non_null(world.conflict);
}

static void nothing_starts_while_the_leases_cannot_be_listed(void **state)
{
    (void)state;
    script_await_call(&world.io);
    script_reply(&world.io, 500, "");
    script_await_call(&world.io);
    assert_null(world.conflict);
    script_reply(&world.io, HTTP_FORBIDDEN, "");
    assert_has(text_or(world.conflict, ""), "--operator-namespace");
    assert_int_equal(world.cleared, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_lease_that_is_renewed_elsewhere_is_a_conflict),
        TEST(the_lease_of_a_dead_drover_delays_the_start_until_it_lapses),
        TEST(a_drover_that_starts_later_is_a_conflict_but_our_own_lease_is_none),
        TEST(nothing_starts_while_the_leases_cannot_be_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
