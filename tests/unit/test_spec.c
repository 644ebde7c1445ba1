/* Reading a resource into a spec, and the schema that describes it. */
#include "base/yaml.h"
#include "crd/read.h"
#include "crd/schema.h"
#include "tests/unit/check.h"

#include <string.h>

/* Each of these is a resource, given a part of it in YAML's flow style. Later keys replace earlier ones. */
#define RESOURCE(metadata, spec)                                                                                       \
    "{metadata: {name: logs, " metadata "}, spec: {version: 8.17.0, nodeSets: [{name: a, count: 1}], " spec "}}"
#define SPEC(fields) RESOURCE("", fields)
#define GROUP_AT(version, fields)                                                                                      \
    SPEC("version: " version ", nodeSets: [{name: a, count: 1, " fields "}, {name: m, count: 1}]")
#define GROUP(fields) GROUP_AT("8.17.0", fields)
#define POD(fields) GROUP("podTemplate: {spec: {" fields "}}")
#define ENGINE(fields) POD("containers: [{name: elasticsearch, " fields "}]")
#define CLAIM(name, size, more)                                                                                        \
    "{metadata: {name: " name "}, spec: {resources: {requests: {storage: " size "}}, " more "}}"
#define CLAIMS(list) GROUP("volumeClaimTemplates: [" list "]")
#define A "spec.nodeSets[0]"

static const char full[] =
    "metadata: {name: logs, namespace: search, uid: u1}\n"
    "spec:\n"
    "  version: 8.17.0\n"
    "  image: example.com/es:8.17.0\n"
    "  volumeClaimDeletePolicy: DeleteOnScaledownAndClusterDeletion\n"
    "  updateStrategy: {changeBudget: {maxSurge: 0, maxUnavailable: -1}}\n"
    "  http: {service: {spec: {ports: [{port: 80}]}}, tls: {selfSignedCertificate: {disabled: true, subjectAltNames: "
    "[{ip: '::1'}]}}}\n"
    "  nodeSets:\n"
    "  - name: firstGroup\n"
    "    count: 3\n"
    "    config: {node: {roles: [master, data_hot], attr.zone: a}, map: {'[a.b]': 1}}\n"
    "    resources: {limits: {memory: 4Gi}}\n"
    "    podTemplate: {spec: {containers: [{name: elasticsearch, env: [{name: A, value: b}]}]}}\n"
    "    volumeClaimTemplates: [" CLAIM("elasticsearch-data", "5Gi", "storageClassName: fast") "]\n";

static json_t *parse(const char *yaml)
{
    struct error err;
    json_t *documents = yaml_read(yaml, strlen(yaml), &err);
    if (documents == NULL)
        fail_msg("%s in %s", err.message, yaml);
    json_t *resource = json_incref(json_array_get(documents, 0));
    json_decref(documents);
    return resource;
}

static struct spec *read_yaml(const char *yaml)
{
    json_t *resource = parse(yaml);
    struct spec *spec = spec_read(resource);
    json_decref(resource);
    return spec;
}

static struct spec *read_valid(const char *yaml)
{
    struct spec *spec = read_yaml(yaml);
    if (!spec->valid)
        fail_msg("%s: %s", spec->findings.items[0].path, spec->findings.items[0].message);
    return spec;
}

/* Only its numbers may be used. */
static struct group first_group(const char *yaml)
{
    struct spec *spec = read_valid(yaml);
    struct group group = spec->groups.items[0];
    spec_free(spec);
    return group;
}

static void expect_finding(const char *yaml, enum severity severity, const char *path, const char *part)
{
    struct spec *spec = read_yaml(yaml);
    bool found = false;
    EACH (finding, spec->findings)
        found |=
            finding->severity == severity && text_equal(finding->path, path) && strstr(finding->message, part) != NULL;
    if (!found)
        fail_msg("no \"%s: ...%s\" for %s", path, part, yaml);
    assert_int_equal(spec->valid, severity == SEVERITY_WARNING);
    spec_free(spec);
}

static void refused(const char *yaml, const char *path, const char *part)
{
    expect_finding(yaml, SEVERITY_ERROR, path, part);
}

