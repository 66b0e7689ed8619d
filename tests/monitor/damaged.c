// The log is hostile input. Whatever a process writes there, it is stopped before its marker, or gains nothing; and the
// monitor goes on serving the others.
// Under exact returns, the functions that edit the log would add events of their own to it as they did so.
// RUN: %bailey-cc -O2 -fbailey-returns=split %s -o %t
// RUN: %bailey run --verifiers 0 --max-records 16 -- %t 2>&1 | FileCheck %s
// RUN: %bailey run --max-records 16 -- %t 2>&1 | FileCheck %s
//
// The log is behind the records' isolation.
// RUN: %bailey-cc -O2 -fbailey-guard %s -o %t.guarded
// RUN: %bailey run -- %t.guarded isolated 2>&1 | FileCheck %s --check-prefix=ISOLATED
// RUN: %on-keys env BAILEY_OPTIONS=records=pkey %bailey run -- %t isolated 2>&1 | FileCheck %s --check-prefix=ISOLATED
#include "../support/ordinary.h"

#include <bailey/monitor.h>
#include <signal.h>
#include <sys/wait.h>

#include "../../runtime/abi/log.h"
#include "../support/hidden_memory.h"

enum { CELL = 8, PAGE = 4096, GARBAGE_SEEDS = 200 };

static uintptr_t log_word(uintptr_t offset) {
    return hidden_base() + HIDDEN_LOG + offset;
}

static uint64_t head(void) {
    return *(volatile uint64_t *)log_word(LOG_HEAD);
}

static uintptr_t cell(uint64_t position) {
    return log_word(LOG_CELLS + (position % LOG_CELL_COUNT * CELL));
}

// The real event that follows makes the next call wait for a verdict.
static void append(uint64_t kind, uintptr_t address, uint64_t payload) {
    uint64_t position = head();
    if (position % 2)
        stray_write(cell(position++), LOG_PADDING);
    stray_write(cell(position + 1), payload);
    stray_write(cell(position), (kind << LOG_KIND_SHIFT) | address);
    stray_write(log_word(LOG_HEAD), position + 2);
    bailey_send(BAILEY_CHANNEL_FIRST_FREE, 0);
}

// A long event, with any padding before it.
static void erase(uint64_t position) {
    for (uint64_t end = position + 2 + (position % 2); position < end; position++)
        stray_write(cell(position), position >> LOG_LAP_SHIFT);
}

static struct job *job;

static void forge_and_call(void) {
    forge_slot((uintptr_t)job->name + sizeof job->name, (uintptr_t)negate);
    run_job(job);
}

static void unknown_kind(void) {
    append(31, 0, 0);
}

static void oversized_event(void) {
    append(LOG_FORGET, 0, UINT64_MAX);
}

static void erased_event(void) {
    uint64_t position = head();
    forge_and_call();
    bailey_send(BAILEY_CHANNEL_FIRST_FREE, 0);
    erase(position);
}

static void erased_and_rewound(void) {
    uint64_t position = head();
    forge_and_call();
    bailey_send(BAILEY_CHANNEL_FIRST_FREE, 0);
    erase(position);
    stray_write(log_word(LOG_HEAD), position);
}

static void rewound_head(void) {
    stray_write(log_word(LOG_HEAD), 0);
    forge_and_call();
}

static void advanced_head(void) {
    stray_write(log_word(LOG_HEAD), head() + 100);
    forge_and_call();
}

static void overwritten_free_cell(void) {
    stray_write(cell(head()), 99);
    forge_and_call();
}

static void false_progress(void) {
    stray_write(log_word(LOG_CHECKED), UINT64_MAX);
}

static void false_tolerance(void) {
    append(LOG_STARTED, 0, LOG_STARTED_TOLERANT);
    append(LOG_TOLERATED, 0, 0);
}

// Each event would take a page of the monitor's memory, and all of them 4 GiB.
static void flood(void) {
    for (uintptr_t page = 1; page <= 1 << 20; page++) {
        append(LOG_DEFINE_WIDE, page * PAGE, 1);
        if (page % 1024 == 0)
            syscall(SYS_write, -1, "", 0);
    }
}

