/* The API server for a command that a person runs: one request at a time. */
#ifndef OPERATOR_CLI_CLIENT_H
#define OPERATOR_CLI_CLIENT_H

#include "operator/cli/flags.h"
#include "operator/kube/credentials.h"
#include "operator/kube/kind.h"

struct client {
    struct arena arena;
    struct credentials_options options;
    const char *namespace;
    int status; /* of the last reply, or 0 */
    struct io *io;
    struct credentials *credentials;
};

/* The caller calls client_close() either way. */
int client_open(struct client *client, const struct flags *flags, struct error *err);
/* The reply's body, which the caller releases with json_decref(). NULL for any status but 2xx. */
json_t *client_call(struct client *client, struct http_request request, struct error *err);
json_t *client_get(struct client *client, enum kind kind, const char *namespace, const char *name, struct error *err);
/* The array of items. With no namespace those of all, and with no cluster those of any. */
json_t *client_list(struct client *client, enum kind kind, const char *namespace, const char *cluster,
                    struct error *err);
/* The same for any label selector, or none. */
json_t *client_select(struct client *client, enum kind kind, const char *namespace, const char *selector,
                      struct error *err);
/* Sets one annotation on an Elasticsearch resource, unless another has taken its name since it was read. */
int client_annotate(struct client *client, const json_t *resource, const char *key, const char *value,
                    struct error *err);
/* The standard output of a command in a pod's engine container, in the arena. `command` ends with NULL. */
char *client_exec(struct client *client, struct arena *arena, const char *namespace, const char *pod,
                  const char *const *command, struct error *err);
void client_close(struct client *client);

#endif
