#include "operator/render/config.h"

#include "base/buf.h"
#include "crd/engine.h"
#include "crd/settings.h"
#include "operator/render/engine.h"
#include "operator/render/object.h"
#include "operator/render/opensearch.h"
#include "operator/render/scripts.h"
#include "operator/render/zones.h"

#include <stdlib.h>
#include <string.h>

#define POD_HOST "${POD_NAME}.${HEADLESS_SERVICE_NAME}.${NAMESPACE}.svc"

int config_readiness_port(const struct group *group)
{
    long port = strtol(text_or(group->settings[GROUP_READINESS_PORT], ""), NULL, 10);
    return port > 0 && port <= UINT16_MAX ? (int)port : PORT_READINESS;
}

static json_t *default_settings(const struct spec *spec, const struct group *group, const struct engine_layout *layout)
{
    json_t *settings = json_object();
    json_object_set_new(settings, "cluster.name", json_string(text_or(spec->lineage.cluster_name, spec->name)));
    json_object_set_new(settings, "node.name", json_string("${POD_NAME}"));
    json_object_set_new(settings, "network.host", json_string("0"));
    json_object_set_new(settings, "network.publish_host", json_string(spec->site.ipv6 ? "[${POD_IP}]" : "${POD_IP}"));
    /* A Deployment's pods have no DNS names. */
    if (!group->deployment)
        json_object_set_new(settings, "http.publish_host", json_string(POD_HOST));
    if (!group->deployment && spec->remote_server)
        json_object_set_new(settings, "remote_cluster.publish_host", json_string(POD_HOST));
    json_object_set_new(settings, "path.data", json_sprintf("%s/data", layout->home));
    json_object_set_new(settings, "path.logs", json_sprintf("%s/logs", layout->home));
    json_object_set_new(settings, "node.attr." HOST_ATTRIBUTE, json_string("${NODE_NAME}"));
    json_object_set_new(settings, SETTING_AWARENESS, json_string(HOST_ATTRIBUTE));
    json_object_set_new(settings, layout->seed_hosts_setting,
                        json_pack("[s+]", spec->name, "-es-" SUFFIX_DISCOVERY_SERVICE));
    EACH (seed, spec->lineage.seeds)
        json_array_append_new(json_object_get(settings, layout->seed_hosts_setting), json_string(*seed));
    if (layout->readiness_port)
        json_object_set_new(settings, "readiness.port", json_integer(PORT_READINESS));
    zones_add_settings(spec, settings);
    engine_add_security_settings(spec, settings);
    return settings;
}

/* The engine drops a setting whose value is empty text, which would give the node every default role. */
static void spell_out_no_roles(json_t *config)
{
    const json_t *roles = json_object_get(config, "node.roles");
    bool blank = json_is_array(roles);
    size_t index;
    json_t *role;
    json_array_foreach (roles, index, role)
        blank &= json_string_length(role) == 0;
    const char *text = json_string_value(roles);
    if (blank || (text != NULL && text[strspn(text, ", \t\r\n\v\f")] == '\0'))
        json_object_set_new(config, "node.roles", json_array());
}

/* The engine takes text with commas for a list. It splits that text after it has expanded the placeholders, but never
 * splits an item of a list. So text with a placeholder stays text, unless one of our items has a comma itself. */
static json_t *joined_list(json_t *ours, json_t *users)
{
    size_t index;
    json_t *item;
    struct buf text = {0};
    bool as_text = strstr(text_or(json_string_value(users), ""), "${") != NULL;
    json_array_foreach (ours, index, item) {
        as_text &= strchr(json_string_value(item), ',') == NULL;
        BUF_ADD(&text, json_string_value(item), ",");
    }
    json_t *joined = as_text ? json_sprintf("%s%s", buf_text(&text), json_string_value(users)) : json_copy(ours);
    buf_free(&text);
    if (as_text)
        return joined;
    json_t *items = json_is_string(users) ? setting_split(json_string_value(users)) : json_incref(users);
    if (json_is_array(items))
        json_array_extend(joined, items);
    else
        json_array_append(joined, items);
    json_decref(items);
    return joined;
}

