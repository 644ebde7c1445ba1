/* What the fuzz targets share, and libFuzzer's interface. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/error.h"
#include "base/scan.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t bytes_max, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t bytes_max);

/* Most changes to bytes only break the syntax, so half the time these change one value and keep it whole.
 * The first is for a YAML document, the second for lines of JSON. */
size_t mutate_document(uint8_t *data, size_t bytes, size_t bytes_max, unsigned seed);
size_t mutate_line(uint8_t *data, size_t bytes, size_t bytes_max, unsigned seed);

#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)

static inline void check_that(bool holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: not true: %s\n", file, line, condition);
    abort();
}

/* Whether a call succeeded. One that failed must have said why. Clears the error for the next call. */
static inline bool succeeded(int result, struct error *err)
{
    CHECK(result == 0 || (result == -1 && err->message[0] != '\0'));
    err->message[0] = '\0';
    return result == 0;
}

/* Takes a line off the front of `rest`, and gives it without its newline. */
static inline struct span take_line(struct span *rest)
{
    const char *end = memchr(rest->at, '\n', rest->bytes);
    struct span line = {rest->at, end != NULL ? (size_t)(end - rest->at) : rest->bytes};
    size_t taken = line.bytes + (end != NULL);
    *rest = (struct span){rest->at + taken, rest->bytes - taken};
    return line;
}

/* Followed by a zero byte and no more, so that the sanitizer sees a read past it. Release it with free(). */
static inline char *copy_of(struct span span)
{
    return memcpy(mem_alloc(span.bytes + 1), span.at, span.bytes);
}

#endif
