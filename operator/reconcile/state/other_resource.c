#include "operator/reconcile/state/other_resource.h"

#include "base/scan.h"
#include "crd/names.h"
#include "crd/read.h"
#include "operator/reconcile/state/journal_json.h"

#include <string.h>

/* The groups can be large, and this is read again with each change. So they are left out, unless a Service has a
 * template, whose ports and selector depend on them. */
static void read_spec(struct other_resource *other, const struct object *object, const struct site *site)
{
    struct arena arena = {0};
    const struct span manifest = {object->resource.manifest, strlen(object->resource.manifest)};
    struct span annotations = scan_member(scan_member(manifest, "metadata"), "annotations");
    struct span spec = scan_member(manifest, "spec");
    bool has_template = scan_member(scan_member(spec, "http"), "service").at != NULL ||
                        scan_member(scan_member(spec, "transport"), "service").at != NULL;
    const char *groups = scan_member(spec, "nodeSets").at != NULL ? "nodeSets" : "nodes";
    const char *text = arena_printf(
        &arena,
        "{\"metadata\":{\"name\":\"%s\",\"namespace\":\"%s\",\"annotations\":{\"" ANNOTATION_MOVE_TO "\":%s}},"
        "\"spec\":{\"join\":%s,\"security\":%s,\"http\":%s,\"transport\":%s,\"auth\":%s,\"secureSettings\":%s,"
        "\"version\":%s,\"distribution\":%s,\"nodeSets\":%s}}",
        object->name, object->namespace, scan_member_or_null(&arena, annotations, ANNOTATION_MOVE_TO),
        scan_member_or_null(&arena, spec, "join"), scan_member_or_null(&arena, spec, "security"),
        scan_member_or_null(&arena, spec, "http"), scan_member_or_null(&arena, spec, "transport"),
        scan_member_or_null(&arena, spec, "auth"), scan_member_or_null(&arena, spec, "secureSettings"),
        scan_member_or_null(&arena, spec, "version"), scan_member_or_null(&arena, spec, "distribution"),
        has_template ? scan_member_or_null(&arena, spec, groups) : "null");
    uint64_t digest = hash_text(HASH_START, text);
    if (digest != other->spec_digest) {
        struct error ignored;
        json_t *tree = json_parse(text, strlen(text), &ignored);
        spec_free(other->spec);
        other->spec = spec_read_at(tree, site, NULL);
        other->spec_digest = digest;
        json_decref(tree);
    }
    other->side.has_backup = !text_equal(scan_member_or_null(&arena, spec, "backup"), "null");
    arena_free(&arena);
}

/* Returns false if it has a journal that this release cannot read. */
static bool read_journal(struct other_resource *other, const struct object *object, const char *self)
{
    const char *status = text_or(object->resource.status, "{}");
    struct span text = scan_member((struct span){status, strlen(status)}, "journal");
    if (text.at == NULL)
        return true;
    struct error ignored;
    struct journal journal;
    json_t *tree = json_parse(text.at, text.bytes, &ignored);
    bool is_read = journal_read(&other->arena, tree, &journal, &ignored) == 0;
    json_decref(tree);
    if (!is_read)
        return false;
    struct other_side *side = &other->side;
    side->state = text_equal(journal.move.other, self) ? journal.move.state : MOVE_NONE;
    side->round = journal.move.round;
    side->pods = side->state != MOVE_NONE ? journal.move.pods : 0;
    side->uuid = journal.uuid;
    side->cluster_name = journal.offered_name;
    side->origin = journal.origin;
    side->distribution = journal.distribution;
    side->version = journal.started;
    side->security = journal.security;
    EACH (member, journal.members) {
        if (side->state != MOVE_NONE && !text_is_empty(member->id) &&
            removal_find(&journal.removals, member->name) == NULL)
            *LIST_ADD(&other->arena, side->members) = (struct outside_node){member->id, .name = member->name};
    }
    return true;
}

/* The other side's counter and messages are left out, or the two would wake each other for ever. */
static uint64_t digest_of(const struct other_resource *other)
{
    const struct other_side *side = &other->side;
    const int64_t numbers[] = {side->known,      side->state,         side->round,         side->pods,
                               side->has_backup, side->version.major, side->version.minor, side->version.patch};
    uint64_t digest = hash_text(hash_bytes(other->spec_digest, numbers, sizeof(numbers)), other->uid);
    digest = hash_text(hash_text(digest, side->uuid), side->cluster_name);
    EACH (member, side->members)
        digest = hash_text(digest, member->id);
    return digest;
}

bool other_resource_update(struct other_resource *other, const struct object *object, const char *self,
                           const struct site *site)
{
    uint64_t before = other->digest;
    if (object == NULL || object->terminating) {
        other_resource_clear(other);
        return before != 0;
    }
    arena_free(&other->arena);
    other->side = (struct other_side){.exists = true};
    other->uid = arena_string(&other->arena, object->uid);
    read_spec(other, object, site);
    const struct spec *spec = other->spec;
    other->side.names_us =
        text_equal(spec->move_to, self) || (spec->join != NULL && text_equal(spec->join->source, self));
    other->side.has_auth = spec->has_auth;
    other->side.has_secure_settings = spec->has_secure_settings;
    other->side.http_tls = spec->http_tls;
    other->side.has_own_http_certificate = spec->has_own_http_certificate;
    other->side.has_own_transport_ca = spec->has_own_transport_ca;
    other->side.known = read_journal(other, object, self);
    other->digest = digest_of(other);
    return other->digest != before;
}

void other_resource_clear(struct other_resource *other)
{
    spec_free(other->spec);
    arena_free(&other->arena);
    *other = (struct other_resource){0};
}
