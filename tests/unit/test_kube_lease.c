/* The Lease and its table of shares, against a scripted API server and clock. */
#include "base/buf.h"
#include "base/json.h"
#include "operator/kube/lease.h"
#include "tests/unit/check.h"
#include "tests/unit/scripted_io.h"

#define LEASES "/apis/coordination.k8s.io/v1/namespaces/ns/leases"

static struct io io;
static struct lease lease;
static struct arena arena;
static struct buf trace; /* what the owner was told */

static void on_change(void *context)
{
    buf_add_text(context, lease.buckets != 0 ? "held;" : "lost;");
}

static void on_released(void *context)
{
    buf_add_text(context, "released;");
}

/* A field of the open call's body, as JSON. */
static const char *sent(const char *path)
{
    json_t *body = json_reparse(script_request(&io).body);
    const char *text = json_print(&arena, json_at(body, path));
    json_decref(body);
    return text_or(text, "absent");
}

#define expect_call(verb, target)                                                                                      \
    do {                                                                                                               \
        assert_string_equal(script_request(&io).method, verb);                                                         \
        assert_string_equal(script_request(&io).path, target);                                                         \
    } while (0)

static const char *sent_table(void)
{
    json_t *body = json_reparse(script_request(&io).body);
    const char *table = arena_string(&arena, json_text_of(json_at(body, "metadata.annotations"), ANNOTATION_SHARES));
    json_decref(body);
    return table;
}

/* Its time is long past, which must not matter. */
static void reply_record(int version, const char *table)
{
    json_t *record =
        json_pack("{s{so s{ss}} s{ss}}", "metadata", "resourceVersion", json_sprintf("%d", version), "annotations",
                  ANNOTATION_SHARES, table, "spec", "renewTime", "2001-01-01T00:00:00.000000Z");
    script_reply(&io, 200, json_print(&arena, record));
    json_decref(record);
}

static void accept_write(int version)
{
    reply_record(version, sent_table());
}

#define ALL "ffffffffffffffff"

static int start_reading(void **state)
{
    (void)state;
    io = (struct io){0};
    script_warnings.count = 0;
    lease = (struct lease){
        .io = &io, .namespace = "ns", .name = "drover", .identity = "me", .on_change = on_change, .context = &trace};
    lease_start(&lease);
    script_await_call(&io);
    return 0;
}

static void find_no_lease(void)
{
    for (int looks = 0; text_equal(script_request(&io).method, "GET"); looks++) {
        script_reply(&io, 404, "");
        assert_int_equal(io.call != NULL, looks == 3);
        if (io.call == NULL)
            script_await_call(&io);
    }
}

static int start_holding(void **state)
{
    start_reading(state);
    lease.misses = 3; /* as find_no_lease(), with the clock left at 0 */
    script_reply(&io, 404, "");
    accept_write(5);
    lease_use(&lease, lease.buckets);
    buf_free(&trace);
    return lease.buckets == ALL_BUCKETS ? 0 : -1;
}

static int stop(void **state)
{
    (void)state;
    lease_stop(&lease);
    buf_free(&trace);
    arena_free(&arena);
    return script_is_idle(&io) ? 0 : -1;
}

static void a_missing_lease_is_created(void **state)
{
    (void)state;
    expect_call("GET", LEASES "/drover");
    script_advance(&io, 250);
    find_no_lease();
    expect_call("POST", LEASES);
    assert_string_equal(sent_table(), "me 3250 " ALL "\n");
    assert_true(lease.buckets == 0);

    script_advance(&io, 3000);
    accept_write(5);
    assert_string_equal(buf_text(&trace), "held;");
    assert_true(lease.answered);
    assert_int_equal(lease.deadline_ms, 3250 + 10000); /* from the request, not from its reply */
}

static void losing_the_race_to_create_is_quiet(void **state)
{
    (void)state;
    find_no_lease();
    script_reply(&io, 409, "");
    script_await_call(&io);
    expect_call("GET", LEASES "/drover");
    assert_string_equal(buf_text(&trace), "");
    assert_int_equal(script_warnings.count, 0);
}

