#include "budget/facts/identity.h"

#include "budget/facts/claims.h"

/* After a rebootstrap there may be two clusters' claims. The masters' latest has the one that lives. */
static const char *uuid_on_claims(const struct facts *facts)
{
    const struct claim *best = NULL;
    bool best_votes = false;
    EACH (item, facts->view->claims) {
        const struct claim *claim = *item;
        const struct group *group = find_group(facts, claim->group);
        bool votes = group != NULL && is_master(group->roles);
        if (!claim_is_kept(facts, claim) || (group == NULL && !set_exists(facts, claim->set)))
            continue;
        if (best == NULL || (votes != best_votes ? votes : claim->created_ms > best->created_ms)) {
            best = claim;
            best_votes = votes;
        }
    }
    return best != NULL ? best->cluster_uuid : NULL;
}

/* If a pod started and was evicted while Drover was not running, only its claim shows that. */
static bool may_have_started(const struct facts *facts, const char *name)
{
    const struct pod *pod = pod_of_name(facts, name);
    if (pod != NULL && pod->ever_started)
        return true;
    EACH (item, facts->view->claims) {
        const struct claim *claim = *item;
        if (claim->bound && claim->owner != OWNER_OTHER && text_equal(claim->pod, name) &&
            (pod == NULL || pod->created_ms - claim->created_ms > CLAIM_TO_POD_MS))
            return true;
    }
    return false;
}

static void learn_from_spec(struct journal *journal, const struct spec *spec)
{
    if (journal->counter == 0) {
        journal->distribution = spec->distribution;
        journal->security = spec->security;
    }
    journal->restart_trigger = text_or(spec->restart_trigger, journal->restart_trigger);
}

/* Masters that last ran Elasticsearch 6 have no voting configuration, and elect nobody on version 7 without initial
 * masters. Only masters with kept claims are named, so empty disks still cannot start a cluster. */
static void learn_upgrade_from_zen1(struct arena *arena, struct facts *facts)
{
    struct journal *journal = &facts->journal;
    names masters = {0};
    bool had_zen1 = false;
    EACH (item, facts->view->claims) {
        const struct claim *claim = *item;
        const struct group *group = find_group(facts, claim->group);
        if (named_find(&journal->members, claim->pod) == NULL || group == NULL || !is_master(group->roles))
            continue;
        names_add(arena, &masters, claim->pod);
        had_zen1 |= claim->version.major != 0 && version_is_zen1(journal->distribution, claim->version);
    }
    if (had_zen1 && !version_is_zen1(journal->distribution, facts->spec->version))
        journal->initial_masters = masters;
    if (facts->reuses_claims && journal->distribution == DISTRIBUTION_ELASTICSEARCH && facts->spec->version.major <= 7)
        journal->minimum_masters = MINIMUM_IN_DOUBT;
}

static bool knows_members_only_from_claims(const struct journal *journal)
{
    EACH (member, journal->members) {
        if (!text_is_empty(member->id))
            return false;
    }
    return journal->members.count > 0 && journal->takeover == TAKEOVER_NONE;
}

/* The claims may be from an earlier resource of this name, or this resource may have lost its status. The first list of
 * them may be an old one, so they are read until a master has answered. */
static void learn_from_claims(struct arena *arena, struct facts *facts)
{
    struct journal *journal = &facts->journal;
    const char *uuid = journal->uuid == NULL && journal->abandoned_uuid == NULL ? uuid_on_claims(facts) : NULL;
    if (uuid == NULL && (journal->uuid == NULL || !knows_members_only_from_claims(journal)))
        return;
    facts->reuses_claims = uuid != NULL;
    if (facts->reuses_claims)
        journal_record_uuid(journal, uuid);
    EACH (item, facts->view->claims) {
        const struct claim *claim = *item;
        if (!claim_is_kept(facts, claim) || claim_is_foreign(facts, claim))
            continue;
        named_set(arena, &journal->members, claim->pod, "");
        if (version_compare(claim->version, journal->started) > 0)
            journal->started = claim->version;
    }
    /* The version may be raised before their StatefulSets are back. */
    if (facts->reuses_claims || journal->initial_masters.count == 0)
        learn_upgrade_from_zen1(arena, facts);
}

static void learn_from_eck(struct arena *arena, struct facts *facts)
{
    struct journal *journal = &facts->journal;
    if (journal->counter > 0 || facts->spec->handover.uuid == NULL)
        return;
    /* Claims that Drover has marked count for more than ECK's annotation, which may be from before a rebootstrap. */
    bool run_by_eck = journal->uuid == NULL;
    EACH (set, facts->view->sets)
        run_by_eck |= is_made_by_eck(*set);
    if (!run_by_eck)
        return;
    journal->takeover = TAKEOVER_BEGUN;
    journal_record_uuid(journal, text_or(journal->uuid, facts->spec->handover.uuid));
    facts->takeover_begun = true;
    /* A pod that is down now may hold the only copy of a shard, so it counts as a former member. */
    EACH (claim, facts->view->claims) {
        if ((*claim)->bound)
            named_set(arena, &journal->members, (*claim)->pod, "");
    }
}

/* Another cluster's UUID stays in the journal until the right one is read, so that it halts the passes that read less.
 */
static void learn_from_engine(struct facts *facts)
{
    const struct engine *engine = facts->engine;
    struct journal *journal = &facts->journal;
    if (engine->asked < DEPTH_MEMBERS || !engine->answered || !engine->uuid_committed)
        return;
    if (journal->uuid == NULL && (facts->spec->valid || journal->counter > 0))
        journal_record_uuid(journal, engine->uuid);
    facts->trusted = text_equal(engine->uuid, journal->uuid);
    /* These two say that version 6 no longer leads, so they must not stand while the setting has yet to be written.
     */
    if (facts->trusted && engine->zen1 &&
        (journal->minimum_masters == 0 || journal->minimum_masters == MINIMUM_OBSOLETE))
        journal->minimum_masters = MINIMUM_IN_DOUBT;
    journal->foreign_uuid = facts->trusted || journal->uuid == NULL ? NULL : engine->uuid;
}

void identity_learn(struct arena *arena, struct facts *facts)
{
    struct journal *journal = &facts->journal;
    if (journal->uuid == NULL)
        journal->foreign_uuid = NULL;
    if (journal->cluster_name == NULL) {
        journal->cluster_name = facts->view->startup.cluster_name;
        journal->origin = facts->view->startup.origin;
    }
    EACH (name, journal->initial_masters)
        journal->initial_masters_frozen |= journal->uuid == NULL && may_have_started(facts, *name);
    if (facts->spec->valid) {
        learn_from_spec(journal, facts->spec);
        learn_from_claims(arena, facts);
        learn_from_eck(arena, facts);
    }
    learn_from_engine(facts);
}

uint64_t identity_hash_pods(const struct view *view)
{
    uint64_t hash = HASH_START;
    EACH (pod, view->pods)
        hash += is_master((*pod)->roles) || (*pod)->ephemeral ? hash_text(HASH_START, (*pod)->uid) : 0;
    return hash;
}
