#include "operator/render/follow.h"

#include "operator/render/merge.h"

#include <string.h>

/* Returns what follows `parent` in `path`, or NULL if it is not inside. Doubled and final slashes do not count. */
static const char *path_inside(const char *parent, const char *path)
{
    for (;;) {
        parent += strspn(parent, "/");
        path += strspn(path, "/");
        size_t length = strcspn(parent, "/");
        if (length == 0)
            return path;
        if (strcspn(path, "/") != length || strncmp(parent, path, length) != 0)
            return NULL;
        parent += length;
        path += length;
    }
}

static json_t *innermost(const json_t *container, const char *directory, const char **inside)
{
    size_t index;
    json_t *mount;
    json_t *best = NULL;
    *inside = directory;
    json_array_foreach (json_object_get(container, "volumeMounts"), index, mount) {
        const char *rest = path_inside(text_or(json_text_of(mount, "mountPath"), ""), directory);
        if (rest != NULL && rest >= *inside) {
            best = mount;
            *inside = rest;
        }
    }
    return best;
}

json_t *follow_find(struct draft *draft, const char *directory, const char **inside)
{
    return innermost(draft->engine, directory, inside);
}

void follow_add_mount(json_t *container, json_t *mount)
{
    const char *inside;
    if (innermost(container, json_text_of(mount, "mountPath"), &inside) == NULL || *inside != '\0')
        json_array_append(merge_list(container, "volumeMounts"), mount);
    json_decref(mount);
}

bool follow_directory(struct draft *draft, json_t *container, const char *directory, const char *path)
{
    const char *inside;
    json_t *mount = json_copy(follow_find(draft, directory, &inside));
    if (mount == NULL)
        return false;
    json_object_set_new(mount, "mountPath", json_string(path));
    json_object_del(mount, "mountPropagation"); /* It can need a privileged container. */
    bool expands = merge_has(mount, "subPathExpr");
    const char *key = expands ? "subPathExpr" : "subPath";
    const char *base = text_or(json_text_of(mount, key), "");
    if (*inside != '\0')
        json_object_set_new(mount, key, json_sprintf("%s%s%s", base, *base != '\0' ? "/" : "", inside));
    if (expands) {
        merge_items(merge_list(container, "env"), json_object_get(draft->engine, "env"), NULL);
        merge_default(container, "envFrom", json_incref(json_object_get(draft->engine, "envFrom")));
    }
    follow_add_mount(container, mount);
    return true;
}

const char *follow_logs_directory(struct draft *draft)
{
    const char *path = draft->group->settings[GROUP_PATH_LOGS];
    /* Kubernetes refuses ".." in a subPath. */
    if (text_is_empty(path) || strstr(path, "..") != NULL)
        path = "logs";
    return *path == '/' ? path : draft_path(draft, path);
}
