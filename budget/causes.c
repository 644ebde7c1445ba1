/* Adds to the status what lies behind a wait, where that is something only the user can change. */
#include "budget/planner.h"

#include <string.h>

/* How the user gets a new template to a draining set. NULL if it takes its group's anyway. */
static const char *way_back(struct planner *p, const struct slot *slot)
{
    const struct set *set = slot->lane->set;
    if (find_group(p, set->group) == NULL)
        return arena_printf(p->arena, "put group %s back in the spec", set->group);
    if (mender_of(p, set) != NULL || set->deployment)
        return NULL;
    return arena_printf(p->arena, "give group %s the roles and volumes of %s again", set->group, set->name);
}

/* Kubernetes itself removes the pod in both cases, so Drover never has to force a deletion. */
static void name_stuck_pod(struct planner *p)
{
    EACH (item, p->view->pods) {
        const struct pod *pod = *item;
        if (pod->grace_ends_ms == 0 || p->view->now_ms - pod->grace_ends_ms < 15 * SECOND_MS || pod->host == NULL)
            continue;
        add_sentence(p, arena_printf(p->arena,
                                     "%s is stuck terminating on Node %s. If that host is powered off, delete the Node "
                                     "or taint it node.kubernetes.io/out-of-service=nodeshutdown:NoExecute",
                                     pod->name, pod->host));
        return;
    }
}

static void name_broken_pod(struct planner *p, const struct slot *slot)
{
    const struct lane *lane = slot->lane;
    const struct lane *source = lane_of_group(p, lane->set->group);
    if (strstr(p->plan.message, why_unavailable(p, slot)) == NULL)
        add_sentence(p, why_unavailable(p, slot));
    if (slot->pod->unschedulable && slot->joined && !slot->condemned &&
        strcasestr(slot->pod->problem, "volume") != NULL)
        add_sentence(p, arena_printf(p->arena, "If its volume is lost, `drover replace %s` rebuilds it", slot->name));
    else if (lane->group == NULL && (slot->joined || !p->trusted) && way_back(p, slot) != NULL)
        add_sentence(p, arena_printf(p->arena, "To mend it, %s, with a working template", way_back(p, slot)));
    if (source != NULL && source->group->revision != lane->set->revision && versions_object(p, source).reason != NULL)
        add_sentence(p, "Its group is mended only in its turn in the upgrade, which may need a higher maxUnavailable, "
                        "or failing that the annotation eck.k8s.elastic.co/disable-upgrade-predicates");
}

static void name_locked_out_pod(struct planner *p)
{
    EACH (slot, p->slots) {
        if (!p->trusted || !slot->placed || slot->lane->group != NULL || slot->node != NULL || slot->pod == NULL ||
            !slot->pod->running || version_compare(slot->pod->version, p->journal->started) >= 0 ||
            way_back(p, slot) == NULL)
            continue;
        add_sentence(
            p, arena_printf(p->arena, "%s may be too old to join. To upgrade it, %s", slot->name, way_back(p, slot)));
        return;
    }
}

/* A pod whose claim has been deleted takes no shard, and may be just where a drain needs to put one. */
static void name_waiting_replacement(struct planner *p)
{
    EACH (slot, p->slots) {
        if (!slot->replacing || !slot->available || p->spec->max_unavailable > 0 ||
            strstr(p->plan.message, "maxUnavailable is 0") != NULL)
            continue;
        add_sentence(p, arena_printf(p->arena,
                                     "%s takes no shards until it is replaced, and maxUnavailable is 0. Raise it",
                                     slot->name));
    }
}

/* No master is removed while none is elected, so correcting the class in the spec may not help if the others need this
 * one in order to elect. */
static void name_master_without_volume(struct planner *p)
{
    if (p->trusted || is_unborn(p))
        return;
    EACH (slot, p->slots) {
        if (!slot->placed || slot->joined || !is_master(slot->roles) || !is_stuck(p, slot))
            continue;
        EACH (claim, slot->claims) {
            if ((*claim)->bound || text_is_empty((*claim)->storage_class))
                continue;
            add_sentence(
                p, arena_printf(p->arena,
                                "If no master can be elected without %s, and StorageClass %s does not exist, create it",
                                slot->name, (*claim)->storage_class));
            return;
        }
    }
}

/* Kubernetes sees no problem in a pod that runs and does not join. */
static bool stays_down(const struct planner *p, const struct slot *slot)
{
    const struct pod *pod = slot->pod;
    return pod != NULL && (pod->problem != NULL || (p->trusted && pod->running && !pod->ready && slot->node == NULL &&
                                                    p->view->now_ms - pod->ready_changed_ms >= 5 * MINUTE_MS));
}

