#include "base/encode.h"
#include "crd/names.h"
#include "operator/kube/backoff.h"
#include "operator/reconcile/cluster.h"

#include <stdlib.h>

enum { HANDSHAKE_MS = 8000, RETRY_MS_MIN = 5000, RETRY_MS_MAX = 600000, GATHER_MS = 1000 };

/* What is known of one port of one run of an engine. */
struct served_port {
    uint64_t key;
    uint64_t wanted; /* the fingerprint of the stored certificate */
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
    struct cluster *cluster = context;
    struct served *served = &cluster->served;
    struct served_port *port = find_port(served, served->asked_key);
    served->call = NULL;
    if (port != NULL && port->wanted == served->asked_for) {
        struct served_certificate shown =
            loaded_read_served(http_ok(reply) ? reply->body : NULL, cluster->drover->options.site.certificates);
        if (!port->certificate.asked || (shown.fingerprint != 0 && shown.fingerprint != port->certificate.fingerprint))
            schedule_wake(&cluster->schedule, GATHER_MS);
        if (shown.fingerprint != 0)
            port->certificate = shown;
        port->certificate.asked = true;
        port->retry_at_ms = io_now_ms(cluster->drover->io) +
                            backoff_ms(cluster->drover->io, ++port->tries, RETRY_MS_MIN, RETRY_MS_MAX, 0);
    }
    served_start(cluster);
}

void served_add_client_certificate(const struct cluster *cluster, struct arena *arena, const struct object *pod,
                                   struct io_peer *peer)
{
    const struct object *secret =
        cache_find(&cluster->cache, KIND_SECRET, name_of(arena, pod->pod.set, SUFFIX_TRANSPORT_CERTS));
    json_t *data = secret != NULL ? json_reparse(secret->content) : NULL;
    peer->cert_pem = base64_decode(arena, json_text_of(data, KEY_CERT), NULL);
    peer->key_pem = base64_decode(arena, json_text_of(data, KEY_PRIVATE), NULL);
    json_decref(data);
}

/* The certificate is not verified, since one that has expired is the most important to learn of. */
static void ask(struct cluster *cluster, const struct object *pod, const struct served_port *port, bool http)
{
    struct arena arena = {0};
    struct io_peer peer = {
        .address = pod->pod.address, .tls = true, .handshake = true, .http_port = http, .any_certificate = true};
    if (!http || pod->wants_client_cert)
        served_add_client_certificate(cluster, &arena, pod, &peer);
    const struct http_request request = {.method = "GET", .path = "/", .timeout_ms = HANDSHAKE_MS};
    cluster->served.asked_key = port->key;
    cluster->served.asked_for = port->wanted;
    cluster->served.call = io_call_engine(cluster->drover->io, &peer, &request, on_reply, cluster);
    arena_free(&arena);
}

void served_start(struct cluster *cluster)
{
    struct served *served = &cluster->served;
    EACH (stored, cluster->upkeep.report.certificates) {
        EACH_CACHED (pod, &cluster->cache, KIND_POD) {
            if (!is_served_by(stored, pod) || !loaded_may_be_old(stored, &pod->pod))
                continue;
            const struct served_port *port = keep_port(served, stored, pod);
            if (served->call == NULL && (port->certificate.fingerprint != port->wanted || !port->certificate.asked) &&
                io_now_ms(cluster->drover->io) >= port->retry_at_ms)
                ask(cluster, pod, port, stored->set == NULL);
        }
    }
    drop_unused_ports(served);
}

static bool reloads(const struct cluster *cluster, const struct pod *pod)
{
    const char *config = NULL;
    EACH (group, cluster->spec->groups) {
        if (cluster->spec->valid && text_equal(group->name, pod->group))
            config = group->config;
    }
    return loaded_by_itself(cluster->stored.journal.distribution, pod->version, config);
}

enum loaded served_judge(const struct cluster *cluster, const struct object *pod)
{
    enum loaded worst = LOADED_CURRENT;
    EACH (stored, cluster->upkeep.report.certificates) {
        if (!is_served_by(stored, pod))
            continue;
        const struct served_port *port = find_port(&cluster->served, key_of(stored, pod));
        enum loaded loaded =
            loaded_judge(stored, port != NULL ? &port->certificate : &(struct served_certificate){0}, &pod->pod,
                         stored->set != NULL || pod->wants_client_cert, io_wall_ms(cluster->drover->io));
        worst = loaded > worst ? loaded : worst;
    }
    return worst != LOADED_CURRENT && reloads(cluster, &pod->pod) ? LOADED_CURRENT : worst;
}

/* Not knowing keeps a cluster from becoming Ready, but does not end that, or every start of Drover would. */
struct unfinished served_unfinished(struct cluster *cluster)
{
    bool was_ready = text_equal(cluster->stored.status.phase, status_phases[PHASE_READY]);
    EACH_CACHED (pod, &cluster->cache, KIND_POD) {
        enum loaded loaded = served_judge(cluster, pod);
        if (loaded >= LOADED_RESTART_SOON || (loaded == LOADED_UNKNOWN && !was_ready))
            return (struct unfinished){
                "LoadingCertificates",
                arena_printf(&cluster->pass.arena,
                             "Certificates have changed, and %s loads them only as it starts. Drover will restart it",
                             pod->name)};
    }
    return (struct unfinished){0};
}

bool served_is_settled(const struct cluster *cluster)
{
    for (const struct served_port *port = cluster->served.ports; port != NULL; port = port->hh.next) {
        uint64_t shown = port->certificate.fingerprint;
        if (!port->certificate.asked || (shown != 0 && shown != port->wanted))
            return false;
    }
    EACH_CACHED (pod, &cluster->cache, KIND_POD) {
        if (served_judge(cluster, pod) != LOADED_CURRENT)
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
