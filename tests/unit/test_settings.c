/* A setting means to Drover what it means to the engine, however it is spelt and wherever it is given. */
#include "base/buf.h"
#include "base/encode.h"
#include "base/yaml.h"
#include "crd/engine.h"
#include "crd/read.h"
#include "crd/settings.h"
#include "operator/render/config.h"
#include "operator/render/render.h"
#include "tests/unit/check.h"

#define ES "version: 8.17.0"
#define OS "distribution: opensearch, version: 2.19.1"
#define OFF ", security: {enabled: false}"
#define CONFIG "spec.nodeSets[0].config."
#define ENGINE "spec.nodeSets[0].podTemplate.spec.containers[1]."
#define ENV(name, value) "env: [{name: " name ", value: '" value "'}]"
#define SECRET(name) "env: [{name: " name ", valueFrom: {secretKeyRef: {name: s, key: k}}}]"

static struct arena arena;
static struct spec *spec;

static int set_up(void **state)
{
    (void)state;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    spec_free(spec);
    spec = NULL;
    arena_free(&arena);
    return 0;
}

/* Each argument has fields in YAML's flow style: of the spec, of a group's config, and of its engine's container. */
static const struct group *given(const char *fields, const char *config, const char *container)
{
    struct error err;
    const char *yaml = arena_printf(&arena,
                                    "{metadata: {name: c}, spec: {%s, nodeSets: [{name: a, count: 1, config: {%s}, "
                                    "podTemplate: {spec: {containers: [{name: other, image: i, " ENV(
                                        "http.port", "1") "}, "
                                                          "{name: elasticsearch, %s}]}}}, {name: m, count: 1}]}}",
                                    fields, config, container);
    json_t *documents = yaml_read(yaml, strlen(yaml), &err);
    if (documents == NULL)
        fail_msg("%s in %s", err.message, yaml);
    spec_free(spec);
    spec = spec_read(json_array_get(documents, 0));
    json_decref(documents);
    return &spec->groups.items[0];
}

struct row {
    const char *fields, *config, *container;
    const char *path, *part;
};

static void expect_rows(const struct row *rows, size_t count, enum severity severity)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        bool found = false;
        given(row->fields, row->config, row->container);
        EACH (finding, spec->findings)
            found |= finding->severity == severity && text_equal(finding->path, row->path) &&
                     strstr(finding->message, row->part) != NULL;
        if (!found || spec->valid != (severity == SEVERITY_WARNING))
            fail_msg("{%s} {%s} should give only \"%s: ...%s\"", row->config, row->container, row->path, row->part);
    }
}

