/* The simulated StatefulSet and Deployment controllers and kubelets. A pod that stops is replaced in the same tick. */
#include "crd/names.h"
#include "operator/forecast/simulated_cluster.h"

#include <stdlib.h>
#include <string.h>

static const struct set *set_of(const struct simulated_cluster *cluster, const struct pod *pod)
{
    EACH (set, cluster->sets) {
        if (text_equal((*set)->name, pod->set))
            return *set;
    }
    return NULL;
}

/* Counts a set's pods that are not terminating, among the first `end` pods of the cluster. */
static int count_pods(const struct simulated_cluster *cluster, const struct set *set, int end)
{
    int count = 0;
    for (int i = 0; i < end; i++)
        count += text_equal(cluster->pods.items[i]->set, set->name) && !cluster->pods.items[i]->terminating;
    return count;
}

static bool has_pod(const struct simulated_cluster *cluster, const char *name)
{
    EACH (pod, cluster->pods) {
        if (text_equal((*pod)->name, name))
            return true;
    }
    return false;
}

static bool is_within_replicas(const struct simulated_cluster *cluster, const struct set *set, int index)
{
    const struct pod *pod = cluster->pods.items[index];
    if (set->deployment)
        return !pod->terminating && count_pods(cluster, set, index) < set->replicas;
    return pod->ordinal >= set->first_ordinal && pod->ordinal < set->first_ordinal + set->replicas;
}

static bool is_due_for_update(const struct set *set, const struct pod *pod)
{
    return !set->deployment && set->partition != ON_DELETE && pod->ordinal - set->first_ordinal >= set->partition &&
           pod->controller_revision != set->update_revision;
}

static bool loses_claim(const struct simulated_cluster *cluster, const char *pod)
{
    EACH (claim, cluster->claims) {
        if ((*claim)->terminating && text_equal((*claim)->pod, pod))
            return true;
    }
    return false;
}

static void stop_node(const struct simulated_cluster *cluster, const char *pod, bool with_data)
{
    struct simulated_node *node = simulated_node_of(cluster, pod);
    if (node != NULL) {
        node->up = node->member = false;
        node->gone = with_data;
    }
}

/* Removes the pods that are terminating, scaled down or due for a rolling update. Those that will be recreated under
 * the same name are added to `returning`. */
static bool stop_pods(struct simulated_cluster *cluster, names *returning)
{
    int before = cluster->pods.count;
    for (int i = before - 1; i >= 0; i--) {
        const struct pod *pod = cluster->pods.items[i];
        const struct set *set = set_of(cluster, pod);
        bool within_replicas = set != NULL && is_within_replicas(cluster, set, i);
        if (!pod->terminating && (set == NULL || (within_replicas && !is_due_for_update(set, pod))))
            continue;
        if (within_replicas) {
            simulated_record_change(cluster, loses_claim(cluster, pod->name) ? CHANGE_REBUILD : CHANGE_RESTART,
                                    pod->name);
            names_add(cluster->arena, returning, pod->name);
        } else {
            simulated_record_change(cluster, cluster->journal.hibernated.count > 0 ? CHANGE_STOP : CHANGE_REMOVE,
                                    pod->name);
        }
        stop_node(cluster, pod->name, pod->ephemeral);
        LIST_DROP(cluster->pods, &cluster->pods.items[i]);
    }
    return cluster->pods.count != before;
}

static bool delete_claims(struct simulated_cluster *cluster)
{
    int before = cluster->claims.count;
    for (int i = before - 1; i >= 0; i--) {
        const struct claim *claim = cluster->claims.items[i];
        if (!claim->terminating || has_pod(cluster, claim->pod))
            continue;
        stop_node(cluster, claim->pod, true);
        LIST_DROP(cluster->claims, &cluster->claims.items[i]);
    }
    return cluster->claims.count != before;
}

static void create_claim(struct simulated_cluster *cluster, const struct set *set,
                         const struct claim_template *template, const char *pod)
{
    EACH (claim, cluster->claims) {
        if (text_equal((*claim)->pod, pod) && text_equal((*claim)->template, template->name)) {
            (*claim)->capacity = (*claim)->remount_since_ms != 0 ? (*claim)->requested : (*claim)->capacity;
            (*claim)->remount_since_ms = 0;
            return;
        }
    }
    const struct claim claim = {
        .name = arena_printf(cluster->arena, "%s-%s", template->name, pod),
        .uid = simulated_new_uid(cluster),
        .template = template->name,
        .pod = pod,
        .set = set->name,
        .group = set->group,
        .storage_shape = set->storage_shape,
        .bound = true,
        .created_ms = cluster->now_ms,
        .requested = template->bytes,
        .capacity = template->bytes,
    };
    *LIST_ADD(cluster->arena, cluster->claims) = arena_copy(cluster->arena, &claim, sizeof(claim));
}

