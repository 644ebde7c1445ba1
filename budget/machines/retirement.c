#include "budget/machines/retirement.h"

#include "budget/facts/claims.h"
#include "budget/facts/move.h"
#include "budget/facts/outside.h"

/* A bootstrap puts this in the voting configuration for an initial master that has not joined yet. */
#define PLACEHOLDER_PREFIX "{bootstrap-placeholder}-"

/* A master that joined and left while Drover was not looking leaves a voter whose ID belongs to no known pod. */
static const char *unknown_voter(const struct facts *facts)
{
    EACH (voter, facts->engine->voters) {
        bool known = text_starts(*voter, PLACEHOLDER_PREFIX) || journal_outside_node(&facts->journal, *voter) != NULL;
        EACH (member, facts->journal.members)
            known |= text_equal(member->id, *voter);
        EACH (node, facts->engine->nodes)
            known |= text_equal(node->id, *voter);
        if (!known)
            return *voter;
    }
    return NULL;
}

const char *voter_id(const struct facts *facts, const struct replica *replica)
{
    /* A pod that is down on a volume that was never marked may have joined under a new ID while Drover was not looking.
     */
    bool is_known = replica->node != NULL || move_is_under_way(&facts->journal.move) || has_marked_claim(replica) ||
                    names_have(&facts->engine->voters, replica->node_id);
    return replica->node_id != NULL && is_known ? replica->node_id : text_or(unknown_voter(facts), replica->node_id);
}

/* On 6.8 a master that is rebuilt does not retire, since the number of masters stays the same. */
static bool is_next_to_go(const struct facts *facts, const struct replica *replica)
{
    const struct set_state *set = replica->set;
    if (is_outside(replica))
        return outside_ahead_of(facts, replica) == NULL;
    return (replica->replacement == REPLACEMENT_DUE && !facts->engine->zen1) ||
           (!is_staying(replica) &&
            replica->ordinal == (replica->ordinal >= set->wanted_end ? set->end - 1 : set->first));
}

/* The other side of a move takes the votes. It may clear the exclusion of a node that it has not seen for a while. */
static enum retirement_state state_in_engine(const struct facts *facts, const struct replica *replica)
{
    const char *id = replica->node_id;
    if (names_have(&facts->engine->voters, id) || is_elected(facts, replica))
        return RETIREMENT_EXCLUDING;
    return replica->node == NULL || names_have(&facts->engine->voting_excluded, id) ? RETIREMENT_WITHOUT_VOTE
                                                                                    : RETIREMENT_EXCLUDING;
}

enum retirement_state retirement_state(const struct facts *facts, const struct journal *journal, const char *pod)
{
    if (move_gives_up(facts))
        return state_in_engine(facts, find_replica(facts, pod));
    if (!text_equal(journal->retiring_master, pod))
        return RETIREMENT_VOTING;
    const struct replica *replica = find_replica(facts, pod);
    if (replica == NULL)
        return is_member(facts, pod) ? RETIREMENT_WITHOUT_VOTE : RETIREMENT_GONE;
    if (replica->within_replicas && !is_next_to_go(facts, replica))
        return RETIREMENT_CLEARING;
    /* Elasticsearch 6.8 has no votes to take. There the journal's entry lowers minimum_master_nodes. */
    if (facts->engine->zen1)
        return RETIREMENT_WITHOUT_VOTE;
    const char *id = voter_id(facts, replica);
    if (!names_have(&facts->engine->voting_excluded, text_or(id, pod)))
        return RETIREMENT_VOTING;
    bool votes = (id != NULL && names_have(&facts->engine->voters, id)) || is_elected(facts, replica);
    return votes ? RETIREMENT_EXCLUDING : RETIREMENT_WITHOUT_VOTE;
}
