#include "crd/read.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>

/* Drover may have no rights in another namespace, and the cluster must not wait for that. */
enum { FOREIGN_FAILURES_MAX = 2 };

static void wake(const struct followed *followed)
{
    followed->cluster->retry_at_ms = 0; /* this may be the cure */
    schedule_wake(&followed->cluster->schedule, 0);
}

/* The status of another resource is left out, or two that name each other would wake each other for ever. */
static uint64_t digest_of(const struct object *object)
{
    if (object == NULL)
        return 0;
    return object->kind == KIND_RESOURCE ? hash_number(object->resource.manifest_hash, object->terminating)
                                         : object->digest;
}

static void read_spec(struct followed *followed)
{
    const struct object *object = followed->object;
    spec_free(followed->spec);
    followed->spec = NULL;
    if (object == NULL || object->kind != KIND_RESOURCE || object->terminating)
        return;
    json_t *manifest = json_reparse(object->resource.manifest);
    followed->spec = spec_read_at(manifest, &followed->cluster->drover->options.site, NULL);
    json_decref(manifest);
}

static void replace_object(struct followed *followed, struct object *object)
{
    bool changed = digest_of(followed->object) != digest_of(object);
    object_free(followed->object);
    followed->object = object;
    if (!changed)
        return;
    read_spec(followed);
    wake(followed);
}

static void on_list_start(const struct watch *watch)
{
    const struct followed *followed = watch->context;
    if (followed->object != NULL)
        followed->object->listed = false;
}

static void on_list_end(const struct watch *watch)
{
    struct followed *followed = watch->context;
    if (followed->object != NULL && !followed->object->listed)
        replace_object(followed, NULL);
    followed->known = true;
    wake(followed);
}

static void on_object(const struct watch *watch, struct object *object, bool deleted)
{
    replace_object(watch->context, deleted ? NULL : object);
    if (deleted)
        object_free(object);
}

static struct followed *start(struct cluster *cluster, enum kind kind, const char *namespace, const char *name)
{
    static const struct watch_handlers handlers = {on_list_start, on_list_end, on_object};
    struct followed *followed = mem_alloc(sizeof(*followed));
    *followed = (struct followed){.cluster = cluster, .namespace = mem_string(namespace), .name = mem_string(name)};
    followed->watch = (struct watch){
        .io = cluster->drover->io,
        .kind = kind,
        .namespace = followed->namespace,
        .name = followed->name,
        .handlers = &handlers,
        .context = followed,
    };
    watch_start(&followed->watch);
    return followed;
}

/* The link that points at the object's watch, or the last, which points at nothing. */
static struct followed **link_to(struct followed **link, enum kind kind, const char *namespace, const char *name)
{
    while (*link != NULL && ((*link)->watch.kind != kind || !text_equal((*link)->name, name) ||
                             !text_equal((*link)->namespace, namespace)))
        link = &(*link)->next;
    return link;
}

struct followed *named_watch_find(struct followed *list, enum kind kind, const char *namespace, const char *name)
{
    return *link_to(&list, kind, namespace, name);
}

struct followed *named_watch_keep(struct cluster *cluster, struct followed **old, struct followed **wanted,
                                  enum kind kind, const char *namespace, const char *name)
{
    struct followed **place = link_to(wanted, kind, namespace, name);
    if (*place != NULL)
        return *place;
    struct followed **link = link_to(old, kind, namespace, name);
    *place = *link != NULL ? *link : start(cluster, kind, namespace, name);
    if (*link != NULL)
        *link = (*link)->next;
    (*place)->next = NULL;
    return *place;
}

bool named_watch_has_answer(const struct followed *followed)
{
    return followed->known || (!text_equal(followed->namespace, followed->cluster->namespace) &&
                               followed->watch.failures >= FOREIGN_FAILURES_MAX && !followed->watch.outage);
}

void named_watch_stop_all(struct followed **list)
{
    while (*list != NULL) {
        struct followed *followed = *list;
        *list = followed->next;
        watch_stop(&followed->watch);
        object_free(followed->object);
        spec_free(followed->spec);
        free(followed->namespace);
        free(followed->name);
        free(followed);
    }
}
