/* spec.auth and spec.secureSettings: the user's Secrets, whose content is read only once the cluster runs. */
#include "crd/parts.h"

#include <string.h>

enum { REFERENCES_MAX = 200 };

static const struct shape_rule rules[] = {
    {"auth", SHAPE_OBJECT},
    {"auth.roles", SHAPE_OBJECT_LIST},
    {"auth.fileRealm", SHAPE_OBJECT_LIST},
    {"auth.disableElasticUser", SHAPE_BOOLEAN},
    {"secureSettings", SHAPE_OBJECT_LIST},
    {"secureSettings[].secretName", SHAPE_NAME},
    {"secureSettings[].entries", SHAPE_OBJECT_LIST},
    {"secureSettings[].entries[].key", SHAPE_NAME},
    {"secureSettings[].entries[].path", SHAPE_TEXT},
};

void reference_add(struct reader *reader, struct field field, struct reference reference)
{
    struct spec *spec = reader->spec;
    EACH (known, spec->references) {
        if (text_equal(known->name, reference.name) && text_equal(known->namespace, reference.namespace) &&
            known->config_map == reference.config_map) {
            known->written |= reference.written;
            return;
        }
    }
    if (spec->references.count == REFERENCES_MAX)
        field_error(reader, field, "is one too many: a resource may depend on %d Secrets and ConfigMaps",
                    REFERENCES_MAX);
    else
        *LIST_ADD(&spec->arena, spec->references) = reference;
}

const char *reference_read(struct reader *reader, struct field field, bool config_map)
{
    if (!field_expect(reader, field, SHAPE_TEXT) || !field_is_set(field.value))
        return NULL;
    const char *name = arena_string(&reader->spec->arena, json_string_value(field.value));
    if (field_is_dns_name(name))
        reference_add(reader, field, (struct reference){reader->spec->namespace, name, config_map, .written = true});
    else
        field_error(reader, field, "must be an object's name: lower-case letters, digits, dashes and dots");
    return name;
}

static void read_secret_name(struct reader *reader, struct field field, const void *context)
{
    (void)context;
    reference_read(reader, field, false);
}

static void check_entries(struct reader *reader, struct field entries, const void *context)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._";
    (void)context;
    if (json_is_array(entries.value) && json_array_size(entries.value) == 0)
        field_error(reader, entries, "must not be empty. Leave it out to take every key");
    for (size_t i = 0; i < json_array_size(entries.value); i++) {
        struct field entry = field_item(reader, entries, i);
        struct field name =
            field_key(reader, entry, field_is_set(json_object_get(entry.value, "path")) ? "path" : "key");
        const char *text = text_or(json_string_value(name.value), "x");
        if (text[strspn(text, allowed)] != '\0' || *text == '.' || *text == '-' || strlen(text) > 253)
            field_error(reader, name, "must be a setting's name, such as s3.client.default.access_key");
    }
}

void access_read(struct reader *reader, struct field root)
{
    struct spec *spec = reader->spec;
    field_expect_all(reader, root, rules, COUNT_OF(rules));
    field_each(reader, root, "secureSettings[].secretName", read_secret_name, NULL);
    field_each(reader, root, "secureSettings[].entries", check_entries, NULL);
    spec->secure_settings = json_array_size(json_object_get(root.value, "secureSettings")) > 0;

    struct field auth = field_key(reader, root, "auth");
    if (!spec->security) {
        field_warn_if_set(reader, auth, NO_SECURITY);
    } else {
        field_each(reader, auth, "fileRealm[].secretName", read_secret_name, NULL);
        field_each(reader, auth, "roles[].secretName", read_secret_name, NULL);
    }
}
