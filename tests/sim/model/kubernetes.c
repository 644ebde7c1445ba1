/* The StatefulSet controller, the kubelets and the garbage collector. A Deployment is a set whose pods swap seats. */
#include "tests/sim/model/judge.h"
#include "tests/sim/model/moves.h"

#include <string.h>

void world_apply(struct world *world, int wish)
{
    world->resource_life += !world->has_resource;
    world->has_resource = true;
    world->wish = (uint8_t)wish;
    world->may_bootstrap |=
        world_wish(world)->rebootstrap != 0 && world_wish(world)->rebootstrap == world->engine.cluster;
    EACH_SEAT (seat)
        world->seats[seat].abandoned |=
            world->seats[seat].claim.exists && !is_placed(world, seat) && is_wished(world, seat);
}

void world_delete_resource(struct world *world)
{
    world->has_resource = world->uuid_recorded = world->asleep = false;
    world->may_bootstrap |= !world_wish(world)->keep_claims;
    EACH_SEAT (seat)
        world->seats[seat].veteran = false;
}

void world_create_set(struct world *world, int set, int blueprint, struct storage storage)
{
    struct model_set *at = &world->sets[set];
    at->exists = true;
    at->away = at->outmoded = false;
    at->owner = world->resource_life;
    at->current = (uint8_t)blueprint;
    at->storage = storage;
    at->born = ++world->births;
}

static int keep_rank(const struct model_pod *pod)
{
    return pod->phase == NO_POD || pod->terminating ? 0 : 1 + pod->ready;
}

void world_rank_pods(struct world *world, int set)
{
    for (int low = 0; low < world->sets[set].spec.replicas; low++) {
        for (int high = low + 1; high < world->sets[set].spec.replicas; high++) {
            struct seat *first = &world->seats[catalog_seat(set, low)];
            struct seat *second = &world->seats[catalog_seat(set, high)];
            struct seat was = *first;
            if (keep_rank(&second->pod) > keep_rank(&first->pod)) {
                *first = *second;
                *second = was;
            }
        }
    }
}

void world_write_set(struct world *world, int set, struct set_spec spec)
{
    struct model_set *at = &world->sets[set];
    at->spec = spec;
    at->observed = false;
    for (int ordinal = spec.first; ordinal < spec.first + spec.replicas; ordinal++)
        catalog_seat(set, ordinal);
}

void world_delete_set(struct world *world, int set)
{
    world->sets[set] = (struct model_set){0};
    EACH_SEAT (seat) {
        if (catalog.seats[seat].set == set && world->seats[seat].pod.phase != NO_POD)
            world->seats[seat].pod.orphaned = true;
    }
}

void world_stop_engine(struct world *world, int seat)
{
    struct model_pod *pod = &world->seats[seat].pod;
    engine_disconnect(world, seat);
    pod->phase = POD_EXITED;
    pod->ready = false;
    pod->initial_masters = pod->minimum_masters = 0;
    pod->knew_zen1 = false;
}

static void sync_set(struct world *world, const struct move *move)
{
    struct model_set *set = &world->sets[move->subject];
    set->seen = set->spec;
    set->observed = true;
    EACH_SEAT (seat)
        world->seats[seat].pod.ownerless &= catalog.seats[seat].set != move->subject;
}

static void let_go(struct world *world, const struct move *move)
{
    world->sets[move->subject].exists = false;
    world->sets[move->subject].seen = (struct set_spec){0};
    EACH_SEAT (seat) {
        if (catalog.seats[seat].set == move->subject && world->seats[seat].pod.phase != NO_POD)
            world->seats[seat].pod.ownerless = true;
    }
}

static void collect_set(struct world *world, const struct move *move)
{
    world_delete_set(world, move->subject);
}

static bool is_held_back(const struct model_set *set, int seat)
{
    return set->seen.rolling && catalog.seats[seat].ordinal - set->seen.first < set->seen.partition;
}

static void complete_set(struct world *world, const struct move *move)
{
    world->sets[move->subject].current = world->sets[move->subject].seen.blueprint;
}

