#include "tests/sim/model/world.h"

#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct catalog catalog;
const char *const enable_names[ENABLE_COUNT] = {NULL, "all", "primaries", "none"};

void catalog_reset(void)
{
    arena_free(&catalog.arena);
    catalog = (struct catalog){0};
}

static int claim_index(int *count, int most, const char *what)
{
    if (*count == most) {
        fprintf(stderr, "the model has room for only %d %s\n", most, what);
        abort();
    }
    return (*count)++;
}

int catalog_find_set(const char *name)
{
    EACH_SET (set) {
        if (strcmp(catalog.sets[set].name, name) == 0)
            return set;
    }
    return NOBODY;
}

int catalog_find_node(const char *name)
{
    EACH_NODE (node) {
        if (strcmp(catalog.nodes[node].name, name) == 0)
            return node;
    }
    return NOBODY;
}

int catalog_set(const char *name, const char *group)
{
    int set = catalog_find_set(name);
    if (set == NOBODY) {
        set = claim_index(&catalog.set_count, SETS_MAX, "StatefulSets");
        catalog.sets[set].name = arena_string(&catalog.arena, name);
    }
    if (catalog.sets[set].group == NULL)
        catalog.sets[set].group = arena_string(&catalog.arena, group);
    return set;
}

int catalog_node(int set, int ordinal)
{
    EACH_NODE (node) {
        if (catalog.nodes[node].set == set && catalog.nodes[node].ordinal == ordinal)
            return node;
    }
    int node = claim_index(&catalog.node_count, MODEL_NODES_MAX, "pod names");
    catalog.nodes[node].name = arena_printf(&catalog.arena, "%s-%d", catalog.sets[set].name, ordinal);
    catalog.nodes[node].set = set;
    catalog.nodes[node].ordinal = ordinal;
    return node;
}

int catalog_blueprint(const struct blueprint *blueprint)
{
    int at = 0;
    while (at < catalog.blueprint_count &&
           (catalog.blueprints[at].set != blueprint->set || catalog.blueprints[at].revision != blueprint->revision))
        at++;
    if (at == catalog.blueprint_count)
        claim_index(&catalog.blueprint_count, BLUEPRINTS_MAX, "templates");
    /* A config Secret comes first, and knows only the set and the revision. */
    if (catalog.blueprints[at].version.major == 0)
        catalog.blueprints[at] = *blueprint;
    return at;
}

int catalog_spec(const struct desired_spec *desired)
{
    int at = claim_index(&catalog.desired_count, SPECS_MAX, "edits");
    catalog.specs[at] = *desired;
    return at;
}

void violate(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (catalog.violation == NULL && !catalog.lawless)
        catalog.violation = arena_vprintf(&catalog.arena, format, args);
    va_end(args);
}

void world_init(struct world *world)
{
    memset(world, 0, sizeof(*world));
    world->may_bootstrap = true;
    world->engine.master = NOBODY;
}

const char *node_name(int node)
{
    return catalog.nodes[node].name;
}

const char *world_pod_name(struct arena *arena, const struct world *world, int node)
{
    int set = catalog.nodes[node].set;
    int tag = world->nodes[node].pod.tag != 0 ? world->nodes[node].pod.tag : catalog.nodes[node].ordinal;
    return world->sets[set].storage.class == CLASS_DEPLOYMENT
               ? arena_printf(arena, "%s-rs-p%d", catalog.sets[set].name, tag)
               : node_name(node);
}

const char *mask_names(struct arena *arena, node_mask mask)
{
    names list = {0};
    EACH_NODE (node) {
        if ((mask & BIT(node)) != 0)
            *LIST_ADD(arena, list) = node_name(node);
    }
    return names_join(arena, &list, ",");
}

node_mask mask_parse(const char *text)
{
    node_mask mask = 0;
    char *copy = mem_string(text);
    for (char *rest = copy; rest != NULL;) {
        char *name = strsep(&rest, ",\\");
        char *dash = strrchr(name, '-');
        if (dash == NULL || !text_starts(name, CLUSTER "-es-"))
            continue;
        *dash = '\0';
        mask |= BIT(catalog_node(catalog_set(name, NULL), (int)strtol(dash + 1, NULL, 10)));
    }
    free(copy);
    return mask;
}

uint8_t metadata_enable_parse(const char *text)
{
    return text != NULL ? 1 + (text_equal(text, "all") ? ENABLE_ALL : ENABLE_UNSET) : 0;
}

const char *metadata_enable_text(uint8_t enable)
{
    return enable != 0 ? text_or(enable_names[enable - 1], "unset") : NULL;
}

const struct desired_spec *world_desired(const struct world *world)
{
    return &catalog.specs[world->desired];
}

const struct blueprint *blueprint_at(const struct world *world, int node)
{
    const struct model_pod *pod = &world->nodes[node].pod;
    return &catalog.blueprints[pod->phase != NO_POD ? pod->blueprint
                                                    : world->sets[catalog.nodes[node].set].spec.blueprint];
}

bool in_range(const struct set_spec *spec, int node)
{
    return catalog.nodes[node].ordinal >= spec->first && catalog.nodes[node].ordinal < spec->first + spec->replicas;
}

bool is_placed(const struct world *world, int node)
{
    const struct model_set *set = &world->sets[catalog.nodes[node].set];
    return (set->exists || set->away) && in_range(&set->spec, node);
}

bool has_role(const struct world *world, int node, unsigned roles)
{
    return (world->nodes[node].pod.phase != NO_POD || is_placed(world, node)) &&
           (blueprint_at(world, node)->roles & roles) != 0;
}

bool has_data_role(const struct world *world, int node)
{
    return has_role(world, node, ROLES_HOLDING_SHARDS) ||
           (world->nodes[node].pod.phase != NO_POD && blueprint_at(world, node)->hides_data_role);
}

bool runs_zen1(const struct world *world, int node)
{
    return blueprint_at(world, node)->version.major == 6;
}

int zone_of(int node)
{
    return catalog.nodes[node].ordinal % ZONES;
}

bool is_reachable(const struct world *world, int node)
{
    return world->nodes[node].pod.phase == POD_RUNNING && world->nodes[node].pod.link == LINKED;
}

bool is_garbage(const struct world *world, uint8_t owner)
{
    return owner != 0 && (!world->has_resource || owner != world->resource_life);
}

bool lacks_class(const struct world *world, int node)
{
    return world->nodes[node].claim.request.class == CLASS_MISSPELT && !world->misspelt_class_exists;
}

bool is_unschedulable(const struct world *world, int node)
{
    return blueprint_at(world, node)->flaw == FLAW_UNSCHEDULABLE || world->nodes[node].claim.lost ||
           lacks_class(world, node);
}

bool is_past_its_partition(const struct world *world, int node)
{
    const struct set_spec *spec = &world->sets[catalog.nodes[node].set].spec;
    return spec->rolling && world->nodes[node].pod.phase != NO_POD &&
           world->nodes[node].pod.blueprint != spec->blueprint &&
           catalog.nodes[node].ordinal - spec->first >= spec->partition;
}

bool is_available(const struct world *world, int node)
{
    const struct model_node *at = &world->nodes[node];
    return at->pod.ready && !at->pod.terminating && at->member != 0 && is_placed(world, node) &&
           !is_past_its_partition(world, node);
}
