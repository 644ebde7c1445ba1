/* The rules that bind what is done to one pod: stopping, removing or adding it, and deleting its claim. */
#include "tests/sim/model/check.h"

#include <string.h>

bool is_stopping(const struct world *world, int node)
{
    const struct model_pod *pod = &world->nodes[node].pod;
    return pod->phase != NO_POD && (pod->terminating || !is_placed(world, node) || is_past_its_partition(world, node));
}

static int count_available(const struct world *world)
{
    int count = 0;
    EACH_NODE (node)
        count += is_available(world, node);
    return count;
}

static int count_with_role(const struct world *world, unsigned roles)
{
    int count = 0;
    EACH_NODE (node)
        count += has_role(world, node, roles);
    return count;
}

int count_placed_masters(const struct world *world)
{
    int count = 0;
    EACH_NODE (node)
        count += is_placed(world, node) && has_role(world, node, ROLE_MASTER);
    return count;
}

void check_last_whole_copy(const struct world *world, int node, const char *action)
{
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        bool elsewhere = false;
        EACH_NODE (other)
            elsewhere |= other != node && world->nodes[other].disk.copies[shard] == WHOLE &&
                         !world->nodes[other].claim.terminating;
        if (world->nodes[node].disk.copies[shard] == WHOLE && !elsewhere)
            violate("Data: %s %s, which has the only whole copy of shard %d", action, node_name(node), shard);
    }
}

/* Whether waiting would have brought the shard a second active copy. */
static bool replica_could_start(const struct world *world, int shard, int node)
{
    const struct model_shard *at = &world->engine.shards[shard];
    EACH_NODE (other) {
        /* A restart that grows a disk does not wait for space. */
        bool has_room = world->nodes[node].claim.awaits_remount ? may_receive(world, shard, other)
                                                                : may_receive_but_for_space(world, shard, other);
        if (other != node && at->copy_count > 1 && (shard_touches(at, other) || has_room))
            return true;
    }
    return false;
}

static void check_shards(const struct world *world, const struct circumstances *when, int node)
{
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        const struct model_shard *at = &world->engine.shards[shard];
        bool holds = false;
        bool survives = false;
        for (int i = 0; i < at->copy_count; i++) {
            if (!routing_is_active(&at->copies[i]))
                continue;
            holds |= at->copies[i].node == node;
            survives |= at->copies[i].node != node && is_available(world, at->copies[i].node);
        }
        if (!holds || survives)
            continue;
        if (replica_could_start(world, shard, node) || world_desired(world)->max_unavailable == 0)
            violate("Shards: %s is stopped with the last active copy of shard %d", node_name(node), shard);
        if (strstr(when->status, "are offline while") == NULL)
            violate("Shards: shard %d goes offline with %s, and no warning was given", shard, node_name(node));
    }
}

static bool majority_outlives(const struct world *world, int node)
{
    int live = 0;
    EACH_NODE (other)
        live += other != node && is_available(world, other) && has_vote(world, other);
    return live >= quorum_size(world);
}

static void check_masters_company(const struct world *world, int node)
{
    EACH_NODE (other) {
        if (other != node && has_role(world, other, ROLE_MASTER) && is_stopping(world, other))
            violate("Quorum: master %s is stopped while %s is stopping", node_name(node), node_name(other));
    }
}

static void check_master_restart(const struct world *world, const struct circumstances *when, int node)
{
    check_masters_company(world, node);
    if (!majority_outlives(world, node) && count_with_role(world, ROLE_MASTER) > 2)
        violate("Quorum: the live voters are no majority without %s", node_name(node));
    if (!majority_outlives(world, node) && strstr(when->status, "has no master while") == NULL)
        violate("Quorum: the downtime while %s restarts was not announced", node_name(node));
    /* The others may be waiting for the space that its restart brings. */
    if (world->nodes[node].claim.awaits_remount &&
        version_compare(blueprint_at(world, node)->version,
                        catalog.blueprints[world->sets[catalog.nodes[node].set].spec.blueprint].version) == 0)
        return;
    EACH_NODE (other) {
        if (world->engine.master == node && !world_desired(world)->partition && is_available(world, node) &&
            other != node && is_available(world, other) && is_desired(world, other) && !runs_desired(world, other))
            violate("Quorum: the elected master %s restarts before %s", node_name(node), node_name(other));
    }
}