static void create_pod(struct world *world, const struct move *move)
{
    struct seat *seat = &world->seats[move->subject];
    seat->pod.phase = POD_PENDING;
    seat->pod.life++;
    const struct model_set *set = &world->sets[catalog.seats[move->subject].set];
    seat->pod.blueprint = is_held_back(set, move->subject) ? set->current : set->seen.blueprint;
    seat->pod.awaits_labels = blueprint_at(world, move->subject)->needs_labels;
    volumes_provide(world, move->subject);
#ifndef SMALL_WORLD /* The search needs no names that last, and could not afford them. */
    seat->pod.tag = set->storage.class == CLASS_DEPLOYMENT ? 1 + world->tags++ % UINT8_MAX : 0;
#endif
}

static void terminate_pod(struct world *world, const struct move *move)
{
    world->seats[move->subject].pod.terminating = true;
}

static void start_engine(struct world *world, const struct move *move)
{
    struct seat *seat = &world->seats[move->subject];
    const struct blueprint *blueprint = blueprint_at(world, move->subject);
    if (seat->disk.blueprint != NOBODY &&
        version_compare(blueprint->version, catalog.blueprints[seat->disk.blueprint].version) < 0)
        violate("Versions: %s starts on a disk that a later version has used", seat_name(move->subject));
    seat->pod.started = true;
    seat->pod.phase = blueprint->flaw == FLAW_SETTING ? POD_EXITED : POD_RUNNING;
    if (seat->pod.phase != POD_RUNNING)
        return;
    seat->disk.blueprint = seat->pod.blueprint;
    if ((blueprint->roles & ROLE_MASTER) != 0 && runs_zen1(world, move->subject))
        seat->pod.minimum_masters = world->startup_minimum;
    else if ((blueprint->roles & ROLE_MASTER) != 0)
        seat->pod.initial_masters = world->startup_masters;
    if (seat->pod.initial_masters != 0 && world->uuid_recorded && !world->bridging && !world->engine.zen1)
        violate("Identity: %s gets initial masters after the UUID was recorded", seat_name(move->subject));
}

static void stop_engine(struct world *world, const struct move *move)
{
    world_stop_engine(world, move->subject);
}

static void remove_pod(struct world *world, const struct move *move)
{
    struct model_pod *pod = &world->seats[move->subject].pod;
    uint8_t life = pod->life;
    if (pod->ephemeral)
        volumes_wipe(world, move->subject);
    memset(pod, 0, sizeof(*pod));
    pod->life = life;
}

static void flip_ready(struct world *world, const struct move *move)
{
    world->seats[move->subject].pod.ready ^= true;
    world->seats[move->subject].served = is_placed(world, move->subject);
}

static const struct move_kind set_synced = {"is seen by its controller", OF_SET, 5, 300, false, sync_set};
static const struct move_kind set_completed = {"advances its currentRevision", OF_SET, 5, 300, false, complete_set};
static const struct move_kind set_collected = {"is collected as garbage", OF_SET, 5, 3000, true, collect_set};
static const struct move_kind set_let_go = {"lets go of its pods", OF_SET, 5, 1000, false, let_go};
static const struct move_kind pod_created = {"is created", OF_SEAT, 5, 300, true, create_pod};
static const struct move_kind pod_condemned = {"is deleted by its controller", OF_SEAT, 5, 300, true, terminate_pod};
static const struct move_kind pod_rolled = {"is rolled by its controller", OF_SEAT, 5, 300, true, terminate_pod};
static const struct move_kind pod_started = {"starts", OF_SEAT, 500, 3000, true, start_engine};
static const struct move_kind pod_stopped = {"stops", OF_SEAT, 500, 3000, true, stop_engine};
static const struct move_kind pod_removed = {"is gone", OF_SEAT, 5, 500, false, remove_pod};
static const struct move_kind pod_ready = {"turns Ready", OF_SEAT, 5, 1000, false, flip_ready};
static const struct move_kind pod_unready = {"turns unready", OF_SEAT, 1000, 15000, true, flip_ready};

