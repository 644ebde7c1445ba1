/* One seed: a random cluster, a chain of random edits, and faults throughout. */
#include "tests/sim/sim.h"

#include "tests/sim/snapshots.h"

#include <string.h>

enum { WAYS_OUT_MAX = 6, BACKUP_BOUND_S = 4200 };

static bool is_all_gone(void)
{
    return store_records[R_SET] == NULL && store_records[R_DEPLOYMENT] == NULL && store_records[R_POD] == NULL;
}

static void delete_and_apply_again(void)
{
    struct desired_spec desired = *world_desired(&sim.world);
    EACH_NODE (node) {
        const struct model_node *at = &sim.world.nodes[node];
        if (at->pod.ephemeral ? has_role(&sim.world, node, ROLE_MASTER | ROLES_HOLDING_SHARDS)
                              : at->claim.exists && !is_placed(&sim.world, node))
            return;
    }
    /* A group with no pods can have got a refused template before the cluster formed, when none is tried first. */
    for (int i = 0; i < desired.group_count; i++)
        desired.groups[i].flaw = FLAW_NONE;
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
            blueprint_at(&sim.world, node)->roles != group->roles)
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
    if (SIM_OPTION(400))
        sim_run(sim_between(0, SECONDS(20)), NULL);
    else if (!sim_run(SECONDS(30), engine_has_a_trace))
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

static bool backups_are_done(void)
{
    const char *status = store_records[R_ELASTICSEARCH]->status;
    int label = world_desired(&sim.world)->backup_label;
    bool is_served =
        label == 0 || strstr(status, arena_printf(&sim.arena, "\"lastRequest\":\"label%d\"", label)) != NULL;
    return strstr(status, "\"pending\"") == NULL && strstr(status, "RepositoryFailed") == NULL &&
           strstr(status, "BackupHealthy") != NULL && (is_served || text_equal(engine_tally().color, "red"));
}

/* The last request gets its snapshot. Then the schedule becomes a nightly one, under which the cluster has to be idle.
 */
static void end_backups(void)
{
    struct desired_spec desired = *world_desired(&sim.world);
    desired.scheduled = false;
    desired.backup_label = text_equal(engine_tally().color, "red") ? 0 : desired.backup_label;
    user_apply(&desired);
    verdict_converges();
    int waited_s = 0;
    for (; waited_s < BACKUP_BOUND_S && !backups_are_done() && catalog.violation == NULL; waited_s += 10)
        sim_run(SECONDS(10), NULL);
    if (waited_s >= BACKUP_BOUND_S)
        violate("Progress: the backups do not come to rest: %s", store_records[R_ELASTICSEARCH]->status);
    /* The status lists the user's snapshots only after the next check of the repository, which a new process makes at
     * once. */
    sim_run(SECONDS(40), NULL);
    process_crash(process_leader());
    sim_run(SECONDS(30), NULL);
}

static void play_edits(struct desired_spec desired)
{
    struct desired_spec before = desired;
    for (int edits = (int)sim_between(sim.rough || SIM_FAVOURS() ? 3 : 1, sim.rough ? 5 : 4); edits > 0; edits--) {
        struct desired_spec next = SIM_OPTION(250) ? before : edits_next_spec(&desired);
        struct version floor = {desired.version.major, desired.version.minor, next.version.patch};
        next.version = version_compare(next.version, floor) < 0 ? floor : next.version;
        next.backup_label = desired.backup_label + (desired.backs_up && sim_chance(400));
        before = desired;
        desired = next;
        user_apply(&desired);
        if (desired.keep_claims && SIM_OPTION(400))
            delete_in_the_middle(&desired);
        int64_t most_ms = sim_chance(500) ? SECONDS(12) : SECONDS(90);
        sim_run(sim_between(0, SIM_FAVOURS() ? most_ms / 6 : most_ms), user_sees_ready);
        if (SIM_OPTION(100))
            edits_add_index();
    }
}

void workload_play(void)
{
    edits_reset();
    sim.has_scaling = sim_chance(400);
    sim.volumes_follow = sim.has_scaling && sim_chance(150);
    sim_choose_clocks();
    process_start();
    if (SIM_OPTION(150))
        process_start();
    if (SIM_OPTION(200))
        storm_start();
    /* Drover cannot see such a claim before its pod has joined, so it could not name a class that is missing. */
    sim.world.misspelt_class_exists = sim.world.user_makes_claims = SIM_OPTION(100);
    struct desired_spec desired = edits_first_spec();
    user_apply(&desired);
    sim_run(SIM_OPTION(100) ? sim_between(0, SECONDS(8)) : SECONDS(90), user_sees_ready);
    edits_use_cluster(&desired);
    sim_run(sim_between(0, SECONDS(8)), NULL);
    if (catalog.node_count > 0 && SIM_OPTION(120))
        storm_lose_a_disk(&desired);
    if (!sim.stormy && (sim.rough || sim_chance(800)))
        storm_start();
    play_edits(desired);
    storm_end();
    for (int tries = 0; !verdict_converges() && catalog.violation == NULL; tries++) {
        /* The status names one index at a time, so each may take a try of its own. */
        if (tries >= WAYS_OUT_MAX + sim.world.engine.shard_count +
                         (sim.world.engine.cluster > 1 || sim.world.masters_lost ? 2 * catalog.node_count : 0))
            violate("Progress: the user took every way out, and the status says '%s'", user_message());
        user_removes_blockers(tries);
    }
    if (catalog.violation == NULL && world_desired(&sim.world)->keep_claims && SIM_OPTION(300))
        delete_and_apply_again();
    if (catalog.violation == NULL && world_desired(&sim.world)->backs_up)
        end_backups();
    if (catalog.violation == NULL)
        verdict_rests();
}
