/* A Kubernetes object, cut down to what Drover decides by. */
#ifndef OPERATOR_KUBE_OBJECT_H
#define OPERATOR_KUBE_OBJECT_H

#include "base/scan.h"
#include "budget/types/view.h"
#include "operator/kube/kind.h"

/* Only a valid grant lets anyone in. */
enum grant_standing { GRANT_UNCHECKED, GRANT_VALID, GRANT_STALE, GRANT_REFUSED };

struct object {
    struct arena arena; /* holds this struct and all that it points to */
    struct object *next;
    enum kind kind;
    const char *namespace, *name, *uid;
    uint64_t version;
    const char *cluster;      /* a resource's own name, or another object's label. May be NULL */
    const char *set_name;     /* its label, or NULL */
    const char *owner_uid;    /* a pod's StatefulSet, a claim's resource, anything else's controller. May be NULL */
    const char *other_owners; /* JSON: a claim's or Secret's owner references but the resource's. May be NULL */
    bool labelled;            /* so that the watches show it */
    bool mislabelled;         /* that label is not its cluster's bucket */
    bool terminating;
    uint64_t applied;  /* its ANNOTATION_APPLIED */
    uint64_t digest;   /* of what a decision can depend on, so that other changes wake nobody */
    bool just_written; /* this is the server's answer to our own write */
    bool listed;       /* the cache's mark, during a list */
    int64_t seen_ms;   /* This process has known its UID since then, on the monotonic clock. It is 0 in a command. */

    union {
        struct {
            int64_t generation;
            const char *manifest; /* JSON: its identity, labels, annotations and spec */
            const char *status;   /* JSON, or NULL */
            uint64_t manifest_hash;
            int64_t journal_counter;
            bool at_rest; /* its status says that nothing is left to do */
        } resource;
        struct {
            struct set set;
            int64_t viewed_ms;           /* A view first showed this version then, on the monotonic clock. */
            const char *claim_templates; /* JSON, or NULL */
        };
        struct {
            struct pod pod;
            /* It has been seen to run as it does, and to be as ready as it is, since these monotonic times. */
            int64_t running_seen_ms, ready_seen_ms;
            bool tls, wants_client_cert;
            bool finished;              /* it has been evicted, or has ended in some other way */
            const char *awaited_labels; /* its Node's that it has yet to be given, joined by commas, or NULL */
            const char *missing_label;  /* one that its Node was found to lack, or NULL */
        };
        struct {
            struct claim claim;                               /* whose `owner` is for the reader to work out */
            const char *volume;                               /* its PersistentVolume's name, or NULL */
            int64_t volume_checked_ms, node_deleted_since_ms; /* for lost_volumes.c */
        };
        struct disruption_budget budget;
        /* A Service, Secret or ConfigMap. */
        struct {
            const char *content; /* JSON: its spec or its data. NULL for a config Secret, which is never read */
            const char *ingress; /* JSON: a Service's status.loadBalancer.ingress, or NULL */
            uint64_t content_hash;
            uint64_t revision;
            enum grant_standing standing;    /* of a grant, for the reader to work out */
            const char *eck_guest_namespace; /* of the cluster whose CA ECK has copied into a grant, or NULL */
            bool has_owner; /* a Secret that Kubernetes or ECK deletes with an Elasticsearch resource */
        };
    };
};

/* NULL if the text is no such object. The caller releases it with object_free(). */
struct object *object_read(enum kind kind, struct span text, struct error *err);
void object_free(struct object *object); /* accepts NULL */
void object_set_terminating(struct object *object);
/* Notes when the object arrived. cache_put() keeps the earlier times of whatever has not changed. */
void object_set_seen(struct object *object, int64_t monotonic_ms);

/* 0 if it has none. */
uint64_t metadata_version(struct span metadata);

static inline struct precondition as_seen(const struct object *object)
{
    return object != NULL ? (struct precondition){object->uid, object->version} : ONLY_IF_ABSENT;
}

#endif
