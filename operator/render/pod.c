#include "operator/render/pod.h"

#include "crd/env.h"
#include "operator/render/config.h"
#include "operator/render/draft.h"
#include "operator/render/follow.h"
#include "operator/render/memory.h"
#include "operator/render/merge.h"
#include "operator/render/object.h"
#include "operator/render/opensearch.h"
#include "operator/render/scripts.h"
#include "operator/render/zones.h"

#include <string.h>

#define PREPARE_CONTAINER "elastic-internal-init-filesystem"

enum {
    GRACE_PERIOD_S = 180,
    ENGINE_USER_ID = 1000,
    ENGINE_GROUP_ID = 1000,
    ELECTION_PATIENCE_S = 12, /* the readiness port closes while no master is known */
    SCRIPT_PROBE_PERIOD_S = 5,
    SCRIPT_PROBE_TIMEOUT_S = 5,
    SCRIPT_PROBE_FAILURES = 3,
};

/* Directories of the image that the pod replaces with a writable copy. All but the first only on demand. */
static const struct {
    const char *directory, *volume;
} copies[] = {
    {"config", "elastic-internal-elasticsearch-config-local"},
    {"bin", "elastic-internal-elasticsearch-bin-local"},
    {"plugins", "elastic-internal-elasticsearch-plugins-local"},
};

static void add_metadata(struct draft *draft, json_t *template)
{
    const struct spec *spec = draft->spec;
    render_object_label(template, spec, &(struct set_name){draft->set, draft->group->name});
    json_t *labels = json_at(template, "metadata.labels");

    json_object_set_new(labels, LABEL_VERSION, json_string(spec->version_text));
    json_object_set_new(labels, LABEL_SCHEME, json_string(render_object_scheme(spec)));
    json_object_set_new(labels, LABEL_CLASS, json_string(class_name(class_of(draft->group->roles))));

    unsigned labelled = roles_labelled(spec->distribution, spec->version);
    for (unsigned role = 1; role < 1U << ROLE_COUNT; role <<= 1) {
        if ((labelled & role) != 0)
            json_object_set_new(labels, CONCAT(&draft->arena, LABEL_ROLE_PREFIX, role_name(role)),
                                json_string((draft->group->roles & role) != 0 ? "true" : "false"));
    }
    render_object_annotate_hash(template, ANNOTATION_REVISION, draft->group->revision);
    if (spec->restart_trigger != NULL)
        json_object_set_new(json_at(template, "metadata.annotations"), ANNOTATION_RESTART_TRIGGER,
                            json_string(spec->restart_trigger));
    json_object_del(json_at(template, "metadata.annotations"), ANNOTATION_EPHEMERAL);
    if (draft->group->ephemeral)
        json_object_set_new(json_at(template, "metadata.annotations"), ANNOTATION_EPHEMERAL, json_string("true"));
    json_object_del(json_at(template, "metadata.annotations"), ANNOTATION_CLIENT_CERTS);
    if (spec->client_certificates)
        json_object_set_new(json_at(template, "metadata.annotations"), ANNOTATION_CLIENT_CERTS, json_string("true"));
    if (json_object_get(json_at(template, "metadata.annotations"), "co.elastic.logs/module") == NULL)
        json_object_set_new(json_at(template, "metadata.annotations"), "co.elastic.logs/module",
                            json_string("elasticsearch"));
}

/* A template written for ECK may tune init containers that these pods do not have. With no command, such an entry
 * would start the engine and never finish. */
static void drop_absent_init_containers(const struct spec *spec, json_t *containers)
{
    const char *const absent[] = {"elastic-internal-suspend", spec->secure_settings ? NULL : KEYSTORE_CONTAINER};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        if (absent[i] != NULL && !merge_has(json_find(containers, "name", absent[i]), "command"))
            merge_remove_named(containers, absent[i]);
    }
}

static bool mounts_plugin_files(const json_t *container)
{
    size_t index;
    json_t *mount;
    json_array_foreach (json_object_get(container, "volumeMounts"), index, mount) {
        const char *name = json_text_of(mount, "name");
        if (text_equal(name, copies[1].volume) || text_equal(name, copies[2].volume) ||
            text_ends(json_text_of(mount, "mountPath"), "/elasticsearch-plugins.yml"))
            return true;
    }
    return false;
}

