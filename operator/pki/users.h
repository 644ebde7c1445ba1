/* The built-in users' passwords, and the file realm that lets them in. */
#ifndef OPERATOR_PKI_USERS_H
#define OPERATOR_PKI_USERS_H

#include "operator/pki/maker.h"

int users_make(struct maker *maker);

#endif
