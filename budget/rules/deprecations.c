#include "budget/rules/deprecations.h"

bool deprecations_are_needed(const struct spec *spec, const struct journal *journal)
{
    return spec->valid && journal->distribution == DISTRIBUTION_ELASTICSEARCH && journal->uuid != NULL &&
           journal->started.major != 0 && spec->version.major > journal->started.major &&
           (spec->waivers & WAIVE_DEPRECATIONS) == 0;
}

/* With no master there is nobody to ask, and the new template may be the cure. */
struct verdict deprecations_check(const struct facts *facts)
{
    const struct deprecations *found = &facts->engine->deprecations;
    if (!deprecations_are_needed(facts->spec, &facts->journal))
        return ALLOWED;
    if (!engine_covers(facts->engine, DEPTH_MEMBERS))
        return NEEDS(DEPTH_MEMBERS);
    if (!facts->trusted)
        return ALLOWED;
    if (found->skipped)
        return BLOCKED(MESSAGE_NONE);
    if (found->failure != NULL)
        return BLOCKED(BLOCKER_DEPRECATIONS_UNKNOWN, .detail = found->failure);
    return found->critical > 0 ? BLOCKED(BLOCKER_DEPRECATIONS, .have = found->critical, .detail = found->first)
                               : ALLOWED;
}

/* A set that had members and was deleted cannot wait, because its old template went with it. */
struct verdict deprecations_check_template(RULE_ARGUMENTS)
{
    bool was_deleted = proposal->set->live == NULL && set_had_members(facts, proposal->set);
    return was_deleted ? ALLOWED : deprecations_check(facts);
}

/* The template may have been written while no master answered. */
struct verdict deprecations_check_stop(RULE_ARGUMENTS)
{
    return deprecations_check(facts);
}