/* A role of 0 is that of a node with no role. */
static bool does(unsigned roles, unsigned role)
{
    return role != 0 ? (roles & role) != 0 : roles == 0;
}

bool is_last_of_role(const struct world *world, int node, bool leaves)
{
    const unsigned roles[] = {ROLE_MASTER, ROLE_DATA | ROLE_DATA_HOT, ROLE_DATA | ROLE_DATA_WARM, 0};
    const struct desired_spec *desired = world_desired(world);
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        int peers = 0;
        int available = 0;
        EACH_NODE (other) {
            bool shares = other != node && is_placed(world, other) && does(blueprint_at(world, other)->roles, roles[i]);
            peers += shares && !leaves;
            available += shares && is_available(world, other);
        }
        for (int group = 0; leaves && group < desired->group_count; group++)
            peers += does(desired->groups[group].roles, roles[i]) ? desired->groups[group].count : 0;
        if (does(blueprint_at(world, node)->roles, roles[i]) && available == 0 && peers > 0)
            return true;
    }
    return false;
}

static void check_restart_budget(const struct world *world, int node, bool is_covered)
{
    int down = !is_covered;
    EACH_NODE (other)
        down += world->nodes[other].veteran && is_placed(world, other) && !is_available(world, other);
    if (down > world_desired(world)->max_unavailable)
        violate("Budget: restarting %s makes %d former members unavailable", node_name(node), down);
    if (is_last_of_role(world, node, false))
        violate("Budget: %s restarts as the last available pod of its role", node_name(node));
}

/* The last step of an upgrade with two masters, which stops both. */
static bool goes_with_the_other_master(const struct world *world, const struct circumstances *when, int node)
{
    EACH_NODE (other) {
        if (is_placed(world, other) && !has_role(world, other, ROLE_MASTER) && !runs_desired(world, other))
            return false;
    }
    return has_role(world, node, ROLE_MASTER) && count_with_role(world, ROLE_MASTER) == 2 &&
           version_compare(blueprint_at(world, node)->version, world_desired(world)->version) < 0 &&
           strstr(when->status, "has no master while both") != NULL;
}

void check_restart(const struct world *world, const struct circumstances *when, int node)
{
    const struct model_node *at = &world->nodes[node];
    if ((world->suspended & BIT(node)) != 0 ||
        ((world_desired(world)->rebootstrap != 0 || world->masters_lost) && !world->uuid_recorded))
        return;
    if (world_desired(world)->paused)
        violate("Quiet: %s is restarted during a pause", node_name(node));
    if (at->pod.blueprint == world->sets[catalog.nodes[node].set].spec.blueprint && !at->claim.awaits_remount &&
        (when->old_certificates & BIT(node)) == 0)
        violate("Quiet: %s is restarted although it is up to date", node_name(node));
    if (world->engine.master == NOBODY) {
        if (at->pod.phase == POD_RUNNING && !when->long_masterless)
            violate("Budget: %s is taken for down during an election", node_name(node));
        return;
    }
    if (at->member == 0 || at->pod.phase != POD_RUNNING || world_desired(world)->waives_all ||
        goes_with_the_other_master(world, when, node))
        return;
    if (has_role(world, node, ROLE_MASTER) && !world->uuid_recorded)
        violate("Identity: master %s restarts before the UUID is recorded", node_name(node));
    if (is_available(world, node))
        check_restart_budget(world, node, false);
    if (has_role(world, node, ROLE_MASTER))
        check_master_restart(world, when, node);
    check_shards(world, when, node);
}

/* Version 6 has no votes to take, and before 7.8 only a member can be excluded. */
static bool vote_can_be_taken(const struct world *world, int node)
{
    int master = world->engine.master;
    return !world->engine.zen1 &&
           (master == NOBODY || world->nodes[node].member != 0 || world_desired(world)->opensearch ||
            version_at_least(blueprint_at(world, master)->version, 7, 8));
}

/* The first voters include a placeholder for an initial master that has not joined. No exclusion by ID matches it. */
static bool has_only_a_placeholder(const struct world *world, int node)
{
    return list_has(&world->engine.voters, (struct node_id){(uint8_t)node, 0});
}

