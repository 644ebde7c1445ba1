#include "budget/facts/capacity.h"

#include "budget/facts/routing.h"
#include "budget/facts/surge.h"

/* Pods of other groups that are being drained need room in the same tier. */
static bool leaves(const struct replica *replica, const struct group *group, int count)
{
    const struct set_state *set = replica->set;
    if (is_to_be_scaled_down(replica) && roles_share_tier(replica->roles, group->roles))
        return true;
    return set != NULL && set->live != NULL && text_equal(set->live->group, group->name) &&
           (set->group == NULL || replica->ordinal < group->first_ordinal ||
            replica->ordinal >= group->first_ordinal + count);
}

static bool can_take_shards(const struct facts *facts, const struct replica *replica, const struct group *group)
{
    bool is_excluded_by_user =
        exclusion_in_effect(facts, replica->name) && !journal_excludes(&facts->journal, replica->name);
    return is_staying(replica) && replica->node != NULL && replica != surge_replica(facts) &&
           roles_share_tier(replica->roles, group->roles) && !is_excluded_by_user;
}

/* A copy that is unassigned for now needs a place too. An index with auto_expand_replicas drops copies as nodes are
 * excluded, down to its minimum. */
static bool has_places(const struct facts *facts, const struct shard *shard, const bool *takes, int takers,
                       const bool *goes)
{
    int moving = 0;
    int staying = 0;
    int places = takers;
    for (int i = 0; i < shard->copy_count; i++) {
        const struct replica *holder = holder_of(facts, &shard->copies[i]);
        if (holder == NULL)
            continue;
        moving += goes[holder->index];
        staying += !goes[holder->index];
        places -= takes[holder->index];
    }
    bool is_affected = moving > 0 || places < takers;
    return !is_affected || staying + places >= copies_needed(facts->engine, shard);
}

struct message capacity_check(struct arena *arena, const struct facts *facts, const struct group *group, int count)
{
    bool *takes = ARENA_ARRAY(arena, bool, facts->replicas.count);
    bool *goes = ARENA_ARRAY(arena, bool, facts->replicas.count);
    int takers = 0;
    int64_t spare = 0;
    bool moves = false;
    const struct replica *unknown = NULL;
    EACH (replica, facts->replicas) {
        goes[replica->index] = leaves(replica, group, count);
        takes[replica->index] = !goes[replica->index] && can_take_shards(facts, replica, group);
        bool gives = goes[replica->index] && replica->shards.count > 0;
        struct disk_use disk = replica->pod != NULL ? replica->pod->disk : (struct disk_use){0};
        takers += takes[replica->index];
        moves |= gives;
        spare += takes[replica->index] ? disk_room(&disk, &facts->view->low_watermark) : 0;
        spare -= gives ? disk.shard_bytes : 0;
        unknown = (gives || takes[replica->index]) && disk.total == 0 ? replica : unknown;
    }
    EACH (shard, facts->engine->shards) {
        if (!has_places(facts, shard, takes, takers, goes))
            return MESSAGE(LIMIT_REPLICAS, .group = group, .need = count, .detail = shard->index);
    }
    if (moves && unknown != NULL)
        return MESSAGE(LIMIT_DISK_UNKNOWN, .group = group, .need = count, .replica = unknown);
    return moves && spare < 0 ? MESSAGE(LIMIT_DISK, .group = group, .need = count) : MESSAGE(MESSAGE_NONE);
}
