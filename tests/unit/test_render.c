/* The objects that a spec is rendered to. JSON is written here with ' for ". */
#include "base/buf.h"
#include "base/encode.h"
#include "crd/names.h"
#include "crd/read.h"
#include "operator/render/render.h"
#include "tests/unit/check.h"

#include <stdio.h>
#include <string.h>

#define HOME "/usr/share/elasticsearch"
#define SCRIPTS "/mnt/elastic-internal/scripts"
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

static struct site site = {.unknown = true};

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
    got.spec = spec_read_at(resource, &site, NULL);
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
    render("8.19.21", "", "'config':{'readiness.port':'9400'}");
    expect(got.engine, "readinessProbe.tcpSocket.port", "9400");
    assert_null(json_at(got.engine, "startupProbe"));

    const char *const by_port[] = {"8.19.21", "8.19.30", "8.20.0", "9.3.0", "9.4.1"};
    const char *const by_script[] = {"8.2.0", "8.6.2", "8.7.0", "8.14.0", "8.18.8", "8.19.20", "9.0.0", "9.2.9"};
    for (size_t i = 0; i < COUNT_OF(by_port); i++) {
        render(by_port[i], "", "");
        expect(got.engine, "readinessProbe.tcpSocket.port", "8080");
    }
    for (size_t i = 0; i < COUNT_OF(by_script); i++) {
        render(by_script[i], "", "");
        expect(got.engine, "readinessProbe.exec.command", "['bash','" SCRIPTS "/readiness-probe-script.sh']");
        /* Pods of an earlier release, and probes of the user's, still need the port. */
        expect_setting("readiness.port", "8080");
    }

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
    expect(service[0], "spec.ports", "[{'port':443,'targetPort':9200,'protocol':'TCP'}]");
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

#define POD(fields) "'podTemplate':{'spec':{" fields "}}"
#define SHIPS_LOGS "'monitoring':{'logs':{'elasticsearchRefs':[{'name':'m'}]}}"
#define KEYSTORE "'secureSettings':[{'secretName':'s'}]"
#define OWN_MOUNTS(mounts)                                                                                             \
    POD("'volumes':[{'name':'own','emptyDir':{}}],'containers':[{'name':'elasticsearch','volumeMounts':[" mounts "]}"  \
        "]")

static void a_repeated_variable_has_the_value_that_kubernetes_would_give_it(void **state)
{
    (void)state;
    const char *const answers[][2] = {
        {"{'name':'A','value':'1'},{'name':'A','value':'$(A) 2'},{'name':'A','value':'$(A) 3'}",
         "[{'name':'A','value':'1 2 3'}]"},
        {"{'name':'A','value':'1'},{'name':'B','value':'$(A) $$(A) $(A'},{'name':'A'},{'name':'C','value':'$(A)'}",
         "[{'name':'B','value':'1 $$(A) $(A'},{'name':'A'},{'name':'C','value':'$(A)'}]"},
        {"{'name':'A','valueFrom':{}},{'name':'A','value':'$(A)!'}",
         "[{'name':'DROVER_EARLIER_0','valueFrom':{}},{'name':'A','value':'$(DROVER_EARLIER_0)!'}]"},
        /* The first value keeps "$(B)" as text, because B comes later. */
        {"{'name':'A','value':'$(B)'},{'name':'B','value':'b'},{'name':'A','value':'$(A)$(B)'}",
         "[{'name':'DROVER_EARLIER_0','value':'$(B)'},{'name':'B','value':'b'},"
         "{'name':'A','value':'$(DROVER_EARLIER_0)$(B)'}]"},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        char group[400];
        snprintf(group, sizeof(group), POD("'containers':[{'name':'x','image':'x','env':[%s]}]"), answers[i][0]);
        render("8.19.0", "", group);
        expect(named(got.pod, "containers", "x"), "env", answers[i][1]);
    }
    render("8.19.0", "",
           ENGINE("'resources':{'requests':{'cpu':1}},'env':[{'name':'ES_JAVA_OPTS','value':'-Da'},"
                  "{'name':'ES_JAVA_OPTS','value':'$(ES_JAVA_OPTS) -Xmx8g'}]"));
    expect(named(json_array_get(json_at(got.pod, "initContainers"), 0), "env", "ES_JAVA_OPTS"), "value",
           "'-Da -Xmx8g'");
    expect(got.engine, "resources", "{'requests':{'cpu':1}}");
}

