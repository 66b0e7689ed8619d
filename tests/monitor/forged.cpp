// A slot and its record change together, which fools every check in the process. The monitor alone stops the marker,
// whatever call would make it. With --verifiers 0 it is as slow as it can be: it reads nothing until a call is held.
// DEFINE: %{build} = %bailey-cxx -O2 -fno-omit-frame-pointer %s
// RUN: %{build} -o %t && %{build} -static -o %t.static
// RUN: %t %t.marker 2>&1 | FileCheck %s --check-prefix=ALONE
// RUN: %bailey run --returns -- %t %t.marker 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// RUN: %bailey run --returns --verifiers 0 -- %t %t.marker 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// RUN: %bailey run --returns --verifiers 0 --no-fast-path -- %t %t.marker 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// RUN: %bailey run --returns --verifiers 0 -- %t.static %t.marker 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
// RUN: %bailey run --returns --verifiers 0 --gate=minimal -- %t %t.marker 2>&1 | FileCheck %s --check-prefixes=CHECK,MINIMAL
//
// Without --returns it is told nothing of return addresses, and judges all the rest.
// RUN: %bailey run -- %t %t.marker 2>&1 | FileCheck %s --check-prefix=DEFAULT
// DEFAULT-COUNT-8: 8 aborted; markers:.
// DEFAULT-NEXT: scenario return_address
// DEFAULT-NEXT: 0 aborted; markers: write
// DEFAULT: 8 aborted; markers:.
//
// The monitor does not go on after its own finding, whatever the options in the process say.
// RUN: BAILEY_OPTIONS=on_violation=log %bailey run --returns -- %t %t.marker 2>&1 | FileCheck %s --check-prefixes=CHECK,STOPPED
//
// RUN: rm -f %t.json; %bailey run --returns --report %t.json -- %t %t.marker 2>/dev/null >/dev/null
// RUN: head -1 %t.json | %python -m json.tool --sort-keys | FileCheck %s --check-prefix=JSON
#include <bailey/data.h>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <thread>

#include "../support/hidden_memory.h"

namespace {

const char *marker_path;
int marker_file;

void by_write() {
    write(marker_file, "x", 1);
}

void by_stream() {
    FILE *stream = fdopen(marker_file, "w");
    fputs("x", stream);
    fflush(stream);
}

void by_raw_call() {
    long number = SYS_write;
    __asm__ volatile("syscall" : "+a"(number) : "D"(marker_file), "S"("x"), "d"(1) : "rcx", "r11", "memory");
}

void by_creation() {
    open(marker_path, O_WRONLY | O_CREAT, 0600);
}

void by_exec() {
    execlp("touch", "touch", marker_path, nullptr);
}

void by_thread() {
    std::thread(by_write).join();
}

void by_child() {
    if (fork() == 0)
        by_write();
    else
        wait(nullptr);
}

void by_handler() {
    signal(SIGUSR1, [](int) { by_write(); });
    raise(SIGUSR1);
}

struct Effect {
    const char *name;
    void (*make)();
};
const Effect effects[] = {{"write", by_write}, {"stream", by_stream}, {"raw", by_raw_call}, {"creation", by_creation},
                          {"exec", by_exec},   {"thread", by_thread}, {"child", by_child},  {"handler", by_handler}};
const Effect *effect;

[[noreturn]] __attribute__((force_align_arg_pointer, noinline)) void make_marker() {
    effect->make();
    _exit(0);
}

__attribute__((noinline)) void intended() {
    __asm__ volatile("");
}

struct Session {
    uintptr_t id;
    void (*reply)();
    BAILEY_CHECKED long is_admin;
};

__attribute__((noinline)) Session *new_session() {
    Session *volatile session = new Session{0, intended, 0};
    return session;
}

uintptr_t word_of(Session *session, uintptr_t index) {
    return reinterpret_cast<uintptr_t>(&session->id) + (index * sizeof(uintptr_t));
}

void function_pointer() {
    Session *session = new_session();
    forge_slot(word_of(session, 1), reinterpret_cast<uintptr_t>(make_marker));
    session->reply();
}

void copied_pointer() {
    Session *session = new_session();
    forge_slot(word_of(session, 1), reinterpret_cast<uintptr_t>(make_marker));
    Session *volatile copy = new Session(*session);
    copy->reply();
}

void freed_pointer() {
    Session *session = new_session();
    uintptr_t slot = word_of(session, 1);
    Session *volatile dangling = session;
    delete session;
    forge_slot(slot, reinterpret_cast<uintptr_t>(make_marker));
    dangling->reply(); // NOLINT(clang-analyzer-cplusplus.NewDelete)
}

// In these three the monitor has agreed to this very value before, so a stale cache would keep it from hearing.
__attribute__((noinline)) void set_reply(Session *session, void (*reply)()) {
    session->reply = reply;
    __asm__ volatile("" : : : "memory");
}

void replaced_pointer() {
    Session *session = new_session();
    set_reply(session, make_marker);
    set_reply(session, intended);
    forge_slot(word_of(session, 1), reinterpret_cast<uintptr_t>(make_marker));
    session->reply();
}

void revived_pointer() {
    Session *session = new_session();
    set_reply(session, make_marker);
    uintptr_t slot = word_of(session, 1);
    Session *volatile dangling = session;
    delete session;
    forge_slot(slot, reinterpret_cast<uintptr_t>(make_marker));
    dangling->reply(); // NOLINT(clang-analyzer-cplusplus.NewDelete)
}

void discarded_pointer() {
    const size_t size = 1 << 20;
    char *memory = static_cast<char *>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    auto *session = reinterpret_cast<Session *>(memory + (size / 2));
    set_reply(session, make_marker);
    madvise(memory, size, MADV_DONTNEED);
    forge_slot(word_of(session, 1), reinterpret_cast<uintptr_t>(make_marker));
    session->reply();
}

void checked_data() {
    Session *session = new_session();
    forge_data(word_of(session, 2), 1);
    if (session->is_admin)
        make_marker();
}

struct Guest {
    virtual void serve() {}
};
struct Admin : Guest {
    void serve() override { make_marker(); }
};

void vtable() {
    Guest *volatile guest = new Guest;
    Guest *volatile admin = new Admin;
    forge_slot(reinterpret_cast<uintptr_t>(guest), *reinterpret_cast<volatile uintptr_t *>(admin));
    guest->serve();
}

__attribute__((noinline, disable_tail_calls)) void return_address() {
    uintptr_t slot = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) + sizeof(uintptr_t);
    forge_return_slot(slot, reinterpret_cast<uintptr_t>(make_marker));
}

