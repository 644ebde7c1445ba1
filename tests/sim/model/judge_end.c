/* The rules that bind the end of a change: what Ready promises, and what may stand in its way. */
#include "tests/sim/model/judge.h"

#include <string.h>

static const char *trace_in_engine(const struct world *world)
{
    for (int layer = 0; layer < LAYERS; layer++) {
        const struct settings *has = &world->engine.settings[layer];
        const struct settings *had = &world->users_settings[layer];
        bool lost = layer == TRANSIENT && world->transient_lost;
        if (has->excluded != had->excluded || (has->exclude_is_empty != had->exclude_is_empty && !lost) ||
            (has->excludes_retired != had->excludes_retired && (has->excludes_retired || !lost)))
            return "the exclude setting is not the user's";
        if (has->enable != had->enable && (has->enable != ENABLE_UNSET || !lost))
            return "the allocation setting is not the user's";
        const struct metadata *metadata = &world->engine.metadata[layer];
        if (metadata->excluded != 0 || metadata->voter != 0 || metadata->enable != 0)
            return "Drover's cluster metadata remains";
    }
    int minimum = world->engine.zen1 ? count_placed_masters(world) / 2 + 1 : 0;
    if (world->engine.minimum_masters != minimum || world->startup_minimum != minimum)
        return "minimum_master_nodes is wrong";
    return world->engine.voting_exclusions.count > 0 ? "a voting exclusion remains" : NULL;
}

const char *world_shortfall(const struct world *world)
{
    int pods = 0;
    EACH_SEAT (seat) {
        const struct seat *at = &world->seats[seat];
        const char *fault = NULL;
        if (!is_wished(world, seat) || !is_placed(world, seat))
            fault = at->pod.phase != NO_POD || (at->claim.exists && at->disk.cluster != 0 && !at->abandoned)
                        ? "is left over"
                        : NULL;
        else if (!at->pod.ready || at->pod.terminating)
            fault = "is not ready";
        else if (!runs_wish(world, seat))
            fault = "runs an old template";
        else if (at->claim.terminating || is_to_be_replaced(world, seat))
            fault = "has yet to be replaced";
        else if (at->claim.exists &&
                 (at->claim.extra < group_at(world, seat)->storage.extra ||
                  world->sets[catalog.seats[seat].set].storage.extra < group_at(world, seat)->storage.extra))
            fault = "has too small a claim or claim template";
        if (fault != NULL)
            return arena_printf(&catalog.arena, "%s %s", seat_name(seat), fault);
        pods += at->pod.phase != NO_POD;
    }
    if (pods != wish_count(world_wish(world), 0) || world_wish(world)->hibernate)
        return "pods are missing";
    if (!world->uuid_recorded || world->startup_masters != 0)
        return "the bootstrap is not over";
    return trace_in_engine(world);
}

void drover_says_ready(struct world *world, const struct circumstances *when)
{
    if (when->overtaken)
        return;
    const char *shortfall = world_shortfall(world);
    if (shortfall != NULL)
        violate("Ready is reported, but %s", shortfall);
    EACH_SEAT (seat)
        world->seats[seat].veteran = is_available(world, seat);
}

void drover_ends_change(const struct world *world, const struct circumstances *when)
{
    if (when->overtaken)
        return;
    if (!world->engine.recovered)
        violate("Ready is reported, but the cluster's state is not recovered");
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        for (int i = 0; i < world->engine.shards[shard].copy_count; i++) {
            if (world->engine.shards[shard].copies[i].state == INITIALIZING)
                violate("Ready is reported, but shard %d is recovering", shard);
        }
    }
}

/* Its set is being drained, and gets no new template. */
static bool is_frozen(const struct world *world, int seat)
{
    return group_at(world, seat) == NULL || serving_set(world, group_at(world, seat)) != catalog.seats[seat].set;
}