static void variables_that_double_each_other_stay_small(void **state)
{
    (void)state;
    struct buf group = {0};
    buf_add_text(&group,
                 "'podTemplate':{'spec':{'containers':[{'name':'elasticsearch','env':[{'name':'A','value':'x'}");
    for (int i = 0; i < 20; i++)
        buf_add_text(&group, ",{'name':'A','value':'$(A)$(A)'}");
    buf_add_text(&group, "]}]}}");
    render("8.19.0", "", buf_text(&group));
    assert_in_range(strlen(json_print(&got.arena, json_at(got.engine, "env"))), 1, 5000);
    buf_free(&group);
}

static void a_pod_on_its_hosts_network_still_resolves_services(void **state)
{
    (void)state;
    render("8.19.0", "", POD("'hostNetwork':true,'dnsPolicy':''"));
    expect(got.pod, "dnsPolicy", "'ClusterFirstWithHostNet'");
    render("8.19.0", "", POD("'hostNetwork':true,'dnsPolicy':'ClusterFirst'"));
    expect(got.pod, "dnsPolicy", "'ClusterFirst'");
    expect_finding(SEVERITY_WARNING, "host's resolver");
    render("8.19.0", "", POD("'hostNetwork':false"));
    assert_null(json_at(got.pod, "dnsPolicy"));
}

static void expect_mount(const char *list, const char *container, const char *path, const char *name,
                         const char *within)
{
    const json_t *mount = mount_at(named(got.pod, list, container), path);
    assert_string_equal(text_or(json_text_of(mount, "name"), "none"), name);
    assert_string_equal(text_or(json_text_of(mount, "subPath"), ""), within);
}

static void our_containers_follow_the_users_volumes(void **state)
{
    (void)state;
    render("8.19.0", SHIPS_LOGS "," KEYSTORE, "");
    expect_mount("containers", LOGS_CONTAINER, HOME "/logs", "elasticsearch-logs", "");
    expect_mount("containers", RELOAD_CONTAINER, "/tmp", "tmp-volume", "");

    render("8.19.0", SHIPS_LOGS "," KEYSTORE,
           OWN_MOUNTS("{'name':'own','mountPath':'" HOME "/logs/','subPath':'l'},"
                      "{'name':'own','mountPath':'/tmp','subPath':'t'},"
                      "{'name':'own','mountPath':'" HOME "/config','subPath':'c'}"));
    assert_null(mount_at(got.engine, HOME "/logs"));
    expect_mount("containers", LOGS_CONTAINER, HOME "/logs", "own", "l");
    expect_mount("containers", RELOAD_CONTAINER, "/tmp", "own", "t");
    expect_mount("containers", RELOAD_CONTAINER, HOME "/config", "own", "c");
    expect_mount("initContainers", "elastic-internal-init-keystore", HOME "/config", "own", "c");
    expect_mount("initContainers", "elastic-internal-init-filesystem",
                 "/mnt/elastic-internal/elasticsearch-config-local", "own", "c");

    render("7.17.0", SHIPS_LOGS, "'config':{'path.logs':'data/my-logs'}");
    expect_mount("containers", LOGS_CONTAINER, HOME "/logs", DATA_VOLUME, "my-logs");
    expect_mount("initContainers", "elastic-internal-init-filesystem", "/mnt/elastic-internal/logs", DATA_VOLUME,
                 "my-logs");

    render("8.19.0", SHIPS_LOGS,
           ENGINE("'env':[{'name':'D','value':'d'}],"
                  "'volumeMounts':[{'name':'elasticsearch-logs','mountPath':'" HOME "/logs','subPathExpr':'$(D)'}]"));
    const json_t *beat = named(got.pod, "containers", LOGS_CONTAINER);
    expect(mount_at(beat, HOME "/logs"), "subPathExpr", "'$(D)'");
    assert_non_null(named(beat, "env", "D"));
}

