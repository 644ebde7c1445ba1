/* A forecast as JSON, and that JSON as text. */
#include "crd/quantity.h"
#include "operator/cli/leftovers.h"
#include "operator/cli/plan.h"

static const struct {
    const char *action, *words;
} CHANGES[CHANGE_KINDS] = {
    [CHANGE_CREATE_SET] = {"create-set", "Create the set"},
    [CHANGE_TEMPLATE] = {"update-template", "Update the pod template of"},
    [CHANGE_RECREATE_SET] = {"recreate-set", "Recreate, with no restart, the set"},
    [CHANGE_DELETE_SET] = {"delete-set", "Delete the empty set"},
    [CHANGE_ADD] = {"add", "Add"},
    [CHANGE_DRAIN] = {"drain", "Move the shards off"},
    [CHANGE_RETIRE] = {"take-vote", "Take the vote from"},
    [CHANGE_REMOVE] = {"remove", "Remove"},
    [CHANGE_STOP] = {"stop", "Stop"},
    [CHANGE_RESTART] = {"restart", "Restart"},
    [CHANGE_REBUILD] = {"rebuild", "Rebuild on empty volumes"},
    [CHANGE_GROW_CLAIM] = {"grow-claim", "Grow the claim"},
    [CHANGE_DELETE_CLAIM] = {"delete-claim", "Delete the claim"},
    [CHANGE_TIE_CLAIM] = {"tie-claim", "Tie to the resource, to be deleted with it, the claim"},
    [CHANGE_UNTIE_CLAIM] = {"untie-claim", "Untie from the resource, to outlast it, the claim"},
    [CHANGE_SNAPSHOT] = {"snapshot", "Take a snapshot into the repository"},
    [CHANGE_RESTORE] = {"restore", "Restore"},
    [CHANGE_REMOVE_OUTSIDE] = {"remove-outside", "Remove, with its claims, the other side's pod"},
    [CHANGE_RELEASE] = {"release", "Tell you that you may shut down"},
};

static json_t *objects_of(const struct forecast *forecast, enum change_kind kind)
{
    struct arena arena = {0};
    names objects = forecast_objects(&arena, forecast, kind);
    json_t *array = json_of_names(&objects);
    arena_free(&arena);
    return array;
}

static const char *outcome_of(const struct forecast *forecast)
{
    if (forecast->phase >= PHASE_READY)
        return forecast->changes.count > 0 ? "done" : "unchanged";
    return forecast->phase == PHASE_INVALID ? "invalid" : "blocked";
}

json_t *plan_report(const struct spec *spec, const char *against, const struct forecast *forecast,
                    const names *assumptions)
{
    json_t *steps = json_array();
    EACH (change, forecast->changes)
        json_array_append_new(steps, json_pack("{ss so}", "action", CHANGES[change->kind].action, "objects",
                                               json_of_names(&change->objects)));
    json_t *pods = json_pack("{si si si so so so}", "before", forecast->pods_before, "peak", forecast->pods_peak,
                             "after", forecast->pods_after, "added", json_of_names(&forecast->added), "restarted",
                             json_of_names(&forecast->restarted), "removed", json_of_names(&forecast->removed));
    json_t *data =
        json_pack("{so so* so* so so so}", "drained", objects_of(forecast, CHANGE_DRAIN), "shardsMoved",
                  forecast->shards_known ? json_integer(forecast->shards_moved) : NULL, "bytesMoved",
                  forecast->shards_known && forecast->bytes_moved >= 0 ? json_integer(forecast->bytes_moved) : NULL,
                  "claimsGrown", objects_of(forecast, CHANGE_GROW_CLAIM), "claimsDeleted",
                  objects_of(forecast, CHANGE_DELETE_CLAIM), "claimsTied", objects_of(forecast, CHANGE_TIE_CLAIM));
    json_t *blocker = forecast->phase < PHASE_READY
                          ? json_pack("{ss so}", "reason", forecast->reason, "message", json_of_text(forecast->message))
                          : NULL;
    return json_pack("{ss ss ss ss so so so so so so so* so}", "namespace", spec->namespace, "name", spec->name,
                     "against", against, "outcome", outcome_of(forecast), "steps", steps, "pods", pods, "data", data,
                     "downtime", json_of_names(&forecast->downtime), "dataLoss", json_of_names(&forecast->data_loss),
                     "warnings", json_of_names(&forecast->warnings), "blocker", blocker, "assumptions",
                     json_of_names(assumptions));
}

