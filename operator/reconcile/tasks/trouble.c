#include "operator/reconcile/tasks/trouble.h"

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
    bool changes = ++trouble->failures > 1 &&
                   (trouble->problem == NULL || hash_lasting_words(trouble->problem) != hash_lasting_words(problem));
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
