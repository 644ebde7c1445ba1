#include "base/error.h"

#include "base/text.h"

#include <stdio.h>

int error_set(struct error *err, const char *format, ...)
{
    struct error fresh; /* the arguments may point into err */
    va_list args;
    va_start(args, format);
    (void)vsnprintf(fresh.message, sizeof(fresh.message), format, args);
    va_end(args);
    text_make_utf8(fresh.message);
    *err = fresh;
    return -1;
}

int error_wrap(struct error *err, const char *format, ...)
{
    struct error context;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(context.message, sizeof(context.message), format, args);
    va_end(args);
    return error_set(err, "%s: %s", context.message, err->message);
}
