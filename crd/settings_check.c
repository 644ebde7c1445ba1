/* A setting is refused where no cluster could run with it, or where it would void a safety rule. One that a running
 * cluster may well have gets a warning. */
#include "crd/settings_check.h"

#include "crd/engine.h"
#include "crd/names.h"
#include "crd/parts.h"
#include "crd/settings.h"

#include <stdlib.h>
#include <string.h>

#define LEGACY_PLUGIN "opendistro_security."
#define PLUGIN "plugins.security."

enum { ALL_SETTINGS_MAX = 10000 };

struct checker {
    struct reader *reader;
    struct settings *settings;
    struct field config, container;
    bool refused; /* The setting at hand has an error, so it needs no warning. */
};

/* One place in which a setting is given. */
struct given {
    const struct setting *setting;
    struct setting_value value;
    struct field field;
    const char *subject; /* It starts a message, and names the setting where the field's path does not. */
};

static void refuse(struct checker *checker, const struct given *given, const char *why)
{
    checker->refused = true;
    field_error(checker->reader, given->field, "%s%s", given->subject, why);
}

static void warn(struct checker *checker, const struct given *given, const char *why)
{
    field_warn(checker->reader, given->field, "%s%s", given->subject, why);
}

/* Returns true if Drover can see the value. Otherwise it warns with `needs`, which says what the value has to be. */
static bool is_seen(struct checker *checker, const struct given *given, const char *needs)
{
    if (!given->value.known)
        field_warn(checker->reader, given->field, "%sdepends on a variable whose value Drover cannot see. %s",
                   given->subject, needs);
    return given->value.known;
}

/* Returns true if the engine takes the setting for `value`. Empty text gives the engine's default, not Drover's. */
static bool means(struct checker *checker, const struct given *given, bool value, bool engine_default)
{
    const char *text = given->value.text;
    if (!is_seen(checker, given,
                 "It must agree with spec.security and spec.http.tls, or Drover cannot reach the nodes"))
        return false;
    if (json_is_array(given->setting->written) ||
        (*text != '\0' && !text_equal(text, "true") && !text_equal(text, "false")))
        refuse(checker, given, "must be true or false");
    return *text == '\0' ? engine_default == value : text_equal(text, value ? "true" : "false");
}

static void check_xpack_switch(struct checker *checker, const struct given *given, bool engine_default)
{
    const struct spec *spec = checker->reader->spec;
    if (spec->http_tls && means(checker, given, false, engine_default))
        refuse(checker, given,
               "turns off TLS that the spec has on: set spec.http.tls.selfSignedCertificate.disabled, or "
               "spec.security.enabled on a new cluster");
    if (!spec->security && means(checker, given, true, engine_default))
        refuse(checker, given, "cannot be true while spec.security.enabled is false");
}

static void check_xpack_security(struct checker *checker, const struct given *given)
{
    check_xpack_switch(checker, given, checker->reader->spec->version.major >= 8);
}

static void check_xpack_tls(struct checker *checker, const struct given *given)
{
    check_xpack_switch(checker, given, false);
    if (!checker->reader->spec->http_tls && means(checker, given, true, false))
        refuse(checker, given, "turns on TLS that spec.http.tls has off");
}

static void check_plugin_disabled(struct checker *checker, const struct given *given)
{
    bool security = checker->reader->spec->security;
    /* With security off, Drover's own variable takes the place of an empty value. */
    if (means(checker, given, security, !security))
        refuse(checker, given, "contradicts spec.security.enabled, which is fixed at creation");
}

static void check_plugin_tls(struct checker *checker, const struct given *given)
{
    const struct spec *spec = checker->reader->spec;
    /* A plugin that is off reads none of its settings. */
    if (!spec->security && given->setting->source != SOURCE_CONFIG)
        return;
    if (means(checker, given, !spec->http_tls, false))
        refuse(checker, given, "contradicts the spec: use spec.http.tls.selfSignedCertificate.disabled");
}

static void check_http_port(struct checker *checker, const struct given *given)
{
    const char *text = given->value.text;
    if (is_seen(checker, given, "It must be 9200, which Drover and the probes dial") &&
        (json_is_array(given->setting->written) ||
         (*text != '\0' && !text_equal(text, "9200") && !text_starts(text, "9200-"))))
        refuse(checker, given, "must be 9200, which Drover and the probes dial. A Service can have another port");
}

