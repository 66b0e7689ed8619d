// A pointer to longjmp holds libc's own address, and what the runtime gives to call in its place checks the buffer.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: for flags in "" "-no-pie -fno-pic" -static; do %plain -O2 $flags -DJUMPER -c %s -o %t.o && \
// RUN:     %bailey-cc -O2 $flags %s %t.o -o %t && %aborts %t | FileCheck %s || exit; done
// RUN: rm -f %t.jsonl && BAILEY_OPTIONS=report=%t.jsonl %aborts %t && %records %t.jsonl | grep -x line=0
// PLAIN: diverted
// CHECK: bailey: jump-buffer: {{.*}} a call through a pointer to
// CHECK-NOT: {{^}}diverted
#include "Inputs/fault.h"

#include <setjmp.h>

#ifdef JUMPER
__attribute__((preserve_most)) void *__bailey_stand_in(void *function);

void jump(void *buffer) {
    ((__typeof__(&longjmp))__bailey_stand_in(longjmp))(buffer, 1);
}
#else
#ifdef __BAILEY__
void jump(void *buffer);
#else
#define jump(buffer) longjmp(buffer, 1)
#endif

int main(void) {
    static jmp_buf right;
    static jmp_buf wrong;
    if (setjmp(wrong)) {
        diverted();
        return 0;
    }
    if (setjmp(right)) {
        intended();
        return 0;
    }
    for (size_t offset = 0; offset < 8 * sizeof(uintptr_t); offset += sizeof(uintptr_t))
        write_word((char *)right, offset, ((volatile uintptr_t *)wrong)[offset / sizeof(uintptr_t)]);
    jump(right);
}
#endif
