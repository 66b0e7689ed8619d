// The iterator of vectors and strings. It knows the bounds of its block, which last as long as it is valid.
#ifndef BAILEY_CHECKED_ARRAY_ITERATOR_HPP
#define BAILEY_CHECKED_ARRAY_ITERATOR_HPP

#include "mapping.hpp"

namespace bailey::detail {

template <class Element> class array_iterator {
public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = std::remove_const_t<Element>;
    using difference_type = std::ptrdiff_t;
    using pointer = Element *;
    using reference = Element &;

    array_iterator() = default;
    array_iterator(Element *block, std::size_t capacity, std::size_t index) noexcept
        : block_(block), capacity_(capacity), index_(static_cast<difference_type>(index)) {}
    template <class Writable, when<std::is_same_v<const Writable, Element>> = 0>
    array_iterator(const array_iterator<Writable> &other) noexcept
        : block_(other.block_), capacity_(other.capacity_), index_(other.index_) {}

    reference operator*() const noexcept {
        check_index(static_cast<std::size_t>(index_), capacity_);
        return block_[index_];
    }
    pointer operator->() const noexcept { return std::addressof(**this); }
    reference operator[](difference_type offset) const noexcept { return *(*this + offset); }

    array_iterator &operator+=(difference_type offset) noexcept {
        index_ += offset;
        return *this;
    }
    array_iterator &operator-=(difference_type offset) noexcept { return *this += -offset; }
    array_iterator &operator++() noexcept { return *this += 1; }
    array_iterator &operator--() noexcept { return *this -= 1; }
    array_iterator operator++(int) noexcept { return std::exchange(*this, *this + 1); }
    array_iterator operator--(int) noexcept { return std::exchange(*this, *this - 1); }

    friend array_iterator operator+(array_iterator at, difference_type offset) noexcept { return at += offset; }
    friend array_iterator operator+(difference_type offset, array_iterator at) noexcept { return at += offset; }
    friend array_iterator operator-(array_iterator at, difference_type offset) noexcept { return at -= offset; }
    friend difference_type operator-(array_iterator a, array_iterator b) noexcept { return a.index_ - b.index_; }

    friend bool operator==(array_iterator a, array_iterator b) noexcept { return a.index_ == b.index_; }
    friend bool operator!=(array_iterator a, array_iterator b) noexcept { return a.index_ != b.index_; }
    friend bool operator<(array_iterator a, array_iterator b) noexcept { return a.index_ < b.index_; }
    friend bool operator>(array_iterator a, array_iterator b) noexcept { return a.index_ > b.index_; }
    friend bool operator<=(array_iterator a, array_iterator b) noexcept { return a.index_ <= b.index_; }
    friend bool operator>=(array_iterator a, array_iterator b) noexcept { return a.index_ >= b.index_; }

    // The index, which must be below `limit`, of a position that a container is given back.
    std::size_t index_below(std::size_t limit) const noexcept {
        check_index(static_cast<std::size_t>(index_), limit);
        return static_cast<std::size_t>(index_);
    }

private:
    template <class> friend class array_iterator;

    Element *block_ = nullptr;
    std::size_t capacity_ = 0;
    difference_type index_ = 0;
};

} // namespace bailey::detail

#endif