static void check_readiness_port(struct checker *checker, const struct given *given)
{
    long port = strtol(given->value.text, NULL, 10);
    if (is_seen(checker, given, "Write the port out, or the readiness probe may dial another") &&
        (port < 1 || port > UINT16_MAX))
        warn(checker, given, "names no port for the readiness probe to dial");
}

static void check_node_name(struct checker *checker, const struct given *given)
{
    const char *text = json_string_value(given->setting->written);
    if (text_equal(text, "${POD_NAME}") || text_equal(text, "${HOSTNAME}"))
        return;
    if (given->setting->source == SOURCE_CONFIG || is_seen(checker, given, "It must be the pod's name"))
        refuse(checker, given, "must be left to Drover, which finds a node's shards by its pod's name");
}

static void check_discovery_type(struct checker *checker, const struct given *given)
{
    if (is_seen(checker, given, "It must not be single-node") && text_equal(given->value.text, "single-node"))
        refuse(checker, given, "cannot be single-node, which forms a cluster of its own; a count of 1 is enough");
}

static void check_data_path(struct checker *checker, const struct given *given)
{
    const json_t *written = given->setting->written;
    if (given->setting->source == SOURCE_CONFIG && strstr(json_print(&checker->settings->arena, written), "${") != NULL)
        warn(checker, given,
             "has a placeholder. Drover moves no data when its value changes, so the nodes would start empty");
}

static void check_allocation(struct checker *checker, const struct given *given)
{
    is_seen(checker, given, "Drover cannot keep that value in effect while it drains or restarts nodes: write it out");
}

static void check_added_list(struct checker *checker, const struct given *given)
{
    if (given->setting->source != SOURCE_CONFIG)
        warn(checker, given, "replaces entries that Drover depends on. In the group's config it is added to them");
}

static void check_subjects(struct checker *checker, const struct given *given)
{
    check_added_list(checker, given);
    if (json_is_string(given->setting->written) && strchr(given->value.text, ',') != NULL)
        warn(checker, given, "is text, which the engine splits at each comma. Write a list to keep a subject whole");
}

static const struct rule {
    const char *name;
    void (*check)(struct checker *checker, const struct given *given);
    bool reserved;
} rules[] = {
    {"cluster.name", NULL, true},
    {SETTING_ENABLE, check_allocation, false},
    {SETTING_EXCLUDE, check_allocation, false},
    {"discovery.seed_hosts", check_added_list, true},
    {"discovery.seed_providers", NULL, true},
    {"discovery.type", check_discovery_type, false},
    {"discovery.zen.hosts_provider", NULL, true},
    {"discovery.zen.minimum_master_nodes", NULL, true},
    {"discovery.zen.ping.unicast.hosts", check_added_list, true},
    {"http.bind_host", NULL, true},
    {"http.host", NULL, true},
    {"http.port", check_http_port, false},
    {"network.bind_host", NULL, true},
    {"network.host", NULL, true},
    {"network.publish_host", NULL, true},
    {"node.name", check_node_name, false},
    {"path.data", check_data_path, true},
    {"path.logs", NULL, true},
    {PLUGIN "allow_default_init_securityindex", NULL, true},
    {PLUGIN "disabled", check_plugin_disabled, true},
    {PLUGIN "nodes_dn", check_subjects, false},
    {PLUGIN "restapi.roles_enabled", check_added_list, false},
    {PLUGIN "ssl.http.enabled", check_plugin_tls, true},
    {PLUGIN "ssl.http.pemcert_filepath", NULL, true},
    {PLUGIN "ssl.http.pemkey_filepath", NULL, true},
    {PLUGIN "ssl_only", NULL, true},
    {"readiness.port", check_readiness_port, false},
    {"transport.bind_host", NULL, true},
    {"transport.host", NULL, true},
    {"transport.port", NULL, true},
    {"transport.profiles.default.port", NULL, true},
    {"transport.publish_host", NULL, true},
    {"transport.tcp.port", NULL, true},
    {"xpack.security.authc.realms.file.file1.enabled", NULL, true},
    {"xpack.security.authc.realms.file1.enabled", NULL, true},
    {"xpack.security.authc.reserved_realm.enabled", NULL, true},
    {"xpack.security.enabled", check_xpack_security, true},
    {"xpack.security.http.ssl.certificate", NULL, true},
    {"xpack.security.http.ssl.certificate_authorities", check_added_list, false},
    {"xpack.security.http.ssl.client_authentication", NULL, true},
    {"xpack.security.http.ssl.enabled", check_xpack_tls, true},
    {"xpack.security.http.ssl.key", NULL, true},
    {"xpack.security.transport.ssl.certificate_authorities", check_added_list, false},
    {"xpack.security.transport.ssl.enabled", NULL, true},
    {"xpack.security.transport.ssl.verification_mode", NULL, true},
};

