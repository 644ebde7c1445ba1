/* Makes the planner's view from a resource's cache. The operator and the commands both use it. */
#ifndef OPERATOR_RECONCILE_READ_VIEW_H
#define OPERATOR_RECONCILE_READ_VIEW_H

#include "operator/reconcile/state/resource.h"

/* A view needs these besides the cache. A command has no history, and sets only the two clocks. */
struct view_inputs {
    int64_t wall_ms, monotonic_ms;
    const char *failure;
    enum failure_kind failure_kind;
    struct other_side other;
    bool engine_write_may_land;
    const json_t *taints; /* See taints.h. It may be NULL. */
    node_set_scale_list scales;
    struct watermark low_watermark;

    struct unfinished unfinished;
    struct engine engine;
    names changed_pods;
    bool has_secrets;       /* A command does not list them. */
    names obsolete_secrets; /* A pass acts on its plan only if this list was made from the same spec. */
    uint64_t checked_pods;
    int64_t answers_since_ms, unassigned_since_ms, snapshots_since_ms; /* They are on the monotonic clock, or 0. */
    const struct backup_facts *backup;
    const struct restore_facts *restore;
};

/* No watch shows an object without Drover's labels. If one has a name that the cluster needs, it has to be read again
 * to see it go. */
struct unwatched {
    enum kind kind;
    const char *name; /* It is NULL if there is no such object. */
};

/* The view lives in the arena and borrows from the cache. `unwatched` is overwritten, unless it is NULL. */
struct view view_build(struct arena *arena, struct resource_state *resource, const struct view_inputs *inputs,
                       struct unwatched *unwatched);

#endif