static void a_minimal_resource_gets_safe_defaults(void **state)
{
    (void)state;
    struct spec *spec = read_valid(SPEC(""));
    assert_int_equal(spec->findings.count, 0);
    assert_string_equal(spec->namespace, "default");
    assert_string_equal(spec->image, "docker.elastic.co/elasticsearch/elasticsearch:8.17.0");
    assert_string_equal(spec->json, "{\"version\":\"8.17.0\"}");
    assert_true(spec->security && spec->http_tls && spec->keep_claims);
    assert_int_equal(spec->max_surge, UNLIMITED);
    assert_int_equal(spec->max_unavailable, 1);
    const struct group *group = &spec->groups.items[0];
    assert_int_equal(group->roles, (1U << ROLE_COUNT) - 1 - ROLE_VOTING_ONLY);
    assert_string_equal(group->pod_template, "{}");
    assert_string_equal(group->claims.items[0].name, "elasticsearch-data");
    assert_int_equal(group->claims.items[0].bytes, 1 << 30);
    spec_free(spec);
}

static void what_the_user_wrote_is_read(void **state)
{
    (void)state;
    struct spec *spec = read_valid(full);
    assert_true(spec->security && !spec->http_tls && !spec->keep_claims);
    assert_int_equal(spec->max_surge, 0);
    assert_int_equal(spec->max_unavailable, UNLIMITED);
    const struct group *group = &spec->groups.items[0];
    assert_string_equal(group->name, "firstGroup");
    assert_string_equal(group->config,
                        "{\"node.roles\":[\"master\",\"data_hot\"],\"node.attr.zone\":\"a\",\"map.[a.b]\":1}");
    assert_has(group->pod_template, "}],\"resources\":{\"limits\":{\"memory\":\"4Gi\"}}");
    spec_free(spec);

    spec = read_valid(SPEC("nodeSets: null, nodes: [{nodeCount: 2}]"));
    assert_string_equal(spec->groups.items[0].name, "default");
    assert_int_equal(spec->groups.items[0].count, 2);
    spec_free(spec);
}

/* If this fails, the release would restart every pod or replace every volume. Fix the code, not the numbers. */
static void stored_hashes_never_change(void **state)
{
    (void)state;
    assert_string_equal(hash_format(first_group(full).revision).text, "cd00271bf62d0330");
    assert_string_equal(hash_format(first_group(full).storage_shape).text, "f7fc56914ea1752f");
}

static void the_revision_follows_only_what_shapes_pods(void **state)
{
    (void)state;
    static const char *const same[] = {
        GROUP("name: b, count: 5"),
        CLAIMS(CLAIM("elasticsearch-data", "9Gi", "")),
        GROUP(
            "config: {}, resources: {}, podTemplate: {metadata: {creationTimestamp: null}, spec: {containers: null}}"),
        SPEC("security: {enabled: true}, distribution: elasticsearch, revisionHistoryLimit: 2, auth: {}, monitoring: "
             "{logs: {}}"),
    };
    static const char *const different[] = {
        SPEC("version: 8.17.1"),
        SPEC("image: other"),
        SPEC("security: {enabled: false}"),
        SPEC("http: {tls: {selfSignedCertificate: {disabled: true}}}"),
        GROUP("config: {a: 1}"),
        GROUP("resources: {limits: {cpu: 1}}"),
        POD("priorityClassName: high"),
        CLAIMS(CLAIM("elasticsearch-data", "1Gi", "") "," CLAIM("more", "1Gi", "")),
    };
    uint64_t plain = first_group(SPEC("")).revision;
    for (size_t i = 0; i < COUNT_OF(same); i++)
        assert_int_equal(first_group(same[i]).revision, plain);
    for (size_t i = 0; i < COUNT_OF(different); i++)
        assert_int_not_equal(first_group(different[i]).revision, plain);
    assert_int_equal(first_group(GROUP("config: {a: {b: 1}, c: 2}")).revision,
                     first_group(GROUP("config: {c: 2, a.b: 1}")).revision);
}

