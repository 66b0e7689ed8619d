// An owner for <bailey/domain.h> that runs any callable. Needs C++17. See docs/reference/domains.md.
#ifndef BAILEY_DOMAIN_HPP
#define BAILEY_DOMAIN_HPP

#include <bailey/domain.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

namespace bailey {

namespace detail {

[[noreturn]] inline void throw_error(int error, const char *what) {
#ifdef __cpp_exceptions
    throw std::system_error(error, std::generic_category(), what);
#else
    errno = error;
    std::perror(what);
    std::abort();
#endif
}

inline int status_or_throw(int status, const char *call) {
    if (status < 0)
        throw_error(-status, call);
    return status;
}

template <typename T, typename = void> inline constexpr bool has_elements = false;
template <typename T>
inline constexpr bool has_elements<T, std::void_t<decltype(std::declval<T &>().data() + std::declval<T &>().size())>> =
    true;

// A domain cannot write its caller's callable, so one that changes itself runs as a copy.
template <typename F> auto invoke_inside(const F &function) {
    if constexpr (std::is_invocable_v<const F &>)
        return function();
    else
        return F(function)();
}

// Anything else may hold function pointers or checked data, whose records would not survive a trip through a long.
template <typename T> constexpr bool travels_as_long() {
    if constexpr (std::is_pointer_v<T>)
        return !std::is_function_v<std::remove_pointer_t<T>>;
    else
        return (std::is_arithmetic_v<T> || std::is_enum_v<T>) && sizeof(T) <= sizeof(long);
}

} // namespace detail

// A loan of `count` elements.
template <typename T> bailey_range lend(T *first, std::size_t count) noexcept {
    static_assert(!std::is_const_v<T>, "a domain can read const data without a loan");
    std::size_t size = 0;
    if (__builtin_mul_overflow(count, sizeof(T), &size))
        size = static_cast<std::size_t>(-1); // the call then fails
    return {const_cast<std::remove_cv_t<T> *>(first), size};
}

// A loan of an object or, if it has data() and size() as a span, a vector or a string does, of its elements alone.
template <typename T> bailey_range lend(T &&object) noexcept {
    if constexpr (detail::has_elements<T>) {
        return lend(object.data(), object.size());
    } else {
        static_assert(std::is_lvalue_reference_v<T>, "a temporary cannot be lent");
        return lend(std::addressof(object), 1);
    }
}

template <typename T> class result;

// What a call gave: true if it returned, and otherwise the fault that rolled it back.
template <> class [[nodiscard]] result<void> {
public:
    result() noexcept = default;
    explicit result(const bailey_domain_fault &fault) noexcept : fault_(fault) {}

    explicit operator bool() const noexcept { return fault_.cause == BAILEY_FAULT_NONE; }
    const bailey_domain_fault &fault() const noexcept { return fault_; }
    // After a rollback, fails with ECANCELED and the fault's message.
    void value() const {
        if (!*this)
            detail::throw_error(ECANCELED, fault_.message);
    }

private:
    bailey_domain_fault fault_{};
};

template <typename T> class [[nodiscard]] result : result<void> {
public:
    explicit result(const T &value) noexcept : value_(value) {}
    explicit result(const bailey_domain_fault &fault, std::nullopt_t) noexcept : result<void>(fault) {}

    using result<void>::operator bool;
    using result<void>::fault;
    T value() const {
        result<void>::value();
        return *value_;
    }
    T value_or(const T &fallback) const noexcept { return value_.value_or(fallback); }
    const T &operator*() const noexcept { return *value_; }
    const T *operator->() const noexcept { return std::addressof(*value_); }

private:
    std::optional<T> value_;
};

// Owns a domain. A rollback is a result; misuse throws std::system_error, or aborts where exceptions are off.
class domain {
public:
    explicit domain(unsigned flags = 0) : domain(bailey_domain_options{0, flags, 0, 0, 0, 0}) {}
    // Fills in the options' size.
    explicit domain(bailey_domain_options options) : flags_(options.flags) {
        options.size = sizeof options;
        handle_ = bailey_domain_create(&options);
        if (!handle_)
            detail::throw_error(errno, "bailey_domain_create");
    }
    // Owns nothing, as one that was moved from.
    explicit domain(std::nullptr_t) noexcept {}
    domain(domain &&other) noexcept : handle_(std::exchange(other.handle_, nullptr)), flags_(other.flags_) {}
    domain &operator=(domain &&other) noexcept {
        domain taken(std::move(other));
        std::swap(handle_, taken.handle_);
        flags_ = taken.flags_;
        return *this;
    }
    ~domain() {
        if (handle_)
            bailey_domain_destroy(handle_);
    }

