/* Finds what deleted resources have left behind. The command that removes it names each object, because a copy that the
 * user made has the same labels as the original. */
#include "operator/cli/leftovers.h"

#include "crd/field.h"
#include "crd/names.h"
#include "crd/quantity.h"

#include <string.h>

#define OURS LABEL_TYPE "=elasticsearch," LABEL_BUCKET "," LABEL_CLUSTER

struct search {
    struct arena arena;
    struct client *client;
    json_t *resources, *claims, *secrets; /* arrays, or NULL where the user may not list them */
    json_t *entries;                      /* by "NAMESPACE/NAME" */
};

static const char *label_of(const json_t *object, const char *key)
{
    return json_text_of(json_at(object, "metadata.labels"), key);
}

/* It succeeds with NULL items if the user may not list the kind, or if the kind's CRD is gone. */
static int list(struct client *client, enum kind kind, const char *namespace, const char *selector, json_t **items,
                struct error *err)
{
    *items = client_select(client, kind, namespace, selector, err);
    return *items != NULL || client->status == HTTP_FORBIDDEN || client->status == HTTP_NOT_FOUND ? 0 : -1;
}

/* The name of a copy has something before the claim template's name, or after the pod's. */
static bool is_original_claim(struct search *search, const json_t *claim, const char *cluster)
{
    const char *name = json_text_at(claim, "metadata.name");
    const char *set = label_of(claim, LABEL_SET);
    if (!text_starts(set, cluster))
        return false;
    const char *pod = name_of_pod(&search->arena, set, name_ordinal(name));
    if (!text_ends(name, arena_printf(&search->arena, "-%s", pod)) ||
        text_ends(name, arena_printf(&search->arena, "-" DATA_VOLUME "-%s", pod)))
        return false;
    size_t index;
    json_t *other;
    json_array_foreach (search->claims, index, other) {
        const char *shorter = text_or(json_text_at(other, "metadata.name"), name);
        if (strlen(shorter) < strlen(name) && text_ends(name, shorter) && text_equal(label_of(other, LABEL_SET), set))
            return false;
    }
    return true;
}

static bool mentions(const json_t *value, const char *name)
{
    const char *key;
    size_t index;
    json_t *item;
    json_object_foreach ((json_t *)value, key, item) {
        if (mentions(item, name))
            return true;
    }
    json_array_foreach (value, index, item) {
        if (mentions(item, name))
            return true;
    }
    return text_equal(json_string_value(value), name);
}

/* Another resource may name an old claim in its pod template, or an old CA as its own. */
static bool belongs_to_a_resource(const struct search *search, const char *namespace, const char *cluster,
                                  const char *name)
{
    size_t index;
    json_t *resource;
    json_array_foreach (search->resources, index, resource) {
        if (text_equal(json_text_at(resource, "metadata.namespace"), namespace) &&
            (text_equal(json_text_at(resource, "metadata.name"), cluster) || mentions(json_at(resource, "spec"), name)))
            return true;
    }
    return false;
}

/* An object with an owner is about to be collected, or is that owner's. */
static bool is_left_behind(struct search *search, enum kind kind, const json_t *object)
{
    const char *namespace = text_or(json_text_at(object, "metadata.namespace"), "");
    const char *name = text_or(json_text_at(object, "metadata.name"), "");
    const char *cluster = text_or(label_of(object, LABEL_CLUSTER), "");
    if (!field_is_dns_label(namespace) || !field_is_dns_name(name) || !field_is_dns_label(cluster) ||
        json_at(object, "metadata.deletionTimestamp") != NULL ||
        json_array_size(json_at(object, "metadata.ownerReferences")) > 0 ||
        !text_equal(label_of(object, LABEL_BUCKET),
                    arena_printf(&search->arena, "%u", name_bucket(namespace, cluster))) ||
        belongs_to_a_resource(search, namespace, cluster, name))
        return false;
    return kind == KIND_CLAIM ? is_original_claim(search, object, cluster) : name_outlives_resource(cluster, name);
}

static json_t *entry_for(struct search *search, const json_t *object)
{
    const char *namespace = json_text_at(object, "metadata.namespace");
    const char *cluster = label_of(object, LABEL_CLUSTER);
    const char *key = arena_printf(&search->arena, "%s/%s", namespace, cluster);
    if (json_object_get(search->entries, key) == NULL)
        json_object_set_new(search->entries, key,
                            json_pack("{ss ss s[] s[] s[] s[]}", "namespace", namespace, "name", cluster, "claims",
                                      "secrets", "usedBy", "unread"));
    return json_object_get(search->entries, key);
}

static void gather(struct search *search)
{
    size_t index;
    json_t *object;
    json_array_foreach (search->claims, index, object) {
        if (!is_left_behind(search, KIND_CLAIM, object))
            continue;
        int64_t bytes = 0;
        if (!quantity_parse(json_text_at(object, "status.capacity.storage"), &bytes))
            quantity_parse(json_text_at(object, "spec.resources.requests.storage"), &bytes);
        json_array_append_new(json_at(entry_for(search, object), "claims"),
                              json_pack("{ss ss? sI}", "name", json_text_at(object, "metadata.name"), "group",
                                        label_of(object, LABEL_GROUP), "bytes", (json_int_t)bytes));
    }
    json_array_foreach (search->secrets, index, object) {
        if (is_left_behind(search, KIND_SECRET, object))
            json_array_append(json_at(entry_for(search, object), "secrets"), json_at(object, "metadata.name"));
    }
}

