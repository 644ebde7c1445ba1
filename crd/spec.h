/* An Elasticsearch resource once read, defaulted and checked. Free-form parts stay compact JSON text, because a tree
 * takes ten times the memory; whoever renders them uses json_reparse(). */
#ifndef CRD_SPEC_H
#define CRD_SPEC_H

#include "base/cron.h"
#include "base/text.h"
#include "crd/roles.h"
#include "crd/site.h"

enum { GROUP_COUNT_MAX = 1000 };
enum { UNLIMITED = 1 << 28 }; /* a budget with no limit: large, yet safe to add to */

/* The half of a storage_shape that says where a pod looks for its data. By itself it is the shape of no group. */
static inline uint64_t layout_of(uint64_t storage_shape)
{
    return storage_shape & UINT32_MAX;
}

struct claim_template {
    const char *name;
    int64_t bytes;
    const char *json;      /* the whole PersistentVolumeClaim template */
    int64_t written_bytes; /* They are the manifest's. In the planner's spec, `bytes` is more once claims have grown. */
    bool holds_data;       /* A data directory is on it. */
};

/* These are the settings of a group that Drover acts on. */
enum group_setting {
    GROUP_CLUSTER_NAME,
    GROUP_PATH_LOGS,
    GROUP_PATH_REPO,
    GROUP_READINESS_PORT,
    GROUP_TRANSPORT_PORT,
    GROUP_TRANSPORT_TCP_PORT,
    GROUP_DEFAULT_PROFILE_PORT,
    GROUP_REMOTE_CLUSTER_PORT,
    GROUP_SECURITY_DISABLED,
    GROUP_RESOURCE_RELOAD,
    GROUP_CERTIFICATES_HOT_RELOAD,
    GROUP_HTTP_DN_VERIFICATION,
    GROUP_TRANSPORT_DN_VERIFICATION,
    GROUP_SETTING_COUNT,
};

struct group_scale {
    int min, max;        /* They bound the count. `max` is 0 if the count is the manifest's. */
    int64_t storage_max; /* The data claims grow up to this many bytes, or it is 0. */
};

struct group {
    const char *name;
    const char *path; /* such as spec.nodeSets[0] */
    int count;
    bool count_left_out; /* so `count` is 0 */
    struct group_scale scale;
    uint32_t tolerated_taints; /* It has a bit for each of the spec's vacate_taints. */
    int first_ordinal;
    unsigned roles;
    const char *config;                 /* the user's settings, as one object with flat, dotted keys. Never NULL */
    const char *pod_template;           /* an object, with the group's `resources` folded in. Never NULL */
    LIST(struct claim_template) claims; /* with the default claim, where it applies */
    /* Each is as much of the text in effect as Drover can see, or NULL if the setting is unset or empty. */
    const char *settings[GROUP_SETTING_COUNT];
    bool spreads_over_zones;
    names zones;    /* those that it may run in. None means any */
    bool ephemeral; /* the data directory does not outlive the pod */
    bool deployment;
    /* Set if the data is ephemeral although the user named no such volume for it. It says how to put that right. It is
     * a warning for a group that already runs this way, and an error for any other. */
    const char *misplaced_data;

    /* A hash of all that the user wrote that shapes this group's pods, and of nothing else: neither its count, name
     * and claim sizes, nor Drover's defaults. Pods restart when it changes, so its recipe is a stored format. */
    uint64_t revision;
    uint64_t written_revision; /* the same, without spec_mix_secrets(). It is one of the next two, or an earlier one */
    uint64_t canonical_revision; /* It is the same for every spelling of the group. New pods get it. */
    uint64_t literal_revision;   /* It covers the group as it is spelt, and is what release 0.1.0 gave to pods. */
    /* A hash of what a StatefulSet cannot change in place: the claim templates but for their sizes, and where the data
     * directory lives. A stored format too. */
    uint64_t storage_shape;
};

static inline bool group_scales(const struct group *group)
{
    return group->scale.max > 0;
}

static inline int group_clamp(const struct group *group, int count)
{
    if (count > group->scale.max)
        return group->scale.max;
    return count > group->scale.min ? count : group->scale.min;
}

/* What an engine reads as it starts, and that can change with no restart. */
struct startup {
    const char *initial_masters;       /* pod names joined by commas, or "" */
    int minimum_masters;               /* for Elasticsearch 6.8, or 0 */
    const char *suspended;             /* pod names, one on each line, or "" */
    const char *cluster_name, *origin; /* as in the journal, or NULL */
};

enum severity {
    SEVERITY_WARNING, /* the resource is acted on */
    SEVERITY_ERROR,   /* it is not */
};