static void a_refusal_is_logged_once_and_claims_nothing(void **state)
{
    (void)state;
    while (io.now_ms < 60000) {
        expect_call("GET", LEASES "/drover");
        script_reply(&io, 403, "{\"message\":\"leases is forbidden\"}");
        assert_true(script_await_call(&io) > 0);
    }
    assert_false(lease.answered);
    assert_int_equal(script_warnings.count, 1);
    assert_has(script_warnings.last, "leases is forbidden");
}

static void each_renewal_carries_the_last_version_and_moves_the_deadline(void **state)
{
    (void)state;
    for (int version = 5; version < 25; version++) {
        assert_int_equal(script_await_call(&io), 2000);
        expect_call("PUT", LEASES "/drover");
        assert_string_equal(sent("metadata.resourceVersion"), arena_printf(&arena, "\"%d\"", version));
        accept_write(version + 1);
        assert_int_equal(lease.deadline_ms, io.now_ms + 10000);
    }
    assert_string_equal(buf_text(&trace), "");
}

static void a_renewal_whose_reply_was_lost_does_not_cost_the_lease(void **state)
{
    (void)state;
    script_await_call(&io);
    const char *table = sent_table();
    script_reply(&io, 0, "");
    script_await_call(&io);
    expect_call("GET", LEASES "/drover");
    reply_record(6, table);
    assert_int_equal(lease.deadline_ms, 10000); /* reading renews nothing */
    assert_string_equal(sent("metadata.resourceVersion"), "\"6\"");
    accept_write(7);
    assert_true(lease.deadline_ms > 10000);
    assert_string_equal(buf_text(&trace), "");
}

static void an_outage_ends_the_lease_at_its_deadline(void **state)
{
    (void)state;
    script_await_call(&io);
    script_reply(&io, 500, "");
    script_advance(&io, 9999 - io.now_ms);
    assert_true(lease.buckets == ALL_BUCKETS);
    script_advance(&io, 1);
    assert_string_equal(buf_text(&trace), "lost;");

    reply_record(5, "me 1 " ALL);
    accept_write(6);
    assert_string_equal(buf_text(&trace), "lost;held;");
}

static void a_reply_that_comes_too_late_grants_nothing(void **state)
{
    (void)state;
    find_no_lease();
    io.now_ms += 10000;
    accept_write(5);
    assert_string_equal(buf_text(&trace), "");
    assert_true(lease.deadline_ms <= io.now_ms);
}

static void a_pause_past_the_deadline_is_a_loss_even_if_the_renewal_succeeds(void **state)
{
    (void)state;
    script_await_call(&io);
    io.now_ms = 10000;
    accept_write(6);
    assert_string_equal(buf_text(&trace), "lost;held;");
    assert_int_equal(lease.deadline_ms, 12000);
}

static void another_holder_ends_the_lease_before_its_deadline(void **state)
{
    (void)state;
    script_await_call(&io);
    script_reply(&io, 409, "");
    script_await_call(&io);
    reply_record(9, "other 1 " ALL);
    assert_string_equal(buf_text(&trace), "lost;");
    assert_true(text_ends(sent_table(), " 0000000000000000\n"));
}

/* Plays a server on which the other holder's line does not change. Returns when this process first got a bucket. */
static int64_t wait_for_buckets(const char *table)
{
    while (lease.buckets == 0 && io.now_ms < 60000) {
        if (io.call == NULL)
            script_await_call(&io);
        if (text_equal(script_request(&io).method, "PUT"))
            table = sent_table();
        reply_record(8, table);
    }
    return io.now_ms;
}

static void a_silent_holder_lapses_after_15_s_on_our_clock(void **state)
{
    (void)state;
    script_advance(&io, 3000);
    assert_int_equal(wait_for_buckets("other 7 " ALL), 3000 + 15000);
    assert_true(lease.buckets == ALL_BUCKETS);
}

