// repeats ROUNDS: under on_violation=log, times a violation of each kind that has been reported already, and the same
// operation with no violation. A second thread exists throughout. Prints a line for each kind in each round: its name,
// then the two times in nanoseconds of the thread's CPU time.
#include <bailey/data.h>

#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

namespace {

constexpr int batch = 2000;

struct Handler {
    char name[8];
    int (*run)();
    BAILEY_CHECKED long level;
};
struct Shape {
    virtual int sides() { return 3; }
};
struct Square : Shape {
    int sides() override { return 4; }
};

int intended() {
    return 1;
}
int other() {
    return 2;
}

// Two bytes of padding are a place in the middle of a function that can be called.
__attribute__((naked)) int padded() {
    __asm__("nop; nop; xorl %eax, %eax; ret");
}

NOINLINE void overwrite(void *object, size_t offset, uintptr_t word) {
    auto *bytes = static_cast<volatile char *>(object);
    for (size_t index = 0; index < sizeof word; index++)
        bytes[offset + index] = static_cast<char>(word >> (8 * index));
}

NOINLINE uintptr_t wordAt(const void *object, size_t offset) {
    uintptr_t word = 0;
    for (size_t index = sizeof word; index--;)
        word = (word << 8) | static_cast<const volatile unsigned char *>(object)[offset + index];
    return word;
}

template <typename Operation> double nanosecondsFor(Operation operation) {
    auto now = [] {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return (static_cast<double>(time.tv_sec) * 1e9) + static_cast<double>(time.tv_nsec);
    };
    double start = 0;
    for (int done = -1; done < batch; done++) {
        if (done == 0)
            start = now();
        __asm__ volatile("" : : "r"(operation()) : "memory");
    }
    return (now() - start) / batch;
}

template <typename Operation, typename Damage> void measure(const char *name, Operation operation, Damage damage) {
    double sound = nanosecondsFor(operation);
    damage();
    std::printf("%s\t%.1f\t%.1f\n", name, nanosecondsFor(operation), sound);
}

NOINLINE int call(int (*function)()) {
    return function();
}

Handler variable;
Handler *volatile handler;
Shape *volatile shape;
volatile bool isDamaging;

void measureHandler(const char *name, Handler *object, int (*operation)(), uintptr_t word) {
    handler = object;
    object->run = intended;
    measure(name, operation, [word] { overwrite(handler, sizeof handler->name, word); });
}

void measureFunctionPointers() {
    static auto *const onHeap = new Handler();
    auto swapped = reinterpret_cast<uintptr_t>(other);
    auto direct = [] { return handler->run(); };
    measureHandler("function-pointer", onHeap, direct, swapped);
    measureHandler("function-pointer, in a variable", &variable, direct, swapped);
    measureHandler("function-pointer, passed on", onHeap, [] { return call(handler->run); }, swapped);
    static volatile uintptr_t address;
    address = reinterpret_cast<uintptr_t>(padded);
    measure(
        "function-pointer, entry check", [] { return reinterpret_cast<int (*)()>(address)(); },
        [] { address = address + 2; });
    handler->run = intended;
    measure("stale-pointer", direct, [swapped] {
        handler = static_cast<Handler *>(std::calloc(1, sizeof(Handler)));
        overwrite(handler, sizeof handler->name, swapped);
    });
}

void measureOthers() {
    static Square square;
    Shape triangle;
    shape = &triangle;
    measure("vtable", [] { return shape->sides(); }, [] { overwrite(shape, 0, wordAt(&square, 0)); });
    handler = &variable;
    handler->level = 1;
    auto damageLevel = [] { overwrite(handler, bailey_data_untracked_offset(Handler, level), 2); };
    measure("data", [] { return handler->level; }, damageLevel);
}

// The first word is rbx, which this function saves for its caller and does not use.
NOINLINE int jump() {
    static std::jmp_buf buffer;
    __asm__ volatile("" : : : "rbx");
    if (_setjmp(buffer))
        return 0;
    if (isDamaging)
        overwrite(buffer, 0, ~wordAt(buffer, 0));
    _longjmp(buffer, 1);
}

extern "C" NOINLINE __attribute__((used)) int skip_if_damaging() {
    void *slot = static_cast<char *>(__builtin_frame_address(0)) + sizeof(void *);
    if (isDamaging)
        overwrite(slot, 0, wordAt(slot, 0) + 1);
    return 0;
}

// The changed return address only skips the nop.
__attribute__((naked)) int returnTwoWays() {
    __asm__("pushq %rax; callq skip_if_damaging; nop; popq %rcx; ret");
}

void measureFrames() {
    isDamaging = false;
    measure("jump-buffer", jump, [] { isDamaging = true; });
    isDamaging = false;
    measure("return-address", returnTwoWays, [] { isDamaging = true; });
}

} // namespace

int main(int argc, char **argv) {
    long rounds = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
    if (rounds <= 0) {
        std::fputs("usage: repeats ROUNDS\n", stderr);
        return 2;
    }
    std::thread(pause).detach();
    while (rounds--) {
        measureFunctionPointers();
        measureOthers();
        measureFrames();
    }
}
