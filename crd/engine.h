/* What an engine says about its cluster. esclient/ fills it in and budget/ reads it. */
#ifndef CRD_ENGINE_H
#define CRD_ENGINE_H

#include "base/text.h"
#include "crd/disk.h"
#include "crd/placement.h"
#include "crd/roles.h"

#include <stdlib.h>
#include <strings.h>

#define SETTING_EXCLUDE "cluster.routing.allocation.exclude._name"
#define SETTING_EXCLUDE_IDS "cluster.routing.allocation.exclude._id"
#define SETTING_AWARENESS "cluster.routing.allocation.awareness.attributes"
#define HOST_ATTRIBUTE "k8s_node_name"
#define SETTING_ENABLE "cluster.routing.allocation.enable"
#define SETTING_REBALANCE "cluster.routing.rebalance.enable"
#define SETTING_MINIMUM_MASTERS "discovery.zen.minimum_master_nodes"

/* The first is the default of the other two. */
#define SETTINGS_OF_RECOVERIES                                                                                         \
    "cluster.routing.allocation.node_concurrent_recoveries",                                                           \
        "cluster.routing.allocation.node_concurrent_incoming_recoveries",                                              \
        "cluster.routing.allocation.node_concurrent_outgoing_recoveries"
enum { RECOVERIES_SETTINGS = 3, RECOVERIES_DEFAULT = 2 };

/* User-defined cluster metadata, in which Drover notes what it has set. See budget/facts/metadata.h. */
#define METADATA_EXCLUDE "cluster.metadata.drover.exclude"
#define METADATA_EXCLUDE_IDS "cluster.metadata.drover.exclude_ids"
#define METADATA_AWARENESS "cluster.metadata.drover.awareness"
#define METADATA_MOVE "cluster.metadata.drover.move"
#define METADATA_RELEASED "cluster.metadata.drover.may_shut_down"
#define METADATA_ENABLE "cluster.metadata.drover.enable"
#define METADATA_REBALANCE "cluster.metadata.drover.rebalance"
#define METADATA_VOTER "cluster.metadata.drover.voting_exclusion"
#define METADATA_REMOTE_PREFIX "cluster.metadata.drover.remote."

/* Where an engine setting can have a value. The first that has one is in effect. */
enum layer { LAYER_TRANSIENT, LAYER_PERSISTENT, LAYER_FILE, LAYER_COUNT, WRITABLE_LAYERS = LAYER_FILE };

/* How much was read. Each depth includes those before it, and costs the master more. */
enum depth { DEPTH_NONE, DEPTH_HEALTH, DEPTH_MEMBERS, DEPTH_SHARDS, DEPTH_STORES };

enum color { COLOR_UNKNOWN, COLOR_GREEN, COLOR_YELLOW, COLOR_RED };

struct health {
    enum color color;
    int nodes;
    int active, initializing, relocating, unassigned, delayed; /* shard copies */
    int fetches, pending_tasks; /* while there are any, the master may be about to assign a shard */
};

struct node {
    const char *id, *name;
    const char *address; /* its IP */
};

/* What a node says about itself. It is asked only during a move. */
struct node_info {
    const char *id;
    unsigned roles;
    struct version version;
    names plugins;
    const char *host; /* It is the value of HOST_ATTRIBUTE, or NULL if the node does not have that. */
};

enum { NO_NODE = -1 };
enum copy_state { COPY_UNASSIGNED, COPY_INITIALIZING, COPY_STARTED, COPY_RELOCATING };

struct copy {
    int node, target; /* indices into nodes, or NO_NODE */
    enum copy_state state;
    bool primary;
};

/* A forecast that could not read the shards assumes some of this index. No real one can have the name. */
#define ASSUMED_INDEX "(assumed index)"

struct shard {
    const char *index;
    int number;
    int copy_count;
    struct copy *copies;
    bool stores_known; /* at DEPTH_STORES, for a shard whose primary is not active: every member answered */
    names stores;      /* the IDs of the members that have a copy on disk */
};

struct shard_move {
    const char *index;
    int shard;
    const char *from, *to; /* They are node IDs. */
};
typedef LIST(struct shard_move) shard_move_list;

/* An index with auto_expand_replicas. */
struct expanding_index {
    const char *name;
    int least_copies;
};

/* Why a copy of a shard does not move off a node, or a replica is not assigned. */
struct question {
    const char *index; /* NULL for no question */
    int shard;
    bool primary;
    const char *node; /* its name. NULL for the replica */
};

struct explanation {
    struct question question;
    const char *rules; /* the allocation rules that refuse every other node, or NULL if it can move. For a replica, only
                          those of nodes that would take it but for a full disk or failed recoveries */
    const char *reason; /* one of them in the engine's words, or NULL */
    bool placeable;     /* a replica could be assigned now, or once Drover has stopped holding allocation */
    bool failed;        /* the engine did not answer */
};

struct remote_setting {
    const char *alias, *seeds;
};

