/* The annotations on the resource, ECK's and Drover's, which steer how changes are carried out. */
#include "crd/engine.h"
#include "crd/names.h"
#include "crd/parts.h"
#include "crd/quantity.h"

#include <string.h>

#define ECK "eck.k8s.elastic.co/"

enum { ENTRIES_MAX = 200, TRIGGER_MAX = 256 };

static const struct {
    const char *name;
    unsigned waivers;
} predicates[] = {
    {"*", WAIVE_ALL},
    {"data_tier_with_higher_priority_must_be_upgraded_first", WAIVE_TIER_ORDER},
    {"do_not_delete_last_master_if_all_master_ineligible_nodes_are_not_upgraded", WAIVE_MASTERS_LAST},
    {"do_not_restart_healthy_node_if_MaxUnavailable_reached", WAIVE_MAX_UNAVAILABLE},
    {"do_not_delete_all_members_of_a_tier", WAIVE_LAST_OF_ROLE},
    {"only_restart_healthy_node_if_green_or_yellow", WAIVE_RECOVERIES},
    {"if_yellow_only_restart_upgrading_nodes_with_unassigned_replicas", WAIVE_RECOVERIES},
    {"require_started_replica", WAIVE_SHARDS},
    {"do_not_delete_pods_with_same_shards", WAIVE_SHARDS},
    {"one_master_at_a_time", WAIVE_QUORUM},
    {"skip_already_terminating_pods", 0},
};

static names read_list(struct reader *reader, struct field field)
{
    struct arena *arena = &reader->spec->arena;
    names list = {0};
    for (char *rest = arena_string(arena, json_string_value(field.value)); rest != NULL;) {
        const char *entry = strsep(&rest, ", \t\r\n");
        if (list.count == ENTRIES_MAX) {
            field_error(reader, field, "has more than %d entries", ENTRIES_MAX);
            break;
        }
        if (*entry != '\0')
            names_add(arena, &list, entry);
    }
    return list;
}

static bool says(struct reader *reader, struct field field, const char *word)
{
    const char *text = json_string_value(field.value);
    if (!text_is_empty(text) && !text_equal(text, "true") && !text_equal(text, "false"))
        field_error(reader, field, "must be \"true\" or \"false\"");
    return text_equal(text, word);
}

static void read_waivers(struct reader *reader, struct field field)
{
    names list = read_list(reader, field);
    EACH (name, list) {
        size_t at = 0;
        while (at < COUNT_OF(predicates) && !text_equal(predicates[at].name, *name))
            at++;
        if (at == COUNT_OF(predicates))
            field_error(reader, field, "has no predicate named %.100s", *name);
        else
            reader->spec->waivers |= predicates[at].waivers;
    }
    if (reader->spec->waivers != 0)
        field_warn(reader, field, "lets restarts take shards or the whole cluster offline. Remove it when done");
}

static void check_pod_name(struct reader *reader, struct field field, const char *pod)
{
    if (!text_starts(pod, name_of(&reader->scratch, reader->spec->name, "")) || name_ordinal(pod) < 0)
        field_warn(reader, field, "has no effect on %.100s, which is no pod of this cluster", pod);
}

static void read_replacements(struct reader *reader, struct field field)
{
    struct arena *arena = &reader->spec->arena;
    names list = read_list(reader, field);
    EACH (entry, list) {
        const char *equals = strchr(*entry, '=');
        if (equals == NULL || equals == *entry || equals[1] == '\0') {
            field_error(reader, field,
                        "must be a comma list of POD=UID, with the UID of the pod's data claim. `drover replace POD` "
                        "writes it");
            return;
        }
        const char *pod = arena_copy(arena, *entry, (size_t)(equals - *entry));
        check_pod_name(reader, field, pod);
        *LIST_ADD(arena, reader->spec->replacements) = (struct replacement){pod, equals + 1};
    }
}

static void read_handover(struct reader *reader, struct field all)
{
    struct handover *handover = &reader->spec->handover;
    const char *key;
    json_t *value;
    handover->opted_in = says(reader, field_key(reader, all, ANNOTATION_MANAGED), "true");
    handover->released = says(reader, field_key(reader, all, ECK "managed"), "false");
    handover->released |= says(reader, field_key(reader, all, "common.k8s.elastic.co/pause"), "true");
    handover->uuid = arena_string(&reader->spec->arena, json_text_of(all.value, ANNOTATION_CLUSTER_UUID));
    json_object_foreach (all.value, key, value)
        handover->busy |=
            text_starts(key, API_GROUP "/recreate-") || text_equal(key, API_GROUP "/initial-master-nodes");
    const char *hints = json_text_of(all.value, ANNOTATION_ECK_HINTS);
    handover->marked =
        handover->busy || handover->uuid != NULL || (hints != NULL && !text_equal(hints, DROVERS_ECK_HINTS));
    reader->spec->unmanaged =
        (handover->released && !handover->opted_in) || text_equal(json_text_of(all.value, ANNOTATION_MANAGED), "false");
}

