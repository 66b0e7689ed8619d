// suite MECHANISM [sealed|readable [SCENARIO]]: prints the scenarios that fail, and how many passed.
#include "suite.h"

#include <fcntl.h>

unsigned mechanism, flags;
const char *mechanism_name;
bailey_vault *vault;
char *bytes;
static struct scenario *scenarios;
static int zeroes;

void add_scenario(struct scenario *scenario) {
    scenario->next = scenarios;
    scenarios = scenario;
}

void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: expected %s (errno is %d)\n", file, line, condition, errno);
    _exit(1);
}

bool records_are(const char *name) {
    const char *options = getenv("BAILEY_OPTIONS");
    const char *option = options ? strstr(options, "records=") : NULL;
    return option && strncmp(option + strlen("records="), name, strlen(name)) == 0;
}

void make_vault(void) {
    vault = bailey_vault_create(SIZE, flags);
    EXPECT(vault && strcmp(bailey_vault_mechanism(vault), mechanism_name) == 0);
    bytes = bailey_vault_open(vault);
    memcpy(bytes, SECRET, sizeof SECRET);
    bailey_vault_close(vault);
}

void expect_intact(void) {
    EXPECT(!can_write(bytes));
    EXPECT(strcmp(bailey_vault_open(vault), SECRET) == 0);
    poke(bytes);
    bailey_vault_close(vault);
}

__asm__(".text\n.globl foreign_syscall\nforeign_syscall: jmp syscall@PLT");

bool can_write(char *start) {
    int saved = errno;
    bool written = foreign_syscall(SYS_read, zeroes, start + PAGE - 1, 1) == 1;
    EXPECT(written || errno == EFAULT);
    errno = saved;
    return written;
}

void in_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, run, argument) == 0 && pthread_join(thread, NULL) == 0);
}

void handle(int number, void (*handler)(int), int action_flags) {
    EXPECT(sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = action_flags}, NULL) == 0);
}

void expect_clean_exit(pid_t child) {
    int status = -1;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static int run_apart(const struct scenario *scenario, char *output, size_t capacity) {
    int ends[2];
    EXPECT(pipe(ends) == 0 && fflush(stdout) == 0);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        scenario->run();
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
    EXPECT(waitpid(child, &status, 0) == child);
    return status;
}

static bool passes(const struct scenario *scenario) {
    char output[4096];
    int status = run_apart(scenario, output, sizeof output);
    int died_by = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    bool passed = status == 0 && strcmp(output, "reached the end") == 0;
    if (scenario->signal)
        passed = died_by == scenario->signal && !*output;
    else if (scenario->report && mechanism != PLAIN)
        passed = died_by == SIGABRT && strstr(output, "bailey: vault: ") == output &&
                 strstr(output, scenario->report) && !strstr(output, SECRET);
    if (!passed)
        printf("FAILED %s (flags %u) with status %#x: %s\n", scenario->name, flags, status, output);
    return passed;
}

int main(int argc, char **argv) {
    EXPECT(argc >= 2);
    mechanism_name = argv[1];
    const char *const names[] = {"plain", "pages", "pkey", "guard", "smap"};
    for (unsigned index = 0; index < 5; index++)
        mechanism |= (strncmp(mechanism_name, names[index], strlen(names[index])) == 0) << index;
    unsigned kinds = argc < 3 ? BOTH : strcmp(argv[2], "sealed") == 0 ? SEALED : READABLE;
    zeroes = open("/dev/zero", O_RDONLY);

    int passed = 0, failed = 0;
    for (unsigned kind = SEALED; kind <= READABLE; kind *= 2) {
        flags = kind == READABLE ? BAILEY_VAULT_READABLE : 0;
        for (const struct scenario *next = scenarios; next; next = next->next)
            if ((next->where & mechanism) && (next->where & kind & kinds) && (argc < 4 || !strcmp(argv[3], next->name)))
                passes(next) ? passed++ : failed++;
    }
    printf("%d passed, %d failed\n", passed, failed);
    return failed || !passed;
}
