/* The values of users' Secrets, as editors and shells save them. */
#ifndef OPERATOR_PKI_SAVED_TEXT_H
#define OPERATOR_PKI_SAVED_TEXT_H

#include "base/json.h"

/* A value of a Secret's data as UTF-8, without a byte-order mark. NULL if it is missing or is not text. */
char *saved_text(struct arena *arena, const json_t *data, const char *key);
/* The same without the line ending that `echo` or an editor adds. NULL if nothing else is left. */
char *saved_line(struct arena *arena, const json_t *data, const char *key);

#endif
