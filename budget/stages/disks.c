#include "budget/stages/disks.h"

#include "budget/facts/claims.h"

#define GIB (INT64_C(1) << 30)

/* A cloud may take hours to grow a volume, so that begins a tenth of the disk before the low watermark. */
static bool is_filling(const struct planner *p, const struct disk_use *disk)
{
    return disk_room(disk, &p->view->low_watermark) < disk->total / 10;
}

/* Clouds allow few changes a day, so each step adds half. A claim also catches up with the largest of its group. */
static int64_t next_size(const struct group *group, const struct claim *claim)
{
    int64_t most = group->scale.storage_max;
    int64_t half = (claim->capacity / 2 / GIB + (claim->capacity / 2 % GIB != 0)) * GIB;
    int64_t bytes = half < most - claim->capacity ? claim->capacity + half : most;
    int64_t largest = bytes_wanted(group, claim->template);
    return largest > bytes && largest <= most ? largest : bytes;
}

static bool is_data_claim(const struct planner *p, const struct group *group, const struct claim *claim)
{
    EACH (template, group->claims) {
        if (template->holds_data && text_equal(template->name, claim->template))
            return claim->capacity > 0 && !claim->terminating && !claim_is_foreign(p->facts, claim);
    }
    return false;
}

static void warn(struct planner *p, struct message message)
{
    if (p->plan.disk_limit.kind == MESSAGE_NONE)
        p->plan.disk_limit = message;
}

static void grow_claim(struct planner *p, const struct replica *replica, const struct claim *claim, int64_t claimed)
{
    const struct group *group = replica->set->group;
    int64_t total = replica->pod->disk.total;
    const char *failure = text_or(claim->growth_failure, claim->growth_refusal);
    if (claim->cannot_grow) {
        warn(p, MESSAGE(LIMIT_FIXED_CLASS, .replica = replica, .claim = claim));
    } else if (failure != NULL) {
        warn(p, MESSAGE(LIMIT_GROWTH_FAILED, .replica = replica, .claim = claim, .detail = failure));
    } else if (claim->requested > claim->capacity || total < claimed / 5 * 4) {
        /* The volume is growing, or the engine has yet to see that it has. */
        if (disk_room(&replica->pod->disk, &p->view->low_watermark) <= 0)
            warn(p, MESSAGE(LIMIT_STILL_GROWING, .replica = replica, .claim = claim));
    } else if (claim->capacity >= group->scale.storage_max) {
        warn(p, MESSAGE(LIMIT_STORAGE_MAX, .replica = replica, .claim = claim, .group = group));
    } else if (total / 2 > claimed) {
        warn(p, MESSAGE(LIMIT_SHARED_DISK, .replica = replica, .claim = claim));
    } else if (claim->requested >= bytes_required(group, claim->template)) {
        struct step *step = add_step(p, STEP_RESIZE_CLAIM, claim->name);
        step->bytes = next_size(group, claim);
        step->is_optional = true;
        report(p, MESSAGE(STATUS_DISK_GROWING, .replica = replica, .claim = claim, .need_bytes = step->bytes));
        add_event(p, STEP_NOTICE, p->plan.reports.items[p->plan.reports.count - 1]);
        p->plan.disk_pressure.is_known = false;
    }
}

void disks_grow(struct planner *p)
{
    p->plan.disk_pressure.is_known = true;
    EACH (replica, p->facts->replicas) {
        const struct group *group = replica->set != NULL ? replica->set->group : NULL;
        if (group == NULL || group->scale.storage_max == 0 || !is_staying(replica) || replica->asks_to_be_rebuilt)
            continue;
        bool is_known = replica->pod != NULL && replica->pod->disk.total > 0;
        p->plan.disk_pressure.is_known &= is_known;
        if (!is_known || !is_filling(p, &replica->pod->disk))
            continue;
        /* The engine adds its data directories up. */
        int64_t claimed = 0;
        EACH (claim, replica->claims)
            claimed += is_data_claim(p, group, *claim) ? (*claim)->capacity % (INT64_MAX / 64) : 0;
        EACH (claim, replica->claims) {
            if (is_data_claim(p, group, *claim))
                grow_claim(p, replica, *claim, claimed);
        }
    }
}
