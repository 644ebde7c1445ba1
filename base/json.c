#include "base/json.h"

#include "base/buf.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static size_t first_key_bytes(const char *path)
{
    return (size_t)(strchrnul(path, '.') - path);
}

json_t *json_at(const json_t *root, const char *path)
{
    for (;;) {
        size_t length = first_key_bytes(path);
        json_t *value = json_object_getn(root, path, length);
        if (value == NULL || path[length] == '\0')
            return value;
        root = value;
        path += length + 1;
    }
}

const char *json_text_at(const json_t *root, const char *path)
{
    return json_string_value(json_at(root, path));
}

int64_t json_int_at(const json_t *root, const char *path, int64_t fallback)
{
    const json_t *value = json_at(root, path);
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

bool json_true_at(const json_t *root, const char *path)
{
    const json_t *value = json_at(root, path);
    return json_is_true(value);
}

const char *json_text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

json_t *json_find(const json_t *array, const char *key, const char *value)
{
    size_t index;
    json_t *item;
    json_array_foreach (array, index, item) {
        if (value != NULL && text_equal(json_text_of(item, key), value))
            return item;
    }
    return NULL;
}

static json_t *make_child(json_t *parent, const char *key, size_t length)
{
    json_t *child = json_object_getn(parent, key, length);
    if (json_is_object(child))
        return child;
    child = json_object();
    return json_object_setn_new(parent, key, length, child) == 0 ? child : NULL;
}

json_t *json_of_text(const char *text)
{
    char *copy = mem_string(text);
    if (copy != NULL)
        text_make_utf8(copy);
    json_t *string = json_string(copy);
    free(copy);
    return string;
}

json_t *json_of_names(const names *list)
{
    json_t *array = json_array();
    EACH (name, *list)
        json_array_append_new(array, json_of_text(*name));
    return array;
}

json_t *json_make_path(json_t *root, const char *path)
{
    for (;;) {
        size_t length = first_key_bytes(path);
        root = make_child(root, path, length);
        if (path[length] == '\0')
            return root;
        path += length + 1;
    }
}

void json_put(json_t *root, const char *path, json_t *value)
{
    if (value == NULL)
        return;
    for (const char *dot; (dot = strchr(path, '.')) != NULL; path = dot + 1)
        root = make_child(root, path, (size_t)(dot - path));
    json_object_set_new(root, path, value);
}

/* These are jansson's blocks as malloc() rounds them. An item is a place in a container, and may hold a number. */
enum { OBJECT_BYTES = 224, ARRAY_BYTES = 128, STRING_BYTES = 80, ITEM_BYTES = 40 };

static size_t tree_bytes_max;

size_t json_tree_bytes(const char *text, size_t bytes)
{
    size_t total = bytes;
    for (size_t at = 0; at < bytes; at++) {
        if (text[at] == '"') {
            total += STRING_BYTES;
            for (at++; at < bytes && text[at] != '"'; at++)
                at += text[at] == '\\';
        } else if (text[at] == '{') {
            total += OBJECT_BYTES;
        } else if (text[at] == '[') {
            total += ARRAY_BYTES;
        } else if (text[at] == ',') {
            total += ITEM_BYTES;
        }
    }
    return total;
}

void json_limit_trees(size_t bytes_max)
{
    tree_bytes_max = bytes_max;
}

json_t *json_parse(const char *text, size_t bytes, struct error *err)
{
    if (tree_bytes_max != 0 && bytes > tree_bytes_max / (OBJECT_BYTES + 1) &&
        json_tree_bytes(text, bytes) > tree_bytes_max) {
        error_set(err, "the JSON is too large: it would take more than %zu MiB once parsed", tree_bytes_max >> 20);
        return NULL;
    }
    json_error_t why;
    json_t *value = json_loadb(text_or(text, ""), bytes, JSON_DECODE_ANY | JSON_ALLOW_NUL, &why);
    if (value == NULL)
        error_set(err, "not JSON (at byte %d of %zu)", why.position, bytes);
    return value;
}

json_t *json_reparse(const char *text)
{
    return text != NULL ? json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL) : NULL;
}

static int append(const char *data, size_t bytes, void *buf)
{
    buf_add(buf, data, bytes);
    return 0;
}

char *json_print(struct arena *arena, const json_t *value)
{
    if (value == NULL)
        return NULL;
    struct buf text = {0};
    json_dump_callback(value, append, &text, JSON_COMPACT | JSON_ENCODE_ANY);
    return buf_move_to(&text, arena);
}

uint64_t json_hash(uint64_t hash, const json_t *value)
{
    const char *key;
    size_t index;
    json_t *item;
    if (json_is_object(value)) {
        uint64_t sum = 0;
        json_object_foreach ((json_t *)value, key, item)
            sum += hash_stir(json_hash(hash_text(HASH_START, key), item));
        return hash_number(hash_bytes(hash, "{", 1), sum);
    }
    if (json_is_array(value)) {
        hash = hash_bytes(hash, "[", 1);
        json_array_foreach (value, index, item)
            hash = json_hash(hash, item);
        return hash_bytes(hash, "]", 1);
    }
    if (json_is_string(value))
        return hash_bytes(hash_bytes(hash, "s", 1), json_string_value(value), json_string_length(value) + 1);
    if (json_is_integer(value))
        return hash_number(hash_bytes(hash, "i", 1), (uint64_t)json_integer_value(value));
    if (json_is_real(value)) {
        double real = json_real_value(value);
        uint64_t bits;
        memcpy(&bits, &real, sizeof(bits));
        return hash_number(hash_bytes(hash, "r", 1), bits);
    }
    if (json_is_boolean(value))
        return hash_bytes(hash, json_is_true(value) ? "t" : "f", 1);
    return hash_bytes(hash, "n", 1);
}

static int compare_sort_keys(const void *left, const void *right)
{
    const struct json_sort_key *a = left;
    const struct json_sort_key *b = right;
    int order = a->rank != b->rank ? a->rank - b->rank : strcmp(a->name, b->name);
    return order != 0 ? order : (a->tiebreak > b->tiebreak) - (a->tiebreak < b->tiebreak);
}

void json_sort(json_t *array, struct json_sort_key *keys)
{
    size_t count = json_array_size(array);
    json_t *held = json_copy(array);
    qsort(keys, count, sizeof(*keys), compare_sort_keys);
    for (size_t i = 0; i < count; i++)
        json_array_set(array, i, keys[i].item);
    json_decref(held);
}
