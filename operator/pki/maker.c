#include "operator/pki/maker.h"

#include "base/encode.h"
#include "operator/pki/limits.h"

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

static const json_t *find_named(struct maker *maker, const char *namespace, const char *secret)
{
    const struct reference reference = {text_or(namespace, maker->in->spec->namespace), secret, .config_map = false};
    return secret != NULL ? json_object_get(maker->in->named, reference_key(&maker->arena, &reference)) : NULL;
}

const json_t *maker_named(struct maker *maker, const char *namespace, const char *secret)
{
    const json_t *data = find_named(maker, namespace, secret);
    return json_is_null(data) ? NULL : data;
}

bool maker_is_unread(struct maker *maker, const char *secret)
{
    return json_is_null(find_named(maker, NULL, secret));
}

void maker_warn_unread(struct maker *maker, const char *path, const char *kind, const char *name)
{
    if (!names_have(&maker->unread_paths, path))
        maker_warn(maker,
                   "spec.%s: %s %s and those after it are not read, because the Secrets and ConfigMaps that this "
                   "resource names have more than %d MiB in all. What was last read from them stays in effect",
                   path, kind, name, NAMED_BYTES_MAX >> 20);
    names_add(&maker->arena, &maker->unread_paths, path);
}

const json_t *maker_require(struct maker *maker, const char *path, const char *secret)
{
    const json_t *data = maker_named(maker, NULL, secret);
    if (maker_is_unread(maker, secret))
        maker_warn_unread(maker, path, "Secret", secret);
    else if (data == NULL && !text_is_empty(secret))
        maker_warn(maker, "spec.%s: Secret %s does not exist", path, secret);
    return data;
}

/* Returns true if a field outside spec.auth and spec.monitoring names the Secret, and so may read any of its keys. */
static bool has_another_use(const struct maker *maker, const char *secret)
{
    return json_find(json_object_get(maker->user, "secureSettings"), "secretName", secret) != NULL ||
           text_equal(json_text_at(maker->user, "http.tls.certificate.secretName"), secret) ||
           text_equal(json_text_at(maker->user, "transport.tls.certificate.secretName"), secret);
}

static const char *hint_for_key(const char *key)
{
    if (text_equal(key, KEY_ROLES))
        return ". It counts only in a Secret under spec.auth.roles";
    if (text_equal(key, KEY_USERS) || text_equal(key, KEY_USERS_ROLES))
        return ". It counts only in a Secret under spec.auth.fileRealm that has no username and password";
    return "";
}

void maker_warn_of_other_keys(struct maker *maker, const char *path, const char *secret, const char *read)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)maker_named(maker, NULL, secret), key, value) {
        if (json_string_length(value) == 0 || strstr(read, CONCAT(&maker->arena, " ", key, " ")) != NULL)
            continue;
        if (!has_another_use(maker, secret))
            maker_warn(maker, "spec.%s: the key %s of Secret %s is ignored%s", path, key, secret, hint_for_key(key));
        return;
    }
}

size_t maker_data_bytes(const json_t *data)
{
    size_t bytes = 0;
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)data, key, value) {
        const char *text = json_string_value(value);
        size_t length = json_string_length(value);
        while (length > 0 && text[length - 1] == '=')
            length--;
        bytes += length * 3 / 4;
    }
    return bytes;
}

const json_t *link_public(struct maker *maker, const struct link *link, const char *suffix)
{
    return link->refused ? NULL : maker_named(maker, link->namespace, name_of(&maker->arena, link->name, suffix));
}

void maker_warn(struct maker *maker, const char *format, ...)
{
    struct secrets_report *report = &maker->out.report;
    if (report->warnings.count >= WARNINGS_MAX) {
        names_add(&report->arena, &report->warnings, "There are more warnings about this resource's Secrets");
        return;
    }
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
