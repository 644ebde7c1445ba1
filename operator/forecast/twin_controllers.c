/* The twin's StatefulSet and Deployment controllers and its kubelets. A pod that stops is replaced in the same tick. */
#include "crd/names.h"
#include "operator/forecast/twin.h"

#include <string.h>

static const struct set *set_of(const struct twin *twin, const struct pod *pod)
{
    EACH (set, twin->sets) {
        if (text_equal((*set)->name, pod->set))
            return *set;
    }
    return NULL;
}

/* Among the twin's first `end`. */
static int count_pods(const struct twin *twin, const struct set *set, int end)
{
    int count = 0;
    for (int i = 0; i < end; i++)
        count += text_equal(twin->pods.items[i]->set, set->name) && !twin->pods.items[i]->terminating;
    return count;
}

static bool has_pod(const struct twin *twin, const char *name)
{
    EACH (pod, twin->pods) {
        if (text_equal((*pod)->name, name))
            return true;
    }
    return false;
}

static bool is_placed(const struct twin *twin, const struct set *set, int index)
{
    const struct pod *pod = twin->pods.items[index];
    if (set->deployment)
        return !pod->terminating && count_pods(twin, set, index) < set->replicas;
    return pod->ordinal >= set->first_ordinal && pod->ordinal < set->first_ordinal + set->replicas;
}

static bool is_rolled(const struct set *set, const struct pod *pod)
{
    return !set->deployment && set->partition != ON_DELETE && pod->ordinal - set->first_ordinal >= set->partition &&
           pod->controller_revision != set->update_revision;
}

static bool loses_claim(const struct twin *twin, const char *pod)
{
    EACH (claim, twin->claims) {
        if ((*claim)->terminating && text_equal((*claim)->pod, pod))
            return true;
    }
    return false;
}

static void stop_node(const struct twin *twin, const char *pod, bool with_data)
{
    struct twin_node *node = twin_node_of(twin, pod);
    if (node != NULL) {
        node->up = node->member = false;
        node->gone = with_data;
    }
}

/* Adds those that come back under the same name to `returning`. */
static bool stop_pods(struct twin *twin, names *returning)
{
    int before = twin->pods.count;
    for (int i = before - 1; i >= 0; i--) {
        const struct pod *pod = twin->pods.items[i];
        const struct set *set = set_of(twin, pod);
        bool placed = set != NULL && is_placed(twin, set, i);
        if (!pod->terminating && (set == NULL || (placed && !is_rolled(set, pod))))
            continue;
        if (placed) {
            twin_note(twin, loses_claim(twin, pod->name) ? CHANGE_REBUILD : CHANGE_RESTART, pod->name);
            names_add(twin->arena, returning, pod->name);
        } else {
            twin_note(twin, twin->journal.hibernated.count > 0 ? CHANGE_STOP : CHANGE_REMOVE, pod->name);
        }
        stop_node(twin, pod->name, pod->ephemeral);
        LIST_DROP(twin->pods, &twin->pods.items[i]);
    }
    return twin->pods.count != before;
}

static bool delete_claims(struct twin *twin)
{
    int before = twin->claims.count;
    for (int i = before - 1; i >= 0; i--) {
        const struct claim *claim = twin->claims.items[i];
        if (!claim->terminating || has_pod(twin, claim->pod))
            continue;
        stop_node(twin, claim->pod, true);
        LIST_DROP(twin->claims, &twin->claims.items[i]);
    }
    return twin->claims.count != before;
}

static void provide_claim(struct twin *twin, const struct set *set, const struct claim_template *template,
                          const char *pod)
{
    EACH (claim, twin->claims) {
        if (text_equal((*claim)->pod, pod) && text_equal((*claim)->template, template->name)) {
            (*claim)->capacity = (*claim)->remount_since_ms != 0 ? (*claim)->requested : (*claim)->capacity;
            (*claim)->remount_since_ms = 0;
            return;
        }
    }
    const struct claim claim = {
        .name = arena_printf(twin->arena, "%s-%s", template->name, pod),
        .uid = twin_uid(twin),
        .template = template->name,
        .pod = pod,
        .set = set->name,
        .group = set->group,
        .storage_shape = set->storage_shape,
        .bound = true,
        .created_ms = twin->now_ms,
        .requested = template->bytes,
        .capacity = template->bytes,
    };
    *LIST_ADD(twin->arena, twin->claims) = arena_copy(twin->arena, &claim, sizeof(claim));
}

