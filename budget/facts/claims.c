#include "budget/facts/claims.h"

bool claim_is_foreign(const struct facts *facts, const struct claim *claim)
{
    return claim->owner == OWNER_OTHER ||
           (claim->cluster_uuid != NULL && !text_equal(claim->cluster_uuid, facts->journal.uuid));
}

bool claim_is_unused(const struct claim *claim)
{
    return claim->storage_shape != 0 && claim->cluster_uuid == NULL && !claim->terminating &&
           claim->owner != OWNER_OTHER;
}

const struct claim *find_claim_by_uid(const struct facts *facts, const char *uid)
{
    EACH (claim, facts->view->claims) {
        if (text_equal((*claim)->uid, uid))
            return *claim;
    }
    return NULL;
}

bool claim_is_kept(const struct facts *facts, const struct claim *claim)
{
    return claim->cluster_uuid != NULL && !claim->terminating && claim->owner != OWNER_OTHER &&
           !text_equal(claim->cluster_uuid, facts->journal.abandoned_uuid);
}

bool has_terminating_claim(const struct replica *replica)
{
    EACH (claim, replica->claims) {
        if ((*claim)->terminating && (*claim)->owner != OWNER_OTHER)
            return true;
    }
    return false;
}

bool has_marked_claim(const struct replica *replica)
{
    EACH (claim, replica->claims) {
        if ((*claim)->cluster_uuid != NULL)
            return true;
    }
    return false;
}

static struct claim_template template_of(const struct group *group, const char *name)
{
    EACH (claim, group->claims) {
        if (text_equal(claim->name, name))
            return *claim;
    }
    return (struct claim_template){0};
}

int64_t bytes_wanted(const struct group *group, const char *template)
{
    return template_of(group, template).bytes;
}

int64_t bytes_required(const struct group *group, const char *template)
{
    return template_of(group, template).written_bytes;
}

bool has_small_template(const struct set_state *set)
{
    if (set->live == NULL || set->group == NULL)
        return false;
    EACH (template, set->live->claims) {
        if (template->bytes < bytes_wanted(set->group, template->name))
            return true;
    }
    return false;
}
