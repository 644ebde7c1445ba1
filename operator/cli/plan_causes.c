/* Names the fields that cause a forecast's restarts and moves of data, by comparing the old spec with the new one. It
 * shows no value, since one may be secret. */
#include "crd/canonical.h"
#include "crd/names.h"
#include "operator/cli/plan.h"

#define ANNOTATION_FIELD(key) "metadata.annotations[" key "]"

struct comparison {
    struct arena *arena;
    const struct spec *old_spec, *new_spec;
    const struct group *old, *new;
    bool has_own_resources; /* The manifest sets the group's `resources`, which the spec has in its pod template. */
    names fields;
};

static void add_if(struct comparison *comparison, bool differs, const char *field)
{
    if (differs)
        names_add(comparison->arena, &comparison->fields, field);
}

static const char *in_group(const struct comparison *comparison, const char *field)
{
    return CONCAT(comparison->arena, comparison->new->path, ".", field);
}

static bool is_same(const json_t *old, const json_t *new)
{
    return old == new || json_equal(old, new);
}

/* Returns a list's items by their names, or NULL unless each has a name of its own. */
static json_t *by_name(const json_t *list)
{
    json_t *items = json_object();
    size_t index;
    json_t *item;
    json_array_foreach (list, index, item)
        json_object_set(items, json_text_of(item, "name"), item);
    if (list == NULL || (json_is_array(list) && json_object_size(items) == json_array_size(list)))
        return items;
    json_decref(items);
    return NULL;
}

static void compare(struct comparison *comparison, const char *path, json_t *old, json_t *new);

static void compare_members(struct comparison *comparison, const char *path, json_t *old, json_t *new, bool are_items)
{
    json_t *keys = json_object();
    json_object_update(keys, new);
    json_object_update(keys, old);
    const char *key;
    json_t *value;
    json_object_foreach (keys, key, value) {
        const char *inner =
            are_items ? CONCAT(comparison->arena, path, "[", key, "]") : CONCAT(comparison->arena, path, ".", key);
        compare(comparison, inner, json_object_get(old, key), json_object_get(new, key));
    }
    json_decref(keys);
}

static void compare(struct comparison *comparison, const char *path, json_t *old, json_t *new)
{
    if (is_same(old, new))
        return;
    int known = comparison->fields.count;
    json_t *old_items = by_name(old);
    json_t *new_items = by_name(new);
    /* A canonical template leaves out an engine container that has only its name. */
    bool is_whole_item =
        (old == NULL || new == NULL) && text_ends(path, "]") && !text_ends(path, "[" ENGINE_CONTAINER "]");
    if (old_items != NULL && new_items != NULL)
        compare_members(comparison, path, old_items, new_items, true);
    else if (!is_whole_item && (old == NULL || json_is_object(old)) && (new == NULL || json_is_object(new)))
        compare_members(comparison, path, old, new, false);
    if (comparison->fields.count == known && !text_ends(path, "[" ENGINE_CONTAINER "].name"))
        add_if(comparison, true, path);
    json_decref(old_items);
    json_decref(new_items);
}

static void compare_configs(struct comparison *comparison)
{
    json_t *old = json_reparse(comparison->old->config);
    json_t *new = json_reparse(comparison->new->config);
    canonical_config(old);
    canonical_config(new);
    compare(comparison, in_group(comparison, "config"), old, new);
    json_decref(old);
    json_decref(new);
}

static void compare_templates(struct comparison *comparison)
{
    json_t *old = json_reparse(comparison->old->pod_template);
    json_t *new = json_reparse(comparison->new->pod_template);
    canonical_template(old, comparison->old_spec->image);
    canonical_template(new, comparison->new_spec->image);
    compare(comparison, in_group(comparison, "podTemplate"), old, new);
    const char *engine = in_group(comparison, "podTemplate.spec.containers[" ENGINE_CONTAINER "].");
    EACH (field, comparison->fields) {
        if (comparison->has_own_resources && text_starts(*field, engine) &&
            text_starts(*field + strlen(engine), "resources"))
            *field = in_group(comparison, *field + strlen(engine));
    }
    json_decref(old);
    json_decref(new);
}

static bool have_same_names(const names *old, const names *new)
{
    bool same = old->count == new->count;
    EACH (name, *old)
        same &= names_have(new, *name);
    return same;
}