static bool may_install_plugins(const struct draft *draft)
{
    size_t index;
    json_t *container;
    json_array_foreach (json_object_get(draft->body, "initContainers"), index, container) {
        if (!text_equal(json_text_of(container, "name"), PREPARE_CONTAINER) || merge_has(container, "command"))
            return true;
    }
    json_array_foreach (json_object_get(draft->body, "containers"), index, container) {
        if (mounts_plugin_files(container))
            return true;
    }
    return merge_has(draft->engine, "command") || merge_has(draft->engine, "args") ||
           json_at(draft->engine, "lifecycle.postStart") != NULL;
}

static bool has_data_volume(const struct draft *draft)
{
    EACH (claim, draft->group->claims) {
        if (text_equal(claim->name, DATA_VOLUME))
            return true;
    }
    return draft->group->deployment || json_find(json_object_get(draft->body, "volumes"), "name", DATA_VOLUME) != NULL;
}

static void add_security_volumes(struct draft *draft)
{
    struct arena *arena = &draft->arena;
    const char *cluster = draft->spec->name;
    draft_add_secret(draft, "elastic-internal-http-certificates", draft_path(draft, "config/" DIRECTORY_HTTP_CERTS),
                     name_of(arena, cluster, SUFFIX_HTTP_CERTS));
    draft_add_secret(draft, "elastic-internal-transport-certificates",
                     draft_path(draft, "config/" DIRECTORY_TRANSPORT_CERTS),
                     name_of(arena, draft->set, SUFFIX_TRANSPORT_CERTS));
    draft_add_secret(draft, "elastic-internal-xpack-file-realm", draft->layout.users_directory,
                     name_of(arena, cluster, SUFFIX_FILE_REALM));
    json_t *users = draft_add_secret(draft, "elastic-internal-probe-user", PROBE_USER_MOUNT,
                                     name_of(arena, cluster, SUFFIX_INTERNAL_USERS));
    json_put(users, "items", json_pack("[{ss ss}]", "key", PROBE_USER, "path", PROBE_USER));
}

static void add_volumes(struct draft *draft)
{
    if (draft->group->deployment)
        draft_add_scratch(draft, DATA_VOLUME, draft_path(draft, "data"));
    else if (draft->has_data_volume)
        json_array_append_new(draft->mounts, mount_new(DATA_VOLUME, draft_path(draft, "data")));
    draft_add_scratch(draft, "elasticsearch-logs", draft_path(draft, "logs"));
    draft_add_scratch(draft, "tmp-volume", "/tmp");
    for (size_t i = 0; i < draft->copy_count; i++)
        draft_add_scratch(draft, copies[i].volume, draft_path(draft, copies[i].directory));

    const char *config = name_of_config(&draft->arena, draft->set, draft->group->revision);
    draft_add_secret(draft, "elastic-internal-elasticsearch-config", MOUNTS "/elasticsearch-config", config);
    json_put(draft_add_secret(draft, "elastic-internal-scripts", MOUNTS "/scripts", config), "defaultMode",
             json_integer(0755));
    json_put(draft_add_read_only(draft, "downward-api", MOUNTS "/downward-api", "downwardAPI"), "items",
             json_pack("[{ss s{ss}}{ss s{ss}}]", "path", "labels", "fieldRef", "fieldPath", "metadata.labels", "path",
                       "annotations", "fieldRef", "fieldPath", "metadata.annotations"));
    json_put(draft_add_read_only(draft, "elastic-internal-startup", MOUNTS "/startup", "configMap"), "name",
             json_string(name_of(&draft->arena, draft->spec->name, SUFFIX_STARTUP)));
    if (draft->spec->security)
        add_security_volumes(draft);

    json_t *volumes = merge_list(draft->body, "volumes");
    merge_items(volumes, draft->volumes, NULL);
    merge_sort_by_name(volumes);
}

