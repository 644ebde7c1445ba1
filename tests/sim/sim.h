/* The simulator: the production operator, on a second implementation of operator/io/io.h, against the model.
 * One thread, one seeded clock. This is what its files share. */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include "base/scan.h"
#include "operator/reconcile/fleet/operator.h"
#include "tests/sim/model/check.h"
#include "tests/sim/model/moves.h"

#define SECONDS(count) ((int64_t)(count)*1000)
#define FIRST_SKEWED_SEED UINT64_C(8000000000)
#define FIRST_ROUGH_SEED UINT64_C(9000000000)
#define ECK_HINTS "eck.k8s.elastic.co/orchestration-hints"
#define WALL_START_MS INT64_C(1900000000000)

enum resource {
    R_ELASTICSEARCH,
    R_SET,
    R_DEPLOYMENT,
    R_POD,
    R_CLAIM,
    R_SERVICE,
    R_SECRET,
    R_CONFIGMAP,
    R_BUDGET,
    R_CREDENTIAL, /* the model has none */
    R_SCALE,      /* Each is watched by name. */
    R_LEASE,
    R_NODE, /* Only those that have had a taint are stored. */
    R_COUNT
};

/* How often things go wrong, in requests per thousand. */
struct weather {
    int refusals, lost_replies, slow_requests, broken_watches, crashes;
    int stalled_requests; /* they take up to a minute */
    int watch_lag_ms;
};

/* One operator process. */
struct io {
    struct drover *drover; /* NULL once it has died */
    struct operator_options options;
    int64_t clock_offset_ms; /* how far its wall clock is ahead of the API server's and the kubelets' */
    int64_t paused_until_ms;
    uint64_t stale_version; /* until stale_until_ms its lists show the objects as they were then */
    int64_t stale_until_ms;
    int crash_after_writes; /* or 0 */

    /* For the checker: how old the facts behind its latest decision were. */
    int64_t read_began_ms, read_ended_ms, knew_until_ms, decided_ms;
    bool saw_no_master;
    bool after_trial; /* a dry run comes before the status write of the same decision */
};

struct counts {
    int64_t writes, stops, soft_stops, faults;
    int64_t cut_short; /* see sim_cut_short() */
    int64_t refusals_announced;
    int64_t rebuilt; /* replicas assigned to a disk that had no copy */
};

/* When each kind of fact last changed in a way that can make a stop unsafe. */
struct changes {
    int64_t everything_ms, fault_ms, edit_ms, election_ms, pod_ms[MODEL_NODES_MAX], shard_ms[SHARDS_MAX];
};

struct sim {
    struct arena arena; /* lives as long as the run */
    uint64_t random;
    int64_t now_ms, clock_offset_max_ms;
    bool tracing;
    struct world world;
    bool stormy;
    uint64_t skew;       /* or 0. It picks the rare options that this seed makes common */
    bool has_snapshots;  /* the user declares backups, and takes snapshots by hand */
    bool has_scaling;    /* groups scale, disks fill and hosts are tainted */
    bool volumes_follow; /* no volume is local */
    bool refuses_scales; /* Drover has no right to NodeSetScales */
    bool rough;          /* it has more edits and faults than most seeds, and so meets rare combinations sooner */
    struct weather weather;
    const char *forbidden;            /* a write whose path has this in it is refused, as by an admission policy */
    const char *unreadable;           /* A read whose path has this in it gets HTTP 403. */
    bool webhook_is_down;             /* Such a write gets HTTP 500 instead. */
    int64_t unseen_until_ms[R_COUNT]; /* no watch shows a change to that resource before then */
    const char *slow;                 /* a write whose path has this in it takes 4 s to land */
    int slow_writes;                  /* how many of those have been sent */
    int queued_ms;                    /* every reply claims to have waited this long for the event loop */
    const char *late;          /* the next write whose path has this in it loses its connection, and lands 20 s later */
    bool checks_logins;        /* see logins.h */
    bool has_archived_setting; /* the engine refuses every other setting until it has been removed */
    bool publishes_other_addresses; /* nodes do not publish their pods' addresses, as with network.publish_host */
    int deprecations_status;        /* what GET /_migration/deprecations answers with */
    bool has_critical_deprecation;
    int64_t shard_delay_ms; /* for each step of a shard's allocation */
    LIST(struct io *) processes;
    unsigned bucket;                 /* the cluster's */
    int64_t certificates_changed_ms; /* in a Secret that pods mount, or 0 */
    bool is_late_write;              /* the one that is being served has outlasted its sender's wait for it */
    int64_t stalled_until_ms;        /* every stalled request has been served by then */
    int64_t claim_deleted_ms;        /* by the user, or 0 */
    int64_t late_write_ms, harmed_ms, readied_ms, pod_gone_ms, masterless_since_ms, masterless_until_ms;
    struct changes changed;
    names actions; /* what Drover did that a person would notice, in order */
    names events;  /* the reasons of the Events so far */
    struct counts counts;
    uint64_t ready_as_of; /* the resource's version when the two below were read from it */
    bool ready;
    const char *ready_message;
};
extern struct sim sim;

