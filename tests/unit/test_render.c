#include "base/encode.h"
#include "crd/names.h"
#include "crd/read.h"
#include "operator/render/render.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define HOME "/usr/share/elasticsearch"
#define ENGINE(fields) "'podTemplate':{'spec':{'containers':[{'name':'elasticsearch'," fields "}]}}"

static struct {
    struct arena arena;
    struct spec *spec;
    json_t *set, *config, *services, *pod, *engine;
    const char *settings;
} got;

/* JSON with single quotes. */
static json_t *parse(const char *text)
{
    char *copy = arena_string(&got.arena, text);
    for (char *quote = strchr(copy, '\''); quote != NULL; quote = strchr(quote, '\''))
        *quote = '"';
    json_t *value = json_reparse(copy);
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

/* Renders group "a" of cluster "c", given more fields for the spec and for the group. */
static void render(const char *version, const char *spec_fields, const char *group_fields)
{
    release(NULL);
    json_t *resource = parse(arena_printf(
        &got.arena,
        "{'apiVersion':'" API_VERSION "','kind':'Elasticsearch','metadata':{'name':'c','namespace':'n','uid':'u'},"
        "'spec':{'version':'%s','nodeSets':[{'name':'a','count':3%s%s},{'name':'z','count':1}]%s%s}}",
        version, *group_fields ? "," : "", group_fields, *spec_fields ? "," : "", spec_fields));
    got.spec = spec_read(resource);
    json_decref(resource);
    EACH (finding, got.spec->findings) {
        if (finding->severity == SEVERITY_ERROR)
            fail_msg("%s: %s", finding->path, finding->message);
    }
    set_names sets = {0};
    *LIST_ADD(&got.arena, sets) = (struct set_name){"c-es-a", "a"};
    got.set = render_statefulset(got.spec, got.spec->groups.items, "c-es-a", 2);
    got.config = render_config(got.spec, got.spec->groups.items, "c-es-a");
    got.services = render_services(got.spec, &sets);
    got.pod = json_at(got.set, "spec.template.spec");
    got.engine = json_find(json_at(got.pod, "containers"), "name", ENGINE_CONTAINER);
    got.settings = base64_decode(&got.arena, json_text_of(json_at(got.config, "data"), "elasticsearch.yml"), NULL);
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

static void only_masters_that_elect_get_initial_masters(void **state)
{
    (void)state;
    render("8.19.0", "", "");
    assert_non_null(strstr(got.settings, "\"cluster.initial_master_nodes\": \"${INITIAL_MASTER_NODES}\"\n"));
    expect(named(got.engine, "env", "INITIAL_MASTER_NODES"), "valueFrom.configMapKeyRef",
           "{'name':'c-es-startup','key':'initial_master_nodes'}");

    got.spec->groups.items[0].config = "{\"discovery.type\":\"single-node\"}";
    json_t *single = render_statefulset(got.spec, got.spec->groups.items, "c-es-a", 1);
    assert_null(strstr(json_print(&got.arena, single), "INITIAL_MASTER_NODES"));
    json_decref(single);

    render("8.19.0", "", "'config':{'node.roles':['data']}");
    assert_null(strstr(got.settings, "initial_master_nodes"));
    assert_null(named(got.engine, "env", "INITIAL_MASTER_NODES"));
}

static void settings_stay_text_and_lists_are_joined(void **state)
{
    (void)state;
    render(
        "8.19.0", "",
        "'config':{'node.attr.a':'010','node.attr.b':'x\\nnode.name: y\\u007f\\u2028','discovery.seed_hosts':['h']}");
    assert_non_null(strstr(got.settings, "\"node.attr.a\": \"010\"\n"));
    assert_non_null(strstr(got.settings, "\"node.attr.b\": \"x\\nnode.name: y\\u007F\\u2028\"\n"));
    assert_non_null(strstr(got.settings, "\"discovery.seed_hosts\": [\"c-es-discovery\", \"h\"]\n"));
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
    assert_null(strstr(json_print(&got.arena, got.pod), "-ca-internal"));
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
    assert_null(strstr(got.settings, "readiness.port"));

    render("7.17.0", "", ENGINE("'readinessProbe':{'tcpSocket':{'port':1}}"));
    expect(got.engine, "readinessProbe", "{'tcpSocket':{'port':1}}");
    assert_null(json_at(got.engine, "startupProbe"));
}

static void without_security_a_pod_mounts_no_credentials(void **state)
{
    (void)state;
    render("8.19.0", "'security':{'enabled':false}", "");
    assert_non_null(strstr(got.settings, "\"xpack.security.enabled\": false\n"));
    assert_null(strstr(got.settings, "ssl"));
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_statefulset_has_the_selector_that_eck_gives_it),
        cmocka_unit_test(a_template_cannot_override_our_labels),
        cmocka_unit_test(only_masters_that_elect_get_initial_masters),
        cmocka_unit_test(settings_stay_text_and_lists_are_joined),
        cmocka_unit_test(the_scripts_travel_with_the_settings),
        cmocka_unit_test(a_plain_pod_is_lean_and_holds_no_more_secrets_than_it_needs),
        cmocka_unit_test(an_init_container_can_install_plugins),
        cmocka_unit_test(the_users_container_wins),
        cmocka_unit_test(probes_follow_the_version),
        cmocka_unit_test(without_security_a_pod_mounts_no_credentials),
        cmocka_unit_test(services_take_the_users_template_but_keep_their_names),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
