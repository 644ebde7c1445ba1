/* A side's operator. It plans from the world as it is, but from an old view of the other resource, and its steps take
 * effect over the next ticks, while the world goes on. */
#include "budget/facts/move.h"
#include "budget/tasks/lineage.h"
#include "crd/names.h"
#include "crd/read.h"
#include "operator/reconcile/state/journal_json.h"
#include "tests/sim/moves/moves.h"

#include <stdio.h>

static struct side *other_of(const struct side *side)
{
    return &world.sides[side == &world.sides[SOURCE]];
}

static const char *key_of(struct arena *arena, const struct side *side)
{
    return CONCAT(arena, side->namespace, "/", side->manifest.name);
}

static json_t *group_of(const struct manifest *manifest, const char *name, int count, json_t *roles)
{
    json_t *config = json_pack("{so si}", "node.roles", roles, "node.attr.edits", manifest->edits);
    if (world.mode != MODE_CLUSTER_REF)
        json_object_set_new(config, "cluster.name", json_string(world.sides[SOURCE].manifest.name));
    return json_pack("{ss si so}", "name", name, "count", count, "config", config);
}

static json_t *join_of(const struct side *side)
{
    const struct side *source = other_of(side);
    if (side == &world.sides[SOURCE])
        return NULL;
    if (world.mode == MODE_CLUSTER_REF)
        return json_pack("{s{ss ss}}", "clusterRef", "name", source->manifest.name, "namespace", source->namespace);
    return json_pack("{s[s] ss sb}", "seeds", "seed", "secretName", "seed", "keepOrdinals",
                     side->manifest.keeps_ordinals);
}

/* An edit changes the resourceVersion, so a plan whose journal has yet to be written fails. */
void drover_apply_manifest(struct side *side)
{
    const struct manifest *manifest = &side->manifest;
    json_t *groups = json_pack("[o]", group_of(manifest, "d", manifest->data,
                                               json_pack("[ss*]", "data", manifest->masters == 0 ? "master" : NULL)));
    if (manifest->masters > 0)
        json_array_append_new(groups, group_of(manifest, "m", manifest->masters, json_pack("[s]", "master")));
    const char *consent = world.mode == MODE_CLUSTER_REF ? key_of(&world.arena, other_of(side)) : MOVE_EXTERNAL;
    json_t *resource = json_pack(
        "{s{ss ss s{ss*}} s{ss so so* s{} ss* s{s{si si}} s{s{ss s{ss}}}}}", "metadata", "name", manifest->name,
        "namespace", side->namespace, "annotations", ANNOTATION_MOVE_TO, manifest->has_consent ? consent : NULL, "spec",
        "version", "8.19.0", "nodeSets", groups, "join", join_of(side), "podDisruptionBudget",
        "volumeClaimDeletePolicy", manifest->deletes_claims ? "DeleteOnScaledownAndClusterDeletion" : NULL,
        "updateStrategy", "changeBudget", "maxSurge", manifest->max_surge, "maxUnavailable", manifest->max_unavailable,
        "backup", "repository", "type", "s3", "settings", "bucket", "b");
    drover_crash(side, 0);
    spec_free(side->spec);
    side->spec = spec_read(resource);
    json_decref(resource);
    if (!side->spec->valid)
        violate("the simulator's manifest is invalid: %s: %s", side->spec->findings.items[0].path,
                side->spec->findings.items[0].message);
    lineage_apply(side->spec, &side->journal);
    side->exists = true;
    side->phase = PHASE_APPLYING;
    side->status = MESSAGE_NONE;
}

void drover_delete_resource(struct side *side)
{
    drover_crash(side, 0);
    side->exists = side->is_forwarded = false;
    side->journal = (struct journal){0};
    side->sets.count = side->configs.count = 0;
    side->startup = (struct startup){0};
    EACH (pod, side->pods)
        kubernetes_stop_pod(pod);
    EACH (claim, side->claims)
        claim->claim.terminating |= claim->claim.owner == OWNER_US;
}

void drover_crash(struct side *side, int64_t for_ms)
{
    side->next_step = side->plan.steps.count = 0;
    side->next_pass_ms = 0;
    side->down_until_ms = world.now_ms + for_ms > side->down_until_ms ? world.now_ms + for_ms : side->down_until_ms;
}

