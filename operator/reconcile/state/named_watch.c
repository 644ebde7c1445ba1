#include "operator/reconcile/state/named_watch.h"

#include "crd/names.h"
#include "crd/read.h"
#include "operator/pki/limits.h"

#include <stdlib.h>

/* Drover may have no rights in another namespace, and the cluster must not wait for that. */
enum { FOREIGN_FAILURES_MAX = 2 };

static void report_change(const struct named_watch *named)
{
    named->owner->on_change(named->owner->context);
}

/* Returns a manifest with only what the Tenants rule looks at. The rest may be large, and so may the number of
 * clusters that watch this one. Its status would also have two that name each other wake each other for ever. */
static const char *links_of(struct arena *arena, const struct object *object)
{
    const struct span manifest = {object->resource.manifest, strlen(object->resource.manifest)};
    struct span annotations = scan_member(scan_member(manifest, "metadata"), "annotations");
    struct span spec = scan_member(manifest, "spec");
    return arena_printf(arena,
                        "{\"metadata\":{\"name\":\"%s\",\"namespace\":\"%s\",\"annotations\":{\"" ANNOTATION_ALLOW_REFS
                        "\":%s}},\"spec\":{\"remoteClusters\":%s,\"monitoring\":%s}}",
                        object->name, object->namespace, scan_member_or_null(arena, annotations, ANNOTATION_ALLOW_REFS),
                        scan_member_or_null(arena, spec, "remoteClusters"),
                        scan_member_or_null(arena, spec, "monitoring"));
}

static void replace_spec(struct named_watch *named, struct object *object)
{
    struct arena arena = {0};
    const char *links = object != NULL && !object->terminating ? links_of(&arena, object) : NULL;
    uint64_t digest = links != NULL ? hash_text(HASH_START, links) : 0;
    if (digest != named->spec_digest) {
        json_t *manifest = json_reparse(links);
        spec_free(named->spec);
        named->spec = manifest != NULL ? spec_read_at(manifest, named->owner->site, NULL) : NULL;
        named->spec_digest = digest;
        json_decref(manifest);
        report_change(named);
    }
    arena_free(&arena);
    object_free(object);
}

static uint64_t digest_of(const struct object *object)
{
    return object != NULL ? object->digest : 0;
}

/* A Secret's values are in base64. Keys count extra, because a parsed key takes far more memory than its text. */
static size_t bytes_of(const struct object *object)
{
    if (object == NULL || object->content == NULL)
        return 0;
    size_t length = strlen(object->content);
    size_t bytes = object->kind == KIND_SECRET ? length / 4 * 3 : length;
    struct span key;
    struct span value;
    for (struct scan scan = scan_open((struct span){object->content, length}); scan_next(&scan, &key, &value);)
        bytes += NAMED_KEY_BYTES;
    return bytes;
}

static size_t own_bytes_held(const struct named_watch *named)
{
    return named->object != NULL && named->share == 0 ? named->bytes : 0;
}

void named_watch_set_share(struct named_watch *named, size_t share)
{
    *named->held_bytes -= own_bytes_held(named);
    named->share = share;
    *named->held_bytes += own_bytes_held(named);
}

void named_watch_drop(struct named_watch *named)
{
    *named->held_bytes -= own_bytes_held(named);
    object_free(named->object);
    named->object = NULL;
    named->unread = true;
}

/* The limit is kept here as well as by the pass, because many objects can grow before the next pass. */
static void replace_object(struct named_watch *named, struct object *object)
{
    if (named->other != NULL) {
        if (other_resource_update(named->other, object, named->owner->key, named->owner->site))
            report_change(named);
        object_free(object);
        return;
    }
    if (named->kind == KIND_RESOURCE) {
        replace_spec(named, object);
        return;
    }
    uint64_t old_digest = digest_of(named->object);
    size_t old_bytes = named->bytes;
    named_watch_drop(named);
    named->bytes = bytes_of(object);
    named->unread =
        named->share > 0 ? named->bytes > named->share : *named->held_bytes + named->bytes > NAMED_BYTES_MAX;
    if (named->unread) {
        object_free(object);
    } else {
        named->object = object;
        *named->held_bytes += own_bytes_held(named);
    }
    if (digest_of(named->object) != old_digest || named->bytes != old_bytes)
        report_change(named);
}