struct finding {
    enum severity severity;
    const char *path; /* such as spec.nodeSets[0].count */
    const char *message;
};

/* The checks before a restart that the user has switched off. None of them guards data. */
enum {
    WAIVE_TIER_ORDER = 1U << 0,
    WAIVE_MASTERS_LAST = 1U << 1,
    WAIVE_MAX_UNAVAILABLE = 1U << 2,
    WAIVE_LAST_OF_ROLE = 1U << 3,
    WAIVE_RECOVERIES = 1U << 4,
    WAIVE_SHARDS = 1U << 5,
    WAIVE_QUORUM = 1U << 6,
    WAIVE_ALL = (1U << 7) - 1, /* It has those that ECK's upgrade predicates can switch off. */
    WAIVE_DEPRECATIONS = 1U << 7,
};

/* The user asks for a pod to be rebuilt on empty volumes. */
struct replacement {
    const char *pod;
    const char *uid; /* of its data claim, or of the pod if it has no claim */
};

/* A Secret or ConfigMap that the resource depends on, and that no watch of Drover's own objects shows. */
struct reference {
    const char *namespace, *name;
    bool config_map;
    bool written;     /* the user has named it, and not only its cluster */
    const char *host; /* the name of the other cluster that it belongs to, or NULL */
};

/* Another cluster that this one talks to. */
struct link {
    const char *namespace, *name; /* of its resource, or NULL */
    const char *host;             /* of its Service */
    const char *credential;       /* the Secret in its namespace that lets this cluster in */
    const char *secret;           /* for a cluster with no resource: its address and login */
    bool refused;                 /* the reconciler has found no consent for it, so it has no effect */
};

static inline bool link_is_set(const struct link *link)
{
    return link->name != NULL || link->secret != NULL;
}

struct remote {
    const char *alias, *seed;
    struct link link;
};

enum monitor { MONITOR_METRICS, MONITOR_LOGS, MONITOR_COUNT };

/* What the resource's annotations say about ECK. */
struct handover {
    bool opted_in;    /* the user has given it to Drover */
    bool released;    /* the user has told ECK to leave it */
    bool marked;      /* ECK has run it */
    bool busy;        /* ECK is in the middle of something that only it can finish */
    const char *uuid; /* of the cluster that ECK formed, or NULL */
};

/* A snapshot repository, as the engine takes it. */
struct repository {
    const char *type;
    const char *settings; /* It is a JSON object with flat keys, whose values are text. */
    uint64_t hash;        /* It covers the type and every setting. */
    uint64_t place;       /* It covers only what says where the files are. */
};

struct backup_spec {
    struct repository repository;
    struct cron schedule;
    uint64_t schedule_hash; /* It covers the time zone too, and is 0 if there is no schedule. */
    const char *time_zone;  /* It is NULL for UTC. */
    int keep;               /* Each of these two is 0 if it is not set. */
    int64_t max_age_ms;
    bool before_upgrade;
    const char *request; /* It is the value of the backup annotation, or NULL. */
    const char
        *takes_over; /* It is the UUID of a cluster that the user says no longer writes to the repository, or NULL. */
};

struct restore_spec {
    struct repository repository;
    const char *snapshot; /* It is NULL for the newest good one. */
    names ignored_settings;
};

/* The cluster that this resource takes over. It has either `source` or `seeds`. */
struct join_spec {
    const char *source; /* It is NAMESPACE/NAME. */
    names seeds;        /* Each is HOST or HOST:PORT. */
    const char *secret; /* It has the login and the certificates for the seeds, or is NULL. */
    bool keeps_ordinals;
    bool has_own_image; /* So Drover cannot tell beforehand which plugins its pods will have. */
};

/* What a cluster's objects inherit from a move. It comes from the journal, and is no part of any revision. */
struct lineage {
    const char *cluster_name; /* It is the default of cluster.name, or NULL for the resource's name. */
    /* The resource that created the cluster, whose names stay in the nodes' certificates. They are NULL for this one.
     */
    const char *namespace, *name;
    names seeds;           /* They lead to the other side's masters while the move lasts. */
    uint64_t seeds_hash;   /* It is 0 if there are none. */
    const char *source;    /* It is the NAMESPACE/NAME whose old Service leads here, or NULL. */
    bool copies_secrets;   /* That resource's passwords and CAs are still the ones that count. */
    bool uses_seed_secret; /* The passwords and certificates in spec.join.secretName are still needed. */
};

enum disruption { DISRUPTION_OURS, DISRUPTION_USERS, DISRUPTION_NONE };

struct spec {
    struct arena arena; /* holds this struct and all that it points to */
    LIST(struct finding) findings;
    bool valid; /* no finding is an error. If false, only the findings and the next five fields can be relied on */