/* Drover has no better template to give it: the user's is flawed, or gone, or must wait for its turn. */
static bool stays_broken(const struct world *world, int seat)
{
    const struct blueprint *next = &catalog.blueprints[world->sets[catalog.seats[seat].set].spec.blueprint];
    if (lacks_class(world, seat) && is_wished(world, seat))
        return true;
    return is_broken(world, seat) && next == blueprint_at(world, seat) &&
           (runs_wish(world, seat) || (world->seats[seat].claim.lost && !is_to_be_replaced(world, seat)) ||
            (is_frozen(world, seat) && (world->seats[seat].disk.cluster != 0 || world->engine.master == NOBODY)) ||
            (group_at(world, seat) != NULL && version_compare(next->version, world_wish(world)->version) < 0));
}

/* The engine refuses a node that is older than all its members, and nobody has a new template for this one. */
static bool is_locked_out(const struct world *world, int seat)
{
    EACH_SEAT (other) {
        if (world->seats[other].member != 0 &&
            version_compare(blueprint_at(world, other)->version, blueprint_at(world, seat)->version) <= 0)
            return false;
    }
    return is_reachable(world, seat) && is_frozen(world, seat);
}

static bool holds_doomed_copy(const struct world *world, int seat)
{
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        const struct model_shard *at = &world->engine.shards[shard];
        if (shard_touches(at, seat) &&
            (at->pin == seat || at->copy_count > wish_count(world_wish(world), ROLES_HOLDING_SHARDS)))
            return true;
    }
    return false;
}

/* Even if no other node were excluded. */
static bool is_needed_now(const struct world *world, int seat)
{
    struct world open = *world;
    memset(open.engine.settings, 0, sizeof(open.engine.settings));
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        bool has_place = false;
        EACH_SEAT (other)
            has_place |= may_receive(&open, shard, other);
        if (shard_touches(&world->engine.shards[shard], seat) && !has_place)
            return true;
    }
    return is_last_of_role(world, seat, true);
}

static bool has_name(const char *message, const char *name)
{
    for (const char *at = strstr(message, name); at != NULL; at = strstr(at + 1, name)) {
        if (strspn(at + strlen(name), "0123456789abcdef") == 0)
            return true;
    }
    return false;
}

static bool names_seat(const struct world *world, const char *message, int seat)
{
    return has_name(message, seat_name(seat)) || has_name(message, world_pod_name(&catalog.arena, world, seat));
}

/* No pod can be added within the surge, and none can leave first. One drain at a time may make room. */
static bool is_out_of_room(const struct world *world, const char *message)
{
    const struct wish *wish = world_wish(world);
    int pods = 0;
    int available = 0;
    int wished = 0;
    bool one_can_leave = false;
    bool drain_is_stuck = false;
    EACH_SEAT (seat)
        drain_is_stuck |= names_seat(world, message, seat) && strstr(message, "has nowhere to go") != NULL &&
                          is_needed_now(world, seat);
    EACH_SEAT (seat) {
        const struct set_spec *range = &world->sets[catalog.seats[seat].set].spec;
        pods += is_placed(world, seat);
        available += is_available(world, seat);
        wished += is_placed(world, seat) && is_wished(world, seat);
        one_can_leave |= !(drain_is_stuck && has_role(world, seat, ROLES_HOLDING_SHARDS)) && is_placed(world, seat) &&
                         !is_wished(world, seat) && !is_needed_now(world, seat) &&
                         catalog.seats[seat].ordinal ==
                             (!is_frozen(world, seat) && catalog.seats[seat].ordinal < group_at(world, seat)->first
                                  ? range->first
                                  : range->first + range->replicas - 1);
    }
    /* With both limits at 0 the pods that can leave are only those that make no room. */
    one_can_leave &=
        wish->max_surge > 0 || wish->max_unavailable > 0 || wished == wish_count(wish, 0) || available < pods;
    return pods >= wish_count(wish, 0) + wish->max_surge &&
           (!one_can_leave || available <= wish_count(wish, 0) - wish->max_unavailable);
}

