/* One seed: a cluster, its move, and the edits and faults that fall into it. Then the faults stop, the user does what
 * the status says, and the move has to end. */
#include "crd/names.h"
#include "tests/sim/moves/moves.h"

enum { CALM_TICKS_MAX = 4000, ADVICE_TICKS = 600, QUIET_TICKS = 45 };

static struct side *const source = &world.sides[SOURCE];
static struct side *const target = &world.sides[TARGET];
static bool shuts_down_only_at_the_end;

/* The user scales the chart's StatefulSet down when the status says that its highest pod may be shut down. */
static void shut_down_outside_nodes(void)
{
    bool all_may_go = target->status == STATUS_ALL_RELEASED;
    if (world.mode != MODE_HELM || !target->exists || !chance(100) || (shuts_down_only_at_the_end && !all_may_go))
        return;
    EACH (set, source->sets) {
        if (set->replicas == 0)
            continue;
        struct model_claim *claim = find_model_claim(source, name_of_pod(&world.arena, set->name, set->replicas - 1));
        const struct outside_node *node = journal_outside_node(&target->journal, world.nodes[claim->node].id);
        if (node != NULL && node->state == OUTSIDE_RELEASED && engine_reaches_master(claim->node)) {
            trace("the user shuts %s down", node->name);
            set->replicas--;
        }
    }
}

static void tick(void)
{
    world.now_ms += SECOND_MS;
    if (world.late_ms != 0 && world.now_ms >= world.late_ms) {
        trace("the late write lands");
        if (world.master != NOBODY)
            engine_write(&world.late_step);
        world.late_ms = 0;
    }
    for (int side = 0; side < SIDES; side++) {
        kubernetes_tick(&world.sides[side]);
        drover_tick(&world.sides[side]);
    }
    if (world.voters != 0)
        engine_tick();
    shut_down_outside_nodes();
    check_world();
}

static struct manifest random_layout(struct manifest manifest)
{
    manifest.masters = chance(500) ? 0 : 1 + 2 * chance(700);
    manifest.data = 2 + below(3);
    return manifest;
}

static void choose_manifests(void)
{
    struct manifest manifest = random_layout((struct manifest){.name = "a"});
    manifest.max_surge = below(4) - 1;
    manifest.keeps_ordinals = world.mode != MODE_CLUSTER_REF && chance(200);
    bool goes_first = manifest.max_surge == 0 || manifest.keeps_ordinals;
    manifest.max_unavailable = goes_first ? 1 : below(3);
    manifest.deletes_claims = chance(300);
    if (goes_first) {
        manifest.masters = 3 * (manifest.masters > 0);
        manifest.data = 3 + below(2);
    }
    source->manifest = target->manifest = manifest;
    source->manifest.keeps_ordinals = false;
    if (!goes_first && chance(500))
        target->manifest = random_layout(manifest);
    target->manifest.name = chance(300) && !manifest.keeps_ordinals ? "b" : "a";
    shuts_down_only_at_the_end = manifest.max_surge < 0 && !goes_first && chance(500);
}

/* The source's own Drover creates it, and the engine bootstraps once it has its masters. */
static void create_source(void)
{
    source->has_operator = target->has_operator = true;
    drover_apply_manifest(source);
    for (int ticks = 0; source->phase != PHASE_READY && world.violation == NULL; ticks++) {
        tick();
        uint64_t masters = 0;
        for (int node = 0; node < world.node_count; node++)
            masters |= is_master(world.nodes[node].roles) ? BIT_OF(node) : 0;
        if (world.voters == 0 && masters != 0 && __builtin_popcountll(masters) == source->journal.initial_masters.count)
            world.voters = masters;
        if (ticks == CALM_TICKS_MAX)
            violate("the source was not created: %s", source->message);
    }
    world.settings.exclude[LAYER_PERSISTENT] = "the-users";
    world.settings.exclude[LAYER_TRANSIENT] = chance(100) ? "the-users" : NULL;
    for (int shards = 2 + below(3); shards > 0; shards--)
        engine_add_shard(1 + chance(600));
    source->has_operator = world.mode != MODE_HELM;
    if (world.mode == MODE_HELM)
        source->journal = (struct journal){0};
}

/* With two Drovers that cannot see each other, the side that is to give up is told first. */
static void set_consent(bool has_consent)
{
    trace("the user %s consent", has_consent ? "gives" : "withdraws");
    source->manifest.has_consent = has_consent;
    target->manifest.has_consent = world.mode == MODE_EXTERNAL && !has_consent;
    for (int side = 0; side < SIDES; side++) {
        if (world.sides[side].exists)
            drover_apply_manifest(&world.sides[side]);
    }
}

/* The status tells the user to give a source its annotation again. */
static void apply_again(struct side *side)
{
    trace("the user applies %s again", side->namespace);
    if (side == source && !source->manifest.has_consent)
        set_consent(true);
    drover_apply_manifest(side);
}

static void edit(struct side *side)
{
    struct manifest *manifest = &side->manifest;
    if (!side->exists || !side->has_operator || manifest->max_surge == 0 || target->manifest.keeps_ordinals ||
        shuts_down_only_at_the_end)
        return;
    if (chance(500))
        manifest->edits++;
    else
        manifest->data = 2 + below(3);
    trace("the user edits %s: %d data nodes, edit %d", side->namespace, manifest->data, manifest->edits);
    drover_apply_manifest(side);
}

