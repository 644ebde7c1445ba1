/* The engine's HTTP routes. A node answers only while its pod runs, and only with a master. */
#include "tests/sim/logins.h"

#include "tests/sim/scaling.h"
#include "tests/sim/snapshots.h"

#include <stdlib.h>
#include <string.h>

enum { RECHECK_MS = 200, MASTER_WAIT_MS = 1000, LONG_POLL_MS = 10000, EXCLUSION_WAIT_MS = 30000 };

static const char *after(const char *text, const char *prefix)
{
    const char *at = strstr(text, prefix);
    return at != NULL ? at + strlen(prefix) : NULL;
}

static void serve_again(void *call)
{
    if (!((struct io_call *)call)->over)
        engine_serve(call);
}

static void hang_up(void *call)
{
    call_answer(call, 0, "");
}

/* False once the request has waited that long. */
static bool keep_waiting(struct io_call *call, int64_t most_ms)
{
    if (sim.now_ms - call->sent_ms < most_ms)
        sim_after(RECHECK_MS, serve_again, call);
    return sim.now_ms - call->sent_ms < most_ms;
}

static void serve_health(struct io_call *call, const char *path)
{
    struct tally tally = engine_tally();
    const char *nodes = after(path, "wait_for_nodes=%3E%3D");
    bool waits = (nodes != NULL && tally.nodes < strtol(nodes, NULL, 10)) ||
                 (strstr(path, "no_initializing") != NULL && tally.initializing > 0) ||
                 (strstr(path, "no_relocating") != NULL && tally.relocating > 0);
    if (!waits || !keep_waiting(call, LONG_POLL_MS))
        call_answer(call, waits ? 408 : 200, engine_health(waits));
}

static enum enable enable_of(const char *value)
{
    if (value == NULL)
        return ENABLE_UNSET;
    if (text_equal(value, "all"))
        return ENABLE_ALL;
    return text_equal(value, "none") ? ENABLE_NONE : ENABLE_PRIMARIES;
}

static void put_metadata(struct metadata *metadata, struct span values)
{
    struct span exclude = scan_member(values, "cluster.metadata.drover.exclude");
    struct span enable = scan_member(values, "cluster.metadata.drover.enable");
    struct span voter = scan_member(values, "cluster.metadata.drover.voting_exclusion");
    if (exclude.at != NULL)
        metadata->excluded = mask_parse(text_or(api_text(exclude), ""));
    if (enable.at != NULL)
        metadata->enable = metadata_enable_parse(api_text(enable));
    struct span rebalance = scan_member(values, "cluster.metadata.drover.rebalance");
    if (rebalance.at != NULL)
        metadata->rebalance = metadata_enable_parse(api_text(rebalance));
    if (voter.at != NULL)
        metadata->voter = mask_parse(text_or(api_text(voter), ""));
}

static void put_settings(struct io_call *call)
{
    struct span body = span_of(call->request.body);
    int layer = scan_member(body, "transient").at != NULL ? TRANSIENT : PERSISTENT;
    struct span values = scan_member(body, layer == TRANSIENT ? "transient" : "persistent");
    struct span exclude = scan_member(values, "cluster.routing.allocation.exclude._name");
    struct span enable = scan_member(values, "cluster.routing.allocation.enable");
    struct span minimum = scan_member(values, "discovery.zen.minimum_master_nodes");
    struct settings settings = sim.world.engine.settings[layer];
    struct circumstances when = process_circumstances(call->io);
    if (minimum.at != NULL) {
        int count = (int)strtol(text_or(api_text(minimum), "0"), NULL, 10);
        int live = 0;
        EACH_NODE (node)
            live += sim.world.nodes[node].member != 0 && has_role(&sim.world, node, ROLE_MASTER);
        if (count > live) {
            call_answer(call, 400, "{}");
            return;
        }
        process_did("minimum %d", count);
        drover_writes_minimum(&sim.world, &when, count);
    }
    if (exclude.at != NULL) {
        const char *text = text_or(api_text(exclude), "");
        settings.excluded = mask_parse(text);
        settings.excludes_retired = strstr(text, "retired") != NULL;
        settings.exclude_is_empty = api_text(exclude) != NULL && (*text == '\0' || *text == ',');
        process_did("exclude %s", *text != '\0' ? text : "nothing");
    }
    if (enable.at != NULL) {
        settings.enable = enable_of(api_text(enable));
        process_did("allocate %s", text_or(api_text(enable), "as usual"));
    }
    struct span rebalance = scan_member(values, "cluster.routing.rebalance.enable");
    if (rebalance.at != NULL) {
        settings.rebalance = enable_of(api_text(rebalance));
        sim_trace("DROVER: rebalance %s", text_or(api_text(rebalance), "as usual"));
    }
    put_metadata(&sim.world.engine.metadata[layer], values);
    drover_writes_settings(&sim.world, &when, layer, settings);
    nature_changed(false);
    call_answer(call, 200, "{\"acknowledged\":true}");
}

