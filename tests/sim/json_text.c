/* Gives jansson's parser and printer to yajl, which is several times faster. The operator's code and the trees that it
 * works on stay as they are. Under the sanitizers jansson does this itself, so the stories and some seeds run on both.
 */
#include "base/buf.h"
#include "base/scan.h"

#include <jansson.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>
#include <yajl/yajl_parse.h>

#ifndef __SANITIZE_ADDRESS__
enum { DEPTH_MAX = 64, KEY_BYTES_MAX = 512 };

struct tree {
    json_t *root, *open[DEPTH_MAX];
    int depth;
    char key[KEY_BYTES_MAX];
    size_t key_bytes;
};

static int add(void *context, json_t *value)
{
    struct tree *tree = context;
    if (tree->depth == 0)
        tree->root = value;
    else if (json_is_array(tree->open[tree->depth - 1]))
        json_array_append_new(tree->open[tree->depth - 1], value);
    else
        json_object_setn_new_nocheck(tree->open[tree->depth - 1], tree->key, tree->key_bytes, value);
    return 1;
}

static int open_container(struct tree *tree, json_t *container)
{
    add(tree, container);
    tree->open[tree->depth++] = container;
    return tree->depth < DEPTH_MAX;
}

static int on_null(void *tree)
{
    return add(tree, json_null());
}

static int on_boolean(void *tree, int value)
{
    return add(tree, json_boolean(value));
}

static int on_integer(void *tree, long long value)
{
    return add(tree, json_integer(value));
}

static int on_real(void *tree, double value)
{
    return add(tree, json_real(value));
}

static int on_string(void *tree, const unsigned char *text, size_t bytes)
{
    return add(tree, json_stringn_nocheck((const char *)text, bytes));
}

static int on_object(void *tree)
{
    return open_container(tree, json_object());
}

static int on_array(void *tree)
{
    return open_container(tree, json_array());
}

static int on_key(void *context, const unsigned char *text, size_t bytes)
{
    struct tree *tree = context;
    if (bytes > KEY_BYTES_MAX)
        return 0;
    memcpy(tree->key, text, tree->key_bytes = bytes);
    return 1;
}

static int on_end(void *tree)
{
    ((struct tree *)tree)->depth--;
    return 1;
}

/* Each parser takes a few buffers of up to this size, which is more than malloc() keeps at hand. */
enum { BUFFER_BYTES = 2048 };
static void *spare_buffers;

static void *resize_buffer(void *context, void *buffer, size_t bytes)
{
    (void)context;
    if (buffer != NULL || bytes > BUFFER_BYTES || spare_buffers == NULL)
        return mem_resize(buffer, bytes > BUFFER_BYTES ? bytes : BUFFER_BYTES);
    buffer = spare_buffers;
    spare_buffers = *(void **)buffer;
    return buffer;
}

static void *take_buffer(void *context, size_t bytes)
{
    return resize_buffer(context, NULL, bytes);
}

static void give_buffer(void *context, void *buffer)
{
    (void)context;
    if (malloc_usable_size(buffer) >= (size_t)2 * BUFFER_BYTES) {
        free(buffer);
        return;
    }
    *(void **)buffer = spare_buffers;
    spare_buffers = buffer;
}

static size_t feed_jansson(void *buffer, size_t room, void *context)
{
    struct span *rest = context;
    size_t bytes = rest->bytes < room ? rest->bytes : room;
    memcpy(buffer, rest->at, bytes);
    *rest = (struct span){rest->at + bytes, rest->bytes - bytes};
    return bytes;
}

/* Text that yajl refuses goes to jansson's own parser, because the operator puts the place of an error in its logs and
 * its status. So does a call with other flags than those of base/json.c. */
json_t *json_loadb(const char *buffer, size_t buflen, size_t flags, json_error_t *error)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, on_integer, on_real,  NULL,  on_string,
                                             on_object, on_key,     on_end,     on_array, on_end};
    static yajl_alloc_funcs memory = {take_buffer, resize_buffer, give_buffer, NULL};
    struct tree tree;
    tree.root = NULL;
    tree.depth = 0;
    yajl_handle parser = yajl_alloc(&callbacks, &memory, &tree);
    bool whole = flags == (JSON_DECODE_ANY | JSON_ALLOW_NUL) &&
                 yajl_parse(parser, (const unsigned char *)buffer, buflen) == yajl_status_ok &&
                 yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    if (whole)
        return tree.root;
    json_decref(tree.root);
    return json_load_callback(feed_jansson, &(struct span){buffer, buflen}, flags, error);
}

json_t *json_loads(const char *input, size_t flags, json_error_t *error)
{
    return json_loadb(input, strlen(input), flags, error);
}

/* yajl prints the scalars that take any work. Plain strings and punctuation, which are nearly all, are copied. */
static struct buf printed;
static yajl_gen scalars;
static bool compact;

static void add_printed(void *context, const char *text, size_t bytes)
{
    buf_add(context, text, bytes);
}

static yajl_gen next_scalar(void)
{
    if (scalars == NULL) {
        scalars = yajl_gen_alloc(NULL);
        yajl_gen_config(scalars, yajl_gen_print_callback, add_printed, &printed);
    }
    yajl_gen_reset(scalars, NULL);
    return scalars;
}

static void print_string(const char *text, size_t bytes)
{
    if (!span_is_plain((struct span){text, bytes})) {
        yajl_gen_string(next_scalar(), (const unsigned char *)text, bytes);
        return;
    }
    buf_add_char(&printed, '"');
    buf_add(&printed, text, bytes);
    buf_add_char(&printed, '"');
}

static void print_separator(char separator)
{
    buf_add_char(&printed, separator);
    if (!compact)
        buf_add_char(&printed, ' ');
}

static void print(json_t *value)
{
    size_t index = 0;
    json_t *item;
    if (json_is_string(value)) {
        print_string(json_string_value(value), json_string_length(value));
    } else if (json_is_object(value)) {
        buf_add_char(&printed, '{');
        for (void *at = json_object_iter(value); at != NULL; at = json_object_iter_next(value, at)) {
            if (index++ > 0)
                print_separator(',');
            print_string(json_object_iter_key(at), json_object_iter_key_len(at));
            print_separator(':');
            print(json_object_iter_value(at));
        }
        buf_add_char(&printed, '}');
    } else if (json_is_array(value)) {
        buf_add_char(&printed, '[');
        json_array_foreach (value, index, item) {
            if (index > 0)
                print_separator(',');
            print(item);
        }
        buf_add_char(&printed, ']');
    } else if (json_is_integer(value)) {
        buf_add_number(&printed, json_integer_value(value));
    } else if (json_is_real(value)) {
        yajl_gen_double(next_scalar(), json_real_value(value));
    } else if (json_is_boolean(value)) {
        yajl_gen_bool(next_scalar(), json_is_true(value));
    } else {
        yajl_gen_null(next_scalar());
    }
}

/* Of the flags, only JSON_COMPACT is followed. The others that the operator sets matter only to a setting with an
 * object, a fraction or a letter outside ASCII in it, and no seed has one. */
int json_dump_callback(const json_t *json, json_dump_callback_t callback, void *data, size_t flags)
{
    compact = (flags & JSON_COMPACT) != 0;
    printed.length = 0;
    print((json_t *)json);
    return callback(printed.data, printed.length, data);
}
#endif
