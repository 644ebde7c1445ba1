#include "operator/kube/object_pack.h"

#include <stdalign.h>

enum { TEXTS_MAX = 24 };

/* It lists the fields of an object that point at a text. */
struct texts {
    struct text {
        const char **field;
        size_t bytes, offset;
    } items[TEXTS_MAX];
    int count;
    size_t bytes;
};

#define END_OF(last_field) (offsetof(struct object, last_field) + sizeof(((struct object *)NULL)->last_field))

static size_t struct_bytes(enum kind kind)
{
    switch (kind) {
    case KIND_RESOURCE:
        return END_OF(resource);
    case KIND_SET:
    case KIND_DEPLOYMENT:
        return END_OF(claim_templates);
    case KIND_POD:
        return END_OF(missing_label);
    case KIND_CLAIM:
        return END_OF(growth_retry_at_ms);
    case KIND_BUDGET:
        return END_OF(budget);
    case KIND_SCALE:
        return END_OF(scale);
    case KIND_NODE:
        return END_OF(taints);
    default:
        return END_OF(has_owner);
    }
}

/* A text that ends an earlier one shares its bytes, as a pod's name does with that of its claim. */
static void add_texts(struct texts *texts, const char **const *fields)
{
    for (; *fields != NULL; fields++) {
        if (**fields == NULL)
            continue;
        struct text text = {*fields, strlen(**fields) + 1, texts->bytes};
        for (const struct text *other = texts->items; other < texts->items + texts->count; other++) {
            if (other->bytes >= text.bytes && strcmp(*other->field + other->bytes - text.bytes, *text.field) == 0)
                text.offset = other->offset + other->bytes - text.bytes;
        }
        texts->bytes += text.offset == texts->bytes ? text.bytes : 0;
        texts->items[texts->count++] = text;
    }
}
#define ADD_TEXTS(texts, ...) add_texts(texts, (const char **const[]){__VA_ARGS__, NULL})

static void find_texts(struct texts *texts, struct object *object)
{
    struct pod *pod = &object->pod;
    struct claim *claim = &object->claim;
    ADD_TEXTS(texts, &object->namespace, &object->name, &object->uid, &object->cluster, &object->set_name,
              &object->owner_uid, &object->other_owners);
    switch (object->kind) {
    case KIND_RESOURCE:
        ADD_TEXTS(texts, &object->resource.manifest, &object->resource.status);
        break;
    case KIND_SET:
    case KIND_DEPLOYMENT:
        ADD_TEXTS(texts, &object->set.name, &object->set.group, &object->claim_templates);
        break;
    case KIND_POD:
        ADD_TEXTS(texts, &pod->name, &pod->uid, &pod->set, &pod->group, &pod->address, &pod->zone, &pod->host,
                  &pod->problem, &pod->crashing, &pod->last_error, &object->awaited_labels, &object->missing_label);
        break;
    case KIND_CLAIM:
        ADD_TEXTS(texts, &claim->name, &claim->uid, &claim->template, &claim->pod, &claim->set, &claim->group,
                  &claim->cluster_uuid, &claim->storage_class, &claim->restored, &claim->growth_failure,
                  &object->volume);
        break;
    case KIND_BUDGET:
        ADD_TEXTS(texts, &object->budget.name);
        break;
    case KIND_SCALE:
        ADD_TEXTS(texts, &object->scale.selector);
        break;
    case KIND_NODE:
        break;
    default:
        ADD_TEXTS(texts, &object->content, &object->ingress, &object->eck_guest_namespace);
    }
}

static void copy_lists(struct object *object)
{
    if (kind_is_set(object->kind)) {
        LIST_OWN_ITEMS(&object->arena, object->set.claims);
        EACH (claim, object->set.claims)
            claim->name = arena_string(&object->arena, claim->name);
    } else if (object->kind == KIND_NODE) {
        LIST_OWN_ITEMS(&object->arena, object->taints);
        EACH (taint, object->taints)
            *taint = arena_string(&object->arena, *taint);
    }
}

struct object object_unpack(const struct object *object)
{
    struct object whole = {0};
    memcpy(&whole, object, struct_bytes(object->kind));
    return whole;
}

/* The texts come first, so that AddressSanitizer reports a read of another kind's fields. */
struct object *object_pack(const struct object *object)
{
    struct object copy = *object;
    struct texts texts = {0};
    copy.arena = (struct arena){.tight = true};
    find_texts(&texts, &copy);
    copy_lists(&copy);
    size_t text_bytes = (texts.bytes + alignof(struct object) - 1) / alignof(struct object) * alignof(struct object);
    copy.text_bytes = (uint32_t)text_bytes;
    copy.block_bytes = (uint32_t)(text_bytes + struct_bytes(copy.kind));
    char *block = mem_alloc(copy.block_bytes);
    for (const struct text *text = texts.items; text < texts.items + texts.count; text++)
        *text->field = memcpy(block + text->offset, *text->field, text->bytes);
    return memcpy(block + text_bytes, &copy, struct_bytes(copy.kind));
}
