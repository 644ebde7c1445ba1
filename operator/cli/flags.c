#include "operator/cli/flags.h"

#include "crd/field.h"
#include "crd/quantity.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* getopt_long() returns a short flag as its letter, and a long flag as LONG_FLAG plus its `enum flag`. */
enum { LONG_FLAG = 256 };

struct getopt_tables {
    char letters[2 * FLAG_COUNT];
    struct option options[FLAG_COUNT];
};

names flags_of_command(struct arena *arena, const struct cli_command *command)
{
    names forms = {0};
    for (const enum flag *flag = command->flags; *flag != FLAG_NONE; flag++) {
        if (flag_table[*flag].letter != 0)
            names_add(arena, &forms, arena_printf(arena, "-%c", flag_table[*flag].letter));
        names_add(arena, &forms, arena_printf(arena, "--%s", flag_table[*flag].name));
    }
    return forms;
}

void flags_print_help(FILE *out, const char *help)
{
    bool is_plugin = text_starts(program_invocation_short_name, "kubectl-");
    for (const char *at = help; *at != '\0'; at++) {
        if (is_plugin && text_starts(at, "drover ") && at - help >= 2 && strchr(": ", at[-2]) != NULL)
            fputs("kubectl ", out);
        fputc(*at, out);
    }
}

/* Returns how many words the flag takes up if `word` starts with it: 2 when the value is the next word, else 1.
 * Returns 0 for any other word. */
static int words_of_flag(const char *word, enum flag flag)
{
    const struct flag_definition *definition = &flag_table[flag];
    if (flag_find(word) == flag)
        return 2;
    if (text_starts(word, "--"))
        return text_starts(word + 2, definition->name);
    return definition->letter != 0 && word[0] == '-' && word[1] == definition->letter;
}

int flags_before_command(int count, char **words)
{
    const enum flag allowed[] = {FLAG_NAMESPACE, FLAG_CONTEXT, FLAG_KUBECONFIG};
    for (size_t i = 0; count > 0 && i < COUNT_OF(allowed); i++) {
        int taken = words_of_flag(words[0], allowed[i]);
        if (taken > 0 && taken <= count)
            return taken + flags_before_command(count - taken, words + taken);
    }
    return 0;
}

int flags_fail(const struct flags *flags, const char *message)
{
    char *line = mem_string(message);
    text_blank_controls(line);
    fprintf(stderr, "drover %s: %s\n", flags->command->name, line);
    free(line);
    return EXIT_FAILURE;
}

int flags_misuse(const struct flags *flags, const char *format, ...)
{
    struct arena arena = {0};
    const char *help = flags->command->help;
    va_list args;
    va_start(args, format);
    flags_fail(flags, arena_vprintf(&arena, format, args));
    va_end(args);
    flags_print_help(stderr, arena_copy(&arena, help, strcspn(help, "\n") + 1));
    arena_free(&arena);
    return EXIT_MISUSE;
}

int flags_check_output(const struct flags *flags, const char *other)
{
    if (flags->output == NULL || text_equal(flags->output, "json") || text_equal(flags->output, other))
        return GO_ON;
    return flags_misuse(flags, "-o must be %s or json, not %s", other, flags->output);
}

int flags_read_timeout(const struct flags *flags, const char *fallback, int64_t *timeout_ms)
{
    if (flags->timeout != NULL && !flags->wait)
        return flags_misuse(flags, "--timeout needs --wait");
    if (!duration_parse(text_or(flags->timeout, fallback), timeout_ms) || *timeout_ms == 0)
        return flags_misuse(flags, "--timeout must be a duration above 0, such as 90s or 1h, not %s", flags->timeout);
    return GO_ON;
}

