/* Judges the PodDisruptionBudgets by what the eviction API would answer. */
#include "tests/sim/sim.h"

#include <stdlib.h>
#include <string.h>

static bool selects(const struct record *budget, const struct record *pod)
{
    const char *class = api_text(scan_member(span_of(pod->labels), "drover.operator/class"));
    return strstr(budget->spec, arena_printf(&sim.arena, "\"%s\"", class)) != NULL;
}

static int evictions_allowed(const struct record *budget)
{
    int healthy = 0;
    EACH_RECORD (pod, R_POD)
        healthy += selects(budget, pod) && !pod->terminating && sim.world.seats[mirror_seat_of(pod)].pod.ready;
    return healthy - (int)strtol(scan_member(span_of(budget->spec), "minAvailable").at, NULL, 10);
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

void disruption_judge_stop(const struct circumstances *when)
{
    EACH_RECORD (budget, R_BUDGET) {
        if (!when->overtaken && !when->in_old_view && !when->unseen_ready && evictions_allowed(budget) > 0)
            violate("Budget: a pod is stopped while %s allows an eviction", budget->name);
    }
}

void disruption_judge_rest(void)
{
    int holders = wish_count(world_wish(&sim.world), ROLES_HOLDING_SHARDS);
    bool data_votes = false;
    int open_to_masters = 0;
    EACH_SEAT (seat)
        data_votes |= has_role(&sim.world, seat, ROLE_MASTER) && has_role(&sim.world, seat, ROLES_HOLDING_SHARDS);
    EACH_RECORD (budget, R_BUDGET) {
        bool has_master = false;
        EACH_RECORD (pod, R_POD)
            has_master |= selects(budget, pod) && has_role(&sim.world, mirror_seat_of(pod), ROLE_MASTER);
        open_to_masters += has_master ? evictions_allowed(budget) : 0;
        if (evictions_allowed(budget) > 1 || open_to_masters > 1)
            violate("Budget: %s allows too many evictions", budget->name);
    }
    EACH_RECORD (pod, R_POD) {
        int seat = mirror_seat_of(pod);
        bool holds = has_role(&sim.world, seat, ROLES_HOLDING_SHARDS);
        bool green = text_equal(engine_tally().color, "green");
        bool allowed = disruption_allows(pod->name);
        if (allowed && holds && !green && holders > 1)
            violate("Shards: %s can be evicted although the cluster is not green", pod->name);
        if (!allowed && (green || (!data_votes && (!holds || holders == 1))))
            violate("Progress: %s can never be evicted", pod->name);
    }
}