static void check_evidence(const struct world *world, int node)
{
    if (!has_data_role(world, node))
        return;
    if (has_role(world, node, ROLES_HOLDING_SHARDS) && (exclusions_in_effect(world)->excluded & BIT(node)) == 0)
        violate("Data: %s is removed although no exclusion is in effect for it", node_name(node));
    for (int shard = 0; shard < world->engine.shard_count; shard++) {
        if (shard_touches(&world->engine.shards[shard], node))
            violate("Data: %s is removed while it holds, sends or receives shard %d", node_name(node), shard);
    }
    /* A pod with a hidden role that is down looks like any other without data. Its claim is checked later. */
    if (has_role(world, node, ROLES_HOLDING_SHARDS) || world->nodes[node].member != 0)
        check_last_whole_copy(world, node, "Drover removes");
}

/* Whether its set has an available pod beyond its group's count. */
static bool has_extra_pod(const struct world *world, int node)
{
    const struct desired_group *group = group_at(world, node);
    EACH_NODE (other) {
        if (group != NULL && catalog.nodes[other].set == catalog.nodes[node].set && is_placed(world, other) &&
            catalog.nodes[other].ordinal == group->first + group->count && is_available(world, other))
            return true;
    }
    return false;
}

/* Giving up the storage of a pod that stays. */
static void check_replacement(const struct world *world, int node)
{
    if (is_available(world, node) && !world_desired(world)->waives_all)
        check_restart_budget(world, node, has_extra_pod(world, node));
    if (has_role(world, node, ROLE_MASTER) && world->nodes[node].disk.blueprint != NOBODY &&
        !majority_outlives(world, node))
        violate("Quorum: without the volume of %s too few masters could vote", node_name(node));
    if (has_role(world, node, ROLE_MASTER) && world->nodes[node].member != 0)
        check_masters_company(world, node);
    check_evidence(world, node);
}

void drover_deletes_pod(struct world *world, const struct circumstances *when, int node)
{
    struct model_node *at = &world->nodes[node];
    bool replaced = at->claim.terminating ||
                    (at->pod.ephemeral && is_to_be_replaced(world, node) && (world->suspended & BIT(node)) == 0);
    if (at->claim.terminating || at->pod.ephemeral)
        check_last_whole_copy(world, node, "Drover deletes pod");
    if (!when->overtaken && !at->pod.terminating && replaced && at->pod.started &&
        (world->uuid_recorded || !world->may_bootstrap))
        check_replacement(world, node);
    else if (!when->overtaken && !at->pod.terminating && !replaced)
        check_restart(world, when, node);
    at->pod.terminating = true;
}

/* A wanted pod that has never been available. One that joined, and left before it was Ready, looks like any member
 * that is down. */
static bool is_yet_to_serve(const struct world *world, int node)
{
    const struct model_node *at = &world->nodes[node];
    return is_placed(world, node) && !at->served && !at->claim.lost && (at->member != 0 || at->disk.cluster == 0) &&
           is_desired(world, node);
}

/* Whether the user has allowed a surge, and this pod works and is not one too many. */
static bool must_await_replacement(const struct world *world, int node)
{
    const struct desired_spec *desired = world_desired(world);
    return desired->max_surge > 0 && is_available(world, node) && count_available(world) <= desired_count(desired, 0);
}

void check_drain(const struct world *world, int node)
{
    /* A pod with a hidden role is excluded when that shows, which can be long after it began to leave. */
    if (!must_await_replacement(world, node) || !has_role(world, node, ROLES_HOLDING_SHARDS))
        return;
    EACH_NODE (other) {
        if (is_yet_to_serve(world, other) && world->nodes[other].pod.phase != NO_POD && is_unschedulable(world, other))
            violate("Budget: %s is drained although the new pod %s cannot start", node_name(node), node_name(other));
    }
}

