/* What decides where an engine may put its shards. Only `drover plan` reads it. */
#ifndef CRD_PLACEMENT_H
#define CRD_PLACEMENT_H

#include "base/text.h"

/* One of an index's index.routing.allocation.* settings. */
struct allocation_filter {
    enum { FILTER_REQUIRE, FILTER_INCLUDE, FILTER_EXCLUDE } kind;
    const char *attribute;
    const char *patterns; /* They are joined by commas. */
};

struct shard_placement {
    int64_t bytes;     /* They are those of its largest copy. */
    const char *tiers; /* It is the index's _tier_preference, or NULL. */
    LIST(struct allocation_filter) filters;
};

struct node_attribute {
    const char *node_id, *name, *value;
};

struct placement {
    struct shard_placement *shards; /* It has an item for each of the engine's shards. */
    LIST(struct node_attribute) attributes;
};

#endif