static void what_would_hide_the_engine_or_its_data_is_refused(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {ES, "", ENV("xpack.security.enabled", "false"), ENGINE "env[0]", "xpack.security.enabled turns off TLS"},
        {ES, "", ENV("ES_SETTING_XPACK_SECURITY_HTTP_SSL_ENABLED", "false"), ENGINE "env[0]", "turns off TLS"},
        {ES OFF, "", ENV("xpack.security.enabled", "true"), ENGINE "env[0]", "cannot be true"},
        {ES, "", "env: [{name: A, value: '1'}, {name: http.port, value: '920$(A)'}]", ENGINE "env[1]", "be 9200"},
        {ES, "", "args: [eswrapper, -Ehttp.port=80]", ENGINE "args[1]", "be 9200"},
        {ES, "", "args: [eswrapper, -E, discovery.type=single-node]", ENGINE "args[2]", "single-node"},
        {ES, "", "command: [sh, -c, 'a; exec e -E \"node.roles=data\"']", ENGINE "command[2]", "roles"},
        {ES, "", "args: [-Epath.data=/tmp]", ENGINE "args[0]", "data directory"},
        {ES, "", "args: [-Enode.name=x]", ENGINE "args[0]", "left to Drover"},
        {ES, "", ENV("ES_SETTING_DISCOVERY_ZEN_MINIMUM__MASTER__NODES", "1"), ENGINE "env[0].name", "quorum"},
        {ES, "", ENV("node.roles.0", "data"), ENGINE "env[0].name", "roles"},
        {ES, "", ENV("POD_NAME", "x"), ENGINE "env[0]", "node's name"},
        {ES, "xpack.security.enabled: '${ON}'", ENV("'ON'", "false"), CONFIG "xpack.security.enabled", "turns off"},
        {ES, "xpack.security.enabled: '${A:${B:false}}'", "", CONFIG "xpack.security.enabled", "turns off"},
        {ES, "a.b: false, xpack.security.enabled: '${a.b}'", "", CONFIG "xpack.security.enabled", "turns off"},
        {ES, "xpack.security.http.ssl.enabled: ''", "", CONFIG "xpack.security.http.ssl.enabled", "turns off"},
        {"version: 7.17.0", "xpack.security.enabled: ''", "", CONFIG "xpack.security.enabled", "turns off"},
        {ES, "xpack.security.enabled: 'False'", "", CONFIG "xpack.security.enabled", "true or false"},
        {ES, "discovery.type: '${T:single-node}'", "", CONFIG "discovery.type", "single-node"},
        {ES, "node.roles: '${R:data}'", "", CONFIG "node.roles", "placeholder"},
        {ES, "path.data.0: data", "", CONFIG "path.data", "as a list"},
        {OS, "", ENV("DISABLE_SECURITY_PLUGIN", "true"), ENGINE "env[0]", "contradicts"},
        {OS, "", ENV("plugins.security.ssl.http.enabled", "false"), ENGINE "env[0]", "contradicts"},
        {OS, "opendistro_security: {disabled: 'true'}", "", CONFIG "opendistro_security.disabled", "contradicts"},
        {OS, "node.roles: [master, cluster_manager]", "", CONFIG "node.roles", "both"},
        {OS, "node.roles: 'cluster_manager, data,master'", "", CONFIG "node.roles", "both"},
        {"distribution: opensearch, version: 1.2.4" OFF, "", "", "spec.security.enabled", "before 1.3"},
    };
    expect_rows(rows, COUNT_OF(rows), SEVERITY_ERROR);
}

static void what_a_running_cluster_may_have_gets_a_warning(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {ES, "", SECRET("xpack.security.enabled"), ENGINE "env[0]", "cannot see"},
        {ES, "http.port: '${P:9200}'", SECRET("P"), CONFIG "http.port", "cannot see"},
        {ES, "http.port: '${P:9201}'", "envFrom: [{secretRef: {name: s}}]", CONFIG "http.port", "cannot see"},
        {ES, "http.port: '${http.port}'", "", CONFIG "http.port", "cannot see"},
        {ES, "", "command: [sh, -c, 'e -Enode.name=$HOSTNAME']", ENGINE "command[2]", "cannot see"},
        {ES, "", "envFrom: [{configMapRef: {name: s}}]", ENGINE "envFrom[0]", "cannot see"},
        {ES, SETTING_EXCLUDE ": '${POD_NAME}'", "", CONFIG SETTING_EXCLUDE, "cannot see"},
        {ES, "", ENV("ES_SETTING_NETWORK_PUBLISH__HOST", "h"), ENGINE "env[0]", "network.publish_host is normally"},
        {ES, "", ENV("discovery.seed_hosts", "h"), ENGINE "env[0]", "replaces entries"},
        {ES, "", SECRET("KEYSTORE_PASSWORD"), ENGINE "env[0]", "keystore with a password"},
        {ES, "", ENV("ES_PATH_CONF", "/etc/es"), ENGINE "env[0]", "does not write"},
        {ES, "", ENV("ES_JAVA_OPTS", "-Des.path.data=/d"), ENGINE "env[0]", "data directory"},
        {ES, "readiness.port: ''", "", CONFIG "readiness.port", "no port"},
        {ES, "path.data: 'data/${D}'", ENV("D", "a"), CONFIG "path.data", "moves no data"},
        {ES, "path.data: '${D}'", ENV("D", "data"), "spec.nodeSets[0]", "Write the directory out"},
        {ES, "", "args: [-Epath.data=/usr/share/elasticsearch/data/]", ENGINE "args[0]", "is normally"},
        {OS, "node.roles: [dtaa, ingest]", "", CONFIG "node.roles[0]", "\"dtaa\" gives a node no data"},
        {OS, "node.roles: data_warm", "", CONFIG "node.roles", "\"data_warm\""},
        {OS, "plugins.security.nodes_dn: 'CN=a,OU=b'", "", CONFIG "plugins.security.nodes_dn", "splits"},
        {OS, "opendistro_security.audit.type: x", "", CONFIG "opendistro_security.audit.type", "Open Distro"},
        {OS, "", ENV("DISABLE_INSTALL_DEMO_CONFIG", "false"), ENGINE "env[0]", "demo"},
        {OS OFF, "", ENV("DISABLE_SECURITY_PLUGIN", "false"), ENGINE "env[0]", "leaves the security plugin on"},
        {"distribution: opensearch, version: 1.2.4, image: mine" OFF, "", "", "spec.security.enabled", "before 1.3"},
        {"distribution: opensearch, version: 1.3.6" OFF, "", "", "spec.version", "performance analyzer"},
        {"distribution: opensearch, version: 2.4.1", "", "", "spec.version", "performance analyzer"},
    };
    expect_rows(rows, COUNT_OF(rows), SEVERITY_WARNING);
}

