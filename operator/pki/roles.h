/* Elasticsearch's roles that Drover defines: the probe's, and those that ECK gives to the applications that it runs. */
#ifndef OPERATOR_PKI_ROLES_H
#define OPERATOR_PKI_ROLES_H

#include "operator/pki/realm.h"

/* The one mapping in a YAML text, or NULL. The caller releases it. */
json_t *roles_parse(const char *text);
/* The user's roles, which the realm already has, win over all but the probe's. */
void roles_add_builtin(struct maker *maker, struct realm *realm, const struct realm *old);
/* Warns of the first role that each Secret in spec.auth gives to a user, but that neither the realm nor the engine has.
 */
void roles_warn_of_undefined(struct maker *maker, const struct realm *realm);

#endif
