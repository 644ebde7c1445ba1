#include "operator/render/opensearch.h"

#include "base/buf.h"
#include "operator/render/draft.h"
#include "operator/render/object.h"
#include "operator/render/scripts.h"

#define PLUGIN "plugins.security."

/* The plugin copies its files into an index once, but each node expands ${env.NAME} whenever it reads that index.
 * The first write of a user through the REST API replaces the placeholders, and from then on only that API changes a
 * password. Clusters store these names for good. */
static const struct {
    const char *name, *role, *variable;
} users[] = {
    {ELASTIC_USER, ROLE_ALL_ACCESS, "PASSWORD_HASH_ELASTIC"},
    {OPERATOR_USER, ROLE_ALL_ACCESS, "PASSWORD_HASH_OPERATOR"},
    {PROBE_USER, ROLE_OPENSEARCH_PROBE, "PASSWORD_HASH_PROBE"},
};

static const char config_file[] = "config:\n"
                                  "  dynamic:\n"
                                  "    authc:\n"
                                  "      basic_internal_auth_domain:\n"
                                  "        http_enabled: true\n"
                                  "        order: 0\n"
                                  "        http_authenticator: {type: basic, challenge: true}\n"
                                  "        authentication_backend: {type: intern}\n";

static const char roles_file[] =
    ROLE_OPENSEARCH_PROBE ":\n"
                          "  reserved: true\n"
                          "  cluster_permissions: ['cluster:monitor/*', '" ACTION_RELOAD "']\n";

static void add_file(json_t *data, const char *name, const char *type, const char *body)
{
    struct buf file = {0};
    buf_printf(&file, "_meta: {type: %s, config_version: 2}\n%s", type, body);
    render_object_set_encoded(data, name, buf_text(&file));
    buf_free(&file);
}

void opensearch_add_security_files(json_t *data)
{
    struct buf accounts = {0};
    for (size_t i = 0; i < COUNT_OF(users); i++)
        buf_printf(&accounts, "%s:\n  hash: '${env.%s}'\n  opendistro_security_roles: [%s]\n", users[i].name,
                   users[i].variable, users[i].role);
    add_file(data, "internal_users.yml", "internalusers", buf_text(&accounts));
    add_file(data, "config.yml", "config", config_file);
    add_file(data, "roles.yml", "roles", roles_file);
    add_file(data, "roles_mapping.yml", "rolesmapping", "");
    add_file(data, "action_groups.yml", "actiongroups", "");
    add_file(data, "tenants.yml", "tenants", "");
    buf_free(&accounts);
}

void opensearch_add_roles_script(const struct spec *spec, const struct group *group, json_t *data)
{
    if (spec->distribution != DISTRIBUTION_OPENSEARCH || !spec->security ||
        group_mounts_file(group, engine_layout_of(spec).users_directory, "roles.yml"))
        return;
    render_object_set_encoded(data, SCRIPT_OPENSEARCH_ROLES, scripts_opensearch_roles);
    render_object_set_encoded(data, "opensearch-roles", roles_file);
}

void opensearch_add_env(const struct spec *spec, json_t *env)
{
    env_add_value(env, "DISABLE_INSTALL_DEMO_CONFIG", "true");
    env_add_value(env, "DISABLE_PERFORMANCE_ANALYZER_AGENT_CLI",
                  "true"); /* a second JVM inside the engine's memory limit */
    /* Unlike the setting, this does no harm to an image without the plugin. */
    if (!spec->security) {
        env_add_value(env, "DISABLE_SECURITY_PLUGIN", "true");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(users); i++)
        json_array_append_new(env, json_pack("{ss s{s{ss+ ss+}}}", "name", users[i].variable, "valueFrom",
                                             "secretKeyRef", "name", spec->name, "-es-" SUFFIX_FILE_REALM, "key",
                                             users[i].name, HASH_KEY_SUFFIX));
}

static void set(json_t *settings, const char *key, json_t *value)
{
    json_object_set_new(settings, key, value);
}

/* `layer` is "transport" or "http". Paths are relative to the config directory. */
static void add_certificates(json_t *settings, const char *layer, const char *directory, bool reloads)
{
    struct arena arena = {0};
    const char *prefix = arena_printf(&arena, PLUGIN "ssl.%s", layer);
    set(settings, arena_printf(&arena, "%s.pemkey_filepath", prefix), json_sprintf("%s/tls.key", directory));
    set(settings, arena_printf(&arena, "%s.pemcert_filepath", prefix), json_sprintf("%s/tls.crt", directory));
    set(settings, arena_printf(&arena, "%s.pemtrustedcas_filepath", prefix), json_sprintf("%s/ca.crt", directory));
    if (reloads) /* a certificate's names change with the cluster's StatefulSets */
        set(settings, arena_printf(&arena, "%s.enforce_cert_reload_dn_verification", prefix), json_false());
    arena_free(&arena);
}

void opensearch_add_security_settings(const struct spec *spec, json_t *settings)
{
    if (!spec->security)
        return;
    set(settings, PLUGIN "allow_default_init_securityindex", json_true());
    set(settings, PLUGIN "restapi.roles_enabled", json_pack("[s]", ROLE_ALL_ACCESS));
    set(settings, PLUGIN "nodes_dn",
        json_pack("[o]", json_sprintf("CN=*.node.%s.%s.es.local,OU=%s", spec_origin_name(spec),
                                      spec_origin_namespace(spec), spec_origin_name(spec))));
    set(settings,
        spec->version.major >= 3 ? "transport.ssl.enforce_hostname_verification"
                                 : PLUGIN "ssl.transport.enforce_hostname_verification",
        json_false());

    bool reloads = version_at_least(spec->version, 2, 19);
    if (reloads)
        set(settings, PLUGIN "ssl.certificates_hot_reload.enabled", json_true());
    add_certificates(settings, "transport", DIRECTORY_TRANSPORT_CERTS, reloads);
    set(settings, PLUGIN "ssl.http.enabled", json_boolean(spec->http_tls));
    if (spec->http_tls)
        add_certificates(settings, "http", DIRECTORY_HTTP_CERTS, reloads);
}
