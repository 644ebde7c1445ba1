/* Finds the cause of a crash in a container's log. */
#ifndef ESCLIENT_LAST_ERROR_H
#define ESCLIENT_LAST_ERROR_H

#include "base/mem.h"

/* Returns the log's most telling error as one short line of UTF-8, or NULL if the log has no text. */
const char *es_last_error(struct arena *arena, const char *log);

#endif
