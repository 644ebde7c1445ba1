/* One Elasticsearch resource in the running operator, and what the files of this folder share about it.
 *
 * A pass goes: view, plan, read the engine if the planner asks and plan again, then run the actions in order.
 * Clusters share nothing but the loop, so one that hangs delays no other. */
#ifndef OPERATOR_RECONCILE_CLUSTER_H
#define OPERATOR_RECONCILE_CLUSTER_H

#include "budget/plan.h"
#include "esclient/requests.h"
#include "operator/kube/cache.h"
#include "operator/kube/lease.h"
#include "operator/kube/watch.h"
#include "operator/pki/secrets.h"
#include "operator/reconcile/logins.h"
#include "operator/reconcile/named_watch.h"
#include "operator/reconcile/operator.h"
#include "operator/reconcile/schedule.h"
#include "operator/reconcile/served.h"
#include "operator/reconcile/status.h"

#include <uthash.h>

#define LEFT_UNMANAGED "An annotation says that this resource is not managed"

enum target { TARGET_API, TARGET_ENGINE, TARGET_COUNT };

struct work_done {
    uint64_t passes;
    uint64_t writes[TARGET_COUNT][2]; /* those that succeeded, and those that failed */
};

struct drover {
    struct io *io;
    struct operator_options options;
    struct lease lease;
    struct work_done work;

    /* These exist only while it serves some buckets. */
    uint64_t buckets;
    char *selectors[2]; /* for the resources, and for our own objects */
    struct watch *watches;
    int watch_count;
    struct cluster *clusters; /* by key */

    /* Nothing is begun from when the buckets change, or the cache is not to be trusted, until all is listed again. */
    bool switching;
    bool landing; /* a write that was given up may still arrive */
    struct io_timer *switch_timer;
    int64_t switch_by_ms;

    struct io_timer *stop_timer; /* set once operator_stop() was called */
    int64_t stop_by_ms;
    void (*on_stopped)(void *context);
    void *stop_context;
};

/* A step, made into a request that borrows nothing from the cache. */
struct action {
    enum target target;
    struct http_request request;
    const char *what; /* for the log and the status, such as "delete Pod x" */
    bool optional;    /* its failure does not end the pass */
    bool may_be_gone; /* 404 is as good as success */
    bool secret;      /* a refusal of it is not quoted */
    /* Families of Secrets, for optional actions: it is skipped once a write that it needs has failed in this pass. */
    unsigned needs, provides;

    /* The object that it writes, whose reply goes to the cache. No name for an Event or the engine. */
    enum kind kind;
    const char *name, *uid;
    bool trial;             /* it is a dry run */
    bool records;           /* it writes the journal */
    bool resizes;           /* a claim */
    const char *adopts_for; /* the pod whose claim it labels, or NULL */
};

/* A pod as it was when a reading of the engine began. */
struct pod_state {
    const char *name;
    uint64_t digest;
};

struct observation {
    struct engine engine;
    enum depth depth;
    struct question question;
    struct io_peer peer; /* the pod being asked, and in the end the elected master's */
    struct dialect dialect;
    const char *pod;
    names tried;
    uint64_t pod_changes; /* the cluster's, when this began */
    LIST(struct pod_state) pods_before;
    names changed_pods;
    int tries;
};

/* What lives for one pass. */
struct pass {
    struct arena arena;
    struct observation observation;
    LIST(struct action) actions;
    int next_action;
    unsigned failed_families;
    bool made_progress; /* the actions are more than a status update */
    bool halted;        /* by an obstacle */
    enum phase phase;
    enum wake wake;
    int wake_nodes;
    bool status_deferred;
    /* An object in the way that no watch shows, and that has to be read again to see it go. */
    enum kind unwatched_kind;
    const char *unwatched_name;
};

/* What was last found to need no write, so that an idle pass renders and checks nothing. */
struct upkeep {
    uint64_t services_digest, secrets_digest;
    struct io_job *job;
    json_t *made; /* the job's Secrets, until the next pass takes them */
    uint64_t made_digest;
    struct secrets_report report; /* of the last job */
    const char *failure;          /* of the last job, in the report's arena, or NULL */
    unsigned written_families;    /* those whose Secrets were all found to be as the last job made them */

    /* While no edit is carried out: what the Secrets were last written from, and when to try that again. */
    uint64_t halted_digest;
    int64_t halted_retry_at_ms;
    /* While the resource is invalid: what they are made from instead, and the manifest_hash that it stands in for. */
    struct spec *last_valid;
    const char *last_valid_manifest; /* JSON, in that spec's arena */
    uint64_t last_valid_for;
};

