/* The phase, reason and text of each kind of message. */
#ifndef BUDGET_EXPLAIN_WORDING_H
#define BUDGET_EXPLAIN_WORDING_H

#include "budget/types/plan.h"

struct wording {
    enum phase phase;
    const char *reason; /* of the Ready condition or the Event. NULL if the message's name is the reason */
    const char *text;   /* with placeholders in braces, which explain/text.c fills */
    bool stops_pods;
};

extern const struct wording WORDINGS[MESSAGE_KINDS];

#endif
