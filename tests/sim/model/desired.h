/* What the user asks for, in the tests' own terms, so that the checker owes nothing to Drover's reading of a spec. */
#ifndef SIM_MODEL_DESIRED_H
#define SIM_MODEL_DESIRED_H

#include "base/text.h"
#include "crd/roles.h"

#define CLUSTER "x"
#define NAMESPACE "n"

enum { GROUPS_MAX = 8, NO_LIMIT = 1000, MISTYPED_PATCH = 99 /* a version that has no image */ };

/* What is wrong with a pod template. */
enum flaw { FLAW_NONE, FLAW_IMAGE, FLAW_SETTING, FLAW_UNSCHEDULABLE, FLAW_REFUSED /* by admission */, FLAW_COUNT };

/* An offline class grows a file system only when its pod restarts. A misspelt one never provides a volume. */
enum storage_class {
    CLASS_STANDARD,
    CLASS_FIXED,
    CLASS_OFFLINE,
    CLASS_MISSPELT,
    CLASS_EMPTY_DIR,
    CLASS_DEPLOYMENT,
    STORAGE_CLASSES
};
enum { SIZE_TOO_LARGE = 8 }; /* no volume can grow by that much */

struct storage {
    uint8_t class;
    uint8_t extra; /* GiB beyond the first */
};

struct desired_group {
    char name[12];
    int count, first;
    unsigned roles;
    int mark; /* stands for everything in the template whose change restarts pods */
    enum flaw flaw;
    bool hides_data_role; /* its engines have one that Drover cannot see, as through envFrom */
    struct storage storage;
    int scale_min, scale_max; /* The second is 0 unless the count follows a NodeSetScale. */
    bool had_size_max;        /* The user has removed it, and left the size as it was. */
    int size_max;             /* Its claims grow by themselves up to this many GiB, or it is 0. */
};

struct desired_spec {
    struct version version;
    int max_surge, max_unavailable, max_drains;
    bool opensearch, security, keep_claims, partition, zones, hibernate, lost_timeout;
    bool backs_up, scheduled, skips_upgrade_snapshot, restores, impatient;
    int keep;         /* snapshots, or 0 for all */
    int backup_label; /* the annotation's value, or 0 */
    /* Annotations. */
    bool paused, waives_all;
    int trigger;
    char suspended[16]; /* a pod, without the cluster's prefix */
    struct {
        char pod[32]; /* without the cluster's prefix. Whoever applies the spec fills in the rest */
        char uid[16];
        int life; /* of its claim, or the negative of its pod's if it has none */
    } replace;
    int rebootstrap; /* a cluster, or 0 */
    int group_count;
    struct desired_group groups[GROUPS_MAX];
};

/* Reads the form that desired_describe() writes, such as "m=3,master d=2,data,mark=1 maxSurge=1". Aborts on a typo. */
struct desired_spec desired_parse(const char *text);
const char *desired_describe(struct arena *arena, const struct desired_spec *desired);
/* The resource's `spec`. */
const char *desired_json(struct arena *arena, const struct desired_spec *desired);
const char *desired_annotations(struct arena *arena, const struct desired_spec *desired);

const char *storage_class_name(struct storage storage);
/* From claim templates or a claim's spec, as Drover sends them. */
struct storage storage_parse(const char *json);

const struct desired_group *desired_group(const struct desired_spec *desired, const char *name);
/* The pods that have any of these roles, or with 0 all pods. */
int desired_count(const struct desired_spec *desired, unsigned roles);

#endif