void simulated_create_claims(struct simulated_cluster *cluster, const struct pod *pod)
{
    const struct set *set = set_of(cluster, pod);
    EACH (template, set->claims)
        create_claim(cluster, set, template, pod->name);
}

/* Guesses the zone that the scheduler would choose. A recreated pod stays in its old zone, where its volume is. */
static const char *zone_for(struct simulated_cluster *cluster, const struct set *set, const char *name, int ordinal)
{
    enum { USUAL_ZONES = 3 };
    const struct named *known = named_find(&cluster->zones, name);
    if (known != NULL || cluster->spec->zone_key == NULL)
        return known != NULL ? known->id : NULL;
    EACH (group, cluster->spec->groups) {
        if (text_equal(group->name, set->group) && group->zones.count > 0)
            return group->zones.items[ordinal % group->zones.count];
    }
    return arena_printf(cluster->arena, "zone %d", ordinal % USUAL_ZONES);
}

static void create_pod(struct simulated_cluster *cluster, const struct set *set, const char *name, int ordinal)
{
    struct pod *pod = arena_alloc(cluster->arena, sizeof(*pod));
    *pod = (struct pod){
        .name = name,
        .uid = simulated_new_uid(cluster),
        .set = set->name,
        .group = set->group,
        .ordinal = ordinal,
        .revision = set->revision,
        .controller_revision = set->update_revision,
        .version = set->version,
        .roles = set->roles,
        .zone = zone_for(cluster, set, name, ordinal),
        .ephemeral = set->ephemeral,
        .created_ms = cluster->now_ms,
        .ready_changed_ms = cluster->now_ms,
    };
    pod->address = pod->uid;
    *LIST_ADD(cluster->arena, cluster->pods) = pod;
    EACH (template, set->claims)
        create_claim(cluster, set, template, name);
}

static void create_pods(struct simulated_cluster *cluster, const struct set *set, const names *returning)
{
    int missing = set->replicas - count_pods(cluster, set, cluster->pods.count);
    if (missing <= 0)
        return;
    bool *exists = mem_alloc(sizeof(bool) * (size_t)set->replicas);
    for (int i = 0; !set->deployment && i < cluster->pods.count; i++) {
        if (text_equal(cluster->pods.items[i]->set, set->name) && is_within_replicas(cluster, set, i))
            exists[cluster->pods.items[i]->ordinal - set->first_ordinal] = true;
    }
    for (int ordinal = set->first_ordinal; missing > 0; ordinal++) {
        if (ordinal - set->first_ordinal < set->replicas && exists[ordinal - set->first_ordinal])
            continue;
        const char *name = set->deployment ? arena_printf(cluster->arena, "%s-new-%d", set->name, ordinal)
                                           : name_of_pod(cluster->arena, set->name, ordinal);
        if (has_pod(cluster, name))
            continue;
        if (!names_have(returning, name))
            simulated_record_change(cluster, CHANGE_ADD, name);
        create_pod(cluster, set, name, ordinal);
        missing--;
    }
    free(exists);
}

static bool update_set_status(const struct simulated_cluster *cluster, struct set *set)
{
    bool all_updated = set->partition != ON_DELETE;
    EACH (pod, cluster->pods)
        all_updated &= !text_equal((*pod)->set, set->name) || (*pod)->controller_revision == set->update_revision;
    bool moved = !set->observed || (all_updated && set->current_revision != set->update_revision);
    set->observed = true;
    set->current_revision = all_updated ? set->update_revision : set->current_revision;
    return moved;
}

static bool start_pod(struct simulated_cluster *cluster, struct pod *pod)
{
    if (pod->running || pod->problem != NULL || names_have(&cluster->spec->suspended, pod->name))
        return false;
    pod->running = pod->ever_started = true;
    pod->running_since_ms = cluster->now_ms;
    pod->address = text_or(pod->address, pod->uid);
    simulated_start_node(cluster, pod);
    return true;
}

bool simulated_tick_controllers(struct simulated_cluster *cluster)
{
    struct forecast *forecast = cluster->forecast;
    names returning = {0};
    int at_start = cluster->pods.count;
    bool moved = stop_pods(cluster, &returning);
    moved |= delete_claims(cluster);
    int before = cluster->pods.count;
    EACH (set, cluster->sets) {
        create_pods(cluster, *set, &returning);
        moved |= update_set_status(cluster, *set);
    }
    EACH (pod, cluster->pods)
        moved |= start_pod(cluster, *pod);
    /* Real pods take time to terminate, so those that stopped in this tick still count towards the peak. */
    int peak = at_start + cluster->pods.count - before - returning.count;
    forecast->pods_peak = peak > forecast->pods_peak ? peak : forecast->pods_peak;
    return moved || cluster->pods.count != before;
}
