/* What making the users' Secrets tells the reconciler. */
#ifndef OPERATOR_PKI_USERS_H
#define OPERATOR_PKI_USERS_H

#include <stdint.h>

struct login_check {
    uint64_t id; /* of passwords that some node may not accept yet, or 0 */
};

#endif
