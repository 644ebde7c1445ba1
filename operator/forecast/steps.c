#include "operator/forecast/steps.h"

/* A kind of step that apply_step() does not handle fails every build, with or without -Werror. */
#pragma GCC diagnostic error "-Wswitch-enum"

static void record_event(struct simulated_cluster *cluster, const struct step *step)
{
    const char *const reasons[] = {"Downtime", "ShardsOffline", "Suspending", "Hibernating", "Rebootstrapping"};
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (text_equal(step->name, reasons[i]))
            names_add(cluster->arena, &cluster->forecast->downtime, arena_string(cluster->arena, step->text));
    }
    if (text_equal(step->name, "Rebootstrapping"))
        names_add(cluster->arena, &cluster->forecast->data_loss,
                  "The annotation rebootstrap deletes whatever the claims of the lost cluster still hold");
    if (step->event.kind == EVENT_RELEASE_ORDER || step->event.kind == EVENT_ARCHIVED_SETTING)
        names_add(cluster->arena, &cluster->forecast->warnings, arena_string(cluster->arena, step->text));
}

/* Records a dry run. Returns the API server's reason for refusing it, or NULL. */
static const char *try_template(struct simulated_cluster *cluster, const struct step *step, const named_list *refusals)
{
    /* A group that scales is the plan's own copy. */
    struct group *group = arena_copy(cluster->arena, step->group, sizeof(*group));
    LIST_OWN_ITEMS(cluster->arena, group->claims);
    *LIST_ADD(cluster->arena, cluster->forecast->dry_runs) =
        (struct step){step->kind, arena_string(cluster->arena, step->name), .group = group};
    const struct named *refusal = named_find(refusals, step->group->name);
    return refusal != NULL ? refusal->id : NULL;
}

static const char *apply_step(struct simulated_cluster *cluster, const struct plan *plan, const struct step *step,
                              const named_list *refusals)
{
    switch (step->kind) {
    case STEP_RECORD:
        simulated_record_snapshots(cluster, &plan->journal);
        cluster->journal = plan->journal;
        break;
    case STEP_NOTICE:
    case STEP_WARNING:
        record_event(cluster, step);
        break;
    case STEP_TRY_TEMPLATE:
        return try_template(cluster, step, refusals);
    case STEP_WRITE_STARTUP:
        simulated_write_startup(cluster, step);
        break;
    case STEP_WRITE_CONFIG:
        simulated_write_config(cluster, step);
        break;
    case STEP_WRITE_SET:
        simulated_write_set(cluster, step);
        break;
    case STEP_SAVE_SET:
        simulated_save_set(cluster, step);
        break;
    case STEP_ORPHAN_SET:
        simulated_orphan_set(cluster, step);
        break;
    case STEP_RESTORE_SET:
        simulated_restore_set(cluster, step);
        break;
    case STEP_DELETE_SET:
        simulated_delete_set(cluster, step);
        break;
    case STEP_SCALE:
    case STEP_SCALE_DOWN:
        simulated_scale_set(cluster, step);
        break;
    case STEP_SET_PARTITION:
    case STEP_LOWER_PARTITION:
        simulated_set_partition(cluster, step);
        break;
    case STEP_DELETE_POD:
        simulated_delete_pod(cluster, step);
        break;
    case STEP_RESIZE_CLAIM:
        simulated_resize_claim(cluster, step);
        break;
    case STEP_MARK_CLAIM:
        simulated_mark_claim(cluster, step);
        break;
    case STEP_ADOPT_CLAIM:
        simulated_adopt_claim(cluster, step);
        break;
    case STEP_DELETE_CLAIM:
        simulated_delete_claim(cluster, step);
        break;
    case STEP_DELETE_SECRET:
        simulated_delete_secret(cluster, step);
        break;
    case STEP_WRITE_BUDGET:
        simulated_write_budget(cluster, step);
        break;
    case STEP_DELETE_BUDGET:
        simulated_delete_budget(cluster, step);
        break;
    case STEP_SET_EXCLUDE:
        simulated_set_exclude(cluster, step);
        break;
    case STEP_SET_EXCLUDE_IDS:
        simulated_set_exclude_ids(cluster, step);
        break;
    case STEP_NOTE_MOVE:
        simulated_note_move(cluster, step);
        break;
    case STEP_SET_ALLOCATION:
        simulated_set_allocation(cluster, step);
        break;
    case STEP_SET_MINIMUM_MASTERS:
        simulated_set_minimum_masters(cluster, step);
        break;
    case STEP_EXCLUDE_VOTER:
        simulated_exclude_voter(cluster, step);
        break;
    case STEP_SET_REMOTE:
        simulated_set_remote(cluster, step);
        break;
    case STEP_CLEAR_VOTERS:
        simulated_clear_voters(cluster);
        break;
    case STEP_CLEAR_ARCHIVED:
        cluster->engine.archived.count = 0;
        break;
    case STEP_SET_REBALANCING:
        cluster->engine.metadata.rebalance[step->layer] = NULL;
        break;
    case STEP_MOVE_SHARDS:
    case STEP_FLUSH:
    case STEP_FENCE_POD:
    case STEP_FENCE_CLAIM:
    case STEP_CLEAR_SHUTDOWN:
    case STEP_CLEAR_DESIRED_NODES:
    case STEP_DISOWN_SECRET:
    case STEP_DELETE_CREDENTIAL:
    case STEP_DELETE_STALE_CREDENTIAL:
    case STEP_DELETE_SERVICE:
    case STEP_SET_AWARENESS:
    case STEP_STOP_FORWARDING:
    case STEP_DELETE_SCALE:
        /* The forecast does not simulate what these steps change. */
        break;
    }
    return NULL;
}

const char *forecast_apply_steps(struct simulated_cluster *cluster, const struct plan *plan, const named_list *refusals)
{
    EACH (step, plan->steps) {
        const char *failure = apply_step(cluster, plan, step, refusals);
        if (failure != NULL)
            return failure;
    }
    return NULL;
}
