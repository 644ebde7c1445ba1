#include "budget/facts/outside.h"

#include "budget/facts/move.h"
#include "budget/facts/routing.h"
#include "crd/names.h"

#include <stdlib.h>
#include <string.h>

/* The journal has to fit into the resource. Further nodes count for nothing until others have gone. */
enum { OUTSIDE_NODES_MAX = 1000 };

const struct node_info *find_node_info(const struct engine *engine, const char *id)
{
    EACH (info, engine->node_infos) {
        if (text_equal(info->id, id))
            return info;
    }
    return NULL;
}

static const struct node *find_node(const struct facts *facts, const char *id)
{
    for (int i = 0; facts->trusted && i < facts->engine->nodes.count; i++) {
        if (text_equal(facts->engine->nodes.items[i].id, id))
            return &facts->engine->nodes.items[i];
    }
    return NULL;
}

static bool is_listed_by_other_side(const struct facts *facts, const char *id)
{
    EACH (member, facts->view->other.members) {
        if (text_equal(member->id, id))
            return true;
    }
    return false;
}

static bool name_is_used_outside(const struct facts *facts, const struct node *node)
{
    EACH (outside, facts->journal.move.nodes) {
        if (text_equal(outside->name, node->name))
            return true;
    }
    EACH (other, facts->engine->nodes) {
        if (other != node && text_equal(other->name, node->name))
            return true;
    }
    return false;
}

static bool has_claim_for(const struct facts *facts, const char *pod)
{
    EACH (claim, facts->view->claims) {
        if (text_equal((*claim)->pod, pod) && (*claim)->bound && !(*claim)->terminating)
            return true;
    }
    return false;
}

/* The note outlives a journal that was deleted with its resource. */
static bool is_noted_as_released(const struct facts *facts, const char *id)
{
    const struct engine_metadata *metadata = &facts->engine->metadata;
    return text_equal(metadata->move, move_own_note(&facts->journal)) && !move_gives_up(facts) &&
           exclude_list_has(metadata->released, id);
}

enum side { SIDE_OURS, SIDE_OUTSIDE, SIDE_UNCLEAR };

/* Both sides may have a node of one name, so a name is enough only where nothing shows that it is shared. */
static enum side side_of(const struct facts *facts, const struct node *node)
{
    const struct pod *pod = pod_of_name(facts, node->name);
    const struct named *member = named_find(&facts->journal.members, node->name);
    const struct set_state *set = set_of_pod(facts, node->name);
    int ordinal = name_ordinal(node->name);
    if (is_listed_by_other_side(facts, node->id))
        return SIDE_OUTSIDE;
    if ((member != NULL && text_equal(member->id, node->id)) ||
        (pod != NULL && text_equal(pod->address, node->address)))
        return SIDE_OURS;
    if (journal_outside_node(&facts->journal, node->id) != NULL || is_noted_as_released(facts, node->id))
        return SIDE_OUTSIDE;
    /* The engine may still list a node that ran on one of our claims before the resource was deleted. */
    if ((member == NULL || text_is_empty(member->id)) && find_node_info(facts->engine, node->id) == NULL &&
        has_claim_for(facts, node->name))
        return SIDE_UNCLEAR;
    if (pod == NULL && (set == NULL || ordinal < set->first || ordinal >= set->end))
        return SIDE_OUTSIDE;
    if (pod != NULL && pod->ready && member == NULL && !name_is_used_outside(facts, node))
        return SIDE_OURS;
    /* Our pod of this name may have joined with an address that the view has yet to show. */
    EACH (other, facts->engine->nodes) {
        if (other != node && text_equal(other->name, node->name) &&
            ((pod != NULL && text_equal(pod->address, other->address)) ||
             (member != NULL && text_equal(member->id, other->id))))
            return SIDE_OUTSIDE;
    }
    return pod != NULL && pod->problem != NULL ? SIDE_OUTSIDE : SIDE_UNCLEAR;
}

static struct outside_node *record(struct arena *arena, struct move_record *move, struct outside_node node)
{
    EACH (known, move->nodes) {
        if (text_equal(known->id, node.id))
            return known;
    }
    if (move->nodes.count == OUTSIDE_NODES_MAX)
        return NULL;
    *LIST_ADD(arena, move->nodes) = node;
    return &move->nodes.items[move->nodes.count - 1];
}

static bool has_shards(const struct engine *engine, const struct node *node)
{
    int index = (int)(node - engine->nodes.items);
    EACH (shard, engine->shards) {
        for (int i = 0; i < shard->copy_count; i++) {
            if (shard->copies[i].node == index || shard->copies[i].target == index)
                return true;
        }
    }
    return false;
}

