/* Stories of crashes, old views, refusals and pods that go down. */
#include "tests/sim/story.h"

#include <string.h>

static void restart_into(uint64_t version)
{
    process_crash(process_leader());
    struct io *replacement = sim.processes.items[sim.processes.count - 1];
    replacement->stale_version = version;
    replacement->stale_until_ms = sim.now_ms + SECONDS(40);
    wait_s(90);
}

static const char *password(void)
{
    const struct record *secret = store_find(R_SECRET, CLUSTER "-es-elastic-user");
    return secret != NULL ? secret->data : NULL;
}

static void a_recreated_resource_keeps_its_secrets(void)
{
    given("a=1,master,data security", "1");
    uint64_t old_view = store_version();
    const char *old_password = password();
    user_delete();
    converge("a=1,master,data security");
    expect_true(sim.world.engine.cluster == 2, "a new cluster has formed, on a new claim");
    actions_seen = sim.actions.count;
    const char *new_password = password();
    expect_true(!text_equal(old_password, new_password), "the new cluster has a password of its own");

    restart_into(old_view + 1); /* the resource is deleted, and all that it owned is still there */
    restart_into(old_view);
    expect("");
    expect_true(text_equal(password(), new_password), "the new Secrets survive");
}

static void a_view_from_before_the_kept_claims_starts_no_second_cluster(void)
{
    apply("a=1,master,data keep-claims");
    uint64_t old_view = store_version();
    given("a=1,master,data keep-claims", "1");
    user_delete();
    wait_s(30);
    apply("a=1,master,data,start=3 keep-claims");
    restart_into(old_view);
    expect_true(sim.world.engine.cluster == 1 && sim.world.engine.master != NOBODY, "the old cluster is back");
}

static void an_old_scale_down_drains_nothing(void)
{
    given("m=1,master d=2,data", "11");
    apply("m=1,master d=1,data");
    uint64_t old_view = store_version();
    verdict_converges();
    converge("m=1,master d=2,data");
    expect("exclude d-1; scale d 1; delete claim of d-1; exclude nothing; scale d 2");
    restart_into(old_view);
    expect("");
}

static void a_draining_node_restarts_and_keeps_its_volume(void)
{
    given("m=1,master d=2,data", "11");
    sim.world.engine.shards[1].pin = (uint8_t)node("d-1");
    apply("m=1,master d=1,data");
    wait_s(10);
    strike(&fault_host_down, "d-1");
    wait_s(120);
    expect("exclude d-1");
    expect_status("the volume of x-es-d-1 may hold its last copy");
    strike(&fault_heal, "d-1");
    wait_s(60);
    expect("");

    sim.world.engine.shards[1].pin = NOBODY;
    nature_changed(true);
    verdict_converges();
    expect("scale d 1; delete claim of d-1; exclude nothing");
}

static void three_nodes_go_unready_and_come_back(void)
{
    const char *const pods[] = {"a-0", "a-1", "a-2"};
    given("a=3,master,data", "21");
    for (size_t i = 0; i < COUNT_OF(pods); i++)
        strike(&fault_isolate, pods[i]);
    wait_s(600);
    expect_status("Waiting for an elected master");
    for (size_t i = 0; i < COUNT_OF(pods); i++)
        strike(&fault_heal, pods[i]);
    verdict_converges();
    expect("");
}

static void evidence_for_a_scale_down_that_failed_is_erased(void)
{
    given("m=1,master d=2,data", "1");
    sim.forbidden = "/statefulsets/";
    apply("m=1,master d=1,data");
    wait_s(30);
    sim.forbidden = NULL;
    converge("m=1,master d=2,data");
    expect("exclude d-1; exclude nothing");
}

static bool the_claim_has_gone(void)
{
    return !sim.world.nodes[node("d-1")].claim.terminating;
}

static void no_pod_is_added_over_a_claim_that_is_being_deleted(void)
{
    given("m=1,master d=1,data", "1");
    int next = catalog_node(catalog_find_set("x-es-d"), 1);
    sim.world.nodes[next].claim = (struct model_claim){.exists = true, .bound = true, .life = 1};
    nature_changed(false);
    wait_s(1);
    sim.world.nodes[next].claim.terminating = true;
    nature_changed(false);
    sim_run(50, NULL);
    apply("m=1,master d=2,data");
    sim_run(SECONDS(60), the_claim_has_gone);
    expect("");
    verdict_converges();
}

static bool a_pod_is_stopping(void)
{
    return sim.actions.count > 0 && text_starts(sim.actions.items[sim.actions.count - 1], "stop");
}

