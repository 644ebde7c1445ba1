#include "operator/reconcile/tasks/restore_task.h"

#include "budget/tasks/restore.h"
#include "esclient/snapshot_replies.h"
#include "esclient/snapshot_requests.h"
#include "operator/kube/backoff.h"
#include "operator/reconcile/tasks/request_errors.h"
#include "operator/reconcile/tasks/sender.h"

#include <stdlib.h>

enum { RETRY_MS_MIN = 1000, RETRY_MS_MAX = 30000, LOOK_MS_MIN = 1000, LOOK_MS_MAX = 15000 };

struct restore_task {
    struct sender sender;
    struct restore_facts facts;
    struct request_errors errors;
    enum restore_action action; /* It is the one whose reply is awaited. */
    enum restore_action failed_action;
    uint64_t inputs_hash; /* It is a hash of the state and the spec that the facts are about. */
    int64_t began_ms;
    struct arena content_arena;
    struct arena look_arena; /* It holds what the last list of snapshots or of indices showed. */
    const char *no_snapshot; /* It says why none could be chosen, or is NULL. */
};

static const struct restore_record *record_of(const struct restore_task *task)
{
    return &task->sender.resource->stored.journal.restore;
}

static void forget(struct restore_task *task)
{
    sender_cancel(&task->sender);
    request_errors_clear(&task->errors);
    arena_free(&task->content_arena);
    arena_free(&task->look_arena);
    task->no_snapshot = NULL;
    task->facts = (struct restore_facts){0};
}

static void follow_inputs(struct restore_task *task)
{
    const struct resource_state *resource = task->sender.resource;
    const struct restore_spec *restore = resource->spec->restore;
    uint64_t inputs_hash =
        hash_text(hash_text(record_of(task)->state, record_of(task)->snapshot), resource->stored.journal.uuid);
    if (restore != NULL)
        inputs_hash = hash_text(hash_number(inputs_hash, restore->repository.hash), restore->snapshot);
    if (inputs_hash == task->inputs_hash)
        return;
    forget(task);
    task->inputs_hash = inputs_hash;
    task->facts.state = record_of(task)->state;
    task->began_ms = io_now_ms(resource->io);
}

static void look_later(struct restore_task *task)
{
    int64_t delay_ms = LOOK_MS_MIN + (io_now_ms(task->sender.resource->io) - task->began_ms) / 10;
    task->facts.looked = task->facts.measured = false;
    sender_pause(&task->sender, delay_ms < LOOK_MS_MAX ? delay_ms : LOOK_MS_MAX);
}

static void carry_out(struct arena *arena, struct restore_task *task)
{
    struct sender *sender = &task->sender;
    const struct restore_spec *restore = sender->resource->spec->restore;
    const struct restore_progress *progress = &task->facts.progress;
    const char *snapshot = record_of(task)->snapshot;
    switch (task->action) {
    case RESTORE_IDLE:
        break;
    case RESTORE_FINISH:
        task->facts.done = true;
        request_errors_clear(&task->errors);
        break;
    case RESTORE_LOOK_LATER:
        request_errors_clear(&task->errors);
        look_later(task);
        break;
    case RESTORE_READ_REPOSITORY:
        sender_send(sender, es_get_repository(arena, RESTORE_REPOSITORY));
        break;
    case RESTORE_REGISTER:
        sender_send(sender, es_put_repository(arena, RESTORE_REPOSITORY, &restore->repository, true));
        break;
    case RESTORE_UNREGISTER:
        sender_send(sender, es_delete_repository(arena, RESTORE_REPOSITORY));
        break;
    case RESTORE_LIST:
        sender_send(sender, es_list_snapshots(arena, RESTORE_REPOSITORY, restore->snapshot != NULL));
        break;
    case RESTORE_DESCRIBE:
        sender_send(sender, es_get_snapshot_content(arena, snapshot));
        break;
    case RESTORE_START_GLOBAL_STATE:
        sender_send(sender, es_restore_global_state(arena, snapshot, task->facts.content));
        break;
    case RESTORE_RESET_SETTINGS:
        sender_send(sender, es_reset_allocation());
        break;
    case RESTORE_LOOK:
        sender_send(sender, es_get_live_indices());
        break;
    case RESTORE_START_INDICES:
        sender_send(sender, es_restore_indices(arena, snapshot, &progress->missing, &progress->missing_features,
                                               &restore->ignored_settings));
        break;
    case RESTORE_MEASURE:
        sender_send(sender, es_get_recoveries());
        break;
    }
}

static void go_on(struct restore_task *task)
{
    const struct resource_state *resource = task->sender.resource;
    follow_inputs(task);
    if (sender_is_free(&task->sender)) {
        struct arena arena = {0};
        task->action = restore_next(resource->spec, &resource->stored.journal, &task->facts);
        carry_out(&arena, task);
        arena_free(&arena);
    }
    task->facts.problem = text_or(task->errors.problem, task->no_snapshot);
}

static bool take_list(struct restore_task *task, const struct restore_spec *restore, const struct http_reply *reply)
{
    snapshot_list snapshots;
    task->no_snapshot = NULL;
    arena_free(&task->look_arena);
    if (!es_read_snapshots(&task->look_arena, reply, &snapshots))
        return false;
    task->facts.chosen = restore_choose(&task->look_arena, restore, &snapshots, &task->no_snapshot);
    if (task->facts.chosen == NULL)
        sender_pause(&task->sender, RETRY_MS_MAX);
    return true;
}