static void add_engine_env(struct draft *draft)
{
    json_t *ours = json_array();
    env_add_field(ours, "POD_IP", "status.podIP");
    env_add_field(ours, "POD_NAME", "metadata.name");
    env_add_field(ours, "NODE_NAME", "spec.nodeName");
    env_add_field(ours, "NAMESPACE", "metadata.namespace");
    if (draft->spec->zone_key != NULL)
        env_add_field(ours, "ZONE", arena_printf(&draft->arena, "metadata.annotations['%s']", draft->spec->zone_key));
    env_add_value(ours, "HEADLESS_SERVICE_NAME", draft->set);
    if (draft->spec->security) {
        env_add_value(ours, "PROBE_USERNAME", PROBE_USER);
        env_add_value(ours, "PROBE_PASSWORD_PATH", PROBE_USER_MOUNT "/" PROBE_USER);
    }
    env_add_value(ours, "READINESS_PROBE_PROTOCOL", render_object_scheme(draft->spec));
    env_add_value(ours, "NSS_SDB_USE_CACHE", "no");
    if (draft->spec->client_certificates)
        env_add_value(ours, "PROBE_CERTIFICATE_PATH", draft_path(draft, "config/" DIRECTORY_TRANSPORT_CERTS));
    if (link_is_set(&draft->spec->monitors[MONITOR_LOGS]))
        env_add_value(ours, "ES_LOG_STYLE", "file");
    if (draft->spec->distribution == DISTRIBUTION_OPENSEARCH)
        opensearch_add_env(draft->spec, ours);

    json_t *env = merge_list(draft->engine, "env");
    if ((draft->group->roles & ROLE_MASTER) != 0) {
        const struct startup_setting *election = &draft->layout.election;
        merge_remove_named(env, election->variable);
        json_array_append_new(
            ours, json_pack("{ss s{s{ss ss}}}", "name", election->variable, "valueFrom", "configMapKeyRef", "name",
                            name_of(&draft->arena, draft->spec->name, SUFFIX_STARTUP), "key", election->key));
    }
    merge_items(env, ours, NULL);
    json_decref(ours);
}

static json_t *script_probe(int period_s, int failures)
{
    return json_pack("{s{s[ss]} si si si}", "exec", "command", "bash", SCRIPTS SCRIPT_PROBE, "periodSeconds", period_s,
                     "timeoutSeconds", SCRIPT_PROBE_TIMEOUT_S, "failureThreshold", failures);
}

static void add_probes(struct draft *draft)
{
    if (merge_has(draft->engine, "readinessProbe"))
        return;
    if (draft->layout.probes_port) {
        json_put(draft->engine, "readinessProbe",
                 json_pack("{s{si} si si si}", "tcpSocket", "port", config_readiness_port(draft->group),
                           "periodSeconds", 1, "timeoutSeconds", 1, "failureThreshold", ELECTION_PATIENCE_S));
        return;
    }
    /* A script is too dear to run each second for ever. The kubelet probes readiness as soon as the startup probe
     * passes, and that one must never give up: it would kill a node that only waits for its peers. */
    merge_default(draft->engine, "startupProbe", script_probe(1, INT32_MAX));
    json_put(draft->engine, "readinessProbe", script_probe(SCRIPT_PROBE_PERIOD_S, SCRIPT_PROBE_FAILURES));
}

static void complete_engine(struct draft *draft)
{
    json_t *engine = draft->engine;
    if (text_is_empty(json_text_of(engine, "image")))
        json_put(engine, "image", json_string(draft->spec->image));
    memory_add_defaults(draft->spec, engine);

    json_t *ports = json_pack("[{ss si}{ss si}]", "name", render_object_scheme(draft->spec), "containerPort", PORT_HTTP,
                              "name", "transport", "containerPort", PORT_TRANSPORT);
    if (draft->spec->remote_server)
        json_array_append_new(ports, json_pack("{ss si}", "name", "rcs", "containerPort", PORT_REMOTE));
    merge_items(merge_list(engine, "ports"), ports, "containerPort");
    merge_sort_by_name(json_object_get(engine, "ports"));
    json_decref(ports);

    merge_items(merge_list(engine, "volumeMounts"), draft->mounts, "mountPath");
    merge_sort_by_name(json_object_get(engine, "volumeMounts"));
    add_engine_env(draft);
    add_probes(draft);
    merge_default(json_make_path(engine, "lifecycle"), "preStop",
                  json_pack("{s{s[ss]}}", "exec", "command", "bash", SCRIPTS SCRIPT_PRE_STOP));
}

/* Inherited resources cost nothing, since a pod reserves the larger of its init and main containers' requests.
 * But one with a restartPolicy is a sidecar, whose requests are added. */
static void inherit(const struct draft *draft, json_t *container, const json_t *mounts)
{
    if (text_is_empty(json_text_of(container, "image"))) {
        json_put(container, "image", json_incref(json_object_get(draft->engine, "image")));
        merge_default(container, "imagePullPolicy", json_deep_copy(json_object_get(draft->engine, "imagePullPolicy")));
    }
    const json_t *resources = json_object_get(container, "resources");
    if (!merge_has(resources, "requests") && !merge_has(resources, "limits") && !merge_has(container, "restartPolicy"))
        json_put(container, "resources", json_incref(json_object_get(draft->engine, "resources")));
    merge_items(merge_list(container, "env"), json_object_get(draft->engine, "env"), NULL);
    merge_items(merge_list(container, "volumeMounts"), mounts, "mountPath");
    merge_sort_by_name(json_object_get(container, "volumeMounts"));
}

