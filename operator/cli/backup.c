/* `drover backup`: asks the operator for a snapshot through the resource's annotation, and can wait for it. */
#include "crd/names.h"
#include "crd/read.h"
#include "operator/cli/status.h"
#include "operator/kube/backoff.h"

#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT "6h"

/* The operator checks a broken repository again when it is asked for a snapshot, and gets this long for that. */
enum { POLL_MS = 1000, RECHECK_MS = 20000 };

static int run(int argc, char **argv);

const struct cli_command backup_command = {
    "backup",
    "Take a snapshot of a cluster now",
    "Usage: drover backup NAME [-n NS] [--wait] [--timeout DURATION]\n"
    "\n"
    "Has the operator take one snapshot into the repository of spec.backup. During a rolling restart\n"
    "it is taken between two waves. `drover snapshots` lists it once it has ended.\n"
    "\n"
    "  --wait                 return only when the snapshot has succeeded or failed\n"
    "  --timeout DURATION     how long --wait waits, such as 90s or 1h; default: " DEFAULT_TIMEOUT
    "\n" CLUSTER_FLAGS_HELP "\n"
    "Example:\n"
    "  drover backup logs -n search --wait\n"
    "\n"
    "Exit status: 0 requested, or with --wait taken, 1 refused, failed or timed out, 2 misuse.\n",
    run,
    {FLAG_WAIT, FLAG_TIMEOUT, CLUSTER_FLAGS},
};

struct request {
    struct client client;
    const char *cluster, *uid, *label;
    int64_t sent_ms;
};

static int check_resource(const json_t *resource, struct error *err)
{
    struct spec *spec = spec_read(resource);
    int result = 0;
    if (!spec->backup_is_valid)
        result = error_set(err, "its spec is invalid, as `drover status` shows");
    else if (spec->backup == NULL)
        result = error_set(err, "it has no spec.backup, which says where snapshots go");
    else if (spec->unmanaged)
        result = error_set(err, "an annotation says that it is not managed");
    else if (spec->hibernate)
        result = error_set(err, "it is hibernated. Wake it first");
    spec_free(spec);
    return result;
}

static int annotate(struct request *request, struct error *err)
{
    struct client *client = &request->client;
    struct arena *arena = &client->arena;
    json_t *resource = client_get(client, KIND_RESOURCE, client->namespace, request->cluster, err);
    if (resource == NULL)
        return -1;
    request->uid = arena_string(arena, json_text_at(resource, "metadata.uid"));
    request->label = arena_printf(arena, "manual-%06x", (unsigned)random_below(client->io, 1 << 24));
    request->sent_ms = io_now_ms(client->io);
    bool done = check_resource(resource, err) == 0 &&
                client_annotate(client, resource, ANNOTATION_BACKUP, request->label, err) == 0;
    json_decref(resource);
    return done ? 0 : error_wrap(err, "cannot back up %s", request->cluster);
}

/* Returns 0 once the snapshot is there, -1 if it is not going to be, and otherwise 1. */
static int judge(const struct request *request, const json_t *resource, struct error *err)
{
    const json_t *backup = json_at(resource, "status.backup");
    const json_t *health = json_find(json_at(resource, "status.conditions"), "type", "BackupHealthy");
    const char *reason = json_text_of(health, "reason");
    if (!text_equal(json_text_at(resource, "metadata.uid"), request->uid))
        return error_set(err, "Elasticsearch %s was deleted meanwhile", request->cluster);
    if (text_equal(json_text_of(backup, "lastRequest"), request->label))
        return 0;
    if (text_equal(json_text_at(backup, "lastFailure.request"), request->label))
        return error_set(err, "snapshot %s failed: %s. Drover tries again",
                         text_or(json_text_at(backup, "lastFailure.name"), ""),
                         text_or(json_text_at(backup, "lastFailure.message"), ""));
    if ((text_equal(reason, "RepositoryFailed") || text_equal(reason, "OtherWriter")) &&
        io_now_ms(request->client.io) - request->sent_ms >= RECHECK_MS)
        return error_set(err, "%s", text_or(json_text_of(health, "message"), reason));
    bool withdrawn =
        !text_equal(json_text_of(json_at(resource, "metadata.annotations"), ANNOTATION_BACKUP), request->label);
    if (withdrawn && json_text_of(backup, "running") == NULL)
        return error_set(err, "someone has changed the annotation " ANNOTATION_BACKUP " before the snapshot began");
    return 1;
}

/* A request that fails is tried again at the next look. */
static int await(struct request *request, int64_t timeout_ms, struct error *err)
{
    struct client *client = &request->client;
    int result = 1;
    while (result > 0) {
        usleep(POLL_MS * 1000);
        json_t *resource = client_get(client, KIND_RESOURCE, client->namespace, request->cluster, err);
        if (resource != NULL || client->status == HTTP_NOT_FOUND)
            result = judge(request, resource, err);
        if (result == 0)
            page_print_line(CONCAT(&client->arena, "Took snapshot ",
                                   text_or(json_text_at(resource, "status.backup.lastSuccess.name"), "")));
        else if (result > 0 && io_now_ms(client->io) - request->sent_ms >= timeout_ms)
            result = error_set(err, "timed out, but the request stands");
        json_decref(resource);
    }
    return result;
}

static int back_up(struct request *request, const struct flags *flags, int64_t timeout_ms, struct error *err)
{
    struct client *client = &request->client;
    request->cluster = flags->arguments.items[0];
    if (client_open(client, flags, err) != 0 || annotate(request, err) != 0)
        return -1;
    page_print_line(
        arena_printf(&client->arena, "Asked for a snapshot of %s with the label %s", request->cluster, request->label));
    return flags->wait ? await(request, timeout_ms, err) : 0;
}

static int run(int argc, char **argv)
{
    struct flags flags;
    struct request request = {0};
    struct error err;
    int64_t timeout_ms = 0;
    int status = flags_read(&backup_command, argc, argv, &flags);
    if (status == GO_ON && flags.arguments.count != 1)
        status = flags_misuse(&flags, "name one cluster");
    if (status == GO_ON)
        status = flags_read_timeout(&flags, DEFAULT_TIMEOUT, &timeout_ms);
    if (status == GO_ON)
        status = back_up(&request, &flags, timeout_ms, &err) == 0 ? EXIT_SUCCESS : flags_fail(&flags, err.message);
    client_close(&request.client);
    arena_free(&flags.arena);
    return status;
}
