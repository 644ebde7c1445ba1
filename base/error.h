/* An error is a sentence that gathers context on its way up. Functions that take one return 0, or -1 with it set. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "base/mem.h"

struct error {
    char message[768];
};

/* Both return -1. error_wrap() puts "CONTEXT: " before the message. */
int error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2);
int error_wrap(struct error *err, const char *format, ...) PRINTF_LIKE(2);

#endif
