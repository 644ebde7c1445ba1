/* The commands. Each takes its own name as argv[0], and returns the exit status. */
#ifndef OPERATOR_CLI_CLI_H
#define OPERATOR_CLI_CLI_H

enum { EXIT_INVALID = 1, EXIT_MISUSE = 2 };

int cli_run(int argc, char **argv);
int cli_validate(int argc, char **argv);
int cli_render(int argc, char **argv);
int cli_replace(int argc, char **argv);

#endif
