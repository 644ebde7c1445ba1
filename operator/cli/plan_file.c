/* A forecast from one manifest to another, with no cluster. */
#include "crd/names.h"
#include "crd/read.h"
#include "operator/cli/plan.h"

#include <time.h>

/* The Secrets are not at hand, so any change to the list of them is taken for one that needs a restart. */
static void mix_secure_settings(struct spec *spec)
{
    json_t *user = json_reparse(spec->json);
    spec_mix_secrets(spec, spec->secure_settings ? json_hash(HASH_START, json_object_get(user, "secureSettings")) : 0);
    json_decref(user);
}

/* As the operator reads it, for which removing the restart trigger changes nothing. */
static struct spec *read_edit(const json_t *manifest, const char *last_trigger)
{
    json_t *resource = json_deep_copy(manifest);
    json_t *annotations = json_make_path(resource, "metadata.annotations");
    if (text_is_empty(json_text_of(annotations, ANNOTATION_RESTART_TRIGGER)))
        json_object_set_new(annotations, ANNOTATION_RESTART_TRIGGER, json_string(text_or(last_trigger, "")));
    struct spec *spec = spec_read(resource);
    json_decref(resource);
    mix_secure_settings(spec);
    return spec;
}

json_t *plan_against_file(struct spec *old, const json_t *manifest)
{
    struct arena arena = {0};
    names assumptions = {0};
    struct view view = {.now_ms = (int64_t)time(NULL) * 1000};
    if (old != NULL) {
        mix_secure_settings(old);
        view = forecast_settle(&arena, old, view.now_ms);
    }
    struct spec *new = manifest != NULL ? read_edit(manifest, view.journal.restart_trigger) : NULL;
    view.spec = new != NULL ? new : old;
    if (old != NULL && new != NULL)
        names_add(&arena, &assumptions,
                  "The cluster runs the old manifest and is green, and its claims can grow. " ASSUMED_SHARDS);
    if (old != NULL && new != NULL && (old->secure_settings || new->secure_settings))
        names_add(&arena, &assumptions,
                  "No Secret of secureSettings changes, and a change to that list needs a restart");
    struct forecast forecast =
        new != NULL ? forecast_edit(&arena, &view, &(named_list){0}) : forecast_deletion(&arena, &view);
    json_t *report = plan_report(view.spec, "file", &forecast, &assumptions);
    spec_free(new);
    arena_free(&arena);
    return report;
}