static void compare_cluster_fields(struct comparison *comparison)
{
    const struct spec *old = comparison->old_spec;
    const struct spec *new = comparison->new_spec;
    json_t *old_json = json_reparse(old->json);
    json_t *new_json = json_reparse(new->json);
    add_if(comparison, !text_equal(old->version_text, new->version_text), "spec.version");
    add_if(comparison, !is_same(json_at(old_json, "image"), json_at(new_json, "image")), "spec.image");
    add_if(comparison, old->security != new->security, "spec.security.enabled");
    add_if(comparison, old->security == new->security && old->http_tls != new->http_tls, "spec.http.tls");
    add_if(comparison, old->client_certificates != new->client_certificates, "spec.http.tls.client");
    add_if(comparison, old->remote_server != new->remote_server, "spec.remoteClusterServer.enabled");
    add_if(comparison, !is_same(json_at(old_json, "secureSettings"), json_at(new_json, "secureSettings")),
           "spec.secureSettings");
    for (enum monitor monitor = 0; monitor < MONITOR_COUNT; monitor++)
        add_if(comparison, link_is_set(&old->monitors[monitor]) != link_is_set(&new->monitors[monitor]),
               "spec.monitoring");
    add_if(comparison, !text_equal(old->restart_trigger, new->restart_trigger) && new->restart_trigger != NULL,
           ANNOTATION_FIELD(ANNOTATION_RESTART_TRIGGER));
    add_if(comparison, !have_same_names(&old->node_labels, &new->node_labels),
           ANNOTATION_FIELD(ANNOTATION_DOWNWARD_LABELS));
    add_if(comparison, !have_same_names(&old->suspended, &new->suspended), ANNOTATION_FIELD(ANNOTATION_SUSPEND));
    add_if(comparison, !text_equal(old->rebootstrap, new->rebootstrap), ANNOTATION_FIELD(ANNOTATION_REBOOTSTRAP));
    json_decref(old_json);
    json_decref(new_json);
}

static void find_restart_causes(struct comparison *comparison)
{
    const struct group *old = comparison->old;
    const struct group *new = comparison->new;
    compare_cluster_fields(comparison);
    bool has_other_zones =
        old->spreads_over_zones != new->spreads_over_zones || !have_same_names(&old->zones, &new->zones);
    if (has_other_zones || !text_equal(comparison->old_spec->zone_key, comparison->new_spec->zone_key))
        add_if(comparison, true,
               has_other_zones ? in_group(comparison, "zoneAwareness") : "spec.nodeSets[].zoneAwareness");
    compare_configs(comparison);
    compare_templates(comparison);
}

static void compare_claims(struct comparison *comparison)
{
    json_t *claims[] = {json_object(), json_object()};
    const struct group *groups[] = {comparison->old, comparison->new};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        EACH (claim, groups[i]->claims) {
            json_t *template = json_reparse(claim->json);
            json_object_del(template, "metadata");
            json_put(template, "spec.resources.requests.storage", json_integer(claim->written_bytes));
            json_object_set_new(claims[i], claim->name, template);
        }
    }
    compare_members(comparison, in_group(comparison, "volumeClaimTemplates"), claims[0], claims[1], true);
    json_decref(claims[0]);
    json_decref(claims[1]);
}

/* Adds the causes of a restart that have this text in their paths. */
static void add_restart_causes(struct comparison *comparison, const char *text)
{
    struct comparison restart = *comparison;
    restart.fields = (names){0};
    find_restart_causes(&restart);
    EACH (field, restart.fields)
        add_if(comparison, strstr(*field, text) != NULL, *field);
}

static bool has_item(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (text_equal(json_string_value(json_array_get(list, i)), text))
            return true;
    }
    return false;
}

static void find_move_causes(struct comparison *comparison, bool grows_in_place)
{
    const struct group *old = comparison->old;
    const struct group *new = comparison->new;
    if (group_scales(new))
        add_if(comparison, !group_scales(old) || new->scale.max < old->scale.max, in_group(comparison, "scale.max"));
    else
        add_if(comparison, group_scales(old) || new->count < old->count, in_group(comparison, "count"));
    add_if(comparison, old->first_ordinal != new->first_ordinal, in_group(comparison, "ordinals.start"));
    add_if(comparison, old->deployment != new->deployment, in_group(comparison, "workload"));
    if (!grows_in_place)
        compare_claims(comparison);
    if (layout_of(old->storage_shape) != layout_of(new->storage_shape)) {
        add_restart_causes(comparison, ".volume");
        add_restart_causes(comparison, "config.path.data");
    }
    if ((old->roles & ~new->roles) != 0)
        add_restart_causes(comparison, "config.node.roles");
    /* Shards leave a pod before it restarts if its volume would not survive, or if they must stay online. */
    if (comparison->fields.count == 0)
        find_restart_causes(comparison);
}