static void add_user_settings(json_t *settings, const struct group *group)
{
    json_t *config = json_reparse(group->config);
    spell_out_no_roles(config);
    const char *key;
    json_t *value;
    json_object_foreach (config, key, value) {
        json_t *ours = json_object_get(settings, key);
        if (json_is_array(ours))
            json_object_set_new(settings, key, joined_list(ours, value));
        else
            json_object_set(settings, key, value);
    }
    json_decref(config);
}

/* JSON is YAML, once the one control character that JSON allows bare is escaped. */
static int add_escaped(const char *data, size_t bytes, void *file)
{
    for (size_t i = 0; i < bytes; i++) {
        if (data[i] == '\x7f')
            buf_add_text(file, "\\u007F");
        else
            buf_add(file, &data[i], 1);
    }
    return 0;
}

/* Keys and values are written as JSON, so no text can become a number, a comment or another setting. */
static void print_settings(struct buf *file, json_t *settings)
{
    const size_t flags = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_SORT_KEYS | JSON_REAL_PRECISION(15);
    const char *key;
    json_t *value;
    json_object_foreach (settings, key, value) {
        json_t *name = json_string(key);
        json_dump_callback(name, add_escaped, file, flags);
        buf_add_text(file, ": ");
        json_dump_callback(value, add_escaped, file, flags);
        buf_add_text(file, "\n");
        json_decref(name);
    }
}

json_t *render_config(const struct spec *spec, const struct group *group, const char *set)
{
    struct engine_layout layout = engine_layout_of(spec);
    json_t *settings = default_settings(spec, group, &layout);
    add_user_settings(settings, group);
    /* A list of the user's would outlive the bootstrap, and let masters with empty disks found a second cluster.
     * An empty variable means no list. The placeholder has no default, since 8.19 reads ${NAME:} as always empty. */
    json_object_del(settings, layout.election.name);
    if ((group->roles & ROLE_MASTER) != 0)
        json_object_set_new(settings, layout.election.name, json_sprintf("${%s}", layout.election.variable));
    struct buf file = {0};
    print_settings(&file, settings);

    struct arena arena = {0};
    json_t *secret = render_object_new(spec, "Secret", name_of_config(&arena, set, group->revision),
                                       &(struct set_name){set, group->name});
    render_object_annotate_hash(secret, ANNOTATION_REVISION, group->revision);
    if (spec->lineage.seeds_hash != 0)
        render_object_annotate_hash(secret, ANNOTATION_JOIN_SEEDS, spec->lineage.seeds_hash);
    json_t *data = json_make_path(secret, "data");
    render_object_set_encoded(data, layout.settings_file, buf_text(&file));
    scripts_add(spec, data);
    opensearch_add_roles_script(spec, group, data);

    arena_free(&arena);
    buf_free(&file);
    json_decref(settings);
    return secret;
}

json_t *render_startup(const struct spec *spec, const struct startup *startup)
{
    struct arena arena = {0};
    json_t *map = render_object_new(spec, "ConfigMap", name_of(&arena, spec->name, SUFFIX_STARTUP), NULL);
    json_put(map, "data", json_pack("{ss}", STARTUP_INITIAL_MASTERS, startup->initial_masters));
    json_t *data = json_object_get(map, "data");
    if (startup->minimum_masters > 0)
        json_object_set_new(data, STARTUP_MINIMUM_MASTERS, json_sprintf("%d", startup->minimum_masters));
    if (!text_is_empty(startup->suspended))
        json_object_set_new(data, STARTUP_SUSPENDED, json_string(startup->suspended));
    json_object_set_new(data, STARTUP_CLUSTER_NAME, json_of_text(startup->cluster_name));
    json_object_set_new(data, STARTUP_ORIGIN, json_of_text(startup->origin));
    arena_free(&arena);
    return map;
}
