/* This decides whether a node has loaded the certificates in its Secrets, and whether it takes a restart to make it. */
#ifndef OPERATOR_PKI_LOADED_H
#define OPERATOR_PKI_LOADED_H

#include "budget/types/view.h"
#include "crd/site.h"

/* These keys of a certificate's Secret hold the times at which tls.crt and ca.crt last changed in a way that running
 * nodes have to take up. */
#define KEY_CERT_CHANGED "tls-changed-at"
#define KEY_TRUST_CHANGED "ca-changed-at"

/* A certificate as its Secret has it. */
struct stored_certificate {
    const char *set; /* whose transport certificate it is, or NULL for the HTTP certificate */
    uint64_t fingerprint;
    int64_t issued_ms;
    int64_t changed_ms, trust_changed_ms; /* 0 where the Secret records no change */
};

/* The certificate that a node showed in a handshake. */
struct served_certificate {
    bool asked;           /* since the stored certificate last changed */
    uint64_t fingerprint; /* 0 if the node has never answered */
    int64_t expires_ms, renew_at_ms;
};

enum loaded {
    LOADED_CURRENT,
    LOADED_UNKNOWN,      /* the node has yet to be asked */
    LOADED_RESTART_SOON, /* a pod that was created now might still be given the old files */
    LOADED_RESTART,
};

/* `pem` may be NULL or damaged, which counts as no answer. */
struct served_certificate loaded_read_served(const char *pem, struct lifetime lifetime);
/* `group` is the pod's, or NULL if that is not known. */
bool loaded_by_itself(enum distribution distribution, struct version version, const struct group *group);
/* Returns true if the pod is old enough to have been given an earlier certificate. No other pod has to be asked. */
bool loaded_may_be_old(const struct stored_certificate *stored, const struct pod *pod);
/* For a running node that does not reload its files. `checks_clients` says whether it uses the Secret's ca.crt. */
enum loaded loaded_judge(const struct stored_certificate *stored, const struct served_certificate *served,
                         const struct pod *pod, bool checks_clients, int64_t now_ms);

#endif
