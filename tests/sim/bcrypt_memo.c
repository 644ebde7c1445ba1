/* Remembers the latest password hashes, since the operator checks each one again and again, and bcrypt is slow. */
#include "base/text.h"

#include <crypt.h>
#include <stdio.h>
#include <string.h>

/* Under the sanitizers every hash is computed. */
#ifndef __SANITIZE_ADDRESS__
enum { SETTING_BYTES = 29 }; /* A bcrypt hash starts with its version, cost and salt. */

static struct memo {
    char phrase[CRYPT_MAX_PASSPHRASE_SIZE], hash[CRYPT_OUTPUT_SIZE];
} memos[32];
static unsigned memos_made;

char *crypt_rn(const char *phrase, const char *setting, void *data, int size)
{
    (void)size;
    for (size_t i = 0; text_starts(setting, "$2a$") && i < COUNT_OF(memos); i++) {
        if (strncmp(memos[i].hash, setting, SETTING_BYTES) == 0 && text_equal(memos[i].phrase, phrase))
            return memos[i].hash;
    }
    char *hash = crypt_r(phrase, setting, data);
    if (hash == NULL || *hash == '*')
        return NULL;
    struct memo *memo = &memos[memos_made++ % COUNT_OF(memos)];
    (void)snprintf(memo->phrase, sizeof(memo->phrase), "%s", phrase);
    (void)snprintf(memo->hash, sizeof(memo->hash), "%s", hash);
    return hash;
}
#endif
