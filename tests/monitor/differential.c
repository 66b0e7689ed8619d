// Seeded traces of stores, copies, frees, uses and stray writes. A simple model says which operation, if any, each
// judge must object to. The table in the process and the monitor must both agree with it on every trace.
// RUN: %bailey-cc -O2 %s -o %t
// RUN: %t 2>/dev/null | FileCheck %s --check-prefixes=CHECK,ALONE
// RUN: %bailey run --verifiers 0 -- %t 2>/dev/null | FileCheck %s --check-prefixes=CHECK,MONITORED
// CHECK-NOT: seed
// CHECK: {{[1-9][0-9]+}} clean, {{[1-9][0-9]+}} stopped in the process,
// ALONE-SAME: 0 by the monitor; {{[1-9][0-9]+}} forged values were used
// MONITORED-SAME: {{[1-9][0-9]+}} by the monitor; 0 forged values were used
#include "../support/ordinary.h"

#include <bailey/data.h>
#include <bailey/monitor.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "../support/hidden_memory.h"

enum { TRACES = 400, STEPS = 300, ITEMS = 24, STRAY_ONE_IN = 120, FORGED_NUMBER = 1000 };

struct item {
    uintptr_t start;
    operation run;
    BAILEY_CHECKED long number;
};

enum field { POINTER, NUMBER, FIELDS };
enum condition { SOUND, OVERWRITTEN, FORGED };
enum outcome { CLEAN, STOPPED_IN_PROCESS, STOPPED_BY_MONITOR, OUTCOMES };

struct model {
    long values[FIELDS];
    enum condition conditions[FIELDS];
};

// The child says how it must end if it ends now.
static volatile struct {
    enum outcome expected;
    int forgeries_used;
} *verdict;

static struct item *items;
static struct model models[ITEMS];
static unsigned seed;

static int below(int limit) {
    return rand_r(&seed) % limit;
}

static int forged_operation(int x) {
    return FORGED_NUMBER;
}

static void require_monitor_to_object(void) {
    verdict->expected = STOPPED_BY_MONITOR;
    write(-1, "", 0);
    _exit(1);
}

NOINLINE static void store(int index, enum field field) {
    long value = below(3);
    if (field == POINTER)
        items[index].run = nth_operation(value);
    else
        items[index].number = value;
    models[index].values[field] = value;
    models[index].conditions[field] = SOUND;
}

NOINLINE static void use(int index, enum field field) {
    enum condition condition = models[index].conditions[field];
    verdict->expected = condition == OVERWRITTEN ? STOPPED_IN_PROCESS : CLEAN;
    long found = field == POINTER ? items[index].run(5) : items[index].number;
    if (condition == FORGED && bailey_is_monitored())
        require_monitor_to_object();
    verdict->forgeries_used += condition == FORGED;
    long value = models[index].values[field];
    long sound = field == POINTER ? nth_operation(value)(5) : value;
    REQUIRE(condition != OVERWRITTEN && found == (condition == FORGED ? FORGED_NUMBER : sound));
}

static void write_astray(int index, enum field field) {
    uintptr_t word = (uintptr_t)&items[index].start + ((1 + field) * sizeof(uintptr_t));
    uintptr_t value = field == POINTER ? (uintptr_t)forged_operation : FORGED_NUMBER;
    if (models[index].conditions[field] != SOUND)
        return;
    models[index].conditions[field] = below(2) ? FORGED : OVERWRITTEN;
    if (models[index].conditions[field] == OVERWRITTEN)
        stray_write(word, value);
    else
        (field == POINTER ? forge_slot : forge_data)(word, value);
}

// A copy carries the records as they are, so the monitor objects to a forged one at once.
static void after_reading_records(const struct model *sources, int count) {
    for (int index = 0; index < count && bailey_is_monitored(); index++)
        if (sources[index].conditions[POINTER] == FORGED || sources[index].conditions[NUMBER] == FORGED)
            require_monitor_to_object();
}

__attribute__((noinline, optnone)) static void move_bytes(void *to, const void *from, size_t size) {
    memmove(to, from, size);
}

static void move(int to, int from) {
    int count = 1 + below(ITEMS - (to > from ? to : from));
    if (to == from)
        return;
    move_bytes(&items[to], &items[from], count * sizeof *items);
    after_reading_records(&models[from], count);
    memmove(&models[to], &models[from], count * sizeof *models);
}

// The new place may begin anywhere in a line of records, and the old one's records end.
static void relocate(void) {
    static void *block;
    char *new_block = malloc(sizeof(struct item[ITEMS + 64]));
    struct item *moved = (struct item *)(new_block + (below(64) * sizeof(uintptr_t)));
    move_bytes(moved, items, sizeof(struct item[ITEMS]));
    after_reading_records(models, ITEMS);
    free(block);
    block = new_block;
    items = moved;
}

static void run_trace(void) {
    for (int step = 0; step < STEPS; step++) {
        int index = below(ITEMS);
        enum field field = below(FIELDS);
        int choice = below(20);
        if (below(STRAY_ONE_IN) == 0)
            write_astray(index, field);
        else if (choice < 6)
            store(index, field);
        else if (choice < 17)
            use(index, field);
        else if (choice < 19)
            move(index, below(ITEMS));
        else
            relocate();
        // An objection that the model does not expect would come here.
        if (below(10) == 0)
            write(-1, "", 0);
    }
}

int main(void) {
    verdict = mmap(NULL, sizeof *verdict, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    items = calloc(ITEMS, sizeof *items);
    for (int index = 0; index < ITEMS; index++) {
        store(index, POINTER);
        store(index, NUMBER);
    }
    int counts[OUTCOMES] = {0};
    for (int trace = 0; trace < TRACES; trace++) {
        verdict->expected = CLEAN;
        seed = trace;
        if (fork() == 0) {
            run_trace();
            _exit(0);
        }
        int status = 0;
        wait(&status);
        if (verdict->expected == CLEAN ? status != 0 : !WIFSIGNALED(status) || WTERMSIG(status) != SIGABRT)
            printf("seed %d: expected outcome %d, and the status is %#x\n", trace, verdict->expected, status);
        counts[verdict->expected]++;
    }
    printf("%d clean, %d stopped in the process, %d by the monitor; %d forged values were used\n", counts[CLEAN],
           counts[STOPPED_IN_PROCESS], counts[STOPPED_BY_MONITOR], verdict->forgeries_used);
}
