/* Decides which writes bring OpenSearch's security index into line with the users and roles that a cluster should have.
 *
 * Drover puts a mark on each user and role that it writes. Apart from the built-in users, it changes or deletes no
 * other, so those that people add through the security API are safe. */
#ifndef BUDGET_TASKS_SECURITY_INDEX_H
#define BUDGET_TASKS_SECURITY_INDEX_H

#include "base/text.h"

struct wanted_user {
    const char *name;
    const char *hash;
    names roles;
    bool disabled; /* it is a built-in user that the spec does without */
};

struct wanted_role {
    const char *name;
    uint64_t digest; /* of its definition */
};

/* A user or role that the engine has. */
struct index_entry {
    const char *name;
    const char *mark; /* or NULL */
};
typedef LIST(struct index_entry) index_entries;

struct security_facts {
    const char *recorded_uuid, *engine_uuid;
    LIST(struct wanted_user) builtins; /* Drover's own user is the first */
    LIST(struct wanted_user) users;
    LIST(struct wanted_role) roles;
    bool passwords_changed; /* the built-in users are written even if their marks are current */
    index_entries live_users, live_roles;
};

struct security_write {
    bool is_role;
    const char *name;
    const char *mark; /* NULL for a deletion */
    const char *hash;
    names roles;
    bool builtin; /* nothing more may be written if this fails */
};

struct security_plan {
    LIST(struct security_write) writes; /* in order */
    names problems;                     /* what is wanted and is not written */
    bool wrong_cluster;                 /* the engine is not the recorded one, so there are no writes */
};

/* The engine refuses a user with a role that it lacks, so there are two plans, and the roles are read again between
 * them. The first has the built-in users, all deletions and the roles. The second has the other users. */
struct security_plan security_plan_first(struct arena *arena, const struct security_facts *facts);
struct security_plan security_plan_second(struct arena *arena, const struct security_facts *facts);

#endif
