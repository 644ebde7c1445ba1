/* The API server for a command that a person runs: kubectl's flags, and one request at a time. */
#ifndef OPERATOR_CLI_CLIENT_H
#define OPERATOR_CLI_CLIENT_H

#include "base/text.h"
#include "operator/kube/credentials.h"
#include "operator/kube/kind.h"

#define CLIENT_FLAGS_HELP                                                                                              \
    "  -n, --namespace NS    default: the context's\n"                                                                 \
    "  --kubeconfig FILE     default: KUBECONFIG, else ~/.kube/config\n"                                               \
    "  --context NAME        default: the kubeconfig's current context\n"                                              \
    "  -h, --help            print this text\n"

struct client {
    struct arena arena;
    struct credentials_options options;
    const char *namespace;
    bool wants_help;
    struct io *io;
    struct credentials *credentials;
};

/* Starts from a zeroed client. Leaves the other arguments from optind on. */
int client_read_flags(struct client *client, int argc, char **argv, struct error *err);
int client_open(struct client *client, struct error *err);
/* The reply's body, which the caller releases with json_decref(). NULL for any status but 2xx. */
json_t *client_call(struct client *client, struct http_request request, struct error *err);
json_t *client_get(struct client *client, enum kind kind, const char *name, struct error *err);
void client_close(struct client *client);

#endif
