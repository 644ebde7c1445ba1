#include "budget/facts/replicas.h"

#include "budget/facts/outside.h"
#include "crd/names.h"

static struct replica *add_replica(struct arena *arena, struct facts *facts, struct replica replica)
{
    replica.index = facts->replicas.count;
    *LIST_ADD(arena, facts->replicas) = replica;
    index_replica(arena, facts, &replica);
    return &facts->replicas.items[replica.index];
}

static struct replica *named(struct facts *facts, const char *name)
{
    const struct replica *found = find_replica(facts, name);
    return found != NULL ? &facts->replicas.items[found->index] : NULL;
}

static struct replica *first_without_pod(struct facts *facts, const struct set_state *set)
{
    EACH (replica, facts->replicas) {
        if (replica->set == set && replica->pod == NULL)
            return replica;
    }
    return NULL;
}

/* A pod that is given no replica is outside its set's `replicas`, and gets one of its own. */
static void join_pod(struct arena *arena, struct facts *facts, const struct pod *pod, struct replica *replica)
{
    if (replica == NULL)
        replica =
            add_replica(arena, facts,
                        (struct replica){.name = pod->name, .set = find_set(facts, pod->set), .ordinal = pod->ordinal});
    replica->pod = pod;
    replica->roles = pod->roles;
}

/* A Deployment scales down its unready pods first, so those get the highest ordinals. It may take any of the others, so
 * the members come next, and the rules then expect the worst. */
static int rank_in_deployment(const struct facts *facts, const struct pod *pod)
{
    return pod->ready ? is_member(facts, pod->name) : 2;
}

static void join_pods(struct arena *arena, struct facts *facts)
{
    for (int rank = 0; rank <= 2; rank++) {
        EACH (item, facts->view->pods) {
            const struct pod *pod = *item;
            const struct set_state *set = find_set(facts, pod->set);
            bool numbered = set == NULL || set->live == NULL || !set->live->deployment;
            if (numbered && rank == 0)
                join_pod(arena, facts, pod, named(facts, pod->name));
            else if (!numbered && rank_in_deployment(facts, pod) == rank)
                join_pod(arena, facts, pod, pod->terminating ? NULL : first_without_pod(facts, set));
        }
    }
}

static struct replica *with_pod_name(struct facts *facts, const char *name)
{
    struct replica *same = named(facts, name);
    if (same != NULL && same->pod != NULL && text_equal(same->pod->name, name))
        return same;
    EACH (replica, facts->replicas) {
        if (text_equal(replica->pod != NULL ? replica->pod->name : replica->name, name))
            return replica;
    }
    return NULL;
}

static void join_nodes(struct arena *arena, struct facts *facts)
{
    const struct engine *engine = facts->engine;
    facts->replica_of_node = ARENA_ARRAY(arena, const struct replica *, engine->nodes.count);
    for (int i = 0; i < engine->nodes.count; i++) {
        const struct node *node = &engine->nodes.items[i];
        struct replica *replica =
            is_foreign_node(facts, node) ? named(facts, node->id) : with_pod_name(facts, node->name);
        if (replica == NULL)
            continue;
        /* A pod that came back on an empty disk is listed twice until the master notices that the first has gone. */
        if (replica->node != NULL && (replica->pod == NULL || !text_equal(node->address, replica->pod->address)))
            continue;
        if (replica->node != NULL)
            facts->replica_of_node[replica->node - engine->nodes.items] = NULL;
        replica->node = node;
        facts->replica_of_node[i] = replica;
    }
}

static bool has_lost_its_set(const struct facts *facts, const struct replica *replica)
{
    return !set_is_live(replica->set) && removal_find(&facts->journal.removals, replica->name) == NULL;
}