static bool hides_image_files(const struct draft *draft, const char *path)
{
    size_t home_bytes = strlen(draft->layout.home);
    if (!text_starts(path, draft->layout.home) || path[home_bytes] != '/')
        return false;
    path += home_bytes + 1;
    for (size_t i = 0; i < COUNT_OF(copies); i++) {
        const char *directory = copies[i].directory;
        if (text_starts(path, directory) && (path[strlen(directory)] == '\0' || path[strlen(directory)] == '/'))
            return true;
    }
    return false;
}

/* An emptyDir of the user's in place of the config directory is filled like Drover's. Any other volume there has the
 * user's own files, and is left alone. */
static void follow_engine_volumes(struct draft *draft, json_t *prepare)
{
    const char *inside;
    const char *config = draft_path(draft, "config");
    const json_t *mount = follow_find(draft, config, &inside);
    const json_t *volume = json_find(json_object_get(draft->body, "volumes"), "name", json_text_of(mount, "name"));
    if (*inside == '\0' && !json_true_at(mount, "readOnly") &&
        (json_object_size(volume) == 1 || merge_has(volume, "emptyDir")))
        follow_directory(draft, prepare, config, MOUNTS "/elasticsearch-config-local");

    /* The kubelet creates a subPath for the log shipper as root, and this container gives it to the engine's user. */
    if (!link_is_set(&draft->spec->monitors[MONITOR_LOGS]) || draft->layout.starts_unrooted)
        return;
    const char *logs = follow_logs_directory(draft);
    if (follow_find(draft, logs, &inside) != NULL && *inside != '\0')
        follow_directory(draft, prepare, logs, MOUNTS "/logs");
}

/* The container that makes the copies sees the image's own directories, and the copies beside them. */
static json_t *prepare_mounts(struct draft *draft)
{
    json_t *own = json_object();
    json_t *mounts = merge_list(own, "volumeMounts");
    follow_engine_volumes(draft, own);
    for (size_t i = 0; i < draft->copy_count; i++) {
        const char *path = arena_printf(&draft->arena, MOUNTS "/elasticsearch-%s-local", copies[i].directory);
        follow_add_mount(own, mount_new(copies[i].volume, path));
    }
    size_t index;
    json_t *mount;
    json_array_foreach (json_object_get(draft->engine, "volumeMounts"), index, mount) {
        if (!hides_image_files(draft, json_text_of(mount, "mountPath")))
            json_array_append(mounts, mount);
    }
    json_incref(mounts);
    json_decref(own);
    return mounts;
}

static void complete_init_containers(struct draft *draft)
{
    json_t *containers = merge_list(draft->body, "initContainers");
    json_t *prepare = json_incref(json_find(containers, "name", PREPARE_CONTAINER));
    if (prepare == NULL)
        prepare = json_pack("{ss}", "name", PREPARE_CONTAINER);
    merge_remove_named(containers, PREPARE_CONTAINER);

    size_t index;
    json_t *container;
    json_array_foreach (containers, index, container)
        inherit(draft, container, json_object_get(draft->engine, "volumeMounts"));

    merge_default(
        prepare, "command",
        json_pack("[ssss]", "bash", SCRIPTS SCRIPT_PREPARE, draft->layout.home, draft->layout.jvm_property_prefix));
    json_t *mounts = prepare_mounts(draft);
    inherit(draft, prepare, mounts);
    json_decref(mounts);
    json_array_insert_new(containers, 0, prepare);
}

static json_t *container_security(const struct draft *draft)
{
    /* Without the data volume, the engine may be writing to the container's own file system. */
    json_t *context = json_pack("{sb sb sb}", "privileged", false, "allowPrivilegeEscalation", false,
                                "readOnlyRootFilesystem", draft->has_data_volume);
    if (draft->layout.starts_unrooted)
        json_put(context, "capabilities.drop", json_pack("[s]", "ALL"));
    if (draft->layout.has_numeric_user)
        json_put(context, "runAsNonRoot", json_true());
    return context;
}

