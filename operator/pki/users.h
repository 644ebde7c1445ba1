/* What making the users' Secrets tells the reconciler. */
#ifndef OPERATOR_PKI_USERS_H
#define OPERATOR_PKI_USERS_H

#include "base/mem.h"

#include <stdint.h>

/* The password history is JSON: {USER: [PASSWORD, ...]}, with every password that some node may have, oldest first.
 * A null stands for one that was lost. It has a Secret of its own, which no pod mounts, so that it outlasts the
 * deletion of the Secrets that hold the current passwords. */
#define KEY_PASSWORD_HISTORY "passwords.json"

struct login {
    const char *user, *password;
};
typedef LIST(struct login) login_list;

struct login_check {
    uint64_t id;       /* of passwords that some node may not accept yet, or 0. It reveals nothing about them */
    login_list logins; /* those that every node must accept */
    bool in_volumes;   /* the change reaches the pods through a Secret that they mount */
};

#endif
