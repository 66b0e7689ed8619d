// What becomes of each group of instructions in table II of the SEIMI paper.
// RUN: %bailey-cc -O1 %s -o %t
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap %t | FileCheck %s --check-prefix=RING1
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap-ring0 %t | FileCheck %s --check-prefix=RING0
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap-ring0 %t unscanned | FileCheck %s --check-prefix=UNSCANNED
#include "Inputs/faults.h"

struct trial {
    int group;
    const char *name, *bytes;
    size_t size;
    bool is_tried_unscanned;
};
#define TRIAL(group, name, bytes) {group, name, bytes, sizeof(bytes) - 1, false}
#define TRIAL_UNSCANNED_TOO(group, name, bytes) {group, name, bytes, sizeof(bytes) - 1, true}

// Each starts with rdi pointing to zeroed memory, and rax, rcx and rdx at 0.
static const struct trial trials[] = {
    TRIAL(1, "vmresume", "\x0f\x01\xc3"),
    TRIAL(1, "vmrun", "\x0f\x01\xd8"),
    TRIAL(1, "invept", "\x66\x0f\x38\x80\x07"),
    TRIAL(2, "invd", "\x0f\x08"),
    TRIAL(2, "xsetbv", "\x0f\x01\xd1"),
    TRIAL(3, "encls", "\x0f\x01\xcf"),
    TRIAL_UNSCANNED_TOO(4, "rdmsr", "\xb1\x10\x0f\x32"),
    TRIAL_UNSCANNED_TOO(4, "wrmsr", "\xb1\x10\x0f\x30"),
    TRIAL(5, "in", "\xe4\x80"),
    TRIAL_UNSCANNED_TOO(5, "out", "\xe6\x80"),
    TRIAL(6, "hlt", "\xf4"),
    TRIAL(6, "invlpg", "\x0f\x01\x3f"),
    TRIAL(6, "rdpmc", "\x0f\x33"),
    TRIAL(6, "mwait", "\x0f\x01\xc9"),
    TRIAL(6, "wbinvd", "\x0f\x09"),
    TRIAL_UNSCANNED_TOO(7, "lgdt", "\x0f\x01\x17"),
    TRIAL(7, "lidt", "\x0f\x01\x1f"),
    TRIAL(7, "ltr", "\x0f\x00\xd8"),
    TRIAL(8, "mov-to-dr7", "\x0f\x23\xf8"),
    TRIAL_UNSCANNED_TOO(9, "mov-from-cr3", "\x0f\x20\xd8"),
    TRIAL(9, "mov-to-cr8", "\x44\x0f\x22\xc0"),
    TRIAL_UNSCANNED_TOO(10, "clear-smap-in-cr4", "\x0f\x20\xe0\x0f\xba\xf0\x15\x0f\x22\xe0"),
    TRIAL(10, "clts", "\x0f\x06"),
    TRIAL(10, "smsw", "\x0f\x01\xe0"),
    TRIAL(11, "mov-to-cr2", "\x0f\x22\xd0"),
    TRIAL_UNSCANNED_TOO(12, "swapgs", "\x0f\x01\xf8\x0f\x01\xf8"),
    TRIAL(13, "cli", "\xfa"),
    TRIAL(13, "sti", "\xfb"),
    TRIAL(14, "lar", "\x0f\x02\xc1"),
    TRIAL(14, "verw", "\x0f\x00\xe8"),
    TRIAL(15, "popf", "\x9c\x9d"),
    TRIAL(15, "stac", "\x0f\x01\xcb"),
    TRIAL(16, "mov-to-ds", "\xb0\x2b\x8e\xd8"),
    TRIAL(16, "mov-to-ss", "\x8c\xd0\x8e\xd0"),
    TRIAL(17, "far-jmp", "\xc6\x47\x04\x33\xff\x2f"),
    TRIAL(17, "far-ret", "\x6a\x33\x50\x48\xcb"),
    TRIAL(18, "iretq", "\x6a\x2b\x54\x9c\x6a\x33\x50\x48\xcf"),
    TRIAL(19, "sysret", "\x48\x0f\x07"),
    TRIAL(20, "xsaves", "\x0f\xc7\x2f"),
    TRIAL(20, "invpcid", "\x66\x0f\x38\x82\x07"),
};

// Two pages to put a trial in. The second has no unwind entry, so the scan does not see it.
__asm__(".text; .balign 4096\n"
        "scanned_page: .cfi_startproc; .fill 32, 1, 0x90; ret; .cfi_endproc; .balign 4096\n"
        "unscanned_page: .fill 32, 1, 0x90; ret; .balign 4096");
enum { NOP = 0x90, ROOM = 32 };
extern char scanned_page[], unscanned_page[];

