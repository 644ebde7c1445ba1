/* `drover status`: reads one cluster or lists many, once or until it is interrupted. */
#include "operator/cli/status.h"

#include "crd/field.h"
#include "crd/names.h"
#include "operator/cli/leftovers.h"

#include <stdlib.h>
#include <unistd.h>

enum { WATCH_GAP_S = 2 };

static int run(int argc, char **argv);

const struct cli_command status_command = {
    "status",
    "Show a cluster's pods, its progress and what it waits for",
    "Usage: drover status [NAME] [-n NS | -A] [--watch] [-o text|json]\n"
    "\n"
    "Shows a cluster's groups, pods and shards, the change in progress, and what blocks it. With no\n"
    "name it lists the clusters. Shards are shown if you have the right to pods/exec.\n"
    "It also shows what deleted clusters have left behind, and the command that removes it.\n"
    "\n"
    "  -A, --all-namespaces   list the clusters of every namespace\n"
    "  -w, --watch            look again every 2 s, until interrupted\n"
    "  -o, --output FORMAT    text (the default) or json\n" CLUSTER_FLAGS_HELP "\n"
    "Examples:\n"
    "  drover status -A\n"
    "  drover status logs -n search --watch\n"
    "\n"
    "Exit status: 0 shown, 1 failed or there is no such cluster, 2 misuse.\n",
    run,
    {FLAG_ALL_NAMESPACES, FLAG_WATCH, FLAG_OUTPUT, CLUSTER_FLAGS},
};

/* A pod has a zone of its own only if it asks for one. A Node that cannot be read is remembered as having none. */
static void learn_zones(struct client *client, const json_t *pods, json_t *zones)
{
    bool may_read = true;
    size_t index;
    json_t *pod;
    json_array_foreach (pods, index, pod) {
        const char *name = json_text_at(pod, "spec.nodeName");
        if (name == NULL || !field_is_dns_name(name) || json_object_get(zones, name) != NULL)
            continue;
        struct error ignored;
        struct http_request request = kube_get(arena_printf(&client->arena, "/api/v1/nodes/%s", name));
        json_t *node = may_read ? client_call(client, request, &ignored) : NULL;
        may_read &= client->status != HTTP_FORBIDDEN;
        json_object_set_new(zones, name, json_pack("s?", json_text_of(json_at(node, "metadata.labels"), LABEL_ZONE)));
        json_decref(node);
    }
}

/* After the resource, or its CRD, was not found. With nothing left behind either, that failure stands. */
static json_t *read_only_leftovers(struct client *client, const char *namespace, const char *name)
{
    struct error ignored;
    json_t *leftovers = leftovers_read(client, namespace, name, &ignored);
    client->status = HTTP_NOT_FOUND;
    if (json_array_size(leftovers) > 0)
        return json_pack("{s[] so}", "items", "leftBehind", leftovers);
    json_decref(leftovers);
    return NULL;
}

static json_t *read_report(struct client *client, const char *name, json_t *zones, struct error *err)
{
    struct live live = {0};
    json_t *report = NULL;
    json_t *resource = client_get(client, KIND_RESOURCE, client->namespace, name, err);
    if (resource == NULL && client->status == HTTP_NOT_FOUND)
        return read_only_leftovers(client, client->namespace, name);
    if (resource != NULL && live_read(&live, client, resource, err) == 0) {
        live_ask_engine(&live, client);
        live_ask_disks(&live, client, false);
        learn_zones(client, live.objects[KIND_POD], zones);
        report = status_report(resource, &live, zones);
    }
    live_free(&live);
    json_decref(resource);
    return report;
}

static json_t *read_list(struct client *client, bool all_namespaces, struct error *err)
{
    const char *namespace = all_namespaces ? NULL : client->namespace;
    json_t *resources = client_list(client, KIND_RESOURCE, namespace, NULL, err);
    if (resources == NULL)
        return client->status == HTTP_NOT_FOUND ? read_only_leftovers(client, namespace, NULL) : NULL;
    json_t *leftovers = leftovers_read(client, namespace, NULL, err);
    json_t *list = leftovers != NULL ? json_pack("{s[] so}", "items", "leftBehind", leftovers) : NULL;
    size_t index;
    json_t *resource;
    json_array_foreach (resources, index, resource)
        json_array_append_new(json_object_get(list, "items"), status_summary(resource));
    json_decref(resources);
    return list;
}

static void write_text(struct page *page, const struct flags *flags, const json_t *seen)
{
    const json_t *leftovers = json_object_get(seen, "leftBehind");
    if (leftovers == NULL)
        status_write_report(page, seen);
    if (flags->arguments.count == 0)
        status_write_list(page, json_object_get(seen, "items"), flags->all_namespaces);
    if (flags->arguments.count == 0 && json_array_size(leftovers) > 0)
        page_end_line(page);
    leftovers_write(page, leftovers);
}

static int print(const struct flags *flags, const json_t *seen, bool again, struct error *err)
{
    struct page page = page_for_stdout();
    bool is_json = text_equal(flags->output, "json");
    if (flags->watch && !is_json && isatty(STDOUT_FILENO) == 1 && !text_equal(getenv("TERM"), "dumb"))
        buf_add_text(&page.text, "\033[H\033[J");
    else if (again && !is_json)
        page_end_line(&page);

    if (is_json)
        page_json(&page, seen, flags->watch);
    else
        write_text(&page, flags, seen);
    return page_print(&page, err);
}

/* A watch outlives the failures that come after its first look. */
static int show(const struct flags *flags, struct client *client)
{
    struct error err;
    json_t *zones = json_object();
    json_t *shown = NULL;
    int status = GO_ON;
    while (status == GO_ON) {
        json_t *seen = flags->arguments.count > 0 ? read_report(client, flags->arguments.items[0], zones, &err)
                                                  : read_list(client, flags->all_namespaces, &err);
        if (seen == NULL) {
            flags_fail(flags, err.message);
            status = shown == NULL || client->status == HTTP_NOT_FOUND ? EXIT_FAILURE : GO_ON;
        } else {
            /* Scripts rely on the exit status to tell that the named cluster does not exist. */
            bool deleted = flags->arguments.count > 0 && json_object_get(seen, "leftBehind") != NULL;
            if ((!json_equal(seen, shown) && print(flags, seen, shown != NULL, &err) != 0) || deleted)
                status = flags_fail(flags, err.message);
            else if (!flags->watch)
                status = EXIT_SUCCESS;
            json_decref(shown);
            shown = seen;
        }
        if (status == GO_ON)
            sleep(WATCH_GAP_S);
    }
    json_decref(shown);
    json_decref(zones);
    return status;
}

static int run(int argc, char **argv)
{
    struct flags flags;
    struct client client = {0};
    struct error err;
    int status = flags_read(&status_command, argc, argv, &flags);
    if (status == GO_ON)
        status = flags_check_output(&flags, "text");
    if (status == GO_ON && flags.arguments.count > (flags.all_namespaces ? 0 : 1))
        status = flags_misuse(&flags, flags.all_namespaces ? "-A takes no name" : "name one cluster, or none");
    if (status == GO_ON)
        status = client_open(&client, &flags, &err) == 0 ? show(&flags, &client) : flags_fail(&flags, err.message);
    client_close(&client);
    arena_free(&flags.arena);
    return status;
}
