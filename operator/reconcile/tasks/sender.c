#include "operator/reconcile/tasks/sender.h"

#include "base/scan.h"
#include "crd/names.h"
#include "esclient/security.h"
#include "operator/kube/backoff.h"
#include "operator/kube/object_read.h"
#include "operator/reconcile/read/dial.h"

#include <stdlib.h>

enum { RETRY_MS_MIN = 500, RETRY_MS_MAX = 5000 };

static void on_timer(void *context)
{
    struct sender *sender = context;
    int64_t left_ms = sender->free_at_ms - io_now_ms(sender->resource->io);
    if (left_ms > 0)
        sender_wake(sender, left_ms);
    else
        sender->on_free(sender->context);
}

void sender_init(struct sender *sender)
{
    sender->timer = io_timer_new(sender->resource->io, on_timer, sender);
}

static bool may_act(const struct resource_state *resource)
{
    return resource_is_managed(resource) && runtime_serves(resource->runtime, resource->namespace, resource->name) &&
           resource->stored_version != 0 && resource->stored.journal.uuid != NULL;
}

bool sender_is_free(const struct sender *sender)
{
    return sender->call == NULL && io_now_ms(sender->resource->io) >= sender->free_at_ms && may_act(sender->resource);
}

void sender_wake(struct sender *sender, int64_t delay_ms)
{
    io_timer_set(sender->timer, delay_ms);
}

void sender_pause(struct sender *sender, int64_t delay_ms)
{
    sender->free_at_ms = io_now_ms(sender->resource->io) + delay_ms;
    sender_wake(sender, delay_ms);
}

static void miss(struct sender *sender)
{
    arena_free(&sender->arena);
    sender_pause(sender, backoff_ms(sender->resource->io, ++sender->misses, RETRY_MS_MIN, RETRY_MS_MAX, 0));
}

static bool is_write(const struct sender *sender)
{
    return !text_equal(sender->request.method, "GET");
}

static void on_answer(void *context, const struct http_reply *reply)
{
    struct sender *sender = context;
    sender->call = NULL;
    if (is_write(sender))
        resource_note_task_write_reply(sender->resource, reply);
    arena_free(&sender->arena);
    sender->on_reply(sender->context, reply);
}

static void send_request(struct sender *sender)
{
    if (!may_act(sender->resource)) {
        miss(sender);
        return;
    }
    sender->misses = 0;
    resource_note_task_request(sender->resource, &sender->request);
    sender->call = io_call_engine(sender->resource->io, &sender->peer, &sender->request, on_answer, sender);
}

static void on_resource(void *context, const struct http_reply *reply)
{
    struct sender *sender = context;
    struct error ignored;
    sender->call = NULL;
    struct object *live =
        http_ok(reply) ? object_read(KIND_RESOURCE, (struct span){reply->body, reply->body_bytes}, &ignored) : NULL;
    bool is_current = live != NULL && text_equal(live->uid, sender->resource->spec->uid) &&
                      live->resource.journal_counter == sender->counter &&
                      live->resource.manifest_hash == sender->manifest_hash;
    if (live != NULL)
        object_free(live);
    if (is_current)
        send_request(sender);
    else
        miss(sender);
}

static void get_resource(struct sender *sender, const char *namespace, const char *name, io_reply_fn *on_reply)
{
    struct http_request request = kube_get(kind_path(&sender->arena, KIND_RESOURCE, namespace, name));
    sender->call = io_call_api(sender->resource->io, &request, 0, on_reply, sender);
}

static void on_uuid(void *context, const struct http_reply *reply)
{
    struct sender *sender = context;
    struct span uuid = scan_member((struct span){reply->body, reply->body_bytes}, "cluster_uuid");
    sender->call = NULL;
    if (!http_ok(reply) || !span_is(span_inside(uuid), sender->uuid))
        miss(sender);
    else if (is_write(sender))
        get_resource(sender, sender->resource->namespace, sender->resource->name, on_resource);
    else
        send_request(sender);
}

/* After a miss the next pod is asked, with another of the passwords that a node may have. */
static bool dial(struct sender *sender)
{
    const struct resource_state *resource = sender->resource;
    const struct object *pod = dial_next_pod(resource, sender->pod, sender->misses == 0);
    pod = pod != NULL ? pod : dial_next_pod(resource, NULL, true);
    struct error ignored;
    if (pod == NULL || dial_pod(&sender->arena, resource, pod, &sender->peer, &ignored) != 0)
        return false;
    free(sender->pod);
    sender->pod = mem_string(pod->name);
    login_list logins = {0};
    if (resource->stored.journal.security)
        dial_add_logins(&sender->arena, resource, OPERATOR_USER, &logins);
    if (logins.count > 0) {
        sender->peer.user = OPERATOR_USER;
        sender->peer.password =
            logins.items[sender->misses > 0 ? random_below(resource->io, logins.count) : 0].password;
    }
    return true;
}

void sender_send(struct sender *sender, struct http_request request)
{
    const struct resource_state *resource = sender->resource;
    sender->request = request;
    sender->request.path = arena_string(&sender->arena, request.path);
    sender->request.body = arena_string(&sender->arena, request.body);
    sender->uuid = arena_string(&sender->arena, resource->stored.journal.uuid);
    sender->counter = resource->stored.journal.counter;
    sender->manifest_hash = resource->manifest_hash;
    const struct http_request check = es_get_uuid();
    if (dial(sender))
        sender->call = io_call_engine(resource->io, &sender->peer, &check, on_uuid, sender);
    else
        miss(sender);
}

void sender_get_resource(struct sender *sender, const char *namespace, const char *name)
{
    sender->request = (struct http_request){.method = "GET"};
    get_resource(sender, namespace, name, on_answer);
}

void sender_cancel(struct sender *sender)
{
    io_call_cancel(sender->call);
    sender->call = NULL;
    sender->free_at_ms = 0;
    arena_free(&sender->arena);
}

void sender_free(struct sender *sender)
{
    sender_cancel(sender);
    io_timer_free(sender->timer);
    free(sender->pod);
}