/* clock.c */
int64_t sim_between(int64_t least, int64_t most);
bool sim_chance(int per_thousand);
/* Whether this is a skewed seed, and it favours the option of that name. */
bool sim_favours(const char *file, int line);
#define SIM_FAVOURS() sim_favours(__FILE__, __LINE__)
#define SIM_OPTION(per_thousand) sim_chance(SIM_FAVOURS() ? 500 + (per_thousand) : (per_thousand))
/* In a skewed seed, a few of the numbers are much more likely than the others. */
int sim_pick_case(int count);
/* In three seeds of ten, each process that starts from now on has a wall clock that is up to five minutes off. */
void sim_choose_clocks(void);
int64_t sim_clock_offset_ms(void);
void sim_after(int64_t delay_ms, void (*run)(void *data), void *data);
/* Until the time has passed, a rule is broken, or `done` (which may be NULL) holds. Returns whether it does. */
bool sim_run(int64_t ms, bool (*done)(void));
void sim_trace(const char *format, ...) PRINTF_LIKE(1);
/* Ends the seed without a violation, because the user has destroyed data in a way that no operator could undo. */
void sim_cut_short(const char *why);
void sim_begin(uint64_t seed, bool tracing);
void sim_end(void);

/* nature.c: the world's own moves, in time */
void nature_reset(void);
/* After any change to the world. */
void nature_changed(bool harmed);
/* The same, after a change that can do harm, but that the rules for a stop do not read or cannot miss. */
void nature_changed_beside_stops(void);
void nature_apply(struct move move);
int64_t nature_next_ms(void);
void nature_step(void);
bool nature_has_move(bool (*matches)(const struct move *move));

/* overtaken.c */
/* After one of the world's own moves that can do harm. */
void overtaken_note_move(const struct world *before);
/* Whether a fact that the rules for stopping or removing this pod read has changed since the process last looked. */
bool overtaken_stop(const struct io *io, int node, bool removes);
bool overtaken_hibernation(const struct io *io);

/* io.c and process.c */
struct io_call {
    struct io *io;
    struct http_request request;
    const char *address; /* of the engine, or NULL */
    const char *user, *password;
    int64_t start_by_ms, sent_ms;
    io_data_fn *on_data;
    io_reply_fn *on_reply;
    void *context;
    struct http_reply reply;
    bool over, answered, acted, handshake, stalled;
};
/* A status of 0 is a broken connection. The body must live as long as the run. */
void call_answer(struct io_call *call, int status, const char *body);
void call_send(struct io_call *call, const char *data);
struct io *process_start(void);
void process_kill(struct io *io);
/* Kills it, and starts another in its place. */
void process_crash(struct io *io);
/* As SIGTERM does. */
void process_stop(struct io *io);
uint64_t process_buckets(const struct io *io);
struct io *process_leader(void); /* the one that holds the cluster's bucket, or NULL */
void process_wrote(struct io *io);
void process_note_decision(struct io *io);
struct circumstances process_circumstances(const struct io *io);
void process_did(const char *format, ...) PRINTF_LIKE(1);

