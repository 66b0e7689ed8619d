/* Lending copies each range aside with its records, so that a rollback can put both back. The domain then writes the
 * range in place. Under guard the checks know the loans. Under pkey its whole pages get the domain's key for the call,
 * and each write to the rest is judged by itself: see steps.c. */
#include "domain/loans.h"

#include <errno.h>

#include "domain/memory.h"
#include "domain/rights.h"
#include "records/ranges.h"

#define SMALLEST_COPIES ((size_t)64 << 10)

/* A vault is never lent, and only the program itself may have one open. */
static bool may_use_regions(const struct domain HIDDEN *caller, uintptr_t start, size_t size, unsigned access) {
    const struct region HIDDEN *region = region_touching(start, size);
    return region == NO_REGION || (access == BAILEY_GUARD_READ && (caller == NO_DOMAIN || region->is_view) &&
                                   isolation_allows(start, size, access));
}

bool can_reach(const struct domain HIDDEN *caller, uintptr_t start, size_t size, unsigned access) {
    if (start >= USER_ADDRESS_LIMIT || size > USER_ADDRESS_LIMIT - start || !has_access(caller, start, size, access) ||
        touches_records(start, size, MAY_WRITE) || !may_use_regions(caller, start, size, access))
        return false;
    for (uintptr_t at = start; at < start + size; at = align_up(at + 1, PAGE_BYTES))
        if (!(access == BAILEY_GUARD_WRITE ? bailey_probe_write(at) : bailey_probe_read(at)))
            return false;
    return true;
}

static int judge(const struct domain HIDDEN *domain, struct loan loan, uintptr_t frames) {
    if (loan.size > BAILEY_DOMAIN_MAX_LENT)
        return E2BIG;
    if (!can_reach(domain->parent, loan.start, loan.size, BAILEY_GUARD_WRITE))
        return EFAULT;
    return ranges_overlap(loan.start, loan.size, frames - PAGE_BYTES, PAGE_BYTES) ? EINVAL : 0;
}

void drop_loan_copies(struct domain HIDDEN *domain) {
    if (domain->copies)
        KERNEL_CALL(SYS_munmap, domain->copies, domain->copies_size);
    domain->copies = domain->copies_size = domain->copies_used = 0;
}

static bool make_room(struct domain HIDDEN *domain, size_t size) {
    if (LIKELY(size <= domain->copies_size))
        return true;
    drop_loan_copies(domain);
    size = align_up(2 * size, SMALLEST_COPIES);
    long copies =
        KERNEL_CALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copies < 0)
        return false;
    /* What a sealed domain lends must stay sealed. */
    const struct domain HIDDEN *lender = domain->parent;
    if (lender != NO_DOMAIN && lender->is_sealed)
        give_key(copies, size, domain_tables()->parking_keys[true]);
    domain->copies = copies;
    domain->copies_size = size;
    records_forget(copies, size);
    return true;
}

static struct loan whole_pages_of(const struct loan HIDDEN *loan) {
    uintptr_t start = align_up(loan->start, PAGE_BYTES);
    return (struct loan){start, larger(align_down(loan->start + loan->size, PAGE_BYTES), start) - start};
}

/* The pages go back to their owner's key, or to the lender's if it has them on loan itself. */
static void give_back(const struct domain HIDDEN *lender, struct loan pages) {
    /* Another thread may be changing the key of a domain. */
    bool is_of_domain = is_in_domain_zone(pages.start);
    uint64_t mask = is_of_domain ? lock_tables() : 0;
    give_key(pages.start, pages.size, domain_key_at(pages.start));
    if (is_of_domain)
        unlock_tables(mask);
    for (size_t index = 0;
         lender != NO_DOMAIN && lender->mechanism == MECHANISM_PKEY && index < lender->call.loan_count; index++) {
        struct loan own = whole_pages_of(&lender->call.loans[index]);
        uintptr_t start = larger(own.start, pages.start);
        uintptr_t end = smaller(own.start + own.size, pages.start + pages.size);
        if (start < end)
            give_key(start, end - start, lender->key);
    }
}

static uint32_t keys_of_copies(const struct domain HIDDEN *domain) {
    return domain->parent != NO_DOMAIN && domain->parent->is_sealed ? summary()->sealed_keys : 0;
}

