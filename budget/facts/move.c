#include "budget/facts/move.h"

#include "budget/facts/presence.h"
#include "budget/facts/routing.h"
#include "crd/names.h"

const char *move_other(const struct spec *spec, const struct journal *journal)
{
    if (journal->move.state != MOVE_NONE)
        return journal->move.other;
    if (spec->join != NULL && (journal->counter == 0 || spec->move_to == NULL))
        return text_or(spec->join->source, MOVE_EXTERNAL);
    return spec->move_to;
}

bool move_is_external(const struct spec *spec, const struct journal *journal)
{
    return text_equal(move_other(spec, journal), MOVE_EXTERNAL);
}

bool move_expects_outside_nodes(const struct spec *spec, const struct journal *journal)
{
    bool may_begin = journal->move.state == MOVE_ARRIVED || (journal->counter == 0 && spec->join != NULL);
    return move_is_under_way(&journal->move) || (may_begin && move_is_external(spec, journal));
}

bool move_is_agreed(const struct other_side *other)
{
    return other->state != MOVE_NONE && other->state != MOVE_ASKING;
}

bool move_is_being_given_back(const struct other_side *target)
{
    return target->state == MOVE_GIVING && target->pods > 0 && target->names_us;
}

bool move_other_was_deleted(const struct facts *facts)
{
    return facts->view->other.known && !text_equal(facts->view->other.uuid, facts->journal.uuid);
}

/* A target that has ended its move and then gives the cluster back is a source, and so is the other side. */
const char *move_own_note(const struct journal *journal)
{
    if (!journal->move.is_source)
        return MOVE_NOTE_TARGET;
    return journal->cluster_name != NULL ? MOVE_NOTE_FORMER_TARGET : MOVE_NOTE_SOURCE;
}

bool move_is_noted_by_other(const struct facts *facts)
{
    const char *note = facts->engine->metadata.move;
    return note != NULL && !text_equal(note, MOVE_NOTE_WITHDRAWN) && !text_equal(note, move_own_note(&facts->journal));
}

/* A write can land after the move has ended, so a resource that has ever taken part in one still clears up. */
bool move_owns_settings(const struct move_record *move)
{
    return move->round != 0 && !move_only_follows(move);
}

bool move_gives_up(const struct facts *facts)
{
    return facts->journal.move.state == MOVE_GIVING || facts->journal.move.state == MOVE_RECALLING;
}

bool move_cannot_exclude(const struct facts *facts, const struct replica *replica)
{
    return move_is_under_way(&facts->journal.move) && replica->node == NULL && replica->node_id == NULL &&
           replica->within_replicas && !facts->has_unclear_node && cannot_start(facts, replica);
}

bool move_may_have_used(const struct claim *claim)
{
    return claim->bound && !claim->terminating && claim->storage_shape != 0;
}

bool move_may_have_begun(const struct facts *facts)
{
    bool has_begun = facts->reuses_claims;
    EACH (claim, facts->view->claims)
        has_begun |= facts->spec->join != NULL && move_may_have_used(*claim);
    return has_begun;
}

bool move_has_lost_sight(const struct facts *facts)
{
    EACH (replica, facts->replicas) {
        if (!is_outside(replica))
            return false;
    }
    const struct other_side *other = &facts->view->other;
    bool has_ended =
        other->round >= facts->journal.move.round && (other->state == MOVE_ARRIVED || other->state == MOVE_NONE);
    return facts->journal.move.state == MOVE_GIVING && engine_is_silent(facts) &&
           (has_ended || move_is_external(facts->spec, &facts->journal));
}

/* Without Drover's note in the engine, the other side is a person or another program, whose exclusion is the request.
 */
static bool is_let_go(const struct facts *facts, const struct replica *replica)
{
    const struct engine_metadata *metadata = &facts->engine->metadata;
    const char *id = replica->node != NULL ? replica->node->id : replica->node_id;
    if (metadata->move == NULL && move_is_external(facts->spec, &facts->journal) &&
        exclusion_in_effect(facts, replica->name))
        return true;
    if (!move_is_noted_by_other(facts))
        return move_cannot_exclude(facts, replica) && !facts->journal.move.is_source;
    return id != NULL ? exclude_list_has(metadata->released, id) : move_cannot_exclude(facts, replica);
}

/* Kubernetes chooses which of a Deployment's pods go, so only their number counts. */
static void narrow(const struct facts *facts, struct set_state *set)
{
    for (int i = facts->replicas.count; i-- > 0;) {
        const struct replica *replica = &facts->replicas.items[i];
        if (replica->set == set && replica->within_replicas &&
            (set->live->deployment || replica->ordinal == set->wanted_end - 1) && is_let_go(facts, replica))
            set->wanted_end--;
    }
}

void move_narrow_sets(struct facts *facts)
{
    EACH (set, facts->sets) {
        if (set->outside == NULL && facts->trusted && facts->journal.move.state == MOVE_GIVING)
            narrow(facts, set);
    }
}
