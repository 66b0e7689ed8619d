// Calls a function of a domain's own instance of a library, by its prototype. Needs C++17.
// See docs/reference/libraries.md.
#ifndef BAILEY_LIBRARY_HPP
#define BAILEY_LIBRARY_HPP

#include <bailey/domain.hpp>
#include <bailey/unchecked.hpp>

#include <tuple>

// The function that a header declares as `name`. The program need not be linked with the library.
#define BAILEY_FUNCTION(domain, library, name) ::bailey::function<decltype(name)>(domain, library, BAILEY_NAME_OF(name))
#define BAILEY_NAME_OF(name) #name

namespace bailey {

namespace detail {

// What out() and in_out() make. `Target` is the elements' own type, or an unchecked one.
template <typename Element, typename Target> struct output {
    Target *first;
    std::size_t count;
    bool is_input;
};

template <typename T> output<T, unchecked<T>> output_of(unchecked<T> &object, bool is_input) noexcept {
    return {&object, 1, is_input};
}

template <typename T> output<T, T> output_of(T *first, std::size_t count, bool is_input) noexcept {
    static_assert((std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) || std::is_same_v<T, std::byte>,
                  "a buffer holds numbers or bytes; anything else comes back as a bailey::unchecked");
    return {first, count, is_input};
}

template <typename T> auto output_of(T &buffer, bool is_input) noexcept {
    static_assert(has_elements<T> || std::is_array_v<T>,
                  "a single length, pointer or struct comes back as a bailey::unchecked");
    return output_of(std::data(buffer), std::size(buffer), is_input);
}

// An argument on its way in and out. Most go in as they are, since a domain can read its caller's memory.
template <typename T> class passage {
public:
    passage(domain &, const T &value) noexcept : value_(value) {}
    const T &inside() const noexcept { return value_; }
    bailey_range loan() const noexcept { return {}; }
    void finish(bool) noexcept {}

private:
    const T &value_;
};

template <typename T> class passage<unchecked<T>> : public passage<T> {
public:
    passage(domain &owner, const unchecked<T> &value) noexcept
        : passage<T>(owner, copy_), copy_(value.whatever_it_is()) {}

private:
    T copy_;
};

// The library writes a copy in the domain's heap. If the caller could not read that afterwards, it is in lent pages.
template <typename Element, typename Target> class passage<output<Element, Target>> {
public:
    passage(domain &owner, const output<Element, Target> &buffer) : owner_(owner), buffer_(buffer) {
        std::size_t size = lend(static_cast<Element *>(nullptr), buffer.count).size;
        if (owner.flags() & (BAILEY_DOMAIN_TRANSIENT | BAILEY_DOMAIN_SEALED)) {
            if (size > BAILEY_DOMAIN_MAX_LENT)
                throw_error(E2BIG, "bailey::out");
            loan_.size = (size / page + 1) * page;
            if (!(loan_.start = std::aligned_alloc(page, loan_.size)))
                throw_error(ENOMEM, "bailey::out");
            room_ = static_cast<Element *>(std::memset(loan_.start, 0, loan_.size));
        } else {
            room_ = owner.allocate<Element>(buffer.count);
        }
        if (!buffer.is_input)
            std::memset(room_, 0, size);
        else if constexpr (!std::is_same_v<Element, Target>)
            *room_ = buffer.first->whatever_it_is();
        else if (size)
            std::memcpy(room_, buffer.first, size);
    }
    passage(const passage &) = delete;
    passage &operator=(const passage &) = delete;
    ~passage() {
        if (loan_.start)
            std::free(loan_.start);
        else if (room_)
            bailey_domain_free(owner_.handle(), room_);
    }

    Element *inside() const noexcept { return room_; }
    bailey_range loan() const noexcept { return loan_; }
    void finish(bool has_returned) noexcept {
        if (!has_returned)
            room_ = nullptr;
        else if constexpr (!std::is_same_v<Element, Target>)
            *buffer_.first = Target(*room_, owner_.handle());
        else if (buffer_.count)
            std::memcpy(buffer_.first, room_, buffer_.count * sizeof(Element));
    }

private:
    static constexpr std::size_t page = 4096;

    domain &owner_;
    output<Element, Target> buffer_;
    Element *room_ = nullptr;
    bailey_range loan_{};
};

} // namespace detail

// An argument that the library writes: a vector, string, span or array of numbers, or an unchecked value. It changes
// only if the call returns. out() starts as zeroes, and in_out() as it is.
template <typename T> auto out(T &&buffer) noexcept {
    return detail::output_of(buffer, false);
}
template <typename T> auto in_out(T &&buffer) noexcept {
    return detail::output_of(buffer, true);
}
template <typename T> auto out(T *first, std::size_t count) noexcept {
    return detail::output_of(first, count, false);
}
template <typename T> auto in_out(T *first, std::size_t count) noexcept {
    return detail::output_of(first, count, true);
}

// The domain must stay where it is for as long as this is used.
template <typename Prototype> class function {
public:
    function(domain &owner, const char *library, const char *name)
        : owner_(&owner), address_(reinterpret_cast<Prototype *>(bailey_domain_symbol(owner.handle(), library, name))) {
        if (!address_)
            detail::throw_error(errno, (std::string("bailey_domain_symbol: ") + name + " in " + library).c_str());
    }

    // Gives a result<unchecked<R>>, or a result<void>.
    template <typename... Arguments> auto operator()(const Arguments &...arguments) const {
        return call(detail::passage<Arguments>(*owner_, arguments)...);
    }

    // For code that runs inside the domain.
    Prototype *address() const noexcept { return address_; }

private:
    template <typename... Passages> auto call(Passages &&...passages) const {
        auto job = [&] { return address_(passages.inside()...); };
        auto returned = (passages.loan().size || ...) ? owner_->call(job, passages.loan()...) : owner_->call(job);
        (passages.finish(static_cast<bool>(returned)), ...);
        using R = decltype(job());
        if constexpr (std::is_void_v<R>)
            return returned;
        else
            return returned ? result<unchecked<R>>(unchecked<R>(*returned, owner_->handle()))
                            : result<unchecked<R>>(returned.fault(), std::nullopt);
    }

    domain *owner_;
    Prototype *address_;
};

} // namespace bailey

#endif
