#include "operator/render/zones.h"

#include "operator/render/merge.h"
#include "operator/render/object.h"

/* The labels that Drover copies from a pod's Node to its annotations, the zone's first. */
static names node_labels_of(struct arena *arena, const struct spec *spec)
{
    names keys = {0};
    if (spec->zone_key != NULL)
        names_add(arena, &keys, spec->zone_key);
    EACH (key, spec->node_labels) {
        if (!text_equal(*key, spec->zone_key))
            *LIST_ADD(arena, keys) = *key;
    }
    return keys;
}

/* Terms are alternatives, so each must carry the requirement. */
static void require_zone(const struct spec *spec, const struct group *group, json_t *body)
{
    json_t *requirement = json_pack("{ss ss}", "key", spec->zone_key, "operator", group->zones.count ? "In" : "Exists");
    EACH (zone, group->zones)
        json_array_append_new(merge_list(requirement, "values"), json_string(*zone));
    json_t *required = json_make_path(body, "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution");
    json_t *terms = merge_list(required, "nodeSelectorTerms");
    if (json_array_size(terms) == 0)
        json_array_append_new(terms, json_object());
    size_t index;
    json_t *term;
    json_array_foreach (terms, index, term) {
        if (json_is_object(term))
            json_array_append(merge_list(term, "matchExpressions"), requirement);
    }
    json_decref(requirement);
}

void zones_shape_pod(const struct spec *spec, const struct group *group, const char *set, json_t *template)
{
    struct arena arena = {0};
    names keys = node_labels_of(&arena, spec);
    json_t *annotations = json_make_path(template, "metadata.annotations");
    json_object_del(annotations, ANNOTATION_NODE_LABELS);
    if (keys.count > 0)
        json_object_set_new(annotations, ANNOTATION_NODE_LABELS, json_string(names_join(&arena, &keys, ",")));
    arena_free(&arena);
    if (spec->zone_key == NULL)
        return;

    json_t *body = json_make_path(template, "spec");
    require_zone(spec, group, body);
    if (group->spreads_over_zones &&
        json_find(json_object_get(body, "topologySpreadConstraints"), "topologyKey", spec->zone_key) == NULL)
        json_array_append_new(merge_list(body, "topologySpreadConstraints"),
                              json_pack("{si ss ss s{so}}", "maxSkew", 1, "topologyKey", spec->zone_key,
                                        "whenUnsatisfiable", "DoNotSchedule", "labelSelector", "matchLabels",
                                        render_object_selector(spec, set)));
}

void zones_add_settings(const struct spec *spec, json_t *settings)
{
    /* When zoneAwareness is removed, the old master gives no shard to a restarted node that lacks the attribute. */
    json_object_set_new(settings, "node.attr.zone", json_string(spec->zone_key != NULL ? "${ZONE}" : "${NODE_NAME}"));
    if (spec->zone_key == NULL)
        return;
    json_object_set_new(settings, "cluster.routing.allocation.awareness.attributes", json_string("k8s_node_name,zone"));
}
