/* A pod template in the making, for pod.c and sidecars.c. */
#ifndef OPERATOR_RENDER_DRAFT_H
#define OPERATOR_RENDER_DRAFT_H

#include "operator/render/engine.h"

#define SCRIPTS MOUNTS "/scripts/"
#define PROBE_USER_MOUNT MOUNTS "/pod-mounted-users"
#define KEYSTORE_CONTAINER "elastic-internal-init-keystore"

struct draft {
    struct arena arena;
    const struct spec *spec;
    const struct group *group;
    const char *set;
    struct engine_layout layout;
    json_t *body;             /* the template's `spec` */
    json_t *engine;           /* its main container */
    json_t *volumes, *mounts; /* ours, before they meet the user's */
    size_t copy_count;
    bool has_data_volume;
};

/* Under the engine's home. */
const char *draft_path(struct draft *draft, const char *path);
/* These add a volume, and its mount in the engine's container. The last two return its source, borrowed. */
void draft_add_scratch(struct draft *draft, const char *name, const char *path);
json_t *draft_add_read_only(struct draft *draft, const char *name, const char *path, const char *kind);
json_t *draft_add_secret(struct draft *draft, const char *name, const char *path, const char *secret);

json_t *mount_new(const char *name, const char *path);
void env_add_value(json_t *env, const char *name, const char *value);
void env_add_field(json_t *env, const char *name, const char *path);

/* sidecars.c: once the engine's container is complete, and before init containers inherit from it. */
void sidecars_add(struct draft *draft);

#endif
