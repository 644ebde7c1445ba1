/* The cluster's two CAs and what they sign. `user` is the resource's spec. */
#ifndef OPERATOR_PKI_TLS_H
#define OPERATOR_PKI_TLS_H

#include "operator/pki/maker.h"

int tls_make_http(struct maker *maker, const json_t *user);
int tls_make_transport(struct maker *maker, const json_t *user);

#endif
