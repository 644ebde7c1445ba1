/* Listing and watching, against a scripted API server and clock. */
#include "operator/kube/watch.h"
#include "tests/unit/check.h"
#include "tests/unit/scripted_io.h"

#include <inttypes.h>

#define POD(name, version)                                                                                             \
    "{\"metadata\":{\"namespace\":\"ns\",\"name\":\"" name "\",\"uid\":\"u\",\"resourceVersion\":\"" version "\"}}"
#define PAGE(metadata, items) "{\"kind\":\"PodList\",\"metadata\":{" metadata "},\"items\":[" items "]}"
#define AT(version) "\"resourceVersion\":\"" version "\""
#define EVENT(type, object) "{\"type\":\"" type "\",\"object\":" object "}\n"
#define BOOKMARK(version) EVENT("BOOKMARK", "{\"metadata\":{" AT(version) "}}")
#define PODS "/api/v1/namespaces/ns/pods?labelSelector=app%3Dx&"

static struct io io;
static struct watch watch;
static struct buf trace; /* what the handlers were told */

static void on_list_start(const struct watch *from)
{
    buf_add_text(&trace, from->synced ? "refresh;" : "start;");
}

static void on_list_end(const struct watch *from)
{
    buf_printf(&trace, "end %" PRIu64 ";", from->version);
}

static void on_object(const struct watch *from, struct object *object, bool deleted)
{
    assert_int_equal(object->kind, from->kind);
    const char *word = object->listed ? "listed" : "put";
    buf_printf(&trace, "%s %s %" PRIu64 ";", deleted ? "deleted" : word, object->name, object->version);
    object_free(object);
}

static const struct watch_handlers handlers = {on_list_start, on_list_end, on_object};

#define expect_trace(text)                                                                                             \
    do {                                                                                                               \
        assert_string_equal(buf_text(&trace), text);                                                                   \
        buf_free(&trace);                                                                                              \
    } while (0)
#define expect_first_page() assert_string_equal(script_request(&io).path, PODS "limit=100")
#define expect_watch_from(version)                                                                                     \
    assert_string_equal(script_request(&io).path,                                                                      \
                        PODS "watch=true&allowWatchBookmarks=true&resourceVersion=" version "&timeoutSeconds=300")

static void send_text(const char *text)
{
    script_send(&io, text, strlen(text));
}

static int start_listing(void **state)
{
    (void)state;
    io = (struct io){0};
    watch =
        (struct watch){.io = &io, .kind = KIND_POD, .namespace = "ns", .selector = "app%3Dx", .handlers = &handlers};
    watch_start(&watch);
    script_await_call(&io);
    expect_trace("start;");
    return 0;
}

static int start_watching(void **state)
{
    start_listing(state);
    script_reply(&io, 200, PAGE(AT("10"), ""));
    expect_trace("end 10;");
    return 0;
}

static int stop(void **state)
{
    (void)state;
    watch_stop(&watch);
    buf_free(&trace);
    return script_is_idle(&io) ? 0 : -1;
}

static void a_list_is_followed_page_by_page(void **state)
{
    (void)state;
    expect_first_page();
    script_reply(&io, 200, PAGE(AT("10") ",\"continue\":\"a+b/\\u003d\"", POD("a", "3") "," POD("b", "9")));
    assert_string_equal(script_request(&io).path, PODS "limit=100&continue=a%2Bb%2F%3D");
    script_reply(&io, 200, PAGE(AT("10") ",\"continue\":\"next\"", "")); /* a selector can empty a page */
    assert_string_equal(script_request(&io).path, PODS "limit=100&continue=next");
    assert_false(watch.synced);
    assert_int_equal(watch.version, 0);

    script_reply(&io, 200, "{\"items\":[" POD("c", "4") "],\"metadata\":{\"continue\":\"\"," AT("10") "}}");
    expect_trace("listed a 3;listed b 9;listed c 4;end 10;");
    assert_true(watch.synced);
    expect_watch_from("10");
    assert_true(script_request(&io).timeout_ms > 300 * 1000);
}

static void null_items_are_an_empty_list(void **state)
{
    (void)state;
    script_reply(&io, 200, "{\"metadata\":{" AT("7") "},\"items\":null}");
    expect_trace("end 7;");
}