static void the_storage_shape_ignores_sizes_order_and_spelling(void **state)
{
    (void)state;
    uint64_t plain = first_group(SPEC("")).storage_shape;
    assert_int_equal(
        plain,
        first_group(
            CLAIMS(
                "{apiVersion: v1, kind: PersistentVolumeClaim, status: {}, metadata: {name: elasticsearch-data, "
                "creationTimestamp: null, labels: {}},"
                "spec: {accessModes: [ReadWriteOnce], volumeMode: Filesystem, resources: {requests: {storage: 7Gi}}}}"))
            .storage_shape);
    assert_int_equal(
        plain,
        first_group(ENGINE("volumeMounts: [{name: elasticsearch-data, mountPath: /usr/share/elasticsearch/data/}]"))
            .storage_shape);
    assert_int_equal(first_group(CLAIMS(CLAIM("elasticsearch-data", "1", "") "," CLAIM("b", "2", ""))).storage_shape,
                     first_group(CLAIMS(CLAIM("b", "3", "") "," CLAIM("elasticsearch-data", "4", ""))).storage_shape);
    const char *relabelled = CLAIMS("{metadata: {name: elasticsearch-data, labels: {chart: v2}},"
                                    " spec: {resources: {requests: {storage: 1024Mi}}}}");
    assert_int_equal(first_group(relabelled).storage_shape, first_group(GROUP("")).storage_shape);

    /* Each of these would start a pod on an empty directory if it were treated as a restart. */
    static const char *const moved[] = {
        CLAIMS(CLAIM("elasticsearch-data", "1Gi", "storageClassName: fast")),
        GROUP("config: {path.data: data/sub}"),
        ENGINE("volumeMounts: [{name: elasticsearch-data, mountPath: /usr/share/elasticsearch/data, subPath: x}]"),
        POD("volumes: [{name: elasticsearch-data, emptyDir: {}}]"),
    };
    for (size_t i = 0; i < COUNT_OF(moved); i++)
        assert_int_not_equal(first_group(moved[i]).storage_shape, plain);
}

static void data_is_ephemeral_unless_a_lasting_volume_holds_it(void **state)
{
    (void)state;
    assert_false(first_group(SPEC("")).ephemeral);
    assert_false(first_group(POD("volumes: [{name: elasticsearch-data, hostPath: {path: /d}}]")).ephemeral);
    assert_false(
        first_group(POD("volumes: [{name: elasticsearch-data, persistentVolumeClaim: {claimName: c}}]")).ephemeral);
    assert_true(first_group(POD("volumes: [{name: elasticsearch-data, emptyDir: {}}]")).ephemeral);
    assert_true(first_group(POD("volumes: [{name: elasticsearch-data, emptyDir: null}]")).ephemeral);
    assert_true(first_group(POD("volumes: [{name: elasticsearch-data, ephemeral: {}}]")).ephemeral);
    assert_true(first_group(GROUP("config: {path.data: /usr/share/elasticsearch/data2}")).ephemeral);
    assert_true(first_group(GROUP("config: {path.data: data/../logs}")).ephemeral);
    assert_true(first_group(ENGINE("volumeMounts: [{name: elasticsearch-data, mountPath: /elsewhere}]")).ephemeral);
}

static void roles_come_from_a_list_a_string_or_switches(void **state)
{
    (void)state;
    assert_int_equal(first_group(GROUP("config: {node.roles: []}")).roles, 0);
    assert_int_equal(first_group(GROUP("config: {node: {roles: 'data , ingest'}}")).roles, ROLE_DATA | ROLE_INGEST);
    assert_int_equal(
        first_group(GROUP_AT("7.17.0", "config: {node.data: 'false', node.ml: false, node.voting_only: true}")).roles,
        ROLE_MASTER | ROLE_INGEST | ROLE_REMOTE_CLUSTER_CLIENT | ROLE_VOTING_ONLY);
    refused(GROUP("config: {node.roles: [master, hot]}"), A ".config.node.roles[1]", "not a role");
    refused(GROUP("config: {node.roles: cluster_manager}"), A ".config.node.roles", "not a role");
    refused(GROUP("config: {node.roles: [voting_only]}"), A ".config.node.roles", "needs the master role");
    refused(GROUP("config: {node.master: true}"), A ".config.node.master", "removed");
    refused(GROUP_AT("7.8.0", "config: {node.roles: []}"), A ".config.node.roles", "7.9");
    refused(GROUP_AT("7.9.0", "config: {node.roles: [], node.data: true}"), A ".config.node.data", "combined");
    refused(ENGINE("env: [{name: node.roles, value: data}]"), A ".podTemplate.spec.containers[0].env[0].name", "roles");
    refused(SPEC("nodeSets: [{name: a}, {name: b, count: 1, config: {node.roles: [master, voting_only]}}]"),
            "spec.nodeSets", "master role");
}

