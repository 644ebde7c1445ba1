/* What a resource costs in all once it is rendered. Every copy counts: init containers inherit from the engine's
 * container, each group repeats some of the spec, and each pod comes back through a watch. The cost is estimated from
 * the resource as it was written, of any shape, before anything is copied. */
#include "crd/names.h"
#include "crd/parts.h"
#include "crd/quantity.h"

#include <string.h>

enum {
    /* Costs are in bytes of memory. Those of copies that share memory stand for the time that printing them takes. */
    COST_MAX = 24 << 20,
    READ_COST = 320,  /* Each value that the user wrote costs this once. */
    VALUE_COST = 128, /* Each copy of a value costs this, */
    BYTE_COST = 3,    /* and this for each byte of its text. */

    /* These are what Drover adds by itself. */
    GROUP_COST = 64 << 10,
    CONTAINER_COST = 6 * VALUE_COST,
    ZONE_TERM_COST = 6 * VALUE_COST,
    INIT_CONTAINER_COST = 14 << 10,

    OWN_INIT_CONTAINERS = 1, /* Secure settings add another. */
    BLAME_DEPTH_MAX = 3,
    CLUSTER_OBJECTS = 20,
    GROUP_OBJECTS = 4,
    NAME_COPIES = 2, /* A name is in a certificate, and in the cached Secret that holds it. */

    /* The cache keeps little of a pod, but reads all of it. So a share of its text counts, beyond a usual size. */
    POD_USUAL_BYTES = 16 << 10,
    POD_SHARE = 4,
    PODS_MAX = 1000,
};

struct size {
    int64_t bytes, values;
    int64_t added; /* It is the cost of what Drover adds to them. */
};

struct bill {
    struct reader *reader;
    int64_t total;
    int64_t pod_bytes; /* It is the text of one pod of the group that is being counted. */
    struct {
        struct field field;
        int64_t cost, copies;
        const char *why;
    } most;
};

/* With `flat`, each value has the keys of all its parents, which are `key_bytes` long, as a setting does. */
static void measure(const json_t *value, int64_t key_bytes, bool flat, struct size *size)
{
    const char *key;
    size_t index;
    json_t *item;
    if (value == NULL)
        return;
    size->bytes += key_bytes + (int64_t)json_string_length(value);
    size->values++;
    json_array_foreach (value, index, item)
        measure(item, 0, flat, size);
    json_object_foreach ((json_t *)value, key, item)
        measure(item, (flat ? key_bytes : 0) + (int64_t)strlen(key), flat, size);
}

static struct size size_of(const json_t *value, bool flat)
{
    struct size size = {0};
    measure(value, 0, flat, &size);
    return size;
}

static void charge(struct bill *bill, struct field field, int64_t cost, int64_t copies, const char *why)
{
    bill->total += cost;
    if (cost <= bill->most.cost)
        return;
    bill->most.field = field;
    bill->most.cost = cost;
    bill->most.copies = copies;
    bill->most.why = why;
}

static int64_t cost_of_copy(struct size size)
{
    return size.bytes * BYTE_COST + size.values * VALUE_COST;
}

static void charge_size(struct bill *bill, struct field field, struct size size, int64_t copies, const char *why)
{
    bill->pod_bytes += size.bytes * copies;
    charge(bill, field, size.added + size.values * READ_COST + cost_of_copy(size) * copies, copies, why);
}

static void charge_field(struct bill *bill, struct field field, int64_t copies, const char *why)
{
    charge_size(bill, field, size_of(field.value, false), copies, why);
}

/* The names were read as part of the spec, so only their copies count here. */
static void charge_names(struct bill *bill, struct field list, int64_t copies, const char *why)
{
    charge(bill, list, cost_of_copy(size_of(list.value, false)) * copies, copies, why);
}

#define INHERITED "init containers inherit it"
#define REPEATED "every group repeats it"

static bool is_inherited(const char *key)
{
    return text_equal(key, "env") || text_equal(key, "volumeMounts") || text_equal(key, "resources") ||
           text_equal(key, "image") || text_equal(key, "imagePullPolicy");
}

static void charge_containers(struct bill *bill, struct field list, int64_t copies)
{
    struct size others = {0};
    size_t index;
    json_t *container;
    json_array_foreach (list.value, index, container) {
        others.added += CONTAINER_COST;
        if (!text_equal(json_text_of(container, "name"), ENGINE_CONTAINER)) {
            measure(container, 0, false, &others);
            continue;
        }
        const char *key;
        json_t *item;
        struct field engine = field_item(bill->reader, list, index);
        json_object_foreach (container, key, item)
            charge_field(bill, field_key(bill->reader, engine, key), is_inherited(key) ? copies : 1, INHERITED);
    }
    charge_size(bill, list, others, 1, NULL);
}

/* Returns the number of containers that have what init containers inherit. */
static int64_t charge_template(struct bill *bill, struct field template, int64_t own_init_containers)
{
    const char *key;
    json_t *item;
    struct field pod = field_key(bill->reader, template, "spec");
    int64_t init_containers = (int64_t)json_array_size(json_object_get(pod.value, "initContainers"));
    int64_t copies = 1 + own_init_containers + init_containers;
    json_object_foreach (template.value, key, item) {
        if (item != pod.value)
            charge_field(bill, field_key(bill->reader, template, key), 1, NULL);
    }
    json_object_foreach (pod.value, key, item) {
        struct field field = field_key(bill->reader, pod, key);
        struct size size = size_of(item, false);
        if (text_equal(key, "initContainers"))
            size.added = init_containers * INIT_CONTAINER_COST;
        if (text_equal(key, "containers"))
            charge_containers(bill, field, copies);
        else
            charge_size(bill, field, size, 1, NULL);
    }
    return copies;
}

