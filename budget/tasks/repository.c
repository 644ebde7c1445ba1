#include "budget/tasks/repository.h"

#include <string.h>

#define KEYS(names) "Check that a Secret in spec.secureSettings has " names
#define S3_KEYS KEYS("s3.client.default.access_key and s3.client.default.secret_key, with rights on the bucket")
#define GCS_KEYS KEYS("gcs.client.default.credentials_file, with rights on the bucket")
#define AZURE_KEYS KEYS("azure.client.default.account and azure.client.default.key, with rights on the container")

/* The first row that matches counts. A row with no type is for all. */
static const struct {
    const char *type, *words, *advice;
} ADVICE[] = {
    {NULL, "path.repo",
     "Mount a shared volume on every master and data node, and list its path in path.repo in their config. If you "
     "have, this ends once the pods have restarted"},
    {NULL, "expected state",
     "Another cluster has written to this place. Stop that, and then run DELETE _snapshot/drover"},
    {NULL, "prevent data corruption",
     "Another cluster has written to this place. Stop that, and then run DELETE _snapshot/drover"},
    {"fs", "is not shared",
     "Every master and data node needs the same volume at that path, and the right to write to it"},
    {"fs", "not accessible",
     "Every master and data node needs the same volume at that path, and the right to write to it"},
    {"fs", "denied", "The engine's user needs the right to write to that volume"},
    {"s3", "credentials", S3_KEYS},
    {"s3", "403", S3_KEYS},
    {"s3", "access key", S3_KEYS},
    {"gcs", "credentials", GCS_KEYS},
    {"gcs", "401", GCS_KEYS},
    {"gcs", "403", GCS_KEYS},
    {"azure", "unable to find client", AZURE_KEYS},
    {"azure", "client settings", AZURE_KEYS},
    {"azure", "403", AZURE_KEYS},
};

const char *repository_explain(struct arena *arena, const struct repository *repository, const char *reason)
{
    if (strstr(reason, "repository type [") != NULL && strstr(reason, "does not exist") != NULL)
        return arena_printf(arena,
                            "%s. Check the type's spelling, or use an image that has the plugin repository-%.40s",
                            reason, repository->type);
    for (size_t i = 0; i < COUNT_OF(ADVICE); i++) {
        if ((ADVICE[i].type == NULL || text_equal(ADVICE[i].type, repository->type)) &&
            strcasestr(reason, ADVICE[i].words) != NULL)
            return arena_printf(arena, "%s. %s", reason, ADVICE[i].advice);
    }
    return reason;
}
