/* Faults, and mistakes of the user's, at random moments. */
#include "tests/sim/scaling.h"

#include "tests/sim/snapshots.h"

#include <string.h>

static int pick(int least, int most)
{
    return (int)sim_between(least, most);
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
    int share = SIM_OPTION(100) ? 1000 : 250;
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
    if (SIM_OPTION(200)) {
        scale_operator(leader);
        return;
    }
    if (SIM_OPTION(400)) {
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

static void free_disk(void *data)
{
    if (sim.stormy)
        nature_apply(
            (struct move){.kind = &fault_disk_freed, .subject = (int)((struct model_node *)data - sim.world.nodes)});
}

/* Some disks stay full until the status asks the user to free them. */
static void fill_a_disk(int node)
{
    if (!is_reachable(&sim.world, node) || !has_data_role(&sim.world, node))
        return;
    sim.counts.faults++;
    nature_apply((struct move){.kind = &fault_disk_full, .subject = node});
    if (sim_chance(600))
        sim_after(sim_between(SECONDS(5), SECONDS(90)), free_disk, &sim.world.nodes[node]);
}

static void delete_a_claim(int node)
{
    const struct model_node *at = &sim.world.nodes[node];
    if (!at->claim.exists || (sim.world.user_makes_claims && !at->claim.labelled) || at->claim.terminating ||
        at->pod.phase == NO_POD || is_stopping(&sim.world, node) ||
        is_garbage(&sim.world, sim.world.sets[catalog.nodes[node].set].owner))
        return;
    sim.counts.faults++;
    user_deletes_claim(node);
}

static void delete_an_object(void)
{
    const enum resource kinds[] = {R_SECRET, R_SECRET, R_SECRET, R_SERVICE, R_CONFIGMAP, R_BUDGET};
    struct record *chosen = NULL;
    int seen = 0;
    EACH_RECORD (record, kinds[pick(0, COUNT_OF(kinds) - 1)])
        chosen = pick(0, seen++) == 0 ? record : chosen;
    /* Changing OpenSearch's passwords needs engines that check them, which is too slow for all but stories. */
    if (chosen == NULL || (world_desired(&sim.world)->opensearch && chosen->resource == R_SECRET &&
                           strstr(chosen->labels, "statefulset-name") == NULL))
        return;
    sim.counts.faults++;
    user_deletes_object(chosen);
}

/* On 6.8 the empty masters would form a cluster unasked, which a story covers. */
static void delete_every_masters_volume(void)
{
    if (!sim.world.uuid_recorded || sim.world.engine.zen1 || sim.world.bridging || sim.world.engine.cluster != 1)
        return;
    sim.counts.faults++;
    sim.claim_deleted_ms = sim.now_ms;
    nature_apply((struct move){.kind = &fault_masters_lost});
}

static void strike_storage_or_objects(void)
{
    int node = pick(0, catalog.node_count - 1);
    if (SIM_OPTION(40))
        delete_every_masters_volume();
    else if (SIM_OPTION(350))
        fill_a_disk(node);
    else if (SIM_OPTION(450))
        delete_a_claim(node);
    else
        delete_an_object();
}

static void strike_repository(void)
{
    if (SIM_OPTION(400)) {
        snapshots_take(arena_printf(&sim.arena, "by-hand-%d", repository.snapshots.count), NULL,
                       sim_between(SECONDS(1), SECONDS(40)));
    } else if (repository.broken || SIM_OPTION(150)) {
        sim.counts.faults++;
        snapshots_running();
        repository.broken ^= true;
        sim_trace("FAULT: the repository %s", repository.broken ? "breaks" : "works again");
    }
}

static void withdraw_taint(void *data)
{
    if (sim.stormy)
        hosts_taint((int)((struct model_node *)data - sim.world.nodes), false);
}

/* This has a timer of its own, since an autoscaler changes its mind more often than things break. */
static void change_load_or_hosts(void *data)
{
    if (!sim.stormy || catalog.desired_count > SPECS_MAX / 2)
        return;
    const struct desired_spec *desired = world_desired(&sim.world);
    int node = catalog.node_count > 0 ? pick(0, catalog.node_count - 1) : NOBODY;
    bool runs = node != NOBODY && is_reachable(&sim.world, node) && sim.world.nodes[node].pod.tag == 0;
    sim.counts.faults++;
    if (sim_chance(500) && catalog.desired_count > 0) {
        autoscaler_asks(desired->groups[pick(0, desired->group_count - 1)].name, pick(0, 5));
    } else if (sim_chance(50) && store_records[R_SCALE] != NULL) {
        user_deletes_object(store_records[R_SCALE]);
    } else if (runs && sim_chance(500)) {
        disks_fill(node);
    } else if (runs) {
        hosts_taint(node, true);
        if (sim_chance(400))
            sim_after(sim_between(0, SECONDS(20)), withdraw_taint, &sim.world.nodes[node]);
    }
    sim_after(sim_between(200, SECONDS(15)), change_load_or_hosts, data);
}

static void strike(void *data)
{
    if (!sim.stormy)
        return;
    if (sim.has_snapshots)
        strike_repository();
    if (catalog.node_count > 0 && sim_chance(sim.rough ? 450 : 300))
        strike_storage_or_objects();
    if (sim_chance(SIM_FAVOURS() ? 200 : 600))
        strike_pods();
    else if (process_leader() != NULL)
        strike_operator(process_leader());
    sim_after(sim_between(SECONDS(1), SECONDS(sim.rough || SIM_FAVOURS() ? 30 : 50)), strike, data);
}

void storm_start(void)
{
    sim.stormy = true;
    if (sim.has_scaling)
        sim_after(sim_between(0, SECONDS(5)), change_load_or_hosts, NULL);
    if (sim.rough || sim_chance(700))
        sim_after(sim_between(0, SECONDS(15)), strike, NULL);
    sim.weather = (struct weather){
        .refusals = SIM_OPTION(400) ? pick(5, 60) : 0,
        .lost_replies = SIM_OPTION(400) ? pick(5, 60) : 0,
        .slow_requests = SIM_OPTION(400) ? pick(5, 100) : 0,
        .stalled_requests = SIM_OPTION(200) ? pick(1, 12) : 0,
        .broken_watches = SIM_OPTION(300) ? pick(5, 60) : 0,
        .crashes = SIM_OPTION(300) ? pick(10, 120) : 0,
        .watch_lag_ms = SIM_OPTION(500) ? pick(100, 8000) : 0,
    };
}

void storm_end(void)
{
    sim.stormy = false;
    sim.weather = (struct weather){0};
    sim_trace("the faults stop");
    repository.broken = false;
    EACH_NODE (node)
        heal(&sim.world.nodes[node]);
    if (sim.stalled_until_ms > sim.now_ms)
        sim_run(sim.stalled_until_ms - sim.now_ms + SECONDS(3), NULL);
}

/* Only where the cluster can outlive it. */
void storm_lose_a_disk(struct desired_spec *desired)
{
    int node = pick(0, catalog.node_count - 1);
    bool bearable = user_sees_ready() && world_shortfall(&sim.world) == NULL && sim.world.nodes[node].claim.exists &&
                    text_equal(engine_tally().color, "green") && nature_next_ms() == INT64_MAX;
    for (int shard = 0; shard < sim.world.engine.shard_count; shard++)
        bearable &=
            sim.world.engine.shards[shard].copy_count > 1 || !shard_touches(&sim.world.engine.shards[shard], node);
    if (!bearable || sim.volumes_follow ||
        (has_role(&sim.world, node, ROLE_MASTER) && count_placed_masters(&sim.world) < 3))
        return;
    sim.counts.faults++;
    desired->lost_timeout = sim_chance(500);
    if (!desired->lost_timeout && sim_chance(700))
        user_names_claim(desired, node);
    nature_apply((struct move){.kind = &fault_disk_lost, .subject = node});
    user_apply(desired);
}
