/* Looks in the live cluster for what an edit needs and the forecast takes for granted. */
#include "crd/names.h"
#include "crd/read.h"
#include "operator/cli/plan.h"
#include "operator/kube/lease.h"
#include "operator/reconcile/tasks/service_change.h"
#include "operator/reconcile/write/actions.h"
#include "operator/render/render.h"

struct check {
    struct client *client;
    struct arena *arena;
    const struct manifests *applied; /* An apply creates all the objects in these files. */
    const struct spec *spec;
    json_t *report;
    names seen;
    bool has_blocked, has_unread_objects;
};

static void warn(struct check *check, const char *sentence)
{
    json_array_append_new(json_at(check->report, "warnings"), json_of_text(sentence));
}

/* The first problem becomes the blocker, since the change would not get as far as the forecast's. The others are listed
 * as warnings. */
static void block(struct check *check, const char *reason, const char *message)
{
    if (check->has_blocked || text_equal(json_text_of(check->report, "outcome"), "invalid")) {
        warn(check, message);
        return;
    }
    if (json_at(check->report, "blocker") != NULL)
        warn(check, json_text_at(check->report, "blocker.message"));
    check->has_blocked = true;
    json_put(check->report, "outcome", json_string("blocked"));
    json_put(check->report, "blocker", json_pack("{ss so}", "reason", reason, "message", json_of_text(message)));
}

static void assume(struct check *check, const char *sentence)
{
    json_array_append_new(json_at(check->report, "assumptions"), json_of_text(sentence));
}

/* Returns the items of a list, which the caller releases with json_decref(), or NULL. */
static json_t *list_items(struct check *check, const char *path)
{
    struct error ignored;
    json_t *list = client_call(check->client, kube_get(path), &ignored);
    json_t *items = json_incref(json_object_get(list, "items"));
    json_decref(list);
    return items;
}

static void check_installation(struct check *check)
{
    struct error ignored;
    json_decref(client_call(check->client, kube_get("/apis/" API_VERSION), &ignored));
    if (check->client->status == HTTP_NOT_FOUND) {
        block(check, "NotInstalled", "Drover is not installed: this Kubernetes cluster has no kind Elasticsearch");
        return;
    }
    json_t *leases = list_items(check, "/apis/coordination.k8s.io/v1/leases?fieldSelector=metadata.name%3D" LEASE_NAME);
    bool is_held = false;
    size_t index;
    json_t *lease;
    json_array_foreach (leases, index, lease)
        is_held |= !text_is_empty(json_text_of(json_at(lease, "metadata.annotations"), ANNOTATION_SHARES));
    if (leases == NULL)
        assume(check, "Drover is running, since its Lease could not be read");
    else if (!is_held)
        block(check, "NotInstalled",
              "Drover is not installed, or is not running: nothing holds a Lease named " LEASE_NAME
              " in any namespace");
    json_decref(leases);
}

/* A Certificate, SealedSecret or ExternalSecret counts as the Secret that its controller makes from it, and a cluster
 * as every object whose name starts as its own do. */
static bool is_in_files(const struct check *check, const char *kind, const char *name)
{
    EACH (spec, check->applied->specs) {
        if (text_starts(name, name_of(check->arena, (*spec)->name, "")))
            return true;
    }
    size_t index;
    json_t *object;
    json_array_foreach (check->applied->others, index, object) {
        bool is_certificate = text_equal(json_text_of(object, "kind"), "Certificate");
        const char *made = text_or(json_text_at(object, is_certificate ? "spec.secretName" : "spec.target.name"),
                                   json_text_at(object, "metadata.name"));
        if (text_equal(made, name) && text_ends(is_certificate ? "Secret" : json_text_of(object, "kind"), kind) &&
            text_equal(text_or(json_text_at(object, "metadata.namespace"), check->spec->namespace),
                       check->spec->namespace))
            return true;
    }
    return false;
}

static void check_object(struct check *check, enum kind kind, const char *name)
{
    struct error ignored;
    const char *what = name != NULL ? CONCAT(check->arena, kind_name(kind), " ", name) : NULL;
    if (what == NULL || names_have(&check->seen, what) || is_in_files(check, kind_name(kind), name))
        return;
    names_add(check->arena, &check->seen, what);
    json_t *object = client_get(check->client, kind, check->spec->namespace, name, &ignored);
    if (check->client->status == HTTP_NOT_FOUND)
        block(check, "ObjectMissing",
              arena_printf(check->arena, "%s does not exist in namespace %s. Create it first, or correct its name",
                           what, check->spec->namespace));
    else if (object == NULL)
        check->has_unread_objects = true;
    json_decref(object);
}

