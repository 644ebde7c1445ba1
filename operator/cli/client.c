#include "operator/cli/client.h"

#include "base/buf.h"
#include "crd/field.h"
#include "crd/names.h"
#include "operator/kube/exec.h"

#include <stdlib.h>

int client_open(struct client *client, const struct flags *flags, struct error *err)
{
    *client = (struct client){.options = credentials_from_environment()};
    client->options.kubeconfig = flags->kubeconfig;
    client->options.context = flags->context;
    client->io = loop_new(&(struct loop_options){0}, err);
    client->credentials = client->io != NULL ? credentials_open(client->io, &client->options, err) : NULL;
    if (client->credentials == NULL)
        return -1;
    client->namespace = text_or(flags->namespace, credentials_namespace(client->credentials));
    if (!field_is_dns_label(client->namespace))
        return error_set(err, "\"%s\" is not a namespace's name", client->namespace);
    return 0;
}

struct exchange {
    struct client *client;
    struct arena *arena;
    struct http_reply reply;
};

static void on_reply(void *context, const struct http_reply *reply)
{
    struct exchange *exchange = context;
    exchange->reply = *reply;
    exchange->reply.body = arena_copy(exchange->arena, reply->body, reply->body_bytes);
    exchange->reply.failure = arena_string(exchange->arena, reply->failure);
    loop_stop(exchange->client->io);
}

static struct http_reply send_request(struct client *client, struct arena *arena, struct http_request request)
{
    struct error err;
    struct exchange exchange = {client, arena, {.body = ""}};
    struct io_call *call = io_call_api(client->io, &request, 0, on_reply, &exchange);
    if (loop_run(client->io, &err) != 0) {
        io_call_cancel(call);
        exchange.reply.failure = arena_string(arena, err.message);
    }
    client->status = exchange.reply.status;
    return exchange.reply;
}

json_t *client_call(struct client *client, struct http_request request, struct error *err)
{
    struct arena arena = {0};
    struct http_reply reply = send_request(client, &arena, request);
    json_t *body = http_ok(&reply) ? json_parse(reply.body, reply.body_bytes, err) : NULL;
    if (!http_ok(&reply))
        kube_read_failure(&reply, err);
    arena_free(&arena);
    return body;
}

json_t *client_get(struct client *client, enum kind kind, const char *namespace, const char *name, struct error *err)
{
    client->status = 0;
    if (name == NULL || !field_is_dns_name(name)) {
        error_set(err, "\"%s\" is not the name of a %s", text_or(name, ""), kind_name(kind));
        return NULL;
    }
    struct arena arena = {0};
    json_t *object = client_call(client, kube_get(kind_path(&arena, kind, namespace, name)), err);
    if (object == NULL)
        error_wrap(err, "cannot read %s %s in namespace %s", kind_name(kind), name, namespace);
    arena_free(&arena);
    return object;
}

json_t *client_select(struct client *client, enum kind kind, const char *namespace, const char *selector,
                      struct error *err)
{
    struct arena arena = {0};
    struct buf path = {0};
    buf_add_text(&path, kind_path(&arena, kind, namespace, NULL));
    if (selector != NULL) {
        buf_add_text(&path, "?labelSelector=");
        buf_add_url_escaped(&path, selector);
    }
    json_t *list = client_call(client, kube_get(buf_move_to(&path, &arena)), err);
    json_t *items = json_incref(json_object_get(list, "items"));
    if (list != NULL && items == NULL)
        error_set(err, "the reply is no list");
    if (items == NULL)
        error_wrap(err, "cannot list the kind %s", kind_name(kind));
    json_decref(list);
    arena_free(&arena);
    return items;
}

json_t *client_list(struct client *client, enum kind kind, const char *namespace, const char *cluster,
                    struct error *err)
{
    char *selector = cluster != NULL ? mem_printf(LABEL_TYPE "=elasticsearch," LABEL_CLUSTER "=%s", cluster) : NULL;
    json_t *items = client_select(client, kind, namespace, selector, err);
    free(selector);
    return items;
}

char *client_exec(struct client *client, struct arena *arena, const char *namespace, const char *pod,
                  const char *const *command, struct error *err)
{
    struct http_reply reply =
        send_request(client, arena, exec_request(arena, namespace, pod, ENGINE_CONTAINER, command));
    return exec_read_output(arena, &reply, err);
}

int client_annotate(struct client *client, const json_t *resource, const char *key, const char *value,
                    struct error *err)
{
    const char *path = kind_path(&client->arena, KIND_RESOURCE, json_text_at(resource, "metadata.namespace"),
                                 json_text_at(resource, "metadata.name"));
    json_t *patch = json_pack("{s{s{ss}}}", "metadata", "annotations", key, value);
    struct precondition same = {.uid = json_text_at(resource, "metadata.uid")};
    json_t *reply = client_call(client, kube_merge(&client->arena, path, patch, same), err);
    int result = reply != NULL ? 0 : -1;
    json_decref(reply);
    json_decref(patch);
    return result;
}

void client_close(struct client *client)
{
    credentials_free(client->credentials);
    loop_free(client->io);
    arena_free(&client->arena);
}
