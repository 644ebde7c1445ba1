#include "base/scan.h"

#include "base/json.h"

#include <endian.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

static bool is_space(char c)
{
    return c == ' ' || c == '\n' || c == '\t' || c == '\r';
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

/* Most strings are short, and a call of memchr() would cost more than the search. This tests eight bytes at once. */
static const char *find_quote(const char *at, const char *end)
{
    enum { SHORT_BYTES = 64 };
    const char *start = at;
    const uint64_t ones = UINT64_C(0x0101010101010101);
    for (uint64_t word; at - start < SHORT_BYTES && end - at >= (ptrdiff_t)sizeof(word); at += sizeof(word)) {
        memcpy(&word, at, sizeof(word));
        word = le64toh(word) ^ ones * '"';
        uint64_t zeros = (word - ones) & ~word & ones << 7;
        if (zeros != 0)
            return at + __builtin_ctzll(zeros) / 8;
    }
    return memchr(at, '"', (size_t)(end - at));
}

/* The functions that skip something return what follows it, or NULL if the text ends first. */
static inline const char *skip_string(const char *at, const char *end)
{
    while ((at = find_quote(at + 1, end)) != NULL) {
        const char *before = at;
        while (before[-1] == '\\')
            before--;
        if ((at - before) % 2 == 0)
            return at + 1;
    }
    return NULL;
}

/* This says where a walk through an object or array stands. */
struct nesting {
    size_t depth;
    bool in_string;
};

enum { BLOCK_BYTES = 32 };

/* The compiler tests all the bytes of such a vector at once, on any processor that can. */
typedef signed char vector __attribute__((vector_size(8)));

/* Returns a bit for each byte of the block that equals `wanted` once the bits of `ignored` are set in it. */
static inline uint32_t find_in_block(const char *block, char wanted, char ignored)
{
    uint32_t found = 0;
#ifdef __SSE2__
    for (int i = 0; i < BLOCK_BYTES; i += 16) {
        __m128i bytes = _mm_or_si128(_mm_loadu_si128((const void *)(block + i)), _mm_set1_epi8(ignored));
        found |= (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted))) << i;
    }
#else
    for (int i = 0; i < BLOCK_BYTES; i += 8) {
        vector bytes;
        memcpy(&bytes, block + i, sizeof(bytes));
        uint64_t equal = le64toh((uint64_t)((bytes | (signed char)ignored) == (signed char)wanted));
        /* The mask leaves each byte a bit of its own, and the product adds them up in the highest byte. */
        found |= (uint32_t)((equal & UINT64_C(0x8040201008040201)) * UINT64_C(0x0101010101010101) >> 56) << i;
    }
#endif
    return found;
}

/* Passes over whole blocks, and stops at a backslash, at the outermost closing bracket or near the end of the text. */
static const char *pass_blocks(const char *at, const char *end, struct nesting *nesting)
{
    for (; end - at >= BLOCK_BYTES; at += BLOCK_BYTES) {
        uint32_t backslashes = find_in_block(at, '\\', 0);
        uint32_t before_backslash = ~backslashes & (backslashes - 1);
        /* A byte is in a string if the number of quotes up to it is odd. */
        uint32_t in_string = (find_in_block(at, '"', 0) & before_backslash) ^ nesting->in_string;
        in_string ^= in_string << 1;
        in_string ^= in_string << 2;
        in_string ^= in_string << 4;
        in_string ^= in_string << 8;
        in_string ^= in_string << 16;
        uint32_t opening = find_in_block(at, '{', '{' ^ '[');
        uint32_t brackets = (opening | find_in_block(at, '}', '}' ^ ']')) & ~in_string & before_backslash;
        for (; brackets != 0; brackets &= brackets - 1) {
            int place = __builtin_ctz(brackets);
            size_t depth = nesting->depth + (opening >> place & 1 ? 1 : -1);
            if (depth == 0) {
                nesting->in_string = false;
                return at + place;
            }
            nesting->depth = depth;
        }
        nesting->in_string = in_string >> (BLOCK_BYTES - 1);
        if (backslashes != 0)
            return at + __builtin_ctz(backslashes);
    }
    return at;
}

static const char *skip_container(const char *at, const char *end)
{
    struct nesting nesting = {.depth = 1};
    for (at++; (at = pass_blocks(at, end, &nesting)) < end;) {
        char c = *at++;
        if (c == '"')
            nesting.in_string = !nesting.in_string;
        else if (nesting.in_string)
            at += c == '\\' && at < end;
        else if (c == '{' || c == '[')
            nesting.depth++;
        else if ((c == '}' || c == ']') && --nesting.depth == 0)
            return at;
    }
    return NULL;
}

static const char *skip_value(const char *at, const char *end)
{
    while (at != NULL && at < end) {
        char c = *at;
        if (c == '{' || c == '[')
            return skip_container(at, end);
        if (c == ',' || c == '}' || c == ']' || is_space(c))
            return at;
        at = c == '"' ? skip_string(at, end) : at + 1;
    }
    return NULL;
}

struct scan scan_open(struct span container)
{
    if (container.at == NULL)
        return (struct scan){.broken = true};
    const char *end = container.at + container.bytes;
    const char *at = skip_space(container.at, end);
    if (at == end || (*at != '{' && *at != '['))
        return (struct scan){.broken = true};
    return (struct scan){.at = at + 1, .end = end, .closer = *at == '{' ? '}' : ']'};
}