static struct other_side as_seen_by_other(const struct side *side)
{
    const struct journal *journal = &side->journal;
    if (!side->exists)
        return (struct other_side){.known = true};
    struct other_side seen = {.known = true,
                              .exists = true,
                              .names_us = side->manifest.has_consent || side->spec->join != NULL,
                              .state = journal->move.state,
                              .round = journal->move.round,
                              .pods = journal->move.pods,
                              .uuid = journal->uuid,
                              .cluster_name = journal->offered_name,
                              .origin = journal->origin,
                              .version = journal->started,
                              .security = journal->security,
                              .has_backup = true,
                              .http_tls = true};
    EACH (member, journal->members) {
        if (seen.state != MOVE_NONE && !text_is_empty(member->id) &&
            removal_find(&journal->removals, member->name) == NULL)
            *LIST_ADD(&world.arena, seen.members) = (struct outside_node){member->id, .name = member->name};
    }
    return seen;
}

static struct view view_of(struct arena *arena, struct side *side)
{
    struct view view = {.now_ms = world.now_ms,
                        .spec = side->spec,
                        .journal = side->journal,
                        .startup = side->startup,
                        .engine_write_may_land = world.now_ms < side->landed_by_ms,
                        .was_ready = side->phase == PHASE_READY};
    EACH (set, side->sets)
        *LIST_ADD(arena, view.sets) = set;
    EACH (pod, side->pods) {
        *LIST_ADD(arena, view.pods) = &pod->pod;
        if (find_model_set(side, pod->pod.set) == NULL && side->journal.counter == 0) {
            view.failure = "a pod's set was deleted";
            view.failure_kind = FAILURE_NAME_IN_USE;
        }
    }
    EACH (claim, side->claims)
        *LIST_ADD(arena, view.claims) = &claim->claim;
    EACH (config, side->configs)
        *LIST_ADD(arena, view.set_objects) = config;
    const char *other = move_other(side->spec, &side->journal);
    if (other != NULL && !text_equal(other, MOVE_EXTERNAL))
        view.other = other_of(side)->history[other_of(side)->seen_tick % HISTORY];
    view.other.is_forwarded = side->is_forwarded;
    return view;
}

static bool has_node_with_master(const struct side *side)
{
    EACH (pod, side->pods) {
        if (pod->pod.running && engine_reaches_master(pod->node))
            return true;
    }
    return false;
}

static bool may_ask_other_side(const struct side *side, const struct view *view)
{
    bool has_way = move_is_agreed(&view->other) || (world.mode != MODE_CLUSTER_REF && side == &world.sides[TARGET]);
    return has_way && move_expects_outside_nodes(side->spec, &side->journal) &&
           side->journal.move.state != MOVE_ARRIVED && world.now_ms >= world.link_broken_until_ms;
}

static struct engine read_engine(struct arena *arena, const struct side *side, const struct view *view,
                                 const struct plan *plan)
{
    bool has_own = has_node_with_master(side);
    if (!has_own && !(may_ask_other_side(side, view) && has_node_with_master(other_of(side))))
        return (struct engine){.asked = plan->need, .failure = "it knows no master"};
    if (!move_expects_outside_nodes(side->spec, &side->journal) && &world.sides[world.nodes[world.master].side] != side)
        return (struct engine){.asked = plan->need, .failure = "its master is no pod of this cluster"};
    struct engine engine = engine_read(arena, plan->need, plan->question);
    engine.through_other_side = !has_own;
    return engine;
}

static void decide(struct side *side)
{
    arena_free(&side->plan_arena);
    struct arena *arena = &side->plan_arena;
    struct view view = view_of(arena, side);
    /* The operator knows beforehand how deeply the last plan looked. */
    enum depth usual = side->plan.used;
    while ((side->plan = plan_next(arena, &view)).need != DEPTH_NONE) {
        side->plan.need = side->plan.need == DEPTH_MEMBERS && usual == DEPTH_SHARDS ? usual : side->plan.need;
        view.engine = read_engine(arena, side, &view, &side->plan);
    }
    if (world.tracing && !text_equal(side->message, side->plan.message))
        trace("%s says: %s", side->namespace, side->plan.message);
    snprintf(side->message, sizeof(side->message), "%s", side->plan.message);
    side->phase = side->plan.phase;
    side->status = side->plan.status.kind;
    side->advises_surge = false;
    EACH (hint, side->plan.hints)
        side->advises_surge |= hint->kind == HINT_RAISE_SURGE;
    side->next_step = 0;
    side->next_pass_ms = side->plan.steps.count > 0 ? 0 : world.now_ms + (1 + below(4)) * SECOND_MS;
    check_plan(side, &side->plan);
}

/* The journal goes through its stored form. */
static void record(struct side *side)
{
    struct error err;
    uint64_t inputs = lineage_inputs(&side->journal);
    json_t *stored = journal_write(&side->plan.journal);
    if (journal_read(&world.arena, stored, &side->journal, &err) != 0)
        violate("%s", err.message);
    if (world.tracing)
        trace("%s records %s", side->namespace, json_print(&side->plan_arena, json_object_get(stored, "move")));
    json_decref(stored);
    if (lineage_inputs(&side->journal) != inputs)
        lineage_apply(side->spec, &side->journal);
}

