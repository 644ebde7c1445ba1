/* How the operator's replicas divide the buckets. The table is stored on one Lease, so that every change to it is one
 * compare-and-swap and no bucket can have two holders. Pure. */
#ifndef OPERATOR_KUBE_SHARES_H
#define OPERATOR_KUBE_SHARES_H

#include "base/text.h"

#define ALL_BUCKETS UINT64_MAX

enum { SHARE_LAPSE_MS = 15000, SHARES_MAX = 128 };

struct share {
    const char *holder;
    uint64_t beat;    /* It changes with each renewal by the holder. */
    uint64_t buckets; /* It has a bit for each bucket. */
    int64_t seen_ms;  /* This process first saw that beat then. It is not stored. */
};

struct shares {
    struct arena arena;
    LIST(struct share) list;
};

/* Replaces the table with the stored one. Text that is damaged stands for an unknown holder of everything. */
void shares_read(struct shares *shares, const char *text, int64_t now_ms);
char *shares_write(struct arena *arena, const struct shares *shares);
void shares_free(struct shares *shares);

uint64_t shares_of(const struct shares *shares, const char *holder);
/* Drops the holders that have lapsed, and brings `holder` nearer to an equal share: it takes free buckets, and gives up
 * those that it has too many of, unless they are `in_use`. Returns the buckets that it is to keep. */
uint64_t shares_renew(struct shares *shares, const char *holder, uint64_t in_use, int64_t now_ms);
void shares_leave(struct shares *shares, const char *holder);

#endif
