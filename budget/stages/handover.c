#include "budget/stages/handover.h"

#include "budget/facts/move.h"
#include "budget/machines/removal.h"
#include "budget/stages/join.h"
#include "budget/stages/ready.h"
#include "budget/stages/recreate.h"
#include "crd/names.h"

#include <string.h>

/* After a move has been taken back from a side that Drover cannot see, a pod of that side may yet join for this long.
 */
#define LATE_NODE_MS (24 * 60 * MINUTE_MS)

static bool is_external(const struct planner *p)
{
    return move_is_external(p->spec, &p->view->journal);
}

/* What the other side has recorded in an earlier round says nothing about this one. */
static enum move_state others_state(const struct planner *p)
{
    return p->view->other.round >= p->journal->move.round ? p->view->other.state : MOVE_NONE;
}

static int count_own_pods(const struct planner *p)
{
    int pods = 0;
    EACH (replica, p->facts->replicas)
        pods += !is_outside(replica);
    /* These come back with their StatefulSets. */
    names missing = {0};
    EACH (item, p->view->claims) {
        const struct claim *claim = *item;
        if (claim->bound && recreate_misses_pod(p, claim) && find_replica(p->facts, claim->pod) == NULL &&
            removal_find(&p->journal->removals, claim->pod) == NULL)
            names_add(p->arena, &missing, claim->pod);
    }
    return pods + missing.count;
}

/* The next side to write to the engine lifts this side's exclusions, and a pod that is stopping could then be given a
 * shard. */
static bool is_removing_a_pod(const struct planner *p)
{
    EACH (removal, p->journal->removals) {
        const struct replica *replica = find_replica(p->facts, removal->pod);
        if (replica != NULL || (p->facts->trusted && is_member(p->facts, removal->pod)))
            return true;
    }
    EACH (set, p->view->sets) {
        if (!(*set)->observed)
            return true;
    }
    return p->journal->replacements.count > 0;
}

/* What this side has set in the engine is noted there too, so the other side undoes it as its own. */
static void give_up(struct planner *p)
{
    struct journal *journal = p->journal;
    struct move_record *move = &journal->move;
    *move = (struct move_record){MOVE_GIVING, move->is_source, move->other, move->round, .pods = count_own_pods(p)};
    for (int layer = 0; layer < WRITABLE_LAYERS; layer++)
        journal->excluded[layer].count = 0;
    journal->retiring_master = NULL;
    journal->sent_exclusions.count = 0;
    journal->hold = (struct hold){0};
    journal->migration = (struct migration_record){0};
    journal->wave_deadline_ms = 0;
    journal->wave.count = 0;
    journal->backup = (struct backup_record){0};
}

static void begin(struct planner *p, enum move_state state, bool is_source, int round)
{
    const char *other = move_other(p->spec, &p->view->journal);
    struct move_record *move = &p->journal->move;
    *move =
        (struct move_record){state, is_source, other, round, .has_counted = move->has_counted, .nodes = move->nodes};
    if (state == MOVE_GIVING || state == MOVE_RECALLING)
        give_up(p);
    move->state = state;
}

static void begin_with_seeds(struct planner *p)
{
    begin(p, MOVE_TAKING, false, 1);
    p->journal->cluster_name = text_or(p->journal->cluster_name, text_or(p->engine->cluster_name, p->spec->name));
    if (p->journal->started.major == 0)
        p->journal->started = p->spec->version;
}

/* A target that is applied again in the middle of a move goes on where the source says that it was. If both were
 * deleted, the source may need the target's kept volumes before it can be ready to hand over. */
static void begin_with_source(struct planner *p)
{
    const struct other_side *source = &p->view->other;
    struct journal *journal = p->journal;
    const char *name = p->spec->join->source;
    if (source->state == MOVE_GIVING)
        begin(p, MOVE_TAKING, false, source->round);
    else if (move_is_agreed(source))
        begin(p, source->state == MOVE_LEFT ? MOVE_ARRIVED : MOVE_GIVING, false, source->round);
    else
        begin(p, move_may_have_begun(p->facts) ? MOVE_TAKING : MOVE_ASKING, false, source->round + 1);
    journal_record_uuid(journal, text_or(journal->uuid, source->uuid));
    journal->cluster_name = text_or(journal->cluster_name, text_or(source->cluster_name, strchr(name, '/') + 1));
    journal->origin = text_or(journal->origin, text_or(source->origin, name));
    if (journal->started.major == 0)
        journal->started = p->spec->version;
}

