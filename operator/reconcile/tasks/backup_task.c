#include "operator/reconcile/tasks/backup_task.h"

#include "base/log.h"
#include "budget/facts/snapshots.h"
#include "budget/tasks/backup.h"
#include "budget/tasks/repository.h"
#include "crd/read.h"
#include "esclient/snapshot_replies.h"
#include "esclient/snapshot_requests.h"
#include "operator/kube/backoff.h"
#include "operator/reconcile/tasks/request_errors.h"
#include "operator/reconcile/tasks/sender.h"

#include <stdlib.h>
#include <string.h>

enum {
    RECHECK_MS = 3600000,
    WRITER_RECHECK_MS = 60000,
    RETRY_MS_MIN = 1000,
    RETRY_MS_MAX = 60000,
    DELETION_MS_MAX = 600000,
    FOLLOW_MS_MIN = 500,
    FOLLOW_MS_MAX = 10000,

};

struct backup_task {
    struct sender sender;
    struct backup_facts facts;
    struct request_errors errors, deletion_errors;
    int64_t delete_at_ms;
    enum backup_action action; /* It is the one whose reply is awaited. */
    enum backup_action failed_action;
    uint64_t inputs_hash;       /* It is a hash of the cluster and the repository that the facts are about. */
    uint64_t schedule, request; /* They are hashes of what due_ms was computed from, and of the annotations. */
    int64_t recheck_at_ms;

    struct arena list_arena;
    uint64_t listed_success; /* It is a hash of the journal's last success, from when the list was asked for. */
    uint64_t writer_place;   /* It is where the resource that is being read took its last snapshot. */
    char *other_writer;

    struct arena pending_arena;
    int64_t pending_seen_ms;
};

static const struct journal *journal_of(const struct backup_task *task)
{
    return &task->sender.resource->stored.journal;
}

static int64_t now_ms(const struct backup_task *task)
{
    return io_now_ms(task->sender.resource->io);
}

static void ask_for_pass(const struct backup_task *task)
{
    schedule_wake(task->sender.resource->schedule, 0);
}

static void check_again(struct backup_task *task)
{
    task->facts.registration = REGISTRATION_UNKNOWN;
    task->facts.listed = task->facts.verified = false;
    task->recheck_at_ms = now_ms(task) + RECHECK_MS;
}

static void set_other_writer(struct backup_task *task, const char *problem)
{
    free(task->other_writer);
    task->other_writer = mem_string(problem);
}

static void follow_inputs(struct backup_task *task)
{
    const struct journal *journal = journal_of(task);
    const struct backup_spec *backup = task->sender.resource->spec->backup;
    uint64_t inputs_hash =
        hash_number(hash_text(journal->backup.repository, journal->uuid), backup != NULL ? backup->repository.hash : 0);
    uint64_t request = backup != NULL ? hash_text(hash_text(HASH_START, backup->request), backup->takes_over) : 0;
    if (inputs_hash != task->inputs_hash) {
        sender_cancel(&task->sender);
        request_errors_clear(&task->errors);
        request_errors_clear(&task->deletion_errors);
        set_other_writer(task, NULL);
        task->facts = (struct backup_facts){.repository = journal->backup.repository};
        task->schedule = 0;
    }
    /* A user who asks for a snapshot may just have put the repository right. */
    if (request != task->request && task->facts.problem != NULL)
        sender_cancel(&task->sender);
    /* Another process may have taken a snapshot since this one made its list. */
    const char *last = journal->backup.last_success.name;
    if (task->listed_success != hash_text(HASH_START, last) && last != NULL &&
        snapshot_find(&task->facts.snapshots, last) == NULL)
        task->facts.listed = false;
    if (inputs_hash != task->inputs_hash || (now_ms(task) >= task->recheck_at_ms && task->sender.call == NULL))
        check_again(task);
    task->inputs_hash = inputs_hash;
    task->request = request;
}

static void follow_schedule(struct backup_task *task)
{
    const struct backup_record *record = &journal_of(task)->backup;
    const struct backup_spec *backup = task->sender.resource->spec->backup;
    bool is_recorded = backup != NULL && backup->schedule_hash != 0 && backup->schedule_hash == record->schedule;
    uint64_t schedule = is_recorded ? hash_number(record->schedule, (uint64_t)record->scheduled_after_ms) : 0;
    if (schedule != task->schedule)
        task->facts.due_ms =
            is_recorded ? cron_next_ms(&backup->schedule, backup->time_zone, record->scheduled_after_ms) : 0;
    task->schedule = schedule;
}

