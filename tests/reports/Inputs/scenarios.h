/* Runs each SCENARIO under each fault, for same_effect.py. */
#include "../../faults/Inputs/fault.h"

#include <sys/resource.h>
#include <sys/wait.h>

typedef void (*callback)(void);

enum { NO_FAULT, SWAP, MIDDLE, MOST_SCENARIOS = 64 };
static int fault;

static struct {
    const char *name;
    callback run;
} scenarios[MOST_SCENARIOS];
static int scenario_count;

#define SCENARIO(label)                                                                                                \
    static void label(void);                                                                                           \
    __attribute__((constructor)) static void add_##label(void) {                                                       \
        scenarios[scenario_count].name = #label;                                                                       \
        scenarios[scenario_count++].run = label;                                                                       \
    }                                                                                                                  \
    static void label(void)

static inline uintptr_t wrong_function(void) {
    return (uintptr_t)diverted + (fault == MIDDLE);
}

/* Overwrites the slot at this offset, which hides from the compiler that it is one. */
#define DAMAGE(object, offset)                                                                                         \
    if (fault)                                                                                                         \
    write_word((object).name, offset, wrong_function())

int main(void) {
    static const char *const fault_names[] = {"none", "swap", "middle"};
    const struct rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    for (int index = 0; index < scenario_count; index++) {
        for (fault = NO_FAULT; fault <= MIDDLE; fault++) {
            int status = 0;
            if (fork() == 0) {
                scenarios[index].run();
                _exit(0);
            }
            wait(&status);
            dprintf(STDOUT_FILENO, "ended %s %s %d\n", scenarios[index].name, fault_names[fault], status & 0x7f);
        }
    }
}
