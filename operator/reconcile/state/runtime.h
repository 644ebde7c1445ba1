/* All clusters of one operator process share this: its options, its Lease, and its counters. */
#ifndef OPERATOR_RECONCILE_STATE_RUNTIME_H
#define OPERATOR_RECONCILE_STATE_RUNTIME_H

#include "base/json.h"
#include "crd/site.h"
#include "operator/kube/lease.h"

struct operator_options {
    const char *identity; /* It is unique to this process, and names the Lease's holder and the Events' source. */
    const char *lease_namespace;
    names namespaces; /* These are watched. An empty list means all namespaces. */
    bool opt_in;      /* Drover touches only the resources that the user has annotated for it. */
    struct site site;
    uint64_t kubernetes; /* It tells this Kubernetes cluster from others. */
};

enum target { TARGET_API, TARGET_ENGINE, TARGET_COUNT };

struct work_done {
    uint64_t passes;
    uint64_t writes[TARGET_COUNT][2]; /* Index 0 counts the writes that succeeded, and 1 those that failed. */
};

/* A new cluster holds its rendered objects until the API server has taken them, so only this many begin at a time. */
enum { CREATIONS_MAX = 16 };

struct creation {
    uint64_t cluster; /* It is a hash of NAMESPACE/NAME. */
    int64_t ends_ms;  /* The place is free after this time, even if that cluster is stuck. */
};

struct runtime {
    struct io *io;
    struct operator_options options;
    const struct lease *lease;
    uint64_t buckets; /* This process watches these buckets now. */
    int cluster_count;
    struct creation creations[CREATIONS_MAX];
    struct work_done work;
    json_t *taints; /* See taints.h. */
    bool may_not_list_nodes;

    /* Returns true if a write may start now in the namespace, or in every namespace if that is NULL. */
    bool (*may_act)(const void *context, const char *namespace);
    const void *context;
};

/* Returns true if the cluster is in a bucket that this process watches. */
bool runtime_serves(const struct runtime *runtime, const char *namespace, const char *cluster);

/* Returns false if the cluster has to wait for others to be created. `key` is NAMESPACE/NAME. */
bool runtime_begin_creation(struct runtime *runtime, const char *key);
void runtime_end_creation(struct runtime *runtime, const char *key);

#endif
