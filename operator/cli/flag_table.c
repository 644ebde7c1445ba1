#include "operator/cli/flag_table.h"

#include "base/text.h"

const struct flag_definition flag_table[FLAG_COUNT] = {
    [FLAG_HELP] = {"help", TAKES_NOTHING, 'h'},
    [FLAG_NAMESPACE] = {"namespace", TAKES_VALUE, 'n'},
    [FLAG_CONTEXT] = {"context", TAKES_VALUE, 0},
    [FLAG_KUBECONFIG] = {"kubeconfig", TAKES_VALUE, 0},
    [FLAG_FILENAME] = {"filename", TAKES_VALUE, 'f'},
    [FLAG_OUTPUT] = {"output", TAKES_VALUE, 'o'},
    [FLAG_FROM] = {"from", TAKES_VALUE, 0},
    [FLAG_FAIL_ON] = {"fail-on", TAKES_VALUE, 0},
    [FLAG_SKIP_DRY_RUN] = {"skip-dry-run", TAKES_BOOLEAN, 0},
    [FLAG_ALL_NAMESPACES] = {"all-namespaces", TAKES_BOOLEAN, 'A'},
    [FLAG_WATCH] = {"watch", TAKES_BOOLEAN, 'w'},
    [FLAG_WAIT] = {"wait", TAKES_BOOLEAN, 0},
    [FLAG_TIMEOUT] = {"timeout", TAKES_VALUE, 0},
    [FLAG_NAMESPACES] = {"namespaces", TAKES_VALUE, 0},
    [FLAG_OPERATOR_NAMESPACE] = {"operator-namespace", TAKES_VALUE, 0},
    [FLAG_PROBE_PORT] = {"probe-port", TAKES_VALUE, 0},
    [FLAG_METRICS_PORT] = {"metrics-port", TAKES_VALUE, 0},
    [FLAG_LOG_FORMAT] = {"log-format", TAKES_VALUE, 0},
    [FLAG_LOG_LEVEL] = {"log-level", TAKES_VALUE, 0},
    [FLAG_OPT_IN] = {"opt-in", TAKES_BOOLEAN, 0},
    [FLAG_CONTAINER_REGISTRY] = {"container-registry", TAKES_VALUE_OR_EMPTY, 0},
    [FLAG_CONTAINER_REPOSITORY] = {"container-repository", TAKES_VALUE_OR_EMPTY, 0},
    [FLAG_CONTAINER_SUFFIX] = {"container-suffix", TAKES_VALUE_OR_EMPTY, 0},
    [FLAG_UBI_ONLY] = {"ubi-only", TAKES_BOOLEAN, 0},
    [FLAG_IP_FAMILY] = {"ip-family", TAKES_VALUE, 0},
    [FLAG_SET_DEFAULT_SECURITY_CONTEXT] = {"set-default-security-context", TAKES_VALUE, 0},
    [FLAG_EXPOSED_NODE_LABELS] = {"exposed-node-labels", TAKES_VALUE_OR_EMPTY, 0},
    [FLAG_SAME_NAMESPACE_REFS] = {"same-namespace-refs", TAKES_BOOLEAN, 0},
    [FLAG_CERT_VALIDITY] = {"cert-validity", TAKES_VALUE, 0},
    [FLAG_CERT_ROTATE_BEFORE] = {"cert-rotate-before", TAKES_VALUE, 0},
    [FLAG_CA_CERT_VALIDITY] = {"ca-cert-validity", TAKES_VALUE, 0},
    [FLAG_CA_CERT_ROTATE_BEFORE] = {"ca-cert-rotate-before", TAKES_VALUE, 0},
};

enum flag flag_find(const char *word)
{
    for (enum flag flag = FLAG_NONE + 1; flag < FLAG_COUNT; flag++) {
        const char short_form[] = {'-', flag_table[flag].letter, '\0'};
        if ((flag_table[flag].letter != 0 && text_equal(word, short_form)) ||
            (text_starts(word, "--") && text_equal(word + 2, flag_table[flag].name)))
            return flag;
    }
    return FLAG_NONE;
}

bool flag_needs_value(enum flag flag)
{
    return flag_table[flag].takes == TAKES_VALUE || flag_table[flag].takes == TAKES_VALUE_OR_EMPTY;
}
