/* Defines functions that untrusted code may call. */
#pragma once

#include "abi/private.h"

#define AS_TEXT(...) AS_TEXT_(__VA_ARGS__)
#define AS_TEXT_(...) #__VA_ARGS__

/* An entry needs a prefix, and C cannot put bytes before a function. But assembly at file scope is emitted first, so an
 * entry falls through to the one C function that is in its section. The word and the first instructions are assembly
 * text. */
#define ENTRY_SECTION(symbol) ".text.entry." #symbol
/* clang-format off */
#define ENTRY_ASSEMBLY(symbol, word, instructions)                                                                     \
    __asm__(".pushsection " ENTRY_SECTION(symbol) ", \"ax\", @progbits\n"                                              \
            ".balign 16\n"                                                                                             \
            ".long 0, " word "\n"                                                                                      \
            ".quad " AS_TEXT(BAILEY_PRIVATE_MAGIC) "\n"                                                                \
            ".globl " #symbol "\n"                                                                                     \
            ".type " #symbol ", @function\n"                                                                           \
            #symbol ":\n" instructions "\n"                                                                            \
            ".popsection");
/* clang-format on */
#define ENTRY_BODY(symbol) __attribute__((used, section(ENTRY_SECTION(symbol)))) static

/* PRIVATE_ENTRY(__bailey_f, BAILEY_TAKES_INTEGERS(1) | BAILEY_HIDES_ALL) void f(int argument) { ... } */
#define PRIVATE_ENTRY(symbol, word) ENTRY_ASSEMBLY(symbol, AS_TEXT((word)), "") ENTRY_BODY(symbol)

#define RETURNS_PUBLIC_WORD (BAILEY_HIDES_ALL & ~BAILEY_HIDES_RAX)
