/* What the files of `drover plan` share. A report is the JSON that `-o json` prints for one cluster. */
#ifndef OPERATOR_CLI_PLAN_H
#define OPERATOR_CLI_PLAN_H

#include "operator/cli/client.h"
#include "operator/cli/manifest.h"
#include "operator/cli/page.h"
#include "operator/forecast/forecast.h"

#define ASSUMED_SHARDS "Each shard has one replica, if its tier has a node for that"
#define ASSUMED_CONSENT "The resource in spec.join.clusterRef consents, and has no other change under way"
#define ASSUMED_OTHER_SIDE                                                                                             \
    "The cluster that this resource joins is green, and has the same name, version, groups and plugins"
#define ASSUMED_NO_DEPRECATIONS "GET _migration/deprecations lists no critical issue, which would hold the upgrade back"

/* plan_live.c. The report for a manifest, against the cluster as it is. NULL on failure. */
json_t *plan_against_live(struct client *client, const json_t *manifest, bool dry_run, struct error *err);

/* plan_file.c. `old` is NULL for a new cluster, and `manifest` for one that is deleted. `source` is the old
 * spec of the resource in spec.join.clusterRef, or NULL. */
json_t *plan_against_file(struct spec *old, const json_t *manifest, const struct spec *source);

/* plan_report.c. `against` is "live" or "file". */
json_t *plan_report(const struct spec *spec, const char *against, const struct forecast *forecast,
                    const names *assumptions);
void plan_write_text(struct page *page, const json_t *report);

/* plan_causes.c. Adds to the report the fields that cause each group's restarts and moves of data, and a warning if the
 * cluster would no longer survive the loss of a master. `old` is NULL for a new cluster, and `manifest` is the one that
 * the view's spec was read from. */
void plan_add_causes(const struct spec *old, const struct view *view, const json_t *manifest, json_t *report);

/* plan_prerequisites.c. Marks the report as blocked if Drover is not installed, if an object that the spec names is
 * neither in the cluster nor in `applied`, or if the API server would refuse one of its Services. */
void plan_check_prerequisites(struct client *client, const struct manifests *applied, const struct spec *spec,
                              bool dry_run, json_t *report);

/* plan_consent.c. Adds to the report the spec's references into other namespaces that would have no effect. `applied`
 * has the resources that are applied together with it. */
void plan_check_consent(struct client *client, const struct manifests *applied, struct spec *spec, json_t *report);

#endif
