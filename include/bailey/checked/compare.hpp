// Comparisons of checked types with each other and with their standard twins. Scalars need none: they convert.
#ifndef BAILEY_CHECKED_COMPARE_HPP
#define BAILEY_CHECKED_COMPARE_HPP

#include "mapping.hpp"

#include <algorithm>
#include <functional>
#include <string_view>

namespace bailey::detail {

template <class T, template <class...> class Template> inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T> inline constexpr bool is_unordered = false;
template <class... Arguments> inline constexpr bool is_unordered<associative<hash_table<Arguments...>>> = true;

template <class T> inline constexpr bool is_optional = is_a<T, optional> || is_a<T, std::optional>;

template <class Relation>
inline constexpr bool is_equality =
    std::is_same_v<Relation, std::equal_to<>> || std::is_same_v<Relation, std::not_equal_to<>>;

// Whether the operators below compare a T with an Other.
template <class T, class Other> constexpr bool compares_with() {
    if constexpr (std::is_same_v<T, string>)
        return std::is_convertible_v<const Other &, std::string_view>;
    else if constexpr (is_a<T, optional>)
        return true;
    else if constexpr (is_a<T, unique_ptr>)
        return std::is_same_v<T, Other> || std::is_null_pointer_v<Other>;
    else if constexpr (is_a<T, vector> || is_a<T, associative>)
        return std::is_same_v<plain_t<T>, plain_t<Other>>;
    else if constexpr (is_a<T, std::pair>)
        return is_a<Other, std::pair> && has_checked_parts<T>;
    else
        return false;
}

template <class T> constexpr bool is_engaged(const T &value) {
    if constexpr (is_optional<T>)
        return value.has_value();
    else
        return !std::is_same_v<T, std::nullopt_t>;
}

template <class T> const auto &engaged_value(const T &value) {
    if constexpr (is_optional<T>)
        return *value;
    else
        return value;
}

template <class Owner> const void *target(const Owner &owner) {
    if constexpr (std::is_null_pointer_v<Owner>)
        return nullptr;
    else
        return owner.get();
}

template <class Table, class Other> bool same_elements(const Table &table, const Other &other) {
    if (table.size() != other.size())
        return false;
    for (auto next = table.begin(); next != table.end();) {
        auto mine = table.equal_range(Table::key_of(*next));
        auto theirs = other.equal_range(Table::key_of(*next));
        if (!std::is_permutation(mine.first, mine.second, theirs.first, theirs.second, std::equal_to<>()))
            return false;
        next = mine.second;
    }
    return true;
}

// Negative, zero or positive. For an equality, only whether it is zero means anything.
template <class Relation, class L, class R> int difference(const L &left, const R &right) {
    if constexpr (is_equality<Relation>)
        return !(left == right);
    else
        return left < right ? -1 : right < left;
}

template <class Relation, class L, class R> int sequence_difference(const L &left, const R &right) {
    if (is_equality<Relation> && left.size() != right.size())
        return 1;
    auto a = left.begin(), a_end = left.end();
    auto b = right.begin(), b_end = right.end();
    for (; a != a_end && b != b_end; ++a, ++b)
        if (int result = difference<Relation>(*a, *b))
            return result;
    return (a != a_end) - (b != b_end);
}

template <class Relation, class L, class R> bool relate(const L &left, const R &right) {
    Relation holds;
    if constexpr (std::is_same_v<L, std::nullopt_t> || std::is_same_v<R, std::nullopt_t>) {
        return holds(is_engaged(left), is_engaged(right));
    } else if constexpr (is_optional<L> || is_optional<R>) {
        if (is_engaged(left) && is_engaged(right))
            return holds(engaged_value(left), engaged_value(right));
        return holds(is_engaged(left), is_engaged(right));
    } else if constexpr (std::is_same_v<L, string> || std::is_same_v<R, string>) {
        return holds(std::string_view(left), std::string_view(right));
    } else if constexpr (is_a<L, unique_ptr> || is_a<R, unique_ptr>) {
        return holds(target(left), target(right));
    } else if constexpr (is_a<L, std::pair>) {
        int first = difference<Relation>(left.first, right.first);
        return holds(first != 0 ? first : difference<Relation>(left.second, right.second), 0);
    } else if constexpr (is_unordered<L> || is_unordered<R>) {
        static_assert(is_equality<Relation>, "unordered containers have no order");
        if constexpr (is_unordered<L>)
            return holds(same_elements(left, right), true);
        else
            return holds(same_elements(right, left), true);
    } else {
        return holds(sequence_difference<Relation>(left, right), 0);
    }
}

// The last two outrank the standard's comparison of a std::optional with any value.
#define BAILEY_RELATION(op, Relation)                                                                                  \
    template <class L, class R, when<compares_with<L, R>() || compares_with<R, L>()> = 0>                              \
    bool operator op(const L &left, const R &right) {                                                                  \
        return relate<Relation>(left, right);                                                                          \
    }                                                                                                                  \
    template <class L, class R> bool operator op(const optional<L> &left, const std::optional<R> &right) {             \
        return relate<Relation>(left, right);                                                                          \
    }                                                                                                                  \
    template <class L, class R> bool operator op(const std::optional<L> &left, const optional<R> &right) {             \
        return relate<Relation>(left, right);                                                                          \
    }
BAILEY_RELATION(==, std::equal_to<>)
BAILEY_RELATION(!=, std::not_equal_to<>)
BAILEY_RELATION(<, std::less<>)
BAILEY_RELATION(>, std::greater<>)
BAILEY_RELATION(<=, std::less_equal<>)
BAILEY_RELATION(>=, std::greater_equal<>)
#undef BAILEY_RELATION

} // namespace bailey::detail

#endif
