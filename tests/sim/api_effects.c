/* What a write to the API server means in the world. Everything is read from the objects that Drover really sent. */
#include "tests/sim/scaling.h"

#include "base/json.h"
#include "tests/sim/snapshots.h"

#include <stdlib.h>
#include <string.h>

#define ECK "elasticsearch.k8s.elastic.co/"

static const char *text_in(const char *object, const char *key)
{
    return api_text(scan_member(span_of(object), key));
}

static int number_of(struct span span)
{
    return span.at != NULL ? (int)strtol(span.at + (span.at[0] == '"'), NULL, 10) : 0;
}

static const char *kept(struct span span)
{
    return arena_copy(&sim.arena, span.at, span.bytes);
}

static int blueprint_of_set(int set, struct span template)
{
    struct span metadata = scan_member(template, "metadata");
    struct blueprint blueprint = {
        .set = set,
        .labels = kept(scan_member(metadata, "labels")),
        .annotations = kept(scan_member(metadata, "annotations")),
    };
    blueprint.revision = hash_parse(text_in(blueprint.annotations, "drover.operator/revision"));
    blueprint.mark = number_of(scan_member(span_of(blueprint.annotations), "mark"));
    blueprint.flaw = number_of(scan_member(span_of(blueprint.annotations), "flaw"));
    blueprint.hides_data_role = text_in(blueprint.annotations, "hides") != NULL;
    blueprint.needs_labels = text_in(blueprint.annotations, "drover.operator/node-labels") != NULL;
    version_parse(text_in(blueprint.labels, ECK "version"), &blueprint.version);
    struct span key;
    struct span value;
    for (struct scan scan = scan_open(span_of(blueprint.labels)); scan_next(&scan, &key, &value);) {
        if (span_is(value, "\"true\"") && text_starts(key.at, ECK "node-"))
            blueprint.roles |= role_parse(kept(key) + strlen(ECK "node-"));
    }
    snapshots_check_template(blueprint.set, blueprint.version);
    return catalog_blueprint(&blueprint);
}

/* NOBODY for a Secret that is no config. */
static int blueprint_of_secret(const struct record *secret)
{
    const char *revision = text_in(secret->annotations, "drover.operator/revision");
    if (revision == NULL)
        return NOBODY;
    int set = catalog_set(text_in(secret->labels, ECK "statefulset-name"), NULL);
    return catalog_blueprint(&(struct blueprint){.set = set, .revision = hash_parse(revision)});
}

static uint64_t config_bit(const struct record *secret)
{
    int blueprint = blueprint_of_secret(secret);
    return blueprint < BLUEPRINTS_MAX ? UINT64_C(1) << blueprint : 0;
}

static struct storage storage_of(const struct record *set)
{
    struct span claims = scan_member(span_of(set->spec), "volumeClaimTemplates");
    return set->resource == R_DEPLOYMENT ? (struct storage){CLASS_DEPLOYMENT, 0}
                                         : storage_parse(claims.at != NULL ? kept(claims) : "");
}

/* A creationTimestamp has whole seconds, so nobody can tell which of two sets of one second is the younger. The
 * first by name is taken for it. */
static void order_sets_of_one_second(const struct record *record, int set)
{
    for (int round = 0; round < SETS_MAX; round++) {
        EACH_RECORD (peer, record->resource) {
            int other = catalog_find_set(peer->name);
            uint8_t born = sim.world.sets[set].born;
            if (peer->created_ms / 1000 == record->created_ms / 1000 && strcmp(peer->name, record->name) < 0 &&
                sim.world.sets[other].born == born - 1) {
                sim.world.sets[set].born--;
                sim.world.sets[other].born++;
            }
        }
    }
}

/* For a write that scales a StatefulSet down or lowers its partition. Only the pods that it stops matter. */
static bool is_set_stop_overtaken(const struct io *io, int set, struct set_spec next)
{
    const struct model_set *was = &sim.world.sets[set];
    if (sim.world.asleep)
        return overtaken_hibernation(io);
    bool overtaken = was->storage.class == CLASS_DEPLOYMENT || next.blueprint != was->spec.blueprint ||
                     next.rolling != was->spec.rolling;
    EACH_NODE (node) {
        int place = catalog.nodes[node].ordinal - next.first;
        if (catalog.nodes[node].set != set)
            continue;
        if (!in_range(&was->spec, node))
            overtaken |= in_range(&next, node);
        else if (!in_range(&next, node))
            overtaken |= overtaken_stop(io, node, true);
        else if (next.rolling && place >= next.partition && place < was->spec.partition)
            overtaken |= overtaken_stop(io, node, false);
    }
    return overtaken;
}

/* Nothing in Kubernetes lets a pod be stopped only if its claim has not been deleted. */
static void count_stop(const struct io *io, const struct circumstances *when)
{
    sim.counts.stops++;
    sim.counts.soft_stops += when->overtaken;
    if (sim.claim_deleted_ms >= io->knew_until_ms && sim.claim_deleted_ms != 0)
        sim_cut_short("a stop has raced the user's deletion of a claim");
}