static void finish_containers(const struct draft *draft, const char *key)
{
    size_t index;
    json_t *container;
    json_array_foreach (json_object_get(draft->body, key), index, container) {
        merge_default(container, "securityContext", container_security(draft));
        merge_port_protocols(json_object_get(container, "ports"));
    }
}

static json_t *away_from(json_t *labels)
{
    return json_pack("{si s{ss s{so}}}", "weight", 100, "podAffinityTerm", "topologyKey", "kubernetes.io/hostname",
                     "labelSelector", "matchLabels", labels);
}

/* OpenSearch's security index wants a copy on every data node, and awareness gives no host more than its even share of
 * the copies. So there the data pods are also spread among themselves, wherever the other pods are. */
static json_t *spread_over_hosts(const struct spec *spec, const struct group *group)
{
    json_t *terms = json_pack("[o]", away_from(json_pack("{ss}", LABEL_CLUSTER, spec->name)));
    if (spec->distribution == DISTRIBUTION_OPENSEARCH && class_of(group->roles) == CLASS_DATA)
        json_array_append_new(
            terms, away_from(json_pack("{ss ss}", LABEL_CLUSTER, spec->name, LABEL_CLASS, class_name(CLASS_DATA))));
    return json_pack("{s{so}}", "podAntiAffinity", "preferredDuringSchedulingIgnoredDuringExecution", terms);
}

static json_t *pod_security(const struct draft *draft)
{
    json_t *context = json_pack("{si s{ss}}", "fsGroup", ENGINE_GROUP_ID, "seccompProfile", "type", "RuntimeDefault");
    if (draft->layout.refuses_root)
        json_put(context, "runAsUser", json_integer(ENGINE_USER_ID));
    return context;
}

static void add_pod_defaults(const struct draft *draft)
{
    merge_default(draft->body, "automountServiceAccountToken", json_false());
    merge_default(draft->body, "terminationGracePeriodSeconds", json_integer(GRACE_PERIOD_S));
    merge_default(draft->body, "affinity", spread_over_hosts(draft->spec, draft->group));
    /* On its host's network a pod would get the host's resolver, which does not know the discovery Service. */
    if (json_true_at(draft->body, "hostNetwork"))
        merge_default(draft->body, "dnsPolicy", json_string("ClusterFirstWithHostNet"));
    /* Only user 1000 can enter the home directory in OpenSearch's own image, so the platform cannot choose another. */
    bool needs_user_1000 =
        draft->layout.refuses_root && strstr(json_text_of(draft->engine, "image"), "opensearchproject/") != NULL;
    if (needs_user_1000 || (draft->layout.starts_unrooted && !draft->spec->site.no_pod_security))
        merge_default(draft->body, "securityContext", pod_security(draft));
}

static void merge_repeated_variables(const json_t *body, const char *key)
{
    size_t index;
    json_t *container;
    json_array_foreach (json_object_get(body, key), index, container)
        env_merge_repeats(json_object_get(container, "env"));
}

static json_t *find_or_add_engine(json_t *body)
{
    json_t *containers = merge_list(body, "containers");
    if (json_find(containers, "name", ENGINE_CONTAINER) == NULL)
        json_array_insert_new(containers, 0, json_pack("{ss}", "name", ENGINE_CONTAINER));
    return json_find(containers, "name", ENGINE_CONTAINER);
}

json_t *pod_template(const struct spec *spec, const struct group *group, const char *set)
{
    json_t *template = json_reparse(group->pod_template);
    struct draft draft = {
        .spec = spec,
        .group = group,
        .set = set,
        .layout = engine_layout_of(spec),
        .volumes = json_array(),
        .mounts = json_array(),
    };
    add_metadata(&draft, template);
    draft.body = json_make_path(template, "spec");
    draft.engine = find_or_add_engine(draft.body);
    merge_repeated_variables(draft.body, "initContainers");
    merge_repeated_variables(draft.body, "containers");
    drop_absent_init_containers(spec, json_object_get(draft.body, "initContainers"));
    draft.copy_count = may_install_plugins(&draft) ? COUNT_OF(copies) : 1;
    draft.has_data_volume = has_data_volume(&draft);

    add_volumes(&draft);
    complete_engine(&draft);
    sidecars_add(&draft);
    complete_init_containers(&draft);
    finish_containers(&draft, "initContainers");
    finish_containers(&draft, "containers");
    add_pod_defaults(&draft);
    zones_shape_pod(spec, group, set, template);

    json_decref(draft.mounts);
    json_decref(draft.volumes);
    arena_free(&draft.arena);
    return template;
}