static const struct rule *rule_for(const char *name)
{
    bool legacy = text_starts(name, LEGACY_PLUGIN);
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (legacy ? text_starts(rule->name, PLUGIN) &&
                         text_equal(rule->name + strlen(PLUGIN), name + strlen(LEGACY_PLUGIN))
                   : text_equal(rule->name, name))
            return rule;
    }
    return NULL;
}

static struct field container_item(struct checker *checker, const char *list, size_t index)
{
    return field_item(checker->reader, field_key(checker->reader, checker->container, list), index);
}

static struct given locate(struct checker *checker, const struct setting *setting)
{
    static const char *const lists[] = {[SOURCE_ENV] = "env", [SOURCE_COMMAND] = "command", [SOURCE_ARGS] = "args"};
    struct given given = {.setting = setting, .value = settings_value(checker->settings, setting), .subject = ""};
    if (setting->source == SOURCE_CONFIG) {
        given.field = field_key(checker->reader, checker->config, setting->name);
        return given;
    }
    given.field = container_item(checker, lists[setting->source], setting->index);
    given.subject = arena_printf(&checker->settings->arena, "%.100s ", setting->name);
    return given;
}

/* An argument that only repeats what Drover reads in `config` does no harm. */
static bool repeats_config(struct checker *checker, const struct given *given)
{
    const char *name = given->setting->name;
    struct setting own = {.name = name, .written = json_object_get(checker->settings->config, name)};
    if (own.written == NULL && text_equal(name, "path.data"))
        return text_equal(path_clean(&checker->reader->scratch, text_or(given->value.text, "")),
                          checker->reader->spec->distribution == DISTRIBUTION_OPENSEARCH
                              ? "/usr/share/opensearch/data"
                              : "/usr/share/elasticsearch/data");
    struct setting_value value = settings_value(checker->settings, &own);
    return value.known && given->value.known && text_equal(value.text, given->value.text);
}

static void check_setting(struct checker *checker, const struct setting *setting)
{
    const struct rule *rule = rule_for(setting->name);
    bool legacy = text_starts(setting->name, LEGACY_PLUGIN);
    const char *misplaced = config_refuse_variable(setting->name);
    /* The check of the pod template refuses such a variable by its name. */
    if ((rule == NULL && !legacy && misplaced == NULL) || (misplaced != NULL && setting->source == SOURCE_ENV))
        return;
    struct given given = locate(checker, setting);
    checker->refused = false;
    if (misplaced != NULL && setting->source != SOURCE_CONFIG && (rule == NULL || rule->reserved) &&
        !repeats_config(checker, &given))
        refuse(checker, &given, misplaced);
    if (setting->numbered &&
        (text_equal(setting->name, "path.data") || text_starts(setting->name, "cluster.initial_") ||
         (rule != NULL && (rule->check == check_added_list || rule->check == check_subjects))))
        refuse(checker, &given, "must be written as a list: the engine refuses numbered keys beside Drover's value");
    if (rule != NULL && rule->check != NULL)
        rule->check(checker, &given);
    if (legacy)
        warn(checker, &given, "is a name from Open Distro. OpenSearch's names start with " PLUGIN);
    else if (rule != NULL && rule->reserved && !checker->refused)
        warn(checker, &given, "is normally left to Drover, which depends on it. Yours is applied");
}

/* Returns false if the container has no variable of this name. Otherwise it fills in *given and *setting. */
static bool find_variable(struct checker *checker, const char *name, struct setting *setting, struct given *given)
{
    *setting = (struct setting){.name = name, .source = SOURCE_ENV};
    const json_t *variable = settings_variable(checker->settings, name, &setting->index);
    if (variable == NULL)
        return false;
    if (json_is_string(json_object_get(variable, "value")))
        setting->written = json_object_get(variable, "value");
    *given = locate(checker, setting);
    given->value.known |= setting->written == NULL && json_object_get(variable, "valueFrom") == NULL;
    return true;
}