static void charge_group(struct bill *bill, struct field root, struct field group)
{
    struct reader *reader = bill->reader;
    const struct spec *spec = reader->spec;
    struct field config = field_key(reader, group, "config");
    charge_size(bill, config, size_of(config.value, true), 2, "it is written as a file too");

    bill->pod_bytes = 0;
    struct field template = field_key(reader, group, "podTemplate");
    int64_t copies = charge_template(bill, template, OWN_INIT_CONTAINERS + (spec->secure_settings ? 1 : 0));
    charge_field(bill, field_key(reader, group, "resources"), copies, INHERITED);
    charge_field(bill, field_key(reader, root, "image"), copies, INHERITED);
    charge_field(bill, field_key(reader, group, "volumeClaimTemplates"), 2, "the cache keeps it too");
    const json_t *affinity = json_at(template.value, "spec.affinity.nodeAffinity");
    size_t terms =
        json_array_size(json_at(affinity, "requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"));
    charge(bill, field_at(reader, template, "spec.affinity"), ZONE_TERM_COST * (int64_t)terms, (int64_t)terms,
           "each term names the zone");
    charge_field(bill, field_key(reader, group, "zoneAwareness"), terms > 0 ? (int64_t)terms : 1,
                 "each term of the Node affinity repeats it");

    struct field count = field_key(reader, group, json_at(group.value, "nodeCount") != NULL ? "nodeCount" : "count");
    int64_t pods = json_integer_value(count.value);
    if (bill->pod_bytes > POD_USUAL_BYTES && pods > 0 && pods <= PODS_MAX)
        charge(bill, count, (bill->pod_bytes - POD_USUAL_BYTES) / POD_SHARE * pods, pods,
               "each pod has the whole template");
}

static void charge_metadata(struct bill *bill, struct field resource, int64_t groups)
{
    const struct spec *spec = bill->reader->spec;
    json_t *propagated = json_reparse(spec->propagated);
    struct field metadata = field_key(bill->reader, resource, "metadata");
    const char *key;
    json_t *item;
    json_object_foreach (propagated, key, item)
        charge_size(bill, field_key(bill->reader, metadata, key), size_of(item, false),
                    CLUSTER_OBJECTS + GROUP_OBJECTS * groups, "it is propagated to every object");
    json_decref(propagated);

    int64_t bytes = (int64_t)strlen(text_or(spec->restart_trigger, ""));
    EACH (label, spec->node_labels)
        bytes += (int64_t)strlen(*label);
    charge(bill, field_key(bill->reader, metadata, "annotations"), bytes * BYTE_COST * groups, groups, REPEATED);
}

/* Services and the like are rendered, and come back in the cache. The blame goes to the field within that holds most of
 * the cost. */
static void charge_part(struct bill *bill, struct field part)
{
    struct size whole = size_of(part.value, false);
    for (int depth = 0; depth < BLAME_DEPTH_MAX; depth++) {
        const char *key;
        const char *largest = NULL;
        json_t *item;
        json_object_foreach (part.value, key, item)
            largest = cost_of_copy(size_of(item, false)) * 2 > cost_of_copy(whole) ? key : largest;
        if (largest == NULL)
            break;
        part = field_key(bill->reader, part, largest);
    }
    charge_size(bill, part, whole, 2, "the cache keeps it too");
}

bool cost_check(struct reader *reader, struct field resource)
{
    struct bill bill = {.reader = reader};
    struct field root = field_key(reader, resource, "spec");
    struct field list = field_key(reader, root, json_at(root.value, "nodeSets") != NULL ? "nodeSets" : "nodes");
    int64_t groups = (int64_t)json_array_size(list.value);
    if (groups > GROUPS_MAX)
        return true; /* groups_read() refuses that at once. */

    const char *key;
    json_t *item;
    json_object_foreach (root.value, key, item) {
        if (item != list.value)
            charge_part(&bill, field_key(reader, root, key));
    }
    charge_names(&bill, field_at(reader, root, "http.tls.selfSignedCertificate.subjectAltNames"), NAME_COPIES,
                 "the certificate and its Secrets repeat it");
    charge_names(&bill, field_at(reader, root, "transport.tls.subjectAltNames"), NAME_COPIES * groups,
                 "each group's certificate and its Secret repeat it");
    charge_metadata(&bill, resource, groups);
    charge(&bill, list, GROUP_COST * groups, groups, "each group has its own objects");
    for (size_t i = 0; i < json_array_size(list.value); i++)
        charge_group(&bill, root, field_item(reader, list, i));
    if (bill.total <= COST_MAX)
        return true;

    struct arena *arena = &reader->scratch;
    const char *copies = bill.most.copies > 1 ? arena_printf(arena, ". It counts %lld times, because %s",
                                                             (long long)bill.most.copies, bill.most.why)
                                              : "";
    field_error(reader, bill.most.field,
                "is the largest part, at %s, of a resource that is too large: its objects would take %s in all, and "
                "the limit is %s%s",
                quantity_round(arena, bill.most.cost), quantity_round(arena, bill.total),
                quantity_round(arena, COST_MAX), copies);
    return false;
}
