/* One run of secrets_make(): the Secrets that it found, and those that it returns. */
#ifndef OPERATOR_PKI_MAKER_H
#define OPERATOR_PKI_MAKER_H

#include "operator/pki/secrets.h"
#include "operator/render/object.h"

/* Follow "<cluster>-es-". */
#define SUFFIX_HTTP_CA "http-ca-internal"
#define SUFFIX_HTTP_PUBLIC "http-certs-public"
#define SUFFIX_TRANSPORT_CA "transport-ca-internal"
#define SUFFIX_TRANSPORT_PUBLIC "transport-certs-public"
#define SUFFIX_ELASTIC_USER "elastic-user"

#define KEY_CERT "tls.crt"
#define KEY_PRIVATE "tls.key"
#define KEY_TRUSTED "ca.crt"
#define KEY_USERS "users"
#define KEY_USERS_ROLES "users_roles"
#define KEY_ROLES "roles.yml"
#define KEY_TOKENS "service_tokens"

struct maker {
    struct arena arena;
    const struct secrets_input *in;
    struct secrets_output out;
    struct error *err;
};

/* The name of a Secret of the whole cluster. */
const char *maker_name(struct maker *maker, const char *suffix);
/* A value that exists, decoded. NULL if it is missing, empty, or not text. */
const char *maker_read(struct maker *maker, const char *secret, const char *key);
/* Adds a Secret to the output, and returns its empty data, borrowed. `set` may be NULL. */
json_t *maker_add(struct maker *maker, const char *secret, const struct set_name *set);
/* Copies every value that the Secret has now into `data`. */
void maker_keep(struct maker *maker, const char *secret, json_t *data);
/* Notes a time at which the answer changes. */
void maker_wake_at(struct maker *maker, int64_t wall_ms);

#endif
