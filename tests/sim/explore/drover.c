/* Drover, for the search: the production planner, and its steps carried out on the world. Journals and plans are
 * interned, so that a state stays plain bytes. */
#include "tests/sim/explore/explore.h"

#include "crd/names.h"
#include "crd/read.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

/* A step in the model's terms. */
struct action {
    enum step_kind kind;
    int subject;
    struct set_spec spec;
    struct storage storage;
    struct settings settings;
    struct metadata metadata;
    node_mask masters;
    uint8_t life; /* of the pod, claim or node that it was meant for */
    bool running; /* with `unchanged`: the pod's state at the decision */
    bool unchanged, marks_uuid, is_saved_set;
};

struct script {
    uint32_t journal;
    uint8_t desired;
    const char *message;
    int count;
    struct action *actions;
};

struct entry {
    uint64_t hash;
    uint32_t index;
    UT_hash_handle hh;
};

static struct tables {
    struct arena arena;
    struct entry *by_hash;
    LIST(struct journal) journals;
    LIST(struct script) scripts;
    struct spec *specs[SPECS_MAX];
} tables;

void drover_reset(void)
{
    HASH_CLEAR(hh, tables.by_hash);
    arena_free(&tables.arena);
    for (int i = 0; i < SPECS_MAX; i++)
        spec_free(tables.specs[i]);
    tables = (struct tables){0};
    *LIST_ADD(&tables.arena, tables.journals) = (struct journal){0};
    *LIST_ADD(&tables.arena, tables.scripts) = (struct script){0};
}

/* The index stored under a hash, which is `next` if the hash is new. */
static uint32_t intern(uint64_t hash, int next)
{
    struct entry *entry = NULL;
    HASH_FIND(hh, tables.by_hash, &hash, sizeof(hash), entry);
    if (entry == NULL) {
        entry = arena_copy(&tables.arena, &(struct entry){.hash = hash, .index = (uint32_t)next}, sizeof(*entry));
        HASH_ADD(hh, tables.by_hash, hash, sizeof(hash), entry);
    }
    return entry->index;
}

static void keep_text(const char **text)
{
    *text = arena_string(&tables.arena, *text);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct named *)a)->name, ((const struct named *)b)->name);
}

static void keep_named(named_list *list)
{
    list->items = arena_copy(&tables.arena, list->items, sizeof(struct named) * (size_t)list->count);
    EACH (item, *list)
        keep_text(&item->name);
}

/* IDs and UIDs are static. Only names may point into the plan's arena. */
static uint32_t intern_journal(struct journal *journal)
{
    journal->counter = 1;
    /* No write lands late in the search, and every view is current. */
    journal->sent_exclusions = (__typeof__(journal->sent_exclusions)){0};
    journal->wave_by_partition = false;
    journal->wave_deadline_ms = journal->wave_deadline_ms != 0 ? NOW_MS + 1 : 0;
    journal->wave_ended_ms = journal->wave_ended_ms != 0 ? NOW_MS : 0;
    if (journal->members.count > 1)
        qsort(journal->members.items, (size_t)journal->members.count, sizeof(struct named), by_name);
    uint32_t index = intern(journal_hash(journal), tables.journals.count);
    if (index < (uint32_t)tables.journals.count)
        return index;
    struct journal copy = journal_copy(&tables.arena, journal);
    names *lists[] = {&copy.initial_masters, &copy.excluded[0], &copy.excluded[1]};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        EACH (name, *lists[i])
            keep_text(name);
    }
    keep_named(&copy.members);
    keep_named(&copy.wave);
    keep_text(&copy.retiring_master);
    EACH (set, copy.hibernated)
        keep_text(&set->set);
    removal_list *records[] = {&copy.removals, &copy.replacements, &copy.reverted};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        EACH (removal, *records[i]) {
            keep_text(&removal->pod);
            keep_named(&removal->claims);
        }
    }
    *LIST_ADD(&tables.arena, tables.journals) = copy;
    return index;
}

static const struct spec *spec_of(int desired)
{
    if (tables.specs[desired] == NULL) {
        json_t *resource =
            json_reparse(arena_printf(&tables.arena,
                                      "{\"apiVersion\":\"" API_VERSION "\",\"kind\":\"Elasticsearch\","
                                      "\"metadata\":{\"name\":\"" CLUSTER "\",\"annotations\":%s},\"spec\":%s}",
                                      desired_annotations(&tables.arena, &catalog.specs[desired]),
                                      desired_json(&tables.arena, &catalog.specs[desired])));
        tables.specs[desired] = spec_read(resource);
        json_decref(resource);
    }
    return tables.specs[desired];
}

