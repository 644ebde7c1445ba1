/* What one cluster's Secrets may cost in all. What is past a limit gets a warning, and what was in effect stays. */
#ifndef OPERATOR_PKI_LIMITS_H
#define OPERATOR_PKI_LIMITS_H

enum {
    /* Kubernetes refuses a Secret whose values have more bytes than this. */
    SECRET_BYTES_MAX = 1 << 20,

    /* This covers the Secrets and ConfigMaps that a resource names. Each key counts as NAMED_KEY_BYTES more. */
    NAMED_BYTES_MAX = 3 << 20,
    NAMED_KEY_BYTES = 128,
    /* The Secrets of the clusters that it names are counted apart. Each has an equal share of this. */
    PEERS_BYTES_MAX = 3 << 20,

    /* This counts the users and role members of spec.auth, and the keys and values of its roles. */
    AUTH_VALUES_MAX = 50000,
    /* These divide the realm Secret between spec.auth, the logins of others, and Drover's own users. */
    AUTH_BYTES_MAX = 864 << 10,
    LOGINS_BYTES_MAX = 128 << 10,
    LOGIN_BYTES_MAX = 8 << 10,

    /* Every StatefulSet has a copy of the CAs that its nodes trust, so there is also a limit for all the copies. */
    TRUST_BYTES_MAX = 384 << 10,
    TRUST_COPIES_BYTES_MAX = 2 << 20,
    TRUST_PEER_BYTES_MAX = 64 << 10,
    TRUST_FEW_BYTES = 4 << 10,
    TRUST_FILE_BYTES_MAX = 896 << 10, /* This also counts what an earlier release let in past the other limits. */
    /* This covers one list of subjectAltNames. Each name counts as ALT_NAME_BYTES more. */
    ALT_NAMES_BYTES_MAX = 32 << 10,
    ALT_NAMES_COPIES_BYTES_MAX = 512 << 10,
    ALT_NAME_BYTES = 4,

    /* This covers the address, login and CAs of the cluster that one Beat writes to. */
    RECEIVER_BYTES_MAX = 480 << 10,

    WARNINGS_MAX = 30,
};

#endif
