/* What a move adds to a resource, its objects and its journal. tests/sim/moves/ plays the moves themselves. */
#include "budget/tasks/lineage.h"
#include "esclient/replies.h"
#include "operator/reconcile/state/journal_json.h"
#include "operator/render/slices.h"
#include "tests/unit/rendered.h"

#define FROM_OLD "'join':{'clusterRef':{'name':'old','namespace':'there'}}"
#define SEEDS(list) INSECURE ",'join':{'seeds':[" list "]}"

static void expect_refusal(const char *version, const char *fields, const char *path, const char *words)
{
    read_spec(version, fields, "");
    assert_false(got.spec->valid);
    assert_string_equal(got.spec->findings.items[0].path, path);
    expect_finding(SEVERITY_ERROR, words);
}

static void a_join_that_cannot_work_is_refused_by_its_field(void **state)
{
    (void)state;
    expect_refusal("8.19.0", "'join':{}", "spec.join", "either clusterRef or seeds");
    expect_refusal("8.19.0", "'join':{'clusterRef':{'name':'c'}}", "spec.join.clusterRef", "this resource itself");
    expect_refusal("8.19.0", "'join':{'seeds':['old']}", "spec.join.secretName", "is required with seeds");
    expect_refusal("7.7.1", FROM_OLD, "spec.join", "7.8 or later");
    expect_refusal("8.19.0",
                   INSECURE ",'join':{'seeds':['old'],'keepOrdinals':true},"
                            "'updateStrategy':{'changeBudget':{'maxUnavailable':0}}",
                   "spec.join.keepOrdinals", "maxUnavailable of 1");
}

static void a_seed_is_a_host_with_an_optional_port(void **state)
{
    (void)state;
    render("8.19.0", SEEDS("' Old.svc. ','10.0.0.1:9301','[fd00::1]:9300'"), "");
    const names *seeds = &got.spec->join->seeds;
    assert_string_equal(seed_host(&got.arena, seeds->items[0]), "old.svc.");
    assert_string_equal(seed_host(&got.arena, seeds->items[1]), "10.0.0.1");
    assert_string_equal(seed_host(&got.arena, seeds->items[2]), "fd00::1");
    const char *const unsound[] = {"https://old:9200", "old/path", "user@old", "a,b", "old:0", "old:65536", "fd00::1"};
    for (size_t i = 0; i < COUNT_OF(unsound); i++) {
        char fields[200];
        snprintf(fields, sizeof(fields), SEEDS("'%s'"), unsound[i]);
        expect_refusal("8.19.0", fields, "spec.join.seeds[0]", "HOST or HOST:PORT");
    }
}

static const char *settings_in(enum move_state move_state)
{
    const struct journal journal = {
        .move = {move_state, false, "there/old", .round = 1}, .cluster_name = "old", .origin = "there/old"};
    lineage_apply(got.spec, &journal);
    json_decref(got.config);
    got.config = render_config(got.spec, got.spec->groups.items, "c-es-a");
    return base64_decode(&got.arena, json_text_of(json_at(got.config, "data"), "elasticsearch.yml"), NULL);
}

static void nodes_know_the_old_seeds_only_during_the_move_and_nothing_restarts_after_it(void **state)
{
    (void)state;
    render("8.19.0", FROM_OLD, "");
    assert_has(settings_in(MOVE_TAKING), "[\"c-es-discovery\", \"old-es-discovery.there.svc\"]");
    uint64_t revision = got.spec->groups.items[0].revision;
    render("8.19.0", "", "");
    assert_lacks(settings_in(MOVE_NONE), "old-es-discovery");
    assert_has(settings_in(MOVE_NONE), "\"cluster.name\": \"old\"");
    assert_int_equal(got.spec->groups.items[0].revision, revision);
}

static void claims_outlive_a_resource_that_is_deleted_midway(void **state)
{
    (void)state;
    render("8.19.0", FROM_OLD ",'volumeClaimDeletePolicy':'DeleteOnScaledownAndClusterDeletion'", "");
    settings_in(MOVE_TAKING);
    assert_true(got.spec->keep_claims);
    settings_in(MOVE_ARRIVED);
    assert_false(got.spec->keep_claims);
}

#define PROXIED                                                                                                        \
    "'podTemplate':{'metadata':{'labels':{'tier':'front'}},'spec':{'containers':[{'name':'proxy','image':'p','ports':" \
    "[{'name':'login','containerPort':8443}]}]}}"
#define FRONT "{'addresses':['10.0.0.1'],'nodeName':'h1','conditions':{'ready':true}}"
#define BACK "{'addresses':['10.0.0.2'],'nodeName':'h2','conditions':{'ready':true}}"