static void write_claim(struct side *side, const struct step *step)
{
    EACH (model, side->claims) {
        struct claim *claim = &model->claim;
        if (!text_equal(claim->name, step->name))
            continue;
        claim->terminating |= step->kind == STEP_DELETE_CLAIM;
        if (step->kind == STEP_MARK_CLAIM)
            claim->owner = side->spec->keep_claims ? OWNER_NONE : OWNER_US;
        if (step->text != NULL) {
            claim->cluster_uuid = keep(step->text);
            claim->version = step->version;
        }
    }
}

static void write_config(struct side *side, const char *name, const struct step *step)
{
    for (int i = side->configs.count; i-- > 0;) {
        if (text_equal(side->configs.items[i].name, name))
            DROP(side->configs, &side->configs.items[i]);
    }
    if (step->kind == STEP_WRITE_CONFIG)
        *LIST_ADD(&world.arena, side->configs) = (struct set_object){
            name, keep(step->name), .revision = step->group->revision, .seeds_hash = side->spec->lineage.seeds_hash};
}

static void write_object(struct side *side, const struct step *step)
{
    const struct startup *startup = &step->startup;
    struct set *set = find_model_set(side, step->name);
    if (step->kind == STEP_RECORD)
        record(side);
    else if (step->kind == STEP_WRITE_STARTUP)
        side->startup =
            (struct startup){keep(startup->initial_masters), 0, "", keep(startup->cluster_name), keep(startup->origin)};
    else if (step->kind == STEP_WRITE_SET || step->kind == STEP_SCALE || step->kind == STEP_SCALE_DOWN)
        kubernetes_write_set(side, step);
    else if (step->kind == STEP_DELETE_SET)
        DROP(side->sets, set);
    else if (step->kind == STEP_DELETE_POD && find_model_pod(side, step->name) != NULL)
        kubernetes_stop_pod(find_model_pod(side, step->name));
    else if (step->kind == STEP_MARK_CLAIM || step->kind == STEP_DELETE_CLAIM)
        write_claim(side, step);
    else if (step->kind == STEP_WRITE_CONFIG)
        write_config(side, name_of_config(&world.arena, step->name, step->group->revision), step);
    else if (step->kind == STEP_DELETE_SECRET)
        write_config(side, step->name, step);
}

/* Returns false if the pass fails. A write that seems to have failed may still land. */
static bool write_to_engine(struct side *side, const struct step *step)
{
    bool can_reach = has_node_with_master(side) ||
                     (world.now_ms >= world.link_broken_until_ms && has_node_with_master(other_of(side)));
    if (!can_reach)
        return false;
    if (world.late_ms == 0 && chance(world.fault_rate)) {
        world.late_step =
            (struct step){step->kind, keep(step->name), keep(step->text), keep(step->metadata), .layer = step->layer};
        world.late_ms = world.now_ms + (1 + below(30)) * SECOND_MS;

        trace("that write is late");
        return false;
    }
    engine_write(step);
    return true;
}

static void fail_pass(struct side *side)
{
    drover_crash(side, 0);
    side->landed_by_ms = world.now_ms + 40 * SECOND_MS;
}

static void act(struct side *side)
{
    while (side->next_step < side->plan.steps.count && chance(850)) {
        const struct step *step = &side->plan.steps.items[side->next_step++];
        if (step->kind > STEP_WARNING)
            trace("%s does step %d: %s %s %s replicas %d", side->namespace, step->kind, text_or(step->name, ""),
                  text_or(step->text, ""), text_or(step->metadata, ""), step->replicas);
        if (!step_writes_to_engine(step->kind))
            write_object(side, step);
        else if (!write_to_engine(side, step))
            fail_pass(side);
    }
}

void drover_tick(struct side *side)
{
    int64_t tick = world.now_ms / SECOND_MS;
    if (side->exists && side->has_operator && world.now_ms >= side->down_until_ms) {
        side->is_forwarded = side->spec->lineage.source != NULL && chance(800);
        if (side->next_step == side->plan.steps.count && world.now_ms >= side->next_pass_ms)
            decide(side);
        act(side);
    }
    if (world.mode != MODE_CLUSTER_REF)
        return;
    side->history[tick % HISTORY] = as_seen_by_other(side);
    if (tick - side->seen_tick >= HISTORY - 1 || chance(400))
        side->seen_tick = tick;
}