static bool is_ready_to_hand_over(const struct planner *p)
{
    const struct journal *journal = p->journal;
    if (p->view->engine_write_may_land || !p->spec->valid || p->spec->hibernate || p->spec->paused ||
        journal->uuid == NULL || has_something_to_undo(journal) || is_restoring(journal) ||
        journal->backup.pending.name != NULL ||
        (journal->distribution == DISTRIBUTION_ELASTICSEARCH && !version_at_least(journal->started, 7, 8)))
        return false;
    EACH (replica, p->facts->replicas) {
        if (!replica->was_member || !replica->within_replicas ||
            version_compare(version_of(replica), journal->started) != 0)
            return false;
    }
    EACH (claim, p->view->claims) {
        if ((*claim)->owner == OWNER_US)
            return false;
    }
    return p->facts->replicas.count > 0;
}

/* A source that is applied again in the middle of a move must not act as if the cluster were its own. */
static void begin_as_source(struct planner *p)
{
    const struct other_side *target = &p->view->other;
    int round = p->journal->move.round;
    /* A source that was deleted while it had no claim has only the target to tell it which cluster is its own. */
    if (p->view->journal.counter == 0 && p->journal->uuid == NULL && move_is_being_given_back(target)) {
        journal_record_uuid(p->journal, target->uuid);
        p->journal->started = target->version;
    }
    bool is_ours = p->journal->uuid != NULL && text_equal(target->uuid, p->journal->uuid);
    bool is_new = is_ours && target->round > round;
    bool has_begun = target->state == MOVE_TAKING || target->state == MOVE_ARRIVED;
    if (is_external(p) && (p->facts->reuses_claims || is_ready_to_hand_over(p)))
        begin(p, MOVE_GIVING, true, round + 1);
    else if (is_new && (has_begun ? !is_removing_a_pod(p) : target->state == MOVE_ASKING && is_ready_to_hand_over(p)))
        begin(p, MOVE_GIVING, true, target->round);
    /* A deleted target may have been applied again just as the move was taken back. */
    else if (is_ours && target->state == MOVE_GIVING && (is_new || (target->round == round && target->pods > 0)))
        begin(p, MOVE_RECALLING, true, target->round);
}

/* Both sides may have been deleted midway, and only this one applied again. The other side's settings are then its own
 * to undo. */
static bool finds_abandoned_move(const struct planner *p)
{
    if (p->journal->move.round > 0 || !p->facts->trusted || p->engine->metadata.move == NULL)
        return false;
    int members = 0;
    EACH (replica, p->facts->replicas)
        members += replica->node != NULL;
    return members == p->engine->nodes.count;
}

static void advance_none(struct planner *p)
{
    const struct join_spec *join = p->spec->join;
    const struct other_side *source = &p->view->other;
    if (!p->spec->valid)
        return;
    if (join != NULL && p->view->journal.counter == 0)
        (join->source != NULL ? begin_with_source : begin_with_seeds)(p);
    else if (p->spec->move_to != NULL)
        begin_as_source(p);
    else if (finds_abandoned_move(p))
        p->journal->move.round = 1;
    /* Its own annotation has come and gone, and a pod of the other side may yet join. */
    else if (join != NULL && is_external(p) && text_equal(p->journal->move.other, MOVE_EXTERNAL) &&
             !p->journal->move.is_source)
        p->journal->move.state = MOVE_ARRIVED;
    else if (source->state == MOVE_GIVING && source->pods > 0 && text_equal(source->uuid, p->journal->uuid))
        begin(p, MOVE_TAKING, false,
              source->round); /* A deleted source has been applied again just as the move ended. */
}

static void advance_asking(struct planner *p)
{
    const struct other_side *source = &p->view->other;
    struct move_record *move = &p->journal->move;
    if (others_state(p) == MOVE_GIVING) {
        move->state = MOVE_TAKING;
        p->journal->started = source->version;
    } else if (others_state(p) == MOVE_RECALLING || others_state(p) == MOVE_TAKING) {
        give_up(p);
    } else if (source->round >= move->round) {
        move->round = source->round + 1;
    } else if (source->names_us && text_equal(source->uuid, p->journal->uuid)) {
        p->journal->started = source->version;
    }
}

static void advance_taking(struct planner *p)
{
    const struct other_side *source = &p->view->other;
    struct move_record *move = &p->journal->move;
    /* A source that was applied again without its annotation takes the move for abandoned, and needs a new round. */
    if (!move->is_source && source->names_us && source->state == MOVE_NONE && source->round >= move->round &&
        text_equal(source->uuid, p->journal->uuid))
        move->round = source->round + 1;
    if (is_removing_a_pod(p) || p->journal->wave.count > 0 || p->view->engine_write_may_land)
        return;
    if (!is_external(p)) {
        if (!move->is_source && (others_state(p) == MOVE_RECALLING || others_state(p) == MOVE_TAKING))
            give_up(p);
        return;
    }
    /* With no resource to watch, the other side learns from the engine that this one has stopped. */
    if (!text_equal(p->spec->move_to, MOVE_EXTERNAL) || !ask(p, DEPTH_MEMBERS) || !p->facts->trusted)
        return;
    if (text_equal(p->engine->metadata.move, move_own_note(p->journal)))
        add_step(p, STEP_NOTE_MOVE, NULL)->text = MOVE_NOTE_WITHDRAWN;
    else
        give_up(p);
}

