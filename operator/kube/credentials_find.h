/* Reads credentials from a kubeconfig or from a pod's service account. */
#ifndef OPERATOR_KUBE_CREDENTIALS_FIND_H
#define OPERATOR_KUBE_CREDENTIALS_FIND_H

#include "operator/kube/kubeconfig.h"

/* Credentials are looked for in these places, in order. What is not set is NULL. */
struct credentials_options {
    const char *kubeconfig;      /* It names one file, which must exist. */
    const char *kubeconfig_list; /* It names files joined by ':'. Missing ones are skipped. */
    const char *service_host;    /* It is set in a pod, and ignored when a context is asked for. */
    const char *service_port;
    const char *service_account_directory;
    const char *home; /* It is used to find .kube/config. */

    const char *context;        /* NULL means the kubeconfig's current one. */
    int reread_ms;              /* A token or certificate file is read again after this long. */
    bool prefers_pod_namespace; /* In a pod, its namespace beats the context's. */
};

/* Fills in everything but `kubeconfig` and `context`. The strings are the environment's. */
struct credentials_options credentials_from_environment(void);

/* A service account is described as a kubeconfig too. The namespace is always set. */
int credentials_find(struct kubeconfig *config, struct arena *arena, const struct credentials_options *options,
                     struct error *err);
/* Returns the value's text, or its file's without the white space at either end. Returns NULL if it has neither. */
int credentials_read(const char **text, struct arena *arena, const struct kubeconfig_value *value, struct error *err);

#endif
