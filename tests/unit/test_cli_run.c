/* `drover run` around a stand-in for the operator, which notes its options and asks to be stopped. */
#include "operator/cli/cli.h"
#include "operator/kube/other_leases.h"
#include "operator/reconcile/fleet/operator.h"
#include "tests/unit/check.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct drover {
    char identity[128], lease_namespace[64];
    int namespace_count;
    bool started, stopped, freed, searched;
} seen;

static bool another_runs;

struct drover *operator_start(struct io *io, const struct operator_options *options)
{
    (void)io;
    seen.started = true;
    seen.namespace_count = options->namespaces.count;
    snprintf(seen.identity, sizeof seen.identity, "%s", options->identity);
    snprintf(seen.lease_namespace, sizeof seen.lease_namespace, "%s", options->lease_namespace);
    raise(SIGTERM);
    return &seen;
}

bool operator_is_ready(const struct drover *drover)
{
    return drover->started;
}

void operator_write_metrics(const struct drover *drover, struct buf *out)
{
    (void)drover, (void)out;
}

void operator_stop(struct drover *drover, void (*on_stopped)(void *context), void *context)
{
    drover->stopped = true;
    on_stopped(context);
}

void operator_free(struct drover *drover)
{
    if (drover != NULL)
        drover->freed = true;
}

static void end_search(void *context)
{
    struct other_leases *search = context;
    if (another_runs)
        search->on_conflict(search->context, "another Drover runs");
    else
        search->on_clear(search->context);
}

void other_leases_start(struct other_leases *search)
{
    seen.searched = true;
    search->timer = io_timer_new(search->io, end_search, search);
    io_timer_set(search->timer, 0);
}

void other_leases_stop(struct other_leases *search)
{
    io_timer_free(search->timer);
}

/* The stand-ins send nothing, so the server is never dialled. */
static int run_with(char *flag, char *value)
{
    char path[] = "/tmp/drover-test-XXXXXX";
    int fd = mkstemp(path);
    dprintf(fd, "current-context: x\n"
                "contexts: [{name: x, context: {cluster: c, namespace: team}}, {name: z, context: {cluster: c}}]\n"
                "clusters: [{name: c, cluster: {server: 'https://api.invalid'}}]\n");
    close(fd);
    unsetenv("KUBERNETES_SERVICE_HOST");
    seen = (struct drover){0};
    char *argv[] = {"run", "--log-level=error", "--kubeconfig", path, flag, value, NULL};
    int status = run_command.run(4 + (flag != NULL) + (value != NULL), argv);
    remove(path);
    return status;
}

static void a_signal_stops_and_frees_the_operator(void **state)
{
    (void)state;
    assert_int_equal(run_with("--namespaces", "a,b,a"), 0);
    assert_true(seen.stopped && seen.freed);
    assert_int_equal(seen.namespace_count, 2);
    assert_int_equal(run_with("--opt-in=true", "--ubi-only=false"), 0);
    assert_int_equal(run_with("--container-registry=", "--container-suffix="), 0);

    struct drover first = seen;
    assert_int_equal(run_with(NULL, NULL), 0);
    assert_string_not_equal(seen.identity, first.identity);
}

static void the_lease_lives_where_the_flag_or_else_the_context_says(void **state)
{
    (void)state;
    run_with("--operator-namespace", "ops");
    assert_string_equal(seen.lease_namespace, "ops");
    run_with(NULL, NULL);
    assert_string_equal(seen.lease_namespace, "team");
    run_with("--context", "z");
    assert_string_equal(seen.lease_namespace, "default");
}

static void misuse_and_missing_credentials_start_nothing(void **state)
{
    (void)state;
    char *misuses[][2] = {
        {"--opt-in=yes"},
        {"--cert-validity=soon"},
        {"--cert-validity=1h", "--cert-rotate-before=2h"},
        {"--ip-family=6"},
        {"--exposed-node-labels=("},
        {"--container-registry=https://example.com"},
        {"--metrics-port", "web"},
        {"--log-format", "xml"},
        {"--namespaces", ""},
        {"--namespaces", "a/b"},
        {"--probe-port", "65536"},
        {"--log-level", "loud"},
        {"--context"},
        {"--nonsense"},
        {"--namespace", "a"},
        {"stray"},
    };
    for (size_t i = 0; i < COUNT_OF(misuses); i++) {
        assert_int_equal(run_with(misuses[i][0], misuses[i][1]), EXIT_MISUSE);
        assert_false(seen.started);
    }
    assert_int_equal(run_with("--context", "missing"), EXIT_FAILURE);
    assert_false(seen.started);
}

static void outside_a_pod_it_does_not_start_beside_another_drover(void **state)
{
    (void)state;
    another_runs = true;
    assert_int_equal(run_with(NULL, NULL), EXIT_FAILURE);
    assert_false(seen.started);
    assert_int_equal(run_with("--operator-namespace", "ops"), 0);
    assert_true(seen.started && !seen.searched);
    another_runs = false;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_stops_and_frees_the_operator),
        cmocka_unit_test(the_lease_lives_where_the_flag_or_else_the_context_says),
        cmocka_unit_test(misuse_and_missing_credentials_start_nothing),
        cmocka_unit_test(outside_a_pod_it_does_not_start_beside_another_drover),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
