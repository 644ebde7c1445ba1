/* Random clusters, and random edits of them. */
#include "tests/sim/sim.h"

#include <stdio.h>
#include <string.h>

enum { PODS_MAX = 9, GROUPS_PICKED_MAX = 4, BOTH = ROLE_MASTER | ROLE_DATA };

static struct {
    int names;  /* given to groups so far */
    int copies; /* the most that a shard has */
    struct version first_version;
} plot;

void edits_reset(void)
{
    plot.names = plot.copies = 0;
}

static int pick(int least, int most)
{
    return (int)sim_between(least, most);
}

static void add_group(struct desired_spec *desired, unsigned roles, int count)
{
    struct desired_group *group = &desired->groups[desired->group_count++];
    *group = (struct desired_group){.roles = roles, .count = count};
    snprintf(group->name, sizeof(group->name), "%c", 'a' + plot.names++);
}

static unsigned warm_role(void)
{
    return version_at_least(plot.first_version, 7, 10) ? ROLE_DATA_WARM : ROLE_DATA;
}

/* One major upgrade at most, since a second may not begin before the first has ended. */
static void upgrade(struct version *version)
{
    const struct version from[] = {{6, 8, 0}, {7, 17, 0}, {8, 19, 0}, {2, 19, 0}};
    const struct version to[] = {{7, 17, 0}, {8, 17, 0}, {9, 1, 0}, {3, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(from); i++) {
        if (version_compare(plot.first_version, from[i]) == 0 && version->major == from[i].major) {
            *version = (struct version){to[i].major, to[i].minor, version->patch};
            return;
        }
    }
    version->minor = version->minor == 6 ? 17 : version->minor + 1;
}

static void pick_budget(struct desired_spec *desired)
{
    const int surges[] = {NO_LIMIT, NO_LIMIT, 0, 1, 2};
    const int unavailables[] = {0, 1, 1, 1, 1, 1, 2, 3, NO_LIMIT};
    desired->max_surge = surges[pick(0, COUNT_OF(surges) - 1)];
    desired->max_unavailable = unavailables[pick(0, COUNT_OF(unavailables) - 1)];
    desired->max_drains = SIM_OPTION(200) ? pick(1, 2) : 0;
}

static void pick_class(struct desired_group *group)
{
    group->storage.class =
        (uint8_t)(group->roles == 0 && sim_chance(600) ? CLASS_DEPLOYMENT : pick(0, CLASS_EMPTY_DIR));
}

static void pick_bounds(struct desired_group *group)
{
    group->scale_min = pick(1, 2);
    group->scale_max = group->scale_min + pick(0, 2);
}

static void pick_scale(struct desired_group *group)
{
    if ((group->roles & ROLE_MASTER) == 0 && sim_chance(600))
        pick_bounds(group);
    if (group->storage.class < CLASS_EMPTY_DIR && sim_chance(500))
        group->size_max = sim_chance(200) ? 2 * SIZE_TOO_LARGE : pick(2, 5);
}

struct desired_spec edits_first_spec(void)
{
    const struct version versions[] = {{6, 8, 0},  {6, 8, 0},  {7, 6, 0},  {7, 17, 0},
                                       {8, 17, 0}, {8, 17, 0}, {8, 19, 0}, {2, 19, 0}};
    struct desired_spec desired = {.security = sim_chance(20)};
    desired.version = plot.first_version = versions[pick(0, COUNT_OF(versions) - 1)];
    desired.opensearch = desired.version.major == 2;
    desired.keep_claims = SIM_OPTION(200);
    desired.partition = SIM_OPTION(300);
    desired.zones = SIM_OPTION(100);
    const int masters[] = {1, 2, 3, 3, 3, 4, 5};
    bool dedicated = sim_chance(500);
    add_group(&desired, dedicated ? ROLE_MASTER : BOTH, masters[pick(0, COUNT_OF(masters) - 1)]);
    if (SIM_OPTION(200))
        add_group(&desired, dedicated ? ROLE_MASTER : BOTH, 1);
    if (dedicated || SIM_OPTION(300))
        add_group(&desired, ROLE_DATA, pick(1, 3));
    if (SIM_OPTION(200))
        add_group(&desired, sim_chance(500) ? 0 : warm_role(), pick(1, 2));
    if (sim.has_snapshots && sim_chance(800)) {
        desired.backs_up = true;
        desired.scheduled = sim_chance(600);
        desired.keep = pick(0, 2);
    }
    pick_budget(&desired);
    for (struct desired_group *group = desired.groups; group < desired.groups + desired.group_count; group++) {
        group->storage.extra = SIM_OPTION(300);
        if (group->roles == 0 || SIM_OPTION(200))
            pick_class(group);
        group->hides_data_role =
            (group->roles & ROLES_HOLDING_SHARDS) == 0 && group->storage.class < CLASS_EMPTY_DIR && SIM_OPTION(60);
        if (sim.has_scaling)
            pick_scale(group);
    }
    return desired;
}

static void ask_for_replacement(struct desired_spec *desired)
{
    int node = catalog.node_count > 0 ? pick(0, catalog.node_count - 1) : NOBODY;
    if (node != NOBODY && sim.world.nodes[node].pod.phase != NO_POD && sim.world.nodes[node].pod.tag == 0)
        user_names_claim(desired, node);
}

static void toggle_suspension(struct desired_spec *desired)
{
    if (desired->suspended[0] != '\0' || catalog.node_count == 0)
        desired->suspended[0] = '\0';
    else
        snprintf(desired->suspended, sizeof(desired->suspended), "%s",
                 node_name(pick(0, catalog.node_count - 1)) + strlen(CLUSTER "-es-"));
}

static void change_storage_or_topology(struct desired_spec *desired, struct desired_group *group, unsigned roles)
{
    switch (sim_pick_case(11)) {
    case 0:
    case 1:
        group->storage.extra = (uint8_t)(SIM_OPTION(100) ? SIZE_TOO_LARGE : pick(0, 3));
        break;
    case 2:
        pick_class(group);
        break;
    case 3:
        group->roles = roles;
        break;
    case 4:
        group->first = pick(0, 3);
        break;
    case 5:
        desired->hibernate ^= true;
        break;
    case 6:
        desired->max_unavailable = 0;
        group->mark++;
        break;
    case 7:
        toggle_suspension(desired);
        break;
    case 8:
        desired->rebootstrap = desired->rebootstrap == 0 ? sim.world.engine.cluster : 0;
        break;
    default:
        ask_for_replacement(desired);
    }
}

static void change_one_thing(struct desired_spec *desired)
{
    const unsigned roles[] = {ROLE_MASTER, ROLE_DATA, ROLE_DATA, BOTH, warm_role(), 0};
    struct desired_group *group = &desired->groups[pick(0, desired->group_count - 1)];
    if (sim.has_scaling && sim_chance(150)) {
        pick_bounds(group);
        if (sim_chance(300))
            group->scale_min = group->scale_max = 0;
        return;
    }
    if (SIM_OPTION(400)) {
        change_storage_or_topology(desired, group, roles[pick(0, COUNT_OF(roles) - 1)]);
        return;
    }
    switch (sim_pick_case(15)) {
    case 0:
    case 1:
    case 2:
        group->count = pick(0, 5);
        break;
    case 3:
    case 4:
        group->mark++;
        break;
    case 5:
        for (int i = 0; i < desired->group_count; i++)
            desired->groups[i].mark++;
        break;
    case 6:
        snprintf(group->name, sizeof(group->name), "%c", 'a' + plot.names++);
        break;
    case 7:
        if (desired->group_count < GROUPS_PICKED_MAX)
            add_group(desired, roles[pick(0, COUNT_OF(roles) - 1)], pick(1, 3));
        break;
    case 8:
        *group = desired->groups[--desired->group_count];
        break;
    case 9:
    case 10:
        upgrade(&desired->version);
        break;
    case 11:
        desired->partition ^= true;
        break;
    case 12:
        desired->paused = !desired->paused && sim_chance(500);
        break;
    case 13:
        pick_budget(desired);
        break;
    default:
        if (sim_chance(750))
            group->flaw = pick(FLAW_IMAGE, FLAW_COUNT - 1);
        else
            desired->version.patch = MISTYPED_PATCH;
    }
}

static bool is_sensible(const struct desired_spec *desired)
{
    for (const struct desired_group *group = desired->groups; group < desired->groups + desired->group_count; group++) {
        if (group->storage.class == CLASS_DEPLOYMENT && (group->roles != 0 || group->first != 0))
            return false;
        if ((group->hides_data_role || group->size_max > 0) && group->storage.class >= CLASS_EMPTY_DIR)
            return false;
        if ((group->scale_max > 0 && (group->roles & ROLE_MASTER) != 0) ||
            (group->size_max > 0 && group->storage.extra >= group->size_max))
            return false;
    }
    return desired_count(desired, ROLE_MASTER) > 0 && desired_count(desired, ROLE_DATA) > 0 &&
           desired_count(desired, 0) <= PODS_MAX &&
           (desired_count(desired, ROLES_HOLDING_SHARDS) >= plot.copies || SIM_OPTION(100));
}

struct desired_spec edits_next_spec(const struct desired_spec *from)
{
    for (int names_before = plot.names;; plot.names = names_before) {
        struct desired_spec desired = *from;
        for (int changes = sim_chance(sim.rough ? 300 : 700) ? 1 : pick(2, 3); changes > 0 && desired.group_count > 0;
             changes--)
            change_one_thing(&desired);
        if (is_sensible(&desired))
            return desired;
    }
}

void edits_use_cluster(const struct desired_spec *desired)
{
    for (int shards = pick(1, 5); shards > 0; shards--) {
        int copies = pick(1, COPIES_MAX);
        int nodes = desired_count(desired, ROLES_HOLDING_SHARDS);
        copies = copies > nodes && sim_chance(900) ? nodes : copies;
        plot.copies = copies > plot.copies && copies <= nodes ? copies : plot.copies;
        user_create_index(copies);
    }
    struct model_shard *first = &sim.world.engine.shards[0];
    if (first->copy_count == 1 && SIM_OPTION(100))
        first->pin = first->copies[0].node;
    if (user_sees_ready() && SIM_OPTION(30))
        user_set(TRANSIENT, (struct settings){.exclude_is_empty = true});
    if (user_sees_ready() && SIM_OPTION(400))
        user_set(pick(TRANSIENT, PERSISTENT), (struct settings){.excludes_retired = sim_chance(700),
                                                                .enable = pick(ENABLE_UNSET, ENABLE_ALL),
                                                                .rebalance = pick(ENABLE_UNSET, ENABLE_NONE)});
}

void edits_add_index(void)
{
    user_create_index(1 + (plot.copies > 1));
}
