/* A group's engine settings, and the roles that they give it. */
#include "base/buf.h"
#include "crd/parts.h"
#include "crd/settings.h"

#include <string.h>

enum { SETTINGS_MAX = 5000, SETTING_KEY_MAX = 1000, CONFIG_BYTES_MAX = 512 << 10 };

static const struct {
    const char *key;
    unsigned role;
} role_switches[] = {
    {"node.master", ROLE_MASTER},           {"node.data", ROLE_DATA},
    {"node.ingest", ROLE_INGEST},           {"node.ml", ROLE_ML},
    {"node.transform", ROLE_TRANSFORM},     {"node.remote_cluster_client", ROLE_REMOTE_CLUSTER_CLIENT},
    {"node.voting_only", ROLE_VOTING_ONLY},
};

static const char *const bootstrap[] = {"cluster.initial_master_nodes", "cluster.initial_cluster_manager_nodes"};

struct flattening {
    struct reader *reader;
    struct field config;
    json_t *flat;
    struct buf name; /* It is the name of the setting at hand. */
    int errors;
};

static void refuse_name(struct flattening *work, const char *why)
{
    work->errors++;
    field_error(work->reader, field_key(work->reader, work->config, buf_text(&work->name)), "%s", why);
}

/* A bracketed key needs no care: joining keys with dots leaves its brackets and dots as they are. */
static void flatten(struct flattening *work, json_t *object)
{
    const char *key;
    json_t *value;
    size_t prefix = work->name.length;
    json_object_foreach (object, key, value) {
        if (work->errors == FINDINGS_MAX)
            return;
        if (json_object_size(work->flat) == SETTINGS_MAX || prefix + strlen(key) > SETTING_KEY_MAX) {
            field_error(work->reader, work->config, "may have %d settings at most, with names of up to %d characters",
                        SETTINGS_MAX, SETTING_KEY_MAX);
            return;
        }
        work->name.length = prefix;
        buf_add_text(&work->name, key);
        const json_t *earlier = json_object_get(work->flat, buf_text(&work->name));
        if (*key == '\0' || *key == '.' || text_ends(key, ".") || strstr(key, "..") != NULL) {
            refuse_name(work, "has an empty part in its name");
        } else if (json_is_object(value)) {
            buf_add_char(&work->name, '.');
            flatten(work, value);
        } else if (earlier != NULL && !json_equal(earlier, value)) {
            refuse_name(work, "is set twice, dotted and nested, to different values");
        } else {
            json_object_set(work->flat, buf_text(&work->name), value);
        }
    }
}

/* The engine reads "true" as it reads true. */
static bool is_boolean(const json_t *value, bool wanted)
{
    if (json_is_boolean(value))
        return json_is_true(value) == wanted;
    return text_equal(json_string_value(value), wanted ? "true" : "false");
}

/* An unknown version has been reported already, and rules nothing out. */
static struct version version_or_latest(const struct spec *spec)
{
    return spec->version.major != 0 ? spec->version : (struct version){.major = INT32_MAX};
}

/* OpenSearch takes any name, because its plugins define roles of their own. */
static unsigned read_opensearch_role(struct reader *reader, struct field field, const char *name)
{
    const struct spec *spec = reader->spec;
    unsigned role = role_parse(name) & roles_labelled(spec->distribution, spec->version);
    if (text_equal(name, "data_warm"))
        role = 0;
    if (spec->version.major == 1 && text_equal(name, "cluster_manager"))
        field_error(reader, field, "cluster_manager needs OpenSearch 2 or later; on %s use master", spec->version_text);
    else if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-.")] != '\0')
        field_error(reader, field, "\"%.40s\" is not a role's name in lower case", name);
    else if (role == 0 && *name != '\0')
        field_warn(reader, field,
                   "\"%.40s\" gives a node no data and no vote. OpenSearch's own roles are cluster_manager, master, "
                   "data, ingest, ml, remote_cluster_client, search and warm",
                   name);
    return role;
}

