/* Finds the field that a user probably meant. */
#ifndef CRD_SPELLING_H
#define CRD_SPELLING_H

#include "base/text.h"

/* Returns the known word that takes the fewest edits to reach, or NULL if each takes more than `edits_max`. An edit
 * inserts, deletes or changes a letter, or swaps two neighbours. Case is ignored. */
const char *spelling_nearest(const char *word, const names *known, size_t edits_max);

#endif