static void write_steps(struct page *page, const json_t *steps)
{
    size_t index;
    json_t *step;
    json_array_foreach (steps, index, step) {
        enum change_kind kind = 0;
        while (kind + 1 < CHANGE_KINDS && !text_equal(CHANGES[kind].action, json_text_of(step, "action")))
            kind++;
        bool loses = kind == CHANGE_DELETE_CLAIM || kind == CHANGE_REMOVE_OUTSIDE || kind == CHANGE_REBUILD ||
                     kind == CHANGE_TIE_CLAIM;
        page_text(page, INK_PLAIN, "%4zu. ", index + 1);
        page_text(page, loses ? INK_YELLOW : INK_PLAIN, "%s", CHANGES[kind].words);
        page_text(page, INK_PLAIN, " %s", page_join(page, json_object_get(step, "objects"), ", "));
        page_end_line(page);
    }
    if (json_array_size(steps) > 0)
        page_end_line(page);
}

static void write_list(struct page *page, const char *label, const json_t *objects)
{
    page_fact(page, label, INK_PLAIN, json_array_size(objects) > 0 ? page_join(page, objects, ", ") : "none");
}

static void write_sentences(struct page *page, const char *label, enum ink ink, const json_t *sentences)
{
    for (size_t i = 0; i < json_array_size(sentences); i++)
        page_fact(page, i == 0 ? label : "", ink, json_string_value(json_array_get(sentences, i)));
}

static const char *describe_moves(struct page *page, const json_t *data)
{
    const json_t *drained = json_object_get(data, "drained");
    int64_t moved = json_int_at(data, "shardsMoved", -1);
    if (json_array_size(drained) == 0)
        return "none moves";
    const char *what = moved == 1 ? "1 shard moves" : arena_printf(&page->arena, "%d shards move", (int)moved);
    int64_t bytes = json_int_at(data, "bytesMoved", -1);
    const char *size = bytes >= 0 ? CONCAT(&page->arena, ", ", quantity_round(&page->arena, bytes), " in all") : "";
    return arena_printf(&page->arena, "%s off %s%s", moved < 0 ? "shards move" : what, page_join(page, drained, ", "),
                        size);
}

static void write_causes(struct page *page, const json_t *causes)
{
    size_t index;
    json_t *cause;
    json_array_foreach (causes, index, cause) {
        const json_t *fields = json_object_get(cause, "fields");
        bool moves = text_equal(json_text_of(cause, "effect"), "move");
        const char *why = json_array_size(fields) > 0
                              ? page_join(page, fields, ", ")
                              : "nothing in this edit, but a change that is already under way or due";
        page_fact(page, index == 0 ? "Why" : "", INK_PLAIN,
                  arena_printf(&page->arena,
                               moves ? "Data moves off group %s because of %s" : "Group %s restarts because of %s",
                               json_text_of(cause, "group"), why));
    }
}

static void write_summary(struct page *page, const json_t *report)
{
    page_fact(page, "Pods", INK_PLAIN,
              arena_printf(&page->arena, "%d now, %d at the peak, %d at the end",
                           (int)json_int_at(report, "pods.before", 0), (int)json_int_at(report, "pods.peak", 0),
                           (int)json_int_at(report, "pods.after", 0)));
    write_list(page, "Added", json_at(report, "pods.added"));
    write_list(page, "Restarted", json_at(report, "pods.restarted"));
    write_list(page, "Removed", json_at(report, "pods.removed"));
    page_fact(page, "Data", INK_PLAIN, describe_moves(page, json_at(report, "data")));
    write_causes(page, json_at(report, "causes"));
    if (json_array_size(json_at(report, "downtime")) == 0)
        page_fact(page, "Downtime", INK_GREEN, "none");
    write_sentences(page, "Downtime", INK_RED, json_at(report, "downtime"));
}

void plan_write_text(struct page *page, const json_t *report)
{
    const json_t *steps = json_at(report, "steps");
    page_text(page, INK_BOLD, "%s/%s", json_text_at(report, "namespace"), json_text_at(report, "name"));
    page_text(page, INK_PLAIN, ", against the %s",
              text_equal(json_text_at(report, "against"), "live") ? "live cluster" : "old manifest");
    if (text_equal(json_text_at(report, "outcome"), "unchanged")) {
        page_text(page, INK_GREEN, ": no pod or claim changes");
    } else {
        page_end_line(page);
    }
    page_end_line(page);
    write_steps(page, steps);
    if (json_array_size(steps) > 0)
        write_summary(page, report);
    write_sentences(page, "Data loss", INK_RED, json_at(report, "dataLoss"));
    if (json_at(report, "oldData") != NULL)
        leftovers_write_pickup(page, json_at(report, "oldData"));
    if (json_at(report, "blocker") != NULL)
        page_fact(page, text_equal(json_text_at(report, "outcome"), "invalid") ? "Refused" : "Blocked", INK_RED,
                  json_text_at(report, "blocker.message"));
    write_sentences(page, "Warning", INK_YELLOW, json_at(report, "warnings"));
    write_sentences(page, "No consent", INK_YELLOW, json_at(report, "lacksConsent"));
    write_sentences(page, "Assumes", INK_PLAIN, json_at(report, "assumptions"));
}
