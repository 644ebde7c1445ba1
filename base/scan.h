/* Finds values in JSON text without building a tree, so that only the parts that matter are parsed. A tree takes ten
 * times the memory of its text. Scanning checks only brackets and quotes; json_parse() checks the rest. */
#ifndef BASE_SCAN_H
#define BASE_SCAN_H

#include <stdbool.h>
#include <stddef.h>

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
bool span_is(struct span span, const char *text);

#endif
