#include "operator/render/merge.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

bool merge_has(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_array(value) || json_is_string(value))
        return json_array_size(value) + json_string_length(value) > 0;
    return value != NULL && !json_is_null(value);
}

void merge_default(json_t *object, const char *key, json_t *value)
{
    if (merge_has(object, key))
        json_decref(value);
    else if (value != NULL)
        json_object_set_new(object, key, value);
}

json_t *merge_list(json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    if (!json_is_array(list))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

static const char *name_at(const json_t *list, size_t index)
{
    return text_or(json_text_of(json_array_get(list, index), "name"), "");
}

/* The value at a key as text, or NULL. A number is written to `digits`. */
static const char *text_at(const json_t *item, const char *key, struct decimal *digits)
{
    const json_t *value = key != NULL ? json_object_get(item, key) : NULL;
    if (!json_is_integer(value))
        return json_string_value(value);
    *digits = decimal_format(json_integer_value(value));
    return digits->text;
}

/* Returns an object whose keys are the items' values at `key`. The caller releases it with json_decref(). */
static json_t *index_by(const json_t *list, const char *key)
{
    json_t *seen = json_object();
    for (size_t i = 0; key != NULL && i < json_array_size(list); i++) {
        struct decimal digits;
        const char *text = text_at(json_array_get(list, i), key, &digits);
        if (text != NULL)
            json_object_set_new_nocheck(seen, text, json_true());
    }
    return seen;
}

static bool is_indexed(const json_t *seen, const json_t *item, const char *key)
{
    struct decimal digits;
    const char *text = json_object_size(seen) > 0 ? text_at(item, key, &digits) : NULL;
    return text != NULL && json_object_get(seen, text) != NULL;
}

void merge_items(json_t *list, const json_t *defaults, const char *other_key)
{
    json_t *own_names = index_by(list, "name");
    json_t *own_others = index_by(list, other_key);
    size_t index;
    json_t *item;
    json_array_foreach (defaults, index, item) {
        if (!is_indexed(own_names, item, "name") && !is_indexed(own_others, item, other_key))
            json_array_append(list, item);
    }
    json_decref(own_names);
    json_decref(own_others);
}

void merge_sort_by_name(json_t *list)
{
    size_t count = json_array_size(list);
    if (count < 2)
        return;
    struct json_sort_key *keys = mem_alloc(count * sizeof(*keys));
    for (size_t i = 0; i < count; i++)
        keys[i] = (struct json_sort_key){.name = name_at(list, i), .tiebreak = i, .item = json_array_get(list, i)};
    json_sort(list, keys);
    free(keys);
}

void merge_remove_named(json_t *list, const char *name)
{
    size_t kept = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!text_equal(name_at(list, i), name))
            json_array_set(list, kept++, json_array_get(list, i));
    }
    while (json_array_size(list) > kept)
        json_array_remove(list, json_array_size(list) - 1);
}

void merge_port_protocols(json_t *ports)
{
    size_t index;
    json_t *port;
    json_array_foreach (ports, index, port)
        merge_default(port, "protocol", json_string("TCP"));
}
