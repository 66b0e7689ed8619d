// A std::optional of a checked element, with a record for its flag.
#ifndef BAILEY_CHECKED_OPTIONAL_HPP
#define BAILEY_CHECKED_OPTIONAL_HPP

#include "mapping.hpp"

namespace bailey::detail {

template <class T> inline constexpr bool holds_bool = std::is_same_v<T, bool>;
template <class T> inline constexpr bool holds_bool<std::optional<T>> = holds_bool<std::remove_const_t<T>>;

template <class Element> class optional {
    using twin = plain_t<optional>;
    template <class U>
    using when_value = when<
        std::conjunction_v<std::negation<std::is_same<plain_t<bare_t<U>>, twin>>,
                           std::negation<std::is_same<bare_t<U>, std::nullopt_t>>, std::is_convertible<U, Element>>>;

public:
    using value_type = Element;

    optional() noexcept { define(flag()); }
    optional(std::nullopt_t) noexcept : optional() {}
    template <class... Args>
    explicit optional(std::in_place_t, Args &&...args) : value_(std::in_place, std::forward<Args>(args)...) {
        define(flag());
    }
    template <class U = Element, when_value<U> = 0>
    optional(U &&value) : optional(std::in_place, std::forward<U>(value)) {}
    optional(const twin &other) : optional() { construct_from(other); }
    optional(twin &&other) : optional() { construct_from(std::move(other)); }
    optional(const optional &other) : optional() { construct_from(other); }
    optional(optional &&other) noexcept : optional() { construct_from(std::move(other)); }
    ~optional() {
        reset();
        forget(flag());
    }

    optional &operator=(const optional &other) {
        *this = optional(other);
        return *this;
    }
    optional &operator=(optional &&other) noexcept {
        if (has_value() && other.has_value())
            *value_ = std::move(*other);
        else if (other.has_value())
            emplace(std::move(*other));
        else
            reset();
        return *this;
    }

    operator twin() const & { return has_value() ? twin(std::in_place, to_unchecked(*value_)) : twin(); }
    operator twin() && { return has_value() ? twin(std::in_place, to_unchecked(std::move(*value_))) : twin(); }

    bool has_value() const noexcept { return read().has_value(); }
    // Not for bool: `std::optional<bool> copy(*this)` would take it for the value, and turn false into true.
    template <class Twin = twin, when<!holds_bool<Twin>> = 0> explicit operator bool() const noexcept {
        return has_value();
    }

    const Element &operator*() const & noexcept {
        check_exists(has_value());
        return *value_;
    }
    Element &operator*() & noexcept { return const_cast<Element &>(*std::as_const(*this)); }
    Element &&operator*() && noexcept { return std::move(**this); }
    const Element *operator->() const noexcept { return std::addressof(**this); }
    Element *operator->() noexcept { return std::addressof(**this); }

    const Element &value() const & { return read().value(); }
    Element &value() & { return const_cast<Element &>(read().value()); }
    Element &&value() && { return std::move(value()); }
    template <class U> plain_t<Element> value_or(U &&otherwise) const {
        return has_value() ? to_unchecked(*value_) : static_cast<plain_t<Element>>(std::forward<U>(otherwise));
    }

    template <class... Args> Element &emplace(Args &&...args) {
        reset();
        Element &value = value_.emplace(std::forward<Args>(args)...);
        define(flag());
        return value;
    }

    void reset() noexcept {
        if (!has_value())
            return;
        value_.reset();
        bailey_data_forget(&value_, sizeof(Element));
        define(flag());
    }

    void swap(optional &other) noexcept { std::swap(*this, other); }

private:
    // The flag follows the element.
    static_assert(sizeof(std::optional<Element>) == sizeof(Element) + alignof(Element));
    const char &flag() const noexcept { return reinterpret_cast<const char *>(&value_)[sizeof(Element)]; }

    const std::optional<Element> &read() const noexcept {
        check(flag());
        return value_;
    }

    template <class Optional> void construct_from(Optional &&other) {
        if (other.has_value())
            emplace(*std::forward<Optional>(other));
    }

    std::optional<Element> value_;
};

} // namespace bailey::detail

template <class Element>
struct std::hash<bailey::detail::optional<Element>> : std::hash<std::optional<bailey::detail::plain_t<Element>>> {
    std::size_t operator()(const bailey::detail::optional<Element> &value) const {
        return std::hash<std::optional<bailey::detail::plain_t<Element>>>::operator()(
            bailey::detail::to_unchecked(value));
    }
};

#endif
