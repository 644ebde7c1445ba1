/* The objects of a cluster at rest, as the planner sees them. They live in the arena. */
#ifndef TESTS_UNIT_SETTLED_H
#define TESTS_UNIT_SETTLED_H

#include "budget/types/view.h"
#include "crd/names.h"

/* It borrows nothing from the spec. */
static inline struct set *settled_set(struct arena *arena, const struct spec *spec, const struct group *group)
{
    const struct set set = {.name = name_of_set(arena, spec->name, group->name),
                            .group = arena_string(arena, group->name),
                            .replicas = group->count,
                            .observed = true,
                            .partition = ON_DELETE,
                            .revision = group->revision,
                            .version = spec->version,
                            .roles = group->roles,
                            .storage_shape = group->storage_shape};
    return arena_copy(arena, &set, sizeof(set));
}

/* Ready, on its set's template. Its name is its UID and its address too. */
static inline struct pod *settled_pod(struct arena *arena, const struct set *set, int ordinal)
{
    const char *name = name_of_pod(arena, set->name, ordinal);
    const struct pod pod = {.name = name,
                            .uid = name,
                            .set = set->name,
                            .ordinal = ordinal,
                            .revision = set->revision,
                            .version = set->version,
                            .roles = set->roles,
                            .address = name,
                            .ready = true,
                            .running = true,
                            .ever_started = true};
    return arena_copy(arena, &pod, sizeof(pod));
}

#endif
