/* Tells a live plan's reader which references into other namespaces lack the consent of the resource that they name. */
#include "budget/tasks/tenants.h"
#include "crd/names.h"
#include "crd/read.h"
#include "operator/cli/plan.h"

static void add_once(json_t *sentences, const char *sentence)
{
    size_t index;
    json_t *item;
    json_array_foreach (sentences, index, item) {
        if (text_equal(json_string_value(item), sentence))
            return;
    }
    json_array_append_new(sentences, json_of_text(sentence));
}

/* Consent that the same files give counts, and so does the live annotation where they have none, as an apply keeps it.
 */
static void check_link(struct client *client, const struct manifests *applied, const struct spec *guest,
                       const struct link *link, json_t *report)
{
    struct error err;
    const struct spec *written = manifests_find(applied, link->namespace, link->name);
    bool is_written = written != NULL && written->allowed_namespaces.count > 0;
    json_t *resource = is_written ? NULL : client_get(client, KIND_RESOURCE, link->namespace, link->name, &err);
    struct spec *stored = resource != NULL ? spec_read(resource) : NULL;
    const char *host = arena_printf(&client->arena, "Elasticsearch %s/%s", link->namespace, link->name);

    if (!is_written && resource == NULL && client->status != HTTP_NOT_FOUND)
        add_once(
            json_at(report, "assumptions"),
            arena_printf(&client->arena, "%s allows references from this namespace, since it could not be read", host));
    else if (!tenants_allow(is_written ? written : stored, guest->namespace))
        add_once(
            json_at(report, "lacksConsent"),
            arena_printf(&client->arena,
                         "The reference to %s has no effect until that %s %s in its annotation " ANNOTATION_ALLOW_REFS,
                         host, written == NULL && stored == NULL ? "exists and lists" : "lists", guest->namespace));
    spec_free(stored);
    json_decref(resource);
}

void plan_check_consent(struct client *client, const struct manifests *applied, struct spec *spec, json_t *report)
{
    json_object_set_new(report, "lacksConsent", json_array());
    link_list links = tenants_links(&client->arena, spec);
    EACH (link, links) {
        if (!text_equal((*link)->namespace, spec->namespace))
            check_link(client, applied, spec, *link, report);
    }
}
