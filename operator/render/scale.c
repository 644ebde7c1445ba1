/* A group's NodeSetScale. */
#include "operator/render/object.h"

/* The selector goes by the group, so that it includes the pods of a successor. */
json_t *render_scale(const struct spec *spec, const struct group *group, int count)
{
    struct arena arena = {0};
    json_t *scale = render_object_new(spec, "NodeSetScale", name_of_set(&arena, spec->name, group->name), NULL);
    json_put(scale, "apiVersion", json_string(SCALE_API_VERSION));
    json_object_set_new(json_at(scale, "metadata.labels"), LABEL_GROUP, json_string(group->name));
    json_put(scale, "spec.replicas", json_integer(count));
    json_put(scale, "status.replicas", json_integer(count));
    json_put(scale, "status.selector", json_sprintf(LABEL_CLUSTER "=%s," LABEL_GROUP "=%s", spec->name, group->name));
    arena_free(&arena);
    return scale;
}