static void on_list_start(const struct watch *watch)
{
    struct named_watch *named = watch->context;
    named->listed = false;
}

static void on_list_end(const struct watch *watch)
{
    struct named_watch *named = watch->context;
    if (!named->listed)
        replace_object(named, NULL);
    named->known = true;
    report_change(named);
}

static void on_object(const struct watch *watch, struct object *object, bool deleted)
{
    struct named_watch *named = watch->context;
    named->listed = object->listed;
    replace_object(named, deleted ? NULL : object);
    if (deleted)
        object_free(object);
}

/* The API server has checked a Secret or ConfigMap, so one that Drover cannot read has too many keys to be parsed. */
static void on_unreadable(const struct watch *watch, const struct object *identity, bool deleted)
{
    struct named_watch *named = watch->context;
    named->listed = identity->listed;
    replace_object(named, NULL);
    named->unread = !deleted;
    named->bytes = deleted ? 0 : NAMED_BYTES_MAX + PEERS_BYTES_MAX;
    report_change(named);
}

void named_watch_start(struct named_watch *named)
{
    static const struct watch_handlers handlers = {on_list_start, on_list_end, on_object};
    if (named->running)
        return;
    named->running = true;
    named->unread = false;
    named->watch = (struct watch){
        .io = named->owner->io,
        .kind = named->kind,
        .namespace = named->namespace,
        .name = named->name,
        .handlers = &handlers,
        .on_unreadable = named->kind != KIND_RESOURCE ? on_unreadable : NULL,
        .context = named,
    };
    watch_start(&named->watch);
}

void named_watch_pause(struct named_watch *named)
{
    if (named->running)
        watch_stop(&named->watch);
    named->running = false;
    named->known = false;
    named_watch_drop(named);
}

static struct named_watch *new_entry(const struct named_watch_owner *owner, size_t *held_bytes, enum kind kind,
                                     const char *namespace, const char *name)
{
    struct named_watch *named = mem_alloc(sizeof(*named));
    *named = (struct named_watch){.owner = owner,
                                  .held_bytes = held_bytes,
                                  .kind = kind,
                                  .namespace = mem_string(namespace),
                                  .name = mem_string(name)};
    return named;
}

/* Returns the link that points at the object's watch, or else the NULL link at the end of the list. */
static struct named_watch **link_to(struct named_watch **link, enum kind kind, const char *namespace, const char *name)
{
    while (*link != NULL &&
           ((*link)->kind != kind || !text_equal((*link)->name, name) || !text_equal((*link)->namespace, namespace)))
        link = &(*link)->next;
    return link;
}

struct named_watch *named_watch_find(struct named_watch *list, enum kind kind, const char *namespace, const char *name)
{
    return *link_to(&list, kind, namespace, name);
}

struct named_watch *named_watch_keep(const struct named_watch_owner *owner, size_t *held_bytes,
                                     struct named_watch **old, struct named_watch **wanted, enum kind kind,
                                     const char *namespace, const char *name)
{
    struct named_watch **place = link_to(wanted, kind, namespace, name);
    if (*place != NULL)
        return *place;
    struct named_watch **link = link_to(old, kind, namespace, name);
    *place = *link != NULL ? *link : new_entry(owner, held_bytes, kind, namespace, name);
    if (*link != NULL)
        *link = (*link)->next;
    (*place)->next = NULL;
    return *place;
}

bool named_watch_has_answer(const struct named_watch *named)
{
    return named->known || (!text_equal(named->namespace, named->owner->namespace) &&
                            named->watch.failures >= FOREIGN_FAILURES_MAX && !named->watch.outage);
}

void named_watch_stop_all(struct named_watch **list)
{
    while (*list != NULL) {
        struct named_watch *named = *list;
        *list = named->next;
        named_watch_pause(named);
        spec_free(named->spec);
        if (named->other != NULL)
            other_resource_clear(named->other);
        free(named->other);
        free(named->namespace);
        free(named->name);
        free(named);
    }
}
