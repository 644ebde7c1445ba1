/* The objects that a spec is rendered to. JSON is written here with ' for ". */
#include "base/encode.h"
#include "crd/names.h"
#include "crd/read.h"
#include "operator/render/render.h"
#include "tests/unit/check.h"

#include <stdio.h>
#include <string.h>

#define HOME "/usr/share/elasticsearch"
#define OPENSEARCH_HOME "/usr/share/opensearch"
#define OPENSEARCH "'distribution':'opensearch'"
#define INSECURE "'security':{'enabled':false}"
#define AWARENESS "cluster.routing.allocation.awareness.attributes"
#define ENGINE(fields) "'podTemplate':{'spec':{'containers':[{'name':'elasticsearch'," fields "}]}}"

static struct {
    struct arena arena;
    struct spec *spec;
    json_t *set, *config, *services, *pod, *engine;
    const char *settings;
} got;

static json_t *parse(const char *text)
{
    json_t *value = json_reparse(double_quoted(&got.arena, text));
    assert_non_null(value);
    return value;
}

static int release(void **state)
{
    (void)state;
    spec_free(got.spec);
    json_decref(got.set);
    json_decref(got.config);
    json_decref(got.services);
    arena_free(&got.arena);
    memset(&got, 0, sizeof(got));
    return 0;
}

/* Reads cluster "c", given more fields for the spec and for its group "a". */
static void read_spec(const char *version, const char *spec_fields, const char *group_fields)
{
    release(NULL);
    json_t *resource = parse(arena_printf(
        &got.arena,
        "{'apiVersion':'" API_VERSION "','kind':'Elasticsearch','metadata':{'name':'c','namespace':'n','uid':'u'},"
        "'spec':{'version':'%s','nodeSets':[{'name':'a','count':3%s%s},{'name':'z','count':1}]%s%s}}",
        version, *group_fields ? "," : "", group_fields, *spec_fields ? "," : "", spec_fields));
    got.spec = spec_read(resource);
    json_decref(resource);
}

static void render(const char *version, const char *spec_fields, const char *group_fields)
{
    read_spec(version, spec_fields, group_fields);
    EACH (finding, got.spec->findings) {
        if (finding->severity == SEVERITY_ERROR)
            fail_msg("%s: %s", finding->path, finding->message);
    }
    set_names sets = {0};
    *LIST_ADD(&got.arena, sets) = (struct set_name){"c-es-a", "a"};
    got.set = render_set(got.spec, got.spec->groups.items, "c-es-a", 2);
    got.config = render_config(got.spec, got.spec->groups.items, "c-es-a");
    got.services = render_services(got.spec, &sets);
    got.pod = json_at(got.set, "spec.template.spec");
    got.engine = json_find(json_at(got.pod, "containers"), "name", ENGINE_CONTAINER);
    const char *file = got.spec->distribution == DISTRIBUTION_OPENSEARCH ? "opensearch.yml" : "elasticsearch.yml";
    got.settings = base64_decode(&got.arena, json_text_of(json_at(got.config, "data"), file), NULL);
}

static void expect(const json_t *root, const char *path, const char *wanted)
{
    json_t *value = parse(wanted);
    bool equal = json_equal(json_at(root, path), value);
    json_decref(value);
    if (!equal)
        fail_msg("%s is %s, not %s", path, text_or(json_print(&got.arena, json_at(root, path)), "missing"), wanted);
}

static json_t *named(const json_t *root, const char *list, const char *name)
{
    return json_find(json_at(root, list), "name", name);
}

static json_t *mount_at(const json_t *container, const char *path)
{
    return json_find(json_at(container, "volumeMounts"), "mountPath", path);
}

static void expect_setting(const char *key, const char *json)
{
    assert_has(got.settings, arena_printf(&got.arena, "\"%s\": %s\n", key, json));
}

