// suite guard|pkey|none [SCENARIO]: prints the scenarios that fail, and how many passed.
#include "faults.h"

#include <sys/auxv.h>

unsigned traits;
const char *mechanism;
static Scenario *scenarios;

bool add_scenario(Scenario *scenario) {
    scenario->next = scenarios;
    scenarios = scenario;
    return true;
}

static int run_apart(const Scenario &scenario, char *output, size_t capacity) {
    int ends[2];
    EXPECT(pipe(ends) == 0 && fflush(stdout) == 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        alarm(100); // a lock that was left held would otherwise hang the suite
        scenario.run();
        fputs("reached the end", stderr);
        _exit(0);
    }
    close(ends[1]);
    size_t length = 0;
    for (ssize_t more; (more = read(ends[0], output + length, capacity - 1 - length)) > 0;)
        length += (size_t)more;
    output[length] = 0;
    close(ends[0]);
    int status = 0;
    EXPECT_IS(child, waitpid(child, &status, 0));
    return status;
}

static bool ended_well(const Scenario &scenario, int status, const char *output) {
    int died_by = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    bool was_diverted = strstr(output, "DIVERTED"), finished = strstr(output, "reached the end");
    if (strstr(output, "WANTED"))
        return false;
    if (traits & NO_DOMAIN)
        return scenario.bare_effect == DIVERTS          ? was_diverted
               : scenario.bare_effect == CHANGES_PARENT ? finished
                                                        : died_by == scenario.bare_effect;
    if (was_diverted || (scenario.signal ? died_by != scenario.signal || finished : status != 0 || !finished))
        return false;
    if (scenario.report)
        return strstr(output, scenario.report);
    return strcmp(output, finished ? "reached the end" : "") == 0;
}

static bool passes(const Scenario &scenario) {
    static char output[32 * KIB];
    int status = run_apart(scenario, output, sizeof output);
    if (ended_well(scenario, status, output))
        return true;
    printf("FAILED %s with status %#x:\n%s\n", scenario.name, status, output);
    return false;
}

static unsigned find_traits() {
    unsigned found = getauxval(AT_BASE) ? DYNAMIC : ANY;
#ifdef __BAILEY__
    found |= HARDENED;
#endif
#ifdef WITH_EXACT_RETURNS
    found |= EXACT_RETURNS;
#endif
#ifdef WITH_GUARDED_LOADS
    found |= STOPS_READS;
#endif
    if (strcmp(mechanism, "guard") == 0)
        return found | GUARD | EXACT_RETURNS;
    if (strcmp(mechanism, "pkey") == 0)
        return found | PKEY | STOPS_READS;
    EXPECT(strcmp(mechanism, "none") == 0);
    return NO_DOMAIN;
}

int main(int argc, char **argv) {
    EXPECT(argc == 2 || argc == 3);
    mechanism = argv[1];
    traits = find_traits();

    int passed = 0, failed = 0;
    for (const Scenario *next = scenarios; next; next = next->next) {
        bool applies = traits & NO_DOMAIN ? next->bare_effect != 0 : (next->needs & ~traits) == 0;
        if (applies && (argc < 3 || strcmp(argv[2], next->name) == 0))
            passes(*next) ? passed++ : failed++;
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
