/* One seed: a random cluster, a chain of random edits, and faults throughout. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <string.h>

enum { PODS_MAX = 9, GROUPS_PICKED_MAX = 4, WAYS_OUT_MAX = 6, BOTH = ROLE_MASTER | ROLE_DATA };

static struct {
    int names;  /* given to groups so far */
    int copies; /* the most that a shard has */
    struct version first_version;
    bool stormy;
} plot;

static int pick(int least, int most)
{
    return (int)sim_between(least, most);
}

static void add_group(struct wish *wish, unsigned roles, int count)
{
    struct wish_group *group = &wish->groups[wish->group_count++];
    *group = (struct wish_group){.roles = roles, .count = count};
    snprintf(group->name, sizeof(group->name), "%c", 'a' + plot.names++);
}

static unsigned warm_role(void)
{
    return version_at_least(plot.first_version, 7, 10) ? ROLE_DATA_WARM : ROLE_DATA;
}

/* One major upgrade at most, since a second may not begin before the first has ended. */
static void upgrade(struct version *version)
{
    const struct version from[] = {{6, 8, 0}, {7, 17, 0}, {8, 19, 0}, {2, 19, 0}};
    const struct version to[] = {{7, 17, 0}, {8, 17, 0}, {9, 1, 0}, {3, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(from); i++) {
        if (version_compare(plot.first_version, from[i]) == 0 && version->major == from[i].major) {
            *version = (struct version){to[i].major, to[i].minor, version->patch};
            return;
        }
    }
    version->minor = version->minor == 6 ? 17 : version->minor + 1;
}

static void pick_budget(struct wish *wish)
{
    const int surges[] = {NO_LIMIT, NO_LIMIT, 0, 1, 2};
    const int unavailables[] = {0, 1, 1, 1, 1, 1, 2, 3, NO_LIMIT};
    wish->max_surge = surges[pick(0, COUNT_OF(surges) - 1)];
    wish->max_unavailable = unavailables[pick(0, COUNT_OF(unavailables) - 1)];
    wish->max_drains = sim_chance(200) ? pick(1, 2) : 0;
}

static void pick_class(struct wish_group *group)
{
    group->storage.class =
        (uint8_t)(group->roles == 0 && sim_chance(600) ? CLASS_DEPLOYMENT : pick(0, CLASS_EMPTY_DIR));
}

static struct wish first_wish(void)
{
    const struct version versions[] = {{6, 8, 0},  {6, 8, 0},  {7, 6, 0},  {7, 17, 0},
                                       {8, 17, 0}, {8, 17, 0}, {8, 19, 0}, {2, 19, 0}};
    struct wish wish = {.security = sim_chance(20)};
    wish.version = plot.first_version = versions[pick(0, COUNT_OF(versions) - 1)];
    wish.opensearch = wish.version.major == 2;
    wish.keep_claims = sim_chance(200);
    wish.partition = sim_chance(300);
    wish.zones = sim_chance(100);
    const int masters[] = {1, 2, 3, 3, 3, 4, 5};
    bool dedicated = sim_chance(500);
    add_group(&wish, dedicated ? ROLE_MASTER : BOTH, masters[pick(0, COUNT_OF(masters) - 1)]);
    if (sim_chance(200))
        add_group(&wish, dedicated ? ROLE_MASTER : BOTH, 1);
    if (dedicated || sim_chance(300))
        add_group(&wish, ROLE_DATA, pick(1, 3));
    if (sim_chance(200))
        add_group(&wish, sim_chance(500) ? 0 : warm_role(), pick(1, 2));
    pick_budget(&wish);
    for (struct wish_group *group = wish.groups; group < wish.groups + wish.group_count; group++) {
        group->storage.extra = sim_chance(300);
        if (group->roles == 0 || sim_chance(200))
            pick_class(group);
    }
    return wish;
}

static void ask_for_replacement(struct wish *wish)
{
    int seat = catalog.seat_count > 0 ? pick(0, catalog.seat_count - 1) : NOBODY;
    if (seat != NOBODY && sim.world.seats[seat].pod.phase != NO_POD && sim.world.seats[seat].pod.tag == 0)
        user_names_claim(wish, seat);
}

static void change_storage_or_topology(struct wish *wish, struct wish_group *group, unsigned roles)
{
    switch (pick(0, 8)) {
    case 0:
    case 1:
        group->storage.extra = (uint8_t)(sim_chance(100) ? SIZE_TOO_LARGE : pick(0, 3));
        break;
    case 2:
        pick_class(group);
        break;
    case 3:
        group->roles = roles;
        break;
    case 4:
        group->first = pick(0, 3);
        break;
    case 5:
        wish->hibernate ^= true;
        break;
    case 6:
        wish->max_unavailable = 0;
        group->mark++;
        break;
    default:
        ask_for_replacement(wish);
    }
}

static void change_one_thing(struct wish *wish)
{
    const unsigned roles[] = {ROLE_MASTER, ROLE_DATA, ROLE_DATA, BOTH, warm_role(), 0};
    struct wish_group *group = &wish->groups[pick(0, wish->group_count - 1)];
    if (sim_chance(350)) {
        change_storage_or_topology(wish, group, roles[pick(0, COUNT_OF(roles) - 1)]);
        return;
    }
    switch (pick(0, 14)) {
    case 0:
    case 1:
    case 2:
        group->count = pick(0, 5);
        break;
    case 3:
    case 4:
        group->mark++;
        break;
    case 5:
        for (int i = 0; i < wish->group_count; i++)
            wish->groups[i].mark++;
        break;
    case 6:
        snprintf(group->name, sizeof(group->name), "%c", 'a' + plot.names++);
        break;
    case 7:
        if (wish->group_count < GROUPS_PICKED_MAX)
            add_group(wish, roles[pick(0, COUNT_OF(roles) - 1)], pick(1, 3));
        break;
    case 8:
        *group = wish->groups[--wish->group_count];
        break;
    case 9:
    case 10:
        upgrade(&wish->version);
        break;
    case 11:
        wish->partition ^= true;
        break;
    case 12:
        wish->paused = !wish->paused && sim_chance(500);
        break;
    case 13:
        pick_budget(wish);
        break;
    default:
        if (sim_chance(750))
            group->flaw = pick(FLAW_IMAGE, FLAW_COUNT - 1);
        else
            wish->version.patch = MISTYPED_PATCH;
    }
}

static bool is_sensible(const struct wish *wish)
{
    for (const struct wish_group *group = wish->groups; group < wish->groups + wish->group_count; group++) {
        if (group->storage.class == CLASS_DEPLOYMENT && (group->roles != 0 || group->first != 0))
            return false;
    }
    return wish_count(wish, ROLE_MASTER) > 0 && wish_count(wish, ROLE_DATA) > 0 && wish_count(wish, 0) <= PODS_MAX &&
           (wish_count(wish, ROLES_HOLDING_SHARDS) >= plot.copies || sim_chance(100));
}

static struct wish edited(const struct wish *from)
{
    for (int names_before = plot.names;; plot.names = names_before) {
        struct wish wish = *from;
        for (int changes = sim_chance(700) ? 1 : pick(2, 3); changes > 0 && wish.group_count > 0; changes--)
            change_one_thing(&wish);
        if (is_sensible(&wish))
            return wish;
    }
}

static void heal(void *data)
{
    int seat = (int)((struct seat *)data - sim.world.seats);
    if (fault_can_strike(&sim.world, &fault_heal, seat))
        nature_apply((struct move){.kind = &fault_heal, .subject = seat});
}

static void strike_pods(void)
{
    const struct move_kind *faults[] = {&fault_evict, &fault_evict, &fault_crash, &fault_isolate, &fault_host_down};
    const struct move_kind *fault = faults[pick(0, COUNT_OF(faults) - 1)];
    int share = sim_chance(100) ? 1000 : 250;
    EACH_SEAT (seat) {
        if (!fault_can_strike(&sim.world, fault, seat) || !sim_chance(share))
            continue;
        sim.counts.faults++;
        nature_apply((struct move){.kind = fault, .subject = seat});
        sim_after(sim_between(SECONDS(1), SECONDS(50)), heal, &sim.world.seats[seat]);
    }
}

/* A replica is added, or the cluster's own is replaced as in a rolling update. */
static void scale_operator(struct io *leader)
{
    int running = 0;
    EACH (io, sim.processes)
        running += (*io)->drover != NULL;
    if (running < 3)
        process_start();
    if (sim_chance(700))
        process_stop(leader);
}

static void strike_operator(struct io *leader)
{
    if (sim_chance(200)) {
        scale_operator(leader);
        return;
    }
    if (sim_chance(400)) {
        sim.counts.faults++;
        leader->paused_until_ms = sim.now_ms + sim_between(SECONDS(1), SECONDS(30));
        sim_trace("FAULT: %s is paused until %.3f", leader->options.identity, (double)leader->paused_until_ms / 1000);
        return;
    }
    process_crash(leader);
    if (sim_chance(500)) {
        struct io *heir = sim.processes.items[sim.processes.count - 1];
        heir->stale_version = store_version() - (uint64_t)sim_between(1, 90);
        heir->stale_until_ms = sim.now_ms + sim_between(SECONDS(16), SECONDS(30));
        sim_trace("FAULT: %s starts in an old view", heir->options.identity);
    }
}

static void strike(void *data)
{
    if (!plot.stormy)
        return;
    if (sim_chance(600))
        strike_pods();
    else if (process_leader() != NULL)
        strike_operator(process_leader());
    sim_after(sim_between(SECONDS(1), SECONDS(50)), strike, data);
}

static void start_storm(void)
{
    plot.stormy = true;
    if (sim_chance(700))
        sim_after(sim_between(0, SECONDS(15)), strike, NULL);
    sim.weather = (struct weather){
        .refusals = sim_chance(400) ? pick(5, 60) : 0,
        .lost_replies = sim_chance(400) ? pick(5, 60) : 0,
        .slow_requests = sim_chance(400) ? pick(5, 100) : 0,
        .broken_watches = sim_chance(300) ? pick(5, 60) : 0,
        .crashes = sim_chance(300) ? pick(10, 120) : 0,
        .watch_lag_ms = sim_chance(500) ? pick(100, 8000) : 0,
    };
}

static void end_storm(void)
{
    plot.stormy = false;
    sim.weather = (struct weather){0};
    sim_trace("the faults stop");
    EACH_SEAT (seat)
        heal(&sim.world.seats[seat]);
}

static void use_cluster(const struct wish *wish)
{
    for (int shards = pick(1, 5); shards > 0; shards--) {
        int copies = pick(1, COPIES_MAX);
        int nodes = wish_count(wish, ROLES_HOLDING_SHARDS);
        copies = copies > nodes && sim_chance(900) ? nodes : copies;
        plot.copies = copies > plot.copies && copies <= nodes ? copies : plot.copies;
        user_create_index(copies);
    }
    struct model_shard *first = &sim.world.engine.shards[0];
    if (first->copy_count == 1 && sim_chance(100))
        first->pin = first->copies[0].seat;
    if (user_sees_ready() && sim_chance(30))
        user_set(TRANSIENT, (struct settings){.exclude_is_empty = true});
    if (user_sees_ready() && sim_chance(400))
        user_set(pick(TRANSIENT, PERSISTENT),
                 (struct settings){.excludes_retired = sim_chance(700), .enable = pick(ENABLE_UNSET, ENABLE_ALL)});
}

/* Only where the cluster can outlive it. */
static void lose_a_disk(struct wish *wish)
{
    int seat = pick(0, catalog.seat_count - 1);
    bool bearable = user_sees_ready() && world_shortfall(&sim.world) == NULL && sim.world.seats[seat].claim.exists &&
                    text_equal(engine_tally().color, "green") && nature_next_ms() == INT64_MAX;
    for (int shard = 0; shard < sim.world.engine.shard_count; shard++)
        bearable &=
            sim.world.engine.shards[shard].copy_count > 1 || !shard_touches(&sim.world.engine.shards[shard], seat);
    if (!bearable || (has_role(&sim.world, seat, ROLE_MASTER) && count_placed_masters(&sim.world) < 3))
        return;
    sim.counts.faults++;
    wish->lost_timeout = sim_chance(500);
    if (!wish->lost_timeout && sim_chance(700))
        user_names_claim(wish, seat);
    nature_apply((struct move){.kind = &fault_disk_lost, .subject = seat});
    user_apply(wish);
}

static bool is_all_gone(void)
{
    return store_records[R_SET] == NULL && store_records[R_DEPLOYMENT] == NULL && store_records[R_POD] == NULL;
}

static void delete_and_apply_again(void)
{
    struct wish wish = *world_wish(&sim.world);
    EACH_SEAT (seat) {
        const struct seat *at = &sim.world.seats[seat];
        if (at->pod.ephemeral ? has_role(&sim.world, seat, BOTH | ROLE_DATA_WARM)
                              : at->claim.exists && !is_placed(&sim.world, seat))
            return;
    }
    wish.paused = false;
    user_delete();
    sim_run(sim_between(0, SECONDS(20)), is_all_gone);
    user_apply(&wish);
    if (!verdict_converges())
        violate("Progress: over its kept claims, the status says '%s'", user_message());
}

/* Whether the present spec has all that the kept claims need in order to run again, and no data is ephemeral. */
static bool can_come_back(void)
{
    const struct wish *wish = world_wish(&sim.world);
    EACH_SEAT (seat) {
        const struct seat *at = &sim.world.seats[seat];
        const struct wish_group *group = group_at(&sim.world, seat);
        if (!at->claim.exists && at->pod.phase == NO_POD && !is_placed(&sim.world, seat))
            continue;
        const struct record *claim =
            store_find(R_CLAIM, arena_printf(&sim.arena, "elasticsearch-data-%s", seat_name(seat)));
        if (group == NULL || group->storage.class >= CLASS_EMPTY_DIR || group->flaw != FLAW_NONE || claim == NULL ||
            strstr(text_or(claim->annotations, ""), "cluster-uuid") == NULL || at->claim.owner != 0 ||
            at->claim.terminating || at->claim.lost || !is_placed(&sim.world, seat) ||
            blueprint_at(&sim.world, seat)->roles != group->roles ||
            version_compare(blueprint_at(&sim.world, seat)->version, wish->version) != 0)
            return false;
    }
    return wish->keep_claims && !wish->paused && !wish->hibernate && sim.world.uuid_recorded;
}

static bool engine_has_a_trace(void)
{
    const struct model_engine *engine = &sim.world.engine;
    return engine->settings[PERSISTENT].excluded != 0 || engine->voting_exclusions.count > 0 ||
           enable_in_effect(engine->settings) == ENABLE_PRIMARIES;
}

static void delete_in_the_middle(const struct wish *wish)
{
    if (!sim_run(SECONDS(30), engine_has_a_trace))
        return;
    sim_run(sim_between(0, 1500), NULL);
    if (!can_come_back())
        return;
    user_delete();
    sim_run(SECONDS(90), is_all_gone);
    user_apply(wish);
}

static void play_edits(struct wish wish)
{
    struct wish before = wish;
    for (int edits = pick(1, 4); edits > 0; edits--) {
        struct wish next = sim_chance(250) ? before : edited(&wish);
        struct version floor = {wish.version.major, wish.version.minor, next.version.patch};
        next.version = version_compare(next.version, floor) < 0 ? floor : next.version;
        before = wish;
        wish = next;
        user_apply(&wish);
        if (wish.keep_claims && sim_chance(400))
            delete_in_the_middle(&wish);
        sim_run(sim_chance(500) ? sim_between(0, SECONDS(12)) : sim_between(0, SECONDS(90)), user_sees_ready);
        if (sim_chance(100))
            user_create_index(1 + (plot.copies > 1));
    }
}

void workload_play(void)
{
    plot.names = plot.copies = 0;
    plot.stormy = false;
    sim_choose_clocks();
    process_start();
    if (sim_chance(150))
        process_start();
    if (sim_chance(200))
        start_storm();
    /* Drover cannot see such a claim before its pod has joined, so it could not name a class that is missing. */
    sim.world.misspelt_class_exists = sim.user_makes_claims = sim_chance(100);
    struct wish wish = first_wish();
    user_apply(&wish);
    sim_run(sim_chance(100) ? sim_between(0, SECONDS(8)) : SECONDS(90), user_sees_ready);
    use_cluster(&wish);
    sim_run(sim_between(0, SECONDS(8)), NULL);
    if (catalog.seat_count > 0 && sim_chance(120))
        lose_a_disk(&wish);
    if (!plot.stormy && sim_chance(800))
        start_storm();
    play_edits(wish);
    end_storm();
    for (int tries = 0; !verdict_converges() && catalog.violation == NULL; tries++) {
        if (tries == WAYS_OUT_MAX)
            violate("Progress: the user took every way out, and the status says '%s'", user_message());
        user_removes_blockers();
    }
    if (catalog.violation == NULL && world_wish(&sim.world)->keep_claims && sim_chance(300))
        delete_and_apply_again();
    if (catalog.violation == NULL)
        verdict_rests();
}
