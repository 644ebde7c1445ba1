/* The rules that bind what is done to one pod: stopping, removing or adding it, and deleting its claim. */
#include "tests/sim/model/judge.h"

#include <string.h>

bool is_stopping(const struct world *world, int seat)
{
    const struct model_pod *pod = &world->seats[seat].pod;
    return pod->phase != NO_POD && (pod->terminating || !is_placed(world, seat) || is_doomed(world, seat));
}

static int count_available(const struct world *world)
{
    int count = 0;
    EACH_SEAT (seat)
        count += is_available(world, seat);
    return count;
}

static int count_with_role(const struct world *world, unsigned roles)
{
    int count = 0;
    EACH_SEAT (seat)
        count += has_role(world, seat, roles);
    return count;
}

int count_placed_masters(const struct world *world)
{
    int count = 0;
    EACH_SEAT (seat)
        count += is_placed(world, seat) && has_role(world, seat, ROLE_MASTER);
    return count;
}

void judge_last_whole_copy(const struct world *world, int seat, const char *deed)
{
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        bool elsewhere = false;
        EACH_SEAT (other)
            elsewhere |= other != seat && world->seats[other].disk.copies[shard] == WHOLE &&
                         !world->seats[other].claim.terminating;
        if (world->seats[seat].disk.copies[shard] == WHOLE && !elsewhere)
            violate("Data: %s %s, which has the only whole copy of shard %d", deed, seat_name(seat), shard);
    }
}

/* Whether waiting would have brought the shard a second active copy. */
static bool replica_could_start(const struct world *world, int shard, int seat)
{
    const struct model_shard *at = &world->engine.shards[shard];
    EACH_SEAT (other) {
        if (other != seat && at->copy_count > 1 && (shard_touches(at, other) || may_receive(world, shard, other)))
            return true;
    }
    return false;
}

static void judge_shards(const struct world *world, const struct circumstances *when, int seat)
{
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        const struct model_shard *at = &world->engine.shards[shard];
        bool holds = false;
        bool survives = false;
        for (int i = 0; i < at->copy_count; i++) {
            if (!routing_is_active(&at->copies[i]))
                continue;
            holds |= at->copies[i].seat == seat;
            survives |= at->copies[i].seat != seat && is_available(world, at->copies[i].seat);
        }
        if (!holds || survives)
            continue;
        if (replica_could_start(world, shard, seat) || world_wish(world)->max_unavailable == 0)
            violate("Shards: %s is stopped with the last active copy of shard %d", seat_name(seat), shard);
        if (strstr(when->status, "are offline while") == NULL)
            violate("Shards: shard %d goes offline with %s, and no warning was given", shard, seat_name(seat));
    }
}

static bool majority_outlives(const struct world *world, int seat)
{
    int live = 0;
    EACH_SEAT (other)
        live += other != seat && is_available(world, other) && has_vote(world, other);
    return live >= quorum_size(world);
}

static void judge_masters_company(const struct world *world, int seat)
{
    EACH_SEAT (other) {
        if (other != seat && has_role(world, other, ROLE_MASTER) && is_stopping(world, other))
            violate("Quorum: master %s is stopped while %s is stopping", seat_name(seat), seat_name(other));
    }
}

static void judge_master_restart(const struct world *world, const struct circumstances *when, int seat)
{
    judge_masters_company(world, seat);
    if (!majority_outlives(world, seat) && count_with_role(world, ROLE_MASTER) > 2)
        violate("Quorum: the live voters are no majority without %s", seat_name(seat));
    if (!majority_outlives(world, seat) && strstr(when->status, "has no master while") == NULL)
        violate("Quorum: the downtime while %s restarts was not announced", seat_name(seat));
    EACH_SEAT (other) {
        if (world->engine.master == seat && !world_wish(world)->partition && is_available(world, seat) &&
            other != seat && is_available(world, other) && is_wished(world, other) && !runs_wish(world, other))
            violate("Quorum: the elected master %s restarts before %s", seat_name(seat), seat_name(other));
    }
}

/* A duty of 0 is that of a node with no role. */
static bool does(unsigned roles, unsigned duty)
{
    return duty != 0 ? (roles & duty) != 0 : roles == 0;
}

bool is_last_of_role(const struct world *world, int seat, bool leaves)
{
    const unsigned duties[] = {ROLE_MASTER, ROLE_DATA | ROLE_DATA_HOT, ROLE_DATA | ROLE_DATA_WARM, 0};
    const struct wish *wish = world_wish(world);
    for (size_t i = 0; i < COUNT_OF(duties); i++) {
        int peers = 0;
        int available = 0;
        EACH_SEAT (other) {
            bool shares =
                other != seat && is_placed(world, other) && does(blueprint_at(world, other)->roles, duties[i]);
            peers += shares && !leaves;
            available += shares && is_available(world, other);
        }
        for (int group = 0; leaves && group < wish->group_count; group++)
            peers += does(wish->groups[group].roles, duties[i]) ? wish->groups[group].count : 0;
        if (does(blueprint_at(world, seat)->roles, duties[i]) && available == 0 && peers > 0)
            return true;
    }
    return false;
}