static unsigned read_role(struct reader *reader, struct field field, const char *name)
{
    const struct spec *spec = reader->spec;
    unsigned role = role_parse(name);
    if (strstr(name, "${") != NULL) {
        field_error(reader, field, "cannot have a placeholder: Drover must know the roles to keep quorum and data");
        return 0;
    }
    if (spec->distribution == DISTRIBUTION_OPENSEARCH)
        return read_opensearch_role(reader, field, name);

    unsigned available = roles_labelled(spec->distribution, version_or_latest(spec));
    if (role != 0 && text_equal(role_name(role), name) && (role & available) != 0)
        return role;
    names choices = {0};
    for (unsigned bit = 1; bit < 1U << ROLE_COUNT; bit <<= 1) {
        if ((bit & available) != 0)
            names_add(&reader->scratch, &choices, role_name(bit));
    }
    field_error(reader, field, "\"%.40s\" is not a role in this version, which has: %s", name,
                names_join(&reader->scratch, &choices, ", "));
    return 0;
}

static unsigned read_role_list(struct reader *reader, struct field field)
{
    const struct spec *spec = reader->spec;
    if (spec->distribution == DISTRIBUTION_ELASTICSEARCH && !version_at_least(version_or_latest(spec), 7, 9))
        field_error(reader, field, "needs Elasticsearch 7.9 or later; on %s use node.master, node.data and node.ingest",
                    spec->version_text);
    bool is_text = json_is_string(field.value);
    if (!is_text && !field_expect(reader, field, SHAPE_TEXT_LIST))
        return 0;
    json_t *list = is_text ? setting_split(json_string_value(field.value)) : json_incref(field.value);
    unsigned roles = 0;
    bool master = false;
    bool manager = false;
    for (size_t i = 0, unknown = 0; i < json_array_size(list) && (spec->valid || unknown < FINDINGS_MAX); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        unsigned role = read_role(reader, is_text ? field : field_item(reader, field, i), name);
        roles |= role;
        unknown += role == 0;
        master |= text_equal(name, "master");
        manager |= text_equal(name, "cluster_manager");
    }
    if (master && manager && spec->distribution == DISTRIBUTION_OPENSEARCH)
        field_error(reader, field, "has both master and cluster_manager, which OpenSearch refuses: keep one");
    json_decref(list);
    return roles;
}

static unsigned default_roles(const struct spec *spec)
{
    if (spec->distribution == DISTRIBUTION_OPENSEARCH)
        return ROLE_MASTER | ROLE_DATA | ROLE_INGEST | ROLE_REMOTE_CLUSTER_CLIENT;
    return roles_labelled(spec->distribution, spec->version) & ~(unsigned)ROLE_VOTING_ONLY;
}

static unsigned read_role_switches(struct reader *reader, struct field flat, bool has_list)
{
    const struct spec *spec = reader->spec;
    bool elasticsearch = spec->distribution == DISTRIBUTION_ELASTICSEARCH;
    unsigned roles = default_roles(spec);
    /* These default to whatever node.data is. */
    if (is_boolean(json_object_get(flat.value, "node.data"), false))
        roles &= ~(unsigned)(ROLES_TIERS | ROLE_TRANSFORM);

    for (size_t i = 0; i < COUNT_OF(role_switches); i++) {
        struct field field = field_key(reader, flat, role_switches[i].key);
        unsigned role = role_switches[i].role;
        if (field.value == NULL)
            continue;
        if (has_list)
            field_error(reader, field, "cannot be combined with node.roles");
        else if (elasticsearch && spec->version.major >= 8)
            field_error(reader, field, "was removed in Elasticsearch 8: use node.roles");
        else if ((role & roles_labelled(spec->distribution, version_or_latest(spec))) == 0)
            field_error(reader, field, "does not exist in version %s", spec->version_text);
        else if (is_boolean(field.value, true))
            roles |= role;
        else if (is_boolean(field.value, false))
            roles &= ~role;
        else
            field_error(reader, field, "must be true or false");
    }
    return roles;
}

