#include "operator/reconcile/state/certificate_text.h"

#include "base/buf.h"
#include "crd/names.h"

static bool has_suffix(const struct resource_state *resource, const struct object *secret, const char *suffix)
{
    return text_starts(secret->name, resource->name) && text_starts(secret->name + strlen(resource->name), "-es-") &&
           text_equal(secret->name + strlen(resource->name) + strlen("-es-"), suffix);
}

/* A StatefulSet's certificate stays, because Drover shows it to nodes that ask for a client certificate. */
static bool is_only_for_job(const struct resource_state *resource, const struct object *object)
{
    static const char *const suffixes[] = {SUFFIX_HTTP_CA, SUFFIX_TRANSPORT_CA, SUFFIX_HTTP_PUBLIC,
                                           SUFFIX_TRANSPORT_PUBLIC, SUFFIX_HTTP_CERTS};
    for (size_t i = 0; object->kind == KIND_SECRET && object->content != NULL && i < COUNT_OF(suffixes); i++) {
        if (has_suffix(resource, object, suffixes[i]))
            return !object->lacks_text;
    }
    return false;
}

static struct object *without_text(const struct resource_state *resource, const struct object *secret)
{
    bool verifies_nodes = has_suffix(resource, secret, SUFFIX_HTTP_CERTS);
    struct buf kept = {0};
    struct scan scan = scan_open((struct span){secret->content, verifies_nodes ? strlen(secret->content) : 0});
    for (struct span key, value; verifies_nodes && scan_next(&scan, &key, &value);) {
        if (!span_is(key, KEY_CERT) && !span_is(key, KEY_PRIVATE))
            buf_printf(&kept, "%s\"%.*s\":%.*s", kept.length > 0 ? "," : "", (int)key.bytes, key.at, (int)value.bytes,
                       value.at);
    }
    struct arena arena = {.tight = true};
    struct object *copy = arena_copy(&arena, secret, sizeof(*secret));
    const char **texts[] = {&copy->namespace, &copy->name,      &copy->uid,          &copy->cluster,
                            &copy->set_name,  &copy->owner_uid, &copy->other_owners, &copy->ingress};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_string(&arena, *texts[i]);
    copy->content = CONCAT(&arena, "{", buf_text(&kept), "}");
    copy->lacks_text = true;
    copy->arena = arena;
    buf_free(&kept);
    return copy;
}

struct object *certificate_text_admit(const struct resource_state *resource, struct object *object)
{
    if (resource->keeps_certificate_text || !is_only_for_job(resource, object))
        return object;
    struct object *copy = without_text(resource, object);
    object_free(object);
    return copy;
}

const char *certificate_text_require(struct resource_state *resource)
{
    resource->keeps_certificate_text = true;
    EACH_CACHED (secret, &resource->cache, KIND_SECRET) {
        if (secret->lacks_text)
            return secret->name;
    }
    return NULL;
}

void certificate_text_drop(struct resource_state *resource)
{
    if (!resource->keeps_certificate_text)
        return;
    resource->keeps_certificate_text = false;
    for (const struct object *secret = resource->cache.objects[KIND_SECRET], *next; secret != NULL; secret = next) {
        next = secret->next;
        if (is_only_for_job(resource, secret))
            cache_replace(&resource->cache, without_text(resource, secret));
    }
}