static void an_expired_page_token_starts_the_list_again(void **state)
{
    (void)state;
    script_reply(&io, 200, PAGE(AT("10") ",\"continue\":\"t\"", POD("a", "3")));
    script_reply(&io, 410, "{\"message\":\"too old\"}");
    script_await_call(&io);
    expect_first_page();
    script_reply(&io, 200, PAGE(AT("20"), POD("b", "15")));
    expect_trace("listed a 3;start;listed b 15;end 20;");
}

static void expect_page_refused(const char *page)
{
    script_reply(&io, 200, page);
    if (watch.synced || strstr(buf_text(&trace), "end") != NULL)
        fail_msg("taken for a whole list: %s", page);
    assert_true(script_await_call(&io) > 0);
    expect_first_page();
}

static void a_list_cut_at_any_byte_never_ends(void **state)
{
    (void)state;
    char page[] = PAGE(AT("10"), POD("a", "3") "," POD("b", "9"));
    for (size_t bytes = strlen(page); bytes-- > 0;) {
        page[bytes] = '\0';
        expect_page_refused(page);
    }
    assert_lacks(buf_text(&trace), "listed");
}

static void a_malformed_list_never_ends(void **state)
{
    (void)state;
    static const char *const pages[] = {
        "{}",
        "<html>Sign in</html>",
        "{\"metadata\":{" AT("10") "}}",
        "{\"metadata\":{" AT("10") "},\"items\":7}",
        PAGE("", POD("a", "3")),
        PAGE(AT("10"), POD("a", "3") ",{}"),
        PAGE(AT("10"), POD("a", "3") ","),
    };
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        script_reply(&io, 200, PAGE(AT("10") ",\"continue\":\"t\"", ""));
        expect_page_refused(pages[i]);
    }
}

static void a_missing_crd_is_named(void **state)
{
    stop(state);
    watch = (struct watch){.io = &io, .kind = KIND_RESOURCE, .handlers = &handlers};
    watch_start(&watch);
    script_await_call(&io);
    assert_string_equal(script_request(&io).path, "/apis/elasticsearch.k8s.elastic.co/v1/elasticsearches?limit=100");
    script_reply(&io, 404, "404 page not found");
    assert_has(script_warnings.last, "the CRD is not installed");
}

static void events_may_be_split_at_any_byte(void **state)
{
    static const char stream[] = EVENT("ADDED", POD("a", "11")) "\n" EVENT("MODIFIED", POD("a", "12")) BOOKMARK("13")
        EVENT("DELETED", POD("a", "14"));
    const size_t bytes = strlen(stream);
    for (size_t cut = 1; cut < bytes; cut++) {
        script_send(&io, stream, cut);
        script_send(&io, stream + cut, bytes - cut);
        expect_trace("put a 11;put a 12;deleted a 14;");
        assert_int_equal(watch.version, 14);
        assert_int_equal(stop(state), 0);
        start_watching(state);
    }
    for (size_t i = 0; i < bytes; i++)
        script_send(&io, stream + i, 1);
    expect_trace("put a 11;put a 12;deleted a 14;");
}

static void a_bookmark_moves_the_version_only_forwards(void **state)
{
    (void)state;
    send_text(BOOKMARK("50") BOOKMARK("40") EVENT("BOOKMARK", "{}"));
    script_advance(&io, 300 * 1000);
    script_reply(&io, 200, "");
    expect_watch_from("50");
    expect_trace("");
}

static void a_known_version_is_passed_over_unless_it_is_a_deletion(void **state)
{
    (void)state;
    watch_skip(&watch, 11);
    watch_skip(&watch, 13);
    send_text(EVENT("ADDED", POD("a", "11")));
    assert_int_equal(watch.version, 11);
    expect_trace("");
    send_text(EVENT("MODIFIED", POD("a", "12")) EVENT("DELETED", POD("a", "13")));
    expect_trace("put a 12;deleted a 13;");
}

static void a_broken_connection_resumes_after_the_last_whole_event(void **state)
{
    (void)state;
    send_text(EVENT("ADDED", POD("a", "11")) "{\"type\":\"ADDED\",\"obj");
    script_reply_with(&io, (struct http_reply){.failure = "connection reset"});
    assert_has(script_warnings.last, "connection reset");
    assert_true(watch.synced);
    script_await_call(&io);
    expect_watch_from("11");
    send_text(EVENT("ADDED", POD("b", "12")));
    expect_trace("put a 11;put b 12;");
}

