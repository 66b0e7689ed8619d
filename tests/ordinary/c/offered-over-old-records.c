// longjmp leaves a local's record on the stack. A new local in the same place is filled through a void **, or by
// memcpy.
// RUN: %same-as-plain
#include "ordinary.h"
#include <setjmp.h>

static jmp_buf resume;

static void first(int number) {
    printf("first %d\n", number);
}
static void second(int number) {
    printf("second %d\n", number);
}
void *volatile as_data = (void *)second;

// Records one function in every word of this depth, and then leaves another there.
NOINLINE void leave_old_records(void) {
    void (*handlers[128])(int);
    for (size_t index = 0; index < COUNT(handlers); index++)
        handlers[index] = first;
    __asm__ volatile("rep stosq"
                     : "+D"((uintptr_t){(uintptr_t)handlers}), "+c"((size_t){COUNT(handlers)})
                     : "a"(as_data)
                     : "memory");
    longjmp(resume, 1);
}

struct holder {
    void (*run)(int);
};

NOINLINE void fill(void **place) {
    *place = as_data;
}

NOINLINE void use_new_locals(void) {
    struct holder holder;
    void (*copied)(int);
    void *pointer = as_data;
    fill((void **)&holder.run);
    memcpy(&copied, &pointer, sizeof copied);
    holder.run(1);
    copied(2);
}

NOINLINE void go_deeper(void) {
    volatile char padding[256];
    padding[0] = 0;
    use_new_locals();
    padding[1] = 0;
}

int main(void) {
    if (!setjmp(resume))
        leave_old_records();
    go_deeper();
    return 0;
}
