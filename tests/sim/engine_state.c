/* The engine's replies to reads, written from the world. */
#include "tests/sim/sim.h"

#include "base/buf.h"
#include "tests/sim/snapshots.h"

struct tally engine_tally(void)
{
    const struct model_engine *engine = &sim.world.engine;
    struct tally tally = {.color = engine->recovered ? "green" : "red"};
    EACH_NODE (node)
        tally.nodes += sim.world.nodes[node].member != 0;
    for (int shard = 0; engine->recovered && shard < engine->shard_count; shard++) {
        for (int i = 0; i < engine->shards[shard].copy_count; i++) {
            const struct routing *copy = &engine->shards[shard].copies[i];
            tally.active += routing_is_active(copy);
            tally.initializing += copy->state == INITIALIZING;
            tally.relocating += copy->state == RELOCATING;
            tally.unassigned += copy->state == UNASSIGNED;
            tally.delayed += copy->delayed;
            if (!routing_is_active(copy) && !text_equal(tally.color, "red"))
                tally.color = i == 0 ? "red" : "yellow";
        }
    }
    return tally;
}

static bool is_assignment(const struct move *move)
{
    return move->kind == &shard_assigned;
}

/* The master does not always show that it is about to assign a shard. */
const char *engine_health(bool timed_out)
{
    struct tally tally = engine_tally();
    bool fetching = nature_has_move(is_assignment) && sim_chance(700);
    return CONCAT(&sim.arena, "{\"status\":\"", tally.color, "\",\"timed_out\":", timed_out ? "true" : "false",
                  ",\"number_of_nodes\":", decimal_format(tally.nodes).text,
                  ",\"active_shards\":", decimal_format(tally.active).text,
                  ",\"initializing_shards\":", decimal_format(tally.initializing).text,
                  ",\"relocating_shards\":", decimal_format(tally.relocating).text,
                  ",\"unassigned_shards\":", decimal_format(tally.unassigned).text,
                  ",\"delayed_unassigned_shards\":", decimal_format(tally.delayed).text,
                  ",\"number_of_in_flight_fetch\":", fetching ? "1}" : "0}");
}

static void add_metadata(names *members, const char *key, const char *value)
{
    if (!text_is_empty(value))
        *LIST_ADD(&sim.arena, *members) = CONCAT(&sim.arena, "\"cluster.metadata.drover.", key, "\":\"", value, "\"");
}

static const char *layer_json(int layer)
{
    const struct settings *settings = &sim.world.engine.settings[layer];
    const struct metadata *metadata = &sim.world.engine.metadata[layer];
    names members = {0};
    add_metadata(&members, "exclude", mask_names(&sim.arena, metadata->excluded));
    add_metadata(&members, "enable", metadata_enable_text(metadata->enable));
    add_metadata(&members, "rebalance", metadata_enable_text(metadata->rebalance));
    add_metadata(&members, "voting_exclusion", mask_names(&sim.arena, metadata->voter));
    if (layer == PERSISTENT && sim.world.engine.minimum_masters != 0)
        *LIST_ADD(&sim.arena, members) =
            arena_printf(&sim.arena, "\"discovery.zen.minimum_master_nodes\":\"%d\"", sim.world.engine.minimum_masters);
    if (layer == PERSISTENT && sim.has_archived_setting)
        *LIST_ADD(&sim.arena, members) = "\"archived.old.setting\":\"5\"";
    if (settings->excluded != 0 || settings->excludes_retired || settings->exclude_is_empty)
        *LIST_ADD(&sim.arena, members) =
            arena_printf(&sim.arena, "\"cluster.routing.allocation.exclude._name\":\"%s%s%s\"",
                         settings->excludes_retired ? "retired" : "",
                         (settings->excludes_retired || settings->exclude_is_empty) && settings->excluded ? "," : "",
                         mask_names(&sim.arena, settings->excluded));
    if (settings->enable != ENABLE_UNSET)
        *LIST_ADD(&sim.arena, members) =
            arena_printf(&sim.arena, "\"cluster.routing.allocation.enable\":\"%s\"", enable_names[settings->enable]);
    if (settings->rebalance != ENABLE_UNSET)
        *LIST_ADD(&sim.arena, members) =
            arena_printf(&sim.arena, "\"cluster.routing.rebalance.enable\":\"%s\"", enable_names[settings->rebalance]);
    return names_join(&sim.arena, &members, ",");
}

