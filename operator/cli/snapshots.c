/* `drover snapshots`: lists a cluster's snapshots from its status, which is there even when the cluster is lost. */
#include "base/encode.h"
#include "crd/quantity.h"
#include "operator/cli/status.h"

#include <stdlib.h>

static int run(int argc, char **argv);

const struct cli_command snapshots_command = {
    "snapshots",
    "List a cluster's snapshots",
    "Usage: drover snapshots NAME [-n NS] [-o text|json]\n"
    "\n"
    "Lists the newest 100 snapshots in the repository of spec.backup, as the operator last saw them.\n"
    "It looks after each of its own, and once an hour. Only those that this resource took expire.\n"
    "\n"
    "  -o, --output FORMAT    text (the default) or json\n" CLUSTER_FLAGS_HELP "\n"
    "Example:\n"
    "  drover snapshots logs -n search\n"
    "\n"
    "Exit status: 0 listed, 1 failed or it has no backups, 2 misuse.\n",
    run,
    {FLAG_OUTPUT, CLUSTER_FLAGS},
};

static void write_text(struct page *page, const json_t *list, int64_t now_ms)
{
    size_t index;
    json_t *snapshot;
    json_array_foreach (json_object_get(list, "items"), index, snapshot) {
        const char *state = json_text_of(snapshot, "state");
        page_cell(page, INK_PLAIN, json_text_of(snapshot, "name"));
        page_cell(page, text_equal(state, "SUCCESS") ? INK_GREEN : INK_RED, state);
        page_cell(page, INK_PLAIN, json_text_of(snapshot, "time"));
        page_cell(page, INK_PLAIN, duration_round(&page->arena, now_ms - time_parse(json_text_of(snapshot, "time"))));
        page_cell(page, INK_PLAIN, json_true_at(snapshot, "own") ? "this resource" : "another");
    }
    if (json_array_size(json_object_get(list, "items")) > 0)
        page_table(page, "SNAPSHOT\tSTATE\tBEGAN\tAGE\tTAKEN BY");
    else
        page_fact(page, "Snapshots", INK_PLAIN, "none");
    page_fact(page, "Running", INK_PLAIN, json_text_of(list, "running"));
    page_fact(page, "Problem", INK_RED, json_text_of(list, "problem"));
}

static int print(const struct flags *flags, const json_t *resource, int64_t now_ms, struct error *err)
{
    if (json_at(resource, "spec.backup") == NULL)
        return error_set(err, "%s has no spec.backup", flags->arguments.items[0]);
    json_t *items = json_incref(json_at(resource, "status.backup.snapshots"));
    json_t *backup = status_backup(resource, now_ms);
    json_t *list = json_pack("{so ss* ss*}", "items", items != NULL ? items : json_array(), "running",
                             json_text_of(backup, "running"), "problem", json_text_of(backup, "problem"));
    struct page page = page_for_stdout();
    if (text_equal(flags->output, "json"))
        page_json(&page, list, false);
    else
        write_text(&page, list, now_ms);
    json_decref(list);
    json_decref(backup);
    return page_print(&page, err);
}

static int list_snapshots(struct client *client, const struct flags *flags, struct error *err)
{
    json_t *resource = client_open(client, flags, err) == 0
                           ? client_get(client, KIND_RESOURCE, client->namespace, flags->arguments.items[0], err)
                           : NULL;
    int result = resource != NULL ? print(flags, resource, io_wall_ms(client->io), err) : -1;
    json_decref(resource);
    return result;
}

static int run(int argc, char **argv)
{
    struct flags flags;
    struct client client = {0};
    struct error err;
    int status = flags_read(&snapshots_command, argc, argv, &flags);
    if (status == GO_ON)
        status = flags_check_output(&flags, "text");
    if (status == GO_ON && flags.arguments.count != 1)
        status = flags_misuse(&flags, "name one cluster");
    if (status == GO_ON)
        status = list_snapshots(&client, &flags, &err) == 0 ? EXIT_SUCCESS : flags_fail(&flags, err.message);
    client_close(&client);
    arena_free(&flags.arena);
    return status;
}
