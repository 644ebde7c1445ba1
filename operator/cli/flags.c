#include "operator/cli/flags.h"

#include "crd/field.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { FLAG_CONTEXT = 256, FLAG_KUBECONFIG, FLAG_FROM, FLAG_FAIL_ON, FLAG_SKIP_DRY_RUN, FLAG_WAIT, FLAG_TIMEOUT };

static const struct option OPTIONS[] = {
    {"filename", required_argument, NULL, 'f'},
    {"output", required_argument, NULL, 'o'},
    {"namespace", required_argument, NULL, 'n'},
    {"all-namespaces", optional_argument, NULL, 'A'},
    {"watch", optional_argument, NULL, 'w'},
    {"help", no_argument, NULL, 'h'},
    {"context", required_argument, NULL, FLAG_CONTEXT},
    {"kubeconfig", required_argument, NULL, FLAG_KUBECONFIG},
    {"from", required_argument, NULL, FLAG_FROM},
    {"fail-on", required_argument, NULL, FLAG_FAIL_ON},
    {"skip-dry-run", optional_argument, NULL, FLAG_SKIP_DRY_RUN},
    {"wait", optional_argument, NULL, FLAG_WAIT},
    {"timeout", required_argument, NULL, FLAG_TIMEOUT},
    {0},
};

names flags_listed(struct arena *arena, const char *help)
{
    names found = {0};
    for (char *rest = arena_string(arena, help); rest != NULL;) {
        char *line = strsep(&rest, "\n");
        if (!text_starts(line, "  -"))
            continue;
        line += strlen("  ");
        char *gap = strstr(line, "  ");
        *(gap != NULL ? gap : strchr(line, '\0')) = '\0';
        for (const char *word; (word = strsep(&line, ", ")) != NULL;) {
            if (word[0] == '-')
                names_add(arena, &found, word);
        }
    }
    return found;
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

int flags_before_command(int count, char **words)
{
    const char *const flags[] = {"-n", "--namespace", "--context", "--kubeconfig"};
    for (size_t i = 0; count > 0 && i < COUNT_OF(flags); i++) {
        int taken = text_equal(words[0], flags[i]) ? 2 : text_starts(words[0], flags[i]);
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

/* False if a switch is given another value than kubectl's true or false. */
static bool take(struct flags *flags, int code, const char *value)
{
    const struct {
        int code;
        const char **text;
        names *list;
        bool *on;
    } places[] = {
        {'o', .text = &flags->output},
        {'n', .text = &flags->namespace},
        {FLAG_CONTEXT, .text = &flags->context},
        {FLAG_KUBECONFIG, .text = &flags->kubeconfig},
        {'f', .list = &flags->files},
        {FLAG_FROM, .list = &flags->from},
        {FLAG_FAIL_ON, .list = &flags->fail_on},
        {'A', .on = &flags->all_namespaces},
        {'w', .on = &flags->watch},
        {FLAG_SKIP_DRY_RUN, .on = &flags->skip_dry_run},
        {FLAG_WAIT, .on = &flags->wait},
        {FLAG_TIMEOUT, .text = &flags->timeout},
    };
    size_t at = 0;
    while (at + 1 < COUNT_OF(places) && places[at].code != code)
        at++;
    if (places[at].text != NULL)
        *places[at].text = value;
    else if (places[at].list != NULL)
        names_add(&flags->arena, places[at].list, value);
    else
        *places[at].on = value == NULL || text_equal(value, "true");
    return places[at].on == NULL || *places[at].on || text_equal(value, "false");
}

/* The flag that getopt has just read, as it was typed. `index` is negative unless getopt knew it as a long one. */
static const char *as_typed(struct arena *arena, char **argv, int code, int index)
{
    const char *word = argv[optind - 1 - (optarg == argv[optind - 1])];
    bool refused = code == '?' || code == ':';
    if (index >= 0 || (refused && (optopt == 0 || (code == ':' && text_starts(word, "--")))))
        return arena_copy(arena, word, strcspn(word, "="));
    return arena_printf(arena, "-%c", refused ? optopt : code);
}

int flags_read(const struct cli_command *command, int argc, char **argv, struct flags *flags)
{
    *flags = (struct flags){.command = command};
    names listed = flags_listed(&flags->arena, command->help);
    optind = 0; /* makes getopt start afresh */
    for (int index = -1, code; (code = getopt_long(argc, argv, ":f:o:n:Awh", OPTIONS, &index)) != -1; index = -1) {
        /* That also refuses getopt's abbreviations, which a flag that is added later would break. */
        const char *name = as_typed(&flags->arena, argv, code, index);
        if (code == '?' || !names_have(&listed, name))
            return flags_misuse(flags, "unknown flag %s", name);
        /* kubectl takes -o=json too. */
        const char *value = optarg != NULL && optarg != argv[optind - 1] && *optarg == '=' ? optarg + 1 : optarg;
        if (code == ':' || (value != NULL && *value == '\0'))
            return flags_misuse(flags, "%s needs a value", name);
        if (code == 'h') {
            flags_print_help(stdout, command->help);
            return EXIT_SUCCESS;
        }
        if (!take(flags, code, value))
            return flags_misuse(flags, "%s must be true or false, not %s", name, value);
    }
    for (int i = optind; i < argc; i++)
        *LIST_ADD(&flags->arena, flags->arguments) = argv[i];
    if (flags->namespace != NULL && !field_is_dns_label(flags->namespace))
        return flags_misuse(flags, "\"%s\" is not a namespace's name", flags->namespace);
    return GO_ON;
}
