// The standard library's threads, futures and call_once run the program's callbacks and destroy its state objects.
// RUN: %same-as-plain
#include "ordinary.h"
#include <future>

int main() {
    std::once_flag once;
    operation chosen = nullptr;
    std::call_once(once, [&] { chosen = square; });

    std::promise<operation> promise;
    std::thread thread([&promise](operation given) { promise.set_value(given); }, negate);
    std::future<int> result = std::async(std::launch::async, chosen, promise.get_future().get()(6));
    thread.join();
    printf("%d\n", result.get());
}
