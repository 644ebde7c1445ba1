/* The simulator of moves: the production planner on each of two sides, against a model of Kubernetes and of one engine
 * cluster that spans both. A tick is one second. This is what its files share. */
#ifndef SIM_MOVES_H
#define SIM_MOVES_H

#include "budget/plan.h"
#include "budget/types/replica.h"

enum { SOURCE, TARGET, SIDES };
enum { NODES_MAX = 64, SHARDS_MAX = 8, COPIES_MAX = 2, HISTORY = 8, NOBODY = -1 };

enum mode {
    MODE_CLUSTER_REF, /* One Drover sees both resources. */
    MODE_EXTERNAL,    /* Each side has a Drover that cannot see the other. */
    MODE_HELM,        /* The source is a StatefulSet that a person scales down. */
    MODES
};

/* What the user has written into a resource. */
struct manifest {
    const char *name;
    int masters, data; /* With no dedicated masters, the data nodes are masters too. */
    int max_surge, max_unavailable, edits;
    bool keeps_ordinals, deletes_claims, has_consent;
};

/* An engine's data directory, and the process that runs on it. */
struct model_node {
    const char *id, *name, *address;
    int side;
    unsigned roles;
    bool up, member, erased;
};

struct model_shard {
    int copy_count;
    struct copy copies[COPIES_MAX]; /* Their nodes are indices into the model's nodes. */
    uint64_t in_sync;               /* It has a bit for each node whose disk has every document. */
};

struct model_pod {
    struct pod pod;
    int node;                /* It is NOBODY until the engine has started. */
    int64_t broken_until_ms; /* It does not start before then. */
};

struct model_claim {
    struct claim claim;
    int node;
};

struct side {
    const char *namespace;
    struct manifest manifest;
    bool exists, has_operator;
    struct spec *spec;
    struct journal journal;
    struct other_side history[HISTORY]; /* It is what the other side would have seen in each of the last ticks. */
    int64_t seen_tick;                  /* The other side's watch has shown it up to this tick. */

    LIST(struct set) sets;
    LIST(struct model_pod) pods;
    LIST(struct model_claim) claims;
    LIST(struct set_object) configs;
    struct startup startup;
    bool has_broken_image; /* Its new pods do not start. */

    struct arena plan_arena;
    struct plan plan;
    int next_step;
    int64_t down_until_ms, next_pass_ms, landed_by_ms; /* These are about its operator. */
    enum phase phase;
    enum message_kind status;
    char message[600];
    bool is_forwarded, advises_surge;
};

struct world {
    struct arena arena; /* It lives as long as the seed. */
    uint64_t random;
    int64_t now_ms;
    int serial;
    bool tracing;
    const char *violation;
    enum mode mode;
    struct side sides[SIDES];

    struct model_node nodes[NODES_MAX];
    int node_count, master;
    uint64_t voters, voting_excluded;
    struct model_shard shards[SHARDS_MAX];
    int shard_count;
    struct engine settings; /* Only the settings and Drover's metadata are used. */
    int64_t link_broken_until_ms;

    struct step late_step; /* It lands at late_ms, unless that is 0. */
    int64_t late_ms;
    int fault_rate; /* It is in faults per thousand ticks. */
    bool had_fault, had_deletion, raised_surge;
    int64_t faults, removals;
};
extern struct world world;

#define BIT_OF(node) (UINT64_C(1) << (node))
#define CLUSTER_UUID "uuid"
/* Removes the item that `at` points to from a LIST. */
#define DROP(list, at) memmove(at, (at) + 1, sizeof(*(at)) * (size_t)((list).items + --(list).count - (at)))

/* main.c */
int below(int bound);
bool chance(int per_thousand);
const char *keep(const char *text);
const char *new_id(const char *prefix);
void trace(const char *format, ...) PRINTF_LIKE(1);
void violate(const char *format, ...) PRINTF_LIKE(1);

/* kubernetes.c */
struct set *find_model_set(struct side *side, const char *name);
struct model_pod *find_model_pod(struct side *side, const char *name);
struct model_claim *find_model_claim(struct side *side, const char *pod);
void kubernetes_write_set(struct side *side, const struct step *step);
void kubernetes_stop_pod(struct model_pod *pod);
void kubernetes_crash_pod(struct model_pod *pod, int64_t for_ms);
void kubernetes_tick(struct side *side);

/* engine.c */
bool engine_reaches_master(int node);
bool engine_holds(const struct model_shard *shard, int node);
/* With `at_once`, the master hears of it. Otherwise it notices a few ticks later. */
void engine_stop_node(int node, bool at_once);
int engine_start_node(int node, int side, const struct pod *pod);
void engine_add_shard(int copy_count);
void engine_tick(void);
struct engine engine_read(struct arena *arena, enum depth depth, struct question question);
void engine_write(const struct step *step);

/* drover.c */
void drover_apply_manifest(struct side *side);
void drover_delete_resource(struct side *side);
void drover_crash(struct side *side, int64_t for_ms);
void drover_tick(struct side *side);

/* check.c */
void check_plan(struct side *side, const struct plan *plan);
void check_world(void);
/* Returns NULL once the move has come to the end that the user asked for, or else what is missing. */
const char *check_end(void);

/* user.c */
void user_play(void);

#endif
