// A std::unique_ptr to a checked element, with a record for the pointer.
#ifndef BAILEY_CHECKED_UNIQUE_PTR_HPP
#define BAILEY_CHECKED_UNIQUE_PTR_HPP

#include "mapping.hpp"

namespace bailey::detail {

template <class Element> class unique_ptr {
    using twin = plain_t<unique_ptr>;
    static_assert(sizeof(std::unique_ptr<Element>) == sizeof(void *));

public:
    using element_type = Element;
    using pointer = Element *;

    unique_ptr() noexcept { define(owner_); }
    unique_ptr(std::nullptr_t) noexcept : unique_ptr() {}
    explicit unique_ptr(pointer element) noexcept : owner_(element) { define(owner_); }
    unique_ptr(std::unique_ptr<Element> &&other) noexcept : unique_ptr(other.release()) {}
    // A plain object cannot become a checked one in place, so its value moves to a new address.
    unique_ptr(twin &&other) : unique_ptr(other ? new Element(std::move(*other)) : nullptr) { other.reset(); }
    unique_ptr(unique_ptr &&other) noexcept : unique_ptr(other.release()) {}
    ~unique_ptr() {
        reset();
        forget(owner_);
    }

    unique_ptr &operator=(unique_ptr &&other) noexcept {
        reset(other.release());
        return *this;
    }

    operator twin() && {
        twin result = *this ? std::make_unique<plain_t<Element>>(to_unchecked(std::move(**this))) : nullptr;
        reset();
        return result;
    }

    pointer get() const noexcept {
        check(owner_);
        return owner_.get();
    }
    Element &operator*() const noexcept { return *get(); }
    pointer operator->() const noexcept { return get(); }
    explicit operator bool() const noexcept { return get() != nullptr; }

    pointer release() noexcept { return exchange(nullptr); }
    void reset(pointer element = nullptr) noexcept { delete exchange(element); }
    void swap(unique_ptr &other) noexcept { exchange(other.exchange(get())); }
    friend void swap(unique_ptr &a, unique_ptr &b) noexcept { a.swap(b); }

private:
    pointer exchange(pointer element) noexcept {
        check(owner_);
        pointer old = owner_.release();
        owner_.reset(element);
        define(owner_);
        return old;
    }

    std::unique_ptr<Element> owner_;
};

} // namespace bailey::detail

template <class Element> struct std::hash<bailey::detail::unique_ptr<Element>> {
    std::size_t operator()(const bailey::detail::unique_ptr<Element> &owner) const noexcept {
        return std::hash<Element *>()(owner.get());
    }
};

#endif
