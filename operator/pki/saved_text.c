#include "operator/pki/saved_text.h"

#include "base/encode.h"

#include <openssl/pkcs12.h>
#include <string.h>
#include <unistd.h>

#define UTF8_MARK "\xef\xbb\xbf"

/* Windows PowerShell writes UTF-16. OpenSSL converts it, because iconv() needs modules that the image lacks. */
static char *from_utf16(struct arena *arena, char *raw, size_t bytes, bool little_endian)
{
    char *big_endian = little_endian ? arena_alloc(arena, bytes) : raw;
    if (little_endian)
        swab(raw, big_endian, (ssize_t)bytes);
    for (size_t i = 0; i + 1 < bytes; i += 2) {
        if (big_endian[i] == '\0' && big_endian[i + 1] == '\0')
            return NULL;
    }
    char *converted = OPENSSL_uni2utf8((const unsigned char *)big_endian, (int)bytes);
    char *text = arena_string(arena, converted);
    OPENSSL_free(converted);
    return text;
}

char *saved_text(struct arena *arena, const json_t *data, const char *key)
{
    size_t bytes = 0;
    char *text = base64_decode(arena, json_text_of(data, key), &bytes);
    bool little_endian = text_starts(text, "\xff\xfe");
    if (little_endian || text_starts(text, "\xfe\xff"))
        text = from_utf16(arena, text, bytes, little_endian);
    else if (text != NULL && strlen(text) != bytes)
        return NULL;
    return text_starts(text, UTF8_MARK) ? text + strlen(UTF8_MARK) : text;
}

char *saved_line(struct arena *arena, const json_t *data, const char *key)
{
    char *text = saved_text(arena, data, key);
    while (text_ends(text, "\n") || text_ends(text, "\r"))
        text[strlen(text) - 1] = '\0';
    return text_is_empty(text) ? NULL : text;
}