static void expect_finding(enum severity severity, const char *words)
{
    EACH (finding, got.spec->findings) {
        if (finding->severity == severity && strstr(finding->message, words) != NULL)
            return;
    }
    fail_msg("no finding says \"%s\"", words);
}

static void a_statefulset_has_the_selector_that_eck_gives_it(void **state)
{
    (void)state;
    render("8.19.0", "'revisionHistoryLimit':2", "");
    expect(got.set, "spec.selector.matchLabels",
           "{'" LABEL_TYPE "':'elasticsearch','" LABEL_CLUSTER "':'c','" LABEL_SET "':'c-es-a'}");
    expect(got.set, "spec.updateStrategy", "{'type':'OnDelete'}");
    expect(got.set, "spec.podManagementPolicy", "'Parallel'");
    expect(got.set, "spec.replicas", "2");
    expect(got.set, "spec.revisionHistoryLimit", "2");
    assert_null(json_at(got.set, "spec.ordinals"));
    expect(json_array_get(json_at(got.set, "metadata.ownerReferences"), 0), "uid", "'u'");

    const json_t *claim = json_array_get(json_at(got.set, "spec.volumeClaimTemplates"), 0);
    expect(claim, "spec.accessModes", "['ReadWriteOnce']");
    assert_string_equal(json_text_of(json_at(claim, "metadata.labels"), LABEL_GROUP), "a");
    assert_null(json_at(claim, "metadata.ownerReferences"));
}

static void a_template_cannot_override_our_labels(void **state)
{
    (void)state;
    render("8.19.0", "",
           "'config':{'node.roles':['data']},'podTemplate':{'metadata':{'labels':{'team':'x','" LABEL_ROLE_PREFIX
           "master':'true'},'annotations':{'" ANNOTATION_REVISION "':'0'}}}");
    const json_t *labels = json_at(got.set, "spec.template.metadata.labels");
    assert_string_equal(json_text_of(labels, "team"), "x");
    assert_string_equal(json_text_of(labels, LABEL_ROLE_PREFIX "master"), "false");
    assert_string_equal(json_text_of(labels, LABEL_ROLE_PREFIX "data"), "true");
    const char *revision = json_text_of(json_at(got.set, "spec.template.metadata.annotations"), ANNOTATION_REVISION);
    assert_true(hash_parse(revision) == got.spec->groups.items[0].revision);
}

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

static void a_plain_pod_is_lean_and_holds_no_more_secrets_than_it_needs(void **state)
{
    (void)state;
    render("8.19.0", "", "");
    assert_int_equal(json_array_size(json_at(got.pod, "initContainers")), 1);
    assert_null(mount_at(got.engine, HOME "/plugins"));
    expect(got.pod, "automountServiceAccountToken", "false");
    expect(named(got.pod, "volumes", "elastic-internal-probe-user"), "secret.items",
           "[{'key':'elastic-internal-probe','path':'elastic-internal-probe'}]");
    assert_lacks(json_print(&got.arena, got.pod), "-ca-internal");
    expect(got.engine, "resources", "{'requests':{'memory':'2Gi'},'limits':{'memory':'2Gi'}}");
}

static void an_init_container_can_install_plugins(void **state)
{
    (void)state;
    render("8.19.0", "",
           "'podTemplate':{'spec':{'initContainers':[{'name':'install','command':['x']},"
           "{'name':'elastic-internal-suspend'},{'name':'elastic-internal-init-filesystem','image':'other'}],"
           "'containers':[{'name':'elasticsearch','image':'mine','volumeMounts':["
           "{'name':'v','mountPath':'/a','subPath':'a'},{'name':'v','mountPath':'/b','subPath':'b'}]}],"
           "'volumes':[{'name':'v','emptyDir':{}}]}}");
    const json_t *containers = json_at(got.pod, "initContainers");
    assert_int_equal(json_array_size(containers), 2);
    const json_t *ours = json_array_get(containers, 0);
    expect(ours, "image", "'other'");
    assert_null(mount_at(ours, HOME "/plugins"));
    assert_non_null(mount_at(ours, "/mnt/elastic-internal/elasticsearch-plugins-local"));
    const json_t *theirs = json_array_get(containers, 1);
    expect(theirs, "image", "'mine'");
    assert_non_null(mount_at(theirs, HOME "/plugins"));
    assert_true(json_equal(json_at(theirs, "volumeMounts"), json_at(got.engine, "volumeMounts")));
}

