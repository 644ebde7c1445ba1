/* Finding and renewing the login to the API server, as a server on loopback sees it. */
#include "base/encode.h"
#include "operator/kube/credentials.h"
#include "tests/unit/check.h"
#include "tests/unit/loopback.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define TRUSTING "certificate-authority: ca.crt"
#define PLUGIN "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin"

/* A directory that is both the home and the service account, and a server for "localhost". */
struct world {
    struct arena arena;
    char *directory;
    struct loopback *server;
    struct io *io;
    struct credentials_options options;
    struct credentials *credentials;
    struct error err;
};

static const char *path_of(struct world *world, const char *name)
{
    return arena_printf(&world->arena, "%s/%s", world->directory, name);
}

static const char *write_file(struct world *world, const char *name, const char *text)
{
    const char *path = path_of(world, name);
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
    chmod(path, S_IRWXU);
    return path;
}

static int set_up(void **state)
{
    struct world *world = *state = mem_alloc(sizeof *world);
    struct test_identity identity = test_identity_new(&world->arena, "localhost");
    world->directory = mkdtemp(arena_string(&world->arena, "/tmp/drover-test-XXXXXX"));
    world->server = loopback_start("127.0.0.1", &identity);
    world->io = loop_new(&(struct loop_options){0}, &world->err);
    world->options = (struct credentials_options){
        .service_account_directory = world->directory, .home = world->directory, .reread_ms = 3600 * 1000};
    write_file(world, "ca.crt", identity.cert_pem);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int tear_down(void **state)
{
    struct world *world = *state;
    credentials_free(world->credentials);
    loop_free(world->io);
    loopback_free(world->server);
    nftw(world->directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    arena_free(&world->arena);
    free(world);
    return 0;
}

static void open_credentials(struct world *world)
{
    credentials_free(world->credentials);
    world->credentials = credentials_open(world->io, &world->options, &world->err);
}

static void enter_pod(struct world *world)
{
    world->options.service_host = "localhost";
    world->options.service_port = arena_printf(&world->arena, "%d", loopback_port(world->server));
    write_file(world, "namespace", "drover-system");
    write_file(world, "token", "first\n");
}

static const char *write_kubeconfig(struct world *world, const char *name, const char *cluster, const char *user)
{
    return write_file(world, name,
                      arena_printf(&world->arena,
                                   "current-context: x\n"
                                   "contexts: [{name: x, context: {cluster: c, user: u, namespace: team}}]\n"
                                   "clusters: [{name: c, cluster: {server: 'https://localhost:%d', %s}}]\n"
                                   "users: [{name: u, user: {%s}}]\n",
                                   loopback_port(world->server), cluster, user));
}

static void use_kubeconfig(struct world *world, const char *cluster, const char *user)
{
    world->options.kubeconfig = write_kubeconfig(world, "config", cluster, user);
    open_credentials(world);
    assert_non_null(world->credentials);
}

/* In the request as the server saw it, or in the failure. */
static void expect_get_to_show(struct world *world, const char *path, const char *part)
{
    struct outcome outcome = outcome_of_get(world->io, path);
    assert_has(outcome.text, part);
}

static void a_pod_follows_its_rotating_token_and_outlasts_a_missing_one(void **state)
{
    struct world *world = *state;
    enter_pod(world);
    world->options.reread_ms = 0;
    open_credentials(world);
    assert_string_equal(credentials_namespace(world->credentials), "drover-system");
    expect_get_to_show(world, "/", "Bearer first\r\n");
    write_file(world, "token", "second");
    expect_get_to_show(world, "/", "Bearer second\r\n");
    remove(path_of(world, "token"));
    expect_get_to_show(world, "/", "Bearer second\r\n");
}

static void a_refused_token_is_read_again_at_once(void **state)
{
    struct world *world = *state;
    enter_pod(world);
    open_credentials(world);
    write_file(world, "token", "second");
    expect_get_to_show(world, "/denied", "Bearer first\r\n");
    expect_get_to_show(world, "/", "Bearer second\r\n");
}

static void the_flag_beats_the_variable_which_beats_the_pod_and_the_home(void **state)
{
    struct world *world = *state;
    open_credentials(world);
    assert_has(world->err.message, "found no kubeconfig");

    mkdir(path_of(world, ".kube"), S_IRWXU);
    write_kubeconfig(world, ".kube/config", "certificate-authority: ../ca.crt", "token: home");
    open_credentials(world);
    expect_get_to_show(world, "/", "Bearer home\r\n");
    assert_string_equal(credentials_namespace(world->credentials), "team");
    enter_pod(world);
    open_credentials(world);
    expect_get_to_show(world, "/", "Bearer first\r\n");

    world->options.kubeconfig_list =
        arena_printf(&world->arena, "%s::%s", path_of(world, "no"), path_of(world, "listed"));
    open_credentials(world);
    assert_has(world->err.message, "no file in KUBECONFIG exists");
    write_kubeconfig(world, "listed", TRUSTING, "token: listed");
    open_credentials(world);
    expect_get_to_show(world, "/", "Bearer listed\r\n");
    use_kubeconfig(world, TRUSTING, "token: flag");
    expect_get_to_show(world, "/", "Bearer flag\r\n");
}

static void in_a_pod_the_contexts_namespace_comes_first_but_for_the_lease(void **state)
{
    struct world *world = *state;
    enter_pod(world);
    world->options.context = "x";
    use_kubeconfig(world, TRUSTING, "token: t");
    assert_string_equal(credentials_namespace(world->credentials), "team");
    world->options.prefers_pod_namespace = true;
    open_credentials(world);
    assert_string_equal(credentials_namespace(world->credentials), "drover-system");
}

static void a_client_certificate_logs_in(void **state)
{
    struct world *world = *state;
    struct test_identity client = test_identity_new(&world->arena, "admin");
    write_file(world, "key.pem", client.key_pem);
    const char *data = base64_encode(&world->arena, client.cert_pem, strlen(client.cert_pem));
    use_kubeconfig(world, TRUSTING,
                   arena_printf(&world->arena, "client-key: key.pem, client-certificate-data: %s", data));
    expect_get_to_show(world, "/", "client: admin\n");
}

static void an_untrusted_server_gets_the_token_only_if_verifying_is_off(void **state)
{
    struct world *world = *state;
    write_file(world, "other.crt", test_identity_new(&world->arena, "localhost").cert_pem);
    use_kubeconfig(world, "certificate-authority: other.crt", "token: t");
    expect_get_to_show(world, "/", "certificate");
    use_kubeconfig(world, "", "token: t");
    expect_get_to_show(world, "/", "certificate");
    assert_int_equal(loopback_requests(world->server), 0);
    use_kubeconfig(world, "insecure-skip-tls-verify: true", "token: t");
    expect_get_to_show(world, "/", "Bearer t\r\n");
}

static void a_named_proxy_is_asked_for_the_tunnel(void **state)
{
    struct world *world = *state;
    struct loopback *proxy = loopback_start("127.0.0.1", NULL);
    use_kubeconfig(
        world, arena_printf(&world->arena, TRUSTING ", proxy-url: 'http://127.0.0.1:%d'", loopback_port(proxy)), "");
    struct outcome outcome = {.io = world->io};
    io_call_api(world->io, &(struct http_request){.method = "GET", .path = "/"}, 0, outcome_note, &outcome);
    while (loopback_requests(proxy) == 0 && !outcome.done)
        run_loop_for(world->io, 1);
    assert_int_equal(loopback_requests(proxy), 1);
    assert_int_equal(loopback_connections(world->server), 0);
    loopback_free(proxy);
}

static void a_token_cannot_add_a_header(void **state)
{
    struct world *world = *state;
    world->options.kubeconfig = write_kubeconfig(world, "config", TRUSTING, "token: \"a\\r\\nB: c\"");
    open_credentials(world);
    assert_null(world->credentials);
    assert_has(world->err.message, "control character");
}

/* Its token is its argument, its variable and how often it has run. */
static void use_plugin(struct world *world, const char *expiry)
{
    write_file(
        world, "plugin",
        arena_printf(&world->arena,
                     "#!/bin/sh\n"
                     "case $KUBERNETES_EXEC_INFO in *ExecCredential*) ;; *) exit 9 ;; esac\n"
                     "echo >> \"$0.runs\"\n"
                     "cat <<END\n"
                     "{\"apiVersion\": \"client.authentication.k8s.io/v1\", \"kind\": \"ExecCredential\",\n"
                     " \"status\": {\"token\": \"$1-$WHO-$(wc -l < \"$0.runs\")\", \"expirationTimestamp\": %s}}\n"
                     "END\n",
                     expiry));
    use_kubeconfig(world, TRUSTING, PLUGIN ", args: [a], env: [{name: WHO, value: b}]}");
}

static void a_plugin_runs_once_until_its_token_is_refused(void **state)
{
    use_plugin(*state, "null");
    expect_get_to_show(*state, "/", "Bearer a-b-1\r\n");
    expect_get_to_show(*state, "/denied", "Bearer a-b-1\r\n");
    expect_get_to_show(*state, "/", "Bearer a-b-2\r\n");
}

static void a_plugin_runs_again_once_its_token_has_expired(void **state)
{
    struct world *world = *state;
    use_plugin(world, "\"2001-01-01T00:00:00Z\"");
    expect_get_to_show(world, "/", "Bearer a-b-1\r\n");
    run_loop_for(world->io, 1010);
    expect_get_to_show(world, "/", "Bearer a-b-2\r\n");
}

static void a_broken_plugin_fails_requests_with_the_reason(void **state)
{
    struct world *world = *state;
    use_kubeconfig(world, TRUSTING, PLUGIN ", installHint: Install it}");
    expect_get_to_show(world, "/", "plugin: cannot be started: No such file or directory. Install it");
    write_file(world, "plugin", "#!/bin/sh\nexit 4\n");
    open_credentials(world);
    expect_get_to_show(world, "/", "plugin: exited with status 4");
    assert_int_equal(loopback_connections(world->server), 0);
}

static void a_stuck_plugin_leaves_the_loop_running(void **state)
{
    struct world *world = *state;
    write_file(world, "plugin", "#!/bin/sh\nsleep 600\n");
    use_kubeconfig(world, TRUSTING, PLUGIN "}");
    struct outcome outcome = {.io = world->io};
    io_call_api(world->io, &(struct http_request){.method = "GET", .path = "/", .timeout_ms = 50}, 0, outcome_note,
                &outcome);
    outcome_await(&outcome);
    assert_has(outcome.text, "still waiting for credentials");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_pod_follows_its_rotating_token_and_outlasts_a_missing_one),
        TEST(a_refused_token_is_read_again_at_once),
        TEST(the_flag_beats_the_variable_which_beats_the_pod_and_the_home),
        TEST(in_a_pod_the_contexts_namespace_comes_first_but_for_the_lease),
        TEST(a_client_certificate_logs_in),
        TEST(an_untrusted_server_gets_the_token_only_if_verifying_is_off),
        TEST(a_named_proxy_is_asked_for_the_tunnel),
        TEST(a_token_cannot_add_a_header),
        TEST(a_plugin_runs_once_until_its_token_is_refused),
        TEST(a_plugin_runs_again_once_its_token_has_expired),
        TEST(a_broken_plugin_fails_requests_with_the_reason),
        TEST(a_stuck_plugin_leaves_the_loop_running),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
