#include "tests/sim/model/world.h"

#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct catalog catalog;
const char *const enable_names[ENABLE_COUNT] = {NULL, "all", "primaries", "none"};

void catalog_reset(void)
{
    arena_free(&catalog.arena);
    catalog = (struct catalog){0};
}

static int claim_index(int *count, int most, const char *what)
{
    if (*count == most) {
        fprintf(stderr, "the model has room for only %d %s\n", most, what);
        abort();
    }
    return (*count)++;
}

int catalog_find_set(const char *name)
{
    EACH_SET (set) {
        if (strcmp(catalog.sets[set].name, name) == 0)
            return set;
    }
    return NOBODY;
}

int catalog_find_seat(const char *name)
{
    EACH_SEAT (seat) {
        if (strcmp(catalog.seats[seat].name, name) == 0)
            return seat;
    }
    return NOBODY;
}

int catalog_set(const char *name, const char *group)
{
    int set = catalog_find_set(name);
    if (set == NOBODY) {
        set = claim_index(&catalog.set_count, SETS_MAX, "StatefulSets");
        catalog.sets[set].name = arena_string(&catalog.arena, name);
    }
    if (catalog.sets[set].group == NULL)
        catalog.sets[set].group = arena_string(&catalog.arena, group);
    return set;
}

int catalog_seat(int set, int ordinal)
{
    EACH_SEAT (seat) {
        if (catalog.seats[seat].set == set && catalog.seats[seat].ordinal == ordinal)
            return seat;
    }
    int seat = claim_index(&catalog.seat_count, SEATS_MAX, "pod names");
    catalog.seats[seat].name = arena_printf(&catalog.arena, "%s-%d", catalog.sets[set].name, ordinal);
    catalog.seats[seat].set = set;
    catalog.seats[seat].ordinal = ordinal;
    return seat;
}

int catalog_blueprint(const struct blueprint *blueprint)
{
    int at = 0;
    while (at < catalog.blueprint_count &&
           (catalog.blueprints[at].set != blueprint->set || catalog.blueprints[at].revision != blueprint->revision))
        at++;
    if (at == catalog.blueprint_count)
        claim_index(&catalog.blueprint_count, BLUEPRINTS_MAX, "templates");
    /* A config Secret comes first, and knows only the set and the revision. */
    if (catalog.blueprints[at].version.major == 0)
        catalog.blueprints[at] = *blueprint;
    return at;
}

int catalog_wish(const struct wish *wish)
{
    int at = claim_index(&catalog.wish_count, WISHES_MAX, "edits");
    catalog.wishes[at] = *wish;
    return at;
}

void violate(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (catalog.violation == NULL && !catalog.lawless)
        catalog.violation = arena_vprintf(&catalog.arena, format, args);
    va_end(args);
}

void world_init(struct world *world)
{
    memset(world, 0, sizeof(*world));
    world->may_bootstrap = true;
    world->engine.master = NOBODY;
}

const char *seat_name(int seat)
{
    return catalog.seats[seat].name;
}

const char *world_pod_name(struct arena *arena, const struct world *world, int seat)
{
    int set = catalog.seats[seat].set;
    int tag = world->seats[seat].pod.tag != 0 ? world->seats[seat].pod.tag : catalog.seats[seat].ordinal;
    return world->sets[set].storage.class == CLASS_DEPLOYMENT
               ? arena_printf(arena, "%s-rs-p%d", catalog.sets[set].name, tag)
               : seat_name(seat);
}

const char *mask_names(struct arena *arena, seat_mask mask)
{
    names list = {0};
    EACH_SEAT (seat) {
        if ((mask & BIT(seat)) != 0)
            *LIST_ADD(arena, list) = seat_name(seat);
    }
    return names_join(arena, &list, ",");
}

seat_mask mask_parse(const char *text)
{
    seat_mask mask = 0;
    char *copy = mem_string(text);
    for (char *rest = copy; rest != NULL;) {
        char *name = strsep(&rest, ",\\");
        char *dash = strrchr(name, '-');
        if (dash == NULL || !text_starts(name, CLUSTER "-es-"))
            continue;
        *dash = '\0';
        mask |= BIT(catalog_seat(catalog_set(name, NULL), (int)strtol(dash + 1, NULL, 10)));
    }
    free(copy);
    return mask;
}

uint8_t metadata_enable_parse(const char *text)
{
    return text != NULL ? 1 + (text_equal(text, "all") ? ENABLE_ALL : ENABLE_UNSET) : 0;
}

const char *metadata_enable_text(uint8_t enable)
{
    return enable != 0 ? text_or(enable_names[enable - 1], "unset") : NULL;
}

const struct wish *world_wish(const struct world *world)
{
    return &catalog.wishes[world->wish];
}

const struct blueprint *blueprint_at(const struct world *world, int seat)
{
    const struct model_pod *pod = &world->seats[seat].pod;
    return &catalog.blueprints[pod->phase != NO_POD ? pod->blueprint
                                                    : world->sets[catalog.seats[seat].set].spec.blueprint];
}

bool in_range(const struct set_spec *spec, int seat)
{
    return catalog.seats[seat].ordinal >= spec->first && catalog.seats[seat].ordinal < spec->first + spec->replicas;
}

bool is_placed(const struct world *world, int seat)
{
    const struct model_set *set = &world->sets[catalog.seats[seat].set];
    return (set->exists || set->away) && in_range(&set->spec, seat);
}

bool has_role(const struct world *world, int seat, unsigned roles)
{
    return (world->seats[seat].pod.phase != NO_POD || is_placed(world, seat)) &&
           (blueprint_at(world, seat)->roles & roles) != 0;
}

bool runs_zen1(const struct world *world, int seat)
{
    return blueprint_at(world, seat)->version.major == 6;
}

int zone_of(int seat)
{
    return catalog.seats[seat].ordinal % ZONES;
}

bool is_reachable(const struct world *world, int seat)
{
    return world->seats[seat].pod.phase == POD_RUNNING && world->seats[seat].pod.link == LINKED;
}

bool is_garbage(const struct world *world, uint8_t owner)
{
    return owner != 0 && (!world->has_resource || owner != world->resource_life);
}

bool lacks_class(const struct world *world, int seat)
{
    return world->seats[seat].claim.request.class == CLASS_MISSPELT && !world->misspelt_class_exists;
}

bool is_unschedulable(const struct world *world, int seat)
{
    return blueprint_at(world, seat)->flaw == FLAW_UNSCHEDULABLE || world->seats[seat].claim.lost ||
           lacks_class(world, seat);
}

bool is_doomed(const struct world *world, int seat)
{
    const struct set_spec *spec = &world->sets[catalog.seats[seat].set].spec;
    return spec->rolling && world->seats[seat].pod.phase != NO_POD &&
           world->seats[seat].pod.blueprint != spec->blueprint &&
           catalog.seats[seat].ordinal - spec->first >= spec->partition;
}

bool is_available(const struct world *world, int seat)
{
    const struct seat *at = &world->seats[seat];
    return at->pod.ready && !at->pod.terminating && at->member != 0 && is_placed(world, seat) &&
           !is_doomed(world, seat);
}
