#include "budget/stages/steering.h"

#include "budget/facts/claims.h"
#include "budget/facts/migration.h"
#include "budget/stages/rebalancing.h"

#include <stdlib.h>

enum {
    MOVES_MAX = 64,    /* One request has at most about this many. */
    TARGETS_MAX = 3,   /* A copy goes to the first of these that the engine accepts. */
    REFUSALS_MAX = 10, /* After this many refused requests in a row, the engine knows something that Drover does not. */
    /* The engines' balancer weighs a node's copies in all, and those of one index, like this. */
    SHARD_WEIGHT = 45,
    INDEX_WEIGHT = 55,
};

/* It counts the moves that are under way or in this plan as done. */
struct node_load {
    int copies, incoming, outgoing;
};

struct steering {
    struct planner *p;
    struct node_load *loads; /* It has one for each of the engine's nodes. */
    shard_move_list moves;
};

struct target {
    const struct replica *replica;
    int weight;
};

static int node_of(const struct planner *p, const struct replica *replica)
{
    return (int)(replica->node - p->engine->nodes.items);
}

/* Every recovery reads from the primary, whichever copy it builds. */
static int sender_of(const struct shard *shard)
{
    for (int i = 0; i < shard->copy_count; i++) {
        if (shard->copies[i].primary)
            return copy_is_active(&shard->copies[i]) ? shard->copies[i].node : NO_NODE;
    }
    return NO_NODE;
}

static struct node_load *count_loads(const struct planner *p)
{
    struct node_load *loads = ARENA_ARRAY(p->arena, struct node_load, p->engine->nodes.count);
    EACH (shard, p->engine->shards) {
        for (const struct copy *copy = shard->copies; copy < shard->copies + shard->copy_count; copy++) {
            int node = copy->state == COPY_RELOCATING ? copy->target : copy->node;
            if (node == NO_NODE)
                continue;
            loads[node].copies++;
            loads[node].incoming += copy->state != COPY_STARTED;
            if (copy->state != COPY_STARTED && sender_of(shard) != NO_NODE)
                loads[sender_of(shard)].outgoing++;
        }
    }
    return loads;
}

static bool is_peer(const struct replica *source, const struct replica *other)
{
    return other->node != NULL && roles_share_tier(other->roles, source->roles);
}

/* Returns how many copies each pod of the source's tier will have at the end. */
static int final_share(const struct steering *steering, const struct replica *source)
{
    const struct planner *p = steering->p;
    int copies = 0;
    int pods = 0;
    EACH (replica, p->facts->replicas)
        copies += is_peer(source, replica) ? steering->loads[node_of(p, replica)].copies : 0;
    EACH (group, p->spec->groups)
        pods += roles_share_tier(group->roles, source->roles) ? group->count : 0;
    return pods > 0 ? (copies + pods - 1) / pods : 0;
}

static bool has_room(const struct steering *steering, const struct replica *replica, int share)
{
    return !is_to_be_emptied(replica) && is_available(replica) && replica->pod != NULL &&
           steering->loads[node_of(steering->p, replica)].copies < share;
}

/* Returns true if the engine could choose a pod from which the shard would have to move again. */
static bool is_worthwhile(const struct steering *steering, const struct replica *source)
{
    const struct planner *p = steering->p;
    int share = final_share(steering, source);
    bool has_full_pod = false;
    bool has_empty_pod = false;
    EACH (replica, p->facts->replicas) {
        if (!is_peer(source, replica) || is_draining(p->granted, replica))
            continue;
        if (is_to_be_emptied(replica))
            return true;
        int copies = steering->loads[node_of(p, replica)].copies;
        has_full_pod |= 4 * copies >= 3 * share;
        has_empty_pod |= 2 * copies < share;
    }
    return has_full_pod && has_empty_pod;
}

static bool is_same_place(const char *one, const char *other)
{
    return one != NULL && text_equal(one, other);
}

/* Allocation awareness usually keeps the copies of a shard on different hosts, and in different zones. */
static bool is_beside_other_copy(const struct planner *p, const struct shard *shard, const struct copy *moving,
                                 const struct replica *target)
{
    for (const struct copy *copy = shard->copies; copy < shard->copies + shard->copy_count; copy++) {
        if (copy->node == node_of(p, target) || copy->target == node_of(p, target))
            return true;
        int node = copy->state == COPY_RELOCATING ? copy->target : copy->node;
        const struct replica *holder = copy != moving && node != NO_NODE ? p->facts->replica_of_node[node] : NULL;
        if (holder != NULL && holder->pod != NULL && shard->copy_count == 2 &&
            (is_same_place(holder->pod->host, target->pod->host) ||
             is_same_place(holder->pod->zone, target->pod->zone)))
            return true;
    }
    return false;
}

static int weight_of(const struct steering *steering, const struct replica *target, const struct shard *shard)
{
    int of_index = 0;
    EACH (held, target->shards)
        of_index += text_equal((*held)->index, shard->index);
    return SHARD_WEIGHT * steering->loads[node_of(steering->p, target)].copies + INDEX_WEIGHT * of_index;
}

static int by_weight(const void *left, const void *right)
{
    const struct target *a = left;
    const struct target *b = right;
    return a->weight != b->weight ? a->weight - b->weight : a->replica->index - b->replica->index;
}

/* Returns the source's copy if it may be moved by hand, or NULL. Such a move would override a setting that disables
 * allocation. */
static const struct copy *movable_copy(const struct planner *p, const struct replica *source, const struct shard *shard)
{
    if (sender_of(shard) == NO_NODE || names_have(&p->engine->restricted, shard->index) ||
        copies_needed(p->engine, shard) < shard->copy_count)
        return NULL;
    for (const struct copy *copy = shard->copies; copy < shard->copies + shard->copy_count; copy++) {
        if (copy->node == node_of(p, source) && copy->state == COPY_STARTED)
            return copy;
    }
    return NULL;
}

