#include "operator/pki/maker.h"

#include "base/encode.h"

#include <string.h>

const char *maker_name(struct maker *maker, const char *suffix)
{
    return name_of(&maker->arena, maker->in->spec->name, suffix);
}

const char *maker_decode(struct maker *maker, const json_t *data, const char *key)
{
    size_t bytes = 0;
    const char *text = base64_decode(&maker->arena, json_text_of(data, key), &bytes);
    return text != NULL && bytes > 0 && strlen(text) == bytes ? text : NULL;
}

const char *maker_read(struct maker *maker, const char *secret, const char *key)
{
    return maker_decode(maker, json_object_get(maker->in->existing, secret), key);
}

const char *reference_key(struct arena *arena, const struct reference *reference)
{
    return arena_printf(arena, "%s %s/%s", reference->config_map ? "ConfigMap" : "Secret", reference->namespace,
                        reference->name);
}

const json_t *maker_named(struct maker *maker, const char *namespace, const char *secret)
{
    const struct reference reference = {text_or(namespace, maker->in->spec->namespace), secret, .config_map = false};
    return secret != NULL ? json_object_get(maker->in->named, reference_key(&maker->arena, &reference)) : NULL;
}

const json_t *maker_require(struct maker *maker, const char *path, const char *secret)
{
    const json_t *data = maker_named(maker, NULL, secret);
    if (data == NULL && !text_is_empty(secret))
        maker_warn(maker, "spec.%s: Secret %s does not exist", path, secret);
    return data;
}

const json_t *link_public(struct maker *maker, const struct link *link, const char *suffix)
{
    return link->refused ? NULL : maker_named(maker, link->namespace, name_of(&maker->arena, link->name, suffix));
}

void maker_warn(struct maker *maker, const char *format, ...)
{
    struct secrets_report *report = &maker->out.report;
    va_list args;
    va_start(args, format);
    names_add(&report->arena, &report->warnings, arena_vprintf(&report->arena, format, args));
    va_end(args);
}

void maker_fail(struct maker *maker, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    maker->failure = text_or(maker->failure, arena_vprintf(&maker->arena, format, args));
    va_end(args);
}

void maker_event(struct maker *maker, bool warning, const char *reason, const char *format, ...)
{
    struct secrets_report *report = &maker->out.report;
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(&report->arena, format, args);
    va_end(args);
    *LIST_ADD(&report->arena, report->events) =
        (struct secrets_event){.warning = warning, .reason = reason, .text = text};
}

void maker_retire(struct maker *maker, const char *suffix)
{
    struct secrets_report *report = &maker->out.report;
    if (json_object_get(maker->in->existing, maker_name(maker, suffix)) != NULL)
        names_add(&report->arena, &report->unused, name_of(&report->arena, maker->in->spec->name, suffix));
}

json_t *maker_add_credential(struct maker *maker, const struct link *link, const char *type)
{
    const struct spec *spec = maker->in->spec;
    json_t *object = render_object_new(spec, "Secret", link->credential, NULL);
    json_put(object, "metadata.namespace", json_string(link->namespace));
    json_put(object, "metadata.labels", json_pack("{ss ss}", LABEL_TYPE, type, LABEL_CLUSTER, link->name));
    if (!text_equal(link->namespace, spec->namespace))
        json_object_del(json_object_get(object, "metadata"), "ownerReferences");
    json_array_append_new(maker->out.secrets, object);
    return json_make_path(object, "data");
}

json_t *maker_add(struct maker *maker, const char *secret, const struct set_name *set)
{
    json_t *object = render_object_new(maker->in->spec, "Secret", secret, set);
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
    if (wall_ms > maker->in->wall_ms && wall_ms < maker->out.report.renew_at_ms)
        maker->out.report.renew_at_ms = wall_ms;
}
