/* Kubernetes quantities, such as 1.5Gi. */
#ifndef CRD_QUANTITY_H
#define CRD_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Rounds up to a whole number. False for NULL, a negative or malformed quantity, or one beyond int64. */
bool quantity_parse(const char *text, int64_t *out);

#endif
