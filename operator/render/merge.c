#include "operator/render/merge.h"

#include "base/text.h"

#include <string.h>

bool merge_has(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return value != NULL && !json_is_null(value);
}

void merge_default(json_t *object, const char *key, json_t *value)
{
    if (merge_has(object, key))
        json_decref(value);
    else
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

static bool share(const json_t *a, const json_t *b, const char *key)
{
    return key != NULL && json_equal(json_object_get(a, key), json_object_get(b, key));
}

void merge_items(json_t *list, const json_t *defaults, const char *other_key)
{
    size_t own_count = json_array_size(list);
    size_t index;
    json_t *item;
    json_array_foreach (defaults, index, item) {
        bool taken = false;
        for (size_t i = 0; i < own_count && !taken; i++)
            taken = share(json_array_get(list, i), item, "name") || share(json_array_get(list, i), item, other_key);
        if (!taken)
            json_array_append(list, item);
    }
}

void merge_sort_by_name(json_t *list)
{
    for (size_t from = 1; from < json_array_size(list); from++) {
        size_t to = from;
        while (to > 0 && strcmp(name_at(list, to - 1), name_at(list, from)) > 0)
            to--;
        json_array_insert(list, to, json_array_get(list, from));
        json_array_remove(list, from + 1);
    }
}

void merge_remove_named(json_t *list, const char *name)
{
    for (size_t i = json_array_size(list); i-- > 0;) {
        if (text_equal(name_at(list, i), name))
            json_array_remove(list, i);
    }
}

void merge_keep_last_of_each_name(json_t *list)
{
    json_t *seen = json_object();
    for (size_t i = json_array_size(list); i-- > 0;) {
        if (json_object_get(seen, name_at(list, i)) != NULL)
            json_array_remove(list, i);
        else
            json_object_set_new(seen, name_at(list, i), json_true());
    }
    json_decref(seen);
}

void merge_port_protocols(json_t *ports)
{
    size_t index;
    json_t *port;
    json_array_foreach (ports, index, port)
        merge_default(port, "protocol", json_string("TCP"));
}
