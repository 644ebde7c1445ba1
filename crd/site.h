/* What the operator's flags say about every cluster. A zeroed struct has the defaults. None of it is part of a
 * revision, so a changed flag reaches pods with the user's next change. */
#ifndef CRD_SITE_H
#define CRD_SITE_H

#include "base/text.h"

struct lifetime {
    int64_t valid_ms;
    int64_t renew_before_ms;
};

struct site {
    const char *registry, *repository, *image_suffix;
    bool ubi_only; /* Elastic's images are those that are built on Red Hat's UBI, whatever image_suffix says */
    bool ipv6;
    bool no_pod_security; /* the platform assigns users and groups, as OpenShift does */
    bool same_namespace_links;
    names exposed_labels; /* extended regular expressions for Node labels, beyond the topology and the host name */
    bool unknown;         /* a command is reading the resource, and does not know the operator's flags */
    struct lifetime authorities, certificates;
};

/* With the defaults filled in. */
struct lifetime lifetime_settle(struct lifetime given);
/* `folder` is the official image's, within its registry. */
const char *site_image(struct arena *arena, const struct site *site, const char *registry, const char *folder,
                       const char *name, const char *version);
bool site_is_pattern(const char *pattern);
bool site_exposes_label(const struct site *site, const char *key);

#endif
