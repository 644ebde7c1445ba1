/* Every flag of every command. Each command lists those that it takes in its `struct cli_command`. */
#ifndef OPERATOR_CLI_FLAG_TABLE_H
#define OPERATOR_CLI_FLAG_TABLE_H

#include <stdbool.h>

enum flag {
    FLAG_NONE,
    FLAG_HELP,
    FLAG_NAMESPACE,
    FLAG_CONTEXT,
    FLAG_KUBECONFIG,
    FLAG_FILENAME,
    FLAG_OUTPUT,
    FLAG_FROM,
    FLAG_FAIL_ON,
    FLAG_SKIP_DRY_RUN,
    FLAG_ALL_NAMESPACES,
    FLAG_WATCH,
    FLAG_WAIT,
    FLAG_TIMEOUT,
    FLAG_NAMESPACES,
    FLAG_OPERATOR_NAMESPACE,
    FLAG_PROBE_PORT,
    FLAG_METRICS_PORT,
    FLAG_LOG_FORMAT,
    FLAG_LOG_LEVEL,
    FLAG_OPT_IN,
    FLAG_CONTAINER_REGISTRY,
    FLAG_CONTAINER_REPOSITORY,
    FLAG_CONTAINER_SUFFIX,
    FLAG_UBI_ONLY,
    FLAG_IP_FAMILY,
    FLAG_SET_DEFAULT_SECURITY_CONTEXT,
    FLAG_EXPOSED_NODE_LABELS,
    FLAG_SAME_NAMESPACE_REFS,
    FLAG_CERT_VALIDITY,
    FLAG_CERT_ROTATE_BEFORE,
    FLAG_CA_CERT_VALIDITY,
    FLAG_CA_CERT_ROTATE_BEFORE,
    FLAG_COUNT
};

enum flag_takes {
    TAKES_NOTHING,
    TAKES_BOOLEAN, /* The flag alone means true. As in kubectl, =true or =false may follow it. */
    TAKES_VALUE,
    TAKES_VALUE_OR_EMPTY,
};

struct flag_definition {
    const char *name; /* The long form, without its dashes. */
    enum flag_takes takes;
    char letter; /* The short form, or 0. */
};

extern const struct flag_definition flag_table[FLAG_COUNT];

/* Returns the flag that a whole word such as "-n" or "--namespace" names, or FLAG_NONE. The word may be NULL. */
enum flag flag_find(const char *word);
/* Returns true if the word after this flag is its value. */
bool flag_needs_value(enum flag flag);

#endif
