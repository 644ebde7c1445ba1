/* The user reads the status of a cluster that is blocked, and does what it says. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <string.h>

static bool says(const char *words)
{
    return strstr(user_message(), words) != NULL;
}

static struct desired_spec corrected(struct desired_spec desired)
{
    for (struct desired_group *group = desired.groups; group < desired.groups + desired.group_count; group++) {
        group->flaw = FLAW_NONE;
        group->scale_min = group->scale_max = 0;
        if (group->storage.class == CLASS_MISSPELT)
            group->storage.class = CLASS_STANDARD;
        group->count += says(arena_printf(&sim.arena, "add a pod to group %s", group->name));
        group->count += says(arena_printf(&sim.arena, "such as a pod in group %s,", group->name));
        if (says("cannot grow") && group->storage.extra == SIZE_TOO_LARGE)
            group->storage.extra = (uint8_t)sim_between(0, 4);
    }
    desired.version.patch = 0;
    desired.paused = desired.hibernate = false;
    desired.suspended[0] = '\0';
    return desired;
}

/* A set that was left to drain with a broken or old template serves its group again, so that it gets a new one. */
static void put_back_broken_groups(struct desired_spec *desired)
{
    EACH_SET (set) {
        const struct model_set *at = &sim.world.sets[set];
        const char *name = catalog.sets[set].group;
        struct desired_group *group = (struct desired_group *)desired_group(desired, name);
        bool hides = catalog.blueprints[at->spec.blueprint].hides_data_role;
        bool reveals = hides && says("no such role") && says(catalog.sets[set].name);
        if (at->spec.replicas == 0 ||
            !(reveals || says(group != NULL ? arena_printf(&sim.arena, "volumes of %s again", catalog.sets[set].name)
                                            : arena_printf(&sim.arena, "put group %s back", name))))
            continue;
        bool keeps_grown_size =
            group != NULL && (group->size_max > 0 || group->had_size_max) && group->storage.extra == at->storage.extra;
        group = group != NULL ? group : &desired->groups[desired->group_count++];
        *group =
            (struct desired_group){.count = at->spec.replicas,
                                   .first = at->spec.first,
                                   .roles = catalog.blueprints[at->spec.blueprint].roles | (reveals ? ROLE_DATA : 0),
                                   .hides_data_role = hides,
                                   .had_size_max = keeps_grown_size,
                                   .mark = 100 + catalog.desired_count,
                                   .storage = at->storage};
        snprintf(group->name, sizeof(group->name), "%s", name);
        desired->max_unavailable += desired->max_unavailable == 0;
    }
}

static void add_node_like(struct desired_spec *desired, unsigned roles)
{
    for (struct desired_group *group = desired->groups; group < desired->groups + desired->group_count; group++) {
        if ((group->roles & roles) != 0) {
            group->count += roles == ROLE_MASTER ? 2 : 1;
            return;
        }
    }
}

/* Its only copy is on a pod that is too old to join, and whose data would not outlive an upgrade, or on the claim of a
 * removed pod. */
static bool is_marooned(int shard)
{
    EACH_NODE (node) {
        const struct model_node *at = &sim.world.nodes[node];
        if ((at->pod.ephemeral || !is_placed(&sim.world, node)) && at->member == 0 && at->disk.copies[shard] == WHOLE &&
            (says(arena_printf(&sim.arena, "index-%d has no primary", shard)) ||
             (sim.world.engine.master != NOBODY &&
              says(arena_printf(&sim.arena, "%s is not restarted on its new template", node_name(node))))))
            return true;
    }
    return false;
}

static bool holds_a_copy(int node)
{
    for (int shard = 0; shard < sim.world.engine.shard_count; shard++) {
        if (sim.world.engine.shards[shard].copy_count > 0 && sim.world.nodes[node].disk.copies[shard] == WHOLE)
            return true;
    }
    return false;
}

