/* The Secrets whose content Drover generates or gathers: CAs, certificates, users, secure settings and Beats' configs.
 */
#ifndef OPERATOR_PKI_SECRETS_H
#define OPERATOR_PKI_SECRETS_H

#include "operator/pki/loaded.h"
#include "operator/pki/users.h"
#include "operator/render/render.h"

struct secrets_input {
    const struct spec *spec;
    set_names sets;
    /* These may be damaged in any way. A Secret's values are base64, and a ConfigMap's plain. DATA is null
     * for an object that is past a limit and has not been read. */
    const json_t *existing;    /* the cluster's own Secrets: {NAME: DATA, ...} */
    const json_t *named;       /* those of spec->references that exist: {reference_key(): DATA, ...} */
    const json_t *credentials; /* the Secrets through which others are let in: {NAME: DATA, ...} */
    /* It comes from the last output, and spares bcrypt the same work. Unless it is NULL, a run may end unfinished. */
    const json_t *known_hashes;
    const char *ingress;       /* JSON: the HTTP Service's status.loadBalancer.ingress, or NULL */
    uint64_t confirmed;        /* the ID of the last check that every node passed, or 0 */
    uint64_t http_confirmed;   /* the same, for the HTTP CA */
    uint64_t logins_confirmed; /* the same, for passwords */
    bool formed;               /* the cluster has a UUID, so clients may rely on its passwords and CAs */
    bool keeps_names;  /* no edit is being carried out, so a certificate is renewed with the names that it has */
    bool only_reports; /* there is no valid spec to make anything from */
    int64_t wall_ms;
    unsigned char seed[32]; /* fresh randomness, from which passwords and salts are derived */
};

/* A handshake that must succeed with every node's transport port, or HTTP port, before a change of CA goes on. */
struct node_check {
    uint64_t id;       /* 0 if there is none */
    const char *claim; /* what it shows, such as "trust the new CA" */
    const char *trusted_pem, *cert_pem, *key_pem;
};

/* Secrets that are derived from one another. What goes wrong with one family does not hold up the others. */
enum {
    FAMILY_TRANSPORT = 1U << 0,
    FAMILY_HTTP = 1U << 1,
    FAMILY_USERS = 1U << 2,
    FAMILY_KEYSTORE = 1U << 3,
    FAMILY_ALL = (1U << 4) - 1,
};

struct secrets_event {
    bool warning;
    const char *reason, *text;
    unsigned family;
};

struct secrets_report {
    struct arena arena;
    int64_t renew_at_ms; /* when the same input would first give another answer, or INT64_MAX */
    int64_t expires_ms;  /* of the first certificate to expire, or INT64_MAX */
    names warnings;      /* about what the resource names. They quote no value */
    names unused;        /* Secrets that the cluster may have had, and does not need */
    bool linked[MONITOR_COUNT];
    struct node_check check, http_check;
    const char *ca_step;                          /* what a change of CA is doing while it asks for no check, or NULL */
    LIST(struct stored_certificate) certificates; /* as the input has them */
    LIST(unsigned) families;                      /* one for each Secret of the output */
    struct login_check logins;
    LIST(struct secrets_event) events; /* to be sent once the Secrets have been written */
};

struct secrets_output {
    /* An array of every Secret that the cluster should have, whole, each after those that it was derived from.
     * Content that is still good is kept byte for byte, so feeding the output back changes nothing. */
    json_t *secrets;
    struct secrets_report report;
    json_t *known_hashes;
    bool unfinished; /* The run has only hashed a few passwords. It has to be repeated with `known_hashes`. */
};

const char *reference_key(struct arena *arena, const struct reference *reference);
bool secrets_are_needed(const struct spec *spec);

/* May be slow, and may run on any thread. After a failure `out` still has what could be made, which is fit to be
 * written. The caller releases it with secrets_free(). */
int secrets_make(const struct secrets_input *in, struct secrets_output *out, struct error *err);
void secrets_free(struct secrets_output *out);

/* An array of the same Secrets with their keys, but every secret value empty. Generates nothing. */
json_t *secrets_outline(const struct spec *spec, const set_names *sets);

#endif
