/* A group's engine settings, and the roles that they give it. */
#include "crd/parts.h"

#include <ctype.h>
#include <string.h>

enum { SETTINGS_MAX = 5000, SETTING_KEY_MAX = 1000, CONFIG_BYTES_MAX = 512 << 10 };

static const struct {
    const char *key, *variable;
    unsigned role;
} role_switches[] = {
    {"node.master", "ES_SETTING_NODE_MASTER", ROLE_MASTER},
    {"node.data", "ES_SETTING_NODE_DATA", ROLE_DATA},
    {"node.ingest", "ES_SETTING_NODE_INGEST", ROLE_INGEST},
    {"node.ml", "ES_SETTING_NODE_ML", ROLE_ML},
    {"node.transform", "ES_SETTING_NODE_TRANSFORM", ROLE_TRANSFORM},
    {"node.remote_cluster_client", "ES_SETTING_NODE_REMOTE__CLUSTER__CLIENT", ROLE_REMOTE_CLUSTER_CLIENT},
    {"node.voting_only", "ES_SETTING_NODE_VOTING__ONLY", ROLE_VOTING_ONLY},
};

static const char *const reserved[] = {
    "cluster.name",
    "http.host",
    "http.bind_host",
    "network.host",
    "network.bind_host",
    "network.publish_host",
    "path.data",
    "path.logs",
    "transport.port",
    "discovery.seed_hosts",
    "discovery.seed_providers",
    "discovery.zen.minimum_master_nodes",
    "discovery.zen.ping.unicast.hosts",
    "plugins.security.disabled",
    "plugins.security.allow_default_init_securityindex",
    "plugins.security.ssl.http.enabled",
    "plugins.security.ssl.http.pemkey_filepath",
    "plugins.security.ssl.http.pemcert_filepath",
    "xpack.security.enabled",
    "xpack.security.authc.reserved_realm.enabled",
    "xpack.security.authc.realms.file.file1.enabled",
    "xpack.security.http.ssl.client_authentication",
    "xpack.security.http.ssl.enabled",
    "xpack.security.http.ssl.key",
    "xpack.security.http.ssl.certificate",
    "xpack.security.transport.ssl.enabled",
    "xpack.security.transport.ssl.verification_mode",
};

/* A bracketed key needs no care: joining keys with dots leaves its brackets and dots as they are. */
static void flatten(struct reader *reader, struct field config, const char *prefix, json_t *object, json_t *flat)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (json_object_size(flat) == SETTINGS_MAX || strlen(prefix) + strlen(key) > SETTING_KEY_MAX) {
            field_error(reader, config, "may have %d settings at most, with names of up to %d characters", SETTINGS_MAX,
                        SETTING_KEY_MAX);
            return;
        }
        const char *name = arena_printf(&reader->scratch, "%s%s", prefix, key);
        const json_t *earlier = json_object_get(flat, name);
        if (*key == '\0' || *key == '.' || text_ends(key, ".") || strstr(key, "..") != NULL)
            field_error(reader, field_key(reader, config, name), "has an empty part in its name");
        else if (json_is_object(value))
            flatten(reader, config, arena_printf(&reader->scratch, "%s.", name), value, flat);
        else if (earlier != NULL && !json_equal(earlier, value))
            field_error(reader, field_key(reader, config, name),
                        "is set twice, dotted and nested, to different values");
        else
            json_object_set(flat, name, value);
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