static uint8_t blueprint_for(const struct world *world, const struct step *step)
{
    const struct desired_group *group = desired_group(world_desired(world), step->group->name);
    struct blueprint blueprint = {
        .set = catalog_set(step->name, group->name),
        .revision = step->group->revision,
        .version = world_desired(world)->version,
        .roles = group->roles,
        .mark = group->mark,
        .flaw = group->flaw,
    };
    storage_shapes[group->storage.class] = step->group->storage_shape;
    int index = catalog_blueprint(&blueprint);
    if (catalog.blueprints[index].config == NULL)
        catalog.blueprints[index].config = name_of_config(&catalog.arena, step->name, blueprint.revision);
    return (uint8_t)index;
}

static void translate(const struct world *world, const struct step *step, struct action *action)
{
    action->kind = step->kind;
    action->spec =
        (struct set_spec){NOBODY, (uint8_t)step->first_ordinal, (uint8_t)step->replicas, step->partition != ON_DELETE,
                          (uint8_t)(step->partition != ON_DELETE ? step->partition : 0)};
    if (step->kind == STEP_WRITE_CONFIG || step->kind == STEP_WRITE_SET || step->kind == STEP_SAVE_SET) {
        action->spec.blueprint = blueprint_for(world, step);
        action->storage = desired_group(world_desired(world), step->group->name)->storage;
    }
    switch (step->kind) {
    case STEP_WRITE_STARTUP:
        action->masters = mask_parse(step->startup.initial_masters);
        action->subject = step->startup.minimum_masters;
        break;
    case STEP_SET_MINIMUM_MASTERS:
        action->subject = (int)strtol(text_or(step->text, "0"), NULL, 10);
        break;
    case STEP_SET_PARTITION:
    case STEP_LOWER_PARTITION:
    case STEP_WRITE_SET:
    case STEP_SCALE:
    case STEP_SCALE_DOWN:
    case STEP_SAVE_SET:
    case STEP_ORPHAN_SET:
    case STEP_RESTORE_SET:
    case STEP_DELETE_SET:
        action->subject = catalog_find_set(step->name);
        break;
    case STEP_SET_EXCLUDE:
    case STEP_SET_ALLOCATION:
        action->subject = step->layer;
        action->metadata.excluded = mask_parse(text_or(step->metadata, ""));
        action->metadata.enable = metadata_enable_parse(step->metadata);
        action->settings.excluded = mask_parse(text_or(step->text, ""));
        action->settings.excludes_retired = text_starts(step->text, "retired");
        for (size_t i = 0; i < ENABLE_COUNT; i++)
            action->settings.enable = text_equal(step->text, enable_names[i]) ? (uint8_t)i : action->settings.enable;
        break;
    case STEP_EXCLUDE_VOTER:
        action->metadata.voter = mask_parse(step->name);
        action->subject = step->text != NULL ? step->text[1] - 'a' : catalog_find_node(step->name);
        action->life = step->text != NULL ? (uint8_t)(step->text[2] - 'a') : 0;
        break;
    case STEP_MARK_CLAIM:
    case STEP_RESIZE_CLAIM:
    case STEP_DELETE_CLAIM:
        action->storage.extra = step->bytes > 0 ? (uint8_t)((step->bytes >> 30) - 1) : 0;
        action->subject = catalog_find_node(step->name);
        action->life = world->nodes[action->subject].claim.life;
        action->marks_uuid = step->text != NULL;
        break;
    case STEP_DELETE_POD:
        action->subject = catalog_find_node(step->name);
        action->life = world->nodes[action->subject].pod.life;
        action->unchanged = step->unchanged;
        action->running = step->unchanged && world->nodes[action->subject].pod.phase == POD_RUNNING;
        break;
    case STEP_DELETE_SECRET:
        action->is_saved_set = text_equal(step->name, "saved");
        while (action->is_saved_set ? !world->sets[action->subject].is_saved
                                    : !text_equal(catalog.blueprints[action->subject].config, step->name))
            action->subject++;
        break;
    default:
        break;
    }
}

