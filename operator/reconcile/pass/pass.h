/* Runs one pass over one cluster, and sets the time of the next. A pass makes a view and a plan, reads the engine and
 * plans again if the planner asks for that, and then runs the actions in order. */
#ifndef OPERATOR_RECONCILE_PASS_PASS_H
#define OPERATOR_RECONCILE_PASS_PASS_H

#include "operator/reconcile/pass/report.h"
#include "operator/reconcile/read/reader.h"
#include "operator/reconcile/read/view.h"
#include "operator/reconcile/write/writer.h"

/* A pass works with these parts of its cluster. */
struct pass_parts {
    struct resource_state *resource;
    struct reader *reader;
    struct writer *writer;
    struct tasks *tasks;
    struct report *report;
};

/* Everything but `parts` is reset when a pass ends. */
struct pass {
    struct pass_parts parts;
    struct arena arena;
    struct actions actions;
    bool made_progress; /* The actions are more than an update of the status. */
    bool halted;        /* A failure has been reported, and its retry is not due yet. */
    bool status_deferred;
    struct unwatched unwatched;

    /* These are from the plan, and decide when the next pass comes. */
    enum phase phase;
    enum wake wake;
    int wake_nodes;
};

/* Also makes the reader, the writer and the adoption report to this pass, which must not be moved afterwards. */
void pass_init(struct pass *pass, struct pass_parts parts);
/* Starts a pass. The cluster must be idle. */
void pass_start(struct pass *pass);
/* Ends the pass at once. Another follows only if one has been asked for. */
void pass_abandon(struct pass *pass);
/* Returns the view that the planner would get now. It lives in the pass's arena. */
struct view pass_view(struct pass *pass);
/* Cancels the pass's request and frees what it holds, without changing the activity. */
void pass_clear(struct pass *pass);

#endif
