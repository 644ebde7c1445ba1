#include "operator/reconcile/state/runtime.h"

#include "crd/names.h"

bool runtime_serves(const struct runtime *runtime, const char *namespace, const char *cluster)
{
    return runtime->buckets == ALL_BUCKETS || (runtime->buckets >> name_bucket(namespace, cluster) & 1) != 0;
}
