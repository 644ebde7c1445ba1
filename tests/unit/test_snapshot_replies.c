/* An engine's replies about snapshots, and what the user is told of its failures. */
#include "base/buf.h"
#include "base/json.h"
#include "esclient/snapshot_replies.h"
#include "operator/reconcile/tasks/request_errors.h"
#include "tests/unit/check.h"

static struct arena arena;

static int set_up(void **state)
{
    (void)state;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

static const struct http_reply *reply(int status, const char *body)
{
    const struct http_reply made = {status, double_quoted(&arena, body), .body_bytes = strlen(body)};
    return arena_copy(&arena, &made, sizeof(made));
}

static void snapshots_come_newest_first_and_a_false_writer_is_none(void **state)
{
    (void)state;
    snapshot_list list;
    assert_true(
        es_read_snapshots(&arena,
                          reply(200, "{'snapshots':[{'snapshot':'a','state':'SUCCESS','start_time_in_millis':1,"
                                     "'metadata':{'drover':{'namespace':'../secrets','name':'x','cluster_uuid':'u'}}},"
                                     "{'snapshot':'b','state':'INCOMPATIBLE','start_time_in_millis':2}]}"),
                          &list));
    assert_string_equal(list.items[0].name, "b");
    assert_int_equal(list.items[0].state, SNAPSHOT_FAILED);
    assert_null(list.items[1].writer.cluster_uuid);
    assert_false(es_read_snapshots(&arena, reply(200, "{'snapshots':[{'snapshot':'a'}]}"), &list));
    assert_false(es_read_snapshots(&arena, reply(200, "{'snapshots':["), &list));
}

static void a_missing_repository_is_not_a_missing_snapshot(void **state)
{
    (void)state;
    assert_false(es_says_snapshot_is_gone(reply(404, "{'error':{'type':'repository_missing_exception'}}")));
    assert_true(es_says_snapshot_is_gone(reply(404, "{'error':{'type':'snapshot_missing_exception'}}")));
    assert_true(es_says_snapshot_is_gone(reply(500, "{'error':{'reason':'[r:s] snapshot does not exist'}}")));
}

static void a_state_that_is_not_recovered_shows_no_indices(void **state)
{
    (void)state;
    struct live_indices live;
    assert_false(es_read_live_indices(&arena, reply(200, "{}"), &live));
    assert_false(es_read_live_indices(&arena, reply(200, "{'cluster_uuid':'u','blocks':{'global':{'1':{}}}}"), &live));
    assert_true(es_read_live_indices(
        &arena,
        reply(200,
              "{'cluster_uuid':'u','metadata':{'indices':{'a.b':{'settings':{'index':{'creation_date':'5'}}}}},"
              "'routing_table':{'indices':{'a.b':{'shards':{'0':[{'primary':true,'state':'UNASSIGNED'},{'state':'"
              "UNASSIGNED'}],"
              "'1':[{'primary':true,'state':'UNASSIGNED','unassigned_info':{'allocation_status':'throttled'}}]}}}}}"),
        &live));
    assert_int_equal(live.indices.items[0].primaries, 2);
    assert_int_equal(live.indices.items[0].unassigned, 1);
}

static bool fail_with(struct request_errors *errors, const char *cause)
{
    const char *body = arena_printf(&arena,
                                    "{'error':{'reason':'[drover] path [logs] is not accessible on master "
                                    "node','caused_by':{'caused_by':{'type':'s3_exception','reason':'%s'}}}}",
                                    cause);
    return request_errors_add(errors, "It fails", &(struct repository){.type = "s3"}, reply(500, body));
}

static void a_problem_changes_with_its_cause_and_not_with_each_try(void **state)
{
    (void)state;
    struct request_errors errors = {0};
    assert_false(fail_with(&errors, "Access Denied (Status Code: 403; Request ID: 7A1)"));
    assert_true(fail_with(&errors, "Access Denied (Status Code: 403; Request ID: 8B2)"));
    assert_has(errors.problem,
               "Request ID: 8B2). Check that a Secret in spec.secureSettings has s3.client.default.access_key");
    assert_false(fail_with(&errors, "Access Denied (Status Code: 403; Request ID: 9C3)"));
    assert_true(fail_with(&errors, "The specified bucket does not exist"));
    assert_lacks(errors.problem, "secureSettings");
    request_errors_clear(&errors);
}

/* Returns `count` items with commas between them. Each is its number between the two texts. */
static const char *repeated(const char *before, const char *after, int count)
{
    struct buf text = {0};
    for (int i = 0; i < count; i++)
        BUF_ADD(&text, i > 0 ? "," : "", before, decimal_format(i).text, after);
    return buf_move_to(&text, &arena);
}

static void long_replies_need_no_large_tree(void **state)
{
    (void)state;
    enum { COUNT = 30000 };
    json_limit_trees(1 << 20);
    const char *metadata = repeated("'i", "':{'settings':{'index':{'creation_date':'7'}}}", COUNT);
    const char *routing = repeated(
        "'i", "':{'shards':{'0':[{'state':'STARTED','primary':true},{'state':'UNASSIGNED','primary':false}]}}", COUNT);
    struct live_indices live;
    assert_true(es_read_live_indices(&arena,
                                     reply(200, CONCAT(&arena, "{'cluster_uuid':'u','metadata':{'indices':{", metadata,
                                                       "}},'routing_table':{'indices':{", routing, "}}}")),
                                     &live));
    assert_int_equal(live.indices.count, COUNT);
    EACH (index, live.indices)
        assert_true(index->primaries == 1 && index->started == 1 && index->unassigned == 0);

    const char *shards = repeated(
        "'i",
        "':{'shards':[{'type':'SNAPSHOT','index':{'size':{'total_in_bytes':3000000000,'recovered_in_bytes':2}}}]}",
        COUNT);
    int64_t recovered = 0;
    int64_t total = 0;
    assert_true(es_read_recoveries(reply(200, CONCAT(&arena, "{", shards, "}")), &recovered, &total));
    assert_true(recovered == 2 * COUNT && total == INT64_C(3000000000) * COUNT);

    snapshot_list snapshots;
    const char *items = repeated("{'snapshot':'s", "','state':'SUCCESS'}", COUNT);
    assert_true(es_read_snapshots(&arena, reply(200, CONCAT(&arena, "{'snapshots':[", items, "]}")), &snapshots));
    assert_int_equal(snapshots.count, COUNT);
    assert_false(
        es_read_snapshots(&arena, reply(200, CONCAT(&arena, "{'snapshots':[", items, ",", items, "]}")), &snapshots));
    json_limit_trees(0);
    assert_string_equal(es_read_reason(&arena, &(struct http_reply){.body = "", .failure = HTTP_TOO_LARGE}),
                        HTTP_TOO_LARGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(snapshots_come_newest_first_and_a_false_writer_is_none),
        TEST(a_missing_repository_is_not_a_missing_snapshot),
        TEST(a_state_that_is_not_recovered_shows_no_indices),
        TEST(long_replies_need_no_large_tree),
        TEST(a_problem_changes_with_its_cause_and_not_with_each_try),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