static void judge_restart_budget(const struct world *world, int seat)
{
    int down = 1;
    EACH_SEAT (other)
        down += world->seats[other].veteran && is_placed(world, other) && !is_available(world, other);
    if (down > world_wish(world)->max_unavailable)
        violate("Budget: restarting %s makes %d former members unavailable", seat_name(seat), down);
    if (is_last_of_role(world, seat, false))
        violate("Budget: %s restarts as the last available pod of its role", seat_name(seat));
}

/* The last step of an upgrade with two masters, which stops both. */
static bool goes_with_its_twin(const struct world *world, const struct circumstances *when, int seat)
{
    EACH_SEAT (other) {
        if (is_placed(world, other) && !has_role(world, other, ROLE_MASTER) && !runs_wish(world, other))
            return false;
    }
    return has_role(world, seat, ROLE_MASTER) && count_with_role(world, ROLE_MASTER) == 2 &&
           version_compare(blueprint_at(world, seat)->version, world_wish(world)->version) < 0 &&
           strstr(when->status, "has no master while both") != NULL;
}

void judge_restart(const struct world *world, const struct circumstances *when, int seat)
{
    const struct seat *at = &world->seats[seat];
    if ((world->suspended & BIT(seat)) != 0 || (world_wish(world)->rebootstrap != 0 && !world->uuid_recorded))
        return;
    if (world_wish(world)->paused)
        violate("Quiet: %s is restarted during a pause", seat_name(seat));
    if (at->pod.blueprint == world->sets[catalog.seats[seat].set].spec.blueprint && !at->claim.awaits_remount &&
        (when->old_certificates & BIT(seat)) == 0)
        violate("Quiet: %s is restarted although it is up to date", seat_name(seat));
    if (world->engine.master == NOBODY) {
        if (at->pod.phase == POD_RUNNING && !when->long_masterless)
            violate("Budget: %s is taken for down during an election", seat_name(seat));
        return;
    }
    if (at->member == 0 || at->pod.phase != POD_RUNNING || world_wish(world)->waives_all ||
        goes_with_its_twin(world, when, seat))
        return;
    if (has_role(world, seat, ROLE_MASTER) && !world->uuid_recorded)
        violate("Identity: master %s restarts before the UUID is recorded", seat_name(seat));
    if (is_available(world, seat))
        judge_restart_budget(world, seat);
    if (has_role(world, seat, ROLE_MASTER))
        judge_master_restart(world, when, seat);
    judge_shards(world, when, seat);
}

/* Version 6 has no votes to take, and before 7.8 only a member can be excluded. */
static bool vote_can_be_taken(const struct world *world, int seat)
{
    int master = world->engine.master;
    return !world->engine.zen1 &&
           (master == NOBODY || world->seats[seat].member != 0 || world_wish(world)->opensearch ||
            version_at_least(blueprint_at(world, master)->version, 7, 8));
}

static void judge_evidence(const struct world *world, int seat)
{
    if (!has_role(world, seat, ROLES_HOLDING_SHARDS))
        return;
    if ((exclusions_in_effect(world)->excluded & BIT(seat)) == 0)
        violate("Data: %s is removed although no exclusion is in effect for it", seat_name(seat));
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        if (shard_touches(&world->engine.shards[shard], seat))
            violate("Data: %s is removed while it holds, sends or receives shard %d", seat_name(seat), shard);
    }
    judge_last_whole_copy(world, seat, "Drover removes");
}

/* Giving up the storage of a pod that stays. */
static void judge_replacement(const struct world *world, int seat)
{
    if (is_available(world, seat) && !world_wish(world)->waives_all)
        judge_restart_budget(world, seat);
    if (has_role(world, seat, ROLE_MASTER) && !majority_outlives(world, seat))
        violate("Quorum: without the volume of %s too few masters could vote", seat_name(seat));
    if (has_role(world, seat, ROLE_MASTER) && world->seats[seat].member != 0)
        judge_masters_company(world, seat);
    judge_evidence(world, seat);
}

void drover_deletes_pod(struct world *world, const struct circumstances *when, int seat)
{
    struct seat *at = &world->seats[seat];
    bool replaced = at->claim.terminating || (at->pod.ephemeral && is_to_be_replaced(world, seat));
    if (at->claim.terminating || at->pod.ephemeral)
        judge_last_whole_copy(world, seat, "Drover deletes pod");
    if (!when->overtaken && !at->pod.terminating && replaced && at->pod.started)
        judge_replacement(world, seat);
    else if (!when->overtaken && !at->pod.terminating && !replaced)
        judge_restart(world, when, seat);
    at->pod.terminating = true;
}

/* A wanted pod that has never been available. One that joined, and left before it was Ready, looks like any member
 * that is down. */
static bool is_yet_to_serve(const struct world *world, int seat)
{
    const struct seat *at = &world->seats[seat];
    return is_placed(world, seat) && !at->served && (at->member != 0 || at->disk.cluster == 0) &&
           is_wished(world, seat);
}

