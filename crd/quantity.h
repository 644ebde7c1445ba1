/* Kubernetes quantities, such as 1.5Gi, and durations, such as 1h30m. */
#ifndef CRD_QUANTITY_H
#define CRD_QUANTITY_H

#include "base/mem.h"

#include <stdbool.h>
#include <stdint.h>

/* Rounds up to a whole number. False for NULL, a negative or malformed quantity, or one beyond int64. */
bool quantity_parse(const char *text, int64_t *out);
/* The same, in thousandths. */
bool quantity_parse_millis(const char *text, int64_t *out);
/* In the largest binary unit that divides it. */
char *quantity_format(struct arena *arena, int64_t bytes);
/* For people: with one decimal, in the largest binary unit that is not larger. */
char *quantity_round(struct arena *arena, int64_t bytes);
/* For people: in whole minutes, hours or days, as an age in `kubectl get`. */
char *duration_round(struct arena *arena, int64_t ms);
/* Whole days, hours, minutes and seconds, of up to five digits each. False for NULL or other text. */
bool duration_parse(const char *text, int64_t *ms);

#endif
