/* A forecast from one manifest to another, with no cluster. */
#include "budget/rules/deprecations.h"
#include "crd/read.h"
#include "operator/cli/plan.h"
#include "operator/reconcile/state/resource.h"

#include <time.h>

/* The Secrets are not at hand, so any change to the list of them is taken for one that needs a restart. */
static void mix_secure_settings(struct spec *spec)
{
    json_t *user = json_reparse(spec->json);
    spec_mix_secrets(spec, spec->secure_settings ? json_hash(HASH_START, json_object_get(user, "secureSettings")) : 0);
    json_decref(user);
}

/* A request that the old manifest has too is spent. A new one is taken to name the pod's present claim, or the pod. */
static void aim_replacements(const struct view *view, const struct spec *old, struct spec *new)
{
    EACH (request, new->replacements) {
        bool spent = false;
        EACH (earlier, old->replacements)
            spent |= text_equal(earlier->pod, request->pod) && text_equal(earlier->uid, request->uid);
        if (spent)
            continue;
        EACH (pod, view->pods)
            request->uid = text_equal((*pod)->name, request->pod) ? (*pod)->uid : request->uid;
        EACH (claim, view->claims)
            request->uid = text_equal((*claim)->pod, request->pod) ? (*claim)->uid : request->uid;
    }
}

static names assumptions_of(struct arena *arena, const struct spec *old, const struct spec *new)
{
    names all = {0};
    if (old == NULL) {
        names_add(arena, &all, "The cluster does not exist yet, since the old manifest lacks it");
        return all;
    }
    names_add(arena, &all, "The cluster runs the old manifest and is green, and its claims can grow. " ASSUMED_SHARDS);
    if (old->secure_settings || new->secure_settings)
        names_add(arena, &all, "No Secret of secureSettings changes, and a change to that list needs a restart");
    if (new->rebootstrap != NULL)
        names_add(arena, &all, "The cluster is not lost, so the rebootstrap annotation starts no empty one");
    return all;
}

static struct forecast forecast_of(struct arena *arena, const struct view *view, const struct spec *source,
                                   names *assumptions)
{
    if (!forecast_is_joining(view))
        return forecast_edit(arena, view, &(named_list){0});
    struct view of_source = source != NULL ? forecast_steady_view(arena, source, view->now_ms) : (struct view){0};
    *assumptions = (names){0};
    names_add(arena, assumptions, source != NULL ? ASSUMED_CONSENT : ASSUMED_OTHER_SIDE);
    names_add(arena, assumptions, ASSUMED_SHARDS);
    return forecast_join(arena, view, source != NULL ? &of_source : NULL, &(named_list){0});
}

json_t *plan_against_file(struct spec *old, const json_t *manifest, const struct spec *source)
{
    struct arena arena = {0};
    struct view view = {.now_ms = (int64_t)time(NULL) * 1000};
    if (old != NULL) {
        /* The old manifest is taken to run, even if its groups would be refused as new ones. */
        EACH (group, old->groups)
            group->misplaced_data = NULL;
        mix_secure_settings(old);
        view = forecast_steady_view(&arena, old, view.now_ms);
    }
    struct spec *new = NULL;
    struct forecast forecast;
    names assumptions = {0};
    if (manifest != NULL) {
        view.spec = new = spec_read_at(manifest, &(struct site){.unknown = true}, view.journal.restart_trigger);
        mix_secure_settings(new);
        if (old != NULL)
            aim_replacements(&view, old, new);
        assumptions = assumptions_of(&arena, old, new);
        if (deprecations_are_needed(new, &view.journal))
            names_add(&arena, &assumptions, ASSUMED_NO_DEPRECATIONS);
        forecast = forecast_of(&arena, &view, source, &assumptions);
        if (new->unmanaged && text_equal(forecast.reason, "Paused")) {
            forecast.reason = "LeftAlone";
            forecast.message = LEFT_UNMANAGED;
        }
    } else {
        forecast = forecast_deletion(&arena, &view);
    }
    json_t *report = plan_report(view.spec, "file", &forecast, &assumptions);
    plan_add_causes(manifest != NULL ? old : NULL, &view, manifest, report);
    spec_free(new);
    arena_free(&arena);
    return report;
}
