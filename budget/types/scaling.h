/* What is known about a group's NodeSetScale, and what the planner has to say about counts and disks. */
#ifndef BUDGET_TYPES_SCALING_H
#define BUDGET_TYPES_SCALING_H

#include "base/text.h"

struct node_set_scale {
    const char *group;
    bool exists;
    int replicas;        /* It is what an autoscaler or the user asks for, which may be outside the group's bounds. */
    const char *problem; /* It says why the object cannot be read or written, or is NULL. */
};
typedef LIST(struct node_set_scale) node_set_scale_list;

/* A condition that is in the status only while it is true. */
struct notice {
    bool is_known;                /* Without this, the status keeps what it has. */
    const char *reason, *message; /* They are NULL if it is false. */
};

#endif