/* Each copy starts on a line of checked data, so that forgetting it clears whole marks. */
static size_t room_for(size_t size) {
    return align_up(size, LINE_BYTES);
}

int begin_loans(struct domain HIDDEN *domain, const bailey_range *loans, size_t count, uintptr_t frames) {
    if (count > BAILEY_DOMAIN_MAX_LOANS)
        return E2BIG;
    if (!can_reach(domain->parent, (uintptr_t)loans, count * sizeof *loans, BAILEY_GUARD_READ))
        return EFAULT;
    struct call HIDDEN *call = &domain->call;
    size_t kept = 0;
    size_t total = 0;
    for (size_t index = 0; index < count; index++) {
        struct loan loan = {(uintptr_t)loans[index].start, loans[index].size};
        total += loan.size;
        int error = loan.size ? judge(domain, loan, frames) : 0;
        if (error || total > BAILEY_DOMAIN_MAX_LENT)
            return error ?: E2BIG;
        call->loans[kept].start = loan.start;
        call->loans[kept].size = loan.size;
        /* Memory that is the domain's own is left out: the domain could unmap it before a rollback restored it. */
        kept += loan.size && !goes_with(domain, loan.start);
    }
    if (!make_room(domain, total + (kept * LINE_BYTES)))
        return ENOMEM;
    WITH_KEYS(opened, keys_of_copies(domain));
    uintptr_t copy = domain->copies;
    for (const struct loan HIDDEN *loan = call->loans; loan < call->loans + kept; copy += room_for(loan++->size))
        copy_with_records(copy, loan->start, loan->size, records_present(loan->start, loan->size));
    call->loan_count = kept;
    domain->copies_used = larger(domain->copies_used, copy - domain->copies);
    for (size_t index = 0; domain->mechanism == MECHANISM_PKEY && index < kept; index++) {
        struct loan pages = whole_pages_of(&call->loans[index]);
        call->has_partial_pages |= pages.size != call->loans[index].size;
        if (pages.size && !give_key(pages.start, pages.size, domain->key)) {
            end_loans(domain, false);
            return ENOMEM;
        }
    }
    return 0;
}

void end_loans(struct domain HIDDEN *domain, bool restore) {
    struct call HIDDEN *call = &domain->call;
    const struct loan HIDDEN *end = call->loans + call->loan_count;
    for (const struct loan HIDDEN *loan = call->loans; domain->mechanism == MECHANISM_PKEY && loan < end; loan++)
        if (whole_pages_of(loan).size)
            give_back(domain->parent, whole_pages_of(loan));
    WITH_KEYS(opened, keys_of_copies(domain));
    uintptr_t copy = domain->copies;
    for (const struct loan HIDDEN *loan = call->loans; loan < end; copy += room_for(loan++->size)) {
        bool had_records = records_present(copy, loan->size);
        if (restore) {
            records_forget(loan->start, loan->size);
            copy_with_records(loan->start, copy, loan->size, had_records);
        }
        if (had_records)
            records_forget(copy, room_for(loan->size));
    }
    call->loan_count = 0;
    call->has_partial_pages = false;
}

bool is_record_of_loan(const struct domain HIDDEN *domain, uintptr_t address) {
    uintptr_t offset = address - hidden_fixed()->base;
    for (size_t index = 0; index < domain->call.loan_count; index++) {
        const struct loan HIDDEN *loan = &domain->call.loans[index];
        for (uintptr_t at = loan->start; at < loan->start + loan->size; at = align_up(at + 1, CHUNK_BYTES)) {
            size_t size = smaller(loan->start + loan->size - at, bytes_to_boundary(at, CHUNK_BYTES));
            uintptr_t record = record_offset(at);
            size_t words = ((at % WORD_BYTES) + size + WORD_BYTES - 1) / WORD_BYTES;
            uintptr_t data = offset - (at % WORD_BYTES);
            if (record &&
                (offset - record < words * RECORD_BYTES || data - in_zone(BAILEY_DATA_VALUES, record) < size ||
                 data - in_zone(BAILEY_DATA_STATES, record) < size))
                return true;
        }
    }
    return false;
}
