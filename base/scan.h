/* Finds values in JSON text without building a tree, so that only the parts that matter are parsed. A tree takes 10
 * to 80 times the memory of its text. Scanning checks only brackets and quotes; json_parse() checks the rest. */
#ifndef BASE_SCAN_H
#define BASE_SCAN_H

#include "base/mem.h"

#include <stdbool.h>
#include <string.h>

/* Borrowed text. `at` is NULL for a value that is not there. */
struct span {
    const char *at;
    size_t bytes;
};

/* A walk over the members of an object or the items of an array. */
struct scan {
    const char *at, *end;
    char closer;
    bool broken; /* the text was no object or array, or was cut short */
};

struct scan scan_open(struct span container);
/* False at the end. The key comes without its quotes, and is empty in an array. */
bool scan_next(struct scan *scan, struct span *key, struct span *value);
struct span scan_member(struct span object, const char *key);
/* Returns a copy of the member's JSON, or "null" if there is none. */
const char *scan_member_or_null(struct arena *arena, struct span object, const char *key);
/* Returns the text from that member's value to the object's end. It spares a walk into the value a first pass over it.
 */
struct span scan_rest_from(struct span object, const char *key);
/* Runs to the end, and sets values[i] for each keys[i] that it meets. `keys` ends with NULL. */
void scan_pick(struct scan *scan, const char *const *keys, struct span *values);
#define SCAN_PICK(scan, values, ...) scan_pick(scan, (const char *const[]){__VA_ARGS__, NULL}, values)

/* scan_next() in two halves, so that large nested text is read only once. After a key comes either scan_value(), or
 * scan_enter() and, once that walk has ended, scan_leave(). */
bool scan_key(struct scan *scan, struct span *key);
/* scan_key(), passing over the members that have another key. */
bool scan_to_key(struct scan *scan, const char *wanted);
bool scan_value(struct scan *scan, struct span *value);
struct scan scan_enter(const struct scan *outer);
void scan_leave(struct scan *outer, const struct scan *inner);

/* This is inline so that the compiler knows the length of a literal. */
static inline bool span_is(struct span span, const char *text)
{
    if (span.at == NULL || (span.bytes > 0 && *span.at != *text))
        return false;
    return span.bytes == strlen(text) && memcmp(span.at, text, strlen(text)) == 0;
}

/* Printable ASCII that needs no escape. */
bool span_is_plain(struct span text);
/* What is between a string's quotes, as written. No span for another kind of value. */
struct span span_inside(struct span value);
/* Decoded. NULL for anything but a sound string. */
char *span_text(struct arena *arena, struct span value);
char *span_key_text(struct arena *arena, struct span key);
/* -1 for anything but up to eight digits. */
int span_count(struct span value);

#endif
