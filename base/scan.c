#include "base/scan.h"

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

/* These two return what follows, or NULL if the text ends first. */
static const char *skip_string(const char *at, const char *end)
{
    while ((at = memchr(at + 1, '"', (size_t)(end - at - 1))) != NULL) {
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

bool scan_next(struct scan *scan, struct span *key, struct span *value)
{
    if (scan->broken)
        return false;
    const char *end = scan->end;
    const char *at = skip_space(scan->at, end);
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
    scan->at = skip_value(at, end);
    if (scan->at == NULL || scan->at == at)
        return give_up(scan);
    *value = (struct span){at, (size_t)(scan->at - at)};
    return true;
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
    return span.at != NULL && span.bytes == strlen(text) && memcmp(span.at, text, span.bytes) == 0;
}
