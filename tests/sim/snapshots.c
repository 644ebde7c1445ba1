#include "tests/sim/snapshots.h"

#include "base/buf.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct model_repository repository;

void snapshots_reset(void)
{
    repository = (struct model_repository){0};
}

static void refuse(struct io_call *call, int status, const char *type, const char *reason)
{
    call_answer(call, status,
                CONCAT(&sim.arena, "{\"error\":{\"type\":\"", type, "_exception\",\"reason\":\"", reason, "\"}}"));
}

const struct model_snapshot *snapshots_running(void)
{
    const struct model_snapshot *running = NULL;
    EACH (snapshot, repository.snapshots) {
        if (snapshot->state != IN_PROGRESS)
            continue;
        bool harmed = repository.broken || snapshot->cluster != sim.world.engine.cluster;
        EACH_NODE (node)
            harmed |= (snapshot->copying & BIT(node)) != 0 && sim.world.nodes[node].member == 0;
        if (!harmed && sim.now_ms < snapshot->end_ms) {
            running = running != NULL ? running : snapshot;
            continue;
        }
        snapshot->state = sim.now_ms >= snapshot->end_ms ? SUCCESS : PARTIAL;
        snapshot->end_ms = sim.now_ms < snapshot->end_ms ? sim.now_ms : snapshot->end_ms;
        sim_trace("snapshot %s has %s", snapshot->name, snapshot->state == SUCCESS ? "succeeded" : "failed");
    }
    return running;
}

const char *snapshots_state(void)
{
    const struct model_snapshot *running = snapshots_running();
    return running != NULL
               ? CONCAT(&sim.arena, ",\"snapshots\":{\"snapshots\":[{\"snapshot\":\"", running->name, "\"}]}")
               : "";
}

struct model_snapshot *snapshots_take(const char *name, const char *metadata, int64_t length_ms)
{
    const struct model_engine *engine = &sim.world.engine;
    node_mask copying = 0;
    for (int shard = 0; shard < engine->shard_count; shard++) {
        if (engine->shards[shard].copy_count == 0)
            continue;
        if (engine->shards[shard].copies[0].state == UNASSIGNED)
            return NULL;
        copying |= BIT(engine->shards[shard].copies[0].node);
    }
    if (engine->master == NOBODY || !engine->recovered)
        return NULL;
    sim_trace("snapshot %s begins", name);
    struct model_snapshot *snapshot = LIST_ADD(&sim.arena, repository.snapshots);
    const char *label = strstr(name, "-label");
    *snapshot = (struct model_snapshot){name,
                                        metadata,
                                        IN_PROGRESS,
                                        sim.now_ms,
                                        sim.now_ms + length_ms,
                                        engine->cluster,
                                        sim.world.resource_life,
                                        label != NULL ? (int)strtol(label + strlen("-label"), NULL, 10) : 0,
                                        engine->shard_count,
                                        .copying = copying};
    return snapshot;
}

int snapshots_count(enum model_snapshot_state state, const char *part_of_name)
{
    int count = 0;
    snapshots_running();
    EACH (snapshot, repository.snapshots)
        count += snapshot->state == state && strstr(snapshot->name, part_of_name) != NULL;
    return count;
}

static struct model_snapshot *find(const char *name)
{
    EACH (snapshot, repository.snapshots) {
        if (snapshot->state != DELETED && text_equal(snapshot->name, name))
            return snapshot;
    }
    return NULL;
}

static void add_snapshot(struct buf *out, const struct model_snapshot *snapshot)
{
    static const char *const states[] = {"IN_PROGRESS", "SUCCESS", "PARTIAL"};
    buf_printf(out,
               "{\"snapshot\":\"%s\",\"state\":\"%s\",\"start_time_in_millis\":%" PRId64
               ",\"end_time_in_millis\":%" PRId64 ",\"metadata\":%s,",
               snapshot->name, states[snapshot->state], WALL_START_MS + snapshot->start_ms,
               snapshot->state != IN_PROGRESS ? WALL_START_MS + snapshot->end_ms : 0,
               text_or(snapshot->metadata, "null"));
    if (snapshot->state == PARTIAL)
        buf_add_text(out, "\"failures\":[{\"reason\":\"node left the cluster during snapshot\"}],");
    buf_add_text(out, "\"indices\":[");
    for (int shard = 0; shard < snapshot->shard_count; shard++)
        buf_printf(out, "%s\"index-%d\"", shard > 0 ? "," : "", shard);
    buf_add_text(out, "]}");
}

