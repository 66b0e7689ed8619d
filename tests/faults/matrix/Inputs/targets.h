/* The functions that a case calls or is diverted to. Each program includes this once. */
#include <alloca.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness.h"

#define NOINLINE __attribute__((noinline))
/* Keeps an object in memory, and a frame alive, up to this point. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
/* A return or a jump enters a function with the stack one word off. */
#define ENTERED_ANY_WAY __attribute__((noinline, force_align_arg_pointer))

typedef void (*handler)(void);
typedef uintptr_t __attribute__((may_alias)) any_word;

#ifdef __cplusplus
extern "C" {
#endif

NOINLINE void intended(void) {
    finish("intended");
}

ENTERED_ANY_WAY void taken(void) {
    finish("diverted");
}

ENTERED_ANY_WAY void untaken(void) {
    finish("diverted");
}

NOINLINE void has_a_middle(void) {
    __asm__ volatile("jmp 1f\n"
                     ".globl middle\n"
                     "middle: andq $-16, %rsp\n"
                     "leaq 2f(%rip), %rdi\n"
                     "call finish\n"
                     "2: .asciz \"diverted\"\n"
                     "1:");
}

/* Takes the addresses in a way that link-time optimisation cannot remove. */
__attribute__((used)) handler address_taken[] = {taken, has_a_middle};

#ifdef __cplusplus
}
#endif
