/* A cluster's state as JSON. What is being done, and why, is the operator's word from the resource's status. */
#include "base/encode.h"
#include "budget/explain/failing.h"
#include "budget/facts/migration.h"
#include "budget/facts/scaling.h"
#include "budget/facts/survey.h"
#include "crd/quantity.h"
#include "operator/cli/status.h"

/* For the reasons whose messages name only the cause. docs/troubleshooting.md has every reason. */
static const struct {
    const char *reason, *words;
} WAYS_OUT[] = {
    {"Invalid", "Fix that field, or revert the edit. The pods stay as they are meanwhile"},
    {"WriteFailed", "Lift what refuses the write, or revert the edit. Drover keeps trying"},
    {"NameInUse", "Delete the object that is in the way, or give the cluster or group another name"},
    {"Shards", "If the replica does not start, ask the engine why with GET _cluster/allocation/explain"},
};

static const char *way_past_pods(const struct view *view)
{
    EACH (item, view->pods) {
        const struct pod *pod = *item;
        if (pod->terminating || pod->ready || (pod->problem == NULL && pod->crashing == NULL))
            continue;
        if (is_kept_off_by_cordon(pod))
            return "If the pod needs a cordoned Node, uncordon it. Otherwise the scheduler's message says what it "
                   "lacks";
        return may_have_bad_template(view, pod)
                   ? "Fix what keeps the pod from running, or revert the edit that broke it"
                   : "Fix what keeps the pod from running. Other pods run well with the same template";
    }
    return NULL;
}

static const char *way_to_master(const struct view *view)
{
    EACH (pod, view->pods) {
        if (is_master((*pod)->roles) && (*pod)->ready)
            return "A master is Ready, so see that Drover can reach the pods on port 9200. A NetworkPolicy may be in "
                   "the way";
    }
    EACH (pod, view->pods) {
        if (is_master((*pod)->roles) && view->now_ms - (*pod)->created_ms < MINUTE_MS)
            return NULL;
    }
    return "Bring most of the masters back. Their logs say why they do not run or vote";
}

static const char *way_out_of(const json_t *report, const struct view *view)
{
    const char *reason = json_text_of(report, "reason");
    for (size_t i = 0; i < COUNT_OF(WAYS_OUT); i++) {
        if (text_equal(reason, WAYS_OUT[i].reason))
            return WAYS_OUT[i].words;
    }
    if (json_true_at(report, "ready") || text_equal(reason, "LoginRefused") || text_equal(reason, "DrainStalled"))
        return NULL;
    return text_or(way_past_pods(view), text_equal(reason, "NoMaster") ? way_to_master(view) : NULL);
}

static const json_t *condition_of(const json_t *resource, const char *type)
{
    return json_find(json_at(resource, "status.conditions"), "type", type);
}

json_t *status_summary(const json_t *resource)
{
    const json_t *ready = condition_of(resource, "Ready");
    bool current =
        json_int_at(resource, "status.observedGeneration", 0) == json_int_at(resource, "metadata.generation", 0);
    const char *unseen = "Drover has not taken up the latest edit. If that lasts, see whether the operator runs and "
                         "watches this namespace, and read the resource's Events";
    return json_pack("{ss? ss? ss ss? ss? sI sb ss ss ss?}", "namespace", json_text_at(resource, "metadata.namespace"),
                     "name", json_text_at(resource, "metadata.name"), "health",
                     text_or(json_text_at(resource, "status.health"), "unknown"), "phase",
                     json_text_at(resource, "status.phase"), "version", json_text_at(resource, "status.version"),
                     "availableNodes", (json_int_t)json_int_at(resource, "status.availableNodes", 0), "ready",
                     current && text_equal(json_text_of(ready, "status"), "True"), "reason",
                     current ? text_or(json_text_of(ready, "reason"), "Unseen") : "Unseen", "message",
                     current ? text_or(json_text_of(ready, "message"), unseen) : unseen, "since",
                     json_text_of(ready, "lastTransitionTime"));
}

