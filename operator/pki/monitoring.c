/* The configs of the monitoring sidecars, and the user under which they write to the receiving cluster. */
#include "base/yaml.h"
#include "operator/pki/limits.h"
#include "operator/pki/passwords.h"
#include "operator/pki/saved_text.h"
#include "operator/render/engine.h"

#include <string.h>

#define LOGS "/usr/share/elasticsearch/logs/"
#define CLIENT_CERTS "/usr/share/elasticsearch/config/" DIRECTORY_TRANSPORT_CERTS "/"

/* A Beat would expand ${...} in it. */
static json_t *literal(const char *text)
{
    struct buf escaped = {0};
    for (const char *c = text_or(text, ""); *c != '\0'; c++)
        buf_printf(&escaped, *c == '$' ? "$%c" : "%c", *c);
    json_t *value = text != NULL ? json_string(buf_text(&escaped)) : NULL;
    buf_free(&escaped);
    return value;
}

/* The password that this very run has settled. */
static const char *collector_password(struct maker *maker)
{
    size_t index;
    json_t *secret;
    json_array_foreach (maker->out.secrets, index, secret) {
        if (text_equal(json_text_at(secret, "metadata.name"), maker_name(maker, SUFFIX_INTERNAL_USERS)))
            return maker_decode(maker, json_object_get(secret, "data"), COLLECTOR_USER);
    }
    return NULL;
}

static json_t *metrics_input(struct maker *maker)
{
    /* The certificate does not name the loopback address, and the request never leaves the pod. */
    json_t *module =
        json_pack("{ss sb ss s[s] ss}", "module", "elasticsearch", "xpack.enabled", true, "period", "10s", "hosts",
                  "${READINESS_PROBE_PROTOCOL}://localhost:9200", "ssl.verification_mode", "none");
    if (maker->in->spec->security) {
        json_object_set_new(module, "username", json_string(COLLECTOR_USER));
        json_object_set_new(module, "password", literal(collector_password(maker)));
    }
    if (maker->in->spec->client_certificates) {
        json_object_set_new(module, "ssl.certificate", json_string(CLIENT_CERTS KEY_CERT));
        json_object_set_new(module, "ssl.key", json_string(CLIENT_CERTS KEY_PRIVATE));
    }
    return json_pack("{s[o]}", "metricbeat.modules", module);
}

static json_t *logs_input(void)
{
    static const char *const files[][2] = {{"server", LOGS "*_server.json"},
                                           {"gc", LOGS "gc.log*"},
                                           {"audit", LOGS "*_audit.json"},
                                           {"slowlog", LOGS "*_slowlog.json"},
                                           {"deprecation", LOGS "*_deprecation.json"}};
    json_t *module = json_pack("{ss}", "module", "elasticsearch");
    for (size_t i = 0; i < COUNT_OF(files); i++)
        json_object_set_new(module, files[i][0], json_pack("{sb s[s]}", "enabled", true, "var.paths", files[i][1]));
    return json_pack("{s[o]}", "filebeat.modules", module);
}

struct receiver {
    json_t *output; /* NULL while it is unknown */
    const char *ca;
};

static struct receiver outside(struct maker *maker, const char *secret)
{
    const json_t *data = maker_require(maker, "monitoring", secret);
    json_t *url = literal(saved_line(&maker->arena, data, "url"));
    if (url == NULL && data != NULL)
        maker_warn(maker, "spec.monitoring: Secret %s needs a url, and a username and password or an api-key", secret);
    if (url == NULL)
        return (struct receiver){0};
    maker_warn_of_other_keys(maker, "monitoring", secret, " url username password api-key " KEY_TRUSTED " ");
    return (struct receiver){json_pack("{s[o] so* so* so*}", "hosts", url, "username",
                                       literal(saved_line(&maker->arena, data, "username")), "password",
                                       literal(saved_line(&maker->arena, data, "password")), "api_key",
                                       literal(saved_line(&maker->arena, data, "api-key"))),
                             saved_text(&maker->arena, data, KEY_TRUSTED)};
}

static struct receiver inside(struct maker *maker, const struct link *link, const struct user *user)
{
    const json_t *certs = link_public(maker, link, SUFFIX_HTTP_PUBLIC);
    if (link_public(maker, link, SUFFIX_TRANSPORT_PUBLIC) == NULL) {
        maker_warn(maker, "spec.monitoring: Elasticsearch %s/%s does not exist, or has security off", link->namespace,
                   link->name);
        return (struct receiver){0};
    }
    const char *url =
        arena_printf(&maker->arena, "%s://%s:%d", certs != NULL ? "https" : "http", link->host, PORT_HTTP);
    json_t *output =
        json_pack("{s[s] ss so}", "hosts", url, "username", user->name, "password", literal(user->password));
    /* The receiver may serve a certificate of its owner's, which does not name the Service. */
    if (certs != NULL)
        json_object_set_new(output, "ssl.verification_mode", json_string("certificate"));
    return (struct receiver){output,
                             text_or(maker_decode(maker, certs, KEY_TRUSTED), maker_decode(maker, certs, KEY_CERT))};
}

