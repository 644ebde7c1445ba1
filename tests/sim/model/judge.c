/* The rules that bind a single action. */
#include "tests/sim/model/judge.h"

#include <string.h>

static bool is_stopping(const struct world *world, int seat)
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

static void judge_last_whole_copy(const struct world *world, int seat, const char *deed)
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

static void judge_restart(const struct world *world, const struct circumstances *when, int seat)
{
    const struct seat *at = &world->seats[seat];
    if ((world->suspended & BIT(seat)) != 0 || (world_wish(world)->rebootstrap != 0 && !world->uuid_recorded))
        return;
    if (world_wish(world)->paused)
        violate("Quiet: %s is restarted during a pause", seat_name(seat));
    if (at->pod.blueprint == world->sets[catalog.seats[seat].set].spec.blueprint && !at->claim.awaits_remount)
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

static void judge_removal(const struct world *world, int seat)
{
    const struct wish *wish = world_wish(world);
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

static void judge_addition(const struct world *world, int seat)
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

static int upgrade_rank(unsigned roles)
{
    if ((roles & ROLE_MASTER) != 0)
        return 4;
    if ((roles & (ROLE_DATA | ROLE_DATA_HOT)) != 0)
        return 2;
    return (roles & ROLE_DATA_WARM) != 0 ? 1 : 3;
}

static void judge_version_order(const struct world *world, int set, const struct blueprint *next)
{
    EACH_SEAT (seat) {
        const struct blueprint *has = world->seats[seat].pod.terminating
                                          ? &catalog.blueprints[world->sets[catalog.seats[seat].set].spec.blueprint]
                                          : blueprint_at(world, seat);
        if (catalog.seats[seat].set != set && is_placed(world, seat) && is_wished(world, seat) &&
            upgrade_rank(group_at(world, seat)->roles) < upgrade_rank(next->roles) &&
            version_compare(has->version, next->version) < 0)
            violate("Versions: %s gets %s before %s has it", catalog.sets[set].name, version_format(next->version).text,
                    seat_name(seat));
    }
}

/* One ordinal at a time, so that each is judged with the earlier ones done. */
static void judge_range(struct world *world, int set, struct set_spec spec)
{
    struct set_spec *range = &world->sets[set].spec;
    while (range->replicas > 0 && range->first + range->replicas > spec.first + spec.replicas) {
        judge_removal(world, catalog_seat(set, range->first + range->replicas - 1));
        range->replicas--;
    }
    while (range->replicas > 0 && range->first < spec.first) {
        judge_removal(world, catalog_seat(set, range->first));
        range->first++;
        range->replicas--;
    }
    range->first = range->replicas > 0 ? range->first : spec.first;
    while (range->replicas < spec.replicas) {
        bool below = range->first > spec.first;
        range->first -= below;
        range->replicas++;
        judge_addition(world, catalog_seat(set, below ? range->first : range->first + range->replicas - 1));
    }
}

/* Whatever is outdated at or above the partition is as good as stopped, and whatever is below it would come back on
 * the current revision. */
static void judge_partition(const struct world *world, const struct circumstances *when, int index, struct set_spec was,
                            int partition)
{
    const struct model_set *set = &world->sets[index];
    int opened = 0;
    EACH_SEAT (seat) {
        const struct model_pod *pod = &world->seats[seat].pod;
        int place = catalog.seats[seat].ordinal - set->spec.first;
        if (catalog.seats[seat].set != index || !is_placed(world, seat) || pod->phase == NO_POD || pod->terminating)
            continue;
        if (place < partition && pod->blueprint != set->current && set->current != set->spec.blueprint)
            violate("Versions: %s would come back on a template that it does not run", seat_name(seat));
        if (place < partition || pod->blueprint == set->spec.blueprint ||
            (was.rolling && place >= was.partition && was.blueprint == set->spec.blueprint))
            continue;
        if (++opened > 1)
            violate("Budget: the partition of %s falls by several pods at once", catalog.sets[index].name);
        judge_restart(world, when, seat);
    }
}

static void judge_template(const struct world *world, int set, const struct blueprint *next, bool is_new)
{
    const struct model_set *was = &world->sets[set];
    if (!is_new && next == &catalog.blueprints[was->spec.blueprint])
        return;
    if (next->flaw == FLAW_REFUSED)
        violate("Progress: %s gets a template whose pods are refused", catalog.sets[set].name);
    if (!is_new && drops_role(catalog.blueprints[was->spec.blueprint].roles, next->roles))
        violate("Data: %s loses a role in place", catalog.sets[set].name);
    if (!world_wish(world)->waives_all &&
        (!is_new ? version_compare(catalog.blueprints[was->spec.blueprint].version, next->version) < 0
                 : (next->roles & ROLE_MASTER) != 0))
        judge_version_order(world, set, next);
}

void drover_creates_set(struct world *world, int set, struct set_spec spec, struct storage storage, bool outmoded)
{
    struct model_set *at = &world->sets[set];
    if (at->away && (spec.blueprint != at->spec.blueprint || spec.first != at->spec.first ||
                     spec.replicas != at->spec.replicas || spec.rolling))
        violate("Versions: %s comes back changed", catalog.sets[set].name);
    bool returns = at->away;
    EACH_SEAT (seat) {
        if (catalog.seats[seat].set != set || !in_range(&spec, seat) || world->seats[seat].disk.cluster == 0)
            continue;
        returns = true;
        storage.class = at->away ? storage.class : world->seats[seat].claim.request.class;
    }
    world_create_set(world, set, spec.blueprint, storage);
    at->outmoded = outmoded;
    at->is_new = !returns;
    /* Pods that were there before are not judged as additions. */
    world_write_set(world, set, returns ? spec : (struct set_spec){.blueprint = spec.blueprint});
}

static void judge_sleep(const struct world *world, int set, struct set_spec spec)
{
    const struct set_spec *was = &world->sets[set].spec;
    if (spec.blueprint != was->blueprint)
        violate("Progress: %s gets a template before the cluster has woken", catalog.sets[set].name);
    EACH_SEAT (seat) {
        const struct model_set *own = &world->sets[catalog.seats[seat].set];
        if (spec.replicas > 0 || world->seats[seat].pod.phase == NO_POD)
            continue;
        if ((catalog.blueprints[was->blueprint].roles & ~catalog.blueprints[own->spec.blueprint].roles & ROLE_MASTER) !=
            0)
            violate("Quorum: the masters of %s are stopped before %s", catalog.sets[set].name, seat_name(seat));
        if (catalog.seats[seat].set == set &&
            (world->seats[seat].pod.ephemeral || world->seats[seat].claim.terminating))
            judge_last_whole_copy(world, seat, "Drover hibernates");
    }
}

void drover_writes_set(struct world *world, const struct circumstances *when, int set, struct set_spec spec)
{
    struct model_set before = world->sets[set];
    world->sets[set].is_new = false;
    if (before.storage.class == CLASS_DEPLOYMENT && spec.replicas < before.spec.replicas)
        world_rank_pods(world, set);
    if (world->asleep && !when->overtaken)
        judge_sleep(world, set, spec);
    if (world->asleep)
        world_write_set(world, set, before.spec = spec);
    if (!when->overtaken && world_wish(world)->paused &&
        (spec.blueprint != before.spec.blueprint || spec.replicas != before.spec.replicas))
        violate("Quiet: %s is changed during a pause", catalog.sets[set].name);
    if (!when->overtaken && world->uuid_recorded)
        judge_template(world, set, &catalog.blueprints[spec.blueprint], before.is_new);
    world_write_set(world, set,
                    (struct set_spec){spec.blueprint, before.spec.first, before.spec.replicas,
                                      before.spec.rolling && spec.blueprint == before.spec.blueprint,
                                      before.spec.partition});
    if (!when->overtaken)
        judge_range(world, set, spec);
    if (!when->overtaken && spec.rolling)
        judge_partition(world, when, set, before.spec, spec.partition);
    world_write_set(world, set, spec);
    EACH_SEAT (seat) {
        struct seat *at = &world->seats[seat];
        at->veteran &= is_placed(world, seat);
        if (catalog.seats[seat].set == set && (in_range(&before.spec, seat) || in_range(&spec, seat)))
            at->abandoned = !in_range(&spec, seat) && !world->uuid_recorded;
    }
}

void drover_deletes_set(struct world *world, int set)
{
    if (world->sets[set].spec.replicas > 0 || world->asleep)
        violate("Data: %s is deleted with its pods", catalog.sets[set].name);
    world_delete_set(world, set);
}

void drover_orphans_set(struct world *world, int set)
{
    world->sets[set].away = true;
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

void drover_deletes_config(struct world *world, const struct circumstances *when, int blueprint)
{
    EACH_SEAT (seat) {
        if (world->seats[seat].pod.phase != NO_POD && world->seats[seat].pod.blueprint == blueprint &&
            !world->seats[seat].pod.terminating && !when->overtaken)
            violate("Progress: the config of %s is deleted", seat_name(seat));
    }
    world->configs &= ~(UINT64_C(1) << blueprint);
}

void drover_writes_startup(struct world *world, seat_mask masters, int minimum)
{
    world->bridging &= masters != 0;
    if (masters != 0 && world->uuid_recorded && !world->bridging && !world->engine.zen1)
        violate("Identity: initial masters are written after the UUID was recorded");
    world->has_startup = true;
    world->startup_masters = masters;
    world->startup_minimum = (uint8_t)minimum;
}

void drover_writes_minimum(struct world *world, const struct circumstances *when, int minimum)
{
    int staying = 0;
    int members = 0;
    EACH_SEAT (seat) {
        bool counts = is_placed(world, seat) && has_role(world, seat, ROLE_MASTER) && world->seats[seat].member != 0;
        members += counts;
        staying += counts && is_wished(world, seat);
    }
    if (!when->overtaken && world->engine.zen1 && 2 * minimum <= members - (staying < members))
        violate("Quorum: a minimum of %d lets %d masters split", minimum, members);
    world->engine.minimum_masters = (uint8_t)minimum;
    EACH_SEAT (seat) {
        if (world->seats[seat].pod.connected && minimum != 0)
            world->seats[seat].pod.minimum_masters = (uint8_t)minimum;
    }
}

void drover_writes_settings(struct world *world, const struct circumstances *when, int layer, struct settings settings)
{
    const struct settings *users = world->users_settings;
    bool grows = (settings.excluded & ~world->engine.settings[layer].excluded) != 0;
    world->engine.settings[layer] = settings;
    if (when->overtaken || world->transient_lost)
        return;
    int draining = 0;
    EACH_SEAT (seat)
        draining += (settings.excluded & BIT(seat)) != 0 && is_placed(world, seat) && !is_wished(world, seat) &&
                    !is_to_be_replaced(world, seat) && !world->seats[seat].claim.terminating &&
                    world->seats[seat].member != 0;
    if (world_wish(world)->max_drains > 0 && draining > world_wish(world)->max_drains && grows)
        violate("Budget: %d nodes are drained at once", draining);
    if (users[layer].excludes_retired && !settings.excludes_retired)
        violate("No trace: the user's exclude entry is dropped");
    if (enable_in_effect(world->engine.settings) < enable_in_effect(users))
        violate("No trace: the user's allocation setting is loosened");
}
