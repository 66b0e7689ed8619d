// Records for the buckets, links and hash codes of libstdc++'s hash table. The library changes them; this file only
// reads.
#ifndef BAILEY_CHECKED_HASH_LINKS_HPP
#define BAILEY_CHECKED_HASH_LINKS_HPP

#include "mapping.hpp"

namespace bailey::detail::hash_links {

// All nodes form one list. A bucket points to the link before its first node.
using link = std::__detail::_Hash_node_base;
template <class Element> using node = std::__detail::_Hash_node<Element, true>;

// The private fields with which a std::unordered_map ends.
struct [[gnu::may_alias]] header {
    link **buckets;
    std::size_t bucket_count;
    link before_first;
    std::size_t size;
    float max_load_factor;
    std::size_t next_resize;
    link *only_bucket;
};

inline void check_header(const header &table) noexcept {
    bailey_data_check(&table, offsetof(header, max_load_factor) + sizeof(float));
    bailey_data_check(&table.next_resize, sizeof(header) - offsetof(header, next_resize));
}

inline void define_header(const header &table) noexcept {
    bailey_data_define(&table, offsetof(header, max_load_factor) + sizeof(float));
    bailey_data_define(&table.next_resize, sizeof(header) - offsetof(header, next_resize));
}

template <class Element> node<Element> *after(const link *at) noexcept {
    return static_cast<node<Element> *>(load(at->_M_nxt));
}

template <class Element> class iterator {
public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = std::remove_const_t<Element>;
    using difference_type = std::ptrdiff_t;
    using pointer = Element *;
    using reference = Element &;

    iterator() = default;
    explicit iterator(node<value_type> *at) noexcept : at_(at) {}
    template <class Writable, when<std::is_same_v<const Writable, Element>> = 0>
    iterator(const iterator<Writable> &other) noexcept : at_(other.position()) {}

    reference operator*() const noexcept {
        check_exists(at_ != nullptr);
        return at_->_M_v();
    }
    pointer operator->() const noexcept { return std::addressof(**this); }

    iterator &operator++() noexcept { return *this = iterator(after<value_type>(at_)); }
    iterator operator++(int) noexcept { return std::exchange(*this, iterator(after<value_type>(at_))); }

    friend bool operator==(iterator a, iterator b) noexcept { return a.at_ == b.at_; }
    friend bool operator!=(iterator a, iterator b) noexcept { return a.at_ != b.at_; }

    node<value_type> *position() const noexcept { return at_; }

private:
    node<value_type> *at_ = nullptr;
};

} // namespace bailey::detail::hash_links

#endif
