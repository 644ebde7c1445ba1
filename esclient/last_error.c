#include "esclient/last_error.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

enum { ERROR_BYTES_MAX = 400, LINE_BYTES_MAX = 64 << 10 };

/* Of two lines with the same rank, the later counts. */
enum rank { RANK_NONE, RANK_ANY, RANK_ERROR, RANK_EXCEPTION, RANK_BOOTSTRAP_CHECK };

struct finding {
    enum rank rank;
    const char *text;
};

/* The launcher prints these words after any failure. A shell's trace of a command may have a password in it. */
static bool says_nothing(const char *line)
{
    static const char *const WORDS[] = {"did not exit normally", "died while starting", "exited unexpectedly",
                                        "For complete error details"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (strstr(line, WORDS[i]) != NULL)
            return true;
    }
    return line[strspn(line, " \t\r")] == '\0' || line[0] == '\t' || line[0] == '+';
}

/* Returns what follows the Java class names that a line starts with, or NULL if it starts with none. */
static const char *exception_message(const char *line)
{
    const char *message = NULL;
    line += text_starts(line, "Caused by: ") ? strlen("Caused by: ") : 0;
    for (;;) {
        size_t name = strspn(line, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.$");
        if (!text_starts(line + name, ": ") || name <= strlen("Exception") ||
            !(text_starts(line + name - strlen("Exception"), "Exception") ||
              text_starts(line + name - strlen("Error"), "Error")))
            return message;
        /* Without its class, the message of an AccessDeniedException would be only a path. */
        message =
            strchr(line + name + 2, ' ') != NULL && !text_starts(line, "java.lang.OutOf") ? line + name + 2 : line;
        line += name + 2;
    }
}

static struct finding read_text(const char *line, enum rank otherwise)
{
    const char *check = strstr(line, "bootstrap check failure [");
    if (check != NULL || text_starts(line, "[1]: "))
        return (struct finding){RANK_BOOTSTRAP_CHECK, check != NULL ? check : line + strlen("[1]: ")};
    if (says_nothing(line))
        return (struct finding){RANK_NONE, NULL};
    /* The plain log format puts the exception straight after these words. */
    const char *fatal = strstr(line, "while booting Elasticsearch");
    const char *message = exception_message(fatal != NULL ? fatal + strlen("while booting Elasticsearch") : line);
    if (message != NULL)
        return (struct finding){RANK_EXCEPTION, message};
    return (struct finding){text_starts(line, "ERROR") ? RANK_ERROR : otherwise, line};
}

static struct finding read_line(struct arena *arena, const char *line)
{
    struct error ignored;
    size_t bytes = strlen(line);
    json_t *entry = line[0] == '{' && bytes < LINE_BYTES_MAX ? json_parse(line, bytes, &ignored) : NULL;
    if (entry == NULL)
        return read_text(line, RANK_ANY);
    const char *cause = json_text_of(entry, "error.message");
    const char *type = text_or(json_text_of(entry, "error.type"), "Exception");
    const char *text = cause != NULL ? CONCAT(arena, type, ": ", cause)
                                     : arena_string(arena, text_or(json_text_of(entry, "message"), ""));
    bool is_error = names_have(&(names){(const char *[]){"ERROR", "FATAL"}, 2, 0},
                               text_or(json_text_of(entry, "log.level"), text_or(json_text_of(entry, "level"), "")));
    json_decref(entry);
    return is_error ? read_text(text, RANK_ERROR) : (struct finding){RANK_NONE, NULL};
}

const char *es_last_error(struct arena *arena, const char *log)
{
    struct finding best = {RANK_NONE, NULL};
    for (char *rest = arena_string(arena, log); rest != NULL;) {
        struct finding found = read_line(arena, strsep(&rest, "\n"));
        best = found.rank >= best.rank ? found : best;
    }
    if (best.text == NULL)
        return NULL;
    size_t bytes = strcspn(best.text, "\r\n");
    json_t *text =
        json_of_text(arena_printf(arena, "%.*s", bytes < ERROR_BYTES_MAX ? (int)bytes : ERROR_BYTES_MAX, best.text));
    char *error = arena_string(arena, json_string_value(text));
    text_blank_controls(error);
    json_decref(text);
    return error;
}
