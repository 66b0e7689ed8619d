// Thread-local objects, constant and dynamic, are called in each thread and while that thread is ending.
// RUN: %same-as-plain
#include "ordinary.h"
#include <pthread.h>

struct Constant {
    operation hook = twice;
    virtual int value() const { return hook(4); }
};

NOINLINE int value_of(const Constant &object) {
    return object.value();
}

thread_local Constant constant;

struct Dynamic : Constant {
    Dynamic() { hook = constant.hook; }
    ~Dynamic() { printf("ending %d %d\n", value_of(*this), value_of(constant)); }
    int value() const override { return hook(5); }
};

thread_local Dynamic dynamic;

static void *worker(void *) {
    printf("%d %d\n", value_of(constant), value_of(dynamic));
    constant.hook = square;
    thread_local Dynamic local;
    printf("%d %d\n", value_of(constant), value_of(local));
    return nullptr;
}

int main() {
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, nullptr, worker, nullptr) == 0);
        pthread_join(thread, nullptr);
    }
    worker(nullptr);
}