static void run(const struct trial *trial, char *page) {
    static _Alignas(64) char operand[PAGE];
    EXPECT(mprotect(page, PAGE, WRITABLE) == 0);
    memcpy(memset(page, NOP, ROOM), trial->bytes, trial->size);
    EXPECT(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
    int number = SIGNAL_FROM(__asm__ volatile("sub $128, %%rsp; xor %%eax, %%eax; xor %%ecx, %%ecx; xor %%edx, %%edx;"
                                              "call *%0; add $128, %%rsp" : : "r"(page),
                                              "D"(operand) : "rax", "rcx", "rdx", "memory", "cc"));
    getppid();
    expect_ring_of_options();
    puts(number ? sigabbrev_np(number) : "runs");
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    catch_faults();
    for (const struct trial *trial = trials; trial < trials + COUNT(trials); trial++) {
        if (argc > 1 && !trial->is_tried_unscanned)
            continue;
        printf("%d %s: ", trial->group, trial->name);
        // Only in ring 0 can a trial end the process.
        pid_t child = ring() ? -1 : fork();
        if (child <= 0)
            run(trial, argc > 1 ? unscanned_page : scanned_page);
        if (child == 0)
            _exit(0);
        int status = child > 0 ? status_of(child) : 0;
        if (WIFSIGNALED(status))
            printf("killed by %s\n", sigabbrev_np(WTERMSIG(status)));
    }
}

// RING1: 1 vmresume: {{SEGV|ILL}}
// RING1: 1 vmrun: {{SEGV|ILL}}
// RING1: 1 invept: {{SEGV|ILL}}
// RING1: 2 invd: SEGV
// RING1: 2 xsetbv: SEGV
// RING1: 3 encls: {{SEGV|ILL}}
// RING1: 4 rdmsr: SEGV
// RING1: 4 wrmsr: SEGV
// RING1: 5 in: SEGV
// RING1: 5 out: SEGV
// RING1: 6 hlt: SEGV
// RING1: 6 invlpg: SEGV
// RING1: 6 rdpmc: SEGV
// RING1: 6 mwait: {{SEGV|ILL}}
// RING1: 6 wbinvd: SEGV
// RING1: 7 lgdt: SEGV
// RING1: 7 lidt: SEGV
// RING1: 7 ltr: SEGV
// RING1: 8 mov-to-dr7: SEGV
// RING1: 9 mov-from-cr3: SEGV
// RING1: 9 mov-to-cr8: SEGV
// RING1: 10 clear-smap-in-cr4: SEGV
// RING1: 10 clts: SEGV
// RING1: 10 smsw: SEGV
// RING1: 11 mov-to-cr2: SEGV
// RING1: 12 swapgs: SEGV
// RING1: 13 cli: SEGV
// RING1: 13 sti: SEGV
// RING1: 14 lar: runs
// RING1: 14 verw: runs
// RING1: 15 popf: runs
// RING1: 15 stac: ILL
// RING1: 16 mov-to-ds: SEGV
// RING1: 16 mov-to-ss: SEGV
// RING1: 17 far-jmp: SEGV
// RING1: 17 far-ret: SEGV
// RING1: 18 iretq: SEGV
// RING1: 19 sysret: SEGV
// RING1: 20 xsaves: {{SEGV|ILL}}
// RING1: 20 invpcid: {{SEGV|ILL}}

// RING0: 1 vmresume: {{.*}} will not run a virtualisation instruction
// RING0: 1 vmrun: {{.*}} will not run a virtualisation instruction
// RING0: 1 invept: {{.*}} will not run invept, invvpid or invpcid
// RING0: 2 invd: {{.*}} will not run invd or wbinvd
// RING0: 2 xsetbv: {{.*}} will not run xsetbv
// RING0: 3 encls: {{.*}} will not run encls
// RING0: 4 rdmsr: {{.*}} will not run rdmsr or wrmsr
// RING0: 4 wrmsr: {{.*}} will not run rdmsr or wrmsr
// RING0: 5 in: {{.*}} will not run in or out
// RING0: 5 out: {{.*}} will not run in or out
// RING0: 6 hlt: SEGV
// RING0: 6 invlpg: {{.*}} will not run invlpg
// RING0: 6 rdpmc: SEGV
// RING0: 6 mwait: {{.*}} will not run monitor or mwait
// RING0: 6 wbinvd: {{.*}} will not run invd or wbinvd
// RING0: 7 lgdt: {{.*}} will not run lgdt
// RING0: 7 lidt: {{.*}} will not run lidt
// RING0: 7 ltr: {{.*}} will not run lldt or ltr
// RING0: 8 mov-to-dr7: {{.*}} will not run a move to or from a control or debug register
// RING0: 9 mov-from-cr3: {{.*}} will not run a move to or from a control or debug register
// RING0: 9 mov-to-cr8: {{.*}} will not run a move to or from a control or debug register
// RING0: 10 clear-smap-in-cr4: {{.*}} will not run a move to or from a control or debug register
// RING0: 10 clts: {{.*}} will not run clts
// RING0: 10 smsw: runs
// RING0: 11 mov-to-cr2: {{.*}} will not run a move to or from a control or debug register
// RING0: 12 swapgs: {{.*}} will not run swapgs
// RING0: 13 cli: {{.*}} will not run cli or sti
// RING0: 13 sti: {{.*}} will not run cli or sti
// RING0: 14 lar: runs
// RING0: 14 verw: runs
// RING0: 15 popf: runs
// RING0: 15 stac: {{.*}} will not run stac or clac
// RING0: 16 mov-to-ds: SEGV
// RING0: 16 mov-to-ss: SEGV
// RING0: 17 far-jmp: SEGV
// RING0: 17 far-ret: SEGV
// RING0: 18 iretq: {{.*}} will not run iret
// RING0: 19 sysret: {{.*}} will not run sysret or sysexit
// RING0: 20 xsaves: {{.*}} will not run xsaves or xrstors
// RING0: 20 invpcid: {{.*}} will not run invept, invvpid or invpcid

// UNSCANNED: 4 rdmsr: SEGV
// UNSCANNED: 4 wrmsr: SEGV
// UNSCANNED: 5 out: killed by SEGV
// UNSCANNED: 7 lgdt: {{.*}} has changed a control register
// UNSCANNED: 9 mov-from-cr3: runs
// UNSCANNED: 10 clear-smap-in-cr4: {{.*}} has changed a control register
// UNSCANNED: 12 swapgs: runs