static void strike(struct side *side)
{
    struct model_pod *pod = side->pods.count > 0 ? &side->pods.items[below(side->pods.count)] : NULL;
    int kind = below(100);
    world.faults++;
    world.had_fault |= kind < 55;
    trace("fault %d strikes %s, pod %s", kind, side->namespace, pod != NULL ? pod->pod.name : "none");
    if (kind < 20 && pod != NULL)
        kubernetes_crash_pod(pod, (int64_t)below(chance(300) ? 400 : 20) * SECOND_MS);
    else if (kind < 35 && pod != NULL)
        kubernetes_stop_pod(pod);
    else if (kind >= 35 && kind < 50)
        world.link_broken_until_ms = world.now_ms + (int64_t)below(chance(300) ? 200 : 30) * SECOND_MS;
    else if (kind >= 50 && kind < 55)
        side->has_broken_image = side == target && !side->has_broken_image;
    else if (kind >= 55 && kind < 70)
        drover_crash(side, (int64_t)below(40) * SECOND_MS);
    else if (kind >= 70 && kind < 82 && world.mode != MODE_HELM && target->journal.counter > 0 &&
             (source->journal.counter > 0 || !source->exists))
        set_consent(!source->manifest.has_consent);
    else if (kind >= 82 && kind < 90)
        edit(side);
    else if (kind >= 90 && kind < 94 && world.shard_count < SHARDS_MAX)
        engine_add_shard(1 + chance(500));
    else if (kind >= 94 && !side->exists)
        apply_again(side);
    else if (kind >= 94 && move_is_under_way(&side->journal.move)) {
        trace("the user deletes %s", side->namespace);
        world.had_deletion = world.had_fault = true;
        drover_delete_resource(side);
    }
}

static void follow_advice(int ticks)
{
    for (struct side *side = world.sides; side < world.sides + SIDES; side++) {
        if (!side->exists && ticks == 0)
            apply_again(side);
        /* A late write can lift the exclusion of a pod that is stopping. Its claim then stays, with a shard on it. */
        if (side->status == BLOCKER_NO_PRIMARY && side->journal.move.state == MOVE_GIVING && ticks == ADVICE_TICKS)
            set_consent(side == target);
        if ((side->status == BLOCKER_NO_PRIMARY || side->status == BLOCKER_MOVE_RED) && world.mode == MODE_HELM &&
            ticks == ADVICE_TICKS) {
            trace("the user brings the chart's nodes back");
            EACH (set, source->sets)
                set->replicas =
                    is_master(set->roles) && source->manifest.masters > 0 ? set->replicas : source->manifest.data;
        }
        /* A side with fewer pods than the other may leave the shards no room until the budget is raised. */
        if (side->advises_surge && side->status == BLOCKER_HAS_SHARDS && side->journal.move.state == MOVE_TAKING &&
            ticks % ADVICE_TICKS == ADVICE_TICKS - 1) {
            trace("the user raises maxSurge");
            world.raised_surge = true;
            side->manifest.max_surge++;
            drover_apply_manifest(side);
        }
    }
    if (world.mode == MODE_EXTERNAL && source->journal.move.state == MOVE_LEFT && !source->manifest.has_consent)
        set_consent(true);
    if (world.mode == MODE_EXTERNAL && target->journal.move.state == MOVE_LEFT && source->manifest.has_consent &&
        source->journal.move.state != MOVE_NONE && source->journal.move.state != MOVE_ARRIVED) {
        drover_delete_resource(target);
        apply_again(target);
    }
    if (source->status == BLOCKER_RECALL_EXTERNAL &&
        (target->status == INVALID_NOTHING_TO_MOVE || target->status == STATUS_MOVED))

        world.settings.metadata.move = NULL;
    if ((source->status == INVALID_NOTHING_TO_MOVE || target->status == BLOCKER_CONSENT_LOST) &&
        !source->manifest.has_consent)
        set_consent(true);
}

void user_play(void)
{
    source->namespace = "source";
    target->namespace = "target";
    world.master = NOBODY;
    world.mode = chance(500) ? MODE_CLUSTER_REF : (enum mode)below(MODES);
    choose_manifests();
    create_source();
    trace("mode %d, surge %d, unavailable %d, keeps ordinals %d, %d+%d to %d+%d", world.mode,
          target->manifest.max_surge, target->manifest.max_unavailable, target->manifest.keeps_ordinals,
          source->manifest.masters, source->manifest.data, target->manifest.masters, target->manifest.data);
    set_consent(true);
    for (int ticks = 0;
         ticks < 10 || (world.mode == MODE_EXTERNAL && source->journal.move.state != MOVE_GIVING && ticks < 100);
         ticks++)
        tick();
    drover_apply_manifest(target);

    world.fault_rate = chance(150) ? 0 : 5 + below(60);
    for (int ticks = 30 + below(300); ticks > 0 && world.violation == NULL; ticks--) {
        if (chance(world.fault_rate))
            strike(&world.sides[below(SIDES)]);
        tick();
    }
    trace("the faults stop");
    world.fault_rate = 0;
    target->has_broken_image = false;
    const char *missing = NULL;
    for (int ticks = 0, quiet = 0; quiet < QUIET_TICKS && world.violation == NULL; ticks++) {
        follow_advice(ticks);
        tick();
        missing = check_end();
        quiet = missing == NULL ? quiet + 1 : 0;
        if (ticks >= CALM_TICKS_MAX && missing != NULL)
            violate("Progress: %s. The source says: %s. The target says: %s", missing, source->message,
                    target->message);
    }
}
