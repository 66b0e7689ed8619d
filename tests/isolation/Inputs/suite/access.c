#include "suite.h"

#include <fcntl.h>
#include <sys/uio.h>

WORKS(open_access, ALL | BOTH) {
    vault = bailey_vault_create(SIZE - 1, flags);
    bytes = bailey_vault_open(vault);
    EXPECT((uintptr_t)bytes % PAGE == 0);
    for (size_t index = 0; index < SIZE - 1; index++)
        EXPECT(bytes[index] == 0);
    memset(bytes, 7, SIZE - 1);
    bailey_vault_close(vault);
    EXPECT(bailey_vault_open(vault) == bytes && bytes[0] == 7 && bytes[SIZE - 2] == 7);
}

IS_STOPPED(closed_write, ALL | BOTH, "write to a closed vault in ") {
    make_vault();
    poke(bytes);
}

IS_STOPPED(closed_read, ALL | SEALED, "read of a closed vault in ") {
    make_vault();
    EXPECT(*(volatile char *)bytes == 'o');
}

IS_STOPPED(closed_write_by_libc, ALL | BOTH, "write to a closed vault in ") {
    make_vault();
    volatile size_t size = 100;
    memset(bytes, 1, size);
}

IS_STOPPED(closed_read_by_libc, ALL | SEALED, "read of a closed vault in ") {
    make_vault();
    static char copy[100];
    volatile size_t size = sizeof copy;
    memcpy(copy, bytes, size);
    EXPECT(strcmp(copy, SECRET) == 0);
}

IS_STOPPED(write_past_the_end, ALL | BOTH, "write outside the bounds of a vault") {
    make_vault();
    ((volatile char *)bailey_vault_open(vault))[SIZE] = 1;
}

IS_STOPPED(write_before_the_start, ALL | BOTH, "write outside the bounds of a vault") {
    make_vault();
    ((volatile char *)bailey_vault_open(vault))[-1] = 1;
}

IS_STOPPED(write_while_another_is_open, ALL | BOTH, "write to a closed vault") {
    make_vault();
    poke(bailey_vault_open(bailey_vault_create(SIZE, flags)));
    poke(bytes);
}

WORKS(opens_nest, ALL | BOTH) {
    make_vault();
    bailey_vault_open(vault);
    bailey_vault_open(vault);
    bailey_vault_close(vault);
    poke(bytes);
    bailey_vault_close(vault);
    expect_intact();
}

WORKS(random_opens_and_closes, ALL | SEALED) {
    enum { COUNT = 6 };
    bailey_vault *vaults[COUNT] = {0};
    char *starts[COUNT] = {0};
    int depths[COUNT] = {0};
    unsigned seed = 1;
    for (int step = 0; step < 600; step++) {
        int which = rand_r(&seed) % COUNT, choice = rand_r(&seed) % 16;
        if (!vaults[which] || choice == 0) {
            bailey_vault_destroy(vaults[which]);
            vaults[which] = bailey_vault_create(SIZE, flags);
            starts[which] = bailey_vault_open(vaults[which]);
            depths[which] = 1;
        } else if (choice < 6 || !depths[which]) {
            EXPECT(bailey_vault_open(vaults[which]) == starts[which]);
            depths[which]++;
        } else {
            bailey_vault_close(vaults[which]);
            depths[which]--;
        }
        for (int index = 0; index < COUNT; index++)
            EXPECT(!vaults[index] || can_write(starts[index]) == (depths[index] > 0));
    }
}

static void *read_view(void *view) {
    EXPECT(strcmp(view, SECRET) == 0);
    return NULL;
}

static void read_view_in_handler(int number) {
    read_view((void *)bailey_vault_view(vault));
}

WORKS(view_is_always_readable, ALL | READABLE) {
    make_vault();
    const char *view = bailey_vault_view(vault);
    in_thread(read_view, (void *)view);
    handle(SIGUSR1, read_view_in_handler, 0);
    raise(SIGUSR1);
    poke(bailey_vault_open(vault));
    EXPECT(((const volatile char *)view)[PAGE] == 1);
}

IS_STOPPED(view_is_never_writable, ALL | READABLE, "write to the read-only view of a vault") {
    make_vault();
    bailey_vault_open(vault);
    poke((char *)bailey_vault_view(vault));
}

struct operations {
    int (*parse)(const char *);
};

static int count_letters(const char *text) {
    return (int)strlen(text);
}

WORKS(callback_in_a_vault, ALL | READABLE) {
    make_vault();
    struct operations *stored = bailey_vault_open(vault);
    stored->parse = count_letters;
    bailey_vault_close(vault);
    EXPECT(((const struct operations *)bailey_vault_view(vault))->parse("four") == 4);
    EXPECT(((struct operations *)bailey_vault_open(vault))->parse("three") == 5);
}

// A pipe keeps the page itself, and so shows what becomes of it.
WORKS(destroy_zeroes, ALL | BOTH) {
    make_vault();
    int ends[2];
    char seen[sizeof SECRET];
    struct iovec range = {bailey_vault_open(vault), sizeof seen};
    EXPECT(pipe(ends) == 0 && vmsplice(ends[1], (struct iovec[]){range, range}, 2, 0) == 2 * sizeof seen);
    bailey_vault_close(vault);
    EXPECT(read(ends[0], seen, sizeof seen) == sizeof seen && strcmp(seen, SECRET) == 0);
    bailey_vault_destroy(vault);
    EXPECT(read(ends[0], seen, sizeof seen) == sizeof seen && memcmp(seen, (char[sizeof seen]){0}, sizeof seen) == 0);
    FAILS_WITH(ENOMEM, msync(bytes, PAGE, MS_ASYNC));
}

static bool is_dumped(const void *address) {
    FILE *maps = fopen("/proc/self/smaps", "r");
    char line[512];
    bool found = false;
    while (fgets(line, sizeof line, maps)) {
        uintptr_t start = 0, end = 0;
        if (sscanf(line, "%lx-%lx ", &start, &end) == 2)
            found = start <= (uintptr_t)address && (uintptr_t)address < end;
        else if (found && strstr(line, "VmFlags:"))
            return !strstr(line, " dd");
    }
    fail(__FILE__, __LINE__, "a mapping");
}

WORKS(left_out_of_core_dumps, ALL | BOTH) {
    make_vault();
    bailey_vault_open(vault);
    pid_t child = fork();
    EXPECT(is_dumped(&vault) && !is_dumped(bytes) && (!flags || !is_dumped(bailey_vault_view(vault))));
    if (child == 0)
        _exit(0);
    expect_clean_exit(child);
}
