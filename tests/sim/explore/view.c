/* The planner's view of a world. */
#include "tests/sim/explore/explore.h"

#include "crd/names.h"

#define UUID "cluster"

static const char *id_of(char kind, int node, int life)
{
    static char ids[3][MODEL_NODES_MAX][16][4];
    char *id = ids[kind % 3][node][life % 16];
    id[0] = kind;
    id[1] = (char)('a' + node);
    id[2] = (char)('a' + life % 16);
    return id;
}

/* These are distinct modulo 3. */
enum { POD_ID = 'p', NODE_ID = 'n', CLAIM_ID = 'c' };

uint64_t storage_shapes[STORAGE_CLASSES];

const char *claim_uid(int node, int life)
{
    return id_of(CLAIM_ID, node, life);
}

static int64_t bytes_of(int extra)
{
    return (int64_t)(extra + 1) << 30;
}

static void add_sets(struct arena *arena, const struct world *world, struct view *view)
{
    EACH_SET (index) {
        const struct model_set *at = &world->sets[index];
        const struct blueprint *blueprint = &catalog.blueprints[at->spec.blueprint];
        if (at->is_saved) {
            struct set_object saved = {"saved", catalog.sets[index].name, .saves_set = true};
            *LIST_ADD(arena, view->set_objects) = arena_copy(arena, &saved, sizeof(saved));
        }
        if (!at->exists)
            continue;
        struct set *set = arena_alloc(arena, sizeof(*set));
        *set = (struct set){
            .name = catalog.sets[index].name,
            .group = catalog.sets[index].group,
            .replicas = at->spec.replicas,
            .first_ordinal = at->spec.first,
            .observed = at->observed,
            .terminating = at->away,
            .deployment = at->storage.class == CLASS_DEPLOYMENT,
            .ephemeral = at->storage.class >= CLASS_EMPTY_DIR,
            .created_ms = at->born,
            .seen_ms = NOW_MS,
            .revision = blueprint->revision,
            .version = blueprint->version,
            .roles = blueprint->roles,
            .partition = at->spec.rolling ? at->spec.partition : ON_DELETE,
            .current_revision = at->current,
            .update_revision = at->seen.blueprint,
            .storage_shape = storage_shapes[at->storage.class],
        };
        if (!set->ephemeral)
            *LIST_ADD(arena, set->claims) = (struct claim_template){DATA_VOLUME, .bytes = bytes_of(at->storage.extra)};
        *LIST_ADD(arena, view->sets) = set;
    }
    for (int index = 0; index < catalog.blueprint_count; index++) {
        const struct blueprint *blueprint = &catalog.blueprints[index];
        struct set_object part = {blueprint->config, catalog.sets[blueprint->set].name,
                                  .revision = blueprint->revision};
        if ((world->configs >> index & 1) != 0)
            *LIST_ADD(arena, view->set_objects) = arena_copy(arena, &part, sizeof(part));
    }
}

static void add_pod(struct arena *arena, const struct world *world, struct view *view, int node)
{
    const struct model_pod *at = &world->nodes[node].pod;
    const struct blueprint *blueprint = blueprint_at(world, node);
    const struct pod pod = {
        .name = world_pod_name(arena, world, node),
        .uid = id_of(POD_ID, node, at->life),
        .set = catalog.sets[catalog.nodes[node].set].name,
        .group = catalog.sets[catalog.nodes[node].set].group,
        .ordinal = name_ordinal(world_pod_name(arena, world, node)),
        .controller_revision = at->blueprint,
        .revision = blueprint->revision,
        .version = blueprint->version,
        .roles = blueprint->roles,
        .address = id_of(POD_ID, node, at->life),
        .ready = at->ready,
        .ephemeral = at->ephemeral,
        .terminating = at->terminating,
        .unschedulable = is_unschedulable(world, node),
        .running = at->phase == POD_RUNNING,
        .ever_started = at->started,
        .created_ms = world->nodes[node].claim.awaits_remount ? 1 : NOW_MS,
        .running_since_ms = NOW_MS,
        .ready_changed_ms = NOW_MS,
        .problem = is_broken(world, node) || at->phase == POD_EXITED ? "it fails" : NULL,
    };
    *LIST_ADD(arena, view->pods) = arena_copy(arena, &pod, sizeof(pod));
}

/* A claim that has outlived a pod is older than the next one. */
static void add_claim(struct arena *arena, const struct world *world, struct view *view, int node)
{
    const struct model_node *at = &world->nodes[node];
    const struct claim claim = {
        .name = node_name(node),
        .uid = id_of(CLAIM_ID, node, at->claim.life),
        .template = DATA_VOLUME,
        .pod = node_name(node),
        .set = catalog.sets[catalog.nodes[node].set].name,
        .group = catalog.sets[catalog.nodes[node].set].group,
        .requested = bytes_of(at->claim.request.extra),
        .capacity = at->claim.bound ? bytes_of(at->claim.extra) : 0,
        .remount_since_ms = at->claim.awaits_remount ? 2 : 0,
        .growth_failure = at->claim.failed_to_grow ? "it is too large" : NULL,
        .cannot_grow = at->claim.request.class == CLASS_FIXED,
        .node_deleted_ms = at->claim.lost ? NOW_MS : 0,
        .cluster_uuid = at->claim.cluster != 0 ? UUID : NULL,
        .version = blueprint_at(world, node)->version,
        .owner = at->claim.owner != 0 ? OWNER_US : OWNER_NONE,
        .bound = at->claim.bound,
        .terminating = at->claim.terminating,
        .created_ms = at->disk.blueprint != NOBODY && !at->pod.started ? 1 : NOW_MS,
    };
    *LIST_ADD(arena, view->claims) = arena_copy(arena, &claim, sizeof(claim));
}

