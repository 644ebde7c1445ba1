/* An object is what Drover keeps of a Kubernetes object: only the fields that it decides by. */
#ifndef OPERATOR_KUBE_OBJECT_H
#define OPERATOR_KUBE_OBJECT_H

#include "base/scan.h"
#include "budget/types/view.h"
#include "operator/kube/kind.h"

/* Only a valid credential lets anyone in. */
enum credential_standing { CREDENTIAL_UNCHECKED, CREDENTIAL_VALID, CREDENTIAL_STALE, CREDENTIAL_REFUSED };

/* object_pack() has to know each field that points at something, and the last field of each kind. */
struct object {
    struct arena arena; /* It holds the object's lists, and the texts that were added after it was read. */
    struct object *next;
    uint32_t block_bytes, text_bytes; /* This struct ends a block that begins with its texts. */
    uint32_t cached_bytes;            /* The cache has counted it as this large. */
    enum kind kind;
    const char *namespace, *name, *uid;
    uint64_t version;
    const char *cluster;  /* It is a resource's own name, or another object's cluster label. It may be NULL. */
    const char *set_name; /* It is the label that names its StatefulSet, or NULL. */
    /* It is the UID of a claim's resource, or of any other object's controller. It may be NULL. */
    const char *owner_uid;
    /* It is a claim's or Secret's owner references without the resource's, as JSON, or NULL. */
    const char *other_owners;
    bool labelled;    /* It has the bucket label, so the watches show it. */
    bool mislabelled; /* That label is not its cluster's bucket. */
    bool terminating;
    bool just_written; /* This is the server's answer to our own write. */
    bool listed;       /* The list that is under way has shown it. */
    uint64_t applied;  /* It is the value of ANNOTATION_APPLIED. */
    uint64_t digest;   /* It covers what a decision can depend on, so that other changes cause no pass. */
    int64_t seen_ms;   /* This process has known its UID since then, on the monotonic clock. It is 0 in a command. */

    /* It has seen a pod's grace period, or a claim's wait for a remount, since then on the same clock. */
    int64_t wait_seen_ms;
    union {
        struct {
            int64_t generation;
            const char *manifest; /* It is its identity, labels, annotations and spec, as JSON. */
            const char *status;   /* It is JSON, or NULL. */
            uint64_t manifest_hash;
            int64_t journal_counter;
            bool too_large; /* Its spec would take too much memory, so the manifest has only parts of it. */
            bool at_rest;   /* Its status says that nothing is left to do. */
        } resource;
        struct {
            struct set set;
            int64_t viewed_ms;           /* A view first showed this version then, on the monotonic clock. */
            const char *claim_templates; /* It is JSON, or NULL. */
        };
        struct {
            struct pod pod;
            /* It has been seen to run as it does, and to be as ready as it is, since these monotonic times. */
            int64_t running_seen_ms, ready_seen_ms;
            bool tls, wants_client_cert;
            bool ran_out_of_memory;
            int exits, exits_read; /* Its crashing container has exited this often, now and when its log was read. */
            bool finished;         /* It has been evicted, or has ended in some other way. */
            /* It has yet to be given these labels of its Node, joined by commas. It may be NULL. */
            const char *awaited_labels;
            const char *missing_label; /* Its Node was found to lack this label. It may be NULL. */
        };
        struct {
            struct claim claim;                               /* The view fills in its `owner`. */
            const char *volume;                               /* It is its PersistentVolume's name, or NULL. */
            int64_t volume_checked_ms, node_deleted_since_ms; /* local_volumes.c keeps these. */
            const char *volume_host;    /* It is the Node of a local volume whose pod cannot be scheduled, or NULL. */
            struct error *refusal;      /* It holds the text of the claim's growth_refusal, or is NULL. */
            int64_t growth_retry_at_ms; /* The claim's growth_refusal holds until this monotonic time. */
        };
        struct disruption_budget budget;
        struct {
            int asked, accepted; /* They are the replicas in its spec and in its status. */
            const char *selector;
        } scale;
        names taints; /* They are the keys of those of a Node's taints that keep new pods off it. */
        /* These are for a Service, Secret or ConfigMap. */
        struct {
            /* It is its spec or data, as JSON. It is NULL for a config Secret, which is never read. */
            const char *content;
            const char *ingress; /* It is a Service's status.loadBalancer.ingress, as JSON, or NULL. */
            uint64_t content_hash;
            uint64_t revision, seeds_hash;
            /* ECK has copied a CA from this namespace into the credential. It may be NULL. */
            const char *eck_guest_namespace;
            enum credential_standing standing; /* consent.c fills this in for a credential. */
            bool lacks_text; /* `content` lacks this Secret's certificates and keys, to save memory. */
            bool has_owner;  /* Kubernetes or ECK deletes this Secret with an Elasticsearch resource. */
        };
    };
};

void object_free(struct object *object);          /* It accepts NULL. */
size_t object_bytes(const struct object *object); /* It counts all that the object has taken from the heap. */
void object_set_terminating(struct object *object);
/* Notes when the object arrived. cache_put() keeps the earlier times of whatever has not changed. */
void object_set_seen(struct object *object, int64_t monotonic_ms);

static inline struct precondition as_seen(const struct object *object)
{
    return object != NULL ? (struct precondition){object->uid, object->version} : ONLY_IF_ABSENT;
}

#endif
