// What trees and hash tables share: their element types, and how a checked key meets the program's functors.
#ifndef BAILEY_CHECKED_KEYS_HPP
#define BAILEY_CHECKED_KEYS_HPP

#include "compare.hpp"
#include "scalar.hpp"
#include "string.hpp"

#include <tuple>

namespace bailey::detail {

template <class Key, class Mapped> struct elements {
    using key_type = Key;
    using mapped_type = Mapped;
    using value_type = std::pair<const Key, Mapped>;
    static const Key &key_of(const value_type &element) noexcept { return element.first; }

protected:
    static constexpr bool is_map = true;
    // An element whose key can still be moved, and the type that a non-const iterator gives.
    using loose_element = std::pair<Key, Mapped>;
    using exposed_element = value_type;
};

template <class Key> struct elements<Key, void> {
    using key_type = Key;
    using value_type = Key;
    static const Key &key_of(const Key &element) noexcept { return element; }

protected:
    static constexpr bool is_map = false;
    using loose_element = Key;
    using exposed_element = const Key;
};

// The text to look for among string keys. Making a checked string of it would cost more than most searches.
class text_probe {
public:
    text_probe(const std::string &text) noexcept : text_(text) {}
    text_probe(const string &text) noexcept : text_(text.get()) {}
    template <class Text, when<std::is_convertible_v<const Text &, std::string_view>> = 0>
    text_probe(const Text &text) : copy_(std::string_view(text)), text_(copy_) {}
    text_probe(const text_probe &) = delete;
    text_probe &operator=(const text_probe &) = delete;

    const std::string &get() const noexcept { return text_; }
    operator std::string_view() const noexcept { return text_; }

private:
    std::string copy_;
    const std::string &text_;
};

// The parameter of a search.
template <class Key> using probe_t = std::conditional_t<std::is_same_v<Key, string>, text_probe, Key>;

// Comparators and hashers are written for the standard twin. A scalar or a string is shown to them with no copy.
template <class Key> decltype(auto) shown(const Key &key) {
    if constexpr (is_a<Key, scalar> || std::is_same_v<probe_t<Key>, text_probe>)
        return key.get();
    else
        return to_unchecked(key);
}

// A comparator or an equality, applied to checked keys.
template <class Key, class Relation> class key_relation : private std::tuple<Relation> {
    // These only apply an operator, which a compound key has too: no need to copy it.
    template <template <class> class Standard>
    static constexpr bool is =
        !is_a<Key, scalar> && !std::is_same_v<Key, string> &&
        (std::is_same_v<Relation, Standard<plain_t<Key>>> || std::is_same_v<Relation, Standard<void>>);

public:
    explicit key_relation(const Relation &relation = Relation()) : std::tuple<Relation>(relation) {}

    const Relation &original() const noexcept { return std::get<0>(static_cast<const std::tuple<Relation> &>(*this)); }

    // A search prepares its key once, and each key that it meets.
    template <class Probe> static decltype(auto) prepare(const Probe &key) {
        if constexpr (is<std::less> || is<std::greater> || is<std::equal_to>)
            return key;
        else
            return shown(key);
    }

    template <class Prepared> bool holds(const Prepared &left, const Prepared &right) const {
        if constexpr (is<std::less>)
            return left < right;
        else if constexpr (is<std::greater>)
            return left > right;
        else if constexpr (is<std::equal_to>)
            return left == right;
        else
            return original()(left, right);
    }

    template <class L, class R> bool operator()(const L &left, const R &right) const {
        return holds(prepare(left), prepare(right));
    }
};

// Not noexcept, which makes libstdc++ keep each hash code in its node.
template <class Hash> class key_hash : private std::tuple<Hash> {
public:
    explicit key_hash(const Hash &hash = Hash()) : std::tuple<Hash>(hash) {}
    const Hash &original() const noexcept { return std::get<0>(static_cast<const std::tuple<Hash> &>(*this)); }
    template <class Probe> std::size_t operator()(const Probe &key) const { return original()(shown(key)); }
};

} // namespace bailey::detail

#endif
