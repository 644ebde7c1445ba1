#include "operator/kube/backoff.h"

enum { RETRY_AFTER_S_MAX = 120 };

int64_t random_below(struct io *io, int64_t limit)
{
    uint32_t number = 0;
    io_random(io, &number, sizeof(number));
    return limit > 0 ? number % limit : 0;
}

int64_t backoff_ms(struct io *io, int failures, int64_t first_ms, int64_t most_ms, int retry_after_s)
{
    int64_t delay_ms = first_ms;
    for (int i = 1; i < failures && delay_ms < most_ms; i++)
        delay_ms *= 2;
    delay_ms = delay_ms < most_ms ? delay_ms : most_ms;
    delay_ms -= random_below(io, delay_ms / 4);
    int64_t asked_ms = (int64_t)(retry_after_s < RETRY_AFTER_S_MAX ? retry_after_s : RETRY_AFTER_S_MAX) * 1000;
    return delay_ms > asked_ms ? delay_ms : asked_ms;
}