static void check_going_first(const struct world *world, const struct circumstances *when, int node)
{
    const struct desired_spec *desired = world_desired(world);
    if (!must_await_replacement(world, node))
        return;
    int pods = 0;
    int wanted = 0;
    EACH_NODE (other) {
        pods += is_placed(world, other) || world->nodes[other].pod.phase != NO_POD;
        wanted += is_placed(world, other) && is_desired(world, other);
        if (is_yet_to_serve(world, other))
            violate("Budget: %s is removed before the new pod %s is available", node_name(node), node_name(other));
    }
    if (!when->unseen_room && wanted < desired_count(desired, 0) &&
        pods < desired_count(desired, 0) + desired->max_surge)
        violate("Budget: %s is removed although a new pod could have been added first", node_name(node));
}

void check_removal(const struct world *world, const struct circumstances *when, int node)
{
    const struct desired_spec *desired = world_desired(world);
    check_going_first(world, when, node);
    if (is_available(world, node) && count_available(world) - 1 < desired_count(desired, 0) - desired->max_unavailable)
        violate("Budget: removing %s leaves %d available", node_name(node), count_available(world) - 1);
    if (is_available(world, node) && is_last_of_role(world, node, true))
        violate("Budget: %s is removed as the last available pod of its role", node_name(node));
    if (world->may_bootstrap)
        return;

    if (has_role(world, node, ROLE_MASTER)) {
        bool excludable = vote_can_be_taken(world, node);
        if (!excludable && has_vote(world, node) && !majority_outlives(world, node))
            violate("Quorum: without %s too few masters could vote", node_name(node));
        if (excludable && has_vote(world, node) && !runs_zen1(world, node) && !has_only_a_placeholder(world, node))
            violate("Quorum: %s is removed while it has a vote", node_name(node));
        check_masters_company(world, node);
    }
    check_evidence(world, node);
}

void check_addition(const struct world *world, int node)
{
    const struct desired_spec *desired = world_desired(world);
    int pods = 0;
    EACH_NODE (other)
        pods += is_placed(world, other) || (world->nodes[other].pod.phase != NO_POD && !is_stopping(world, other));
    if (pods > desired_count(desired, 0) + desired->max_surge)
        violate("Budget: adding %s makes %d pods", node_name(node), pods);
    if (has_role(world, node, ROLE_MASTER) && world->uuid_recorded && world->engine.zen1 &&
        world->nodes[node].disk.cluster == 0 && count_placed_masters(world) > 2 * world->startup_minimum - 1)
        violate("Quorum: %s would start with too low a minimum_master_nodes", node_name(node));
    if (has_role(world, node, ROLE_MASTER) && world->uuid_recorded && world->engine.zen1 &&
        world->nodes[node].disk.cluster == 0 && count_placed_masters(world) > 2 * world->engine.minimum_masters)
        violate("Quorum: %s is added before the minimum has followed the master before it", node_name(node));
    if (world->nodes[node].claim.terminating && (!world->user_makes_claims || world->nodes[node].claim.labelled) &&
        world->sets[catalog.nodes[node].set].storage.class < CLASS_EMPTY_DIR)
        violate("Data: %s is added over a claim that is being deleted", node_name(node));
    if (has_role(world, node, ROLE_MASTER) && !world->uuid_recorded && (world->startup_masters & BIT(node)) == 0)
        violate("Identity: master %s is added before the UUID is recorded", node_name(node));
}

void drover_deletes_claim(struct world *world, const struct circumstances *when, int node)
{
    check_last_whole_copy(world, node, "Drover deletes the claim of");
    const struct model_set *set = &world->sets[catalog.nodes[node].set];
    if (!set->exists && set->saved_was_deleted && !world->nodes[node].claim.bound) {
        world->nodes[node].claim.terminating = true;
        return;
    }
    if (is_placed(world, node) &&
        (when->overtaken ? was_ever_to_be_replaced(world, node) : is_to_be_replaced(world, node))) {
        if (!when->overtaken)
            check_replacement(world, node);
    } else if ((world->nodes[node].pod.phase != NO_POD && !when->overtaken) || is_placed(world, node)) {
        violate("Data: the claim of %s is deleted before its pod has gone", node_name(node));
    } else if (!when->overtaken && is_desired(world, node) && !is_outgrown(world, node) &&
               !world->nodes[node].claim.terminating) {
        violate("Data: the claim of %s is deleted although the pod is wanted again", node_name(node));
    }
    world->nodes[node].claim.terminating = true;
}
