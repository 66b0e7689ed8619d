// Maps a standard type to its checked twin, and back.
#ifndef BAILEY_CHECKED_MAPPING_HPP
#define BAILEY_CHECKED_MAPPING_HPP

#include "records.hpp"

#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace bailey::detail {

// Elements, keys and mapped types are checked types. A set's Mapped is void.
template <class T> class scalar;
class string;
template <class Element> class vector;
template <class Element> class optional;
template <class Element> class unique_ptr;
template <class Table> class associative;
template <class Key, class Mapped, class Compare, class Keys> class tree;
template <class Key, class Mapped, class Hash, class Equal, class Keys> class hash_table;
struct unique_keys;
struct repeated_keys;

template <class T> using bare_t = std::remove_cv_t<std::remove_reference_t<T>>;
template <bool Condition> using when = std::enable_if_t<Condition, int>;
template <class T>
using when_iterator =
    when<std::is_convertible_v<typename std::iterator_traits<T>::iterator_category, std::input_iterator_tag>>;

template <class T> struct maps_to {
    using type = T;
};

// From checked to standard.

template <class T> struct plain_type : maps_to<T> {};
template <class T> using plain_t = typename plain_type<T>::type;

template <class T> struct plain_type<const T> : maps_to<const plain_t<T>> {};
// This covers std::pair, and the likes of std::less<checked<int>>.
template <template <class...> class Template, class... Arguments>
struct plain_type<Template<Arguments...>> : maps_to<Template<plain_t<Arguments>...>> {};
template <class T> struct plain_type<scalar<T>> : maps_to<T> {};
template <> struct plain_type<string> : maps_to<std::string> {};
template <class E> struct plain_type<vector<E>> : maps_to<std::vector<plain_t<E>>> {};
template <class E> struct plain_type<optional<E>> : maps_to<std::optional<plain_t<E>>> {};
template <class E> struct plain_type<unique_ptr<E>> : maps_to<std::unique_ptr<plain_t<E>>> {};
template <class Table> struct plain_type<associative<Table>> : maps_to<typename Table::unchecked_type> {};

template <class T> inline constexpr bool has_checked_parts = !std::is_same_v<plain_t<T>, T>;

template <class T> plain_t<bare_t<T>> to_unchecked(T &&value) {
    return std::forward<T>(value);
}

// From standard to checked.

template <class T, class = void> struct checked_type {
    static_assert(!std::is_same_v<T, T>,
                  "bailey::checked<T> does not support this type. It takes scalars, enums, std::string, vector, map, "
                  "set, their multi and unordered forms, pair, optional and unique_ptr, nested freely, with the "
                  "default allocator and deleter. For a struct, make its members checked.");
    // Keeps the assertion from being buried under the errors that would follow it.
    using type = scalar<int>;
};
template <class T> using checked_t = typename checked_type<T>::type;

template <class T>
inline constexpr bool is_plain_scalar = std::is_scalar_v<T> && std::is_same_v<T, std::remove_cv_t<T>>;

template <class T> struct checked_type<T, std::enable_if_t<is_plain_scalar<T>>> : maps_to<scalar<T>> {};
template <class T> struct checked_type<const T> : maps_to<const checked_t<T>> {};
template <class A, class B> struct checked_type<std::pair<A, B>> : maps_to<std::pair<checked_t<A>, checked_t<B>>> {};

template <class T> struct library_type : maps_to<std::conditional_t<BAILEY_KNOWS_STANDARD_LIBRARY, T, scalar<int>>> {
    static_assert(BAILEY_KNOWS_STANDARD_LIBRARY || !std::is_same_v<T, T>,
                  "bailey::checked<T> needs libstdc++, with its C++11 ABI and without _GLIBCXX_DEBUG, for anything "
                  "but scalars, enums and pairs");
};

template <class K, class V, class Compare, class Keys>
using checked_tree = library_type<associative<tree<checked_t<K>, V, plain_t<Compare>, Keys>>>;
template <class K, class V, class Hash, class Equal, class Keys>
using checked_hash_table = library_type<associative<hash_table<checked_t<K>, V, plain_t<Hash>, plain_t<Equal>, Keys>>>;

template <class Char>
struct checked_type<std::basic_string<Char>, std::enable_if_t<std::is_same_v<Char, char>>>
    : library_type<std::enable_if_t<std::is_same_v<Char, char>, string>> {};
template <class T> struct checked_type<std::vector<T>> : library_type<vector<checked_t<T>>> {};
template <class T> struct checked_type<std::optional<T>> : library_type<optional<checked_t<T>>> {};
template <class T> struct checked_type<std::unique_ptr<T>> : library_type<unique_ptr<checked_t<T>>> {};

template <class K, class C> struct checked_type<std::set<K, C>> : checked_tree<K, void, C, unique_keys> {};
template <class K, class C> struct checked_type<std::multiset<K, C>> : checked_tree<K, void, C, repeated_keys> {};
template <class K, class V, class C>
struct checked_type<std::map<K, V, C>> : checked_tree<K, checked_t<V>, C, unique_keys> {};
template <class K, class V, class C>
struct checked_type<std::multimap<K, V, C>> : checked_tree<K, checked_t<V>, C, repeated_keys> {};

template <class K, class H, class E>
struct checked_type<std::unordered_set<K, H, E>> : checked_hash_table<K, void, H, E, unique_keys> {};
template <class K, class H, class E>
struct checked_type<std::unordered_multiset<K, H, E>> : checked_hash_table<K, void, H, E, repeated_keys> {};
template <class K, class V, class H, class E>
struct checked_type<std::unordered_map<K, V, H, E>> : checked_hash_table<K, checked_t<V>, H, E, unique_keys> {};
template <class K, class V, class H, class E>
struct checked_type<std::unordered_multimap<K, V, H, E>> : checked_hash_table<K, checked_t<V>, H, E, repeated_keys> {};

// A checked type maps to itself.
template <class T> struct checked_type<scalar<T>> : maps_to<scalar<T>> {};
template <> struct checked_type<string> : maps_to<string> {};
template <class E> struct checked_type<vector<E>> : maps_to<vector<E>> {};
template <class E> struct checked_type<optional<E>> : maps_to<optional<E>> {};
template <class E> struct checked_type<unique_ptr<E>> : maps_to<unique_ptr<E>> {};
template <class Table> struct checked_type<associative<Table>> : maps_to<associative<Table>> {};

} // namespace bailey::detail

#endif
