#include "base/cron.h"

#include "base/text.h"
#include "base/time_zone.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define BLANKS " \t\r\n"

/* Two leap days can be eight years apart. */
enum { MINUTE_S = 60, HOUR_S = 3600, DAY_S = 86400, DAYS_SEARCHED = 9 * 366 };

static const struct field {
    const char *name;
    int lowest, highest;
    const char *words; /* It has three letters for each value, from the lowest on. */
} FIELDS[CRON_FIELDS] = {
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of the month", 1, 31, ""},
    {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {"day of the week", 0, 7, "sunmontuewedthufrisat"},
};

static const char *const MACROS[][2] = {
    {"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},  {"@midnight", "0 0 * * *"}, {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"}, {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"},
};

/* Returns -1 for anything but one or two digits. */
static int read_number(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return digits > 0 && digits <= 2 && text[digits] == '\0' ? (int)strtol(text, NULL, 10) : -1;
}

static int read_value(const struct field *field, const char *text)
{
    for (const char *word = field->words; *word != '\0'; word += 3) {
        if (strlen(text) == 3 && strncasecmp(text, word, 3) == 0)
            return field->lowest + (int)(word - field->words) / 3;
    }
    return read_number(text);
}

/* Adds the values of one entry of a comma list, such as 5, 1-10/2 or MON-FRI. */
static bool read_entry(const struct field *field, char *entry, uint64_t *bits)
{
    char *range = strsep(&entry, "/");
    const char *start = strsep(&range, "-");
    bool any = range == NULL && (text_equal(start, "*") || text_equal(start, "?"));
    int step = entry != NULL ? read_number(entry) : 1;
    int first = any ? field->lowest : read_value(field, start);
    int last = any || entry != NULL ? field->highest : first;
    if (range != NULL)
        last = read_value(field, range);
    if (step < 1 || first < 0 || first < field->lowest || last < first || last > field->highest)
        return false;
    for (int value = first; value <= last; value += step)
        *bits |= UINT64_C(1) << value;
    return true;
}

static int read_fields(struct arena *arena, const char *text, struct cron *cron, struct error *err)
{
    LIST(char *) words = {0};
    char *rest = NULL;
    for (char *word = strtok_r(arena_string(arena, text), BLANKS, &rest); word != NULL;
         word = strtok_r(NULL, BLANKS, &rest))
        *LIST_ADD(arena, words) = word;
    for (size_t i = 0; words.count == 1 && i < COUNT_OF(MACROS); i++) {
        if (text_equal(words.items[0], MACROS[i][0]))
            return read_fields(arena, MACROS[i][1], cron, err);
    }
    if (words.count != CRON_FIELDS)
        return error_set(err,
                         "must have five fields (minute, hour, day of the month, month, day of the week), such as "
                         "\"0 3 * * *\", but has %d",
                         words.count);
    *cron = (struct cron){.either_day =
                              strcspn(words.items[CRON_DAY], "*?") > 0 && strcspn(words.items[CRON_WEEKDAY], "*?") > 0};
    for (int i = 0; i < CRON_FIELDS; i++) {
        for (char *entry; (entry = strsep(&words.items[i], ",")) != NULL;) {
            if (!read_entry(&FIELDS[i], entry, &cron->fields[i]))
                return error_set(err, "its %s must be *, or numbers or rising ranges from %d to %d", FIELDS[i].name,
                                 FIELDS[i].lowest, FIELDS[i].highest);
        }
    }
    /* Both 0 and 7 are Sunday. */
    cron->fields[CRON_WEEKDAY] |= cron->fields[CRON_WEEKDAY] >> 7;
    return cron_next_ms(cron, NULL, 0) != 0 ? 0 : error_set(err, "names a day that never comes");
}

int cron_parse(const char *text, struct cron *cron, struct error *err)
{
    struct arena arena = {0};
    int result = read_fields(&arena, text, cron, err);
    arena_free(&arena);
    return result;
}

static bool has(const struct cron *cron, int field, int value)
{
    return (cron->fields[field] >> value & 1) != 0;
}

static bool has_day(const struct cron *cron, const struct tm *time)
{
    bool day = has(cron, CRON_DAY, time->tm_mday);
    bool weekday = has(cron, CRON_WEEKDAY, time->tm_wday);
    return has(cron, CRON_MONTH, time->tm_mon + 1) && (cron->either_day ? day || weekday : day && weekday);
}

/* It walks the local calendar, so a time that the clocks skip or repeat comes once. */
int64_t cron_next_ms(const struct cron *cron, const char *zone, int64_t after_ms)
{
    time_t start = time_zone_to_local(zone, after_ms / 1000);
    time_t step = MINUTE_S;
    for (time_t local = start; local - start < (time_t)DAYS_SEARCHED * DAY_S;) {
        struct tm time;
        local = (local / step + 1) * step;
        gmtime_r(&local, &time);
        step = has(cron, CRON_HOUR, time.tm_hour) ? MINUTE_S : HOUR_S;
        step = has_day(cron, &time) ? step : DAY_S;
        int64_t next_ms =
            step == MINUTE_S && has(cron, CRON_MINUTE, time.tm_min) ? time_zone_to_unix(zone, local) * 1000 : 0;
        if (next_ms > after_ms)
            return next_ms;
    }
    return 0;
}
