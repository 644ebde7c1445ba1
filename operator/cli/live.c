#include "operator/cli/live.h"
#include "operator/reconcile/state/revisions.h"

#include "crd/names.h"
#include "esclient/placement.h"
#include "esclient/replies.h"
#include "esclient/requests.h"
#include "operator/kube/object_read.h"
#include "operator/reconcile/read/disks.h"
#include "operator/reconcile/tasks/adoption.h"
#include "operator/render/draft.h"
#include "operator/render/scripts.h"

#include <string.h>

enum { PODS_TRIED_MAX = 2 };

static int put(struct live *live, enum kind kind, const json_t *json, struct error *err)
{
    struct resource_state *state = &live->resource;
    const char *text = json_print(&live->arena, json);
    struct object *object = object_read(kind, (struct span){text, strlen(text)}, err);
    if (object == NULL)
        return -1;
    if (kind != KIND_RESOURCE && !object->labelled && state->spec->valid && state->spec->handover.opted_in)
        live->left_alone = text_or(adoption_preview(&live->arena, state, object, json), live->left_alone);
    cache_put(&state->cache, object);
    return 0;
}

int live_read(struct live *live, struct client *client, const json_t *resource, struct error *err)
{
    const enum kind kinds[] = {KIND_SET, KIND_DEPLOYMENT, KIND_POD, KIND_CLAIM, KIND_CONFIGMAP};
    static const struct operator_options options = {.site.unknown = true};
    *live = (struct live){0};
    struct resource_state *state = &live->resource;
    resource_init(state, &options, text_or(json_text_at(resource, "metadata.namespace"), ""),
                  text_or(json_text_at(resource, "metadata.name"), ""));

    if (put(live, KIND_RESOURCE, resource, err) != 0)
        return -1;
    if (resource_refresh(state, err) != 0) {
        if (state->spec == NULL)
            return error_wrap(err, "Elasticsearch %s", state->key);
        live->left_alone = arena_string(&live->arena, err->message);
    }
    if (state->spec->unmanaged)
        live->left_alone = LEFT_UNMANAGED;

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        json_t *items = live->objects[kinds[i]] = client_list(client, kinds[i], state->namespace, state->name, err);
        if (items == NULL)
            return -1;
        for (size_t at = 0; at < json_array_size(items); at++) {
            if (put(live, kinds[i], json_array_get(items, at), err) != 0)
                return -1;
        }
    }
    revisions_keep_in_use(state);
    const struct view_inputs clocks = {.wall_ms = io_wall_ms(client->io), .monotonic_ms = io_now_ms(client->io)};
    live->view = view_build(&live->arena, state, &clocks, NULL);
    return 0;
}

/* The engine answers in one line. */
static struct http_reply next_reply(char **rest)
{
    const char *line = text_or(strsep(rest, "\n"), "");
    return (struct http_reply){.status = 200, .body = line, .body_bytes = strlen(line)};
}

/* Returns the replies, one on each line, or NULL. */
static char *get_paths(struct live *live, struct client *client, const char *pod, const char *const *paths, int count,
                       struct error *err)
{
    static const char script[] = "source " SCRIPTS SCRIPT_ASK_ENGINE " || exit\n"
                                 "for path; do ask_engine \"$path\" --max-time 25 || exit; echo; done";
    const char *const start[] = {"bash", "-c", script, "drover"};
    const char **command = ARENA_ARRAY(&live->arena, const char *, COUNT_OF(start) + (size_t)count + 1);
    memcpy(command, start, sizeof(start));
    memcpy(command + COUNT_OF(start), paths, sizeof(*paths) * (size_t)count);
    return client_exec(client, &live->arena, live->resource.namespace, pod, command, err);
}

