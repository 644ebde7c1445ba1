/* A namespace's Secrets, and passes of secrets_make() over them. */
#ifndef TESTS_UNIT_STORED_SECRETS_H
#define TESTS_UNIT_STORED_SECRETS_H

#include "operator/pki/secrets.h"
#include "tests/unit/check.h"

#define DAY_MS INT64_C(86400000)
#define START_MS INT64_C(1900000000000)
#define HTTP "c-es-http-certs-internal"
#define NODES "c-es-a-es-transport-certs"

struct stored_secrets {
    struct spec spec;
    struct secrets_input in;
    json_t *stored;
    json_t *named, *credentials;
    int64_t renew_at_ms, expires_ms;
    uint64_t check, http_check;
    const char *ca_step;
    const char *events; /* of all passes so far, such as "Normal ReplacingCA; " */
    const char *warnings, *unused;
    struct error err;
};
extern struct stored_secrets world;
extern struct arena *const arena;

void add_set(const char *group);
int set_up(void **state);
int tear_down(void **state);
/* Makes and stores the Secrets. Returns how many changed, or -1. The creation of the password history is not counted.
 */
int pass(void);
/* A pass changes this many Secrets, and the next one changes none. */
void expect_changes(int count);
/* A value of a stored Secret, as text. */
char *get(const char *secret, const char *key);
void put(const char *secret, const char *key, const char *text);
/* The same for a Secret that the resource names. */
void supply(const char *secret, const char *key, const char *text);
/* Whether a TLS client with these CAs would accept the Secret's certificate and key as that host's. */
bool trusts(const char *trusted, const char *secret, const char *host);

#endif
