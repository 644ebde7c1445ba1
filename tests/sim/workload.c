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

static void add_group(struct desired_spec *desired, unsigned roles, int count)
{
    struct desired_group *group = &desired->groups[desired->group_count++];
    *group = (struct desired_group){.roles = roles, .count = count};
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

static void pick_budget(struct desired_spec *desired)
{
    const int surges[] = {NO_LIMIT, NO_LIMIT, 0, 1, 2};
    const int unavailables[] = {0, 1, 1, 1, 1, 1, 2, 3, NO_LIMIT};
    desired->max_surge = surges[pick(0, COUNT_OF(surges) - 1)];
    desired->max_unavailable = unavailables[pick(0, COUNT_OF(unavailables) - 1)];
    desired->max_drains = sim_chance(200) ? pick(1, 2) : 0;
}

static void pick_class(struct desired_group *group)
{
    group->storage.class =
        (uint8_t)(group->roles == 0 && sim_chance(600) ? CLASS_DEPLOYMENT : pick(0, CLASS_EMPTY_DIR));
}

static struct desired_spec first_spec(void)
{
    const struct version versions[] = {{6, 8, 0},  {6, 8, 0},  {7, 6, 0},  {7, 17, 0},
                                       {8, 17, 0}, {8, 17, 0}, {8, 19, 0}, {2, 19, 0}};
    struct desired_spec desired = {.security = sim_chance(20)};
    desired.version = plot.first_version = versions[pick(0, COUNT_OF(versions) - 1)];
    desired.opensearch = desired.version.major == 2;
    desired.keep_claims = sim_chance(200);
    desired.partition = sim_chance(300);
    desired.zones = sim_chance(100);
    const int masters[] = {1, 2, 3, 3, 3, 4, 5};
    bool dedicated = sim_chance(500);
    add_group(&desired, dedicated ? ROLE_MASTER : BOTH, masters[pick(0, COUNT_OF(masters) - 1)]);
    if (sim_chance(200))
        add_group(&desired, dedicated ? ROLE_MASTER : BOTH, 1);
    if (dedicated || sim_chance(300))
        add_group(&desired, ROLE_DATA, pick(1, 3));
    if (sim_chance(200))
        add_group(&desired, sim_chance(500) ? 0 : warm_role(), pick(1, 2));
    pick_budget(&desired);
    for (struct desired_group *group = desired.groups; group < desired.groups + desired.group_count; group++) {
        group->storage.extra = sim_chance(300);
        if (group->roles == 0 || sim_chance(200))
            pick_class(group);
    }
    return desired;
}

static void ask_for_replacement(struct desired_spec *desired)
{
    int node = catalog.node_count > 0 ? pick(0, catalog.node_count - 1) : NOBODY;
    if (node != NOBODY && sim.world.nodes[node].pod.phase != NO_POD && sim.world.nodes[node].pod.tag == 0)
        user_names_claim(desired, node);
}

static void change_storage_or_topology(struct desired_spec *desired, struct desired_group *group, unsigned roles)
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
        desired->hibernate ^= true;
        break;
    case 6:
        desired->max_unavailable = 0;
        group->mark++;
        break;
    default:
        ask_for_replacement(desired);
    }
}

static void change_one_thing(struct desired_spec *desired)
{
    const unsigned roles[] = {ROLE_MASTER, ROLE_DATA, ROLE_DATA, BOTH, warm_role(), 0};
    struct desired_group *group = &desired->groups[pick(0, desired->group_count - 1)];
    if (sim_chance(350)) {
        change_storage_or_topology(desired, group, roles[pick(0, COUNT_OF(roles) - 1)]);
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
        for (int i = 0; i < desired->group_count; i++)
            desired->groups[i].mark++;
        break;
    case 6:
        snprintf(group->name, sizeof(group->name), "%c", 'a' + plot.names++);
        break;
    case 7:
        if (desired->group_count < GROUPS_PICKED_MAX)
            add_group(desired, roles[pick(0, COUNT_OF(roles) - 1)], pick(1, 3));
        break;
    case 8:
        *group = desired->groups[--desired->group_count];
        break;
    case 9:
    case 10:
        upgrade(&desired->version);
        break;
    case 11:
        desired->partition ^= true;
        break;
    case 12:
        desired->paused = !desired->paused && sim_chance(500);
        break;
    case 13:
        pick_budget(desired);
        break;
    default:
        if (sim_chance(750))
            group->flaw = pick(FLAW_IMAGE, FLAW_COUNT - 1);
        else
            desired->version.patch = MISTYPED_PATCH;
    }
}

