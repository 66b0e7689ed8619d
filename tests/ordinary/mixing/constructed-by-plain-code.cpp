// Plain code sets the callbacks of globals, of bases with inherited constructors and of default-initialised members.
// RUN: %same-as-plain --foreign-library=LIBRARY
#include "ordinary.h"

struct Filter {
    operation apply;
    explicit Filter(operation given);
};

// The destructor makes the library build its result in the caller's memory.
struct Handle {
    operation close;
    ~Handle();
};
Handle open_handle(operation close);

#ifdef LIBRARY
Filter::Filter(operation given) : apply(given) {}
Handle::~Handle() = default;
Handle open_handle(operation close) {
    return {close};
}
#else
Filter global_filter(twice);
Handle global_handle = open_handle(square);

struct Inheriting : Filter {
    using Filter::Filter;
};

// Both constructors share the one initialiser.
struct Pipeline {
    Filter filter{negate};
    Pipeline() {}
    explicit Pipeline(int) {}
};

int main() {
    printf("%d %d\n", global_filter.apply(5), global_handle.close(5));
    Inheriting inheriting(square);
    printf("%d\n", inheriting.apply(6));
    Pipeline first, second(1);
    printf("%d %d\n", first.filter.apply(7), second.filter.apply(8));
}
#endif