/* Before a wanted pod can be added, the cluster would have to shrink below a shard's number of copies. */
static bool surge_is_below_copies(const struct world *world)
{
    const struct wish *wish = world_wish(world);
    int wished = 0;
    int pods = 0;
    EACH_SEAT (seat) {
        wished += is_placed(world, seat) && is_wished(world, seat);
        pods += is_placed(world, seat);
    }
    int most = wish_count(wish, 0) + wish->max_surge;
    for (int shard = 0; wished < wish_count(wish, 0) && pods >= most && shard < world->engine.shard_count; shard++) {
        int copies = 0;
        for (int i = 0; i < world->engine.shards[shard].copy_count; i++)
            copies += routing_is_active(&world->engine.shards[shard].copies[i]);
        if (copies >= most)
            return true;
    }
    return false;
}

static bool replacement_is_blocked(const struct world *world, int seat, const char *message)
{
    if (strstr(message, "Add masters first") != NULL)
        return count_placed_masters(world) < (world->engine.zen1 ? 3 : 2);
    if (strstr(message, "maxUnavailable is 0") != NULL)
        return world_wish(world)->max_unavailable == 0;
    return strstr(message, "has nowhere to go") != NULL &&
           (is_needed_now(world, seat) || holds_doomed_copy(world, seat));
}

static bool storage_blocks(const struct world *world, const char *message)
{
    const struct wish *wish = world_wish(world);
    bool has_pods = false;
    bool ephemeral = false;
    EACH_SEAT (seat) {
        const struct seat *at = &world->seats[seat];
        has_pods |= at->pod.phase != NO_POD;
        ephemeral |= at->pod.ephemeral && has_role(world, seat, ROLE_MASTER | ROLES_HOLDING_SHARDS);
        if (!names_seat(world, message, seat))
            continue;
        if ((at->claim.failed_to_grow && strstr(message, "cannot grow") != NULL) ||
            (at->claim.awaits_remount && wish->max_unavailable == 0) ||
            (at->disk.cluster != 0 && at->disk.cluster != world->engine.cluster) ||
            ((is_to_be_replaced(world, seat) || at->claim.terminating) && replacement_is_blocked(world, seat, message)))
            return true;
    }
    for (const struct wish_group *group = wish->groups; group < wish->groups + wish->group_count; group++)
        ephemeral |= group->storage.class == CLASS_EMPTY_DIR && group->roles != 0 && group->count > 0;
    return wish->hibernate && strstr(message, ephemeral ? "would lose the data" : "Every pod is stopped") != NULL &&
           (ephemeral || !has_pods);
}

/* Some node that could take shards stays on an old version, because its set gets no new template. */
static bool has_frozen_elder(const struct world *world)
{
    EACH_SEAT (seat) {
        if (is_placed(world, seat) && has_role(world, seat, ROLES_HOLDING_SHARDS) && is_frozen(world, seat) &&
            version_compare(blueprint_at(world, seat)->version, world_wish(world)->version) < 0)
            return true;
    }
    return false;
}

bool blocker_is_true(const struct world *world, const char *message)
{
    const struct wish *wish = world_wish(world);
    for (int group = 0; group < wish->group_count; group++) {
        if (wish->groups[group].flaw == FLAW_REFUSED && strstr(message, "Cannot create a pod") != NULL)
            return true;
    }
    /* The first masters wait for peers that an edit removed, and the surge leaves no room to bring those back. */
    if (world->engine.cluster == 0 && strstr(message, "delete the resource") != NULL && is_out_of_room(world, message))
        return true;
    if ((wish->paused && strstr(message, "paused") != NULL) || storage_blocks(world, message))
        return true;
    if (strstr(message, "maxSurge") != NULL && (is_out_of_room(world, message) || surge_is_below_copies(world)))
        return true;
    bool too_old = strstr(message, "node_version") != NULL && strstr(message, "upgrade first") != NULL;
    EACH_SEAT (seat) {
        if (names_seat(world, message, seat) && (stays_broken(world, seat) || is_locked_out(world, seat) ||
                                                 (too_old && is_frozen(world, seat) && has_frozen_elder(world)) ||
                                                 (!is_wished(world, seat) && holds_doomed_copy(world, seat))))
            return true;
    }
    return false;
}
