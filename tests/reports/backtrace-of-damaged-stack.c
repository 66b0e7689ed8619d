// Whatever has become of the callers' frames, the report is made, and has at most eight frames.
// RUN: for level in -O0 -O2; do %bailey-cc $level %s -o %t && rm -f %t.jsonl && \
// RUN:   BAILEY_OPTIONS=on_violation=log:report=%t.jsonl timeout 60 %t && \
// RUN:   %records %t.jsonl | grep -c "^backtrace=\[{[^}]*'function': 'descend'" | grep -x 200 && \
// RUN:   head -1 %t.jsonl | grep -o '"offset"' | count 8 && not grep -E '("offset".*){9}' %t.jsonl || exit 1; done
#include "../faults/Inputs/fault.h"

#include <sys/mman.h>
#include <sys/wait.h>

#define ROUNDS 200
#define WORDS 48

static struct session session = {"a", intended};
static uintptr_t closed_page;

static void leave(void) {
    _exit(0);
}

/* Noise, unreadable memory, a frame that leads back to itself, or return addresses in the wrong place. */
static uintptr_t damage_for(const volatile uintptr_t *frame, size_t index) {
    uintptr_t choices[] = {0,
                           UINTPTR_MAX,
                           (uintptr_t)random() << 16,
                           closed_page,
                           (uintptr_t)frame,
                           frame[1],
                           (uintptr_t)&session,
                           (uintptr_t)qsort + (random() % 100000),
                           frame[index]};
    return choices[random() % (sizeof choices / sizeof *choices)];
}

NOINLINE static void descend(int depth, int round) {
    volatile char variable[depth + 1];
    if (depth) {
        descend(depth - 1, round);
        variable[0] = 0;
        return;
    }
    volatile uintptr_t *frame = __builtin_frame_address(0);
    for (size_t index = 0; round && index < WORDS; index++)
        frame[index] = damage_for(frame, index);
    session.greet();
    _exit(1);
}

int main(void) {
    closed_page = (uintptr_t)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    write_word(session.name, sizeof session.name, (uintptr_t)leave);
    for (int round = 0, status = 0; round < ROUNDS; round++) {
        srandom(round);
        if (fork() == 0)
            descend(20, round);
        if (wait(&status) < 0 || status)
            return 1;
    }
}