/* How far the report's check has come. Its facts only ever become true, so a restart just begins again. */
struct confirmation {
    struct cluster *cluster;
    struct io_call *call;
    uint64_t id, confirmed;
    char *pod; /* the one being asked, or that failed last. Those that sort before it have passed */
    int64_t retry_at_ms;
};

/* A request beside the passes, and the object that it is for. */
struct errand {
    struct io_call *call;
    char *name;
};

struct cluster {
    char *key; /* namespace/name */
    char *namespace, *name;
    struct drover *drover;
    struct cache cache;
    UT_hash_handle hh;

    /* Parsed from the cached resource when it changes. */
    struct spec *spec;
    uint64_t manifest_hash;
    const char *file_exclude, *file_enable; /* from the groups' config, in the spec's arena */
    uint64_t secrets_mixed;                 /* a digest of the inputs of the last spec_mix_secrets() */
    struct followed *followed;              /* the objects in spec->references */
    struct followed *linked_resources;      /* those that this one names in other namespaces, and those that name it */
    enum kind adopting;                     /* the next kind to look through for ECK's objects */
    int64_t adopt_at_ms;                    /* 0 until they have been looked through once */
    struct arena stored_arena;
    struct stored stored;
    uint64_t stored_version;
    int64_t counter_sent; /* of the last journal that this process tried to write */

    struct schedule schedule;
    struct io_call *call, *long_poll;
    uint64_t awaited; /* a hash of what the long poll waits for */
    int64_t long_poll_since_ms;
    struct pass pass;
    struct upkeep upkeep;
    struct confirmation confirmation, http_confirmation;
    struct served served;
    struct logins logins;
    struct errand labelling, volume_check;
    bool volumes_forbidden; /* the last check was refused for lack of rights */

    uint64_t pod_changes;
    char *master; /* the pod that last answered, which is asked first */
    enum depth usual_depth;
    uint64_t checked_masters; /* the last plan's */
    struct health last_health;
    int64_t unassigned_since_ms;
    int64_t changed_ms; /* the last step or event. The longer ago, the slower the polling */
    int64_t status_written_ms;
    bool past_creation;
    uint64_t logged; /* the hash of the last thing said in the log */

    /* For the metrics. */
    const char *waits_for; /* a reason of the planner's, which is static. NULL at rest */
    uint64_t progress;     /* a hash of what changes when the work gets on */
    int64_t waits_since_ms;
    bool left_alone;
    int shards_to_drain;

    /* A write whose outcome is unknown. No decision is made until the object has been read again. */
    enum kind doubt_kind;
    char *doubt_name;
    int64_t doubt_until_ms; /* a write to an engine, or of Node labels, that got no reply may still land */
    uint64_t doubt_version; /* the cached one when that read began */

    int failures;           /* passes in a row that ended in a failed write */
    uint64_t failed_action; /* a hash of what failed last, or 0 once that has succeeded */
    int64_t retry_at_ms;
    char *obstacle;
    enum failure_kind obstacle_kind;
    bool failed_while_halted;
    int streak; /* passes in a row that wrote something */
};

/* operator.c */
bool operator_may_act(const struct drover *drover, const char *namespace);
void operator_start_over(struct drover *drover, const char *why);

/* fleet.c */
/* Lists and watches the objects of these buckets. */
void fleet_start(struct drover *drover, uint64_t buckets);
void fleet_stop(struct drover *drover);
void fleet_on_due(void *context);
bool fleet_is_synced(const struct drover *drover, const char *namespace);
bool fleet_serves(const struct drover *drover, const char *namespace, const char *cluster);
/* Caches an object that a reply showed, unless the watch has already gone past it. Takes it over. */
void fleet_take_reply(struct cluster *cluster, struct object *object);

/* cluster.c */
struct cluster *cluster_new(struct drover *drover, const char *namespace, const char *name);
void cluster_free(struct cluster *cluster);

void cluster_changed(struct cluster *cluster, enum kind kind);
/* Says something once, however many passes repeat it. True if it was new. */
bool cluster_log(struct cluster *cluster, bool warning, const char *reason, const char *message);
const struct object *cluster_resource(const struct cluster *cluster);

/* pass.c */
void pass_start(struct cluster *cluster);
void pass_decide(struct cluster *cluster);
void pass_end(struct cluster *cluster);
void pass_fail(struct cluster *cluster, enum failure_kind kind, const char *why, bool lasting, int retry_after_s);
/* Cancels the request in flight and frees what the pass holds, without changing the activity. */
void pass_clear(struct cluster *cluster);
void pass_abandon(struct cluster *cluster);
/* Ends the pass with an Event, since the status may be another program's, or a later release's. */
void pass_leave_alone(struct cluster *cluster, const char *why);

