/* Reads the users and roles that others define: those of spec.auth, and those that applications have been granted. */
#ifndef OPERATOR_PKI_REALM_SOURCES_H
#define OPERATOR_PKI_REALM_SOURCES_H

#include "operator/pki/realm.h"

/* A Secret with a mistake, or past a limit, gets a warning, and contributes what `old` has from it. Fails only if a
 * library does. */
int realm_add_sources(struct maker *maker, struct realm *realm, const struct realm *old);
/* Hashes a few of the passwords that realm_add_sources() would. Returns true if none is left. */
bool realm_hash_ahead(struct maker *maker, const struct realm *old);

#endif
