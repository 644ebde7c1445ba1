/* Measures users and roles: before they are parsed, and before they are written to the realm Secret. */
#ifndef OPERATOR_PKI_REALM_SIZE_H
#define OPERATOR_PKI_REALM_SIZE_H

#include "base/json.h"

struct yaml_size {
    size_t values, bytes;
};

/* Counts the keys, values and text of YAML with its aliases expanded, and builds nothing. It stops soon after either
 * count has passed that of `most`. */
struct yaml_size realm_measure_yaml(const char *text, struct yaml_size most);
/* Counts the items that commas and line endings divide a text into. The text may be NULL. */
size_t realm_count_items(const char *text);
/* Returns no less than what one entry of a realm's `sources` adds to the realm Secret, and 0 for NULL. */
size_t realm_entry_bytes(const json_t *entry);

#endif
