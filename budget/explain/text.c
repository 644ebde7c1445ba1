#include "budget/explain/text.h"

#include "base/encode.h"
#include "budget/explain/wording.h"
#include "budget/facts/claims.h"
#include "budget/facts/match.h"
#include "budget/facts/move.h"
#include "budget/facts/presence.h"
#include "budget/facts/routing.h"
#include "crd/names.h"
#include "crd/quantity.h"

#include <string.h>

/* The scheduler's message does not say which claim has no volume, or what it asks for. */
static const char *pending_claim(struct arena *arena, const struct facts *facts, const struct replica *replica)
{
    EACH (item, replica->claims) {
        const struct claim *claim = *item;
        if (!claim->bound && cannot_start(facts, replica))
            return arena_printf(arena, ", and its claim %s is Pending with %s%s", claim->name,
                                text_is_empty(claim->storage_class) ? "no storage class" : "storage class ",
                                text_or(claim->storage_class, ""));
    }
    return "";
}

static const char *replica_label(struct arena *arena, const struct replica *replica)
{
    return is_outside(replica) ? CONCAT(arena, replica->set->outside->name, " (outside)") : replica->name;
}

/* `name` is a replica's, or of any other object. */
static const char *name_label(struct arena *arena, const struct facts *facts, const char *name)
{
    const struct outside_node *node = journal_outside_node(&facts->journal, name);
    return node != NULL ? CONCAT(arena, node->name, " (outside)") : name;
}

/* Returns a clause that starts with the pod's name. */
static const char *why_unavailable(struct arena *arena, const struct facts *facts, const struct replica *replica)
{
    const struct pod *pod = replica->pod;
    if (is_outside(replica))
        return CONCAT(arena, replica_label(arena, replica),
                      pod == NULL ? " is not in the cluster" : " does not answer");
    if (pod == NULL)
        return arena_printf(arena, "%s has not been created yet", replica->name);
    if (replica->presence == POD_STOPPING)
        return arena_printf(arena, "%s is stopping", pod->name);
    if (replica->suspended && !pod->ever_started)
        return arena_printf(arena, "%s is suspended", pod->name);
    if (pod->last_error != NULL && is_crashing(facts, pod) &&
        (!pod->running || readiness_kept_ms(facts, pod) >= MINUTE_MS))
        return arena_printf(arena, "%s does not start, because container %s keeps exiting. Its last error is \"%s\"",
                            pod->name, pod->crashing, pod->last_error);
    if (pod->problem != NULL)
        return arena_printf(arena, "%s is not running (%s)%s", pod->name, pod->problem,
                            pending_claim(arena, facts, replica));
    if (!pod->running)
        return arena_printf(arena, "%s is starting%s", pod->name, pending_claim(arena, facts, replica));
    if (replica->node == NULL)
        return arena_printf(arena, "%s has not joined the cluster", pod->name);
    return arena_printf(arena, "%s %s", pod->name, pod->ready ? "has just changed" : "is not Ready");
}

bool needs_edit_for_template(const struct facts *facts, const struct set *set)
{
    return find_group(facts, set->group) == NULL || (template_source(facts, set) == NULL && !set->deployment);
}

static const char *way_back(struct arena *arena, const struct facts *facts, const struct set *set)
{
    if (find_group(facts, set->group) == NULL)
        return arena_printf(arena, "put group %s back in the spec", set->group);
    return arena_printf(arena, "give group %s the roles and volumes of %s again", set->group, set->name);
}

