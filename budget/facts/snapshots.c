#include "budget/facts/snapshots.h"

#include "base/encode.h"

#include <ctype.h>
#include <string.h>

/* A recorded snapshot is started within the first time or not at all. Pods wait for it until the second. */
enum { START_MS = 60000, STARTING_MS = 150000 };

/* The cluster's UUID is part of it, so that the empty cluster of a rebootstrap never deletes the lost one's snapshots.
 * It is in the name because snapshots have no metadata before Elasticsearch 7.3. */
static struct hash_hex owner_of(const struct spec *spec, const struct journal *journal)
{
    struct hash_hex owner = hash_format(hash_text(hash_text(HASH_START, spec->uid), journal->uuid));
    owner.text[0] = '-';
    owner.text[11] = '\0';
    return owner;
}

const char *snapshot_name(struct arena *arena, const struct spec *spec, const struct journal *journal, int64_t now_ms,
                          const char *label)
{
    struct time_text now = time_format(now_ms);
    const char *time = now.text;
    char *name =
        arena_printf(arena, "%s-%.4s%.2s%.2s-%.2s%.2s%.2s%s%s%s", spec->name, time, time + 5, time + 8, time + 11,
                     time + 14, time + 17, label != NULL ? "-" : "", text_or(label, ""), owner_of(spec, journal).text);
    for (char *c = name; *c != '\0'; c++)
        *c = (char)(isalnum((unsigned char)*c) || *c == '.' || *c == '_' ? tolower((unsigned char)*c) : '-');
    return name;
}

bool snapshot_is_ours(const struct spec *spec, const struct journal *journal, const char *name)
{
    return text_starts(name, spec->name) && text_ends(name, owner_of(spec, journal).text);
}

const struct snapshot *snapshot_find(const snapshot_list *snapshots, const char *name)
{
    EACH (snapshot, *snapshots) {
        if (text_equal(snapshot->name, name))
            return snapshot;
    }
    return NULL;
}

const char *snapshot_describe_failure(struct arena *arena, const struct failed_snapshot *failure)
{
    return arena_printf(arena, "Snapshot %s failed: %s", failure->name, failure->reason);
}

bool snapshot_may_be_starting(const struct backup_facts *found)
{
    return !found->has_started && found->pending_age_ms < STARTING_MS && found->problem == NULL;
}

bool snapshot_may_start(const struct backup_facts *found, const struct journal *journal)
{
    return snapshot_may_be_starting(found) && found->pending_age_ms < START_MS && found->refusal == NULL &&
           journal->wave_deadline_ms == 0;
}

bool index_is_engines_own(const char *name)
{
    static const char *const prefixes[] = {
        ".geoip_databases",
        ".logs-deprecation.",
        ".logs-elasticsearch.deprecation",
        ".monitoring-",
        ".opendistro-job-scheduler-lock",
        ".opendistro_security",
        ".opensearch-observability",
        ".opensearch-sap-log-types-config",
        ".plugins-ml-config",
        ".ql-datasources",
        ".slm-history-",
        ".tasks",
        ".watcher-history-",
        "ilm-history-",
        "security-auditlog-",
        "top_queries-",
    };
    name += text_starts(name, ".ds-") ? strlen(".ds-") : 0;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (text_starts(name, prefixes[i]))
            return true;
    }
    return false;
}

bool upgrade_is_ahead(const struct facts *facts)
{
    const struct journal *journal = &facts->journal;
    return journal->uuid != NULL && journal->started.major != 0 &&
           version_compare(facts->spec->version, journal->started) > 0;
}

/* A cluster that is being restored has nothing to lose, and may need the upgrade in order to read its snapshot. */
bool upgrade_needs_snapshot(const struct facts *facts, const struct journal *journal)
{
    const struct spec *spec = facts->spec;
    return spec->valid && spec->backup != NULL && spec->backup->before_upgrade && upgrade_is_ahead(facts) &&
           !journal->backup.upgrade_saved && !is_restoring(journal);
}
