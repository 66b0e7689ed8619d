// Objects are made in one thread, called in a second and destroyed in a third, passing through a lock and an atomic.
// RUN: %same-as-plain
#include "ordinary.h"
#include <atomic>
#include <mutex>
#include <thread>

struct Task {
    virtual ~Task() = default;
    virtual int run() const = 0;
};
struct Constant : Task {
    int run() const override { return 1; }
};
struct Callback : Task {
    operation function;
    int (Callback::*method)() const = &Callback::apply;
    explicit Callback(int n) : function(nth_operation(n)) {}
    int apply() const { return function(5); }
    int run() const override { return (this->*method)(); }
};

std::mutex lock;
Task *guarded = new Constant;
std::atomic<Task *> mailbox{new Constant};
std::atomic<long> total;

static void worker() {
    for (int round = 0; round < 20000; round++) {
        Task *task = round % 4 ? static_cast<Task *>(new Callback(round)) : new Constant;
        {
            std::lock_guard<std::mutex> held(lock);
            std::swap(task, guarded);
        }
        total += task->run();
        delete mailbox.exchange(task);
    }
}

int main() {
    std::thread threads[16];
    for (auto &thread : threads)
        thread = std::thread(worker);
    for (auto &thread : threads)
        thread.join();
    printf("%ld\n", total + guarded->run());
}