static void what_is_harmless_gets_no_finding(void **state)
{
    (void)state;
    static const char *const rows[][3] = {
        {ES, "http.port: '${P:9200}'", ""},
        {ES, "http.port: '${P:1}'", ENV("P", "9200")},
        {ES, "", ENV("xpack.security.enabled", "")},
        {ES, "", "env: [{name: http.port, value: '1'}, {name: http.port, value: '9200'}]"},
        {ES, "node.roles: [data, ingest]", "args: ['-Enode.roles=data,ingest']"},
        {ES, "", "envFrom: [{prefix: AWS_, secretRef: {name: s}}]"},
        {"version: 7.14.0", "", ENV("ES_SETTING_HTTP_PORT", "1")},
        {OS, "node.roles: [cluster_manager, data, search, ml]", ENV("ES_SETTING_HTTP_PORT", "1")},
        {"distribution: opensearch, version: 1.3.7" OFF, "", ""},
        {"distribution: opensearch, version: 2.5.0", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        given(rows[i][0], rows[i][1], rows[i][2]);
        EACH (finding, spec->findings)
            fail_msg("{%s} {%s}: %s: %s", rows[i][1], rows[i][2], finding->path, finding->message);
    }
}

static void numbered_keys_are_a_list(void **state)
{
    (void)state;
    assert_int_equal(given(ES, "node.roles: {0: ingest, 1: ml}", "")->roles, ROLE_INGEST | ROLE_ML);
}

static const char *exclude_of(const char *config, const char *container)
{
    given(ES, config, container);
    return spec->file_exclude;
}

static void the_value_in_effect_is_expanded(void **state)
{
    (void)state;
    assert_string_equal(exclude_of(SETTING_EXCLUDE ": ['${OLD}-*', b]", ENV("OLD", "a")), "a-*,b");
    assert_string_equal(exclude_of(SETTING_EXCLUDE ": 'a,${POD_NAME},${B:b}'", ""), "a,b");
    assert_string_equal(exclude_of(SETTING_EXCLUDE ": a", ENV(SETTING_EXCLUDE, "b")), "b");
    assert_string_equal(exclude_of("", SECRET(SETTING_EXCLUDE)), "");
    assert_null(exclude_of(SETTING_EXCLUDE ": ''", ""));
    assert_int_equal(config_readiness_port(given(ES, "readiness.port: '${P}'", ENV("P", "81"))), 81);
    assert_int_equal(config_readiness_port(given(ES, "readiness.port: 81", ENV("readiness.port", "82"))), 82);
}

static void a_switch_is_kept_from_the_config_or_a_variable(void **state)
{
    (void)state;
    const struct group *group = given(OS, "plugins.security.ssl.certificates_hot_reload.enabled: false", "");
    assert_string_equal(group->settings[GROUP_CERTIFICATES_HOT_RELOAD], "false");
    assert_null(group->settings[GROUP_RESOURCE_RELOAD]);
    group = given(ES, "", ENV("resource.reload.enabled", "false"));
    assert_string_equal(group->settings[GROUP_RESOURCE_RELOAD], "false");
}

static void placeholders_that_multiply_end_as_unseen(void **state)
{
    (void)state;
    struct buf config = {0};
    for (int level = 0; level < 12; level++) {
        buf_printf(&config, "a.l%d: '", level);
        for (int i = 0; i < 20; i++)
            buf_printf(&config, "${a.l%d}", level + 1);
        buf_add_text(&config, "', ");
    }
    buf_add_text(&config, "a.l12: x, " SETTING_EXCLUDE ": '${a.l0}'");
    assert_string_equal(exclude_of(buf_move_to(&config, &arena), ""), "");
}

static void a_container_has_a_limit_on_its_settings(void **state)
{
    (void)state;
    struct buf args = {0};
    for (int i = 0; i <= 10000; i++)
        buf_add_text(&args, "-Ea.b=1,");
    given(ES, "", CONCAT(&arena, "args: [", buf_move_to(&args, &arena), "]"));
    assert_false(spec->valid);
    assert_has(spec->findings.items[0].message, "more than 10000 settings");
}

static const char *rendered(const char *fields, const char *config, const char *container, const char *file)
{
    size_t bytes;
    const struct group *group = given(fields, config, container);
    json_t *secret = render_config(spec, group, "c-es-a");
    const char *encoded = json_text_of(json_object_get(secret, "data"), file);
    const char *text = encoded != NULL ? base64_decode(&arena, encoded, &bytes) : NULL;
    json_decref(secret);
    return text;
}

static void text_is_added_to_drovers_lists_as_a_list_is(void **state)
{
    (void)state;
    assert_has(rendered(OS, "plugins.security.nodes_dn: CN=far", "", "opensearch.yml"), ",OU=c\", \"CN=far\"]\n");
    assert_has(rendered(OS, "plugins.security.nodes_dn: '${D:a,b}'", "", "opensearch.yml"), ",OU=c\", \"${D:a,b}\"]");
    assert_has(rendered(ES, "discovery.seed_hosts: 'a , b'", "", "elasticsearch.yml"),
               "[\"c-es-discovery\", \"a\", \"b\"]");
    assert_has(rendered(ES, "discovery.seed_hosts: ''", "", "elasticsearch.yml"), "[\"c-es-discovery\"]");
    assert_has(rendered(ES, "discovery.seed_hosts: '${S}'", "", "elasticsearch.yml"), "\"c-es-discovery,${S}\"");
}

static void the_images_roles_are_joined_unless_the_user_mounts_others(void **state)
{
    (void)state;
    const char *own =
        "volumeMounts: [{name: r, mountPath: /usr/share/opensearch/config/opensearch-security/roles.yml}]";
    assert_has(rendered(OS, "", "", "opensearch-roles"), "drover_probe:");
    assert_has(rendered(OS, "", "", "opensearch-roles.sh"), "security.default_init.dir");
    assert_null(rendered(OS, "", own, "opensearch-roles.sh"));
    assert_null(rendered(OS OFF, "", "", "opensearch-roles.sh"));
    assert_null(rendered(ES, "", "", "opensearch-roles.sh"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(what_would_hide_the_engine_or_its_data_is_refused),
        TEST(what_a_running_cluster_may_have_gets_a_warning),
        TEST(what_is_harmless_gets_no_finding),
        TEST(numbered_keys_are_a_list),
        TEST(the_value_in_effect_is_expanded),
        TEST(a_switch_is_kept_from_the_config_or_a_variable),
        TEST(placeholders_that_multiply_end_as_unseen),
        TEST(a_container_has_a_limit_on_its_settings),
        TEST(text_is_added_to_drovers_lists_as_a_list_is),
        TEST(the_images_roles_are_joined_unless_the_user_mounts_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
