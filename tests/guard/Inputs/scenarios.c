/* Runs the scenarios. The argument says how they were built: none, stores or all. */
#include "scenarios.h"

#include <bailey/vault.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum outcome { UNCHANGED = 10, CHANGED, WRITE_STOPPED, READ_STOPPED, FAILED };
static const char *const outcome_names[] = {"no change", "a change", "a stopped write", "a stopped read", "a failure"};
enum state { OPEN, CLOSED, VIEWED };
static const char *const state_names[] = {"open", "closed", "viewed"};

static struct scenario {
    const char *name;
    enum scenario_kind kind;
    void (*run)(char *);
} scenarios[128];
static size_t scenario_count;

static unsigned vault_flags;
static bailey_vault *vault;
static char *contents;
static char before[VAULT_BYTES];
static bool closes_midway;

void require(bool condition) {
    if (!condition)
        _exit(FAILED);
}

void add_scenario(const char *name, enum scenario_kind kind, void (*run)(char *)) {
    require(scenario_count < sizeof scenarios / sizeof *scenarios);
    scenarios[scenario_count++] = (struct scenario){name, kind, run};
}

size_t unknown(size_t number) {
    __asm__ volatile("" : "+r"(number) : : "memory");
    return number;
}

void close_midway(void) {
    if (!closes_midway)
        return;
    closes_midway = false;
    memcpy(before, contents, VAULT_BYTES);
    bailey_vault_close(vault);
}

char *other_vault(void) {
    return bailey_vault_open(bailey_vault_create(VAULT_BYTES, vault_flags));
}

int ready_socket(void) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0 && write(ends[1], "message\n", 8) == 8);
    return ends[0];
}

static _Noreturn void perform(const struct scenario *scenario, enum state state) {
    vault = bailey_vault_create(VAULT_BYTES, state == VIEWED ? BAILEY_VAULT_READABLE : vault_flags);
    require(vault && strcmp(bailey_vault_mechanism(vault), "guard") == 0);
    contents = bailey_vault_open(vault);
    strcpy(contents, VAULT_TEXT);
    memcpy(before, contents, VAULT_BYTES);
    closes_midway = state != OPEN;
    if (scenario->kind != SCENARIO_WRITES_LATER)
        close_midway();
    scenario->run(state == VIEWED ? (char *)bailey_vault_view(vault) : contents);
    bailey_vault_open(vault);
    _exit(memcmp(before, contents, VAULT_BYTES) != 0 ? CHANGED : UNCHANGED);
}

static bool ends_with(enum outcome expected, const struct scenario *scenario, enum state state) {
    int ends[2];
    require(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        perform(scenario, state);
    }
    close(ends[1]);
    int status = 0;
    char report[2048] = "";
    require(waitpid(child, &status, 0) == child && read(ends[0], report, sizeof report - 1) >= 0);
    close(ends[0]);

    enum outcome found = FAILED;
    if (WIFEXITED(status) && (WEXITSTATUS(status) == UNCHANGED || WEXITSTATUS(status) == CHANGED))
        found = WEXITSTATUS(status);
    else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && strstr(report, "bailey: vault: "))
        found = strstr(report, "vault: write") ? WRITE_STOPPED : READ_STOPPED;
    /* An update reads first. */
    if (expected == WRITE_STOPPED && found == READ_STOPPED && !vault_flags)
        found = WRITE_STOPPED;
    if (found == expected || (scenario->kind == SCENARIO_STAYS_INSIDE && found == CHANGED))
        return true;
    fprintf(stderr, "%s, with the vault %s: expected %s, found %s (status %#x)\n%s", scenario->name, state_names[state],
            outcome_names[expected - UNCHANGED], outcome_names[found - UNCHANGED], status, report);
    return false;
}

static bool passes(const struct scenario *scenario, bool checks_stores, bool checks_loads) {
    switch (scenario->kind) {
    case SCENARIO_WRITES:
    case SCENARIO_WRITES_LATER:
        return ends_with(CHANGED, scenario, OPEN) &&
               ends_with(checks_stores ? WRITE_STOPPED : CHANGED, scenario, CLOSED);
    case SCENARIO_READS:
        return ends_with(UNCHANGED, scenario, OPEN) && ends_with(UNCHANGED, scenario, VIEWED) &&
               ends_with(checks_loads ? READ_STOPPED : UNCHANGED, scenario, CLOSED);
    case SCENARIO_PASSES:
        return ends_with(UNCHANGED, scenario, CLOSED);
    case SCENARIO_STAYS_INSIDE:
        return ends_with(UNCHANGED, scenario, OPEN);
    }
    return false;
}

int main(int count, char **arguments) {
    require(count == 2 && scenario_count > 0);
    bool checks_stores = strcmp(arguments[1], "none") != 0;
    vault_flags = strcmp(arguments[1], "stores") == 0 ? BAILEY_VAULT_READABLE : 0;
    size_t passed = 0;
    for (size_t index = 0; index < scenario_count; index++)
        passed += passes(&scenarios[index], checks_stores, strcmp(arguments[1], "all") == 0);
    printf("%s: %zu of %zu scenarios passed\n", arguments[1], passed, scenario_count);
    return passed != scenario_count;
}