static int ask_pod(struct live *live, struct client *client, const struct pod *pod, struct error *err)
{
    struct arena *arena = &live->arena;
    const struct dialect dialect = {live->view.journal.distribution, pod->version};
    const char *const paths[] = {es_get_health(arena, dialect).path, es_get_settings(arena, dialect).path,
                                 es_get_state(arena, dialect, true).path};
    char *rest = get_paths(live, client, pod->name, paths, COUNT_OF(paths), err);
    if (rest == NULL)
        return -1;
    struct engine engine = live->view.engine;
    engine.zen1 = version_is_zen1(dialect.distribution, dialect.version);
    struct http_reply health = next_reply(&rest);
    struct http_reply settings = next_reply(&rest);
    struct http_reply state = next_reply(&rest);
    if (es_read_health(&health, &engine, err) != 0 || es_read_settings(arena, &settings, &engine, err) != 0 ||
        es_read_state(arena, &state, true, &engine, err) != 0)
        return -1;
    engine.asked = DEPTH_SHARDS;
    engine.answered = true;
    live->view.engine = engine;
    return 0;
}

void live_ask_engine(struct live *live, struct client *client)
{
    struct error err;
    int tried = 0;
    live->unasked = "no pod that could be asked is Ready";
    EACH (item, live->view.pods) {
        const struct pod *pod = *item;
        if (!pod->ready || pod->terminating || pod->revision == 0 || tried++ >= PODS_TRIED_MAX)
            continue;
        if (ask_pod(live, client, pod, &err) == 0) {
            live->asked = pod->name;
            live->unasked = NULL;
            return;
        }
        live->unasked = client->status == HTTP_FORBIDDEN
                            ? "you lack the right to pods/exec"
                            : arena_printf(&live->arena, "asking %s: %s", pod->name, err.message);
    }
}

void live_ask_disks(struct live *live, struct client *client, bool for_forecast)
{
    struct error ignored;
    const char *const paths[] = {es_get_disks().path, es_get_watermark().path, ES_PLACEMENT_PATHS[PLACEMENT_SIZES],
                                 ES_PLACEMENT_PATHS[PLACEMENT_FILTERS], ES_PLACEMENT_PATHS[PLACEMENT_ATTRIBUTES]};
    char *rest = live->asked != NULL
                     ? get_paths(live, client, live->asked, paths, for_forecast ? COUNT_OF(paths) : 1, &ignored)
                     : NULL;
    struct http_reply replies[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        replies[i] = next_reply(&rest);
    node_disk_list disks = {0};
    if (es_read_disks(&live->arena, &replies[0], &disks, &ignored) != 0)
        return;
    disks_assign(&live->resource, &disks);
    if (for_forecast && es_read_watermark(&replies[1], &live->view.low_watermark, &ignored) == 0)
        es_read_placement(&live->arena, &replies[2], &live->view.engine, &ignored);
}

/* Without its CRD the group of the API is missing too, which tells that from a missing object. */
void live_read_scales(struct live *live, struct client *client)
{
    const struct spec *spec = live->view.spec;
    for (int i = 0; spec->valid && i < spec->groups.count; i++) {
        struct error ignored;
        const struct group *group = &spec->groups.items[i];
        if (!group_scales(group))
            continue;
        json_t *scale = client_get(client, KIND_SCALE, spec->namespace,
                                   name_of_set(&live->arena, spec->name, group->name), &ignored);
        if (scale == NULL)
            json_decref(client_call(client, kube_get("/apis/" SCALE_API_VERSION), &ignored));
        *LIST_ADD(&live->arena, live->view.scales) = (struct node_set_scale){
            group->name, scale != NULL, (int)(json_int_at(scale, "spec.replicas", 0) % INT32_MAX),
            client->status == HTTP_NOT_FOUND ? SCALE_LACKS_CRD : NULL};
        json_decref(scale);
    }
}

void live_free(struct live *live)
{
    resource_free(&live->resource);
    arena_free(&live->arena);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        json_decref(live->objects[kind]);
    *live = (struct live){0};
}
