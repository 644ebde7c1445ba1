/* spec.nodeSets, or spec.nodes as v1alpha1 calls it. */
#include "crd/canonical.h"
#include "crd/names.h"
#include "crd/parts.h"
#include "crd/settings_check.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { GROUP_NAME_MAX = 23 };

static const struct shape_rule group_rules[] = {
    {"count", SHAPE_COUNT},          {"nodeCount", SHAPE_COUNT}, {"ordinals", SHAPE_OBJECT},
    {"ordinals.start", SHAPE_COUNT}, {"workload", SHAPE_TEXT},   {"zoneAwareness", SHAPE_OBJECT},
};

static void read_count(struct reader *reader, struct field node_set, struct group *group)
{
    struct field count = field_key(reader, node_set, "count");
    struct field old_spelling = field_key(reader, node_set, "nodeCount");
    if (count.value == NULL)
        count = old_spelling;
    else if (old_spelling.value != NULL)
        field_error(reader, old_spelling, "is another name for count: set only one of them");

    group->count_left_out = count.value == NULL;
    json_int_t wanted = json_integer_value(count.value);
    if (wanted > GROUP_COUNT_MAX)
        field_error(reader, count, "must be %d at most", GROUP_COUNT_MAX);
    group->count = wanted > GROUP_COUNT_MAX ? GROUP_COUNT_MAX : (int)(wanted < 0 ? 0 : wanted);

    struct field start = field_at(reader, node_set, "ordinals.start");
    json_int_t first = json_integer_value(start.value);
    if (first > UNLIMITED)
        field_error(reader, start, "must be %d at most", UNLIMITED);
    else if (first > 0)
        group->first_ordinal = (int)first;
}

static int largest_count(const struct group *group)
{
    return group_scales(group) ? group->scale.max : group->count;
}

static void check_name_is_free(struct reader *reader, struct field name, const struct group *group, const char *set)
{
    static const char *const taken[] = {SUFFIX_HTTP_SERVICE, SUFFIX_INTERNAL_HTTP_SERVICE, SUFFIX_TRANSPORT_SERVICE,
                                        SUFFIX_DISCOVERY_SERVICE, SUFFIX_REMOTE_SERVICE};
    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        if (strcasecmp(group->name, taken[i]) == 0)
            field_error(reader, name, "\"%s\" is taken: %s is one of the cluster's own Services", group->name, set);
    }
    EACH (other, reader->spec->groups) {
        if (text_equal(other->name, group->name))
            field_error(reader, name, "\"%s\" is the name of another group too", group->name);
        else if (strcasecmp(other->name, group->name) == 0)
            field_error(reader, name, "\"%s\" and \"%s\" would share the StatefulSet %s", other->name, group->name,
                        set);
    }
}

static void read_name(struct reader *reader, struct field name, struct group *group)
{
    struct spec *spec = reader->spec;
    group->name = arena_string(&spec->arena, text_or(json_string_value(name.value), ""));
    if (!field_expect(reader, name, SHAPE_NAME))
        return;
    if (strlen(group->name) > GROUP_NAME_MAX) {
        field_error(reader, name, "has %zu characters; the limit is %d", strlen(group->name), GROUP_NAME_MAX);
        return;
    }
    const char *set = name_of_set(&reader->scratch, spec->name, group->name);
    if (!field_is_dns_label(set + strlen(set) - strlen(group->name)))
        field_error(reader, name, "must be letters, digits and inner dashes, because it ends the name of a Service");
    check_name_is_free(reader, name, group, set);

    int digits = snprintf(NULL, 0, "%d", group->first_ordinal + largest_count(group));
    if (strlen(set) + (size_t)digits > SET_NAME_MAX)
        field_error(reader, name,
                    "makes the StatefulSet name %.70s, of %zu characters; at this count the limit is %d. Shorten "
                    "the group's name or the cluster's",
                    set, strlen(set), SET_NAME_MAX - digits);
}

static uint64_t mix_text(uint64_t hash, const char *tag, const char *text)
{
    return text_is_empty(text) ? hash : hash_text(hash_text(hash, tag), text);
}

static uint64_t mix_object(uint64_t hash, const char *tag, const json_t *object)
{
    return json_object_size(object) == 0 ? hash : json_hash(hash_text(hash, tag), object);
}

