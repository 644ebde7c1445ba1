/* One line per message, on standard error. Secret values are never logged. */
#ifndef BASE_LOG_H
#define BASE_LOG_H

#include "base/mem.h"

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR, LOG_OFF };

void log_set_level(enum log_level lowest);
extern const char *const log_level_names[LOG_OFF];

/* These two write to standard error. The first is the sink until another is set. */
void log_as_text(enum log_level level, const char *subject, const char *message);
void log_as_json(enum log_level level, const char *subject, const char *message);
void log_set_sink(void (*sink)(enum log_level level, const char *subject, const char *message));

/* The subject is a cluster's "namespace/name", or the part of Drover that speaks. */
void log_at(enum log_level level, const char *subject, const char *format, ...) PRINTF_LIKE(3);

#endif