const char *engine_settings(void)
{
    return CONCAT(&sim.arena, "{\"persistent\":{", layer_json(PERSISTENT), "},\"transient\":{", layer_json(TRANSIENT),
                  "}}");
}

static void add_id(struct buf *out, int node, int life)
{
    buf_add_text(out, "\"node-");
    buf_add_number(out, node);
    buf_add_char(out, '-');
    buf_add_number(out, life);
    buf_add_char(out, '"');
}

static void add_member_id(struct buf *out, int node)
{
    if (node == NOBODY)
        buf_add_text(out, "null");
    else
        add_id(out, node, sim.world.nodes[node].member);
}

static void add_voters(struct buf *out, const char *key)
{
    const struct node_list *voters = &sim.world.engine.voters;
    buf_add_text(out, key);
    for (int i = 0; i < voters->count; i++) {
        struct node_id id = voters->items[i];
        if (i > 0)
            buf_add_char(out, ',');
        if (id.life == 0)
            BUF_ADD(out, "\"{bootstrap-placeholder}-", node_name(id.node), "\"");
        else
            add_id(out, id.node, id.life);
    }
}

static void add_coordination(struct buf *out)
{
    const struct node_list *exclusions = &sim.world.engine.voting_exclusions;
    add_voters(out, "\"cluster_uuid_committed\":true,\"cluster_coordination\":{\"last_committed_config\":[");
    add_voters(out, "],\"last_accepted_config\":[");
    buf_add_text(out, "],\"voting_config_exclusions\":[");
    for (int i = 0; i < exclusions->count; i++) {
        struct node_id id = exclusions->items[i];
        uint8_t member = sim.world.nodes[id.node].member;
        uint8_t life = id.life != 0 ? id.life : member;
        buf_printf(out, "%s{\"node_id\":\"%s\",\"node_name\":\"%s\"}", i > 0 ? "," : "",
                   life != 0 ? arena_printf(&sim.arena, "node-%d-%d", id.node, life) : "_absent_",
                   life == member ? node_name(id.node) : "_absent_");
    }
    buf_add_text(out, "]}");
}

/* Each shard is an index of its own. */
static void add_routing(struct buf *out)
{
    static const char *const states[] = {"UNASSIGNED", "INITIALIZING", "STARTED", "RELOCATING"};
    const struct model_engine *engine = &sim.world.engine;
    const char *separator = "";
    buf_add_text(out, ",\"routing_table\":{\"indices\":{");
    for (int shard = 0; engine->recovered && shard < engine->shard_count; shard++) {
        for (int i = 0; i < engine->shards[shard].copy_count; i++) {
            const struct routing *copy = &engine->shards[shard].copies[i];
            if (i == 0)
                BUF_ADD(out, separator, "\"index-", decimal_format(shard).text, "\":{\"shards\":{\"0\":[");
            BUF_ADD(out, "{\"state\":\"", states[copy->state], "\",\"primary\":", i == 0 ? "true" : "false",
                    ",\"node\":");
            add_member_id(out, copy->node);
            buf_add_text(out, ",\"relocating_node\":");
            add_member_id(out, copy->target);
            buf_add_text(out, i + 1 < engine->shards[shard].copy_count ? "}," : "}]}}");
            separator = ",";
        }
    }
    buf_add_text(out, "}}");
}

