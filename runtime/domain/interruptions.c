/* Once a call's time is up, its thread's timer ticks until a tick finds the domain's own code running, or a system call
 * waiting. The runtime's other work is never cut short, since it may hold a lock or a descriptor that is not listed
 * yet.
 *
 * libc would act on a cancellation by unwinding the thread, and could not be made to forget that it had begun. So
 * cancellation is off during a call, and the same timer ends a call that is cancelled. The request stays pending. */
#include "domain/interruptions.h"

#include "base/backtrace.h"
#include "base/clock.h"
#include "base/kernel.h"
#include "domain/libraries.h"
#include "domain/rollback.h"
#include "process/signals.h"

#define TICK_NS 200000
/* So that the clean-ups of a cancelled thread can still make short calls. */
#define GRACE_NS 10000000
#define MOST_TICKS 5000
#define SYSCALL_BYTES 2

/* Tells our signals from the program's. */
static union sigval own_value(void) {
    return (union sigval){.sival_ptr = (void *)own_value};
}

/* 0 stops the timer. Returns 0 or an errno. */
static int set_timer(uint64_t time) {
    if (!domain_thread.has_timer) {
        struct sigevent event = {
            .sigev_value = own_value(), .sigev_signo = INTERRUPTION_SIGNAL, .sigev_notify = SIGEV_THREAD_ID};
        event._sigev_un._tid = (pid_t)KERNEL_CALL(SYS_gettid);
        int error = error_of(KERNEL_CALL(SYS_timer_create, CLOCK_MONOTONIC, &event, &domain_thread.timer));
        if (error)
            return error;
        domain_thread.has_timer = true;
    }
    struct itimerspec setting = {as_timespec(TICK_NS), as_timespec(time)};
    domain_thread.timer_is_set = time;
    return error_of(KERNEL_CALL(SYS_timer_settime, domain_thread.timer, TIMER_ABSTIME, &setting, NULL));
}

void delete_timer(void) {
    if (domain_thread.has_timer)
        KERNEL_CALL(SYS_timer_delete, domain_thread.timer);
    domain_thread.has_timer = false;
}

static bool is_cancelled(void) {
    return domain_thread.is_cancelled && domain_thread.may_be_cancelled;
}

static uint64_t earlier(uint64_t time, uint64_t other) {
    return time && other ? smaller(time, other) : time | other;
}

static int set_timer_for(const struct domain HIDDEN *domain) {
    uint64_t cancellation = is_cancelled() ? nanoseconds_by(CLOCK_MONOTONIC) + GRACE_NS : 0;
    uint64_t time = domain == NO_DOMAIN ? 0 : earlier(domain->call.deadline, cancellation);
    return time || domain_thread.timer_is_set ? set_timer(time) : 0;
}

int start_clock_slowly(struct domain HIDDEN *domain) {
    uint64_t own = domain->time_limit ? nanoseconds_by(CLOCK_MONOTONIC) + domain->time_limit : 0;
    domain->call.deadline = earlier(own, domain->parent == NO_DOMAIN ? 0 : domain->parent->call.deadline);
    return own || domain->parent == NO_DOMAIN ? set_timer_for(domain) : 0;
}

void stop_clock_slowly(struct domain HIDDEN *domain) {
    if (domain->time_limit || domain->parent == NO_DOMAIN)
        set_timer_for(domain->parent);
}

struct cancellation_modes hold_cancellation(void) {
    struct cancellation_modes modes = {0};
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &modes.type);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &modes.state);
    domain_thread.cancels_at_once = modes.type == PTHREAD_CANCEL_ASYNCHRONOUS;
    /* Either the call then sees that the thread is cancelled, or cancel_thread sees the call. */
    __atomic_store_n(&domain_thread.may_be_cancelled, modes.state == PTHREAD_CANCEL_ENABLE, __ATOMIC_SEQ_CST);
    return modes;
}

/* Not for ever: the other thread may itself have been cancelled, or left behind by a fork. */
static void wait_until_libc_knows(void) {
    for (int ticks = 0;
         ticks < MOST_TICKS && __atomic_load_n(&domain_tables()->cancellations_under_way, __ATOMIC_SEQ_CST); ticks++)
        KERNEL_CALL(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = TICK_NS});
}

