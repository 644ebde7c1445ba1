/* The parts of spec_read(), one to a file. They work on a private copy of the resource that has no null in any object,
 * and may change it. */
#ifndef CRD_PARTS_H
#define CRD_PARTS_H

#include "crd/field.h"

enum { GROUPS_MAX = 100 };

/* Refuses a resource that would cost too much once rendered, and then returns false. Needs the annotations, and
 * must come before the groups are read. */
bool cost_check(struct reader *reader, struct field resource);

/* Needs the spec's name, engine, version and security. `spec` is the resource's field of that name. */
void groups_read(struct reader *reader, struct field spec);
/* Comes last, because it rewrites the pod templates to save copying them. */
void groups_set_revisions(struct spec *spec, json_t *root);

void annotations_read(struct reader *reader, struct field resource);

#define NO_SECURITY "has no effect, because spec.security.enabled is false"

/* These need the spec's engine and version. The first sets `security`, which the others need. */
void network_read(struct reader *reader, struct field root);
void access_read(struct reader *reader, struct field root);
void links_read(struct reader *reader, struct field root);

/* Adds `targetPort` to the ports of the Service templates that need one. */
void target_ports_fill(struct reader *reader, struct field root);

/* Adds the object that a field names to spec->references. Returns its name, or NULL if the field is unset. */
const char *reference_read(struct reader *reader, struct field field, bool config_map);
/* Borrows the reference's strings. */
void reference_add(struct reader *reader, struct field field, struct reference reference);

/* Reads spec.join, after the policies and the backups. */
void join_read(struct reader *reader, struct field root);
void join_read_consent(struct reader *reader, struct field annotation);

/* Sets spec->zone_key, which every group depends on. */
void zones_read_key(struct reader *reader, struct field node_sets);
/* Refuses a field that names a Node label which Drover may not copy to pods. */
void zones_check_exposed(struct reader *reader, struct field field, const char *key);
void zones_read_group(struct reader *reader, struct field node_set, struct group *group);

/* Returns the settings in an object with flat, dotted keys. The caller releases it with json_decref(). */
json_t *config_flatten(struct reader *reader, struct field settings);
/* Sets group->roles. Returns the settings with flat keys, which the caller releases with json_decref(). */
json_t *config_read(struct reader *reader, struct field config, struct group *group);
/* Why a container variable of this name is refused, or NULL. */
const char *config_refuse_variable(const char *name);

/* Returns the group's pod template with its resources folded in, borrowed from `node_set`. */
json_t *pod_read(struct reader *reader, struct field node_set);

/* Needs group->deployment. Sets group->claims, ephemeral and storage_shape. */
void storage_read(struct reader *reader, struct field node_set, const json_t *config, struct group *group);

/* Reads spec.recovery.vacateOnTaints, before the groups. */
void scale_warn_of_dropped_fields(struct reader *reader, struct field resource);
void scale_read_taints(struct reader *reader, struct field list);
/* Reads scale.min and scale.max, and brings group->count within them. */
void scale_read_bounds(struct reader *reader, struct field node_set, struct group *group);
/* Reads the rest of `scale`. Needs the group's roles and claims. */
void scale_read_group(struct reader *reader, struct field node_set, struct group *group);

/* Reads spec.backup, spec.restore and the backup annotation. Needs the groups. */
void backup_read(struct reader *reader, struct field resource);

/* Reports what is set but not acted on. */
void unsupported_check(struct reader *reader, struct field resource);

#endif
