#include "operator/kube/kind.h"

#include "base/text.h"
#include "crd/names.h"

#include <inttypes.h>

static const struct {
    const char *name, *prefix, *plural;
} kinds[KIND_END] = {
    [KIND_RESOURCE] = {"Elasticsearch", "/apis/" API_VERSION, "elasticsearches"},
    [KIND_SET] = {"StatefulSet", "/apis/apps/v1", "statefulsets"},
    [KIND_DEPLOYMENT] = {"Deployment", "/apis/apps/v1", "deployments"},
    [KIND_POD] = {"Pod", "/api/v1", "pods"},
    [KIND_CLAIM] = {"PersistentVolumeClaim", "/api/v1", "persistentvolumeclaims"},
    [KIND_SERVICE] = {"Service", "/api/v1", "services"},
    [KIND_SECRET] = {"Secret", "/api/v1", "secrets"},
    [KIND_CONFIGMAP] = {"ConfigMap", "/api/v1", "configmaps"},
    [KIND_BUDGET] = {"PodDisruptionBudget", "/apis/policy/v1", "poddisruptionbudgets"},
    [KIND_CREDENTIAL] = {"Secret", "/api/v1", "secrets"},
    [KIND_SCALE] = {"NodeSetScale", "/apis/" SCALE_API_VERSION, "nodesetscales"},
    [KIND_NODE] = {"Node", "/api/v1", "nodes"},
};

const char *kind_name(enum kind kind)
{
    return kinds[kind].name;
}

char *kind_path(struct arena *arena, enum kind kind, const char *namespace, const char *name)
{
    return CONCAT(arena, kinds[kind].prefix, namespace != NULL ? "/namespaces/" : "", text_or(namespace, ""), "/",
                  kinds[kind].plural, name != NULL ? "/" : "", text_or(name, ""));
}

static void require(json_t *target, struct precondition precondition)
{
    if (precondition.uid != NULL)
        json_object_set_new(target, "uid", json_string(precondition.uid));
    if (precondition.version != 0)
        json_object_set_new(target, "resourceVersion", json_sprintf("%" PRIu64, precondition.version));
}

static struct http_request patch(struct arena *arena, const char *path, json_t *body, struct precondition precondition)
{
    require(json_make_path(body, "metadata"), precondition);
    return (struct http_request){
        .method = "PATCH", .path = path, .body = json_print(arena, body), .timeout_ms = API_TIMEOUT_MS};
}

struct http_request kube_apply(struct arena *arena, const char *path, json_t *body, struct precondition precondition)
{
    struct http_request request =
        patch(arena, CONCAT(arena, path, "?fieldManager=drover&force=true"), body, precondition);
    request.content_type = "application/apply-patch+yaml";
    return request;
}

struct http_request kube_merge(struct arena *arena, const char *path, json_t *body, struct precondition precondition)
{
    struct http_request request = patch(arena, CONCAT(arena, path, "?fieldManager=drover"), body, precondition);
    request.content_type = "application/merge-patch+json";
    return request;
}

static struct http_request deletion(struct arena *arena, const char *path, struct precondition precondition,
                                    const char *policy)
{
    json_t *options =
        json_pack("{s:s,s:s,s:s*}", "apiVersion", "v1", "kind", "DeleteOptions", "propagationPolicy", policy);
    require(json_make_path(options, "preconditions"), precondition);
    struct http_request request = {
        .method = "DELETE", .path = path, .body = json_print(arena, options), .timeout_ms = API_TIMEOUT_MS};
    json_decref(options);
    return request;
}

struct http_request kube_delete(struct arena *arena, const char *path, struct precondition precondition)
{
    return deletion(arena, path, precondition, NULL);
}

struct http_request kube_orphan(struct arena *arena, const char *path, struct precondition precondition)
{
    return deletion(arena, path, precondition, "Orphan");
}

struct http_request kube_get(const char *path)
{
    return (struct http_request){.method = "GET", .path = path, .timeout_ms = API_TIMEOUT_MS};
}

int kube_read_failure(const struct http_reply *reply, struct error *err)
{
    if (reply->status == 0)
        return error_set(err, "%s", text_or(reply->failure, "no reply"));
    if (http_ok(reply))
        return error_set(err, "the reply is malformed");
    struct error ignored;
    json_t *body = json_parse(reply->body, reply->body_bytes, &ignored);
    const char *message = json_text_at(body, "message");
    error_set(err, "HTTP %d%s%.500s", reply->status, message != NULL ? ", " : "", text_or(message, ""));
    json_decref(body);
    return -1;
}
