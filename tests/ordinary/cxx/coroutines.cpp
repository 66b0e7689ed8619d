// Coroutines keep callbacks, polymorphic objects and buffers in their frames across suspension and transfer.
// RUN: %same-as-plain -std=c++20
#include "ordinary.h"
#include <coroutine>

struct Task {
    struct promise_type {
        operation yielded = nullptr;
        Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(operation function) {
            yielded = function;
            return {};
        }
        void return_void() {}
        void unhandled_exception() { puts("threw"); }
    };
    std::coroutine_handle<promise_type> handle;
    ~Task() { handle.destroy(); }
};

struct TransferTo : std::suspend_always {
    std::coroutine_handle<> next;
    std::coroutine_handle<> await_suspend(std::coroutine_handle<>) { return next; }
};

struct Greeter {
    virtual ~Greeter() { puts("~Greeter"); }
    virtual int greet() const { return 1; }
};
NOINLINE int greet(const Greeter &greeter) {
    return greeter.greet();
}

NOINLINE Task produce(operation given, job by_value, std::coroutine_handle<> other) {
    Greeter greeter;
    job local;
    for (int i = 0; i < 3; i++) {
        init_job(&local, i);
        co_yield local.run;
        printf("%d %d %d %d\n", given(4), run_job(&by_value), run_job(&local), greet(greeter));
        if (other)
            co_await TransferTo{{}, other};
    }
    throw 1;
}

int main() {
    Task abandoned = produce(negate, {"", twice, 2}, nullptr);
    Task first = produce(square, {"", negate, 3}, abandoned.handle);
    for (first.handle.resume(); !first.handle.done(); first.handle.resume())
        printf("yielded %d\n", first.handle.promise().yielded(5));
}
