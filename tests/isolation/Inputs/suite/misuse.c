#include "suite.h"

#include <sys/resource.h>

#define BAD_HANDLE "null, destroyed or forged handle"

WORKS(bad_arguments, ALL | BOTH) {
    GIVES_NULL(EINVAL, bailey_vault_create(0, flags));
    GIVES_NULL(EINVAL, bailey_vault_create(BAILEY_VAULT_MAX_SIZE + 1, flags));
    GIVES_NULL(EINVAL, bailey_vault_create(SIZE_MAX, flags));
    GIVES_NULL(EINVAL, bailey_vault_create(SIZE, flags | 0x100));
    bailey_vault_destroy(NULL);
}

WORKS(no_view_unless_readable, ALL | SEALED) {
    make_vault();
    GIVES_NULL(EINVAL, bailey_vault_view(vault));
}

WORKS(per_thread_flag, ALL | BOTH) {
    if (mechanism == PAGES)
        GIVES_NULL(ENOTSUP, bailey_vault_create(SIZE, flags | BAILEY_VAULT_PER_THREAD));
    else
        EXPECT(bailey_vault_create(SIZE, flags | BAILEY_VAULT_PER_THREAD));
}

IS_STOPPED(null_handle, ALL | SEALED, BAD_HANDLE) {
    bailey_vault_open(NULL);
}

IS_STOPPED(forged_handle, ALL | SEALED, BAD_HANDLE) {
    make_vault();
    bailey_vault_open((bailey_vault *)((uintptr_t)vault ^ PAGE));
}

IS_STOPPED(destroyed_handle, ALL | BOTH, BAD_HANDLE) {
    make_vault();
    bailey_vault *old = vault;
    bailey_vault_destroy(old);
    make_vault();
    bailey_vault_open(old);
}

IS_STOPPED(double_destroy, ALL | SEALED, BAD_HANDLE) {
    make_vault();
    bailey_vault_destroy(vault);
    bailey_vault_destroy(vault);
}

IS_STOPPED(unbalanced_close, ALL | SEALED, "close of a vault that this thread does not have open") {
    make_vault();
    bailey_vault_close(vault);
}

WORKS(destroy_while_open_here, ALL | BOTH) {
    make_vault();
    bailey_vault_open(vault);
    bailey_vault_destroy(vault);
    make_vault();
    expect_intact();
}

WORKS(running_out_of_places, ALL | SEALED) {
    int count = 0;
    for (bailey_vault *next; (next = bailey_vault_create(1, flags)); count++)
        vault = next;
    EXPECT(errno == ENOSPC && count == 2048);
    bailey_vault_destroy(vault);
    make_vault();
}

WORKS(too_many_open, ALL | BOTH) {
    make_vault();
    bailey_vault *other = NULL;
    for (int count = 0; count < 30; count++)
        EXPECT(bailey_vault_open(other = bailey_vault_create(1, flags)));
    GIVES_NULL(EMFILE, bailey_vault_open(vault));
    bailey_vault_close(other);
    expect_intact();
}

WORKS(running_out_of_memory, ALL | BOTH) {
    make_vault();
    struct rlimit usual;
    getrlimit(RLIMIT_AS, &usual);
    setrlimit(RLIMIT_AS, &(struct rlimit){PAGE, usual.rlim_max});
    // More often than there are keys, none of which may leak.
    for (int round = 0; round < 20; round++)
        GIVES_NULL(ENOMEM, bailey_vault_create(SIZE, flags));
    setrlimit(RLIMIT_AS, &usual);
    expect_intact();
    make_vault();
}

WORKS(large_vault_is_not_filled, ALL | BOTH) {
    const size_t size = 256 << 20;
    vault = bailey_vault_create(size, flags | BAILEY_VAULT_SWAPPABLE);
    ((volatile char *)bailey_vault_open(vault))[size - 1] = 1;
    bailey_vault_destroy(vault);
    struct rusage usage;
    EXPECT(getrusage(RUSAGE_SELF, &usage) == 0 && (size_t)usage.ru_maxrss * 1024 < size / 2);
}