static void a_native_sidecar_does_not_double_the_reservation(void **state)
{
    (void)state;
    render("8.19.0", "",
           "'podTemplate':{'spec':{'initContainers':[{'name':'once'},{'name':'beside','restartPolicy':'Always'}]}}");
    expect(named(got.pod, "initContainers", "once"), "resources.requests", "{'memory':'2Gi'}");
    assert_null(json_at(named(got.pod, "initContainers", "beside"), "resources"));
}

static void the_users_container_wins(void **state)
{
    (void)state;
    render("8.19.0", "",
           ENGINE("'resources':{'limits':{}},'securityContext':{},'ports':[{'name':'web','containerPort':9200}],"
                  "'env':[{'name':'A','value':'1'},{'name':'NAMESPACE','value':'x'},{'name':'A','value':'2'}]"));
    expect(got.engine, "resources", "{'limits':{}}");
    expect(got.engine, "securityContext", "{}");
    expect(got.engine, "ports",
           "[{'name':'transport','containerPort':9300,'protocol':'TCP'},"
           "{'name':'web','containerPort':9200,'protocol':'TCP'}]");
    expect(named(got.engine, "env", "NAMESPACE"), "value", "'x'");
    expect(named(got.engine, "env", "A"), "value", "'2'");
}

static void probes_follow_the_version(void **state)
{
    (void)state;
    render("8.2.0", "", "'config':{'readiness.port':'9400'}");
    expect(got.engine, "readinessProbe.tcpSocket.port", "9400");
    assert_null(json_at(got.engine, "startupProbe"));

    render("7.17.0", "", "");
    expect(got.engine, "startupProbe.periodSeconds", "1");
    expect(got.engine, "startupProbe.failureThreshold", "2147483647");
    expect(got.engine, "readinessProbe.periodSeconds", "5");
    assert_lacks(got.settings, "readiness.port");

    render("7.17.0", "", ENGINE("'readinessProbe':{'tcpSocket':{'port':1}}"));
    expect(got.engine, "readinessProbe", "{'tcpSocket':{'port':1}}");
    assert_null(json_at(got.engine, "startupProbe"));
}

static void without_security_a_pod_mounts_no_credentials(void **state)
{
    (void)state;
    render("8.19.0", INSECURE, "");
    expect_setting("xpack.security.enabled", "false");
    assert_lacks(got.settings, "ssl");
    assert_null(mount_at(got.engine, HOME "/config/http-certs"));
    assert_null(named(got.pod, "volumes", "elastic-internal-probe-user"));
    assert_non_null(named(got.engine, "ports", "http"));
}

static void services_take_the_users_template_but_keep_their_names(void **state)
{
    (void)state;
    render("8.19.0",
           "'http':{'service':{'metadata':{'name':'x','labels':{'a':'b'}},'spec':{'ports':[{'port':443}]}}},"
           "'transport':{'service':{'spec':{'type':'NodePort'}}}",
           "");
    const char *suffixes[] = {"http", "internal-http", "transport", "discovery", "a"};
    json_t *service[COUNT_OF(suffixes)];
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        service[i] = json_array_get(got.services, i);
        assert_string_equal(json_text_at(service[i], "metadata.name"), name_of(&got.arena, "c", suffixes[i]));
    }
    expect(service[0], "metadata.labels.a", "'b'");
    expect(service[0], "spec.ports", "[{'port':443,'protocol':'TCP'}]");
    expect(service[1], "spec.ports", "[{'name':'https','port':9200,'targetPort':9200,'protocol':'TCP'}]");
    assert_null(json_at(service[2], "spec.clusterIP"));
    expect(service[3], "spec.clusterIP", "'None'");
    expect(service[3], "spec.publishNotReadyAddresses", "true");
    assert_string_equal(json_text_of(json_at(service[3], "spec.selector"), LABEL_ROLE_PREFIX "master"), "true");
    assert_true(json_equal(json_at(service[4], "spec.selector"), json_at(got.set, "spec.selector.matchLabels")));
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

