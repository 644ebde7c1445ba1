/* The flags of the commands that a person runs, read as kubectl reads them. */
#ifndef OPERATOR_CLI_FLAGS_H
#define OPERATOR_CLI_FLAGS_H

#include "base/text.h"
#include "operator/cli/cli.h"

#include <stdio.h>

#define CLUSTER_FLAGS_HELP                                                                                             \
    "  -n, --namespace NS     default: the context's\n"                                                                \
    "  --context NAME         default: the kubeconfig's current context\n"                                             \
    "  --kubeconfig FILE      default: the files in KUBECONFIG, else ~/.kube/config\n"                                 \
    "  -h, --help             print this text\n"

/* What was not given is NULL. The strings are argv's. */
struct flags {
    struct arena arena;
    const struct cli_command *command;
    names files, from, fail_on;
    const char *output, *timeout;
    const char *namespace, *context, *kubeconfig;
    bool all_namespaces, watch, skip_dry_run, wait;
    names arguments;
};

enum { GO_ON = -1 };

/* Takes the flags that the command's help lists. Returns GO_ON, or else the exit status once it has printed the help or
 * an error. Either way the caller frees the arena. */
int flags_read(const struct cli_command *command, int argc, char **argv, struct flags *flags);
/* GO_ON if -o is json or the command's other format, or was not given. */
int flags_check_output(const struct flags *flags, const char *other);
/* These print the message on standard error. The first adds the usage, and returns EXIT_MISUSE. */
int flags_misuse(const struct flags *flags, const char *format, ...) PRINTF_LIKE(2);
int flags_fail(const struct flags *flags, const char *message);

/* How many of the first words are flags that choose the cluster, with their values. */
int flags_before_command(int count, char **words);
/* The flags that a help text lists. */
names flags_listed(struct arena *arena, const char *help);
/* With the name under which the program was started. */
void flags_print_help(FILE *out, const char *help);

#endif
