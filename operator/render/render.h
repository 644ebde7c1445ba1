/* The objects that a valid spec asks for. Pure. The caller releases each result with json_decref().
 *
 * Every object has apiVersion, kind, name, namespace, the type, cluster and bucket labels, and (when spec->uid is set)
 * the resource as its controller. Those that belong to one StatefulSet have the set and group labels too. */
#ifndef OPERATOR_RENDER_RENDER_H
#define OPERATOR_RENDER_RENDER_H

#include "base/json.h"
#include "crd/spec.h"

/* A StatefulSet that exists or is about to. Its group may have left the spec. */
struct set_name {
    const char *set, *group;
};
typedef LIST(struct set_name) set_names;

/* A StatefulSet's updateStrategy. A negative partition means OnDelete. */
json_t *render_strategy(int partition);
/* A StatefulSet or a Deployment. */
json_t *render_set(const struct spec *spec, const struct group *group, const char *set, int replicas);
/* The Secret that holds a rendered StatefulSet while that is recreated. */
json_t *render_saved_set(const struct spec *spec, const struct group *group, const json_t *set);
/* The Secret that this revision's pods mount: engine settings and scripts. Named by name_of_config(). */
json_t *render_config(const struct spec *spec, const struct group *group, const char *set);
json_t *render_startup(const struct spec *spec, const struct startup *startup);
/* With no classes it is the user's own. */
json_t *render_disruption_budget(const struct spec *spec, const char *name, unsigned classes, int min_available);
/* A pod as the set's controller would create it. */
json_t *render_trial_pod(const struct spec *spec, const struct group *group, const char *set);
/* An array: the cluster's Services, and a headless one for each set. */
json_t *render_services(const struct spec *spec, const set_names *sets);

/* Returns the NodeSetScale of a group whose accepted count this is, with its status. */
json_t *render_scale(const struct spec *spec, const struct group *group, int count);

#endif
