#include "operator/pki/loaded.h"

#include "operator/pki/cert.h"

#include <openssl/err.h>
#include <string.h>

/* A change is dated before it is written, and by another clock than the one that dates pods. */
enum { WRITE_MS_MAX = 30000 };

static const struct {
    enum distribution distribution;
    enum group_setting setting;
    const char *value;
} settings_against_reloading[] = {
    {DISTRIBUTION_ELASTICSEARCH, GROUP_RESOURCE_RELOAD, "false"},
    {DISTRIBUTION_OPENSEARCH, GROUP_CERTIFICATES_HOT_RELOAD, "false"},
    {DISTRIBUTION_OPENSEARCH, GROUP_HTTP_DN_VERIFICATION, "true"},
    {DISTRIBUTION_OPENSEARCH, GROUP_TRANSPORT_DN_VERIFICATION, "true"},
};

struct served_certificate loaded_read_served(const char *pem, struct lifetime lifetime)
{
    struct served_certificate served = {.asked = true};
    X509 *cert = cert_read(pem);
    if (cert != NULL) {
        served.fingerprint = cert_fingerprint(cert);
        served.expires_ms = cert_expires_ms(cert);
        served.renew_at_ms = cert_renew_at_ms(cert, lifetime);
    }
    X509_free(cert);
    ERR_clear_error();
    return served;
}

bool loaded_by_itself(enum distribution distribution, struct version version, const struct group *group)
{
    bool reloads = distribution != DISTRIBUTION_OPENSEARCH || version_at_least(version, 2, 19);
    for (size_t i = 0; i < COUNT_OF(settings_against_reloading) && group != NULL; i++) {
        if (settings_against_reloading[i].distribution != distribution)
            continue;
        /* A value that Drover cannot see is empty, and a restart is safe whatever it is. */
        const char *value = group->settings[settings_against_reloading[i].setting];
        reloads &= !text_equal(value, settings_against_reloading[i].value) && !text_equal(value, "");
    }
    return reloads;
}

static int64_t written_by_ms(int64_t changed_ms)
{
    return changed_ms != 0 ? changed_ms + WRITE_MS_MAX : 0;
}

bool loaded_may_be_old(const struct stored_certificate *stored, const struct pod *pod)
{
    return pod->created_ms < written_by_ms(stored->changed_ms) || pod->created_ms < stored->issued_ms;
}

enum loaded loaded_judge(const struct stored_certificate *stored, const struct served_certificate *served,
                         const struct pod *pod, bool checks_clients, int64_t now_ms)
{
    /* No handshake shows all the CAs that a node trusts, so the times decide. */
    if (checks_clients && pod->created_ms < written_by_ms(stored->trust_changed_ms))
        return now_ms < written_by_ms(stored->trust_changed_ms) ? LOADED_RESTART_SOON : LOADED_RESTART;
    /* This also keeps a node whose config names other files from being restarted over and over. */
    if (!loaded_may_be_old(stored, pod))
        return LOADED_CURRENT;
    if (!served->asked)
        return LOADED_UNKNOWN;
    if (served->fingerprint == stored->fingerprint)
        return LOADED_CURRENT;
    /* The pod has missed no change that it needs, so it keeps its certificate for as long as that is good. */
    if (pod->created_ms >= written_by_ms(stored->changed_ms))
        return served->fingerprint != 0 && now_ms >= served->renew_at_ms ? LOADED_RESTART : LOADED_CURRENT;
    /* A network policy may keep Drover from the port. */
    if (served->fingerprint == 0 && pod->created_ms > stored->changed_ms)
        return LOADED_CURRENT;
    return now_ms < written_by_ms(stored->changed_ms) ? LOADED_RESTART_SOON : LOADED_RESTART;
}