enum attempt { ATTEMPT_SKIPPED, ATTEMPT_MUST_WAIT, ATTEMPT_MADE };

/* A move by hand also ignores the limit on concurrent recoveries, so that limit is kept here. */
static enum attempt try_to_move(struct steering *steering, const struct replica *source, const struct shard *shard,
                                int share, struct target *targets)
{
    struct planner *p = steering->p;
    const struct copy *copy = movable_copy(p, source, shard);
    int possible = 0;
    int idle = 0;
    EACH (replica, p->facts->replicas) {
        if (copy == NULL || !is_peer(source, replica) || !has_room(steering, replica, share) ||
            is_beside_other_copy(p, shard, copy, replica))
            continue;
        possible++;
        if (steering->loads[node_of(p, replica)].incoming < p->engine->recoveries_max)
            targets[idle++].replica = replica;
    }
    if (possible == 0)
        return ATTEMPT_SKIPPED;
    int count = idle < TARGETS_MAX ? idle : TARGETS_MAX;
    if (idle == 0 || steering->loads[sender_of(shard)].outgoing >= p->engine->recoveries_max ||
        steering->moves.count >= MOVES_MAX)
        return ATTEMPT_MUST_WAIT;
    for (int i = 0; i < idle; i++)
        targets[i].weight = weight_of(steering, targets[i].replica, shard);
    qsort(targets, (size_t)idle, sizeof(*targets), by_weight);
    for (int i = 0; i < count; i++) {
        *LIST_ADD(p->arena, steering->moves) =
            (struct shard_move){shard->index, shard->number, source->node->id, targets[i].replica->node->id};
        steering->loads[node_of(p, targets[i].replica)].incoming++;
    }
    steering->loads[node_of(p, targets[0].replica)].copies++;
    steering->loads[node_of(p, source)].copies--;
    steering->loads[sender_of(shard)].outgoing++;
    return ATTEMPT_MADE;
}

static int compare_with(const struct shard *shard, const char *index, int number)
{
    int order = strcmp(shard->index, index);
    return order != 0 ? order : shard->number - number;
}

static int by_name(const void *left, const void *right)
{
    const struct shard *other = *(const struct shard *const *)right;
    return compare_with(*(const struct shard *const *)left, other->index, other->number);
}

/* Goes on through the pod's shards in the order of their names, so that each is tried once. Returns false at the end.
 */
static bool steer(struct steering *steering, const struct replica *source, struct steered_pod *record)
{
    struct planner *p = steering->p;
    struct target *targets = ARENA_ARRAY(p->arena, struct target, p->facts->replicas.count);
    LIST(const struct shard *) shards = {source->shards.items, source->shards.count, 0};
    LIST_OWN_ITEMS(p->arena, shards);
    qsort(shards.items, (size_t)shards.count, sizeof(const struct shard *), by_name);
    int share = final_share(steering, source);
    const struct steered_pod before = *record;
    bool was_refused = false;
    bool has_moved = false;
    EACH (shard, shards) {
        int order = before.index != NULL ? compare_with(*shard, before.index, before.shard) : 1;
        was_refused |= order == 0 && movable_copy(p, source, *shard) != NULL;
        if (was_refused && before.refusals + 1 >= REFUSALS_MAX)
            return false;
        enum attempt attempt = order > 0 ? try_to_move(steering, source, *shard, share, targets) : ATTEMPT_SKIPPED;
        /* A host that is going away cannot wait for other recoveries. */
        if (attempt == ATTEMPT_MUST_WAIT)
            return source->host_taint == NULL || steering->loads[node_of(p, source)].copies < source->shards.count;
        if (attempt == ATTEMPT_MADE)
            *record = (struct steered_pod){source->name, (*shard)->index, (*shard)->number,
                                           was_refused ? before.refusals + 1 : 0};
        has_moved |= attempt == ATTEMPT_MADE;
    }
    return has_moved;
}

/* The shards on a deleted claim are in danger, and leave by the fastest way. */
static bool may_be_steered(const struct planner *p, const struct replica *replica)
{
    return is_draining(p->granted, replica) && is_to_be_emptied(replica) && is_available(replica) &&
           !journal_excludes(p->journal, replica->name) && !has_terminating_claim(replica);
}

shard_move_list steering_choose(struct planner *p)
{
    bool has_source = false;
    EACH (replica, p->facts->replicas)
        has_source |= may_be_steered(p, replica);
    has_source &= p->engine->recoveries_max > 0 && allocation_is_open(p->engine) && !rebalancing_has_timed_out(p);
    if (has_source && !ask(p, DEPTH_SHARDS))
        return (shard_move_list){0};
    struct steering steering = {p, .loads = has_source ? count_loads(p) : NULL};
    steered_list steered = {0};
    bool goes_on = false;
    EACH (replica, p->facts->replicas) {
        if (!has_source || !may_be_steered(p, replica))
            continue;
        const struct steered_pod *known = steered_record(p->journal, replica);
        struct steered_pod *record = LIST_ADD(p->arena, steered);
        *record = known != NULL ? *known : (struct steered_pod){.pod = replica->name};
        if (record->index != NULL || is_worthwhile(&steering, replica))
            goes_on |= steer(&steering, replica, record);
    }
    /* They are excluded together, or the shards of one would go to another, which is the emptiest pod by then. */
    p->journal->migration.steered = goes_on ? steered : (steered_list){0};
    return steering.moves;
}