json_t *status_backup(const json_t *resource, int64_t now_ms)
{
    if (json_at(resource, "spec.backup") == NULL)
        return NULL;
    const json_t *health = condition_of(resource, "BackupHealthy");
    const char *time = json_text_at(resource, "status.backup.lastSuccess.time");
    return json_pack("{ss* ss* so* ss* ss*}", "lastSuccess", json_text_at(resource, "status.backup.lastSuccess.name"),
                     "time", time, "ageMinutes",
                     time != NULL ? json_integer((now_ms - time_parse(time)) / MINUTE_MS) : NULL, "running",
                     json_text_at(resource, "status.backup.running"), "problem",
                     text_equal(json_text_of(health, "status"), "False") ? json_text_of(health, "message") : NULL);
}

static json_t *roles_of(unsigned roles)
{
    json_t *array = json_array();
    /* The plain role stands for every tier. */
    roles &= (roles & ROLE_DATA) != 0 ? ~(unsigned)ROLES_TIERS : ~0U;
    for (unsigned role = 1; role < 1U << ROLE_COUNT; role <<= 1) {
        if ((roles & role) != 0)
            json_array_append_new(array, json_string(role_name(role)));
    }
    return array;
}

static json_t *report_group(struct live *live, const struct group *group)
{
    struct arena *arena = &live->arena;
    int ready = 0;
    names sets = {0};
    json_t *storage = json_object();
    EACH (pod, live->view.pods)
        ready += text_equal((*pod)->group, group->name) && (*pod)->ready && !(*pod)->terminating;
    EACH (set, live->view.sets) {
        if (text_equal((*set)->group, group->name))
            names_add(arena, &sets, (*set)->name);
    }
    EACH (claim, group->claims)
        json_object_set_new(storage, claim->name, json_string(quantity_format(arena, claim->bytes)));
    json_t *bounds =
        group_scales(group) ? json_pack("{si si}", "min", group->scale.min, "max", group->scale.max) : NULL;
    return json_pack("{ss si so* si so so so}", "name", group->name, "wanted", group->count, "scale", bounds, "ready",
                     ready, "roles", roles_of(group->roles), "storage", storage, "sets", json_of_names(&sets));
}

static const char *state_of(const struct pod *pod)
{
    if (pod->terminating)
        return "Stopping";
    if (pod->ready)
        return "Ready";
    if (pod->problem != NULL)
        return "Failing";
    return pod->running ? "NotReady" : "Starting";
}

static void add_engine_facts(json_t *entry, const struct view *view, const char *pod)
{
    const struct engine *engine = &view->engine;
    int node = 0;
    while (node < engine->nodes.count && (!text_equal(engine->nodes.items[node].name, pod) ||
                                          journal_outside_node(&view->journal, engine->nodes.items[node].id) != NULL))
        node++;
    int copies = 0;
    EACH (shard, engine->shards) {
        for (int i = 0; i < shard->copy_count; i++)
            copies += shard->copies[i].node == node;
    }
    json_object_update_new(entry, json_pack("{sb sb si}", "member", node < engine->nodes.count, "elected",
                                            node == engine->master, "shards", copies));
}

/* Each pod that has something ahead of it, with what that is. */
static json_t *operations_of(const json_t *resource)
{
    const char *const kinds[][2] = {{"upscale", "add"}, {"upgrade", "restart"}, {"downscale", "remove"}};
    json_t *operations = json_object();
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t index;
        json_t *node;
        json_array_foreach (
            json_at(json_object_get(json_at(resource, "status.inProgressOperations"), kinds[i][0]), "nodes"), index,
            node)
            json_object_set_new(operations, json_text_of(node, "name"), json_string(kinds[i][1]));
    }
    return operations;
}

static json_t *report_pod(const struct live *live, const json_t *json, const json_t *zones, const json_t *operations)
{
    const struct object *object = cache_find(&live->resource.cache, KIND_POD, json_text_at(json, "metadata.name"));
    const struct pod *pod = &object->pod;
    const char *host = json_text_at(json, "spec.nodeName");
    json_t *entry = json_pack("{ss ss? ss so* so ss ss? ss? ss?}", "name", pod->name, "group", pod->group, "state",
                              state_of(pod), "problem", json_of_text(pod->terminating ? NULL : pod->problem), "roles",
                              roles_of(pod->roles), "version", version_format(pod->version).text, "zone",
                              text_or(pod->zone, host != NULL ? json_text_of(zones, host) : NULL), "node", host, "next",
                              json_text_of(operations, pod->name));
    if (pod->disk.total > 0)
        json_put(entry, "disk",
                 json_pack("{sI sI}", "totalBytes", (json_int_t)pod->disk.total, "availableBytes",
                           (json_int_t)pod->disk.available));
    if (live->view.engine.answered)
        add_engine_facts(entry, &live->view, pod->name);
    return entry;
}

