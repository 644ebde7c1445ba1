#include "operator/reconcile/state/certificate_text.h"

#include "base/buf.h"
#include "crd/names.h"
#include "operator/kube/object_pack.h"

static bool has_suffix(const struct object *secret, const char *owner, const char *suffix)
{
    return text_starts(secret->name, owner) && text_starts(secret->name + strlen(owner), "-es-") &&
           text_equal(secret->name + strlen(owner) + strlen("-es-"), suffix);
}

static bool has_spare_text(const struct resource_state *resource, const struct object *object)
{
    static const char *const suffixes[] = {SUFFIX_HTTP_CA, SUFFIX_TRANSPORT_CA, SUFFIX_HTTP_PUBLIC,
                                           SUFFIX_TRANSPORT_PUBLIC, SUFFIX_HTTP_CERTS};
    if (object->kind != KIND_SECRET || object->content == NULL || object->lacks_text)
        return false;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (has_suffix(object, resource->name, suffixes[i]))
            return true;
    }
    return object->set_name != NULL && has_suffix(object, object->set_name, SUFFIX_TRANSPORT_CERTS);
}

static struct object *without_text(const struct resource_state *resource, const struct object *secret)
{
    bool verifies_nodes = has_suffix(secret, resource->name, SUFFIX_HTTP_CERTS);
    struct buf kept = {0};
    struct scan scan = scan_open((struct span){secret->content, verifies_nodes ? strlen(secret->content) : 0});
    for (struct span key, value; verifies_nodes && scan_next(&scan, &key, &value);) {
        if (!span_is(key, KEY_CERT) && !span_is(key, KEY_PRIVATE))
            buf_printf(&kept, "%s\"%.*s\":%.*s", kept.length > 0 ? "," : "", (int)key.bytes, key.at, (int)value.bytes,
                       value.at);
    }
    struct arena arena = {0};
    struct object whole = object_unpack(secret);
    whole.content = CONCAT(&arena, "{", buf_text(&kept), "}");
    whole.lacks_text = true;
    struct object *copy = object_pack(&whole);
    arena_free(&arena);
    buf_free(&kept);
    return copy;
}

struct object *certificate_text_admit(const struct resource_state *resource, struct object *object)
{
    if (resource->keeps_certificate_text || !has_spare_text(resource, object))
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

static bool needs_client_certificate(const struct resource_state *resource)
{
    EACH_CACHED (pod, &resource->cache, KIND_POD) {
        if (pod->wants_client_cert)
            return true;
    }
    return resource->spec->client_certificates;
}

const char *certificate_text_missing(struct resource_state *resource)
{
    return resource->keeps_certificate_text || needs_client_certificate(resource) ? certificate_text_require(resource)
                                                                                  : NULL;
}

void certificate_text_drop(struct resource_state *resource)
{
    if (!resource->keeps_certificate_text || needs_client_certificate(resource))
        return;
    resource->keeps_certificate_text = false;
    for (const struct object *secret = resource->cache.objects[KIND_SECRET], *next; secret != NULL; secret = next) {
        next = secret->next;
        if (has_spare_text(resource, secret))
            cache_replace(&resource->cache, without_text(resource, secret));
    }
}
