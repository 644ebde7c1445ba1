#include "operator/pki/roles.h"

#include "base/yaml.h"
#include "operator/render/engine.h"

#include <string.h>

#define WRITES "[manage, read, create_doc, create_index, view_index_metadata, auto_configure, index]"

/* ECK's names end in the version that they are for. The first row whose prefix fits is taken, and BEAT stands for the
 * word that follows it. The privileges are those that each application's manual asks for. */
static const struct {
    const char *prefix, *definition;
} application_roles[] = {
    {"eck_beat_es_", "{cluster: [monitor, manage_ilm, manage_ml, manage_index_templates, manage_ingest_pipelines],"
                     " indices: [{names: ['BEAT-*'], privileges: " WRITES "}]}"},
    {"eck_beat_kibana_", "{cluster: [monitor, manage_ilm, manage_ml],"
                         " indices: [{names: ['BEAT-*'], privileges: [manage, read]}]}"},
    {"eck_apm_agent_", "{applications: [{application: kibana-.kibana, privileges: [feature_apm.read],"
                       " resources: ['space:default']}]}"},
    {"eck_apm_", "{cluster: [monitor, manage_ilm, manage_api_key, manage_index_templates, manage_ingest_pipelines],"
                 " indices: [{names: ['apm-*', 'traces-apm*', 'metrics-apm*', 'logs-apm*'], privileges: " WRITES "},"
                 " {names: [.apm-agent-configuration, .apm-source-map], privileges: [read],"
                 " allow_restricted_indices: true}]}"},
    {"eck_stack_mon_", "{cluster: [monitor, manage_ilm, manage_index_templates, manage_ingest_pipelines],"
                       " indices: [{names: ['.monitoring-*', 'metricbeat-*', 'filebeat-*'], privileges: " WRITES "}]}"},
    {"eck_fleet_", "{applications: [{application: kibana-.kibana, privileges: [feature_fleet.all, feature_fleetv2.all],"
                   " resources: ['*']}]}"},
    {"eck_logstash_", "{cluster: [monitor, manage_ilm, manage_index_templates, manage_logstash_pipelines],"
                      " indices: [{names: [logstash, 'logstash-*', 'ecs-logstash', 'ecs-logstash-*', 'logs-*',"
                      " 'metrics-*', 'synthetics-*', 'traces-*'], privileges: [write, manage, read, create_index]}]}"},
};

json_t *roles_parse(const char *text)
{
    struct error ignored;
    json_t *documents = text != NULL ? yaml_read(text, strlen(text), &ignored) : NULL;
    json_t *first = json_array_get(documents, 0);
    json_t *mapping = json_is_object(first) && json_array_size(documents) == 1 ? json_incref(first) : NULL;
    json_decref(documents);
    return mapping;
}

static json_t *application_role(struct maker *maker, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(application_roles); i++) {
        const char *text = application_roles[i].definition;
        if (!text_starts(name, application_roles[i].prefix))
            continue;
        const char *word = name + strlen(application_roles[i].prefix);
        int length = (int)strspn(word, "abcdefghijklmnopqrstuvwxyz");
        const char *at = strstr(text, "BEAT");
        if (at != NULL && length == 0)
            return NULL;
        if (at != NULL)
            text = arena_printf(&maker->arena, "%.*s%.*s%s", (int)(at - text), text, length, word, at + strlen("BEAT"));
        return roles_parse(text);
    }
    return NULL;
}

static bool is_ecks_internal(const char *role)
{
    return (text_starts(role, "elastic-internal") || text_starts(role, "elastic_internal")) &&
           !text_equal(role, PROBE_ROLE);
}

static bool has_run_under_eck(const struct maker *maker, const struct realm *old)
{
    bool found = maker->in->spec->handover.marked;
    const char *name;
    json_t *role;
    json_object_foreach (old->roles, name, role)
        found |= is_ecks_internal(name);
    return found;
}

/* Returns true if a role of the old file came neither from one of the user's Secrets nor from the table above. */
static bool was_left_by_eck(struct maker *maker, const struct realm *old, const char *name)
{
    if ((!text_starts(name, "eck_") && !is_ecks_internal(name)) || realm_role_had_source(old, name))
        return false;
    json_t *ours = application_role(maker, name);
    bool same = json_equal(ours, json_object_get(old->roles, name)) != 0;
    json_decref(ours);
    return !same;
}

void roles_add_builtin(struct maker *maker, struct realm *realm, const struct realm *old)
{
    const char *name;
    json_t *value;
    json_object_set_new(realm->roles, PROBE_ROLE, json_pack("{s[ss]}", "cluster", "monitor", ACTION_RELOAD));
    /* ECK's own definitions, where it has left any, are better than Drover's. */
    json_t *inherited = has_run_under_eck(maker, old) ? old->roles : NULL;
    json_object_foreach (inherited, name, value) {
        if (json_object_get(realm->roles, name) == NULL && was_left_by_eck(maker, old, name))
            json_object_set(realm->roles, name, value);
    }
    json_object_foreach (realm->members, name, value) {
        if (json_object_get(realm->roles, name) == NULL)
            json_object_set_new(realm->roles, name, application_role(maker, name));
    }
}

static bool is_built_into_engine(struct arena *arena, const char *role)
{
    static const char roles[] =
        " apm_system apm_user beats_admin beats_system code_admin code_user data_frame_transforms_admin"
        " data_frame_transforms_user editor enrich_user inference_admin inference_user ingest_admin kibana_admin"
        " kibana_dashboard_only_user kibana_system kibana_user logstash_admin logstash_system machine_learning_admin"
        " machine_learning_user monitoring_user remote_monitoring_agent remote_monitoring_collector reporting_user"
        " rollup_admin rollup_user snapshot_user superuser transform_admin transform_user transport_client viewer"
        " watcher_admin watcher_user ";
    return strchr(role, ' ') == NULL && strstr(roles, CONCAT(arena, " ", role, " ")) != NULL;
}

void roles_warn_of_undefined(struct maker *maker, const struct realm *realm)
{
    const char *key;
    json_t *source;
    json_object_foreach (realm->sources, key, source) {
        const char *secret = strchr(key, '/');
        const char *role;
        json_t *users;
        json_object_foreach (secret != NULL ? json_object_get(source, "members") : NULL, role, users) {
            if (json_object_get(realm->roles, role) != NULL || is_built_into_engine(&maker->arena, role))
                continue;
            maker_warn(maker,
                       "spec.auth.fileRealm: Secret %s uses the role %.100s, which is not built in and which no Secret "
                       "under spec.auth.roles defines. It grants nothing unless you create it through the API",
                       secret + 1, role);
            break;
        }
    }
}