#define NODE_TERMS "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms"
#define IN_ZONE_X "{'key':'" LABEL_ZONE "','operator':'In','values':['x']}"

static void zones_narrow_each_of_the_users_node_terms(void **state)
{
    (void)state;
    render("8.19.0", "",
           "'zoneAwareness':{'zones':['x']},'podTemplate':{'spec':{'affinity':{'nodeAffinity':{"
           "'requiredDuringSchedulingIgnoredDuringExecution':{'nodeSelectorTerms':["
           "{'matchExpressions':[{'key':'k','operator':'Exists'}]},{}]}}}}}");
    expect(got.pod, NODE_TERMS,
           "[{'matchExpressions':[{'key':'k','operator':'Exists'}," IN_ZONE_X "]},{'matchExpressions':[" IN_ZONE_X
           "]}]");
    expect(json_array_get(json_at(got.pod, "topologySpreadConstraints"), 0), "whenUnsatisfiable", "'DoNotSchedule'");
    expect_setting("node.attr.zone", "\"${ZONE}\"");
    expect_setting(AWARENESS, "\"k8s_node_name,zone\"");
    assert_string_equal(json_text_of(json_at(got.set, "spec.template.metadata.annotations"), ANNOTATION_NODE_LABELS),
                        LABEL_ZONE);
}

static void a_group_without_zones_learns_its_zone_but_is_not_spread(void **state)
{
    (void)state;
    render("8.19.0", "", "'zoneAwareness':{'topologyKey':'rack'}");
    json_decref(got.set);
    got.set = render_set(got.spec, &got.spec->groups.items[1], "c-es-z", 1);
    const json_t *pod = json_at(got.set, "spec.template.spec");
    expect(pod, NODE_TERMS, "[{'matchExpressions':[{'key':'rack','operator':'Exists'}]}]");
    assert_non_null(json_at(pod, "affinity.podAntiAffinity"));
    assert_non_null(named(named(pod, "containers", ENGINE_CONTAINER), "env", "ZONE"));
    assert_null(json_at(pod, "topologySpreadConstraints"));
}

static void a_disruption_budget_selects_classes_or_is_the_users(void **state)
{
    (void)state;
    render("8.19.0", "'podDisruptionBudget':{'metadata':{'labels':{'team':'x'}},'spec':{'maxUnavailable':2}}", "");
    assert_string_equal(json_text_of(json_at(got.set, "spec.template.metadata.labels"), LABEL_CLASS), "data");
    json_t *ours = render_disruption_budget(got.spec, "b", CLASS_DATA | CLASS_OTHER, 4);
    expect(ours, "apiVersion", "'policy/v1'");
    expect(ours, "spec.minAvailable", "4");
    expect(ours, "spec.selector.matchExpressions",
           "[{'key':'" LABEL_CLASS "','operator':'In','values':['data','other']}]");
    assert_string_equal(json_text_of(json_at(ours, "metadata.annotations"), ANNOTATION_CLASSES), "5");
    json_decref(ours);

    json_t *theirs = render_disruption_budget(got.spec, "b", 0, 0);
    expect(theirs, "spec", "{'maxUnavailable':2}");
    expect(theirs, "metadata.labels.team", "'x'");
    json_decref(theirs);
}

