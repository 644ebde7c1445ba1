/* Checks the PodDisruptionBudgets by what the eviction API would answer. */
#include "tests/sim/sim.h"

#include <stdlib.h>
#include <string.h>

static bool selects(const struct record *budget, const struct record *pod)
{
    const char *class = api_text(scan_member(span_of(pod->labels), "drover.operator/class"));
    return strstr(budget->spec, CONCAT(&sim.arena, "\"", text_or(class, "none"), "\"")) != NULL;
}

static int evictions_allowed(const struct record *budget)
{
    int healthy = 0;
    EACH_RECORD (pod, R_POD)
        healthy += selects(budget, pod) && !pod->terminating && sim.world.nodes[mirror_node_of(pod)].pod.ready;
    return healthy - (int)strtol(scan_member(span_of(budget->spec), "minAvailable").at, NULL, 10);
}

bool disruption_covers(const char *name)
{
    EACH_RECORD (budget, R_BUDGET) {
        if (selects(budget, store_find(R_POD, name)))
            return true;
    }
    return false;
}

bool disruption_allows(const char *name)
{
    const struct record *pod = store_find(R_POD, name);
    int budgets = 0;
    bool allowed = true;
    EACH_RECORD (budget, R_BUDGET) {
        budgets += selects(budget, pod);
        allowed &= !selects(budget, pod) || evictions_allowed(budget) > 0;
    }
    if (budgets != 1)
        violate("%s is under %d PodDisruptionBudgets", name, budgets);
    return allowed;
}

bool disruption_allows_unready(const char *name)
{
    EACH_RECORD (budget, R_BUDGET) {
        if (selects(budget, store_find(R_POD, name)) && strstr(budget->spec, "AlwaysAllow") == NULL)
            return false;
    }
    return true;
}

void disruption_check_stop(const struct circumstances *when)
{
    EACH_RECORD (budget, R_BUDGET) {
        if (!when->overtaken && !when->in_old_view && !when->unseen_ready && evictions_allowed(budget) > 0)
            violate("Budget: a pod is stopped while %s allows an eviction", budget->name);
    }
}

static bool has_ephemeral_sole_copy(int node)
{
    const struct world *world = &sim.world;
    if (!world->nodes[node].pod.ephemeral)
        return false;
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        int copies = 0;
        EACH_NODE (other)
            copies += world->nodes[other].disk.copies[shard] == WHOLE;
        if (world->nodes[node].disk.copies[shard] == WHOLE && copies == 1)
            return true;
    }
    return has_role(world, node, ROLE_MASTER) && count_placed_masters(world) == 1;
}

static bool is_needed_for_quorum(int node)
{
    int others = 0;
    EACH_NODE (other)
        others += other != node && is_available(&sim.world, other) && has_vote(&sim.world, other);
    return has_role(&sim.world, node, ROLE_MASTER) && count_placed_masters(&sim.world) > 1 &&
           others < quorum_size(&sim.world);
}

/* Whether its budget has a pod that must not be evicted. If so, the status has to say that it is closed. */
static bool is_closed_for_good_reason(const struct record *pod)
{
    EACH_RECORD (budget, R_BUDGET) {
        EACH_RECORD (other, R_POD) {
            int node = mirror_node_of(other);
            if (selects(budget, pod) && selects(budget, other) &&
                (has_ephemeral_sole_copy(node) || is_needed_for_quorum(node)))
                return strstr(user_message(), arena_printf(&sim.arena, "%s allows no eviction", budget->name)) != NULL;
        }
    }
    return false;
}

void disruption_check_rest(void)
{
    int holders = desired_count(world_desired(&sim.world), ROLES_HOLDING_SHARDS);
    bool data_votes = false;
    int open_to_masters = 0;
    EACH_NODE (node)
        data_votes |= has_role(&sim.world, node, ROLE_MASTER) && has_role(&sim.world, node, ROLES_HOLDING_SHARDS);
    EACH_RECORD (budget, R_BUDGET) {
        bool has_master = false;
        EACH_RECORD (pod, R_POD)
            has_master |= selects(budget, pod) && has_role(&sim.world, mirror_node_of(pod), ROLE_MASTER);
        open_to_masters += has_master ? evictions_allowed(budget) : 0;
        if (evictions_allowed(budget) > 1 || open_to_masters > 1)
            violate("Budget: %s allows too many evictions", budget->name);
    }
    EACH_RECORD (pod, R_POD) {
        int node = mirror_node_of(pod);
        bool holds = has_role(&sim.world, node, ROLES_HOLDING_SHARDS);
        bool green = text_equal(engine_tally().color, "green");
        bool allowed = disruption_allows(pod->name);
        if (allowed && holds && !green && holders > 1)
            violate("Shards: %s can be evicted although the cluster is not green", pod->name);
        if (allowed && is_needed_for_quorum(node))
            violate("Quorum: %s can be evicted although too few voters would be left", pod->name);
        if (has_ephemeral_sole_copy(node) && (allowed || disruption_allows_unready(pod->name)))
            violate("Data: %s can be evicted with an only copy on an ephemeral volume", pod->name);
        if (!allowed && (green || (!data_votes && (!holds || holders == 1))) && !is_closed_for_good_reason(pod))
            violate("Progress: %s can never be evicted", pod->name);
    }
}
