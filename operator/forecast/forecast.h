/* Predicts what an edit would cause, by running the production planner against a simulated cluster in which every
 * pod starts and every shard moves that can. It does no I/O. */
#ifndef OPERATOR_FORECAST_FORECAST_H
#define OPERATOR_FORECAST_FORECAST_H

#include "budget/plan.h"

enum change_kind {
    CHANGE_CREATE_SET,
    CHANGE_TEMPLATE,
    CHANGE_RECREATE_SET,
    CHANGE_DELETE_SET,
    CHANGE_ADD,
    CHANGE_DRAIN,
    CHANGE_RETIRE,
    CHANGE_REMOVE,
    CHANGE_STOP, /* The pod stops for hibernation. */
    CHANGE_RESTART,
    CHANGE_REBUILD, /* The pod restarts on empty volumes. */
    CHANGE_GROW_CLAIM,
    CHANGE_DELETE_CLAIM,
    CHANGE_TIE_CLAIM, /* The resource becomes the owner of the claim, so that deleting it deletes the claim. */
    CHANGE_UNTIE_CLAIM,
    CHANGE_SNAPSHOT, /* Its object is the repository. */
    CHANGE_RESTORE,
    CHANGE_REMOVE_OUTSIDE, /* The resource on the other side of a move removes its pod and claims. */
    CHANGE_RELEASE,        /* A node that this Drover cannot see may be shut down. */
    CHANGE_KINDS
};

/* What happens to some objects at the same time. */
struct change {
    enum change_kind kind;
    names objects;
};

struct forecast {
    LIST(struct change) changes;
    names added, restarted, removed; /* Pod names. An added pod exists at the end, and did not at the start. */
    int pods_before, pods_peak, pods_after;
    bool shards_known;          /* If false, each shard is assumed to have one replica. */
    int shards_moved;           /* The number of shard copies that move off drained pods. */
    int64_t bytes_moved;        /* It is their size, or -1 if that is not known. */
    names downtime;             /* One sentence for each cause of downtime. */
    names data_loss;            /* One sentence for each thing that destroys data. */
    names warnings;             /* One sentence for each other thing that the user has to know. */
    LIST(struct step) dry_runs; /* The dry runs that come before templates are written. */

    enum phase phase; /* The phase in which the cluster ends up. */
    const char *reason, *message;
};

/* Returns the view of a cluster that was created from this spec, once Drover has nothing more that it can do. */
struct view forecast_steady_view(struct arena *arena, const struct spec *spec, int64_t now_ms);
/* Predicts an edit. The view has the edited spec, and its engine need not have answered. `refusals` maps a group's
 * name to the API server's reason for refusing its pods. The result lives in the arena, and borrows from the spec. */
struct forecast forecast_edit(struct arena *arena, const struct view *view, const named_list *refusals);
/* Returns true for a resource that has spec.join, and has yet to begin its move. */
bool forecast_is_joining(const struct view *view);
/* Predicts a move to a resource that has no pods yet. `source` is the view of the cluster that it joins, whose resource
 * is taken to consent. If that is NULL, the cluster is taken to be like the one that this spec would create. */
struct forecast forecast_join(struct arena *arena, const struct view *view, const struct view *source,
                              const named_list *refusals);
/* Predicts what deleting the resource would do. */
struct forecast forecast_deletion(struct arena *arena, const struct view *view);

/* Returns the objects of all changes of one kind, each once. */
names forecast_objects(struct arena *arena, const struct forecast *forecast, enum change_kind kind);

#endif
