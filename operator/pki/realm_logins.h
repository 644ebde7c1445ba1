/* Reads the logins that applications and other clusters have been granted. */
#ifndef OPERATOR_PKI_REALM_LOGINS_H
#define OPERATOR_PKI_REALM_LOGINS_H

#include "operator/pki/realm.h"

/* A login that is unusable, or that does not fit, is left out with a warning. Those that `old` has get room first. */
void realm_add_logins(struct maker *maker, struct realm *realm, const struct realm *old);

#endif
