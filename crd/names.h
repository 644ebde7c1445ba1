/* The labels, annotations and object names that Drover stores. They are public, and never change. */
#ifndef CRD_NAMES_H
#define CRD_NAMES_H

#include "base/mem.h"

#include <stdint.h>

#define API_GROUP "elasticsearch.k8s.elastic.co"
#define API_VERSION API_GROUP "/v1"

#define SCALE_API_VERSION "drover.operator/v1"
#define SCALE_LACKS_CRD                                                                                                \
    "the CRD of NodeSetScale is not installed. Apply this release's deploy/drover.yaml, or upgrade its Helm chart, "   \
    "which have the CRD and the Roles"

#define LABEL_TYPE "common.k8s.elastic.co/type"
#define LABEL_ECK_REMOTE_NAMESPACE "elasticsearch.k8s.elastic.co/remote-cluster-namespace"
#define LABEL_CLUSTER API_GROUP "/cluster-name"
#define LABEL_SET API_GROUP "/statefulset-name"
#define LABEL_VERSION API_GROUP "/version"
#define LABEL_SCHEME API_GROUP "/http-scheme"
#define LABEL_ROLE_PREFIX API_GROUP "/node-"
#define LABEL_ECK_OWNER                                                                                                \
    "eck.k8s.elastic.co/owner-" /* with kind, name and namespace: ECK deletes it with that resource */
#define LABEL_ZONE "topology.kubernetes.io/zone"
#define LABEL_GROUP "drover.operator/group"
#define LABEL_BUCKET "drover.operator/bucket"
#define LABEL_CLASS "drover.operator/class" /* on pods: class_name() */

/* Hashes are written with hash_format(). */
#define ANNOTATION_REVISION "drover.operator/revision" /* group.revision: on pod templates and config Secrets */
#define ANNOTATION_STORAGE "drover.operator/storage"   /* group.storage_shape: on sets and claims */
#define ANNOTATION_APPLIED "drover.operator/applied"   /* the hash of a Service or Secret as Drover last applied it */
#define ANNOTATION_EPHEMERAL "drover.operator/ephemeral-data" /* "true" on a pod template whose data dies with it */
#define ANNOTATION_CLUSTER_UUID API_GROUP "/cluster-uuid"     /* on claims */
#define ANNOTATION_JOINED_VERSION "drover.operator/joined-version" /* on claims */
#define ANNOTATION_FENCE "drover.operator/fence" /* on sets: it changes only so that their resourceVersion does */
#define ANNOTATION_NODE_LABELS "drover.operator/node-labels"          /* on pods: the Node labels that they wait for */
#define ANNOTATION_MISSING_LABEL "drover.operator/missing-node-label" /* on a pod: one that its Node lacks */
#define ANNOTATION_CLASSES "drover.operator/classes" /* on a disruption budget: those that it selects */
#define ANNOTATION_CLIENT_CERTS "drover.operator/client-certificates" /* "true" on a pod that demands one */
#define ANNOTATION_MANAGED "drover.operator/managed"
#define ANNOTATION_ALLOW_REFS "drover.operator/allow-refs-from"
#define ANNOTATION_DRY_RUN "drover.operator/dry-run"
#define ANNOTATION_LAST_APPLIED "kubectl.kubernetes.io/last-applied-configuration"
#define ANNOTATION_REPLACE "drover.operator/replace"
#define ANNOTATION_REBOOTSTRAP "drover.operator/rebootstrap"
#define ANNOTATION_IGNORE_DEPRECATIONS "drover.operator/ignore-deprecations"
#define ANNOTATION_MOVE_TO "drover.operator/move-to"
#define MOVE_EXTERNAL "external" /* It stands for the other side of a move if this Drover cannot see that. */
#define ANNOTATION_JOIN_SEEDS "drover.operator/join-seeds" /* on a config Secret: spec.lineage.seeds_hash */
#define ANNOTATION_BACKUP "drover.operator/backup"
#define ANNOTATION_TAKE_OVER_BACKUPS "drover.operator/take-over-backups"
/* Each claim of a cluster that spec.restore has filled has the name of the snapshot here. */
#define ANNOTATION_RESTORED "drover.operator/restored"
#define ANNOTATION_RESTART_TRIGGER "eck.k8s.elastic.co/restart-trigger"
#define ANNOTATION_SUSPEND "eck.k8s.elastic.co/suspend"
#define ANNOTATION_DOWNWARD_LABELS "eck.k8s.elastic.co/downward-node-labels"
#define ANNOTATION_ECK_HINTS "eck.k8s.elastic.co/orchestration-hints"
#define DROVERS_ECK_HINTS "{\"service_accounts\":true}" /* ECK's own value always has further keys */

