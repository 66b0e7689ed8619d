// A struct with a callback is built in its caller's object, and keeps a pointer to its own buffer.
// RUN: %same-as-plain --foreign-object=FOREIGN
#include "ordinary.h"

struct reader {
    operation run;
    const char *next;
    char buffer[32];
};

struct reader foreign_reader(operation run);

#ifdef FOREIGN
struct reader foreign_reader(operation run) {
    return (struct reader){run, NULL, ""};
}
#else
volatile int one = 1;

NOINLINE struct reader new_reader(operation run) {
    struct reader reader = {run, NULL, "text"};
    reader.next = reader.buffer;
    return reader;
}
NOINLINE struct reader forwarded(operation run) {
    return one ? new_reader(run) : new_reader(negate);
}
NOINLINE void show(const struct reader *reader) {
    printf("%d, points into itself: %d\n", reader->run(5), reader->next == reader->buffer);
}

int main(void) {
    struct reader direct = new_reader(twice), passed_on = forwarded(square), block = ({ new_reader(negate); });
    struct {
        long before;
        struct reader member;
    } outer = {1, new_reader(twice)};
    show(&direct), show(&passed_on), show(&block), show(&outer.member);
    for (int round = 0; round < 4; round++) {
        direct = round % 2 ? new_reader(nth_operation(round)) : foreign_reader(nth_operation(round));
        struct reader foreign = foreign_reader(nth_operation(round));
        printf("%d %d\n", direct.run(6), foreign.run(7));
    }
    return 0;
}
#endif
