// A checked number, enumeration or pointer. It converts to its value, which gives it the built-in operators.
#ifndef BAILEY_CHECKED_SCALAR_HPP
#define BAILEY_CHECKED_SCALAR_HPP

#include "mapping.hpp"

#include <iosfwd>
#include <limits>

namespace bailey::detail {

template <class T> class scalar {
public:
    // Constant initialisation and a trivial destructor keep a global valid from before main until the very end.
    constexpr scalar() noexcept : value_() {}
    constexpr scalar(T value) noexcept : value_(value) {}
    // Not trivial, or the library would copy arrays of these by memmove, with no check.
    constexpr scalar(const scalar &other) noexcept : value_(other.get()) {}
    template <class U, when<std::is_convertible_v<U, T>> = 0>
    constexpr scalar(const scalar<U> &other) noexcept : value_(static_cast<T>(other.get())) {}

    // The check stops a store through a stale reference.
    scalar &operator=(T value) noexcept {
        bailey_data_check(&value_, value_size);
        return store(value);
    }
    scalar &operator=(const scalar &other) noexcept { // NOLINT(bugprone-unhandled-self-assignment)
        *this = other.get();
        return *this;
    }
    template <class U, when<std::is_convertible_v<U, T>> = 0> scalar &operator=(const scalar<U> &other) noexcept {
        *this = static_cast<T>(other.get());
        return *this;
    }

    constexpr T get() const noexcept { return value_; }
    constexpr operator T() const noexcept { return get(); }
    constexpr T operator->() const noexcept { return get(); }

    // A scoped enumeration needs a cast of its own to become a number.
    template <class Number, class Enum = T,
              when<std::is_enum_v<Enum> && !std::is_convertible_v<Enum, int> && std::is_arithmetic_v<Number>> = 0>
    constexpr explicit operator Number() const noexcept {
        return static_cast<Number>(get());
    }

#define BAILEY_UPDATE(op)                                                                                              \
    template <class U> scalar &operator op(const U & operand) {                                                        \
        T value = get();                                                                                               \
        value op operand;                                                                                              \
        return store(value);                                                                                           \
    }
    BAILEY_UPDATE(+=)
    BAILEY_UPDATE(-=)
    BAILEY_UPDATE(*=)
    BAILEY_UPDATE(/=)
    BAILEY_UPDATE(%=)
    BAILEY_UPDATE(&=)
    BAILEY_UPDATE(|=)
    BAILEY_UPDATE(^=)
    BAILEY_UPDATE(<<=)
    BAILEY_UPDATE(>>=)
#undef BAILEY_UPDATE

    scalar &operator++() {
        T value = get();
        return store(++value);
    }
    scalar &operator--() {
        T value = get();
        return store(--value);
    }
    T operator++(int) {
        T value = get();
        T old = value++;
        store(value);
        return old;
    }
    T operator--(int) {
        T value = get();
        T old = value--;
        store(value);
        return old;
    }

private:
    // An x87 number leaves six of its bytes unwritten.
    static constexpr std::size_t value_size =
        std::is_same_v<T, long double> && std::numeric_limits<long double>::digits == 64 ? 10 : sizeof(T);

    scalar &store(T value) noexcept {
        value_ = value;
        return *this;
    }

    BAILEY_CHECKED T value_;
};

template <class Char, class Traits, class T>
auto operator<<(std::basic_ostream<Char, Traits> &stream, const scalar<T> &value) -> decltype(stream << value.get()) {
    return stream << value.get();
}

template <class Char, class Traits, class T>
auto operator>>(std::basic_istream<Char, Traits> &stream, scalar<T> &target)
    -> decltype(stream >> std::declval<T &>()) {
    T value = target;
    finally store([&] { target = value; });
    return stream >> value;
}

} // namespace bailey::detail

template <class T> struct std::hash<bailey::detail::scalar<T>> : std::hash<T> {};

// The primary template would answer zero to max() and min().
template <class T> struct std::numeric_limits<bailey::detail::scalar<T>> : std::numeric_limits<T> {};

#endif
