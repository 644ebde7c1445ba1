/* Which edits of a Service need a new one. JSON is written here with ' for ". */
#include "operator/reconcile/tasks/service_change.h"
#include "tests/unit/check.h"

#define BALANCER "'type':'LoadBalancer'"
#define CLASS(name) BALANCER ",'loadBalancerClass':'" name "'"

static json_t *service_of(const char *fields)
{
    struct arena arena = {0};
    json_t *service = json_reparse(double_quoted(&arena, CONCAT(&arena, "{'spec':{", fields, "}}")));
    arena_free(&arena);
    assert_non_null(service);
    return service;
}

static void only_what_kubernetes_refuses_as_an_edit_makes_it_again(void **state)
{
    (void)state;
    static const struct {
        const char *applied, *live, *wanted;
        bool again;
    } answers[] = {
        {BALANCER, BALANCER, CLASS("a"), true},
        {CLASS("a"), CLASS("a"), CLASS("b"), true},
        {CLASS("a"), CLASS("a"), BALANCER, true},
        {CLASS("a"), CLASS("a"), CLASS("a") ",'ports':[]", false},
        {BALANCER, CLASS("a-webhooks"), BALANCER ",'ports':[]", false},
        {"", "'type':'ClusterIP'", CLASS("a"), false},
        {CLASS("a"), CLASS("a"), "", false},
        {"", "'clusterIP':'10.0.0.1'", "'clusterIP':'10.0.0.2'", true},
        {"", "'clusterIP':'10.0.0.1'", "'clusterIPs':['10.0.0.2']", true},
        {"", "'clusterIP':'10.0.0.1'", "'clusterIP':'None'", true},
        {"", "'clusterIP':'None'", "", true},
        {"", "'clusterIP':'10.0.0.1'", "'clusterIP':''", false},
        {"", "'ipFamilies':['IPv4']", "'ipFamilies':['IPv6']", true},
        {"", "'ipFamilies':['IPv4']", "'ipFamilies':['IPv4','IPv6']", false},
        {"", BALANCER ",'healthCheckNodePort':1", BALANCER ",'healthCheckNodePort':2", true},
        {"", BALANCER ",'healthCheckNodePort':1", BALANCER, false},
    };
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        json_t *applied = service_of(answers[i].applied);
        json_t *live = service_of(answers[i].live);
        json_t *wanted = service_of(answers[i].wanted);
        if (service_must_be_made_again(json_at(live, "spec"), service_applied_hash(applied), json_at(wanted, "spec")) !=
            answers[i].again)
            fail_msg("from {%s} to {%s}", answers[i].live, answers[i].wanted);
        json_decref(applied);
        json_decref(live);
        json_decref(wanted);
    }
}

static void a_dry_run_does_not_ask_for_what_the_old_service_holds(void **state)
{
    (void)state;
    json_t *live = service_of("'clusterIP':'10.0.0.1','healthCheckNodePort':3,'ports':[{'nodePort':1}]");
    json_t *wanted =
        service_of("'clusterIP':'10.0.0.1','healthCheckNodePort':3,'ports':[{'nodePort':1},{'nodePort':2}]");
    json_t *expected = service_of("'ports':[{},{'nodePort':2}]");
    json_t *trial = service_for_trial(json_at(live, "spec"), wanted);
    assert_true(json_equal(trial, expected));
    json_decref(trial);
    json_decref(expected);
    json_decref(wanted);
    json_decref(live);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_what_kubernetes_refuses_as_an_edit_makes_it_again),
        cmocka_unit_test(a_dry_run_does_not_ask_for_what_the_old_service_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
