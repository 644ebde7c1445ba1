#include "budget/tasks/ca_change.h"

/* The loss of a formed cluster's CA always counts, because the Secrets that show the old CA may be lost too. */
bool ca_change_is_replacing(const struct ca_facts *facts)
{
    return facts->replacing || (facts->created && facts->formed) || facts->only_old_ca;
}

static int64_t clients_ready_ms(const struct ca_facts *facts)
{
    return facts->published_ms + CA_CHANGE_PUBLISH_MS;
}

static bool new_ca_is_trusted(const struct ca_facts *facts)
{
    if (facts->http)
        return !facts->tls || facts->now_ms >= clients_ready_ms(facts);
    return facts->nodes_trust;
}

enum ca_change_state ca_change_state(const struct ca_facts *facts)
{
    bool replacing = ca_change_is_replacing(facts);
    /* Release 0.1.0 left HTTP certificates from an old CA in service. Their clients are not cut off merely because
     * Drover is upgraded. */
    if (facts->has_old_leaf && facts->leaf_is_current && !replacing)
        return CA_CHANGE_DEFERRED;
    if (facts->has_old_leaf && !new_ca_is_trusted(facts))
        return CA_CHANGE_TRUSTING;
    if (replacing || facts->has_old_ca)
        return facts->nodes_serve ? CA_CHANGE_DROPPING : CA_CHANGE_REISSUING;
    /* Retired CAs that have all expired are dropped without asking the nodes. */
    return facts->has_retired ? CA_CHANGE_DROPPING : CA_CHANGE_IDLE;
}

/* Returns true if there is a new CA, and the stored Secrets do not record the change yet. */
static bool begins(const struct ca_facts *facts)
{
    if (facts->created)
        return true;
    if (facts->replacing)
        return false;
    return facts->http ? facts->only_old_ca : facts->has_old_leaf && !facts->has_retired;
}

/* Returns true if connections fail until nodes or clients have loaded the new CA. HTTP clients need the old certificate
 * to stay in service, while nodes only need to go on trusting its CA. */
static bool breaks_connections(const struct ca_facts *facts, const struct ca_change *next)
{
    if (facts->http)
        return facts->tls && next->reissues;
    return !facts->has_old_leaf && !(facts->has_old_ca && next->keeps_old_cas);
}

struct ca_change ca_change_next(const struct ca_facts *facts)
{
    struct ca_change next = {.state = ca_change_state(facts)};
    switch (next.state) {
    case CA_CHANGE_IDLE:
        next.reissues = true;
        break;
    case CA_CHANGE_DEFERRED:
        next.keeps_old_cas = true;
        break;
    case CA_CHANGE_TRUSTING:
        /* Once every node serves a transport certificate from the new CA, only stored certificates need an old one. */
        next.keeps_old_cas = facts->http || !facts->nodes_serve;
        next.replacing = ca_change_is_replacing(facts);
        next.wait = facts->http ? CA_WAIT_CLIENTS : CA_WAIT_NODES_TRUST;
        next.until_ms = facts->http ? clients_ready_ms(facts) : 0;
        break;
    case CA_CHANGE_REISSUING:
        next.reissues = true;
        next.keeps_old_cas = true;
        next.replacing = ca_change_is_replacing(facts);
        next.wait = CA_WAIT_NODES_SERVE;
        break;
    case CA_CHANGE_DROPPING:
        next.reissues = true;
        next.reports_end = facts->formed;
        break;
    }
    if (facts->formed && begins(facts))
        next.start = breaks_connections(facts, &next) ? CA_START_LOST : CA_START_REPLACING;
    return next;
}