void user_removes_blockers(int tries)
{
    struct desired_spec sound = corrected(*world_desired(&sim.world));
    if (says("before you delete the pod") && tries > 2)
        sim_cut_short("the user has deleted the claim of a pod that cannot start");
    for (int shard = 0; shard < sim.world.engine.shard_count; shard++) {
        if (sim.world.engine.shards[shard].copy_count == 0)
            continue;
        if (sim.world.engine.shards[shard].copy_count > desired_count(&sound, ROLES_HOLDING_SHARDS) ||
            is_marooned(shard) || is_lost_by_user(&sim.world, shard)) {
            sim_trace("USER: delete shard %d", shard);
            engine_delete_shard(&sim.world, shard);
        }
    }
    sim.world.engine.shards[0].pin = NOBODY;
    if (says("maxSurge") && !says("Correct the edit"))
        sound.max_surge = NO_LIMIT;
    sound.skips_upgrade_snapshot |= says("beforeUpgrade");
    if (says("higher maxUnavailable")) {
        sound.waives_all = sound.max_unavailable == NO_LIMIT;
        sound.max_unavailable = NO_LIMIT;
    }
    sound.max_unavailable += says("maxUnavailable is 0");
    if (says("Add masters first") || says("Add a master until"))
        add_node_like(&sound, ROLE_MASTER);
    if (says("Add a data node first, or"))
        add_node_like(&sound, ROLES_HOLDING_SHARDS);
    if (says("any that are left from the old one") && sim.world.masters_lost)
        nature_apply((struct move){.kind = &fault_masters_lost});
    if ((says("rebootstrap=") || says("manual on a lost cluster")) && sim.world.masters_lost)
        sound.rebootstrap = sim.world.engine.cluster;
    EACH_NODE (node) {
        struct model_node *at = &sim.world.nodes[node];
        if (at->pod.phase != NO_POD &&
            says(arena_printf(&sim.arena, "%s may hold the cluster that was given up. To discard that data, delete",
                              mirror_pod_name(node)))) {
            at->claim.terminating = at->claim.exists;
            nature_apply((struct move){.kind = &fault_evict, .subject = node});
        }
        if (says(arena_printf(&sim.arena, "so that %s can be added", node_name(node))) && at->claim.exists) {
            at->claim.terminating = true;
            nature_changed(true);
        }
        if (at->claim.lost && says(arena_printf(&sim.arena, "%s is rebuilt only once", node_name(node))))
            at->claim.terminating = at->pod.terminating = true;
        bool holds_nothing = at->disk.cluster == 0 || sim.world.masters_lost;
        holds_nothing |=
            at->pod.ephemeral && at->member == 0 && !holds_a_copy(node) && sim.world.engine.master != NOBODY;
        if (holds_nothing && at->pod.phase != NO_POD &&
            (says(arena_printf(&sim.arena, "The claim of %s has been deleted", node_name(node))) ||
             says(arena_printf(&sim.arena, "%s is not restarted on its new template", node_name(node)))))
            nature_apply((struct move){.kind = &fault_evict, .subject = node});
        if (says("so that they read it again") && at->pod.phase == POD_RUNNING &&
            has_role(&sim.world, node, ROLE_MASTER))
            nature_apply((struct move){.kind = &fault_evict, .subject = node});
        if (says("disk_threshold") && sim.world.nodes[node].disk.full)
            nature_apply((struct move){.kind = &fault_disk_freed, .subject = node});
        if (says(arena_printf(&sim.arena, "`drover replace %s`", node_name(node))))
            user_names_claim(&sound, node);
    }
    put_back_broken_groups(&sound);
    if (desired_count(&sound, ROLE_MASTER) == 0)
        sound.groups[sound.group_count++] = (struct desired_group){.name = "z", .count = 1, .roles = ROLE_MASTER};
    if (sim.world.engine.cluster != 0 && says("StorageClass standrad does not exist, create it")) {
        sim_trace("USER: create the storage class");
        /* The model schedules a pod only as it is created. */
        EACH_NODE (node)
            sim.world.nodes[node].pod.terminating |=
                sim.world.nodes[node].pod.phase != NO_POD && lacks_class(&sim.world, node);
        sim.world.misspelt_class_exists = true;
    }
    if (sim.world.engine.cluster == 0 && (says("knows no master") || says("standrad") || tries > 1) &&
        says("delete the resource"))
        user_delete();
    user_apply(&sound);
}
