#include "budget/tasks/tenants.h"

link_list tenants_links(struct arena *arena, struct spec *spec)
{
    link_list links = {0};
    EACH (remote, spec->remotes)
        *LIST_ADD(arena, links) = &remote->link;
    for (enum monitor monitor = 0; monitor < MONITOR_COUNT; monitor++) {
        if (spec->monitors[monitor].name != NULL)
            *LIST_ADD(arena, links) = &spec->monitors[monitor];
    }
    return links;
}

bool tenants_allow(const struct spec *host, const char *guest_namespace)
{
    if (host == NULL)
        return false;
    if (text_equal(host->namespace, guest_namespace))
        return true;
    return !host->site.same_namespace_links &&
           (names_have(&host->allowed_namespaces, guest_namespace) || names_have(&host->allowed_namespaces, "*"));
}

bool tenants_want_credential(struct arena *arena, struct spec *guest, const struct spec *host, const char *secret)
{
    link_list links = guest != NULL ? tenants_links(arena, guest) : (link_list){0};
    EACH (link, links) {
        if (text_equal((*link)->namespace, host->namespace) && text_equal((*link)->credential, secret))
            return true;
    }
    return false;
}
