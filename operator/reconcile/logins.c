#include "operator/reconcile/cluster.h"

void logins_start(struct cluster *cluster)
{
    (void)cluster;
}

struct unfinished logins_unfinished(struct cluster *cluster)
{
    (void)cluster;
    return (struct unfinished){0};
}

void logins_stop(struct cluster *cluster)
{
    cluster->logins = (struct logins){0};
}
