#include "operator/pki/inherit.h"

#include "operator/pki/saved_text.h"

#include <string.h>

static const char *const copied[] = {SUFFIX_TRANSPORT_CA, SUFFIX_HTTP_CA, SUFFIX_INTERNAL_USERS, SUFFIX_ELASTIC_USER,
                                     SUFFIX_PASSWORD_HISTORY};

names inherit_suffixes(struct arena *arena, const struct lineage *lineage)
{
    names suffixes = {0};
    for (size_t i = 0; lineage->copies_secrets && i < COUNT_OF(copied); i++)
        names_add(arena, &suffixes, copied[i]);
    names_add(arena, &suffixes, SUFFIX_HTTP_PUBLIC);
    return suffixes;
}

static const json_t *of_source(struct maker *maker, const char *suffix)
{
    char *name = arena_string(&maker->arena, maker->in->spec->lineage.source);
    const char *namespace = strsep(&name, "/");
    return name != NULL ? maker_named(maker, namespace, name_of(&maker->arena, name, suffix)) : NULL;
}

const json_t *inherit_http_public(struct maker *maker)
{
    return of_source(maker, SUFFIX_HTTP_PUBLIC);
}

const json_t *inherit_seed_secret(struct maker *maker)
{
    const struct spec *spec = maker->in->spec;
    return spec->lineage.uses_seed_secret ? maker_named(maker, NULL, spec->join->secret) : NULL;
}

static bool must_be_inherited(const struct spec *spec, const char *suffix)
{
    return text_equal(suffix, SUFFIX_INTERNAL_USERS) ||
           (text_equal(suffix, SUFFIX_TRANSPORT_CA) && !spec->has_own_transport_ca) ||
           (text_equal(suffix, SUFFIX_HTTP_CA) && !spec->has_own_http_certificate);
}

/* Clients that log in as `elastic` keep their password. */
static void take_seed_password(struct maker *maker, json_t *existing)
{
    const json_t *seed = inherit_seed_secret(maker);
    const char *password = saved_line(&maker->arena, seed, KEY_SEED_PASSWORD);
    const char *secret = maker_name(maker, SUFFIX_ELASTIC_USER);
    if (password == NULL || json_object_get(existing, secret) != NULL ||
        !text_equal(text_or(saved_line(&maker->arena, seed, KEY_SEED_USER), ELASTIC_USER), ELASTIC_USER))
        return;
    json_t *data = json_object();
    render_object_set_encoded(data, ELASTIC_USER, password);
    json_object_set_new(existing, secret, data);
}

json_t *inherit_existing(struct maker *maker)
{
    const struct spec *spec = maker->in->spec;
    json_t *existing = json_object();
    json_object_update(existing, (json_t *)maker->in->existing);
    take_seed_password(maker, existing);
    for (size_t i = 0; spec->security && spec->lineage.copies_secrets && i < COUNT_OF(copied); i++) {
        const char *own = maker_name(maker, copied[i]);
        json_object_set(existing, own, (json_t *)of_source(maker, copied[i]));
        if (json_object_get(existing, own) == NULL && must_be_inherited(spec, copied[i])) {
            maker_fail(maker, "Cannot read the Secret of Elasticsearch %s whose name ends in -es-%s",
                       spec->lineage.source, copied[i]);
            json_decref(existing);
            return NULL;
        }
    }
    return existing;
}
