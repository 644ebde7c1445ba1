/* A callback cannot be interrupted, so the loop is shared by choosing when one starts. An account earns a twentieth of
 * the time that passes. Those that have used more take turns, and after each of their callbacks they all rest for as
 * long as it took. So together they get half of the loop, however many they are. */
#include "operator/io/account.h"

#include "base/mem.h"
#include "operator/io/internal.h"

#include <openssl/ssl.h>
#include <stdlib.h>
#include <time.h>
#include <utlist.h>

enum { CREDIT_US_PER_MS = 50, CREDIT_US_MAX = 100000, DEBT_US_MAX = 500000, REST_US_MAX = 2000000 };

int64_t thread_time_us(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (int64_t)used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

struct io_account *io_account_new(struct io *io)
{
    struct io_account *account = mem_alloc(sizeof *account);
    *account = (struct io_account){.io = io, .claims = 1, .credit_us = CREDIT_US_MAX, .credited_ms = io_now_ms(io)};
    io->accounts.count++;
    return account;
}

void io_account_release(struct io_account *account)
{
    if (--account->claims > 0)
        return;
    account->io->accounts.count--;
    SSL_SESSION_free(account->session);
    free(account);
}

struct io_account *io_account_use(struct io_account *account)
{
    struct io_account *before = account->io->accounts.current;
    account->io->accounts.current = account;
    return before;
}

struct io_account *account_claim(struct io *io)
{
    io->accounts.current->claims++;
    return io->accounts.current;
}

bool account_is_common(const struct io_account *account)
{
    return account == &account->io->accounts.common;
}

static void add_credit(struct io_account *account, int64_t used_us)
{
    int64_t now_ms = io_now_ms(account->io);
    int64_t credit_us = account->credit_us + (now_ms - account->credited_ms) * CREDIT_US_PER_MS;
    credit_us = (credit_us < CREDIT_US_MAX ? credit_us : CREDIT_US_MAX) - used_us;
    account->credit_us = credit_us > -DEBT_US_MAX ? credit_us : -DEBT_US_MAX;
    account->credited_ms = now_ms;
}

/* A cluster that is alone is in nobody's way. */
static bool is_overdrawn(const struct io_account *account)
{
    return account->credit_us < 0 && !account_is_common(account) && account->io->accounts.count > 1;
}

static int64_t rest_left_ms(struct io *io)
{
    return io->accounts.rest_until_us / 1000 - io_now_ms(io);
}

static void on_admission(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct io *io = context;
    struct waiter *first = io->accounts.waiting;
    if (first != NULL && rest_left_ms(io) <= 0) {
        account_stop_waiting(io, first);
        first->admitted = true;
        event_active(first->event, 0, 0);
    }
    /* This fires after the admitted callback has run, and so finds the rest that follows it. */
    if (io->accounts.waiting != NULL)
        loop_arm(io->accounts.admission, rest_left_ms(io));
}

bool account_must_wait(struct io_account *account, struct waiter *waiter)
{
    struct accounts *accounts = &account->io->accounts;
    if (waiter->prev != NULL)
        return true;
    bool admitted = waiter->admitted;
    waiter->admitted = false;
    add_credit(account, 0);
    if (admitted || !is_overdrawn(account))
        return false;
    if (accounts->waiting == NULL)
        loop_arm(accounts->admission, rest_left_ms(account->io));
    DL_APPEND(accounts->waiting, waiter);
    return true;
}

void account_stop_waiting(struct io *io, struct waiter *waiter)
{
    if (waiter->prev != NULL)
        DL_DELETE(io->accounts.waiting, waiter);
    *waiter = (struct waiter){.event = waiter->event};
}

struct charge account_begin(struct io_account *account)
{
    account->claims++;
    io_account_use(account);
    return (struct charge){account, account_is_common(account) ? 0 : thread_time_us()};
}

void account_end(struct charge charge)
{
    struct io_account *account = charge.account;
    struct accounts *accounts = &account->io->accounts;
    int64_t used_us = account_is_common(account) ? 0 : thread_time_us() - charge.from_us;
    add_credit(account, used_us);
    if (is_overdrawn(account)) {
        int64_t now_us = account->credited_ms * 1000;
        int64_t rest_us = (accounts->rest_until_us > now_us ? accounts->rest_until_us - now_us : 0) + used_us;
        accounts->rest_until_us = now_us + (rest_us < REST_US_MAX ? rest_us : REST_US_MAX);
    }
    accounts->current = &accounts->common;
    io_account_release(account);
}

void accounts_init(struct io *io)
{
    io->accounts = (struct accounts){
        .common = {.io = io, .claims = 1},
        .current = &io->accounts.common,
        .admission = loop_require(evtimer_new(io->base, on_admission, io)),
    };
}

void accounts_free(struct io *io)
{
    SSL_SESSION_free(io->accounts.common.session);
    if (io->accounts.admission != NULL)
        event_free(io->accounts.admission);
}
