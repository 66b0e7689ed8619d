// Objects of different classes take turns in a pool, with and without their destructors being run.
// RUN: %same-as-plain
#include "ordinary.h"
#include <new>

struct Event {
    virtual ~Event() = default;
    virtual int fire() { return 1; }
};
struct Timer : Event {
    operation callback = square;
    int fire() override { return callback(4); }
};
struct Morphing : Event {
    int fire() override {
        this->~Morphing();
        new (this) Event;
        return 2;
    }
};

struct Pool {
    alignas(16) unsigned char bytes[128];
    size_t used;
};
void *operator new(size_t size, Pool &pool) {
    return pool.bytes + (pool.used += size) - size;
}

NOINLINE int fire(Event *event) {
    return std::launder(event)->fire();
}

int main() {
    Pool pool;
    for (int round = 0; round < 6; round++) {
        pool.used = round % 3 * 8;
        Event *events[] = {new (pool) Timer, new (pool) Morphing, new (pool) Event};
        job *work = new (pool) job{"", nth_operation(round), 5};
        operation *bare = new (pool) operation(nth_operation(round + 1));
        for (Event *event : events) {
            printf("%d ", fire(event));
            printf("%d ", fire(event));
            if (round % 2)
                std::launder(event)->~Event();
        }
        printf("%d %d\n", run_job(work), (*bare)(5));
    }
}
