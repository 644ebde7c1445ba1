/* operator/cli/client.h over a list of objects, for tests of the commands that need an API server. It defines that
 * interface's functions, so one file of a program includes it. JSON is written here with ' for ". */
#ifndef TESTS_UNIT_STORED_OBJECTS_H
#define TESTS_UNIT_STORED_OBJECTS_H

#include "crd/names.h"
#include "operator/cli/client.h"
#include "operator/io/loop.h"
#include "tests/unit/check.h"

static struct {
    struct arena arena;
    json_t *objects[KIND_COUNT]; /* by their paths */
    int refusals[KIND_COUNT];    /* the status of every request for the kind, or 0 */
    const char *forbidden_namespace;
    json_t *replies; /* For other requests, it maps the path to a body, or to the status of a failure. */
    void (*before_get)(enum kind kind);
    int uids;
} api;

static inline int set_up(void **state)
{
    (void)state;
    memset(&api, 0, sizeof(api));
    api.replies = json_object();
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        api.objects[kind] = json_object();
    return 0;
}

static inline int tear_down(void **state)
{
    (void)state;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        json_decref(api.objects[kind]);
    json_decref(api.replies);
    arena_free(&api.arena);
    return 0;
}

static inline json_t *api_json(const char *text)
{
    json_t *value = json_reparse(double_quoted(&api.arena, text));
    assert_non_null(value);
    return value;
}

static inline json_t *api_find(enum kind kind, const char *namespace, const char *name)
{
    return json_object_get(api.objects[kind], kind_path(&api.arena, kind, namespace, name));
}

/* The object gets a new UID. The result is borrowed. */
static inline json_t *api_put(enum kind kind, const char *namespace, const char *name, const char *text)
{
    json_t *object = api_json(text);
    json_put(object, "metadata.namespace", json_string(namespace));
    json_put(object, "metadata.name", json_string(name));
    json_put(object, "metadata.uid", json_sprintf("uid-%d", ++api.uids));
    json_put(object, "metadata.resourceVersion", json_string("1"));
    json_object_set_new(api.objects[kind], kind_path(&api.arena, kind, namespace, name), object);
    return object;
}

static inline bool api_answers(struct client *client, enum kind kind, const char *namespace, struct error *err)
{
    client->status =
        namespace != NULL && text_equal(namespace, api.forbidden_namespace) ? HTTP_FORBIDDEN : api.refusals[kind];
    error_set(err, "HTTP %d", client->status);
    client->status = client->status != 0 ? client->status : 200;
    return client->status == 200;
}

static inline bool api_selects(const char *selector, const json_t *object)
{
    bool selected = true;
    for (char *rest = arena_string(&api.arena, selector); rest != NULL;) {
        char *value = strsep(&rest, ",");
        const char *key = strsep(&value, "=");
        const char *label = json_text_of(json_at(object, "metadata.labels"), key + (*key == '!'));
        selected &= value != NULL ? text_equal(label, value) : (label == NULL) == (*key == '!');
    }
    return selected;
}

int client_open(struct client *client, const struct flags *flags, struct error *err)
{
    *client = (struct client){.namespace = text_or(flags->namespace, "default"), .options.context = flags->context};
    client->io = loop_new(&(struct loop_options){0}, err);
    return client->io != NULL ? 0 : -1;
}

void client_close(struct client *client)
{
    loop_free(client->io);
    arena_free(&client->arena);
}

/* It serves `replies`, and the deletion of a Secret, which must name the UID. */
json_t *client_call(struct client *client, struct http_request request, struct error *err)
{
    const json_t *secret = json_object_get(api.objects[KIND_SECRET], request.path);
    const json_t *reply = json_object_get(api.replies, request.path);
    client->status = json_is_integer(reply) ? (int)json_integer_value(reply) : HTTP_FORBIDDEN;
    error_set(err, "HTTP %d%s", client->status, reply == NULL ? ": you cannot create resources" : "");
    if (json_is_object(reply)) {
        client->status = 200;
        return json_deep_copy(reply);
    }
    if (secret == NULL || !text_equal(request.method, "DELETE"))
        return NULL;
    assert_has(request.body, json_text_at(secret, "metadata.uid"));
    json_object_del(api.objects[KIND_SECRET], request.path);
    client->status = 200;
    return json_object();
}

int client_annotate(struct client *client, const json_t *resource, const char *key, const char *value,
                    struct error *err)
{
    (void)client, (void)resource, (void)value;
    return error_set(err, "these objects cannot be given the annotation %s", key);
}

json_t *client_get(struct client *client, enum kind kind, const char *namespace, const char *name, struct error *err)
{
    if (api.before_get != NULL)
        api.before_get(kind);
    if (!api_answers(client, kind, namespace, err))
        return NULL;
    json_t *object = json_deep_copy(api_find(kind, namespace, name));
    client->status = object != NULL ? 200 : HTTP_NOT_FOUND;
    error_set(err, "HTTP %d", client->status);
    return object;
}

json_t *client_select(struct client *client, enum kind kind, const char *namespace, const char *selector,
                      struct error *err)
{
    if (!api_answers(client, kind, namespace, err))
        return NULL;
    json_t *items = json_array();
    const char *path;
    json_t *object;
    json_object_foreach (api.objects[kind], path, object) {
        if ((namespace == NULL || text_equal(json_text_at(object, "metadata.namespace"), namespace)) &&
            api_selects(selector, object))
            json_array_append(items, object);
    }
    return items;
}

json_t *client_list(struct client *client, enum kind kind, const char *namespace, const char *cluster,
                    struct error *err)
{
    return client_select(client, kind, namespace,
                         cluster != NULL ? arena_printf(&api.arena, LABEL_CLUSTER "=%s", cluster) : NULL, err);
}

char *client_exec(struct client *client, struct arena *arena, const char *namespace, const char *pod,
                  const char *const *command, struct error *err)
{
    (void)arena, (void)namespace, (void)pod, (void)command;
    client->status = HTTP_FORBIDDEN;
    error_set(err, "HTTP %d", client->status);
    return NULL;
}

#endif
