/* Rolling restarts: picks the next wave of available pods that run an old template. */
#include "budget/planner.h"

#include <stdlib.h>
#include <string.h>

struct choice {
    int count;
    struct objection objection; /* to the first pod that was passed over */
};

static bool template_is_current(const struct lane *lane)
{
    return lane->group != NULL && lane->set->revision == lane->group->revision;
}

/* Whether a slot has a restart ahead of it, or is in the middle of one. */
static bool is_pending(const struct slot *slot)
{
    if (!slot->placed || slot->leaving || slot->lane->group == NULL)
        return false;
    if (slot->pod == NULL)
        return !template_is_current(slot->lane);
    return slot->pod->revision != slot->lane->group->revision || slot->remounts || slot->pod->old_certificates;
}

static int by_turn(const void *left, const void *right)
{
    const struct slot *a = *(struct slot *const *)left;
    const struct slot *b = *(struct slot *const *)right;
    if (version_rank(a->roles) != version_rank(b->roles))
        return version_rank(a->roles) - version_rank(b->roles);
    if (a->lane != b->lane)
        return a->lane < b->lane ? -1 : 1;
    return b->ordinal - a->ordinal;
}

static slot_list candidates_of(struct planner *p)
{
    slot_list candidates = {0};
    const struct slot *other_pending = NULL;
    EACH (slot, p->slots) {
        if (is_pending(slot) && !is_elected(p, slot))
            other_pending = slot;
    }
    EACH (slot, p->slots) {
        if (!is_pending(slot) || !slot->available || slot->replacing || !template_is_current(slot->lane))
            continue;
        if (!slot->lane->set->observed)
            say(p, PHASE_APPLYING, "Restarting", "Waiting for Kubernetes to take up the new template of %s",
                slot->lane->name);
        else if (slot->lane->set->partition != ON_DELETE ? partition_allows(p, slot)
                                                         : !is_elected(p, slot) || other_pending == NULL)
            *LIST_ADD(p->arena, candidates) = slot;
    }
    if (candidates.count > 1)
        qsort(candidates.items, (size_t)candidates.count, sizeof(struct slot *), by_turn);
    return candidates;
}

/* An engine does not start over shards without the data role, and shards on an ephemeral volume would be lost. */
static struct objection object_to_hidden_role(struct planner *p, const struct slot *slot)
{
    if (holds_shards(slot->roles) || !ask(p, DEPTH_SHARDS) || slot->shards.count == 0 ||
        (holds_shards(slot->lane->roles) && !slot->pod->ephemeral))
        return NO_OBJECTION;
    return object(p, "HiddenRole",
                  "Data: %s is not restarted, because it has shards although it was given no such role. Name the "
                  "node's true roles in the group's config, or move its shards away",
                  slot->name);
}

static struct objection object_to_restart(struct planner *p, const struct slot *slot)
{
    bool downtime = false;
    const struct shard *offline = NULL;
    struct objection objection = data_objects_to_stop(p, slot);
    if (objection.reason == NULL)
        objection = object_to_hidden_role(p, slot);
    if (objection.reason == NULL)
        objection = limits_object_to_restart(p, slot);
    if (objection.reason == NULL)
        objection = quorum_objects_to_stop(p, slot, &downtime);
    if (objection.reason == NULL && may_hold_shards(slot) && ask(p, DEPTH_SHARDS))
        objection = shards_object_to_stop(p, slot, &offline);
    return objection;
}

/* Marks as many as the rules allow, those of one zone first. */
static struct choice choose(struct planner *p, const slot_list *candidates, const char *zone)
{
    struct choice choice = {0};
    EACH (slot, *candidates)
        (*slot)->chosen = false;
    for (int others = 0; others <= 1; others++) {
        EACH (item, *candidates) {
            struct slot *slot = *item;
            if (text_equal(slot->pod->zone, zone) == others ||
                (choice.count > 0 && choice.count == p->spec->max_unavailable && !is_waived(p, WAIVE_MAX_UNAVAILABLE)))
                continue;
            struct objection objection = object_to_restart(p, slot);
            slot->chosen = objection.reason == NULL;
            choice.count += slot->chosen;
            if (choice.objection.reason == NULL)
                choice.objection = objection;
        }
    }
    return choice;
}

