/* jansson's allocator, parser and printer would take a third of a run. These take their place in the simulator's
 * program. They handle the common case, with the same results, and pass all else on to jansson.
 * The build with sanitizers has none of this, and `make sim-quick` checks that both builds give the same totals. */
#include "base/json.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#ifndef __SANITIZE_ADDRESS__
enum { GRAIN = 16, SIZE_CLASSES = 32, DEPTH_MAX = 64, DIGITS_MAX = 18, HEAP_KEPT_BYTES = 256 << 20 };
enum { USUAL_DECODING = JSON_DECODE_ANY | JSON_ALLOW_NUL, USUAL_ENCODING = JSON_COMPACT | JSON_ENCODE_ANY };

static void *spare_blocks[SIZE_CLASSES];
static __typeof__(json_loadb) *jansson_loadb;
static __typeof__(json_dump_callback) *jansson_dump_callback;

static void *take_block(size_t bytes)
{
    size_t class = bytes / GRAIN + 1;
    size_t *block = class < SIZE_CLASSES ? spare_blocks[class] : NULL;
    if (block != NULL) {
        spare_blocks[class] = *(void **)block;
        __builtin_prefetch(spare_blocks[class], 1);
    } else {
        block = mem_resize(NULL, (class + 1) * GRAIN);
    }
    *block = class;
    return (char *)block + GRAIN;
}

static void give_block(void *data)
{
    size_t *block = (size_t *)((char *)data - GRAIN);
    size_t class = *block;
    if (class >= SIZE_CLASSES) {
        free(block);
        return;
    }
    *(void **)block = spare_blocks[class];
    spare_blocks[class] = block;
}

__attribute__((constructor)) static void install(void)
{
    json_set_alloc_funcs(take_block, give_block);
    jansson_loadb = dlsym(RTLD_NEXT, "json_loadb");
    jansson_dump_callback = dlsym(RTLD_NEXT, "json_dump_callback");
    /* Otherwise each seed gives its memory back to the kernel, and the next one faults it in again. */
    mallopt(M_TRIM_THRESHOLD, HEAP_KEPT_BYTES);
}

/* Whether a byte stands for itself in a JSON string, and is ASCII. */
static bool is_plain(char c)
{
    return (signed char)c >= ' ' && c != '"' && c != '\\';
}

struct reader {
    const char *at, *end;
};

static bool skip(struct reader *reader, const char *word)
{
    size_t bytes = strlen(word);
    bool found = (size_t)(reader->end - reader->at) >= bytes && memcmp(reader->at, word, bytes) == 0;
    reader->at += found ? bytes : 0;
    return found;
}

/* Reads a string whose opening quote has been skipped. Returns false, and stays put, unless all of it is plain. */
static bool read_plain(struct reader *reader, size_t *bytes)
{
    const char *at = reader->at;
    while (at < reader->end && is_plain(*at))
        at++;
    if (at == reader->end || *at != '"')
        return false;
    *bytes = (size_t)(at - reader->at);
    reader->at = at + 1;
    return true;
}

static json_t *read_string(struct reader *reader)
{
    const char *text = reader->at;
    size_t bytes;
    if (read_plain(reader, &bytes))
        return json_stringn_nocheck(text, bytes);
    json_error_t where;
    json_t *string =
        jansson_loadb(text - 1, (size_t)(reader->end - text + 1), USUAL_DECODING | JSON_DISABLE_EOF_CHECK, &where);
    reader->at += string != NULL ? where.position - 1 : 0;
    return string;
}

/* What follows the digits is left for the caller to refuse, be it a fraction, an exponent or more digits. */
static json_t *read_integer(struct reader *reader)
{
    if (skip(reader, "0"))
        return json_integer(0);
    int sign = skip(reader, "-") ? -1 : 1;
    const char *first = reader->at;
    json_int_t number = 0;
    while (reader->at < reader->end && reader->at < first + DIGITS_MAX && *reader->at >= '0' && *reader->at <= '9')
        number = number * 10 + (*reader->at++ - '0');
    return number != 0 && *first != '0' ? json_integer(sign * number) : NULL;
}

static json_t *read_value(struct reader *reader, int depth);

static bool read_item(struct reader *reader, json_t *container, int depth)
{
    if (json_is_array(container))
        return json_array_append_new(container, read_value(reader, depth)) == 0;
    const char *key = reader->at + 1;
    size_t bytes;
    return skip(reader, "\"") && read_plain(reader, &bytes) && skip(reader, ":") &&
           json_object_setn_new_nocheck(container, key, bytes, read_value(reader, depth)) == 0;
}