/* That a node has a copy already is the cause only if no other decider refuses. */
static const char *way_past_decider(const char *deciders)
{
    static const struct {
        const char *decider, *advice;
    } ADVICE[] = {
        {"filter", ". Change that allocation filter, keep more of the nodes that it allows, or revert the edit"},
        {"data_tier",
         ". Keep a node of the index's tier for each copy, lower its replicas, or change its _tier_preference"},
        {"awareness", ". Keep enough nodes in each zone, or lower the index's replicas"},
        {"shards_limit", ". Raise total_shards_per_node, or keep more data nodes"},
        {"disk_threshold", ". Free disk space on the other nodes, grow their claims, or keep more data nodes"},
        {"max_retry", ". Run POST _cluster/reroute?retry_failed"},
        {"same_shard", ". The index has more copies than there would be nodes to hold them, so lower its replicas or "
                       "keep more data nodes"},
    };
    for (size_t i = 0; i < COUNT_OF(ADVICE); i++) {
        if (strstr(text_or(deciders, ""), ADVICE[i].decider) != NULL)
            return ADVICE[i].advice;
    }
    return ". Keep another data node, or revert the edit";
}

/* A pod that is being replaced is excluded from allocation, and so may be the very place that any drain lacks. A new
 * pod in its own group has the roles and the version that are needed. */
static const char *way_to_make_room(struct arena *arena, const struct facts *facts, const struct replica *stalled)
{
    bool is_replacing = stalled->replacement == REPLACEMENT_DUE;
    const struct group *group = NULL;
    EACH (replica, facts->replicas) {
        if ((replica->replacement != REPLACEMENT_DUE && !has_terminating_claim(replica)) || !may_hold_shards(replica))
            continue;
        is_replacing = true;
        if (replica->set != NULL && replica->set->group != NULL && (group == NULL || replica == stalled))
            group = replica->set->group;
    }
    if (group != NULL)
        return arena_printf(arena, ". Add a data node first, such as a pod in group %s, or lift that rule",
                            group->name);
    return is_replacing ? ". Add a data node first, or lift that rule"
                        : way_past_decider(facts->engine->explanation.rules);
}

static const char *way_to_drain(struct arena *arena, const struct facts *facts, const struct replica *replica)
{
    const struct set *set = replica->set->live;
    if (replica->set->group != NULL || is_outside(replica) ||
        strstr(facts->engine->explanation.rules, "node_version") == NULL)
        return way_to_make_room(arena, facts, replica);
    return find_group(facts, set->group) != NULL
               ? arena_printf(arena, ". To finish the upgrade first, add a pod to group %s", set->group)
               : arena_printf(arena, ". To finish the upgrade first, %s", way_back(arena, facts, set));
}

static const char *way_to_primary(struct arena *arena, const struct facts *facts, const struct message *message)
{
    const struct copy *primary = primary_of(message->shard);
    if (primary->state == COPY_INITIALIZING)
        return "Waiting for it to start";
    if (!copy_is_active(primary) && find_replica(facts, message->name) == NULL)
        return "Bring that shard back. If it was on that pod, take back the edit that removed it. Or else delete the "
               "index";
    if (!copy_is_active(primary))
        return "Bring that shard back, or delete the index";
    const struct replica *holder = holder_of(facts, primary);
    if (holder != NULL && is_available(holder) && has_terminating_claim(holder))
        return arena_printf(arena, "The claim of %s, which has the primary, has been deleted%s", holder->name,
                            way_to_make_room(arena, facts, holder));
    if (primary->node == NO_NODE || holder != NULL)
        return "Waiting for the pod that has it";
    return arena_printf(arena, "It is on node %.100s, which is no pod of this cluster",
                        facts->engine->nodes.items[primary->node].name);
}

