#include "records/data/lent.h"

#include "base/fatal.h"
#include "base/kernel.h"
#include "process/thread_exit.h"

#define LOAN_LIMIT 250

struct loan {
    uintptr_t frame; /* 0 if the entry is free */
    struct objects objects;
    /* Once a jump has left the call: where it jumped from, and the call's return address. Otherwise 0. */
    uintptr_t left_from, return_address;
};

struct loans {
    size_t used;
    bool has_fibers;
    struct handover handover;
    struct loan entries[LOAN_LIMIT];
};
_Static_assert(PAGE_BYTES + sizeof(struct loans) <= THREAD_BLOCK_BYTES, "loans lie after the rights");

#define NO_LOANS HIDDEN_AT(volatile struct loans, 0)
#define NO_LOAN HIDDEN_AT(volatile struct loan, 0)

/* Volatile, since a signal handler may lend too. */
typedef volatile struct loans HIDDEN *loan_list;
typedef volatile struct loan HIDDEN *listed_loan;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_LOAN(loans, loan)                                                                                     \
    for (listed_loan loan = (loans)->entries; loan < (loans)->entries + (loans)->used; loan++)
/* NOLINTEND(bugprone-macro-parentheses) */

static loan_list loans_of(const struct thread_block HIDDEN *thread) {
    return thread == NO_THREAD ? NO_LOANS : HIDDEN_AT(volatile struct loans, (uintptr_t)thread + PAGE_BYTES);
}

/* No jump leaves a domain, and its loans are not listed. */
static loan_list own_loans(void) {
    return is_in_domain() ? NO_LOANS : loans_of(current_thread());
}

static loan_list claim_loans(void) {
    loan_list loans = loans_of(current_thread());
    return LIKELY(loans != NO_LOANS) ? loans : loans_of(claim_thread_block());
}

struct handover HIDDEN *own_handover(void) {
    loan_list loans = claim_loans();
    if (loans == NO_LOANS)
        fatal("cannot lend checked data to a new thread: 65536 live threads have lent data or used vaults");
    return (struct handover HIDDEN *)&loans->handover;
}

static struct objects objects_of(listed_loan loan) {
    return (struct objects){loan->objects.start, loan->objects.size, loan->objects.layout};
}

static void unlist(loan_list loans, listed_loan loan) {
    loan->objects.start = loan->left_from = 0;
    loan->frame = 0;
    size_t used = loans->used;
    while (used && !loans->entries[used - 1].frame)
        used--;
    loans->used = used;
}

/* A new call from the frame of one that was left shows that the old one is over. */
static listed_loan free_entry(loan_list loans, uintptr_t frame) {
    listed_loan left = NO_LOAN;
    FOR_EACH_LOAN(loans, loan) {
        if (loan->left_from && loan->frame == frame)
            unlist(loans, loan);
        else if (loan->left_from)
            left = loan;
    }
    for (listed_loan loan = loans->entries; loan < loans->entries + LOAN_LIMIT; loan++)
        if (!loan->frame)
            return loan;
    if (left != NO_LOAN)
        unlist(loans, left);
    return left;
}

static void list(loan_list loans, struct objects objects, uintptr_t frame) {
    listed_loan loan = loans == NO_LOANS ? NO_LOAN : free_entry(loans, frame);
    if (loan == NO_LOAN)
        return;
    loan->frame = frame;
    loan->objects.size = objects.size;
    loan->objects.layout = objects.layout;
    loan->objects.start = objects.start;
    if (loan >= loans->entries + loans->used)
        loans->used = loan - loans->entries + 1;
}

static bool entrust(struct data piece, void *unused) {
    (void)unused;
    data_entrust(piece);
    return false;
}

static bool take_back(struct data piece, void *unused) {
    (void)unused;
    data_take_back(piece);
    return false;
}

