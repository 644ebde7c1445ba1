#include "operator/pki/maker.h"

#include "base/encode.h"

#include <string.h>

const char *maker_name(struct maker *maker, const char *suffix)
{
    return name_of(&maker->arena, maker->in->spec->name, suffix);
}

const char *maker_read(struct maker *maker, const char *secret, const char *key)
{
    size_t bytes = 0;
    const char *encoded = json_text_of(json_object_get(maker->in->existing, secret), key);
    const char *text = base64_decode(&maker->arena, encoded, &bytes);
    return text != NULL && bytes > 0 && strlen(text) == bytes ? text : NULL;
}

json_t *maker_add(struct maker *maker, const char *secret, const struct set_name *set)
{
    json_t *object = object_new(maker->in->spec, "Secret", secret, set);
    if (text_equal(secret, maker_name(maker, SUFFIX_ELASTIC_USER)) ||
        text_equal(secret, maker_name(maker, SUFFIX_INTERNAL_USERS)))
        json_object_set_new(json_at(object, "metadata.labels"), "eck.k8s.elastic.co/credentials", json_string("true"));
    json_array_append_new(maker->out.secrets, object);
    return json_make_path(object, "data");
}

void maker_keep(struct maker *maker, const char *secret, json_t *data)
{
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(maker->in->existing, secret), key, value) {
        /* A copy, because the input may belong to another thread. */
        if (json_is_string(value))
            json_object_set_new(data, key, json_copy(value));
    }
}

void maker_wake_at(struct maker *maker, int64_t wall_ms)
{
    if (wall_ms < maker->out.renew_at_ms)
        maker->out.renew_at_ms = wall_ms;
}