static struct node_id node_named_in(const char *path)
{
    const char *id = text_or(after(path, "node_ids=node-"), after(path, "exclusions/node-"));
    if (id != NULL)
        return (struct node_id){(uint8_t)strtol(id, NULL, 10), (uint8_t)strtol(strchr(id, '-') + 1, NULL, 10)};
    uint8_t node = (uint8_t)__builtin_ctzll(mask_parse(after(path, "node_names=")));
    return (struct node_id){node, sim.world.nodes[node].member};
}

static void exclude_voter(struct io_call *call, const char *path)
{
    struct node_id id = node_named_in(path);
    if (!call->acted && strstr(path, "exclusions/") != NULL && sim.world.nodes[id.node].member == 0) {
        call_answer(call, 400, "{}");
        return;
    }
    if (!call->acted) {
        process_did("take the vote from %s", node_name(id.node));
        engine_exclude_voter(&sim.world, id);
        nature_changed(false);
    }
    bool votes = id.life != 0 && list_has(&sim.world.engine.voters, id);
    if (!votes || !keep_waiting(call, EXCLUSION_WAIT_MS))
        call_answer(call, votes ? 500 : 200, votes ? "{\"error\":{\"type\":\"timeout_exception\"}}" : "");
}

/* Returns NOBODY unless a member has this ID. */
static int member_of(struct span id)
{
    const char *text = after(api_text(id), "node-");
    int node = (int)strtol(text, NULL, 10);
    return sim.world.nodes[node].member == strtol(strchr(text, '-') + 1, NULL, 10) ? node : NOBODY;
}

static void move_shards(struct io_call *call)
{
    struct circumstances when = process_circumstances(call->io);
    struct scan commands = scan_open(scan_member(span_of(call->request.body), "commands"));
    for (struct span key, command; scan_next(&commands, &key, &command);) {
        struct span move = scan_member(command, "move");
        int shard = (int)strtol(after(api_text(scan_member(move, "index")), "index-"), NULL, 10);
        int from = member_of(scan_member(move, "from_node"));
        int to = member_of(scan_member(move, "to_node"));
        if (from == NOBODY || to == NOBODY)
            continue;
        sim_trace("DROVER: move shard %d from %s to %s", shard, node_name(from), node_name(to));
        if (!when.overtaken && !sim.world.transient_lost && enable_in_effect(sim.world.users_settings) != ENABLE_ALL)
            violate("No trace: a shard is moved although the user has disabled allocation");
        engine_move_shard(&sim.world, shard, from, to);
    }
    nature_changed(false);
    call_answer(call, 200, "{\"acknowledged\":true}");
}

static void clear_archived(struct io_call *call)
{
    if (sim.has_archived_setting)
        process_did("remove the archived settings");
    sim.has_archived_setting = false;
    call_answer(call, 200, "{\"acknowledged\":true}");
}

