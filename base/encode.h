/* Base64 and RFC 3339, as the Kubernetes API writes bytes and times. */
#ifndef BASE_ENCODE_H
#define BASE_ENCODE_H

#include "base/mem.h"

#include <stdint.h>

char *base64_encode(struct arena *arena, const void *data, size_t bytes);
/* Followed by a zero byte. NULL for NULL or for text that is not base64. `bytes` may be NULL. */
char *base64_decode(struct arena *arena, const char *text, size_t *bytes);

struct time_text {
    char text[40];
};
struct time_text time_format(int64_t unix_ms);       /* 2030-01-02T03:04:05Z */
struct time_text time_format_micro(int64_t unix_ms); /* with six decimals, for Leases and Events */
/* Milliseconds since 1970, or 0 for NULL or text that is not a time. */
int64_t time_parse(const char *text);

#endif