static void check_opensearch_variables(struct checker *checker)
{
    struct setting setting;
    struct given given;
    bool security = checker->reader->spec->security;
    if (find_variable(checker, "DISABLE_SECURITY_PLUGIN", &setting, &given) &&
        is_seen(checker, &given, "It must agree with spec.security.enabled")) {
        if (security && text_equal(given.value.text, "true"))
            refuse(checker, &given, "contradicts spec.security.enabled, which is fixed at creation");
        else if (!security && !text_equal(given.value.text, "true"))
            warn(checker, &given, "leaves the security plugin on, although spec.security.enabled is false");
    }
    if (find_variable(checker, "DISABLE_INSTALL_DEMO_CONFIG", &setting, &given) &&
        !text_equal(given.value.text, "true"))
        warn(checker, &given, "must be true, or the image tries to install its demo certificates and users");
}

/* These variables are not settings themselves, but change what the settings do. */
static void check_variables(struct checker *checker)
{
    static const char *const passwords[] = {"KEYSTORE_PASSWORD", "KEYSTORE_PASSWORD_FILE",
                                            "ES_KEYSTORE_PASSPHRASE_FILE", "OPENSEARCH_KEYSTORE_PASSPHRASE_FILE"};
    struct setting setting;
    struct given given;
    bool opensearch = checker->reader->spec->distribution == DISTRIBUTION_OPENSEARCH;
    for (size_t i = 0; i < COUNT_OF(passwords); i++) {
        if (find_variable(checker, passwords[i], &setting, &given))
            warn(checker, &given, "is not supported: Drover neither makes nor opens a keystore with a password");
    }
    if (find_variable(checker, opensearch ? "OPENSEARCH_PATH_CONF" : "ES_PATH_CONF", &setting, &given) &&
        !text_starts(given.value.text, opensearch ? "/usr/share/opensearch/config" : "/usr/share/elasticsearch/config"))
        warn(checker, &given, "makes the engine read its settings from a directory that Drover does not write");
    if (find_variable(checker, opensearch ? "OPENSEARCH_JAVA_OPTS" : "ES_JAVA_OPTS", &setting, &given) &&
        strstr(given.value.text, opensearch ? "-Dopensearch.path.data=" : "-Des.path.data=") != NULL)
        warn(checker, &given, "can move the data directory where Drover does not look: use path.data in the config");
    if (settings_find(checker->settings, "node.name") == NULL && find_variable(checker, "POD_NAME", &setting, &given) &&
        given.value.known)
        refuse(checker, &given, "is the node's name, and must be the pod's: leave it to Drover");
    if (opensearch)
        check_opensearch_variables(checker);
}

static bool may_start_a_setting(const char *prefix)
{
    return prefix[strspn(prefix, "abcdefghijklmnopqrstuvwxyz0123456789_.")] == '\0' ||
           text_starts(prefix, "ES_SETTING_") || text_starts("ES_SETTING_", prefix);
}

static void check_env_from(struct reader *reader, struct field source, const void *context)
{
    (void)context;
    if (may_start_a_setting(text_or(json_text_of(source.value, "prefix"), "")))
        field_warn(reader, source,
                   "gives the engine variables that Drover cannot see. None of them may set roles, the data path, "
                   "ports or security. Variables that are listed under env are checked");
}

static struct field engine_container(struct reader *reader, struct field node_set)
{
    struct field containers = field_at(reader, node_set, "podTemplate.spec.containers");
    for (size_t i = 0; i < json_array_size(containers.value); i++) {
        if (text_equal(json_text_of(json_array_get(containers.value, i), "name"), ENGINE_CONTAINER))
            return field_item(reader, containers, i);
    }
    return (struct field){NULL, containers.path};
}

void settings_check(struct reader *reader, struct field node_set, const json_t *config, struct group *group)
{
    struct settings settings;
    struct checker checker = {reader, &settings, field_key(reader, node_set, "config"),
                              engine_container(reader, node_set), false};
    settings_open(&settings, reader->spec->distribution, reader->spec->version, config, checker.container.value);
    if (settings.list.count > ALL_SETTINGS_MAX)
        field_error(reader, checker.container, "has more than %d settings, with those in config", ALL_SETTINGS_MAX);
    for (int i = 0; i < settings.list.count && i < ALL_SETTINGS_MAX; i++)
        check_setting(&checker, &settings.list.items[i]);
    check_variables(&checker);
    field_each(reader, checker.container, "envFrom[]", check_env_from, NULL);
    settings_keep(&settings, reader->spec, group);
    settings_close(&settings);
}