static struct choice choose_best(struct planner *p, const slot_list *candidates)
{
    names zones = {0};
    EACH (slot, *candidates)
        names_add(p->arena, &zones, (*slot)->pod->zone);
    const char *best = candidates->items[0]->pod->zone;
    int most = 0;
    if (zones.count > 1 && p->spec->max_unavailable > 1) {
        EACH (zone, zones) {
            int count = choose(p, candidates, *zone).count;
            best = count > most ? *zone : best;
            most = count > most ? count : most;
        }
    }
    return choose(p, candidates, best);
}

/* A restart that grows a disk goes first, since the others may be waiting for that space. */
static struct choice choose_wave(struct planner *p, const slot_list *candidates)
{
    slot_list remounts = {0};
    EACH (slot, *candidates) {
        if ((*slot)->remounts)
            *LIST_ADD(p->arena, remounts) = *slot;
    }
    struct choice choice = remounts.count > 0 ? choose_best(p, &remounts) : (struct choice){0};
    return choice.count > 0 ? choice : choose_best(p, candidates);
}

const char *warn_of_stop(struct planner *p, const struct slot *slot)
{
    bool downtime = false;
    const struct shard *offline = NULL;
    const char *warnings = "";
    quorum_objects_to_stop(p, slot, &downtime);
    shards_object_to_stop(p, slot, &offline);
    if (downtime) {
        const char *text = arena_printf(p->arena, "The cluster has no master while %s restarts%s", slot->name,
                                        is_waived(p, WAIVE_QUORUM) ? "" : ". With three masters it would keep one");
        notice(p, STEP_WARNING, "Downtime", "%s", text);
        warnings = arena_printf(p->arena, ". %s", text);
    }
    if (offline != NULL) {
        const char *text = arena_printf(
            p->arena, "Shards with no other active copy, such as shard %d of index %s, are offline while %s restarts",
            offline->number, offline->index, slot->name);
        notice(p, STEP_WARNING, "ShardsOffline", "%s", text);
        warnings = arena_printf(p->arena, "%s. %s", warnings, text);
    }
    return warnings;
}

static void stop_chosen(struct planner *p, const slot_list *candidates, bool every_master)
{
    names stopped = {0};
    int holders = 0;
    bool moves_shards = false;
    EACH (slot, p->slots) {
        holders += holds_shards(slot->roles);
        moves_shards |= slot->chosen && holds_shards(slot->roles);
    }
    EACH (slot, *candidates) {
        if ((*slot)->chosen)
            names_add(p->arena, &stopped, (*slot)->name);
    }
    const char *list = names_join(p->arena, &stopped, ", ");
    if (!wave_prepare(p, moves_shards && holders > 1)) {
        say(p, PHASE_APPLYING, "Restarting", "Restarting %s", list);
        return;
    }
    const char *warnings = "";
    if (every_master) {
        warnings = ". The cluster has no master while both are upgraded. With three masters it would keep one";
        notice(p, STEP_WARNING, "Downtime", "%s", warnings + strlen(". "));
    }
    EACH (slot, *candidates) {
        if ((*slot)->chosen && !every_master)
            warnings = arena_printf(p->arena, "%s%s", warnings, warn_of_stop(p, *slot));
    }
    announce(p, "Restarting", "Restarting %s%.1000s", list, warnings);
    EACH (slot, *candidates) {
        if (!(*slot)->chosen)
            continue;
        named_set(p->arena, &p->journal->wave, (*slot)->name, (*slot)->pod->uid);
        stop_pod(p, *slot);
    }
    notice(p, STEP_NOTICE, "Restarting", "Restarting %s", list);
}