static void check_template_sources(struct check *check, json_t *value)
{
    size_t index;
    const char *key;
    json_t *item;
    json_array_foreach (value, index, item)
        check_template_sources(check, item);
    json_object_foreach (value, key, item) {
        bool is_secret = text_equal(key, "secret") || text_equal(key, "secretRef") || text_equal(key, "secretKeyRef");
        const char *name = text_or(json_text_of(item, "secretName"), json_text_of(item, "name"));
        if (!is_secret && !text_starts(key, "configMap"))
            check_template_sources(check, item);
        else if (!json_true_at(item, "optional"))
            check_object(check, is_secret ? KIND_SECRET : KIND_CONFIGMAP, name);
    }
}

static void check_objects(struct check *check)
{
    EACH (reference, check->spec->references) {
        if (reference->written && text_equal(reference->namespace, check->spec->namespace))
            check_object(check, reference->config_map ? KIND_CONFIGMAP : KIND_SECRET, reference->name);
    }
    EACH (group, check->spec->groups) {
        json_t *template = json_reparse(group->pod_template);
        /* That driver makes Secrets only once a pod has mounted its volume. */
        if (group->count > 0 && strstr(group->pod_template, "\"secretProviderClass\"") == NULL)
            check_template_sources(check, template);
        json_decref(template);
    }
    if (check->has_unread_objects)
        assume(check, "The Secrets that the manifest names exist, since some could not be read");
}

/* `class` is NULL for the default one. */
static bool has_class(const json_t *classes, const char *class)
{
    size_t index;
    json_t *item;
    json_array_foreach (classes, index, item) {
        const json_t *annotations = json_at(item, "metadata.annotations");
        const char *is_default = text_or(json_text_of(annotations, "storageclass.kubernetes.io/is-default-class"),
                                         json_text_of(annotations, "storageclass.beta.kubernetes.io/is-default-class"));
        if (class != NULL ? text_equal(json_text_at(item, "metadata.name"), class) &&
                                text_equal(text_or(json_text_of(item, "kind"), "StorageClass"), "StorageClass")
                          : text_equal(is_default, "true"))
            return true;
    }
    return false;
}

/* Volumes that an administrator has made need no StorageClass object. */
static bool has_volume_of_class(const json_t *volumes_or_claims, const char *class, const char *phase)
{
    size_t index;
    json_t *item;
    json_array_foreach (volumes_or_claims, index, item) {
        bool is_of_class = text_equal(text_or(json_text_at(item, "spec.storageClassName"), ""), text_or(class, ""));
        if (text_equal(json_text_of(item, "kind"), "PersistentVolume")
                ? is_of_class
                : text_equal(json_text_at(item, "status.phase"), phase) &&
                      (is_of_class || (class == NULL && text_equal(phase, "Bound"))))
            return true;
    }
    return false;
}

/* Those that the user has made beforehand have no labels, so they are known by their names. */
static json_t *own_claims(struct check *check)
{
    struct error ignored;
    json_t *claims = client_list(check->client, KIND_CLAIM, check->spec->namespace, NULL, &ignored);
    const char *infix = CONCAT(check->arena, "-", check->spec->name, "-es-");
    for (size_t i = json_array_size(claims); i > 0; i--) {
        if (strstr(text_or(json_text_at(json_array_get(claims, i - 1), "metadata.name"), ""), infix) == NULL)
            json_array_remove(claims, i - 1);
    }
    return claims;
}

static void check_class(struct check *check, const json_t *classes, const struct group *group, const char *class)
{
    const char *what = class != NULL ? CONCAT(check->arena, "StorageClass ", class) : "A default StorageClass";
    if (text_equal(class, "") || names_have(&check->seen, what) || has_class(classes, class) ||
        has_class(check->applied->others, class) || has_volume_of_class(check->applied->others, class, "Available"))
        return;
    names_add(check->arena, &check->seen, what);
    json_t *claims = own_claims(check);
    json_t *volumes = list_items(check, "/api/v1/persistentvolumes");
    names known = {0};
    for (size_t i = 0; i < json_array_size(classes); i++)
        names_add(check->arena, &known, json_text_at(json_array_get(classes, i), "metadata.name"));
    const char *message = arena_printf(
        check->arena, "%s does not exist, so the claims of group %s would get no volumes%s. The classes are: %s", what,
        group->name, volumes == NULL ? ", unless you have made those yourself" : "",
        known.count > 0 ? names_join(check->arena, &known, ", ") : "none");
    bool is_served = has_volume_of_class(claims, class, "Bound") || has_volume_of_class(volumes, class, "Available");
    if (!is_served && volumes != NULL)
        block(check, "StorageClassMissing", message);
    else if (!is_served)
        warn(check, message);
    json_decref(claims);
    json_decref(volumes);
}

