/* The Secrets of the built-in users, and the realm Secret, which has every user and role in the engine's format. */
#include "base/yaml.h"
#include "operator/pki/opensearch_users.h"
#include "operator/pki/password_history.h"
#include "operator/pki/passwords.h"
#include "operator/pki/realm_sources.h"
#include "operator/pki/roles.h"
#include "operator/render/opensearch.h"

/* In the internal users' Secret, while the probe's new password waits for its turn. */
#define KEY_NEXT_PROBE PROBE_USER ".next"

/* One run of users_make(). */
struct users {
    struct maker *maker;
    bool opensearch;
    const char *realm_secret;
    struct realm realm, old;
    struct builtin builtins[BUILTIN_COUNT];
    json_t *internal; /* the data of the internal users' Secret, borrowed from the output */
    json_t *history;
};

static const char *hash_key(struct maker *maker, const char *user)
{
    return arena_printf(&maker->arena, "%s" HASH_KEY_SUFFIX, user);
}

/* Roles are slow to parse, and hashing has no use for them. */
static void read_old_realm(struct users *users, bool with_roles)
{
    struct maker *maker = users->maker;
    struct realm *old = &users->old;
    if (users->opensearch) {
        json_t *managed = json_reparse(maker_read(maker, users->realm_secret, KEY_MANAGED));
        json_object_update(old->hashes, json_object_get(managed, "hashes"));
        json_object_update(old->members, json_object_get(managed, "members"));
        json_object_update(old->roles, json_object_get(managed, "roles"));
        json_decref(managed);
    } else {
        realm_read_users(maker, old, maker_read(maker, users->realm_secret, KEY_USERS));
        realm_read_members(maker, old, maker_read(maker, users->realm_secret, KEY_USERS_ROLES));
        struct realm tokens = {.hashes = old->tokens}; /* Their file has the same format as that of users. */
        realm_read_users(maker, &tokens, maker_read(maker, users->realm_secret, KEY_TOKENS));
        if (with_roles)
            json_object_update_new(old->roles, roles_parse(maker_read(maker, users->realm_secret, KEY_ROLES)));
    }
    realm_read_sources(maker, old);
    for (struct builtin *builtin = users->builtins; builtin < users->builtins + BUILTIN_COUNT; builtin++)
        builtin->old_hash = users->opensearch
                                ? maker_read(maker, users->realm_secret, hash_key(maker, builtin->user.name))
                                : json_text_of(old->hashes, builtin->user.name);
}

/* Pods and sidecars know the passwords of the internal users, so no source may set one, or give such a user a role. */
static void reserve_user(struct users *users, const char *name)
{
    bool named = json_object_get(users->realm.hashes, name) != NULL;
    const char *role;
    json_t *members;
    json_object_foreach (users->realm.members, role, members)
        named |= json_object_get(members, name) != NULL;
    if (named)
        maker_warn(users->maker, "The user %s is Drover's own, so another of that name is skipped, with its roles",
                   name);
    realm_remove_user(&users->realm, name);
}

static void reserve_role(struct users *users, const char *name)
{
    if (json_object_del(users->realm.roles, name) == 0)
        maker_warn(users->maker, "The role %s is Drover's own, so another of that name is skipped", name);
}

static int settle_passwords(struct users *users)
{
    struct maker *maker = users->maker;
    struct builtin *elastic = &users->builtins[BUILTIN_ELASTIC];
    if (json_object_get(users->realm.hashes, ELASTIC_USER) != NULL ||
        json_true_at(maker->user, "auth.disableElasticUser"))
        maker_retire(maker, SUFFIX_ELASTIC_USER);
    else if (password_settle(maker, elastic->secret, maker_add(maker, elastic->secret, NULL), elastic->old_hash,
                             &elastic->user) != 0)
        return -1;

    struct builtin *drover = &users->builtins[BUILTIN_OPERATOR];
    struct builtin *probe = &users->builtins[BUILTIN_PROBE];
    users->internal = maker_add(maker, drover->secret, NULL);
    maker_keep(maker, drover->secret, users->internal);
    json_object_del(users->internal, COLLECTOR_USER);
    json_object_del(users->internal, KEY_NEXT_PROBE);
    if (password_settle(maker, drover->secret, users->internal, drover->old_hash, &drover->user) != 0)
        return -1;
    return password_settle(maker, probe->secret, users->internal, probe->old_hash, &probe->user);
}

static int hash_password(struct maker *maker, struct builtin *builtin)
{
    builtin->hash = password_hash(maker, builtin->old_hash, &builtin->user);
    return builtin->hash != NULL ? 0 : -1;
}

