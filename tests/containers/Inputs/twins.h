// Runs seeded random operations on a checked object and on its standard twin, and requires that they stay alike.
#ifndef BAILEY_TESTS_TWINS_H
#define BAILEY_TESTS_TWINS_H

#include <bailey/data.hpp>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

inline const char *current_name;
inline int current_step;

[[noreturn]] inline void fail(const char *condition, int line) {
    std::fprintf(stderr, "%s, step %d, line %d: %s\n", current_name, current_step, line, condition);
    std::exit(1);
}

inline std::uint64_t random_state;

inline std::size_t below(std::size_t limit) {
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    return (random_state >> 33) % limit;
}

// While this is positive it counts allocations down, and the one that reaches zero throws.
inline std::size_t allocations_until_failure;

void *operator new(std::size_t size) {
    if (allocations_until_failure != 0 && --allocations_until_failure == 0)
        throw std::bad_alloc();
    return std::malloc(size);
}

[[gnu::noinline]] void operator delete(void *block) noexcept {
    std::free(block);
}

void operator delete(void *block, std::size_t) noexcept {
    operator delete(block);
}

// A random value of a standard type. Few enough are possible that keys repeat.
template <class T> struct any {
    static T make() { return static_cast<T>(below(std::is_same_v<T, bool> ? 2 : 300)); }
};
template <> struct any<std::string> {
    static std::string make() { return std::string(below(3) * 12, 'x') + std::to_string(below(60)); }
};
template <class A, class B> struct any<std::pair<A, B>> {
    static std::pair<A, B> make() { return {any<std::remove_const_t<A>>::make(), any<B>::make()}; }
};
template <class T> struct any<std::optional<T>> {
    static std::optional<T> make() { return below(4) ? std::optional<T>(any<T>::make()) : std::nullopt; }
};
template <class T> struct any<std::vector<T>> {
    static std::vector<T> make() {
        std::vector<T> values;
        for (std::size_t count = below(5); count != 0; count--)
            values.push_back(any<T>::make());
        return values;
    }
};

template <class Plain> struct twins {
    using Checked = bailey::checked<Plain>;

    // A second of each, for the operations that take two.
    Checked checked, checked_other;
    Plain plain, plain_other;
    int failed_allocations = 0;

    // `operation(object, other)` must give both sides the same result, or the same exception.
    template <class Operation> void both(Operation operation) {
        allocations_until_failure = below(6) == 0 ? 1 + below(3) : 0;
        try {
            auto found = outcome(operation, checked, checked_other);
            allocations_until_failure = 0;
            REQUIRE(found == outcome(operation, plain, plain_other));
        } catch (const std::bad_alloc &) {
            // Any valid state will do, and reading all of it must raise no alarm.
            failed_allocations++;
            plain = bailey::to_unchecked(checked);
            plain_other = bailey::to_unchecked(checked_other);
        }
    }

    void whole_object_operation() {
        switch (below(7)) {
        case 0:
            return both([](auto &a, auto &b) { b = a; });
        case 1:
            return both([](auto &a, auto &b) {
                using std::swap;
                swap(a, b);
            });
        case 2:
            return both([](auto &a, auto &b) {
                auto moved = std::move(a);
                a = b;
                b = std::move(moved);
            });
        case 3:
            return both([](auto &a, auto &) {
                auto &same = a;
                a = same;
                a.swap(same);
            });
        case 4:
            return both([](auto &a, auto &) { a = Plain(std::move(a)); });
        case 5:
            return both([](auto &a, auto &) {
                const Plain copy = a;
                a = copy;
            });
        default:
            return both([](auto &a, auto &b) { return (a == b) + 2 * (a != b); });
        }
    }

    void require_same_order() {
        REQUIRE((checked < checked_other) == (plain < plain_other));
        REQUIRE((checked >= plain_other) == (plain >= plain_other));
        REQUIRE((plain > checked_other) == (plain > plain_other));
    }

    template <class Step> void run(const char *name, int steps, Step step) {
        current_name = name;
        random_state = 1;
        for (current_step = 0; current_step < steps; current_step++) {
            if (below(25) == 0)
                whole_object_operation();
            else
                step(*this);
            REQUIRE(checked == plain);
            if (current_step % 16 == 0)
                REQUIRE(bailey::to_unchecked(checked_other) == plain_other);
        }
        REQUIRE(failed_allocations > 0);
        std::printf("%s\n", name);
    }

private:
    template <class Operation, class Object> static long outcome(Operation operation, Object &object, Object &other) {
        try {
            if constexpr (std::is_void_v<decltype(operation(object, other))>)
                return operation(object, other), 0;
            else
                return static_cast<long>(operation(object, other));
        } catch (const std::out_of_range &) {
            return -2;
        } catch (const std::bad_optional_access &) {
            return -3;
        }
    }
};

// `a` is the object, and `b` the other of its type.
#define BOTH(...) t.both([&](auto &a, [[maybe_unused]] auto &b) { return __VA_ARGS__; })

#endif
