/* A command in a container, with no input. The API server answers with WebSocket frames and then hangs up, so they are
 * read from a whole reply. Debian 12's libcurl is built without WebSockets. */
#ifndef OPERATOR_KUBE_EXEC_H
#define OPERATOR_KUBE_EXEC_H

#include "operator/kube/kind.h"

/* `command` ends with NULL. */
struct http_request exec_request(struct arena *arena, const char *namespace, const char *pod, const char *container,
                                 const char *const *command);
/* Returns the command's standard output, or NULL unless the reply says that it succeeded. */
char *exec_read_output(struct arena *arena, const struct http_reply *reply, struct error *err);

#endif
