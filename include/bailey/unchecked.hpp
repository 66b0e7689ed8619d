// What a library in a domain has returned. It may be anything, so it must pass a check to become an ordinary value.
// Needs C++17. See docs/reference/libraries.md.
#ifndef BAILEY_UNCHECKED_HPP
#define BAILEY_UNCHECKED_HPP

#include <bailey/domain.h>

#include <cstring>
#include <iterator>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace bailey {

// A number, an enumeration or a struct.
template <typename T> class unchecked {
    static_assert(std::is_trivially_copyable_v<T>, "it must not own anything in the domain's heap");

public:
    unchecked() = default;
    explicit unchecked(const T &value, const bailey_domain *from = nullptr) noexcept : value_(value), from_(from) {}

    // The value, if it is from 0 to `limit`.
    std::optional<std::size_t> at_most(std::size_t limit) const noexcept {
        static_assert(std::is_integral_v<T> && sizeof(T) <= sizeof limit, "only a number is a length");
        bool fits = (value_ > 0 || value_ == 0) && static_cast<std::size_t>(value_) <= limit;
        return fits ? std::optional(static_cast<std::size_t>(value_)) : std::nullopt;
    }
    std::optional<T> between(T lowest, T highest) const noexcept {
        return lowest <= value_ && value_ <= highest ? std::optional(value_) : std::nullopt;
    }
    template <typename Member, typename Struct>
    unchecked<std::remove_cv_t<Member>> operator[](Member Struct::*member) const noexcept {
        return unchecked<std::remove_cv_t<Member>>(value_.*member, from_);
    }
    // A member that is an array of characters, up to its first zero.
    template <std::size_t Size, typename Struct> std::string operator[](char (Struct::*member)[Size]) const {
        const void *end = std::memchr(value_.*member, 0, Size);
        return std::string(value_.*member, end ? static_cast<const char *>(end) : value_.*member + Size);
    }
    // For what no value can harm, such as a checksum.
    const T &whatever_it_is() const noexcept { return value_; }

    friend bool operator==(const unchecked &left, const T &right) noexcept { return left.value_ == right; }
    friend bool operator!=(const unchecked &left, const T &right) noexcept { return !(left == right); }

private:
    T value_{};
    const bailey_domain *from_ = nullptr;
};

// A pointer. It can be passed back to the library as it is. What it points to is copied out, if the domain owns that.
template <typename T> class unchecked<T *> {
public:
    unchecked() = default;
    explicit unchecked(T *value, const bailey_domain *from = nullptr) noexcept : value_(value), from_(from) {}

    explicit operator bool() const noexcept { return value_ != nullptr; }

    // Text that ends within its block.
    std::optional<std::string> string() const {
        static_assert(sizeof(T) == 1, "only characters are text");
        const char *text = reinterpret_cast<const char *>(value_);
        std::size_t room = bailey_domain_extent(from_, value_);
        const void *end = room ? std::memchr(text, 0, room) : nullptr;
        return end ? std::optional(std::string(text, static_cast<const char *>(end))) : std::nullopt;
    }
    // `count` numbers or bytes that lie within one block.
    template <typename Element = std::conditional_t<std::is_void_v<T>, unsigned char, std::remove_cv_t<T>>>
    std::optional<std::vector<Element>> copy(std::size_t count) const {
        static_assert(std::is_arithmetic_v<Element> && !std::is_same_v<Element, bool>, "use read() for each element");
        if (count > bailey_domain_extent(from_, value_) / sizeof(Element))
            return std::nullopt;
        std::vector<Element> elements(count);
        if (count)
            std::memcpy(elements.data(), value_, count * sizeof(Element));
        return elements;
    }
    template <typename Count> auto copy(const unchecked<Count> &count) const {
        return copy(count.at_most(BAILEY_DOMAIN_MAX_HEAP).value_or(static_cast<std::size_t>(-1)));
    }
    // One element, which is itself unchecked.
    template <typename Element = std::remove_cv_t<T>>
    std::optional<unchecked<Element>> read(std::size_t index = 0) const {
        if (index >= bailey_domain_extent(from_, value_) / sizeof(Element))
            return std::nullopt;
        Element element;
        std::memcpy(&element, value_ + index, sizeof element);
        return unchecked<Element>(element, from_);
    }
    // Where it points in the caller's own elements, up to just past the last.
    template <typename Elements> std::optional<std::size_t> index_in(const Elements &elements) const noexcept {
        std::size_t offset = reinterpret_cast<std::size_t>(value_) - reinterpret_cast<std::size_t>(std::data(elements));
        constexpr std::size_t size = sizeof *std::data(elements);
        return offset % size == 0 && offset / size <= std::size(elements) ? std::optional(offset / size) : std::nullopt;
    }
    T *whatever_it_is() const noexcept { return value_; }

private:
    T *value_ = nullptr;
    const bailey_domain *from_ = nullptr;
};

} // namespace bailey

#endif
