/* Renewals in a cluster that is stuck, changes of CA, and engines that load certificates only as they start. */
#include "tests/sim/story.h"

#include "operator/reconcile/fleet/drover.h"

#define HTTP CLUSTER "-es-http-certs-internal"
#define NODES CLUSTER "-es-d-es-transport-certs"
#define SMALL "m=1,master d=1,data security"
#define OLD_OPENSEARCH "m=3,master d=2,data security opensearch 2.11.0"

enum { RENEWAL_S = 1200 };

static const char *value_of(const char *secret, const char *key)
{
    const struct record *record = store_find(R_SECRET, secret);
    return record != NULL ? api_text(scan_member(span_of(record->data), key)) : NULL;
}

/* The first renewal comes RENEWAL_S after the start. A process that is started later has the default lifetimes. */
static void given_short_lifetimes(const char *text)
{
    process_start()->drover->runtime.options.site.certificates =
        (struct lifetime){SECONDS(2 * RENEWAL_S), SECONDS(RENEWAL_S)};
    converge(text);
    wait_s(30);
    actions_seen = sim.actions.count;
}

static void expect_renewal(void)
{
    const char *http = value_of(HTTP, "tls.crt");
    const char *nodes = value_of(NODES, "tls.crt");
    wait_s(RENEWAL_S);
    expect_true(!text_equal(value_of(HTTP, "tls.crt"), http), "the HTTP certificate is renewed");
    expect_true(!text_equal(value_of(NODES, "tls.crt"), nodes), "the transport certificate is renewed");
}

static void return_to_default_lifetimes(const char *text)
{
    process_crash(process_leader());
    wait_s(90);
    converge(text);
}

static void certificates_are_renewed_while_the_resource_is_invalid(void)
{
    given_short_lifetimes(SMALL);
    apply(SMALL " 8.17.0");
    expect_renewal();
    expect_status("cannot be downgraded");
    apply("m=1,master d=1,data");
    expect_renewal();
    expect_status("spec.security.enabled");
    return_to_default_lifetimes(SMALL);
    expect("");
}

static void certificates_are_renewed_while_a_write_is_refused(void)
{
    given_short_lifetimes(SMALL);
    sim.forbidden = "/secrets/" CLUSTER "-es-transport-certs-public";
    struct record *public = store_find(R_SECRET, CLUSTER "-es-transport-certs-public");
    public->data = "{}";
    store_commit(public);
    expect_renewal();
    expect_status("Cannot write Secret");
    sim.forbidden = NULL;
    return_to_default_lifetimes(SMALL);
}

static void a_certificate_that_cannot_be_read_again_is_reported(void)
{
    given_short_lifetimes(SMALL);
    const char *old = value_of(NODES, "tls.crt");
    sim.unreadable = "/secrets/" NODES;
    wait_s(RENEWAL_S + 60);
    expect_status("Cannot read Secret " NODES);
    expect_true(text_equal(value_of(NODES, "tls.crt"), old), "it is not taken for lost");
    sim.unreadable = NULL;
    wait_s(60);
    expect_true(!text_equal(value_of(NODES, "tls.crt"), old), "it is renewed once it can be read");
    return_to_default_lifetimes(SMALL);
    expect("");
}

static void certificates_are_renewed_while_a_name_is_in_use(void)
{
    given_short_lifetimes(SMALL);
    struct record *service = store_find(R_SERVICE, CLUSTER "-es-http");
    service->owners = "[{\"controller\":true,\"uid\":\"another\"}]";
    store_commit(service);
    expect_renewal();
    expect_status("has another owner");
    store_remove(service);
    return_to_default_lifetimes(SMALL);
}

static const char *deleted_ca;

static bool ca_is_back(void)
{
    return store_find(R_SECRET, deleted_ca) != NULL;
}

