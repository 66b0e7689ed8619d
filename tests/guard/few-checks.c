// Checks are left out, merged and moved out of loops. Each look in the guard table names its offset.
// RUN: %bailey-cc -O2 -fno-vectorize -fno-unroll-loops -fbailey-guard -S %s -o - | \
// RUN:   FileCheck %s --implicit-check-not='$1, %%gs:1879244800'
// RUN: %bailey-cc -O2 -fno-vectorize -fno-unroll-loops -fbailey-guard -c %s -o %t.o
// RUN: readelf -p .bailey.summary %t.o | grep '"guard":"stores".*"guard_checks":6,'
#include <errno.h>
#include <stdio.h>
#include <string.h>

struct state {
    long first, second;
    int counts[256];
};

struct state global;
_Thread_local int own;
void use(void *);

// CHECK-LABEL: known_objects:
void known_objects(unsigned char index, const char *text) {
    struct state local = {0};
    local.counts[index] = global.counts[index] = own = errno = 1;
    memcpy(&local, text, 100);
    printf("%s %zu", text, strlen(text));
    use(&local);
}

// CHECK-LABEL: one_base:
// CHECK: $1, %gs:1879244800
void one_base(struct state *state, unsigned char index) {
    state->first++;
    if (index)
        state->counts[index] = 0;
    state->second = 0;
}

// CHECK-LABEL: walk:
// CHECK: $1, %gs:1879244800
// CHECK: Inner Loop Header
void walk(long *numbers, long count) {
    for (long index = 0; index < count; index++)
        numbers[index] = index;
}

// The check stays in the loop's cold copy.
// CHECK-LABEL: sometimes:
// CHECK: $1, %gs:1879244800
// CHECK: Inner Loop Header
// CHECK: $1, %gs:1879244800
void sometimes(struct state *state, const unsigned char *text) {
    for (; *text; text++)
        if (*text > ' ')
            state->counts[*text]++;
}

// CHECK-LABEL: after_a_call:
// CHECK-COUNT-2: $1, %gs:1879244800
void after_a_call(struct state *state) {
    state->first = 1;
    use(state);
    state->second = 1;
}

// A frame that is larger than a gap is touched on the way down.
// CHECK-LABEL: large_frame:
// CHECK: subq $524288, %rsp
// CHECK: movq $0, (%rsp)
void large_frame(void) {
    char array[3 << 20];
    use(array);
}
