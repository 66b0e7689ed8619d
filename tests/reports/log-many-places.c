// Each of thousands of places is reported once. Those past the limit share one report and one count.
// RUN: %python -c 'for n in range(8200): print(f"PLACE({n})")' > %t.inc
// RUN: %bailey-cc -O0 -DPLACES='"%t.inc"' %s -o %t && rm -f %t.jsonl
// RUN: BAILEY_OPTIONS=on_violation=log:report=%t.jsonl %t
// RUN: test "$(grep -c '"action":"log"' %t.jsonl)" = 8193
// RUN: test "$(grep -c '"function":"place_.*"count":3[,}]' %t.jsonl)" = 8192
// RUN: tail -1 %t.jsonl | grep '"function":"places past the limit of 8192".*"count":24[,}]'
#include "../faults/Inputs/fault.h"

static struct session session = {"a", intended};
static void quiet(void) {}

#define PLACE(number)                                                                                                  \
    static void place_##number(void) {                                                                                 \
        session.greet();                                                                                               \
    }
#ifdef PLACES
#include PLACES
#endif
#undef PLACE
#define PLACE(number) place_##number,

static void (*const places[])(void) = {
#ifdef PLACES
#include PLACES
#endif
    NULL};

int main(void) {
    write_word(session.name, sizeof session.name, (uintptr_t)quiet);
    for (int round = 0; round < 3; round++)
        for (int index = 0; places[index]; index++)
            places[index]();
}
