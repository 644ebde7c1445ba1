/* The JSON of status_report.c, as text. */
#include "operator/cli/status.h"

#include "crd/quantity.h"

enum { BAR_WIDTH = 30 };

static enum ink ink_of(const char *word)
{
    const char *const good[] = {"green", "Ready", "Hibernated", "Moved"};
    const char *const bad[] = {"red", "Stalled", "Invalid", "Failing"};
    if (names_have(&(names){(const char **)good, COUNT_OF(good), 0}, word))
        return INK_GREEN;
    return names_have(&(names){(const char **)bad, COUNT_OF(bad), 0}, word) ? INK_RED : INK_YELLOW;
}

static void add_text(struct page *page, const json_t *object, const char *key)
{
    page_cell(page, INK_PLAIN, json_text_of(object, key));
}

static void add_state(struct page *page, const json_t *object, const char *key)
{
    page_cell(page, ink_of(json_text_of(object, key)), json_text_of(object, key));
}

static void add_number(struct page *page, const json_t *object, const char *key)
{
    int64_t number = json_int_at(object, key, -1);
    page_cell(page, INK_PLAIN, number >= 0 ? arena_printf(&page->arena, "%d", (int)number) : NULL);
}

static void add_list(struct page *page, const json_t *object, const char *key)
{
    page_cell(page, INK_PLAIN, page_join(page, json_object_get(object, key), ","));
}

void status_write_list(struct page *page, const json_t *summaries, bool with_namespaces)
{
    size_t index;
    json_t *summary;
    json_array_foreach (summaries, index, summary) {
        if (with_namespaces)
            add_text(page, summary, "namespace");
        add_text(page, summary, "name");
        add_state(page, summary, "health");
        add_number(page, summary, "availableNodes");
        add_text(page, summary, "version");
        add_state(page, summary, "phase");
        add_text(page, summary, "message");
    }
    if (json_array_size(summaries) > 0) {
        page_table(page, arena_printf(&page->arena, "%sNAME\tHEALTH\tNODES\tVERSION\tPHASE\tMESSAGE",
                                      with_namespaces ? "NAMESPACE\t" : ""));
        return;
    }
    page_text(page, INK_PLAIN,
              with_namespaces ? "There is no cluster" : "There is no cluster in this namespace. -A lists all");
    page_end_line(page);
}

static const char *sizes_of(struct page *page, const json_t *group)
{
    names sizes = {0};
    const char *claim;
    json_t *size;
    json_object_foreach (json_object_get(group, "storage"), claim, size)
        *LIST_ADD(&page->arena, sizes) = json_string_value(size);
    return names_join(&page->arena, &sizes, ",");
}

static void write_groups(struct page *page, const json_t *groups)
{
    size_t index;
    json_t *group;
    json_array_foreach (groups, index, group) {
        add_text(page, group, "name");
        const char *bounds = json_at(group, "scale") == NULL
                                 ? ""
                                 : arena_printf(&page->arena, " (%d to %d)", (int)json_int_at(group, "scale.min", 0),
                                                (int)json_int_at(group, "scale.max", 0));
        page_cell(page, INK_PLAIN,
                  arena_printf(&page->arena, "%d/%d%s", (int)json_int_at(group, "ready", 0),
                               (int)json_int_at(group, "wanted", 0), bounds));
        page_cell(page, INK_PLAIN, sizes_of(page, group));
        add_list(page, group, "sets");
        add_list(page, group, "roles");
    }
    page_table(page, "GROUP\tREADY\tSTORAGE\tSETS\tROLES");
}

/* A group's row has them all. */
static const char *main_roles(struct page *page, const json_t *pod)
{
    names roles = {0};
    size_t index;
    json_t *role;
    json_array_foreach (json_object_get(pod, "roles"), index, role) {
        const char *name = json_string_value(role);
        if (text_equal(name, "master") || text_starts(name, "data"))
            names_add(&page->arena, &roles,
                      text_equal(name, "master") && json_true_at(pod, "elected") ? "master*" : name);
    }
    return names_join(&page->arena, &roles, ",");
}

static const char *describe_disk(struct page *page, const json_t *pod)
{
    int64_t total = json_int_at(pod, "disk.totalBytes", 0);
    if (total == 0)
        return NULL;
    int64_t used = total - json_int_at(pod, "disk.availableBytes", 0);
    return arena_printf(&page->arena, "%d%% of %s", (int)(used * 100 / total), quantity_round(&page->arena, total));
}

static void write_pods(struct page *page, const json_t *pods)
{
    size_t index;
    json_t *pod;
    json_array_foreach (pods, index, pod) {
        add_text(page, pod, "name");
        add_state(page, pod, "state");
        page_cell(page, INK_PLAIN, main_roles(page, pod));
        add_text(page, pod, "version");
        add_text(page, pod, "zone");
        add_text(page, pod, "node");
        add_number(page, pod, "shards");
        page_cell(page, INK_PLAIN, describe_disk(page, pod));
        add_text(page, pod, "next");
    }
    page_table(page, "POD\tSTATE\tROLES\tVERSION\tZONE\tNODE\tSHARDS\tDISK\tNEXT");
}

