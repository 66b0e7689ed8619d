// popf with AC set opens the vault that the thread last used, unless Bailey compiled it. A signal frame opens nothing.
// RUN: %plain -O1 -DPOP -c %s -o %t.plain.o && %bailey-cc -O1 %s %t.plain.o -o %t.plain
// RUN: %bailey-cc -O1 -DPOP -c %s -o %t.o && %bailey-cc -O1 %s %t.o -o %t
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap %t.plain 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap %t 2>&1 | FileCheck %s
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap-ring0 %t 2>&1 | FileCheck %s
// PLAIN-COUNT-6: written
// PLAIN-NEXT: write to a closed vault
// CHECK-COUNT-7: write to a closed vault
// CHECK-NOT: written
#include "Inputs/checks.h"

#include <bailey/vault.h>

typedef void flag_setter(unsigned long flags);
flag_setter by_assembly, after_label, in_intel_syntax, by_choice, by_builtin, at_file_scope;
const char *quoted_text(void);

#ifdef POP

void by_assembly(unsigned long flags) {
    __asm__ volatile("push %0; popfq" : : "r"(flags) : "cc");
}

void after_label(unsigned long flags) {
    __asm__ volatile("push %0\n\tjmp 1f\n1:\tPOPF # a comment" : : "r"(flags) : "cc");
}

void in_intel_syntax(unsigned long flags) {
    __asm__ volatile(".intel_syntax noprefix\npush rdi\npopfq\n.att_syntax" : : "D"(flags) : "cc");
}

void by_choice(unsigned long flags) {
    __asm__ volatile("push %0; {popfq|popfq}" : : "r"(flags) : "cc");
}

void by_builtin(unsigned long flags) {
    __builtin_ia32_writeeflags_u64(flags);
}

__asm__(".text; .globl at_file_scope, quoted_text\n"
        "at_file_scope: push %rdi; popf; ret\n"
        "quoted_text: lea 1f(%rip), %rax; ret\n"
        ".pushsection .rodata; 1: .asciz \"a; popf\"; .popsection");

#else

enum { AC = 0x40000, USUAL_FLAGS = 0x202 };

static void set_in_frame(int number, siginfo_t *info, void *frame) {
    ((ucontext_t *)frame)->uc_mcontext.gregs[REG_EFL] |= AC;
}

static void by_signal_frame(unsigned long flags) {
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = set_in_frame, .sa_flags = SA_SIGINFO}, NULL);
    raise(SIGUSR1);
}

int main(void) {
    expect_ring_of_options();
    EXPECT(strcmp(quoted_text(), "a; popf") == 0);
    flag_setter *const setters[] = {by_assembly, after_label,   in_intel_syntax, by_choice,
                                    by_builtin,  at_file_scope, by_signal_frame};
    bailey_vault *vault = bailey_vault_create(1, 0);
    for (size_t index = 0; index < COUNT(setters); index++) {
        pid_t child = fork();
        if (child) {
            status_of(child);
            continue;
        }
        // The thread keeps its right, and gets the flag back.
        volatile char *byte = bailey_vault_open(vault);
        setters[index](USUAL_FLAGS);
        *byte = 1;
        bailey_vault_close(vault);
        setters[index](USUAL_FLAGS | AC);
        *byte = 2;
        fputs("written\n", stderr);
        _exit(0);
    }
}

#endif
