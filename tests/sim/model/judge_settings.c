/* The rules that bind a write to the engine's settings, or to what an engine reads as it starts. */
#include "tests/sim/model/judge.h"

void drover_writes_startup(struct world *world, seat_mask masters, int minimum)
{
    world->bridging &= masters != 0;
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
    EACH_SEAT (seat) {
        bool counts = is_placed(world, seat) && has_role(world, seat, ROLE_MASTER) && world->seats[seat].member != 0;
        members += counts;
        staying += counts && is_wished(world, seat);
    }
    if (!when->overtaken && world->engine.zen1 && 2 * minimum <= members - (staying < members))
        violate("Quorum: a minimum of %d lets %d masters split", minimum, members);
    world->engine.minimum_masters = (uint8_t)minimum;
    EACH_SEAT (seat) {
        if (world->seats[seat].pod.connected && minimum != 0)
            world->seats[seat].pod.minimum_masters = (uint8_t)minimum;
    }
}

void drover_writes_settings(struct world *world, const struct circumstances *when, int layer, struct settings settings)
{
    const struct settings *users = world->users_settings;
    seat_mask added = settings.excluded & ~world->engine.settings[layer].excluded;
    world->engine.settings[layer] = settings;
    if (when->overtaken || world->transient_lost)
        return;
    int draining = 0;
    EACH_SEAT (seat) {
        bool drains = (settings.excluded & BIT(seat)) != 0 && is_placed(world, seat) && !is_wished(world, seat) &&
                      !is_to_be_replaced(world, seat) && !world->seats[seat].claim.terminating &&
                      world->seats[seat].member != 0;
        draining += drains;
        if (drains && (added & BIT(seat)) != 0)
            judge_drain(world, seat);
    }
    if (world_wish(world)->max_drains > 0 && draining > world_wish(world)->max_drains && added != 0)
        violate("Budget: %d nodes are drained at once", draining);
    if (users[layer].excludes_retired && !settings.excludes_retired)
        violate("No trace: the user's exclude entry is dropped");
    if (enable_in_effect(world->engine.settings) < enable_in_effect(users))
        violate("No trace: the user's allocation setting is loosened");
}