static bool has_nothing_left(const struct planner *p)
{
    EACH (object, p->view->set_objects) {
        if ((*object)->set != NULL)
            return false;
    }
    return count_own_pods(p) + p->view->sets.count + p->journal->removals.count == 0;
}

static void advance_giving(struct planner *p)
{
    struct move_record *move = &p->journal->move;
    bool has_pod = false;
    EACH (replica, p->facts->replicas)
        has_pod |= replica->within_replicas && !is_outside(replica);
    bool is_withdrawn =
        (move->is_source || is_external(p)) && p->spec->valid && !text_equal(p->spec->move_to, move->other);
    /* The other side waits for as long as this note stands. It may be from a late write, or from a deleted resource. */
    if (is_external(p) && p->facts->trusted && text_equal(p->engine->metadata.move, move_own_note(p->journal)))
        add_step(p, STEP_NOTE_MOVE, NULL)->text = MOVE_NOTE_WITHDRAWN;
    /* A source that was deleted while it took the move back may have been applied again with its annotation. */
    bool both_give_up = move->is_source && others_state(p) == MOVE_GIVING;
    /* The other side ends the move once it sees that no pod is left here, so there is no way back from that. */
    if ((is_withdrawn && has_pod && move->pods > 0) || both_give_up)
        move->state = MOVE_RECALLING;
    else if (has_nothing_left(p))
        *move = (struct move_record){MOVE_LEFT, move->is_source, move->other, move->round, .is_alone = move->is_alone};
    if (move->state != MOVE_LEFT)
        move->pods = count_own_pods(p);
}

static bool other_side_has_stopped(struct planner *p)
{
    const struct other_side *target = &p->view->other;
    if (is_external(p))
        return ask(p, DEPTH_MEMBERS) && p->facts->trusted && !move_is_noted_by_other(p->facts);
    return others_state(p) == MOVE_GIVING || others_state(p) == MOVE_LEFT ||
           (target->known && !target->names_us && target->state == MOVE_NONE);
}

static void advance_recalling(struct planner *p)
{
    struct move_record *move = &p->journal->move;
    move->pods = count_own_pods(p);
    if (is_external(p) && text_equal(p->spec->move_to, MOVE_EXTERNAL)) {
        move->state = MOVE_GIVING;
    } else if (!is_removing_a_pod(p) && other_side_has_stopped(p)) {
        move->state = MOVE_TAKING;
        move->pods = 0;
        move->has_counted = false;
    }
}

static void advance_arrived(struct planner *p)
{
    const struct other_side *source = &p->view->other;
    struct move_record *move = &p->journal->move;
    bool is_over = move->is_source ? p->view->now_ms - move->gone_ms >= LATE_NODE_MS : p->spec->join == NULL;
    bool has_ended = is_external(p)
                         ? p->spec->valid && (is_over || (p->spec->move_to != NULL && is_ready_to_hand_over(p)))
                         : source->known && source->state == MOVE_NONE && !source->names_us;
    if (move->nodes.count > 0 || (others_state(p) == MOVE_GIVING && source->pods > 0))
        move->state = MOVE_TAKING;
    else if (has_ended)
        move->state = MOVE_NONE;
}

/* A target that has given the cluster back may be asked again. */
static void advance_left(struct planner *p)
{
    const struct other_side *source = &p->view->other;
    struct move_record *move = &p->journal->move;
    if (!move->is_source && p->spec->join != NULL && source->names_us && source->state == MOVE_NONE &&
        text_equal(source->uuid, p->journal->uuid))
        *move = (struct move_record){MOVE_ASKING, false, move->other,
                                     .round = (source->round > move->round ? source->round : move->round) + 1};
}

/* Nobody keeps the addresses of a deleted target's pods up to date, and other pods will get them. */
static void follow_deletion(struct planner *p)
{
    struct move_record *move = &p->journal->move;
    if (!move->is_source || move->state == MOVE_NONE || !p->view->other.known)
        return;
    bool is_alone = !move_is_agreed(&p->view->other);
    if (is_alone && !move->is_alone && p->view->other.state != MOVE_ASKING)
        add_step(p, STEP_STOP_FORWARDING, NULL)->is_check = true;
    move->is_alone = is_alone && p->view->other.state != MOVE_ASKING;
}

