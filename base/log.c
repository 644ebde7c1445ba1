#include "base/log.h"

#include "base/encode.h"
#include "base/json.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

const char *const log_level_names[LOG_OFF] = {"debug", "info", "warning", "error"};

static const char *time_now(struct time_text *text)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *text = time_format_micro((int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000);
    memcpy(text->text + strlen("2030-01-02T03:04:05.678"), "Z", 2);
    return text->text;
}

void log_as_text(enum log_level level, const char *subject, const char *message)
{
    struct time_text now;
    (void)fprintf(stderr, "%s %s %s: %s\n", time_now(&now), log_level_names[level], subject, message);
}

void log_as_json(enum log_level level, const char *subject, const char *message)
{
    struct time_text now;
    struct arena arena = {0};
    json_t *line = json_pack("{ss ss so so}", "time", time_now(&now), "level", log_level_names[level],
                             strchr(subject, '/') != NULL ? "cluster" : "component", json_of_text(subject), "message",
                             json_of_text(message));
    (void)fprintf(stderr, "%s\n", json_print(&arena, line));
    json_decref(line);
    arena_free(&arena);
}

static enum log_level lowest_level = LOG_INFO;
static void (*current_sink)(enum log_level, const char *, const char *) = log_as_text;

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
    text_blank_controls(message);
    current_sink(level, subject, message);
}