static void names_must_make_valid_and_distinct_objects(void **state)
{
    (void)state;
    refused(RESOURCE("name: a234567890123456789012345678901234567", ""), "metadata.name", "limit is 36");
    refused(RESOURCE("name: 1st", ""), "metadata.name", "start with a letter");
    refused(GROUP("name: a.b"), A ".name", "inner dashes");
    refused(GROUP("name: HTTP"), A ".name", "own Services");
    refused(GROUP("name: M"), "spec.nodeSets[1].name", "share the StatefulSet logs-es-m");
    refused(RESOURCE("name: a23456789012345678901234567890123456", "nodeSets: [{name: a2345678901, count: 10}]"),
            A ".name", "limit is 50");
    spec_free(read_valid(
        RESOURCE("name: a23456789012345678901234567890123456", "nodeSets: [{name: a2345678901, count: 9}]")));
}

static void bad_values_are_refused_by_their_path(void **state)
{
    (void)state;
    refused("[]", "spec", "required");
    refused(SPEC("version: 8.10"), "spec.version", "three parts");
    refused(SPEC("version: 10.0.0"), "spec.version", "not supported");
    refused(SPEC("nodes: [{name: b}]"), "spec.nodes", "only one");
    refused(SPEC("image: \"a\\0b\""), "spec.image", "zero byte");
    refused(SPEC("http: {tls: {selfSignedCertificate: {subjectAltNames: [{ip: 1.2.3}]}}}"),
            "spec.http.tls.selfSignedCertificate.subjectAltNames[0].ip", "address");
    refused(GROUP("count: -1"), A ".count", "negative");
    refused(GROUP("count: 1001"), A ".count", "1000");
    refused(GROUP("count: 1000"), "spec.nodeSets", "1000 nodes in all, but has 1001");
    refused(GROUP("config: {a.b: 1, a: {b: 2}}"), A ".config.a.b", "twice");
    refused(GROUP("config: {node.name: x}"), A ".config.node.name", "left to Drover");
    refused(GROUP("config: {xpack.security.enabled: false}"), A ".config.xpack.security.enabled", "TLS");
    refused(POD("containers: {}"), A ".podTemplate.spec.containers", "must be a list");
    refused(POD("containers: [{name: es}]"), A ".podTemplate.spec.containers[0].image", "required");
    refused(ENGINE("env: [{name: A, value: 1}]"), A ".podTemplate.spec.containers[0].env[0].value", "quotes");
    refused(ENGINE("resources: {limits: {memory: 2GB}}"), A ".podTemplate.spec.containers[0].resources.limits.memory",
            "quantity");
    refused(CLAIMS("{metadata: {name: elasticsearch-data}}"),
            A ".volumeClaimTemplates[0].spec.resources.requests.storage", "required");
    refused(CLAIMS(CLAIM("data", "1Gi", "")), A ".volumeClaimTemplates[0].metadata.name", "no container mounts");
}

