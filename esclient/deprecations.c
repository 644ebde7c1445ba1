/* The deprecation report. It is scanned and never made a tree, because it can have entries for every index. */
#include "base/scan.h"
#include "esclient/replies.h"

struct reading {
    struct arena *arena;
    struct deprecations found;
    bool broken;
};

/* `subject` is the section that the list is in, or the index or other object that it is about. */
static void read_entries(struct reading *reading, struct span subject, struct span list)
{
    enum { LEVEL, MESSAGE, DURING_UPGRADE, FIELDS };
    struct arena *arena = reading->arena;
    struct scan scan = scan_open(list);
    for (struct span key, entry; scan_next(&scan, &key, &entry);) {
        struct span at[FIELDS] = {0};
        struct scan fields = scan_open(entry);
        SCAN_PICK(&fields, at, "level", "message", "resolve_during_rolling_upgrade");
        reading->broken |= fields.broken;
        if (span_is(at[LEVEL], "\"critical\"") && !span_is(at[DURING_UPGRADE], "true") &&
            reading->found.critical++ == 0)
            reading->found.first = arena_printf(arena, "%.255s: %.300s", text_or(span_key_text(arena, subject), ""),
                                                text_or(span_text(arena, at[MESSAGE]), "it gives no message"));
    }
    reading->broken |= scan.broken;
}

/* A section is a list of entries, or has such a list for each index, template or the like. */
static void read_section(struct reading *reading, struct span name, struct span section)
{
    if (section.at[0] == '[')
        read_entries(reading, name, section);
    if (section.at[0] != '{')
        return;
    struct scan scan = scan_open(section);
    for (struct span subject, list; scan_next(&scan, &subject, &list);) {
        if (list.at[0] == '[')
            read_entries(reading, subject, list);
    }
    reading->broken |= scan.broken;
}

struct deprecations es_read_deprecations(struct arena *arena, const struct http_reply *reply, struct version version)
{
    struct error err;
    /* An engine without that API has no route for it, or takes the first word for the name of an index. */
    if (reply->status == 400 || reply->status == 404 || reply->status == 405)
        return (struct deprecations){0};
    if (reply->status == 0)
        return (struct deprecations){.failure = "no connection, or no reply in time"};
    if (!http_ok(reply)) {
        es_read_failure(reply, &err);
        return (struct deprecations){.failure = arena_string(arena, err.message)};
    }
    struct reading reading = {.arena = arena};
    bool has_indices = false;
    struct scan scan = scan_open((struct span){reply->body, reply->body_bytes});
    for (struct span name, section; scan_next(&scan, &name, &section);) {
        has_indices |= span_is(name, "index_settings");
        /* Version 6 does not mark the node settings that can change only with the upgrade itself, such as realms. */
        if (version.major > 6 || !span_is(name, "node_settings"))
            read_section(&reading, name, section);
    }
    if (scan.broken || reading.broken || !has_indices)
        return (struct deprecations){.failure = "its reply is incomplete"};
    return reading.found;
}
