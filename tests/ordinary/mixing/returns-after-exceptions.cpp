// Exceptions pass through split, exact and plain frames, many times, and the frames that catch them return.
// RUN: %same-as-plain --other-mode-object=OTHER --foreign-object=FOREIGN
#include "ordinary.h"

int own(int), other(int), foreign(int);

struct Frame {
    job work;
    explicit Frame(int depth) { init_job(&work, depth); }
    ~Frame() { run_job(&work); }
};

#if defined(OTHER)
int other(int depth) {
    Frame frame(depth);
    return foreign(depth) + 1;
}
#elif defined(FOREIGN)
int foreign(int depth) {
    Frame frame(depth);
    return own(depth - 1) + 1;
}
#else
int own(int depth) {
    Frame frame(depth);
    if (depth == 0)
        throw frame.work;
    try {
        return other(depth);
    } catch (const job &thrown) {
        if (depth < 3)
            throw;
        return run_job(&thrown) + run_job(&frame.work);
    }
}

int main() {
    long total = 0;
    for (int i = 0; i < 1000; i++)
        total += own(3 + i % 4);
    printf("%ld\n", total);
}
#endif