static bool take_content(struct restore_task *task, const struct http_reply *reply)
{
    arena_free(&task->content_arena);
    struct snapshot_content *content = arena_alloc(&task->content_arena, sizeof(*content));
    task->facts.content = es_read_snapshot_content(&task->content_arena, reply, content) ? content : NULL;
    return task->facts.content != NULL;
}

static bool take_indices(struct restore_task *task, const struct http_reply *reply)
{
    struct restore_facts *facts = &task->facts;
    struct arena arena = {0};
    struct live_indices live;
    if (!es_read_live_indices(&arena, reply, &live)) {
        arena_free(&arena);
        return false;
    }
    struct restore_record record = *record_of(task);
    record.accepted |= facts->accepted;
    if (record.state == RESTORE_GLOBAL_STATE)
        facts->existing = restore_list_existing(&arena, facts->content, &live);
    else if (record.state == RESTORE_CLEANING_UP)
        facts->progress.running = live.restoring;
    else
        facts->progress = restore_compare(&arena, facts->content, &live, &record);
    facts->looked = facts->compared = true;
    arena_free(&task->look_arena);
    task->look_arena = arena;
    return true;
}

/* Returns NULL if the request has succeeded, and otherwise what went wrong. */
static const char *take_reply(struct restore_task *task, const struct restore_spec *restore,
                              const struct http_reply *reply)
{
    struct restore_facts *facts = &task->facts;
    bool ok = http_ok(reply);
    switch (task->action) {
    case RESTORE_READ_REPOSITORY:
        return es_read_registration(reply, RESTORE_REPOSITORY, &restore->repository, &facts->registration)
                   ? NULL
                   : "the repository cannot be looked up";
    case RESTORE_REGISTER:
        facts->registration = REGISTRATION_READ_ONLY;
        return ok ? NULL : "the repository cannot be registered";
    case RESTORE_UNREGISTER:
        /* The engine keeps a repository from which the user has mounted an index. */
        facts->registration = REGISTRATION_NONE;
        return ok || es_says_missing(reply) || es_says_in_use(reply) ? NULL : "the repository cannot be unregistered";
    case RESTORE_LIST:
        return take_list(task, restore, reply) ? NULL : "the snapshots cannot be listed";
    case RESTORE_DESCRIBE:
        return take_content(task, reply) ? NULL : "the snapshot cannot be read";
    case RESTORE_START_GLOBAL_STATE:
        facts->has_global_state = ok;
        return ok ? NULL : "the engine refuses the snapshot";
    case RESTORE_RESET_SETTINGS:
        facts->has_own_settings = ok;
        return ok ? NULL : "the source's allocation settings cannot be removed";
    case RESTORE_LOOK:
        return take_indices(task, reply) ? NULL : "the cluster's indices cannot be read";
    case RESTORE_START_INDICES:
        facts->accepted |= ok;
        facts->looked = false;
        return ok ? NULL : "the engine refuses the snapshot's indices";
    case RESTORE_MEASURE:
        /* The bytes are only for show, so a failure leaves the last figures. */
        es_read_recoveries(reply, &facts->recovered_bytes, &facts->total_bytes);
        facts->measured = true;
        break;
    case RESTORE_IDLE:
    case RESTORE_FINISH:
    case RESTORE_LOOK_LATER:
        break;
    }
    return NULL;
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct restore_task *task = context;
    const struct resource_state *resource = task->sender.resource;
    const struct restore_spec *restore = resource->spec->restore;
    uint64_t inputs_hash = task->inputs_hash;
    follow_inputs(task);
    const char *failure = inputs_hash == task->inputs_hash ? take_reply(task, restore, reply) : NULL;
    if (failure != NULL) {
        request_errors_add(&task->errors, failure, restore != NULL ? &restore->repository : NULL, reply);
        task->failed_action = task->action;
        task->facts.snapshot_is_gone = es_says_snapshot_is_gone(reply);
        task->facts.registration = REGISTRATION_UNKNOWN;
        sender_pause(&task->sender, backoff_ms(resource->io, task->errors.failures, RETRY_MS_MIN, RETRY_MS_MAX, 0));
    } else if (task->action >= task->failed_action) {
        /* The requests before the one that failed succeed on every try. */
        request_errors_clear(&task->errors);
    }
    go_on(task);
    if (task->sender.call == NULL)
        schedule_wake(resource->schedule, 0);
}

static void on_free(void *task)
{
    go_on(task);
}

void restore_task_start(struct restore_task **task, struct resource_state *resource)
{
    if (!is_restoring(&resource->stored.journal)) {
        restore_task_stop(task);
        return;
    }
    if (*task == NULL) {
        *task = mem_alloc(sizeof(**task));
        (*task)->sender = (struct sender){resource, on_free, on_reply, .context = *task};
        sender_init(&(*task)->sender);
    }
    go_on(*task);
}

const struct restore_facts *restore_task_facts(const struct restore_task *task)
{
    return task != NULL ? &task->facts : NULL;
}

void restore_task_stop(struct restore_task **task)
{
    if (*task == NULL)
        return;
    forget(*task);
    sender_free(&(*task)->sender);
    free(*task);
    *task = NULL;
}
