/* Follows the Secrets and ConfigMaps that a resource names. They have no label of Drover's, so each gets a watch by its
 * name, and no other Secret is ever read. */
#include "operator/reconcile/cluster.h"

#include <stdlib.h>

/* Drover may have no rights in another namespace, and the cluster must not wait for that. */
enum { FOREIGN_FAILURES_MAX = 2, RECHECK_MS = 1000 };

static void wake(const struct followed *followed)
{
    followed->cluster->retry_at_ms = 0; /* this may be the cure */
    cluster_wake(followed->cluster, 0);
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
    if (followed->object != NULL && !followed->object->listed) {
        object_free(followed->object);
        followed->object = NULL;
    }
    followed->known = true;
    wake(followed);
}

static void on_object(const struct watch *watch, struct object *object, bool deleted)
{
    struct followed *followed = watch->context;
    bool changed = deleted || followed->object == NULL || followed->object->digest != object->digest;
    object_free(followed->object);
    followed->object = deleted ? NULL : object;
    if (deleted)
        object_free(object);
    if (changed)
        wake(followed);
}

static bool is_for(const struct followed *followed, const struct reference *reference)
{
    return text_equal(followed->name, reference->name) && text_equal(followed->namespace, reference->namespace) &&
           (followed->watch.kind == KIND_CONFIGMAP) == reference->config_map;
}

static struct followed *follow(struct cluster *cluster, const struct reference *reference)
{
    static const struct watch_handlers handlers = {on_list_start, on_list_end, on_object};
    struct followed *followed = mem_alloc(sizeof(*followed));
    *followed = (struct followed){
        .cluster = cluster, .namespace = mem_string(reference->namespace), .name = mem_string(reference->name)};
    followed->watch = (struct watch){
        .io = cluster->drover->io,
        .kind = reference->config_map ? KIND_CONFIGMAP : KIND_SECRET,
        .namespace = followed->namespace,
        .name = followed->name,
        .handlers = &handlers,
        .context = followed,
    };
    watch_start(&followed->watch);
    return followed;
}

/* Takes the reference's entry out of the cluster's list, or makes one. */
static struct followed *take(struct cluster *cluster, const struct reference *reference)
{
    for (struct followed **link = &cluster->followed; *link != NULL; link = &(*link)->next) {
        struct followed *followed = *link;
        if (is_for(followed, reference)) {
            *link = followed->next;
            return followed;
        }
    }
    return follow(cluster, reference);
}

bool references_follow(struct cluster *cluster)
{
    if (!cluster->spec->valid)
        return true;
    struct followed *wanted = NULL;
    bool known = true;
    EACH (reference, cluster->spec->references) {
        struct followed *followed = take(cluster, reference);
        followed->next = wanted;
        wanted = followed;
        known &= followed->known || (!text_equal(followed->namespace, cluster->namespace) &&
                                     followed->watch.failures >= FOREIGN_FAILURES_MAX);
    }
    references_stop(cluster);
    cluster->followed = wanted;
    if (!known) {
        pass_abandon(cluster);
        cluster_wake(cluster, RECHECK_MS);
    }
    return known;
}

const struct object *references_find(const struct cluster *cluster, const char *namespace, const char *secret)
{
    for (const struct followed *followed = cluster->followed; followed != NULL; followed = followed->next) {
        if (is_for(followed, &(struct reference){namespace, secret, .config_map = false}))
            return followed->object;
    }
    return NULL;
}

void references_stop(struct cluster *cluster)
{
    while (cluster->followed != NULL) {
        struct followed *followed = cluster->followed;
        cluster->followed = followed->next;
        watch_stop(&followed->watch);
        object_free(followed->object);
        free(followed->namespace);
        free(followed->name);
        free(followed);
    }
}
