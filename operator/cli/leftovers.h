/* The claims and Secrets that deleted resources have left behind, for `drover status` and `drover plan`. */
#ifndef OPERATOR_CLI_LEFTOVERS_H
#define OPERATOR_CLI_LEFTOVERS_H

#include "operator/cli/client.h"
#include "operator/cli/page.h"

/* leftovers.c. An array with an entry for each deleted resource, as `-o json` prints it. A NULL namespace or name means
 * all. A kind that the user may not list is named in each entry's `unread`. NULL on any other failure. */
json_t *leftovers_read(struct client *client, const char *namespace, const char *name, struct error *err);

/* leftovers_text.c */
void leftovers_write(struct page *page, const json_t *entries);
/* For a plan: what a new resource would pick up, and how to start empty instead. */
void leftovers_write_pickup(struct page *page, const json_t *entry);

#endif
