/* Every state of a change of CA, and every way from one to the next. */
#include "budget/tasks/ca_change.h"
#include "tests/unit/check.h"

struct row {
    const char *name;
    struct ca_facts facts;
    struct ca_change next;
};

enum { PUBLISHED_MS = 5000, READY_MS = PUBLISHED_MS + 120000 };

#define TRANSPORT .formed = true
#define HTTP .http = true, .formed = true, .tls = true, .published_ms = PUBLISHED_MS
#define OLD_LEAF .has_old_leaf = true, .has_old_ca = true

#define IDLE CA_CHANGE_IDLE, .reissues = true
#define DEFERRED CA_CHANGE_DEFERRED, .keeps_old_cas = true
#define NODES_TRUSTING CA_CHANGE_TRUSTING, .keeps_old_cas = true, .wait = CA_WAIT_NODES_TRUST
#define CLIENTS_TRUSTING CA_CHANGE_TRUSTING, .keeps_old_cas = true, .wait = CA_WAIT_CLIENTS, .until_ms = READY_MS
#define REISSUING CA_CHANGE_REISSUING, .reissues = true, .keeps_old_cas = true, .wait = CA_WAIT_NODES_SERVE
#define DROPPING CA_CHANGE_DROPPING, .reissues = true

static const struct row TRANSPORT_ROWS[] = {
    {"a new cluster gets its first CA", {.created = true}, {IDLE}},
    {"nothing changes", {TRANSPORT}, {IDLE}},
    {"the CA's Secret is deleted",
     {TRANSPORT, OLD_LEAF, .created = true},
     {NODES_TRUSTING, .replacing = true, .start = CA_START_REPLACING}},
    {"the user supplies a CA", {TRANSPORT, OLD_LEAF}, {NODES_TRUSTING, .start = CA_START_REPLACING}},
    {"the CA changes before the cluster has formed", {OLD_LEAF, .created = true}, {NODES_TRUSTING}},
    {"only the CA's Secret was written", {TRANSPORT, OLD_LEAF, .replacing = true}, {NODES_TRUSTING, .replacing = true}},
    {"a node does not trust the user's CA yet", {TRANSPORT, OLD_LEAF, .has_retired = true}, {NODES_TRUSTING}},
    {"every node trusts the new CA",
     {TRANSPORT, OLD_LEAF, .replacing = true, .has_retired = true, .nodes_trust = true},
     {REISSUING, .replacing = true}},
    {"a node does not serve its new certificate yet",
     {TRANSPORT, .has_old_ca = true, .has_retired = true},
     {REISSUING}},
    {"the CA is deleted again after the certificates were lost",
     {TRANSPORT, .created = true, .has_old_ca = true, .has_retired = true},
     {REISSUING, .replacing = true, .start = CA_START_REPLACING}},
    {"every node serves its new certificate",
     {TRANSPORT, .replacing = true, .has_old_ca = true, .has_retired = true, .nodes_serve = true},
     {DROPPING, .reports_end = true}},
    {"a change ends before the cluster has formed",
     {.has_old_ca = true, .has_retired = true, .nodes_serve = true},
     {DROPPING}},
    {"the retired CAs have expired", {TRANSPORT, .has_retired = true}, {DROPPING, .reports_end = true}},
    {"an old certificate is restored after the last check",
     {TRANSPORT, OLD_LEAF, .has_retired = true, .nodes_serve = true},
     {CA_CHANGE_TRUSTING, .wait = CA_WAIT_NODES_TRUST}},
    {"the old CA has been dropped", {TRANSPORT, .nodes_serve = true}, {IDLE}},
    {"every Secret is lost", {TRANSPORT, .created = true}, {REISSUING, .replacing = true, .start = CA_START_LOST}},
    {"a node still serves a lost certificate", {TRANSPORT, .replacing = true}, {REISSUING, .replacing = true}},
    {"no node serves a lost certificate",
     {TRANSPORT, .replacing = true, .nodes_serve = true},
     {DROPPING, .reports_end = true}},
};