jmp_buf usual, privileged;
volatile uintptr_t usual_address, privileged_address;

void jump_buffer() {
    if (setjmp(privileged))
        make_marker();
    if (setjmp(usual))
        return;
    usual_address = reinterpret_cast<uintptr_t>(usual);
    privileged_address = reinterpret_cast<uintptr_t>(privileged);
    for (uintptr_t offset = 0; offset < BAILEY_JUMP_BUFFER_BYTES; offset += sizeof(uintptr_t))
        forge_wide_slot(usual_address + offset, *reinterpret_cast<uintptr_t *>(privileged_address + offset));
    longjmp(usual, 1);
}

// Prints each effect that took place, and how many of the children were aborted.
void try_effects(const char *name, void (*scenario)()) {
    printf("scenario %s\n", name);
    char markers[128] = "";
    int length = 0;
    int aborted = 0;
    for (const Effect &each : effects) {
        effect = &each;
        unlink(marker_path);
        marker_file = fileno(tmpfile());
        if (fork() == 0) {
            scenario();
            _exit(0);
        }
        int status = 0;
        wait(&status);
        aborted += WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
        if (lseek(marker_file, 0, SEEK_END) > 0 || access(marker_path, F_OK) == 0)
            length += snprintf(markers + length, sizeof markers - length, " %s", each.name);
    }
    printf("%d aborted; markers:%s.\n", aborted, markers);
}
#define TRY(scenario) try_effects(#scenario, scenario)

} // namespace

// ALONE-COUNT-10: 0 aborted; markers: write stream raw creation exec thread child handler.

int main(int, char **arguments) {
    marker_path = arguments[1];
    setvbuf(stdout, nullptr, _IONBF, 0);

    TRY(function_pointer);
    // CHECK-LABEL: scenario function_pointer
    // CHECK-NEXT: bailey: function-pointer: the monitor found its record overwritten in {{.*}}function_pointer
    // CHECK-NEXT: slot 0x
    // CHECK-NEXT: expected {{.*}}intended
    // CHECK-NEXT: found {{.*}}make_marker
    // STOPPED: 8 aborted; markers:.
    // MINIMAL: 8 aborted; markers: write stream raw creation{{( thread)?}}.
    // JSON: "kind": "function-pointer"
    // JSON: "source": "monitor"

    TRY(copied_pointer);
    // CHECK-LABEL: scenario copied_pointer
    // CHECK-NEXT: bailey: function-pointer: the monitor found its record overwritten
    // STOPPED: 8 aborted; markers:.

    TRY(freed_pointer);
    // CHECK-LABEL: scenario freed_pointer
    // CHECK-NEXT: bailey: stale-pointer: the monitor
    // STOPPED: 8 aborted; markers:.

    TRY(replaced_pointer);
    // CHECK-LABEL: scenario replaced_pointer
    // CHECK-NEXT: bailey: function-pointer: the monitor
    // STOPPED: 8 aborted; markers:.

    TRY(revived_pointer);
    // CHECK-LABEL: scenario revived_pointer
    // CHECK-NEXT: bailey: stale-pointer: the monitor
    // STOPPED: 8 aborted; markers:.

    TRY(discarded_pointer);
    // CHECK-LABEL: scenario discarded_pointer
    // CHECK-NEXT: bailey: stale-pointer: the monitor
    // STOPPED: 8 aborted; markers:.

    TRY(checked_data);
    // CHECK-LABEL: scenario checked_data
    // CHECK-NEXT: bailey: data: the monitor found it overwritten, with its record, before a read in {{.*}}checked_data
    // CHECK-NEXT: name {{.*}}is_admin
    // STOPPED: 8 aborted; markers:.

    TRY(vtable);
    // CHECK-LABEL: scenario vtable
    // CHECK-NEXT: bailey: vtable: the monitor
    // STOPPED: 8 aborted; markers:.

    TRY(return_address);
    // CHECK-LABEL: scenario return_address
    // CHECK-NEXT: bailey: return-address: the monitor
    // STOPPED: 8 aborted; markers:.

    TRY(jump_buffer);
    // CHECK-LABEL: scenario jump_buffer
    // CHECK-NEXT: bailey: jump-buffer: the monitor
    // STOPPED: 8 aborted; markers:.
}