static void say_wave(struct planner *p)
{
    EACH (entry, p->journal->wave) {
        const struct slot *slot = find_slot(p, entry->name);
        if (slot != NULL && !slot->available)
            say(p, PHASE_APPLYING, "Restarting", "Waiting for a restarted pod: %s", why_unavailable(p, slot));
    }
}

static void say_version_order(struct planner *p)
{
    EACH (lane, p->lanes) {
        if (lane->group == NULL || (lane->set != NULL && template_is_current(lane)))
            continue;
        if (lane->set == NULL || !lane->set->terminating)
            say_objection(p, versions_object(p, lane));
    }
}

/* Two masters have no majority to keep, and an old one may be refused by a new one. They go together once nothing else
 * is left and the version is known to start, so that a mistyped one still stops at one pod. */
static slot_list pair_of_masters(struct planner *p)
{
    slot_list pair = {0};
    EACH (slot, p->slots) {
        bool fit = is_master(slot->roles)
                       ? is_pending(slot) && template_is_current(slot->lane) && slot->lane->set->observed &&
                             slot->available && version_compare(slot->pod->version, p->spec->version) < 0 &&
                             data_objects_to_stop(p, slot).reason == NULL
                       : slot->available && !slot->leaving && !is_pending(slot);
        if (!fit)
            return (slot_list){0};
        if (is_master(slot->roles))
            *LIST_ADD(p->arena, pair) = slot;
    }
    bool proven = version_compare(p->journal->started, p->spec->version) == 0;
    return pair.count == 2 && proven && p->spec->max_unavailable > 0 ? pair : (slot_list){0};
}

static bool waits_for_recoveries(struct planner *p)
{
    /* Once the hold is in place the wave has begun, and waiting would only keep it there. */
    if (p->journal->wave_deadline_ms != 0 || is_waived(p, WAIVE_RECOVERIES) ||
        !(shards_are_recovering(p) || shards_await_assignment(p)))
        return false;
    say(p, PHASE_APPLYING, "Recovering", "Waiting for shards to recover before the next pod restarts");
    p->plan.wake = WAKE_RECOVERED;
    return true;
}

/* Before the exception to the Shards rule is used for a shard that should have a replica. A restart that
 * grows a disk is the cure, and does not wait. */
static bool waits_for_replicas(struct planner *p, const slot_list *candidates)
{
    EACH (slot, *candidates) {
        const struct shard *offline = NULL;
        if ((*slot)->chosen && !(*slot)->remounts && !is_waived(p, WAIVE_SHARDS))
            shards_object_to_stop(p, *slot, &offline);
        if (offline != NULL && offline->copy_count > 1)
            return replica_is_held_back(p, *slot, offline);
    }
    return false;
}

static void restart_pair(struct planner *p, const slot_list *pair)
{
    EACH (slot, *pair) {
        if ((*slot)->lane->set->partition != ON_DELETE) {
            partition_write(p, (*slot)->lane, ON_DELETE);
            return;
        }
    }
    if (waits_for_recoveries(p))
        return;
    EACH (slot, *pair)
        (*slot)->chosen = true;
    stop_chosen(p, pair, true);
}

void restart(struct planner *p)
{
    say_wave(p);
    slot_list pair = pair_of_masters(p);
    if (pair.count > 0) {
        restart_pair(p, &pair);
        return;
    }
    slot_list candidates = candidates_of(p);
    if (candidates.count == 0 || !wave_is_open(p)) {
        EACH (slot, p->slots) {
            if (!slot->available)
                return;
        }
        say_version_order(p);
        return;
    }
    struct choice choice = choose_wave(p, &candidates);
    if (p->plan.need != DEPTH_NONE)
        return;
    if ((choice.count > 0 || text_equal(choice.objection.reason, "Shards")) && waits_for_recoveries(p))
        return;
    if (choice.count == 0)
        say_objection(p, choice.objection);
    else if (!waits_for_replicas(p, &candidates))
        stop_chosen(p, &candidates, false);
    else
        EACH (slot, candidates)
            (*slot)->chosen = false;
}
