/* Engine versions and the upgrade paths between them. */
#ifndef CRD_VERSION_H
#define CRD_VERSION_H

#include "base/error.h"

#include <stdbool.h>

enum distribution { DISTRIBUTION_ELASTICSEARCH, DISTRIBUTION_OPENSEARCH };

/* All zero means unknown, and is lower than any other. */
struct version {
    int major, minor, patch;
};

struct version_text {
    char text[40];
};

/* Reads MAJOR.MINOR.PATCH, with an optional -suffix or +suffix that it ignores. False for NULL or anything else. */
bool version_parse(const char *text, struct version *out);
struct version_text version_format(struct version version);
int version_compare(struct version a, struct version b);
bool version_at_least(struct version version, int major, int minor);
/* Elasticsearch 6 has no voting configuration. It needs minimum_master_nodes kept at a majority. */
bool version_is_zen1(enum distribution distribution, struct version version);

/* Fails, saying which version to go through, unless nodes can roll from `from` to the same or higher `to`. */
int version_check_upgrade(enum distribution distribution, struct version from, struct version to, struct error *err);

#endif
