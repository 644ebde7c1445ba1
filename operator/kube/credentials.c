#include "operator/kube/credentials.h"

#include "base/log.h"
#include "operator/io/command.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    PLUGIN_TIMEOUT_MS = 120000, /* This leaves time for a login in a browser. */
    PLUGIN_OUTPUT_BYTES_MAX = 1 << 20,
    /* A plugin's answer, good or bad, stands this long, so that waiting requests do not each run it again. */
    PLUGIN_ANSWER_MS_MIN = 1000,
    EXPIRY_MARGIN_MS = 10000,
};

struct credentials {
    struct io *io;
    struct arena arena; /* It holds config and ca_pem. */
    struct kubeconfig config;
    const char *ca_pem;
    int reread_ms;

    struct arena login_arena;
    struct api_login login;
    int64_t renew_at_ms;

    struct command *plugin; /* It is set while the plugin runs. */
    bool plugin_failed;
    struct error plugin_error;
};

/* A token goes into a header as it is. */
static int check_token(const char *token, struct error *err)
{
    for (const char *at = text_or(token, ""); *at != '\0'; at++) {
        if (iscntrl((unsigned char)*at))
            return error_set(err, "the token has a line break or another control character");
    }
    return 0;
}

static void adopt_login(struct credentials *credentials, const char *token, const char *cert_pem, const char *key_pem)
{
    struct arena *arena = &credentials->login_arena;
    arena_free(arena);
    credentials->login = (struct api_login){
        .token = arena_string(arena, token),
        .cert_pem = arena_string(arena, cert_pem),
        .key_pem = arena_string(arena, key_pem),
        .serial = credentials->login.serial + 1,
    };
}

static int read_login(struct credentials *credentials, struct error *err)
{
    const struct kubeconfig *config = &credentials->config;
    struct arena scratch = {0};
    struct api_login login = {0};
    bool failed = credentials_read(&login.token, &scratch, &config->token, err) != 0 ||
                  credentials_read(&login.cert_pem, &scratch, &config->cert, err) != 0 ||
                  credentials_read(&login.key_pem, &scratch, &config->key, err) != 0 ||
                  check_token(login.token, err) != 0;
    if (!failed)
        adopt_login(credentials, login.token, login.cert_pem, login.key_pem);
    arena_free(&scratch);
    credentials->renew_at_ms = io_now_ms(credentials->io) + credentials->reread_ms;
    return failed ? -1 : 0;
}

static void note_plugin_failure(struct credentials *credentials)
{
    error_wrap(&credentials->plugin_error, "credential plugin %s", credentials->config.exec.command);
    credentials->plugin_failed = true;
    credentials->renew_at_ms = io_now_ms(credentials->io) + PLUGIN_ANSWER_MS_MIN;
}

static int64_t renewal_time_ms(struct io *io, int64_t expires_unix_ms)
{
    if (expires_unix_ms == 0)
        return INT64_MAX;
    int64_t left_ms = expires_unix_ms - io_wall_ms(io) - EXPIRY_MARGIN_MS;
    return io_now_ms(io) + (left_ms > PLUGIN_ANSWER_MS_MIN ? left_ms : PLUGIN_ANSWER_MS_MIN);
}

static int adopt_plugin_output(struct credentials *credentials, const struct buf *output, struct error *err)
{
    struct arena scratch = {0};
    struct exec_credential given;
    bool failed = kubeconfig_parse_credential(&given, &scratch, credentials->config.exec.api_version, buf_text(output),
                                              output->length, err) != 0 ||
                  check_token(given.token, err) != 0;
    if (!failed) {
        adopt_login(credentials, given.token, given.cert_pem, given.key_pem);
        credentials->renew_at_ms = renewal_time_ms(credentials->io, given.expires_unix_ms);
    }
    arena_free(&scratch);
    return failed ? -1 : 0;
}

static void on_plugin_done(void *context, const struct buf *output, const char *failure)
{
    struct credentials *credentials = context;
    struct error *err = &credentials->plugin_error;
    credentials->plugin = NULL;
    if (failure != NULL)
        error_set(err, "%s", failure);
    if (failure != NULL || adopt_plugin_output(credentials, output, err) != 0)
        note_plugin_failure(credentials);
    loop_login_settled(credentials->io);
}

