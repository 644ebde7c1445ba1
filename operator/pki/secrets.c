#include "operator/pki/secrets.h"

#include "operator/pki/inherit.h"
#include "operator/pki/limits.h"
#include "operator/pki/maker.h"
#include "operator/render/opensearch.h"

#include <openssl/err.h>

bool secrets_are_needed(const struct spec *spec)
{
    return spec->security || spec->secure_settings || spec_is_monitored(spec);
}

static int make_keystore(struct maker *maker)
{
    if (maker->in->spec->secure_settings)
        keystore_make(maker);
    else
        maker_retire(maker, SUFFIX_KEYSTORE);
    return 0;
}

static int make_monitoring(struct maker *maker)
{
    if (spec_is_monitored(maker->in->spec))
        return monitoring_make(maker);
    maker_retire(maker, SUFFIX_MONITORING);
    return 0;
}

/* The parts leave out what does not fit. Should one fail to, this says more than the API server's refusal would. */
static int check_sizes(struct maker *maker)
{
    for (size_t i = (size_t)maker->out.report.families.count; i < json_array_size(maker->out.secrets); i++) {
        const json_t *secret = json_array_get(maker->out.secrets, i);
        if (maker_data_bytes(json_object_get(secret, "data")) > SECRET_BYTES_MAX)
            return error_set(maker->err, "Secret %s would have more than the 1 MiB that Kubernetes allows",
                             json_text_at(secret, "metadata.name"));
    }
    return 0;
}

/* What a part that fails has added may be half made, and is taken out again. */
static bool make_part(struct maker *maker, int (*make)(struct maker *maker), unsigned family)
{
    struct secrets_report *report = &maker->out.report;
    int events = report->events.count;
    int unused = report->unused.count;
    bool made = make(maker) == 0 && check_sizes(maker) == 0;
    if (!made) {
        maker_fail(maker, "%s", maker->err->message);
        report->events.count = events;
        report->unused.count = unused;
        while (json_array_remove(maker->out.secrets, (size_t)report->families.count) == 0)
            continue;
    }
    while ((size_t)report->families.count < json_array_size(maker->out.secrets))
        *LIST_ADD(&report->arena, report->families) = family;
    for (int i = events; i < report->events.count; i++)
        report->events.items[i].family = family;
    return made;
}

static void make_all(struct maker *maker)
{
    bool has_users = true;
    if (maker->in->spec->security) {
        make_part(maker, tls_make_transport, FAMILY_TRANSPORT);
        make_part(maker, tls_make_http, FAMILY_HTTP);
        has_users = make_part(maker, users_make, FAMILY_USERS);
    }
    make_part(maker, make_keystore, FAMILY_KEYSTORE);
    if (has_users)
        make_part(maker, make_monitoring, FAMILY_USERS);
}

int secrets_make(const struct secrets_input *in, struct secrets_output *out, struct error *err)
{
    json_t *user = json_reparse(in->spec->json);
    struct maker maker = {.in = in, .user = user, .err = err};
    maker.out =
        (struct secrets_output){.secrets = json_array(),
                                .report = {.arena.tight = true, .renew_at_ms = INT64_MAX, .expires_ms = INT64_MAX},
                                .known_hashes = json_object()};
    struct secrets_input inherited = *in;
    json_t *existing = inherit_existing(&maker);
    inherited.existing = existing != NULL ? existing : in->existing;
    maker.in = &inherited;
    bool makes = !in->only_reports && existing != NULL;
    maker.out.unfinished = in->known_hashes != NULL && in->spec->security && makes && !users_hash_ahead(&maker);
    if (maker.out.unfinished || !makes)
        json_object_update_new(maker.out.known_hashes, json_deep_copy(in->known_hashes));
    else
        make_all(&maker);
    if (!maker.out.unfinished && (in->only_reports || in->spec->security))
        leaves_report(&maker);
    int result = maker.failure != NULL ? error_set(err, "%s", maker.failure) : 0;
    *out = maker.out;
    /* What reading a damaged Secret queued would be blamed on this thread's next TLS connection. */
    ERR_clear_error();
    json_decref(existing);
    json_decref(user);
    arena_free(&maker.arena);
    return result;
}

void secrets_free(struct secrets_output *out)
{
    json_decref(out->secrets);
    json_decref(out->known_hashes);
    arena_free(&out->report.arena);
    *out = (struct secrets_output){0};
}

/* `keys` ends with NULL. */
static json_t *outline(struct maker *maker, const char *secret, const struct set_name *set, const char *const *keys)
{
    json_t *data = maker_add(maker, secret, set);
    for (; *keys != NULL; keys++)
        render_object_set_encoded(data, *keys, "");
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
    outline(maker, maker_name(maker, SUFFIX_PASSWORD_HISTORY), NULL, KEYS(KEY_PASSWORD_HISTORY));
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
    if (spec->secure_settings)
        maker_add(&maker, maker_name(&maker, SUFFIX_KEYSTORE), NULL);
    if (spec_is_monitored(spec))
        maker_add(&maker, maker_name(&maker, SUFFIX_MONITORING), NULL);
    arena_free(&maker.arena);
    return maker.out.secrets;
}
