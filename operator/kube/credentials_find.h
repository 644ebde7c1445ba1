/* Reads credentials from a kubeconfig or from a pod's service account. */
#ifndef OPERATOR_KUBE_CREDENTIALS_FIND_H
#define OPERATOR_KUBE_CREDENTIALS_FIND_H

#include "operator/kube/credentials.h"
#include "operator/kube/kubeconfig.h"

/* A service account is described as a kubeconfig too. The namespace is always set. */
int credentials_find(struct kubeconfig *config, struct arena *arena, const struct credentials_options *options,
                     struct error *err);
/* Returns the value's text, or its file's without the white space at either end. Returns NULL if it has neither. */
int credentials_read(const char **text, struct arena *arena, const struct kubeconfig_value *value, struct error *err);

#endif
