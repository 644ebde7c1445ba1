#include "operator/reconcile/state/revisions.h"

#include "crd/names.h"
#include "operator/pki/keystore.h"
#include "operator/render/object.h"

enum spelling { SPELLING_CANONICAL, SPELLING_LITERAL, SPELLING_RECORDED, SPELLING_COUNT };
enum use { USE_NONE, USE_POD, USE_SET };

/* Returns the ConfigMap's data, which the caller releases with json_decref(). */
static json_t *read_record(const struct resource_state *resource)
{
    struct arena arena = {.tight = true};
    const struct object *map =
        cache_find(&resource->cache, KIND_CONFIGMAP, name_of(&arena, resource->name, SUFFIX_REVISIONS));
    arena_free(&arena);
    return map != NULL ? json_reparse(map->content) : NULL;
}

/* A stored format. The key is the group's name and its canonical hash, and the value is the hash that stands for it. */
static const char *key_of(struct arena *arena, const struct group *group)
{
    return CONCAT(arena, group->name, ".", hash_format(group->canonical_revision).text);
}

static uint64_t spelt(struct arena *arena, const struct group *group, enum spelling spelling, const json_t *record)
{
    if (spelling == SPELLING_LITERAL)
        return group->literal_revision;
    uint64_t recorded = spelling == SPELLING_RECORDED ? hash_parse(json_text_of(record, key_of(arena, group))) : 0;
    return recorded != 0 ? recorded : group->canonical_revision;
}

static bool is_of_group(const struct object *set, const struct group *group)
{
    return set != NULL && text_equal(set->set.group, group->name);
}

static enum use use_of(struct arena *arena, const struct resource_state *resource, const struct group *group)
{
    const struct cache *cache = &resource->cache;
    const enum kind kinds[] = {KIND_SET, KIND_DEPLOYMENT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        EACH_CACHED (set, cache, kinds[i]) {
            if (set->set.revision == group->revision && is_of_group(set, group))
                return USE_SET;
        }
    }
    const char *first_set = name_of_set(arena, resource->name, group->name);
    EACH_CACHED (pod, cache, KIND_POD) {
        if (pod->pod.revision != group->revision)
            continue;
        /* Pods outlive a StatefulSet that is being made again, and its name is the first set's or starts with it. */
        const struct object *set = cache_find_set(cache, pod->pod.set);
        if (set != NULL ? is_of_group(set, group) : text_starts(pod->pod.set, first_set))
            return USE_POD;
    }
    return USE_NONE;
}

static void mix(struct spec *spec, const struct secrets_input *in, const revision_list *in_use)
{
    if (in != NULL)
        keystore_mix(spec, in, in_use);
    else
        spec_mix_secrets(spec, 0);
}

struct choice {
    uint64_t revision;
    enum use use;
};

/* Tries each hash of each group, and keeps the one that its set has, or else one of its pods. */
static void choose(struct arena *arena, struct resource_state *resource, const json_t *record,
                   const struct secrets_input *in, const revision_list *in_use)
{
    struct spec *spec = resource->spec;
    struct choice *choices = ARENA_ARRAY(arena, struct choice, spec->groups.count);
    for (enum spelling spelling = 0; spelling < SPELLING_COUNT; spelling++) {
        EACH (group, spec->groups)
            group->written_revision = spelt(arena, group, spelling, record);
        mix(spec, in, in_use);
        EACH (group, spec->groups) {
            struct choice *choice = &choices[group - spec->groups.items];
            enum use use = choice->use == USE_SET ? USE_NONE : use_of(arena, resource, group);
            if (spelling == SPELLING_CANONICAL || use > choice->use)
                *choice = (struct choice){group->written_revision, use};
        }
    }
    EACH (group, spec->groups)
        group->written_revision = choices[group - spec->groups.items].revision;
}

static void settle(struct resource_state *resource, const struct secrets_input *in, const revision_list *in_use)
{
    struct arena arena = {0};
    json_t *record = read_record(resource);
    bool has_choice = record != NULL;
    EACH (group, resource->spec->groups)
        has_choice |= group->literal_revision != group->canonical_revision ||
                      group->written_revision != group->canonical_revision;
    if (has_choice)
        choose(&arena, resource, record, in, in_use);
    mix(resource->spec, in, in_use);
    json_decref(record);
    arena_free(&arena);
}

void revisions_keep_in_use(struct resource_state *resource)
{
    if (resource->spec->valid && !resource->spec->secure_settings)
        settle(resource, NULL, NULL);
}

void revisions_mix_secrets(struct resource_state *resource, const struct secrets_input *in)
{
    struct arena arena = {0};
    revision_list in_use = {0};
    EACH_CACHED (set, &resource->cache, KIND_SET)
        *LIST_ADD(&arena, in_use) = set->set.revision;
    EACH_CACHED (set, &resource->cache, KIND_DEPLOYMENT)
        *LIST_ADD(&arena, in_use) = set->set.revision;
    EACH_CACHED (pod, &resource->cache, KIND_POD)
        *LIST_ADD(&arena, in_use) = pod->pod.revision;
    settle(resource, in, &in_use);
    arena_free(&arena);
}

json_t *revisions_record(const struct resource_state *resource)
{
    struct arena arena = {0};
    json_t *record = read_record(resource);
    json_t *map = NULL;
    EACH (group, resource->spec->groups) {
        if (group->written_revision == group->canonical_revision ||
            group->written_revision == spelt(&arena, group, SPELLING_RECORDED, record))
            continue;
        if (map == NULL) {
            map =
                render_object_new(resource->spec, "ConfigMap", name_of(&arena, resource->name, SUFFIX_REVISIONS), NULL);
            json_object_update(json_make_path(map, "data"), record);
        }
        json_object_set_new(json_object_get(map, "data"), key_of(&arena, group),
                            json_string(hash_format(group->written_revision).text));
    }
    json_decref(record);
    arena_free(&arena);
    return map;
}
