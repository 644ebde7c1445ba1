/* The Backups rule, checked against the model's repository. */
#include "tests/sim/snapshots.h"

#include <string.h>

/* Whether a request of an earlier process or an earlier try may still be on its way. */
static bool requests_may_be_late(void)
{
    return sim.is_late_write || (sim.stalled_until_ms != 0 && sim.now_ms < sim.stalled_until_ms + SECONDS(150));
}

node_mask snapshots_members(void)
{
    node_mask members = 0;
    if (snapshots_running() == NULL)
        return 0;
    EACH_NODE (node) {
        const struct model_node *at = &sim.world.nodes[node];
        members |= at->pod.connected && at->pod.ready && !is_stopping(&sim.world, node) ? BIT(node) : 0;
    }
    return members;
}

/* A user's snapshot can begin after Drover has looked. Its own cannot, unless a request lands late. */
void snapshots_check_stops(const struct io *io, node_mask members)
{
    const struct model_snapshot *snapshot = members != 0 ? snapshots_running() : NULL;
    if (snapshot == NULL || sim.world.asleep || io->saw_no_master)
        return;
    bool could_know = snapshot->start_ms < io->knew_until_ms || (snapshot->metadata != NULL && !requests_may_be_late());
    bool is_overdue = world_desired(&sim.world)->impatient && sim.now_ms - snapshot->start_ms >= SECONDS(120);
    EACH_NODE (node) {
        bool had_joined = sim.changed.pod_ms[node] < io->knew_until_ms;
        if ((members & BIT(node)) != 0 && is_stopping(&sim.world, node) && (sim.world.suspended & BIT(node)) == 0 &&
            had_joined && could_know && !is_overdue)
            violate("Backups: %s is stopped while snapshot %s runs", node_name(node), snapshot->name);
    }
}

void snapshots_check_template(int set, struct version version)
{
    const struct desired_spec *desired = world_desired(&sim.world);
    if (!desired->backs_up || desired->skips_upgrade_snapshot || desired->restores || !sim.world.sets[set].exists ||
        !sim.world.uuid_recorded)
        return;
    for (int i = 0; i < catalog.blueprint_count; i++) {
        if (version_compare(catalog.blueprints[i].version, version) >= 0)
            return;
    }
    bool is_saved = false;
    snapshots_running();
    EACH (snapshot, repository.snapshots)
        is_saved |= snapshot->state != PARTIAL && snapshot->state != IN_PROGRESS &&
                    (snapshot->label != 0 || strstr(snapshot->name, "-before-") != NULL);
    if (!is_saved)
        violate("Backups: the upgrade to %s begins without a snapshot", version_format(version).text);
}

static bool is_of_this_resource(const struct model_snapshot *snapshot)
{
    return snapshot->metadata != NULL && snapshot->cluster == sim.world.engine.cluster &&
           snapshot->resource_life == sim.world.resource_life;
}

void snapshots_check_start(const struct io *io, const struct model_snapshot *snapshot)
{
    if (strstr(repository.backup_settings, "readonly") != NULL)
        violate("Backups: a snapshot is started in a repository that has another writer");
    if (requests_may_be_late() || process_leader() != io)
        return;
    if (sim.world.engine.metadata[PERSISTENT].enable != 0 || sim.world.engine.metadata[TRANSIENT].enable != 0)
        violate("Backups: snapshot %s begins in the middle of a wave", snapshot->name);
    EACH (other, repository.snapshots) {
        if (other == snapshot || !is_of_this_resource(other))
            continue;
        if (other->state == IN_PROGRESS)
            violate("Backups: snapshot %s begins while %s runs", snapshot->name, other->name);
        if (other->state == SUCCESS && other->label != 0 && other->label == snapshot->label)
            violate("Backups: one request gets the snapshots %s and %s", other->name, snapshot->name);
    }
}

void snapshots_check_deletion(const struct model_snapshot *snapshot)
{
    int newer = 0;
    EACH (other, repository.snapshots)
        newer += other > snapshot && other->state == SUCCESS && other->metadata != NULL &&
                 other->cluster == snapshot->cluster;
    int keep = world_desired(&sim.world)->keep;
    if (snapshot->metadata == NULL || snapshot->cluster != sim.world.engine.cluster ||
        (!is_of_this_resource(snapshot) && !requests_may_be_late() && sim.changed.edit_ms < sim.now_ms - SECONDS(5)))
        violate("Backups: snapshot %s is deleted, which this resource did not take", snapshot->name);
    if (keep == 0 || snapshot->state == IN_PROGRESS || (snapshot->state == SUCCESS && newer < keep))
        violate("Backups: snapshot %s is deleted, which the retention keeps", snapshot->name);
}

bool snapshots_block(const char *message)
{
    return strstr(message, "beforeUpgrade") != NULL && !world_desired(&sim.world)->skips_upgrade_snapshot &&
           (repository.broken || sim.world.engine.master == NOBODY || text_equal(engine_tally().color, "red"));
}

void snapshots_check_rest(void)
{
    const struct desired_spec *desired = world_desired(&sim.world);
    int good = 0;
    snapshots_running();
    EACH (snapshot, repository.snapshots)
        good += is_of_this_resource(snapshot) && snapshot->state == SUCCESS;
    if (desired->backs_up && desired->keep > 0 && good > desired->keep && !repository.broken)
        violate("Backups: %d good snapshots stay, and the retention is %d", good, desired->keep);
    if (repository.cluster == sim.world.engine.cluster &&
        (repository.restore_settings != NULL || (!desired->backs_up && repository.backup_settings != NULL)))
        violate("No trace: a repository stays registered");
}
