/* The rules that bind a write to a StatefulSet or a Deployment, or to its config. */
#include "tests/sim/model/check.h"

static int upgrade_rank(unsigned roles)
{
    if ((roles & ROLE_MASTER) != 0)
        return 4;
    if ((roles & (ROLE_DATA | ROLE_DATA_HOT)) != 0)
        return 2;
    return (roles & ROLE_DATA_WARM) != 0 ? 1 : 3;
}

static void check_version_order(const struct world *world, int set, const struct blueprint *next)
{
    EACH_NODE (node) {
        const struct blueprint *has = world->nodes[node].pod.terminating
                                          ? &catalog.blueprints[world->sets[catalog.nodes[node].set].spec.blueprint]
                                          : blueprint_at(world, node);
        if (catalog.nodes[node].set != set && is_placed(world, node) && is_desired(world, node) &&
            upgrade_rank(group_at(world, node)->roles) < upgrade_rank(next->roles) &&
            version_compare(has->version, next->version) < 0)
            violate("Versions: %s gets %s before %s has it", catalog.sets[set].name, version_format(next->version).text,
                    node_name(node));
    }
}

/* With maxUnavailable at 0 a set with working outdated pods gets a successor, and a bad setting shows only in a crash.
 */
static bool may_seem_to_work(const struct world *world, int set)
{
    EACH_NODE (node) {
        if (catalog.nodes[node].set == set && blueprint_at(world, node)->flaw == FLAW_SETTING &&
            !runs_desired(world, node) && world->nodes[node].pod.phase == POD_PENDING)
            return world_desired(world)->max_unavailable == 0;
    }
    return false;
}

/* On version 6, two pods that got the master role on empty disks could elect each other, so they need a successor. */
static bool would_be_empty_masters(const struct world *world, int set)
{
    int empty = 0;
    EACH_NODE (node)
        empty += catalog.nodes[node].set == set && is_placed(world, node) && runs_zen1(world, node) &&
                 !has_role(world, node, ROLE_MASTER) && (group_at(world, node)->roles & ROLE_MASTER) != 0 &&
                 world->nodes[node].disk.cluster == 0;
    return empty > 1;
}

/* One ordinal at a time, so that each is checked with the earlier ones done. */
static void check_range(struct world *world, const struct circumstances *when, int set, struct set_spec spec)
{
    struct set_spec *range = &world->sets[set].spec;
    EACH_NODE (node) {
        if (catalog.nodes[node].set == set && in_range(range, node) && !in_range(&spec, node) &&
            is_desired(world, node) && !may_seem_to_work(world, set) && !would_be_empty_masters(world, set))
            violate("Quiet: %s is removed although it is wanted", node_name(node));
    }
    while (range->replicas > 0 && range->first + range->replicas > spec.first + spec.replicas) {
        check_removal(world, when, catalog_node(set, range->first + range->replicas - 1));
        range->replicas--;
    }
    while (range->replicas > 0 && range->first < spec.first) {
        check_removal(world, when, catalog_node(set, range->first));
        range->first++;
        range->replicas--;
    }
    range->first = range->replicas > 0 ? range->first : spec.first;
    while (range->replicas < spec.replicas) {
        bool below = range->first > spec.first;
        range->first -= below;
        range->replicas++;
        check_addition(world, catalog_node(set, below ? range->first : range->first + range->replicas - 1));
    }
}

/* Whatever is outdated at or above the partition is as good as stopped, and whatever is below it would come back on
 * the current revision. */
static void check_partition(const struct world *world, const struct circumstances *when, int index, struct set_spec was,
                            int partition)
{
    const struct model_set *set = &world->sets[index];
    int opened = 0;
    EACH_NODE (node) {
        const struct model_pod *pod = &world->nodes[node].pod;
        int place = catalog.nodes[node].ordinal - set->spec.first;
        if (catalog.nodes[node].set != index || !is_placed(world, node) || pod->phase == NO_POD || pod->terminating)
            continue;
        if (place < partition && pod->blueprint != set->current && set->current != set->spec.blueprint)
            violate("Versions: %s would come back on a template that it does not run", node_name(node));
        if (place < partition || pod->blueprint == set->spec.blueprint ||
            (was.rolling && place >= was.partition && was.blueprint == set->spec.blueprint))
            continue;
        if (++opened > 1)
            violate("Budget: the partition of %s falls by several pods at once", catalog.sets[index].name);
        check_restart(world, when, node);
    }
}

static void check_template(const struct world *world, int set, const struct blueprint *next, bool is_new)
{
    const struct model_set *was = &world->sets[set];
    if (!is_new && next == &catalog.blueprints[was->spec.blueprint])
        return;
    if (next->flaw == FLAW_REFUSED)
        violate("Progress: %s gets a template whose pods are refused", catalog.sets[set].name);
    if (!is_new && drops_role(catalog.blueprints[was->spec.blueprint].roles, next->roles))
        violate("Data: %s loses a role in place", catalog.sets[set].name);
    if (!world_desired(world)->waives_all &&
        (!is_new ? version_compare(catalog.blueprints[was->spec.blueprint].version, next->version) < 0
                 : (next->roles & ROLE_MASTER) != 0))
        check_version_order(world, set, next);
}

