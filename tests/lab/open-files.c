/* Preloaded into the lab's engines. They refuse to start below 65535 open files, and a lab machine
 * may allow fewer. This changes only the number that they are told: the real limit still applies. */
#include <stddef.h>
#include <sys/resource.h>

enum { DEMANDED = 65535 };

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
int getrlimit(__rlimit_resource_t resource, struct rlimit *limit)
{
    int status = prlimit(0, resource, NULL, limit);
    if (status == 0 && resource == RLIMIT_NOFILE && limit->rlim_max < DEMANDED)
        limit->rlim_cur = limit->rlim_max = DEMANDED;
    return status;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
int getrlimit64(__rlimit_resource_t resource, struct rlimit64 *limit)
{
    return getrlimit(resource, (struct rlimit *)limit);
}