void twin_provide_claims(struct twin *twin, const struct pod *pod)
{
    const struct set *set = set_of(twin, pod);
    EACH (template, set->claims)
        provide_claim(twin, set, template, pod->name);
}

/* Which zone a pod gets is the scheduler's choice. One that comes back is held in its own by its volume. */
static const char *zone_for(struct twin *twin, const struct set *set, const char *name, int ordinal)
{
    enum { USUAL_ZONES = 3 };
    const struct named *known = named_find(&twin->zones, name);
    if (known != NULL || twin->spec->zone_key == NULL)
        return known != NULL ? known->id : NULL;
    EACH (group, twin->spec->groups) {
        if (text_equal(group->name, set->group) && group->zones.count > 0)
            return group->zones.items[ordinal % group->zones.count];
    }
    return arena_printf(twin->arena, "zone %d", ordinal % USUAL_ZONES);
}

static void create_pod(struct twin *twin, const struct set *set, const char *name, int ordinal)
{
    struct pod *pod = arena_alloc(twin->arena, sizeof(*pod));
    *pod = (struct pod){
        .name = name,
        .uid = twin_uid(twin),
        .set = set->name,
        .group = set->group,
        .ordinal = ordinal,
        .revision = set->revision,
        .controller_revision = set->update_revision,
        .version = set->version,
        .roles = set->roles,
        .zone = zone_for(twin, set, name, ordinal),
        .ephemeral = set->ephemeral,
        .created_ms = twin->now_ms,
        .ready_changed_ms = twin->now_ms,
    };
    pod->address = pod->uid;
    *LIST_ADD(twin->arena, twin->pods) = pod;
    EACH (template, set->claims)
        provide_claim(twin, set, template, name);
}

static void create_pods(struct twin *twin, const struct set *set, const names *returning)
{
    for (int ordinal = set->first_ordinal; count_pods(twin, set, twin->pods.count) < set->replicas; ordinal++) {
        const char *name = set->deployment ? arena_printf(twin->arena, "%s-new-%d", set->name, ordinal)
                                           : name_of_pod(twin->arena, set->name, ordinal);
        if (has_pod(twin, name))
            continue;
        if (!names_have(returning, name))
            twin_note(twin, CHANGE_ADD, name);
        create_pod(twin, set, name, ordinal);
    }
}

static bool settle(const struct twin *twin, struct set *set)
{
    bool all_updated = set->partition != ON_DELETE;
    EACH (pod, twin->pods)
        all_updated &= !text_equal((*pod)->set, set->name) || (*pod)->controller_revision == set->update_revision;
    bool moved = !set->observed || (all_updated && set->current_revision != set->update_revision);
    set->observed = true;
    set->current_revision = all_updated ? set->update_revision : set->current_revision;
    return moved;
}

static bool start_pod(struct twin *twin, struct pod *pod)
{
    if (pod->running || pod->problem != NULL || names_have(&twin->spec->suspended, pod->name))
        return false;
    pod->running = pod->ever_started = true;
    pod->running_since_ms = twin->now_ms;
    pod->address = text_or(pod->address, pod->uid);
    twin_start_node(twin, pod);
    return true;
}

bool twin_tick_controllers(struct twin *twin)
{
    struct forecast *forecast = twin->forecast;
    names returning = {0};
    int at_start = twin->pods.count;
    bool moved = stop_pods(twin, &returning);
    moved |= delete_claims(twin);
    int before = twin->pods.count;
    EACH (set, twin->sets) {
        create_pods(twin, *set, &returning);
        moved |= settle(twin, *set);
    }
    EACH (pod, twin->pods)
        moved |= start_pod(twin, *pod);
    /* Real pods take their time to go. */
    int peak = at_start + twin->pods.count - before - returning.count;
    forecast->pods_peak = peak > forecast->pods_peak ? peak : forecast->pods_peak;
    return moved || twin->pods.count != before;
}
