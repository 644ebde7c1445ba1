#include "operator/reconcile/state/runtime.h"

#include "crd/names.h"

bool runtime_serves(const struct runtime *runtime, const char *namespace, const char *cluster)
{
    return runtime->buckets == ALL_BUCKETS || (runtime->buckets >> name_bucket(namespace, cluster) & 1) != 0;
}

bool runtime_begin_creation(struct runtime *runtime, const char *key)
{
    enum { CREATION_MS = 5000 };
    int64_t now_ms = io_now_ms(runtime->io);
    uint64_t cluster = hash_text(HASH_START, key);
    struct creation *place = NULL;
    for (struct creation *each = runtime->creations; each < runtime->creations + CREATIONS_MAX; each++) {
        if (each->ends_ms > now_ms && each->cluster == cluster)
            return true;
        place = each->ends_ms <= now_ms ? each : place;
    }
    if (place != NULL)
        *place = (struct creation){cluster, now_ms + CREATION_MS};
    return place != NULL;
}

void runtime_end_creation(struct runtime *runtime, const char *key)
{
    uint64_t cluster = hash_text(HASH_START, key);
    for (struct creation *each = runtime->creations; each < runtime->creations + CREATIONS_MAX; each++)
        each->ends_ms = each->cluster == cluster ? 0 : each->ends_ms;
}
