/* The input as a kubeconfig, alone and merged with another, and as an exec plugin's output. This only parses: the code
 * that runs plugins, reads the files named and connects is not linked. */
#include "base/json.h"
#include "operator/kube/kubeconfig.h"
#include "tests/fuzz/fuzz.h"

#define EXEC_VERSION "client.authentication.k8s.io/v1"

static const char second_file[] = "{contexts: [{name: second, context: {cluster: c, user: u}}],"
                                  " clusters: [{name: c, cluster: {server: 'https://second.invalid'}}]}";

static bool is_given(struct kubeconfig_value value)
{
    CHECK(value.text == NULL || value.path == NULL);
    CHECK(value.path == NULL || value.path[0] == '/');
    return value.text != NULL || value.path != NULL;
}

static void check_config(struct arena *arena, const struct kubeconfig *config)
{
    bool has_login = is_given(config->token) || is_given(config->cert);
    CHECK(config->context != NULL);
    CHECK(is_given(config->cert) == is_given(config->key));
    CHECK(!is_given(config->ca) || !config->insecure);
    if (!text_starts(config->server, "https://"))
        CHECK(text_starts(config->server, "http://") && !has_login && config->exec.command == NULL);
    if (config->exec.command == NULL)
        return;
    CHECK(!has_login);
    EACH (argument, config->exec.arguments)
        CHECK(*argument != NULL);
    json_t *info = json_reparse(kubeconfig_exec_info(arena, config, config->ca.text));
    CHECK(text_equal(json_text_at(info, "apiVersion"), config->exec.api_version));
    CHECK(!config->exec.wants_cluster || text_equal(json_text_at(info, "spec.cluster.server"), config->server));
    json_decref(info);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    const char *text = (const char *)data;
    const struct kubeconfig_file files[] = {{"/first/config", text, bytes},
                                            {"/second/config", second_file, strlen(second_file)}};
    struct arena arena = {0};
    struct error err = {0};
    struct kubeconfig config;
    if (succeeded(kubeconfig_parse(&config, &arena, files, 1, NULL, &err), &err))
        check_config(&arena, &config);
    if (succeeded(kubeconfig_parse(&config, &arena, files, 2, "second", &err), &err))
        check_config(&arena, &config);

    struct exec_credential credential;
    if (succeeded(kubeconfig_parse_credential(&credential, &arena, EXEC_VERSION, text, bytes, &err), &err)) {
        CHECK(credential.token != NULL || credential.cert_pem != NULL);
        CHECK((credential.cert_pem == NULL) == (credential.key_pem == NULL));
    }
    arena_free(&arena);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t bytes_max, unsigned seed)
{
    return mutate_document(data, bytes, bytes_max, seed);
}
