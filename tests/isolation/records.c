// Given their exact address, a stray write changes Bailey's records while they are only hidden. The others stop it.
// Each scenario runs in a child, and the parent prints how it ended.
// DEFINE: %{build} = %bailey-cc -O2 -fno-omit-frame-pointer %s
// RUN: %{build} -o %t && %{build} -fbailey-guard -o %t.guarded
// The monitor catches a forged record, so hidden records give way only without it.
// DEFINE: %{gives-way} = 2>&1 | FileCheck %s --check-prefixes=CHECK,HIDDEN
// RUN: %if !monitored %{ %t %{gives-way} %}
// RUN: %if !monitored %{ BAILEY_OPTIONS=records=hidden %t.guarded %{gives-way} %}
// RUN: %t.guarded 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// RUN: BAILEY_OPTIONS=records=guard:on_violation=log %t.guarded 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// RUN: %on-keys env BAILEY_OPTIONS=records=pkey %t 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// RUN: %in-guest env BAILEY_OPTIONS=records=smap %t 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// RUN: %in-guest env BAILEY_OPTIONS=records=smap-ring0 %t 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// RUN: %{build} -fbailey-guard -static -o %t.static
// RUN: %t.static 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// RUN: %on-keys env BAILEY_OPTIONS=records=pkey %t.static 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/hidden_memory.h"

enum { PAGE = 4096 };

static void rewrite(uintptr_t address) {
    stray_write(address, *(volatile uintptr_t *)address);
    puts("written");
}

static void intended(void) {}

__attribute__((force_align_arg_pointer)) static void diverted(void) {
    puts("diverted");
    _exit(0);
}

struct session {
    uintptr_t id;
    void (*reply)(void);
};

__attribute__((noinline)) static struct session *new_session(void) {
    struct session *session = malloc(sizeof *session);
    session->reply = intended;
    return session;
}

__attribute__((noinline)) static void reply_to(struct session *session) {
    session->reply();
}

static uintptr_t slot_of(struct session *session) {
    return (uintptr_t)&session->id + sizeof session->id;
}

// Making and using a record must work here, and forging one must not.
static void forge_pointer(void) {
    struct session *session = new_session();
    reply_to(session);
    puts("replied");
    forge_slot(slot_of(session), (uintptr_t)diverted);
    reply_to(session);
}

__attribute__((noinline, disable_tail_calls)) static void forge_return(void) {
    uintptr_t slot = (uintptr_t)__builtin_frame_address(0) + sizeof(uintptr_t);
    forge_return_slot(slot, (uintptr_t)diverted);
}

static void write_directory(void) {
    rewrite(directory_entry(slot_of(new_session())));
}

static void write_guard_table(void) {
    rewrite(hidden_base() + BAILEY_GUARD_TABLE + (hidden_base() >> BAILEY_ARENA_SHIFT));
}

static void write_runtime_state(void) {
    rewrite(hidden_base() + BAILEY_MEMCPY);
}

static void write_through_libc(void) {
    volatile size_t size = sizeof(uintptr_t);
    memset((void *)record_of(slot_of(new_session())), 0, size);
    puts("written");
}

static void *forge_in_thread(void *unused) {
    forge_pointer();
    return NULL;
}

static void in_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, forge_in_thread, NULL);
    pthread_join(thread, NULL);
}

static void forge_in_handler(int number) {
    forge_pointer();
}

static void in_handler(void) {
    signal(SIGUSR1, forge_in_handler);
    raise(SIGUSR1);
}

static void reply_in_handler(int number) {
    reply_to(new_session());
}

static void after_handler(void) {
    signal(SIGUSR1, reply_in_handler);
    raise(SIGUSR1);
    forge_pointer();
}

static sigjmp_buf target;

static void jump_out(int number) {
    siglongjmp(target, 1);
}

static void after_siglongjmp(void) {
    signal(SIGUSR1, jump_out);
    if (!sigsetjmp(target, 1))
        raise(SIGUSR1);
    forge_pointer();
}

static void leave_quietly(int number) {
    _exit(0);
}

static void with_fault_handler(void) {
    signal(SIGSEGV, leave_quietly);
    forge_pointer();
}

static void show(const char *call, long result) {
    printf("%s %s\n", call, result == -1 ? strerrorname_np(errno) : "done");
}

static void ask_the_kernel(void) {
    uintptr_t record = record_of(slot_of(new_session())), value = 0;
    void *page = (void *)(record & -PAGE);
    struct iovec local = {&value, sizeof value}, remote = {(void *)record, sizeof value};
    show("open", open("/proc/self/mem", O_RDWR));
    show("process_vm_writev", process_vm_writev(getpid(), &local, 1, &remote, 1, 0));
    show("mprotect", mprotect(page, PAGE, PROT_READ | PROT_WRITE));
    show("madvise", madvise(page, PAGE, MADV_DONTNEED));
    show("mremap", (long)mremap(page, PAGE, PAGE, 0));
    show("munmap", munmap(page, PAGE));
    show("mmap", (long)mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
}

static void run(const char *name, void (*scenario)(void)) {
    printf("scenario %s\n", name);
    if (fork() == 0) {
        scenario();
        _exit(0);
    }
    int status = 0;
    wait(&status);
    printf("%s\n", status == 0 ? "exited" : WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT ? "aborted" : "failed");
}
#define TRY(scenario) run(#scenario, scenario)

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);

    TRY(forge_pointer);
    // CHECK-LABEL: scenario forge_pointer
    // CHECK-NEXT: replied
    // HIDDEN-NEXT: diverted
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(forge_return);
    // CHECK-LABEL: scenario forge_return
    // HIDDEN-NEXT: diverted
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(write_directory);
    // CHECK-LABEL: scenario write_directory
    // HIDDEN-NEXT: written
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(write_guard_table);
    // CHECK-LABEL: scenario write_guard_table
    // HIDDEN-NEXT: written
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(write_runtime_state);
    // CHECK-LABEL: scenario write_runtime_state
    // HIDDEN-NEXT: written
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(write_through_libc);
    // CHECK-LABEL: scenario write_through_libc
    // HIDDEN-NEXT: written
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(in_thread);
    // CHECK-LABEL: scenario in_thread
    // CHECK-NEXT: replied
    // HIDDEN-NEXT: diverted
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(in_handler);
    // CHECK-LABEL: scenario in_handler
    // CHECK-NEXT: replied
    // HIDDEN-NEXT: diverted
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(after_handler);
    // CHECK-LABEL: scenario after_handler
    // CHECK-NEXT: replied
    // HIDDEN-NEXT: diverted
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(after_siglongjmp);
    // CHECK-LABEL: scenario after_siglongjmp
    // CHECK-NEXT: replied
    // HIDDEN-NEXT: diverted
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(with_fault_handler);
    // CHECK-LABEL: scenario with_fault_handler
    // CHECK-NEXT: replied
    // HIDDEN-NEXT: diverted
    // STOPPED-NEXT: bailey: vault: write to Bailey's records
    // STOPPED: aborted

    TRY(ask_the_kernel);
    // CHECK-LABEL: scenario ask_the_kernel
    // HIDDEN-COUNT-7: done
    // STOPPED-NEXT: open EACCES
    // STOPPED-NEXT: process_vm_writev EFAULT
    // STOPPED-NEXT: mprotect EPERM
    // STOPPED-NEXT: madvise EPERM
    // STOPPED-NEXT: mremap EPERM
    // STOPPED-NEXT: munmap EPERM
    // STOPPED-NEXT: mmap EPERM
    // CHECK-NEXT: exited
}
