#include "budget/stages/join.h"

#include "budget/facts/move.h"
#include "budget/stages/checks.h"

#include <string.h>

static bool refuse(struct planner *p, struct message message)
{
    halt(p, message);
    return true;
}

static bool differs(struct planner *p, const char *field, const char *theirs)
{
    return refuse(p, MESSAGE(INVALID_JOIN_DIFFERS, .name = field, .detail = arena_printf(p->arena, "%.200s", theirs)));
}

static bool has_other_version(struct planner *p, struct version theirs)
{
    return version_compare(theirs, p->spec->version) != 0 && differs(p, "spec.version", version_format(theirs).text);
}

bool join_halts_for_name(struct planner *p, const char *cluster_name, const char *fallback)
{
    EACH (group, p->spec->groups) {
        const char *ours = text_or(group->settings[GROUP_CLUSTER_NAME], fallback);
        /* An empty value is one that Drover cannot see. */
        if (*ours != '\0' && !text_equal(ours, cluster_name))
            return differs(p, CONCAT(p->arena, group->path, ".config.cluster.name"), cluster_name);
    }
    return false;
}

bool join_differs_from_source(struct planner *p)
{
    const struct other_side *source = &p->view->other;
    const struct spec *spec = p->spec;
    if (p->facts->journal.uuid != NULL && !text_equal(p->facts->journal.uuid, source->uuid))
        return refuse(p, MESSAGE(INVALID_JOIN_TOO_LATE));
    if (source->distribution != spec->distribution)
        return differs(p, "spec.distribution",
                       source->distribution == DISTRIBUTION_OPENSEARCH ? "opensearch" : "elasticsearch");
    if (source->security != spec->security)
        return differs(p, "spec.security.enabled", source->security ? "true" : "false");
    if (spec->security && source->http_tls != spec->http_tls)
        return differs(p, "spec.http.tls.selfSignedCertificate.disabled", source->http_tls ? "false" : "true");
    const struct {
        const char *field;
        bool theirs, ours;
    } parts[] = {
        {"spec.backup", source->has_backup, spec->backup != NULL},
        {"spec.auth", spec->security && source->has_auth, spec->has_auth},
        {"spec.secureSettings", source->has_secure_settings, spec->has_secure_settings},
        {"spec.http.tls.certificate", spec->security && source->has_own_http_certificate,
         spec->has_own_http_certificate},
        {"spec.transport.tls.certificate", spec->security && source->has_own_transport_ca, spec->has_own_transport_ca},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].theirs && !parts[i].ours)
            return refuse(p, MESSAGE(INVALID_JOIN_LACKS, .name = parts[i].field));
    }
    return has_other_version(p, source->version) || join_halts_for_name(p, source->cluster_name, source->cluster_name);
}

/* Which plugins a pod has shows only once it runs, and the guard checks that. This catches a pod that cannot have one.
 * OpenSearch's image brings plugins of its own. */
static bool lacks_plugin(struct planner *p, const struct node_info *theirs)
{
    EACH (group, p->spec->groups) {
        if (p->spec->join->has_own_image || class_of(group->roles) != class_of(theirs->roles) ||
            strstr(group->pod_template, "\"image\"") != NULL || strstr(group->pod_template, "plugin") != NULL)
            continue;
        EACH (plugin, theirs->plugins) {
            if (p->spec->distribution != DISTRIBUTION_OPENSEARCH ||
                !(text_starts(*plugin, "opensearch-") || text_equal(*plugin, "query-insights")))
                return refuse(p, MESSAGE(INVALID_JOIN_PLUGIN, .group = group, .name = *plugin));
        }
    }
    return false;
}

static bool refuses_seeds(struct planner *p, bool may_be_silent)
{
    const struct engine *engine = p->engine;
    if (!ask(p, DEPTH_MEMBERS))
        return true;
    if (!p->facts->trusted || engine->cluster_name == NULL || engine->node_infos.count < engine->nodes.count)
        return !may_be_silent && refuse(p, MESSAGE(BLOCKER_SEEDS_SILENT,
                                                   .detail = text_or(engine->failure, "not every node has answered")));
    if (join_halts_for_name(p, engine->cluster_name, p->spec->name))
        return true;
    EACH (info, engine->node_infos) {
        if (has_other_version(p, info->version) || lacks_plugin(p, info))
            return true;
    }
    return false;
}

static bool refuses_source(struct planner *p)
{
    const struct other_side *source = &p->view->other;
    if (!source->known)
        return refuse(p, MESSAGE(BLOCKER_OTHER_UNREADABLE));
    /* The kept claims are of a move that has begun, and perhaps ended. */
    if (p->facts->reuses_claims && (source->uuid == NULL || ((source->names_us || move_is_agreed(source)) &&
                                                             text_equal(source->uuid, p->facts->journal.uuid))))
        return false;
    /* The words are the same for a resource that does not exist, so that they reveal nothing about another namespace.
     */
    if (!(source->names_us || move_is_agreed(source)) || source->uuid == NULL || source->cluster_name == NULL)
        return refuse(p, MESSAGE(BLOCKER_NO_CONSENT));
    return join_differs_from_source(p);
}

bool join_refuses(struct planner *p)
{
    const struct facts *facts = p->facts;
    const struct other_side *other = &p->view->other;
    if (p->view->journal.counter > 0 || (p->spec->join == NULL && p->spec->move_to == NULL))
        return false;
    /* The first journal has to record the move, or the resource would take the cluster for its own. */
    if (!p->spec->valid || view_leaves_out_an_object(p->view)) {
        checks_run(p);
        return true;
    }
    bool has_cluster = move_may_have_begun(facts) || facts->takeover_begun || p->view->sets.count > 0 ||
                       move_is_being_given_back(other);
    /* The old Service must not come to lead to a new, empty cluster, nor old disks rejoin one that has ended its move.
     */
    if (p->spec->move_to != NULL && (p->spec->join == NULL || p->spec->join->source == NULL) &&
        (!has_cluster ||
         (other->state == MOVE_NONE && other->uuid != NULL && text_equal(other->uuid, facts->journal.uuid))))
        return refuse(p, MESSAGE(INVALID_NOTHING_TO_MOVE));
    if (p->spec->join == NULL)
        return false;
    if (facts->takeover_begun)
        return refuse(p, MESSAGE(INVALID_JOIN_TOO_LATE));
    if (p->spec->join->source != NULL)
        return refuses_source(p);
    /* The seeds may have no master until these claims' pods are back. */
    return refuses_seeds(p, move_may_have_begun(facts));
}
