/* The model's truth: Kubernetes, the disks and the engine, for one cluster. The simulator and the search share it.
 *
 * A world is plain bytes with no pointer and no time, so it can be copied and hashed. It names things by their index
 * in the catalog, which only grows. It changes by moves of its own (moves.h), by faults, and by what Drover does. */
#ifndef SIM_MODEL_WORLD_H
#define SIM_MODEL_WORLD_H

#include "tests/sim/model/desired.h"

#ifdef SMALL_WORLD
enum { SETS_MAX = 6, MODEL_NODES_MAX = 14, SHARDS_MAX = 2 };
typedef uint16_t node_mask;
#else
enum { SETS_MAX = 24, MODEL_NODES_MAX = 64, SHARDS_MAX = 32 };
typedef uint64_t node_mask;
#endif
enum { COPIES_MAX = 3, VOTERS_MAX = 10, BLUEPRINTS_MAX = 64, SPECS_MAX = 128, ZONES = 3, NOBODY = 255 };

#define BIT(node) ((node_mask)((node_mask)1 << (node)))
#define EACH_NODE(node) for (int node = 0; (node) < catalog.node_count; (node)++)
#define EACH_SET(set) for (int set = 0; (set) < catalog.set_count; (set)++)

/* A pod template, with the config Secret that it mounts. */
struct blueprint {
    int set;
    uint64_t revision; /* Drover's, which the model only hands back */
    struct version version;
    unsigned roles;
    int mark;
    enum flaw flaw;
    bool hides_data_role;
    bool needs_labels;                /* of its Node */
    const char *labels, *annotations; /* JSON, in the simulator */
    const char *config;               /* its Secret's name, in the search */
};

struct catalog {
    struct arena arena;
    int set_count, node_count, blueprint_count, desired_count;
    struct {
        const char *name, *group;
    } sets[SETS_MAX];
    struct {
        const char *name;
        int set, ordinal;
    } nodes[MODEL_NODES_MAX];
    struct blueprint blueprints[BLUEPRINTS_MAX];
    struct desired_spec specs[SPECS_MAX];
    const char *violation; /* the first */
    bool lawless;          /* a script acts in Drover's place, and no rule binds it */
};
extern struct catalog catalog;

struct set_spec {
    uint8_t blueprint, first, replicas;
    bool rolling; /* RollingUpdate, and not OnDelete */
    uint8_t partition;
};

struct model_set {
    bool exists, observed;
    uint8_t owner;   /* the resource's life */
    uint8_t current; /* the blueprint of its currentRevision */
    struct set_spec spec;
    struct set_spec seen; /* by its controller */
    struct storage storage;
    bool is_new;            /* between its creation and the checking of its first spec */
    bool outmoded;          /* it was brought back only to be drained */
    uint8_t born;           /* later sets have higher numbers */
    bool away;              /* it was deleted without its pods, and may still exist for a moment */
    bool saved_was_deleted; /* the Secret with its manifest, by someone other than Drover */
    bool is_saved;          /* in the search, with what the Secret holds */
    struct set_spec saved;
    struct storage saved_storage;
};

enum pod_phase { NO_POD, POD_PENDING, POD_RUNNING, POD_EXITED };
enum reach { LINKED, ISOLATED /* from its peers */, HOST_DOWN };

struct model_pod {
    node_mask initial_masters; /* what its engine was started with */
    uint8_t minimum_masters;   /* from its config, and then from the cluster */
    uint8_t phase, life, blueprint, link;
    bool awaits_labels, ephemeral;
    bool ready, terminating, started;
    bool orphaned;  /* its StatefulSet is gone */
    bool ownerless; /* its StatefulSet has let go of it */
    uint8_t tag;    /* in a Deployment, where pods swap ordinals, this names it */
    bool connected; /* this very process is a member */
    bool knew_zen1; /* this process, of version 7, has followed a master of version 6, and may carry its quorum on */
};

struct model_claim {
    bool exists, bound, terminating;
    bool labelled;                /* by Drover, although the user made it */
    uint8_t life, owner, cluster; /* the last two are Drover's marks, or 0 */
    struct storage request;
    uint8_t extra; /* what it has of that */
    bool awaits_remount, failed_to_grow;
    bool lost; /* with the one host that could mount it */
};