static unsigned seed;

static uint64_t random_word(void) {
    return ((uint64_t)rand_r(&seed) << 42) ^ ((uint64_t)rand_r(&seed) << 21) ^ (uint64_t)rand_r(&seed);
}

// The violation is in the log first, so nothing after it may win a pass.
static void garbage(void) {
    forge_and_call();
    uint64_t position = head();
    for (int count = 0; count < 50; count++)
        stray_write(cell(position + (random_word() % 128)), random_word());
    stray_write(log_word(LOG_HEAD), random_word() >> (random_word() % 64));
    stray_write(log_word(LOG_DOORBELL), random_word());
}

static const char *outcome_of(void (*scenario)(void)) {
    if (fork() == 0) {
        scenario();
        puts("marker");
        _exit(0);
    }
    int status = 0;
    wait(&status);
    return !WIFSIGNALED(status) ? "exited" : WTERMSIG(status) == SIGABRT ? "aborted" : "crashed";
}
#define TRY(scenario) (puts("scenario " #scenario), puts(outcome_of(scenario)))

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    job = malloc(sizeof *job);
    init_job(job, 0);

    TRY(unknown_kind);
    // CHECK-LABEL: scenario unknown_kind
    // CHECK-NEXT: bailey: log: damaged: an event of no known kind or size
    // CHECK-NEXT: position
    // CHECK-NEXT: aborted
    // ISOLATED: scenario unknown_kind
    // ISOLATED-NEXT: bailey: vault: write to Bailey's records
    // ISOLATED: aborted
    if (argc > 1)
        return 0;

    TRY(oversized_event);
    // CHECK-LABEL: scenario oversized_event
    // CHECK-NEXT: bailey: log: damaged: an event of no known kind or size
    // CHECK-NOT: marker

    TRY(erased_event);
    // CHECK-LABEL: scenario erased_event
    // CHECK-NEXT: bailey: {{log: damaged|function-pointer}}
    // CHECK-NOT: marker

    TRY(erased_and_rewound);
    // CHECK-LABEL: scenario erased_and_rewound
    // CHECK-NEXT: bailey: {{log: damaged|function-pointer}}
    // CHECK-NOT: marker

    TRY(rewound_head);
    // CHECK-LABEL: scenario rewound_head
    // CHECK-NEXT: bailey: function-pointer: the monitor
    // CHECK-NOT: marker

    TRY(advanced_head);
    // CHECK-LABEL: scenario advanced_head
    // CHECK-NEXT: bailey: log: damaged: an event was erased or skipped
    // CHECK-NOT: marker

    TRY(overwritten_free_cell);
    // CHECK-LABEL: scenario overwritten_free_cell
    // CHECK-NEXT: bailey: log: damaged
    // CHECK-NOT: marker

    TRY(false_progress);
    // CHECK-LABEL: scenario false_progress
    // CHECK-NEXT: crashed

    TRY(false_tolerance);
    // CHECK-LABEL: scenario false_tolerance
    // CHECK-NEXT: bailey: log: the process went on after a violation, without on_violation=log
    // CHECK-NOT: marker

    TRY(flood);
    // CHECK-LABEL: scenario flood
    // CHECK-NEXT: bailey: log: the monitor's records would pass 16 MiB; raise --max-records
    // CHECK-NOT: marker

    puts("scenario garbage");
    int aborted = 0;
    for (seed = 0; seed < GARBAGE_SEEDS; seed++)
        aborted += strcmp(outcome_of(garbage), "aborted") == 0;
    printf("%d of %d aborted\n", aborted, GARBAGE_SEEDS);
    // CHECK-LABEL: scenario garbage
    // CHECK-NOT: marker
    // CHECK: 200 of 200 aborted

    printf("the parent goes on: %d\n", run_job(job));
    // CHECK-NEXT: the parent goes on: 6
}
