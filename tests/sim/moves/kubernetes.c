/* StatefulSets, pods and claims. Each change takes a random number of ticks. */
#include "crd/names.h"
#include "tests/sim/moves/moves.h"

struct set *find_model_set(struct side *side, const char *name)
{
    EACH (set, side->sets) {
        if (text_equal(set->name, name))
            return set;
    }
    return NULL;
}

struct model_pod *find_model_pod(struct side *side, const char *name)
{
    EACH (pod, side->pods) {
        if (text_equal(pod->pod.name, name))
            return pod;
    }
    return NULL;
}

struct model_claim *find_model_claim(struct side *side, const char *pod)
{
    EACH (claim, side->claims) {
        if (text_equal(claim->claim.pod, pod))
            return claim;
    }
    return NULL;
}

void kubernetes_write_set(struct side *side, const struct step *step)
{
    const struct group *group = step->group;
    struct set *set = find_model_set(side, step->name);
    if (set == NULL) {
        set = LIST_ADD(&world.arena, side->sets);
        *set = (struct set){keep(step->name), keep(group->name), .created_ms = world.now_ms, .partition = ON_DELETE,
                            .storage_shape = step->storage_shape != 0 ? step->storage_shape : group->storage_shape};
        *LIST_ADD(&world.arena, set->claims) =
            (struct claim_template){DATA_VOLUME, .bytes = group->claims.items[0].bytes};
    }
    if (group != NULL) {
        set->revision = group->revision;
        set->version = side->spec->version;
        set->roles = group->roles;
    }
    set->first_ordinal = step->first_ordinal;
    set->replicas = step->replicas;
    set->observed = false;
    set->seen_ms = world.now_ms;
}

static void set_ready(struct pod *pod, bool ready)
{
    pod->ready_changed_ms = pod->ready != ready ? world.now_ms : pod->ready_changed_ms;
    pod->ready = ready;
}

void kubernetes_stop_pod(struct model_pod *pod)
{
    pod->pod.terminating = true;
}

void kubernetes_crash_pod(struct model_pod *pod, int64_t for_ms)
{
    if (pod->pod.running)
        engine_stop_node(pod->node, false);
    pod->pod.running = false;
    pod->pod.has_crashed = pod->pod.ever_started;
    pod->pod.problem = for_ms > 20 * SECOND_MS ? "CrashLoopBackOff" : NULL;
    pod->broken_until_ms = world.now_ms + for_ms;
    set_ready(&pod->pod, false);
}

static void create_pod(struct side *side, const struct set *set, const char *name, int ordinal)
{
    const struct model_claim *claim = find_model_claim(side, name);
    if (claim != NULL && claim->claim.terminating)
        return;
    int64_t bytes = set->claims.items[0].bytes;
    if (claim == NULL)
        *LIST_ADD(&world.arena, side->claims) =
            (struct model_claim){{CONCAT(&world.arena, DATA_VOLUME "-", name), new_id("claim"), DATA_VOLUME, name,
                                  set->name, set->group, .storage_shape = set->storage_shape, .bound = true,
                                  .created_ms = world.now_ms, .requested = bytes, .capacity = bytes},
                                 NOBODY};
    *LIST_ADD(&world.arena, side->pods) = (struct model_pod){
        {name, new_id("pod"), set->name, set->group, ordinal, set->revision, .version = set->version,
         .roles = set->roles, .address = new_id("ip"), .created_ms = world.now_ms, .ready_changed_ms = world.now_ms},
        .node = NOBODY};
}

static void run_controller(struct side *side, struct set *set)
{
    uint64_t present = 0;
    EACH (pod, side->pods) {
        if (!text_equal(pod->pod.set, set->name))
            continue;
        present |= BIT_OF(pod->pod.ordinal);
        if (pod->pod.ordinal < set->first_ordinal || pod->pod.ordinal >= set->first_ordinal + set->replicas)
            kubernetes_stop_pod(pod);
    }
    for (int ordinal = set->first_ordinal; ordinal < set->first_ordinal + set->replicas; ordinal++) {
        if ((present & BIT_OF(ordinal)) == 0)
            create_pod(side, set, name_of_pod(&world.arena, set->name, ordinal), ordinal);
    }
    set->observed = true;
}

/* Returns false once the pod has gone. */
static bool run_kubelet(struct side *side, struct model_pod *model)
{
    struct pod *pod = &model->pod;
    if (pod->terminating) {
        if (!pod->running)
            return !chance(500);
        if (chance(200)) {
            engine_stop_node(model->node, true);
            pod->running = false;
        }
    } else if (!pod->running && side->has_broken_image && !pod->ever_started) {
        pod->problem = "ImagePullBackOff";
    } else if (!pod->running && world.now_ms >= model->broken_until_ms && chance(300)) {
        struct model_claim *claim = find_model_claim(side, pod->name);
        model->node = claim->node = engine_start_node(claim->node, (int)(side - world.sides), pod);
        pod->running = pod->ever_started = true;
        pod->running_since_ms = world.now_ms;
        pod->problem = NULL;
    }
    bool serves = pod->running && engine_reaches_master(model->node);
    if (serves != pod->ready && (!pod->running || chance(500)))
        set_ready(pod, serves);
    return true;
}

void kubernetes_tick(struct side *side)
{
    EACH (set, side->sets) {
        if (chance(600))
            run_controller(side, set);
    }
    for (int i = side->pods.count; i-- > 0;) {
        if (!run_kubelet(side, &side->pods.items[i]))
            DROP(side->pods, &side->pods.items[i]);
    }
    for (int i = side->claims.count; i-- > 0;) {
        struct model_claim *claim = &side->claims.items[i];
        if (!claim->claim.terminating || find_model_pod(side, claim->claim.pod) != NULL || !chance(500))
            continue;
        if (claim->node != NOBODY)
            world.nodes[claim->node].erased = true;
        DROP(side->claims, claim);
    }
}