static void follow_pending(struct backup_task *task)
{
    struct backup_facts *facts = &task->facts;
    const struct journal *journal = journal_of(task);
    if (!text_equal(facts->pending, journal->backup.pending.name)) {
        if (task->action == BACKUP_FOLLOW || task->action == BACKUP_START)
            sender_cancel(&task->sender);
        arena_free(&task->pending_arena);
        facts->pending = arena_string(&task->pending_arena, journal->backup.pending.name);
        facts->pending_state = SNAPSHOT_UNKNOWN;
        facts->refusal = NULL;
        task->pending_seen_ms = now_ms(task);
        facts->has_started = false;
    }
    facts->pending_age_ms = now_ms(task) - task->pending_seen_ms;
}

static void show_problems(struct backup_task *task)
{
    task->facts.problem = text_or(task->other_writer, task->errors.problem);
    task->facts.problem_is_other_writer = task->other_writer != NULL;
    task->facts.deletion_problem = task->deletion_errors.problem;
}

static void refresh(struct backup_task *task)
{
    follow_inputs(task);
    show_problems(task);
    task->facts.deletions_wait = now_ms(task) < task->delete_at_ms;
    follow_schedule(task);
    follow_pending(task);
}

static struct http_request start_request(struct arena *arena, const struct backup_task *task)
{
    const struct resource_state *resource = task->sender.resource;
    const struct backup_spec *backup = resource->spec->backup;
    const struct snapshot_writer writer = {
        .kubernetes = resource->options->kubernetes,
        .namespace = resource->namespace,
        .name = resource->name,
        .cluster_uuid = journal_of(task)->uuid,
        .place = backup->repository.place,
        .next_ms = backup->schedule_hash != 0
                       ? cron_next_ms(&backup->schedule, backup->time_zone, io_wall_ms(resource->io))
                       : 0,
    };
    return es_create_backup(arena, task->facts.pending, &writer);
}

static void rest(struct backup_task *task)
{
    int64_t delay_ms = task->recheck_at_ms - now_ms(task);
    int64_t due_in_ms = task->facts.due_ms - io_wall_ms(task->sender.resource->io);
    sender_wake(&task->sender, due_in_ms > 0 && due_in_ms < delay_ms ? due_in_ms : delay_ms);
}

static void yield_to(struct arena *arena, struct backup_task *task, const struct snapshot *snapshot)
{
    const char *problem = backup_describe_writer(arena, &task->facts, journal_of(task)->uuid, snapshot);
    if (!text_equal(problem, task->other_writer))
        ask_for_pass(task);
    set_other_writer(task, problem);
    request_errors_clear(&task->errors);
    task->recheck_at_ms = 0;
    sender_pause(&task->sender, WRITER_RECHECK_MS);
}

static void carry_out(struct arena *arena, struct backup_task *task, struct backup_request next)
{
    struct sender *sender = &task->sender;
    task->action = next.action;
    switch (next.action) {
    case BACKUP_IDLE:
        request_errors_clear(&task->errors);
        if (!task->facts.deletions_wait && task->facts.pending == NULL)
            request_errors_clear(&task->deletion_errors);
        rest(task);
        break;
    case BACKUP_YIELD:
        yield_to(arena, task, next.snapshot);
        break;
    case BACKUP_READ_REPOSITORY:
        sender_send(sender, es_get_repository(arena, BACKUP_REPOSITORY));
        break;
    case BACKUP_REGISTER:
    case BACKUP_REGISTER_READ_ONLY:
        sender_send(sender, es_put_repository(arena, BACKUP_REPOSITORY, &sender->resource->spec->backup->repository,
                                              next.action == BACKUP_REGISTER_READ_ONLY));
        break;
    case BACKUP_UNREGISTER:
        sender_send(sender, es_delete_repository(arena, BACKUP_REPOSITORY));
        break;
    case BACKUP_LIST:
        task->listed_success = hash_text(HASH_START, journal_of(task)->backup.last_success.name);
        sender_send(sender, es_list_snapshots(arena, BACKUP_REPOSITORY, true));
        break;
    case BACKUP_FIND_WRITER:
        task->writer_place = next.snapshot->writer.place;
        sender_get_resource(sender, next.snapshot->writer.namespace, next.snapshot->writer.name);
        break;
    case BACKUP_VERIFY:
        sender_send(sender, es_verify_backup_repository());
        break;
    case BACKUP_FOLLOW:
        sender_send(sender, es_get_backup(arena, task->facts.pending));
        break;
    case BACKUP_START:
        task->facts.pending_state = SNAPSHOT_UNKNOWN;
        sender_send(sender, start_request(arena, task));
        break;
    case BACKUP_DELETE:
        sender_send(sender, es_delete_backup(arena, next.snapshot->name));
        break;
    }
}