static const struct group *find_group(const struct spec *spec, const char *name)
{
    EACH (group, spec->groups) {
        if (text_equal(group->name, name))
            return group;
    }
    return NULL;
}

/* A hibernating cluster has no pods, so its claims tell which group a pod is of. */
static names groups_of(struct arena *arena, const struct view *view, const json_t *pods)
{
    names groups = {0};
    EACH (pod, view->pods) {
        if (has_item(pods, (*pod)->name))
            names_add(arena, &groups, (*pod)->group);
    }
    EACH (claim, view->claims) {
        if (view->pods.count == 0 && has_item(pods, (*claim)->pod))
            names_add(arena, &groups, (*claim)->group);
    }
    names_remove(&groups, NULL);
    return groups;
}

static bool is_to_be_replaced(const struct view *view, const char *group)
{
    EACH (request, view->spec->replacements) {
        EACH (pod, view->pods) {
            if (text_equal((*pod)->group, group) && text_equal((*pod)->name, request->pod) &&
                text_equal((*pod)->uid, request->uid))
                return true;
        }
        EACH (claim, view->claims) {
            if (text_equal((*claim)->group, group) && text_equal((*claim)->uid, request->uid))
                return true;
        }
    }
    return false;
}

static bool grows_claims(const struct view *view, const char *group, const json_t *report)
{
    EACH (claim, view->claims) {
        if (text_equal((*claim)->group, group) && has_item(json_at(report, "data.claimsGrown"), (*claim)->name))
            return true;
    }
    return false;
}

static names find_causes(struct arena *arena, const struct spec *old, const struct view *view, const json_t *manifest,
                         const char *group, const json_t *report, bool moves)
{
    const json_t *node_set = json_find(json_at(manifest, "spec.nodeSets"), "name", group);
    struct comparison comparison = {arena,
                                    old,
                                    view->spec,
                                    find_group(old, group),
                                    find_group(view->spec, group),
                                    .has_own_resources = json_at(node_set, "resources") != NULL};
    add_if(&comparison, moves && view->spec->move_to != NULL, ANNOTATION_FIELD(ANNOTATION_MOVE_TO));
    add_if(&comparison, is_to_be_replaced(view, group), ANNOTATION_FIELD(ANNOTATION_REPLACE));
    add_if(&comparison, comparison.old != NULL && comparison.new == NULL, "spec.nodeSets");
    if (comparison.old != NULL && comparison.new != NULL &&moves)
        find_move_causes(&comparison, grows_claims(view, group, report));
    else if (comparison.old != NULL && comparison.new != NULL)
        find_restart_causes(&comparison);
    return comparison.fields;
}

static int count_masters(const struct spec *spec)
{
    int masters = 0;
    EACH (group, spec->groups)
        masters += (group->roles & ROLE_MASTER) != 0 ? group->count : 0;
    return masters;
}

void plan_add_causes(const struct spec *old, const struct view *view, const json_t *manifest, json_t *report)
{
    static const struct {
        const char *effect, *pods;
    } effects[] = {{"restart", "pods.restarted"}, {"move", "data.drained"}};
    json_t *causes = json_array();
    json_object_set_new(report, "causes", causes);
    if (old == NULL || !old->valid || !view->spec->valid)
        return;
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(effects); i++) {
        names groups = groups_of(&arena, view, json_at(report, effects[i].pods));
        EACH (group, groups) {
            names fields =
                find_causes(&arena, old, view, manifest, *group, report, text_equal(effects[i].effect, "move"));
            json_array_append_new(causes, json_pack("{so ss so}", "group", json_of_text(*group), "effect",
                                                    effects[i].effect, "fields", json_of_names(&fields)));
        }
    }
    int before = count_masters(old);
    int after = count_masters(view->spec);
    if (before >= 3 && after < 3)
        json_array_append_new(
            json_at(report, "warnings"),
            json_sprintf("The cluster goes from %d master nodes to %d, and loses its fault tolerance: "
                         "it can then be down whenever one master fails or restarts",
                         before, after));
    arena_free(&arena);
}