/* store.c: the API server's objects, their history and their watches */
struct record {
    enum resource resource;
    const char *name;
    int uid, generation, owner; /* the owner is a resource's UID, for the garbage collector */
    uint64_t version;
    int64_t created_ms;
    bool terminating, labelled;
    const char *labels, *annotations, *owners, *spec, *status, *data; /* JSON, or NULL */
    const char *text;
    struct record *next;
};
extern struct record *store_records[R_COUNT];
#define EACH_RECORD(item, resource)                                                                                    \
    for (struct record *item = store_records[resource]; (item) != NULL; (item) = (item)->next)

void store_reset(void);
struct record *store_find(enum resource resource, const char *name);
struct record *store_find_set(int set);
struct record *store_create(enum resource resource, const char *name);
void store_commit(struct record *record);
void store_remove(struct record *record);
uint64_t store_version(void);
void store_list(struct io_call *call, enum resource resource);
void store_watch(struct io_call *call, enum resource resource, uint64_t version);
/* When the oldest event happened that this process has yet to be shown. Now, if there is none. */
int64_t store_shown_until_ms(const struct io *io);

/* mirror.c: the world's pods, claims and sets as objects */
void mirror_reset(void);
void mirror_update(void);
int mirror_node_at(const char *address); /* or NOBODY */
int mirror_node_of(const struct record *pod);
const char *mirror_pod_name(int node);
const char *mirror_claim_uid(int node); /* or its pod's, if it has none */
const char *mirror_address(int node);
const char *mirror_uuid(int cluster);

/* api.c and api_effects.c */
void api_serve(struct io_call *call);
const char *api_text(struct span quoted); /* a JSON string's content, or NULL */
struct span span_of(const char *text);
void api_effect_of_write(struct io *io, const struct record *before, struct record *after);
/* True if the object goes at once. */
bool api_effect_of_delete(struct io *io, struct record *record, bool orphans);
/* The API server's objection to a patch of a claim's spec, or NULL. */
const char *api_effect_of_resize(const struct record *claim, struct span spec);
void api_effect_of_event(struct span event);

/* engine_api.c and engine_state.c */
void engine_serve(struct io_call *call);
struct tally {
    int nodes, active, initializing, relocating, unassigned, delayed;
    const char *color;
};
struct tally engine_tally(void);
const char *engine_health(bool timed_out);
const char *engine_settings(void);
const char *engine_state(bool with_shards);
const char *engine_stores(void);
/* Of the copy on that node, or with NOBODY of an unassigned replica. */
const char *engine_explanation(int shard, int from);

/* user.c */
/* As `drover replace` does. */
void user_names_claim(struct desired_spec *desired, int node);
void user_apply(const struct desired_spec *desired);
void user_delete(void);
void user_deletes_claim(int node);
void user_deletes_object(struct record *record);
void user_set(int layer, struct settings settings);
void user_create_index(int copies);
const char *user_message(void); /* of the Ready condition */
const char *user_reason(void);
bool user_sees_ready(void);

/* ways_out.c */
/* `tries` counts the earlier calls. */
void user_removes_blockers(int tries);

/* disruption.c */
bool disruption_covers(const char *pod);
bool disruption_allows(const char *pod);
/* Whatever its budget's numbers are, should the pod turn unready. */
bool disruption_allows_unready(const char *pod);
void disruption_check_stop(const struct circumstances *when);
void disruption_check_rest(void);

/* verdict.c */
/* With no more faults: Ready within a bound, or a true blocker. Returns whether it is Ready. */
bool verdict_converges(void);
/* Then the same objects as a fresh cluster, and no more writes. */
void verdict_rests(void);

/* edits.c: random specs */
void edits_reset(void);
struct desired_spec edits_first_spec(void);
struct desired_spec edits_next_spec(const struct desired_spec *from);
/* Creates indices and sets the user's own settings. Later specs mostly leave room for those shards. */
void edits_use_cluster(const struct desired_spec *desired);
void edits_add_index(void);

/* storm.c: faults, and the user's mistakes, at random moments */
void storm_start(void);
void storm_end(void);
void storm_lose_a_disk(struct desired_spec *desired);

/* workload.c and story.c */
void workload_play(void);
int stories_play(const char *only);

/* seeds.c. Both return the exit status. */
int seeds_play(int64_t first, int64_t count, int64_t failures_max);
int seeds_replay(int64_t seed);

/* serve.c */
int serve_commands(void);

#endif
