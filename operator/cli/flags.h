/* Reads a command's flags in the way that kubectl does, and reports misuse. */
#ifndef OPERATOR_CLI_FLAGS_H
#define OPERATOR_CLI_FLAGS_H

#include "base/text.h"
#include "operator/cli/cli.h"

#include <stdio.h>

#define CLUSTER_FLAGS FLAG_NAMESPACE, FLAG_CONTEXT, FLAG_KUBECONFIG, FLAG_HELP
#define CLUSTER_FLAGS_HELP                                                                                             \
    "  -n, --namespace NS     default: the context's\n"                                                                \
    "  --context NAME         default: the kubeconfig's current context\n"                                             \
    "  --kubeconfig FILE      default: the files in KUBECONFIG, else ~/.kube/config\n"                                 \
    "  -h, --help             print this text\n"

struct given_flag {
    enum flag flag;
    const char *value; /* A boolean flag has "true" or "false". */
};

/* What was not given is NULL. The strings are argv's. */
struct flags {
    struct arena arena;
    const struct cli_command *command;
    names files, from, fail_on;
    const char *output, *timeout;
    const char *namespace, *context, *kubeconfig;
    bool all_namespaces, watch, skip_dry_run, wait;
    names arguments;
    LIST(struct given_flag) given; /* Every flag in the order typed, including those that have no field above. */
};

enum { GO_ON = -1 };

/* Accepts only the command's own flags. Returns GO_ON, or else the exit status once it has printed the help or
 * an error. Either way the caller frees the arena. */
int flags_read(const struct cli_command *command, int argc, char **argv, struct flags *flags);
/* GO_ON if -o is json or the command's other format, or was not given. */
int flags_check_output(const struct flags *flags, const char *other);
/* Reads --timeout, which needs --wait. Returns GO_ON or the exit status. */
int flags_read_timeout(const struct flags *flags, const char *fallback, int64_t *timeout_ms);
/* These print the message on standard error. The first adds the usage, and returns EXIT_MISUSE. */
int flags_misuse(const struct flags *flags, const char *format, ...) PRINTF_LIKE(2);
int flags_fail(const struct flags *flags, const char *message);

/* Counts the leading words that are -n, --namespace, --context or --kubeconfig, or the value of one. */
int flags_before_command(int count, char **words);
/* Returns the short and long forms of a command's flags, with their dashes. */
names flags_of_command(struct arena *arena, const struct cli_command *command);
/* Prints a help text, with "kubectl drover" for "drover" if the program was started as a kubectl plugin. */
void flags_print_help(FILE *out, const char *help);

#endif
