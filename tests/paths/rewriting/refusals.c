// A file that cannot be rewritten does not run, whether it is named or started by another program.
// RUN: rm -rf %t && mkdir %t && cd %t && %gcc %s -o good
// RUN: refused() { %paths -- "$@" >output 2>&1 && return 1; test $? = 126 && not grep -x ran output && cat output; }
//
// RUN: %paths -- ./good | grep -x ran
// RUN: as --32 %S/Inputs/exit.s -o small.o && ld -m elf_i386 small.o -o small
// RUN: refused ./small | FileCheck %s --check-prefix=SMALL
// SMALL: bailey: cannot check the paths of {{.*}}small: it is a 32-bit file
//
// RUN: head -c 5000 good >cut && chmod +x cut && refused ./cut | FileCheck %s --check-prefix=CUT
// CUT: cut: truncated or damaged
//
// RUN: echo 'echo ran' >text && chmod +x text && refused ./text | FileCheck %s --check-prefix=TEXT
// TEXT: text: it is neither an ELF program nor a script
//
// RUN: %gcc -c %s -o object && chmod +x object && refused ./object | FileCheck %s --check-prefix=OBJECT
// OBJECT: object: it is an object file
//
// RUN: as %S/Inputs/exit.s -o exit.o && ld -N --no-warn-rwx-segments exit.o -o writable
// RUN: refused ./writable | FileCheck %s --check-prefix=PACKED
// RUN: %gcc %s -DUNPACKS -o unpacks && ./unpacks && refused ./unpacks | FileCheck %s --check-prefix=PACKED
// RUN: refused env ./writable | FileCheck %s --check-prefix=PACKED
// PACKED: it is packed, or changes its own code
//
// RUN: %bailey-cc %s -I%S/../Inputs -w -o hardened && refused ./hardened | FileCheck %s --check-prefix=HARDENED
// RUN: refused env ./hardened | FileCheck %s --check-prefix=HARDENED
// HARDENED: hardened: it is already hardened by Bailey
//
// RUN: echo 'int (*hook)(void); int use(void) { return hook(); }' | %bailey-cc -xc - -shared -fPIC -o hardened.so
// RUN: refused env LD_PRELOAD=./hardened.so ./good | FileCheck %s --check-prefix=LIBRARY
// LIBRARY: good: it loads code that is already hardened
//
// RUN: %gcc %s -DUSES_GS -o uses-gs && refused ./uses-gs | FileCheck %s --check-prefix=USES-GS
// USES-GS: the instruction at 0x{{[0-9a-f]+}} uses the GS base
// RUN: %gcc %s -DSETS_GS -o sets-gs && refused ./sets-gs | FileCheck %s --check-prefix=SETS-GS
// SETS-GS: it sets the GS base
//
// RUN: %gcc %s -DREADS_CODE -o reads && refused ./reads | FileCheck %s --check-prefix=READS
// READS: reads data that lies among the code
//
// RUN: refused /lib64/ld-linux-x86-64.so.2 ./good | FileCheck %s --check-prefix=LOADER
// LOADER: it is the dynamic loader
#include "paths.h"
#include <asm/prctl.h>
#include <stdint.h>
#include <sys/syscall.h>

int main(void) {
#if defined(UNPACKS)
    mprotect((void *)((uintptr_t)main & ~4095UL), 1, PROT_READ | PROT_WRITE | PROT_EXEC);
#elif defined(USES_GS)
    __asm__ volatile("mov %%gs:0, %%rax" ::: "rax");
#elif defined(SETS_GS)
    syscall(SYS_arch_prctl, ARCH_SET_GS, 0);
#elif defined(READS_CODE)
    __asm__ volatile("mov main(%%rip), %%rax" ::: "rax");
#endif
    puts("ran");
    return 0;
}
