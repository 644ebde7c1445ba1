/* The API server's routes, preconditions and patches. Drover is the only field manager, so an apply replaces. */
#include "tests/sim/sim.h"

#include "base/json.h"

#include <stdlib.h>
#include <string.h>

static const char *const plurals[R_COUNT] = {"/elasticsearches",
                                             "/statefulsets",
                                             "/deployments",
                                             "/pods",
                                             "/persistentvolumeclaims",
                                             "/services",
                                             "/secrets",
                                             "/configmaps",
                                             "/poddisruptionbudgets",
                                             "/secrets?labelSelector=common",
                                             "/nodesetscales",
                                             "/leases",
                                             "/api/v1/nodes"};

struct span span_of(const char *text)
{
    return (struct span){text, text != NULL ? strlen(text) : 0};
}

const char *api_text(struct span quoted)
{
    return quoted.bytes >= 2 && quoted.at[0] == '"' ? arena_copy(&sim.arena, quoted.at + 1, quoted.bytes - 2) : NULL;
}

static const char *copy_of(struct span span)
{
    return span.at != NULL ? arena_copy(&sim.arena, span.at, span.bytes) : NULL;
}

static int number_after(const char *text, const char *prefix)
{
    const char *at = text != NULL ? strstr(text, prefix) : NULL;
    return at != NULL ? (int)strtol(at + strlen(prefix), NULL, 10) : 0;
}

static void refuse(struct io_call *call, int status, const char *reason)
{
    call_answer(call, status, arena_printf(&sim.arena, "{\"kind\":\"Status\",\"message\":\"%s\"}", reason));
}

static bool conflicts(const struct record *record, struct span conditions)
{
    struct span found[2] = {0};
    struct scan scan = scan_open(conditions);
    SCAN_PICK(&scan, found, "uid", "resourceVersion");
    const char *uid = api_text(found[0]);
    const char *version = api_text(found[1]);
    if (record == NULL)
        return uid != NULL;
    return (uid != NULL && number_after(uid, "uid-") != record->uid) ||
           (version != NULL && strtoull(version, NULL, 10) != record->version);
}

static const char *merged(const char *old, struct span patch)
{
    if (patch.at == NULL || patch.at[0] != '{' || old == NULL)
        return text_or(copy_of(patch), old);
    names members = {0};
    struct span key;
    struct span value;
    for (struct scan scan = scan_open(span_of(old)); scan_next(&scan, &key, &value);) {
        const char *name = copy_of(key);
        struct span change = scan_member(patch, name);
        if (!span_is(change, "null"))
            *LIST_ADD(&sim.arena, members) = CONCAT(&sim.arena, "\"", name, "\":", merged(copy_of(value), change));
    }
    for (struct scan scan = scan_open(patch); scan_next(&scan, &key, &value);) {
        if (scan_member(span_of(old), copy_of(key)).at == NULL && !span_is(value, "null"))
            *LIST_ADD(&sim.arena, members) = arena_printf(&sim.arena, "\"%s\":%s", copy_of(key), copy_of(value));
    }
    return CONCAT(&sim.arena, "{", names_join(&sim.arena, &members, ","), "}");
}

/* These are the parts of a written object. */
enum { METADATA, STATUS, SPEC, DATA, PARTS };

static void take_fields(struct record *record, const struct span *body, bool merge)
{
    const char **fields[] = {&record->labels, &record->annotations, &record->owners, &record->spec, &record->data};
    struct span values[COUNT_OF(fields)] = {[3] = body[SPEC], body[DATA]};
    struct scan of_metadata = scan_open(body[METADATA]);
    SCAN_PICK(&of_metadata, values, "labels", "annotations", "ownerReferences");
    const char *spec = record->spec;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = merged(merge ? *fields[i] : NULL, values[i]);
    record->generation += !text_equal(spec, record->spec);
    record->labelled = record->labels != NULL && strstr(record->labels, "drover.operator/bucket") != NULL;
    record->owner = number_after(record->owners, "uid-");
}

static bool changes_immutable(const struct record *record, struct span spec)
{
    static const char *const fixed[] = {"selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates", NULL};
    struct span wanted[COUNT_OF(fixed)] = {0};
    struct span has[COUNT_OF(fixed)] = {0};
    struct scan of_body = scan_open(spec);
    struct scan of_record = scan_open(span_of(record->spec));
    scan_pick(&of_body, fixed, wanted);
    scan_pick(&of_record, fixed, has);
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (wanted[i].at != NULL && !text_equal(copy_of(wanted[i]), copy_of(has[i])))
            return true;
    }
    return false;
}