static void a_group_is_added_during_a_wave(void)
{
    given("m=1,master d=2,data security", "2");
    apply("m=1,master d=2,data,unschedulable security");
    sim_run(SECONDS(60), a_pod_is_stopping);
    apply("m=1,master d=2,data,unschedulable e=1,data security");
    wait_s(10);
    expect("update d; allocate primaries; stop d-1; create e 1");
    converge("m=1,master d=2,data e=1,data security");
}

static void a_refused_delete_is_tried_ever_less_often(void)
{
    given("m=1,master d=2,data", "2");
    sim.forbidden = "/pods/";
    apply("m=1,master d=2,data,mark=1");
    wait_s(120);
    int actions = sim.actions.count;
    wait_s(120);
    expect_true(sim.actions.count - actions <= 12, "it backs off");
    expect_true(sim.counts.refusals_announced == 1, "the refusal is announced once");
    sim.forbidden = NULL;
    verdict_converges();
}

static void a_refused_service_holds_up_no_other_change(void)
{
    given("m=1,master d=2,data", "2");
    sim.forbidden = "/services/x-es-http";
    store_remove(store_find(R_SERVICE, "x-es-http"));
    apply("m=1,master d=3,data,mark=1");
    wait_s(5);
    expect_true(strstr(store_records[R_ELASTICSEARCH]->status, "Service x-es-http") != NULL,
                "a warning names it meanwhile");
    wait_s(600);
    expect_true(node("d-2") != NOBODY, "the group grows");
    expect_status("Service x-es-http");
    sim.forbidden = NULL;
    verdict_converges();
}

static void a_copy_of_a_claim_is_not_deleted(void)
{
    given("m=1,master d=2,data", "1");
    struct record *copy = store_create(R_CLAIM, "backup-elasticsearch-data-x-es-d-1");
    copy->labels = store_find(R_CLAIM, "elasticsearch-data-x-es-d-1")->labels;
    copy->labelled = true;
    store_commit(copy);
    uint64_t version = copy->version;
    converge("m=1,master d=1,data");
    expect("exclude d-1; scale d 1; delete claim of d-1; exclude nothing");
    expect_true(copy->version == version, "the copy is untouched");
}

static void a_strangers_service_blocks_only_while_it_is_there(void)
{
    struct record *service = store_create(R_SERVICE, "x-es-http");
    service->owners = "[{\"controller\":true,\"uid\":\"another\"}]";
    store_commit(service);
    process_start();
    apply("a=1,master,data");
    wait_s(60);
    expect("");
    expect_status("Service x-es-http");
    store_remove(service);
    verdict_converges();
    expect("create a 1");
}

static bool a_master_runs(void)
{
    return node("a-0") != NOBODY && sim.world.nodes[node("a-0")].pod.phase == POD_RUNNING;
}

static bool the_cluster_has_formed(void)
{
    return sim.world.engine.cluster != 0;
}

static void the_initial_masters_are_withdrawn_although_the_spec_is_invalid(void)
{
    process_start();
    apply("a=1,master,data");
    sim_run(SECONDS(60), a_master_runs);
    apply("a=1,data");
    wait_s(60);
    expect_true(sim.world.uuid_recorded && sim.world.startup_masters == 0, "the bootstrap is over");
    converge("a=1,master,data");
}

static void a_cluster_that_formed_unseen_outlives_a_rename(void)
{
    process_start();
    apply("a=1,master,data");
    sim_run(SECONDS(60), the_cluster_has_formed);
    strike(&fault_host_down, "a-0");
    apply("b=1,master,data");
    wait_s(120);
    strike(&fault_heal, "a-0");
    verdict_converges();
    expect_true(sim.world.engine.cluster == 1, "the first cluster still runs");
}

/* One kind's watch can be ahead of another's, so a journal may speak of writes that the cache does not show yet. */
static void a_journal_from_another_process_is_not_read_with_an_old_cache(void)
{
    given("m=1,master d=2,data", "1");
    uint64_t old_view = store_version();
    converge("m=1,master d=1,data");
    actions_seen = sim.actions.count;
    restart_into(old_view);
    expect("");
}

static bool nodes_trust_a_retired_ca(void)
{
    return strstr(store_find(R_SECRET, CLUSTER "-es-d-es-transport-certs")->data, "retired-ca.crt") != NULL;
}

static void a_lost_ca_is_dropped_once_every_node_has_passed_both_checks(void)
{
    given("m=1,master d=2,data security", "2");
    strike(&fault_host_down, "d-1");
    store_remove(store_find(R_SECRET, CLUSTER "-es-transport-ca-internal"));
    wait_s(60);
    expect_true(nodes_trust_a_retired_ca(), "the old CA is still trusted");
    strike(&fault_heal, "d-1");
    verdict_converges();
    expect_true(!nodes_trust_a_retired_ca(), "the old CA is dropped");
    expect("");
}

