/* OpenSearch's security plugin: its settings, its files, and the variables that they and the image read. */
#ifndef OPERATOR_RENDER_OPENSEARCH_H
#define OPERATOR_RENDER_OPENSEARCH_H

#include "base/json.h"
#include "crd/spec.h"

/* Follows a user's name, in the key of the realm Secret that holds its bcrypt hash. */
#define HASH_KEY_SUFFIX ".hash"

#define ROLE_ALL_ACCESS "all_access" /* built into the plugin, and the only role that may use its REST API */
#define ROLE_OPENSEARCH_PROBE "drover_probe"

void opensearch_add_security_settings(const struct spec *spec, json_t *settings);
/* Appends to a container's `env`. */
void opensearch_add_env(const struct spec *spec, json_t *env);
/* Adds the plugin's files to the realm Secret's data. They hold nothing secret. */
void opensearch_add_security_files(json_t *data);
/* Adds to a config Secret's data the script that joins the image's roles with Drover's, where the group needs it. */
void opensearch_add_roles_script(const struct spec *spec, const struct group *group, json_t *data);

#endif
