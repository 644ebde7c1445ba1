/* Remembers which passwords the nodes may still have, until all have been seen to accept the current ones. */
#ifndef OPERATOR_PKI_PASSWORD_HISTORY_H
#define OPERATOR_PKI_PASSWORD_HISTORY_H

#include "operator/pki/passwords.h"

/* One of the users that every cluster has. */
struct builtin {
    struct user user; /* its password is NULL if the spec does without it */
    const char *secret;
    const char *old_hash, *hash; /* in the realm Secret, before and after this run. Either may be NULL */
};
enum { BUILTIN_ELASTIC, BUILTIN_OPERATOR, BUILTIN_PROBE, BUILTIN_COUNT };

/* The stored history, or NULL. The caller releases it. */
json_t *password_history_read(struct maker *maker);
/* Makes a history for a cluster that has none. */
json_t *password_history_begin(struct maker *maker, const struct builtin builtins[BUILTIN_COUNT]);
/* The oldest password that a node may have, or NULL. */
const char *password_history_oldest(const json_t *history, const char *user);
/* Brings the history up to date, and sets the report's check to what is not yet confirmed. */
void password_history_advance(struct maker *maker, json_t *history, const struct builtin builtins[BUILTIN_COUNT]);

#endif