static uint32_t intern_script(struct arena *arena, const struct world *world, struct plan *plan)
{
    struct script script = {intern_journal(&plan->journal), world->desired, plan->message, 0,
                            ARENA_ARRAY(arena, struct action, plan->steps.count)};
    bool stops = false;
    EACH (step, plan->steps) {
        stops |= step->kind == STEP_DELETE_POD;
        if (step->kind != STEP_NOTICE && step->kind != STEP_WARNING && step->kind != STEP_FLUSH &&
            step->kind != STEP_TRY_TEMPLATE && step->kind != STEP_FENCE_POD && step->kind != STEP_FENCE_CLAIM)
            translate(world, step, &script.actions[script.count++]);
    }
    size_t bytes = sizeof(struct action) * (size_t)script.count;
    uint64_t hash = hash_bytes(hash_text(HASH_START, stops ? plan->message : NULL), script.actions, bytes);
    uint32_t index = intern(hash_number(hash_number(hash, script.journal), script.desired), tables.scripts.count);
    if (index == (uint32_t)tables.scripts.count) {
        script.actions = arena_copy(&tables.arena, script.actions, bytes);
        keep_text(&script.message);
        *LIST_ADD(&tables.arena, tables.scripts) = script;
    }
    return index;
}

void drover_decide(struct state *state, bool long_after, const char **last_word)
{
    static struct arena arena;
    struct plan plan = {0};
    arena_free(&arena);
    do {
        struct view view = view_of(&arena, &state->world, spec_of(state->world.desired), plan.need, long_after);
        view.journal = tables.journals.items[state->journal];
        plan = plan_next(&arena, &view);
    } while (plan.need != DEPTH_NONE);

    *last_word = plan.phase == PHASE_READY ? NULL : plan.message;
    if (plan.phase == PHASE_READY) {
        drover_says_ready(&state->world, &(struct circumstances){0});
        drover_ends_change(&state->world, &(struct circumstances){0});
    }
    if (plan.steps.count > 0) {
        state->plan = intern_script(&arena, &state->world, &plan);
        state->timed_out = long_after;
    }
}

/* NULL if the request fails, which ends the pass. */
static const char *reach_engine(struct world *world, const struct circumstances *when, const struct action *action)
{
    if (world->engine.master == NOBODY)
        return NULL;
    if (action->kind == STEP_EXCLUDE_VOTER) {
        world->engine.metadata[PERSISTENT].voter = action->metadata.voter;
        engine_exclude_voter(world, (struct node_id){(uint8_t)action->subject, action->life});
        return "takes the vote from a master";
    }
    if (action->kind == STEP_SET_MINIMUM_MASTERS) {
        drover_writes_minimum(world, when, action->subject);
        return "writes minimum_master_nodes";
    }
    if (action->kind == STEP_CLEAR_VOTERS) {
        memset(&world->engine.voting_exclusions, 0, sizeof(struct node_list));
        world->engine.metadata[PERSISTENT].voter = 0;
        return "clears the voting exclusions";
    }
    if (action->kind == STEP_SET_EXCLUDE)
        world->engine.metadata[action->subject].excluded = action->metadata.excluded;
    else
        world->engine.metadata[action->subject].enable = action->metadata.enable;
    struct settings settings =
        action->kind == STEP_SET_EXCLUDE ? action->settings : world->engine.settings[action->subject];
    settings.enable =
        (action->kind == STEP_SET_EXCLUDE ? world->engine.settings[action->subject] : action->settings).enable;
    drover_writes_settings(world, when, action->subject, settings);
    return action->kind == STEP_SET_EXCLUDE ? "writes the excludes" : "writes the allocation setting";
}

static const char *reach_node(struct world *world, const struct circumstances *when, const struct action *action)
{
    struct model_node *node = &world->nodes[action->subject];
    if (action->kind == STEP_DELETE_POD) {
        if (node->pod.phase == NO_POD || node->pod.life != action->life ||
            (action->unchanged && (node->pod.phase == POD_RUNNING) != action->running))
            return NULL;
        drover_deletes_pod(world, when, action->subject);
        return "deletes a pod";
    }
    if (!node->claim.exists || node->claim.life != action->life)
        return NULL;
    if (action->kind == STEP_DELETE_CLAIM) {
        drover_deletes_claim(world, when, action->subject);
        return "deletes a claim";
    }
    if (action->kind == STEP_RESIZE_CLAIM)
        return world_resize_claim(world, action->subject, action->storage.extra) == NULL ? "resizes a claim" : NULL;
    node->claim.owner = world->resource_life;
    node->claim.cluster |= action->marks_uuid;
    return "marks a claim";
}

