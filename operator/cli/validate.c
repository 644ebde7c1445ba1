#include "operator/cli/cli.h"
#include "operator/cli/manifest.h"

#include <stdio.h>
#include <stdlib.h>

static const struct manifest_command command = {
    .help = "Usage: drover validate -f FILE [-f FILE]...\n"
            "\n"
            "Checks the Elasticsearch resources in YAML or JSON files, without a cluster.\n"
            "Documents of other kinds are skipped.\n"
            "\n"
            "  -f, --filename FILE   a manifest, or - for standard input\n"
            "  -h, --help            print this text\n"
            "\n"
            "Exit status: 0 valid (warnings allowed), 1 invalid, 2 misuse or an unreadable file.\n",
};

int cli_validate(int argc, char **argv)
{
    struct manifests manifests;
    int status = manifests_read(&command, argc, argv, &manifests);
    EACH (spec, manifests.specs) {
        if (status == MANIFESTS_READ)
            printf("%s/%s is valid\n", (*spec)->namespace, (*spec)->name);
    }
    manifests_free(&manifests);
    return status == MANIFESTS_READ ? EXIT_SUCCESS : status;
}
