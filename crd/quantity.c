#include "crd/quantity.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

/* Exact, where a double would make 1.1G one byte too large. */
struct amount {
    uint64_t digits;
    int tens, twos; /* the value is digits * 10^tens * 2^twos */
};

static const char *read_number(const char *text, struct amount *amount)
{
    bool seen_digit = false;
    bool seen_point = false;
    for (;; text++) {
        if (*text == '.' && !seen_point) {
            seen_point = true;
            continue;
        }
        if (*text < '0' || *text > '9')
            return seen_digit ? text : NULL;
        if (amount->digits > (UINT64_MAX - 9) / 10 || amount->tens < -99)
            return NULL;
        amount->digits = amount->digits * 10 + (uint64_t)(*text - '0');
        amount->tens -= seen_point;
        seen_digit = true;
    }
}

static bool read_suffix(const char *text, struct amount *amount)
{
    static const struct {
        const char *name;
        int tens, twos;
    } suffixes[] = {
        {"", 0, 0},    {"n", -9, 0},  {"u", -6, 0},  {"m", -3, 0},  {"k", 3, 0},   {"M", 6, 0},
        {"G", 9, 0},   {"T", 12, 0},  {"P", 15, 0},  {"E", 18, 0},  {"Ki", 0, 10}, {"Mi", 0, 20},
        {"Gi", 0, 30}, {"Ti", 0, 40}, {"Pi", 0, 50}, {"Ei", 0, 60},
    };
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (strcmp(text, suffixes[i].name) == 0) {
            amount->tens += suffixes[i].tens;
            amount->twos = suffixes[i].twos;
            return true;
        }
    }
    if (*text != 'e' && *text != 'E')
        return false;
    const char *digits = text + 1 + (text[1] == '+' || text[1] == '-');
    size_t count = strspn(digits, DIGITS);
    if (count == 0 || count > 3 || digits[count] != '\0')
        return false;
    amount->tens += (int)strtol(text + 1, NULL, 10);
    return true;
}

static bool parse_scaled(const char *text, int tens, int64_t *out)
{
    struct amount amount = {.tens = tens};
    if (text == NULL)
        return false;
    text = read_number(text + (*text == '+'), &amount);
    if (text == NULL || !read_suffix(text, &amount))
        return false;

    __uint128_t value = (__uint128_t)amount.digits << amount.twos;
    for (; amount.tens < 0; amount.tens++)
        value = (value + 9) / 10;
    for (; amount.tens > 0 && value <= INT64_MAX; amount.tens--)
        value *= 10;
    if (value > INT64_MAX)
        return false;
    *out = (int64_t)value;
    return true;
}

bool quantity_parse(const char *text, int64_t *out)
{
    return parse_scaled(text, 0, out);
}

bool quantity_parse_millis(const char *text, int64_t *out)
{
    return parse_scaled(text, 3, out);
}

char *quantity_format(struct arena *arena, int64_t bytes)
{
    static const char *const suffixes[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
    size_t unit = 0;
    for (; unit + 1 < COUNT_OF(suffixes) && bytes != 0 && bytes % 1024 == 0; unit++)
        bytes /= 1024;
    return arena_printf(arena, "%lld%s", (long long)bytes, suffixes[unit]);
}

char *quantity_round(struct arena *arena, int64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
    if (bytes < 1024)
        return arena_printf(arena, "%d bytes", (int)bytes);
    size_t unit = 0;
    double amount = (double)bytes / 1024;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return arena_printf(arena, "%.1f %s", amount, units[unit]);
}

char *duration_round(struct arena *arena, int64_t ms)
{
    int64_t minutes = ms > 0 ? ms / 60000 : 0;
    if (minutes < 120)
        return arena_printf(arena, "%dm", (int)minutes);
    return minutes < 48 * 60 ? arena_printf(arena, "%dh", (int)(minutes / 60))
                             : arena_printf(arena, "%dd", (int)(minutes / 1440));
}

bool duration_parse(const char *text, int64_t *ms)
{
    static const char units[] = "dhms";
    static const int64_t unit_ms[] = {86400000, 3600000, 60000, 1000};
    *ms = 0;
    for (const char *unit = units; text != NULL && *text != '\0'; unit++) {
        size_t digits = strspn(text, DIGITS);
        unit = digits > 0 && digits <= 5 && text[digits] != '\0' ? strchr(unit, text[digits]) : NULL;
        if (unit == NULL)
            return false;
        *ms += strtol(text, NULL, 10) * unit_ms[unit - units];
        text += digits + 1;
        if (*text == '\0')
            return true;
    }
    return false;
}
