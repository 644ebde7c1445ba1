#include "operator/reconcile/tasks/request_errors.h"

#include "budget/tasks/repository.h"
#include "esclient/snapshot_replies.h"

#include <stdlib.h>
#include <string.h>

enum { RANDOM_WORD_BYTES = 20 };

/* It leaves out long words and those with a digit, which the names of temporary files and the IDs of requests are. */
static uint64_t hash_lasting_words(const char *text)
{
    uint64_t hash = HASH_START;
    while (*text != '\0') {
        size_t bytes = strcspn(text, " ");
        if (bytes < RANDOM_WORD_BYTES && strcspn(text, "0123456789") >= bytes)
            hash = hash_bytes(hash, text, bytes);
        text += bytes + (text[bytes] != '\0');
    }
    return hash;
}

bool request_errors_add(struct request_errors *errors, const char *what, const struct repository *repository,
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
    bool changes = ++errors->failures > 1 &&
                   (errors->problem == NULL || hash_lasting_words(errors->problem) != hash_lasting_words(problem));
    if (changes) {
        free(errors->problem);
        errors->problem = mem_string(problem);
    }
    arena_free(&arena);
    return changes;
}

void request_errors_clear(struct request_errors *errors)
{
    free(errors->problem);
    *errors = (struct request_errors){0};
}
