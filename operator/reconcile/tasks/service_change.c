#include "operator/reconcile/tasks/service_change.h"

static const char *class_of_service(const json_t *spec)
{
    return json_text_of(spec, "loadBalancerClass");
}

/* The low half tells later whether the class was Drover's, since a webhook may set one too. */
uint64_t service_applied_hash(const json_t *service)
{
    uint64_t hash = json_hash(HASH_START, service);
    const char *class = class_of_service(json_object_get(service, "spec"));
    return class != NULL ? hash >> 32 << 32 | hash32(class) : hash;
}

static const char *item_of(const json_t *spec, const char *list, size_t index)
{
    return json_string_value(json_array_get(json_object_get(spec, list), index));
}

static const char *address_of(const json_t *spec)
{
    const char *address = json_text_of(spec, "clusterIP");
    return text_is_empty(address) ? item_of(spec, "clusterIPs", 0) : address;
}

/* Kubernetes keeps what it has assigned if the wanted value is left out. */
static bool contradicts(const char *live, const char *wanted)
{
    return !text_is_empty(live) && !text_is_empty(wanted) && !text_equal(live, wanted);
}

static bool balancer_differs(const json_t *live, uint64_t applied, const json_t *wanted)
{
    if (!text_equal(json_text_of(live, "type"), "LoadBalancer") ||
        !text_equal(json_text_of(wanted, "type"), "LoadBalancer"))
        return false;
    int64_t live_port = json_int_at(live, "healthCheckNodePort", 0);
    int64_t wanted_port = json_int_at(wanted, "healthCheckNodePort", 0);
    if (live_port != 0 && wanted_port != 0 && live_port != wanted_port)
        return true;
    const char *class = class_of_service(live);
    if (class_of_service(wanted) != NULL)
        return !text_equal(class, class_of_service(wanted));
    return class != NULL && (uint32_t)applied == hash32(class);
}

bool service_must_be_made_again(const json_t *live, uint64_t applied, const json_t *wanted)
{
    return text_equal(address_of(live), "None") != text_equal(address_of(wanted), "None") ||
           contradicts(address_of(live), address_of(wanted)) ||
           contradicts(item_of(live, "clusterIPs", 1), item_of(wanted, "clusterIPs", 1)) ||
           contradicts(item_of(live, "ipFamilies", 0), item_of(wanted, "ipFamilies", 0)) ||
           balancer_differs(live, applied, wanted);
}

static void drop_if_held(const json_t *held, json_t *object, const char *key)
{
    if (json_object_get(held, decimal_format(json_int_at(object, key, 0)).text) != NULL)
        json_object_del(object, key);
}

json_t *service_for_trial(const json_t *live, const json_t *service)
{
    size_t index;
    json_t *port;
    json_t *held = json_object();
    json_object_set_new(held, decimal_format(json_int_at(live, "healthCheckNodePort", 0)).text, json_true());
    json_array_foreach (json_object_get(live, "ports"), index, port)
        json_object_set_new(held, decimal_format(json_int_at(port, "nodePort", 0)).text, json_true());

    json_t *trial = json_deep_copy(service);
    json_t *spec = json_object_get(trial, "spec");
    drop_if_held(held, spec, "healthCheckNodePort");
    json_array_foreach (json_object_get(spec, "ports"), index, port)
        drop_if_held(held, port, "nodePort");
    if (text_equal(address_of(live), address_of(spec)) && !text_equal(address_of(spec), "None") &&
        item_of(spec, "clusterIPs", 1) == NULL) {
        json_object_del(spec, "clusterIP");
        json_object_del(spec, "clusterIPs");
    }
    json_decref(held);
    return trial;
}
