/* roles.yml: the probe's role, those of spec.auth.roles, and those that ECK gives to the applications that it runs. */
#include "crd/yaml.h"
#include "operator/pki/maker.h"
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

/* The text's one mapping, or NULL. The caller releases it. */
static json_t *read_mapping(const char *text)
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
        return read_mapping(text);
    }
    return NULL;
}

const char *roles_make(struct maker *maker, const json_t *members)
{
    json_t *roles = json_pack("{s{s[ss]}}", PROBE_ROLE, "cluster", "monitor", ACTION_RELOAD);
    json_t *old = read_mapping(maker_read(maker, maker_name(maker, SUFFIX_FILE_REALM), KEY_ROLES));
    const char *name;
    json_t *value;
    /* ECK's own definitions, where it has left any, are better than Drover's. */
    json_object_foreach (old, name, value) {
        bool ecks =
            text_starts(name, "eck_") || text_starts(name, "elastic-internal") || text_starts(name, "elastic_internal");
        if (ecks && json_object_get(roles, name) == NULL)
            json_object_set(roles, name, value);
    }
    json_object_foreach ((json_t *)members, name, value) {
        if (json_object_get(roles, name) == NULL)
            json_object_set_new(roles, name, application_role(maker, name));
    }
    size_t index;
    json_array_foreach (json_at(maker->user, "auth.roles"), index, value) {
        const char *secret = json_text_of(value, "secretName");
        const json_t *data = maker_require(maker, "auth.roles", secret);
        json_t *theirs = read_mapping(maker_decode(maker, data, KEY_ROLES));
        if (theirs == NULL && data != NULL)
            maker_warn(maker, "spec.auth.roles: Secret %s is skipped. It needs " KEY_ROLES ", a YAML mapping of roles",
                       secret);
        json_object_update(roles, theirs);
        json_decref(theirs);
    }
    struct buf text = {0};
    yaml_write(&text, roles);
    json_decref(roles);
    json_decref(old);
    return buf_move_to(&text, &maker->arena);
}
