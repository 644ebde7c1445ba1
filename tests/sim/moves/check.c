/* The rules of docs/safety.md, over both sides. A decision is judged against the world at the moment that it is made.
 * Data is judged in every tick. */
#include "budget/facts/routing.h"
#include "crd/names.h"
#include "tests/sim/moves/moves.h"

static int wanted_of(const struct side *side)
{
    return side->manifest.masters + side->manifest.data;
}

static bool is_released(const struct journal *journal, int node)
{
    const struct outside_node *outside = journal_outside_node(journal, world.nodes[node].id);
    return outside != NULL && outside->state != OUTSIDE_SERVING;
}

static void check_node_may_go(int node, const char *what)
{
    const char *name = world.nodes[node].name;
    for (int i = 0; i < world.shard_count; i++) {
        if (engine_holds(&world.shards[i], node) || world.shards[i].in_sync == BIT_OF(node))
            violate("Data: %s was %s with shard %d", name, what, i);
    }
    if ((world.voters & BIT_OF(node)) != 0 && world.nodes[node].member)
        violate("Quorum: %s was %s with a vote", name, what);
    world.removals++;
}

/* The other side's nodes count as available for as long as the engine lists them, since no more can be known. */
static int count_available(struct side *side, const struct journal *journal)
{
    int available = 0;
    for (int node = 0; node < world.node_count; node++) {
        const struct model_pod *pod = find_model_pod(side, world.nodes[node].name);
        bool is_own = &world.sides[world.nodes[node].side] == side;
        available += world.nodes[node].member &&
                     (is_own ? pod != NULL && pod->pod.ready && !pod->pod.terminating : !is_released(journal, node));
    }
    return available;
}

static void check_releases(struct side *side, const struct journal *journal)
{
    for (int node = 0; node < world.node_count; node++) {
        if (!is_released(journal, node) || is_released(&side->journal, node) ||
            journal_outside_node(&side->journal, world.nodes[node].id) == NULL)
            continue;
        if (&world.sides[world.nodes[node].side] == side)
            violate("Identity: %s of this side was released as an outside node", world.nodes[node].name);
        check_node_may_go(node, "released");
        if (world.mode == MODE_HELM && world.nodes[node].member && !world.had_fault && world.settings.awareness == NULL)
            violate("%s was released while a new master would allow no shard on the chart's nodes",
                    world.nodes[node].name);

        /* A node that comes back after its release has been counted as gone already. So has one that a deleted
         * resource released. */
        if (world.nodes[node].member && !journal_outside_node(journal, world.nodes[node].id)->was_released &&
            !(world.had_deletion && exclude_list_has(world.settings.metadata.released, world.nodes[node].id)) &&
            count_available(side, journal) < wanted_of(side) - side->manifest.max_unavailable)
            violate("Budget: releasing %s leaves %d available", world.nodes[node].name, count_available(side, journal));
    }
}

static void check_scale_down(struct side *side, const struct step *step)
{
    const struct set *set = find_model_set(side, step->name);
    int masters = 0;
    EACH (pod, side->pods) {
        const struct model_claim *claim = find_model_claim(side, pod->pod.name);
        bool leaves =
            text_equal(pod->pod.set, set->name) && pod->pod.ordinal < set->first_ordinal + set->replicas &&
            (pod->pod.ordinal < step->first_ordinal || pod->pod.ordinal >= step->first_ordinal + step->replicas);
        if (leaves && claim->node != NOBODY)
            check_node_may_go(claim->node, "removed");
        masters += leaves && is_master(pod->pod.roles) && claim->node != NOBODY && world.nodes[claim->node].member;
    }
    if (masters > 1)
        violate("Quorum: %d masters were removed together", masters);
}

/* A Drover that cannot see the other side knows only of those of its pods that are members. */
static int count_pods(const struct side *side, bool only_members)
{
    int pods = 0;
    EACH (set, side->sets)
        pods += only_members ? 0 : set->replicas;
    EACH (pod, side->pods)
        pods += only_members && pod->node != NOBODY && engine_reaches_master(pod->node) && !pod->pod.terminating;
    return pods;
}

static void check_growth(struct side *side, const struct plan *plan)
{
    struct side *other = &world.sides[side == &world.sides[SOURCE]];
    int added = 0;
    EACH (step, plan->steps) {
        const struct set *set = find_model_set(side, step->name);
        if (step->kind != STEP_SCALE && step->kind != STEP_WRITE_SET)
            continue;
        added += step->replicas - (set != NULL ? set->replicas : 0);
        /* A set that grows upwards after a move was taken back cannot wait for any ordinal but its last. */
        int top = step->first_ordinal + step->replicas - 1;
        bool grows_down = set == NULL || set->replicas == 0 || step->first_ordinal < set->first_ordinal;
        int count = text_ends(step->name, "-m") ? side->manifest.masters : side->manifest.data;
        const struct model_pod *twin =
            find_model_pod(other, name_of_pod(&side->plan_arena, step->name, grows_down ? step->first_ordinal : top));
        if (side->manifest.keeps_ordinals && step->replicas > (set != NULL ? set->replicas : 0) && twin != NULL &&
            (grows_down || top == count - 1) && twin->node != NOBODY && world.nodes[twin->node].member &&
            twin->pod.running && !world.had_fault)
            violate("the ordinal of %s exists twice", twin->pod.name);
    }
    int pods = count_pods(side, false) + added + count_pods(other, world.mode != MODE_CLUSTER_REF);
    int allowed = wanted_of(side) + (side->manifest.keeps_ordinals ? 0 : side->manifest.max_surge);
    /* A resource that is applied again gets back the pods of its kept claims, whatever the budget. A node that has
     * been released and has left may come back, and nobody could know. */
    bool is_excused = world.had_deletion || (world.mode != MODE_CLUSTER_REF && world.had_fault);
    if (added > 0 && side->manifest.max_surge >= 0 && pods > allowed && !is_excused)
        violate("Budget: %s makes %d pods on both sides, and %d are allowed", side->namespace, pods, allowed);
}