static void expect_new_list(void)
{
    assert_null(io.call);
    assert_false(watch.synced);
    script_await_call(&io);
    expect_first_page();
    script_reply(&io, 200, PAGE(AT("90"), POD("z", "80")));
    expect_trace("start;listed z 80;end 90;");
    assert_true(watch.synced);
    expect_watch_from("90");
}

static void gone_as_a_status_or_an_event_lists_again(void **state)
{
    (void)state;
    script_reply(&io, 410, "");
    expect_new_list();
    send_text(EVENT("ERROR", "{\"kind\":\"Status\",\"code\":410}") EVENT("ADDED", POD("late", "91")));
    expect_new_list();
}

static void another_error_event_keeps_the_version(void **state)
{
    (void)state;
    send_text(EVENT("ERROR", "{\"kind\":\"Status\",\"code\":500}"));
    assert_true(watch.synced);
    assert_true(script_await_call(&io) > 0);
    expect_watch_from("10");
}

static void an_unreadable_event_is_not_skipped(void **state)
{
    (void)state;
    static const char *const events[] = {"nonsense\n", EVENT("RENAMED", POD("a", "91")), EVENT("DELETED", "{}"),
                                         "{\"type\":\"ADDED\"}\n"};
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        send_text(events[i]);
        expect_new_list();
    }
}

static void an_endless_event_is_given_up(void **state)
{
    (void)state;
    static char mebibyte[1 << 20];
    memset(mebibyte, 'x', sizeof(mebibyte));
    for (int i = 0; i < 16; i++)
        script_send(&io, mebibyte, sizeof(mebibyte));
    send_text("x");
    expect_new_list();
}

static void retry_after_is_obeyed_up_to_two_minutes(void **state)
{
    (void)state;
    script_reply_with(&io, (struct http_reply){.status = 429, .retry_after_s = 7});
    assert_int_equal(script_await_call(&io), 7000);
    expect_first_page();
    script_reply(&io, 200, PAGE(AT("10"), ""));
    script_reply_with(&io, (struct http_reply){.status = 429, .retry_after_s = 86400});
    assert_int_equal(script_await_call(&io), 120000);
    expect_watch_from("10");
}

static void delays_double_until_a_watch_lasts(void **state)
{
    (void)state;
    static const int64_t delays_ms[] = {800, 1600, 3200, 6400, 12800, 25600, 30000, 30000};
    for (size_t i = 0; i < COUNT_OF(delays_ms); i++) {
        script_reply(&io, i % 2 == 0 ? 503 : 200, ""); /* a watch that ends at once has failed too */
        assert_int_equal(script_await_call(&io), delays_ms[i]);
        if (!watch.synced)
            script_reply(&io, 200, PAGE(AT("10"), ""));
    }
    script_advance(&io, 10000);
    io.random = 0xff;
    script_reply(&io, 0, "");
    assert_in_range(script_await_call(&io), 600, 799);
}

static void a_watch_that_keeps_failing_is_not_synced_and_lists_again(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        script_advance(&io, 20000); /* a slow failure is no better */
        script_reply(&io, 500, "");
        script_await_call(&io);
        expect_watch_from("10");
    }
    send_text(EVENT("ERROR", "{\"code\":500}"));
    expect_new_list();
    script_reply(&io, 500, "");
    expect_new_list();
    send_text(BOOKMARK("95"));
    script_reply(&io, 500, "");
    assert_true(watch.synced);
}

static void a_quiet_connection_that_is_cut_again_and_again_is_only_resumed(void **state)
{
    (void)state;
    for (int i = 0; i < 5; i++) {
        script_advance(&io, 50000);
        script_reply(&io, 0, "");
        script_await_call(&io);
        expect_watch_from("10");
    }
}

static void on_unreadable(const struct watch *from, const struct object *identity, bool deleted)
{
    (void)from;
    buf_printf(&trace, "%s %s;", deleted ? "gone" : "unreadable", identity->name);
}

