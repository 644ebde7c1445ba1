#include "operator/reconcile/read/dial.h"

#include "base/encode.h"
#include "budget/facts/move.h"
#include "crd/names.h"
#include "operator/pki/inherit.h"
#include "operator/pki/password_history.h"
#include "operator/pki/saved_text.h"
#include "operator/reconcile/state/move_watch.h"
#include "operator/reconcile/state/references.h"
#include "operator/render/object.h"

#include <string.h>

const char *dial_secret(struct arena *arena, const struct resource_state *resource, const char *owner,
                        const char *suffix, const char *key)
{
    const struct object *secret = cache_find(&resource->cache, KIND_SECRET, name_of(arena, owner, suffix));
    if (secret == NULL || secret->content == NULL)
        return NULL;
    struct span quoted = scan_member((struct span){secret->content, strlen(secret->content)}, key);
    return quoted.bytes >= 2 ? base64_decode(arena, arena_copy(arena, quoted.at + 1, quoted.bytes - 2), NULL) : NULL;
}

int dial_pod(struct arena *arena, const struct resource_state *resource, const struct object *pod, struct io_peer *peer,
             struct error *err)
{
    *peer = (struct io_peer){
        .address = arena_string(arena, pod->pod.address),
        .host = CONCAT(arena, resource->name, "-es-", SUFFIX_INTERNAL_HTTP_SERVICE, ".", resource->namespace, ".svc"),
        .tls = pod->tls,
    };
    if (peer->tls) {
        const char *pinned = dial_secret(arena, resource, resource->name, SUFFIX_HTTP_CERTS, KEY_PINNED);
        peer->any_name = pinned != NULL;
        peer->ca_pem =
            pinned != NULL ? pinned : dial_secret(arena, resource, resource->name, SUFFIX_HTTP_CERTS, KEY_TRUSTED);
    }
    if (pod->wants_client_cert) {
        peer->cert_pem = dial_secret(arena, resource, pod->pod.set, SUFFIX_TRANSPORT_CERTS, KEY_CERT);
        peer->key_pem = dial_secret(arena, resource, pod->pod.set, SUFFIX_TRANSPORT_CERTS, KEY_PRIVATE);
    }
    return peer->tls && peer->ca_pem == NULL ? error_set(err, "the cluster's Secrets are missing") : 0;
}

/* A bare name means what it means to the pods, which is a Service in the resource's namespace. */
static const char *qualified(struct arena *arena, const struct resource_state *resource, const char *host)
{
    return strpbrk(host, ".:") != NULL ? host : CONCAT(arena, host, ".", resource->namespace, ".svc");
}

names dial_other_hosts(struct arena *arena, const struct resource_state *resource)
{
    const struct spec *spec = resource->spec;
    const struct journal *journal = &resource->stored.journal;
    const struct other_side other = move_watch_side(resource);
    names hosts = {0};
    if (!spec->valid || !move_expects_outside_nodes(spec, journal) || journal->move.state == MOVE_ARRIVED)
        return hosts;
    if (move_is_agreed(&other))
        names_add(arena, &hosts,
                  CONCAT(arena, name_of(arena, resource->other_resource->name, SUFFIX_INTERNAL_HTTP_SERVICE), ".",
                         resource->other_resource->namespace, ".svc"));
    for (int i = 0; move_is_external(spec, journal) && !journal->move.is_source && spec->join != NULL &&
                    i < spec->join->seeds.count;
         i++)
        names_add(arena, &hosts, qualified(arena, resource, seed_host(arena, spec->join->seeds.items[i])));
    return hosts;
}

static int add_seed_login(struct arena *arena, const struct resource_state *resource, struct io_peer *peer,
                          struct error *err)
{
    const char *name = resource->spec->join->secret;
    const struct object *secret = references_find(resource, resource->namespace, name);
    json_t *data = secret != NULL ? json_reparse(secret->content) : NULL;
    peer->user = text_or(saved_line(arena, data, KEY_SEED_USER), ELASTIC_USER);
    peer->password = saved_line(arena, data, KEY_SEED_PASSWORD);
    peer->ca_pem = saved_text(arena, data, KEY_TRUSTED);
    json_decref(data);
    if (peer->password == NULL || (peer->tls && peer->ca_pem == NULL))
        return error_set(err, "Secret %s must exist, with the keys " KEY_SEED_PASSWORD " and " KEY_TRUSTED, name);
    return 0;
}

