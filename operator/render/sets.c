/* A group's StatefulSet or Deployment. */
#include "crd/quantity.h"
#include "operator/render/merge.h"
#include "operator/render/object.h"
#include "operator/render/pod.h"

static json_t *claim_new(const struct spec *spec, const struct group *group, const struct set_name *set,
                         const struct claim_template *template)
{
    json_t *claim = json_reparse(template->json);
    if (template->bytes != template->written_bytes) {
        struct arena arena = {0};
        json_put(claim, "spec.resources.requests.storage", json_string(quantity_format(&arena, template->bytes)));
        arena_free(&arena);
    }
    render_object_label(claim, spec, set);
    render_object_annotate_hash(claim, ANNOTATION_STORAGE, group->storage_shape);
    /* The garbage collector must not decide when data goes. */
    json_object_del(json_object_get(claim, "metadata"), "ownerReferences");
    json_object_del(claim, "status");
    if (json_array_size(json_at(claim, "spec.accessModes")) == 0)
        json_put(claim, "spec.accessModes", json_pack("[s]", "ReadWriteOnce"));
    return claim;
}

json_t *render_strategy(int partition)
{
    if (partition < 0)
        return json_pack("{ss}", "type", "OnDelete");
    return json_pack("{ss s{si}}", "type", "RollingUpdate", "rollingUpdate", "partition", partition);
}

json_t *render_set(const struct spec *spec, const struct group *group, const char *set, int replicas)
{
    const struct set_name name = {set, group->name};
    json_t *object = render_object_new(spec, group->deployment ? "Deployment" : "StatefulSet", set, &name);
    render_object_annotate_hash(object, ANNOTATION_STORAGE, group->storage_shape);

    json_t *body = json_make_path(object, "spec");
    json_put(body, "replicas", json_integer(replicas));
    if (group->deployment) {
        /* Drover never changes its template. This is for whoever else does. */
        json_put(body, "strategy.rollingUpdate", json_pack("{si si}", "maxSurge", 1, "maxUnavailable", 0));
    } else {
        json_put(body, "serviceName", json_string(set));
        json_put(body, "podManagementPolicy", json_string("Parallel"));
        json_put(body, "updateStrategy", render_strategy(spec->partition ? replicas : -1));
    }
    json_put(body, "selector.matchLabels", render_object_selector(spec, set));
    if (group->first_ordinal != 0)
        json_put(body, "ordinals.start", json_integer(group->first_ordinal));

    if (spec->revision_history_limit >= 0)
        json_put(body, "revisionHistoryLimit", json_integer(spec->revision_history_limit));

    json_put(body, "template", pod_template(spec, group, set));
    EACH (claim, group->claims)
        json_array_append_new(merge_list(body, "volumeClaimTemplates"), claim_new(spec, group, &name, claim));
    return object;
}

json_t *render_saved_set(const struct spec *spec, const struct group *group, const json_t *set)
{
    struct arena arena = {0};
    const struct set_name name = {json_text_at(set, "metadata.name"), group->name};
    json_t *secret = render_object_new(spec, "Secret", name_of_saved_set(&arena, name.set), &name);
    render_object_set_encoded(json_make_path(secret, "data"), SAVED_SET_KEY, json_print(&arena, set));
    arena_free(&arena);
    return secret;
}

json_t *render_trial_pod(const struct spec *spec, const struct group *group, const char *set)
{
    json_t *pod = pod_template(spec, group, set);
    json_put(pod, "apiVersion", json_string("v1"));
    json_put(pod, "kind", json_string("Pod"));
    json_put(pod, "metadata.name", json_sprintf("%s-trial", set));
    json_object_del(json_object_get(pod, "metadata"), "namespace");
    /* For policies that refuse a bare pod. Nothing looks the owner up in a dry run. */
    json_put(pod, "metadata.ownerReferences",
             json_pack("[{ss ss ss ss sb}]", "apiVersion", "apps/v1", "kind",
                       group->deployment ? "ReplicaSet" : "StatefulSet", "name", set, "uid", text_or(spec->uid, "none"),
                       "controller", true));
    json_t *volumes = merge_list(json_object_get(pod, "spec"), "volumes");
    EACH (claim, group->claims) {
        merge_remove_named(volumes, claim->name);
        json_array_append_new(volumes,
                              json_pack("{ss s{so}}", "name", claim->name, "persistentVolumeClaim", "claimName",
                                        json_sprintf("%s-%s-%d", claim->name, set, group->first_ordinal)));
    }
    return pod;
}
