/* The guard's table, cell by cell, and the assertions that keep dangerous steps from being made anywhere else. */
#include "budget/facts/survey.h"
#include "budget/guard/seal.h"
#include "budget/guard/table.h"
#include "budget/rules/backups.h"
#include "budget/rules/budget.h"
#include "budget/rules/data.h"
#include "budget/rules/deprecations.h"
#include "budget/rules/identity.h"
#include "budget/rules/move.h"
#include "budget/rules/quorum.h"
#include "budget/rules/shards.h"
#include "budget/rules/unused.h"
#include "budget/rules/versions.h"
#include "budget/rules/zen1.h"
#include "tests/unit/planned.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A line for each of WAYS. Its first column is the cause's own condition, and the others are RULES in order.
 * tests/sim/mutants.py makes a mutant for each x. */
static const char *const CELLS[] = {
    "xxx.....x.xx.x.xx.x.xx..x", /* stop for an edit */
    "xx......x....x..x....x..x", /* stop for a repair */
    "xx......x............x..x", /* stop a pair of masters */
    "xx......x...............x", /* stop to suspend */
    "xx......x............x..x", /* stop to hibernate */
    "x.......x...............x", /* stop to rebootstrap */
    "xx.......x..x.x......x..x", /* remove a pod */
    "xx.......xxx..x......x..x", /* replace a pod */
    "xx.......x...............", /* delete a recorded claim */
    "xx.......x...............", /* delete a claim with no volume */
    ".x.....................x.", /* delete an object */
    ".x............x......x..x", /* exclude a voter */
    ".x.x........x...........x", /* drain a pod */
    "xx.x....................x", /* go on with a drain */
    "xx......................x", /* drain a pod that loses its volume */
    ".x..xxxx................x", /* add a pod */
    ".x...............x.x..x.x", /* write a template */
    "xx.......x....x......x...", /* remove a pod that the other side of a move has emptied */
};

static const char *target; /* the pod that the proposal is about */
static struct claim loose_claim;
static struct set_object old_config;

static void add_loose_claim(const char *set, const char *pod)
{
    loose_claim = (struct claim){"loose", "loose", .pod = pod, .set = set, .storage_shape = 1};
    *LIST_ADD(&arena, view.claims) = &loose_claim;
}

static void allow_stop(enum cause cause)
{
    pod_of(target)->revision = 1;
    pod_of(target)->ready = cause != FOR_REPAIR && cause != FOR_REBOOTSTRAP;
    edit_spec()->hibernate = cause == FOR_HIBERNATE;
    if (cause == FOR_SUSPEND)
        names_add(&arena, &edit_spec()->suspended, target);
    if (cause == FOR_MASTER_PAIR) {
        pod_of("m-0")->revision = 1;
        pod_of("m-0")->version.minor = pod_of("m-1")->version.minor = 18;
    }
    if (cause == FOR_REBOOTSTRAP) {
        view.journal = (struct journal){.counter = 1, .abandoned_uuid = UUID, .initial_masters_frozen = true};
        view.engine = (struct engine){.asked = DEPTH_MEMBERS};
    }
}

static void allow_leaving(enum cause cause)
{
    bool master = is_master(pod_of(target)->roles);
    if (cause == FOR_REPLACE)
        *LIST_ADD(&arena, edit_spec()->replacements) = (struct replacement){target, claim_of(target)->uid};
    else
        want(master ? MASTERS(2) "," DATA(3) : MASTERS(3) "," DATA(2));
    if (!master || cause == FOR_REPLACE)
        exclude(target);
    if (!master)
        return;
    view.journal.retiring_master = target;
    names_add(&arena, &view.engine.voting_excluded, view.engine.voters.items[--view.engine.voters.count]);
}

static void allow_giving_up(void)
{
    const char *id = journal_node_id(&view.journal, target);
    view.journal.move = (struct move_record){MOVE_GIVING, true, MOVE_EXTERNAL, .round = 1};
    view.engine.metadata.move = MOVE_NOTE_TARGET;
    view.engine.exclude_ids[LAYER_PERSISTENT] = view.engine.metadata.released = id;
    names_remove(&view.engine.voters, id);
    names_add(&arena, &view.engine.voting_excluded, id);
}