void begin_loan(struct objects objects, uintptr_t frame) {
    HIDDEN_WRITING;
    if (objects.start && objects.size && !is_in_domain())
        list(claim_loans(), objects, frame);
    any_piece(objects, WITH_UNIONS, entrust, NULL);
}

static void unlist_latest(struct objects objects, uintptr_t frame) {
    loan_list loans = own_loans();
    if (loans == NO_LOANS)
        return;
    listed_loan latest = NO_LOAN;
    FOR_EACH_LOAN(loans, loan) {
        if (loan->frame && loan->frame <= frame && !loan->left_from && loan->objects.start == objects.start &&
            loan->objects.size == objects.size && (latest == NO_LOAN || loan->frame < latest->frame))
            latest = loan;
    }
    if (latest != NO_LOAN)
        unlist(loans, latest);
}

void end_loan(struct objects objects, uintptr_t frame) {
    HIDDEN_WRITING;
    any_piece(objects, WITH_UNIONS, take_back, NULL);
    unlist_latest(objects, frame);
}

/* The data may be gone by now, or in a vault that this thread has closed. */
static bool take_back_if_there(struct data piece, void *unused) {
    (void)unused;
    if (data_state(piece.start) < DATA_ENTRUSTED)
        return false;
    region_id vault = is_in_region(piece.start) ? region_of_arena(piece.start)->id : 0;
    bool has_opened = vault && region_open(vault) == 0;
    if (kernel_can_read(piece.start, piece.size))
        data_take_back(piece);
    if (has_opened)
        region_close(vault);
    return false;
}

void end_threads_loan(struct objects objects) {
    HIDDEN_WRITING;
    any_piece(objects, WITH_UNIONS, take_back_if_there, NULL);
    unlist_latest(objects, WHOLE_THREAD);
}

static bool entrust_again(struct data piece, void *unused) {
    return data_state(piece.start) != DATA_NONE && entrust(piece, unused);
}

static uintptr_t return_address_of(listed_loan loan) {
    uintptr_t place = loan->frame + WORD_BYTES;
    return kernel_can_read(place, WORD_BYTES) ? load_word(place) : 0;
}

/* A jump ends the loans of the frames that it passes over. But it may be a fiber's way of yielding, so a later jump
 * into a call that is still on its stack resumes the loan. Only a switch of stacks jumps to a lower address. */
void data_follow_jump(uintptr_t from, uintptr_t to) {
    loan_list loans = own_loans();
    if (loans == NO_LOANS || !loans->used)
        return;
    HIDDEN_WRITING;
    loans->has_fibers |= to < from;
    FOR_EACH_LOAN(loans, loan) {
        if (!loan->left_from && loan->frame >= from && loan->frame < to) {
            any_piece(objects_of(loan), WITH_UNIONS, take_back_if_there, NULL);
            loan->return_address = return_address_of(loan);
            loan->left_from = from;
        } else if (loan->left_from && loans->has_fibers && to >= loan->left_from && to <= loan->frame &&
                   loan->return_address == return_address_of(loan)) {
            any_piece(objects_of(loan), WITH_UNIONS, entrust_again, NULL);
            loan->left_from = 0;
        }
    }
}

static void end_all(loan_list loans) {
    if (loans == NO_LOANS || (!loans->used && !loans->has_fibers))
        return;
    HIDDEN_WRITING;
    FOR_EACH_LOAN(loans, loan) {
        if (!loan->left_from)
            any_piece(objects_of(loan), WITH_UNIONS, take_back_if_there, NULL);
        unlist(loans, loan);
    }
    loans->has_fibers = false;
}

void data_end_thread(void) {
    end_all(own_loans());
}

void end_loans_of_other_threads(void) {
    const struct thread_block HIDDEN *self = current_thread();
    for (size_t index = 0; data_in_use() && index < summary()->thread_blocks; index++)
        if (thread_block_at(index) != self)
            end_all(loans_of(thread_block_at(index)));
}
