#include "suite.h"

static const char *contents(void) {
    return flags ? bailey_vault_view(vault) : bailey_vault_open(vault);
}

static void overwrite(char letter) {
    *(char *)bailey_vault_open(vault) = letter;
    bailey_vault_close(vault);
}

WORKS(child_has_its_own_copy, ALL | BOTH) {
    make_vault();
    int ends[2];
    char byte = 0;
    EXPECT(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        EXPECT(read(ends[0], &byte, 1) == 1);
        expect_intact();
        overwrite('c');
        pid_t grandchild = fork();
        EXPECT(strcmp(contents(), "cpen sesame") == 0);
        bailey_vault_destroy(vault);
        if (grandchild)
            expect_clean_exit(grandchild);
        _exit(0);
    }
    overwrite('p');
    EXPECT(write(ends[1], &byte, 1) == 1);
    expect_clean_exit(child);
    EXPECT(strcmp(contents(), "ppen sesame") == 0);
}

WORKS(child_keeps_the_forking_threads_rights, ALL | BOTH) {
    make_vault();
    bailey_vault_open(vault);
    pid_t child = fork();
    poke(bytes);
    bailey_vault_close(vault);
    expect_intact();
    if (child == 0)
        _exit(0);
    expect_clean_exit(child);
}

static void end_as(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    if (WIFSIGNALED(status))
        raise(WTERMSIG(status));
}

IS_STOPPED(closed_in_the_child, ALL | BOTH, "write to a closed vault") {
    make_vault();
    pid_t child = fork();
    if (child == 0) {
        poke(bytes);
        _exit(0);
    }
    end_as(child);
}

IS_STOPPED(view_in_the_child, ALL | READABLE, "write to the read-only view of a vault") {
    make_vault();
    pid_t child = fork();
    if (child == 0) {
        poke((char *)bailey_vault_view(vault));
        _exit(0);
    }
    end_as(child);
}

WORKS(fork_handlers_can_use_vaults, ALL | BOTH) {
    pthread_atfork(expect_intact, expect_intact, expect_intact);
    make_vault();
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    expect_clean_exit(child);
}

WORKS(bare_fork_shares_no_view, ALL | READABLE) {
    make_vault();
    pid_t child = _Fork();
    if (child == 0) {
        FAILS_WITH(ENOMEM, msync(bytes, PAGE, MS_ASYNC));
        FAILS_WITH(ENOMEM, msync((void *)bailey_vault_view(vault), PAGE, MS_ASYNC));
        _exit(0);
    }
    expect_clean_exit(child);
}