void explain_causes(struct planner *p)
{
    if (p->plan.reason == NULL || p->plan.steps.count > 0 || p->plan.phase >= PHASE_INVALID)
        return;
    const struct slot *former = NULL; /* member */
    const struct slot *fresh = NULL;
    bool in_flux = false;
    EACH (slot, p->slots) {
        bool has_problem = slot->placed && stays_down(p, slot) && !slot->pod->terminating;
        const struct slot **first = slot->joined ? &former : &fresh;
        if (has_problem && *first == NULL)
            *first = slot;
        in_flux |= !slot->available && !has_problem;
    }
    if (former != NULL)
        name_broken_pod(p, former);
    if (fresh != NULL && (former == NULL || (former->leaving && !fresh->leaving)))
        name_broken_pod(p, fresh);
    name_locked_out_pod(p);
    name_master_without_volume(p);
    name_stuck_pod(p);
    name_waiting_replacement(p);

    bool wanting = false;
    EACH (lane, p->lanes)
        wanting |= lane->set != NULL && is_wanting(lane);
    if (wanting && surge_room(p) <= 0 && !in_flux && p->engine->health.relocating == 0 &&
        strstr(p->plan.message, "maxSurge") == NULL)
        add_sentence(p, "No new pod can be added meanwhile, unless maxSurge is raised");
}

/* While a pod is on its way, or Drover holds allocation, the engine's refusal would not last. */
static bool is_worth_asking(const struct planner *p)
{
    EACH (slot, p->slots) {
        if (holds_shards(slot->roles) && !slot->available && !stays_down(p, slot))
            return false;
    }
    return !p->journal->hold.active && p->plan.question.index == NULL;
}

static struct question question_about(const struct planner *p, const struct slot *slot)
{
    struct question question = {0};
    int node = slot->node != NULL ? (int)(slot->node - p->engine->nodes.items) : NO_NODE;
    EACH (item, slot->shards) {
        for (const struct copy *copy = (*item)->copies; copy < (*item)->copies + (*item)->copy_count; copy++) {
            if ((copy->node == node || copy->target == node) && copy->state != COPY_STARTED)
                return (struct question){0};
            if (copy->node == node && question.index == NULL)
                question = (struct question){(*item)->index, (*item)->number, copy->primary, slot->name};
        }
    }
    return question;
}

static const char *way_to_drain(struct planner *p, const struct slot *slot, const char *rules)
{
    const char *group = slot->lane->set->group;
    if (slot->lane->group != NULL || strstr(rules, "node_version") == NULL)
        return slot->replacing ? ". Add a data node first, or lift that rule" : "";
    return find_group(p, group) != NULL
               ? arena_printf(p->arena, ". To finish the upgrade first, add a pod to group %s", group)
               : arena_printf(p->arena, ". To finish the upgrade first, %s", way_back(p, slot));
}

static void ask_question(struct planner *p, struct question question)
{
    p->plan.question = question;
    p->plan.need = p->engine->asked;
}

void explain_drain(struct planner *p, const struct slot *slot)
{
    const struct explanation *known = &p->engine->explanation;
    struct question question = is_worth_asking(p) ? question_about(p, slot) : (struct question){0};
    if (question.index == NULL || !exclusion_in_effect(p, slot->name))
        return;
    if (known->question.index == NULL) {
        ask_question(p, question);
    } else if (known->rules != NULL && text_equal(known->question.node, slot->name)) {
        say(p, PHASE_STALLED, "DrainStalled",
            "Data: %s cannot leave, because shard %d of index %s has nowhere to go. Refused by: %s%s%s%s", slot->name,
            known->question.shard, known->question.index, known->rules, known->reason != NULL ? ". " : "",
            text_or(known->reason, ""), way_to_drain(p, slot, known->rules));
    }
}

/* A full disk refuses the replicas of each restarted node in turn, so going on would leave one copy of each shard. */
bool replica_is_held_back(struct planner *p, const struct slot *slot, const struct shard *shard)
{
    const struct explanation *known = &p->engine->explanation;
    if (known->question.index == NULL || known->question.node != NULL) {
        ask_question(p, (struct question){shard->index, shard->number, .primary = false});
        return true;
    }
    const char *wait =
        arena_printf(p->arena, "Shards: %s waits to restart, because shard %d of index %s has no other copy",
                     slot->name, known->question.shard, known->question.index);
    if (known->failed)
        say(p, PHASE_APPLYING, "Shards",
            "%s, and the engine does not say why. Ask it with GET _cluster/allocation/explain", wait);
    else if (known->rules != NULL)
        say(p, PHASE_STALLED, "Shards", "%s. Its replica is refused by: %s%s%s", wait, known->rules,
            known->reason != NULL ? ". " : "", text_or(known->reason, ""));
    return known->failed || known->rules != NULL;
}
