#include "operator/reconcile/state/status.h"

#include "base/encode.h"
#include "budget/tasks/backup.h"
#include "operator/reconcile/state/backup_status.h"
#include "operator/reconcile/state/details.h"
#include "operator/reconcile/state/journal_json.h"

const char *const status_phases[] = {"ApplyingChanges", "MigratingData", "Stalled", "Invalid",
                                     "Ready",           "Hibernated",    "Moved"};
const char *const status_healths[] = {"unknown", "green", "yellow", "red"};

static const char *const condition_types[CONDITION_COUNT] = {"Ready",
                                                             "ReconciliationComplete",
                                                             "ElasticsearchIsReachable",
                                                             "RunningDesiredVersion",
                                                             "UsersApplied",
                                                             "BackupHealthy",
                                                             "OrchestrationPaused",
                                                             "Warnings",
                                                             "TrustsOthers",
                                                             "ScalingLimited",
                                                             "DiskPressure",
                                                             "MigratingData",
                                                             "Stalled"};

int stored_read(struct arena *arena, const json_t *status, struct stored *out, struct error *err)
{
    *out = (struct stored){.status = {
                               .health = arena_string(arena, json_text_at(status, "health")),
                               .phase = arena_string(arena, json_text_at(status, "phase")),
                               .version = arena_string(arena, json_text_at(status, "version")),
                               .available_nodes = json_int_at(status, "availableNodes", 0),
                               .observed_generation = json_int_at(status, "observedGeneration", 0),
                               .details_hash = details_hash(status),
                               .snapshots = json_print(arena, json_at(status, "backup.snapshots")),
                               .checked = {hash_parse(json_text_at(status, "checked.digest")),
                                           time_parse(json_text_at(status, "checked.until")),
                                           time_parse(json_text_at(status, "checked.firstExpiry"))},
                           }};
    for (int i = 0; i < CONDITION_COUNT; i++) {
        const json_t *condition = json_find(json_object_get(status, "conditions"), "type", condition_types[i]);
        out->status.conditions[i] = (struct condition){
            .status = arena_string(arena, json_text_at(condition, "status")),
            .reason = arena_string(arena, json_text_at(condition, "reason")),
            .message = arena_string(arena, json_text_at(condition, "message")),
            .since = arena_string(arena, json_text_at(condition, "lastTransitionTime")),
        };
    }
    const json_t *journal = json_object_get(status, "journal");
    return journal != NULL ? journal_read(arena, journal, &out->journal, err) : 0;
}

json_t *stored_write(const struct status *status, const struct journal *journal)
{
    json_t *conditions = json_array();
    for (int i = 0; i < CONDITION_COUNT; i++) {
        const struct condition *condition = &status->conditions[i];
        if (condition->status == NULL)
            continue;
        json_array_append_new(conditions, json_pack("{s:s,s:s,s:s,s:s,s:s,s:I}", "type", condition_types[i], "status",
                                                    condition->status, "reason", condition->reason, "message",
                                                    condition->message, "lastTransitionTime", condition->since,
                                                    "observedGeneration", (json_int_t)status->observed_generation));
    }
    json_t *json = json_pack("{s:s,s:s,s:s*,s:I,s:I,s:o,s:o*}", "health", status->health, "phase", status->phase,
                             "version", status->version, "availableNodes", (json_int_t)status->available_nodes,
                             "observedGeneration", (json_int_t)status->observed_generation, "conditions", conditions,
                             "journal", journal->counter > 0 ? journal_write(journal) : NULL);
    json_object_update(json, status->details);
    const struct checked *checked = &status->checked;
    if (checked->digest != 0)
        json_put(json, "checked",
                 json_pack("{ss ss ss}", "digest", hash_format(checked->digest).text, "until",
                           time_format(checked->renew_at_ms).text, "firstExpiry",
                           time_format(checked->expires_ms).text));
    return json;
}

static struct condition condition_of(struct arena *arena, bool holds, const char *reason, const char *message)
{
    char *text = arena_string(arena, message);
    text_make_utf8(text);
    return (struct condition){.status = holds ? "True" : "False", .reason = reason, .message = text};
}

static struct condition reachability(struct arena *arena, const struct condition *last, const struct engine *engine)
{
    if (engine->asked == DEPTH_NONE && last->status != NULL && last->reason != NULL && last->message != NULL)
        return *last;
    if (engine->answered)
        return condition_of(arena, true, "Reachable", "The elected master answers");
    return condition_of(arena, false, "Unreachable", "No elected master answers");
}

static struct condition users_applied(struct arena *arena, const struct condition *last,
                                      const struct users_status *users)
{
    if (users == NULL || !users->managed)
        return (struct condition){0};
    if (!users->has_result)
        return last->reason != NULL && last->message != NULL ? *last : (struct condition){0};
    return users->problem != NULL
               ? condition_of(arena, false, "UsersNotApplied", users->problem)
               : condition_of(arena, true, "Applied", "The engine has the users and roles of the spec");
}

static struct condition backup_condition(struct arena *arena, const struct condition *last, struct backup_health health)
{
    if (health.reason != NULL)
        return condition_of(arena, health.healthy, health.reason, health.message);
    return health.exists && last->reason != NULL && last->message != NULL ? *last : (struct condition){0};
}

