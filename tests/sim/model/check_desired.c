/* What a spec means for the sets and pods that exist. */
#include "tests/sim/model/check.h"

#include <string.h>

const struct desired_group *group_at(const struct world *world, int node)
{
    return desired_group(world_desired(world), catalog.sets[catalog.nodes[node].set].group);
}

static bool is_as_desired(const struct world *world, const struct blueprint *blueprint,
                          const struct desired_group *group)
{
    return group != NULL && blueprint->mark == group->mark && blueprint->flaw == group->flaw &&
           blueprint->roles == group->roles && version_compare(blueprint->version, world_desired(world)->version) == 0;
}

bool runs_desired(const struct world *world, int node)
{
    return is_as_desired(world, blueprint_at(world, node), group_at(world, node));
}

static bool is_within(const struct desired_group *group, int node)
{
    return catalog.nodes[node].ordinal >= group->first && catalog.nodes[node].ordinal < group->first + group->count;
}

bool is_broken(const struct world *world, int node)
{
    const struct blueprint *blueprint = blueprint_at(world, node);
    const struct model_pod *pod = &world->nodes[node].pod;
    if (pod->phase == POD_PENDING && ((world->deleted_configs & ~world->configs) >> pod->blueprint & 1) != 0)
        return true;
    return (world->nodes[node].pod.phase != NO_POD || is_placed(world, node)) &&
           (blueprint->flaw != FLAW_NONE || blueprint->version.patch == MISTYPED_PATCH ||
            is_unschedulable(world, node));
}

bool drops_role(unsigned had, unsigned has)
{
    return (had & ~has & ROLE_MASTER) != 0 || ((had & ROLES_HOLDING_SHARDS) != 0 && (has & ROLES_HOLDING_SHARDS) == 0);
}

bool is_outgrown(const struct world *world, int node)
{
    const struct model_claim *claim = &world->nodes[node].claim;
    return claim->bound && !claim->terminating && claim->request.class == CLASS_FIXED &&
           claim->extra < group_at(world, node)->storage.extra;
}

/* Whether this node can become what the group asks for only by moving its data. */
static bool must_move(const struct world *world, int node, const struct desired_group *group)
{
    const struct model_node *at = &world->nodes[node];
    if (!is_within(group, node))
        return false;
    if (is_outgrown(world, node))
        return true;
    if (at->pod.phase == NO_POD || at->pod.terminating || runs_desired(world, node))
        return false;
    if (at->pod.started && drops_role(blueprint_at(world, node)->roles, group->roles))
        return true;
    bool is_straggler =
        !at->pod.ready &&
        is_as_desired(world, &catalog.blueprints[world->sets[catalog.nodes[node].set].spec.blueprint], group);
    return (at->pod.ephemeral && at->pod.started && has_role(world, node, ROLE_MASTER | ROLES_HOLDING_SHARDS)) ||
           (world_desired(world)->max_unavailable == 0 && !is_broken(world, node) && !is_straggler);
}

int wanted_extra(const struct world *world, const struct desired_group *group)
{
    int extra = group->storage.extra;
    if (group->size_max == 0 && !group->had_size_max)
        return extra;
    EACH_NODE (node) {
        const struct model_claim *claim = &world->nodes[node].claim;
        int reached = claim->extra < group->size_max ? claim->extra : group->size_max - 1;
        if (claim->bound && text_equal(catalog.sets[catalog.nodes[node].set].group, group->name) && reached > extra)
            extra = reached;
    }
    EACH_SET (set) {
        if ((world->sets[set].exists || world->sets[set].away) && text_equal(catalog.sets[set].group, group->name) &&
            world->sets[set].storage.extra > extra)
            extra = world->sets[set].storage.extra;
    }
    return extra;
}

static bool can_serve(const struct world *world, int index, const struct desired_group *group)
{
    const struct model_set *set = &world->sets[index];
    const struct blueprint *blueprint = &catalog.blueprints[set->spec.blueprint];
    bool overlaps = set->spec.replicas == 0 || group->count == 0;
    EACH_NODE (node) {
        /* A pod that has been scaled down, and is not stopping yet, would stay if the set grew again. */
        const struct model_pod *pod = &world->nodes[node].pod;
        if (catalog.nodes[node].set != index || (!is_placed(world, node) && (pod->phase == NO_POD || pod->terminating)))
            continue;
        overlaps |= is_placed(world, node) && is_within(group, node);
        if (must_move(world, node, group))
            return false;
    }
    bool has_claims = set->storage.class < CLASS_EMPTY_DIR;
    return overlaps && !drops_role(blueprint->roles, group->roles) && !set->outmoded &&
           set->storage.class == group->storage.class &&
           (!has_claims || set->storage.extra <= wanted_extra(world, group)) &&
           (set->storage.class != CLASS_DEPLOYMENT || is_as_desired(world, blueprint, group));
}

int serving_set(const struct world *world, const struct desired_group *group)
{
    int best = NOBODY;
    int best_merit = 0;
    EACH_SET (index) {
        const struct model_set *set = &world->sets[index];
        if (!(set->exists || set->away) || !text_equal(catalog.sets[index].group, group->name) ||
            !can_serve(world, index, group))
            continue;
        bool same_size = set->storage.extra == wanted_extra(world, group) || set->storage.class >= CLASS_EMPTY_DIR;
        int merit = 1024 * same_size + 512 * is_as_desired(world, &catalog.blueprints[set->spec.blueprint], group);
        merit += 256 * (set->spec.replicas > 0);
        if (merit + set->born > best_merit) {
            best = index;
            best_merit = merit + set->born;
        }
    }
    return best;
}

bool is_desired(const struct world *world, int node)
{
    const struct desired_group *group = group_at(world, node);
    return group != NULL && is_within(group, node) && serving_set(world, group) == catalog.nodes[node].set;
}

static bool asks_to_replace(const struct desired_spec *desired, const struct world *world, int node)
{
    const struct model_node *at = &world->nodes[node];
    if (!at->claim.exists && !at->pod.ephemeral)
        return false;
    return (at->claim.lost && desired->lost_timeout) ||
           (text_equal(desired->replace.pod, node_name(node) + strlen(CLUSTER "-es-")) &&
            desired->replace.life == (at->pod.ephemeral ? -at->pod.life : at->claim.life));
}

bool is_to_be_replaced(const struct world *world, int node)
{
    return asks_to_replace(world_desired(world), world, node) || is_on_tainted_host(&world->nodes[node]);
}

bool was_ever_to_be_replaced(const struct world *world, int node)
{
    for (int desired = 0; desired <= world->desired; desired++) {
        if (asks_to_replace(&catalog.specs[desired], world, node))
            return true;
    }
    return world->nodes[node].last_tainted_life != 0 &&
           world->nodes[node].last_tainted_life == data_life(&world->nodes[node]);
}