/* Each is empty while Drover has set nothing of that kind. */
struct engine_metadata {
    const char *exclude[WRITABLE_LAYERS];   /* Drover's entries in that layer, joined by commas */
    const char *enable[WRITABLE_LAYERS];    /* the value that Drover's replaced in that layer, or "unset" */
    const char *rebalance[WRITABLE_LAYERS]; /* the same */
    const char *voter;                      /* the pod that Drover has excluded from voting */
    names remotes;                          /* the aliases of the remote clusters that Drover has set */
    const char *exclude_ids[WRITABLE_LAYERS];
    const char *move;      /* which side of a move is taking over: one of MOVE_NOTE_* */
    const char *released;  /* the IDs of the other side's nodes that may be shut down, joined by commas */
    bool lifted_awareness; /* Drover has set SETTING_AWARENESS to empty text. */
};

/* A stored setting that this version does not know. The engine refuses every other setting while it has one. */
struct archived_setting {
    const char *name, *value;
};

/* What GET /_migration/deprecations says. It is zeroed for an engine that has no such route. */
struct deprecations {
    bool skipped;        /* no major upgrade was ahead when the reading began */
    const char *failure; /* why they could not be read, or NULL */
    int critical;
    const char *first; /* the first critical one, in the engine's words */
};

struct engine {
    enum depth asked;
    bool answered;       /* if not, all else is void but `failure` */
    const char *failure; /* in words that stay the same from one try to the next */
    bool refuses_login;  /* A pod that was asked has answered with HTTP 401. */

    struct health health;

    /* From DEPTH_MEMBERS. The settings were read first, and the rest is one reply from the elected master. */
    const char *exclude[LAYER_COUNT], *enable[LAYER_COUNT];
    const char *exclude_ids[LAYER_COUNT];
    const char *awareness; /* of the persistent layer */
    const char *rebalance[LAYER_COUNT];
    const char *recoveries[RECOVERIES_SETTINGS]; /* They are the values that were set through the API. */
    /* The view works out from them how many shards a node may send, and receive, at a time. */
    int recoveries_max;

    struct engine_metadata metadata;
    int minimum_masters[WRITABLE_LAYERS]; /* 0 where it has no value */
    LIST(struct remote_setting) remotes;  /* of the persistent layer */
    names shutdowns;                      /* during a takeover: the IDs of the nodes that have a shutdown record */
    bool shutdowns_known;
    LIST(struct archived_setting) archived; /* only the first few, if there are very many */
    struct deprecations deprecations;
    bool zen1; /* the master is Elasticsearch 6, which has no voters. Known before any reply is read */
    const char *uuid;
    bool uuid_committed;
    bool recovered; /* until then the routing table is not the truth */
    LIST(struct node) nodes;
    int64_t nodes_kept_ms; /* for how long this process has seen these very nodes at these addresses */
    int master;
    names voters;                 /* node IDs of the committed configuration */
    bool voters_changing;         /* another configuration is being committed */
    names voting_excluded;        /* node IDs and names */
    const char *running_snapshot; /* the name of one that is being taken, whoever began it, or NULL */

    /* From DEPTH_MEMBERS, during a move. A node that did not answer has no entry. */
    const char *cluster_name;
    LIST(struct node_info) node_infos;
    bool through_other_side; /* No pod of this resource answered, so one of the other side's was asked. */

    /* From DEPTH_SHARDS. */
    LIST(struct shard) shards;
    LIST(struct expanding_index) expanding;
    names restricted;                  /* These indices have a setting of their own that disables allocation. */
    const struct placement *placement; /* It is NULL unless a command has read it. */
    const char *unrouted_index;        /* a closed index whose copies the routing table does not show, or NULL */
    struct explanation explanation;    /* of the planner's question, if it asked one */
};

static inline const char *setting_in_effect(const char *const layers[LAYER_COUNT])
{
    return text_or(layers[LAYER_TRANSIENT], text_or(layers[LAYER_PERSISTENT], layers[LAYER_FILE]));
}

/* Returns the lower of the limits for incoming and outgoing recoveries, or 0 if one is no number. */
static inline int recoveries_max(const char *const *through_api, const char *const *in_file)
{
    long limits[RECOVERIES_SETTINGS];
    for (int i = 0; i < RECOVERIES_SETTINGS; i++) {
        const char *text = text_or(through_api[i], in_file[i]);
        long fallback = i > 0 ? limits[0] : RECOVERIES_DEFAULT;
        limits[i] = text != NULL ? strtol(text, NULL, 10) : fallback;
    }
    long lowest = limits[1] < limits[2] ? limits[1] : limits[2];
    return lowest > 0 && lowest < INT32_MAX ? (int)lowest : 0;
}

static inline bool allocation_is_open(const struct engine *engine)
{
    return strcasecmp(text_or(setting_in_effect(engine->enable), "all"), "all") == 0;
}

/* Returns the fewest copies that the engine keeps of the shard as nodes are excluded. */
static inline int copies_needed(const struct engine *engine, const struct shard *shard)
{
    EACH (index, engine->expanding) {
        if (text_equal(index->name, shard->index))
            return index->least_copies;
    }
    return shard->copy_count;
}

static inline bool copy_is_active(const struct copy *copy)
{
    return copy->state == COPY_STARTED || copy->state == COPY_RELOCATING;
}

#endif
