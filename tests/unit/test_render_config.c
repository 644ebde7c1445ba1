/* The engine's settings that a spec is rendered to. */
#include "tests/unit/rendered.h"

static void only_masters_get_initial_masters(void **state)
{
    (void)state;
    render("8.19.0", "", "");
    expect_setting("cluster.initial_master_nodes", "\"${INITIAL_MASTER_NODES}\"");
    expect(named(got.engine, "env", "INITIAL_MASTER_NODES"), "valueFrom.configMapKeyRef",
           "{'name':'c-es-startup','key':'initial_master_nodes'}");

    render("8.19.0", "", "'config':{'node.roles':['data']}");
    assert_lacks(got.settings, "initial_master_nodes");
    assert_null(named(got.engine, "env", "INITIAL_MASTER_NODES"));
}

static void settings_stay_text_and_lists_are_joined(void **state)
{
    (void)state;
    render(
        "8.19.0", "",
        "'config':{'node.attr.a':'010','node.attr.b':'x\\nnode.name: y\\u007f\\u2028','discovery.seed_hosts':['h']}");
    expect_setting("node.attr.a", "\"010\"");
    expect_setting("node.attr.b", "\"x\\nnode.name: y\\u007F\\u2028\"");
    expect_setting("discovery.seed_hosts", "[\"c-es-discovery\", \"h\"]");
}

static void the_scripts_travel_with_the_settings(void **state)
{
    (void)state;
    render("8.19.0", "", "");
    const char *scripts[] = {"prepare-fs.sh", "readiness-probe-script.sh", "readiness-port-script.sh",
                             "pre-stop-hook-script.sh"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        const char *script = base64_decode(&got.arena, json_text_of(json_at(got.config, "data"), scripts[i]), NULL);
        assert_true(text_starts(script, "#!/usr/bin/env bash\n"));
    }
    const json_t *volume = named(got.pod, "volumes", "elastic-internal-scripts");
    assert_string_equal(json_text_at(volume, "secret.secretName"), json_text_at(got.config, "metadata.name"));
    assert_int_equal(json_int_at(volume, "secret.defaultMode", 0), 0755);
}

static void opensearch_has_its_own_home_user_and_election_setting(void **state)
{
    (void)state;
    render("3.5.0", OPENSEARCH, "");
    expect_setting("cluster.initial_cluster_manager_nodes", "\"${INITIAL_MASTER_NODES}\"");
    expect_setting("path.data", "\"" OPENSEARCH_HOME "/data\"");
    assert_lacks(got.settings, "xpack");
    expect(got.pod, "securityContext.runAsUser", "1000");
    expect(named(got.engine, "env", "DISABLE_INSTALL_DEMO_CONFIG"), "value", "'true'");
    expect(got.engine, "startupProbe.periodSeconds", "1");
    assert_non_null(mount_at(got.engine, OPENSEARCH_HOME "/config/opensearch-security"));

    render("1.3.0", OPENSEARCH, "");
    expect_setting("cluster.initial_master_nodes", "\"${INITIAL_MASTER_NODES}\"");
    assert_non_null(mount_at(got.engine, OPENSEARCH_HOME "/plugins/opensearch-security/securityconfig"));
    read_spec("1.3.0", OPENSEARCH, "'config':{'node.roles':['cluster_manager']}");
    expect_finding(SEVERITY_ERROR, "needs OpenSearch 2");
}

static void the_security_plugin_follows_the_version_and_the_spec(void **state)
{
    (void)state;
    render("3.5.0", OPENSEARCH, "");
    expect_setting("plugins.security.nodes_dn", "[\"CN=*.node.c.n.es.local,OU=c\"]");
    expect_setting("transport.ssl.enforce_hostname_verification", "false");
    expect_setting("plugins.security.ssl.certificates_hot_reload.enabled", "true");
    expect_setting("plugins.security.ssl.http.enforce_cert_reload_dn_verification", "false");
    expect(named(got.engine, "env", "PASSWORD_HASH_OPERATOR"), "valueFrom.secretKeyRef",
           "{'name':'c-es-xpack-file-realm','key':'elastic-internal.hash'}");
    assert_null(named(got.engine, "env", "DISABLE_SECURITY_PLUGIN"));

    render("2.18.0", OPENSEARCH ",'http':{'tls':{'selfSignedCertificate':{'disabled':true}}}", "");
    expect_setting("plugins.security.ssl.transport.enforce_hostname_verification", "false");
    expect_setting("plugins.security.ssl.http.enabled", "false");
    assert_lacks(got.settings, "reload");

    render("2.19.0", OPENSEARCH "," INSECURE, "");
    expect(named(got.engine, "env", "DISABLE_SECURITY_PLUGIN"), "value", "'true'");
    assert_lacks(got.settings, "plugins.security");
    assert_lacks(json_print(&got.arena, got.pod), "realm");

    read_spec("2.19.0", OPENSEARCH, "'config':{'plugins.security':{'disabled':true,'ssl.http.enabled':false}}");
    expect_finding(SEVERITY_ERROR, "contradicts spec.security.enabled");
    expect_finding(SEVERITY_ERROR, "selfSignedCertificate.disabled");
}