/* Sets up a cluster in which the guard allows this way. */
static void allow(const struct way *way, bool about_master)
{
    tear_down(NULL);
    set_up(NULL);
    bool pair = way->cause == FOR_MASTER_PAIR;
    run(pair ? MASTERS(2) "," DATA(3) : MASTERS(3) "," DATA(3));
    about_master |= way->cause == FOR_REBOOTSTRAP || way->action == EXCLUDE_VOTER;
    target = about_master ? "x-es-m-2" : "x-es-d-2";
    target = pair ? "x-es-m-1" : target;
    if (way->action == STOP_POD) {
        allow_stop(way->cause);
    } else if (way->action == DELETE_CLAIM && way->cause == FOR_EDIT) {
        add_loose_claim("x-es-d", "x-es-d-3");
        struct removal *removal = LIST_ADD(&arena, view.journal.removals);
        *removal = (struct removal){.pod = "x-es-d-3", .recheck = true};
        named_set(&arena, &removal->claims, "loose", "loose");
    } else if (way->action == DELETE_CLAIM) {
        want(MASTERS(3) "," DATA(3) "," EDITED("n", 1, "data"));
        add_loose_claim("x-es-n", "x-es-n-0");
    } else if (way->action == DELETE_OBJECT) {
        old_config = (struct set_object){"old", "x-es-d", .revision = 1};
    } else if (way->action == ADD_POD) {
        want(MASTERS(4) "," DATA(2));
    } else if (way->action == WRITE_TEMPLATE) {
        ((struct set *)view.sets.items[0])->version.minor = 18;
    } else if (way->cause == FOR_MOVE) {
        allow_giving_up();
    } else {
        allow_leaving(way->cause);
    }
}

static void make_cause_untrue(const struct way *way)
{
    want(way->cause == FOR_MASTER_PAIR ? MASTERS(2) "," DATA(3) : MASTERS(3) "," DATA(3));
    view.journal.removals.count = 0;
    view.engine.metadata.released = NULL;
    pod_of(target)->ready = true;
    if (way->cause != FOR_REPAIR)
        pod_of(target)->revision = view.sets.items[is_master(pod_of(target)->roles) ? 0 : 1]->revision;
}

static void break_rule_for_new_pod(rule_check *check)
{
    if (check == budget_check_surge) {
        edit_spec()->max_surge = 0;
    } else if (check == identity_check_new_master) {
        view.journal = (struct journal){.counter = 1, .abandoned_uuid = UUID};
        view.engine = (struct engine){.asked = DEPTH_MEMBERS};
    } else if (check == zen1_check_new_master) {
        names_add(&arena, &view.journal.initial_masters, "x-es-m-0");
    } else if (check == data_check_old_claims) {
        add_loose_claim("x-es-m", "x-es-m-3");
        loose_claim.terminating = true;
    }
}

static void break_rule(rule_check *check)
{
    break_rule_for_new_pod(check);
    if (check == data_check_volume) {
        claim_of(target)->terminating = true;
    } else if (check == data_check_evidence) {
        loose_claim.bound = true;
        add_shard("nowhere", NULL);
    } else if (check == budget_check_unavailable || check == budget_check_removal) {
        pod_of("d-0")->ready = false;
    } else if (check == budget_check_last_of_role) {
        edit_spec()->max_unavailable = UNLIMITED;
        pod_of("d-0")->ready = pod_of("d-1")->ready = false;
    } else if (check == quorum_check_stop) {
        edit_spec()->max_unavailable = UNLIMITED;
        pod_of("m-1")->terminating = true;
    } else if (check == quorum_check_elected_last) {
        view.engine.master = index_of(target);
        pod_of("d-0")->revision = 1;
    } else if (check == budget_check_drains) {
        edit_spec()->max_drains = 0;
    } else if (check == quorum_check_leaving) {
        view.journal.retiring_master = "x-es-m-1";
    } else if (check == data_check_hidden_role) {
        names_add(&arena, &view.engine.voters, "id-x-es-d-2");
    } else if (check == shards_check_stop) {
        add_shard(target, "d-0");
        view.engine.shards.items[0].copies[1].state = COPY_INITIALIZING;
    } else if (check == versions_check_template) {
        pod_of("d-0")->version.minor = 18;
    } else if (check == versions_check_stop) {
        want(MASTERS(3) "," EDITED("n", 1, "data"));
        pod_of(target)->version.minor = ((struct set *)view.sets.items[1])->version.minor = 18;
    } else if (check == deprecations_check_template || check == deprecations_check_stop) {
        view.engine.deprecations.critical = 1;
        view.journal.started.major = 7;
        EACH (pod, view.pods)
            ((struct pod *)*pod)->ever_started = false;
    } else if (check == backups_check_stop) {
        view.engine.running_snapshot = "nightly";
    } else if (check == backups_check_upgrade) {
        static const struct backup_spec backup = {.before_upgrade = true};
        edit_spec()->backup = &backup;
        view.journal.started.minor = 18;
        EACH (pod, view.pods)
            ((struct pod *)*pod)->ever_started = false;

    } else if (check == unused_check_object) {
        pod_of("d-0")->revision = 1;
    }
}

static struct guard new_guard(void)
{
    const struct facts *facts = survey(&arena, &view);
    plan = (struct plan){.journal = facts->journal};
    return guard_new(&arena, facts, &plan);
}

