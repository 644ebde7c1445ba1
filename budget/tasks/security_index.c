#include "budget/tasks/security_index.h"

#include "base/sorted.h"

#include <string.h>

#define SORT_A_COPY(arena, list) (LIST_OWN_ITEMS(arena, list), SORT(list))

/* Returns the facts with every list but that of the built-in users sorted, so that it can be searched. */
static const struct security_facts *sorted(struct arena *arena, const struct security_facts *facts)
{
    struct security_facts *copy = arena_copy(arena, facts, sizeof(*facts));
    SORT_A_COPY(arena, copy->users);
    SORT_A_COPY(arena, copy->roles);
    SORT_A_COPY(arena, copy->live_users);
    SORT_A_COPY(arena, copy->live_roles);
    return copy;
}

/* A mark starts with a hash of the name, because a person who duplicates a user or role copies its mark too. */
static const char *mark_of(struct arena *arena, const char *name, uint64_t digest)
{
    return arena_printf(arena, "%s-%s", hash_format(hash_text(HASH_START, name)).text, hash_format(digest).text);
}

static bool is_ours(const struct index_entry *entry)
{
    return text_starts(entry->mark, hash_format(hash_text(HASH_START, entry->name)).text);
}

static bool is_builtin(const struct security_facts *facts, const char *name)
{
    EACH (user, facts->builtins) {
        if (text_equal(user->name, name))
            return true;
    }
    return false;
}

static bool wants_user(const struct security_facts *facts, const char *name)
{
    bool wanted = false;
    EACH (user, facts->builtins)
        wanted |= !user->disabled && text_equal(user->name, name);
    return wanted || FIND(facts->users, name) != NULL;
}

/* Adds a problem and returns false if the name belongs to someone else, or means something else in a URL or the index.
 */
static bool may_write(struct arena *arena, struct security_plan *plan, const char *kind, const char *name, bool taken)
{
    bool usable = name[strspn(name, ".")] != '\0' && !text_equal(name, "_meta");
    if (taken || !usable)
        *LIST_ADD(arena, plan->problems) = arena_printf(
            arena, "The %s %s is skipped, because %s", kind, name,
            usable ? "OpenSearch has one of that name that Drover did not make" : "that name is not allowed");
    return usable && !taken;
}

static void put_user(struct arena *arena, const struct security_facts *facts, struct security_plan *plan,
                     const struct wanted_user *user, bool builtin)
{
    const struct index_entry *live = FIND(facts->live_users, user->name);
    uint64_t digest = hash_text(HASH_START, user->hash);
    EACH (role, user->roles)
        digest = hash_text(digest, *role);
    const char *mark = mark_of(arena, user->name, digest);
    if (live == NULL || !text_equal(live->mark, mark) || (builtin && facts->passwords_changed))
        *LIST_ADD(arena, plan->writes) = (struct security_write){
            .name = user->name, .mark = mark, .hash = user->hash, .roles = user->roles, .builtin = builtin};
}

static void put_role(struct arena *arena, const struct security_facts *facts, struct security_plan *plan,
                     const struct wanted_role *role)
{
    const struct index_entry *live = FIND(facts->live_roles, role->name);
    const char *mark = mark_of(arena, role->name, role->digest);
    if (may_write(arena, plan, "role", role->name, live != NULL && !is_ours(live)) &&
        (live == NULL || !text_equal(live->mark, mark)))
        *LIST_ADD(arena, plan->writes) = (struct security_write){.is_role = true, .name = role->name, .mark = mark};
}

static void delete_unwanted(struct arena *arena, const struct security_facts *facts, struct security_plan *plan)
{
    EACH (user, facts->live_users) {
        if ((is_ours(user) || is_builtin(facts, user->name)) && !wants_user(facts, user->name))
            *LIST_ADD(arena, plan->writes) = (struct security_write){.name = user->name};
    }
    EACH (role, facts->live_roles) {
        if (is_ours(role) && FIND(facts->roles, role->name) == NULL)
            *LIST_ADD(arena, plan->writes) = (struct security_write){.is_role = true, .name = role->name};
    }
}

static struct security_plan new_plan(const struct security_facts *facts)
{
    return (struct security_plan){.wrong_cluster = facts->recorded_uuid == NULL ||
                                                   !text_equal(facts->recorded_uuid, facts->engine_uuid)};
}

struct security_plan security_plan_first(struct arena *arena, const struct security_facts *facts)
{
    struct security_plan plan = new_plan(facts);
    if (plan.wrong_cluster)
        return plan;
    facts = sorted(arena, facts);
    /* On a cluster that release 0.1 made, Drover's own user may not use the API until it has been written. */
    EACH (user, facts->builtins) {
        if (!user->disabled && user->hash != NULL)
            put_user(arena, facts, &plan, user, true);
    }
    delete_unwanted(arena, facts, &plan);
    EACH (role, facts->roles)
        put_role(arena, facts, &plan, role);
    return plan;
}

static names existing_roles(struct arena *arena, const struct security_facts *facts, struct security_plan *plan,
                            const struct wanted_user *user)
{
    names roles = {0};
    EACH (role, user->roles) {
        if (FIND(facts->live_roles, *role) != NULL)
            names_add(arena, &roles, *role);
        else if (text_equal(*role, "superuser"))
            names_add(arena, &roles, "all_access");
        else
            *LIST_ADD(arena, plan->problems) =
                arena_printf(arena, "The user %s lacks the role %s, which does not exist", user->name, *role);
    }
    return roles;
}

struct security_plan security_plan_second(struct arena *arena, const struct security_facts *facts)
{
    struct security_plan plan = new_plan(facts);
    if (plan.wrong_cluster)
        return plan;
    facts = sorted(arena, facts);
    EACH (user, facts->users) {
        const struct index_entry *live = FIND(facts->live_users, user->name);
        if (!may_write(arena, &plan, "user", user->name,
                       live != NULL && !is_ours(live) && !is_builtin(facts, user->name)))
            continue;
        struct wanted_user possible = *user;
        possible.roles = existing_roles(arena, facts, &plan, user);
        put_user(arena, facts, &plan, &possible, false);
    }
    return plan;
}