static struct set_spec patched(struct set_spec spec, const struct action *action)
{
    struct set_spec next = action->spec;
    if (action->kind == STEP_SCALE || action->kind == STEP_SCALE_DOWN)
        return (struct set_spec){spec.blueprint, next.first, next.replicas, spec.rolling, spec.partition};
    if (action->kind == STEP_SET_PARTITION || action->kind == STEP_LOWER_PARTITION)
        return (struct set_spec){spec.blueprint, spec.first, spec.replicas, next.rolling, next.partition};
    return next;
}

static const char *reach_set(struct world *world, const struct circumstances *when, const struct action *action)
{
    struct model_set *set = &world->sets[action->subject];
    if (action->kind == STEP_SAVE_SET) {
        set->is_saved = true;
        set->saved = action->spec;
        set->saved_storage = action->storage;
        return "puts a StatefulSet into a Secret";
    }
    if (action->kind == STEP_ORPHAN_SET) {
        drover_orphans_set(world, action->subject);
        return "deletes a StatefulSet and leaves its pods";
    }
    bool restores = action->kind == STEP_RESTORE_SET;
    struct set_spec spec = restores ? set->saved : patched(set->spec, action);
    if (!set->exists)
        drover_creates_set(world, action->subject, spec, restores ? set->saved_storage : action->storage, false);
    drover_writes_set(world, when, action->subject, spec);
    return "writes a StatefulSet";
}

static const char *carry_out(struct state *state, const struct script *script, const struct action *action)
{
    struct world *world = &state->world;
    const struct circumstances when = {
        .overtaken = state->overtaken, .long_masterless = state->timed_out, .status = script->message};
    struct set_spec spec = action->spec;
    switch (action->kind) {
    case STEP_RECORD:
        if (script->desired != world->desired)
            return NULL;
        state->journal = script->journal;
        world->uuid_recorded = tables.journals.items[script->journal].uuid != NULL;
        world->asleep = tables.journals.items[script->journal].hibernated.count > 0;
        return script->message;
    case STEP_WRITE_STARTUP:
        drover_writes_startup(world, action->masters, action->subject);
        return "writes the initial masters";
    case STEP_WRITE_CONFIG:
        world->configs |= UINT64_C(1) << spec.blueprint;
        return "writes a config";
    case STEP_DELETE_SECRET:
        if (action->is_saved_set)
            world->sets[action->subject].is_saved = false;
        else
            drover_deletes_config(world, &when, action->subject);
        return "deletes a Secret";
    case STEP_WRITE_SET:
    case STEP_SCALE:
    case STEP_SCALE_DOWN:
    case STEP_SET_PARTITION:
    case STEP_LOWER_PARTITION:
    case STEP_SAVE_SET:
    case STEP_ORPHAN_SET:
    case STEP_RESTORE_SET:
        return reach_set(world, &when, action);
    case STEP_DELETE_SET:
        drover_deletes_set(world, action->subject);
        return "deletes a StatefulSet";
    case STEP_DELETE_POD:
    case STEP_DELETE_CLAIM:
    case STEP_MARK_CLAIM:
    case STEP_RESIZE_CLAIM:
        return reach_node(world, &when, action);
    case STEP_SET_EXCLUDE:
    case STEP_SET_ALLOCATION:
    case STEP_SET_MINIMUM_MASTERS:
    case STEP_EXCLUDE_VOTER:
    case STEP_CLEAR_VOTERS:
        return reach_engine(world, &when, action);
    default:
        violate("the search has no model of step kind %d", (int)action->kind);
        return NULL;
    }
}

const char *drover_step(struct state *state)
{
    const struct script *script = &tables.scripts.items[state->plan];
    const char *words = carry_out(state, script, &script->actions[state->next_step++]);
    if (words == NULL || state->next_step == script->count)
        drover_forget(state);
    return text_or(words, "fails");
}

void drover_forget(struct state *state)
{
    state->plan = state->next_step = 0;
    state->overtaken = state->timed_out = false;
}
