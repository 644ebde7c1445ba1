#include "operator/cli/cli.h"

#include "operator/cli/flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct cli_command *const cli_commands[] = {
    &plan_command,
    &status_command,
    &replace_command,
    &rotate_command,
    &backup_command,
    &snapshots_command,
    &validate_command,
    &render_command,
    &run_command,
    &completion_command,
    NULL,
};

static void print_usage(FILE *out)
{
    flags_print_help(out, "Drover is a Kubernetes operator for Elasticsearch and OpenSearch.\n\n"
                          "Usage: drover COMMAND [FLAGS]\n"
                          "       drover --help | --version\n\n"
                          "Commands:\n");
    for (const struct cli_command *const *command = cli_commands; *command != NULL; command++)
        fprintf(out, "  %-11s %s\n", (*command)->name, (*command)->summary);
    flags_print_help(out, "\nExamples:\n"
                          "  drover plan -f logs.yaml      what would this edit do?\n"
                          "  drover status logs --watch    how far has it come?\n"
                          "  drover plan --help            a command's flags\n");
}

const struct cli_command *cli_find_command(const char *name)
{
    const struct cli_command *const *command = cli_commands;
    while (*command != NULL && !text_equal(name, (*command)->name))
        command++;
    return *command;
}

int cli_main(int argc, char **argv)
{
    if (text_ends(argv[0], "kubectl_complete-drover"))
        return cli_complete(argc - 1, argv + 1);
    if (argc > 1 && text_equal(argv[1], "__complete"))
        return cli_complete(argc - 2, argv + 2);

    int at = 1 + flags_before_command(argc - 1, argv + 1);
    char *word = at < argc ? argv[at] : NULL;
    const struct cli_command *command = cli_find_command(word);
    if (command != NULL) {
        memmove(argv + 2, argv + 1, sizeof(*argv) * (size_t)(at - 1));
        argv[1] = word;
        return command->run(argc - 1, argv + 1);
    }
    if (text_equal(word, "--help") || text_equal(word, "-h") || text_equal(word, "help")) {
        command = at + 1 < argc ? cli_find_command(argv[at + 1]) : NULL;
        if (command != NULL)
            flags_print_help(stdout, command->help);
        else
            print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (text_equal(word, "--version") || text_equal(word, "version")) {
        puts("drover " DROVER_VERSION);
        return EXIT_SUCCESS;
    }
    if (word != NULL)
        fprintf(stderr, "drover: unknown %s \"%s\"\n\n", word[0] == '-' ? "flag" : "command", word);
    print_usage(stderr);
    return EXIT_MISUSE;
}
