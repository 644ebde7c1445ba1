/* What a wish means for the sets and pods that exist. */
#include "tests/sim/model/judge.h"

#include <string.h>

const struct wish_group *group_at(const struct world *world, int seat)
{
    return wish_group(world_wish(world), catalog.sets[catalog.seats[seat].set].group);
}

static bool is_as_wished(const struct world *world, const struct blueprint *blueprint, const struct wish_group *group)
{
    return group != NULL && blueprint->mark == group->mark && blueprint->flaw == group->flaw &&
           blueprint->roles == group->roles && version_compare(blueprint->version, world_wish(world)->version) == 0;
}

bool runs_wish(const struct world *world, int seat)
{
    return is_as_wished(world, blueprint_at(world, seat), group_at(world, seat));
}

static bool is_within(const struct wish_group *group, int seat)
{
    return catalog.seats[seat].ordinal >= group->first && catalog.seats[seat].ordinal < group->first + group->count;
}

bool is_broken(const struct world *world, int seat)
{
    const struct blueprint *blueprint = blueprint_at(world, seat);
    return (world->seats[seat].pod.phase != NO_POD || is_placed(world, seat)) &&
           (blueprint->flaw != FLAW_NONE || blueprint->version.patch == MISTYPED_PATCH ||
            is_unschedulable(world, seat));
}

bool drops_role(unsigned had, unsigned has)
{
    return (had & ~has & ROLE_MASTER) != 0 || ((had & ROLES_HOLDING_SHARDS) != 0 && (has & ROLES_HOLDING_SHARDS) == 0);
}

bool is_outgrown(const struct world *world, int seat)
{
    const struct model_claim *claim = &world->seats[seat].claim;
    return claim->bound && claim->request.class == CLASS_FIXED && claim->extra < group_at(world, seat)->storage.extra;
}

/* Whether this seat can become what the group asks for only by moving its data. */
static bool must_move(const struct world *world, int seat, const struct wish_group *group)
{
    const struct seat *at = &world->seats[seat];
    if (!is_within(group, seat))
        return false;
    if (is_outgrown(world, seat))
        return true;
    if (at->pod.phase == NO_POD || at->pod.terminating || runs_wish(world, seat))
        return false;
    if (at->pod.started && drops_role(blueprint_at(world, seat)->roles, group->roles))
        return true;
    return (at->pod.ephemeral && at->pod.started && has_role(world, seat, ROLE_MASTER | ROLES_HOLDING_SHARDS)) ||
           (world_wish(world)->max_unavailable == 0 && !is_broken(world, seat));
}

static bool can_serve(const struct world *world, int index, const struct wish_group *group)
{
    const struct model_set *set = &world->sets[index];
    const struct blueprint *blueprint = &catalog.blueprints[set->spec.blueprint];
    bool overlaps = set->spec.replicas == 0 || group->count == 0;
    EACH_SEAT (seat) {
        if (catalog.seats[seat].set != index || !is_placed(world, seat))
            continue;
        overlaps |= is_within(group, seat);
        if (must_move(world, seat, group))
            return false;
    }
    bool has_claims = set->storage.class < CLASS_EMPTY_DIR;
    return overlaps && !drops_role(blueprint->roles, group->roles) && !set->outmoded &&
           set->storage.class == group->storage.class && (!has_claims || set->storage.extra <= group->storage.extra) &&
           (set->storage.class != CLASS_DEPLOYMENT || is_as_wished(world, blueprint, group));
}

int serving_set(const struct world *world, const struct wish_group *group)
{
    int best = NOBODY;
    int best_merit = 0;
    EACH_SET (index) {
        const struct model_set *set = &world->sets[index];
        if (!(set->exists || set->away) || !text_equal(catalog.sets[index].group, group->name) ||
            !can_serve(world, index, group))
            continue;
        bool same_size = set->storage.extra == group->storage.extra || set->storage.class >= CLASS_EMPTY_DIR;
        int merit = 1024 * same_size + 512 * is_as_wished(world, &catalog.blueprints[set->spec.blueprint], group);
        merit += 256 * (set->spec.replicas > 0);
        if (merit + set->born > best_merit) {
            best = index;
            best_merit = merit + set->born;
        }
    }
    return best;
}

bool is_wished(const struct world *world, int seat)
{
    const struct wish_group *group = group_at(world, seat);
    return group != NULL && is_within(group, seat) && serving_set(world, group) == catalog.seats[seat].set;
}

static bool condemns(const struct wish *wish, const struct world *world, int seat)
{
    const struct seat *at = &world->seats[seat];
    if (!at->claim.exists && !at->pod.ephemeral)
        return false;
    return (at->claim.lost && wish->lost_timeout) ||
           (text_equal(wish->replace.pod, seat_name(seat) + strlen(CLUSTER "-es-")) &&
            wish->replace.life == (at->pod.ephemeral ? at->pod.life : at->claim.life));
}

bool is_to_be_replaced(const struct world *world, int seat)
{
    return condemns(world_wish(world), world, seat);
}

bool was_ever_to_be_replaced(const struct world *world, int seat)
{
    for (int wish = 0; wish <= world->wish; wish++) {
        if (condemns(&catalog.wishes[wish], world, seat))
            return true;
    }
    return false;
}
