#include "operator/cli/manifest.h"

#include <stdlib.h>

static int run(int argc, char **argv);

const struct cli_command validate_command = {
    "validate",
    "Check the Elasticsearch resources in a file, offline",
    "Usage: drover validate -f FILE [-f FILE]...\n"
    "\n"
    "Checks the Elasticsearch resources in YAML or JSON files, without a cluster.\n"
    "Documents of other kinds are skipped.\n"
    "\n" MANIFEST_FLAGS_HELP "\n"
    "Example:\n"
    "  kustomize build . | drover validate -f -\n"
    "\n"
    "Exit status: 0 valid (warnings allowed), 1 invalid, 2 misuse or an unreadable file.\n",
    run,
    {MANIFEST_FLAGS},
};

static int run(int argc, char **argv)
{
    struct flags flags;
    struct manifests manifests = {0};
    int status = manifests_read_flags(&validate_command, argc, argv, &flags);
    if (status == GO_ON)
        status = manifests_read(&flags, &flags.files, flags.namespace, &manifests);
    for (int i = 0; status == GO_ON && i < manifests.specs.count; i++)
        printf("%s/%s is valid\n", manifests.specs.items[i]->namespace, manifests.specs.items[i]->name);
    manifests_free(&manifests);
    arena_free(&flags.arena);
    return status == GO_ON ? EXIT_SUCCESS : status;
}
