/* glibc's vsnprintf() would take an eighth of a run. Like fast_json.c, this takes its place in the simulator's program
 * for the common case, passes all else on, and is not in the build with sanitizers. */
#include "base/mem.h"

#include <stdio.h>
#include <string.h>

#ifndef __SANITIZE_ADDRESS__
/* With _FORTIFY_SOURCE, calls of vsnprintf() go to the first of these symbols. The second is glibc's plain one. */
int fast_vsnprintf(char *text, size_t size, int flag, size_t room, const char *format,
                   va_list args) __asm__("__vsnprintf_chk");
int glibc_vsnprintf(char *text, size_t size, const char *format, va_list args) __asm__("vsnprintf");

struct output {
    char *at, *end;
};

static bool put_bytes(struct output *out, const char *text, size_t bytes)
{
    if (bytes >= (size_t)(out->end - out->at))
        return false;
    out->at = mempcpy(out->at, text, bytes);
    return true;
}

static bool put_count(struct output *out, long count)
{
    char digit = (char)('0' + count % 10);
    return count >= 0 && (count < 10 || put_count(out, count / 10)) && put_bytes(out, &digit, 1);
}

/* Returns what follows the conversion, or NULL unless it is of a string or of a number that is not negative. */
static const char *put_conversion(struct output *out, const char *conversion, va_list *args)
{
    if (*conversion == 'd')
        return put_count(out, va_arg(*args, int)) ? conversion + 1 : NULL;
    if (*conversion == 'l' && (conversion[1] == 'd' || conversion[1] == 'u'))
        return put_count(out, va_arg(*args, long)) ? conversion + 2 : NULL;
    size_t most = (size_t)(out->end - out->at);
    if (*conversion == '.' && conversion[1] == '*') {
        most = (size_t)va_arg(*args, int);
        conversion += 2;
    }
    const char *text = *conversion == 's' ? va_arg(*args, const char *) : NULL;
    return text != NULL && put_bytes(out, text, strnlen(text, most)) ? conversion + 1 : NULL;
}

static bool put_formatted(struct output *out, const char *format, va_list *args)
{
    while (format != NULL) {
        const char *percent = strchrnul(format, '%');
        bool fits = put_bytes(out, format, (size_t)(percent - format));
        if (!fits || *percent == '\0')
            return fits;
        format = put_conversion(out, percent + 1, args);
    }
    return false;
}

int fast_vsnprintf(char *text, size_t size, int flag, size_t room, const char *format, va_list args)
{
    (void)flag;
    (void)room;
    struct output out = {text, text + size};
    va_list copy;
    va_copy(copy, args);
    bool done = put_formatted(&out, format, &copy);
    va_end(copy);
    if (!done)
        return glibc_vsnprintf(text, size, format, args);
    *out.at = '\0';
    return (int)(out.at - text);
}
#endif
