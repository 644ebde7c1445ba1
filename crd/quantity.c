#include "crd/quantity.h"

#include "base/mem.h"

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

bool quantity_parse(const char *text, int64_t *out)
{
    struct amount amount = {0};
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
