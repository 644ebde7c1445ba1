/* Which nodes need a restart to load their certificates. */
#include "operator/pki/loaded.h"
#include "tests/unit/check.h"

#define DAY_MS INT64_C(86400000)

static const struct pod old_pod = {.created_ms = DAY_MS};
static const struct served_certificate old_certificate = {
    .asked = true, .fingerprint = 1, .expires_ms = 365 * DAY_MS, .renew_at_ms = 335 * DAY_MS};
static const struct served_certificate no_answer = {.asked = true};

static void only_old_opensearch_and_engines_that_are_told_not_to_do_not_reload(void **state)
{
    (void)state;
    const struct version v2_18 = {.major = 2, .minor = 18};
    const struct version v2_19 = {.major = 2, .minor = 19};
    const struct version v6_8 = {.major = 6, .minor = 8};
    const struct group plain = {0};
    const struct group no_hot_reload = {.settings[GROUP_CERTIFICATES_HOT_RELOAD] = "false"};
    const struct group no_reload = {.settings[GROUP_RESOURCE_RELOAD] = "false"};
    assert_false(loaded_by_itself(DISTRIBUTION_OPENSEARCH, v2_18, &plain));
    assert_true(loaded_by_itself(DISTRIBUTION_OPENSEARCH, v2_19, NULL));
    assert_false(loaded_by_itself(DISTRIBUTION_OPENSEARCH, v2_19, &no_hot_reload));
    assert_true(loaded_by_itself(DISTRIBUTION_ELASTICSEARCH, v6_8, &plain));
    assert_false(loaded_by_itself(DISTRIBUTION_ELASTICSEARCH, v6_8, &no_reload));
}

static void a_renewal_restarts_the_nodes_that_show_the_old_certificate(void **state)
{
    (void)state;
    const int64_t renewed_ms = 335 * DAY_MS;
    const int64_t later_ms = renewed_ms + 60000;
    const struct stored_certificate stored = {.fingerprint = 3, .issued_ms = renewed_ms, .changed_ms = renewed_ms};
    const struct served_certificate renewed = {.asked = true, .fingerprint = 3};
    assert_int_equal(loaded_judge(&stored, &(struct served_certificate){0}, &old_pod, true, later_ms), LOADED_UNKNOWN);
    assert_int_equal(loaded_judge(&stored, &old_certificate, &old_pod, true, renewed_ms), LOADED_RESTART_SOON);
    assert_int_equal(loaded_judge(&stored, &old_certificate, &old_pod, true, later_ms), LOADED_RESTART);
    assert_int_equal(loaded_judge(&stored, &no_answer, &old_pod, true, later_ms), LOADED_RESTART);
    assert_int_equal(loaded_judge(&stored, &renewed, &old_pod, true, later_ms), LOADED_CURRENT);

    /* A node whose config names other files would otherwise be restarted for ever. */
    const struct pod restarted = {.created_ms = later_ms};
    assert_int_equal(loaded_judge(&stored, &old_certificate, &restarted, true, later_ms), LOADED_CURRENT);
}

/* This is how release 0.1.0 left a cluster to which a group was added. */
static void a_reissue_with_no_recorded_change_restarts_a_node_only_when_its_own_is_due(void **state)
{
    (void)state;
    const struct stored_certificate stored = {.fingerprint = 3, .issued_ms = 100 * DAY_MS};
    assert_int_equal(loaded_judge(&stored, &old_certificate, &old_pod, true, 334 * DAY_MS), LOADED_CURRENT);
    assert_int_equal(loaded_judge(&stored, &no_answer, &old_pod, true, 334 * DAY_MS), LOADED_CURRENT);
    assert_int_equal(loaded_judge(&stored, &old_certificate, &old_pod, true, 335 * DAY_MS), LOADED_RESTART);
}

static void a_change_of_trust_restarts_only_nodes_that_check_their_clients(void **state)
{
    (void)state;
    const struct stored_certificate stored = {.fingerprint = 1, .trust_changed_ms = 9 * DAY_MS};
    assert_int_equal(loaded_judge(&stored, &old_certificate, &old_pod, true, 10 * DAY_MS), LOADED_RESTART);
    assert_int_equal(loaded_judge(&stored, &old_certificate, &old_pod, false, 10 * DAY_MS), LOADED_CURRENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_old_opensearch_and_engines_that_are_told_not_to_do_not_reload),
        cmocka_unit_test(a_renewal_restarts_the_nodes_that_show_the_old_certificate),
        cmocka_unit_test(a_reissue_with_no_recorded_change_restarts_a_node_only_when_its_own_is_due),
        cmocka_unit_test(a_change_of_trust_restarts_only_nodes_that_check_their_clients),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