static void a_trial_pod_has_a_volume_for_each_claim(void **state)
{
    (void)state;
    render("8.19.0", "", "");
    json_t *pod = render_trial_pod(got.spec, got.spec->groups.items, "c-es-a");
    expect(pod, "kind", "'Pod'");
    expect(named(pod, "spec.volumes", DATA_VOLUME), "persistentVolumeClaim.claimName", "'elasticsearch-data-c-es-a-0'");
    assert_true(json_equal(json_at(pod, "spec.containers"), json_at(got.pod, "containers")));
    json_decref(pod);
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

#define HEAP(size) "'env':[{'name':'ES_JAVA_OPTS','value':'-Xms" size " -Xmx" size "'}]"

static void the_heap_is_never_sized_by_the_hosts_memory(void **state)
{
    (void)state;
    const char *const answers[][2] = {
        {"'resources':{'requests':{'cpu':2}}", "{'requests':{'cpu':2,'memory':'2Gi'},'limits':{'memory':'2Gi'}}"},
        {ENGINE("'resources':{'limits':{'cpu':2}}"), "{'requests':{'memory':'2Gi'},'limits':{'cpu':2,'memory':'2Gi'}}"},
        {"'resources':{'requests':{'memory':'8Gi'}}", "{'requests':{'memory':'8Gi'},'limits':{'memory':'8Gi'}}"},
        {"'resources':{'requests':{'memory':'512Mi'}}", "{'requests':{'memory':'512Mi'},'limits':{'memory':'2Gi'}}"},
        {"'resources':{'limits':{'memory':'1Gi'}}", "{'limits':{'memory':'1Gi'}}"},
        /* A heap of a fixed size needs no limit, and could be killed by one. */
        {ENGINE("'resources':{'requests':{'cpu':2}}," HEAP("4g")), "{'requests':{'cpu':2}}"},
        {ENGINE("'resources':{'requests':{'memory':'1Gi'}}," HEAP("4096m")), "{'requests':{'memory':'1Gi'}}"},
        {ENGINE("'resources':{'requests':{}}"), "{'requests':{}}"},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        render("8.19.0", "", answers[i][0]);
        expect(got.engine, "resources", answers[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_statefulset_has_the_selector_that_eck_gives_it),
        cmocka_unit_test(a_template_cannot_override_our_labels),
        cmocka_unit_test(only_masters_get_initial_masters),
        cmocka_unit_test(settings_stay_text_and_lists_are_joined),
        cmocka_unit_test(the_scripts_travel_with_the_settings),
        cmocka_unit_test(a_plain_pod_is_lean_and_holds_no_more_secrets_than_it_needs),
        cmocka_unit_test(an_init_container_can_install_plugins),
        cmocka_unit_test(a_native_sidecar_does_not_double_the_reservation),
        cmocka_unit_test(the_users_container_wins),
        cmocka_unit_test(probes_follow_the_version),
        cmocka_unit_test(without_security_a_pod_mounts_no_credentials),
        cmocka_unit_test(services_take_the_users_template_but_keep_their_names),
        cmocka_unit_test(opensearch_has_its_own_home_user_and_election_setting),
        cmocka_unit_test(the_security_plugin_follows_the_version_and_the_spec),
        cmocka_unit_test(opensearch_keeps_a_shards_copies_on_different_hosts),
        cmocka_unit_test(masters_of_6_8_get_their_quorum_from_drover_alone),
        cmocka_unit_test(security_on_6_8_has_the_old_spelling_or_none),
        cmocka_unit_test(zones_narrow_each_of_the_users_node_terms),
        cmocka_unit_test(a_group_without_zones_learns_its_zone_but_is_not_spread),
        cmocka_unit_test(a_disruption_budget_selects_classes_or_is_the_users),
        cmocka_unit_test(a_trial_pod_has_a_volume_for_each_claim),
        cmocka_unit_test(no_roles_are_written_as_an_empty_list),
        cmocka_unit_test(the_heap_is_never_sized_by_the_hosts_memory),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