static void announce(struct planner *p, enum move_state before)
{
    const struct move_record *move = &p->journal->move;
    bool goes_forward = move->state == (move->is_source ? MOVE_GIVING : MOVE_TAKING);
    struct message message = MESSAGE(STATUS_RECONCILING);
    if (goes_forward)
        message = MESSAGE(STATUS_MOVE_BEGINS, .name = move->is_source ? "to" : "here from");
    else if (move_is_under_way(move))
        message = MESSAGE(STATUS_MOVE_TURNS);
    else if (move->state == MOVE_LEFT)
        message = MESSAGE(STATUS_MOVED);
    else if (move->state == MOVE_ASKING)
        message = MESSAGE(BLOCKER_HANDOVER);
    else if (before == MOVE_ARRIVED && p->view->was_ready)
        message = MESSAGE(STATUS_READY);
    report(p, message);
    if (move_is_under_way(move) && before != MOVE_RECALLING)
        add_event(p, STEP_NOTICE, message);
}

/* The target cannot work this out from the source's manifest alone. */
static void offer_cluster_name(struct planner *p)
{
    struct journal *journal = p->journal;
    if (journal->move.state != MOVE_NONE || !p->spec->valid)
        return;
    journal->offered_name = p->spec->move_to != NULL ? text_or(journal->cluster_name, p->spec->name) : NULL;
    EACH (group, p->spec->groups) {
        if (p->spec->move_to != NULL && !text_is_empty(group->settings[GROUP_CLUSTER_NAME]))
            journal->offered_name = group->settings[GROUP_CLUSTER_NAME];
    }
}

bool handover_advance(struct planner *p)
{
    static void (*const advance[MOVE_STATES])(struct planner *) = {
        [MOVE_NONE] = advance_none,     [MOVE_ASKING] = advance_asking,       [MOVE_TAKING] = advance_taking,
        [MOVE_GIVING] = advance_giving, [MOVE_RECALLING] = advance_recalling, [MOVE_ARRIVED] = advance_arrived,
        [MOVE_LEFT] = advance_left,
    };
    enum move_state before = p->journal->move.state;
    offer_cluster_name(p);
    if (!view_leaves_out_an_object(p->view))
        advance[before](p);
    follow_deletion(p);
    if (p->journal->move.state != before)
        announce(p, before);
    return p->journal->move.state != before || p->journal->move.round != p->view->journal.move.round || is_decided(p) ||
           !text_equal(p->journal->cluster_name, p->view->journal.cluster_name);
}

static void check_asking(struct planner *p)
{
    const struct other_side *source = &p->view->other;
    if (!source->names_us || source->uuid == NULL || source->cluster_name == NULL)
        halt(p, MESSAGE(BLOCKER_NO_CONSENT));
    else if (!join_differs_from_source(p))
        halt(p, MESSAGE(BLOCKER_HANDOVER));
}

static void check_taking(struct planner *p)
{
    const struct other_side *other = &p->view->other;
    if (version_compare(p->spec->version, p->journal->started) != 0)
        halt(p, MESSAGE(INVALID_DURING_MOVE, .name = "spec.version"));
    if (p->spec->hibernate)
        halt(p, MESSAGE(INVALID_DURING_MOVE, .name = "spec.hibernate"));
    if (p->journal->move.is_source)
        return;
    if (other->known && !move_other_was_deleted(p->facts) && !move_is_agreed(other))
        halt(p, MESSAGE(BLOCKER_CONSENT_LOST));
    if (other->state == MOVE_RECALLING)
        report(p, MESSAGE(STATUS_MOVE_TURNS));
}

void handover_check(struct planner *p)
{
    const struct move_record *move = &p->journal->move;
    const struct join_spec *join = p->spec->join;
    if (!p->spec->valid)
        return;
    if (join != NULL && p->journal->cluster_name == NULL)
        halt(p, MESSAGE(INVALID_JOIN_TOO_LATE));
    if ((move->state == MOVE_ASKING || move->state == MOVE_TAKING) && !move->is_source &&
        (join == NULL || !text_equal(text_or(join->source, MOVE_EXTERNAL), move->other)))
        halt(p, MESSAGE(INVALID_JOIN_CHANGED));
    else if ((move->state == MOVE_ASKING || move_is_under_way(move)) && !is_external(p) && !p->view->other.known)
        halt(p, MESSAGE(BLOCKER_OTHER_UNREADABLE));
    else if (move->state == MOVE_ASKING)
        check_asking(p);
    else if (move->state == MOVE_TAKING)
        check_taking(p);
}