static unsigned read_role(struct reader *reader, struct field field, const char *name)
{
    const struct spec *spec = reader->spec;
    unsigned role = role_parse(name);
    if (spec->distribution == DISTRIBUTION_OPENSEARCH && spec->version.major == 1 &&
        text_equal(name, "cluster_manager"))
        field_error(reader, field, "cluster_manager needs OpenSearch 2 or later; on %s use master", spec->version_text);
    /* Its plugins define roles of their own. But a name that it would expand or fold could hide a role from Drover. */
    if (spec->distribution == DISTRIBUTION_OPENSEARCH) {
        if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-.")] != '\0')
            field_error(reader, field, "\"%.40s\" is not a role's name in lower case. Drover expands no variable",
                        name);
        return role & roles_labelled(spec->distribution, spec->version);
    }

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

static unsigned read_role_text(struct reader *reader, struct field field)
{
    unsigned roles = 0;
    char *rest = arena_string(&reader->scratch, json_string_value(field.value));
    for (char *name; (name = strsep(&rest, ",")) != NULL;) {
        name += strspn(name, " \t\n");
        for (size_t end = strlen(name); end > 0 && isspace((unsigned char)name[end - 1]); end--)
            name[end - 1] = '\0';
        if (*name == '\0')
            continue;
        unsigned role = read_role(reader, field, name);
        if (role == 0 && !reader->spec->valid)
            break;
        roles |= role;
    }
    return roles;
}

static unsigned read_role_list(struct reader *reader, struct field field)
{
    const struct spec *spec = reader->spec;
    if (spec->distribution == DISTRIBUTION_ELASTICSEARCH && !version_at_least(version_or_latest(spec), 7, 9))
        field_error(reader, field, "needs Elasticsearch 7.9 or later; on %s use node.master, node.data and node.ingest",
                    spec->version_text);
    if (json_is_string(field.value))
        return read_role_text(reader, field);
    unsigned roles = 0;
    if (field_expect(reader, field, SHAPE_TEXT_LIST)) {
        for (size_t i = 0; i < json_array_size(field.value); i++) {
            struct field item = field_item(reader, field, i);
            roles |= read_role(reader, item, json_string_value(item.value));
        }
    }
    return roles;
}

static unsigned default_roles(const struct spec *spec)
{
    if (spec->distribution == DISTRIBUTION_OPENSEARCH)
        return ROLE_MASTER | ROLE_DATA | ROLE_INGEST | ROLE_REMOTE_CLUSTER_CLIENT;
    return roles_labelled(spec->distribution, spec->version) & ~(unsigned)ROLE_VOTING_ONLY;
}

static unsigned read_role_switches(struct reader *reader, struct field flat)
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
        if (json_object_get(flat.value, "node.roles") != NULL)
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
    unsigned roles = read_role_switches(reader, flat);
    if (list.value != NULL)
        roles = read_role_list(reader, list);
    if ((roles & (ROLE_MASTER | ROLE_VOTING_ONLY)) == ROLE_VOTING_ONLY)
        field_error(reader, list.value != NULL ? list : field_key(reader, flat, "node.voting_only"),
                    "voting_only needs the master role too");
    return roles;
}

