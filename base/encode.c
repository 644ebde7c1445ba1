#include "base/encode.h"

#include <ctype.h>
#include <limits.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

char *base64_encode(struct arena *arena, const void *data, size_t bytes)
{
    char *text = arena_alloc(arena, (bytes + 2) / 3 * 4 + 1);
    EVP_EncodeBlock((unsigned char *)text, data, (int)bytes);
    return text;
}

char *base64_decode(struct arena *arena, const char *text, size_t *bytes)
{
    /* OpenSSL takes a '-' for the end of the data, and reports success. */
    if (text == NULL || strlen(text) > INT_MAX || strchr(text, '-') != NULL)
        return NULL;
    unsigned char *data = arena_alloc(arena, strlen(text) / 4 * 3 + 4);
    EVP_ENCODE_CTX *context = EVP_ENCODE_CTX_new();
    int length = 0;
    int tail = 0;
    EVP_DecodeInit(context);
    int failed = EVP_DecodeUpdate(context, data, &length, (const unsigned char *)text, (int)strlen(text)) < 0 ||
                 EVP_DecodeFinal(context, data + length, &tail) < 0;
    EVP_ENCODE_CTX_free(context);
    if (failed)
        return NULL;
    data[length + tail] = '\0';
    if (bytes != NULL)
        *bytes = (size_t)length + (size_t)tail;
    return (char *)data;
}

struct time_text time_format(int64_t unix_ms)
{
    struct time_text out = {{0}};
    time_t seconds = (time_t)(unix_ms / 1000);
    struct tm parts;
    if (gmtime_r(&seconds, &parts) != NULL)
        (void)strftime(out.text, sizeof(out.text), "%Y-%m-%dT%H:%M:%SZ", &parts);
    return out;
}

struct time_text time_format_micro(int64_t unix_ms)
{
    struct time_text out = time_format(unix_ms);
    size_t length = strcspn(out.text, "Z");
    (void)snprintf(out.text + length, sizeof(out.text) - length, ".%03d000Z", (int)(unix_ms % 1000));
    return out;
}

int64_t time_parse(const char *text)
{
    struct tm parts = {0};
    const char *rest = text != NULL ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    if (rest == NULL)
        return 0;
    int64_t ms = 0;
    if (*rest == '.') {
        for (int64_t worth = 100; isdigit((unsigned char)*++rest); worth /= 10)
            ms += worth * (*rest - '0');
    }
    struct tm zone = {0};
    rest = strptime(rest, "%z", &zone);
    if (rest == NULL || *rest != '\0')
        return 0;
    return ((int64_t)timegm(&parts) - zone.tm_gmtoff) * 1000 + ms;
}
