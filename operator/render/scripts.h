/* The shell scripts that pods run. Their sources are in scripts/. */
#ifndef OPERATOR_RENDER_SCRIPTS_H
#define OPERATOR_RENDER_SCRIPTS_H

#include "base/json.h"
#include "crd/spec.h"

#define SCRIPT_PREPARE "prepare-fs.sh"
#define SCRIPT_PROBE "readiness-probe-script.sh"
#define SCRIPT_PORT_PROBE "readiness-port-script.sh"
#define SCRIPT_PRE_STOP "pre-stop-hook-script.sh"
#define SCRIPT_SUSPEND "suspend.sh"
#define SCRIPT_ASK_ENGINE "ask-engine.sh"
#define SCRIPT_KEYSTORE "keystore.sh"
#define SCRIPT_BEAT "beat.sh"
#define SCRIPT_OPENSEARCH_ROLES "opensearch-roles.sh"

extern const char scripts_opensearch_roles[];

/* Adds the scripts that the cluster's pods need to a Secret's data. */
void scripts_add(const struct spec *spec, json_t *data);

#endif
