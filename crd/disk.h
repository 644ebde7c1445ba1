/* How full a node's disk is, and how full the engine lets it get. */
#ifndef CRD_DISK_H
#define CRD_DISK_H

#include <stdint.h>

/* These are bytes, summed over the data directories. All are 0 if they are not known. */
struct disk_use {
    int64_t total, available;
    int64_t shard_bytes; /* Others may use the same file system, so this can be far less than what is not available. */
};

/* cluster.routing.allocation.disk.watermark.low. If it is zeroed, it is the engines' default of 85%. */
struct watermark {
    enum { WATERMARK_DEFAULT, WATERMARK_RATIO, WATERMARK_BYTES } kind;
    double ratio;  /* It is the share of the disk that may be used. */
    int64_t bytes; /* They have to stay free. With a ratio they are the most that have to, or 0 for no such limit. */
};

/* Returns how many more bytes fit below the watermark. */
static inline int64_t disk_room(const struct disk_use *disk, const struct watermark *low)
{
    double ratio = low->kind == WATERMARK_RATIO ? low->ratio : 0.85;
    int64_t kept = (int64_t)((double)disk->total * (1 - ratio));
    if (low->kind == WATERMARK_BYTES || (low->bytes > 0 && low->bytes < kept))
        kept = low->bytes;
    return disk->available > kept ? disk->available - kept : 0;
}

#endif