void drover_creates_set(struct world *world, int set, struct set_spec spec, struct storage storage, bool outmoded)
{
    struct model_set *at = &world->sets[set];
    if (at->away && !at->saved_was_deleted &&
        (spec.blueprint != at->spec.blueprint || spec.first != at->spec.first || spec.replicas != at->spec.replicas ||
         spec.rolling))
        violate("Versions: %s comes back changed", catalog.sets[set].name);
    bool returns = at->away;
    EACH_NODE (node) {
        if (catalog.nodes[node].set != set || !in_range(&spec, node) || world->nodes[node].disk.cluster == 0)
            continue;
        returns = true;
        /* A set that is to serve its group is judged by its claims. One that drains makes new ones from its template.
         */
        storage.class = at->away || outmoded || !world->nodes[node].claim.exists
                            ? storage.class
                            : world->nodes[node].claim.request.class;
    }
    world_create_set(world, set, spec.blueprint, storage);
    at->outmoded = outmoded;
    at->is_new = !returns;
    /* Pods that were there before are not checked as additions. */
    world_write_set(world, set, returns ? spec : (struct set_spec){.blueprint = spec.blueprint});
}

static void check_sleep(const struct world *world, int set, struct set_spec spec)
{
    const struct set_spec *was = &world->sets[set].spec;
    if (spec.blueprint != was->blueprint)
        violate("Progress: %s gets a template before the cluster has woken", catalog.sets[set].name);
    EACH_NODE (node) {
        const struct model_set *own = &world->sets[catalog.nodes[node].set];
        if (spec.replicas > 0 || world->nodes[node].pod.phase == NO_POD)
            continue;
        if ((catalog.blueprints[was->blueprint].roles & ~catalog.blueprints[own->spec.blueprint].roles & ROLE_MASTER) !=
            0)
            violate("Quorum: the masters of %s are stopped before %s", catalog.sets[set].name, node_name(node));
        if (catalog.nodes[node].set == set && !world->nodes[node].pod.terminating &&
            (world->nodes[node].pod.ephemeral || world->nodes[node].claim.terminating))
            check_last_whole_copy(world, node, "Drover hibernates");
    }
}

void drover_writes_set(struct world *world, const struct circumstances *when, int set, struct set_spec spec)
{
    struct model_set before = world->sets[set];
    world->sets[set].is_new = false;
    if (before.storage.class == CLASS_DEPLOYMENT && spec.replicas < before.spec.replicas)
        world_rank_pods(world, set);
    if (world->asleep && !when->overtaken)
        check_sleep(world, set, spec);
    if (world->asleep)
        world_write_set(world, set, before.spec = spec);
    if (!when->overtaken && world_desired(world)->paused &&
        (spec.blueprint != before.spec.blueprint || spec.replicas != before.spec.replicas))
        violate("Quiet: %s is changed during a pause", catalog.sets[set].name);
    if (!when->overtaken && world->uuid_recorded)
        check_template(world, set, &catalog.blueprints[spec.blueprint], before.is_new);
    world_write_set(world, set,
                    (struct set_spec){spec.blueprint, before.spec.first, before.spec.replicas,
                                      before.spec.rolling && spec.blueprint == before.spec.blueprint,
                                      before.spec.partition});
    if (!when->overtaken)
        check_range(world, when, set, spec);
    if (!when->overtaken && spec.rolling)
        check_partition(world, when, set, before.spec, spec.partition);
    world_write_set(world, set, spec);
    EACH_NODE (node) {
        struct model_node *at = &world->nodes[node];
        at->veteran &= is_placed(world, node);
        at->served &= is_placed(world, node) || world->asleep || catalog.nodes[node].set != set;
        at->served |= is_available(world, node);
    }
}

void drover_deletes_set(struct world *world, int set)
{
    if (world->sets[set].spec.replicas > 0 || world->asleep)
        violate("Data: %s is deleted with its pods", catalog.sets[set].name);
    world_delete_set(world, set);
}

void drover_orphans_set(struct world *world, int set)
{
    world->sets[set].away = true;
}

void drover_deletes_config(struct world *world, const struct circumstances *when, int blueprint)
{
    EACH_NODE (node) {
        if (world->nodes[node].pod.phase != NO_POD && world->nodes[node].pod.blueprint == blueprint &&
            !world->nodes[node].pod.terminating && !when->overtaken)
            violate("Progress: the config of %s is deleted", node_name(node));
    }
    world->configs &= ~(UINT64_C(1) << blueprint);
}