static void write_record(struct io_call *call, enum resource resource, const char *name, bool status)
{
    struct span body[PARTS] = {0};
    struct scan scan = scan_open(span_of(call->request.body));
    SCAN_PICK(&scan, body, "metadata", "status", "spec", "data");
    struct span metadata = body[METADATA];
    const char *method = call->request.method;
    bool merge = text_ends(call->request.content_type, "merge-patch+json");
    name = name != NULL ? name : api_text(scan_member(metadata, "name"));
    struct record *record = store_find(resource, name);
    bool conflict = conflicts(record, metadata);
    const char *objection = NULL;
    if (record == NULL && (merge || status || text_equal(method, "PUT"))) {
        refuse(call, 404, "not found");
    } else if (record != NULL && conflict && scan_member(metadata, "resourceVersion").at == NULL) {
        refuse(call, 422, "metadata.uid: field is immutable");
    } else if (conflict || (record != NULL && text_equal(method, "POST"))) {
        refuse(call, 409, "the object has been modified");
    } else if (record != NULL && resource == R_SET && changes_immutable(record, body[SPEC])) {
        refuse(call, 422, "updates to statefulset spec for these fields are forbidden");
    } else if (record != NULL && resource == R_SET && !merge && strstr(record->spec, "rollingUpdate") != NULL &&
               strstr(call->request.body, "OnDelete") != NULL) {
        refuse(call, 422, "rollingUpdate is only allowed for updateStrategy RollingUpdate");
    } else if (resource == R_CLAIM && (objection = api_effect_of_resize(record, body[SPEC])) != NULL) {
        refuse(call, strstr(objection, "immutable") != NULL ? 422 : 403, objection);
    } else {
        bool created = record == NULL;
        record = created ? store_create(resource, name) : record;
        struct record before = *record;
        if (status)
            record->status = copy_of(body[STATUS]);
        else
            take_fields(record, body, merge);
        if (created || status || (resource != R_SET && resource != R_DEPLOYMENT) || !merge ||
            record->generation != before.generation || !text_equal(record->annotations, before.annotations) ||
            record->owner != before.owner)
            store_commit(record);
        call_answer(call, created ? 201 : 200, record->text);
        if (resource != R_LEASE && (resource != R_ELASTICSEARCH || status))
            api_effect_of_write(call->io, &before, record);
    }
}

static void delete_record(struct io_call *call, struct record *record)
{
    if (conflicts(record, scan_member(span_of(call->request.body), "preconditions"))) {
        refuse(call, 409, "precondition failed");
        return;
    }
    if (api_effect_of_delete(call->io, record, strstr(call->request.body, "Orphan") != NULL))
        store_remove(record);
    nature_changed(false);
    call_answer(call, 200, record->text);
}

static void serve_object(struct io_call *call, enum resource resource, const char *rest)
{
    const char *name = *rest == '/' ? arena_copy(&sim.arena, rest + 1, strcspn(rest + 1, "/?")) : NULL;
    bool reads = text_equal(call->request.method, "GET");
    if (reads && name == NULL && call->on_data != NULL)
        store_watch(call, resource, (uint64_t)number_after(rest, "resourceVersion="));
    else if (reads && name == NULL)
        store_list(call, resource);
    else if (!reads && !text_equal(call->request.method, "DELETE"))
        write_record(call, resource, name, strstr(rest, "/status") != NULL);
    else if (name == NULL || store_find(resource, name) == NULL)
        refuse(call, 404, "not found");
    else if (reads)
        call_answer(call, 200, store_find(resource, name)->text);
    else
        delete_record(call, store_find(resource, name));
}

/* A Node's name starts with its zone. A local volume names its host after its node. */
static const char *describe_host(const char *path)
{
    const char *name = strrchr(path, '/') + 1;
    if (text_starts(path, "/api/v1/nodes/"))
        return arena_printf(&sim.arena,
                            "{\"metadata\":{\"name\":\"%s\",\"labels\":{\"topology.kubernetes.io/zone\":\"%.6s\"}}}",
                            name, name);
    if (text_starts(path, "/api/v1/nodes?"))
        return sim.world.nodes[number_after(path, "node-")].claim.lost ? "{\"items\":[]}" : "{\"items\":[{}]}";
    if (sim.volumes_follow)
        return "{\"spec\":{}}";
    return arena_printf(&sim.arena,
                        "{\"spec\":{\"nodeAffinity\":{\"required\":{\"nodeSelectorTerms\":[{\"matchExpressions\":[{"
                        "\"key\":\"kubernetes.io/hostname\",\"operator\":\"In\",\"values\":[\"%s\"]}]}]}}}}",
                        name);
}

void api_serve(struct io_call *call)
{
    const char *path = call->request.path;
    if (sim.forbidden != NULL && strstr(path, sim.forbidden) != NULL && !text_equal(call->request.method, "GET")) {
        refuse(call, sim.webhook_is_down ? 500 : 403,
               sim.webhook_is_down ? "a webhook is down" : "a policy forbids it");
        return;
    }
    if (sim.unreadable != NULL && strstr(path, sim.unreadable) != NULL && text_equal(call->request.method, "GET")) {
        refuse(call, 403, "no Role allows it");
        return;
    }
    if (text_ends(path, "/pods?dryRun=All")) {
        process_wrote(call->io);
        bool refused = number_after(call->request.body, "\"flaw\":\"") == FLAW_REFUSED;
        refuse(call, refused ? 403 : 201, refused ? "violates PodSecurity" : "");
        return;
    }
    if (sim.refuses_scales && strstr(path, plurals[R_SCALE]) != NULL) {
        refuse(call, 403, "no Role allows it");
        return;
    }
    if (text_starts(path, "/api/v1/nodes/") || text_starts(path, "/api/v1/nodes?labelSelector") ||
        text_starts(path, "/api/v1/persistentvolumes/")) {
        call_answer(call, 200, describe_host(path));
        return;
    }
    if (strstr(path, "/log?") != NULL) {
        call_answer(call, 200, "java.lang.IllegalArgumentException: unknown setting [flaw]\n\tat Main.main\n");
        return;
    }
    for (int resource = R_COUNT - 1; resource >= 0; resource--) {
        const char *at = strstr(path, plurals[resource]);
        if (at == NULL)
            continue;
        if (resource != R_LEASE && !text_equal(call->request.method, "GET"))
            process_wrote(call->io);
        serve_object(call, resource, at + strlen(plurals[resource]));
        return;
    }
    if (!text_ends(path, "/events"))
        violate("the model has no route for %s", path);
    process_wrote(call->io);
    api_effect_of_event(span_of(call->request.body));
    call_answer(call, 201, "{}");
}
