/* Chooses the next request that a cluster's backups need, and says whether they are healthy. */
#ifndef BUDGET_TASKS_BACKUP_H
#define BUDGET_TASKS_BACKUP_H

#include "budget/types/view.h"

/* They are in the order in which a repository is checked and then used. */
enum backup_action {
    BACKUP_IDLE,
    BACKUP_READ_REPOSITORY,
    BACKUP_REGISTER,
    BACKUP_REGISTER_READ_ONLY,
    BACKUP_UNREGISTER,
    BACKUP_LIST,
    BACKUP_FIND_WRITER, /* It reads the resource that took `snapshot`. */
    BACKUP_YIELD,       /* There is no request, because the writer of `snapshot` may still use the repository. */
    BACKUP_VERIFY,
    BACKUP_FOLLOW, /* These two are about the pending snapshot. */
    BACKUP_START,
    BACKUP_DELETE,
};

struct backup_request {
    enum backup_action action;
    const struct snapshot *snapshot;
};

struct backup_inputs {
    const struct spec *spec;
    const struct journal *journal;
    const struct backup_facts *facts;
    uint64_t kubernetes; /* It identifies the Kubernetes cluster that this process serves. */
    int64_t now_ms;
};

struct backup_request backup_next(const struct backup_inputs *inputs);
/* Returns true unless the spec shows that its resource does not back up to that place. */
bool backup_may_write_to(const struct spec *spec, uint64_t place);
/* Says why BACKUP_YIELD was chosen, and what the user can do. */
const char *backup_describe_writer(struct arena *arena, const struct backup_facts *facts, const char *own_uuid,
                                   const struct snapshot *snapshot);

/* This is what the condition BackupHealthy says. */
struct backup_health {
    bool exists;        /* The resource has the condition. */
    const char *reason; /* It is NULL while this process does not know. */
    const char *message;
    bool healthy, overdue;
};
struct backup_health backup_health(struct arena *arena, const struct view *view, const struct journal *journal);

#endif
