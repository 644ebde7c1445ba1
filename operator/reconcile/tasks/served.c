#include "operator/reconcile/tasks/served.h"

#include "crd/names.h"
#include "operator/kube/backoff.h"
#include "operator/reconcile/read/dial.h"
#include "operator/reconcile/state/certificate_text.h"

#include <stdlib.h>
#include <uthash.h>

enum { HANDSHAKE_MS = 8000, RETRY_MS_MIN = 5000, RETRY_MS_MAX = 600000, GATHER_MS = 1000 };

/* This is what is known of one port of a pod, for as long as its engine keeps running. */
struct served_port {
    uint64_t key;
    uint64_t wanted; /* It is the fingerprint of the certificate in the Secret. */
    struct served_certificate certificate;
    int tries;
    int64_t retry_at_ms;
    bool in_use;
    UT_hash_handle hh;
};

static bool is_served_by(const struct stored_certificate *stored, const struct object *pod)
{
    return pod->pod.running && pod->pod.address != NULL && !pod->terminating &&
           (stored->set != NULL ? text_equal(stored->set, pod->pod.set) : pod->tls);
}

static uint64_t key_of(const struct stored_certificate *stored, const struct object *pod)
{
    return hash_number(hash_text(hash_text(HASH_START, pod->uid), stored->set), (uint64_t)pod->pod.running_since_ms);
}

static struct served_port *find_port(const struct served *served, uint64_t key)
{
    struct served_port *port = NULL;
    HASH_FIND(hh, served->ports, &key, sizeof(key), port);
    return port;
}

static struct served_port *keep_port(struct served *served, const struct stored_certificate *stored,
                                     const struct object *pod)
{
    struct served_port *port = find_port(served, key_of(stored, pod));
    if (port == NULL) {
        port = mem_alloc(sizeof(*port));
        port->key = key_of(stored, pod);
        HASH_ADD(hh, served->ports, key, sizeof(port->key), port);
    }
    if (port->wanted != stored->fingerprint) {
        port->wanted = stored->fingerprint;
        port->certificate.asked = false;
        port->tries = 0;
        port->retry_at_ms = 0;
    }
    port->in_use = true;
    return port;
}

static void drop_unused_ports(struct served *served)
{
    struct served_port *port;
    struct served_port *next;
    HASH_ITER (hh, served->ports, port, next) {
        if (port->in_use) {
            port->in_use = false;
            continue;
        }
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash's links
        HASH_DEL(served->ports, port);
        free(port);
    }
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct served *served = context;

    struct served_port *port = find_port(served, served->asked_key);
    served->call = NULL;
    if (port != NULL && port->wanted == served->asked_for) {
        struct served_certificate shown =
            loaded_read_served(http_ok(reply) ? reply->body : NULL, served->resource->options->site.certificates);
        if (!port->certificate.asked || (shown.fingerprint != 0 && shown.fingerprint != port->certificate.fingerprint))
            schedule_wake(served->resource->schedule, GATHER_MS);
        if (shown.fingerprint != 0)
            port->certificate = shown;
        port->certificate.asked = true;
        port->retry_at_ms = io_now_ms(served->resource->io) +
                            backoff_ms(served->resource->io, ++port->tries, RETRY_MS_MIN, RETRY_MS_MAX, 0);
    }
    served_start(served);
}

/* The certificate is not verified, since one that has expired is the most important to learn of. */
static void ask(struct served *served, const struct object *pod, const struct served_port *port, bool http)
{
    struct arena arena = {0};
    struct io_peer peer = {
        .address = pod->pod.address, .tls = true, .handshake = true, .http_port = http, .any_certificate = true};
    if (!http || pod->wants_client_cert) {
        if (certificate_text_require(served->resource) != NULL) {
            schedule_wake(served->resource->schedule, 0);
            return;
        }
        dial_add_client_certificate(&arena, served->resource, pod, &peer);
    }
    const struct http_request request = {.method = "GET", .path = "/", .timeout_ms = HANDSHAKE_MS};
    served->asked_key = port->key;
    served->asked_for = port->wanted;
    served->call = io_call_engine(served->resource->io, &peer, &request, on_reply, served);
    arena_free(&arena);
}