static struct proposal proposal_for(const struct guard *guard, const struct way *way)
{
    const struct set_state *masters = &guard->facts->sets.items[0];
    return PROPOSAL(way->action, way->cause, .replica = find_replica(guard->facts, target), .set = masters,
                    .source = masters, .claim = &loose_claim, .object = &old_config, .pod = "x-es-m-3");
}

static struct verdict verdict_on(const struct way *way)
{
    struct guard guard = new_guard();
    return guard_try(&guard, proposal_for(&guard, way));
}

static void the_table_has_exactly_these_cells(void **state)
{
    (void)state;
    assert_int_equal(COUNT_OF(CELLS), WAY_COUNT);
    for (int way = 0; way < WAY_COUNT; way++) {
        char *line = arena_alloc(&arena, (size_t)RULE_COUNT + 2);
        line[0] = WAYS[way].condition != NULL ? 'x' : '.';
        for (int rule = 0; rule < RULE_COUNT; rule++)
            line[rule + 1] = rule_applies(&RULES[rule], &WAYS[way]) ? 'x' : '.';
        assert_string_equal(line, CELLS[way]);
    }
}

static void no_way_is_open_to_an_untrue_cause(void **state)
{
    (void)state;
    for (const struct way *way = WAYS; way < WAYS + WAY_COUNT; way++) {
        allow(way, false);
        assert_int_equal(verdict_on(way).kind, ALLOW);
        make_cause_untrue(way);
        struct verdict verdict = verdict_on(way);
        if (way->condition != NULL && (verdict.kind != BLOCK || verdict.rule != RULE_CAUSE))
            fail_msg("way %d is open to an untrue cause", (int)(way - WAYS));
    }
}

static void expect_rule_to_block(const struct way *way, const struct rule *rule)
{
    allow(way, rule->name == RULE_QUORUM || rule->check == versions_check_stop);
    assert_int_equal(verdict_on(way).kind, ALLOW);
    break_rule(rule->check);
    struct guard guard = new_guard();
    if (rule->check == identity_check_uuid)
        ((struct facts *)guard.facts)->journal.foreign_uuid = "another";
    if (rule->check == move_check)
        ((struct facts *)guard.facts)->journal.move.state = MOVE_ASKING;

    struct proposal proposal = proposal_for(&guard, way);
    struct verdict own = rule->check(guard.facts, &guard.granted, &proposal);
    struct verdict verdict = guard_propose(&guard, proposal);
    if (own.kind != BLOCK || verdict.kind != BLOCK || verdict.rule != rule->name ||
        verdict.blocker.kind != own.blocker.kind)
        fail_msg("rule %d does not block way %d", (int)(rule - RULES), (int)(way - WAYS));
    assert_int_equal(guard.pending.count, 0);
}

static void each_rule_blocks_each_way_that_it_is_on(void **state)
{
    (void)state;
    for (const struct way *way = WAYS; way < WAYS + WAY_COUNT; way++) {
        for (const struct rule *rule = RULES; rule < RULES + RULE_COUNT; rule++) {
            if (rule_applies(rule, way))
                expect_rule_to_block(way, rule);
        }
    }
}

enum misuse { NO_MISUSE, ADDED_STEP, ALTERED_STEP, FEWER_REPLICAS, LOWER_PARTITION, UNLISTED_WAY, MISUSES };

static void misuse_guard(enum misuse misuse)
{
    pod_of("d-1")->controller_revision = 1;
    struct guard guard = new_guard();
    struct step *step = steps_add(&arena, &plan, misuse == ADDED_STEP ? STEP_DELETE_POD : STEP_SCALE, "x-es-d");
    step->replicas = misuse == FEWER_REPLICAS ? 1 : 2;
    if (misuse == ALTERED_STEP)
        step->kind = STEP_DELETE_SET;
    if (misuse == LOWER_PARTITION)
        steps_add(&arena, &plan, STEP_SET_PARTITION, "x-es-d")->partition = 1;
    if (misuse == UNLISTED_WAY)
        guard_try(&guard, PROPOSAL(REMOVE_POD, FOR_SUSPEND, .replica = find_replica(guard.facts, "x-es-d-1")));
    if (misuse != ADDED_STEP)
        guard_seal(&guard);
}

static void a_destructive_step_from_outside_the_guard_fails_an_assertion(void **state)
{
    (void)state;
    run(MASTERS(1) "," DATA(2));
    for (enum misuse misuse = NO_MISUSE; misuse < MISUSES; misuse++) {
        pid_t child = fork();
        if (child == 0) {
            setrlimit(RLIMIT_CORE, &(struct rlimit){0});
            close(STDERR_FILENO);
            misuse_guard(misuse);
            _exit(0);
        }
        int status = 0;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, misuse != NO_MISUSE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_table_has_exactly_these_cells),
        TEST(no_way_is_open_to_an_untrue_cause),
        TEST(each_rule_blocks_each_way_that_it_is_on),
        cmocka_unit_test_setup_teardown(a_destructive_step_from_outside_the_guard_fails_an_assertion, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