static void store(struct flags *flags, enum flag flag, const char *value)
{
    const struct {
        const char **text;
        names *list;
        bool *on;
    } fields[FLAG_COUNT] = {
        [FLAG_NAMESPACE] = {.text = &flags->namespace},
        [FLAG_CONTEXT] = {.text = &flags->context},
        [FLAG_KUBECONFIG] = {.text = &flags->kubeconfig},
        [FLAG_FILENAME] = {.list = &flags->files},
        [FLAG_OUTPUT] = {.text = &flags->output},
        [FLAG_FROM] = {.list = &flags->from},
        [FLAG_FAIL_ON] = {.list = &flags->fail_on},
        [FLAG_SKIP_DRY_RUN] = {.on = &flags->skip_dry_run},
        [FLAG_ALL_NAMESPACES] = {.on = &flags->all_namespaces},
        [FLAG_WATCH] = {.on = &flags->watch},
        [FLAG_WAIT] = {.on = &flags->wait},
        [FLAG_TIMEOUT] = {.text = &flags->timeout},
    };
    *LIST_ADD(&flags->arena, flags->given) = (struct given_flag){flag, value};
    if (fields[flag].text != NULL)
        *fields[flag].text = value;
    else if (fields[flag].list != NULL)
        names_add(&flags->arena, fields[flag].list, value);
    else if (fields[flag].on != NULL)
        *fields[flag].on = text_equal(value, "true");
}

static struct getopt_tables tables_for(const struct cli_command *command)
{
    /* The leading colon makes getopt_long() print nothing, and return ':' for a missing value. */
    struct getopt_tables tables = {.letters = ":"};
    char *letter = tables.letters + 1;
    struct option *option = tables.options;
    for (const enum flag *flag = command->flags; *flag != FLAG_NONE; flag++) {
        const struct flag_definition *definition = &flag_table[*flag];
        *option = (struct option){definition->name, no_argument, NULL, LONG_FLAG + (int)*flag};
        if (definition->takes != TAKES_NOTHING)
            option->has_arg = flag_needs_value(*flag) ? required_argument : optional_argument;
        option++;
        if (definition->letter != 0)
            *letter++ = definition->letter;
        if (definition->letter != 0 && flag_needs_value(*flag))
            *letter++ = ':';
    }
    return tables;
}

/* Returns the flag for which getopt_long() has just returned `code`, as it was typed but without its value. */
static const char *as_typed(struct arena *arena, char **argv, int code)
{
    int option = code == '?' || code == ':' ? optopt : code;
    if (option != 0 && option < LONG_FLAG)
        return arena_printf(arena, "-%c", option);
    const char *word = argv[optind - 1 - (optarg == argv[optind - 1])];
    return arena_copy(arena, word, strcspn(word, "="));
}

/* Checks and stores the flag for which getopt_long() has just returned `code`. Returns GO_ON or the exit status. */
static int read_flag(struct flags *flags, char **argv, int code)
{
    const char *name = as_typed(&flags->arena, argv, code);
    enum flag flag = flag_find(name);
    /* getopt_long() accepts abbreviations. They are refused, because a flag that is added later could break them. */
    names accepted = flags_of_command(&flags->arena, flags->command);
    if (code == '?' || !names_have(&accepted, name))
        return flags_misuse(flags, "unknown flag %s", name);
    const char *value = text_or(optarg, "true");
    /* kubectl reads -o=json as -o json. */
    if (code < LONG_FLAG && value != argv[optind - 1] && *value == '=')
        value++;
    if (code == ':' || (*value == '\0' && flag_table[flag].takes != TAKES_VALUE_OR_EMPTY))
        return flags_misuse(flags, "%s needs a value", name);
    if (flag_table[flag].takes == TAKES_BOOLEAN && !text_equal(value, "true") && !text_equal(value, "false"))
        return flags_misuse(flags, "%s must be true or false, not %s", name, value);
    if (flag == FLAG_HELP) {
        flags_print_help(stdout, flags->command->help);
        return EXIT_SUCCESS;
    }
    store(flags, flag, value);
    return GO_ON;
}

int flags_read(const struct cli_command *command, int argc, char **argv, struct flags *flags)
{
    *flags = (struct flags){.command = command};
    const struct getopt_tables tables = tables_for(command);
    optind = 0; /* makes getopt start afresh */
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.options, NULL)) != -1;) {
        int status = read_flag(flags, argv, code);
        if (status != GO_ON)
            return status;
    }
    for (int i = optind; i < argc; i++)
        *LIST_ADD(&flags->arena, flags->arguments) = argv[i];
    if (flags->namespace != NULL && !field_is_dns_label(flags->namespace))
        return flags_misuse(flags, "\"%s\" is not a namespace's name", flags->namespace);
    return GO_ON;
}
