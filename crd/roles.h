/* Node roles, as bits of an unsigned. */
#ifndef CRD_ROLES_H
#define CRD_ROLES_H

#include "crd/version.h"

enum {
    ROLE_MASTER = 1U << 0, /* also OpenSearch's cluster_manager */
    ROLE_DATA = 1U << 1,   /* the plain role, which serves every tier */
    ROLE_DATA_CONTENT = 1U << 2,
    ROLE_DATA_HOT = 1U << 3,
    ROLE_DATA_WARM = 1U << 4, /* also OpenSearch's warm and search, which hold shards */
    ROLE_DATA_COLD = 1U << 5,
    ROLE_DATA_FROZEN = 1U << 6,
    ROLE_INGEST = 1U << 7,
    ROLE_ML = 1U << 8,
    ROLE_TRANSFORM = 1U << 9,
    ROLE_REMOTE_CLUSTER_CLIENT = 1U << 10,
    ROLE_VOTING_ONLY = 1U << 11,
    ROLE_COUNT = 12,

    ROLES_TIERS = ROLE_DATA_CONTENT | ROLE_DATA_HOT | ROLE_DATA_WARM | ROLE_DATA_COLD | ROLE_DATA_FROZEN,
    ROLES_HOLDING_SHARDS = ROLE_DATA | ROLES_TIERS,
};

/* What an eviction puts at risk: shards, a vote, or neither. Every pod is in exactly one class. */
enum {
    CLASS_DATA = 1U << 0,
    CLASS_MASTER = 1U << 1,
    CLASS_OTHER = 1U << 2,
    CLASS_END = 1U << 3,
    CLASS_ANY = CLASS_END - 1
};
unsigned class_of(unsigned roles);
const char *class_name(unsigned class);

/* The bit for a name in node.roles or in an engine's reply, or 0. */
unsigned role_parse(const char *name);
/* Elasticsearch's name for one bit, which also ends the pod label `elasticsearch.k8s.elastic.co/node-NAME`. */
const char *role_name(unsigned role);
/* The roles that pods of this version have a label for, "true" or "false". Includes every role that holds shards there.
 */
unsigned roles_labelled(enum distribution distribution, struct version version);

/* Returns true if a node with these roles has something on its disk that the cluster needs. */
static inline bool roles_keep_state(unsigned roles)
{
    return (roles & (ROLE_MASTER | ROLES_HOLDING_SHARDS)) != 0;
}

/* Returns true if a node with the roles `to` serves a tier of one with the roles `from`. The engine falls back to
 * another tier only once the preferred one has no node, which is too late for a drain. */
bool roles_share_tier(unsigned to, unsigned from);

#endif
