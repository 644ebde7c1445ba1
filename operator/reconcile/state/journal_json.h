/* Converts status.journal to and from its stored form, which docs/formats.md describes. Every later release must
 * be able to read it. */
#ifndef OPERATOR_RECONCILE_STATE_JOURNAL_JSON_H
#define OPERATOR_RECONCILE_STATE_JOURNAL_JSON_H

#include "base/json.h"
#include "budget/types/journal.h"

/* The caller releases the result with json_decref(). */
json_t *journal_write(const struct journal *journal);
int journal_read(struct arena *arena, const json_t *json, struct journal *journal, struct error *err);

#endif