/* A list that outlived the bootstrap would let masters with empty disks found a second cluster. */
static void drop_initial_masters(struct reader *reader, struct field flat)
{
    static const char *const bootstrap[] = {"cluster.initial_master_nodes", "cluster.initial_cluster_manager_nodes"};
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

static void check_security_plugin(struct reader *reader, struct field flat)
{
    const struct spec *spec = reader->spec;
    struct field disabled = field_key(reader, flat, "plugins.security.disabled");
    if (is_boolean(disabled.value, spec->security))
        field_error(reader, disabled, "contradicts spec.security.enabled, which is fixed at creation");
    struct field http_tls = field_key(reader, flat, "plugins.security.ssl.http.enabled");
    if (is_boolean(http_tls.value, !spec->http_tls))
        field_error(reader, http_tls, "contradicts the spec: use spec.http.tls.selfSignedCertificate.disabled");
}

/* Settings that would void a safety rule, or hide the engine from Drover. */
static void check_forbidden(struct reader *reader, struct field flat)
{
    static const char *const tls[] = {"xpack.security.enabled", "xpack.security.http.ssl.enabled"};
    for (size_t i = 0; i < COUNT_OF(tls); i++) {
        struct field field = field_key(reader, flat, tls[i]);
        if (reader->spec->http_tls && is_boolean(field.value, false))
            field_error(reader, field,
                        "turns off TLS that the spec has on: set spec.http.tls.selfSignedCertificate.disabled, or "
                        "spec.security.enabled on a new cluster");
        if (!reader->spec->security && is_boolean(field.value, true))
            field_error(reader, field, "cannot be true while spec.security.enabled is false");
    }
    struct field http_tls = field_key(reader, flat, "xpack.security.http.ssl.enabled");
    if (!reader->spec->http_tls && is_boolean(http_tls.value, true))
        field_error(reader, http_tls, "turns on TLS that spec.http.tls has off");

    struct field port = field_key(reader, flat, "http.port");
    if (port.value != NULL && json_integer_value(port.value) != 9200 &&
        !text_equal(json_string_value(port.value), "9200") && !text_starts(json_string_value(port.value), "9200-"))
        field_error(reader, port, "must be 9200, which Drover and the probes dial. A Service can have another port");

    struct field name = field_key(reader, flat, "node.name");
    const char *text = json_string_value(name.value);
    if (name.value != NULL && !text_equal(text, "${POD_NAME}") && !text_equal(text, "${HOSTNAME}"))
        field_error(reader, name, "must be left to Drover, which finds a node's shards by its pod's name");
    struct field type = field_key(reader, flat, "discovery.type");
    if (text_equal(json_string_value(type.value), "single-node"))
        field_error(reader, type, "cannot be single-node, which forms a cluster of its own; a count of 1 is enough");
}

json_t *config_flatten(struct reader *reader, struct field settings)
{
    json_t *flat = json_object();
    if (field_expect(reader, settings, SHAPE_OBJECT))
        flatten(reader, settings, "", settings.value, flat);
    return flat;
}

json_t *config_read(struct reader *reader, struct field config, struct group *group)
{
    struct field flat = {config_flatten(reader, config), config.path};
    if (json_dumpb(flat.value, NULL, 0, JSON_COMPACT) > CONFIG_BYTES_MAX)
        field_error(reader, config, "is larger than %d KiB", CONFIG_BYTES_MAX >> 10);
    group->roles = read_roles(reader, flat);
    drop_initial_masters(reader, flat);
    drop_minimum_masters(reader, flat);
    check_forbidden(reader, flat);
    check_security_plugin(reader, flat);
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        if (json_object_get(flat.value, reserved[i]) != NULL)
            field_warn(reader, field_key(reader, flat, reserved[i]),
                       "is normally left to Drover, which depends on it. Yours is applied");
    }
    return flat.value;
}

const char *config_refuse_variable(const char *name)
{
    static const struct {
        const char *key, *variable;
    } watched[] = {
        {"node.name", "ES_SETTING_NODE_NAME"},
        {"path.data", "ES_SETTING_PATH_DATA"},
        {"discovery.type", "ES_SETTING_DISCOVERY_TYPE"},
        {"cluster.initial_master_nodes", "ES_SETTING_CLUSTER_INITIAL__MASTER__NODES"},
        {"cluster.initial_cluster_manager_nodes", "cluster.initial_cluster_manager_nodes"},
    };
    bool sets_roles = text_equal(name, "node.roles") || text_equal(name, "ES_SETTING_NODE_ROLES");
    for (size_t i = 0; i < COUNT_OF(role_switches); i++)
        sets_roles |= text_equal(name, role_switches[i].key) || text_equal(name, role_switches[i].variable);
    if (sets_roles)
        return "sets the node's roles, which Drover must know to keep quorum and data: put it in the group's config";
    if (text_equal(name, "discovery.zen.minimum_master_nodes"))
        return "sets the quorum, which Drover keeps at a majority of the masters: remove it";
    for (size_t i = 0; i < COUNT_OF(watched); i++) {
        if (text_equal(name, watched[i].key) || text_equal(name, watched[i].variable))
            return "sets the node's identity or data directory where Drover cannot check it: use the group's config";
    }
    return NULL;
}
