/* Follows a change of passwords until every node accepts the new ones. */
#ifndef OPERATOR_RECONCILE_LOGINS_H
#define OPERATOR_RECONCILE_LOGINS_H

#include "budget/view.h"

struct cluster;

struct logins {
    uint64_t confirmed; /* the ID of the last passwords that every node accepted, or 0 */
};

void logins_start(struct cluster *cluster);
struct unfinished logins_unfinished(struct cluster *cluster);
void logins_stop(struct cluster *cluster);

#endif
