#include "operator/kube/shares.h"

#include "base/buf.h"
#include "crd/names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct share *find(const struct shares *shares, const char *holder)
{
    EACH (share, shares->list) {
        if (text_equal(share->holder, holder))
            return share;
    }
    return NULL;
}

/* A line is HOLDER BEAT BUCKETS, the last in hexadecimal. */
static bool read_line(struct shares *shares, char *line)
{
    char *end = NULL;
    struct share share = {.holder = strsep(&line, " ")};
    if (line == NULL || *share.holder == '\0' || find(shares, share.holder) != NULL || shares->list.count == SHARES_MAX)
        return false;
    share.beat = strtoull(line, &end, 10);
    share.buckets = strtoull(end, &end, 16);
    EACH (other, shares->list) {
        if ((other->buckets & share.buckets) != 0)
            return false;
    }
    *LIST_ADD(&shares->arena, shares->list) = share;
    return *end == '\0';
}

void shares_read(struct shares *shares, const char *text, int64_t now_ms)
{
    struct shares stored = {0};
    bool sound = true;
    for (char *rest = arena_string(&stored.arena, text); sound && !text_is_empty(rest);)
        sound = read_line(&stored, strsep(&rest, "\n"));
    if (!sound) {
        stored.list.count = 0;
        *LIST_ADD(&stored.arena, stored.list) = (struct share){"unknown", hash_text(HASH_START, text), ALL_BUCKETS, 0};
    }
    EACH (share, stored.list) {
        const struct share *known = find(shares, share->holder);
        share->seen_ms = known != NULL && known->beat == share->beat ? known->seen_ms : now_ms;
    }
    shares_free(shares);
    *shares = stored;
}

char *shares_write(struct arena *arena, const struct shares *shares)
{
    struct buf text = {0};
    EACH (share, shares->list)
        buf_printf(&text, "%s %" PRIu64 " %016" PRIx64 "\n", share->holder, share->beat, share->buckets);
    return buf_move_to(&text, arena);
}

void shares_free(struct shares *shares)
{
    arena_free(&shares->arena);
    *shares = (struct shares){0};
}

uint64_t shares_of(const struct shares *shares, const char *holder)
{
    const struct share *share = find(shares, holder);
    return share != NULL ? share->buckets : 0;
}

void shares_leave(struct shares *shares, const char *holder)
{
    int kept = 0;
    EACH (share, shares->list) {
        if (!text_equal(share->holder, holder))
            shares->list.items[kept++] = *share;
    }
    shares->list.count = kept;
}

/* What does not divide evenly goes to those that have most already, so that few buckets move. */
static int quota_of(const struct shares *shares, const struct share *own)
{
    int ahead = 0;
    int holders = 1;
    EACH (other, shares->list) {
        holders += other != own;
        int lead = __builtin_popcountll(other->buckets) - __builtin_popcountll(own->buckets);
        ahead += lead > 0 || (lead == 0 && other < own);
    }
    return BUCKET_COUNT / holders + (ahead < BUCKET_COUNT % holders);
}

static uint64_t lowest(uint64_t buckets, int count)
{
    uint64_t rest = buckets;
    for (; count > 0; count--)
        rest &= rest - 1;
    return buckets & ~rest;
}

uint64_t shares_renew(struct shares *shares, const char *holder, uint64_t in_use, int64_t now_ms)
{
    uint64_t taken = 0;
    int kept = 0;
    EACH (share, shares->list) {
        if (now_ms - share->seen_ms >= SHARE_LAPSE_MS && !text_equal(share->holder, holder))
            continue;
        taken |= share->buckets;
        shares->list.items[kept++] = *share;
    }
    shares->list.count = kept;
    if (find(shares, holder) == NULL)
        *LIST_ADD(&shares->arena, shares->list) = (struct share){.holder = holder};

    struct share *own = find(shares, holder);
    int quota = quota_of(shares, own);
    uint64_t keeps = lowest(own->buckets, quota);
    keeps |= lowest(~taken, quota - __builtin_popcountll(keeps));
    own->buckets = keeps | (own->buckets & in_use);
    /* A holder that returns never repeats a beat from before it lapsed. */
    own->beat = (uint64_t)now_ms > own->beat ? (uint64_t)now_ms : own->beat + 1;
    return keeps;
}
