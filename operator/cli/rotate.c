/* `drover rotate`: deletes the Secrets that hold a cluster's passwords or one of its CAs, so that the operator makes
 * new ones, and waits for every node to have them. */
#include "crd/names.h"
#include "crd/read.h"
#include "operator/cli/status.h"

#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT "30m"

enum { SECRETS_MAX = 2, POLL_MS = 1000 };

static int run(int argc, char **argv);

const struct cli_command rotate_command = {
    "rotate",
    "Replace a cluster's passwords, or one of its CAs",
    "Usage: drover rotate NAME passwords|http-ca|transport-ca [-n NS] [--wait] [--timeout DURATION]\n"
    "\n"
    "Has the operator replace the passwords that it generated, or a CA. The cluster must be Ready,\n"
    "and is so again once every node has the new one. Clients then need the new password from the\n"
    "Secret NAME-es-elastic-user, or the new ca.crt from NAME-es-http-certs-public.\n"
    "\n"
    "  --wait                 return only when every node has the new one\n"
    "  --timeout DURATION     how long --wait waits, such as 90s or 1h; default: " DEFAULT_TIMEOUT
    "\n" CLUSTER_FLAGS_HELP "\n"
    "Example:\n"
    "  drover rotate logs passwords -n search --wait\n"
    "\n"
    "Exit status: 0 begun, or with --wait done, 1 refused, failed or timed out, 2 misuse.\n",
    run,
    {FLAG_WAIT, FLAG_TIMEOUT, CLUSTER_FLAGS},
};

static const struct credential {
    const char *word, *noun;
    const char *suffixes[SECRETS_MAX];
    const char *own_field; /* where a spec names the user's own Secret instead */
} CREDENTIALS[] = {
    {"passwords", "passwords", {SUFFIX_ELASTIC_USER, SUFFIX_INTERNAL_USERS}, NULL},
    {"http-ca", "HTTP CA", {SUFFIX_HTTP_CA}, "spec.http.tls.certificate.secretName"},
    {"transport-ca", "transport CA", {SUFFIX_TRANSPORT_CA}, "spec.transport.tls.certificate.secretName"},
};

struct rotation {
    struct client client;
    const char *cluster, *cluster_uid;
    const struct credential *credential;
    named_list secrets;  /* those to delete, with their UIDs */
    const char *message; /* the last that was printed */
};

static int check_spec(const struct credential *credential, const json_t *resource, const struct spec *spec,
                      struct error *err)
{
    const char *own = credential->own_field != NULL ? json_text_at(resource, credential->own_field) : NULL;
    if (json_at(resource, "metadata.deletionTimestamp") != NULL)
        return error_set(err, "it is being deleted");
    if (spec->unmanaged)
        return error_set(err, "an annotation says that it is not managed, so nothing would make a new Secret");
    if (spec->paused)
        return error_set(err, "an annotation has paused its changes");
    if (!spec->valid)
        return error_set(err, "its spec is invalid, as `drover status` shows");
    if (!spec->security)
        return error_set(err, "spec.security.enabled is false, so it has no passwords and no CAs");
    if (spec->hibernate)
        return error_set(err, "it is hibernated. Wake it first");
    if (!text_is_empty(own))
        return error_set(err, "%s names your own Secret, %s. Change that one instead", credential->own_field, own);
    if (text_equal(credential->suffixes[0], SUFFIX_HTTP_CA) && !spec->http_tls)
        return error_set(err, "its HTTP has no TLS, so that CA is not in use");
    return 0;
}

static int check_resource(const struct credential *credential, const json_t *resource, struct error *err)
{
    struct spec *spec = spec_read(resource);
    json_t *summary = status_summary(resource);
    int result = check_spec(credential, resource, spec, err);
    if (result == 0 && !json_true_at(summary, "ready"))
        result = error_set(err, "it is not Ready: %s", json_text_of(summary, "message"));
    json_decref(summary);
    spec_free(spec);
    return result;
}