/* Keys that steer a tool would steer it wrongly on another object. */
static bool may_propagate(const char *key)
{
    return strstr(key, "elastic.co/") == NULL && !text_starts(key, "drover.operator/") &&
           !text_starts(key, "kubectl.kubernetes.io/");
}

static void read_propagation(struct reader *reader, struct field resource, struct field all)
{
    static const char *const kinds[] = {"labels", "annotations"};
    json_t *chosen = json_object();
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const char *name = arena_printf(&reader->scratch, "eck.k8s.alpha.elastic.co/propagate-%s", kinds[i]);
        names keys = read_list(reader, field_key(reader, all, name));
        const char *key;
        json_t *value;
        json_object_foreach (json_object_get(json_object_get(resource.value, "metadata"), kinds[i]), key, value) {
            if ((names_have(&keys, "*") || names_have(&keys, key)) && may_propagate(key))
                json_object_set(json_make_path(chosen, kinds[i]), key, value);
        }
    }
    if (json_object_size(chosen) > 0)
        reader->spec->propagated = json_print(&reader->spec->arena, chosen);
    json_decref(chosen);
}

static void read_allowed_namespaces(struct reader *reader, struct field field)
{
    names list = read_list(reader, field);
    EACH (namespace, list) {
        if (text_equal(*namespace, "*") || field_is_dns_label(*namespace))
            names_add(&reader->spec->arena, &reader->spec->allowed_namespaces, *namespace);
        else
            field_error(reader, field, "must be * or a comma list of namespaces, but has %.100s", *namespace);
    }
    if (list.count > 0 && reader->spec->site.same_namespace_links)
        field_warn(reader, field, "has no effect, because Drover runs with --same-namespace-refs");
}

void annotations_read(struct reader *reader, struct field resource)
{
    struct spec *spec = reader->spec;
    struct field all = field_at(reader, resource, "metadata.annotations");
    read_handover(reader, all);
    read_propagation(reader, resource, all);
    read_allowed_namespaces(reader, field_key(reader, all, ANNOTATION_ALLOW_REFS));
    join_read_consent(reader, field_key(reader, all, ANNOTATION_MOVE_TO));
    spec->allows_downgrade = says(reader, field_key(reader, all, ECK "disable-downgrade-validation"), "true");
    spec->skips_dry_run = says(reader, field_key(reader, all, ANNOTATION_DRY_RUN), "false");
    struct field delay = field_key(reader, all, ECK "restart-allocation-delay");
    if (field_is_set(delay.value) && !duration_parse(json_string_value(delay.value), &spec->allocation_delay_ms))
        field_warn(reader, delay, "has no effect: it must be a duration, such as 5m or 1h30m");
    spec->paused = says(reader, field_key(reader, all, ECK "pause-orchestration"), "true") || spec->unmanaged;
    read_waivers(reader, field_key(reader, all, ECK "disable-upgrade-predicates"));
    struct field deprecations = field_key(reader, all, ANNOTATION_IGNORE_DEPRECATIONS);
    if (says(reader, deprecations, "true")) {
        spec->waivers |= WAIVE_DEPRECATIONS;
        field_warn(reader, deprecations, "lets a major upgrade begin that nodes may not survive. Remove it when done");
    }

    struct field suspend = field_key(reader, all, ANNOTATION_SUSPEND);
    spec->suspended = read_list(reader, suspend);
    EACH (pod, spec->suspended)
        check_pod_name(reader, suspend, *pod);

    read_replacements(reader, field_key(reader, all, ANNOTATION_REPLACE));
    struct field rebootstrap = field_key(reader, all, ANNOTATION_REBOOTSTRAP);
    if (json_string_length(rebootstrap.value) > 0)
        spec->rebootstrap = arena_string(&spec->arena, json_string_value(rebootstrap.value));
    if (text_equal(spec->rebootstrap, "true"))
        field_error(reader, rebootstrap, "must be the UUID of the lost cluster, from status.journal.clusterUUID");

    struct field trigger = field_key(reader, all, ANNOTATION_RESTART_TRIGGER);
    if (json_string_length(trigger.value) > TRIGGER_MAX)
        field_error(reader, trigger, "must have %d characters at most", TRIGGER_MAX);
    else if (json_string_length(trigger.value) > 0)
        spec->restart_trigger = arena_string(&spec->arena, json_string_value(trigger.value));

    struct field labels = field_key(reader, all, ANNOTATION_DOWNWARD_LABELS);
    spec->node_labels = read_list(reader, labels);
    EACH (key, spec->node_labels) {
        if (!field_is_label_key(*key))
            field_error(reader, labels, "must be a comma list of label keys, such as " LABEL_ZONE);
        else
            zones_check_exposed(reader, labels, *key);
    }
}
