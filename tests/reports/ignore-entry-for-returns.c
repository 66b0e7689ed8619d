// Assembly copies a stack away and back, which no record follows. The entry for return addresses lets that run, and
// an ordinary entry does not.
// RUN: %plain -O2 %s -o %t && %t | FileCheck %s
// RUN: echo 'src:*' > %t.list && %bailey-cc -O2 -fbailey-ignore=%t.list %s -o %t
// RUN: %aborts %t | grep 'bailey: return-address:'
// RUN: %bailey-cc -O2 %s -o %t && BAILEY_OPTIONS=ignore=%t.list %aborts %t | grep 'bailey: return-address:'
// RUN: echo 'fun:{first,second}=return' > %t.list && BAILEY_OPTIONS=ignore=%t.list %aborts %t | grep 'in pause_task'
// RUN: echo 'fun:pause_task=return' >> %t.list && BAILEY_OPTIONS=ignore=%t.list %t | FileCheck %s
// RUN: echo 'src:*=return' > %t.list && BAILEY_OPTIONS=ignore=%t.list %bailey run -- %t | FileCheck %s
// RUN: echo 'src:*=return' > %t.list && %bailey-cc -O2 -fbailey-ignore=%t.list %s -o %t && %t | FileCheck %s
// RUN: %bailey inspect --all %t | grep 'pause_task .*: the ignore list turns off the check of its return address'
// CHECK: first
// CHECK-NEXT: second
#include <stdio.h>
#include <ucontext.h>

static _Alignas(16) char shared[1 << 16], saved[2][1 << 16];
static ucontext_t home, tasks[2];
static int now;

static void copy_stack(char *to, const char *from) {
    size_t size = sizeof shared;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

__attribute__((noinline, disable_tail_calls)) void pause_task(void) {
    swapcontext(&tasks[now], &home);
}
__attribute__((disable_tail_calls)) static void first(void) {
    pause_task();
    puts("first");
}
__attribute__((disable_tail_calls)) static void second(void) {
    pause_task();
    puts("second");
}

int main(void) {
    for (now = 0; now < 2; now++) {
        getcontext(&tasks[now]);
        tasks[now].uc_stack = (stack_t){.ss_sp = shared, .ss_size = sizeof shared};
        tasks[now].uc_link = &home;
        makecontext(&tasks[now], now ? second : first, 0);
        swapcontext(&home, &tasks[now]);
        copy_stack(saved[now], shared);
    }
    for (now = 0; now < 2; now++) {
        copy_stack(shared, saved[now]);
        swapcontext(&home, &tasks[now]);
    }
}
