#include "base/scan.h"

#include "base/json.h"

#include <endian.h>
#include <string.h>

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

/* Most strings are short, and a call of memchr() would cost more than the search. This tests eight bytes at once. */
static const char *find_quote(const char *at, const char *end)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof(word); at += sizeof(word)) {
        memcpy(&word, at, sizeof(word));
        word = le64toh(word) ^ ones * '"';
        uint64_t zeros = (word - ones) & ~word & ones << 7;
        if (zeros != 0)
            return at + __builtin_ctzll(zeros) / 8;
    }
    return memchr(at, '"', (size_t)(end - at));
}

/* These two return what follows, or NULL if the text ends first. */
static inline const char *skip_string(const char *at, const char *end)
{
    while ((at = find_quote(at + 1, end)) != NULL) {
        const char *before = at;
        while (before[-1] == '\\')
            before--;
        if ((at - before) % 2 == 0)
            return at + 1;
    }
    return NULL;
}

static const char *skip_value(const char *at, const char *end)
{
    size_t depth = 0;
    while (at != NULL && at < end) {
        char c = *at;
        if (depth == 0 && (c == ',' || c == '}' || c == ']' || is_space(c)))
            return at;
        at = c == '"' ? skip_string(at, end) : at + 1;
        if (c == '{' || c == '[')
            depth++;
        else if ((c == '}' || c == ']') && --depth == 0)
            return at;
    }
    return NULL;
}

struct scan scan_open(struct span container)
{
    if (container.at == NULL)
        return (struct scan){.broken = true};
    const char *end = container.at + container.bytes;
    const char *at = skip_space(container.at, end);
    if (at == end || (*at != '{' && *at != '['))
        return (struct scan){.broken = true};
    return (struct scan){.at = at + 1, .end = end, .closer = *at == '{' ? '}' : ']'};
}

static bool give_up(struct scan *scan)
{
    scan->broken = true;
    return false;
}

bool scan_key(struct scan *scan, struct span *key)
{
    if (scan->broken)
        return false;
    const char *end = scan->end;
    const char *at = skip_space(scan->at, end);
    scan->at = at;
    if (at < end && *at == scan->closer)
        return false;
    if (at < end && *at == ',')
        at = skip_space(at + 1, end);
    *key = (struct span){at, 0};
    if (scan->closer == '}') {
        const char *after = at < end && *at == '"' ? skip_string(at, end) : NULL;
        if (after == NULL)
            return give_up(scan);
        *key = (struct span){at + 1, (size_t)(after - at - 2)};
        at = skip_space(after, end);
        if (at == end || *at != ':')
            return give_up(scan);
        at = skip_space(at + 1, end);
    }
    scan->at = at;
    return true;
}

bool scan_value(struct scan *scan, struct span *value)
{
    const char *at = scan->at;
    scan->at = skip_value(at, scan->end);
    if (scan->at == NULL || scan->at == at)
        return give_up(scan);
    *value = (struct span){at, (size_t)(scan->at - at)};
    return true;
}

bool scan_to_key(struct scan *scan, const char *wanted)
{
    for (struct span key, value; scan_key(scan, &key);) {
        if (span_is(key, wanted))
            return true;
        scan_value(scan, &value);
    }
    return false;
}

bool scan_next(struct scan *scan, struct span *key, struct span *value)
{
    return scan_key(scan, key) && scan_value(scan, value);
}

struct scan scan_enter(const struct scan *outer)
{
    return scan_open((struct span){outer->at, (size_t)(outer->end - outer->at)});
}

void scan_leave(struct scan *outer, const struct scan *inner)
{
    outer->broken |= inner->broken;
    outer->at = inner->broken ? NULL : inner->at + 1;
}

void scan_pick(struct scan *scan, const char *const *keys, struct span *values)
{
    struct span key;
    struct span value;
    while (scan_next(scan, &key, &value)) {
        for (int i = 0; keys[i] != NULL; i++) {
            if (span_is(key, keys[i])) {
                values[i] = value;
                break;
            }
        }
    }
}

struct span scan_member(struct span object, const char *key)
{
    struct scan scan = scan_open(object);
    struct span name;
    struct span value;
    while (scan_next(&scan, &name, &value)) {
        if (span_is(name, key))
            return value;
    }
    return (struct span){0};
}

bool span_is(struct span span, const char *text)
{
    if (span.at == NULL || (span.bytes > 0 && *span.at != *text))
        return false;
    return span.bytes == strlen(text) && memcmp(span.at, text, span.bytes) == 0;
}

bool span_is_plain(struct span text)
{
    for (size_t i = 0; i < text.bytes; i++) {
        if (text.at[i] < ' ' || text.at[i] > '~' || text.at[i] == '\\' || text.at[i] == '"')
            return false;
    }
    return true;
}

struct span span_inside(struct span value)
{
    bool quoted = value.bytes >= 2 && value.at[0] == '"' && value.at[value.bytes - 1] == '"';
    return quoted ? (struct span){value.at + 1, value.bytes - 2} : (struct span){0};
}

char *span_text(struct arena *arena, struct span value)
{
    struct span inside = span_inside(value);
    if (inside.at == NULL)
        return NULL;
    if (span_is_plain(inside))
        return arena_copy(arena, inside.at, inside.bytes);
    struct error ignored;
    json_t *parsed = json_parse(value.at, value.bytes, &ignored);
    char *text = arena_string(arena, json_string_value(parsed));
    json_decref(parsed);
    return text;
}

char *span_key_text(struct arena *arena, struct span key)
{
    return key.bytes > 0 ? span_text(arena, (struct span){key.at - 1, key.bytes + 2}) : arena_string(arena, "");
}

int span_count(struct span value)
{
    enum { DIGITS_MAX = 8 };
    int count = value.bytes > 0 && value.bytes <= DIGITS_MAX ? 0 : -1;
    for (size_t i = 0; count >= 0 && i < value.bytes; i++)
        count = value.at[i] >= '0' && value.at[i] <= '9' ? count * 10 + value.at[i] - '0' : -1;
    return count;
}
