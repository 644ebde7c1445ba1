/* The commands. Each takes its own name as argv[0], and returns the exit status. */
#ifndef OPERATOR_CLI_CLI_H
#define OPERATOR_CLI_CLI_H

#include "operator/cli/flag_table.h"

#include <stddef.h>

enum { EXIT_INVALID = 1, EXIT_MISUSE = 2, EXIT_BLOCKED = 3, EXIT_DOWNTIME = 4, EXIT_GATED = 5, EXIT_DESTROYS = 6 };

struct cli_command {
    const char *name, *summary;
    const char *help; /* Its first line is the usage. */
    int (*run)(int argc, char **argv);
    enum flag flags[FLAG_COUNT]; /* The flags that it takes, up to the first FLAG_NONE. */
};

extern const struct cli_command plan_command, status_command, replace_command, rotate_command, backup_command,
    snapshots_command, validate_command, render_command, run_command, completion_command;
/* Ends with NULL. */
extern const struct cli_command *const cli_commands[];

const struct cli_command *cli_find_command(const char *name); /* or NULL */
/* Picks a command and runs it. argv[0] is the program. */
int cli_main(int argc, char **argv);
/* Prints the words that could take the place of the last one, and then kubectl's line of directives. */
int cli_complete(int count, char **words);

#endif
