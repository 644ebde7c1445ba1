#include "budget/stages/links.h"

static const struct remote *find_remote(const struct spec *spec, const char *alias)
{
    EACH (remote, spec->remotes) {
        if (!remote->link.refused && text_equal(remote->alias, alias))
            return remote;
    }
    return NULL;
}

static const char *seeds_in_effect(const struct planner *p, const char *alias)
{
    EACH (setting, p->engine->remotes) {
        if (text_equal(setting->alias, alias))
            return setting->seeds;
    }
    return NULL;
}

bool links_are_current(const struct planner *p)
{
    int wanted = 0;
    EACH (remote, p->spec->remotes) {
        if (remote->link.refused)
            continue;
        wanted++;
        const struct named *recorded = named_find(&p->journal->remotes, remote->alias);
        if (recorded == NULL || !text_equal(recorded->id, remote->seed))
            return false;
    }
    return p->journal->remotes.count == wanted;
}

void links_set_remotes(struct planner *p)
{
    if (!p->engine->recovered || links_are_current(p))
        return;
    EACH (remote, p->spec->remotes) {
        if (remote->link.refused)
            continue;
        bool in_effect = text_equal(seeds_in_effect(p, remote->alias), remote->seed);
        named_set(p->arena, &p->journal->remotes, remote->alias, in_effect ? remote->seed : "");
        if (!in_effect)
            add_step(p, STEP_SET_REMOTE, remote->alias)->text = remote->seed;
    }
    EACH (recorded, p->view->journal.remotes) {
        if (find_remote(p->spec, recorded->name) != NULL)
            continue;
        if (seeds_in_effect(p, recorded->name) != NULL || names_have(&p->engine->metadata.remotes, recorded->name))
            add_step(p, STEP_SET_REMOTE, recorded->name);
        else
            named_remove(&p->journal->remotes, recorded->name);
    }
}

static void want_credential(struct planner *p, named_list *wanted, const struct link *link)
{
    if (link->credential != NULL && !link->refused)
        named_set(p->arena, wanted, arena_printf(p->arena, "%s/%s", link->namespace, link->credential), "");
}

void links_record_credentials(struct planner *p)
{
    named_list wanted = {0};
    EACH (remote, p->spec->remotes)
        want_credential(p, &wanted, &remote->link);
    for (enum monitor monitor = 0; monitor < MONITOR_COUNT; monitor++)
        want_credential(p, &wanted, &p->spec->monitors[monitor]);
    EACH (recorded, p->journal->credentials) {
        if (named_find(&wanted, recorded->name) == NULL)
            add_step(p, STEP_DELETE_CREDENTIAL, recorded->name)->is_check = true;
    }
    p->journal->credentials = wanted;
}

void links_delete_stale_credentials(struct planner *p)
{
    EACH (secret, p->view->stale_credentials)
        add_step(p, STEP_DELETE_STALE_CREDENTIAL, *secret);
}
