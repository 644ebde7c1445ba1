/* Gives Drover's own containers the directories of the engine's container, on whichever volumes the user has put them.
 */
#ifndef OPERATOR_RENDER_FOLLOW_H
#define OPERATOR_RENDER_FOLLOW_H

#include "operator/render/draft.h"

/* Returns the engine's innermost mount that holds a directory, borrowed, or NULL. *inside is the rest of the path,
 * which is "" if the mount is at the directory itself. */
json_t *follow_find(struct draft *draft, const char *directory, const char **inside);
/* Mounts at `path` what the engine has at `directory`, unless the user has mounted something at `path`. Returns false
 * if the engine has no volume there. */
bool follow_directory(struct draft *draft, json_t *container, const char *directory, const char *path);
/* Adds a mount, which it takes over, unless the container has one at that path. */
void follow_add_mount(json_t *container, json_t *mount);
/* Returns the directory that the engine writes its logs to. */
const char *follow_logs_directory(struct draft *draft);

#endif