static bool give_up(struct scan *scan)
{
    scan->broken = true;
    return false;
}

bool scan_key(struct scan *scan, struct span *key)
{
    if (scan->broken)
        return false;
    const char *end = scan->end;
    const char *at = skip_space(scan->at, end);
    scan->at = at;
    if (at < end && *at == scan->closer)
        return false;
    if (at < end && *at == ',')
        at = skip_space(at + 1, end);
    *key = (struct span){at, 0};
    if (scan->closer == '}') {
        const char *after = at < end && *at == '"' ? skip_string(at, end) : NULL;
        if (after == NULL)
            return give_up(scan);
        *key = (struct span){at + 1, (size_t)(after - at - 2)};
        at = skip_space(after, end);
        if (at == end || *at != ':')
            return give_up(scan);
        at = skip_space(at + 1, end);
    }
    scan->at = at;
    return true;
}

bool scan_value(struct scan *scan, struct span *value)
{
    const char *at = scan->at;
    scan->at = skip_value(at, scan->end);
    if (scan->at == NULL || scan->at == at)
        return give_up(scan);
    *value = (struct span){at, (size_t)(scan->at - at)};
    return true;
}

bool scan_to_key(struct scan *scan, const char *wanted)
{
    for (struct span key, value; scan_key(scan, &key);) {
        if (span_is(key, wanted))
            return true;
        scan_value(scan, &value);
    }
    return false;
}

bool scan_next(struct scan *scan, struct span *key, struct span *value)
{
    return scan_key(scan, key) && scan_value(scan, value);
}

struct scan scan_enter(const struct scan *outer)
{
    return scan_open((struct span){outer->at, (size_t)(outer->end - outer->at)});
}

void scan_leave(struct scan *outer, const struct scan *inner)
{
    outer->broken |= inner->broken;
    outer->at = inner->broken ? NULL : inner->at + 1;
}

void scan_pick(struct scan *scan, const char *const *keys, struct span *values)
{
    struct span key;
    struct span value;
    while (scan_next(scan, &key, &value)) {
        for (int i = 0; keys[i] != NULL; i++) {
            if (span_is(key, keys[i])) {
                values[i] = value;
                break;
            }
        }
    }
}

struct span scan_member(struct span object, const char *key)
{
    struct scan scan = scan_open(object);
    struct span name;
    struct span value;
    while (scan_next(&scan, &name, &value)) {
        if (span_is(name, key))
            return value;
    }
    return (struct span){0};
}

struct span scan_rest_from(struct span object, const char *key)
{
    struct scan scan = scan_open(object);
    return scan_to_key(&scan, key) ? (struct span){scan.at, (size_t)(scan.end - scan.at)} : (struct span){0};
}

bool span_is_plain(struct span text)
{
    vector bytes;
    uint64_t found = 0;
    /* The last eight bytes of the text may overlap the eight that were tested before them. */
    for (size_t i = 0; text.bytes >= sizeof(bytes) && i < text.bytes; i += sizeof(bytes)) {
        memcpy(&bytes, text.at + (i + sizeof(bytes) < text.bytes ? i : text.bytes - sizeof(bytes)), sizeof(bytes));
        found |= (uint64_t)((bytes < ' ') | (bytes > '~') | (bytes == '\\') | (bytes == '"'));
    }
    for (size_t i = 0; text.bytes < sizeof(bytes) && i < text.bytes; i++)
        found |= text.at[i] < ' ' || text.at[i] > '~' || text.at[i] == '\\' || text.at[i] == '"';
    return found == 0;
}

struct span span_inside(struct span value)
{
    bool quoted = value.bytes >= 2 && value.at[0] == '"' && value.at[value.bytes - 1] == '"';
    return quoted ? (struct span){value.at + 1, value.bytes - 2} : (struct span){0};
}

char *span_text(struct arena *arena, struct span value)
{
    struct span inside = span_inside(value);
    if (inside.at == NULL)
        return NULL;
    if (span_is_plain(inside))
        return arena_copy(arena, inside.at, inside.bytes);
    struct error ignored;
    json_t *parsed = json_parse(value.at, value.bytes, &ignored);
    char *text = arena_string(arena, json_string_value(parsed));
    json_decref(parsed);
    return text;
}

char *span_key_text(struct arena *arena, struct span key)
{
    return key.bytes > 0 ? span_text(arena, (struct span){key.at - 1, key.bytes + 2}) : arena_string(arena, "");
}

int span_count(struct span value)
{
    enum { DIGITS_MAX = 8 };
    int count = value.bytes > 0 && value.bytes <= DIGITS_MAX ? 0 : -1;
    for (size_t i = 0; count >= 0 && i < value.bytes; i++)
        count = value.at[i] >= '0' && value.at[i] <= '9' ? count * 10 + value.at[i] - '0' : -1;
    return count;
}

const char *scan_member_or_null(struct arena *arena, struct span object, const char *key)
{
    struct span value = scan_member(object, key);
    return value.at != NULL ? arena_copy(arena, value.at, value.bytes) : "null";
}