/* A wanted pod is done once it is Ready and has nothing ahead of it. Pods that are to go are counted apart. */
static json_t *progress_of(const struct spec *spec, const struct view *view, json_t *operations)
{
    if (json_object_size(operations) == 0)
        return NULL;
    int total = 0;
    int done = 0;
    int leaving = 0;
    EACH (group, spec->groups)
        total += group->count;
    EACH (pod, view->pods)
        done += (*pod)->ready && !(*pod)->terminating && json_object_get(operations, (*pod)->name) == NULL;
    const char *name;
    json_t *next;
    json_object_foreach (operations, name, next)
        leaving += text_equal(json_string_value(next), "remove");
    return json_pack("{si si si}", "done", done < total ? done : total, "total", total, "toRemove", leaving);
}

static json_t *shards_of(const struct live *live)
{
    const struct health *health = &live->view.engine.health;
    if (live->unasked != NULL)
        return json_pack("{so}", "unknown", json_of_text(live->unasked));
    return json_pack("{si si si si}", "active", health->active, "relocating", health->relocating, "initializing",
                     health->initializing, "unassigned", health->unassigned);
}

/* The operator's own message stands in for the numbers if the disks could not be read. */
static json_t *migration_of(const json_t *resource, struct live *live)
{
    const char *message = json_text_of(condition_of(resource, "MigratingData"), "message");
    if (message == NULL)
        return NULL;
    json_t *migration = json_pack("{ss}", "message", message);
    const struct facts *facts = survey(&live->arena, &live->view);
    int64_t left = facts->trusted ? migration_bytes_left(facts) : -1;
    if (left < 0)
        return migration;
    struct migration_progress progress = migration_progress(&live->view.journal.migration, left, live->view.now_ms);
    json_put(migration, "bytesMoved", json_integer(progress.moved));
    json_put(migration, "bytesLeft", json_integer(progress.left));
    if (progress.end_ms != 0 && text_equal(json_text_at(resource, "status.phase"), status_phases[PHASE_MIGRATING]))
        json_put(migration, "estimatedEnd", json_string(time_format(progress.end_ms).text));
    return migration;
}

json_t *status_report(const json_t *resource, struct live *live, const json_t *zones)
{
    struct journal journal = journal_copy(&live->arena, &live->view.journal);
    const struct spec *spec = scaling_apply(&live->arena, &live->view, &journal);
    json_t *report = status_summary(resource);
    json_t *operations = operations_of(resource);
    json_t *groups = json_array();
    json_t *pods = json_array();
    for (int i = 0; spec->valid && i < spec->groups.count; i++)
        json_array_append_new(groups, report_group(live, &spec->groups.items[i]));
    size_t index;
    json_t *pod;
    json_array_foreach (live->objects[KIND_POD], index, pod)
        json_array_append_new(pods, report_pod(live, pod, zones, operations));
    if (live->left_alone != NULL)
        json_object_update_new(report, json_pack("{sb ss so}", "ready", false, "reason", "LeftAlone", "message",
                                                 json_of_text(live->left_alone)));

    json_object_update_new(report,
                           json_pack("{ss* ss* so* so so so}", "wayOut", way_out_of(report, &live->view), "warnings",
                                     json_text_of(condition_of(resource, "Warnings"), "message"), "progress",
                                     spec->valid ? progress_of(spec, &live->view, operations) : NULL, "shards",
                                     shards_of(live), "groups", groups, "pods", pods));
    json_put(report, "scalingLimited", json_string(json_text_of(condition_of(resource, "ScalingLimited"), "message")));
    json_put(report, "diskPressure", json_string(json_text_of(condition_of(resource, "DiskPressure"), "message")));
    json_put(report, "migration", migration_of(resource, live));
    json_put(report, "backup", status_backup(resource, live->view.now_ms));
    json_put(report, "restore", json_deep_copy(json_at(resource, "status.restore")));
    json_put(report, "move", json_deep_copy(json_at(resource, "status.move")));
    json_decref(operations);
    return report;
}