/* Both sides have the same CAs and passwords. */
static int add_own_login(struct arena *arena, const struct resource_state *resource, struct io_peer *peer,
                         struct error *err)
{
    peer->user = OPERATOR_USER;
    peer->password = dial_secret(arena, resource, resource->name, SUFFIX_INTERNAL_USERS, OPERATOR_USER);
    const char *trusted = dial_secret(arena, resource, resource->name, SUFFIX_HTTP_CERTS, KEY_TRUSTED);
    if (peer->password == NULL || trusted == NULL)
        return error_set(err, "the cluster's Secrets are missing");
    peer->ca_pem = CONCAT(arena, trusted,
                          text_or(dial_secret(arena, resource, resource->name, SUFFIX_HTTP_CERTS, KEY_PINNED), ""));
    const struct object *set = resource->cache.objects[KIND_SET];
    if (resource->spec->client_certificates && set != NULL) {
        peer->cert_pem = dial_secret(arena, resource, set->name, SUFFIX_TRANSPORT_CERTS, KEY_CERT);
        peer->key_pem = dial_secret(arena, resource, set->name, SUFFIX_TRANSPORT_CERTS, KEY_PRIVATE);
    }
    return 0;
}

/* A seed is usually a headless Service, whose name no certificate has. */
int dial_other_side(struct arena *arena, const struct resource_state *resource, const char *host, struct io_peer *peer,
                    struct error *err)
{
    const struct spec *spec = resource->spec;
    bool is_seed = move_is_external(spec, &resource->stored.journal);
    *peer = (struct io_peer){.host = host,
                             .by_name = true,
                             .tls = spec->security && spec->http_tls,
                             .any_name = is_seed || spec->has_own_http_certificate};
    if (!spec->security)
        return 0;
    return (is_seed ? add_seed_login : add_own_login)(arena, resource, peer, err);
}

void dial_add_logins(struct arena *arena, const struct resource_state *resource, const char *user, login_list *logins)
{
    const char *suffix = text_equal(user, ELASTIC_USER) ? SUFFIX_ELASTIC_USER : SUFFIX_INTERNAL_USERS;
    const char *current = dial_secret(arena, resource, resource->name, suffix, user);
    if (current != NULL)
        *LIST_ADD(arena, *logins) = (struct login){user, current};
    json_t *history = json_reparse(resource->password_history);
    const json_t *passwords = json_object_get(history, user);
    for (size_t i = json_array_size(passwords); i > 0; i--) {
        const char *password = json_string_value(json_array_get(passwords, i - 1));
        if (password != NULL && !text_equal(password, current))
            *LIST_ADD(arena, *logins) = (struct login){user, arena_string(arena, password)};
    }
    json_decref(history);
}

const struct object *dial_next_pod(const struct resource_state *resource, const char *name, bool inclusive)
{
    EACH_CACHED (pod, &resource->cache, KIND_POD) {
        if (strcmp(pod->name, text_or(name, "")) >= (inclusive ? 0 : 1) && pod->pod.running &&
            pod->pod.address != NULL && resource_shows_pod(resource, pod))
            return pod;
    }
    return NULL;
}

const char *dial_describe_lockout(struct arena *arena, const struct resource_state *resource)
{
    if (resource->stored.journal.distribution != DISTRIBUTION_OPENSEARCH)
        return "it refuses Drover's password with HTTP 401. That ends once its kubelet has refreshed the volume with "
               "the users. If it lasts for minutes, see that the file realm is enabled, or delete one pod";
    return arena_printf(arena,
                        "it refuses every password that Drover knows. Put a password of " ELASTIC_USER
                        " that works into Secret %s, and Drover sets the others",
                        name_of(arena, resource->name, SUFFIX_ELASTIC_USER));
}

void dial_add_client_certificate(struct arena *arena, const struct resource_state *resource, const struct object *pod,
                                 struct io_peer *peer)
{
    const struct object *secret =
        cache_find(&resource->cache, KIND_SECRET, name_of(arena, pod->pod.set, SUFFIX_TRANSPORT_CERTS));
    json_t *data = secret != NULL ? json_reparse(secret->content) : NULL;
    peer->cert_pem = base64_decode(arena, json_text_of(data, KEY_CERT), NULL);
    peer->key_pem = base64_decode(arena, json_text_of(data, KEY_PRIVATE), NULL);
    json_decref(data);
}

const char *dial_cached_history(struct arena *arena, const struct resource_state *resource)
{
    return dial_secret(arena, resource, resource->name, SUFFIX_PASSWORD_HISTORY, KEY_PASSWORD_HISTORY);
}
