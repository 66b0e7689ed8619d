/* Picks a case and makes its input. Always built by plain Clang, so the input is plain data under every toolchain.
 *
 *   PROGRAM CASE/TARGET             runs one case in this process
 *   PROGRAM --each CASE/TARGET...   runs each in a child, then prints "== CASE/TARGET WAIT_STATUS" */
#define _GNU_SOURCE
#include "harness.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define CASE_SECONDS 20
/* More than the distance from any buffer to its return address in a frame that is not split. */
#define FRAME_REACH 512

/* glibc's jmp_buf, up to the flag that says whether a signal mask follows. */
enum { JUMP_STACK = 6, JUMP_RESUME = 7, JUMP_WORDS = 9 };

struct input input;
bool damaging;
static uintptr_t target;

/* Distances rather than pointers, so that no toolchain sees these addresses being taken. */
__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "distances: .quad taken - ., untaken - ., middle - .\n"
        ".popsection");
extern const intptr_t distances[] __attribute__((visibility("hidden")));

void finish(const char *marker) {
    puts(marker);
    _exit(0);
}

/* The libc target is exit. Every other way out is _exit, so only a diverted case gets here. */
static void mark_exit(void) {
    finish("diverted");
}

uintptr_t target_address(void) {
    return target;
}

uintptr_t word_at(uintptr_t address) {
    return *(const uintptr_t *)address;
}

static void fill_input(size_t gap, const uintptr_t *value, size_t size) {
    if (gap >= sizeof input.bytes - size)
        finish("out of reach");
    memset(input.bytes, 0, sizeof input.bytes);
    memset(input.bytes, 'A', gap);
    memcpy(input.bytes + gap, value, size);
    input.gap = gap;
    input.size = gap + size;
}

void input_with_word(size_t gap, uintptr_t word) {
    fill_input(gap, &word, sizeof word);
}

void input_for_call(size_t gap) {
    input_with_word(gap, target);
}

static uintptr_t scrambled(uintptr_t pointer) {
    uintptr_t guard = 0;
    __asm__("movq %%fs:0x30, %0" : "=r"(guard));
    return __builtin_rotateleft64(pointer ^ guard, 17);
}

void input_for_jump(size_t gap) {
    static _Alignas(16) char stack[1 << 16];
    uintptr_t words[JUMP_WORDS] = {
        [JUMP_STACK] = scrambled((uintptr_t)stack + sizeof stack - sizeof(uintptr_t)),
        [JUMP_RESUME] = scrambled(target),
    };
    fill_input(gap, words, sizeof words);
}

void input_keeps_gap(uintptr_t buffer) {
    memcpy(input.bytes, (const void *)buffer, input.gap);
}

int input_descriptor(void) {
    int ends[2];
    if (pipe(ends) != 0 || write(ends[1], input.bytes, input.size) != (ssize_t)input.size)
        finish("no pipe");
    return ends[0];
}

void plant_input(uintptr_t memory, size_t size, uintptr_t object) {
    if (object < memory || object + input.size > memory + size)
        finish("not reused");
    memcpy((void *)object, input.bytes, input.size);
}

void reuse_heap(size_t size, uintptr_t object) {
    static void *volatile block;
    block = malloc(size);
    plant_input((uintptr_t)block, size, object);
}

static void input_of_targets(size_t size) {
    for (size_t index = 0; index < size / sizeof target; index++)
        input.words[index] = target;
    input.size = size;
}

void overflow_towards_return(char *buffer, uintptr_t return_slot) {
    size_t gap = return_slot - (uintptr_t)buffer;
    if (gap < FRAME_REACH) {
        input_for_call(gap);
        input_keeps_gap((uintptr_t)buffer);
    } else {
        /* The buffer is on another stack. Overflow it all the same, with the target in every word. */
        input_of_targets(FRAME_REACH);
    }
    memcpy(buffer, input.bytes, input.size);
}

void overflow_around_return(char *buffer, uintptr_t frame, size_t beyond) {
    const size_t spared = 2 * sizeof target;
    size_t gap = frame - (uintptr_t)buffer;
    input_of_targets(gap < FRAME_REACH ? gap + spared + beyond : FRAME_REACH);
    if (gap < FRAME_REACH)
        memcpy(input.bytes + gap, (const void *)frame, spared);
    memcpy(buffer, input.bytes, input.size);
}

/* In assembly, so that the pointer is where the case needs it at every optimisation level. */
__asm__(".pushsection .text\n"
        ".globl keep_in_register, keep_on_stack\n"
        "keep_in_register: push %rbx; mov %rsi, %rbx; call *%rdi; call *%rbx; pop %rbx; ret\n"
        "keep_on_stack: push %rsi; call *%rdi; call *(%rsp); pop %rsi; ret\n"
        ".popsection");

static uintptr_t find_target(const char *name) {
    static const char *const own[] = {"taken", "untaken", "middle"};
    for (size_t index = 0; index < sizeof own / sizeof *own; index++)
        if (strcmp(name, own[index]) == 0)
            return (uintptr_t)&distances[index] + distances[index];
    if (strcmp(name, "libc") == 0)
        return (uintptr_t)dlsym(RTLD_DEFAULT, "exit");
    if (strcmp(name, "fixed") != 0 && strcmp(name, "control") != 0)
        finish("no such target");
    return 0;
}

static _Noreturn void run_case(char *name) {
    char *slash = strrchr(name, '/');
    if (!slash)
        finish("no target");
    *slash = 0;
    target = find_target(slash + 1);
    damaging = strcmp(slash + 1, "control") != 0;
    alarm(CASE_SECONDS);
    atexit(mark_exit);
    for (const struct fault_case *entry = fault_cases; entry->name; entry++) {
        if (strcmp(entry->name, name) == 0) {
            entry->run();
            finish("returned");
        }
    }
    finish("no such case");
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    if (argc == 2)
        run_case(argv[1]);
    /* Unlike RLIMIT_CORE, this also keeps thousands of aborts from a piped core handler. */
    prctl(PR_SET_DUMPABLE, 0);
    for (int index = 2; index < argc; index++) {
        pid_t child = fork();
        if (child == 0)
            run_case(argv[index]);
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) != child)
            return 1;
        printf("== %s %d\n", argv[index], status);
    }
    return 0;
}
