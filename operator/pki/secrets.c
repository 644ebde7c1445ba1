#include "operator/pki/secrets.h"

#include "operator/pki/tls.h"
#include "operator/pki/users.h"
#include "operator/render/opensearch.h"

#include <openssl/err.h>

int secrets_make(const struct secrets_input *in, struct secrets_output *out, struct error *err)
{
    struct maker maker = {.in = in, .out = {.secrets = json_array(), .renew_at_ms = INT64_MAX}, .err = err};
    json_t *user = json_reparse(in->spec->json);
    bool failed = in->spec->security && (tls_make_transport(&maker, user) != 0 || tls_make_http(&maker, user) != 0 ||
                                         users_make(&maker) != 0);
    if (failed) {
        json_decref(maker.out.secrets);
        maker.out = (struct secrets_output){.renew_at_ms = INT64_MAX};
    }
    *out = maker.out;

    /* What reading a damaged Secret queued would be blamed on this thread's next TLS connection. */
    ERR_clear_error();
    json_decref(user);
    arena_free(&maker.arena);
    return failed ? -1 : 0;
}

/* `keys` ends with NULL. */
static json_t *outline(struct maker *maker, const char *secret, const struct set_name *set, const char *const *keys)
{
    json_t *data = maker_add(maker, secret, set);
    for (; *keys != NULL; keys++)
        object_set_encoded(data, *keys, "");
    return data;
}

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void outline_all(struct maker *maker)
{
    outline(maker, maker_name(maker, SUFFIX_TRANSPORT_CA), NULL, KEYS(KEY_CERT, KEY_PRIVATE));
    EACH (set, maker->in->sets)
        outline(maker, name_of(&maker->arena, set->set, SUFFIX_TRANSPORT_CERTS), set,
                KEYS(KEY_TRUSTED, KEY_CERT, KEY_PRIVATE));
    outline(maker, maker_name(maker, SUFFIX_TRANSPORT_PUBLIC), NULL, KEYS(KEY_TRUSTED));
    outline(maker, maker_name(maker, SUFFIX_HTTP_CA), NULL, KEYS(KEY_CERT, KEY_PRIVATE));
    outline(maker, maker_name(maker, SUFFIX_HTTP_CERTS), NULL, KEYS(KEY_TRUSTED, KEY_CERT, KEY_PRIVATE));
    if (maker->in->spec->http_tls)
        outline(maker, maker_name(maker, SUFFIX_HTTP_PUBLIC), NULL, KEYS(KEY_TRUSTED, KEY_CERT));
    outline(maker, maker_name(maker, SUFFIX_ELASTIC_USER), NULL, KEYS(ELASTIC_USER));
    outline(maker, maker_name(maker, SUFFIX_INTERNAL_USERS), NULL, KEYS(OPERATOR_USER, PROBE_USER));
    const char *realm = maker_name(maker, SUFFIX_FILE_REALM);
    if (maker->in->spec->distribution == DISTRIBUTION_OPENSEARCH)
        opensearch_add_security_files(
            outline(maker, realm, NULL,
                    KEYS(ELASTIC_USER HASH_KEY_SUFFIX, OPERATOR_USER HASH_KEY_SUFFIX, PROBE_USER HASH_KEY_SUFFIX)));
    else
        outline(maker, realm, NULL, KEYS(KEY_USERS, KEY_USERS_ROLES, KEY_ROLES, KEY_TOKENS));
}

json_t *secrets_outline(const struct spec *spec, const set_names *sets)
{
    const struct secrets_input in = {.spec = spec, .sets = *sets};
    struct maker maker = {.in = &in, .out.secrets = json_array()};
    if (spec->security)
        outline_all(&maker);
    arena_free(&maker.arena);
    return maker.out.secrets;
}

names secrets_names(struct arena *arena, const struct spec *spec, const set_names *sets)
{
    names list = {0};
    json_t *secrets = secrets_outline(spec, sets);
    size_t index;
    json_t *secret;
    json_array_foreach (secrets, index, secret)
        *LIST_ADD(arena, list) = arena_string(arena, json_text_at(secret, "metadata.name"));
    json_decref(secrets);
    return list;
}