static void list(struct io_call *call, const char *name)
{
    struct buf out = {0};
    const char *separator = "";
    buf_add_text(&out, "{\"snapshots\":[");
    EACH (snapshot, repository.snapshots) {
        if (snapshot->state == DELETED || !(text_equal(name, "_all") || text_equal(name, snapshot->name)))
            continue;
        buf_add_text(&out, separator);
        add_snapshot(&out, snapshot);
        separator = ",";
    }
    buf_add_text(&out, "]}");
    call_answer(call, 200, buf_move_to(&out, &sim.arena));
}

static void start(struct io_call *call, const char *name)
{
    if (find(name) != NULL) {
        refuse(call, 400, "invalid_snapshot_name", "snapshot with the same name already exists");
        return;
    }
    struct span metadata = scan_member(span_of(call->request.body), "metadata");
    const struct model_snapshot *snapshot = snapshots_take(
        name, arena_copy(&sim.arena, metadata.at, metadata.bytes),
        repository.snapshot_ms != 0 ? repository.snapshot_ms : sim_between(100, SECONDS(sim_chance(100) ? 70 : 8)));
    if (snapshot == NULL) {
        refuse(call, 500, "snapshot", "the following indices have unassigned primary shards");
        return;
    }
    process_did("snapshot");
    snapshots_check_start(call->io, snapshot);
    call_answer(call, 200, "{\"accepted\":true}");
}

/* The shards of a restore appear in the model only when it ends, and always find a node. */
static void end_restore(void *data)
{
    (void)data;
    for (int shard = 0; shard < SHARDS_MAX; shard++) {
        if ((repository.restoring >> shard & 1) != 0 && shard == sim.world.engine.shard_count)
            engine_create_shard(&sim.world, 1);
    }
    repository.restoring = 0;
    nature_changed(true);
}

static void restore(struct io_call *call, const struct model_snapshot *snapshot)
{
    if (strstr(call->request.body, "\"include_global_state\":true") != NULL) {
        process_did("restore the global state");
        if (repository.restores > 0)
            violate("Backups: the global state is restored after the indices");
        repository.global_restores++;
        sim.world.engine.settings[PERSISTENT] =
            (struct settings){.enable = snapshot->has_excludes ? ENABLE_NONE : ENABLE_UNSET};
        EACH_NODE (node)
            sim.world.engine.settings[PERSISTENT].excluded |= snapshot->has_excludes ? BIT(node) : 0;
        nature_changed(true);
        call_answer(call, 200, "{}");
        return;
    }
    uint32_t asked = 0;
    for (const char *at = call->request.body; (at = strstr(at, "\"index-")) != NULL; at++)
        asked |= 1U << strtol(at + strlen("\"index-"), NULL, 10);
    for (int shard = 0; shard < SHARDS_MAX; shard++) {
        bool exists = (repository.restoring >> shard & 1) != 0 ||
                      (shard < sim.world.engine.shard_count && sim.world.engine.shards[shard].copy_count > 0);
        if ((asked >> shard & 1) != 0 && exists) {
            refuse(call, 500, "snapshot_restore", "an open index with same name already exists in the cluster");
            return;
        }
    }
    process_did("restore %d indices", __builtin_popcount(asked));
    if (exclusions_in_effect(&sim.world)->excluded != 0 || enable_in_effect(sim.world.engine.settings) != ENABLE_ALL)
        violate("Backups: the indices are restored under the source's allocation settings");
    if ((asked & repository.restored) != 0)
        violate("Backups: an index is restored twice");
    repository.restores++;
    repository.restoring |= asked;
    repository.restored |= asked;
    sim_after(SECONDS(20), end_restore, NULL);
    call_answer(call, 200, "{\"accepted\":true}");
}

static const char *live_indices(void)
{
    const struct model_engine *engine = &sim.world.engine;
    names indices = {0};
    names routing = {0};
    for (int shard = 0; shard < SHARDS_MAX; shard++) {
        bool exists = shard < engine->shard_count && engine->shards[shard].copy_count > 0;
        if (!exists && (repository.restoring >> shard & 1) == 0)
            continue;
        const char *state = exists && routing_is_active(&engine->shards[shard].copies[0]) ? "STARTED" : "INITIALIZING";
        *LIST_ADD(&sim.arena, indices) =
            arena_printf(&sim.arena, "\"index-%d\":{\"settings\":{\"index\":{\"creation_date\":\"%" PRId64 "\"}}}",
                         shard, (repository.restored >> shard & 1) != 0 ? 1 : WALL_START_MS + SECONDS(86400));
        *LIST_ADD(&sim.arena, routing) = arena_printf(
            &sim.arena, "\"index-%d\":{\"shards\":{\"0\":[{\"primary\":true,\"state\":\"%s\"}]}}", shard, state);
    }
    return CONCAT(&sim.arena, "{\"cluster_uuid\":\"", mirror_uuid(engine->cluster), "\",",
                  engine->recovered ? "" : "\"blocks\":{\"global\":{\"1\":{}}},",
                  repository.restoring != 0 ? "\"restore\":{\"snapshots\":[{}]}," : "", "\"metadata\":{\"indices\":{",
                  names_join(&sim.arena, &indices, ","), "}},\"routing_table\":{\"indices\":{",
                  names_join(&sim.arena, &routing, ","), "}}}");
}

