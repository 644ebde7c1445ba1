/* One line per message, on standard error. Secret values are never logged. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "base/mem.h"

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR, LOG_OFF };

void log_set_level(enum log_level lowest);
/* Sends messages to `sink` in place of standard error. */
void log_set_sink(void (*sink)(enum log_level level, const char *subject, const char *message));

/* The subject is a cluster's "namespace/name", or the part of Drover that speaks. */
void log_at(enum log_level level, const char *subject, const char *format, ...) PRINTF_LIKE(3);

#endif