static json_t *read_items(struct reader *reader, json_t *container, int depth)
{
    bool read = depth < DEPTH_MAX;
    for (bool first = true; read; first = false) {
        if (json_is_array(container) ? skip(reader, "]") : skip(reader, "}"))
            return container;
        read = (first || skip(reader, ",")) && read_item(reader, container, depth + 1);
    }
    json_decref(container);
    return NULL;
}

/* Returns NULL for all but compact JSON with plain keys and whole numbers. */
static json_t *read_value(struct reader *reader, int depth)
{
    if (skip(reader, "\""))
        return read_string(reader);
    if (skip(reader, "{"))
        return read_items(reader, json_object(), depth);
    if (skip(reader, "["))
        return read_items(reader, json_array(), depth);
    if (skip(reader, "true"))
        return json_true();
    if (skip(reader, "false"))
        return json_false();
    return skip(reader, "null") ? json_null() : read_integer(reader);
}

json_t *json_loadb(const char *buffer, size_t buflen, size_t flags, json_error_t *error)
{
    struct reader reader = {buffer, buffer + buflen};
    json_t *value = flags == USUAL_DECODING ? read_value(&reader, 0) : NULL;
    if (value != NULL && reader.at == reader.end)
        return value;
    json_decref(value);
    return jansson_loadb(buffer, buflen, flags, error);
}

json_t *json_loads(const char *input, size_t flags, json_error_t *error)
{
    return json_loadb(input, strlen(input), flags, error);
}

/* The printer's text so far. What does not fit is left to jansson. */
static char printed[1 << 16];
static size_t printed_bytes;

static bool put(char c)
{
    if (printed_bytes == sizeof(printed))
        return false;
    printed[printed_bytes++] = c;
    return true;
}

static bool put_string(const char *text, size_t bytes)
{
    if (2 * bytes + 2 > sizeof(printed) - printed_bytes)
        return false;
    char *out = printed + printed_bytes;
    *out++ = '"';
    for (const char *end = text + bytes; text < end; text++) {
        char c = *text;
        if (!is_plain(c)) {
            if (c != '"' && c != '\\' && c != '\n')
                return false;
            *out++ = '\\';
            if (c == '\n')
                c = 'n';
        }
        *out++ = c;
    }
    *out++ = '"';
    printed_bytes = (size_t)(out - printed);
    return true;
}

static bool put_word(const char *word)
{
    while (*word != '\0' && put(*word))
        word++;
    return *word == '\0';
}

static bool put_digits(unsigned long long number)
{
    return (number < 10 || put_digits(number / 10)) && put((char)('0' + number % 10));
}

static bool put_value(json_t *value, int depth);

static bool put_items(json_t *container, int depth)
{
    bool fits = depth < DEPTH_MAX;
    size_t start = printed_bytes;
    for (void *at = json_object_iter(container); fits && at != NULL; at = json_object_iter_next(container, at))
        fits = (printed_bytes == start || put(',')) &&
               put_string(json_object_iter_key(at), json_object_iter_key_len(at)) && put(':') &&
               put_value(json_object_iter_value(at), depth + 1);
    for (size_t i = 0, count = json_array_size(container); fits && i < count; i++)
        fits = (i == 0 || put(',')) && put_value(json_array_get(container, i), depth + 1);
    return fits;
}

/* Returns false for a fraction, for a string that needs more than the commonest escapes, and for a large value. */
static bool put_value(json_t *value, int depth)
{
    switch (json_typeof(value)) {
    case JSON_OBJECT:
        return put('{') && put_items(value, depth) && put('}');
    case JSON_ARRAY:
        return put('[') && put_items(value, depth) && put(']');
    case JSON_STRING:
        return put_string(json_string_value(value), json_string_length(value));
    case JSON_INTEGER: {
        unsigned long long number = (unsigned long long)json_integer_value(value);
        return json_integer_value(value) < 0 ? put('-') && put_digits(-number) : put_digits(number);
    }
    case JSON_TRUE:
        return put_word("true");
    case JSON_FALSE:
        return put_word("false");
    case JSON_NULL:
        return put_word("null");
    default:
        return false;
    }
}

int json_dump_callback(const json_t *json, json_dump_callback_t callback, void *data, size_t flags)
{
    printed_bytes = 0;
    if (json != NULL && flags == USUAL_ENCODING && put_value((json_t *)json, 0))
        return callback(printed, printed_bytes, data);
    return jansson_dump_callback(json, callback, data, flags);
}
#endif
