/* The Nodes. Each zone has one that takes new pods, and older ones that have been tainted. */
#include "tests/sim/scaling.h"

static struct hosts {
    int newest[ZONES];
    struct {
        int host;
        uint8_t claim_life;
    } of_node[MODEL_NODES_MAX];
} hosts;

void hosts_reset(void)
{
    memset(&hosts, 0, sizeof(hosts));
}

static const char *host_name(int node)
{
    int host = hosts.of_node[node].host;
    return arena_printf(&sim.arena, "host-%d%s%.0d", zone_of(node), host > 0 ? "-" : "", host);
}

static void tell_the_checker(int node)
{
    struct model_node *at = &sim.world.nodes[node];
    const struct record *host = store_find(R_NODE, host_name(node));
    bool is_tied = at->pod.ephemeral
                       ? has_role(&sim.world, node, ROLE_MASTER | ROLES_HOLDING_SHARDS)
                       : at->claim.exists && at->claim.life == hosts.of_node[node].claim_life && !sim.volumes_follow;
    at->tainted_life =
        (int16_t)(host != NULL && strstr(host->spec, "disrupted") != NULL && is_tied ? data_life(at) : 0);
    if (at->tainted_life != 0)
        at->last_tainted_life = at->tainted_life;
}

/* A pod goes back to its local volume whatever the taint, which a real one could not. */
const char *hosts_schedule(int node)
{
    const struct model_node *at = &sim.world.nodes[node];
    if (at->pod.ephemeral || sim.volumes_follow || at->claim.life != hosts.of_node[node].claim_life)
        hosts.of_node[node].host = hosts.newest[zone_of(node)];
    hosts.of_node[node].claim_life = at->claim.life;
    tell_the_checker(node);
    return host_name(node);
}

void hosts_taint(int node, bool is_tainted)
{
    const char *name = host_name(node);
    struct record *host = store_find(R_NODE, name);
    host = host != NULL ? host : store_create(R_NODE, name);
    sim_trace("FAULT: %s %s", name, is_tainted ? "is tainted" : "loses its taint");
    host->labelled = true;
    host->spec = is_tainted ? "{\"taints\":[{\"key\":\"karpenter.sh/disrupted\",\"effect\":\"NoSchedule\"}]}" : "{}";
    store_commit(host);
    hosts.newest[zone_of(node)] += is_tainted && hosts.of_node[node].host == hosts.newest[zone_of(node)];
    EACH_NODE (other) {
        if (!is_unschedulable(&sim.world, other))
            tell_the_checker(other);
    }
    nature_changed(true);
}

/* A budget that the user has deleted is not made again from an invalid spec, which may not ask for one. */
static bool lacks_budget_for_good(int node)
{
    const struct record *resource = store_records[R_ELASTICSEARCH];
    const char *status = resource != NULL ? text_or(resource->status, "") : "";
    return strstr(status, "\"phase\":\"Invalid\"") != NULL && !disruption_covers(mirror_pod_name(node));
}

void hosts_check_evictions(void)
{

    EACH_NODE (node) {
        const struct model_node *at = &sim.world.nodes[node];
        if (is_on_tainted_host(at) && is_available(&sim.world, node) && is_placed(&sim.world, node) &&
            store_records[R_BUDGET] != NULL && !lacks_budget_for_good(node) &&
            (disruption_allows(mirror_pod_name(node)) || disruption_allows_unready(mirror_pod_name(node))))
            violate("Data: %s can be evicted from a host that is going away", node_name(node));
    }
}