/* A released node that has come back, or whose exclusion someone has lifted, may have to be emptied again. */
static enum outside_state state_after_release(const struct facts *facts, const struct outside_node *outside)
{
    const struct engine *engine = facts->engine;
    const struct node *node = find_node(facts, outside->id);
    if (node == NULL)
        return OUTSIDE_GONE;
    bool may_vote = names_have(&engine->voters, node->id) ||
                    (is_master(outside->roles) && !names_have(&engine->voting_excluded, node->id));
    return may_vote || !outside->has_roles || has_shards(engine, node) ? OUTSIDE_SERVING : OUTSIDE_RELEASED;
}

static bool has_others_list(const struct facts *facts)
{
    const struct other_side *other = &facts->view->other;
    const struct move_record *move = &facts->journal.move;
    return move->state == MOVE_TAKING && other->state == MOVE_GIVING && other->round >= move->round;
}

/* A source that was applied again knows its nodes by name at first, and may have listed one of ours. */
static bool was_listed_in_error(const struct facts *facts, const struct outside_node *outside)
{
    return has_others_list(facts) && outside->state == OUTSIDE_SERVING && !outside->has_roles &&
           !is_listed_by_other_side(facts, outside->id) && has_claim_for(facts, outside->name);
}

static void learn_from_engine(struct arena *arena, struct facts *facts)
{
    const struct engine *engine = facts->engine;
    struct move_record *move = &facts->journal.move;

    bool *foreign = ARENA_ARRAY(arena, bool, engine->nodes.count);
    names ours = {0};
    bool is_clear = true;
    /* These are known only from the other side's list so far, and may have left the cluster already. */
    EACH (outside, move->nodes) {
        if (!outside->has_roles && !outside->was_released && is_noted_as_released(facts, outside->id))
            outside->state = OUTSIDE_RELEASED;
    }
    for (int i = 0; i < engine->nodes.count; i++) {
        const struct node *node = &engine->nodes.items[i];
        enum side side = side_of(facts, node);
        foreign[i] = side != SIDE_OURS;
        is_clear &= side != SIDE_UNCLEAR;
        if (side == SIDE_OURS)
            *LIST_ADD(arena, ours) = node->id;
        if (side != SIDE_OUTSIDE)
            continue;
        enum outside_state state = is_noted_as_released(facts, node->id) ? OUTSIDE_RELEASED : OUTSIDE_SERVING;
        struct outside_node *outside = record(arena, move, (struct outside_node){node->id, node->name, .state = state});
        const struct node_info *info = find_node_info(engine, node->id);
        if (outside != NULL && info != NULL) {
            outside->roles = info->roles;
            outside->has_roles = true;
        }
    }
    facts->node_is_foreign = foreign;
    facts->has_unclear_node = !is_clear;
    move->has_counted = is_clear;

    /* The side that gives up needs only the nodes that it can count on. */
    bool other_has_left = facts->view->other.state == MOVE_LEFT && facts->view->other.round >= move->round;
    int kept = 0;
    EACH (outside, move->nodes) {
        if (names_have(&ours, outside->id) ||
            ((move_gives_up(facts) || was_listed_in_error(facts, outside)) && find_node(facts, outside->id) == NULL))
            continue;
        if (outside->state != OUTSIDE_SERVING || (other_has_left && find_node(facts, outside->id) == NULL)) {
            outside->state = state_after_release(facts, outside);
            outside->was_released = outside->state == OUTSIDE_SERVING;
        }
        move->nodes.items[kept++] = *outside;
    }
    move->nodes.count = kept;
}

static size_t set_name_length(const char *pod)
{
    const char *dash = strrchr(pod, '-');
    return dash != NULL && name_ordinal(pod) >= 0 ? (size_t)(dash - pod) : strlen(pod);
}

static int compare_sets(const char *a, const char *b)
{
    size_t length = set_name_length(a);
    return length != set_name_length(b) ? (length < set_name_length(b) ? -1 : 1) : strncmp(a, b, length);
}

static int by_turn_to_leave(const void *left, const void *right)
{
    const struct outside_node *a = left;
    const struct outside_node *b = right;
    int order = compare_sets(a->name, b->name);
    order = order != 0 ? order : name_ordinal(b->name) - name_ordinal(a->name);
    return order != 0 ? order : strcmp(a->id, b->id);
}

