/* The shell scripts that pods run. Their sources are in scripts/. */
#ifndef OPERATOR_RENDER_SCRIPTS_H
#define OPERATOR_RENDER_SCRIPTS_H

#include "base/json.h"

#define SCRIPT_PREPARE "prepare-fs.sh"
#define SCRIPT_PROBE "readiness-probe-script.sh"
#define SCRIPT_PORT_PROBE "readiness-port-script.sh"
#define SCRIPT_PRE_STOP "pre-stop-hook-script.sh"

/* Adds each script to a Secret's data. */
void scripts_add(json_t *data);

#endif