static bool is_sensible(const struct desired_spec *desired)
{
    for (const struct desired_group *group = desired->groups; group < desired->groups + desired->group_count; group++) {
        if (group->storage.class == CLASS_DEPLOYMENT && (group->roles != 0 || group->first != 0))
            return false;
    }
    return desired_count(desired, ROLE_MASTER) > 0 && desired_count(desired, ROLE_DATA) > 0 &&
           desired_count(desired, 0) <= PODS_MAX &&
           (desired_count(desired, ROLES_HOLDING_SHARDS) >= plot.copies || sim_chance(100));
}

static struct desired_spec edited(const struct desired_spec *from)
{
    for (int names_before = plot.names;; plot.names = names_before) {
        struct desired_spec desired = *from;
        for (int changes = sim_chance(700) ? 1 : pick(2, 3); changes > 0 && desired.group_count > 0; changes--)
            change_one_thing(&desired);
        if (is_sensible(&desired))
            return desired;
    }
}

static void heal(void *data)
{
    int node = (int)((struct model_node *)data - sim.world.nodes);
    if (fault_can_strike(&sim.world, &fault_heal, node))
        nature_apply((struct move){.kind = &fault_heal, .subject = node});
}

static void strike_pods(void)
{
    const struct move_kind *faults[] = {&fault_evict, &fault_evict, &fault_crash, &fault_isolate, &fault_host_down};
    const struct move_kind *fault = faults[pick(0, COUNT_OF(faults) - 1)];
    int share = sim_chance(100) ? 1000 : 250;
    EACH_NODE (node) {
        if (!fault_can_strike(&sim.world, fault, node) || !sim_chance(share))
            continue;
        sim.counts.faults++;
        nature_apply((struct move){.kind = fault, .subject = node});
        sim_after(sim_between(SECONDS(1), SECONDS(50)), heal, &sim.world.nodes[node]);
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
        struct io *replacement = sim.processes.items[sim.processes.count - 1];
        replacement->stale_version = store_version() - (uint64_t)sim_between(1, 90);
        replacement->stale_until_ms = sim.now_ms + sim_between(SECONDS(16), SECONDS(30));
        sim_trace("FAULT: %s starts in an old view", replacement->options.identity);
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
    EACH_NODE (node)
        heal(&sim.world.nodes[node]);
}

static void use_cluster(const struct desired_spec *desired)
{
    for (int shards = pick(1, 5); shards > 0; shards--) {
        int copies = pick(1, COPIES_MAX);
        int nodes = desired_count(desired, ROLES_HOLDING_SHARDS);
        copies = copies > nodes && sim_chance(900) ? nodes : copies;
        plot.copies = copies > plot.copies && copies <= nodes ? copies : plot.copies;
        user_create_index(copies);
    }
    struct model_shard *first = &sim.world.engine.shards[0];
    if (first->copy_count == 1 && sim_chance(100))
        first->pin = first->copies[0].node;
    if (user_sees_ready() && sim_chance(30))
        user_set(TRANSIENT, (struct settings){.exclude_is_empty = true});
    if (user_sees_ready() && sim_chance(400))
        user_set(pick(TRANSIENT, PERSISTENT),
                 (struct settings){.excludes_retired = sim_chance(700), .enable = pick(ENABLE_UNSET, ENABLE_ALL)});
}

/* Only where the cluster can outlive it. */
static void lose_a_disk(struct desired_spec *desired)
{
    int node = pick(0, catalog.node_count - 1);
    bool bearable = user_sees_ready() && world_shortfall(&sim.world) == NULL && sim.world.nodes[node].claim.exists &&
                    text_equal(engine_tally().color, "green") && nature_next_ms() == INT64_MAX;
    for (int shard = 0; shard < sim.world.engine.shard_count; shard++)
        bearable &=
            sim.world.engine.shards[shard].copy_count > 1 || !shard_touches(&sim.world.engine.shards[shard], node);
    if (!bearable || (has_role(&sim.world, node, ROLE_MASTER) && count_placed_masters(&sim.world) < 3))
        return;
    sim.counts.faults++;
    desired->lost_timeout = sim_chance(500);
    if (!desired->lost_timeout && sim_chance(700))
        user_names_claim(desired, node);
    nature_apply((struct move){.kind = &fault_disk_lost, .subject = node});
    user_apply(desired);
}

static bool is_all_gone(void)
{
    return store_records[R_SET] == NULL && store_records[R_DEPLOYMENT] == NULL && store_records[R_POD] == NULL;
}

static void delete_and_apply_again(void)
{
    struct desired_spec desired = *world_desired(&sim.world);
    EACH_NODE (node) {
        const struct model_node *at = &sim.world.nodes[node];
        if (at->pod.ephemeral ? has_role(&sim.world, node, BOTH | ROLE_DATA_WARM)
                              : at->claim.exists && !is_placed(&sim.world, node))
            return;
    }
    desired.paused = false;
    user_delete();
    sim_run(sim_between(0, SECONDS(20)), is_all_gone);
    user_apply(&desired);
    if (!verdict_converges())
        violate("Progress: over its kept claims, the status says '%s'", user_message());
}

/* Whether the present spec has all that the kept claims need in order to run again, and no data is ephemeral. */
static bool can_come_back(void)
{
    const struct desired_spec *desired = world_desired(&sim.world);
    EACH_NODE (node) {
        const struct model_node *at = &sim.world.nodes[node];
        const struct desired_group *group = group_at(&sim.world, node);
        if (!at->claim.exists && at->pod.phase == NO_POD && !is_placed(&sim.world, node))
            continue;
        const struct record *claim =
            store_find(R_CLAIM, arena_printf(&sim.arena, "elasticsearch-data-%s", node_name(node)));
        if (group == NULL || group->storage.class >= CLASS_EMPTY_DIR || group->flaw != FLAW_NONE || claim == NULL ||
            strstr(text_or(claim->annotations, ""), "cluster-uuid") == NULL || at->claim.owner != 0 ||
            at->claim.terminating || at->claim.lost || !is_placed(&sim.world, node) ||
            blueprint_at(&sim.world, node)->roles != group->roles ||
            version_compare(blueprint_at(&sim.world, node)->version, desired->version) != 0)
            return false;
    }
    return desired->keep_claims && !desired->paused && !desired->hibernate && sim.world.uuid_recorded;
}

static bool engine_has_a_trace(void)
{
    const struct model_engine *engine = &sim.world.engine;
    return engine->settings[PERSISTENT].excluded != 0 || engine->voting_exclusions.count > 0 ||
           enable_in_effect(engine->settings) == ENABLE_PRIMARIES;
}

static bool has_sets_again(void)
{
    EACH_NODE (node) {
        if (sim.world.nodes[node].claim.exists && !is_placed(&sim.world, node))
            return false;
    }
    return true;
}

static void delete_in_the_middle(const struct desired_spec *desired)
{
    if (!sim_run(SECONDS(30), engine_has_a_trace))
        return;
    sim_run(sim_between(0, 1500), NULL);
    if (!can_come_back())
        return;
    user_delete();
    sim_run(SECONDS(90), is_all_gone);
    user_apply(desired);
    /* A group that the next edit drops before Drover has seen it could not be brought back, and would keep its claims.
     */
    sim_run(SECONDS(300), has_sets_again);
}

static void play_edits(struct desired_spec desired)
{
    struct desired_spec before = desired;
    for (int edits = pick(1, 4); edits > 0; edits--) {
        struct desired_spec next = sim_chance(250) ? before : edited(&desired);
        struct version floor = {desired.version.major, desired.version.minor, next.version.patch};
        next.version = version_compare(next.version, floor) < 0 ? floor : next.version;
        before = desired;
        desired = next;
        user_apply(&desired);
        if (desired.keep_claims && sim_chance(400))
            delete_in_the_middle(&desired);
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
    struct desired_spec desired = first_spec();
    user_apply(&desired);
    sim_run(sim_chance(100) ? sim_between(0, SECONDS(8)) : SECONDS(90), user_sees_ready);
    use_cluster(&desired);
    sim_run(sim_between(0, SECONDS(8)), NULL);
    if (catalog.node_count > 0 && sim_chance(120))
        lose_a_disk(&desired);
    if (!plot.stormy && sim_chance(800))
        start_storm();
    play_edits(desired);
    end_storm();
    for (int tries = 0; !verdict_converges() && catalog.violation == NULL; tries++) {
        if (tries == WAYS_OUT_MAX)
            violate("Progress: the user took every way out, and the status says '%s'", user_message());
        user_removes_blockers();
    }
    if (catalog.violation == NULL && world_desired(&sim.world)->keep_claims && sim_chance(300))
        delete_and_apply_again();
    if (catalog.violation == NULL)
        verdict_rests();
}
