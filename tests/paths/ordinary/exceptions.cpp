// Exceptions pass through destructors, virtual calls and libraries, and are thrown again.
// RUN: %every-build
#include "paths.h"
#include <functional>
#include <stdexcept>
#include <vector>

struct Guard {
    ~Guard() { CHECK_PATH(); }
};

struct Task {
    virtual int run(int depth) = 0;
};

struct Failing : Task {
    OPAQUE int run(int depth) override {
        Guard guard;
        if (depth == 0)
            throw std::runtime_error("failed");
        return run(depth - 1) + 1;
    }
};

OPAQUE static void attempt(const std::function<void()> &action) {
    try {
        action();
    } catch (const std::exception &error) {
        printf("%s %d\n", error.what(), CHECK_PATH());
    } catch (int number) {
        printf("%d %d\n", number, CHECK_PATH());
    }
    CHECK_PATH();
}

int main() {
    Failing failing;
    Task *volatile task = &failing;
    attempt([&] { task->run(40); });
    attempt([] { std::vector<int>().at(1); });
    attempt([] {
        int numbers[] = {2, 1};
        qsort(numbers, 2, sizeof *numbers, [](const void *, const void *) -> int { throw 3; });
    });
    attempt([&] {
        try {
            task->run(1);
        } catch (...) {
            attempt([] { throw 4; });
            throw;
        }
    });
}
