// Slots are filled as `void *` through references, by a cast or at a computed offset.
// RUN: %same-as-plain -fno-strict-aliasing
#include "ordinary.h"

#include <cstddef>
#include <new>
#include <utility>

volatile size_t offset = offsetof(job, run);

template <typename T> T &at(void *object, size_t bytes) {
    return *reinterpret_cast<T *>(static_cast<char *>(object) + bytes);
}

void throughTemplate(job *target, void *function) {
    at<void *>(target, offset) = function;
}

int main() {
    void (*const ways[])(job *, void *) = {
        [](job *target, void *function) { reinterpret_cast<void *&>(target->run) = function; },
        throughTemplate,
        [](job *target, void *function) {
            reinterpret_cast<void *&>(reinterpret_cast<char *>(target)[offset]) = function;
        },
        [](job *target, void *function) {
            void *&place = *reinterpret_cast<void **>(reinterpret_cast<char *>(target) + offset);
            place = function;
        },
        [](job *target, void *function) {
            std::exchange(*reinterpret_cast<void **>(reinterpret_cast<char *>(target) + offset), function);
        },
        [](job *target, void *function) { new (reinterpret_cast<char *>(target) + offset) void *(function); },
        [](job *target, void *function) { new (reinterpret_cast<char *>(target) + offset) void *{function}; },
    };
    for (auto *way : ways) {
        job target;
        init_job(&target, 0);
        way(&target, reinterpret_cast<void *>(square));
        printf("%d\n", run_job(&target));
    }
}