static void expect_slice(const char *service, const char *group, const char *path, const char *wanted)
{
    char fields[300];
    snprintf(fields, sizeof(fields), "'http':{'service':{'spec':{%s}}}", service);
    render("8.19.0", fields, group);
    endpoint_list pods = {0};
    *LIST_ADD(&got.arena, pods) = (struct endpoint){"10.0.0.1", "h1", "a", ROLE_DATA};
    *LIST_ADD(&got.arena, pods) = (struct endpoint){"10.0.0.2", "h2", "z", ROLE_MASTER};
    json_t *slice = slices_render(got.spec, "u", FORWARDED_HTTP, got.spec, &pods);
    assert_string_equal(json_text_of(json_at(slice, "metadata.labels"), "kubernetes.io/service-name"), "c-es-http");
    expect(slice, path, wanted);
    json_decref(slice);
}

static void the_old_service_keeps_its_ports(void **state)
{
    (void)state;
    expect_slice("'ports':[{'name':'web','port':443}]", "", "ports", "[{'name':'web','port':9200,'protocol':'TCP'}]");
    expect_slice("'ports':[{'port':443,'targetPort':'login'}]", PROXIED, "ports",
                 "[{'name':'','port':8443,'protocol':'TCP'}]");
    expect_slice("'ports':[{'port':443,'targetPort':'login'}]", "", "ports", "[]");
}

static void the_old_service_keeps_its_selector(void **state)
{
    (void)state;
    expect_slice("", "", "endpoints", "[" FRONT "," BACK "]");
    expect_slice("'selector':{'" LABEL_ROLE_PREFIX "master':'false'}", "", "endpoints", "[" FRONT "]");
    expect_slice("'selector':{'tier':'front'}", PROXIED, "endpoints", "[" FRONT "]");
    expect_slice("'selector':{'app':'a-proxy-of-the-users'}", PROXIED, "endpoints", "[]");
}

/* Running clusters hold documents like this one, so every release must read it. */
static void a_move_in_the_journal_is_read_whole(void **state)
{
    (void)state;
    json_t *stored = parse("{'format':1,'counter':7,'distribution':'elasticsearch','security':true,'clusterName':'old',"
                           "'origin':'there/old','move':{'state':'Taking','other':'there/old','round':2,'counted':true,"
                           "'excluded':{'persistent':['id-1']},'nodes':[{'id':'id-1','name':'old-1','roles':['master'],"
                           "'state':'Released'},{'id':'id-0','name':'old-0','roles':[],'wasReleased':true}]}}");
    struct journal journal;
    struct error err;
    assert_int_equal(journal_read(&got.arena, stored, &journal, &err), 0);
    assert_int_equal(journal.move.state, MOVE_TAKING);
    assert_int_equal(journal_outside_node(&journal, "id-1")->state, OUTSIDE_RELEASED);
    json_t *written = journal_write(&journal);
    assert_true(json_equal(written, stored));
    json_put(stored, "move.state", json_string("Wandering"));
    assert_int_not_equal(journal_read(&got.arena, stored, &journal, &err), 0);
    json_decref(written);
    json_decref(stored);
}

static void a_node_tells_its_roles_version_and_plugins(void **state)
{
    (void)state;
    const char *body = double_quoted(&got.arena, "{'cluster_name':'old','nodes':{'a':{'version':'2.19.1','roles':"
                                                 "['cluster_manager'],'plugins':[{'name':'analysis-icu'}]},"
                                                 "'b':{'version':'2.19.1','attributes':{'k8s_node_name':'h'}}}}");
    struct engine engine = {0};
    struct error err;
    const struct http_reply reply = {.status = 200, .body = body, .body_bytes = strlen(body)};
    assert_int_equal(es_read_node_infos(&got.arena, &reply, &engine, &err), 0);
    assert_string_equal(engine.cluster_name, "old");
    assert_int_equal(engine.node_infos.count, 2);
    assert_int_equal(engine.node_infos.items[0].roles, ROLE_MASTER);
    assert_null(engine.node_infos.items[0].host);
    assert_non_null(engine.node_infos.items[1].host);
    assert_true(names_have(&engine.node_infos.items[0].plugins, "analysis-icu"));
    assert_int_equal(engine.node_infos.items[1].roles, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_join_that_cannot_work_is_refused_by_its_field, release),
        cmocka_unit_test_teardown(a_seed_is_a_host_with_an_optional_port, release),
        cmocka_unit_test_teardown(nodes_know_the_old_seeds_only_during_the_move_and_nothing_restarts_after_it, release),
        cmocka_unit_test_teardown(claims_outlive_a_resource_that_is_deleted_midway, release),
        cmocka_unit_test_teardown(the_old_service_keeps_its_ports, release),
        cmocka_unit_test_teardown(the_old_service_keeps_its_selector, release),
        cmocka_unit_test_teardown(a_move_in_the_journal_is_read_whole, release),
        cmocka_unit_test_teardown(a_node_tells_its_roles_version_and_plugins, release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