/* The field manager of whoever else has written the Secret's values, or NULL. ECK's values were generated too. */
static const char *other_writer(const json_t *secret)
{
    size_t index;
    json_t *entry;
    json_array_foreach (json_at(secret, "metadata.managedFields"), index, entry) {
        const char *manager = json_text_of(entry, "manager");
        if (json_at(entry, "fieldsV1.f:data") != NULL && !text_equal(manager, "drover") &&
            !text_starts(manager, "elastic-operator"))
            return manager;
    }
    return NULL;
}

static int add_secret(struct rotation *rotation, const char *suffix, struct error *err)
{
    struct client *client = &rotation->client;
    const char *name = name_of(&client->arena, rotation->cluster, suffix);
    json_t *secret = client_get(client, KIND_SECRET, client->namespace, name, err);
    if (secret == NULL && client->status == HTTP_NOT_FOUND && text_equal(suffix, SUFFIX_ELASTIC_USER))
        return error_set(err, "there is no Secret %s. If spec.auth defines the user elastic, change its password there",
                         name);
    if (secret == NULL)
        return -1;
    int result = 0;
    if (other_writer(secret) != NULL)
        result = error_set(err,
                           "Secret %s has your own values, written by %s. Change them there, or delete the Secret to "
                           "get generated ones",
                           name, other_writer(secret));
    named_set(&client->arena, &rotation->secrets, name,
              arena_string(&client->arena, json_text_at(secret, "metadata.uid")));
    json_decref(secret);
    return result;
}

/* An operator that keeps no history of the passwords would be locked out by a rotation, or leave it half done. */
static int check_operator(struct rotation *rotation, struct error *err)
{
    struct client *client = &rotation->client;
    const char *name = name_of(&client->arena, rotation->cluster, SUFFIX_PASSWORD_HISTORY);
    json_t *history = client_get(client, KIND_SECRET, client->namespace, name, err);
    if (history == NULL && client->status == HTTP_NOT_FOUND)
        return error_set(err, "there is no Secret %s, so the operator is older than this command. Upgrade it first",
                         name);
    int result = history != NULL ? 0 : -1;
    json_decref(history);
    return result;
}

/* Every check comes before the first deletion. */
static int prepare(struct rotation *rotation, struct error *err)
{
    struct client *client = &rotation->client;
    json_t *resource = client_get(client, KIND_RESOURCE, client->namespace, rotation->cluster, err);
    if (resource == NULL)
        return -1;
    rotation->cluster_uid = arena_string(&client->arena, json_text_at(resource, "metadata.uid"));
    int result = check_resource(rotation->credential, resource, err);
    if (result == 0)
        result = check_operator(rotation, err);
    for (size_t i = 0; result == 0 && i < SECRETS_MAX; i++) {
        const char *suffix = rotation->credential->suffixes[i];
        bool disabled =
            text_equal(suffix, SUFFIX_ELASTIC_USER) && json_true_at(resource, "spec.auth.disableElasticUser");
        if (suffix != NULL && !disabled)
            result = add_secret(rotation, suffix, err);
    }
    json_decref(resource);
    return result == 0 ? 0
                       : error_wrap(err, "cannot rotate the %s of %s", rotation->credential->noun, rotation->cluster);
}

static int delete_secrets(struct rotation *rotation, struct error *err)
{
    struct client *client = &rotation->client;
    struct arena *arena = &client->arena;
    EACH (secret, rotation->secrets) {
        const char *path = kind_path(arena, KIND_SECRET, client->namespace, secret->name);
        json_t *reply = client_call(client, kube_delete(arena, path, (struct precondition){.uid = secret->id}), err);
        if (reply == NULL)
            return error_wrap(err, "cannot delete Secret %s", secret->name);
        json_decref(reply);
        page_print_line(arena_printf(arena, "Deleted Secret %s", secret->name));
    }
    return 0;
}

enum progress { PROGRESS_WAITING, PROGRESS_DONE, PROGRESS_FAILED };

static void report(struct rotation *rotation, const char *message)
{
    if (text_equal(message, rotation->message))
        return;
    rotation->message = arena_string(&rotation->client.arena, message);
    page_print_line(message);
}

