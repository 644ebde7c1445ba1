/* Shows the world through the API server: its pods and claims as objects, its sets' status, and garbage collection. */
#include "tests/sim/scaling.h"

#include "base/encode.h"

#include <stdlib.h>
#include <string.h>

static struct mirror {
    struct mirror_node {
        struct record *pod, *claim;
        struct model_pod shown_pod;
        struct model_claim shown_claim;
        int64_t running_since_ms, ready_changed_ms;
        int restarts;
    } nodes[MODEL_NODES_MAX];
    bool shown_settled[SETS_MAX];
    uint8_t shown_current[SETS_MAX];
} mirror;

void mirror_reset(void)
{
    memset(&mirror, 0, sizeof(mirror));
    disks_reset();
    hosts_reset();
}

const char *mirror_address(int node)
{
    return arena_printf(&sim.arena, "10.0.%d.%d", node, sim.world.nodes[node].pod.life);
}

int mirror_node_at(const char *address)
{
    char *rest = NULL;
    long node = strtol(address + strlen("10.0."), &rest, 10);
    return sim.world.nodes[node].pod.life == strtol(rest + 1, NULL, 10) ? (int)node : NOBODY;
}

int mirror_node_of(const struct record *pod)
{
    EACH_NODE (node) {
        if (mirror.nodes[node].pod == pod)
            return node;
    }
    return NOBODY;
}

const char *mirror_pod_name(int node)
{
    return mirror.nodes[node].pod->name;
}

const char *mirror_claim_uid(int node)
{
    const struct mirror_node *at = &mirror.nodes[node];
    return arena_printf(&sim.arena, "uid-%d", (sim.world.nodes[node].claim.exists ? at->claim : at->pod)->uid);
}

const char *mirror_uuid(int cluster)
{
    return CONCAT(&sim.arena, "cluster-", decimal_format(cluster).text);
}

static const char *stamp(int64_t ms)
{
    return arena_string(&sim.arena, time_format(WALL_START_MS + ms).text);
}

static const char *container_state(int node)
{
    const struct model_pod *pod = &sim.world.nodes[node].pod;
    const struct blueprint *blueprint = blueprint_at(&sim.world, node);
    if (pod->phase == POD_RUNNING)
        return arena_printf(&sim.arena, "\"running\":{\"startedAt\":\"%s\"}",
                            stamp(mirror.nodes[node].running_since_ms));
    if (pod->phase == POD_EXITED)
        return "\"terminated\":{\"exitCode\":1}";
    return blueprint->flaw == FLAW_IMAGE || blueprint->version.patch == MISTYPED_PATCH
               ? "\"waiting\":{\"reason\":\"ImagePullBackOff\"}"
               : "\"waiting\":{\"reason\":\"PodInitializing\"}";
}

static const char *pod_status(int node)
{
    if (is_unschedulable(&sim.world, node))
        return arena_printf(&sim.arena,
                            "{\"conditions\":[{\"type\":\"PodScheduled\",\"status\":\"False\","
                            "\"reason\":\"Unschedulable\",\"message\":\"%s\"}]}",
                            sim.world.nodes[node].claim.lost ? "volume node affinity conflict" : "no room");
    return arena_printf(&sim.arena,
                        "{\"podIP\":\"%s\",\"conditions\":[{\"type\":\"Ready\",\"status\":\"%s\","
                        "\"lastTransitionTime\":\"%s\"}],\"containerStatuses\":[{\"name\":\"elasticsearch\","
                        "\"restartCount\":%d,\"state\":{%s}}]}",
                        mirror_address(node), sim.world.nodes[node].pod.ready ? "True" : "False",
                        stamp(mirror.nodes[node].ready_changed_ms), mirror.nodes[node].restarts, container_state(node));
}

static void show_pod(int node)
{
    const struct model_pod *pod = &sim.world.nodes[node].pod;
    struct mirror_node *at = &mirror.nodes[node];
    struct model_pod was = at->shown_pod;
    at->shown_pod = *pod;
    if (pod->phase == was.phase && pod->ready == was.ready && pod->terminating == was.terminating &&
        pod->started == was.started && pod->ownerless == was.ownerless && pod->life == was.life)
        return;
    if (pod->phase == NO_POD) {
        sim.pod_gone_ms = sim.now_ms;
        if (was.phase != NO_POD)
            store_remove(at->pod);
        return;
    }
    const struct record *set = store_find_set(catalog.nodes[node].set);
    if (was.phase == NO_POD) {
        at->pod = store_create(R_POD, world_pod_name(&sim.arena, &sim.world, node));
        at->pod->labelled = true;
        at->pod->labels = arena_printf(&sim.arena, "{\"controller-revision-hash\":\"%d\",%s", pod->blueprint,
                                       blueprint_at(&sim.world, node)->labels + 1);
        if (!is_unschedulable(&sim.world, node))
            at->pod->spec = arena_printf(&sim.arena, "{\"nodeName\":\"%s\"}", hosts_schedule(node));
        at->pod->annotations = blueprint_at(&sim.world, node)->annotations;
        at->restarts = 0;
    }
    if (pod->ownerless)
        at->pod->owners = NULL;
    else if (at->pod->owners == NULL)
        at->pod->owners = arena_printf(&sim.arena, "[{\"controller\":true,\"uid\":\"%s-%d\"}]",
                                       pod->tag != 0 ? "replica-set" : "uid", set->uid);
    at->restarts += pod->phase == POD_RUNNING && was.phase == POD_EXITED;
    if (pod->phase == POD_RUNNING && was.phase != POD_RUNNING)
        at->running_since_ms = sim.now_ms;
    if (pod->ready != was.ready || was.phase == NO_POD)
        at->ready_changed_ms = sim.now_ms;
    if (pod->ready && !was.ready)
        sim.readied_ms = sim.now_ms;
    at->pod->terminating = pod->terminating;
    at->pod->status = pod_status(node);
    store_commit(at->pod);
}