static void serve_write(struct io_call *call, const char *path)
{
    if (!call->acted)
        process_wrote(call->io);
    bool is_settings = text_starts(path, "/_cluster/settings");
    if (is_settings && strstr(call->request.body, "\"persistent\":{\"archived.*\":null}") != NULL) {
        clear_archived(call);
    } else if (is_settings && sim.has_archived_setting) {
        call_answer(call, 400, "{\"error\":{\"type\":\"illegal_argument_exception\",\"reason\":\"unknown setting\"}}");
    } else if (is_settings) {
        put_settings(call);
    } else if (text_starts(path, "/_cluster/reroute?explain=true")) {
        move_shards(call);
    } else if (text_starts(path, "/_flush")) {
        call_answer(call, 200, "{}");
    } else if (text_equal(call->request.method, "POST")) {
        exclude_voter(call, path);
    } else {
        process_did("clear the voting exclusions");
        memset(&sim.world.engine.voting_exclusions, 0, sizeof(struct node_list));
        nature_changed(false);
        call_answer(call, 200, "");
    }
    call->acted = true;
}

/* Whether a node of this version would answer 400 or 404. */
static bool is_foreign(const char *path, struct version version)
{
    bool opensearch = world_desired(&sim.world)->opensearch;
    bool old_exclusions = !opensearch && !version_at_least(version, 7, 8);
    return (strstr(path, "cluster_manager_timeout") != NULL && !opensearch) ||
           (text_starts(path, "/_migration") && opensearch) ||
           (strstr(path, "voting_config") != NULL && !opensearch && version.major < 7) ||
           strstr(path, old_exclusions ? "exclusions?node_" : "exclusions/") != NULL ||
           (strstr(path, "_flush/synced") != NULL && (opensearch || version.major >= 8));
}

static void explain(struct io_call *call)
{
    int shard = (int)strtol(after(call->request.body, "index-"), NULL, 10);
    const char *node = api_text(scan_member(span_of(call->request.body), "current_node"));
    call_answer(call, 200, engine_explanation(shard, node != NULL ? catalog_find_node(node) : NOBODY));
}

static void serve_cluster(struct io_call *call, const char *path)
{
    if (text_starts(path, "/_cluster/allocation/explain")) {
        explain(call);
    } else if (!text_equal(call->request.method, "GET")) {
        serve_write(call, path);
    } else if (text_starts(path, "/_cluster/health")) {
        serve_health(call, path);
    } else if (text_starts(path, "/_nodes/stats/fs")) {
        call_answer(call, 200, disks_describe());
    } else if (text_starts(path, "/_cluster/settings?include_defaults")) {
        call_answer(
            call, 200,
            "{\"defaults\":{\"cluster\":{\"routing\":{\"allocation\":{\"disk\":{\"watermark\":{\"low\":\"85%\"}}}}}}}");
    } else if (text_starts(path, "/_cluster/settings")) {
        call_answer(call, 200, engine_settings());
    } else if (text_starts(path, "/_cluster/state")) {
        call_answer(call, 200, engine_state(strstr(path, "routing_table") != NULL));
    } else if (text_equal(path, "/_migration/deprecations")) {
        call_answer(call, sim.deprecations_status,
                    sim.has_critical_deprecation
                        ? "{\"index_settings\":{\"index-0\":[{\"level\":\"critical\",\"message\":\"Too old\"}]}}"
                        : "{\"index_settings\":{}}");
    } else if (text_starts(path, "/_shard_stores")) {
        call_answer(call, 200, engine_stores());
    } else {
        violate("the model has no route for %s", path);
    }
}

void engine_serve(struct io_call *call)
{
    const char *path = call->request.path;
    int node = mirror_node_at(call->address);
    const struct model_pod *pod = node != NOBODY ? &sim.world.nodes[node].pod : NULL;
    if (pod != NULL && pod->link == HOST_DOWN) {
        sim_after(SECONDS(3), hang_up, call);
    } else if (pod == NULL || pod->phase != POD_RUNNING) {
        hang_up(call);
    } else if (is_foreign(path, blueprint_at(&sim.world, node)->version)) {
        violate("%s does not know %s", node_name(node), path);
    } else if (logins_serve(call, node)) {
        return;
    } else if (!pod->connected || sim.world.engine.master == NOBODY) {
        if (!keep_waiting(call, MASTER_WAIT_MS))
            call_answer(call, 503, "{\"error\":{\"type\":\"master_not_discovered_exception\"}}");
    } else if (!snapshots_serve(call)) {
        serve_cluster(call, path);
    }
}
