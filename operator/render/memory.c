#include "operator/render/memory.h"

#include "crd/field.h"
#include "operator/render/merge.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_MEMORY "2Gi"
#define DEFAULT_MEMORY_BYTES (INT64_C(2) << 30)

/* The bytes of the last -Xmx in the JVM's flags, or 0. */
static double heap_of(const char *flags)
{
    static const char units[] = "kmgt";
    double bytes = 0;
    for (const char *at = text_or(flags, ""); (at = strstr(at, "-Xmx")) != NULL; at++) {
        char *unit = NULL;
        bytes = (double)strtoull(at + strlen("-Xmx"), &unit, 10);
        const char *found = *unit != '\0' ? strchr(units, tolower((unsigned char)*unit)) : NULL;
        if (found != NULL)
            bytes *= (double)(INT64_C(1) << 10 * (found - units + 1));
    }
    return bytes;
}

/* Returns true if the heap's size may come from a place that is not in the template. */
static bool may_hide_heap(const json_t *container, const json_t *variable)
{
    size_t index;
    json_t *mount;
    json_array_foreach (json_object_get(container, "volumeMounts"), index, mount) {
        if (strstr(text_or(json_text_of(mount, "mountPath"), ""), "/jvm.options") != NULL)
            return true;
    }
    return merge_has(container, "envFrom") || merge_has(variable, "valueFrom") ||
           strstr(text_or(json_text_of(variable, "value"), ""), "$(") != NULL;
}

void memory_add_defaults(const struct spec *spec, json_t *container)
{
    bool opensearch = spec->distribution == DISTRIBUTION_OPENSEARCH;
    json_t *resources = json_make_path(container, "resources");
    const json_t *variable =
        json_find(json_object_get(container, "env"), "name", opensearch ? "OPENSEARCH_JAVA_OPTS" : "ES_JAVA_OPTS");
    double heap_bytes = heap_of(json_text_of(variable, "value"));
    bool written = merge_has(resources, "requests") || merge_has(resources, "limits");
    size_t amounts = json_object_size(json_at(resources, "requests")) + json_object_size(json_at(resources, "limits"));
    /* An empty `requests` or `limits` is how a user leaves the amounts to a LimitRange. */
    if ((written && amounts == 0) || json_at(resources, "limits.memory") != NULL)
        return;

    json_t *request = json_at(resources, "requests.memory");
    if (request == NULL) {
        /* The default limit would get a JVM with a larger heap killed. */
        if (written && heap_bytes * 2 > (double)DEFAULT_MEMORY_BYTES)
            return;
        json_put(resources, "requests.memory", json_string(DEFAULT_MEMORY));
        json_put(resources, "limits.memory", json_string(DEFAULT_MEMORY));
        return;
    }
    /* With neither a limit nor a heap size, Elasticsearch 7.11 and later sizes its heap by the host's memory. */
    int64_t request_bytes = 0;
    if (!opensearch && version_at_least(spec->version, 7, 11) && heap_bytes == 0 &&
        !may_hide_heap(container, variable) && field_quantity(request, &request_bytes))
        json_put(resources, "limits.memory",
                 request_bytes > DEFAULT_MEMORY_BYTES ? json_copy(request) : json_string(DEFAULT_MEMORY));
}