/* Fills a placeholder that stands for something that the facts say. Returns NULL for any other. */
static const char *fill_from_facts(struct arena *arena, const struct facts *facts, const struct message *message,
                                   const char *key)
{
    const struct explanation *explanation = &facts->engine->explanation;
    const struct replica *replica = message->replica;
    const char *why = message->waits_for != NULL ? why_unavailable(arena, facts, message->waits_for) : NULL;
    if (text_equal(key, "why"))
        return why;
    if (text_equal(key, ": why"))
        return why != NULL ? arena_printf(arena, ": %s", why) : "";
    if (text_equal(key, "why no master"))
        return text_or(why, text_or(facts->engine->failure, "none is elected"));
    if (text_equal(key, "other"))
        return move_is_external(facts->spec, &facts->journal) ? "the other side"
                                                              : move_other(facts->spec, &facts->journal);
    if (text_equal(key, "self"))
        return CONCAT(arena, facts->spec->namespace, "/", facts->spec->name);
    if (text_equal(key, "way without it"))
        return facts->journal.move.is_source ? ". To take the move back, remove the annotation " ANNOTATION_MOVE_TO
                                             : ", with the annotation " ANNOTATION_MOVE_TO;
    if (text_equal(key, "uuid"))
        return facts->journal.uuid;
    if (text_equal(key, "version"))
        return facts->spec->version_text;
    if (text_equal(key, "newest snapshot"))
        return arena_printf(arena, "%s, from %s", facts->journal.backup.last_success.name,
                            time_format(facts->journal.backup.last_success.time_ms).text);
    if (text_equal(key, "started version"))
        return arena_string(arena, version_format(facts->journal.started).text);
    if (text_equal(key, "explained shard"))
        return text_equal(explanation->question.index, ASSUMED_INDEX)
                   ? "a shard"
                   : arena_printf(arena, "shard %d of index %s", explanation->question.shard,
                                  explanation->question.index);
    if (text_equal(key, "refusal"))
        return explanation->reason != NULL ? arena_printf(arena, "%s. %s", explanation->rules, explanation->reason)
                                           : explanation->rules;
    if (text_equal(key, "hidden role"))
        return replica->shards.count > 0 && !holds_shards(possible_roles(replica)) ? "shards" : "a vote";
    if (text_equal(key, "way back"))
        return way_back(arena, facts, replica->set->live);
    if (text_equal(key, "way to drain"))
        return way_to_drain(arena, facts, replica);
    if (text_equal(key, "way to primary"))
        return way_to_primary(arena, facts, message);
    return NULL;
}

static const char *fill(struct arena *arena, const struct facts *facts, const struct message *message, const char *key)
{
    if (text_equal(key, "pod"))
        return replica_label(arena, message->replica);
    if (text_equal(key, "shard") && text_equal(message->shard->index, ASSUMED_INDEX))
        return "a shard";
    if (text_equal(key, "shard"))
        return arena_printf(arena, "shard %d of index %s", message->shard->number, message->shard->index);
    if (text_equal(key, "claim"))
        return message->claim->name;
    if (text_equal(key, "group"))
        return message->group->name;
    if (text_equal(key, "group path"))
        return message->group->path;
    if (text_equal(key, "name"))
        return name_label(arena, facts, message->name);
    if (text_equal(key, "detail"))
        return message->detail;
    if (text_equal(key, "have"))
        return arena_printf(arena, "%d", message->have);
    if (text_equal(key, "need"))
        return arena_printf(arena, "%d", message->need);
    if (text_equal(key, "have bytes"))
        return quantity_round(arena, message->have_bytes);
    if (text_equal(key, "need bytes"))
        return quantity_round(arena, message->need_bytes);
    if (text_equal(key, "s"))
        return message->have == 1 ? "" : "s";
    if (text_equal(key, "verb s"))
        return message->have == 1 ? "s" : "";
    return fill_from_facts(arena, facts, message, key);
}

const char *message_reason(const struct message *message)
{
    return text_or(WORDINGS[message->kind].reason, message->name);
}

/* Only the wording is searched for braces, so what fills a placeholder stays as it is. */
const char *message_text(struct arena *arena, const struct facts *facts, const struct message *message)
{
    names pieces = {0};
    char *rest = arena_string(arena, WORDINGS[message->kind].text);
    while (rest != NULL) {
        *LIST_ADD(arena, pieces) = strsep(&rest, "{");
        const char *value = rest != NULL ? fill(arena, facts, message, strsep(&rest, "}")) : "";
        *LIST_ADD(arena, pieces) = text_or(value, "unknown");
    }
    return names_join(arena, &pieces, "");
}