/* view.c */
/* Parses what changed in the cached resource. Fails if Drover must not act on it at all. */
int view_refresh(struct cluster *cluster, struct error *err);
/* With --opt-in, a resource that was not given to Drover gets not even an Event. */
bool view_is_for_eck(const struct cluster *cluster);
struct view view_build(struct cluster *cluster);
bool view_has_other_owner(const struct cluster *cluster, const struct object *object);
bool view_shows_pod(const struct cluster *cluster, const struct object *pod);

/* observe.c */
/* Reads the engine into the pass's observation, and then calls pass_decide(). */
void observe(struct cluster *cluster, enum depth depth, struct question question);
void observe_long_poll(struct cluster *cluster);

/* actions.c */
void actions_add_step(struct cluster *cluster, const struct step *step);
void actions_add_event(struct cluster *cluster, bool warning, const char *reason, const char *text);
void actions_add_status(struct cluster *cluster, const struct status *status, const struct journal *journal,
                        bool records);
/* The dry run of a STEP_TRY_TEMPLATE, and whether a refusal of it will have passed when the pod is created. */
struct action actions_trial(struct arena *arena, const struct spec *spec, const struct step *step);
bool actions_trial_can_wait(int status, const char *message);
void actions_add_service_trial(struct cluster *cluster, const json_t *service);
void actions_add_bucket_label(struct cluster *cluster, const struct object *object);
/* Its request has only a path. */
struct action *actions_add_write(struct cluster *cluster, const char *verb, enum kind kind, const char *name);
/* Takes the body over. */
void actions_add_apply(struct cluster *cluster, enum kind kind, json_t *body);
/* For the few fields that change on their own. An apply would have to send the template again, as rendered today. */
struct action *actions_add_merge(struct cluster *cluster, const char *verb, enum kind kind, const char *name,
                                 json_t *body);
/* Takes the body over. The Secret may be in another namespace, and is not the cache's. */
void actions_add_grant(struct cluster *cluster, json_t *secret);
struct action *actions_add_delete(struct cluster *cluster, enum kind kind, const char *name, bool unchanged);

/* actions_sets.c */
void actions_add_set_step(struct cluster *cluster, const struct step *step);

/* references.c */
/* Follows what the spec names. Until all of it is known, it ends the pass and returns false. */
bool references_follow(struct cluster *cluster);
void references_stop(struct cluster *cluster);
const struct object *references_find(const struct cluster *cluster, const char *namespace, const char *secret);

/* consent.c */
/* Sets `refused` on the spec's links and `standing` on the cached grants. False until all of that is known. */
bool consent_follow(struct cluster *cluster);
/* False for an object of another namespace's cluster that has not given its consent. */
bool consent_covers(struct cluster *cluster, const struct reference *reference);
void consent_add_warnings(struct cluster *cluster, names *warnings);
/* The other clusters and applications that this one lets in, as a sentence. NULL if there are none. */
const char *consent_list_trusted(struct cluster *cluster);

/* adopt.c */
/* True if it has taken the pass over, to label what ECK made. */
bool adopt(struct cluster *cluster);
/* For a forecast: makes an object of ECK's read as it would once adopted. Returns what would prevent that, or NULL. */
const char *adopt_in_advance(struct cluster *cluster, struct object *object, const json_t *json);

/* confirm.c */
void confirm_start(struct cluster *cluster);
/* What a change of CA waits for, or NULL. */
const char *confirm_describe(struct cluster *cluster);
void confirm_stop(struct cluster *cluster);

/* lost_volumes.c */
void lost_volumes_check(struct cluster *cluster);
void lost_volumes_stop(struct cluster *cluster);

/* execute.c */
void execute(struct cluster *cluster);
void execute_resolve_doubt(struct cluster *cluster);

/* node_labels.c */
void node_labels_copy(struct cluster *cluster);
void node_labels_stop(struct cluster *cluster);

/* upkeep.c */
/* Makes the groups' revisions follow the secure settings. */
void upkeep_mix_secrets(struct cluster *cluster);
/* False if a job was started, which wakes the cluster when the Secrets are ready. */
bool upkeep_prepare(struct cluster *cluster, const struct view *view, const struct plan *plan);
void upkeep_add_actions(struct cluster *cluster, const struct view *view, const struct plan *plan);
/* The same two for a cluster in which no edit is carried out. Certificates are still renewed, and access is still
 * withdrawn. The writes are optional, so that one that keeps failing holds up no other. */
bool upkeep_prepare_halted(struct cluster *cluster, const struct view *view, const struct plan *plan);
void upkeep_add_halted_actions(struct cluster *cluster);
struct checked upkeep_checked(const struct cluster *cluster);
/* The next pass makes the Secrets again. */
void upkeep_drop_made(struct upkeep *upkeep);
void upkeep_stop(struct upkeep *upkeep);

#endif
