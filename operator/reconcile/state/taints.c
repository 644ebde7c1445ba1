#include "operator/reconcile/state/taints.h"

bool taints_set(json_t *taints, const char *node, const names *keys)
{
    if (keys->count == 0)
        return json_object_del(taints, node) == 0;
    json_t *list = json_of_names(keys);
    bool changes = json_equal(list, json_object_get(taints, node)) == 0;
    json_object_set_new(taints, node, list);
    return changes;
}

uint32_t taints_to_vacate(const json_t *taints, const struct spec *spec, const char *node)
{
    uint32_t bits = 0;
    size_t index;
    json_t *key;
    json_array_foreach (node != NULL ? json_object_get(taints, node) : NULL, index, key) {
        for (int i = 0; i < spec->vacate_taints.count; i++)
            bits |= text_equal(json_string_value(key), spec->vacate_taints.items[i]) ? UINT32_C(1) << i : 0;
    }
    return bits;
}

bool taints_vacate_any(const json_t *taints, const struct spec *spec)
{
    const char *node;
    json_t *keys;
    json_object_foreach ((json_t *)taints, node, keys) {
        if (taints_to_vacate(taints, spec, node) != 0)
            return true;
    }
    return false;
}