static void a_damaged_table_is_waited_out_like_a_holder(void **state)
{
    (void)state;
    assert_int_equal(wait_for_buckets("a 1 ff\nb 1 1"), 15000);
}

static void half_goes_to_a_newcomer_once_it_is_not_in_use(void **state)
{
    (void)state;
    script_await_call(&io);
    script_reply(&io, 409, "");
    script_await_call(&io);
    reply_record(9, "me 1 " ALL "\nother 1 0");
    const char *table = sent_table();
    assert_has(table, ALL);
    accept_write(10);
    assert_true(lease.buckets == UINT32_MAX);
    lease_use(&lease, lease.buckets);
    assert_int_equal(script_await_call(&io), 0);
    reply_record(10, table);
    assert_has(sent_table(), " 00000000ffffffff\nother 1 ");
}

static void a_deleted_lease_comes_back_with_the_other_holders(void **state)
{
    (void)state;
    reply_record(8, "other 7 " ALL);
    script_reply(&io, 404, "");
    script_await_call(&io);
    script_reply(&io, 404, "");
    expect_call("POST", LEASES);
    assert_true(text_starts(sent_table(), "other 7 " ALL));
}

static void releasing_removes_only_our_share_and_ends_whatever_the_reply(void **state)
{
    (void)state;
    lease_release(&lease, on_released);
    assert_int_equal(lease.deadline_ms, 0);
    script_await_call(&io);
    reply_record(9, "me 1 ff\nother 1 ff00");
    assert_string_equal(sent_table(), "other 1 000000000000ff00\n");
    assert_string_equal(buf_text(&trace), "");
    script_advance(&io, 1500);
    assert_string_equal(buf_text(&trace), "released;");
    assert_true(script_is_idle(&io));
}

#define AS_CANDIDATE(test) cmocka_unit_test_setup_teardown(test, start_reading, stop)
#define AS_HOLDER(test) cmocka_unit_test_setup_teardown(test, start_holding, stop)

static void a_version_that_goes_back_is_reported_once(void **state)
{
    (void)state;
    script_await_call(&io);
    assert_true(script_request(&io).urgent && lease.timer->urgent);
    const char *table = sent_table();
    script_reply(&io, 409, "");
    script_await_call(&io);
    assert_true(script_request(&io).urgent);
    reply_record(3, table);
    assert_has(script_warnings.last, "gone back in time");
    accept_write(4);
    assert_string_equal(buf_text(&trace), "held;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AS_CANDIDATE(a_missing_lease_is_created),
        AS_CANDIDATE(losing_the_race_to_create_is_quiet),
        AS_CANDIDATE(a_refusal_is_logged_once_and_claims_nothing),
        AS_HOLDER(each_renewal_carries_the_last_version_and_moves_the_deadline),
        AS_HOLDER(a_renewal_whose_reply_was_lost_does_not_cost_the_lease),
        AS_HOLDER(a_version_that_goes_back_is_reported_once),
        AS_HOLDER(an_outage_ends_the_lease_at_its_deadline),
        AS_CANDIDATE(a_reply_that_comes_too_late_grants_nothing),
        AS_HOLDER(a_pause_past_the_deadline_is_a_loss_even_if_the_renewal_succeeds),
        AS_HOLDER(another_holder_ends_the_lease_before_its_deadline),
        AS_CANDIDATE(a_silent_holder_lapses_after_15_s_on_our_clock),
        AS_CANDIDATE(a_damaged_table_is_waited_out_like_a_holder),
        AS_HOLDER(half_goes_to_a_newcomer_once_it_is_not_in_use),
        AS_CANDIDATE(a_deleted_lease_comes_back_with_the_other_holders),
        AS_HOLDER(releasing_removes_only_our_share_and_ends_whatever_the_reply),
    };
    log_set_sink(script_log);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
