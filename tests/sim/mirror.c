/* Shows the world through the API server: its pods and claims as objects, its sets' status, and garbage collection. */
#include "tests/sim/sim.h"

#include "base/encode.h"

#include <stdlib.h>
#include <string.h>

static struct mirror {
    struct {
        struct record *pod, *claim;
        struct model_pod shown_pod;
        struct model_claim shown_claim;
        int64_t running_since_ms, ready_changed_ms;
        int restarts;
    } seats[SEATS_MAX];
    bool shown_settled[SETS_MAX];
    uint8_t shown_current[SETS_MAX];
} mirror;

void mirror_reset(void)
{
    memset(&mirror, 0, sizeof(mirror));
}

const char *mirror_address(int seat)
{
    return arena_printf(&sim.arena, "10.0.%d.%d", seat, sim.world.seats[seat].pod.life);
}

int mirror_seat_at(const char *address)
{
    char *rest = NULL;
    long seat = strtol(address + strlen("10.0."), &rest, 10);
    return sim.world.seats[seat].pod.life == strtol(rest + 1, NULL, 10) ? (int)seat : NOBODY;
}

const char *mirror_uuid(int cluster)
{
    return arena_printf(&sim.arena, "cluster-%d", cluster);
}

static const char *stamp(int64_t ms)
{
    return arena_string(&sim.arena, time_format(WALL_START_MS + ms).text);
}

static const char *container_state(int seat)
{
    const struct model_pod *pod = &sim.world.seats[seat].pod;
    const struct blueprint *blueprint = blueprint_at(&sim.world, seat);
    if (pod->phase == POD_RUNNING)
        return arena_printf(&sim.arena, "\"running\":{\"startedAt\":\"%s\"}",
                            stamp(mirror.seats[seat].running_since_ms));
    if (pod->phase == POD_EXITED)
        return "\"terminated\":{\"exitCode\":1}";
    return blueprint->flaw == FLAW_IMAGE || blueprint->version.patch == MISTYPED_PATCH
               ? "\"waiting\":{\"reason\":\"ImagePullBackOff\"}"
               : "\"waiting\":{\"reason\":\"PodInitializing\"}";
}

static const char *pod_status(int seat)
{
    if (blueprint_at(&sim.world, seat)->flaw == FLAW_UNSCHEDULABLE)
        return "{\"conditions\":[{\"type\":\"PodScheduled\",\"status\":\"False\",\"reason\":\"Unschedulable\"}]}";
    return arena_printf(&sim.arena,
                        "{\"podIP\":\"%s\",\"conditions\":[{\"type\":\"Ready\",\"status\":\"%s\","
                        "\"lastTransitionTime\":\"%s\"}],\"containerStatuses\":[{\"name\":\"elasticsearch\","
                        "\"restartCount\":%d,\"state\":{%s}}]}",
                        mirror_address(seat), sim.world.seats[seat].pod.ready ? "True" : "False",
                        stamp(mirror.seats[seat].ready_changed_ms), mirror.seats[seat].restarts, container_state(seat));
}

static void show_pod(int seat)
{
    const struct model_pod *pod = &sim.world.seats[seat].pod;
    __typeof__(&mirror.seats[0]) at = &mirror.seats[seat];
    struct model_pod was = at->shown_pod;
    at->shown_pod = *pod;
    if (pod->phase == was.phase && pod->ready == was.ready && pod->terminating == was.terminating &&
        pod->started == was.started)
        return;
    if (pod->phase == NO_POD) {
        store_remove(at->pod);
        return;
    }
    if (was.phase == NO_POD) {
        const struct record *set = store_find(R_SET, catalog.sets[catalog.seats[seat].set].name);
        at->pod = store_create(R_POD, seat_name(seat));
        at->pod->labelled = true;
        at->pod->labels = arena_printf(&sim.arena, "{\"controller-revision-hash\":\"%d\",%s", pod->blueprint,
                                       blueprint_at(&sim.world, seat)->labels + 1);
        if (blueprint_at(&sim.world, seat)->flaw != FLAW_UNSCHEDULABLE)
            at->pod->spec = arena_printf(&sim.arena, "{\"nodeName\":\"host-%d\"}", zone_of(seat));
        at->pod->annotations = blueprint_at(&sim.world, seat)->annotations;
        at->pod->owners = arena_printf(&sim.arena, "[{\"controller\":true,\"uid\":\"uid-%d\"}]", set->uid);
        at->restarts = 0;
    }
    at->restarts += pod->phase == POD_RUNNING && was.phase == POD_EXITED;
    if (pod->phase == POD_RUNNING && was.phase != POD_RUNNING)
        at->running_since_ms = sim.now_ms;
    if (pod->ready != was.ready || was.phase == NO_POD)
        at->ready_changed_ms = sim.now_ms;
    if (pod->ready && !was.ready)
        sim.readied_ms = sim.now_ms;
    at->pod->terminating = pod->terminating;
    at->pod->status = pod_status(seat);
    store_commit(at->pod);
}

static void show_claim(int seat)
{
    const struct model_claim *claim = &sim.world.seats[seat].claim;
    __typeof__(&mirror.seats[0]) at = &mirror.seats[seat];
    struct model_claim was = at->shown_claim;
    at->shown_claim = *claim;
    if (claim->exists == was.exists && claim->bound == was.bound && claim->terminating == was.terminating)
        return;
    if (!claim->exists) {
        store_remove(at->claim);
        return;
    }
    if (!was.exists) {
        at->claim = store_create(R_CLAIM, arena_printf(&sim.arena, "elasticsearch-data-%s", seat_name(seat)));
        at->claim->labelled = true;
        at->claim->labels = arena_printf(&sim.arena,
                                         "{\"elasticsearch.k8s.elastic.co/cluster-name\":\"" CLUSTER "\","
                                         "\"elasticsearch.k8s.elastic.co/statefulset-name\":\"%s\","
                                         "\"drover.operator/bucket\":\"1\"}",
                                         catalog.sets[catalog.seats[seat].set].name);
    }
    at->claim->terminating = claim->terminating;
    at->claim->status = claim->bound ? "{\"phase\":\"Bound\"}" : "{\"phase\":\"Pending\"}";
    store_commit(at->claim);
}

static void show_set(int set)
{
    const struct model_set *at = &sim.world.sets[set];
    if (at->settled && mirror.shown_settled[set] && at->current == mirror.shown_current[set])
        return;
    mirror.shown_current[set] = at->current;
    mirror.shown_settled[set] = at->settled;
    struct record *record = store_find(R_SET, catalog.sets[set].name);
    if (record != NULL && !at->exists) {
        store_remove(record);
    } else if (record != NULL && at->settled) {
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
    if (api_effect_of_delete(NULL, record))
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
    EACH_SEAT (seat) {
        show_claim(seat);
        show_pod(seat);
    }
    EACH_SET (set)
        show_set(set);
    collect_garbage();
}
