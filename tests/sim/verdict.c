/* What must hold once faults have stopped. */
#include "tests/sim/scaling.h"

#include "crd/names.h"
#include "crd/read.h"
#include "operator/pki/secrets.h"
#include "tests/sim/snapshots.h"

#include <string.h>

enum { LOOK_S = 20, BLOCKED_S = 100, BOUND_S = 2400, QUIET_S = 45 };

static bool is_any(const struct move *move)
{
    return move->kind->most_ms < SECONDS(60);
}

static bool is_settled(void)
{
    return user_sees_ready() && sim.world.has_startup && !nature_has_move(is_any) &&
           world_shortfall(&sim.world) == NULL && autoscaler_is_served() && disks_are_served();
}

static bool is_still(void)
{
    EACH (io, sim.processes) {
        if ((*io)->paused_until_ms > sim.now_ms || (*io)->stale_until_ms > sim.now_ms)
            return false;
    }
    return process_leader() != NULL && nature_next_ms() == INT64_MAX;
}

/* Scheduled snapshots go on while a change is blocked. */
static int count_changes(void)
{
    int changes = 0;
    EACH (action, sim.actions)
        changes += !text_ends(*action, "snapshot");
    return changes;
}

bool verdict_converges(void)
{
    int blocked_s = 0;
    for (int waited_s = 0; waited_s < BOUND_S && blocked_s < BLOCKED_S; waited_s += LOOK_S) {
        int actions = count_changes();
        if (sim_run(SECONDS(LOOK_S), is_settled))
            return true;
        if (catalog.violation != NULL)
            return false;
        /* A scheduled snapshot may happen to run at every third look. */
        if (blocked_s > 0 && strstr(user_message(), "maxSnapshotWait has passed") != NULL)
            continue;
        blocked_s = actions == count_changes() &&
                            (blocker_is_true(&sim.world, user_message()) || snapshots_block(user_message()))
                        ? blocked_s + LOOK_S
                        : 0;
    }
    if (blocked_s < BLOCKED_S)
        violate("Progress: %s, and the status says '%s'",
                text_or(world_shortfall(&sim.world), "all is done but for the counts and disks"), user_message());
    else
        hosts_check_evictions();
    return false;
}

static void expect_object(names *expected, enum resource resource, const json_t *object)
{
    const char *name = arena_string(&sim.arena, json_text_at(object, "metadata.name"));
    const struct record *record = store_find(resource, name);
    *LIST_ADD(&sim.arena, expected[resource]) = name;
    if (record == NULL) {
        violate("a fresh cluster would have %s", name);
        return;
    }
    json_t *spec = json_reparse(record->spec);
    bool empty = json_int_at(spec, "replicas", 1) == 0;
    json_object_del(empty || json_int_at(spec, "ordinals.start", 0) == 0 ? spec : NULL, "ordinals");
    json_object_del(empty ? json_object_get(object, "spec") : NULL, "ordinals");
    if (spec != NULL && json_equal(spec, json_object_get(object, "spec")) == 0)
        violate("%s differs from that of a fresh cluster", name);
    json_decref(spec);
}

static void expect_all(names *expected, enum resource resource, json_t *objects)
{
    size_t index;
    json_t *object;
    json_array_foreach (objects, index, object)
        expect_object(expected, resource, object);
    json_decref(objects);
}

static void compare_with_fresh(const struct spec *spec)
{
    names expected[R_COUNT] = {0};
    set_names sets = {0};
    EACH (group, spec->groups) {
        const struct desired_group *desired = desired_group(world_desired(&sim.world), group->name);
        int serving = serving_set(&sim.world, desired);
        group->count = desired->count;
        EACH (claim, group->claims)
            claim->bytes = (wanted_extra(&sim.world, desired) + INT64_C(1)) << 30;
        const char *set =
            serving != NOBODY ? catalog.sets[serving].name : name_of_set(&sim.arena, CLUSTER, group->name);
        *LIST_ADD(&sim.arena, sets) = (struct set_name){set, group->name};
        expect_all(expected, group->deployment ? R_DEPLOYMENT : R_SET,
                   json_pack("[o]", render_set(spec, group, set, group->count)));
        expect_all(expected, R_SECRET, json_pack("[o]", render_config(spec, group, set)));
    }
    expect_all(expected, R_SERVICE, render_services(spec, &sets));
    expect_all(expected, R_SECRET, secrets_outline(spec, &sets));
    expect_all(expected, R_CONFIGMAP, json_pack("[o]", render_startup(spec, &(struct startup){"", .suspended = ""})));
    for (enum resource resource = R_SET; resource < R_LEASE; resource++) {
        EACH_RECORD (record, resource) {
            if (resource != R_POD && resource != R_CLAIM && resource != R_BUDGET && resource != R_SCALE &&
                !names_have(&expected[resource], record->name))
                violate("a fresh cluster would not have %s", record->name);
        }
    }
    EACH_RECORD (claim, R_CLAIM) {
        bool used = store_find(R_POD, claim->name + strlen("elasticsearch-data-")) != NULL;
        if (used && (strstr(text_or(claim->annotations, ""), "cluster-uuid") == NULL ||
                     (claim->owner == 0) != spec->keep_claims))
            violate("Identity: %s lacks the UUID, or has the wrong owner", claim->name);
    }
    EACH_RECORD (secret, R_SECRET) {
        bool lasting = strstr(secret->labels, "statefulset-name") == NULL;
        if ((secret->owner == 0) != (lasting && world_desired(&sim.world)->keep_claims))
            violate("Deletion: %s has the wrong owner", secret->name);
    }
}

void verdict_rests(void)
{
    /* Health is polled gently, so the status may yet catch up. A resize that has failed is sent again within 5 minutes.
     */
    sim_run(SECONDS(BOUND_S), is_still);
    sim_run(SECONDS(strstr(user_message(), "cannot grow: ") != NULL ? 330 : 25), NULL);
    int64_t writes = sim.counts.writes;
    if (sim_chance(200))
        process_crash(process_leader());
    sim_run(SECONDS(QUIET_S), NULL);
    if (sim.counts.writes != writes)
        violate("Quiet: an idle cluster caused %d writes", (int)(sim.counts.writes - writes));

    disruption_check_rest();
    snapshots_check_rest();
    json_t *resource = json_reparse(store_records[R_ELASTICSEARCH]->text);
    json_put(resource, "apiVersion", json_string(API_VERSION));
    json_put(resource, "kind", json_string("Elasticsearch"));
    struct spec *spec = spec_read(resource);
    compare_with_fresh(spec);
    spec_free(spec);
    json_decref(resource);
}
