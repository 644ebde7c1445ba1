#include "operator/reconcile/tasks/tasks.h"

#include "operator/reconcile/state/revisions.h"

void tasks_init(struct tasks *tasks, struct resource_state *resource)
{
    *tasks = (struct tasks){
        .secrets = {.resource = resource},
        .transport_ca = {.resource = resource, .secrets = &tasks->secrets},
        .http_ca = {.resource = resource, .secrets = &tasks->secrets, .http = true},
        .served = {.resource = resource, .secrets = &tasks->secrets},
        .logins = {.resource = resource, .secrets = &tasks->secrets, .sync.resource = resource},
        .node_labels = {.resource = resource},
        .local_volumes = {.resource = resource},
        .crash_logs = {.resource = resource},
        .scales = {.resource = resource},
        .adoption = {.resource = resource},
        .forwarding = {.resource = resource},
    };
}

void tasks_start(struct arena *arena, struct tasks *tasks)
{
    revisions_keep_in_use(tasks->secrets.resource);
    secrets_task_mix(&tasks->secrets);
    ca_check_start(&tasks->transport_ca);
    ca_check_start(&tasks->http_ca);
    served_start(&tasks->served);
    served_mark_pods(&tasks->served);
    logins_read_secrets(arena, &tasks->logins);
    node_labels_start(&tasks->node_labels);
    local_volumes_start(&tasks->local_volumes);
    crash_logs_start(&tasks->crash_logs);
    scales_start(&tasks->scales);
    forwarding_start(&tasks->forwarding);
    backup_task_start(&tasks->backup, tasks->secrets.resource);
    restore_task_start(&tasks->restore, tasks->secrets.resource);
}

struct unfinished tasks_unfinished(struct arena *arena, struct tasks *tasks)
{
    const char *new_ca = ca_check_describe(arena, &tasks->transport_ca);
    if (new_ca == NULL)
        new_ca = text_or(ca_check_describe(arena, &tasks->http_ca), tasks->secrets.report.ca_step);
    if (new_ca != NULL)
        return (struct unfinished){"ReplacingCA", new_ca};
    struct unfinished logins = logins_unfinished(arena, &tasks->logins);
    return logins.reason != NULL ? logins : served_unfinished(arena, &tasks->served);
}

struct checked tasks_checked(const struct tasks *tasks)
{
    struct checked checked = secrets_task_checked(&tasks->secrets);
    return checked.digest != 0 && served_is_current(&tasks->served) ? checked : (struct checked){0};
}

bool tasks_need_certificate_text(const struct tasks *tasks, bool is_ready)
{
    return tasks->secrets.made != NULL || served_is_asking(&tasks->served) ||
           (!is_ready && secrets_task_checked(&tasks->secrets).digest == 0);
}

void tasks_stop(struct tasks *tasks)
{
    adoption_stop(&tasks->adoption);
    secrets_task_stop(&tasks->secrets);
    ca_check_stop(&tasks->transport_ca);
    ca_check_stop(&tasks->http_ca);
    served_stop(&tasks->served);
    logins_stop(&tasks->logins);
    node_labels_stop(&tasks->node_labels);
    local_volumes_stop(&tasks->local_volumes);
    crash_logs_stop(&tasks->crash_logs);
    scales_stop(&tasks->scales);
    forwarding_stop(&tasks->forwarding);
    backup_task_stop(&tasks->backup);
    restore_task_stop(&tasks->restore);
}
