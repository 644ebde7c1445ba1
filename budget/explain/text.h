/* Turns a message into text. */
#ifndef BUDGET_EXPLAIN_TEXT_H
#define BUDGET_EXPLAIN_TEXT_H

#include "budget/facts/facts.h"
#include "budget/types/message.h"

const char *message_reason(const struct message *message);
const char *message_text(struct arena *arena, const struct facts *facts, const struct message *message);
/* Returns true if only an edit can give this draining set a new template. Otherwise it takes its group's by itself. */
bool needs_edit_for_template(const struct facts *facts, const struct set *set);

#endif
