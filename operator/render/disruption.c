/* PodDisruptionBudgets: Drover's, whose numbers the planner sets, or the user's own. */
#include "operator/render/merge.h"
#include "operator/render/object.h"

static json_t *selector_of(const struct spec *spec, unsigned classes)
{
    json_t *values = json_array();
    for (unsigned class = 1; class < CLASS_END; class <<= 1) {
        if ((classes & class) != 0)
            json_array_append_new(values, json_string(class_name(class)));
    }
    return json_pack("{so s[{ss ss so}]}", "matchLabels", render_object_selector(spec, NULL), "matchExpressions", "key",
                     LABEL_CLASS, "operator", "In", "values", values);
}

json_t *render_disruption_budget(const struct spec *spec, const char *name, unsigned classes, int min_available)
{
    json_t *budget = render_object_new(spec, "PodDisruptionBudget", name, NULL);
    json_put(budget, "apiVersion", json_string("policy/v1"));
    json_t *user = json_reparse(spec->json);
    const json_t *template = json_object_get(user, "podDisruptionBudget");
    render_object_take_metadata(budget, template);
    render_object_annotate_hash(budget, ANNOTATION_APPLIED, spec->disruption_hash);
    if (classes == 0)
        json_put(budget, "spec", json_deep_copy(json_object_get(template, "spec")));
    else
        json_put(budget, "spec",
                 json_pack("{si ss so}", "minAvailable", min_available, "unhealthyPodEvictionPolicy", "AlwaysAllow",
                           "selector", selector_of(spec, classes)));
    json_object_set_new(json_at(budget, "metadata.annotations"), ANNOTATION_CLASSES, json_sprintf("%u", classes));
    json_decref(user);
    return budget;
}