static void start_plugin(struct credentials *credentials)
{
    const struct kubeconfig_exec *exec = &credentials->config.exec;
    struct command_options options = {
        .program = exec->command,
        .arguments = exec->arguments,
        .timeout_ms = PLUGIN_TIMEOUT_MS,
        .output_bytes_max = PLUGIN_OUTPUT_BYTES_MAX,
    };
    struct arena scratch = {0};
    EACH (variable, exec->environment)
        *LIST_ADD(&scratch, options.environment) = *variable;
    const char *info = kubeconfig_exec_info(&scratch, &credentials->config, credentials->ca_pem);
    *LIST_ADD(&scratch, options.environment) = arena_printf(&scratch, "KUBERNETES_EXEC_INFO=%s", info);

    struct error err;
    credentials->plugin_failed = false;
    credentials->plugin = command_start(credentials->io, &options, on_plugin_done, credentials, &err);
    if (credentials->plugin == NULL) {
        error_set(&credentials->plugin_error, "%s%s%s", err.message, exec->install_hint != NULL ? ". " : "",
                  text_or(exec->install_hint, ""));
        note_plugin_failure(credentials);
    }
    arena_free(&scratch);
}

static void renew(struct credentials *credentials)
{
    struct error err;
    if (credentials->config.exec.command != NULL)
        start_plugin(credentials);
    else if (read_login(credentials, &err) != 0)
        log_at(LOG_WARNING, "credentials", "keeping the earlier login: %s", err.message);
}

static enum login_state get_login(void *context, struct api_login *login, struct error *err)
{
    struct credentials *credentials = context;
    if (credentials->plugin == NULL && io_now_ms(credentials->io) >= credentials->renew_at_ms)
        renew(credentials);
    if (credentials->plugin != NULL)
        return LOGIN_PENDING;
    if (credentials->plugin_failed) {
        *err = credentials->plugin_error;
        return LOGIN_FAILED;
    }
    *login = credentials->login;
    return LOGIN_READY;
}

static void on_refused(void *context, int serial)
{
    struct credentials *credentials = context;
    /* A slow reply may be about a login that has been replaced already. */
    if (serial == credentials->login.serial && !credentials->plugin_failed)
        credentials->renew_at_ms = 0;
}

static int connect_loop(struct credentials *credentials, struct error *err)
{
    const struct kubeconfig *config = &credentials->config;
    struct api_server server = {
        .url = config->server,
        .ca_pem = credentials->ca_pem,
        .tls_server_name = config->tls_server_name,
        .proxy_url = config->proxy_url,
        .insecure = config->insecure,
    };
    /* For kubectl the proxy resolves the name, which libcurl spells socks5h. */
    if (text_starts(server.proxy_url, "socks5://"))
        server.proxy_url = arena_printf(&credentials->arena, "socks5h%s", server.proxy_url + sizeof "socks5" - 1);
    struct login_source source = {.get = get_login, .refused = on_refused, .context = credentials};
    return loop_set_api(credentials->io, &server, &source, err);
}

struct credentials *credentials_open(struct io *io, const struct credentials_options *options, struct error *err)
{
    struct credentials *credentials = mem_alloc(sizeof *credentials);
    struct kubeconfig *config = &credentials->config;
    credentials->io = io;
    credentials->reread_ms = options->reread_ms;
    if (credentials_find(config, &credentials->arena, options, err) != 0 ||
        credentials_read(&credentials->ca_pem, &credentials->arena, &config->ca, err) != 0 ||
        (config->exec.command == NULL && read_login(credentials, err) != 0) || connect_loop(credentials, err) != 0) {
        credentials_free(credentials);
        return NULL;
    }
    return credentials;
}

const char *credentials_namespace(const struct credentials *credentials)
{
    return credentials->config.namespace;
}

const char *credentials_server(const struct credentials *credentials)
{
    return credentials->config.server;
}

uint64_t credentials_cluster_hash(const struct credentials *credentials)
{
    return hash_text(HASH_START, text_or(credentials->ca_pem, credentials->config.server));
}

void credentials_free(struct credentials *credentials)
{
    if (credentials == NULL)
        return;
    command_cancel(credentials->plugin);
    arena_free(&credentials->login_arena);
    arena_free(&credentials->arena);
    free(credentials);
}