static void recovery_and_workloads_are_checked(void **state)
{
    (void)state;
    struct spec *spec = read_valid(SPEC("recovery: {lostNodeTimeout: 1h30m5s}"));
    assert_int_equal(spec->lost_node_ms, 5405000);
    spec_free(spec);
    refused(SPEC("recovery: {lostNodeTimeout: '30'}"), "spec.recovery.lostNodeTimeout", "such as 90s");
    refused(SPEC("recovery: {lostNodeTimeout: 5s1h}"), "spec.recovery.lostNodeTimeout", "such as 90s");
    refused(SPEC("recovery: {lostNodeTimeout: 0m}"), "spec.recovery.lostNodeTimeout", "above 0");
    refused(GROUP("workload: Deployment"), A ".workload", "master or data role");
    refused(GROUP("workload: Deployment, ordinals: {start: 1}"), A ".ordinals.start", "needs a StatefulSet");
}

static void nothing_is_silently_ignored(void **state)
{
    (void)state;
    refused(SPEC("version: 8.9.0, remoteClusterServer: {enabled: true}"), "spec.remoteClusterServer.enabled", "8.10");
    refused(SPEC("secureSettings: [{secretName: a, entries: [{key: k, path: a/b}]}]"),
            "spec.secureSettings[0].entries[0].path", "setting's name");
    refused(SPEC("secureSettings: [{secretName: a, entries: []}]"), "spec.secureSettings[0].entries", "empty");
    refused(SPEC("secureSettings: [{secretName: a, entries: [{key: k, path: ../x}]}]"),
            "spec.secureSettings[0].entries[0].path", "setting's name");
    refused(SPEC("auth: {roles: [{secretName: a/b}]}"), "spec.auth.roles[0].secretName", "object's name");
    refused(SPEC("monitoring: {logs: {elasticsearchRefs: [{name: a}, {name: b}]}}"),
            "spec.monitoring.logs.elasticsearchRefs", "one cluster");
    refused(SPEC("remoteClusters: [{name: a.b, elasticsearchRef: {name: a}}]"), "spec.remoteClusters[0].name",
            "letters");
    refused(SPEC("podDisruptionBudget: {spec: {maxUnavailable: 0, minAvailable: 1}}"), "spec.podDisruptionBudget.spec",
            "not both");
    refused(GROUP("zoneAwareness: {topologyKey: 'a b'}"), A ".zoneAwareness.topologyKey", "label's key");
    refused(RESOURCE("annotations: {eck.k8s.elastic.co/managed: 'nope'}", ""),
            "metadata.annotations.eck.k8s.elastic.co/managed", "must be");
    refused(RESOURCE("annotations: {eck.k8s.elastic.co/disable-upgrade-predicates: 'one_master_at_a_time,typo'}", ""),
            "metadata.annotations.eck.k8s.elastic.co/disable-upgrade-predicates", "typo");
    expect_finding(RESOURCE("annotations: {eck.k8s.elastic.co/es-client-timeout: 1m}", ""), SEVERITY_WARNING,
                   "metadata.annotations.eck.k8s.elastic.co/es-client-timeout", "no effect");
    expect_finding(SPEC("serviceAccountName: a"), SEVERITY_WARNING, "spec.serviceAccountName", "no effect");
    expect_finding(SPEC("nodeSets: [{name: a, count: 1, config: {node.roles: [master, data_hot]}}]"), SEVERITY_WARNING,
                   "spec.nodeSets", "data_content, which new indices need");
    expect_finding(SPEC("nodeSets: [{name: a, count: 1, config: {node.roles: [master, data_content]}}]"),
                   SEVERITY_WARNING, "spec.nodeSets", "data_hot, which new data streams need");
    refused(SPEC("http: {service: {spec: {type: LoadBalancer, clusterIP: None}}}"), "spec.http.service.spec.clusterIP",
            "cannot be None");
    refused(GROUP("config: {http.port: 9201}"), A ".config.http.port", "must be 9200");
    spec_free(read_valid(GROUP("config: {http.port: 9200}")));
    expect_finding(GROUP("config: {http.host: localhost}"), SEVERITY_WARNING, A ".config.http.host", "left to Drover");
    expect_finding(GROUP("config: {cluster.initial_master_nodes: [a]}"), SEVERITY_WARNING,
                   A ".config.cluster.initial_master_nodes", "no effect");
    spec_free(read_valid(SPEC("hibernate: false, podDisruptionBudget: {}, secureSettings: [], updateStrategy: "
                              "{type: OnDelete, changeBudget: {maxSurge: 0, maxUnavailable: 0}}")));
}