static void delete_ca(const char *name)
{
    deleted_ca = name;
    store_remove(store_find(R_SECRET, name));
    expect_true(sim_run(SECONDS(10), ca_is_back), "there is a new CA");
    expect_true(!user_sees_ready(), "Ready is false by then");
}

static void expect_ready_with_one_ca(const char *secret)
{
    expect_true(sim_run(SECONDS(2400), user_sees_ready), "the change of CA ends");
    expect_true(text_equal(value_of(secret, "ca.crt"), value_of(deleted_ca, "tls.crt")),
                "only the new CA is trusted once Ready is true");
    expect_true(names_have(&sim.events, "ReplacingCA") && names_have(&sim.events, "ReplacedCA"),
                "Events mark the start and the end");
    sim.events.count = 0;
}

static void ready_is_false_for_the_whole_of_a_change_of_ca(void)
{
    given(SMALL, "1");
    delete_ca(CLUSTER "-es-transport-ca-internal");
    expect_ready_with_one_ca(NODES);
    delete_ca(CLUSTER "-es-http-ca-internal");
    wait_s(10);
    process_crash(process_leader());
    expect_ready_with_one_ca(CLUSTER "-es-http-certs-public");
    expect("");
}

/* A pod that does not run passes every check, and would later start with a CA that no other node has. */
static void no_certificate_is_reissued_while_a_set_cannot_be_given_the_new_ca(void)
{
    given("m=1,master d=1,data security", "1");
    const char *masters = CLUSTER "-es-m-es-transport-certs";
    const char *before = value_of(masters, "tls.crt");
    sim.forbidden = "/secrets/" NODES;
    delete_ca(CLUSTER "-es-transport-ca-internal");
    wait_s(300);
    expect_true(text_equal(value_of(masters, "tls.crt"), before), "the masters keep their certificate");
    sim.forbidden = NULL;
    verdict_converges();
    expect_true(!text_equal(value_of(masters, "tls.crt"), before), "they get a new one in the end");
}

static int stops_since(int64_t stops)
{
    return (int)(sim.counts.stops - stops);
}

static void old_opensearch_is_rolled_once_for_a_renewal(void)
{
    given_short_lifetimes(OLD_OPENSEARCH);
    user_create_index(2);
    int64_t stops = sim.counts.stops;
    expect_renewal();
    verdict_converges();
    expect_true(stops_since(stops) == 5, "each pod has restarted once");
    return_to_default_lifetimes(OLD_OPENSEARCH);
}

static void old_opensearch_is_not_rolled_for_a_new_group(void)
{
    given(OLD_OPENSEARCH, "2");
    converge(OLD_OPENSEARCH " e=1,data");
    wait_s(120);
    expect("create e 1");
}

static void old_opensearch_is_rolled_for_each_stage_of_a_new_transport_ca(void)
{
    given(OLD_OPENSEARCH, "2");
    int64_t stops = sim.counts.stops;
    delete_ca(CLUSTER "-es-transport-ca-internal");
    expect_ready_with_one_ca(NODES);
    expect_true(stops_since(stops) >= 5, "each pod has restarted");
    stops = sim.counts.stops;
    wait_s(300);
    expect_true(stops_since(stops) == 0, "none restarts once Ready is true");
}

const struct story certificate_stories[] = {
    {STORY(certificates_are_renewed_while_the_resource_is_invalid)},
    {STORY(certificates_are_renewed_while_a_write_is_refused)},
    {STORY(a_certificate_that_cannot_be_read_again_is_reported)},
    {STORY(certificates_are_renewed_while_a_name_is_in_use)},
    {STORY(ready_is_false_for_the_whole_of_a_change_of_ca)},
    {STORY(no_certificate_is_reissued_while_a_set_cannot_be_given_the_new_ca)},
    {STORY(old_opensearch_is_rolled_once_for_a_renewal)},
    {STORY(old_opensearch_is_not_rolled_for_a_new_group)},
    {STORY(old_opensearch_is_rolled_for_each_stage_of_a_new_transport_ca)},
    {0},
};
