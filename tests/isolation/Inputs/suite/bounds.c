// What sodium_malloc gives too: locked pages, and no room to overflow into.
#include "suite.h"

#include <sys/resource.h>

static volatile char *open_new(size_t size) {
    EXPECT((vault = bailey_vault_create(size, flags)));
    return bailey_vault_open(vault);
}

IS_STOPPED(write_just_past_a_small_vault, HARDWARE | BOTH, "write outside the bounds of a vault") {
    open_new(32)[32] = 1;
}

IS_STOPPED(write_into_the_padding, ALL | BOTH, "write outside the bounds of a vault") {
    open_new(20)[20] = 0;
    bailey_vault_close(vault);
}

IS_STOPPED(write_just_before_a_vault, ALL | BOTH, "write outside the bounds of a vault") {
    open_new(20)[-1] = 0;
    bailey_vault_destroy(vault);
}

WORKS(every_byte_is_usable_and_aligned, ALL | BOTH) {
    for (size_t size = 1; size < 3 * PAGE; size += size < 70 ? 1 : 63) {
        volatile char *start = open_new(size);
        size_t alignment = (size & -size) < 16 ? 16 : (size & -size) > PAGE ? PAGE : size & -size;
        EXPECT((uintptr_t)start % alignment == 0 && !start[0] && !start[size - 1]);
        start[0] = start[size - 1] = 1;
        EXPECT(!flags || ((const char *)bailey_vault_view(vault))[size - 1] == 1);
        bailey_vault_close(vault);
        bailey_vault_destroy(vault);
    }
}

static long locked_kib(void) {
    long found = -1;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        sscanf(line, "VmLck: %ld", &found);
    fclose(status);
    return found;
}

WORKS(locked_for_good, PAGES | PKEY | GUARD | BOTH) {
    EXPECT(bailey_vault_create(SIZE, flags | BAILEY_VAULT_SWAPPABLE) && locked_kib() == 0);
    make_vault();
    EXPECT(locked_kib() == SIZE / 1024 && munlockall() == 0 && locked_kib() == SIZE / 1024);
    EXPECT(munlock(bailey_vault_open(vault), SIZE) == 0 && locked_kib() == SIZE / 1024);
    bailey_vault_close(vault);
    EXPECT(syscall(SYS_munlockall) == 0 && locked_kib() == SIZE / 1024);
    pid_t child = fork();
    if (child == 0)
        _exit(locked_kib() != SIZE / 1024);
    expect_clean_exit(child);
    bailey_vault_destroy(vault);
    EXPECT(locked_kib() == 0);
}

WORKS(too_low_a_limit_is_explained, PAGES | PKEY | GUARD | BOTH) {
    int ends[2], kept = dup(STDERR_FILENO);
    char said[200] = "";
    EXPECT(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){PAGE, PAGE}) == 0 && (geteuid() != 0 || setuid(65534) == 0));
    EXPECT(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    bool is_refused = !bailey_vault_create(SIZE, flags) && errno == EAGAIN;
    EXPECT(dup2(kept, STDERR_FILENO) >= 0 && is_refused && read(ends[0], said, sizeof said - 1) > 0);
    EXPECT(strstr(said, "ulimit -l") && bailey_vault_create(SIZE, flags | BAILEY_VAULT_SWAPPABLE));
}