/* A pod reads the probe's password from the Secret, but OpenSearch learns it only from Drover. So that no pod turns
 * unready while Drover cannot write to the engine, the probe keeps its old password until the others have changed.
 * Returns the password that waits, or NULL. */
static const char *defer_probe_password(struct users *users)
{
    struct builtin *probe = &users->builtins[BUILTIN_PROBE];
    const char *old = password_history_oldest(users->history, PROBE_USER);
    const char *next = maker_read(users->maker, probe->secret, KEY_NEXT_PROBE);
    if (probe->user.generated && old != NULL && !text_equal(old, probe->user.password)) {
        next = probe->user.password;
        probe->user = (struct user){PROBE_USER, old, false};
    }
    return text_equal(next, probe->user.password) ? NULL : next;
}

static void add_events(struct users *users)
{
    struct maker *maker = users->maker;
    for (const struct builtin *builtin = users->builtins; builtin < users->builtins + BUILTIN_COUNT; builtin++) {
        const struct user *user = &builtin->user;
        bool had_one = builtin->old_hash != NULL || maker->in->formed;
        bool follows_operator =
            builtin == &users->builtins[BUILTIN_PROBE] && users->builtins[BUILTIN_OPERATOR].user.generated;
        if (user->password == NULL || !had_one || follows_operator)
            continue;
        if (user->generated)
            maker_event(maker, true, "NewPassword",
                        "Secret %s had no password for %s, so it has a new one. Clients with an old password from that "
                        "Secret will be refused",
                        builtin->secret, user->name);
        else if (builtin->old_hash != NULL && !text_equal(builtin->old_hash, builtin->hash))
            maker_event(maker, false, "NewPassword", "Changing the password of %s to the one in Secret %s", user->name,
                        builtin->secret);
    }
}

static int follow_passwords(struct users *users)
{
    struct maker *maker = users->maker;
    struct builtin *probe = &users->builtins[BUILTIN_PROBE];
    users->history = password_history_read(maker);
    if (users->history == NULL)
        users->history = password_history_begin(maker, users->builtins);
    const char *next = users->opensearch ? defer_probe_password(users) : NULL;
    for (struct builtin *builtin = users->builtins; builtin < users->builtins + BUILTIN_COUNT; builtin++) {
        if (builtin->user.password != NULL && hash_password(maker, builtin) != 0)
            return -1;
    }
    add_events(users);
    password_history_advance(maker, users->history, users->builtins);

    if (next != NULL && maker->out.report.logins.id == 0) {
        probe->user = (struct user){PROBE_USER, next, true};
        if (hash_password(maker, probe) != 0)
            return -1;
        password_history_advance(maker, users->history, users->builtins);
    } else if (next != NULL) {
        render_object_set_encoded(users->internal, KEY_NEXT_PROBE, next);
    }
    render_object_set_encoded(users->internal, PROBE_USER, probe->user.password);
    return 0;
}

static void add_user(struct realm *realm, const char *name, const char *hash, const char *role)
{
    json_object_set_new(realm->hashes, name, json_string(hash));
    realm_add_member(realm, role, name);
}

static int add_collector(struct users *users)
{
    struct maker *maker = users->maker;
    struct user user = {.name = COLLECTOR_USER};
    reserve_user(users, user.name);
    const char *old_hash = json_text_of(users->old.hashes, user.name);
    if (password_settle(maker, users->builtins[BUILTIN_OPERATOR].secret, users->internal, old_hash, &user) != 0)
        return -1;
    const char *hash = password_hash(maker, old_hash, &user);
    add_user(&users->realm, user.name, hash, "remote_monitoring_collector");
    return hash != NULL ? 0 : -1;
}

/* ECK's pods log in as users that Drover's do not need, and so does ECK if the cluster is handed back. */
static void keep_ecks_users(struct users *users)
{
    const char *name;
    json_t *value;
    json_object_foreach (users->internal, name, value) {
        const char *hash = json_text_of(users->old.hashes, name);
        if (hash == NULL || !text_starts(name, OPERATOR_USER "-") || text_equal(name, PROBE_USER))
            continue;
        reserve_user(users, name);
        json_object_set_new(users->realm.hashes, name, json_string(hash));
        const char *role;
        json_t *members;
        json_object_foreach (users->old.members, role, members) {
            if (json_object_get(members, name) != NULL)
                realm_add_member(&users->realm, role, name);
        }
    }
}

