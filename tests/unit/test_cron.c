/* Cron schedules and time zones. */
#include "base/cron.h"
#include "base/encode.h"
#include "base/time_zone.h"
#include "tests/unit/check.h"

static void expect_next(const char *schedule, const char *zone, const char *after, const char *wanted)
{
    struct cron cron;
    struct error err;
    if (cron_parse(schedule, &cron, &err) != 0)
        fail_msg("%s: %s", schedule, err.message);
    assert_string_equal(time_format(cron_next_ms(&cron, zone, time_parse(after))).text, wanted);
}

static void expect_refusal(const char *schedule, const char *words)
{
    struct cron cron;
    struct error err;
    assert_int_equal(cron_parse(schedule, &cron, &err), -1);
    assert_has(err.message, words);
}

static void the_next_time_is_strictly_later(void **state)
{
    (void)state;
    expect_next("* * * * *", NULL, "2030-01-01T00:00:00Z", "2030-01-01T00:01:00Z");
    expect_next("0 3 * * *", NULL, "2030-01-01T02:59:59Z", "2030-01-01T03:00:00Z");
    expect_next("0 3 * * *", NULL, "2030-12-31T03:00:00Z", "2031-01-01T03:00:00Z");
    expect_next("0 0 29 2 *", NULL, "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z");
}

static void lists_ranges_steps_and_names_are_read(void **state)
{
    (void)state;
    expect_next("*/15 * * * *", NULL, "2030-01-01T00:46:00Z", "2030-01-01T01:00:00Z");
    expect_next("5/20 9-17/4,23 * * *", NULL, "2030-01-01T09:45:00Z", "2030-01-01T13:05:00Z");
    expect_next(" 00\t03  ? Jun-AUG sat \r\n", NULL, "2030-01-01T00:00:00Z", "2030-06-01T03:00:00Z");
    expect_next("0 0 * * 7", NULL, "2030-01-01T00:00:00Z", "2030-01-06T00:00:00Z");
    expect_next("@weekly", NULL, "2030-01-01T00:00:00Z", "2030-01-06T00:00:00Z");
    expect_next("0 0 15 * fri", NULL, "2030-01-12T00:00:00Z", "2030-01-15T00:00:00Z");
    expect_next("0 0 15 * fri", NULL, "2030-01-15T00:00:00Z", "2030-01-18T00:00:00Z");
}

static void a_time_that_the_clocks_skip_or_repeat_comes_once(void **state)
{
    (void)state;
    expect_next("0 3 * * *", "Asia/Kolkata", "2030-01-01T00:00:00Z", "2030-01-01T21:30:00Z");
    expect_next("30 2 * * *", "Europe/Berlin", "2030-03-30T12:00:00Z", "2030-03-31T01:30:00Z");
    expect_next("30 2 * * *", "Europe/Berlin", "2030-10-27T00:30:05Z", "2030-10-28T01:30:00Z");
    expect_next("30 2 * * *", "Europe/Berlin", "2030-10-27T01:30:05Z", "2030-10-28T01:30:00Z");
}

static void a_mistake_is_named(void **state)
{
    (void)state;
    expect_refusal("0 0 3 * * ?", "but has 6");
    expect_refusal("", "but has 0");
    expect_refusal("60 * * * *", "its minute");
    expect_refusal("0 22-2 * * *", "its hour");
    expect_refusal("*/0 * * * *", "its minute");
    expect_refusal("0 0 1, * *", "its day of the month");
    expect_refusal("0 0 * * monday", "its day of the week");
    expect_refusal("0 0 30 2 *", "never comes");
    assert_true(time_zone_exists("America/Argentina/Buenos_Aires"));
    assert_false(time_zone_exists("Europe") || time_zone_exists("Europe/Berln") || time_zone_exists("Europe/../UTC"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_next_time_is_strictly_later),
        cmocka_unit_test(lists_ranges_steps_and_names_are_read),
        cmocka_unit_test(a_time_that_the_clocks_skip_or_repeat_comes_once),
        cmocka_unit_test(a_mistake_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