/* WHOLE has every acknowledged document. Clients write without pause, so a copy that misses a moment is STALE. */
enum stored_copy { ABSENT, STALE, WHOLE };

struct disk {
    uint8_t life;      /* with the node's index, its node ID */
    uint8_t cluster;   /* the UUID that it has joined, or 0 */
    uint8_t blueprint; /* the last to start on it, or NOBODY */
    bool full;         /* it is over the low watermark, and gets no further shard */
    uint8_t copies[SHARDS_MAX];
};

/* A pod's name, with whatever has that name now. */
struct model_node {
    struct model_pod pod;
    struct model_claim claim;
    struct disk disk;
    uint8_t member;     /* the disk's life under which the master lists it, or 0 */
    uint8_t member_pod; /* the life of the pod that joined, which gives its address */
    bool abandoned; /* its claim was kept through a deletion of the resource or a rebootstrap, and no pod has used it
                       since */
    bool served;    /* a pod of this name has been Ready since it was added */
    bool veteran;   /* it was a member when Drover last said Ready */
    /* Each is a data_life(), or 0: of the data that is on a tainted host and cannot follow, and of the last that was.
     */
    int16_t tainted_life, last_tainted_life;
};

/* It is the life of its claim, or the negative of its pod's if the data goes with that. */
static inline int16_t data_life(const struct model_node *node)
{
    return (int16_t)(node->pod.ephemeral ? -node->pod.life : node->claim.exists * node->claim.life);
}

static inline bool is_on_tainted_host(const struct model_node *node)
{
    return node->tainted_life != 0 && node->tainted_life == data_life(node);
}

enum routing_state { UNASSIGNED, INITIALIZING, STARTED, RELOCATING };

struct routing {
    uint8_t state, node, target;
    bool delayed; /* its node has left, and may yet come back */
};

struct model_shard {
    uint8_t copy_count;
    uint8_t pin;                       /* the only node that may have it, or NOBODY */
    struct routing copies[COPIES_MAX]; /* the first is the primary */
};

/* A life of 0 stands for whichever node has that name. */
struct node_id {
    uint8_t node, life;
};

struct node_list {
    uint8_t count;
    struct node_id items[VOTERS_MAX]; /* sorted */
};

enum enable { ENABLE_UNSET, ENABLE_ALL, ENABLE_PRIMARIES, ENABLE_NONE, ENABLE_COUNT };
extern const char *const enable_names[ENABLE_COUNT]; /* the setting's values */
enum { TRANSIENT, PERSISTENT, LAYERS };

struct settings {
    node_mask excluded;
    bool excludes_retired; /* an entry of the user's, which names no pod */
    bool exclude_is_empty; /* it is set, to "" */
    uint8_t enable;
    uint8_t rebalance; /* It is an enum enable too. */
};

/* What Drover keeps under cluster.metadata, in one layer. */
struct metadata {
    node_mask excluded;
    node_mask voter;
    uint8_t enable, rebalance; /* 1 + an enum enable, or 0 */
};

struct model_engine {
    uint8_t cluster; /* its UUID. 0 until it has formed */
    uint8_t master;
    bool recovered;
    bool zen1;               /* it has no voters, as Elasticsearch 6 has none */
    uint8_t minimum_masters; /* the persistent setting, or 0 */
    bool knows_zones;        /* a pod's zone is its ordinal modulo ZONES */
    uint8_t shard_count;
    struct node_list voters, voting_exclusions;
    struct settings settings[LAYERS];
    struct metadata metadata[LAYERS];
    struct model_shard shards[SHARDS_MAX];
};

struct world {
    uint64_t configs;         /* the blueprints whose Secret exists */
    uint64_t deleted_configs; /* those whose Secret someone other than Drover has deleted at some time */
    node_mask startup_masters, suspended;
    uint8_t startup_minimum;
    bool bridging; /* the initial masters are for an upgrade from Elasticsearch 6 */
    bool has_startup;
    bool misspelt_class_exists;
    bool user_makes_claims; /* they are there before their pods, without labels */
    uint8_t pod_quota;      /* the most pods that the namespace may have, or 0 */
    bool has_resource, may_bootstrap, uuid_recorded;
    bool masters_lost;   /* with their disks, and no new cluster has formed since */
    bool transient_lost; /* in a full restart. A write that was under way may put the user's values back */
    bool asleep;         /* the journal says that sets were stopped for hibernation */
    uint8_t resource_life, desired, births, tags;
    struct settings users_settings[LAYERS];
    struct model_engine engine;
    struct model_set sets[SETS_MAX];
    struct model_node nodes[MODEL_NODES_MAX];
};