static int write_file_realm(struct users *users, json_t *data)
{
    static const char *const roles[BUILTIN_COUNT] = {"superuser", "superuser", PROBE_ROLE};
    struct maker *maker = users->maker;
    struct realm *realm = &users->realm;
    for (int i = 0; i < BUILTIN_COUNT; i++) {
        if (users->builtins[i].hash != NULL)
            add_user(realm, users->builtins[i].user.name, users->builtins[i].hash, roles[i]);
    }
    keep_ecks_users(users);
    if (link_is_set(&maker->in->spec->monitors[MONITOR_METRICS]) && add_collector(users) != 0)
        return -1;
    roles_add_builtin(maker, realm, &users->old);
    roles_warn_of_undefined(maker, realm);

    struct buf text = {0};
    yaml_write(&text, realm->roles);
    realm_write_lines(data, KEY_USERS, realm->hashes);
    realm_write_lines(data, KEY_USERS_ROLES, realm->members);
    render_object_set_encoded(data, KEY_ROLES, buf_move_to(&text, &maker->arena));
    realm_write_lines(data, KEY_TOKENS, realm->tokens);
    return 0;
}

static int write_opensearch_realm(struct users *users, json_t *data)
{
    struct maker *maker = users->maker;
    const struct realm *realm = &users->realm;
    struct builtin *elastic = &users->builtins[BUILTIN_ELASTIC];
    bool without_elastic = elastic->hash == NULL;
    /* A pod does not start without this key. A new cluster gets the hash of a password that is stored nowhere. */
    elastic->hash = text_or(elastic->hash, elastic->old_hash);
    if (elastic->hash == NULL && (password_generate(maker, &elastic->user) != 0 || hash_password(maker, elastic) != 0))
        return -1;
    opensearch_add_security_files(data);
    for (const struct builtin *builtin = users->builtins; builtin < users->builtins + BUILTIN_COUNT; builtin++)
        render_object_set_encoded(data, hash_key(maker, builtin->user.name), builtin->hash);

    /* The key stays once it is empty, because the engine may still have users that Drover has to delete. */
    if (!without_elastic && json_object_size(realm->hashes) + json_object_size(realm->roles) == 0 &&
        maker_read(maker, users->realm_secret, KEY_MANAGED) == NULL)
        return 0;
    json_t *managed = json_pack("{sO sO sO sb}", "hashes", realm->hashes, "members", realm->members, "roles",
                                realm->roles, "disableElasticUser", without_elastic);
    render_object_set_encoded(data, KEY_MANAGED, json_print(&maker->arena, managed));
    json_decref(managed);
    return 0;
}

static int make_secrets(struct users *users)
{
    struct maker *maker = users->maker;
    read_old_realm(users, true);
    if (realm_add_sources(maker, &users->realm, &users->old) != 0)
        return -1;
    reserve_user(users, OPERATOR_USER);
    reserve_user(users, PROBE_USER);
    reserve_role(users, users->opensearch ? ROLE_OPENSEARCH_PROBE : PROBE_ROLE);
    /* The history is written first, so that no crash leaves a new password without the old one. */
    json_t *history = maker_add(maker, maker_name(maker, SUFFIX_PASSWORD_HISTORY), NULL);
    if (settle_passwords(users) != 0 || follow_passwords(users) != 0)
        return -1;
    render_object_set_encoded(history, KEY_PASSWORD_HISTORY, json_print(&maker->arena, users->history));

    json_t *data = maker_add(maker, users->realm_secret, NULL);
    int result = users->opensearch ? write_opensearch_realm(users, data) : write_file_realm(users, data);
    realm_write_sources(maker, &users->realm, data);
    return result;
}

static struct users users_open(struct maker *maker)
{
    const char *internal = maker_name(maker, SUFFIX_INTERNAL_USERS);
    return (struct users){
        .maker = maker,
        .opensearch = maker->in->spec->distribution == DISTRIBUTION_OPENSEARCH,
        .realm_secret = maker_name(maker, SUFFIX_FILE_REALM),
        .realm = realm_new(),
        .old = realm_new(),
        .builtins = {{.user.name = ELASTIC_USER, .secret = maker_name(maker, SUFFIX_ELASTIC_USER)},
                     {.user.name = OPERATOR_USER, .secret = internal},
                     {.user.name = PROBE_USER, .secret = internal}},
    };
}

static void users_close(struct users *users)
{
    json_decref(users->history);
    realm_free(&users->realm);
    realm_free(&users->old);
}

bool users_hash_ahead(struct maker *maker)
{
    if (json_array_size(json_at(maker->user, "auth.fileRealm")) == 0)
        return true;
    struct users users = users_open(maker);
    read_old_realm(&users, false);
    bool done = realm_hash_ahead(maker, &users.old);
    users_close(&users);
    return done;
}

int users_make(struct maker *maker)
{
    struct users users = users_open(maker);
    int result = make_secrets(&users);
    users_close(&users);
    return result;
}