static bool is_unconfirmed(const struct served_port *port)
{
    return port->certificate.fingerprint != port->wanted || !port->certificate.asked;
}

void served_start(struct served *served)
{
    EACH (stored, served->secrets->report.certificates) {
        EACH_CACHED (pod, &served->resource->cache, KIND_POD) {
            if (!is_served_by(stored, pod) || !loaded_may_be_old(stored, &pod->pod))
                continue;
            const struct served_port *port = keep_port(served, stored, pod);
            if (served->call == NULL && is_unconfirmed(port) && io_now_ms(served->resource->io) >= port->retry_at_ms)
                ask(served, pod, port, stored->set == NULL);
        }
    }
    drop_unused_ports(served);
}

bool served_is_asking(const struct served *served)
{
    for (const struct served_port *port = served->ports; port != NULL; port = port->hh.next) {
        if (is_unconfirmed(port))
            return true;
    }
    return false;
}

static bool reloads(const struct served *served, const struct pod *pod)
{
    const struct group *own = NULL;
    EACH (group, served->resource->spec->groups) {
        if (served->resource->spec->valid && text_equal(group->name, pod->group))
            own = group;
    }
    return loaded_by_itself(served->resource->stored.journal.distribution, pod->version, own);
}

/* Returns LOADED_CURRENT for a node that needs no restart to load its certificates. */
static enum loaded loaded_by(const struct served *served, const struct object *pod)
{
    enum loaded worst = LOADED_CURRENT;
    EACH (stored, served->secrets->report.certificates) {
        if (!is_served_by(stored, pod))
            continue;
        const struct served_port *port = find_port(served, key_of(stored, pod));
        enum loaded loaded =
            loaded_judge(stored, port != NULL ? &port->certificate : &(struct served_certificate){0}, &pod->pod,
                         stored->set != NULL || pod->wants_client_cert, io_wall_ms(served->resource->io));
        worst = loaded > worst ? loaded : worst;
    }
    return worst != LOADED_CURRENT && reloads(served, &pod->pod) ? LOADED_CURRENT : worst;
}

/* A node whose certificate is not known yet keeps a cluster from becoming Ready. It does not make a Ready cluster
 * unready, or every start of Drover would. */
struct unfinished served_unfinished(struct arena *arena, const struct served *served)
{
    bool was_ready = text_equal(served->resource->stored.status.phase, status_phases[PHASE_READY]);
    EACH_CACHED (pod, &served->resource->cache, KIND_POD) {
        enum loaded loaded = loaded_by(served, pod);
        if (loaded >= LOADED_RESTART_SOON || (loaded == LOADED_UNKNOWN && !was_ready))
            return (struct unfinished){
                "LoadingCertificates",
                arena_printf(arena,
                             "Certificates have changed, and %s loads them only as it starts. Drover will restart it",
                             pod->name)};
    }
    return (struct unfinished){0};
}

void served_mark_pods(const struct served *served)
{
    EACH_CACHED (pod, &served->resource->cache, KIND_POD)
        pod->pod.old_certificates = loaded_by(served, pod) == LOADED_RESTART;
}

bool served_is_current(const struct served *served)
{
    for (const struct served_port *port = served->ports; port != NULL; port = port->hh.next) {
        uint64_t shown = port->certificate.fingerprint;
        if (!port->certificate.asked || (shown != 0 && shown != port->wanted))
            return false;
    }
    EACH_CACHED (pod, &served->resource->cache, KIND_POD) {
        if (loaded_by(served, pod) != LOADED_CURRENT)
            return false;
    }
    return true;
}

int64_t served_expires_ms(const struct served *served)
{
    int64_t first_ms = INT64_MAX;
    for (const struct served_port *port = served->ports; port != NULL; port = port->hh.next) {
        if (port->certificate.fingerprint != 0 && port->certificate.expires_ms < first_ms)
            first_ms = port->certificate.expires_ms;
    }
    return first_ms;
}

void served_stop(struct served *served)
{
    io_call_cancel(served->call);
    drop_unused_ports(served);
    *served = (struct served){0};
}