static void write_set(const struct io *io, struct circumstances *when, const struct record *record)
{
    enum { TEMPLATE, ORDINALS, REPLICAS, STRATEGY, FIELDS };
    struct span spec[FIELDS] = {0};
    struct scan scan = scan_open(span_of(record->spec));
    SCAN_PICK(&scan, spec, "template", "ordinals", "replicas", "updateStrategy");
    struct span strategy = spec[STRATEGY];
    int set = catalog_set(record->name, text_in(record->labels, "drover.operator/group"));
    struct set_spec next = {
        .blueprint = (uint8_t)blueprint_of_set(set, spec[TEMPLATE]),
        .first = (uint8_t)number_of(scan_member(spec[ORDINALS], "start")),
        .replicas = (uint8_t)number_of(spec[REPLICAS]),
        .rolling = span_is(scan_member(strategy, "type"), "\"RollingUpdate\""),
        .partition = (uint8_t)number_of(scan_member(scan_member(strategy, "rollingUpdate"), "partition")),
    };
    const struct model_set *was = &sim.world.sets[set];
    if (was->exists && was->spec.blueprint != next.blueprint)
        process_did("update %s", record->name);
    if (!was->exists || was->spec.replicas != next.replicas || was->spec.first != next.first)
        process_did("%s %s %d", was->exists ? "scale" : "create", record->name, next.replicas);
    if (was->exists && (was->spec.rolling != next.rolling || was->spec.partition != next.partition))
        process_did(next.rolling ? "partition %s %d" : "OnDelete %s", record->name, next.partition);
    bool opens =
        next.rolling && was->spec.rolling && next.partition < was->spec.partition && next.partition < next.replicas;
    const struct model_pod *first = opens ? &sim.world.nodes[catalog_node(set, next.first + next.partition)].pod : NULL;
    opens = opens && first->phase != NO_POD && !first->terminating && first->blueprint != next.blueprint;
    if (was->exists && (next.replicas < was->spec.replicas || opens)) {
        when->overtaken &= is_set_stop_overtaken(io, set, next);
        count_stop(io, when);
        if (!sim.world.asleep)
            disruption_check_stop(when);
    }
    bool created = !was->exists;
    if (created)
        drover_creates_set(&sim.world, set, next, storage_of(record),
                           text_starts(text_in(record->annotations, "drover.operator/storage"), "00000000"));
    if (created)
        order_sets_of_one_second(record, set);
    drover_writes_set(&sim.world, when, set, next);
    /* A set that names a deleted resource as its owner is garbage from the start. */
    if (created && (store_records[R_ELASTICSEARCH] == NULL || store_records[R_ELASTICSEARCH]->uid != record->owner))
        sim.world.sets[set].owner = NOBODY;
}

static int node_of_claim(const struct record *claim)
{
    return catalog_find_node(claim->name + strlen("elasticsearch-data-"));
}

const char *api_effect_of_resize(const struct record *claim, struct span spec)
{
    if (spec.at == NULL)
        return NULL;
    disks_check_resize(node_of_claim(claim), storage_parse(kept(spec)).extra);
    const char *objection = world_resize_claim(&sim.world, node_of_claim(claim), storage_parse(kept(spec)).extra);
    /* Only by asking can Drover learn that a claim whose disk is filling still cannot grow. */
    const struct desired_group *group = group_at(&sim.world, node_of_claim(claim));
    sim.counts.writes -= objection != NULL && group != NULL && group->size_max > 0;
    if (objection == NULL)
        process_did("resize %s", node_name(node_of_claim(claim)));
    return objection;
}

static void mark_claim(const struct record *record)
{
    struct model_claim *claim = &sim.world.nodes[node_of_claim(record)].claim;
    const struct record *resource = store_records[R_ELASTICSEARCH];
    claim->owner = resource != NULL && resource->uid == record->owner ? sim.world.resource_life : NOBODY;
    claim->owner = record->owner != 0 ? claim->owner : 0;
    claim->labelled = record->labelled;
    claim->cluster = strstr(text_or(record->annotations, ""), "cluster-uuid") != NULL;
}

static void write_startup(const char *data)
{
    sim_trace("    the startup settings are %s", data);
    drover_writes_startup(&sim.world, mask_parse(text_in(data, "initial_master_nodes")),
                          number_of(scan_member(span_of(data), "minimum_master_nodes")));
    sim.world.suspended = mask_parse(text_or(text_in(data, "suspended_pods.txt"), ""));
}

