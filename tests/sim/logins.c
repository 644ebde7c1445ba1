#include "tests/sim/logins.h"

#include "base/encode.h"
#include "base/json.h"

#include <crypt.h>
#include <string.h>

#define USERS_PATH "/_plugins/_security/api/internalusers/"
#define REALM "xpack-file-realm"

struct sim_logins sim_logins;

static const char *value_in(const char *data, const char *key)
{
    return base64_decode(&sim.arena, api_text(scan_member(span_of(data), key)), NULL);
}

static const char *data_of(const char *suffix)
{
    const struct record *secret = store_find(R_SECRET, arena_printf(&sim.arena, CLUSTER "-es-%s", suffix));
    return secret != NULL ? secret->data : NULL;
}

const char *logins_secret(const char *suffix, const char *key)
{
    return value_in(data_of(suffix), key);
}

static void put_user(const char *name, const char *body)
{
    json_t *users = json_reparse(sim_logins.index);
    json_object_set_new(users, name, json_reparse(body));
    sim_logins.index = json_print(&sim.arena, users);
    json_decref(users);
}

void logins_check_from_now(void)
{
    static const char *const users[][2] = {
        {"elastic", "all_access"}, {"elastic-internal", "drover_operator"}, {"elastic-internal-probe", "drover_probe"}};
    sim.checks_logins = true;
    sim_logins = (struct sim_logins){.index = "{}"};
    for (size_t i = 0; i < COUNT_OF(users) && world_desired(&sim.world)->opensearch; i++)
        put_user(users[i][0],
                 arena_printf(&sim.arena, "{\"hash\":\"%s\",\"opendistro_security_roles\":[\"%s\"]}",
                              logins_secret(REALM, arena_printf(&sim.arena, "%s.hash", users[i][0])), users[i][1]));
    sim_logins.cached = sim_logins.index;
}

static const char *hash_at(int node, const char *user)
{
    bool late = sim_logins.late_realm != NULL && (sim_logins.late_node == NOBODY || node == sim_logins.late_node);
    const char *lines = text_or(value_in(late ? sim_logins.late_realm : data_of(REALM), "users"), "");
    const char *line = strstr(arena_printf(&sim.arena, "\n%s", lines), arena_printf(&sim.arena, "\n%s:", user));
    const char *hash = line != NULL ? strchr(line, ':') + 1 : "";
    return arena_copy(&sim.arena, hash, strcspn(hash, "\n"));
}

static const char *hash_in(const char *index, const char *user)
{
    return api_text(scan_member(scan_member(span_of(index), user), "hash"));
}

static bool fits(const char *hash, const char *password)
{
    return password != NULL && !text_is_empty(hash) && text_equal(crypt(password, hash), hash);
}

bool logins_accepted(int node, const char *user, const char *password)
{
    if (user == NULL)
        return false;
    if (!world_desired(&sim.world)->opensearch)
        return fits(hash_at(node, user), password);
    /* Only elastic has clients that are busy enough to be in the middle of a login during a write. */
    return fits(hash_in(sim_logins.index, user), password) ||
           (text_equal(user, "elastic") && fits(hash_in(sim_logins.cached, user), password));
}

static void serve_security_api(struct io_call *call)
{
    const char *path = call->request.path;
    struct span roles = scan_member(scan_member(span_of(sim_logins.index), call->user), "opendistro_security_roles");
    if (!span_is(roles, "[\"all_access\"]")) {
        call_answer(call, 403, "{}");
    } else if (text_equal(call->request.method, "GET")) {
        call_answer(call, 200, text_equal(path, USERS_PATH) ? sim_logins.index : "{}");
    } else if (text_ends(path, "/cache")) {
        sim_logins.cached = sim_logins.index;
        call_answer(call, 200, "{}");
    } else if (!text_starts(path, USERS_PATH) || call->request.body == NULL) {
        violate("the model has no route for %s %s", call->request.method, path);
    } else if (sim_logins.index_is_down) {
        call_answer(call, 500, "{\"message\":\"the index is read-only\"}");
    } else {
        put_user(path + strlen(USERS_PATH), call->request.body);
        call_answer(call, 200, "{}");
        process_wrote(call->io);
    }
}

bool logins_serve(struct io_call *call, int node)
{
    const char *path = call->request.path;
    /* A view from the middle of a cluster's creation can make Drover doubt passwords that have never changed. */
    if (!sim.checks_logins && text_starts(path, "/_plugins/_security/api/"))
        logins_check_from_now();
    if (sim.checks_logins && !logins_accepted(node, call->user, call->password))
        call_answer(call, 401, "{}");
    else if (text_equal(path, "/_security/_authenticate") || text_equal(path, "/_plugins/_security/authinfo"))
        call_answer(call, 200, "{}");
    else if (text_starts(path, "/_plugins/_security/api/"))
        serve_security_api(call);
    else
        return false;
    return true;
}
