/* The containers that secure settings and monitoring add to a pod. One of the same name in the user's template is
 * completed, not replaced. */
#include "operator/render/draft.h"
#include "operator/render/follow.h"
#include "operator/render/merge.h"
#include "operator/render/object.h"
#include "operator/render/scripts.h"

/* Requests equal limits, so that a pod of class Guaranteed stays one. */
static json_t *sidecar(struct draft *draft, const char *name, const char *image, json_t *command, const char *memory)
{
    json_t *containers = json_object_get(draft->body, "containers");
    if (json_find(containers, "name", name) == NULL)
        json_array_append_new(containers, json_pack("{ss}", "name", name));
    json_t *container = json_find(containers, "name", name);
    merge_default(container, "image", json_string(image));
    merge_default(container, "command", command);
    merge_default(container, "resources",
                  json_pack("{s{ss ss} s{ss ss}}", "requests", "cpu", "100m", "memory", memory, "limits", "cpu", "100m",
                            "memory", memory));
    return container;
}

/* Copies the engine container's variables with these names. `wanted` ends with NULL. */
static void share_env(const struct draft *draft, json_t *container, const char *const *wanted)
{
    json_t *items = json_array();
    for (; *wanted != NULL; wanted++)
        json_array_append(items, json_find(json_object_get(draft->engine, "env"), "name", *wanted));
    merge_items(merge_list(container, "env"), items, NULL);
    json_decref(items);
}
#define SHARE_ENV(draft, container, ...) share_env(draft, container, (const char *const[]){__VA_ARGS__, NULL})

static void mount(json_t *container, const char *name, const char *path)
{
    follow_add_mount(container, mount_new(name, path));
}

static bool share_directory(struct draft *draft, json_t *container, const char *path)
{
    return follow_directory(draft, container, path, path);
}

/* Takes the volume over. */
static void add_volume(struct draft *draft, json_t *volume)
{
    json_t *volumes = json_pack("[o]", volume);
    merge_items(json_object_get(draft->body, "volumes"), volumes, NULL);
    merge_sort_by_name(json_object_get(draft->body, "volumes"));
    json_decref(volumes);
}

static void add_secret_volume(struct draft *draft, const char *name, const char *suffix)
{
    add_volume(draft, json_pack("{ss s{ss}}", "name", name, "secret", "secretName",
                                name_of(&draft->arena, draft->spec->name, suffix)));
}

static json_t *keystore_command(const struct draft *draft, const char *mode)
{
    return json_pack("[sssss]", "bash", SCRIPTS SCRIPT_KEYSTORE, mode, draft->layout.home, draft->layout.keystore_tool);
}

static void add_keystore(struct draft *draft)
{
    static const char volume[] = "elastic-internal-secure-settings";
    add_secret_volume(draft, volume, SUFFIX_KEYSTORE);

    json_t *inits = merge_list(draft->body, "initContainers");
    if (json_find(inits, "name", KEYSTORE_CONTAINER) == NULL)
        json_array_insert_new(inits, 0, json_pack("{ss}", "name", KEYSTORE_CONTAINER));
    json_t *fill = json_find(inits, "name", KEYSTORE_CONTAINER);
    merge_default(fill, "command", keystore_command(draft, "fill"));
    mount(fill, volume, MOUNTS "/secure-settings");

    json_t *follow = sidecar(draft, RELOAD_CONTAINER, json_text_of(draft->engine, "image"),
                             keystore_command(draft, "follow"), "196Mi");
    merge_default(follow, "imagePullPolicy", json_deep_copy(json_object_get(draft->engine, "imagePullPolicy")));
    mount(follow, volume, MOUNTS "/secure-settings");
    share_directory(draft, follow, draft_path(draft, "config"));
    share_directory(draft, follow, MOUNTS "/scripts");
    if (draft->spec->security) {
        share_directory(draft, follow, PROBE_USER_MOUNT);
        share_directory(draft, follow, draft_path(draft, "config/" DIRECTORY_TRANSPORT_CERTS));
    }
    if (!share_directory(draft, follow, "/tmp"))
        mount(follow, "tmp-volume", "/tmp");
    SHARE_ENV(draft, follow, "POD_IP", "PROBE_USERNAME", "PROBE_PASSWORD_PATH", "PROBE_CERTIFICATE_PATH",
              "READINESS_PROBE_PROTOCOL");
}

static void add_beat(struct draft *draft, const char *name)
{
    static const char volume[] = "elastic-internal-monitoring";
    const struct spec *spec = draft->spec;
    const char *scratch = arena_printf(&draft->arena, "%s-data", name);
    add_secret_volume(draft, volume, SUFFIX_MONITORING);
    add_volume(draft, json_pack("{ss s{}}", "name", scratch, "emptyDir"));

    const char *image = site_image(&draft->arena, &spec->site, ELASTIC_REGISTRY, "beats", name, spec->version_text);
    json_t *beat = sidecar(draft, name, image, json_pack("[sss]", "bash", SCRIPTS SCRIPT_BEAT, name), "300Mi");
    mount(beat, volume, MOUNTS "/monitoring");
    mount(beat, scratch, "/tmp");
    share_directory(draft, beat, MOUNTS "/scripts");
    const char *logs = draft_path(draft, "logs");
    if (!text_equal(name, LOGS_CONTAINER))
        share_directory(draft, beat, logs);
    else if (!follow_directory(draft, beat, follow_logs_directory(draft), logs))
        mount(beat, "elasticsearch-logs", logs);
    if (spec->client_certificates)
        share_directory(draft, beat, draft_path(draft, "config/" DIRECTORY_TRANSPORT_CERTS));
    SHARE_ENV(draft, beat, "POD_IP", "POD_NAME", "NODE_NAME", "NAMESPACE", "READINESS_PROBE_PROTOCOL");
}

void sidecars_add(struct draft *draft)
{
    if (draft->spec->secure_settings)
        add_keystore(draft);
    if (link_is_set(&draft->spec->monitors[MONITOR_METRICS]))
        add_beat(draft, METRICS_CONTAINER);
    if (link_is_set(&draft->spec->monitors[MONITOR_LOGS]))
        add_beat(draft, LOGS_CONTAINER);
}