static const struct row HTTP_ROWS[] = {
    {"a new cluster gets its first CA", {.http = true, .tls = true, .created = true}, {IDLE}},
    {"nothing changes", {HTTP, .leaf_is_current = true}, {IDLE}},
    {"the CA's Secret is deleted",
     {HTTP, OLD_LEAF, .created = true, .only_old_ca = true, .leaf_is_current = true},
     {CLIENTS_TRUSTING, .replacing = true, .start = CA_START_REPLACING}},
    {"another CA is put into the Secret",
     {HTTP, OLD_LEAF, .only_old_ca = true, .leaf_is_current = true},
     {CLIENTS_TRUSTING, .replacing = true, .start = CA_START_REPLACING}},
    {"only the CA's Secret was written",
     {HTTP, OLD_LEAF, .replacing = true, .only_old_ca = true},
     {CLIENTS_TRUSTING, .replacing = true}},
    {"clients still have time",
     {HTTP, OLD_LEAF, .replacing = true, .leaf_is_current = true, .now_ms = READY_MS - 1},
     {CLIENTS_TRUSTING, .replacing = true}},
    {"a check of the nodes does not shorten the clients' time",
     {HTTP, OLD_LEAF, .replacing = true, .nodes_serve = true},
     {CLIENTS_TRUSTING, .replacing = true}},
    {"clients have had their time",
     {HTTP, OLD_LEAF, .replacing = true, .now_ms = READY_MS},
     {REISSUING, .replacing = true}},
    {"no client needs time without TLS",
     {.http = true, .formed = true, OLD_LEAF, .created = true, .only_old_ca = true},
     {REISSUING, .replacing = true, .start = CA_START_REPLACING}},
    {"a node does not serve the new certificate yet",
     {HTTP, .replacing = true, .has_old_ca = true},
     {REISSUING, .replacing = true}},
    {"every node serves the new certificate",
     {HTTP, .replacing = true, .has_old_ca = true, .nodes_serve = true},
     {DROPPING, .reports_end = true}},
    {"the old CA has been dropped", {HTTP, .nodes_serve = true}, {IDLE}},
    {"every Secret is lost", {HTTP, .created = true}, {REISSUING, .replacing = true, .start = CA_START_LOST}},
    {"only the public Secret is left",
     {HTTP, .created = true, .has_old_ca = true, .only_old_ca = true},
     {REISSUING, .replacing = true, .start = CA_START_LOST}},
    {"release 0.1.0 left an old certificate",
     {HTTP, OLD_LEAF, .leaf_is_current = true, .now_ms = READY_MS},
     {DEFERRED}},
    {"that certificate is due, and clients still have time", {HTTP, OLD_LEAF}, {CLIENTS_TRUSTING}},
    {"that certificate is due, and clients have had their time", {HTTP, OLD_LEAF, .now_ms = READY_MS}, {REISSUING}},
};

static const char *describe(struct arena *arena, struct ca_change next)
{
    return arena_printf(arena, "state %d, reissues %d, keeps %d, replacing %d, wait %d until %lld, start %d, end %d",
                        next.state, next.reissues, next.keeps_old_cas, next.replacing, next.wait,
                        (long long)next.until_ms, next.start, next.reports_end);
}

static void check_rows(const struct row *rows, size_t count)
{
    struct arena arena = {0};
    int wrong = 0;
    for (size_t i = 0; i < count; i++) {
        const char *found = describe(&arena, ca_change_next(&rows[i].facts));
        const char *wanted = describe(&arena, rows[i].next);
        if (strcmp(found, wanted) != 0) {
            print_error("%s:\n  found  %s\n  wanted %s\n", rows[i].name, found, wanted);
            wrong++;
        }
    }
    arena_free(&arena);
    assert_int_equal(wrong, 0);
}

static void the_transport_ca_changes_in_stages(void **state)
{
    (void)state;
    check_rows(TRANSPORT_ROWS, COUNT_OF(TRANSPORT_ROWS));
}

static void the_http_ca_changes_in_stages(void **state)
{
    (void)state;
    check_rows(HTTP_ROWS, COUNT_OF(HTTP_ROWS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_transport_ca_changes_in_stages),
        cmocka_unit_test(the_http_ca_changes_in_stages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