#define ENGINE_CONTAINER "elasticsearch"
#define METRICS_CONTAINER "metricbeat"
#define LOGS_CONTAINER "filebeat"
#define RELOAD_CONTAINER "elastic-internal-reload-keystore"
#define ELASTIC_REGISTRY "docker.elastic.co"
#define DATA_VOLUME "elasticsearch-data"
#define OPERATOR_USER "elastic-internal"

/* Follow "<cluster>-es-". */
#define SUFFIX_HTTP_SERVICE "http"
#define SUFFIX_INTERNAL_HTTP_SERVICE "internal-http"
#define SUFFIX_INTERNAL_USERS "internal-users"
#define SUFFIX_HTTP_CERTS "http-certs-internal"
#define SUFFIX_TRANSPORT_SERVICE "transport"
#define SUFFIX_DISCOVERY_SERVICE "discovery"
#define SUFFIX_REMOTE_SERVICE "remote-cluster"
#define SUFFIX_HTTP_CA "http-ca-internal"
#define SUFFIX_HTTP_PUBLIC "http-certs-public"
#define SUFFIX_TRANSPORT_CA "transport-ca-internal"
#define SUFFIX_TRANSPORT_PUBLIC "transport-certs-public"
#define SUFFIX_ELASTIC_USER "elastic-user"
#define SUFFIX_PASSWORD_HISTORY "passwords-internal"
#define SUFFIX_FILE_REALM "xpack-file-realm"
#define SUFFIX_KEYSTORE "keystore-internal"
#define SUFFIX_MONITORING "monitoring-internal"
#define SUFFIX_STARTUP "startup"
#define SUFFIX_DEFAULT_BUDGET "default"
/* This follows the name of a moved cluster's old Service, to name the EndpointSlice that has the new pods. */
#define MOVED_SLICE_SUFFIX "-moved"
/* Follows "<set>-es-". */
#define SUFFIX_TRANSPORT_CERTS "transport-certs"

/* In the Secrets that hold certificates. */
#define KEY_CERT "tls.crt"
#define KEY_PRIVATE "tls.key"
#define KEY_TRUSTED "ca.crt"
#define KEY_PINNED "pinned.crt" /* the latest HTTP certificates, once the user has supplied any */

/* In the startup ConfigMap, which each engine container reads as it starts. Always there, and empty after bootstrap. */
#define STARTUP_INITIAL_MASTERS "initial_master_nodes"
#define STARTUP_MINIMUM_MASTERS "minimum_master_nodes" /* for Elasticsearch 6.8 */
#define STARTUP_SUSPENDED "suspended_pods.txt"         /* a name on each line */

/* These two are there once the cluster has moved here. They restore the journal's copies if the status is lost. */
#define STARTUP_CLUSTER_NAME "cluster_name"
#define STARTUP_ORIGIN "origin"

/* Of the Secret that holds a StatefulSet while it is deleted and created again. */
#define SAVED_SET_SUFFIX "-es-stash"
#define SAVED_SET_KEY "statefulset.json"

enum { BUCKET_COUNT = 64, SET_NAME_MAX = 52 };

unsigned name_bucket(const char *namespace, const char *cluster);
/* "<cluster>-es-<suffix>" */
char *name_of(struct arena *arena, const char *cluster, const char *suffix);
/* A group's first StatefulSet: name_of() the group, in lower case. */
char *name_of_set(struct arena *arena, const char *cluster, const char *group);
/* A later set of the group: the first one's name, cut to fit, and five digits of the hash. */
char *name_of_successor(struct arena *arena, const char *first, uint64_t hash);
char *name_of_saved_set(struct arena *arena, const char *set);
char *name_of_pod(struct arena *arena, const char *set, int ordinal);
char *name_of_config(struct arena *arena, const char *set, uint64_t revision);
/* The Secret through which a cluster lets another in at one of its Services. */
char *name_of_credential(struct arena *arena, const char *host, const char *service, const char *guest_namespace,
                         const char *guest);
/* The reverse. False for a Secret of any other name. */
bool name_read_credential(struct arena *arena, const char *secret, const char *host, const char **guest_namespace,
                          const char **guest);
/* Returns true if a Secret holds what clients or kept claims depend on, so that it stays whenever the claims do. */
bool name_outlives_resource(const char *cluster, const char *secret);
/* The number that ends a pod's or claim's name, or -1. */
int name_ordinal(const char *name);

#endif
