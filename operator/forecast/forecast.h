/* What an edit would cause: the production planner, run forward against a twin of the cluster in which every pod starts
 * and every shard moves that can. It does no I/O. */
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
    CHANGE_STOP, /* for hibernation */
    CHANGE_RESTART,
    CHANGE_REBUILD, /* a restart on empty volumes */
    CHANGE_GROW_CLAIM,
    CHANGE_DELETE_CLAIM,
    CHANGE_TIE_CLAIM, /* to the resource, with which it is then deleted */
    CHANGE_UNTIE_CLAIM,
    CHANGE_KINDS
};

/* What happens to some objects at the same time. */
struct change {
    enum change_kind kind;
    names objects;
};

struct forecast {
    LIST(struct change) changes;
    names added, restarted, removed; /* pods. The added ones are there at the end, and were not at the start */
    int pods_before, pods_peak, pods_after;
    bool shards_known;        /* otherwise each is taken to have one replica */
    int shards_moved;         /* copies, off the pods that are drained */
    names downtime;           /* sentences */
    LIST(struct step) trials; /* the dry runs that come before templates are written */

    enum phase phase; /* in which it ends */
    const char *reason, *message;
};

/* The view of a healthy cluster that runs this spec, as far as Drover can take it. */
struct view forecast_settle(struct arena *arena, const struct spec *spec, int64_t now_ms);
/* The view's spec is the edited one, and its engine need not have answered. `refusals` has the API server's objection
 * to the pods of some groups, by group. The result lives in the arena, and borrows from the spec. */
struct forecast forecast_edit(struct arena *arena, const struct view *view, const named_list *refusals);
/* What deleting the resource would do. */
struct forecast forecast_deletion(struct arena *arena, const struct view *view);

/* All that changes of one kind happen to, each once. */
names forecast_objects(struct arena *arena, const struct forecast *forecast, enum change_kind kind);

#endif