static bool secrets_are_new(struct rotation *rotation)
{
    struct client *client = &rotation->client;
    bool all_new = true;
    EACH (old, rotation->secrets) {
        struct error ignored;
        json_t *secret = client_get(client, KIND_SECRET, client->namespace, old->name, &ignored);
        all_new &= secret != NULL && !text_equal(json_text_at(secret, "metadata.uid"), old->id);
        json_decref(secret);
    }
    return all_new;
}

/* The operator sets Ready to false before it writes a new Secret. So Ready means done only if it is read after the new
 * Secrets were seen. A request that fails is tried again at the next look. */
static enum progress look(struct rotation *rotation, struct error *err)
{
    struct client *client = &rotation->client;
    bool renewed = secrets_are_new(rotation);
    json_t *resource = client_get(client, KIND_RESOURCE, client->namespace, rotation->cluster, err);
    if (resource == NULL && client->status != HTTP_NOT_FOUND) {
        report(rotation, err->message);
        return PROGRESS_WAITING;
    }
    bool same = text_equal(json_text_at(resource, "metadata.uid"), rotation->cluster_uid);
    json_t *summary = status_summary(resource);
    bool ready = json_true_at(summary, "ready");
    if (same)
        report(rotation, ready && !renewed ? "Waiting for the operator to make the new Secrets"
                                           : json_text_of(summary, "message"));
    json_decref(summary);
    json_decref(resource);
    if (!same) {
        error_set(err, "Elasticsearch %s was deleted meanwhile", rotation->cluster);
        return PROGRESS_FAILED;
    }
    return renewed && ready ? PROGRESS_DONE : PROGRESS_WAITING;
}

static int await(struct rotation *rotation, int64_t timeout_ms, struct error *err)
{
    struct client *client = &rotation->client;
    int64_t deadline_ms = io_now_ms(client->io) + timeout_ms;
    enum progress progress;
    while ((progress = look(rotation, err)) == PROGRESS_WAITING) {
        if (io_now_ms(client->io) >= deadline_ms)
            return error_set(err, "timed out, but the rotation goes on: %s", rotation->message);
        usleep(POLL_MS * 1000);
    }
    if (progress == PROGRESS_FAILED)
        return -1;
    page_print_line(
        arena_printf(&client->arena, "Every node of %s has the new %s", rotation->cluster, rotation->credential->noun));
    return 0;
}

static int rotate(struct rotation *rotation, const struct flags *flags, int64_t timeout_ms, struct error *err)
{
    struct client *client = &rotation->client;
    if (client_open(client, flags, err) != 0 || prepare(rotation, err) != 0 || delete_secrets(rotation, err) != 0)
        return -1;
    if (flags->wait)
        return await(rotation, timeout_ms, err);
    page_print_line(arena_printf(&client->arena, "To follow the rotation: drover status %s -n %s --watch",
                                 rotation->cluster, client->namespace));
    return 0;
}

static int read_arguments(const struct flags *flags, struct rotation *rotation, int64_t *timeout_ms)
{
    for (size_t i = 0; flags->arguments.count == 2 && i < COUNT_OF(CREDENTIALS); i++) {
        if (text_equal(flags->arguments.items[1], CREDENTIALS[i].word))
            rotation->credential = &CREDENTIALS[i];
    }
    if (rotation->credential == NULL)
        return flags_misuse(flags, "name one cluster, and then passwords, http-ca or transport-ca");
    rotation->cluster = flags->arguments.items[0];
    return flags_read_timeout(flags, DEFAULT_TIMEOUT, timeout_ms);
}

static int run(int argc, char **argv)
{
    struct flags flags;
    struct rotation rotation = {0};
    struct error err;
    int64_t timeout_ms = 0;
    int status = flags_read(&rotate_command, argc, argv, &flags);
    if (status == GO_ON)
        status = read_arguments(&flags, &rotation, &timeout_ms);
    if (status == GO_ON)
        status = rotate(&rotation, &flags, timeout_ms, &err) == 0 ? EXIT_SUCCESS : flags_fail(&flags, err.message);
    client_close(&rotation.client);
    arena_free(&flags.arena);
    return status;
}
