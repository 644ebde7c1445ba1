/* The pods that a spec is rendered to. */
#include "tests/unit/rendered.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_pod_is_lean_and_holds_no_more_secrets_than_it_needs),
        cmocka_unit_test(an_init_container_can_install_plugins),
        cmocka_unit_test(a_native_sidecar_does_not_double_the_reservation),
        cmocka_unit_test(the_users_container_wins),
        cmocka_unit_test(probes_follow_the_version),
        cmocka_unit_test(without_security_a_pod_mounts_no_credentials),
        cmocka_unit_test(zones_narrow_each_of_the_users_node_terms),
        cmocka_unit_test(a_group_without_zones_learns_its_zone_but_is_not_spread),
        cmocka_unit_test(the_heap_is_never_sized_by_the_hosts_memory),
        cmocka_unit_test(a_repeated_variable_has_the_value_that_kubernetes_would_give_it),
        cmocka_unit_test(variables_that_double_each_other_stay_small),
        cmocka_unit_test(a_pod_on_its_hosts_network_still_resolves_services),
        cmocka_unit_test(our_containers_follow_the_users_volumes),
        cmocka_unit_test(ubi_images_are_named_by_version_and_engine),
        cmocka_unit_test(on_openshift_only_opensearch_asks_for_a_user),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
