/* Names the kinds of object that Drover watches, and builds the requests that read and write them. */
#ifndef OPERATOR_KUBE_KIND_H
#define OPERATOR_KUBE_KIND_H

#include "base/http.h"
#include "base/json.h"

enum kind {
    KIND_RESOURCE,
    KIND_SET,
    KIND_DEPLOYMENT,
    KIND_POD,
    KIND_CLAIM,
    KIND_SERVICE,
    KIND_SECRET,
    KIND_CONFIGMAP,
    KIND_BUDGET,
    KIND_CREDENTIAL, /* This is a Secret that lets in an application or another cluster. */
    KIND_COUNT,      /* It counts the kinds that a cluster's cache holds, which the rest are not. */
    KIND_SCALE = KIND_COUNT,
    KIND_NODE,
    KIND_END
};

enum { API_TIMEOUT_MS = 30000 };

static inline bool kind_is_set(enum kind kind)
{
    return kind == KIND_SET || kind == KIND_DEPLOYMENT;
}

const char *kind_name(enum kind kind);
/* Returns an object's path. With no name it returns the collection's, and with no namespace that of all namespaces. */
char *kind_path(struct arena *arena, enum kind kind, const char *namespace, const char *name);

/* A write goes through only if the object still matches this. */
struct precondition {
    const char *uid;
    uint64_t version; /* It is the resourceVersion, or 0 for any. */
};
/* No object has this version, so an apply that carries it can only create. */
#define ONLY_IF_ABSENT ((struct precondition){.version = 1})

/* These add the precondition to `body`. What the requests point to lives in the arena. */
struct http_request kube_apply(struct arena *arena, const char *path, json_t *body, struct precondition precondition);
struct http_request kube_merge(struct arena *arena, const char *path, json_t *body, struct precondition precondition);
struct http_request kube_delete(struct arena *arena, const char *path, struct precondition precondition);
/* Deletes an object and leaves what it owns. */
struct http_request kube_orphan(struct arena *arena, const char *path, struct precondition precondition);
struct http_request kube_get(const char *path);

/* Sets the error to the server's reason for a reply that is not 2xx, or that could not be read. Returns -1. */
int kube_read_failure(const struct http_reply *reply, struct error *err);

#endif
