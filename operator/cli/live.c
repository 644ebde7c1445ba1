#include "operator/cli/live.h"

#include "crd/names.h"
#include "esclient/replies.h"
#include "operator/render/draft.h"
#include "operator/render/scripts.h"

#include <string.h>

enum { PODS_TRIED_MAX = 2 };

static int put(struct live *live, enum kind kind, const json_t *json, struct error *err)
{
    struct cluster *cluster = live->cluster;
    const char *text = json_print(&cluster->pass.arena, json);
    struct object *object = object_read(kind, (struct span){text, strlen(text)}, err);
    if (object == NULL)
        return -1;
    if (kind != KIND_RESOURCE && !object->labelled && cluster->spec->valid && cluster->spec->handover.opted_in)
        live->left_alone = text_or(adopt_in_advance(cluster, object, json), live->left_alone);
    cache_put(&cluster->cache, object);
    return 0;
}

int live_read(struct live *live, struct client *client, const json_t *resource, struct error *err)
{
    const enum kind kinds[] = {KIND_SET, KIND_DEPLOYMENT, KIND_POD, KIND_CLAIM, KIND_CONFIGMAP};
    *live = (struct live){.drover = {.io = client->io, .options.site.unknown = true}};
    struct cluster *cluster = cluster_new(&live->drover, text_or(json_text_at(resource, "metadata.namespace"), ""),
                                          text_or(json_text_at(resource, "metadata.name"), ""));
    live->cluster = cluster;
    if (put(live, KIND_RESOURCE, resource, err) != 0)
        return -1;
    if (view_refresh(cluster, err) != 0) {
        if (cluster->spec == NULL)
            return error_wrap(err, "Elasticsearch %s", cluster->key);
        live->left_alone = arena_string(&cluster->pass.arena, err->message);
    }
    if (cluster->spec->unmanaged)
        live->left_alone = LEFT_UNMANAGED;

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        json_t *items = live->objects[kinds[i]] = client_list(client, kinds[i], cluster->namespace, cluster->name, err);
        if (items == NULL)
            return -1;
        for (size_t at = 0; at < json_array_size(items); at++) {
            if (put(live, kinds[i], json_array_get(items, at), err) != 0)
                return -1;
        }
    }
    live->view = view_build(cluster);
    return 0;
}

/* The engine answers in one line. */
static struct http_reply next_reply(char **rest)
{
    const char *line = text_or(strsep(rest, "\n"), "");
    return (struct http_reply){.status = 200, .body = line, .body_bytes = strlen(line)};
}

static int ask_pod(struct live *live, struct client *client, const struct pod *pod, struct error *err)
{
    static const char script[] = "source " SCRIPTS SCRIPT_ASK_ENGINE " || exit\n"
                                 "for path; do ask_engine \"$path\" --max-time 25 || exit; echo; done";
    struct arena *arena = &live->cluster->pass.arena;
    const struct dialect dialect = {live->view.journal.distribution, pod->version};
    const char *const command[] = {"bash",
                                   "-c",
                                   script,
                                   "drover",
                                   es_get_health(arena, dialect).path,
                                   es_get_settings(arena, dialect).path,
                                   es_get_state(arena, dialect, true).path,
                                   NULL};
    char *rest = client_exec(client, arena, live->cluster->namespace, pod->name, command, err);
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
            live->unasked = NULL;
            return;
        }
        live->unasked = client->status == HTTP_FORBIDDEN
                            ? "you lack the right to pods/exec"
                            : arena_printf(&live->cluster->pass.arena, "asking %s: %s", pod->name, err.message);
    }
}

void live_free(struct live *live)
{
    if (live->cluster != NULL)
        cluster_free(live->cluster);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        json_decref(live->objects[kind]);
    *live = (struct live){0};
}