static unsigned read_roles(struct reader *reader, struct field flat)
{
    struct field list = field_key(reader, flat, "node.roles");
    json_t *numbered = setting_numbered(flat.value, "node.roles");
    if (numbered != NULL && list.value != NULL)
        field_error(reader, list, "cannot be combined with node.roles.0");
    if (numbered != NULL)
        list.value = numbered;
    unsigned roles = read_role_switches(reader, flat, list.value != NULL);
    if (list.value != NULL)
        roles = read_role_list(reader, list);
    if ((roles & (ROLE_MASTER | ROLE_VOTING_ONLY)) == ROLE_VOTING_ONLY)
        field_error(reader, list.value != NULL ? list : field_key(reader, flat, "node.voting_only"),
                    "voting_only needs the master role too");
    json_decref(numbered);
    return roles;
}

/* A list that outlived the bootstrap would let masters with empty disks found a second cluster. */
static void drop_initial_masters(struct reader *reader, struct field flat)
{
    for (size_t i = 0; i < COUNT_OF(bootstrap); i++) {
        struct field field = field_key(reader, flat, bootstrap[i]);
        if (field.value != NULL)
            field_warn(reader, field, "has no effect: Drover sets it, and only until the cluster first forms");
        json_object_del(flat.value, bootstrap[i]);
    }
}

/* A fixed number stops being a majority when masters are added, and then two can be elected at once. */
static void drop_minimum_masters(struct reader *reader, struct field flat)
{
    static const char key[] = "discovery.zen.minimum_master_nodes";
    struct field field = field_key(reader, flat, key);
    if (!version_is_zen1(reader->spec->distribution, reader->spec->version))
        return;
    if (field.value != NULL)
        field_warn(reader, field, "has no effect: Drover keeps it at a majority of the masters");
    json_object_del(flat.value, key);
}

json_t *config_flatten(struct reader *reader, struct field settings)
{
    struct flattening work = {.reader = reader, .config = settings, .flat = json_object()};
    if (field_expect(reader, settings, SHAPE_OBJECT))
        flatten(&work, settings.value);
    buf_free(&work.name);
    return work.flat;
}

json_t *config_read(struct reader *reader, struct field config, struct group *group)
{
    struct field flat = {config_flatten(reader, config), config.path};
    if (json_dumpb(flat.value, NULL, 0, JSON_COMPACT) > CONFIG_BYTES_MAX)
        field_error(reader, config, "is larger than %d KiB", CONFIG_BYTES_MAX >> 10);
    group->roles = read_roles(reader, flat);
    drop_initial_masters(reader, flat);
    drop_minimum_masters(reader, flat);
    return flat.value;
}

static const char *why_only_in_config(const char *key)
{
    bool sets_roles = text_equal(key, "node.roles") || text_starts(key, "node.roles.");
    for (size_t i = 0; i < COUNT_OF(role_switches); i++)
        sets_roles |= text_equal(key, role_switches[i].key);
    if (sets_roles)
        return "sets the node's roles, which Drover must know to keep quorum and data: put it in the group's config";
    if (text_equal(key, "discovery.zen.minimum_master_nodes"))
        return "sets the quorum, which Drover keeps at a majority of the masters: remove it";
    if (text_equal(key, "node.name") || text_equal(key, "discovery.type") || text_starts(key, "path.data") ||
        text_starts(key, bootstrap[0]) || text_starts(key, bootstrap[1]))
        return "sets the node's identity or data directory where Drover cannot check it: use the group's config";
    return NULL;
}

const char *config_refuse_variable(const char *name)
{
    struct arena arena = {0};
    const char *why = why_only_in_config(setting_of_variable(&arena, name, true));
    arena_free(&arena);
    return why;
}