static void opensearch_keeps_a_shards_copies_on_different_hosts(void **state)
{
    (void)state;
    render("3.5.0", OPENSEARCH, "");
    expect_setting(AWARENESS, "\"k8s_node_name\"");
    assert_lacks(json_print(&got.arena, json_at(got.pod, "affinity")), "required");
    const json_t *terms = json_at(got.pod, "affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution");
    expect(json_array_get(terms, 1), "podAffinityTerm.labelSelector.matchLabels",
           "{'" LABEL_CLUSTER "':'c','" LABEL_CLASS "':'data'}");
    render("3.5.0", OPENSEARCH, "'zoneAwareness':{}");
    expect_setting(AWARENESS, "\"k8s_node_name,zone\"");
}

static void masters_of_6_8_get_their_quorum_from_drover_alone(void **state)
{
    (void)state;
    render("6.8.23", "", "'config':{'discovery.zen.minimum_master_nodes':1}");
    expect_finding(SEVERITY_WARNING, "has no effect");
    expect_setting("discovery.zen.minimum_master_nodes", "\"${MINIMUM_MASTER_NODES}\"");
    expect_setting("discovery.zen.ping.unicast.hosts", "[\"c-es-discovery\"]");
    expect(named(got.engine, "env", "MINIMUM_MASTER_NODES"), "valueFrom.configMapKeyRef",
           "{'name':'c-es-startup','key':'minimum_master_nodes'}");
    assert_lacks(got.settings, "initial_master");
    assert_lacks(got.settings, "seed_hosts");

    render("6.8.23", "", "'config':{'node.master':false}");
    assert_lacks(got.settings, "minimum_master");
    read_spec("6.8.23", "", ENGINE("'env':[{'name':'discovery.zen.minimum_master_nodes','value':'1'}]"));
    expect_finding(SEVERITY_ERROR, "sets the quorum");
}

static void security_on_6_8_has_the_old_spelling_or_none(void **state)
{
    (void)state;
    render("6.8.23", "", "");
    expect_setting("xpack.security.enabled", "true");
    expect_setting("xpack.security.authc.realms.file1.type", "\"file\"");
    assert_lacks(got.settings, "realms.file.file1");
    render("6.8.23", INSECURE, "");
    assert_lacks(got.settings, "xpack");
}

static void no_roles_are_written_as_an_empty_list(void **state)
{
    (void)state;
    const char *const spellings[] = {"''", "' '", "' , '", "['']", "[]"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        char config[64];
        snprintf(config, sizeof(config), "'config':{'node':{'roles':%s}}", spellings[i]);
        render("2.19.0", OPENSEARCH, config);
        assert_int_equal(got.spec->groups.items[0].roles, 0);
        expect_setting("node.roles", "[]");
    }
    render("8.19.0", "", "'config':{'node.roles':''}");
    expect_setting("node.roles", "[]");
    render("8.19.0", "", "'config':{'node.roles':'data, ingest'}");
    expect_setting("node.roles", "\"data, ingest\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_masters_get_initial_masters),
        cmocka_unit_test(settings_stay_text_and_lists_are_joined),
        cmocka_unit_test(the_scripts_travel_with_the_settings),
        cmocka_unit_test(opensearch_has_its_own_home_user_and_election_setting),
        cmocka_unit_test(the_security_plugin_follows_the_version_and_the_spec),
        cmocka_unit_test(opensearch_keeps_a_shards_copies_on_different_hosts),
        cmocka_unit_test(masters_of_6_8_get_their_quorum_from_drover_alone),
        cmocka_unit_test(security_on_6_8_has_the_old_spelling_or_none),
        cmocka_unit_test(no_roles_are_written_as_an_empty_list),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
