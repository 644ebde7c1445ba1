/* Passwords and their bcrypt hashes. Any `hash` or `old_hash` may be NULL. */
#ifndef OPERATOR_PKI_PASSWORDS_H
#define OPERATOR_PKI_PASSWORDS_H

#include "operator/pki/maker.h"

struct user {
    const char *name, *password;
    bool generated;
};

/* The password under a key of a Secret's data, or NULL. A line ending or a byte-order mark is not part of it, unless
 * `old_hash` shows that clients already log in with one. */
const char *password_read(struct maker *maker, const json_t *data, const char *key, const char *old_hash);
int password_generate(struct maker *maker, struct user *user);
/* Keeps the password that the Secret has under the user's name, or makes one. Either way it is put into `data`. */
int password_settle(struct maker *maker, const char *secret, json_t *data, const char *old_hash, struct user *user);
bool password_matches(struct maker *maker, const char *hash, const char *password);
/* The old hash if it fits the password, else a new one. NULL on failure. */
const char *password_hash(struct maker *maker, const char *old_hash, const struct user *user);
/* Returns true once this run has hashed for long enough that other clusters should get the worker thread. */
bool password_has_had_its_turn(const struct maker *maker);

#endif
