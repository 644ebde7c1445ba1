/* Finds out which certificates the nodes serve, beside the passes. Only a pod that is older than its certificate is
 * asked, and only until it shows that certificate. */
#ifndef OPERATOR_RECONCILE_SERVED_H
#define OPERATOR_RECONCILE_SERVED_H

#include "operator/io/io.h"
#include "operator/kube/object.h"
#include "operator/pki/loaded.h"

struct cluster;

struct served {
    struct served_port *ports; /* by key */
    struct io_call *call;
    uint64_t asked_key, asked_for; /* the call's port, and the fingerprint of the certificate that it should show */
};

void served_start(struct cluster *cluster);
/* LOADED_CURRENT for a node that needs no restart to load its certificates. */
enum loaded served_judge(const struct cluster *cluster, const struct object *pod);
struct unfinished served_unfinished(struct cluster *cluster);
/* Whether no node is known to be behind its Secrets, or has yet to be asked. */
bool served_is_settled(const struct cluster *cluster);
/* Of the first certificate that a node was seen to serve to expire, or INT64_MAX. */
int64_t served_expires_ms(const struct served *served);
/* Makes the peer show the pod's own transport certificate, which both of its ports accept. */
void served_add_client_certificate(const struct cluster *cluster, struct arena *arena, const struct object *pod,
                                   struct io_peer *peer);
void served_stop(struct served *served);

#endif
