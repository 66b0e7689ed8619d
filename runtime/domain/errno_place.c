/* Under pkey a thread's errno is read-only in a domain, and each write would take two signals. So __errno_location
 * gives a place in the domain's memory instead. libc does not ask it: its writes are stepped, and then copied to that
 * place.
 *
 * libc also saves its errno and restores it, which must not bring back a value that the domain has since replaced. So
 * libc's is kept at zero, which no function leaves there as a result, and a write of zero means "as it was". While
 * libc's is not zero the domain's is read-only, so that its next write is seen, and zeroes libc's again. */
#include "domain/errno_place.h"

#include "base/kernel.h"

static void set_by_libc(struct domain HIDDEN *domain, bool is_set) {
    KERNEL_CALL(SYS_mprotect, errno_place_of(domain), PAGE_BYTES, is_set ? PROT_READ : PROT_READ | PROT_WRITE);
    domain->errno_state.is_set_by_libc = is_set;
}

void follow_libc_errno(struct domain HIDDEN *domain) {
    WITH_KEYS(own, key_bits(domain->key));
    struct errno_state HIDDEN *state = &domain->errno_state;
    int *place = errno_place_of(domain);
    int error = *domain_thread.libc_errno;
    if (state->is_set_by_libc ? error == *place : !error)
        return;
    if (state->is_set_by_libc)
        set_by_libc(domain, false);
    else
        state->earlier = *place;
    *place = error ?: state->earlier;
    if (error)
        set_by_libc(domain, true);
}

void reclaim_errno(struct domain HIDDEN *domain) {
    set_by_libc(domain, false);
    *domain_thread.libc_errno = 0;
}