/* Whether the user has allowed a surge, and this pod works and is not one too many. */
static bool must_await_replacement(const struct world *world, int seat)
{
    const struct wish *wish = world_wish(world);
    return wish->max_surge > 0 && is_available(world, seat) && count_available(world) <= wish_count(wish, 0);
}

void judge_drain(const struct world *world, int seat)
{
    if (!must_await_replacement(world, seat))
        return;
    EACH_SEAT (other) {
        if (is_yet_to_serve(world, other) && world->seats[other].pod.phase != NO_POD && is_unschedulable(world, other))
            violate("Budget: %s is drained although the new pod %s cannot start", seat_name(seat), seat_name(other));
    }
}

static void judge_going_first(const struct world *world, int seat)
{
    const struct wish *wish = world_wish(world);
    if (!must_await_replacement(world, seat))
        return;
    int pods = 0;
    int wished = 0;
    EACH_SEAT (other) {
        pods += is_placed(world, other) || world->seats[other].pod.phase != NO_POD;
        wished += is_placed(world, other) && is_wished(world, other);
        if (is_yet_to_serve(world, other))
            violate("Budget: %s is removed before the new pod %s is available", seat_name(seat), seat_name(other));
    }
    if (wished < wish_count(wish, 0) && pods < wish_count(wish, 0) + wish->max_surge)
        violate("Budget: %s is removed although a new pod could have been added first", seat_name(seat));
}

void judge_removal(const struct world *world, int seat)
{
    const struct wish *wish = world_wish(world);
    judge_going_first(world, seat);
    if (is_wished(world, seat))
        violate("Quiet: %s is removed although it is wanted", seat_name(seat));
    if (is_available(world, seat) && count_available(world) - 1 < wish_count(wish, 0) - wish->max_unavailable)
        violate("Budget: removing %s leaves %d available", seat_name(seat), count_available(world) - 1);
    if (is_available(world, seat) && is_last_of_role(world, seat, true))
        violate("Budget: %s is removed as the last available pod of its role", seat_name(seat));
    if (world->may_bootstrap)
        return;

    if (has_role(world, seat, ROLE_MASTER)) {
        bool excludable = vote_can_be_taken(world, seat);
        if (!excludable && has_vote(world, seat) && !majority_outlives(world, seat))
            violate("Quorum: without %s too few masters could vote", seat_name(seat));
        if (excludable && has_vote(world, seat) && world->seats[seat].disk.cluster != 0)
            violate("Quorum: %s is removed while it has a vote", seat_name(seat));
        judge_masters_company(world, seat);
    }
    judge_evidence(world, seat);
}

void judge_addition(const struct world *world, int seat)
{
    const struct wish *wish = world_wish(world);
    int pods = 0;
    EACH_SEAT (other)
        pods += is_placed(world, other) || (world->seats[other].pod.phase != NO_POD && !is_stopping(world, other));
    if (pods > wish_count(wish, 0) + wish->max_surge)
        violate("Budget: adding %s makes %d pods", seat_name(seat), pods);
    if (has_role(world, seat, ROLE_MASTER) && world->uuid_recorded && world->engine.zen1 &&
        world->seats[seat].disk.cluster == 0 && count_placed_masters(world) > 2 * world->startup_minimum - 1)
        violate("Quorum: %s would start with too low a minimum_master_nodes", seat_name(seat));
    if (has_role(world, seat, ROLE_MASTER) && world->uuid_recorded && world->engine.zen1 &&
        world->seats[seat].disk.cluster == 0 && count_placed_masters(world) > 2 * world->engine.minimum_masters)
        violate("Quorum: %s is added before the minimum has followed the master before it", seat_name(seat));
    if (world->seats[seat].claim.terminating)
        violate("Data: %s is added over a claim that is being deleted", seat_name(seat));
    if (has_role(world, seat, ROLE_MASTER) && !world->uuid_recorded && (world->startup_masters & BIT(seat)) == 0)
        violate("Identity: master %s is added before the UUID is recorded", seat_name(seat));
}

void drover_deletes_claim(struct world *world, const struct circumstances *when, int seat)
{
    judge_last_whole_copy(world, seat, "Drover deletes the claim of");
    if (is_placed(world, seat) &&
        (when->overtaken ? was_ever_to_be_replaced(world, seat) : is_to_be_replaced(world, seat))) {
        if (!when->overtaken)
            judge_replacement(world, seat);
    } else if ((world->seats[seat].pod.phase != NO_POD && !when->overtaken) || is_placed(world, seat)) {
        violate("Data: the claim of %s is deleted before its pod has gone", seat_name(seat));
    } else if (!when->overtaken && is_wished(world, seat) && !is_outgrown(world, seat) &&
               !world->seats[seat].claim.terminating) {
        violate("Data: the claim of %s is deleted although the pod is wanted again", seat_name(seat));
    }
    world->seats[seat].claim.terminating = true;
}
