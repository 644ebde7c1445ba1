/* The rules that bind a write to the engine's settings, or to what an engine reads as it starts. */
#include "tests/sim/model/check.h"

void drover_writes_startup(struct world *world, node_mask masters, int minimum)
{
    world->bridging &= masters != 0 || (world->resource_life > 1 && world->engine.master == NOBODY);
    if (masters != 0 && world->uuid_recorded && !world->bridging && !world->engine.zen1)
        violate("Identity: initial masters are written after the UUID was recorded");
    world->has_startup = true;
    world->startup_masters = masters;
    world->startup_minimum = (uint8_t)minimum;
}

void drover_writes_minimum(struct world *world, const struct circumstances *when, int minimum)
{
    int staying = 0;
    int members = 0;
    EACH_NODE (node) {
        bool counts = is_placed(world, node) && has_role(world, node, ROLE_MASTER) && world->nodes[node].member != 0;
        members += counts;
        staying += counts && is_desired(world, node);
    }
    if (!when->overtaken && world->engine.zen1 && 2 * minimum <= members - (staying < members))
        violate("Quorum: a minimum of %d lets %d masters split", minimum, members);
    world->engine.minimum_masters = (uint8_t)minimum;
    EACH_NODE (node) {
        if (world->nodes[node].pod.connected && minimum != 0)
            world->nodes[node].pod.minimum_masters = (uint8_t)minimum;
    }
}

void drover_writes_settings(struct world *world, const struct circumstances *when, int layer, struct settings settings)
{
    const struct settings *users = world->users_settings;
    node_mask added = settings.excluded & ~world->engine.settings[layer].excluded;
    world->engine.settings[layer] = settings;
    if (when->overtaken || world->transient_lost)
        return;
    int draining = 0;
    EACH_NODE (node) {
        bool drains = (settings.excluded & BIT(node)) != 0 && is_placed(world, node) && !is_desired(world, node) &&
                      !is_to_be_replaced(world, node) && !world->nodes[node].claim.terminating &&
                      world->nodes[node].member != 0 && world->nodes[node].pod.phase != NO_POD;
        draining += drains;
        if (drains && (added & BIT(node)) != 0)
            check_drain(world, node);
    }
    if (world_desired(world)->max_drains > 0 && draining > world_desired(world)->max_drains && added != 0)
        violate("Budget: %d nodes are drained at once", draining);
    if (users[layer].excludes_retired && !settings.excludes_retired)
        violate("No trace: the user's exclude entry is dropped");
    if (enable_in_effect(world->engine.settings) < enable_in_effect(users))
        violate("No trace: the user's allocation setting is loosened");
    if (rebalance_in_effect(world->engine.settings) < rebalance_in_effect(users))
        violate("No trace: the user's rebalancing setting is loosened");
}
