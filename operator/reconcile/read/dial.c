#include "operator/reconcile/read/dial.h"

#include "base/encode.h"
#include "crd/names.h"
#include "operator/pki/password_history.h"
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
        return "HTTP 401: it refuses Drover's password until its kubelet has refreshed the volume, or it has restarted";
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