static void a_service_port_reaches_the_engine_unless_something_else_may_listen_on_it(void **state)
{
    (void)state;
    const char *const sidecar = POD("'containers':[{'name':'x','image':'x','ports':[{'containerPort':8443}]}]");
    const char *const answers[][3] = {
        {"'ports':[{'port':443,'targetPort':0}]", "", "9200"},
        {"'ports':[{'port':80,'name':'a'},{'port':443,'name':'b'}]", "", "9200"},
        {"'ports':[{'port':443,'targetPort':'proxy'}]", "", "'proxy'"},
        {"'ports':[{'port':443}],'selector':{'" LABEL_CLUSTER "':'c'}", "", "9200"},
        {"'ports':[{'port':443,'name':'https'},{'port':9114,'name':'metrics'}]", sidecar, NULL},
        {"'ports':[{'port':9404,'name':'jmx'},{'port':9200,'name':'https'}]", "", NULL},
        {"'ports':[{'port':9400}]", "'config':{'transport.port':9400}", NULL},
        {"'ports':[{'port':9114,'name':'metrics'},{'port':443,'name':'https'}]", sidecar, NULL},
        {"'ports':[{'port':8443}]", sidecar, NULL},
        {"'ports':[{'port':9300}]", "", NULL},
        {"'ports':[{'port':443}],'selector':{'app':'proxy'}", "", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        char spec[300];
        snprintf(spec, sizeof(spec), "'http':{'service':{'spec':{%s}}}", answers[i][0]);
        render("8.19.0", spec, answers[i][1]);
        const json_t *port = json_array_get(json_at(json_array_get(got.services, 0), "spec.ports"), 0);
        if (answers[i][2] != NULL)
            expect(port, "targetPort", answers[i][2]);
        else
            assert_null(json_at(port, "targetPort"));
    }
    render("8.19.0", "'transport':{'service':{'spec':{'ports':[{'port':1}]}}}", "");
    expect(json_array_get(json_at(json_array_get(got.services, 2), "spec.ports"), 0), "targetPort", "9300");
}

static void ubi_images_are_named_by_version_and_engine(void **state)
{
    (void)state;
    const char *const answers[][2] = {{"7.17.15", "-ubi8"}, {"7.17.16", "-ubi"}, {"8.0.0", "-ubi8"},
                                      {"8.11.4", "-ubi8"},  {"8.12.0", "-ubi"},  {"9.0.0", ""}};
    site.ubi_only = true;
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        render(answers[i][0], SHIPS_LOGS, "");
        const char *end = CONCAT(&got.arena, answers[i][1], ":", answers[i][0], "'");
        expect(got.engine, "image", CONCAT(&got.arena, "'docker.elastic.co/elasticsearch/elasticsearch", end));
        expect(named(got.pod, "containers", LOGS_CONTAINER), "image",
               CONCAT(&got.arena, "'docker.elastic.co/beats/filebeat", end));
    }
    render("2.19.1", OPENSEARCH, "");
    site.ubi_only = false;
    expect(got.engine, "image", "'docker.io/opensearchproject/opensearch:2.19.1'");
}

static void on_openshift_only_opensearch_asks_for_a_user(void **state)
{
    (void)state;
    site.no_pod_security = true;
    render("8.19.0", "", "");
    assert_null(json_at(got.pod, "securityContext"));
    render("3.5.0", OPENSEARCH, "");
    site.no_pod_security = false;
    expect(got.pod, "securityContext.runAsUser", "1000");
    expect(got.pod, "securityContext.fsGroup", "1000");
    site.no_pod_security = true;
    render("3.5.0", OPENSEARCH ",'image':'example.com/any-user:3.5.0'", "");
    site.no_pod_security = false;
    assert_null(json_at(got.pod, "securityContext"));
}

static void an_annotation_that_is_empty_on_purpose_stays_so(void **state)
{
    (void)state;
    render("8.19.0", "", "'podTemplate':{'metadata':{'annotations':{'co.elastic.logs/module':''}}}");
    assert_string_equal(json_text_of(json_at(got.set, "spec.template.metadata.annotations"), "co.elastic.logs/module"),
                        "");
}

static void a_set_has_its_first_ordinal_and_its_claims_no_owner(void **state)
{
    (void)state;
    render("8.19.0", "",
           "'ordinals':{'start':5},'volumeClaimTemplates':[{'metadata':{'name':'elasticsearch-data',"
           "'ownerReferences':[{'name':'x'}]},'spec':{'resources':{'requests':{'storage':'1Gi'}}}}]");
    expect(got.set, "spec.ordinals.start", "5");
    const json_t *claim = json_array_get(json_at(got.set, "spec.volumeClaimTemplates"), 0);
    expect(claim, "metadata.name", "'elasticsearch-data'");
    assert_null(json_at(claim, "metadata.ownerReferences"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_statefulset_has_the_selector_that_eck_gives_it),
        cmocka_unit_test(a_set_has_its_first_ordinal_and_its_claims_no_owner),
        cmocka_unit_test(a_template_cannot_override_our_labels),
        cmocka_unit_test(an_annotation_that_is_empty_on_purpose_stays_so),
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
        cmocka_unit_test(a_repeated_variable_has_the_value_that_kubernetes_would_give_it),
        cmocka_unit_test(variables_that_double_each_other_stay_small),
        cmocka_unit_test(a_pod_on_its_hosts_network_still_resolves_services),
        cmocka_unit_test(our_containers_follow_the_users_volumes),
        cmocka_unit_test(a_service_port_reaches_the_engine_unless_something_else_may_listen_on_it),
        cmocka_unit_test(ubi_images_are_named_by_version_and_engine),
        cmocka_unit_test(on_openshift_only_opensearch_asks_for_a_user),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
