// A callback is initialised by an expression that may suspend or return while a temporary is alive.
// RUN: %same-as-plain -std=gnu++20
#include "ordinary.h"
#include <coroutine>

NOINLINE void show(const operation &function) {
    printf("%d\n", function(5));
}

struct Registry {
    ~Registry() { puts("~Registry"); }
    operation find(int index) { return nth_operation(index); }
};

#define VALUE_OR_RETURN(value)                                                                                         \
    ({                                                                                                                 \
        if ((value) < 0)                                                                                               \
            return;                                                                                                    \
        (value);                                                                                                       \
    })

NOINLINE void look_up(int index) {
    operation found = Registry().find(VALUE_OR_RETURN(index));
    show(found);
}

struct Task {
    struct promise_type {
        Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };
    std::coroutine_handle<> handle;
};

struct Delivery {
    operation function;
    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<>) {}
    operation await_resume() { return function; }
};

NOINLINE Task await_callback() {
    operation delivered = co_await Delivery{negate};
    show(delivered);
}

int main() {
    look_up(1);
    look_up(-1);
    await_callback().handle.resume();
}