static struct condition notice_condition(struct arena *arena, const struct condition *last, const struct notice *notice)
{
    if (notice->reason != NULL)
        return condition_of(arena, true, notice->reason, notice->message);
    return !notice->is_known && last->reason != NULL && last->message != NULL ? *last : (struct condition){0};
}

static void note_version(struct version version, struct version *lowest, struct version *highest)
{
    if (version.major != 0 && (lowest->major == 0 || version_compare(version, *lowest) < 0))
        *lowest = version;
    if (version_compare(version, *highest) > 0)
        *highest = version;
}

static struct condition warnings_of(struct arena *arena, const struct spec *spec, const names *more)
{
    names warnings = {0};
    EACH (finding, spec->findings) {
        if (finding->severity == SEVERITY_WARNING)
            names_add(arena, &warnings, arena_printf(arena, "%s: %s", finding->path, finding->message));
    }
    EACH (warning, *more)
        names_add(arena, &warnings, *warning);
    if (warnings.count == 0)
        return (struct condition){0};
    return condition_of(arena, true, "Warnings", arena_printf(arena, "%.4000s", names_join(arena, &warnings, ". ")));
}

struct status status_next(struct arena *arena, const struct status *last, const struct view *view,
                          const struct plan *plan, const struct status_notes *notes)
{
    const struct engine *engine = &view->engine;
    struct status status = {.phase = status_phases[plan->phase], .observed_generation = notes->generation};
    status.checked = notes->checked.digest != 0 ? notes->checked : last->checked;
    status.details = details_write(view, plan, notes->linked);
    backup_status_add(status.details, view, &plan->journal, last->snapshots);
    status.details_hash = details_hash(status.details);
    status.health = engine->asked == DEPTH_NONE && plan->phase != PHASE_MOVED
                        ? text_or(last->health, "unknown")
                        : status_healths[engine->answered ? engine->health.color : COLOR_UNKNOWN];
    struct version lowest = {0};
    struct version highest = {0};
    EACH (set, view->sets)
        note_version((*set)->version, &lowest, &highest);
    EACH (pod, view->pods) {
        note_version((*pod)->version, &lowest, &highest);
        status.available_nodes += (*pod)->ready && !(*pod)->terminating;
    }
    status.version = lowest.major != 0 ? arena_string(arena, version_format(lowest).text) : NULL;
    bool desired =
        view->spec->valid && version_compare(lowest, view->spec->version) == 0 && version_compare(highest, lowest) == 0;

    struct condition *conditions = status.conditions;
    conditions[CONDITION_READY] = condition_of(arena, plan->phase == PHASE_READY, plan->reason, plan->message);
    conditions[CONDITION_COMPLETE] = conditions[CONDITION_READY];
    conditions[CONDITION_REACHABLE] = reachability(arena, &last->conditions[CONDITION_REACHABLE], engine);
    conditions[CONDITION_VERSION] = desired
                                        ? condition_of(arena, true, "Current", "Every pod has the spec's version")
                                        : condition_of(arena, false, "Pending", "Not every pod has the spec's version");
    conditions[CONDITION_USERS] = users_applied(arena, &last->conditions[CONDITION_USERS], notes->users);
    conditions[CONDITION_BACKUP] =
        backup_condition(arena, &last->conditions[CONDITION_BACKUP], backup_health(arena, view, &plan->journal));
    if (view->spec->paused)
        conditions[CONDITION_PAUSED] =
            condition_of(arena, true, "Paused", "An annotation has paused all changes to pods");
    conditions[CONDITION_WARNINGS] = warnings_of(arena, view->spec, &notes->warnings);
    if (notes->trusted != NULL)
        conditions[CONDITION_TRUSTS] = condition_of(arena, true, "TrustsOthers", notes->trusted);
    conditions[CONDITION_SCALING] = notice_condition(arena, &last->conditions[CONDITION_SCALING], &plan->scaling);
    conditions[CONDITION_DISK] = notice_condition(arena, &last->conditions[CONDITION_DISK], &plan->disk_pressure);
    conditions[CONDITION_MIGRATION] = notice_condition(arena, &last->conditions[CONDITION_MIGRATION], &plan->migration);
    if (plan->phase == PHASE_STALLED || plan->phase == PHASE_INVALID)
        conditions[CONDITION_STALLED] = condition_of(arena, true, plan->reason, plan->message);
    for (int i = 0; i < CONDITION_COUNT; i++) {
        const struct condition *before = &last->conditions[i];
        if (conditions[i].status == NULL)
            continue;
        bool same = before->since != NULL && text_equal(before->status, conditions[i].status);
        conditions[i].since = same ? before->since : arena_string(arena, time_format(view->now_ms).text);
    }
    return status;
}

void status_release(struct status *status)
{
    json_decref(status->details);
    status->details = NULL;
}

bool status_equal(const struct status *a, const struct status *b)
{
    for (int i = 0; i < CONDITION_COUNT; i++) {
        const struct condition *left = &a->conditions[i];
        const struct condition *right = &b->conditions[i];
        if (!text_equal(left->status, right->status) || !text_equal(left->reason, right->reason) ||
            !text_equal(left->message, right->message))
            return false;
    }
    return text_equal(a->health, b->health) && text_equal(a->phase, b->phase) && text_equal(a->version, b->version) &&
           a->available_nodes == b->available_nodes && a->details_hash == b->details_hash &&
           a->checked.digest == b->checked.digest && a->observed_generation == b->observed_generation;
}
