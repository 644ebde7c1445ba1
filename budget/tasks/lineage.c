#include "budget/tasks/lineage.h"

#include "crd/names.h"

#include <string.h>

uint64_t lineage_inputs(const struct journal *journal)
{
    uint64_t hash = hash_number(hash_number(HASH_START, journal->move.state), journal->move.is_source);
    return hash_text(hash_text(hash_text(hash, journal->move.other), journal->cluster_name), journal->origin);
}

static names seeds_of(struct spec *spec, const struct move_record *move)
{
    names seeds = {0};
    char *name = arena_string(&spec->arena, move->other);
    const char *namespace = strsep(&name, "/");
    if (name != NULL)
        *LIST_ADD(&spec->arena, seeds) =
            CONCAT(&spec->arena, name_of(&spec->arena, name, SUFFIX_DISCOVERY_SERVICE), ".", namespace, ".svc");
    return name == NULL && spec->join != NULL ? spec->join->seeds : seeds;
}

void lineage_apply(struct spec *spec, const struct journal *journal)
{
    const struct move_record *move = &journal->move;
    struct lineage *lineage = &spec->lineage;
    char *name = arena_string(&spec->arena, journal->origin);
    const char *namespace = strsep(&name, "/");
    *lineage = (struct lineage){arena_string(&spec->arena, journal->cluster_name), name != NULL ? namespace : NULL,
                                .name = name};

    /* Either side may hold a shard's last copy, so deleting it midway must not delete its claims. A move that was taken
     * back from a side that Drover cannot see goes on if a node of that side comes late. */
    bool may_go_on = move->is_source && move->state == MOVE_ARRIVED;
    spec->keep_claims = !spec->asks_to_delete_claims || may_go_on || move_is_under_way(move) || spec->move_to != NULL;
    if (move->is_source || !(move_is_under_way(move) || move->state == MOVE_ARRIVED))
        return;
    bool is_external = text_equal(move->other, MOVE_EXTERNAL);
    lineage->source = is_external ? NULL : arena_string(&spec->arena, move->other);
    if (move->state == MOVE_ARRIVED)
        return;
    lineage->copies_secrets = !is_external;
    lineage->uses_seed_secret = is_external && spec->join != NULL && spec->join->secret != NULL;
    lineage->seeds = seeds_of(spec, move);
    EACH (seed, lineage->seeds)
        lineage->seeds_hash = hash_text(lineage->seeds_hash + HASH_START, *seed) | 1;
}
