/* Kubeconfig text, and the documents exchanged with its exec plugins. Pure: no file, variable or clock is read. Errors
 * never quote a credential. */
#ifndef OPERATOR_KUBE_KUBECONFIG_H
#define OPERATOR_KUBE_KUBECONFIG_H

#include "base/error.h"
#include "base/text.h"

struct kubeconfig_file {
    const char *path; /* Paths in the text are relative to its directory. */
    const char *text;
    size_t bytes;
};

/* A value is given in place or as a file to read. At most one of the two is set. */
struct kubeconfig_value {
    const char *text, *path;
};

struct kubeconfig_exec {
    const char *command; /* It is NULL without a plugin. */
    const char *api_version, *install_hint;
    names arguments;
    names environment; /* Each entry is NAME=VALUE. */
    bool wants_cluster;
    const char *cluster_config_json; /* It is the cluster's extension for its plugin. */
};

/* This is one context, with its cluster and user. What is not set is NULL. */
struct kubeconfig {
    const char *context, *namespace;
    const char *server, *tls_server_name, *proxy_url;
    bool insecure;
    struct kubeconfig_value ca, cert, key, token;
    struct kubeconfig_exec exec;
};

/* Merges the files, in which the first definition of a name wins, and picks a context: NULL picks the current one. The
 * result lives in the arena. */
int kubeconfig_parse(struct kubeconfig *config, struct arena *arena, const struct kubeconfig_file *files, int count,
                     const char *context, struct error *err);

/* A plugin gives a token, a certificate with its key, or both. */
struct exec_credential {
    const char *token, *cert_pem, *key_pem;
    int64_t expires_unix_ms; /* It is 0 if the login never expires. */
};

/* Returns the value of KUBERNETES_EXEC_INFO. ca_pem may be NULL. */
char *kubeconfig_exec_info(struct arena *arena, const struct kubeconfig *config, const char *ca_pem);
int kubeconfig_parse_credential(struct exec_credential *credential, struct arena *arena, const char *api_version,
                                const char *text, size_t bytes, struct error *err);

#endif