const char *engine_state(bool with_shards)
{
    const struct model_engine *engine = &sim.world.engine;
    static struct buf out;
    out.length = 0;
    buf_printf(&out, "{\"cluster_uuid\":\"%s\",%s\"%s_node\":", mirror_uuid(engine->cluster),
               engine->recovered ? "" : "\"blocks\":{\"global\":{\"1\":{}}},",
               world_desired(&sim.world)->opensearch ? "cluster_manager" : "master");
    add_member_id(&out, engine->master);
    const char *separator = ",\"nodes\":{";
    EACH_NODE (node) {
        const struct model_node *at = &sim.world.nodes[node];
        if (at->member == 0)
            continue;
        buf_add_text(&out, separator);
        add_id(&out, node, at->member);
        BUF_ADD(&out, ":{\"name\":\"", mirror_pod_name(node), "\",\"transport_address\":\"10.0.",
                decimal_format(node).text, ".",
                decimal_format(sim.publishes_other_addresses ? 999 : at->member_pod).text, ":9300\"}");
        separator = ",";
    }
    buf_add_text(&out, "},\"metadata\":{");
    if (!engine->zen1)
        add_coordination(&out);
    buf_add_text(&out, "}");
    buf_add_text(&out, snapshots_state());
    if (with_shards)
        add_routing(&out);
    buf_add_text(&out, "}");
    return arena_copy(&sim.arena, out.data, out.length);
}

const char *engine_stores(void)
{
    const struct model_engine *engine = &sim.world.engine;
    names indices = {0};
    for (int shard = 0; shard < engine->shard_count; shard++) {
        names stores = {0};
        if (engine->shards[shard].copy_count == 0 || routing_is_active(&engine->shards[shard].copies[0]))
            continue;
        EACH_NODE (node) {
            const struct model_node *at = &sim.world.nodes[node];
            if (at->pod.connected && at->disk.copies[shard] != ABSENT)
                *LIST_ADD(&sim.arena, stores) = arena_printf(&sim.arena, "{\"node-%d-%d\":{}}", node, at->member);
        }
        *LIST_ADD(&sim.arena, indices) = arena_printf(&sim.arena, "\"index-%d\":{\"shards\":{\"0\":{\"stores\":[%s]}}}",
                                                      shard, names_join(&sim.arena, &stores, ","));
    }
    bool silent = false;
    EACH_NODE (node)
        silent |= sim.world.nodes[node].member != 0 && !sim.world.nodes[node].pod.connected;
    return arena_printf(&sim.arena, "{%s\"indices\":{%s}}", silent ? "\"failures\":[{}]," : "",
                        names_join(&sim.arena, &indices, ","));
}

static const char *refusals_of(int shard, int node)
{
    const struct model_shard *at = &sim.world.engine.shards[shard];
    names deciders = {0};
    if (shard_touches(at, node))
        names_add(&sim.arena, &deciders, "same_shard");
    else if (at->pin != NOBODY || (exclusions_in_effect(&sim.world)->excluded & BIT(node)) != 0)
        names_add(&sim.arena, &deciders, "filter");
    else if (!may_receive_but_for_space(&sim.world, shard, node))
        names_add(&sim.arena, &deciders, "node_version");
    if (sim.world.nodes[node].disk.full)
        names_add(&sim.arena, &deciders, "disk_threshold");
    EACH (decider, deciders)
        *decider =
            arena_printf(&sim.arena, "{\"decider\":\"%s\",\"decision\":\"NO\",\"explanation\":\"no\"}", *decider);
    return arena_printf(&sim.arena, "{\"node_name\":\"%s\",\"deciders\":[%s]}", node_name(node),
                        names_join(&sim.arena, &deciders, ","));
}

const char *engine_explanation(int shard, int from)
{
    names decisions = {0};
    bool has_place = false;
    EACH_NODE (node) {
        if (node == from || !sim.world.nodes[node].pod.connected || !has_data_role(&sim.world, node))
            continue;
        has_place |= may_receive(&sim.world, shard, node);
        *LIST_ADD(&sim.arena, decisions) = refusals_of(shard, node);
    }
    return arena_printf(&sim.arena, "{\"%s\":\"%s\",\"node_allocation_decisions\":[%s]}",
                        from != NOBODY ? "can_move_to_other_node" : "can_allocate", has_place ? "yes" : "no",
                        has_place ? "" : names_join(&sim.arena, &decisions, ","));
}
