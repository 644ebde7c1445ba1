/* Parsing kubeconfig files and a credential plugin's output. */
#include "operator/kube/kubeconfig.h"
#include "tests/unit/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define V1 "client.authentication.k8s.io/v1"
#define SERVER "server: 'https://api.test'"

struct world {
    struct arena arena;
    struct kubeconfig config;
    struct error err;
};

static int set_up(void **state)
{
    *state = mem_alloc(sizeof(struct world));
    return 0;
}

static int tear_down(void **state)
{
    struct world *world = *state;
    arena_free(&world->arena);
    free(world);
    return 0;
}

static int parse_text(struct world *world, const char *text)
{
    struct kubeconfig_file file = {"/etc/kube/config", text, strlen(text)};
    return kubeconfig_parse(&world->config, &world->arena, &file, 1, NULL, &world->err);
}

static int parse(struct world *world, const char *cluster, const char *user)
{
    return parse_text(world, arena_printf(&world->arena,
                                          "current-context: x\n"
                                          "contexts: [{name: x, context: {cluster: c, user: u}}]\n"
                                          "clusters: [{name: c, cluster: {%s}}]\n"
                                          "users: [{name: u, user: {%s}}]\n",
                                          cluster, user));
}

static void the_first_definition_wins_and_paths_follow_their_own_file(void **state)
{
    struct world *world = *state;
    const char *first = "contexts: [{name: x, context: {cluster: c, user: u, namespace: one}}]\n"
                        "users: [{name: u, user: {tokenFile: token, token: old}}]\n";
    const char *second = "current-context: x\n"
                         "contexts: [{name: x, context: {cluster: d}}, {name: z, context: {cluster: c}}]\n"
                         "clusters: [{name: c, cluster: {" SERVER ", certificate-authority: ca.crt}}]\n";
    struct kubeconfig_file files[] = {
        {"/a/config", first, strlen(first)}, {"empty", "", 0}, {"b/config", second, strlen(second)}};
    assert_int_equal(kubeconfig_parse(&world->config, &world->arena, files, 3, NULL, &world->err), 0);
    assert_string_equal(world->config.namespace, "one");
    assert_string_equal(world->config.token.path, "/a/token");
    assert_null(world->config.token.text);
    assert_string_equal(world->config.ca.path, "b/ca.crt");

    assert_int_equal(kubeconfig_parse(&world->config, &world->arena, files, 3, "z", &world->err), 0);
    assert_null(world->config.token.path);
    assert_int_equal(kubeconfig_parse(&world->config, &world->arena, files, 3, "w", &world->err), -1);
    assert_has(world->err.message, "no context \"w\"");
}

static void plain_http_gets_no_credentials(void **state)
{
    struct world *world = *state;
    assert_int_equal(parse(world, "server: 'http://api.test'", "token: s3cret"), 0);
    assert_null(world->config.token.text);
}

static void a_plugin_is_told_about_the_cluster_only_if_it_asks(void **state)
{
    struct world *world = *state;
    assert_int_equal(parse(world, SERVER, "exec: {apiVersion: " V1 ", command: login, args: null, env: null}"), 0);
    assert_string_equal(world->config.exec.command, "login");
    assert_string_equal(kubeconfig_exec_info(&world->arena, &world->config, NULL),
                        "{\"apiVersion\":\"" V1 "\",\"kind\":\"ExecCredential\",\"spec\":{\"interactive\":false}}");

    assert_int_equal(parse(world, SERVER, "exec: {apiVersion: " V1 ", command: bin/login, provideClusterInfo: true}"),
                     0);
    assert_string_equal(world->config.exec.command, "/etc/kube/bin/login");
    assert_has(kubeconfig_exec_info(&world->arena, &world->config, "ca"),
               "{\"server\":\"https://api.test\",\"certificate-authority-data\":\"Y2E=\"}");
}

static void what_cannot_be_used_is_named_without_its_value(void **state)
{
    static const struct {
        const char *cluster, *user, *message;
    } cases[] = {
        {"", "", "/etc/kube/config: cluster \"c\": server must be a URL"},
        {"server: 7", "", "server must be a string"},
        {SERVER ", proxy-url: 'ftp://s3cret'", "", "proxy-url must start"},
        {SERVER ", insecure-skip-tls-verify: 'no'", "", "must be true or false"},
        {SERVER ", insecure-skip-tls-verify: true, certificate-authority: ca", "", "cannot be combined"},
        {SERVER, "auth-provider: {name: oidc}", "user \"u\": auth-provider is not supported"},
        {SERVER, "password: s3cret", "password is not supported"},
        {SERVER, "token: s3cret, as: admin", "as is not supported"},
        {SERVER, "client-key-data: s3cret", "client-key-data must be PEM"},
        {SERVER, "client-certificate: a", "must be given together"},
        {SERVER, "exec: 3", "exec.command is missing"},
        {SERVER, "exec: {command: a}", "exec.apiVersion must be"},
        {SERVER, "exec: {command: a, args: [1]}", "exec.args must hold only strings"},
        {SERVER, "exec: {command: a, env: [s3cret]}", "exec.env needs"},
        {SERVER, "exec: {command: a, apiVersion: " V1 ", interactiveMode: Always}", "no terminal"},
        {SERVER, "token: \"s3cret", "/etc/kube/config: "},
    };
    struct world *world = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(parse(world, cases[i].cluster, cases[i].user), -1);
        assert_has(world->err.message, cases[i].message);
        assert_lacks(world->err.message, "s3cret");
    }
    assert_int_equal(parse_text(world, "[1]"), -1);
    assert_has(world->err.message, "must be a mapping");
    assert_int_equal(parse_text(world, "contexts: 1"), -1);
    assert_has(world->err.message, "--context");
}

static void a_plugin_must_give_a_whole_credential(void **state)
{
    static const struct {
        const char *version, *status, *message;
    } cases[] = {
        {"v2", "\"token\":\"t\"", "not an ExecCredential"},
        {V1, "", "neither"},
        {V1, "\"clientKeyData\":\"k\"", "together"},
        {V1, "\"token\":\"t\",\"expirationTimestamp\":\"soon\"", "not a time"},
        {V1, "nonsense", "its output"},
    };
    struct world *world = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text =
            arena_printf(&world->arena, "{\"kind\":\"ExecCredential\",\"apiVersion\":\"%s\",\"status\":{%s}}",
                         cases[i].version, cases[i].status);
        struct exec_credential credential;
        assert_int_equal(kubeconfig_parse_credential(&credential, &world->arena, V1, text, strlen(text), &world->err),
                         -1);
        assert_has(world->err.message, cases[i].message);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_first_definition_wins_and_paths_follow_their_own_file),
        TEST(plain_http_gets_no_credentials),
        TEST(a_plugin_is_told_about_the_cluster_only_if_it_asks),
        TEST(what_cannot_be_used_is_named_without_its_value),
        TEST(a_plugin_must_give_a_whole_credential),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