static void check_classes(struct check *check)
{
    json_t *classes = list_items(check, "/apis/storage.k8s.io/v1/storageclasses");
    if (classes == NULL && json_array_size(json_at(check->report, "pods.added")) > 0)
        assume(check, "The storage classes exist, since they could not be read");
    EACH (group, check->spec->groups) {
        for (int i = 0; classes != NULL && group->count > 0 && i < group->claims.count; i++) {
            json_t *claim = json_reparse(group->claims.items[i].json);
            const char *old_spelling =
                json_text_of(json_at(claim, "metadata.annotations"), "volume.beta.kubernetes.io/storage-class");
            check_class(check, classes, group, text_or(old_spelling, json_text_at(claim, "spec.storageClassName")));
            json_decref(claim);
        }
    }
    json_decref(classes);
}

/* A dry run allocates no node port, and so does not check its range. */
static void check_node_ports(struct check *check, const json_t *service)
{
    enum { USUAL_FIRST = 30000, USUAL_LAST = 32767 };
    size_t index;
    json_t *port;
    json_array_foreach (json_at(service, "spec.ports"), index, port) {
        int64_t number = json_int_at(port, "nodePort", 0);
        const char *message =
            CONCAT(check->arena, "Service ", json_text_at(service, "metadata.name"), " has the nodePort ",
                   decimal_format(number).text, ", and Kubernetes allows 30000 to 32767 by default");
        if (number < 0 || number > UINT16_MAX)
            block(check, "ServiceRefused", message);
        else if (number != 0 && (number < USUAL_FIRST || number > USUAL_LAST))
            warn(check, message);
    }
}

/* The API server checks the name last, so a dry run that finds it taken has passed. */
static void check_service(struct check *check, const json_t *service)
{
    struct error err;
    const char *name = json_text_at(service, "metadata.name");
    json_t *live = client_get(check->client, KIND_SERVICE, check->spec->namespace, name, &err);
    json_t *trial = service_for_trial(json_at(live, "spec"), service);
    check_node_ports(check, trial);
    json_object_del(json_at(trial, "metadata"), "ownerReferences");
    struct action action = actions_service_trial(check->arena, check->spec->namespace, trial);
    json_t *accepted = client_call(check->client, action.request, &err);
    int status = check->client->status;
    bool has_passed =
        accepted != NULL || status == HTTP_CONFLICT || (live != NULL && actions_trial_can_wait(status, err.message));
    if (!has_passed && http_is_refusal(status) && strstr(err.message, "cannot create resource") == NULL)
        block(check, "ServiceRefused",
              arena_printf(check->arena, "The API server would refuse Service %s: %s", name, err.message));
    else if (!has_passed)
        assume(check, CONCAT(check->arena, "The API server takes Service ", name, ", since no dry run was possible"));
    json_decref(accepted);
    json_decref(trial);
    json_decref(live);
}

static void check_services(struct check *check)
{
    static const struct {
        const char *template, *suffix;
    } templates[] = {{"http.service", SUFFIX_HTTP_SERVICE},
                     {"transport.service", SUFFIX_TRANSPORT_SERVICE},
                     {"remoteClusterServer.service", SUFFIX_REMOTE_SERVICE}};
    struct error ignored;
    json_t *user = json_reparse(check->spec->json);
    json_t *stored = client_get(check->client, KIND_RESOURCE, check->spec->namespace, check->spec->name, &ignored);
    struct spec *old = stored != NULL ? spec_read(stored) : NULL;
    json_t *before = old != NULL && old->valid ? json_reparse(old->json) : NULL;
    json_t *services = render_services(check->spec, &(set_names){0});
    size_t index;
    json_t *service;
    json_array_foreach (services, index, service) {
        for (size_t i = 0; i < COUNT_OF(templates); i++) {
            if (json_object_size(json_at(user, templates[i].template)) > 0 &&
                !json_equal(json_at(user, templates[i].template), json_at(before, templates[i].template)) &&
                text_equal(json_text_at(service, "metadata.name"),
                           name_of(check->arena, check->spec->name, templates[i].suffix)))
                check_service(check, service);
        }
    }
    json_decref(services);
    json_decref(before);
    spec_free(old);
    json_decref(stored);
    json_decref(user);
}

void plan_check_prerequisites(struct client *client, const struct manifests *applied, const struct spec *spec,
                              bool dry_run, json_t *report)
{
    struct check check = {client, &client->arena, applied, spec, report, .seen = {0}};
    check_installation(&check);
    check_objects(&check);
    check_classes(&check);
    if (dry_run)
        check_services(&check);
}