static int credential(struct maker *maker, const struct link *link, const struct user *user)
{
    const char *old_hash = maker_decode(maker, maker_named(maker, link->namespace, link->credential), "passwordHash");
    const char *hash = password_hash(maker, old_hash, user);
    if (hash == NULL)
        return -1;
    json_t *data = maker_add_credential(maker, link, "user");
    render_object_set_encoded(data, "name", user->name);
    render_object_set_encoded(data, "passwordHash", hash);
    render_object_set_encoded(data, "userRoles", "remote_monitoring_agent,eck_stack_mon_user_role");
    return 0;
}

/* Takes the config and the receiver's output over. */
static void write_config(struct maker *maker, json_t *data, const char *beat, json_t *config, struct receiver receiver)
{
    struct arena *arena = &maker->arena;
    if (!text_is_empty(receiver.ca)) {
        render_object_set_encoded(data, arena_printf(arena, "%s.crt", beat), receiver.ca);
        json_object_set_new(receiver.output, "ssl.certificate_authorities",
                            json_pack("[o]", json_sprintf(MOUNTS "/monitoring/%s.crt", beat)));
    }
    json_object_set_new(config, "output.elasticsearch", receiver.output);
    struct buf text = {0};
    yaml_write(&text, config);
    render_object_set_encoded(data, arena_printf(arena, "%s.yml", beat), buf_move_to(&text, arena));
    json_decref(config);
}

/* Each Beat has half of the Secret. */
static bool fits(struct maker *maker, const struct link *link, const struct receiver *receiver)
{
    size_t bytes = strlen(text_or(receiver->ca, "")) + json_dumpb(receiver->output, NULL, 0, JSON_COMPACT);
    if (bytes > RECEIVER_BYTES_MAX)
        maker_warn(maker,
                   "spec.monitoring: %s %s has more than %d KiB of certificates and settings, so what was last read "
                   "from it stays in effect",
                   link->secret != NULL ? "Secret" : "Elasticsearch", text_or(link->secret, link->name),
                   RECEIVER_BYTES_MAX >> 10);
    return bytes <= RECEIVER_BYTES_MAX;
}

static bool warn_if_host_is_unread(struct maker *maker, const struct link *link)
{
    static const char *const suffixes[] = {SUFFIX_HTTP_PUBLIC, SUFFIX_TRANSPORT_PUBLIC};
    for (size_t i = 0; i < COUNT_OF(suffixes) && link->name != NULL; i++) {
        const struct reference public = {link->namespace, name_of(&maker->arena, link->name, suffixes[i]),
                                         .config_map = false};
        if (json_is_null(json_object_get(maker->in->named, reference_key(&maker->arena, &public)))) {
            maker_warn(maker,
                       "spec.monitoring: Secret %s/%s is too large, so what was last read from it stays in effect",
                       public.namespace, public.name);
            return true;
        }
    }
    return false;
}

/* Returns false if the Beat has no config yet. */
static bool keep_config(struct maker *maker, json_t *data, const char *beat)
{
    const json_t *stored = json_object_get(maker->in->existing, maker_name(maker, SUFFIX_MONITORING));
    const char *ca = CONCAT(&maker->arena, beat, ".crt");
    const char *config = CONCAT(&maker->arena, beat, ".yml");
    json_object_set_new(data, ca, json_copy(json_object_get(stored, ca)));
    return json_object_set_new(data, config, json_copy(json_object_get(stored, config))) == 0;
}

int monitoring_make(struct maker *maker)
{
    const struct spec *spec = maker->in->spec;
    const struct link *links = spec->monitors;
    const char *secret = maker_name(maker, SUFFIX_MONITORING);
    json_t *data = maker_add(maker, secret, NULL);
    struct user user = {.name = arena_printf(&maker->arena, "%s.%s.monitoring", spec->namespace, spec->name)};
    int result = password_settle(maker, secret, data, NULL, &user);

    for (enum monitor monitor = 0; monitor < MONITOR_COUNT && result == 0; monitor++) {
        const struct link *link = &links[monitor];
        /* A reference that lacks consent has a warning of its own. */
        if (!link_is_set(link) || link->refused)
            continue;
        const char *beat = monitor == MONITOR_METRICS ? METRICS_CONTAINER : LOGS_CONTAINER;
        if (warn_if_host_is_unread(maker, link)) {
            maker->out.report.linked[monitor] = keep_config(maker, data, beat);
            continue;
        }
        struct receiver receiver = link->secret != NULL ? outside(maker, link->secret) : inside(maker, link, &user);
        if (maker_is_unread(maker, link->secret) || (receiver.output != NULL && !fits(maker, link, &receiver))) {
            json_decref(receiver.output);
            maker->out.report.linked[monitor] = keep_config(maker, data, beat);
            continue;
        }
        if (receiver.output == NULL)
            continue;
        maker->out.report.linked[monitor] = true;
        bool granted = monitor > 0 && text_equal(link->credential, links[0].credential) &&
                       text_equal(link->namespace, links[0].namespace);
        if (link->name != NULL && !granted)
            result = credential(maker, link, &user);
        write_config(maker, data, beat, monitor == MONITOR_METRICS ? metrics_input(maker) : logs_input(), receiver);
    }
    return result;
}
