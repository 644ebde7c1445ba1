/* Leader election, against a scripted API server and clock. */
#include "base/buf.h"
#include "base/json.h"
#include "operator/kube/lease.h"
#include "tests/unit/scripted_io.h"

#define LEASES "/apis/coordination.k8s.io/v1/namespaces/ns/leases"

static struct io io;
static struct lease lease;
static struct arena arena;
static struct buf trace; /* what the owner was told */

static void on_change(void *context)
{
    buf_add_text(context, lease.held ? "held;" : "lost;");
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

/* Its times are long past, which must not matter. */
static void reply_record(int version, const char *holder, int duration_s)
{
    script_reply(&io, 200,
                 arena_printf(&arena,
                              "{\"metadata\":{\"resourceVersion\":\"%d\"},\"spec\":{\"holderIdentity\":\"%s\","
                              "\"leaseDurationSeconds\":%d,\"leaseTransitions\":4,"
                              "\"renewTime\":\"2001-01-01T00:00:00.000000Z\"}}",
                              version, holder, duration_s));
}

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

static int start_holding(void **state)
{
    start_reading(state);
    script_reply(&io, 404, "");
    reply_record(5, "me", 15);
    buf_free(&trace);
    return lease.held ? 0 : -1;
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
    script_reply(&io, 404, "");
    expect_call("POST", LEASES);
    assert_string_equal(sent("metadata"), "{\"name\":\"drover\",\"namespace\":\"ns\"}");
    assert_string_equal(sent("spec"), "{\"holderIdentity\":\"me\",\"leaseDurationSeconds\":15,"
                                      "\"acquireTime\":\"2030-01-01T00:00:00.250000Z\","
                                      "\"renewTime\":\"2030-01-01T00:00:00.250000Z\",\"leaseTransitions\":0}");
    assert_false(lease.held);

    script_advance(&io, 3000);
    reply_record(5, "me", 15);
    assert_string_equal(buf_text(&trace), "held;");
    assert_true(lease.answered);
    assert_int_equal(lease.deadline_ms, 250 + 10000); /* from the request, not from its reply */
}

static void losing_the_race_to_create_is_quiet(void **state)
{
    (void)state;
    script_reply(&io, 404, "");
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
    assert_non_null(strstr(script_warnings.last, "leases is forbidden"));
}

static void each_renewal_carries_the_last_version_and_moves_the_deadline(void **state)
{
    (void)state;
    for (int version = 5; version < 25; version++) {
        assert_int_equal(script_await_call(&io), 2000);
        expect_call("PUT", LEASES "/drover");
        assert_string_equal(sent("metadata.resourceVersion"), arena_printf(&arena, "\"%d\"", version));
        assert_string_equal(sent("spec.acquireTime"), "\"2030-01-01T00:00:00.000000Z\"");
        assert_string_equal(sent("spec.renewTime"),
                            arena_printf(&arena, "\"2030-01-01T00:00:%02d.000000Z\"", (int)(io.now_ms / 1000)));
        reply_record(version + 1, "me", 15);
        assert_int_equal(lease.deadline_ms, io.now_ms + 10000);
    }
    assert_string_equal(buf_text(&trace), "");
}

static void a_renewal_whose_reply_was_lost_does_not_cost_the_lease(void **state)
{
    (void)state;
    script_await_call(&io);
    script_reply(&io, 0, "");
    assert_int_equal(lease.deadline_ms, 10000);
    script_await_call(&io);
    expect_call("GET", LEASES "/drover");
    reply_record(6, "me", 15);
    assert_int_equal(lease.deadline_ms, 10000); /* reading renews nothing */
    assert_string_equal(sent("metadata.resourceVersion"), "\"6\"");
    assert_string_equal(sent("spec.leaseTransitions"), "4");
    reply_record(7, "me", 15);
    assert_true(lease.deadline_ms > 10000);
    assert_string_equal(buf_text(&trace), "");
}

static void an_outage_ends_the_lease_at_its_deadline(void **state)
{
    (void)state;
    script_await_call(&io);
    script_reply(&io, 500, "");
    script_advance(&io, 9999 - io.now_ms);
    assert_true(lease.held);
    script_advance(&io, 1);
    assert_string_equal(buf_text(&trace), "lost;");

    reply_record(5, "me", 15);
    reply_record(6, "me", 15);
    assert_string_equal(buf_text(&trace), "lost;held;");
}

static void a_reply_that_comes_too_late_grants_nothing(void **state)
{
    (void)state;
    script_reply(&io, 404, "");
    io.now_ms += 10000;
    reply_record(5, "me", 15);
    assert_string_equal(buf_text(&trace), "");
    assert_true(lease.deadline_ms <= io.now_ms);
}

static void a_pause_past_the_deadline_is_a_loss_even_if_the_renewal_succeeds(void **state)
{
    (void)state;
    script_await_call(&io);
    io.now_ms = 10000;
    reply_record(6, "me", 15);
    assert_string_equal(buf_text(&trace), "lost;held;");
    assert_int_equal(lease.deadline_ms, 12000);
}

static void another_holder_ends_the_lease_before_its_deadline(void **state)
{
    (void)state;
    script_await_call(&io);
    script_reply(&io, 409, "");
    script_await_call(&io);
    reply_record(9, "other", 15);
    assert_string_equal(buf_text(&trace), "lost;");
    assert_null(io.call);
}

static void a_holder_that_renews_is_left_alone(void **state)
{
    (void)state;
    while (io.now_ms < 60000) {
        reply_record(1 + (int)(io.now_ms / 14000), "other", 15);
        script_await_call(&io);
        expect_call("GET", LEASES "/drover");
    }
    assert_true(lease.answered);
}

static void a_lapsed_lease_is_taken_after_its_own_duration_on_our_clock(void **state)
{
    (void)state;
    script_advance(&io, 3000);
    reply_record(8, "other", 40);
    while (io.call == NULL && io.now_ms < 60000) {
        script_await_call(&io);
        reply_record(8, "other", 40);
    }
    assert_int_equal(io.now_ms, 3000 + 40000);
    expect_call("PUT", LEASES "/drover");
    assert_string_equal(sent("metadata.resourceVersion"), "\"8\"");
    assert_string_equal(sent("spec.holderIdentity"), "\"me\"");
    assert_string_equal(sent("spec.leaseTransitions"), "5");
    assert_string_equal(sent("spec.acquireTime"), "\"2030-01-01T00:00:43.000000Z\"");
    assert_false(lease.held);
    reply_record(9, "me", 15);
    assert_true(lease.held);
}

static void a_released_lease_is_taken_at_once(void **state)
{
    (void)state;
    reply_record(8, "", 15);
    expect_call("PUT", LEASES "/drover");
    reply_record(9, "me", 15);
    assert_true(lease.held);
}

static void releasing_clears_the_holder_and_finishes_whatever_the_reply(void **state)
{
    (void)state;
    script_await_call(&io); /* a renewal, which is cancelled */
    lease_release(&lease, on_released);
    assert_false(lease.held);
    assert_int_equal(lease.deadline_ms, 0);
    expect_call("PUT", LEASES "/drover");
    assert_string_equal(sent("spec.holderIdentity"), "\"\"");
    assert_string_equal(sent("metadata.resourceVersion"), "\"5\"");
    assert_string_equal(buf_text(&trace), "");
    script_reply(&io, 0, "");
    assert_string_equal(buf_text(&trace), "released;");
    assert_true(script_is_idle(&io));
}

static void a_standby_releases_without_writing(void **state)
{
    (void)state;
    reply_record(8, "other", 15);
    lease_release(&lease, on_released);
    assert_string_equal(buf_text(&trace), "released;");
    assert_true(script_is_idle(&io));
}

#define AS_CANDIDATE(test) cmocka_unit_test_setup_teardown(test, start_reading, stop)
#define AS_HOLDER(test) cmocka_unit_test_setup_teardown(test, start_holding, stop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        AS_CANDIDATE(a_missing_lease_is_created),
        AS_CANDIDATE(losing_the_race_to_create_is_quiet),
        AS_CANDIDATE(a_refusal_is_logged_once_and_claims_nothing),
        AS_HOLDER(each_renewal_carries_the_last_version_and_moves_the_deadline),
        AS_HOLDER(a_renewal_whose_reply_was_lost_does_not_cost_the_lease),
        AS_HOLDER(an_outage_ends_the_lease_at_its_deadline),
        AS_CANDIDATE(a_reply_that_comes_too_late_grants_nothing),
        AS_HOLDER(a_pause_past_the_deadline_is_a_loss_even_if_the_renewal_succeeds),
        AS_HOLDER(another_holder_ends_the_lease_before_its_deadline),
        AS_CANDIDATE(a_holder_that_renews_is_left_alone),
        AS_CANDIDATE(a_lapsed_lease_is_taken_after_its_own_duration_on_our_clock),
        AS_CANDIDATE(a_released_lease_is_taken_at_once),
        AS_HOLDER(releasing_clears_the_holder_and_finishes_whatever_the_reply),
        AS_CANDIDATE(a_standby_releases_without_writing),
    };
    log_set_sink(script_log);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
