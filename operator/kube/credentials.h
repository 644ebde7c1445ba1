/* Finds the API server and keeps a login for it fresh, from a pod's service account or from a kubeconfig. */
#ifndef OPERATOR_KUBE_CREDENTIALS_H
#define OPERATOR_KUBE_CREDENTIALS_H

#include "operator/io/loop.h"
#include "operator/kube/credentials_find.h"

struct credentials;

/* Points the loop's API calls at the server that it finds, but sends nothing and runs no plugin yet. Returns NULL on
 * failure. */
struct credentials *credentials_open(struct io *io, const struct credentials_options *options, struct error *err);
/* The namespace is the pod's, else the context's, else "default". Both results are borrowed until
 * credentials_free(). */
const char *credentials_namespace(const struct credentials *credentials);
const char *credentials_server(const struct credentials *credentials);
/* Returns a hash of the API server's CA, or else of its URL, which tells one Kubernetes cluster from another. */
uint64_t credentials_cluster_hash(const struct credentials *credentials);
/* Call it after the loop's last run and before loop_free(). Accepts NULL. */
void credentials_free(struct credentials *credentials);

#endif