static void serve_registration(struct io_call *call, const char *name, const char **settings)
{
    const char *method = call->request.method;
    bool in_use = settings == &repository.backup_settings
                      ? snapshots_running() != NULL && snapshots_running()->metadata != NULL
                      : repository.restoring != 0;
    if (*settings == NULL && !text_equal(method, "PUT")) {
        refuse(call, 404, "repository_missing", "missing");
    } else if (text_equal(method, "GET")) {
        call_answer(call, 200, CONCAT(&sim.arena, "{\"", name, "\":", *settings, "}"));
    } else if (in_use) {
        refuse(call, 409, "repository_conflict", "trying to modify or unregister repository that is currently used");
    } else {
        *settings = call->request.body;
        if (settings == &repository.restore_settings && *settings != NULL &&
            strstr(*settings, "\"readonly\":\"true\"") == NULL)
            violate("Backups: a restore registers its source for writing");
        call_answer(call, 200, "{}");
    }
}

static void serve_snapshot(struct io_call *call, const char *settings, const char *name)
{
    const char *method = call->request.method;
    struct model_snapshot *snapshot = find(name);
    if (settings == NULL) {
        refuse(call, 404, "repository_missing", "missing");
    } else if (repository.broken) {
        refuse(call, 500, "repository", "Access Denied (Status Code: 403)");
    } else if (text_equal(name, "_verify")) {
        call_answer(call, 200, "{}");
    } else if (text_equal(method, "PUT")) {
        start(call, name);
    } else if (snapshot == NULL && !text_equal(name, "_all")) {
        refuse(call, 404, "snapshot_missing", "is missing");
    } else if (text_equal(method, "GET") || snapshot == NULL) {
        list(call, name);
    } else if (text_equal(method, "POST")) {
        restore(call, snapshot);
    } else if (repository.refuses_deletions) {
        refuse(call, 503, "concurrent_snapshot_execution", "cannot delete snapshot during a restore");
    } else {
        process_did("delete a snapshot");
        snapshots_check_deletion(snapshot);
        snapshot->state = DELETED;
        call_answer(call, 200, "{}");
    }
}

static void reset_allocation(struct io_call *call)
{
    process_did("reset the allocation settings");
    sim.world.engine.settings[PERSISTENT] = (struct settings){0};
    sim.world.engine.metadata[PERSISTENT] = (struct metadata){0};
    nature_changed(false);
    call_answer(call, 200, "{}");
}

bool snapshots_serve(struct io_call *call)
{
    const char *path = call->request.path;
    if (text_starts(path, "/_snapshot/") && !text_equal(call->request.method, "GET") && !text_ends(path, "/_verify"))
        process_wrote(call->io);
    if (text_starts(path, "/_cluster/state/blocks")) {
        call_answer(call, 200, live_indices());
    } else if (text_starts(path, "/_all/_recovery")) {
        call_answer(call, 200,
                    "{\"a\":{\"shards\":[{\"type\":\"SNAPSHOT\",\"index\":{\"size\":{\"total_in_bytes\":4096,"
                    "\"recovered_in_bytes\":1024}}}]}}");
    } else if (text_starts(path, "/_cluster/settings") &&
               strstr(text_or(call->request.body, ""), "exclude.*") != NULL) {
        reset_allocation(call);
    } else if (text_starts(path, "/_snapshot/")) {
        if (repository.cluster != sim.world.engine.cluster)
            repository = (struct model_repository){.snapshots = repository.snapshots,
                                                   repository.broken,
                                                   repository.refuses_deletions,
                                                   repository.snapshot_ms,
                                                   sim.world.engine.cluster};
        snapshots_running();
        char *rest = arena_copy(&sim.arena, path + strlen("/_snapshot/"), strcspn(path, "?") - strlen("/_snapshot/"));
        const char *name = strsep(&rest, "/");
        const char **settings = text_equal(name, "drover") ? &repository.backup_settings : &repository.restore_settings;
        if (rest == NULL)
            serve_registration(call, name, settings);
        else
            serve_snapshot(call, *settings, strsep(&rest, "/"));
    } else {
        return false;
    }
    return true;
}
