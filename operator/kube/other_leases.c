#include "operator/kube/other_leases.h"

#include "base/log.h"
#include "operator/kube/kind.h"
#include "operator/kube/lease.h"

enum { LOOK_MS = 1000, CALL_MS = 4000 };

static json_t *held_leases(const struct other_leases *search, const json_t *items)
{
    json_t *held = json_object();
    size_t index;
    json_t *lease;
    json_array_foreach (items, index, lease) {
        const char *namespace = json_text_at(lease, "metadata.namespace");
        if (!text_equal(namespace, search->own_namespace) &&
            !text_is_empty(json_text_of(json_at(lease, "metadata.annotations"), ANNOTATION_SHARES)))
            json_object_set(held, namespace, json_at(lease, "metadata.resourceVersion"));
    }
    return held;
}

/* Returns the namespace of a Lease that was taken or renewed since the first list, or NULL. */
static const char *find_renewed(const struct other_leases *search, json_t *held)
{
    const char *namespace;
    json_t *version;
    json_object_foreach (held, namespace, version) {
        if (!json_equal(version, json_object_get(search->first_seen, namespace)))
            return namespace;
    }
    return NULL;
}

static void take_list(struct other_leases *search, const json_t *items)
{
    json_t *held = held_leases(search, items);
    if (search->first_seen == NULL) {
        search->first_seen = json_incref(held);
        search->first_seen_ms = io_now_ms(search->io);
        if (json_object_size(held) > 0)
            log_at(LOG_INFO, "lease", "waiting to see whether the Drover with its Lease in namespace %s still runs",
                   json_object_iter_key(json_object_iter(held)));
    }
    const char *running = find_renewed(search, held);
    bool lapsed = io_now_ms(search->io) - search->first_seen_ms >= SHARE_LAPSE_MS;
    if (running != NULL) {
        struct error why;
        error_set(&why,
                  "another Drover runs, with its Lease in namespace %s, and both would act on the same clusters. Stop "
                  "that one first. If it does not manage this one's namespaces, pass --operator-namespace %s",
                  running, search->own_namespace);
        io_timer_stop(search->timer);
        search->on_conflict(search->context, why.message);
    } else if (!search->clear && (json_object_size(held) == 0 || lapsed)) {
        search->clear = true;
        search->on_clear(search->context);
    }
    json_decref(held);
}

static void on_list(void *context, const struct http_reply *reply)
{
    struct other_leases *search = context;
    struct error err;
    search->call = NULL;
    if (reply->status == HTTP_FORBIDDEN) {
        search->on_conflict(search->context,
                            "cannot tell whether another Drover runs, because you may not list the Leases of all "
                            "namespaces. If none manages this one's namespaces, pass --operator-namespace");
        return;
    }
    io_timer_set(search->timer, LOOK_MS);
    json_t *list = http_ok(reply) ? json_parse(reply->body, reply->body_bytes, &err) : NULL;
    bool listed = json_is_array(json_object_get(list, "items"));
    if (listed) {
        take_list(search, json_object_get(list, "items"));
    } else if (!search->complained) {
        kube_read_failure(reply, &err);
        log_at(LOG_WARNING, "lease", "cannot look for another Drover's Lease: %s", err.message);
    }
    search->complained = !listed;
    json_decref(list);
}

static void on_time(void *context)
{
    struct other_leases *search = context;
    const struct http_request request = {
        .urgent = true,
        .method = "GET",
        .path = "/apis/coordination.k8s.io/v1/leases?fieldSelector=metadata.name%3D" LEASE_NAME,
        .timeout_ms = CALL_MS,
    };
    search->call = io_call_api(search->io, &request, 0, on_list, search);
}

void other_leases_start(struct other_leases *search)
{
    search->timer = io_timer_new(search->io, on_time, search);
    io_timer_set(search->timer, 0);
}

void other_leases_stop(struct other_leases *search)
{
    io_call_cancel(search->call);
    io_timer_free(search->timer);
    json_decref(search->first_seen);
    *search = (struct other_leases){0};
}
