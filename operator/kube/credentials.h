/* Finds the API server and keeps a login for it fresh, from a pod's service account or from a kubeconfig. */
#ifndef OPERATOR_KUBE_CREDENTIALS_H
#define OPERATOR_KUBE_CREDENTIALS_H

#include "operator/io/loop.h"

/* Where to look, in order. What is not set is NULL. */
struct credentials_options {
    const char *kubeconfig;      /* one file, which must exist */
    const char *kubeconfig_list; /* files joined by ':', of which missing ones are skipped */
    const char *service_host;    /* set in a pod. Passed over when a context is asked for */
    const char *service_port;
    const char *service_account_directory;
    const char *home; /* for .kube/config */

    const char *context; /* NULL means the kubeconfig's current one */
    int reread_ms;       /* how long what was read from a token or certificate file is used */
};

struct credentials;

/* Everything but `kubeconfig` and `context`. The strings are the environment's. */
struct credentials_options credentials_from_environment(void);

/* Points the loop's API calls at the server that it finds. Sends nothing and runs no plugin yet. NULL on failure. */
struct credentials *credentials_open(struct io *io, const struct credentials_options *options, struct error *err);
/* The pod's, else the context's, else "default". Both results are borrowed until credentials_free(). */
const char *credentials_namespace(const struct credentials *credentials);
const char *credentials_server(const struct credentials *credentials);
/* Call it after the loop's last run and before loop_free(). Accepts NULL. */
void credentials_free(struct credentials *credentials);

#endif
