#include "operator/pki/password_history.h"

enum { PASSWORDS_MAX = 8 };

/* No pod starts before the realm Secret exists. */
static bool is_new_cluster(struct maker *maker)
{
    return !maker->in->formed && json_object_get(maker->in->existing, maker_name(maker, SUFFIX_FILE_REALM)) == NULL;
}

json_t *password_history_read(struct maker *maker)
{
    if (is_new_cluster(maker))
        return NULL;
    json_t *history = json_reparse(maker_read(maker, maker_name(maker, SUFFIX_PASSWORD_HISTORY), KEY_PASSWORD_HISTORY));
    if (json_is_object(history))
        return history;
    json_decref(history);
    return NULL;
}

json_t *password_history_begin(struct maker *maker, const struct builtin builtins[BUILTIN_COUNT])
{
    json_t *history = json_object();
    for (const struct builtin *builtin = builtins; builtin < builtins + BUILTIN_COUNT; builtin++) {
        const struct user *user = &builtin->user;
        /* A password that was only just generated is on no node, unless there are none yet. */
        const char *known = is_new_cluster(maker) ? user->password : maker_read(maker, builtin->secret, user->name);
        if (known == NULL && user->password == NULL)
            continue;
        if (known != NULL && builtin->old_hash != NULL && !password_matches(maker, builtin->old_hash, known))
            known = NULL;
        json_object_set_new(history, user->name, json_pack("[o]", known != NULL ? json_of_text(known) : json_null()));
    }
    return history;
}

const char *password_history_oldest(const json_t *history, const char *user)
{
    return json_string_value(json_array_get(json_object_get(history, user), 0));
}

static bool is_confirmed(const json_t *history, const struct user *user)
{
    const json_t *passwords = json_object_get(history, user->name);
    if (user->password == NULL)
        return passwords == NULL;
    json_t *alone = json_pack("[o]", json_of_text(user->password));
    bool same = json_equal(passwords, alone) != 0;
    json_decref(alone);
    return same;
}

static void append(json_t *history, const struct user *user)
{
    if (json_array_size(json_object_get(history, user->name)) == 0)
        json_object_set_new(history, user->name, json_pack("[n]"));
    json_t *passwords = json_object_get(history, user->name);
    json_t *password = json_of_text(user->password);
    for (size_t i = json_array_size(passwords); i > 0; i--) {
        if (json_equal(json_array_get(passwords, i - 1), password))
            json_array_remove(passwords, i - 1);
    }
    if (json_array_size(passwords) >= PASSWORDS_MAX)
        json_array_remove(passwords, 1);
    json_array_append_new(passwords, password);
}

static void forget_old_passwords(struct maker *maker, json_t *history, const struct builtin builtins[BUILTIN_COUNT])
{
    names changed = {0};
    for (const struct builtin *builtin = builtins; builtin < builtins + BUILTIN_COUNT; builtin++) {
        const struct user *user = &builtin->user;
        if (user->password == NULL) {
            json_object_del(history, user->name);
        } else if (!is_confirmed(history, user)) {
            names_add(&maker->arena, &changed, user->name);
            json_object_set_new(history, user->name, json_pack("[o]", json_of_text(user->password)));
        }
    }
    if (changed.count > 0)
        maker_event(maker, false, "PasswordsChanged", "Every running node accepts the new password of %s",
                    names_join(&maker->arena, &changed, " and of "));
}

void password_history_advance(struct maker *maker, json_t *history, const struct builtin builtins[BUILTIN_COUNT])
{
    struct secrets_report *report = &maker->out.report;
    struct login_check check = {0};
    bool opensearch = maker->in->spec->distribution == DISTRIBUTION_OPENSEARCH;
    bool pending = false;
    uint64_t id = HASH_START;
    for (int i = 0; i < BUILTIN_COUNT; i++) {
        const struct user *user = &builtins[i].user;
        id = hash_text(id, user->password != NULL ? builtins[i].hash : NULL);
        /* On OpenSearch, Drover may need the password of elastic one last time, to give its own user enough rights. */
        if (user->password == NULL && !opensearch)
            json_object_del(history, user->name);
        if (is_confirmed(history, user))
            continue;
        pending = true;
        check.in_volumes |= !opensearch || i == BUILTIN_PROBE;
        if (user->password == NULL)
            continue;
        *LIST_ADD(&report->arena, check.logins) =
            (struct login){user->name, arena_string(&report->arena, user->password)};
        /* One that was just generated is added once its Secret exists, so that failed writes push out no other. */
        if (!user->generated)
            append(history, user);
    }
    check.id = pending ? id | 1 : 0;
    if (pending && check.id == maker->in->logins_confirmed)
        forget_old_passwords(maker, history, builtins);
    else
        report->logins = check;
}
