/* `drover replace`: asks the operator, through the resource's annotation, to rebuild one pod on empty volumes. */
#include "crd/names.h"
#include "operator/cli/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int run(int argc, char **argv);

const struct cli_command replace_command = {
    "replace",
    "Rebuild one pod on empty volumes",
    "Usage: drover replace POD [-n NS]\n"
    "\n"
    "Asks the operator to rebuild a pod, alive or not, on empty volumes. The old ones are deleted\n"
    "once every shard is safe elsewhere. `drover status` shows the progress.\n"
    "\n" CLUSTER_FLAGS_HELP "\n"
    "Example:\n"
    "  drover replace logs-es-data-1 -n search\n"
    "\n"
    "Exit status: 0 requested, 1 failed, 2 misuse.\n",
    run,
    {CLUSTER_FLAGS},
};

/* The data claim, or else any that the StatefulSet made for this pod. NULL if it made none. */
static const char *claim_of(struct arena *arena, const json_t *pod)
{
    const char *found = NULL;
    size_t index;
    json_t *volume;
    json_array_foreach (json_at(pod, "spec.volumes"), index, volume) {
        const char *name = text_or(json_text_of(volume, "name"), "");
        const char *claim = arena_printf(arena, "%s-%s", name, text_or(json_text_at(pod, "metadata.name"), ""));
        if (text_equal(json_text_at(volume, "persistentVolumeClaim.claimName"), claim) &&
            (found == NULL || text_equal(name, DATA_VOLUME)))
            found = claim;
    }
    return found;
}

/* Requests for other pods stay, since they may be under way. */
static int annotate(struct client *client, const char *cluster, const char *pod, const char *uid, struct error *err)
{
    struct arena *arena = &client->arena;
    json_t *resource = client_get(client, KIND_RESOURCE, client->namespace, cluster, err);
    if (resource == NULL)
        return -1;
    names entries = {0};
    const char *prefix = arena_printf(arena, "%s=", pod);
    char *rest = arena_string(arena, json_text_of(json_at(resource, "metadata.annotations"), ANNOTATION_REPLACE));
    for (const char *entry; (entry = strsep(&rest, ", \t\r\n")) != NULL;) {
        if (*entry != '\0' && !text_starts(entry, prefix))
            names_add(arena, &entries, entry);
    }
    names_add(arena, &entries, arena_printf(arena, "%s%s", prefix, uid));
    int result = client_annotate(client, resource, ANNOTATION_REPLACE, names_join(arena, &entries, ","), err);
    json_decref(resource);
    return result == 0 ? 0 : error_wrap(err, "cannot annotate Elasticsearch %s", cluster);
}

static int request(struct client *client, const char *name, const json_t *pod, struct error *err)
{
    const json_t *labels = json_at(pod, "metadata.labels");
    const char *cluster = json_text_of(labels, LABEL_CLUSTER);
    if (cluster == NULL || json_text_of(labels, LABEL_BUCKET) == NULL)
        return error_set(err, "pod %s is not one of Drover's", name);
    if (json_text_of(labels, "pod-template-hash") != NULL)
        return error_set(err, "pod %s belongs to a Deployment and holds no data: just delete it", name);
    const char *claim_name = claim_of(&client->arena, pod);
    json_t *claim = claim_name != NULL ? client_get(client, KIND_CLAIM, client->namespace, claim_name, err) : NULL;
    if (claim_name != NULL && claim == NULL)
        return -1;
    const char *uid = text_or(json_text_at(claim != NULL ? claim : pod, "metadata.uid"), "");
    int result =
        claim == NULL || json_text_of(json_at(claim, "metadata.labels"), LABEL_BUCKET) != NULL
            ? annotate(client, cluster, name, uid, err)
            : error_set(err,
                        "claim %s is yours until %s has joined the cluster. To give its data up now, delete the "
                        "claim and then the pod",
                        claim_name, name);
    if (result == 0)
        printf("%s will be rebuilt on empty volumes. To follow it: drover status %s -n %s --watch\n", name, cluster,
               client->namespace);
    json_decref(claim);
    return result;
}

static int replace(struct client *client, const struct flags *flags, struct error *err)
{
    const char *name = flags->arguments.items[0];
    json_t *pod =
        client_open(client, flags, err) == 0 ? client_get(client, KIND_POD, client->namespace, name, err) : NULL;
    int result = pod != NULL ? request(client, name, pod, err) : -1;
    json_decref(pod);
    return result;
}

static int run(int argc, char **argv)
{
    struct flags flags;
    struct client client = {0};
    struct error err;
    int status = flags_read(&replace_command, argc, argv, &flags);
    if (status == GO_ON && flags.arguments.count != 1)
        status = flags_misuse(&flags, "name one pod");
    if (status == GO_ON)
        status = replace(&client, &flags, &err) == 0 ? EXIT_SUCCESS : flags_fail(&flags, err.message);
    client_close(&client);
    arena_free(&flags.arena);
    return status;
}