void check_plan(struct side *side, const struct plan *plan)
{
    const struct side *other = &world.sides[side == &world.sides[SOURCE]];
    check_releases(side, &plan->journal);
    check_growth(side, plan);
    EACH (step, plan->steps) {
        if (step->kind == STEP_SCALE_DOWN)
            check_scale_down(side, step);
        if (step->kind == STEP_WRITE_STARTUP && !text_is_empty(step->startup.initial_masters) && world.voters != 0)
            violate("Identity: %s got initial masters", side->namespace);
        if (step_writes_to_engine(step->kind) && world.mode == MODE_CLUSTER_REF &&
            other->journal.move.state == MOVE_TAKING && side->journal.move.state != MOVE_ARRIVED &&
            other->journal.move.nodes.count > 0 && !world.had_deletion)
            violate("%s writes to the engine while the other side takes over", side->namespace);
        if (step->kind == STEP_SET_EXCLUDE && step->text != NULL && plan->journal.move.nodes.count > 0 &&
            step->metadata != NULL)
            violate("%s excludes by name during a move", side->namespace);
    }
}

void check_world(void)
{
    uint64_t disks = 0;
    for (int node = 0; node < world.node_count; node++)
        disks |= world.nodes[node].erased ? 0 : BIT_OF(node);
    for (int i = 0; i < world.shard_count; i++) {
        const struct model_shard *shard = &world.shards[i];
        if (shard->in_sync != 0 && (shard->in_sync & disks) == 0)
            violate("Data: shard %d is lost", i);
    }
    if (world.voters != 0 && 2 * __builtin_popcountll(world.voters & disks) <= __builtin_popcountll(world.voters))
        violate("Quorum: most of the voters' disks are gone");
    if (world.mode == MODE_CLUSTER_REF && !world.had_deletion && world.sides[SOURCE].journal.backup.repository != 0 &&
        world.sides[TARGET].journal.backup.repository != 0)
        violate("Backups: both sides write to the repository");
}

/* Drover cannot know a claim as its own if the resource was deleted before it had marked that claim. */
static int count_claims(const struct side *side)
{
    int claims = 0;
    EACH (model, side->claims)
        claims += !world.had_deletion || model->claim.cluster_uuid != NULL;
    return claims;
}

const char *check_end(void)
{
    struct side *source = &world.sides[SOURCE];
    struct side *target = &world.sides[TARGET];
    const struct engine *settings = &world.settings;
    bool has_left = source->journal.move.state == MOVE_LEFT || source->status == INVALID_NOTHING_TO_MOVE;
    const struct side *keeper = source->manifest.has_consent || has_left ? target : source;
    const struct side *other = keeper == target ? source : target;
    if (world.mode == MODE_EXTERNAL && keeper->manifest.has_consent)
        return "the side that has the cluster is still told to give it up";
    if (keeper->phase != PHASE_READY || keeper->pods.count != wanted_of(keeper) ||
        count_claims(keeper) != wanted_of(keeper))
        return "the side that is to have the cluster is not Ready with its pods and claims";
    /* A chart's claims stay, and so do those of a resource that was deleted midway. */
    if (other->pods.count + (other->has_operator ? other->sets.count : 0) > 0 ||
        (count_claims(other) > 0 && other->has_operator && other->journal.counter > 0))
        return "the other side still has pods or claims";
    if (other->has_operator && other->journal.move.state != MOVE_LEFT && other->journal.move.state != MOVE_ASKING &&
        other->journal.counter > 0)
        return "the other side does not say that the cluster has left";
    if (keeper->journal.backup.repository == 0)
        return "nobody takes backups";
    if (settings->exclude_ids[LAYER_PERSISTENT] != NULL || settings->exclude_ids[LAYER_TRANSIENT] != NULL ||
        settings->metadata.exclude_ids[LAYER_PERSISTENT] != NULL || settings->metadata.move != NULL ||
        settings->metadata.released != NULL || settings->metadata.voter != NULL || world.voting_excluded != 0 ||
        settings->rebalance[LAYER_PERSISTENT] != NULL || settings->metadata.rebalance[LAYER_PERSISTENT] != NULL ||
        settings->awareness != NULL || settings->metadata.lifted_awareness ||
        settings->enable[LAYER_PERSISTENT] != NULL || !text_equal(settings->exclude[LAYER_PERSISTENT], "the-users"))
        return "No trace: a setting of Drover's is left, or the user's is gone";
    for (int i = 0; i < world.shard_count; i++) {
        for (int copy = 0; copy < world.shards[i].copy_count; copy++) {
            if (!copy_is_active(&world.shards[i].copies[copy]))
                return "the cluster is not green";
        }
    }
    return NULL;
}
