#include "operator/forecast/simulated_cluster.h"

#include <inttypes.h>

void simulated_record_change(struct simulated_cluster *cluster, enum change_kind kind, const char *object)
{
    struct forecast *forecast = cluster->forecast;
    struct change *change = NULL;
    for (int i = cluster->first_change_of_tick; i < forecast->changes.count; i++)
        change = forecast->changes.items[i].kind == kind ? &forecast->changes.items[i] : change;
    if (change == NULL)
        change = LIST_ADD(cluster->arena, forecast->changes);
    change->kind = kind;
    names_add(cluster->arena, &change->objects, arena_string(cluster->arena, object));
}

const char *simulated_new_uid(struct simulated_cluster *cluster)
{
    /* The time keeps UIDs unique when one simulation starts from the result of another. */
    return arena_printf(cluster->arena, "simulated-%" PRId64 "-%d", cluster->now_ms, ++cluster->serial);
}
