#include "base/text.h"

#include "base/buf.h"

#include <stdlib.h>
#include <string.h>

bool text_starts(const char *text, const char *prefix)
{
    return text != NULL && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    return text != NULL && strlen(text) >= strlen(suffix) && strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

bool text_is_empty(const char *text)
{
    return text == NULL || *text == '\0';
}

const char *text_or(const char *text, const char *fallback)
{
    return text != NULL ? text : fallback;
}

/* The length of the valid UTF-8 sequence at c, or 0. */
static int sequence_bytes(const unsigned char *c)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*c < 0x80)
        return 1;
    if (*c < 0xc0 || *c >= 0xf8)
        return 0;
    int bytes = 2 + (*c >= 0xe0) + (*c >= 0xf0);
    uint32_t point = *c & (0x7fU >> bytes);
    for (int i = 1; i < bytes; i++) {
        if ((c[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (c[i] & 0x3fU);
    }
    return point < smallest[bytes] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff) ? 0 : bytes;
}

void text_make_utf8(char *text)
{
    while (*text != '\0') {
        int bytes = sequence_bytes((const unsigned char *)text);
        if (bytes == 0)
            *text = '?';
        text += bytes;
    }
}

void text_blank_controls(char *text)
{
    for (unsigned char *at = (unsigned char *)text; *at != '\0'; at++) {
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* C1, in UTF-8 */
            at[0] = at[1] = ' ';
        else if (*at < ' ' || *at == 0x7f)
            *at = ' ';
    }
}

const char *path_clean(struct arena *arena, const char *path)
{
    char *clean = arena_alloc(arena, strlen(path) + 2);
    char *end = clean;
    char *rest = arena_string(arena, path);
    for (const char *part; (part = strsep(&rest, "/")) != NULL;) {
        if (text_equal(part, "..") && end > clean) {
            end = memrchr(clean, '/', (size_t)(end - clean));
            *end = '\0';
        } else if (*part != '\0' && !text_equal(part, ".") && !text_equal(part, "..")) {
            *end++ = '/';
            end = stpcpy(end, part);
        }
    }
    return clean;
}

struct decimal decimal_format(int64_t number)
{
    struct decimal out = {"-"};
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    size_t first = number < 0;
    size_t end = first + 1;
    for (uint64_t more = rest / 10; more != 0; more /= 10)
        end++;
    for (; end > first && end < sizeof(out.text); rest /= 10)
        out.text[--end] = (char)('0' + rest % 10);
    return out;
}

bool names_have(const names *list, const char *name)
{
    EACH (item, *list) {
        if (text_equal(*item, name))
            return true;
    }
    return false;
}

void names_add(struct arena *arena, names *list, const char *name)
{
    if (!names_have(list, name))
        *LIST_ADD(arena, *list) = name;
}

void names_remove(names *list, const char *name)
{
    int kept = 0;
    EACH (item, *list) {
        if (!text_equal(*item, name))
            list->items[kept++] = *item;
    }
    list->count = kept;
}

char *names_join(struct arena *arena, const names *list, const char *separator)
{
    struct buf joined = {0};
    EACH (item, *list) {
        buf_add_text(&joined, item == list->items ? "" : separator);
        buf_add_text(&joined, *item);
    }
    return buf_move_to(&joined, arena);
}

uint32_t hash32(const char *text)
{
    uint32_t hash = 0x811c9dc5U;
    for (; *text != '\0'; text++)
        hash = (hash ^ (unsigned char)*text) * 0x01000193U;
    return hash;
}

uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return text != NULL ? hash_bytes(hash, text, strlen(text) + 1) : hash_bytes(hash, "\xff", 1);
}

uint64_t hash_number(uint64_t hash, uint64_t number)
{
    unsigned char bytes[8];
    for (int i = 0; i < 8; i++)
        bytes[i] = (unsigned char)(number >> (8 * i));
    return hash_bytes(hash, bytes, sizeof(bytes));
}

uint64_t hash_stir(uint64_t hash)
{
    hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 31;
}

struct hash_hex hash_format(uint64_t hash)
{
    struct hash_hex hex = {{0}};
    for (int i = 15; i >= 0; i--, hash >>= 4)
        hex.text[i] = "0123456789abcdef"[hash & 15];
    return hex;
}

uint64_t hash_parse(const char *text)
{
    if (text == NULL || strlen(text) != 16 || strspn(text, "0123456789abcdef") != 16)
        return 0;
    return strtoull(text, NULL, 16);
}
