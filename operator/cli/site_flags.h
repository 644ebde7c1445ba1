/* The flags of `drover run` that shape every cluster's objects. Their names are ECK's. */
#ifndef OPERATOR_CLI_SITE_FLAGS_H
#define OPERATOR_CLI_SITE_FLAGS_H

#include "base/error.h"
#include "crd/site.h"

#include <getopt.h>

enum {
    FLAG_REGISTRY = 256,
    FLAG_REPOSITORY,
    FLAG_SUFFIX,
    FLAG_UBI,
    FLAG_IP_FAMILY,
    FLAG_SECURITY_CONTEXT,
    FLAG_NODE_LABELS,
    FLAG_SAME_NAMESPACE,
    FLAG_CA_VALIDITY,
    FLAG_CA_ROTATION,
    FLAG_VALIDITY,
    FLAG_ROTATION,
};

// clang-format off
#define SITE_FLAGS \
    {"container-registry", required_argument, NULL, FLAG_REGISTRY}, \
    {"container-repository", required_argument, NULL, FLAG_REPOSITORY}, \
    {"container-suffix", required_argument, NULL, FLAG_SUFFIX}, \
    {"ubi-only", optional_argument, NULL, FLAG_UBI}, \
    {"ip-family", required_argument, NULL, FLAG_IP_FAMILY}, \
    {"set-default-security-context", required_argument, NULL, FLAG_SECURITY_CONTEXT}, \
    {"exposed-node-labels", required_argument, NULL, FLAG_NODE_LABELS}, \
    {"same-namespace-refs", optional_argument, NULL, FLAG_SAME_NAMESPACE}, \
    {"ca-cert-validity", required_argument, NULL, FLAG_CA_VALIDITY}, \
    {"ca-cert-rotate-before", required_argument, NULL, FLAG_CA_ROTATION}, \
    {"cert-validity", required_argument, NULL, FLAG_VALIDITY}, \
    {"cert-rotate-before", required_argument, NULL, FLAG_ROTATION}

#define SITE_FLAGS_HELP \
    "  --container-registry HOST, --container-repository PATH, --container-suffix TEXT, --ubi-only\n" \
    "                           where the default images are\n" \
    "  --ip-family IPv4|IPv6    of the pods' addresses; default: IPv4\n" \
    "  --set-default-security-context true|false\n" \
    "                           false leaves users and groups to the platform, as OpenShift needs\n" \
    "  --exposed-node-labels RE,RE\n" \
    "                           more Node labels that pods may be given; default: topology and host name\n" \
    "  --same-namespace-refs    refuse remote clusters and monitoring across namespaces\n" \
    "  --cert-validity D, --cert-rotate-before D, --ca-cert-validity D, --ca-cert-rotate-before D\n" \
    "                           default: 8760h, and 720h or half the validity if that is less\n"
// clang-format on

/* Borrows the value, which is "true" for a switch that was given none. */
int site_read_flag(struct arena *arena, struct site *site, int flag, const char *value, struct error *err);
/* Once all flags are read. */
int site_check(const struct site *site, struct error *err);

#endif