static const char *claim_status(const struct model_claim *claim)
{
    if (!claim->bound)
        return "{\"phase\":\"Pending\"}";
    const char *condition = claim->failed_to_grow ? "ControllerResizeError" : "Resizing";
    return arena_printf(&sim.arena, "{\"phase\":\"Bound\",\"capacity\":{\"storage\":\"%dGi\"},\"conditions\":[%s]}",
                        claim->extra + 1,
                        claim->extra == claim->request.extra
                            ? ""
                            : arena_printf(&sim.arena, "{\"type\":\"%s\",\"lastTransitionTime\":\"%s\"}",
                                           claim->awaits_remount ? "FileSystemResizePending" : condition,
                                           stamp(sim.now_ms + SECONDS(1))));
}

/* As the controller makes it, from the set's template and selector. */
static struct record *create_claim(int node)
{
    struct span key;
    struct span template = {0};
    const struct record *set = store_find_set(catalog.nodes[node].set);
    struct scan scan = scan_open(scan_member(span_of(set->spec), "volumeClaimTemplates"));
    scan_next(&scan, &key, &template);
    struct span labels = scan_member(scan_member(template, "metadata"), "labels");
    struct span annotations = scan_member(scan_member(template, "metadata"), "annotations");
    struct record *claim = store_create(R_CLAIM, arena_printf(&sim.arena, "elasticsearch-data-%s", node_name(node)));
    if (sim.world.user_makes_claims)
        return claim;
    claim->labelled = true;
    claim->labels = arena_copy(&sim.arena, labels.at, labels.bytes);
    claim->annotations = arena_copy(&sim.arena, annotations.at, annotations.bytes);
    return claim;
}

static void show_claim(int node)
{
    const struct model_claim *claim = &sim.world.nodes[node].claim;
    struct mirror_node *at = &mirror.nodes[node];
    struct model_claim was = at->shown_claim;
    at->shown_claim = *claim;
    if (claim->exists == was.exists && claim->bound == was.bound && claim->terminating == was.terminating &&
        claim->extra == was.extra && claim->failed_to_grow == was.failed_to_grow &&
        claim->awaits_remount == was.awaits_remount)
        return;
    if (!claim->exists) {
        store_remove(at->claim);
        return;
    }
    if (!was.exists)
        at->claim = create_claim(node);
    at->claim->terminating = claim->terminating;
    at->claim->spec = arena_printf(
        &sim.arena,
        "{\"volumeName\":\"%s\",\"storageClassName\":\"%s\",\"resources\":{\"requests\":{\"storage\":\"%dGi\"}}}",
        claim->bound ? arena_printf(&sim.arena, "node-%d", node) : "", storage_class_name(claim->request),
        claim->request.extra + 1);
    at->claim->status = claim_status(claim);
    store_commit(at->claim);
}

/* A pod that has swapped ordinals keeps its object, and gets that ordinal's address. */
static void follow_swaps(int node)
{
    uint8_t tag = sim.world.nodes[node].pod.tag;
    if (tag == 0 || mirror.nodes[node].shown_pod.tag == tag)
        return;
    EACH_NODE (other) {
        if (other == node || mirror.nodes[other].shown_pod.tag != tag)
            continue;
        struct mirror_node was = mirror.nodes[node];
        mirror.nodes[node] = mirror.nodes[other];
        mirror.nodes[other] = was;
        mirror.nodes[node].shown_pod.life = mirror.nodes[other].shown_pod.life = 0;
    }
}

static void show_set(int set)
{
    const struct model_set *at = &sim.world.sets[set];
    if (at->observed && mirror.shown_settled[set] && at->current == mirror.shown_current[set] && !at->away)
        return;
    mirror.shown_current[set] = at->current;
    mirror.shown_settled[set] = at->observed;
    struct record *record = store_find_set(set);
    if (record != NULL && !at->exists) {
        store_remove(record);
    } else if (record != NULL && at->away) {
        if (!record->terminating) {
            record->terminating = true;
            store_commit(record);
        }
    } else if (record != NULL && at->observed) {
        record->status =
            arena_printf(&sim.arena, "{\"observedGeneration\":%d,\"currentRevision\":\"%d\",\"updateRevision\":\"%d\"}",
                         record->generation, at->current, at->seen.blueprint);
        store_commit(record);
    }
}

static void collect(void *data)
{
    struct record *record = data;
    const struct record *owner = store_records[R_ELASTICSEARCH];
    if (store_find(record->resource, record->name) != record || (owner != NULL && owner->uid == record->owner))
        return;
    sim_trace("%s is collected as garbage", record->name);
    if (api_effect_of_delete(NULL, record, false))
        store_remove(record);
    nature_changed(true);
}

static void collect_garbage(void)
{
    const struct record *owner = store_records[R_ELASTICSEARCH];
    for (enum resource resource = R_SERVICE; resource < R_LEASE; resource++) {
        EACH_RECORD (record, resource) {
            if (record->owner > 0 && (owner == NULL || owner->uid != record->owner)) {
                record->owner = -1;
                sim_after(sim_between(5, 3000), collect, record);
            }
        }
    }
}

void mirror_update(void)
{
    EACH_NODE (node)
        follow_swaps(node);
    EACH_NODE (node) {
        show_claim(node);
        show_pod(node);
    }
    EACH_SET (set)
        show_set(set);
    collect_garbage();
}