static bool uses(const json_t *pod, const json_t *entry)
{
    bool used = false;
    size_t index;
    json_t *item;
    json_array_foreach (json_at(entry, "claims"), index, item)
        used |= mentions(json_at(pod, "spec.volumes"), json_text_of(item, "name"));
    /* Applications keep the password and the public CA for the cluster's return, so only its own pods count here. */
    used |= text_equal(label_of(pod, LABEL_CLUSTER), json_text_of(entry, "name")) &&
            text_equal(label_of(pod, LABEL_TYPE), "elasticsearch");
    return used && json_at(pod, "metadata.deletionTimestamp") == NULL;
}

/* Pods outlive a resource that was deleted with --cascade=orphan. */
static int find_users(struct search *search, json_t *entry, struct error *err)
{
    json_t *pods = NULL;
    if (list(search->client, KIND_POD, json_text_of(entry, "namespace"), NULL, &pods, err) != 0)
        return -1;
    size_t index;
    json_t *pod;
    json_array_foreach (pods, index, pod) {
        if (uses(pod, entry))
            json_array_append(json_at(entry, "usedBy"), json_at(pod, "metadata.name"));
    }
    if (pods == NULL)
        json_array_append_new(json_at(entry, "unread"), json_string("pods"));
    json_decref(pods);
    return 0;
}

static void add_shell_flag(struct buf *command, const char *flag, const char *value)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@";
    if (value == NULL)
        return;
    const char *quote = value[strspn(value, plain)] != '\0' ? "'" : "";
    buf_printf(command, " %s=%s", flag, quote);
    for (const char *c = value; *c != '\0'; c++)
        buf_add(command, *c == '\'' ? "'\\''" : c, *c == '\'' ? strlen("'\\''") : 1);
    buf_add_text(command, quote);
}

/* It carries the flags that chose the Kubernetes cluster, so that pasting it cannot reach another. */
static json_t *removal_command(const struct client *client, const json_t *entry)
{
    struct buf command = {0};
    buf_add_text(&command, "kubectl");
    add_shell_flag(&command, "--kubeconfig", client->options.kubeconfig);
    add_shell_flag(&command, "--context", client->options.context);
    buf_printf(&command, " -n %s delete", json_text_of(entry, "namespace"));
    size_t index;
    json_t *item;
    json_array_foreach (json_at(entry, "claims"), index, item)
        buf_printf(&command, " pvc/%s", json_text_of(item, "name"));
    json_array_foreach (json_at(entry, "secrets"), index, item)
        buf_printf(&command, " secret/%s", json_string_value(item));
    json_t *text = json_of_text(buf_text(&command));
    buf_free(&command);
    return text;
}

static int complete(struct search *search, json_t *entry, struct error *err)
{
    if (search->claims == NULL)
        json_array_append_new(json_at(entry, "unread"), json_string("claims"));
    if (search->secrets == NULL)
        json_array_append_new(json_at(entry, "unread"), json_string("secrets"));
    if (find_users(search, entry, err) != 0)
        return -1;
    if (json_array_size(json_at(entry, "usedBy")) == 0)
        json_object_set_new(entry, "removeCommand", removal_command(search->client, entry));
    return 0;
}

/* The resources are listed last, so that the objects of one that is created meanwhile do not seem left behind. A user
 * who may not list them knows of none that is missing, but for the one that they named. */
static int read_objects(struct search *search, const char *namespace, const char *name, struct error *err)
{
    struct client *client = search->client;
    const char *selector = name != NULL ? arena_printf(&search->arena, OURS "=%s", name) : OURS;
    const char *of_no_set = arena_printf(&search->arena, "%s,!" LABEL_SET, selector);
    if (list(client, KIND_CLAIM, namespace, selector, &search->claims, err) != 0 ||
        list(client, KIND_SECRET, namespace, of_no_set, &search->secrets, err) != 0 ||
        list(client, KIND_RESOURCE, namespace, NULL, &search->resources, err) != 0)
        return -1;
    return name == NULL && client->status == HTTP_FORBIDDEN ? -1 : 0;
}

json_t *leftovers_read(struct client *client, const char *namespace, const char *name, struct error *err)
{
    if (name != NULL && !field_is_dns_label(name))
        return json_array();
    struct search search = {.client = client, .entries = json_object()};
    int result = read_objects(&search, namespace, name, err);
    if (result == 0)
        gather(&search);
    json_t *entries = json_array();
    const char *key;
    json_t *entry;
    json_object_foreach (search.entries, key, entry) {
        result = result == 0 ? complete(&search, entry, err) : result;
        json_array_append(entries, entry);
    }
    json_decref(search.entries);
    json_decref(search.resources);
    json_decref(search.claims);
    json_decref(search.secrets);
    arena_free(&search.arena);
    if (result == 0)
        return entries;
    json_decref(entries);
    return NULL;
}