static void go_on(struct backup_task *task)
{
    const struct resource_state *resource = task->sender.resource;
    refresh(task);
    if (!sender_is_free(&task->sender))
        return;
    struct arena arena = {0};
    const struct backup_inputs inputs = {resource->spec, journal_of(task), &task->facts, resource->options->kubernetes,
                                         io_wall_ms(resource->io)};
    carry_out(&arena, task, backup_next(&inputs));
    arena_free(&arena);
    show_problems(task);
}

static bool take_list(struct backup_task *task, const struct http_reply *reply)
{
    struct arena arena = {0};
    snapshot_list snapshots;
    if (!es_read_snapshots(&arena, reply, &snapshots)) {
        arena_free(&arena);
        return false;
    }
    arena_free(&task->list_arena);
    task->list_arena = arena;
    task->facts.snapshots = snapshots;
    task->facts.listed = true;
    task->facts.last_writer = WRITER_UNASKED;
    return true;
}

static bool take_writer(struct backup_task *task, const struct http_reply *reply)
{
    if (reply->status == HTTP_NOT_FOUND || reply->status == HTTP_FORBIDDEN) {
        task->facts.last_writer = reply->status == HTTP_NOT_FOUND ? WRITER_GONE : WRITER_UNSEEN;
        return true;
    }
    struct error ignored;
    json_t *resource = http_ok(reply) ? json_parse(reply->body, reply->body_bytes, &ignored) : NULL;
    if (resource == NULL)
        return false;
    struct spec *spec = spec_read(resource);
    task->facts.last_writer = backup_may_write_to(spec, task->writer_place) ? WRITER_LIVES : WRITER_GONE;
    spec_free(spec);
    json_decref(resource);
    return true;
}

static bool take_progress(struct backup_task *task, const struct http_reply *reply)
{
    struct arena arena = {0};
    snapshot_list found = {0};
    bool exists = es_read_snapshots(&arena, reply, &found) && found.count == 1;
    task->facts.pending_state = exists ? found.items[0].state : SNAPSHOT_UNKNOWN;
    arena_free(&arena);
    task->facts.has_started |= exists;
    if (es_says_missing(reply))
        task->facts.pending_state = SNAPSHOT_MISSING;
    if (task->facts.pending_state == SNAPSHOT_RUNNING) {
        int64_t delay_ms = FOLLOW_MS_MIN + (now_ms(task) - task->pending_seen_ms) / 4;
        sender_pause(&task->sender, delay_ms < FOLLOW_MS_MAX ? delay_ms : FOLLOW_MS_MAX);
    } else if (exists) {
        task->facts.listed = false;
    }
    return task->facts.pending_state != SNAPSHOT_UNKNOWN;
}

/* Whatever the reply says, only a look at the snapshot shows whether it has started. */
static void take_start(struct backup_task *task, const struct http_reply *reply)
{
    const struct backup_spec *backup = task->sender.resource->spec->backup;
    bool will_pass = reply->status == 0 || reply->status == HTTP_TOO_MANY || reply->status == HTTP_UNAVAILABLE;
    const char *reason = http_ok(reply) || will_pass ? NULL : es_read_reason(&task->pending_arena, reply);
    if (reason != NULL && backup != NULL) {
        task->facts.refusal = repository_explain(&task->pending_arena, &backup->repository, reason);
        check_again(task);
    }
    sender_pause(&task->sender, http_ok(reply) ? FOLLOW_MS_MIN : RETRY_MS_MIN);
}

