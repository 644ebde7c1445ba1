/* The StatefulSets, Services and disruption budgets that a spec is rendered to. */
#include "tests/unit/rendered.h"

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
        cmocka_unit_test(a_template_cannot_override_our_labels),
        cmocka_unit_test(services_take_the_users_template_but_keep_their_names),
        cmocka_unit_test(a_disruption_budget_selects_classes_or_is_the_users),
        cmocka_unit_test(a_trial_pod_has_a_volume_for_each_claim),
        cmocka_unit_test(a_service_port_reaches_the_engine_unless_something_else_may_listen_on_it),
        cmocka_unit_test(an_annotation_that_is_empty_on_purpose_stays_so),
        cmocka_unit_test(a_set_has_its_first_ordinal_and_its_claims_no_owner),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
