// The few operations on records from which every checked type is built.
#ifndef BAILEY_CHECKED_RECORDS_HPP
#define BAILEY_CHECKED_RECORDS_HPP

#include "../data.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

// The containers name libstdc++'s own fields, which its debug mode and its old ABI arrange differently.
#if defined(__GLIBCXX__) && _GLIBCXX_USE_CXX11_ABI && !defined(_GLIBCXX_DEBUG)
#define BAILEY_KNOWS_STANDARD_LIBRARY 1
#else
#define BAILEY_KNOWS_STANDARD_LIBRARY 0
#endif

// Code that keeps records and code that does not must never share an object or an inline function. Every later
// `namespace bailey::detail` reopens the one declared here.
namespace bailey {
#ifdef __BAILEY__
inline namespace hardened {
namespace detail {
inline constexpr bool keeps_records = true;
}
} // namespace hardened
#else
inline namespace plain {
namespace detail {
inline constexpr bool keeps_records = false;
}
} // namespace plain
#endif
} // namespace bailey

namespace bailey::detail {

// These take objects without padding: the optimiser may give a byte that was never stored a new value at each read.
template <class T> [[gnu::always_inline]] inline void check(const T &object) noexcept {
    bailey_data_check(std::addressof(object), sizeof object); // NOLINT(bugprone-sizeof-expression)
}

template <class T> [[gnu::always_inline]] inline void define(const T &object) noexcept {
    bailey_data_define(std::addressof(object), sizeof object); // NOLINT(bugprone-sizeof-expression)
}

template <class T> [[gnu::always_inline]] inline void forget(const T &object) noexcept {
    bailey_data_forget(std::addressof(object), sizeof object); // NOLINT(bugprone-sizeof-expression)
}

template <class T> [[gnu::always_inline]] inline T load(const T &field) noexcept {
    check(field);
    return field;
}

// A variable size costs a call to the runtime, which is worth it only for a long range. A short one goes in pieces of
// constant size, of which the last may overlap the others.
template <bool Defining> void record_range(const char *start, std::size_t size) noexcept {
    auto visit = [](const char *at, auto piece) {
        if constexpr (Defining)
            bailey_data_define(at, sizeof piece);
        else
            bailey_data_check(at, sizeof piece);
    };
    if (size > 64) {
        Defining ? bailey_data_define(start, size) : bailey_data_check(start, size);
    } else if (size >= 8) {
        for (std::size_t done = 0; done + 8 < size; done += 8)
            visit(start + done, std::uint64_t());
        visit(start + size - 8, std::uint64_t());
    } else if (size >= 4) {
        visit(start, std::uint32_t());
        visit(start + size - 4, std::uint32_t());
    } else {
        for (std::size_t done = 0; done < size; done++)
            visit(start + done, char());
    }
}

inline void check_range(const char *start, std::size_t size) noexcept {
    record_range<false>(start, size);
}

inline void define_range(const char *start, std::size_t size) noexcept {
    record_range<true>(start, size);
}

// Defines a function that fails a check on purpose, so that a misuse gets the report, the options and the fate of any
// other violation. It is a macro because the report names the function in which the check is written.
#define BAILEY_MISUSE(name)                                                                                            \
    [[gnu::cold, gnu::noinline]] inline void name(std::size_t expected, std::size_t found) noexcept {                  \
        volatile std::size_t value = expected == found ? ~found : expected;                                            \
        bailey_data_define(&value, sizeof value);                                                                      \
        value = found;                                                                                                 \
        bailey_data_check(&value, sizeof value);                                                                       \
        bailey_data_forget(&value, sizeof value);                                                                      \
    }
BAILEY_MISUSE(index_out_of_range)
BAILEY_MISUSE(no_such_element)
BAILEY_MISUSE(terminator_overwritten)
#undef BAILEY_MISUSE

// An element vouches for whatever is assigned to it, so a stray index must never reach one.
inline void check_index(std::size_t index, std::size_t size) noexcept {
    if (keeps_records && index >= size)
        index_out_of_range(size - 1, index);
}

inline void check_exists(bool exists) noexcept {
    if (keeps_records && !exists)
        no_such_element(1, 0);
}

// Runs an action at the end of a scope, so that records follow a change that an exception cut short.
template <class Action> class finally {
public:
    explicit finally(Action action) noexcept : action_(std::move(action)) {}
    finally(const finally &) = delete;
    finally &operator=(const finally &) = delete;
    ~finally() { action_(); }

private:
    Action action_;
};

// Ends a block's records even if the program's operator delete never calls free.
template <class T> struct allocator {
    using value_type = T;

    allocator() = default;
    template <class U> allocator(const allocator<U> &) noexcept {}

    T *allocate(std::size_t count) { return std::allocator<T>().allocate(count); }

    void deallocate(T *block, std::size_t count) noexcept {
        bailey_data_forget(block, count * sizeof(T)); // NOLINT(bugprone-sizeof-expression)
        std::allocator<T>().deallocate(block, count);
    }

    friend bool operator==(allocator, allocator) noexcept { return true; }
    friend bool operator!=(allocator, allocator) noexcept { return false; }
};

} // namespace bailey::detail

#endif
