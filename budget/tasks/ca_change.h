/* How far a change of the transport CA or of the HTTP CA has come, and what to do next. A peer refuses a certificate
 * from a CA that it does not know, so both CAs are trusted first, then the certificates are reissued, and the old CA is
 * dropped last. The facts come from the stored Secrets, so a new process goes on where the last one stopped. */
#ifndef BUDGET_TASKS_CA_CHANGE_H
#define BUDGET_TASKS_CA_CHANGE_H

#include <stdbool.h>
#include <stdint.h>

/* Drover cannot ask HTTP clients what they trust, so it gives them this long. By default a kubelet refreshes a client's
 * volume within 90 s. */
enum { CA_CHANGE_PUBLISH_MS = 120000 };

/* The new CA is the one that Drover signs with now, and an old CA is any other of the cluster's own. */
struct ca_facts {
    bool http;         /* These facts are about the HTTP CA, and not the transport CA. */
    bool formed;       /* The cluster has a UUID, so nodes and clients may rely on its CAs. */
    bool created;      /* The CA's Secret was missing or damaged, so the new CA has just been made. */
    bool replacing;    /* The CA's Secret has the key `replacing`. */
    bool has_old_leaf; /* A stored certificate is valid, and is from an old CA that is still trusted. */
    bool has_old_ca;   /* An unexpired old CA is still trusted. */
    bool nodes_serve;  /* Every running node was seen to serve a certificate from the new CA. */

    /* These apply to the transport CA only. */
    bool has_retired; /* A set's Secret has the key `retired-ca.crt`, even if its CAs have expired. */
    bool nodes_trust; /* Every running node was seen to trust the new CA. */

    /* These apply to the HTTP CA only. */
    bool tls;             /* The HTTP port uses TLS. */
    bool only_old_ca;     /* The stored ca.crt has an old CA, and lacks the new one. */
    bool leaf_is_current; /* The stored certificate has the right names, and is not due for renewal. */
    int64_t published_ms; /* Clients could first fetch the new CA at this time. */
    int64_t now_ms;
};

enum ca_change_state {
    CA_CHANGE_IDLE,
    CA_CHANGE_DEFERRED,  /* An HTTP certificate from an old CA stays in service until it has to be reissued anyway. */
    CA_CHANGE_TRUSTING,  /* Both CAs are published, and some node or client may not trust the new one yet. */
    CA_CHANGE_REISSUING, /* The Secrets get certificates from the new CA, and some node may not serve its own yet. */
    CA_CHANGE_DROPPING,  /* No node needs the old CA any more. */
};

enum ca_wait {
    CA_WAIT_NONE,
    CA_WAIT_CLIENTS,     /* HTTP clients have until `until_ms` to load the new CA. */
    CA_WAIT_NODES_TRUST, /* Every running node has to accept a certificate from the new CA. */
    CA_WAIT_NODES_SERVE, /* Every running node has to serve a certificate from the new CA. */
};

enum ca_start {
    CA_START_NONE,
    CA_START_REPLACING,
    CA_START_LOST, /* The old CA cannot stay in service meanwhile, so connections fail for a while. */
};

struct ca_change {
    enum ca_change_state state;
    bool reissues;      /* Certificates from an old CA are replaced now. */
    bool keeps_old_cas; /* The old CAs that the Secrets list stay trusted. A stored certificate's issuer always does. */
    bool replacing;     /* The CA's Secret is written with the key `replacing`. */
    enum ca_wait wait;
    int64_t until_ms;
    enum ca_start start; /* An Event reports that a change has begun, unless this is CA_START_NONE. */
    bool reports_end;    /* An Event reports that the change is complete. */
};

/* Returns true if the CA's Secret has the key `replacing`, or has to get it, because some node may still have a
 * certificate from an old CA. */
bool ca_change_is_replacing(const struct ca_facts *facts);
enum ca_change_state ca_change_state(const struct ca_facts *facts);
struct ca_change ca_change_next(const struct ca_facts *facts);

#endif
