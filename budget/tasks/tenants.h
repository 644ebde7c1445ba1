/* The Tenants rule: a resource gains no trust, login or Secret from another namespace without the consent of the
 * resource that it names there. The guest is the resource that names another, and the host is the one that is named. */
#ifndef BUDGET_TASKS_TENANTS_H
#define BUDGET_TASKS_TENANTS_H

#include "crd/spec.h"

typedef LIST(struct link *) link_list;

/* The spec's references to other resources, from `remoteClusters` and from `monitoring`. */
link_list tenants_links(struct arena *arena, struct spec *spec);
/* `host` is NULL if that resource does not exist, or could not be read. */
bool tenants_allow(const struct spec *host, const char *guest_namespace);
/* Returns true if the guest still has the reference for which it wrote this Secret into the host's namespace. `guest`
 * is NULL if that resource does not exist. */
bool tenants_want_credential(struct arena *arena, struct spec *guest, const struct spec *host, const char *secret);

#endif