void release_cancellation(struct cancellation_modes modes) {
    if (UNLIKELY(domain_thread.cancellation_is_due))
        wait_until_libc_knows();
    bool is_ignored = domain_thread.cancellation_is_due && domain_thread.has_ended_a_call;
    domain_thread.has_ended_a_call |= domain_thread.cancellation_is_due;
    domain_thread.may_be_cancelled = domain_thread.cancellation_is_due = false;
    /* The request may have come just as the call ended. */
    if (UNLIKELY(domain_thread.timer_is_set))
        set_timer(0);
    int unused = 0;
    /* A rollback out of a call that waits leaves the type asynchronous. */
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &unused);
    pthread_setcancelstate(modes.state, &unused);
    if (modes.type != PTHREAD_CANCEL_DEFERRED)
        pthread_setcanceltype(modes.type, &unused);
    /* A thread that only ever waits inside domains has no other cancellation point. */
    if (is_ignored)
        pthread_testcancel();
}

static void count_cancellation(int change) {
    HIDDEN_WRITING;
    __atomic_add_fetch(&domain_tables()->cancellations_under_way, change, __ATOMIC_SEQ_CST);
}

/* libc is told last, since the thread may then be gone at once. */
int cancel_thread(pthread_t thread, int (*cancel)(pthread_t)) {
    bool is_another = thread != pthread_self();
    count_cancellation(is_another);
    /* Initial-exec variables lie at the same distance from every thread's descriptor. */
    struct domain_thread *other = (struct domain_thread *)((uintptr_t)&domain_thread - pthread_self() + thread);
    __atomic_store_n(&other->is_cancelled, true, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&other->may_be_cancelled, __ATOMIC_SEQ_CST))
        pthread_sigqueue(thread, INTERRUPTION_SIGNAL, own_value());
    int error = cancel(thread);
    count_cancellation(-is_another);
    return error;
}

static bool is_late(const struct domain HIDDEN *domain) {
    return domain->call.deadline && nanoseconds_by(CLOCK_MONOTONIC) >= domain->call.deadline;
}

static struct fault interruption(const struct domain HIDDEN *domain) {
    bool is_deadline = is_late(domain);
    return (struct fault){.cause = is_deadline ? BAILEY_FAULT_DEADLINE : BAILEY_FAULT_ESCAPE,
                          .breach = {.kind = "domain",
                                     .problem = is_deadline ? "deadline passed" : "thread cancelled",
                                     .instruction = domain->call.function}};
}

void stop_if_interrupted(const struct domain HIDDEN *domain) {
    if (UNLIKELY(domain_thread.cancellation_is_due || is_late(domain)))
        roll_back(interruption(domain));
}

static bool is_waiting_in_kernel(const ucontext_t *frame) {
    return (uintptr_t)frame->uc_mcontext.gregs[REG_RIP] == (uintptr_t)interruptible_call_return - SYSCALL_BYTES;
}

static bool is_in_own_code(const struct domain HIDDEN *domain, const ucontext_t *frame) {
    uintptr_t instruction = frame->uc_mcontext.gregs[REG_RIP];
    return domain_at(frame->uc_mcontext.gregs[REG_RSP]) == domain && !domain->step.is_under_way &&
           !domain_thread.is_uninterruptible && !is_runtime_code(instruction) && !belongs_to_loader(instruction);
}

bool settle_interruption(const siginfo_t *info, const ucontext_t *frame) {
    if ((info->si_code != SI_TIMER && info->si_code != SI_QUEUE) || info->si_value.sival_ptr != own_value().sival_ptr)
        return false;
    if (is_cancelled()) {
        domain_thread.cancellation_is_due = true;
        if (info->si_code == SI_QUEUE)
            set_timer(nanoseconds_by(CLOCK_MONOTONIC) + TICK_NS);
    }
    struct domain HIDDEN *domain = current_domain();
    if (domain == NO_DOMAIN || !(is_late(domain) || domain_thread.cancellation_is_due))
        return true;
    if (is_waiting_in_kernel(frame) ||
        (is_in_own_code(domain, frame) && (is_late(domain) || domain_thread.cancels_at_once))) {
        struct fault fault = interruption(domain);
        fault.stack_pointer = frame->uc_mcontext.gregs[REG_RSP];
        roll_back_from_handler(fault, frame);
    }
    return true;
}