static void write_status(const struct circumstances *when, const struct record *record)
{
    autoscaler_follow_status(when);
    sim.world.uuid_recorded = strstr(record->status, "\"clusterUUID\"") != NULL;
    sim.world.asleep = strstr(record->status, "\"hibernated\"") != NULL;
    /* A first journal that is made from an old list may miss some of the kept claims. */
    EACH_NODE (node)
        sim.world.nodes[node].abandoned |= when->in_old_view && sim.world.resource_life > 1 &&
                                           !is_placed(&sim.world, node) &&
                                           strstr(record->status, "\"counter\":1,") != NULL;
    const char *abandoned = api_text(scan_member(scan_member(span_of(record->status), "journal"), "abandonedUUID"));
    if (abandoned != NULL && !sim.world.may_bootstrap && text_equal(abandoned, mirror_uuid(sim.world.engine.cluster)))
        violate("Identity: a cluster is given up although a master still has it");
    /* An idle Drover finds what a late write has left at its next reading of the settings. */
    if (user_sees_ready() && (sim.late_write_ms == 0 || sim.now_ms - sim.late_write_ms > SECONDS(65)))
        drover_says_ready(&sim.world, when);
}

static bool changes_value(const struct record *before, const struct record *after, const char *key)
{
    const char *old = api_text(scan_member(span_of(before->data), key));
    return old != NULL && !text_equal(old, api_text(scan_member(span_of(after->data), key)));
}

void api_effect_of_write(struct io *io, const struct record *before, struct record *after)
{
    if ((text_ends(after->name, "-transport-certs") || text_ends(after->name, "-http-certs-internal")) &&
        (changes_value(before, after, "tls.crt") || changes_value(before, after, "ca.crt")))
        sim.certificates_changed_ms = sim.now_ms;
    struct circumstances when = process_circumstances(io);
    switch (after->resource) {
    case R_ELASTICSEARCH:
        write_status(&when, after);
        if (user_sees_ready() && !text_equal(text_in(before->status, "phase"), "Ready"))
            drover_ends_change(&sim.world, &when);
        return;
    case R_SET:
    case R_DEPLOYMENT:
        /* The model has one set for a name. Drover would report the two, and ask the user to delete one. */
        if (sim.is_late_write && store_find(after->resource == R_SET ? R_DEPLOYMENT : R_SET, after->name) != NULL)
            sim_cut_short("a late request has given a StatefulSet and a Deployment one name");
        if (before->generation != after->generation)
            write_set(io, &when, after);
        break;
    case R_CLAIM:
        mark_claim(after);
        break;
    case R_SECRET:
        sim.world.configs |= config_bit(after);
        break;
    case R_CONFIGMAP:
        write_startup(after->data);
        break;
    case R_POD:
        if (text_in(after->annotations, "topology.kubernetes.io/zone") != NULL)
            sim.world.nodes[mirror_node_of(after)].pod.awaits_labels = false;
        break;
    default:
        break;
    }
    nature_changed(false);
}

static void delete_for_drover(struct io *io, const struct record *record, bool orphans)
{
    struct circumstances when = process_circumstances(io);
    if (record->resource == R_POD) {
        process_did("stop %s", record->name);
        when.overtaken &= overtaken_stop(io, catalog_find_node(record->name), false);
        count_stop(io, &when);
        disruption_check_stop(&when);
        drover_deletes_pod(&sim.world, &when, catalog_find_node(record->name));
    } else if (record->resource == R_CLAIM) {
        process_did("delete claim of %s", node_name(node_of_claim(record)));
        drover_deletes_claim(&sim.world, &when, node_of_claim(record));
    } else if (orphans) {
        process_did("orphan %s", record->name);
        drover_orphans_set(&sim.world, catalog_find_set(record->name));
    } else if (record->resource == R_SET || record->resource == R_DEPLOYMENT) {
        process_did("delete %s", record->name);
        drover_deletes_set(&sim.world, catalog_find_set(record->name));
    } else if (record->resource == R_SECRET && blueprint_of_secret(record) != NOBODY) {
        drover_deletes_config(&sim.world, &when, blueprint_of_secret(record));
    }
}

bool api_effect_of_delete(struct io *io, struct record *record, bool orphans)
{
    if (io != NULL)
        delete_for_drover(io, record, orphans);
    if (record->resource == R_SECRET) {
        sim.world.configs &= ~config_bit(record);
        sim.world.deleted_configs |= io == NULL ? config_bit(record) : 0;
    }
    if (io == NULL && text_ends(record->name, "-es-stash"))
        sim.world.sets[catalog_find_set(text_in(record->labels, ECK "statefulset-name"))].saved_was_deleted = true;
    if (record->resource == R_CONFIGMAP) {
        sim.world.has_startup = false;
        sim.world.startup_masters = 0;
    }
    return record->resource >= R_SERVICE;
}

void api_effect_of_event(struct span event)
{
    const char *reason = api_text(scan_member(event, "reason"));
    names_add(&sim.arena, &sim.events, reason);
    sim.counts.refusals_announced += text_equal(reason, "WriteFailed");
    if (text_equal(reason, "Downtime") || text_equal(reason, "ShardsOffline"))
        process_did("warn %s", reason);
}
