/* Finds the API server and keeps a login for it fresh, from a pod's service account or from a kubeconfig. */
#ifndef OPERATOR_KUBE_CREDENTIALS_H
#define OPERATOR_KUBE_CREDENTIALS_H

#include "operator/io/loop.h"

/* Credentials are looked for in these places, in order. What is not set is NULL. */
struct credentials_options {
    const char *kubeconfig;      /* It names one file, which must exist. */
    const char *kubeconfig_list; /* It names files joined by ':'. Missing ones are skipped. */
    const char *service_host;    /* It is set in a pod, and ignored when a context is asked for. */
    const char *service_port;
    const char *service_account_directory;
    const char *home; /* It is used to find .kube/config. */

    const char *context; /* NULL means the kubeconfig's current one */
    int reread_ms;       /* A token or certificate file is read again after this long. */
};

struct credentials;

/* Fills in everything but `kubeconfig` and `context`. The strings are the environment's. */
struct credentials_options credentials_from_environment(void);

/* Points the loop's API calls at the server that it finds, but sends nothing and runs no plugin yet. Returns NULL on
 * failure. */
struct credentials *credentials_open(struct io *io, const struct credentials_options *options, struct error *err);
/* The namespace is the pod's, else the context's, else "default". Both results are borrowed until
 * credentials_free(). */
const char *credentials_namespace(const struct credentials *credentials);
const char *credentials_server(const struct credentials *credentials);
/* Call it after the loop's last run and before loop_free(). Accepts NULL. */
void credentials_free(struct credentials *credentials);

#endif
