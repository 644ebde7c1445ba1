/* Everything that a decision is made from. The planner only reads it. */
#ifndef BUDGET_TYPES_VIEW_H
#define BUDGET_TYPES_VIEW_H

#include "budget/types/backups.h"
#include "budget/types/journal.h"
#include "budget/types/scaling.h"
#include "crd/spec.h"

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)

enum { ON_DELETE = -1, REPLICAS_MAX = 100000 };

/* A StatefulSet, or a Deployment. */
struct set {
    const char *name, *group;
    int replicas, first_ordinal;
    bool observed; /* its observedGeneration is current */
    bool terminating;
    bool deployment;
    int64_t created_ms;
    int64_t seen_ms; /* since when this process has known it as it is */

    uint64_t revision; /* these three describe its template. ECK's has revision 0 */
    struct version version;
    unsigned roles;

    int partition;                              /* or ON_DELETE */
    uint64_t current_revision, update_revision; /* hashes of the controller's names for its templates */

    uint64_t storage_shape;
    bool ephemeral;
    LIST(struct claim_template) claims; /* names and sizes */
};

struct pod {
    const char *name, *uid, *set, *group;
    int ordinal;
    uint64_t revision, controller_revision;
    struct version version;
    unsigned roles;
    const char *address;  /* NULL until it has an IP */
    const char *zone;     /* or NULL */
    const char *host;     /* its Node, or NULL */
    uint32_t host_taints; /* It has a bit for each of the spec's vacate_taints that its Node has. */
    struct disk_use disk; /* It is what the engine last said. */

    bool ready, terminating, unschedulable;
    bool ephemeral;        /* its set may say otherwise, if that was made again from a later spec */
    bool running;          /* its engine container, now */
    bool ever_started;     /* its engine container, at any time */
    bool has_crashed;      /* its engine container, at any time */
    bool lacks_claim;      /* this process has found that one of its StatefulSet's claims does not exist */
    bool old_certificates; /* its engine needs a restart to load the certificates in its Secrets */
    int64_t created_ms, running_since_ms, ready_changed_ms;
    /* Those three times are from other machines' clocks. These say since when this process has seen the pod exist, run
     * as it does, and be as ready as it is: now_ms less the time on its monotonic clock. 0 means since long ago. */
    int64_t created_seen_ms, running_seen_ms, ready_seen_ms;
    int64_t grace_ends_ms; /* if it is terminating, or 0 */
    int64_t grace_ms, terminating_seen_ms;
    const char *problem;    /* Kubernetes' reason why it does not run, or NULL */
    const char *crashing;   /* It names a container that has failed, and may be running again for now, or is NULL. */
    const char *last_error; /* It is why that container last exited, or NULL. */
};

enum owner { OWNER_NONE, OWNER_US, OWNER_OTHER };

struct claim {
    const char *name, *uid;
    const char *template, *pod, *set, *group;
    const char *cluster_uuid;  /* NULL until its pod has joined */
    struct version version;    /* the highest on which its pod has joined, or zeroed if that was never recorded */
    const char *storage_class; /* or NULL */
    uint64_t storage_shape;    /* of the set that made it, or 0 */
    enum owner owner;
    const char *restored; /* spec.restore has filled its cluster from this snapshot, if it is not NULL. */
    bool bound, terminating;
    int64_t created_ms;

    int64_t requested, capacity; /* bytes. The capacity is 0 until it is bound */
    int64_t remount_seen_ms;     /* since when this process has seen the next, in the way of a pod's times */
    int64_t remount_since_ms;    /* since when only its file system has yet to grow, or 0 */
    const char *growth_failure;  /* or NULL */

    /* What this process has found out. */
    bool cannot_grow;
    const char *growth_refusal; /* It is the API server's other reason for refusing to grow it a while ago, or NULL. */
    enum { VOLUME_UNKNOWN, VOLUME_FOLLOWS, VOLUME_LOCAL } locality; /* It is looked up only once it matters. */
    uint32_t host_taints;    /* They are those of a local volume's Node, while its pod cannot be scheduled. */
    int64_t node_deleted_ms; /* for how long the one Node that can mount its volume was seen to be gone */
};

/* A Secret or Service that exists for the sake of one StatefulSet, or of a feature that the spec no longer uses. */
struct set_object {
    const char *name, *set; /* the set is NULL in the second case */
    bool service;
    bool saves_set;      /* it holds the manifest of its StatefulSet, which is being recreated */
    uint64_t revision;   /* of a config Secret, else 0 */
    bool altered;        /* by someone else */
    uint64_t seeds_hash; /* of the other side's seed hosts in a config Secret, or 0 */
};

struct disruption_budget {
    const char *name;
    unsigned classes; /* of the pods that it selects. 0 for the user's own */
    int min_available;
    bool keeps_unready; /* a running pod that is not Ready cannot be evicted either */
    uint64_t applied;   /* the spec's disruption_hash when it was written */
};

/* Work outside the planner that keeps the cluster from being Ready. Both are NULL if there is none. */
struct unfinished {
    const char *reason; /* a string literal */
    const char *message;
};

enum failure_kind {
    FAILURE_WRITE,
    FAILURE_BUDGET_WRITE,
    FAILURE_NAME_IN_USE,
    FAILURE_TOO_MANY_REPLICAS,
    FAILURE_UNREADABLE_OBJECT,
};

struct view {
    int64_t now_ms;
    const struct spec *spec;
    struct journal journal;
    /* Set while a write that the next steps depend on keeps failing, or another owner's object has one of the cluster's
     * names. Nothing new is begun, as for an invalid spec. */
    const char *failure;
    enum failure_kind failure_kind;

    struct unfinished unfinished;
    bool was_ready; /* the stored status says so. Until it does, a change is still under way */

    LIST(const struct set *) sets;
    LIST(const struct pod *) pods;
    LIST(const struct claim *) claims;
    LIST(const struct set_object *) set_objects;
    LIST(struct disruption_budget) budgets;
    names owned_secrets;        /* the passwords and certificates that would be deleted with the resource */
    names stale_credentials;    /* Secrets that let in a resource which is gone, no longer asks, or has no consent */
    bool in_operator_namespace; /* which the install manifest creates, and so deletes */
    struct startup startup;     /* what an engine that started now would be told. Zeroed if that ConfigMap is missing */

    struct engine engine;
    names
        changed_pods; /* those that changed while the engine was read, so that its reply may be about an earlier pod */
    uint64_t checked_pods;       /* the last plan's, or 0 */
    int64_t answers_since_ms;    /* since when the elected master has answered this process every time, or 0 */
    int64_t unassigned_since_ms; /* since when this process has seen the same counts of shards that are not active */
    int64_t snapshots_since_ms;  /* since when it has seen some snapshot run in every reading, or 0 */

    node_set_scale_list scales;
    struct watermark low_watermark;

    struct other_side other;
    struct disk_use outside_disks; /* It is the sum over the other side's nodes. */
    bool engine_write_may_land;    /* It has failed a moment ago, or an earlier process may have sent it. */

    /* Each is NULL until its task has begun. */
    const struct backup_facts *backup;
    const struct restore_facts *restore;
};

/* Returns true if an object of the cluster is missing from the view, because it is another owner's, too large or
 * unreadable. */
static inline bool view_leaves_out_an_object(const struct view *view)
{
    return view->failure != NULL && view->failure_kind != FAILURE_WRITE && view->failure_kind != FAILURE_BUDGET_WRITE;
}

#endif
