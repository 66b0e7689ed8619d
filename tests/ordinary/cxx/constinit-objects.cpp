// Objects that no constructor ever runs for are called before main, from another file's initialiser, and changed.
// RUN: %same-as-plain -std=c++20 --object=EARLIER
#include "ordinary.h"

struct Named {
    virtual const char *name() const { return "named"; }
};
struct Sink {
    operation filter = twice;
    virtual int accept(int x) const { return filter(x); }
};
struct Logger : Named, Sink {
    int accept(int x) const override { return filter(x) + 1; }
};
struct Registry {
    Logger loggers[3];
    const Sink &fallback;
};

extern Registry registry;
inline constinit Logger in_every_file;
NOINLINE int send(const Sink &sink);

#ifdef EARLIER
static int early = printf("%d %d\n", send(registry.loggers[2]), send(in_every_file));
static operation changed = in_every_file.filter = square;
#else
constinit Registry registry{{}, Logger()};
constinit thread_local Logger per_thread;

int send(const Sink &sink) {
    return sink.accept(5);
}

int main() {
    registry.loggers[1].filter = negate;
    printf("%d %d %d %d\n", send(registry.loggers[1]), send(registry.fallback), send(in_every_file), send(per_thread));
}
#endif
