/* Whoever writes to a NodeSetScale, and the checks on what Drover makes of it. */
#include "tests/sim/scaling.h"

#include <stdlib.h>

#define EACH_SCALING(group, desired)                                                                                   \
    for (__typeof__(&(desired)->groups[0]) group = (desired)->groups;                                                  \
         (group) < (desired)->groups + (desired)->group_count; (group)++)                                              \
        if ((group)->scale_max > 0)

static struct record *scale_of(const char *group)
{
    return store_find(R_SCALE, CONCAT(&sim.arena, CLUSTER "-es-", group));
}

static int replicas_in(const char *object)
{
    struct span replicas = scan_member(span_of(object), "replicas");
    return replicas.at != NULL ? (int)strtol(replicas.at, NULL, 10) : -1;
}

static const char *status_text(void)
{
    return store_records[R_ELASTICSEARCH] != NULL ? text_or(store_records[R_ELASTICSEARCH]->status, "") : "";
}

static int accepted_count(const char *group)
{
    struct span count = scan_member(scan_member(scan_member(span_of(status_text()), "journal"), "counts"), group);
    return count.at != NULL ? (int)strtol(count.at, NULL, 10) : -1;
}

static int within_bounds(const struct desired_group *group, int count)
{
    count = count < group->scale_max ? count : group->scale_max;
    return count > group->scale_min ? count : group->scale_min;
}

void autoscaler_asks(const char *group, int replicas)
{
    struct record *scale = scale_of(group);
    if (scale == NULL)
        return;
    sim_trace("AUTOSCALER: %s wants %d", group, replicas);
    scale->spec = arena_printf(&sim.arena, "{\"replicas\":%d}", replicas);
    store_commit(scale);
}

void autoscaler_adjust(struct desired_spec *desired)
{
    EACH_SCALING (group, desired) {
        int accepted = accepted_count(group->name);
        group->count = accepted < 0 ? within_bounds(group, group->count) : accepted;
        group->count = group->count > group->scale_min ? group->count : group->scale_min;
    }
}

static void check_room(const struct desired_group *group, const struct desired_spec *next)
{
    const struct world *world = &sim.world;
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        int copies = 0;
        int takers = 0;
        bool moves = false;
        EACH_NODE (node) {
            bool leaves = text_equal(catalog.sets[catalog.nodes[node].set].group, group->name) &&
                          catalog.nodes[node].ordinal >= group->first + group->count;
            bool holds = false;
            for (int i = 0; i < world->engine.shards[shard].copy_count; i++)
                holds |= world->engine.shards[shard].copies[i].node == node;
            copies += holds;
            moves |= holds && leaves;
            takers += !leaves && has_data_role(world, node) && world->nodes[node].member != 0;
        }
        if (moves && copies > takers && copies > desired_count(next, ROLES_HOLDING_SHARDS))
            violate("Progress: group %s shrinks to %d, although shard %d has %d copies", group->name, group->count,
                    shard, copies);
    }
}

static bool has_claim_or_pod(const struct desired_group *group, int index)
{
    EACH_NODE (node) {
        const struct model_set *set = &sim.world.sets[catalog.nodes[node].set];
        if (text_equal(catalog.sets[catalog.nodes[node].set].group, group->name) &&
            ((set->exists && set->spec.replicas > index) ||
             (sim.world.nodes[node].claim.exists && catalog.nodes[node].ordinal >= group->first + index)))
            return true;
    }
    return false;
}

void autoscaler_follow_status(const struct circumstances *when)
{
    const struct desired_spec *before = world_desired(&sim.world);
    struct desired_spec next = *before;
    bool changes = false;
    autoscaler_adjust(&next);
    EACH_SCALING (group, &next) {
        int had = before->groups[group - next.groups].count;
        if (group->count == had)
            continue;
        changes = true;
        process_did("accept %d for %s", group->count, group->name);
        if (group->count > had && group->count > group->scale_max && !has_claim_or_pod(group, group->count - 1))
            violate("Budget: group %s grows to %d, past its maximum", group->name, group->count);
        /* Drover looks for room only if it knows that the group has a data role. */
        if (group->count < had && !when->overtaken && !group->hides_data_role)
            check_room(group, &next);
    }
    if (changes)
        world_apply(&sim.world, catalog_spec(&next));
}

static bool limit_is_true(const struct desired_group *group)
{
    const struct world *world = &sim.world;
    bool has_many_copies = false;
    bool has_full_disk = false;
    for (int shard = 0; shard < world->engine.shard_count; shard++)
        has_many_copies |= world->engine.shards[shard].copy_count >= group->count;
    EACH_NODE (node)
        has_full_disk |= world->nodes[node].disk.full;
    return (has_many_copies && strstr(status_text(), "TooFewNodes") != NULL) ||
           (has_full_disk && strstr(status_text(), "TooLittleDisk") != NULL) ||
           (text_equal(engine_tally().color, "red") && strstr(status_text(), "\"Unhealthy\"") != NULL);
}

bool autoscaler_is_served(void)
{
    bool scales = false;
    bool is_limited = false;
    bool has_true_limit = false;
    EACH_SCALING (group, world_desired(&sim.world)) {
        const struct record *scale = scale_of(group->name);
        if (scale == NULL || replicas_in(scale->status) != group->count)
            return false;
        int asked = within_bounds(group, replicas_in(scale->spec));
        if (asked > group->count)
            return false;
        is_limited |= asked < group->count;
        has_true_limit |= asked < group->count && limit_is_true(group);
        scales = true;
    }
    return is_limited ? has_true_limit : !scales || strstr(status_text(), "ScalingLimited") == NULL;
}