static void an_unreadable_object_is_named_and_the_others_are_read(void **state)
{
    (void)state;
    expect_page_refused(PAGE(AT("10"), POD("a:b", "3")));
    assert_has(script_warnings.last, "ns/a:b cannot be read");
    watch.on_unreadable = on_unreadable;
    script_reply(&io, 200, PAGE(AT("10"), POD("a:b", "3") "," POD("c", "4")));
    send_text(EVENT("DELETED", POD("a:b", "11")));
    expect_trace("start;unreadable a:b;listed c 4;end 10;gone a:b;");
    assert_true(watch.synced);
    assert_int_equal(watch.version, 11);
}

static void pages_shrink_until_they_fit_and_then_grow(void **state)
{
    (void)state;
    const struct http_reply too_large = {.failure = HTTP_TOO_LARGE};
    assert_int_equal(script_request(&io).reply_bytes_max, 4 << 20);
    script_reply(&io, 200, PAGE(AT("10") ",\"continue\":\"t\"", ""));
    script_reply_with(&io, too_large);
    assert_string_equal(script_request(&io).path, PODS "limit=25&continue=t");
    for (int i = 0; i < 3; i++)
        script_reply_with(&io, too_large);
    assert_string_equal(script_request(&io).path, PODS "limit=1&continue=t");
    script_reply(&io, 200, PAGE(AT("10") ",\"continue\":\"u\"", POD("a", "3")));
    assert_string_equal(script_request(&io).path, PODS "limit=2&continue=u");
}

static void a_refresh_stays_synced_unless_it_fails(void **state)
{
    (void)state;
    watch_refresh(&watch);
    script_await_call(&io);
    expect_trace("refresh;");
    script_reply(&io, 403, "");
    assert_true(watch.forbidden);
    expect_new_list();
    assert_false(watch.forbidden);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_list_is_followed_page_by_page, start_listing, stop),
        cmocka_unit_test_setup_teardown(null_items_are_an_empty_list, start_listing, stop),
        cmocka_unit_test_setup_teardown(an_expired_page_token_starts_the_list_again, start_listing, stop),
        cmocka_unit_test_setup_teardown(a_list_cut_at_any_byte_never_ends, start_listing, stop),
        cmocka_unit_test_setup_teardown(a_malformed_list_never_ends, start_listing, stop),
        cmocka_unit_test_setup_teardown(a_missing_crd_is_named, start_listing, stop),
        cmocka_unit_test_setup_teardown(events_may_be_split_at_any_byte, start_watching, stop),
        cmocka_unit_test_setup_teardown(a_bookmark_moves_the_version_only_forwards, start_watching, stop),
        cmocka_unit_test_setup_teardown(a_known_version_is_passed_over_unless_it_is_a_deletion, start_watching, stop),
        cmocka_unit_test_setup_teardown(a_broken_connection_resumes_after_the_last_whole_event, start_watching, stop),
        cmocka_unit_test_setup_teardown(gone_as_a_status_or_an_event_lists_again, start_watching, stop),
        cmocka_unit_test_setup_teardown(another_error_event_keeps_the_version, start_watching, stop),
        cmocka_unit_test_setup_teardown(an_unreadable_event_is_not_skipped, start_watching, stop),
        cmocka_unit_test_setup_teardown(an_endless_event_is_given_up, start_watching, stop),
        cmocka_unit_test_setup_teardown(retry_after_is_obeyed_up_to_two_minutes, start_listing, stop),
        cmocka_unit_test_setup_teardown(delays_double_until_a_watch_lasts, start_watching, stop),
        cmocka_unit_test_setup_teardown(a_watch_that_keeps_failing_is_not_synced_and_lists_again, start_watching, stop),
        cmocka_unit_test_setup_teardown(a_quiet_connection_that_is_cut_again_and_again_is_only_resumed, start_watching,
                                        stop),
        cmocka_unit_test_setup_teardown(an_unreadable_object_is_named_and_the_others_are_read, start_listing, stop),
        cmocka_unit_test_setup_teardown(pages_shrink_until_they_fit_and_then_grow, start_listing, stop),
        cmocka_unit_test_setup_teardown(a_refresh_stays_synced_unless_it_fails, start_watching, stop),
    };
    log_set_sink(script_log);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