static void a_cluster_wakes_although_it_lost_its_ca_in_its_sleep(void)
{
    given("m=1,master d=2,data security", "2");
    apply("m=1,master d=2,data security hibernate");
    wait_s(120);
    store_remove(store_find(R_SECRET, CLUSTER "-es-transport-ca-internal"));
    wait_s(10);
    expect_true(store_find(R_SECRET, CLUSTER "-es-transport-ca-internal") != NULL, "there is a new CA");
    converge("m=1,master d=2,data security");
    expect_true(!nodes_trust_a_retired_ca(), "the old CA is dropped");
}

static void expect_shares(int least, int most)
{
    uint64_t all = 0;
    EACH (io, sim.processes) {
        int count = __builtin_popcountll(process_buckets(*io));
        expect_true((*io)->drover == NULL || (count >= least && count <= most), "each replica has an equal share");
        all |= (*io)->drover != NULL ? process_buckets(*io) : 0;
    }
    expect_true(all == UINT64_MAX, "every bucket is served");
}

static void replicas_come_and_go_and_few_buckets_move(void)
{
    given("m=1,master d=1,data", "1");
    struct io *first = process_leader();
    struct io *second = process_start();
    wait_s(6);
    expect_shares(32, 32);
    uint64_t had = process_buckets(second);
    process_start();
    wait_s(6);
    expect_shares(21, 22);
    expect_true((process_buckets(second) & ~had) == 0, "a replica only gives buckets up to a new one");

    had = process_buckets(second);
    process_stop(first);
    wait_s(3);
    expect_shares(32, 32);
    expect_true((had & ~process_buckets(second)) == 0, "a replica keeps its buckets when another leaves");
    process_kill(process_leader());
    apply("m=1,master d=2,data");
    wait_s(18);
    expect("scale d 2");
    verdict_converges();
}

/* The first replica keeps the lowest buckets, so it takes enough of them to move any one. */
static void start_replicas_until_the_bucket_moves(void)
{
    for (int quota = 64; quota > (int)sim.bucket; quota = 64 / sim.processes.count)
        process_start();
    wait_s(20);
}

static void a_bucket_is_given_up_only_once_its_writes_have_landed(void)
{
    given("m=1,master d=1,data", "1");
    const struct io *first = process_leader();
    sim.slow = "/namespaces/" NAMESPACE "/";
    apply("m=1,master d=3,data,mark=1");
    start_replicas_until_the_bucket_moves();
    expect_true(process_leader() != first, "the bucket has moved");
    sim.slow = NULL;
    verdict_converges();
}

static bool a_new_pod_is_there(void)
{
    return node("d-1") != NOBODY && sim.world.nodes[node("d-1")].pod.phase != NO_POD;
}

static void a_bucket_is_given_up_only_once_node_labels_have_landed(void)
{
    given("m=1,master d=1,data zones", "1");
    const struct io *first = process_leader();
    sim.unseen_until_ms[R_POD] = sim.now_ms + SECONDS(10);
    apply("m=1,master d=2,data zones");
    sim_run(SECONDS(10), a_new_pod_is_there);
    sim_run(sim.unseen_until_ms[R_POD] - sim.now_ms, NULL);
    sim.slow = "/pods/";
    start_replicas_until_the_bucket_moves();
    expect_true(process_leader() != first, "the bucket has moved");
    sim.slow = NULL;
    verdict_converges();
}

static void a_pod_that_came_back_unseen_as_a_data_node_is_drained(void)
{
    given("m=1,master d=1,data b=1", "1");
    sim.unseen_until_ms[R_POD] = sim.now_ms + SECONDS(30);
    apply("m=1,master d=1,data b=1,data");
    wait_s(20);
    converge("m=1,master d=1,data");
    expect_did("exclude b-0; scale b 0");
}

static void a_replica_gets_its_time_after_a_slow_primary(void)
{
    given("m=1,master d=1,data e=1,data", "");
    sim.shard_delay_ms = SECONDS(12);
    engine_create_shard(&sim.world, 2);
    sim.world.engine.shards[0].copies[0].state = INITIALIZING;
    nature_changed(true);
    apply("m=1,master d=1,data,mark=1 e=1,data");
    wait_s(23);
    expect("update d");
    sim.shard_delay_ms = 0;
    verdict_converges();
}

static void before_7_8_masters_that_are_starting_leave_only_once_they_have_joined(void)
{
    given("a=1,master,data 7.6.0", "1");
    sim.unseen_until_ms[R_POD] = sim.now_ms + SECONDS(10);
    apply("a=1,master,data b=2,master 7.6.0");
    wait_s(1);
    converge("a=1,master,data 7.6.0");
    expect_did("create b 2; take the vote from b-1; scale b 1");
}

static bool a_vote_is_taken(void)
{
    return sim.world.engine.voting_exclusions.count > 0;
}

