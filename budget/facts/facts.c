#include "budget/facts/facts.h"

#include "crd/names.h"

#include <string.h>

int *slot_of_replica(const struct facts *facts, const char *name)
{
    uint32_t at = hash32(name) % facts->slot_count;
    while (facts->slots[at] != 0 && !text_equal(facts->replicas.items[facts->slots[at] - 1].name, name))
        at = (at + 1) % facts->slot_count;
    return &facts->slots[at];
}

const struct replica *find_replica(const struct facts *facts, const char *name)
{
    int slot = name != NULL && facts->slot_count > 0 ? *slot_of_replica(facts, name) : 0;
    return slot != 0 ? &facts->replicas.items[slot - 1] : NULL;
}

const struct set_state *find_set(const struct facts *facts, const char *name)
{
    EACH (set, facts->sets) {
        if (text_equal(set->name, name))
            return set;
    }
    return NULL;
}

const struct group *find_group(const struct facts *facts, const char *name)
{
    EACH (group, facts->spec->groups) {
        if (text_equal(group->name, name))
            return group;
    }
    return NULL;
}

const struct set_state *set_of_pod(const struct facts *facts, const char *pod)
{
    const char *dash = strrchr(pod, '-');
    EACH (set, facts->sets) {
        if (dash != NULL && strlen(set->name) == (size_t)(dash - pod) && text_starts(pod, set->name))
            return set;
    }
    return NULL;
}

const struct set_state *set_of_group(const struct facts *facts, const char *group)
{
    EACH (set, facts->sets) {
        if (set->group != NULL && text_equal(set->group->name, group))
            return set;
    }
    return NULL;
}

bool group_has_set(const struct facts *facts, const char *group)
{
    EACH (set, facts->view->sets) {
        if (text_equal((*set)->group, group))
            return true;
    }
    return false;
}

bool is_wanted(const struct facts *facts, const char *pod)
{
    const struct set_state *set = set_of_pod(facts, pod);
    return set != NULL && name_ordinal(pod) >= set->wanted_first && name_ordinal(pod) < set->wanted_end;
}

bool is_member(const struct facts *facts, const char *name)
{
    EACH (node, facts->engine->nodes) {
        if (text_equal(node->name, name))
            return true;
    }
    return false;
}

bool set_exists(const struct facts *facts, const char *name)
{
    EACH (set, facts->view->sets) {
        if (text_equal((*set)->name, name))
            return true;
    }
    return false;
}

const struct replica *elected_master(const struct facts *facts)
{
    return facts->trusted ? facts->replica_of_node[facts->engine->master] : NULL;
}

bool is_elected(const struct facts *facts, const struct replica *replica)
{
    return replica == elected_master(facts);
}
