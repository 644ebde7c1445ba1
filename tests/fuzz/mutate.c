/* Mutations that keep JSON well formed. */
#include "base/text.h"
#include "base/yaml.h"
#include "tests/fuzz/fuzz.h"

enum { TEXT_BYTES_MAX = 320 };

/* A member of an object, or with no key an item of an array. */
struct slot {
    json_t *parent, *value;
    const char *key;
    size_t index;
};

struct mutation {
    struct arena arena;
    LIST(struct slot) slots;
    unsigned seed;
};

static size_t pick(struct mutation *mutation, size_t count)
{
    return (size_t)rand_r(&mutation->seed) % count;
}

static void collect(struct mutation *mutation, json_t *parent)
{
    const char *key;
    size_t index;
    json_t *value;
    json_object_foreach (parent, key, value) {
        *LIST_ADD(&mutation->arena, mutation->slots) = (struct slot){parent, value, key, 0};
        collect(mutation, value);
    }
    json_array_foreach (parent, index, value) {
        *LIST_ADD(&mutation->arena, mutation->slots) = (struct slot){parent, value, NULL, index};
        collect(mutation, value);
    }
}

static const char *mutated_text(struct mutation *mutation, const char *text)
{
    char *copy = arena_alloc(&mutation->arena, TEXT_BYTES_MAX + 1);
    (void)snprintf(copy, TEXT_BYTES_MAX, "%s", text_is_empty(text) ? "a" : text);
    copy[LLVMFuzzerMutate((uint8_t *)copy, strlen(copy), TEXT_BYTES_MAX)] = '\0';
    text_make_utf8(copy);
    return copy;
}

static json_t *odd_value(struct mutation *mutation)
{
    json_t *values =
        json_reparse("[null, true, false, 0, 1, -1, 1.5, 1e300, 2147483647, 2147483648, "
                     "9223372036854775807, -9223372036854775808, \"\", \"a\\u0000b\", [], {}, [null], [{}]]");
    json_t *value = json_incref(json_array_get(values, pick(mutation, json_array_size(values))));
    json_decref(values);
    return value;
}

/* Takes the value over. */
static void put(const struct slot *slot, json_t *value)
{
    if (slot->key != NULL)
        json_object_set_new(slot->parent, slot->key, value);
    else
        json_array_set_new(slot->parent, slot->index, value);
}

static void change_one(struct mutation *mutation)
{
    const struct slot *slot = &mutation->slots.items[pick(mutation, (size_t)mutation->slots.count)];
    const struct slot *other = &mutation->slots.items[pick(mutation, (size_t)mutation->slots.count)];
    switch (pick(mutation, 5)) {
    case 0:
        put(slot, odd_value(mutation));
        break;
    case 1:
        put(slot, json_deep_copy(other->value));
        break;
    case 2:
        put(slot, json_string(mutated_text(mutation, json_string_value(slot->value))));
        break;
    case 3:
        if (slot->key != NULL)
            json_object_set_new(slot->parent, mutated_text(mutation, other->key), json_deep_copy(other->value));
        else
            json_array_append_new(slot->parent, json_deep_copy(slot->value));
        break;
    default:
        if (slot->key != NULL)
            json_object_del(slot->parent, slot->key);
        else
            json_array_remove(slot->parent, slot->index);
    }
}

/* `root` is the value of `part`, which lies in the data, or NULL. */
static size_t mutate_part(uint8_t *data, size_t bytes, size_t bytes_max, struct span part, json_t *root, unsigned seed)
{
    struct mutation mutation = {.seed = seed};
    collect(&mutation, root);
    const char *text = NULL;
    if (mutation.slots.count > 0) {
        change_one(&mutation);
        text = json_print(&mutation.arena, root);
    }
    if (text != NULL && bytes - part.bytes + strlen(text) <= bytes_max) {
        size_t start = (size_t)(part.at - (const char *)data);
        size_t length = strlen(text);
        memmove(data + start + length, data + start + part.bytes, bytes - start - part.bytes);
        memcpy(data + start, text, length); /* NOLINT(bugprone-not-null-terminated-result): an input has no end mark */
        bytes = bytes - part.bytes + length;
    } else {
        bytes = LLVMFuzzerMutate(data, bytes, bytes_max);
    }
    arena_free(&mutation.arena);
    return bytes;
}

size_t mutate_document(uint8_t *data, size_t bytes, size_t bytes_max, unsigned seed)
{
    struct error ignored;
    struct span whole = {(const char *)data, bytes};
    json_t *documents = seed % 2 == 0 ? yaml_read(whole.at, whole.bytes, &ignored) : NULL;
    bytes = mutate_part(data, bytes, bytes_max, whole, json_array_get(documents, 0), seed);
    json_decref(documents);
    return bytes;
}

size_t mutate_line(uint8_t *data, size_t bytes, size_t bytes_max, unsigned seed)
{
    struct error ignored;
    struct span rest = {(const char *)data, bytes};
    const char *chosen = rest.at + seed / 2 % (bytes + 1);
    struct span line = take_line(&rest);
    while (rest.at < chosen)
        line = take_line(&rest);
    json_t *root = seed % 2 == 0 ? json_parse(line.at, line.bytes, &ignored) : NULL;
    bytes = mutate_part(data, bytes, bytes_max, line, root, seed);
    json_decref(root);
    return bytes;
}
