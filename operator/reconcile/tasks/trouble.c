#include "operator/reconcile/tasks/trouble.h"

#include "budget/tasks/repository.h"
#include "esclient/snapshot_replies.h"

#include <stdlib.h>
#include <string.h>

/* The engine's reasons go on with the names of temporary files and the IDs of requests. */
enum { STABLE_BYTES = 100 };

/* Returns true if the two differ only in such a name, or after it. */
static bool is_the_same_problem(const char *old, const char *new)
{
    size_t same = 0;
    while (old[same] != '\0' && old[same] == new[same])
        same++;
    return old[same] == new[same] || same >= STABLE_BYTES;
}

bool trouble_add(struct trouble *trouble, const char *what, const struct repository *repository,
                 const struct http_reply *reply)
{
    struct arena arena = {0};
    const char *reason = es_read_reason(&arena, reply);
    if (reason != NULL && repository != NULL)
        reason = repository_explain(&arena, repository, reason);
    if (reason == NULL && reply->status == 0)
        reason = "no reply came in time";
    if (reason == NULL)
        reason = http_ok(reply) ? "the reply is incomplete" : arena_printf(&arena, "HTTP %d", reply->status);
    const char *problem = CONCAT(&arena, what, ": ", reason);
    bool changes =
        ++trouble->failures > 1 && (trouble->problem == NULL || !is_the_same_problem(trouble->problem, problem));
    if (changes) {
        free(trouble->problem);
        trouble->problem = mem_string(problem);
    }
    arena_free(&arena);
    return changes;
}

void trouble_clear(struct trouble *trouble)
{
    free(trouble->problem);
    *trouble = (struct trouble){0};
}