/* Swaps each value below `parent`, one at a time, and reads the resource. */
static void read_with_each_swapped(const json_t *resource, json_t *parent, json_t *odd)
{
    const char *key;
    size_t index;
    json_t *child;
    json_object_foreach (parent, key, child) {
        json_incref(child);
        json_object_set(parent, key, odd);
        spec_free(spec_read(resource));
        json_object_set_new(parent, key, child);
        read_with_each_swapped(resource, child, odd);
    }
    json_array_foreach (parent, index, child) {
        json_incref(child);
        json_array_set(parent, index, odd);
        spec_free(spec_read(resource));
        json_array_set_new(parent, index, child);
        read_with_each_swapped(resource, child, odd);
    }
}

static void no_wrong_type_anywhere_crashes_the_reader(void **state)
{
    (void)state;
    json_t *resource = parse(full);
    json_t *odd =
        parse("[null, true, -1, 9223372036854775807, 0.5, '', \"\\u00e9\\n\", [], [null], [[1]], {}, {name: 1}]");
    for (size_t i = 0; i < json_array_size(odd); i++)
        read_with_each_swapped(resource, resource, json_array_get(odd, i));
    json_t *untouched = parse(full);
    assert_true(json_equal(resource, untouched));
    spec_free(spec_read(NULL));
    json_decref(untouched);
    json_decref(odd);
    json_decref(resource);
}

static void expect_described(const json_t *schema)
{
    const char *key;
    json_t *field;
    json_object_foreach (json_object_get(schema, "properties"), key, field) {
        if (text_is_empty(json_text_of(field, "description")))
            fail_msg("%s has no description", key);
        expect_described(field);
    }
    if (json_object_get(schema, "items") != NULL)
        expect_described(json_object_get(schema, "items"));
}

static void kubectl_explain_has_a_text_for_every_field(void **state)
{
    (void)state;
    json_t *crd = schema_load();
    const json_t *fields =
        json_at(json_array_get(json_at(crd, "spec.versions"), 0), "schema.openAPIV3Schema.properties");
    assert_non_null(json_at(fields, "spec.properties.nodeSets"));
    expect_described(json_at(fields, "spec"));
    expect_described(json_at(fields, "status"));
    json_decref(crd);
}

#define DOWNWARD(label) RESOURCE("annotations: {eck.k8s.elastic.co/downward-node-labels: '" label "'}", "")

static bool operator_takes(const char *yaml, const char *exposed)
{
    json_t *resource = parse(yaml);
    struct spec *spec = spec_read_at(resource, &(struct site){.exposed_labels = {&exposed, exposed != NULL, 0}}, NULL);
    bool valid = spec->valid;
    spec_free(spec);
    json_decref(resource);
    return valid;
}

static void only_topology_labels_and_the_host_name_are_exposed_unasked(void **state)
{
    (void)state;
    assert_true(operator_takes(DOWNWARD("topology.kubernetes.io/region,kubernetes.io/hostname"), NULL));
    assert_true(operator_takes(GROUP("zoneAwareness: {}"), "^example.com/"));
    assert_false(operator_takes(DOWNWARD("kubernetes.io/hostname,example.com/customer"), NULL));
    assert_false(operator_takes(GROUP("zoneAwareness: {topologyKey: example.com/customer}"), NULL));
    assert_true(operator_takes(DOWNWARD("example.com/customer"), "^example.com/"));
    assert_true(operator_takes(GROUP("zoneAwareness: {topologyKey: rack}"), "^rack$"));
    /* A command cannot know the operator's flags. */
    expect_finding(GROUP("zoneAwareness: {topologyKey: rack}"), SEVERITY_WARNING, A ".zoneAwareness.topologyKey",
                   "--exposed-node-labels");
}

static struct backup_spec backup_of(const char *manifest)
{
    json_t *resource = parse(manifest);
    struct spec *spec = spec_read(resource);
    struct backup_spec backup = *spec->backup;
    spec_free(spec);
    json_decref(resource);
    return backup;
}