    const char *namespace, *name;
    const char *uid; /* NULL offline */
    bool paused;     /* no pod is added, removed or restarted */
    bool unmanaged;  /* and nothing else is written either */

    const char *json; /* the whole `spec`, in v1's spelling, without nodeSets */
    enum distribution distribution;
    struct version version;
    const char *version_text; /* as written */
    const char *image;        /* as written, or the distribution's default */
    bool security;
    bool http_tls;
    bool keep_claims; /* they outlive the resource, with the passwords and CAs. Can be relied on even if it is not valid
                       */
    int max_surge, max_unavailable, max_drains;
    int revision_history_limit; /* It is -1 if it is not set. */
    bool partition;
    bool hibernate;
    int64_t lost_node_ms; /* 0 means never */
    names vacate_taints;  /* They are 32 keys at most, and can be relied on even if the spec is not valid. */
    bool has_own_taints;  /* The user has written them. */
    bool has_scale;       /* Some group's count or claims change by themselves. */
    LIST(struct replacement) replacements;
    const char *rebootstrap; /* the UUID of the cluster that the user gives up, or NULL */
    unsigned waivers;
    names suspended;             /* pods */
    const char *restart_trigger; /* or NULL */
    const char *zone_key;        /* NULL unless a group is aware of zones */
    names node_labels;           /* those that the user wants copied to pods */
    enum disruption disruption;  /* whose PodDisruptionBudget applies */
    uint64_t disruption_hash;    /* of what the user wrote for it */
    bool allows_downgrade, skips_dry_run;
    int64_t allocation_delay_ms; /* 0 for the default */
    const char *propagated;      /* JSON: the labels and annotations that its objects inherit, or NULL */
    struct handover handover;    /* can be relied on even if it is not valid */

    bool client_certificates; /* HTTP demands them */
    bool remote_server;
    bool remote_api_keys; /* which Drover does not create */
    bool secure_settings;
    names allowed_namespaces; /* whose resources may name this one, or "*". Can be relied on even if it is not valid */
    uint32_t secrets_digest;  /* the keyed digest of the secure settings that keystore_mix() used, or 0 */
    LIST(struct remote) remotes;
    struct link monitors[MONITOR_COUNT];
    LIST(struct reference) references;

    /* Backups go on while another part of the spec is invalid, so `backup` can be relied on whenever this is true. */
    bool backup_is_valid;
    const struct backup_spec *backup;   /* or NULL */
    const struct restore_spec *restore; /* or NULL */
    int64_t max_snapshot_wait_ms;

    /* These are SETTING_EXCLUDE, SETTING_EXCLUDE_IDS and SETTING_ENABLE from the first group that has them, or NULL.
     * Each is in effect until a value is set through the API. */
    const char *file_exclude, *file_exclude_ids, *file_enable;
    const char *file_rebalance,
        *file_recoveries[3]; /* The same goes for SETTING_REBALANCE and SETTINGS_OF_RECOVERIES. */

    const struct join_spec *join; /* or NULL */
    const char *move_to; /* NAMESPACE/NAME, MOVE_EXTERNAL or NULL. It can be relied on even if the spec is not valid. */
    bool asks_to_delete_claims; /* With a move under way, `keep_claims` is true all the same. */
    bool has_own_http_certificate, has_own_transport_ca, has_auth, has_secure_settings;
    struct lineage lineage;

    struct site site;
    LIST(struct group) groups;
};

/* Returns the host of an entry of spec.join.seeds, or NULL if the entry is malformed. */
const char *seed_host(struct arena *arena, const char *seed);
/* Returns true if the user mounts this file, or the directory that it is in, into the engine's container. */
bool group_mounts_file(const struct group *group, const char *directory, const char *file);
/* Adds to each group's revision a digest of the secure settings that an engine reads only as it starts. */
void spec_mix_secrets(struct spec *spec, uint64_t digest);
/* Turns into errors the warnings that only a group that already runs may have. */
void spec_take_as_new(struct spec *spec);
void spec_free(struct spec *spec); /* accepts NULL */

/* OpenSearch admits nodes by their certificates' subjects, so those keep the names of the resource that created the
 * cluster. */
static inline const char *spec_origin_name(const struct spec *spec)
{
    return text_or(spec->lineage.name, spec->name);
}

static inline const char *spec_origin_namespace(const struct spec *spec)
{
    return text_or(spec->lineage.namespace, spec->namespace);
}

static inline bool spec_is_monitored(const struct spec *spec)
{
    return link_is_set(&spec->monitors[MONITOR_METRICS]) || link_is_set(&spec->monitors[MONITOR_LOGS]);
}

#endif