static uint64_t mix_set(uint64_t hash, const char *tag, const names *list)
{
    uint64_t sum = 0;
    EACH (name, *list)
        sum += hash_text(HASH_START, *name);
    return list->count == 0 ? hash : hash_number(hash_text(hash, tag), sum);
}

/* A stored format. An input leaves no trace while it is unset, so a new one goes at the end under a new tag and
 * changes no existing revision. */
static uint64_t revision_of(const struct spec *spec, const struct group *group, const char *written_image,
                            const json_t *config, const json_t *pod_template)
{
    json_t *claims = json_object();
    EACH (claim, group->claims)
        json_object_set_new(claims, claim->name, json_true());

    uint64_t hash = mix_text(HASH_START, "version", spec->version_text);
    hash = mix_text(hash, "image", written_image);
    hash = mix_text(hash, "distribution", spec->distribution == DISTRIBUTION_OPENSEARCH ? "opensearch" : NULL);
    hash = mix_text(hash, "security", spec->security ? NULL : "off");
    hash = mix_text(hash, "http-tls", spec->http_tls ? NULL : "off");
    hash = mix_object(hash, "config", config);
    hash = mix_object(hash, "pod-template", pod_template);
    hash = mix_object(hash, "claims", claims);
    hash = mix_text(hash, "restart-trigger", spec->restart_trigger);
    hash = mix_text(hash, "zone-key", spec->zone_key);
    hash = mix_text(hash, "zone-spread", group->spreads_over_zones ? "on" : NULL);
    hash = mix_set(hash, "zones", &group->zones);
    hash = mix_set(hash, "node-labels", &spec->node_labels);
    hash = mix_text(hash, "workload", group->deployment ? "Deployment" : NULL);
    hash = mix_text(hash, "client-certificates", spec->client_certificates ? "on" : NULL);
    hash = mix_text(hash, "remote-server", spec->remote_server ? "on" : NULL);
    hash = mix_text(hash, "secure-settings", spec->secure_settings ? "on" : NULL);
    hash = mix_text(hash, "metrics", link_is_set(&spec->monitors[MONITOR_METRICS]) ? "on" : NULL);
    hash = mix_text(hash, "logs", link_is_set(&spec->monitors[MONITOR_LOGS]) ? "on" : NULL);
    json_decref(claims);
    return hash != 0 ? hash : 1;
}

void spec_mix_secrets(struct spec *spec, uint64_t digest)
{
    EACH (group, spec->groups)
        group->revision = digest != 0 ? hash_number(group->written_revision, digest) | 1 : group->written_revision;
}

void spec_take_as_new(struct spec *spec)
{
    EACH (group, spec->groups) {
        EACH (finding, spec->findings) {
            if (!text_equal(finding->path, group->path) || !text_equal(finding->message, group->misplaced_data))
                continue;
            finding->severity = SEVERITY_ERROR;
            spec->valid = false;
        }
    }
}

static void read_workload(struct reader *reader, struct field node_set, struct group *group)
{
    struct field workload = field_key(reader, node_set, "workload");
    struct field claims = field_key(reader, node_set, "volumeClaimTemplates");
    const char *kind = json_string_value(workload.value);
    group->deployment = text_equal(kind, "Deployment");
    if (!group->deployment && !text_equal(kind, "StatefulSet") && !text_is_empty(kind))
        field_error(reader, workload, "must be StatefulSet or Deployment");
    if (group->deployment && roles_keep_state(group->roles))
        field_error(reader, workload, "must be StatefulSet for a group with a master or data role");
    if (group->deployment && json_array_size(claims.value) > 0)
        field_error(reader, claims, "needs a StatefulSet: the pods of a Deployment have no claims of their own");
    if (group->deployment && group->first_ordinal != 0)
        field_error(reader, field_at(reader, node_set, "ordinals.start"),
                    "needs a StatefulSet: the pods of a Deployment have no numbers");
}

static void read_group(struct reader *reader, struct field node_set, const char *written_image)
{
    struct spec *spec = reader->spec;
    struct group group = {.path = arena_string(&spec->arena, node_set.path)};
    field_expect_all(reader, node_set, group_rules, COUNT_OF(group_rules));
    read_count(reader, node_set, &group);
    scale_read_bounds(reader, node_set, &group);
    read_name(reader, field_key(reader, node_set, "name"), &group);

    json_t *config = config_read(reader, field_key(reader, node_set, "config"), &group);
    const json_t *pod_template = pod_read(reader, node_set);
    settings_check(reader, node_set, config, &group);
    read_workload(reader, node_set, &group);
    storage_read(reader, node_set, config, &group);
    zones_read_group(reader, node_set, &group);
    scale_read_group(reader, node_set, &group);

    group.config = json_print(&spec->arena, config);
    group.pod_template = json_print(&spec->arena, pod_template);
    group.literal_revision = revision_of(spec, &group, written_image, config, pod_template);
    *LIST_ADD(&spec->arena, spec->groups) = group;
    json_decref(config);
}