static const char *describe_shards(struct page *page, const json_t *shards)
{
    if (json_text_of(shards, "unknown") != NULL)
        return arena_printf(&page->arena, "unknown: %s", json_text_of(shards, "unknown"));
    return arena_printf(&page->arena, "%d active, %d relocating, %d initializing, %d unassigned",
                        (int)json_int_at(shards, "active", 0), (int)json_int_at(shards, "relocating", 0),
                        (int)json_int_at(shards, "initializing", 0), (int)json_int_at(shards, "unassigned", 0));
}

static void write_backup(struct page *page, const json_t *backup)
{
    if (backup == NULL)
        return;
    const char *last = json_text_of(backup, "lastSuccess");
    const char *age = duration_round(&page->arena, json_int_at(backup, "ageMinutes", 0) * MINUTE_MS);
    page_fact(page, "Backup", INK_PLAIN,
              last != NULL ? arena_printf(&page->arena, "%s, %s ago", last, age) : "none yet");
    if (json_text_of(backup, "running") != NULL)
        page_fact(page, "", INK_PLAIN, CONCAT(&page->arena, json_text_of(backup, "running"), " is being taken"));
    page_fact(page, "", INK_RED, json_text_of(backup, "problem"));
}

static void write_move(struct page *page, const json_t *move)
{
    const json_t *serving = json_object_get(move, "outsideNodes");
    const json_t *emptied = json_object_get(move, "mayShutDown");
    if (json_text_of(move, "to") != NULL)
        page_fact(page, "Move", INK_PLAIN,
                  arena_printf(&page->arena, "to %s, with %d left here", json_text_of(move, "to"),
                               (int)json_int_at(move, "remainingPods", 0)));
    if (json_text_of(move, "from") != NULL)
        page_fact(page, "Move", INK_PLAIN,
                  CONCAT(&page->arena, "from ", json_text_of(move, "from"), ". Still to be emptied there: ",
                         json_array_size(serving) > 0 ? page_join(page, serving, ", ") : "none"));
    if (json_array_size(emptied) > 0)
        page_fact(page, "", INK_GREEN,
                  CONCAT(&page->arena, "May be shut down there: ", page_join(page, emptied, ", ")));
}

static const char *draw_progress(struct page *page, const json_t *progress)
{
    int done = (int)json_int_at(progress, "done", 0);
    int total = (int)json_int_at(progress, "total", 0);
    int leaving = (int)json_int_at(progress, "toRemove", 0);
    if (total == 0)
        return NULL;
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < done * BAR_WIDTH / (total + leaving) ? '#' : '.';
    return arena_printf(&page->arena, "[%s] %d of %d pods are as the spec asks%s", bar, done, total,
                        leaving > 0 ? arena_printf(&page->arena, ", and %d old one%s yet to go", leaving,
                                                   leaving == 1 ? " has" : "s have")
                                    : "");
}

void status_write_report(struct page *page, const json_t *report)
{
    const char *phase = text_or(json_text_of(report, "phase"), "New");
    page_text(page, INK_BOLD, "%s/%s", json_text_of(report, "namespace"), json_text_of(report, "name"));
    page_text(page, ink_of(json_text_of(report, "health")), "   %s", json_text_of(report, "health"));
    page_text(page, ink_of(phase), "   %s", phase);
    page_end_line(page);
    page_end_line(page);
    write_groups(page, json_object_get(report, "groups"));
    page_end_line(page);
    write_pods(page, json_object_get(report, "pods"));
    page_end_line(page);

    size_t index;
    json_t *pod;
    json_array_foreach (json_object_get(report, "pods"), index, pod) {
        if (json_text_of(pod, "problem") != NULL)
            page_fact(page, "Failing", INK_RED,
                      arena_printf(&page->arena, "%s: %s", json_text_of(pod, "name"), json_text_of(pod, "problem")));
    }
    bool blocked = ink_of(phase) == INK_RED;
    page_fact(page, "Shards", INK_PLAIN, describe_shards(page, json_object_get(report, "shards")));
    write_backup(page, json_object_get(report, "backup"));
    if (json_text_at(report, "restore.snapshot") != NULL)
        page_fact(page, json_true_at(report, "restore.done") ? "Restored" : "Restoring", INK_PLAIN,
                  CONCAT(&page->arena, "from the snapshot ", json_text_at(report, "restore.snapshot")));
    write_move(page, json_object_get(report, "move"));
    page_fact(page, "Data", INK_PLAIN, json_text_at(report, "migration.message"));
    page_fact(page, "Scaling", INK_YELLOW, json_text_of(report, "scalingLimited"));
    page_fact(page, "Disks", INK_RED, json_text_of(report, "diskPressure"));
    page_fact(page, "Warnings", INK_YELLOW, json_text_of(report, "warnings"));
    page_fact(page, "Progress", INK_PLAIN, draw_progress(page, json_object_get(report, "progress")));
    page_fact(page, blocked ? "Blocked" : "Now", blocked ? INK_RED : INK_PLAIN,
              arena_printf(&page->arena, "%s (%s)", json_text_of(report, "message"), json_text_of(report, "reason")));
    page_fact(page, "Way out", INK_PLAIN, json_text_of(report, "wayOut"));
}
