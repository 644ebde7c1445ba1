/* The EndpointSlices that add a target's pods to the Services of the source of a move. A Service's selector cannot
 * reach into another namespace. */
#ifndef OPERATOR_RENDER_SLICES_H
#define OPERATOR_RENDER_SLICES_H

#include "base/json.h"
#include "crd/spec.h"

enum forwarded { FORWARDED_HTTP, FORWARDED_TRANSPORT, FORWARDED_DISCOVERY, FORWARDED_COUNT };

struct endpoint {
    const char *address, *host, *group;
    unsigned roles;
};
typedef LIST(struct endpoint) endpoint_list;

const char *slices_name(struct arena *arena, const char *source, enum forwarded which);
const char *slices_path(struct arena *arena, const char *namespace, const char *name);
/* The slice belongs to the source resource, whose UID is `uid`. It has those of the target's pods that the Service's
 * selector would choose in its own namespace. The caller releases it with json_decref(). */
json_t *slices_render(const struct spec *source, const char *uid, enum forwarded which, const struct spec *target,
                      const endpoint_list *pods);

#endif
