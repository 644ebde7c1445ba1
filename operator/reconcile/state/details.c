#include "operator/reconcile/state/details.h"

#include "base/encode.h"

#include <string.h>

#define OPERATIONS "inProgressOperations"
#define ASSOCIATIONS "monitoringAssociationStatus"

/* With longer lists the status could grow past what the API server stores, and the journal with it. */
enum { LISTED_NODES_MAX = 1000 };

static const struct {
    const char *field, *stage_key, *message_key;
    const char *stages[STAGE_EMPTY + 1];
} kinds[OPERATION_KINDS] = {
    [OPERATION_ADD] = {"upscale", "status", "message", {"PENDING", "EXPECTED"}},
    [OPERATION_RESTART] = {"upgrade", "status", "message", {"PENDING", "DELETED"}},
    [OPERATION_REMOVE] = {"downscale",
                          "shutdownStatus",
                          "explanation",
                          {"NOT_STARTED", "IN_PROGRESS", "STALLED", "COMPLETE"}},
};

static bool mentions(const char *message, const char *pod)
{
    const char *at = strstr(message, pod);
    return at != NULL && strspn(at + strlen(pod), "0123456789") == 0;
}

static void add_operation(json_t *details, const struct view *view, const struct plan *plan,
                          const struct operation *operation)
{
    __typeof__(kinds[0]) *kind = &kinds[operation->kind];
    json_t *part = json_make_path(json_make_path(details, OPERATIONS), kind->field);
    if (json_object_size(part) == 0)
        json_object_update_new(part, json_pack("{ss s[]}", "lastUpdatedTime", time_format(view->now_ms).text, "nodes"));
    if (operation->stage == STAGE_STALLED)
        json_object_set_new(part, "stalled", json_true());
    if (json_array_size(json_object_get(part, "nodes")) == LISTED_NODES_MAX)
        return;
    json_t *node = json_pack("{ss ss}", "name", operation->pod, kind->stage_key, kind->stages[operation->stage]);
    if (mentions(plan->message, operation->pod)) {
        json_object_set_new(node, kind->message_key, json_sprintf("%.300s", plan->message));
        if (operation->kind == OPERATION_RESTART && operation->stage == STAGE_PENDING)
            json_object_set_new(node, "predicate", json_string(plan->reason));
    }
    json_array_append_new(json_object_get(part, "nodes"), node);
}

static json_t *outside_nodes(const struct move_record *move, enum outside_state state)
{
    json_t *nodes = json_array();
    EACH (node, move->nodes) {
        if (node->state == state)
            json_array_append_new(nodes, json_of_text(node->name));
    }
    return nodes;
}

static json_t *move_details(const struct move_record *move)
{
    if (move->state == MOVE_TAKING)
        return json_pack("{ss so so}", "from", move->other, "outsideNodes", outside_nodes(move, OUTSIDE_SERVING),
                         "mayShutDown", outside_nodes(move, OUTSIDE_RELEASED));
    bool leaves = move->state == MOVE_GIVING || move->state == MOVE_LEFT;
    return leaves ? json_pack("{ss si}", "to", move->other, "remainingPods", move->pods) : NULL;
}

json_t *details_write(const struct view *view, const struct plan *plan, const bool *linked)
{
    json_t *details = json_object();
    json_put(details, "move", move_details(&plan->journal.move));
    EACH (operation, plan->operations)
        add_operation(details, view, plan, operation);
    for (enum monitor monitor = 0; view->spec->valid && monitor < MONITOR_COUNT; monitor++) {
        const struct link *link = &view->spec->monitors[monitor];
        if (!link_is_set(link))
            continue;
        json_t *key =
            json_sprintf("%s/%s", text_or(link->namespace, view->spec->namespace), text_or(link->name, link->secret));
        json_object_set_new(json_make_path(details, ASSOCIATIONS), json_string_value(key),
                            json_string(linked[monitor] ? "Established" : "Pending"));
        json_decref(key);
    }
    return details;
}

/* Empty lists of ECK's may stay in the status, since another field manager owns them, so the hash ignores them. */
uint64_t details_hash(const json_t *status)
{
    uint64_t hash = HASH_START;
    for (int kind = 0; kind < OPERATION_KINDS; kind++) {
        const json_t *nodes =
            json_object_get(json_object_get(json_object_get(status, OPERATIONS), kinds[kind].field), "nodes");
        if (json_array_size(nodes) > 0)
            hash = json_hash(hash_number(hash, (uint64_t)kind), nodes);
    }
    if (json_object_size(json_object_get(status, "backup")) > 0)
        hash = json_hash(hash, json_object_get(status, "backup"));
    if (json_object_size(json_object_get(status, "restore")) > 0)
        hash = json_hash(hash, json_object_get(status, "restore"));
    if (json_object_size(json_object_get(status, "move")) > 0)
        hash = json_hash(hash, json_object_get(status, "move"));
    const json_t *associations = json_object_get(status, ASSOCIATIONS);
    return json_object_size(associations) > 0 ? json_hash(hash, associations) : hash;
}
