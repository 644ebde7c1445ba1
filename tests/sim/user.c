/* What a user does, and what a user sees. */
#include "tests/sim/scaling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void user_names_claim(struct desired_spec *desired, int node)
{
    const struct model_node *at = &sim.world.nodes[node];
    snprintf(desired->replace.pod, sizeof(desired->replace.pod), "%s", node_name(node) + strlen(CLUSTER "-es-"));
    snprintf(desired->replace.uid, sizeof(desired->replace.uid), "%s", mirror_claim_uid(node));
    desired->replace.life = at->claim.exists ? at->claim.life : -at->pod.life;
}

void user_apply(const struct desired_spec *desired)
{
    if (sim.tracing)
        sim_trace("USER: apply %s", desired_describe(&sim.arena, desired));
    struct record *record = store_find(R_ELASTICSEARCH, CLUSTER);
    record = record != NULL ? record : store_create(R_ELASTICSEARCH, CLUSTER);
    const char *spec = desired_json(&sim.arena, desired);
    record->generation += !text_equal(record->spec, spec);
    record->spec = spec;
    /* An apply keeps the annotation that Drover has written. */
    struct span hints = scan_member(span_of(record->annotations), ECK_HINTS);
    record->annotations = desired_annotations(&sim.arena, desired);
    if (hints.at != NULL)
        record->annotations =
            arena_printf(&sim.arena, "{\"" ECK_HINTS "\":%.*s,%s", (int)hints.bytes, hints.at, record->annotations + 1);
    store_commit(record);
    struct desired_spec adjusted = *desired;
    autoscaler_adjust(&adjusted);
    world_apply(&sim.world, catalog_spec(&adjusted));
    sim.changed.edit_ms = sim.now_ms;
    nature_changed_beside_stops();
}

void user_delete(void)
{
    sim_trace("USER: delete the resource");
    store_remove(store_records[R_ELASTICSEARCH]);
    world_delete_resource(&sim.world);
    nature_changed(true);
}

void user_deletes_claim(int node)
{
    sim_trace("USER: delete the claim of %s", node_name(node));
    sim.world.nodes[node].claim.terminating = true;
    sim.claim_deleted_ms = sim.now_ms;
    nature_changed(true);
}

void user_deletes_object(struct record *record)
{
    sim_trace("USER: delete %s", record->name);
    if (api_effect_of_delete(NULL, record, false))
        store_remove(record);
    if (record->resource == R_CONFIGMAP)
        nature_changed(true);
    else
        nature_changed_beside_stops();
}

void user_set(int layer, struct settings settings)
{
    sim.world.engine.settings[layer] = sim.world.users_settings[layer] = settings;
    sim_trace("USER: settings %s", engine_settings());
    nature_changed(true);
}

void user_create_index(int copies)
{
    if (sim.world.engine.master == NOBODY || !sim.world.engine.recovered)
        return;
    sim_trace("USER: create shard %d with %d copies", sim.world.engine.shard_count, copies);
    engine_create_shard(&sim.world, copies);
    nature_changed(true);
}

/* The Ready condition, once the status is that of the latest edit. */
static struct span ready_condition(void)
{
    const struct record *record = store_records[R_ELASTICSEARCH];
    struct span status = span_of(record != NULL ? record->status : NULL);
    struct span generation = scan_member(status, "observedGeneration");
    struct span key;
    struct span condition = {0};
    struct scan scan = scan_open(scan_member(status, "conditions"));
    if (record == NULL || generation.at == NULL || strtol(generation.at, NULL, 10) != record->generation)
        return condition;
    while (scan_next(&scan, &key, &condition) && !span_is(scan_member(condition, "type"), "\"Ready\""))
        continue;
    return condition;
}

/* Returns whether the resource exists. It is asked after every event, so it is read again only when it has changed. */
static bool read_resource(void)
{
    const struct record *record = store_records[R_ELASTICSEARCH];
    if (record != NULL && sim.ready_as_of != record->version) {
        struct span condition = ready_condition();
        sim.ready_as_of = record->version;
        sim.ready = span_is(scan_member(condition, "status"), "\"True\"");
        sim.ready_message = text_or(api_text(scan_member(condition, "message")), "");
    }
    return record != NULL;
}

const char *user_message(void)
{
    return read_resource() ? sim.ready_message : "";
}

const char *user_reason(void)
{
    return read_resource() ? text_or(api_text(scan_member(ready_condition(), "reason")), "") : "";
}

bool user_sees_ready(void)
{
    return read_resource() && sim.ready;
}
