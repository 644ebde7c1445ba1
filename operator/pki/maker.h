/* One run of secrets_make(): the Secrets that it found, and those that it returns. */
#ifndef OPERATOR_PKI_MAKER_H
#define OPERATOR_PKI_MAKER_H

#include "operator/pki/secrets.h"
#include "operator/render/object.h"

#define PROBE_ROLE "elastic_internal_probe_user"
#define COLLECTOR_USER "elastic-internal-monitoring"

#define KEY_CA_PRIVATE "ca.key"
#define KEY_USERS "users"
#define KEY_USERS_ROLES "users_roles"
#define KEY_ROLES "roles.yml"
#define KEY_TOKENS "service_tokens"

struct maker {
    struct arena arena;
    const struct secrets_input *in;
    const json_t *user; /* the resource's spec */
    struct secrets_output out;
    struct error *err;
    const char *failure; /* the first, or NULL */
    names unread_paths;  /* These fields have a warning about a Secret that is unread. */
    int hash_rounds;     /* It counts the rounds of bcrypt that this run has done. */
};

/* The name of a Secret of the whole cluster. */
const char *maker_name(struct maker *maker, const char *suffix);
/* A value that exists, decoded. NULL if it is missing, empty, or not text. */
const char *maker_read(struct maker *maker, const char *secret, const char *key);
/* The same, of any Secret's data, which may be NULL. */
const char *maker_decode(struct maker *maker, const json_t *data, const char *key);
/* The data of a Secret in spec->references, or NULL. A NULL namespace is the cluster's own. */
const json_t *maker_named(struct maker *maker, const char *namespace, const char *secret);
/* The same, with a warning about the field at `path` if it is missing or unread. */
const json_t *maker_require(struct maker *maker, const char *path, const char *secret);
/* Returns true for a Secret in the cluster's namespace that is past NAMED_BYTES_MAX, and so may well exist. */
bool maker_is_unread(struct maker *maker, const char *secret);
/* Warns of an object that is past NAMED_BYTES_MAX, once for each field. */
void maker_warn_unread(struct maker *maker, const char *path, const char *kind, const char *name);
/* Warns of the first key of a Secret that is not among `read`, which has each key between spaces. */
void maker_warn_of_other_keys(struct maker *maker, const char *path, const char *secret, const char *read);
/* Returns the size of a Secret's values as Kubernetes counts it. */
size_t maker_data_bytes(const json_t *data);
/* The data of one of another cluster's public Secrets. NULL if it is missing, or that cluster has not consented. */
const json_t *link_public(struct maker *maker, const struct link *link, const char *suffix);
void maker_warn(struct maker *maker, const char *format, ...) PRINTF_LIKE(2);
/* Makes the run fail in the end, but lets the caller go on with what it can still make. */
void maker_fail(struct maker *maker, const char *format, ...) PRINTF_LIKE(2);
/* Adds an Event about what this run changes. `reason` is a string literal. */
void maker_event(struct maker *maker, bool warning, const char *reason, const char *format, ...) PRINTF_LIKE(4);
void maker_retire(struct maker *maker, const char *suffix);

/* Adds the Secret that lets this cluster into another, and returns its empty data. `type` is its label. */
json_t *maker_add_credential(struct maker *maker, const struct link *link, const char *type);
/* Adds a Secret to the output, and returns its empty data, borrowed. `set` may be NULL. */
json_t *maker_add(struct maker *maker, const char *secret, const struct set_name *set);
/* Copies every value that the Secret has now into `data`. */
void maker_keep(struct maker *maker, const char *secret, json_t *data);
/* Notes a time at which the answer changes. */
void maker_wake_at(struct maker *maker, int64_t wall_ms);

/* The parts of secrets_make(), in its order. */
int tls_make_transport(struct maker *maker);
int tls_make_http(struct maker *maker);
/* Hashes a few of the passwords in spec.auth. Returns true if users_make() will find all of them done. */
bool users_hash_ahead(struct maker *maker);
int users_make(struct maker *maker);
void keystore_make(struct maker *maker);
int monitoring_make(struct maker *maker);
void leaves_report(struct maker *maker);

#endif