static void add_set(struct arena *arena, struct facts *facts, const struct outside_node *outside)
{
    /* A node that has never said what it is may hold shards, and is a master if it has a vote. */
    unsigned roles = outside->has_roles ? outside->roles : ROLE_DATA;
    roles |= names_have(&facts->engine->voters, outside->id) ? ROLE_MASTER : 0;
    const struct set live = {.name = outside->id,
                             .group = "",
                             .replicas = 1,
                             .observed = true,
                             .revision = 1,
                             .version = facts->journal.started,
                             .roles = roles,
                             .partition = ON_DELETE};
    struct set_state *set = LIST_ADD(arena, facts->sets);
    *set = (struct set_state){.name = outside->id,
                              .index = facts->sets.count - 1,
                              .live = arena_copy(arena, &live, sizeof(live)),
                              .end = 1,
                              .roles = roles,
                              .outside = outside};
}

/* A node that was away while lower ordinals of its StatefulSet were released keeps them from going. The budget was
 * counted without it then, so it may follow them. */
static void mark_latecomers(struct move_record *move)
{
    const char *released = NULL;
    for (int i = move->nodes.count; i-- > 0;) {
        struct outside_node *outside = &move->nodes.items[i];
        if (outside->state == OUTSIDE_SERVING && released != NULL && compare_sets(released, outside->name) == 0 &&
            !text_equal(released, outside->name))
            outside->was_released = true;
        released = outside->state == OUTSIDE_RELEASED || outside->was_released ? outside->name : released;
    }
}

void outside_learn(struct arena *arena, struct facts *facts)
{
    const struct other_side *other = &facts->view->other;
    struct move_record *move = &facts->journal.move;
    if (!move_expects_outside_nodes(facts->spec, &facts->journal))
        return;
    bool has_list = has_others_list(facts);
    for (int i = 0; has_list && other->pods > 0 && i < other->members.count; i++)
        record(arena, move, other->members.items[i]);
    if (facts->trusted)
        learn_from_engine(arena, facts);
    move->has_counted |= has_list;
    if (move->nodes.count > 1)
        qsort(move->nodes.items, (size_t)move->nodes.count, sizeof(*move->nodes.items), by_turn_to_leave);
    mark_latecomers(move);

    int serving = 0;
    int released = 0;
    EACH (outside, move->nodes) {
        serving += outside->state == OUTSIDE_SERVING;
        released += outside->state == OUTSIDE_RELEASED;
        if (outside->state == OUTSIDE_SERVING)
            add_set(arena, facts, outside);
    }
    facts->idle_outside_pods = other->pods - serving > released ? other->pods - serving : released;
}

struct replica outside_replica(struct arena *arena, const struct facts *facts, const struct set_state *set)
{
    const struct node *node = find_node(facts, set->name);
    struct replica replica = {.name = set->name, .set = set, .within_replicas = true, .roles = set->roles};
    if (node == NULL)
        return replica;
    const struct pod pod = {.name = set->name,
                            .uid = set->name,
                            .set = set->name,
                            .revision = set->live->revision,
                            .version = set->live->version,
                            .roles = set->roles,
                            .address = node->address,
                            .ready = true,
                            .running = true,
                            .ever_started = true};
    replica.pod = arena_copy(arena, &pod, sizeof(pod));
    return replica;
}

bool outside_share_set(const struct set_state *a, const struct set_state *b)
{
    return compare_sets(a->outside->name, b->outside->name) == 0;
}

const struct replica *outside_ahead_of(const struct facts *facts, const struct replica *replica)
{
    for (int i = replica->index; i-- > 0;) {
        const struct replica *before = &facts->replicas.items[i];
        if (!is_outside(before) || !outside_share_set(before->set, replica->set))
            break;
        if (!text_equal(before->set->outside->name, replica->set->outside->name))
            return before;
    }
    return NULL;
}

bool outside_may_shrink(const struct facts *facts)
{
    const char *serving = NULL;
    EACH (outside, facts->journal.move.nodes) {
        if (outside->state == OUTSIDE_RELEASED && (serving == NULL || compare_sets(serving, outside->name) != 0))
            return true;
        serving = outside->state == OUTSIDE_SERVING ? outside->name : serving;
    }
    return false;
}

bool outside_has_ordinal(const struct facts *facts, const char *group, int ordinal)
{
    size_t length = strlen(group);
    EACH (outside, facts->journal.move.nodes) {
        if (outside->state == OUTSIDE_GONE || name_ordinal(outside->name) != ordinal)
            continue;
        for (const char *dash = outside->name; (dash = strchr(dash, '-')) != NULL; dash++) {
            if (strncasecmp(dash + 1, group, length) == 0 && dash[1 + length] == '-')
                return true;
        }
    }
    return false;
}
