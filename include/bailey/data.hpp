// bailey::checked<T>: a T whose contents and bookkeeping must be what the program last stored.
// See docs/reference/containers.md. Under another compiler the types behave the same, and check nothing.
#ifndef BAILEY_DATA_HPP
#define BAILEY_DATA_HPP

#if !defined(__cplusplus) || __cplusplus < 201703L
#error "<bailey/data.hpp> needs C++17 or later; <bailey/data.h> has BAILEY_CHECKED for every version of C and C++"
#else

#include "checked/compare.hpp"
#include "checked/mapping.hpp"
#include "checked/scalar.hpp"

#if BAILEY_KNOWS_STANDARD_LIBRARY
#include "checked/associative.hpp"
#include "checked/hash_table.hpp"
#include "checked/optional.hpp"
#include "checked/string.hpp"
#include "checked/tree.hpp"
#include "checked/unique_ptr.hpp"
#include "checked/vector.hpp"
#endif

namespace bailey {

template <class T> using checked = typename detail::checked_type<T>::type;

// The standard twin of a checked type, and a checked copy of a value as that type.
template <class T> using unchecked = detail::plain_t<T>;
using detail::to_unchecked;

// What std::make_unique is to std::unique_ptr<T>.
template <class T, class... Args> checked<std::unique_ptr<T>> make_checked(Args &&...args) {
    return std::make_unique<checked<T>>(std::forward<Args>(args)...);
}

} // namespace bailey

#endif
#endif