/* world.c: the catalog, and questions about the world */
void catalog_reset(void);
int catalog_set(const char *name, const char *group);
int catalog_node(int set, int ordinal);
int catalog_find_set(const char *name);  /* or NOBODY */
int catalog_find_node(const char *name); /* or NOBODY */
/* Found again by its set and revision. */
int catalog_blueprint(const struct blueprint *blueprint);
int catalog_spec(const struct desired_spec *desired);
void violate(const char *format, ...) PRINTF_LIKE(1);

void world_init(struct world *world);
const char *node_name(int node);
const char *world_pod_name(struct arena *arena, const struct world *world, int node);
const char *mask_names(struct arena *arena, node_mask mask);
/* Of a comma list of pod names. Those that are no pod's of a known or future set are left out. */
node_mask mask_parse(const char *text);
/* Between the text of cluster.metadata.drover.enable, which may be NULL, and its form in struct metadata. */
uint8_t metadata_enable_parse(const char *text);
const char *metadata_enable_text(uint8_t enable);
const struct desired_spec *world_desired(const struct world *world);
/* Its pod's, or else the one that a new pod would get. */
const struct blueprint *blueprint_at(const struct world *world, int node);
bool in_range(const struct set_spec *spec, int node);
bool is_placed(const struct world *world, int node);
bool has_role(const struct world *world, int node, unsigned roles);
/* Declared or hidden. */
bool has_data_role(const struct world *world, int node);
bool runs_zen1(const struct world *world, int node);
int zone_of(int node);
bool is_reachable(const struct world *world, int node);
bool is_garbage(const struct world *world, uint8_t owner);
/* Its claim names a storage class that does not exist. */
bool lacks_class(const struct world *world, int node);
bool is_unschedulable(const struct world *world, int node);
/* Outdated, and not below the partition. */
bool is_past_its_partition(const struct world *world, int node);
/* Ready, not terminating, and a member. */
bool is_available(const struct world *world, int node);

/* kubernetes.c: what the API server is asked to do */
void world_apply(struct world *world, int desired);
/* Whether the user has given the cluster up, and no master has a disk with it. */
bool world_may_rebootstrap(const struct world *world);
void world_delete_resource(struct world *world);
void world_create_set(struct world *world, int set, int blueprint, struct storage storage);
void world_write_set(struct world *world, int set, struct set_spec spec);
/* Puts a Deployment's pods in the order in which it would keep them. */
void world_rank_pods(struct world *world, int set);
void world_delete_set(struct world *world, int set);
void world_stop_engine(struct world *world, int node);

/* volumes.c */
void volumes_provide(struct world *world, int node);
void volumes_wipe(struct world *world, int node);
/* The API server's objection, or NULL. */
const char *world_resize_claim(struct world *world, int node, int extra);

/* election.c */
bool list_has(const struct node_list *list, struct node_id id);
/* How many votes a master needs. */
int quorum_size(const struct world *world);
bool has_vote(const struct world *world, int node);
void engine_disconnect(struct world *world, int node);
void engine_exclude_voter(struct world *world, struct node_id id);

/* allocation.c */
void engine_create_shard(struct world *world, int copy_count);
void engine_delete_shard(struct world *world, int shard);
void routing_drop_node(struct world *world, int node);
void routing_reset(struct world *world);
bool routing_is_active(const struct routing *copy);
/* As holder, source or target. */
bool shard_touches(const struct model_shard *shard, int node);
/* Whether the allocation rules would let a copy of the shard move to, or be rebuilt on, this node. */
bool may_receive(const struct world *world, int shard, int node);
bool may_receive_but_for_space(const struct world *world, int shard, int node);
const struct settings *exclusions_in_effect(const struct world *world);
enum enable enable_in_effect(const struct settings *layers);
enum enable rebalance_in_effect(const struct settings *layers);
void engine_move_shard(struct world *world, int shard, int from, int to);

#endif
