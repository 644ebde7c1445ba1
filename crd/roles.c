#include "crd/roles.h"

#include "base/text.h"

/* Elasticsearch's name for a role comes before any alias. */
static const struct {
    const char *name;
    unsigned role;
    int since_major, since_minor; /* in Elasticsearch */
} known[] = {
    {"master", ROLE_MASTER, 0, 0},
    {"data", ROLE_DATA, 0, 0},
    {"data_content", ROLE_DATA_CONTENT, 7, 10},
    {"data_hot", ROLE_DATA_HOT, 7, 10},
    {"data_warm", ROLE_DATA_WARM, 7, 10},
    {"data_cold", ROLE_DATA_COLD, 7, 10},
    {"data_frozen", ROLE_DATA_FROZEN, 7, 12},
    {"ingest", ROLE_INGEST, 0, 0},
    {"ml", ROLE_ML, 0, 0},
    {"transform", ROLE_TRANSFORM, 7, 7},
    {"remote_cluster_client", ROLE_REMOTE_CLUSTER_CLIENT, 7, 7},
    {"voting_only", ROLE_VOTING_ONLY, 7, 3},
    {"cluster_manager", ROLE_MASTER, 0, 0},
    {"warm", ROLE_DATA_WARM, 0, 0},
    {"search", ROLE_DATA_WARM, 0, 0},
};

unsigned role_parse(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (text_equal(known[i].name, name))
            return known[i].role;
    }
    return 0;
}

const char *role_name(unsigned role)
{
    for (size_t i = 0; i < ROLE_COUNT; i++) {
        if (known[i].role == role)
            return known[i].name;
    }
    return "unknown";
}

unsigned roles_labelled(enum distribution distribution, struct version version)
{
    if (distribution == DISTRIBUTION_OPENSEARCH)
        return ROLE_MASTER | ROLE_DATA | ROLE_DATA_WARM | ROLE_INGEST | ROLE_ML | ROLE_REMOTE_CLUSTER_CLIENT;
    unsigned roles = 0;
    for (size_t i = 0; i < ROLE_COUNT; i++) {
        if (version_at_least(version, known[i].since_major, known[i].since_minor))
            roles |= known[i].role;
    }
    return roles;
}

unsigned class_of(unsigned roles)
{
    if ((roles & ROLES_HOLDING_SHARDS) != 0)
        return CLASS_DATA;
    return (roles & ROLE_MASTER) != 0 ? CLASS_MASTER : CLASS_OTHER;
}

const char *class_name(unsigned class)
{
    if (class == CLASS_DATA)
        return "data";
    return class == CLASS_MASTER ? "master" : "other";
}

static unsigned tiers_of(unsigned roles)
{
    return (roles & ROLE_DATA) != 0 ? ROLES_TIERS : roles & ROLES_TIERS;
}

bool roles_share_tier(unsigned to, unsigned from)
{
    unsigned needed =
        tiers_of(from) == ROLE_DATA_FROZEN ? ROLE_DATA_FROZEN : tiers_of(from) & ~(unsigned)ROLE_DATA_FROZEN;
    return (tiers_of(to) & needed) != 0;
}
