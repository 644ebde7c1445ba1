#include "operator/reconcile/tasks/eck_policy.h"

#include "base/encode.h"
#include "crd/names.h"

#define DIRECTORY "/usr/share/elasticsearch/config/operator"
#define FILE_NAME "settings.json"

const char *eck_policy_secret(struct arena *arena, const struct spec *spec, enum policy_secret which)
{
    return name_of(arena, spec->name, which == POLICY_FILE_SETTINGS ? "file-settings" : "policy-config");
}

static bool is_empty(const json_t *value)
{
    return json_is_null(value) || (json_is_object(value) && json_object_size(value) == 0) ||
           (json_is_array(value) && json_array_size(value) == 0);
}

/* A section such as index_templates may have parts of its own, which are empty too if there is no policy. */
static bool defines_something(json_t *section)
{
    const char *key;
    json_t *value;
    json_object_foreach (section, key, value) {
        if (!is_empty(value))
            return true;
    }
    return !json_is_object(section) && !is_empty(section);
}

/* Returns the names of the sections that define something, or NULL if there is none. */
static const char *sections_in_use(struct arena *arena, const json_t *secret)
{
    const char *encoded = json_text_of(json_object_get(secret, "data"), FILE_NAME);
    if (text_is_empty(encoded))
        return NULL;
    struct error ignored;
    const char *text = text_or(base64_decode(arena, encoded, NULL), "");
    json_t *file = json_parse(text, strlen(text), &ignored);
    if (file == NULL)
        return "settings that Drover cannot read";
    enum { NAMED_MAX = 10 };
    names sections = {0};
    const char *name;
    json_t *section;
    json_object_foreach (json_object_get(file, "state"), name, section) {
        if (sections.count < NAMED_MAX && defines_something(section))
            *LIST_ADD(arena, sections) = arena_printf(arena, "%.40s", name);
    }
    json_decref(file);
    return sections.count > 0 ? arena_printf(arena, "%.120s", names_join(arena, &sections, ", ")) : NULL;
}

const char *eck_policy_check(struct arena *arena, const struct spec *spec, enum policy_secret which,
                             const json_t *secret)
{
    const char *name = eck_policy_secret(arena, spec, which);
    if (secret != NULL && which == POLICY_CONFIG)
        return arena_printf(arena,
                            "The cluster is not taken over: it would lose what a StackConfigPolicy adds. Move the "
                            "policy's config, secretMounts, secureSettings and securityRoles into this resource, and "
                            "then delete Secret %s",
                            name);
    const char *sections = sections_in_use(arena, secret);
    /* Only the elected master reads the file. */
    EACH (group, spec->groups) {
        if (sections != NULL && (group->roles & ROLE_MASTER) != 0 && !group_mounts_file(group, DIRECTORY, FILE_NAME))
            return arena_printf(arena,
                                "The cluster is not taken over: the engine would delete the %s that Secret %s defines. "
                                "Copy that Secret, and mount the copy at " DIRECTORY " in %s.podTemplate",
                                sections, name, group->path);
    }
    return NULL;
}
