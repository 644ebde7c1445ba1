/* Picks a command and runs it. */
#include "base/text.h"
#include "operator/cli/cli.h"

#include <stdio.h>
#include <stdlib.h>

static const struct cli_command {
    const char *name, *summary;
    int (*run)(int argc, char **argv);
} COMMANDS[] = {
    {"run", "Run the operator", cli_run},
    {"validate", "Check the Elasticsearch resources in a file, offline", cli_validate},
    {"render", "Print the objects that a resource would create, offline", cli_render},
    {"replace", "Rebuild one pod on empty volumes", cli_replace},
};

static void print_usage(FILE *out)
{
    fputs("Drover is a Kubernetes operator for Elasticsearch and OpenSearch.\n\n"
          "Usage: drover COMMAND [FLAGS]\n"
          "       drover --help | --version\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(out, "  %-10s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\n`drover COMMAND --help` lists a command's flags.\n", out);
}

int main(int argc, char **argv)
{
    const char *word = argc > 1 ? argv[1] : NULL;
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        if (text_equal(word, COMMANDS[i].name))
            return COMMANDS[i].run(argc - 1, argv + 1);
    }
    if (text_equal(word, "--help") || text_equal(word, "-h") || text_equal(word, "help")) {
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