static bool a_new_master_runs(void)
{
    return sim.world.nodes[node("a-e41c2-0")].pod.phase == POD_RUNNING ||
           sim.world.nodes[node("a-e41c2-1")].pod.phase == POD_RUNNING;
}

static void a_master_that_is_called_back_gives_its_turn_up(void)
{
    process_start();
    apply("a=3,master,data 8.17.0 maxSurge=2 drains=2");
    sim_run(SECONDS(60), a_master_runs);
    apply("a=3,master,data,emptydir 8.17.0 maxSurge=2 drains=2");
    sim_run(SECONDS(60), a_vote_is_taken);
    /* The new pods start and do not join, so the next edit has them leave first, and a-2 is needed after all. */
    process_crash(process_leader());
    sim_run(SECONDS(10), a_new_master_runs);
    strike(&fault_isolate, "a-e41c2-0");
    strike(&fault_isolate, "a-e41c2-1");
    apply("a=3,master,data,mark=1,emptydir 8.18.0 maxSurge=2 drains=2");
    wait_s(30);
    strike(&fault_heal, "a-e41c2-0");
    strike(&fault_heal, "a-e41c2-1");
    verdict_converges();
}

static void pods_that_came_back_unseen_as_masters_give_up_their_votes(void)
{
    given("m=1,master,data b=2 maxUnavailable=2", "1");
    sim.unseen_until_ms[R_POD] = sim.now_ms + SECONDS(30);
    apply("m=1,master,data b=2,master maxUnavailable=2 waives-all");
    wait_s(20);
    converge("m=1,master,data");
    expect_did("take the vote from b-1");
}

static void a_sole_master_lets_another_pod_make_room(void)
{
    given("a=1,master,data b=1,data maxSurge=0 maxUnavailable=2", "1");
    apply("a=1,master,data b=1,data maxSurge=0 maxUnavailable=2 replace=a-0");
    wait_s(20);
    converge("e=1,master,data c=1,data maxSurge=0 maxUnavailable=2");
}

static bool a_master_is_retiring(void)
{
    return strstr(store_records[R_ELASTICSEARCH]->status, "retiringMaster") != NULL;
}

static void on_6_8_a_master_that_is_called_back_lets_others_be_added(void)
{
    given("a=3,master b=1,master d=3,data 6.8.0 maxUnavailable=0", "");
    apply("a=3,master d=2,data 6.8.0 maxUnavailable=0");
    sim_run(SECONDS(10), a_master_is_retiring);
    process_crash(process_leader());
    converge("a=3,master c=2,master d=2,data 6.8.0 maxUnavailable=0");
}

const struct story fault_stories[] = {
    {STORY(on_6_8_a_master_that_is_called_back_lets_others_be_added)},
    {STORY(pods_that_came_back_unseen_as_masters_give_up_their_votes)},
    {STORY(a_sole_master_lets_another_pod_make_room)},
    {STORY(before_7_8_masters_that_are_starting_leave_only_once_they_have_joined)},
    {STORY(a_master_that_is_called_back_gives_its_turn_up)},
    {STORY(a_bucket_is_given_up_only_once_node_labels_have_landed)},
    {STORY(a_pod_that_came_back_unseen_as_a_data_node_is_drained)},
    {STORY(a_replica_gets_its_time_after_a_slow_primary)},
    {STORY(a_lost_ca_is_dropped_once_every_node_has_passed_both_checks)},
    {STORY(a_cluster_wakes_although_it_lost_its_ca_in_its_sleep)},
    {STORY(replicas_come_and_go_and_few_buckets_move)},
    {STORY(a_bucket_is_given_up_only_once_its_writes_have_landed)},
    {STORY(a_journal_from_another_process_is_not_read_with_an_old_cache)},
    {STORY(the_initial_masters_are_withdrawn_although_the_spec_is_invalid)},
    {STORY(a_cluster_that_formed_unseen_outlives_a_rename)},
    {STORY(a_recreated_resource_keeps_its_secrets)},
    {STORY(a_view_from_before_the_kept_claims_starts_no_second_cluster)},
    {STORY(an_old_scale_down_drains_nothing)},
    {STORY(a_draining_node_restarts_and_keeps_its_volume)},
    {STORY(three_nodes_go_unready_and_come_back)},
    {STORY(evidence_for_a_scale_down_that_failed_is_erased)},
    {STORY(no_pod_is_added_over_a_claim_that_is_being_deleted)},
    {STORY(a_group_is_added_during_a_wave)},
    {STORY(a_refused_delete_is_tried_ever_less_often)},
    {STORY(a_refused_service_holds_up_no_other_change)},
    {STORY(a_copy_of_a_claim_is_not_deleted)},
    {STORY(a_strangers_service_blocks_only_while_it_is_there)},
    {0},
};
