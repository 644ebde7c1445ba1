#include "operator/render/draft.h"

#include "operator/render/follow.h"

const char *draft_path(struct draft *draft, const char *path)
{
    return arena_printf(&draft->arena, "%s/%s", draft->layout.home, path);
}

json_t *mount_new(const char *name, const char *path)
{
    return json_pack("{ss ss}", "name", name, "mountPath", path);
}

void draft_add_scratch(struct draft *draft, const char *name, const char *path)
{
    json_array_append_new(draft->volumes, json_pack("{ss s{}}", "name", name, "emptyDir"));
    const char *inside;
    if (follow_find(draft, path, &inside) == NULL || *inside != '\0')
        json_array_append_new(draft->mounts, mount_new(name, path));
}

json_t *draft_add_read_only(struct draft *draft, const char *name, const char *path, const char *kind)
{
    json_t *source = json_object();
    json_array_append_new(draft->volumes, json_pack("{ss so}", "name", name, kind, source));
    json_array_append_new(draft->mounts, json_pack("{ss ss sb}", "name", name, "mountPath", path, "readOnly", true));
    return source;
}

json_t *draft_add_secret(struct draft *draft, const char *name, const char *path, const char *secret)
{
    json_t *source = draft_add_read_only(draft, name, path, "secret");
    json_put(source, "secretName", json_string(secret));
    return source;
}

void env_add_value(json_t *env, const char *name, const char *value)
{
    json_array_append_new(env, json_pack("{ss ss}", "name", name, "value", value));
}

void env_add_field(json_t *env, const char *name, const char *path)
{
    json_array_append_new(env, json_pack("{ss s{s{ss ss}}}", "name", name, "valueFrom", "fieldRef", "apiVersion", "v1",
                                         "fieldPath", path));
}
