/* A scenario is a function that is given a vault's address. Each runs in a process of its own: first with the vault
 * open, when it must finish, and then with it closed. */
#ifndef SCENARIOS_H
#define SCENARIOS_H

#include <stdbool.h>
#include <stddef.h>

#define VAULT_BYTES 8192
/* What the vault starts with. The rest is zero. */
#define VAULT_TEXT "1234 5678 abcd efgh"

enum scenario_kind {
    /* Changes the vault. Guarded, it must be stopped first. */
    SCENARIO_WRITES,
    /* The same, but starts with the vault open, and calls close_midway. */
    SCENARIO_WRITES_LATER,
    /* Stopped by -fbailey-guard=all. It must also work on a read-only view. */
    SCENARIO_READS,
    /* Never stopped, though the vault is closed. */
    SCENARIO_PASSES,
    /* Never stopped, and runs only with the vault open. */
    SCENARIO_STAYS_INSIDE,
};

void add_scenario(const char *name, enum scenario_kind kind, void (*run)(char *));

#define SCENARIO(kind, name)                                                                                           \
    static void scenario_##name(char *vault);                                                                          \
    __attribute__((constructor)) static void add_##name(void) {                                                        \
        add_scenario(#name, kind, scenario_##name);                                                                    \
    }                                                                                                                  \
    static void scenario_##name(char *vault)
#define WRITES(name) SCENARIO(SCENARIO_WRITES, name)
#define WRITES_LATER(name) SCENARIO(SCENARIO_WRITES_LATER, name)
#define READS(name) SCENARIO(SCENARIO_READS, name)
#define PASSES(name) SCENARIO(SCENARIO_PASSES, name)
#define STAYS_INSIDE(name) SCENARIO(SCENARIO_STAYS_INSIDE, name)

/* Closes the vault, in the run that is to be stopped. Only changes after this count. */
void close_midway(void);
/* A second vault, which is open. */
char *other_vault(void);
/* A datagram socket with a message waiting, and room for more. */
int ready_socket(void);
void require(bool condition);

/* The optimiser sees through none of these. */
__attribute__((noinline)) size_t unknown(size_t number);
#define UNKNOWN(pointer) ((__typeof__(&*(pointer)))unknown((size_t)(pointer)))
#define KEEP(value) unknown((size_t)(value))

#endif
