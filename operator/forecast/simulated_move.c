/* The simulated other side of a move. */
#include "budget/facts/move.h"
#include "budget/facts/outside.h"
#include "budget/facts/routing.h"
#include "crd/names.h"
#include "operator/forecast/simulated_cluster.h"

#include <string.h>

const char *simulated_label(const struct simulated_cluster *cluster, const struct simulated_node *node)
{
    const char *other = move_other(cluster->spec, &cluster->journal);
    if (!node->outside)
        return node->node.name;
    return arena_printf(cluster->arena, "%.*s/%s", (int)strcspn(other, "/"), other, node->node.name);
}

void simulated_copy_outside(struct simulated_cluster *cluster, const struct engine *engine)
{
    EACH (node, cluster->nodes) {
        const struct outside_node *known = journal_outside_node(&cluster->journal, node->node.id);
        const struct node_info *info = find_node_info(engine, node->node.id);
        if (known == NULL && info == NULL)
            continue;
        node->outside = node->up = true;
        node->roles = known != NULL ? known->roles : info->roles;
        node->version = info != NULL ? info->version : cluster->journal.started;
        node->node.address = node->node.id;
    }
}

void simulated_view_other_side(const struct simulated_cluster *cluster, struct arena *arena, struct view *view)
{
    const struct move_record *move = &cluster->journal.move;
    struct other_side *other = &view->other;
    *other = cluster->other;
    if (!other->exists || move->state == MOVE_NONE)
        return;
    other->members.items = NULL;
    other->members.count = other->members.capacity = 0;
    EACH (node, cluster->nodes) {
        if (node->outside && !node->gone)
            *LIST_ADD(arena, other->members) = (struct outside_node){node->node.id, .name = node->node.name};
    }
    other->pods = other->members.count;
    other->state = other->pods > 0 ? MOVE_GIVING : MOVE_LEFT;
    other->round = move->round;
    other->is_forwarded = true;
}

bool simulated_tick_other_side(struct simulated_cluster *cluster)
{
    bool any = false;
    EACH (node, cluster->nodes) {
        if (!node->outside || node->gone || !exclude_list_has(cluster->engine.metadata.released, node->node.id))
            continue;
        simulated_record_change(cluster, cluster->other.exists ? CHANGE_REMOVE_OUTSIDE : CHANGE_RELEASE,
                                simulated_label(cluster, node));
        node->up = false;
        node->gone = any = true;
    }
    return any;
}

struct view simulated_view_as_source(struct simulated_cluster *source, const struct view *target)
{
    const struct spec *spec = source->spec;
    const struct journal *journal = &source->journal;
    struct view view = *target;
    const char *name = text_or(journal->cluster_name, spec->name);
    EACH (group, spec->groups)
        name = text_is_empty(group->settings[GROUP_CLUSTER_NAME]) ? name : group->settings[GROUP_CLUSTER_NAME];
    source->engine.cluster_name = name;
    view.engine = simulated_view_engine(source, source->arena, DEPTH_SHARDS, (struct question){0});
    if (target->spec->join->source != NULL)
        view.other = (struct other_side){.known = true,
                                         .exists = true,
                                         .names_us = true,
                                         .round = journal->move.round,
                                         .uuid = journal->uuid,
                                         .cluster_name = name,
                                         .origin = journal->origin,
                                         .distribution = journal->distribution,
                                         .version = journal->started,
                                         .security = journal->security,
                                         .has_backup = spec->backup != NULL,
                                         .http_tls = spec->http_tls,
                                         .has_own_http_certificate = spec->has_own_http_certificate,
                                         .has_own_transport_ca = spec->has_own_transport_ca,
                                         .has_auth = spec->has_auth,
                                         .has_secure_settings = spec->has_secure_settings};
    return view;
}

static void record_departure(struct simulated_cluster *cluster, const struct pod *pod)
{
    cluster->first_change_of_tick = cluster->forecast->changes.count;
    if (holds_shards(pod->roles))
        simulated_record_change(cluster, CHANGE_DRAIN, pod->name);
    if (is_master(pod->roles))
        simulated_record_change(cluster, CHANGE_RETIRE, pod->name);
    simulated_record_change(cluster, CHANGE_REMOVE, pod->name);
    EACH (claim, cluster->claims) {
        if (text_equal((*claim)->pod, pod->name))
            simulated_record_change(cluster, CHANGE_DELETE_CLAIM, (*claim)->name);
    }
}

void simulated_depart(struct simulated_cluster *cluster)
{
    while (cluster->pods.count > 0) {
        struct pod **highest = cluster->pods.items;
        EACH (pod, cluster->pods)
            highest = (*pod)->ordinal > (*highest)->ordinal ? pod : highest;
        record_departure(cluster, *highest);
        LIST_DROP(cluster->pods, highest);
    }
    cluster->forecast->shards_known = false;
    cluster->forecast->phase = PHASE_MOVED;
    cluster->forecast->reason = cluster->forecast->message = "Moved";
    names_add(
        cluster->arena, &cluster->forecast->warnings,
        "The other side of the move adds its pods and sets the order. Its own plan shows the steps of both sides");
}
