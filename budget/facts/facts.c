#include "budget/facts/facts.h"

#include "crd/names.h"

#include <string.h>

#define uthash_malloc(bytes) arena_alloc(arena, bytes)
#define uthash_free(block, bytes) ((void)0)
#include <uthash.h>

struct replica_name {
    int index;
    UT_hash_handle hh;
};

const struct replica *find_replica(const struct facts *facts, const char *name)
{
    struct replica_name *found = NULL;
    if (name != NULL)
        HASH_FIND_STR(facts->replica_names, name, found);
    return found != NULL ? &facts->replicas.items[found->index] : NULL;
}

void index_replica(struct arena *arena, struct facts *facts, const struct replica *replica)
{
    if (find_replica(facts, replica->name) != NULL)
        return;
    struct replica_name *entry = arena_alloc(arena, sizeof(*entry));
    entry->index = replica->index;
    HASH_ADD_KEYPTR(hh, facts->replica_names, replica->name, strlen(replica->name), entry);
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

const struct pod *pod_of_name(const struct facts *facts, const char *name)
{
    EACH (pod, facts->view->pods) {
        if (text_equal((*pod)->name, name))
            return *pod;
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

bool set_had_members(const struct facts *facts, const struct set_state *set)
{
    EACH (member, facts->journal.members) {
        if (set_of_pod(facts, member->name) == set)
            return true;
    }
    return false;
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
        if (text_equal(node->name, name) && !is_foreign_node(facts, node))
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
