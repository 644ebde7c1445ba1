/* Translates between the planner of OpenSearch's security index and JSON: the realm Secret, and the security API. */
#ifndef OPERATOR_PKI_OPENSEARCH_USERS_H
#define OPERATOR_PKI_OPENSEARCH_USERS_H

#include "base/json.h"
#include "budget/tasks/security_index.h"

/* In the realm Secret, once spec.auth or a credential has been used: {hashes, members, roles, disableElasticUser} */
#define KEY_MANAGED "managed.json"

struct security_json {
    json_t *realm;         /* the realm Secret's data */
    json_t *managed;       /* its KEY_MANAGED, or NULL */
    json_t *users, *roles; /* as the engine lists them, or NULL before that */
};

/* `realm` is the text of the Secret's data. */
struct security_json opensearch_users_open(struct arena *arena, const char *realm);
void opensearch_users_close(struct security_json *json);
/* Fills in what is wanted and what the engine has. The result lives in the arena. */
struct security_facts opensearch_users_facts(struct arena *arena, const struct security_json *json);
/* The body of a write's request, or NULL for a deletion. */
const char *opensearch_users_body(struct arena *arena, const struct security_json *json,
                                  const struct security_write *write);

#endif
