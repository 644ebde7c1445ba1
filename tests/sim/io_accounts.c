/* Work takes no simulated time, so nothing ever waits for its share. */
#include "operator/io/io.h"

struct io_account *io_account_new(struct io *io)
{
    (void)io;
    return NULL;
}

void io_account_release(struct io_account *account)
{
    (void)account;
}

struct io_account *io_account_use(struct io_account *account)
{
    return account;
}

void io_timer_make_urgent(struct io_timer *timer)
{
    (void)timer;
}
