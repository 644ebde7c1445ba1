#include "operator/reconcile/fleet/nodes.h"

#include "operator/reconcile/state/taints.h"

enum { FAILURES_MAX = 4 };

static void set_taints(struct nodes *nodes, const char *node, const names *keys)
{
    if (taints_set(nodes->runtime->taints, node, keys) && nodes->has_answer)
        nodes->on_change(nodes->context, node);
}

static void take_answer(struct nodes *nodes)
{
    if (nodes->has_answer)
        return;
    nodes->has_answer = true;
    nodes->on_change(nodes->context, NULL);
}

static void on_list_start(const struct watch *watch)
{
    const struct nodes *nodes = watch->context;
    json_object_clear(nodes->listed);
}

static void on_list_end(const struct watch *watch)
{
    struct nodes *nodes = watch->context;
    json_t *before = json_copy(nodes->runtime->taints);
    const char *node;
    json_t *keys;
    json_object_foreach (before, node, keys) {
        if (json_object_get(nodes->listed, node) == NULL)
            set_taints(nodes, node, &(names){0});
    }
    json_decref(before);
    json_object_clear(nodes->listed);
    nodes->runtime->may_not_list_nodes = false;
    take_answer(nodes);
}

static void on_object(const struct watch *watch, struct object *node, bool deleted)
{
    struct nodes *nodes = watch->context;
    if (node->listed && node->taints.count > 0)
        json_object_set_new(nodes->listed, node->name, json_true());
    set_taints(nodes, node->name, deleted ? &(names){0} : &node->taints);
    object_free(node);
}

static void on_failure(const struct watch *watch)
{
    struct nodes *nodes = watch->context;
    if (!watch->is_streaming)
        nodes->runtime->may_not_list_nodes = watch->last_status == HTTP_FORBIDDEN;

    if (watch->last_status == HTTP_FORBIDDEN || watch->failures >= FAILURES_MAX)
        take_answer(nodes);
}

void nodes_start(struct nodes *nodes)
{
    static const struct watch_handlers handlers = {on_list_start, on_list_end, on_object};
    nodes->runtime->taints = json_object();
    nodes->listed = json_object();
    nodes->has_answer = false;
    nodes->watch = (struct watch){.io = nodes->runtime->io,
                                  .kind = KIND_NODE,
                                  .handlers = &handlers,
                                  .on_failure = on_failure,
                                  .is_optional = true,
                                  .context = nodes};
    watch_start(&nodes->watch);
}

void nodes_stop(struct nodes *nodes)
{
    if (nodes->listed == NULL)
        return;
    watch_stop(&nodes->watch);
    json_decref(nodes->runtime->taints);
    json_decref(nodes->listed);
    nodes->runtime->taints = nodes->listed = NULL;
}