/* A deletion goes on in the engine after its request has timed out. */
static void take_deletion(struct backup_task *task, const struct http_reply *reply)
{
    task->facts.listed = false;
    if (http_ok(reply) || reply->status == 0 || es_says_missing(reply)) {
        request_errors_clear(&task->deletion_errors);
        return;
    }
    request_errors_add(&task->deletion_errors, "Cannot delete an expired snapshot", NULL, reply);
    task->delete_at_ms = now_ms(task) + backoff_ms(task->sender.resource->io, task->deletion_errors.failures,
                                                   RETRY_MS_MIN, DELETION_MS_MAX, 0);
}

/* Returns NULL if the request has succeeded, and otherwise what could not be done. */
static const char *take_reply(struct backup_task *task, const struct http_reply *reply)
{
    struct backup_facts *facts = &task->facts;
    const struct backup_spec *backup = task->sender.resource->spec->backup;
    bool ok = http_ok(reply);
    switch (task->action) {
    case BACKUP_READ_REPOSITORY:
        return backup != NULL &&
                       es_read_registration(reply, BACKUP_REPOSITORY, &backup->repository, &facts->registration)
                   ? NULL
                   : "Cannot look up the repository";
    case BACKUP_REGISTER:
    case BACKUP_REGISTER_READ_ONLY:
        facts->registration = task->action == BACKUP_REGISTER ? REGISTRATION_WRITABLE : REGISTRATION_READ_ONLY;
        facts->listed = facts->verified = false;
        return ok ? NULL : "Cannot register the repository";
    case BACKUP_UNREGISTER:
        facts->registration = REGISTRATION_NONE;
        return ok || es_says_missing(reply) ? NULL : "Cannot unregister the repository";
    case BACKUP_LIST:
        return take_list(task, reply) ? NULL : "Cannot list the snapshots";
    case BACKUP_FIND_WRITER:
        return take_writer(task, reply) ? NULL : "Cannot read the resource that last wrote to the repository";
    case BACKUP_VERIFY:
        facts->verified = ok;
        facts->has_result |= ok;
        set_other_writer(task, NULL);
        return ok ? NULL : "The repository fails its check";
    case BACKUP_FOLLOW:
        return take_progress(task, reply) ? NULL : "Cannot follow the snapshot";
    case BACKUP_START:
        take_start(task, reply);
        break;
    case BACKUP_DELETE:
        take_deletion(task, reply);
        break;
    case BACKUP_IDLE:
    case BACKUP_YIELD:
        break;
    }
    return NULL;
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct backup_task *task = context;
    const struct resource_state *resource = task->sender.resource;
    const char *failure = take_reply(task, reply);
    if (failure != NULL) {
        if (request_errors_add(&task->errors, failure,
                               resource->spec->backup != NULL ? &resource->spec->backup->repository : NULL, reply))
            log_at(LOG_WARNING, resource->key, "%s", task->errors.problem);
        task->failed_action = task->action;
        task->facts.pending_state = SNAPSHOT_UNKNOWN;
        check_again(task);
        sender_pause(&task->sender, backoff_ms(resource->io, task->errors.failures, RETRY_MS_MIN, RETRY_MS_MAX, 0));
    } else if (task->action >= task->failed_action) {
        /* The requests before the one that failed succeed on every try. */
        request_errors_clear(&task->errors);
    }
    go_on(task);
    if (task->sender.call == NULL && task->facts.pending_state != SNAPSHOT_RUNNING)
        ask_for_pass(task);
}

static void on_free(void *context)
{
    struct backup_task *task = context;
    go_on(task);
    if (task->action == BACKUP_IDLE)
        ask_for_pass(task);
}

void backup_task_start(struct backup_task **task, struct resource_state *resource)
{
    if (resource->stored.journal.backup.repository == 0) {
        backup_task_stop(task);
        return;
    }
    if (*task == NULL) {
        *task = mem_alloc(sizeof(**task));
        (*task)->sender = (struct sender){resource, on_free, on_reply, .context = *task};
        sender_init(&(*task)->sender);
    }
    go_on(*task);
}

const struct backup_facts *backup_task_facts(const struct backup_task *task)
{
    return task != NULL ? &task->facts : NULL;
}

void backup_task_stop(struct backup_task **task)
{
    if (*task == NULL)
        return;
    sender_free(&(*task)->sender);
    request_errors_clear(&(*task)->errors);
    request_errors_clear(&(*task)->deletion_errors);
    arena_free(&(*task)->list_arena);
    arena_free(&(*task)->pending_arena);
    free((*task)->other_writer);
    free(*task);
    *task = NULL;
}