/* Brings the journal's members up to date with the nodes that have joined, and tells each replica its entry. */
static void join_members(struct arena *arena, struct facts *facts)
{
    named_list *members = &facts->journal.members;
    int *entry_of = ARENA_ARRAY(arena, int, facts->replicas.count); /* Each is 1 more than the index, or 0. */
    for (int i = members->count; i > 0; i--) {
        const struct replica *replica = find_replica(facts, members->items[i - 1].name);
        if (replica != NULL)
            entry_of[replica->index] = i;
    }
    EACH (replica, facts->replicas) {
        int *entry = &entry_of[replica->index];
        /* A master counts towards the quorum even if someone has deleted its StatefulSet. */
        bool counts = replica->within_replicas || (is_master(replica->roles) && has_lost_its_set(facts, replica));
        if (replica->node != NULL && counts && !is_outside(replica)) {
            if (*entry == 0) {
                LIST_ADD(arena, *members)->name = replica->name;
                *entry = members->count;
            }
            bool is_in_deployment = replica->within_replicas && replica->set->live->deployment;
            members->items[*entry - 1].id = is_in_deployment ? "" : replica->node->id;
        }
        const char *id = *entry != 0 ? members->items[*entry - 1].id : "";
        replica->was_member = *entry != 0 || is_outside(replica);
        replica->node_id = *id != '\0' ? id : NULL;
    }
}

static void join_shard(struct arena *arena, struct facts *facts, const struct shard *shard, int node)
{
    if (node == NO_NODE || facts->replica_of_node[node] == NULL)
        return;
    struct replica *replica = &facts->replicas.items[facts->replica_of_node[node]->index];
    *LIST_ADD(arena, replica->shards) = shard;
    replica->observed_roles |= ROLE_DATA;
}

static void join_shards(struct arena *arena, struct facts *facts)
{
    EACH (shard, facts->engine->shards) {
        for (int i = 0; i < shard->copy_count; i++) {
            join_shard(arena, facts, shard, shard->copies[i].node);
            join_shard(arena, facts, shard, shard->copies[i].target);
        }
    }
}

void replicas_infer_data_roles(struct facts *facts)
{
    /* An exclusion that has no other reason was made for shards that an earlier pass saw. */
    EACH (replica, facts->replicas) {
        if (journal_excludes(&facts->journal, replica->name) && !replica->loses_volume && !may_hold_shards(replica) &&
            !is_outside(replica))
            replica->observed_roles |= ROLE_DATA;
    }
    /* A pod with no shard yet may be given one at any moment if another pod of its template has shown the data role. */
    EACH (shown, facts->replicas) {
        if (!holds_shards(shown->observed_roles) || holds_shards(possible_roles(shown)) || shown->pod == NULL)
            continue;
        EACH (replica, facts->replicas) {
            if (replica->set == shown->set && replica->pod != NULL && replica->pod->revision == shown->pod->revision)
                replica->observed_roles |= ROLE_DATA;
        }
    }
}

void replicas_list(struct arena *arena, struct facts *facts)
{
    EACH (set, facts->sets) {
        if (set->outside != NULL)
            add_replica(arena, facts, outside_replica(arena, facts, set));
        for (int ordinal = set->first; set->outside == NULL && ordinal < set->end; ordinal++)
            add_replica(arena, facts,
                        (struct replica){.name = name_of_pod(arena, set->name, ordinal),
                                         .set = set,
                                         .ordinal = ordinal,
                                         .roles = set->roles,
                                         .within_replicas = !set->live->terminating});
    }
    join_pods(arena, facts);
    EACH (claim, facts->view->claims) {
        struct replica *replica = named(facts, (*claim)->pod);
        if (replica != NULL)
            *LIST_ADD(arena, replica->claims) = *claim;
    }
    if (facts->trusted) {
        join_nodes(arena, facts);
        join_shards(arena, facts);
    }
    join_members(arena, facts);
    EACH (replica, facts->replicas) {
        if (is_outside(replica))
            replica->node_id = replica->name;
        if (replica->node != NULL && names_have(&facts->engine->voters, replica->node->id))
            replica->observed_roles |= ROLE_MASTER;
    }
}
