#include "budget/stages/checks.h"

#include "budget/facts/claims.h"

static bool has_claims(const struct planner *p, const struct group *group)
{
    EACH (claim, p->view->claims) {
        if (text_equal((*claim)->group, group->name) && claim_is_kept(p->facts, *claim) &&
            !claim_is_foreign(p->facts, *claim))
            return true;
    }
    return false;
}

static bool has_pods(const struct planner *p, const struct group *group)
{
    EACH (set, p->view->sets) {
        if (text_equal((*set)->group, group->name) && (*set)->replicas > 0)
            return true;
    }
    EACH (pod, p->view->pods) {
        if (text_equal((*pod)->group, group->name) && !(*pod)->terminating)
            return true;
    }
    return false;
}

/* Kept claims count where the StatefulSet is gone, because it can come back only with the layout that they have. */
static bool already_has_ephemeral_data(const struct planner *p, const struct group *group)
{
    EACH (set, p->view->sets) {
        if (text_equal((*set)->group, group->name) && (*set)->ephemeral && roles_keep_state((*set)->roles))
            return true;
    }
    if (group_has_set(p->facts, group->name))
        return false;
    EACH (pod, p->view->pods) {
        if (text_equal((*pod)->group, group->name) && (*pod)->ephemeral)
            return true;
    }
    EACH (claim, p->view->claims) {
        if (text_equal((*claim)->group, group->name) &&
            layout_of((*claim)->storage_shape) == layout_of(group->storage_shape))
            return true;
    }
    return false;
}

static void check_groups(struct planner *p)
{
    EACH (group, p->spec->groups) {
        if (group->count_left_out && (has_pods(p, group) || has_claims(p, group))) {
            halt(p, MESSAGE(INVALID_COUNT, .group = group));
        }
        if (group->misplaced_data != NULL && !already_has_ephemeral_data(p, group)) {
            halt(p, MESSAGE(INVALID_FIELD, .name = group->path, .detail = group->misplaced_data));
        }
    }
}

static void check_findings(struct planner *p)
{
    int errors = 0;
    const struct finding *first = NULL;
    EACH (finding, p->spec->findings) {
        if (finding->severity == SEVERITY_ERROR && errors++ == 0)
            first = finding;
    }
    if (first != NULL)
        report(p, MESSAGE(errors > 1 ? INVALID_FIELDS : INVALID_FIELD, .name = first->path, .detail = first->message,
                          .have = errors - 1));
    p->halted |= !p->spec->valid;
}

static void check_upgrade_from(struct planner *p, struct version from)
{
    struct error err;
    if (from.major != 0 && version_compare(from, p->spec->version) < 0 &&
        version_check_upgrade(p->spec->distribution, from, p->spec->version, &err) != 0)
        halt(p, MESSAGE(INVALID_FIELD, .name = "spec.version", .detail = arena_string(p->arena, err.message)));
}

static bool has_joined_on_higher_version(const struct planner *p)
{
    EACH (claim, p->view->claims) {
        if (version_compare((*claim)->version, p->spec->version) > 0)
            return true;
    }
    EACH (pod, p->view->pods) {
        if ((*pod)->ready && version_compare((*pod)->version, p->spec->version) > 0)
            return true;
    }
    return false;
}

static void check_version(struct planner *p)
{
    struct version lowest = {0};
    EACH (replica, p->facts->replicas) {
        if (replica->was_member && replica->within_replicas &&
            (lowest.major == 0 || version_compare(version_of(replica), lowest) < 0))
            lowest = version_of(replica);
    }
    if (version_compare(p->spec->version, p->journal->started) < 0) {
        halt(p, MESSAGE(INVALID_DOWNGRADE));
        if (!has_joined_on_higher_version(p))
            add_hint(p, MESSAGE(HINT_NEVER_JOINED));
    }
    check_upgrade_from(p, lowest);
    check_upgrade_from(p, p->journal->started);
}

void checks_run(struct planner *p)
{
    static const enum message_kind blockers[] = {
        [FAILURE_WRITE] = BLOCKER_WRITE_FAILED,
        [FAILURE_BUDGET_WRITE] = BLOCKER_WRITE_FAILED,
        [FAILURE_NAME_IN_USE] = BLOCKER_NAME_IN_USE,
        [FAILURE_TOO_MANY_REPLICAS] = BLOCKER_TOO_MANY_REPLICAS,
        [FAILURE_UNREADABLE_OBJECT] = BLOCKER_UNREADABLE_OBJECT,
    };
    const struct journal *journal = p->journal;
    check_findings(p);
    if (p->view->failure != NULL)
        halt(p, MESSAGE(blockers[p->view->failure_kind], .detail = p->view->failure));
    EACH (set, p->facts->sets) {
        if (find_set(p->facts, set->name) != set)
            halt(p, MESSAGE(BLOCKER_TWO_SETS, .name = set->name));
    }
    /* Once the other cluster has gone silent, the right masters may need a template or a set in order to come back. */
    if (journal->foreign_uuid != NULL && (!engine_is_silent(p->facts) || p->spec->hibernate))
        halt(p, MESSAGE(BLOCKER_FOREIGN_UUID, .name = journal->foreign_uuid));
    if (!p->spec->valid)
        return;
    if (journal->security != p->spec->security)
        halt(p, MESSAGE(INVALID_FIXED_FIELD, .name = "spec.security.enabled"));
    if (journal->distribution != p->spec->distribution)
        halt(p, MESSAGE(INVALID_FIXED_FIELD, .name = "spec.distribution"));
    check_version(p);
    check_groups(p);
}