static bool can_start(const struct world *world, int seat)
{
    const struct model_pod *pod = &world->seats[seat].pod;
    const struct blueprint *blueprint = blueprint_at(world, seat);
    if (blueprint->flaw == FLAW_IMAGE || is_unschedulable(world, seat) || blueprint->version.patch == MISTYPED_PATCH ||
        (blueprint->flaw == FLAW_SETTING && pod->started))
        return false;
    if (pod->awaits_labels || (!pod->started && (world->suspended & BIT(seat)) != 0) ||
        (runs_zen1(world, seat) && (blueprint->roles & ROLE_MASTER) != 0 && world->startup_minimum == 0))
        return false;
    /* A running pod keeps the Secrets that it has mounted. */
    return (pod->started || (world->configs >> pod->blueprint & 1) != 0) &&
           (world->has_startup || (blueprint->roles & ROLE_MASTER) == 0);
}

static void add_kubelet_moves(const struct world *world, struct moves *moves, int seat)
{
    const struct model_pod *pod = &world->seats[seat].pod;
    if (pod->ready != (pod->connected && world->engine.master != NOBODY))
        moves_add(moves, pod->ready ? &pod_unready : &pod_ready, seat);
    if (pod->link == HOST_DOWN)
        return;
    if (pod->terminating)
        moves_add(moves, pod->phase == POD_RUNNING ? &pod_stopped : &pod_removed, seat);
    else if (pod->phase != POD_RUNNING && can_start(world, seat))
        moves_add(moves, &pod_started, seat);
}

/* From the top down, each pod once those above it are Ready. */
static void add_rolling_update(const struct world *world, struct moves *moves, int index)
{
    const struct model_set *set = &world->sets[index];
    for (int ordinal = set->seen.first + set->seen.replicas - 1; ordinal >= set->seen.first; ordinal--) {
        int seat = catalog_seat(index, ordinal);
        const struct model_pod *pod = &world->seats[seat].pod;
        bool outdated = pod->phase != NO_POD && pod->blueprint != set->seen.blueprint;
        if (outdated && !pod->terminating && !is_held_back(set, seat))
            moves_add(moves, &pod_rolled, seat);
        if (outdated || !pod->ready || pod->terminating)
            return;
    }
    if (set->current != set->seen.blueprint)
        moves_add(moves, &set_completed, index);
}

static bool quota_is_full(const struct world *world)
{
    if (world->pod_quota == 0)
        return false;
    int pods = 0;
    EACH_SEAT (seat)
        pods += world->seats[seat].pod.phase != NO_POD;
    return pods >= world->pod_quota;
}

void kubernetes_moves(const struct world *world, struct moves *moves)
{
    EACH_SET (set) {
        if (world->sets[set].away) {
            if (world->sets[set].exists)
                moves_add(moves, &set_let_go, set);
            continue;
        }
        if (world->sets[set].exists && !world->sets[set].observed)
            moves_add(moves, &set_synced, set);
        if (world->sets[set].seen.rolling)
            add_rolling_update(world, moves, set);
        if (is_garbage(world, world->sets[set].owner))
            moves_add(moves, &set_collected, set);
    }
    EACH_SEAT (seat) {
        const struct seat *at = &world->seats[seat];
        const struct model_set *set = &world->sets[catalog.seats[seat].set];
        bool wanted = in_range(&set->seen, seat);
        if (at->pod.phase == NO_POD) {
            if (wanted && !set->away && !at->claim.terminating && !quota_is_full(world) &&
                catalog.blueprints[set->seen.blueprint].flaw != FLAW_REFUSED)
                moves_add(moves, &pod_created, seat);
            continue;
        }
        if ((!wanted || at->pod.orphaned) && !at->pod.terminating && !at->pod.ownerless && !set->away)
            moves_add(moves, &pod_condemned, seat);
        add_kubelet_moves(world, moves, seat);
    }
}
