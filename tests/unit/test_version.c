/* The small value types of crd/: versions, roles and quantities. */
#include "crd/quantity.h"
#include "crd/roles.h"
#include "crd/version.h"
#include "tests/unit/check.h"

#include <string.h>

static struct version parsed(const char *text)
{
    struct version version = {0};
    assert_true(version_parse(text, &version));
    return version;
}

static void a_version_has_three_numbers(void **state)
{
    (void)state;
    static const char *const bad[] = {NULL,      "",       "8",      "8.1",       "8.1.",   "v8.1.0",
                                      "8.1.0.1", "8.01.0", "8.1.0-", "8.1.0-a b", "8.-1.0", "99999999999.0.0"};
    struct version version;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(version_parse(bad[i], &version));
    assert_string_equal(version_format(parsed("8.17.10-SNAPSHOT")).text, "8.17.10");
    assert_true(version_compare(parsed("7.9.3"), parsed("7.10.0")) < 0);
    assert_true(version_compare(parsed("7.10.1"), parsed("7.10.0")) > 0);
    assert_true(version_at_least(parsed("8.0.0"), 7, 17));
}

static void upgrades_name_the_version_to_go_through(void **state)
{
    (void)state;
    static const struct {
        bool opensearch;
        const char *from, *to, *advice;
    } cases[] = {
        {false, "7.2.0", "7.17.0", NULL},
        {false, "6.8.23", "7.17.0", NULL},
        {false, "6.8.23", "7.0.1", "7.17 first"},
        {false, "7.16.3", "8.1.0", "7.17 first"},
        {false, "7.17.0", "8.15.0", NULL},
        {false, "7.17.0", "9.1.0", "8.19 first"},
        {false, "8.18.0", "9.0.2", NULL},
        {false, "8.18.0", "9.1.0", "8.19 first"},
        {false, "8.19.0", "9.0.0", "9.1 or later"},
        {false, "8.19.0", "9.2.0", NULL},
        {false, "8.1.1", "8.1.0", "snapshot"},
        {true, "1.3.0", "2.5.0", NULL},
        {true, "1.3.0", "3.0.0", "2.19 first"},
        {true, "2.18.0", "3.0.0", "2.19 first"},
        {true, "2.19.1", "3.0.0", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err = {0};
        int result = version_check_upgrade(cases[i].opensearch ? DISTRIBUTION_OPENSEARCH : DISTRIBUTION_ELASTICSEARCH,
                                           parsed(cases[i].from), parsed(cases[i].to), &err);
        if (cases[i].advice == NULL ? result != 0 : result == 0 || strstr(err.message, cases[i].advice) == NULL)
            fail_msg("%s to %s: \"%s\"", cases[i].from, cases[i].to, err.message);
    }
}

static void roles_have_names_and_arrive_with_versions(void **state)
{
    (void)state;
    for (unsigned i = 0; i < ROLE_COUNT; i++)
        assert_int_equal(role_parse(role_name(1U << i)), 1U << i);
    assert_int_equal(role_parse("cluster_manager"), ROLE_MASTER);
    assert_int_equal(role_parse("search"), ROLE_DATA_WARM);
    assert_int_equal(role_parse(NULL), 0);
    assert_int_equal(roles_labelled(DISTRIBUTION_ELASTICSEARCH, parsed("6.8.0")),
                     ROLE_MASTER | ROLE_DATA | ROLE_INGEST | ROLE_ML);
    assert_int_equal(roles_labelled(DISTRIBUTION_ELASTICSEARCH, parsed("7.11.0")) & ROLES_TIERS,
                     ROLES_TIERS & ~ROLE_DATA_FROZEN);
    assert_int_equal(roles_labelled(DISTRIBUTION_OPENSEARCH, parsed("3.0.0")) & ROLES_TIERS, ROLE_DATA_WARM);
}

static void quantities_are_exact_and_round_up(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } good[] = {{"0", 0},
                {"1.5Gi", 1610612736},
                {"1.1G", 1100000000},
                {"100m", 1},
                {".5Ki", 512},
                {"+1e3", 1000},
                {"1E", 1000000000000000000},
                {"12E-1", 2},
                {"7Ei", INT64_C(7) << 60},
                {"9223372036854775807", INT64_MAX}};
    static const char *const bad[] = {NULL, "",     "Gi",    ".",  "-1",  "1GB",   "1gi",
                                      "1K", "1 Gi", "1.2.3", "1e", "8Ei", "1e999", "99999999999999999999"};
    int64_t value;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_true(quantity_parse(good[i].text, &value));
        assert_int_equal(value, good[i].value);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(quantity_parse(bad[i], &value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_version_has_three_numbers),
        cmocka_unit_test(upgrades_name_the_version_to_go_through),
        cmocka_unit_test(roles_have_names_and_arrive_with_versions),
        cmocka_unit_test(quantities_are_exact_and_round_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
