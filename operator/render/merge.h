/* Filling the gaps in a user's template. What the user wrote wins. Every function accepts JSON of any shape. */
#ifndef OPERATOR_RENDER_MERGE_H
#define OPERATOR_RENDER_MERGE_H

#include "base/json.h"

/* Returns true if the key is there, and is not null, an empty list or empty text, which Kubernetes takes for none. */
bool merge_has(const json_t *object, const char *key);
/* Sets the key unless the object has it. Takes over the reference to value, which may be NULL. */
void merge_default(json_t *object, const char *key, json_t *value);
/* The array at a key, made if it is missing or is something else. Borrowed from the object. */
json_t *merge_list(json_t *object, const char *key);
/* Appends the defaults that share neither their name nor `other_key` (or NULL) with an item of the user's. They are not
 * copied, so a change to one shows in both lists. */
void merge_items(json_t *list, const json_t *defaults, const char *other_key);
/* Items with the same name keep their order. */
void merge_sort_by_name(json_t *list);
void merge_remove_named(json_t *list, const char *name);
/* Server-side apply identifies a port by its number and protocol. */
void merge_port_protocols(json_t *ports);

#endif
