/* Builds the requests of one pass, with the preconditions of the objects that the view was made from. */
#ifndef OPERATOR_RECONCILE_WRITE_ACTIONS_H
#define OPERATOR_RECONCILE_WRITE_ACTIONS_H

#include "operator/reconcile/state/resource.h"

/* An action is a request that borrows nothing from the cache. */
struct action {
    enum target target;
    struct http_request request;
    const char *what; /* It is for the log and the status, and reads like "delete Pod x". */
    bool optional;    /* Its failure does not end the pass. */
    bool may_be_gone; /* HTTP 404 counts as success. */
    bool secret;      /* The server's reason for refusing it is not quoted. */
    /* These are masks of families of Secrets. An action is skipped once a write that provides what it needs has
     * failed. */
    unsigned needs, provides;

    /* This is the object that it writes, whose reply goes to the cache. An Event or an engine request has no name. */
    enum kind kind;
    const char *name, *uid;
    bool destructive;        /* It stops a pod or deletes something that pods need. */
    bool trial;              /* It is a dry run. */
    bool records;            /* It writes a new journal. */
    int64_t journal_counter; /* It is the counter of the journal in a status write, and otherwise 0. */
    bool resizes;            /* It resizes a claim. */
    const char *adopts_for;  /* It labels a claim of this pod, unless this is NULL. */
};

struct actions {
    struct resource_state *resource;
    struct arena *arena; /* The list and its requests live here. */
    LIST(struct action) list;
    unsigned failed_families;
};

/* Adds an action whose request has only a path, for the caller to complete. */
struct action *actions_add_write(struct actions *actions, const char *verb, enum kind kind, const char *name);
/* Adds a server-side apply, and takes the body over. */
void actions_add_apply(struct actions *actions, enum kind kind, json_t *body);
/* Adds a merge patch, and takes the body over. Use it to change a few fields, since an apply would have to send the
 * whole template again, as this release renders it. */
struct action *actions_add_merge(struct actions *actions, const char *verb, enum kind kind, const char *name,
                                 json_t *body);
/* With `unchanged`, the object is deleted only if it still has the cached resourceVersion. */
struct action *actions_add_delete(struct actions *actions, enum kind kind, const char *name, bool unchanged);
void actions_add_bucket_label(struct actions *actions, const struct object *object);
/* Writes a Secret that lets this cluster into another, and takes it over. It may be in another namespace. */
void actions_add_credential(struct actions *actions, json_t *secret);
/* Deletes such a Secret. `key` is NAMESPACE/NAME. */
void actions_add_credential_deletion(struct actions *actions, const char *key);
void actions_add_status(struct actions *actions, const struct status *status, const struct journal *journal,
                        bool records);
void actions_add_event(struct actions *actions, bool warning, const char *reason, const char *text);
/* Returns the dry run that creates a Service. */
struct action actions_service_trial(struct arena *arena, const char *namespace, const json_t *service);
/* Returns the dry run for a STEP_TRY_TEMPLATE. */
struct action actions_trial(struct arena *arena, const struct spec *spec, const struct step *step);
/* Returns true if the reason for refusing that dry run will have passed by the time the pod is created. */
bool actions_trial_can_wait(int status, const char *message);

#endif
