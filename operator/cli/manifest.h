/* What the offline commands share: their options, and reading the resources in a user's files. */
#ifndef OPERATOR_CLI_MANIFEST_H
#define OPERATOR_CLI_MANIFEST_H

#include "crd/spec.h"

struct manifest_command {
    const char *help; /* its first line is the usage */
    bool has_output_option;
};

struct manifests {
    struct arena arena;
    bool wants_json;
    LIST(struct spec *) specs; /* the valid resources, in the order read */
};

enum { MANIFESTS_READ = -1 };

/* Reads the files that the arguments name, and prints each finding on standard error. Returns MANIFESTS_READ if all is
 * valid and the command should go on, or else its exit status. Either way the caller calls manifests_free(). */
int manifests_read(const struct manifest_command *command, int argc, char **argv, struct manifests *out);
void manifests_free(struct manifests *manifests);

#endif