    explicit operator bool() const noexcept { return handle_ != nullptr; }
    bailey_domain *handle() const noexcept { return handle_; }
    unsigned flags() const noexcept { return flags_; }
    const char *mechanism() const noexcept { return bailey_domain_mechanism(handle_); }

    // Runs function() in the domain, with loans from lend(). A result that is not a number or a data pointer comes
    // back through one more loan.
    template <typename F, typename... Loans> auto call(const F &function, const Loans &...loans) {
        static_assert((std::is_same_v<Loans, bailey_range> && ...), "make each loan with bailey::lend");
        using T = decltype(detail::invoke_inside(function));
        if constexpr (std::is_void_v<T>) {
            auto job = [&] { return detail::invoke_inside(function), 0L; };
            return run(job, nullptr, loans...) ? result<void>() : result<void>(last_fault());
        } else if constexpr (detail::travels_as_long<T>()) {
            return call_for_word<T>(function, loans...);
        } else {
            static_assert(std::is_trivially_copyable_v<T>, "a result must not own anything in the domain's heap");
            return call_for_object<T>(function, loans...);
        }
    }

    // Room for `count` objects in the domain's heap. It constructs nothing.
    template <typename T = unsigned char> T *allocate(std::size_t count = 1) {
        static_assert(alignof(T) <= alignof(std::max_align_t), "blocks are aligned as malloc's are");
        void *block = bailey_domain_alloc(handle_, lend(static_cast<T *>(nullptr), count).size);
        if (!block)
            detail::throw_error(errno, "bailey_domain_alloc");
        return static_cast<T *>(block);
    }
    void deallocate(void *block) { detail::status_or_throw(bailey_domain_free(handle_, block), "bailey_domain_free"); }
    void reset() { detail::status_or_throw(bailey_domain_reset(handle_), "bailey_domain_reset"); }
    void grant(const domain &data, unsigned rights) {
        detail::status_or_throw(bailey_domain_grant(handle_, data.handle_, rights), "bailey_domain_grant");
    }
    // Ends the domain, and leaves its blocks to the caller.
    void merge() {
        detail::status_or_throw(bailey_domain_merge(handle_), "bailey_domain_merge");
        handle_ = nullptr;
    }
    bailey_domain_fault last_fault() const {
        bailey_domain_fault fault{};
        fault.size = sizeof fault;
        detail::status_or_throw(bailey_domain_last_fault(handle_, &fault), "bailey_domain_last_fault");
        return fault;
    }

private:
    static constexpr std::size_t page = 4096;

    template <typename Job, typename... Loans> bool run(Job &job, long *word, const Loans &...loans) {
        const bailey_range ranges[sizeof...(Loans) + 1] = {loans...};
        auto enter = [](void *argument) -> long { return (*static_cast<const Job *>(argument))(); };
        int status = bailey_domain_call_lending(handle_, enter, &job, word, ranges, sizeof...(Loans));
        return detail::status_or_throw(status, "bailey_domain_call") == BAILEY_OK;
    }

    template <typename T, typename F, typename... Loans>
    result<T> call_for_word(const F &function, const Loans &...loans) {
        auto job = [&] {
            T value = detail::invoke_inside(function);
            long bits = 0;
            std::memcpy(&bits, &value, sizeof value);
            return bits;
        };
        long word = 0;
        if (!run(job, &word, loans...))
            return result<T>(last_fault(), std::nullopt);
        if constexpr (std::is_same_v<T, bool>)
            word = word != 0; // whatever a damaged domain returned
        T value;
        std::memcpy(&value, &word, sizeof value);
        return result<T>(value);
    }

    // The domain's own heap will not do: it may be sealed, or emptied as the call ends. Keys lend whole pages fastest.
    template <typename T, typename F, typename... Loans>
    result<T> call_for_object(const F &function, const Loans &...loans) {
        alignas(page) alignas(T) unsigned char pages[(sizeof(T) + page - 1) / page * page];
        const char *name = mechanism();
        const bailey_range room{pages, name && std::strcmp(name, "guard") == 0 ? sizeof(T) : sizeof pages};
        std::memset(pages, 0, room.size);
        auto job = [&] { return ::new (room.start) T(detail::invoke_inside(function)), 0L; };
        if (!run(job, nullptr, loans..., room))
            return result<T>(last_fault(), std::nullopt);
        return result<T>(*std::launder(static_cast<T *>(room.start)));
    }

    bailey_domain *handle_ = nullptr;
    unsigned flags_ = 0;
};

} // namespace bailey

#endif
