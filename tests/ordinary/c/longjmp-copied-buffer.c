// A jmp_buf is saved with memcpy and restored round a nested handler, as shells and old interpreters do.
// RUN: %same-as-plain
#include "ordinary.h"
#include <setjmp.h>

jmp_buf top_level;
void (*jump)(jmp_buf, int) = longjmp;

NOINLINE void nested(int depth) {
    jmp_buf saved;
    memcpy(saved, top_level, sizeof saved);
    if (setjmp(top_level) == 0) {
        if (depth < 3)
            nested(depth + 1);
        longjmp(top_level, 1);
    }
    printf("unwinding %d\n", depth);
    memcpy(top_level, saved, sizeof saved);
    jump(top_level, 7);
}

int main(void) {
    switch (setjmp(top_level)) {
    case 0:
        nested(0);
        return 1;
    case 7:
        puts("back at the top");
    }
    return 0;
}
