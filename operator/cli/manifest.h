/* Reads the resources in a user's files. */
#ifndef OPERATOR_CLI_MANIFEST_H
#define OPERATOR_CLI_MANIFEST_H

#include "base/json.h"
#include "crd/spec.h"
#include "operator/cli/flags.h"

#define MANIFEST_FLAGS FLAG_FILENAME, FLAG_NAMESPACE, FLAG_HELP
#define MANIFEST_FLAGS_HELP                                                                                            \
    "  -f, --filename FILE    a manifest, or - for standard input\n"                                                   \
    "  -n, --namespace NS     for resources that name none\n"                                                          \
    "  -h, --help             print this text\n"

/* The valid resources, in the order read. */
struct manifests {
    struct arena arena;
    LIST(struct spec *) specs;
    json_t *resources; /* the same, as an array. Each names its namespace */
    json_t *positions; /* It has the index of each, by its namespace and then its name. */
    json_t *others;    /* It is an array of the objects of other kinds. */
};

/* flags_read(), for a command that needs files and takes no other argument. */
int manifests_read_flags(const struct cli_command *command, int argc, char **argv, struct flags *flags);
/* Prints each finding on standard error. Returns GO_ON if all is valid, or else the exit status. Either way the caller
 * calls manifests_free(). `namespace` is for resources that name none, and may be NULL. */
int manifests_read(const struct flags *flags, const names *files, const char *namespace, struct manifests *out);
/* NULL if the files have no such resource. */
struct spec *manifests_find(const struct manifests *manifests, const char *namespace, const char *name);
void manifests_free(struct manifests *manifests);

#endif