static void add_shard(struct arena *arena, const struct world *world, struct engine *engine, int index,
                      const int *node_of)
{
    const struct model_shard *at = &world->engine.shards[index];
    struct shard shard = {.index = "index", .number = index, .copy_count = at->copy_count, .stores_known = true};
    shard.copies = ARENA_ARRAY(arena, struct copy, at->copy_count);
    for (int i = 0; i < at->copy_count; i++) {
        const struct routing *copy = &at->copies[i];
        shard.copies[i] = (struct copy){copy->node != NOBODY ? node_of[copy->node] : NO_NODE,
                                        copy->target != NOBODY ? node_of[copy->target] : NO_NODE,
                                        (enum copy_state)copy->state, i == 0};
        engine->health.initializing += copy->state == INITIALIZING;
        engine->health.relocating += copy->state == RELOCATING;
        engine->health.unassigned += copy->state == UNASSIGNED;
        engine->health.delayed += copy->delayed;
    }
    EACH_NODE (node) {
        const struct model_node *holder = &world->nodes[node];
        shard.stores_known &= holder->member == 0 || holder->pod.connected;
        if (holder->pod.connected && holder->disk.copies[index] != ABSENT)
            *LIST_ADD(arena, shard.stores) = id_of(NODE_ID, node, holder->member);
    }
    if (engine->asked >= DEPTH_SHARDS)
        *LIST_ADD(arena, engine->shards) = shard;
}

static void add_coordination(struct arena *arena, const struct model_engine *truth, struct engine *engine)
{
    for (int i = 0; i < truth->voters.count; i++) {
        struct node_id id = truth->voters.items[i];
        *LIST_ADD(arena, engine->voters) = id.life != 0 ? id_of(NODE_ID, id.node, id.life) : "{bootstrap-placeholder}-";
    }
    for (int i = 0; i < truth->voting_exclusions.count; i++) {
        struct node_id id = truth->voting_exclusions.items[i];
        *LIST_ADD(arena, engine->voting_excluded) =
            id.life != 0 ? id_of(NODE_ID, id.node, id.life) : node_name(id.node);
    }
}

static struct engine engine_of(struct arena *arena, const struct world *world, enum depth depth)
{
    const struct model_engine *truth = &world->engine;
    struct engine engine = {.asked = depth, .failure = "it knows no master"};
    if (depth == DEPTH_NONE || truth->master == NOBODY)
        return engine;
    engine.answered = engine.uuid_committed = true;
    engine.uuid = UUID;
    engine.recovered = truth->recovered;
    engine.zen1 = truth->zen1;
    engine.minimum_masters[LAYER_PERSISTENT] = truth->minimum_masters;
    engine.explanation.question.index = "index"; /* asked already, and of no help */
    int node_of[MODEL_NODES_MAX];
    EACH_NODE (node) {
        const struct model_node *at = &world->nodes[node];
        node_of[node] = engine.nodes.count;
        if (at->member != 0)
            *LIST_ADD(arena, engine.nodes) =
                (struct node){id_of(NODE_ID, node, at->member), world_pod_name(arena, world, node),
                              id_of(POD_ID, node, at->member_pod)};
    }
    engine.master = node_of[truth->master];
    engine.health.nodes = engine.nodes.count;
    for (int layer = 0; layer < LAYERS; layer++) {
        const struct settings *settings = &truth->settings[layer];
        const char *ours = settings->excluded != 0 ? mask_names(arena, settings->excluded) : NULL;
        engine.enable[layer] = enable_names[settings->enable];
        engine.exclude[layer] = ours;
        const struct metadata *metadata = &truth->metadata[layer];
        engine.metadata.exclude[layer] = metadata->excluded != 0 ? mask_names(arena, metadata->excluded) : NULL;
        engine.metadata.enable[layer] = metadata_enable_text(metadata->enable);
        if (metadata->voter != 0)
            engine.metadata.voter = mask_names(arena, metadata->voter);
        if (settings->excludes_retired)
            engine.exclude[layer] = ours != NULL ? arena_printf(arena, "retired,%s", ours) : "retired";
    }
    add_coordination(arena, truth, &engine);
    for (int shard = 0; truth->recovered && shard < truth->shard_count; shard++)
        add_shard(arena, world, &engine, shard, node_of);
    return engine;
}

struct view view_of(struct arena *arena, const struct world *world, const struct spec *spec, enum depth depth,
                    bool long_after)
{
    struct view view = {
        .now_ms = long_after ? 2 * (int64_t)NOW_MS : NOW_MS, .spec = spec, .unassigned_since_ms = NOW_MS};
    if (world->has_startup)
        view.startup =
            (struct startup){mask_names(arena, world->startup_masters), world->startup_minimum, .suspended = NULL};
    view.engine = engine_of(arena, world, depth);
    add_sets(arena, world, &view);
    EACH_NODE (node) {
        if (world->nodes[node].pod.phase != NO_POD)
            add_pod(arena, world, &view, node);
        if (world->nodes[node].claim.exists)
            add_claim(arena, world, &view, node);
    }
    return view;
}