static void a_place_and_a_schedule_are_known_by_their_meaning(void **state)
{
    (void)state;
#define BACKUP(path, when)                                                                                             \
    backup_of(SPEC("backup: {repository: {type: fs, settings: {location: " path "}}, schedule: '" when "'}"))
    assert_int_equal(BACKUP("/a/b", "").repository.place, BACKUP("/a//./b/", "").repository.place);
    assert_int_not_equal(BACKUP("/a/b", "").repository.place, BACKUP("/ab", "").repository.place);
    assert_int_not_equal(BACKUP("/a", "0 3 * * 1").schedule_hash, BACKUP("/a", "0 3 1-31 * 1").schedule_hash);
}

static void backups_and_restores_are_checked(void **state)
{
    (void)state;
#define BUCKET "repository: {type: s3, settings: {bucket: b}}"
    refused(SPEC("backup: {schedule: '0 3 * * *'}"), "spec.backup.repository", "is required");
    refused(SPEC("backup: {repository: {type: s3}}"), "spec.backup.repository.settings.bucket", "is required");
    refused(SPEC("backup: {repository: {type: azure, settings: {sas_token: a}}}"),
            "spec.backup.repository.settings.sas_token", "secureSettings");
    refused(SPEC("backup: {repository: {type: azure, settings: {readonly: true}}}"),
            "spec.backup.repository.settings.readonly", "cannot be true");
    refused(SPEC("backup: {" BUCKET ", schedule: '0 0 3 * * ?'}"), "spec.backup.schedule", "five fields");
    refused(SPEC("backup: {" BUCKET ", schedule: '@daily', timeZone: Berlin}"), "spec.backup.timeZone", "such as");
    refused(SPEC("backup: {" BUCKET ", retention: {keep: 0}}"), "spec.backup.retention.keep", "1 or more");
    refused(SPEC("backup: {" BUCKET ", retention: {maxAge: 2w}}"), "spec.backup.retention.maxAge", "30d");
    refused(SPEC("restore: {" BUCKET ", snapshot: 'logs-*'}"), "spec.restore.snapshot", "one snapshot");
    refused(SPEC("updateStrategy: {maxSnapshotWait: 5}"), "spec.updateStrategy.maxSnapshotWait", "a duration");
    expect_finding(SPEC("backup: {repository: {type: fs, settings: {location: /a}}}"), SEVERITY_WARNING,
                   "spec.backup.repository", "path.repo");

    struct spec *spec = read_yaml(SPEC(
        "image: 'a b', backup: {retention: {maxAge: 30d}, repository: {type: azure, settings: {a: {b: 1}, c: true}}}"));
    assert_true(!spec->valid && spec->backup_is_valid);
    assert_int_equal(spec->backup->max_age_ms, INT64_C(30) * 86400000);
    assert_string_equal(spec->backup->repository.settings, "{\"a.b\":\"1\",\"c\":\"true\"}");
    spec_free(spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_minimal_resource_gets_safe_defaults),
        cmocka_unit_test(what_the_user_wrote_is_read),
        cmocka_unit_test(stored_hashes_never_change),
        cmocka_unit_test(the_revision_follows_only_what_shapes_pods),
        cmocka_unit_test(the_storage_shape_ignores_sizes_order_and_spelling),
        cmocka_unit_test(data_is_ephemeral_unless_a_lasting_volume_holds_it),
        cmocka_unit_test(roles_come_from_a_list_a_string_or_switches),
        cmocka_unit_test(names_must_make_valid_and_distinct_objects),
        cmocka_unit_test(bad_values_are_refused_by_their_path),
        cmocka_unit_test(recovery_and_workloads_are_checked),
        cmocka_unit_test(nothing_is_silently_ignored),
        cmocka_unit_test(no_wrong_type_anywhere_crashes_the_reader),
        cmocka_unit_test(kubectl_explain_has_a_text_for_every_field),
        cmocka_unit_test(only_topology_labels_and_the_host_name_are_exposed_unasked),
        cmocka_unit_test(backups_and_restores_are_checked),
        cmocka_unit_test(a_place_and_a_schedule_are_known_by_their_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
