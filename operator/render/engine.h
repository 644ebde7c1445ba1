/* What differs between engines and versions in a pod and its settings. */
#ifndef OPERATOR_RENDER_ENGINE_H
#define OPERATOR_RENDER_ENGINE_H

#include "base/json.h"
#include "crd/spec.h"

/* Under the engine's config directory. */
#define DIRECTORY_HTTP_CERTS "http-certs"
#define DIRECTORY_TRANSPORT_CERTS "transport-certs"

#define ACTION_RELOAD "cluster:admin/nodes/reload_secure_settings"
#define MOUNTS "/mnt/elastic-internal"

/* A setting of masters that comes from the startup ConfigMap, through an environment variable. */
struct startup_setting {
    const char *name, *variable, *key;
};

struct engine_layout {
    const char *home;
    const char *settings_file;
    const char *users_directory; /* where the Secret with users and roles is mounted */
    const char *jvm_property_prefix;
    const char *keystore_tool;
    const char *seed_hosts_setting;
    struct startup_setting election; /* the initial masters, or on 6.8 the quorum */
    bool readiness_port;             /* it opens a port while it knows a master */
    bool probes_port;                /* and the kubelet can reach that port and rely on it */
    bool starts_unrooted;            /* its image needs no capability to start */
    bool has_numeric_user;           /* so the kubelet can check runAsNonRoot */
    bool refuses_root;
};

struct engine_layout engine_layout_of(const struct spec *spec);
/* Adds the flat settings for TLS and users. */
void engine_add_security_settings(const struct spec *spec, json_t *settings);

#endif