static bool has_electable_master(const struct spec *spec)
{
    EACH (group, spec->groups) {
        if (group->count > 0 && (group->roles & (ROLE_MASTER | ROLE_VOTING_ONLY)) == ROLE_MASTER)
            return true;
    }
    return false;
}

static bool has_any_role(const struct spec *spec, unsigned roles)
{
    EACH (group, spec->groups) {
        if (group->count > 0 && (group->roles & roles) != 0)
            return true;
    }
    return false;
}

/* The engine falls back from a colder tier to a warmer one, and from these two to none. */
static void check_tiers(struct reader *reader, struct field list)
{
    unsigned missing = has_any_role(reader->spec, ROLE_DATA | ROLE_DATA_CONTENT) ? ROLE_DATA_HOT : ROLE_DATA_CONTENT;
    if (has_any_role(reader->spec, ROLES_TIERS) && !has_any_role(reader->spec, ROLE_DATA | missing))
        field_warn(reader, list, "has no node with the role data or %s, which new %s need", role_name(missing),
                   missing == ROLE_DATA_HOT ? "data streams" : "indices");
}

void groups_read(struct reader *reader, struct field spec)
{
    struct field list = field_key(reader, spec, "nodeSets");
    struct field old_spelling = field_key(reader, spec, "nodes");
    if (list.value == NULL && old_spelling.value != NULL)
        list = old_spelling;
    else if (old_spelling.value != NULL)
        field_error(reader, old_spelling, "is another name for nodeSets: set only one of them");

    size_t count = json_array_size(list.value);
    if (list.value != NULL && !field_expect(reader, list, SHAPE_OBJECT_LIST))
        return;
    if (count == 0 || count > GROUPS_MAX) {
        field_error(reader, list, "needs from 1 to %d groups, but has %zu", GROUPS_MAX, count);
        return;
    }
    /* v1alpha1 needed no names. Several groups do, or reordering them would move data. */
    json_t *first = json_array_get(list.value, 0);
    if (list.value == old_spelling.value && count == 1 && json_object_get(first, "name") == NULL)
        json_object_set_new(first, "name", json_string("default"));
    zones_read_key(reader, list);
    for (size_t i = 0; i < count; i++)
        read_group(reader, field_item(reader, list, i), json_text_of(spec.value, "image"));

    int nodes = 0;
    EACH (group, reader->spec->groups)
        nodes += largest_count(group);
    /* The time for a plan grows with the square of this number. */
    if (reader->spec->valid && nodes > GROUP_COUNT_MAX)
        field_error(reader, list, "may have %d nodes in all, but has %d", GROUP_COUNT_MAX, nodes);

    /* After another error, the counts and roles may not be what the user meant. */
    if (reader->spec->valid && !has_electable_master(reader->spec))
        field_error(reader, list, "needs a group with the master role, without voting_only, and a count of 1 or more");
    if (reader->spec->valid && reader->spec->distribution == DISTRIBUTION_OPENSEARCH && reader->spec->security &&
        !has_any_role(reader->spec, ROLE_DATA))
        field_error(reader, list, "needs a group with the data role, because OpenSearch keeps its users in an index");
    if (reader->spec->valid && reader->spec->distribution == DISTRIBUTION_ELASTICSEARCH)
        check_tiers(reader, list);
}

void groups_set_revisions(struct spec *spec, json_t *root)
{
    const json_t *list = json_object_get(root, json_at(root, "nodeSets") != NULL ? "nodeSets" : "nodes");
    EACH (group, spec->groups) {
        json_t *template = json_object_get(json_array_get(list, (size_t)(group - spec->groups.items)), "podTemplate");
        json_t *config = json_reparse(group->config);
        canonical_template(template, spec->image);
        canonical_config(config);
        group->canonical_revision = revision_of(spec, group, json_text_of(root, "image"), config, template);
        group->revision = group->written_revision = group->canonical_revision;
        json_decref(config);
    }
}
