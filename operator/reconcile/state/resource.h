/* Holds what is known of one Elasticsearch resource: its cached objects, its parsed spec and its stored status. */
#ifndef OPERATOR_RECONCILE_STATE_RESOURCE_H
#define OPERATOR_RECONCILE_STATE_RESOURCE_H

#include "operator/kube/cache.h"
#include "operator/reconcile/state/named_watch.h"
#include "operator/reconcile/state/runtime.h"
#include "operator/reconcile/state/schedule.h"
#include "operator/reconcile/state/status.h"

#define LEFT_UNMANAGED "An annotation says that this resource is not managed"

struct resource_state {
    char *key; /* It is NAMESPACE/NAME. */
    char *namespace, *name;
    const struct operator_options *options;
    struct cache cache;
    struct disk_use outside_disks; /* It is the sum over the nodes that are no pods of this resource. */
    bool keeps_certificate_text;   /* See certificate_text.h. */
    uint64_t pod_changes;          /* It counts the changes to cached pods. */

    /* These are parsed from the cached resource when it changes. */
    struct spec *spec;
    uint64_t manifest_hash;
    uint64_t lineage_inputs; /* spec->lineage was made from a journal with this hash, or it is 0. */

    uint64_t secrets_mixed; /* It is a digest of the Secrets that the spec's revisions were last computed from. */
    struct arena stored_arena;
    struct stored stored;
    uint64_t stored_version;

    struct named_watch *references;       /* These watch the objects in spec->references. */
    struct named_watch *linked_resources; /* These watch resources that this one names, or that name it. */
    struct named_watch *other_resource;   /* It watches the other side of a move, or is NULL. */
    size_t named_bytes;                   /* It is the size of the objects that `references` holds. */
    char *password_history; /* It is the last one that the cache showed, which outlives its Secret, or NULL. */
    char *service_refusal;  /* It says why the last try at a Service failed while other work went on, or is NULL. */
    uint64_t logged;        /* It is a hash of the last line that resource_log() wrote. */

    /* The running operator sets the rest. A command, which only reads, leaves it zeroed. */
    struct runtime *runtime;
    struct io *io;
    struct schedule *schedule;
    /* This many writes went to the engine beside the passes, and may take effect until task_writes_until_ms. */
    int unanswered_task_writes;
    int64_t task_writes_until_ms;
    int64_t lost_writes_until_ms; /* A write that got no clear answer may take effect until then. */
    struct named_watch_owner watch_owner;
    void (*on_reply)(void *context, struct object *object);
    void *context;
};

/* Borrows the options until resource_free(). */
void resource_init(struct resource_state *resource, const struct operator_options *options, const char *namespace,
                   const char *name);
void resource_free(struct resource_state *resource);
/* These keep track of writes that may still land, so that no other replica takes over meanwhile. */
void resource_note_task_request(struct resource_state *resource, const struct http_request *request);
void resource_note_task_write_reply(struct resource_state *resource, const struct http_reply *reply);
void resource_note_lost_write(struct resource_state *resource, int64_t lands_within_ms);
bool resource_write_may_land(const struct resource_state *resource);
/* Returns the cached Elasticsearch object, or NULL. */
const struct object *resource_object(const struct resource_state *resource);
/* Parses what has changed in the cached Elasticsearch object. Fails if Drover must not act on it at all. */
int resource_refresh(struct resource_state *resource, struct error *err);
/* Parses only the status, and frees the one before it. Fails if the status cannot be read. */
int resource_refresh_status(struct resource_state *resource, struct error *err);
/* Returns true if --opt-in is set and the resource was not given to Drover. It then gets not even an Event. */
bool resource_is_for_eck(const struct resource_state *resource);
bool resource_has_other_owner(const struct resource_state *resource, const struct object *object);
/* Returns false for a pod whose StatefulSet was deleted or belongs to another resource. */
bool resource_shows_pod(const struct resource_state *resource, const struct object *pod);
/* Returns true for a Secret that holds the manifest of a StatefulSet which is being recreated. */
bool resource_is_saved_set(const struct object *object);
/* Logs a line once, however many passes repeat it. Returns true if the line was new. */
bool resource_log(struct resource_state *resource, bool warning, const char *reason, const char *message);

/* The rest is for the running operator only. */

/* Returns true if this process may start a write in the resource's namespace now. */
bool resource_may_act(const struct resource_state *resource);
/* Returns true if it may, and the resource exists, is not being deleted, and is not annotated as unmanaged. */
bool resource_is_managed(const struct resource_state *resource);
/* Caches an object that a reply showed, unless the watch has already gone past it. Takes the object over. */
void resource_take_reply(struct resource_state *resource, struct object *object);

#endif
