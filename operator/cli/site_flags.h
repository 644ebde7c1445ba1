/* The flags of `drover run` that shape every cluster's objects. Their names are ECK's. */
#ifndef OPERATOR_CLI_SITE_FLAGS_H
#define OPERATOR_CLI_SITE_FLAGS_H

#include "base/error.h"
#include "crd/site.h"
#include "operator/cli/flag_table.h"

#define SITE_FLAGS                                                                                                     \
    FLAG_CONTAINER_REGISTRY, FLAG_CONTAINER_REPOSITORY, FLAG_CONTAINER_SUFFIX, FLAG_UBI_ONLY, FLAG_IP_FAMILY,          \
        FLAG_SET_DEFAULT_SECURITY_CONTEXT, FLAG_EXPOSED_NODE_LABELS, FLAG_SAME_NAMESPACE_REFS, FLAG_CERT_VALIDITY,     \
        FLAG_CERT_ROTATE_BEFORE, FLAG_CA_CERT_VALIDITY, FLAG_CA_CERT_ROTATE_BEFORE

// clang-format off
#define SITE_FLAGS_HELP \
    "  --container-registry HOST, --container-repository PATH, --container-suffix TEXT, --ubi-only\n" \
    "                           where the default images are\n" \
    "  --ip-family IPv4|IPv6    of the pods' addresses; default: IPv4\n" \
    "  --set-default-security-context true|false|auto-detect\n" \
    "                           false leaves users and groups to the platform, as OpenShift needs\n" \
    "  --exposed-node-labels RE,RE\n" \
    "                           more Node labels that pods may be given; default: topology and host name\n" \
    "  --same-namespace-refs    refuse remote clusters and monitoring across namespaces\n" \
    "  --cert-validity D, --cert-rotate-before D, --ca-cert-validity D, --ca-cert-rotate-before D\n" \
    "                           default: 8760h, and 720h or half the validity if that is less\n"
// clang-format on

/* Reads one of SITE_FLAGS, and borrows its value. */
int site_read_flag(struct arena *arena, struct site *site, enum flag flag, const char *value, struct error *err);
/* Checks the flags against each other, once all have been read. */
int site_check(const struct site *site, struct error *err);

#endif
