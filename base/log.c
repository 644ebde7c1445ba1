#include "base/log.h"

#include "base/encode.h"

#include <stdio.h>
#include <time.h>

static void write_line(enum log_level level, const char *subject, const char *message)
{
    static const char *const words[] = {"debug", "info", "warning", "error"};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
    (void)fprintf(stderr, "%.23sZ %s %s: %s\n", time_format_micro(now_ms).text, words[level], subject, message);
}

static enum log_level lowest_level = LOG_INFO;
static void (*current_sink)(enum log_level, const char *, const char *) = write_line;

void log_set_level(enum log_level lowest)
{
    lowest_level = lowest;
}

void log_set_sink(void (*sink)(enum log_level level, const char *subject, const char *message))
{
    current_sink = sink;
}

void log_at(enum log_level level, const char *subject, const char *format, ...)
{
    if (level < lowest_level)
        return;
    char message[2048];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    /* Messages quote users and servers, who must not be able to forge a line or steer a terminal. */
    for (char *c = message; *c != '\0'; c++) {
        if ((unsigned char)*c < ' ')
            *c = ' ';
    }
    current_sink(level, subject, message);
}
