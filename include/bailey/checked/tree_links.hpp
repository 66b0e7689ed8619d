// Records for the links and colours of libstdc++'s red-black tree. The library changes them; this file only reads.
#ifndef BAILEY_CHECKED_TREE_LINKS_HPP
#define BAILEY_CHECKED_TREE_LINKS_HPP

#include "mapping.hpp"

namespace bailey::detail::tree_links {

// The header is a red node too. Its parent is the root, and its children are the first and last nodes.
using node = std::_Rb_tree_node_base;

inline node *parent(const node *at) noexcept {
    return load(at->_M_parent);
}

inline node *child(const node *at, bool right) noexcept {
    return load(right ? at->_M_right : at->_M_left);
}

inline bool is_red(const node *at) noexcept {
    return at && load(at->_M_color) == std::_S_red;
}

inline bool is_header(const node *at) noexcept {
    return is_red(at) && (!parent(at) || parent(at->_M_parent) == at);
}

inline void check_node(const node *at) noexcept {
    check(at->_M_color);
    bailey_data_check(&at->_M_parent, 3 * sizeof(void *));
}

inline void define_node(const node *at) noexcept {
    define(at->_M_color);
    bailey_data_define(&at->_M_parent, 3 * sizeof(void *));
}

inline node *furthest(node *at, bool right) noexcept {
    while (node *next = child(at, right))
        at = next;
    return at;
}

// The next node in order, or the previous. It checks every link that the library's own step would read.
inline node *step(node *at, bool forward) noexcept {
    if (!forward && is_header(at))
        return child(at, true);
    if (node *below = child(at, forward))
        return furthest(below, !forward);
    node *above = parent(at);
    while (at == child(above, forward)) {
        at = above;
        above = parent(at);
    }
    // If the root is the last node, the climb passes through the header and comes back to the root.
    return forward && child(at, true) == above ? at : above;
}

template <void Visit(const node *) noexcept> void visit_subtree(const node *at) noexcept {
    for (; at; at = at->_M_left) {
        Visit(at);
        visit_subtree<Visit>(at->_M_right);
    }
}

// The nodes that one insertion or erasure can read or write, found by following the colours as the rebalancing will.
// Each is checked as it is added, so defining them all afterwards vouches for nothing but the library's work.
class affected_nodes {
public:
    explicit affected_nodes(const node *header) noexcept : header_(header) {}

    void add_for_insertion_under(const node *at) noexcept {
        if (!keeps_records || at == header_)
            return;
        add_subtree(at, 2);
        // The root is always painted black, which would wipe out the evidence of damage.
        check(header_->_M_parent->_M_color);
        // A red parent with a red sibling passes the conflict two levels up. Otherwise rotations end it.
        while (at != header_ && is_red(at)) {
            const node *above = at->_M_parent;
            add_subtree(above, 2);
            bool passes_up = is_red(above->_M_left) && is_red(above->_M_right);
            at = above->_M_parent;
            if (!passes_up)
                return add(at);
            if (at != header_)
                add_subtree(at, 2);
        }
    }

    void add_for_erasure_of(node *erased) noexcept {
        if (!keeps_records)
            return;
        erased_ = erased;
        add_subtree(erased, 2);
        add(erased->_M_parent);
        // A node with two children is replaced by its successor, and it is the successor's place that empties.
        const node *at = erased->_M_left && erased->_M_right ? furthest(erased->_M_right, false) : erased;
        add_subtree(at, 2);
        add(at->_M_parent);
        if (at->_M_left || at->_M_right)
            return;
        // A black sibling with black children passes the shortage one level up. Otherwise rotations end it.
        for (; !is_red(at) && at->_M_parent != header_; at = at->_M_parent) {
            const node *above = at->_M_parent;
            add(above);
            bool on_right = above->_M_right == at;
            const node *sibling = child(above, !on_right);
            add(sibling);
            if (is_red(sibling) || is_red(sibling->_M_left) || is_red(sibling->_M_right)) {
                add_subtree(is_red(sibling) ? child(sibling, on_right) : sibling, 3);
                return add(above->_M_parent);
            }
        }
    }

    void define_all() const noexcept {
        for (std::size_t index = 0; index < count_; index++)
            define_node(nodes_[index]);
    }

private:
    void add(const node *at) noexcept {
        check_node(at);
        if (at != erased_)
            nodes_[count_++] = at;
    }

    void add_subtree(const node *at, int levels) noexcept {
        if (!at)
            return;
        add(at);
        if (levels > 1) {
            add_subtree(at->_M_left, levels - 1);
            add_subtree(at->_M_right, levels - 1);
        }
    }

    // A 47-bit address space holds fewer than 2^42 nodes, and so a tree of at most 84 levels.
    static constexpr std::size_t most_levels = 84;

    const node *header_;
    const node *erased_ = nullptr;
    std::size_t count_ = 0;
    const node *nodes_[3 * most_levels + 32];
};

template <class Element> class iterator {
public:
    using iterator_category = std::bidirectional_iterator_tag;
    using value_type = std::remove_const_t<Element>;
    using difference_type = std::ptrdiff_t;
    using pointer = Element *;
    using reference = Element &;

    iterator() = default;
    explicit iterator(node *at) noexcept : at_(at) {}
    template <class Writable, when<std::is_same_v<const Writable, Element>> = 0>
    iterator(const iterator<Writable> &other) noexcept : at_(other.position()) {}

    reference operator*() const noexcept {
        check_exists(!keeps_records || !is_header(at_));
        return *std::_Rb_tree_iterator<value_type>(at_);
    }
    pointer operator->() const noexcept { return std::addressof(**this); }

    iterator &operator++() noexcept { return *this = iterator(step(at_, true)); }
    iterator &operator--() noexcept { return *this = iterator(step(at_, false)); }
    iterator operator++(int) noexcept { return std::exchange(*this, iterator(step(at_, true))); }
    iterator operator--(int) noexcept { return std::exchange(*this, iterator(step(at_, false))); }

    friend bool operator==(iterator a, iterator b) noexcept { return a.at_ == b.at_; }
    friend bool operator!=(iterator a, iterator b) noexcept { return a.at_ != b.at_; }

    node *position() const noexcept { return at_; }

private:
    node *at_ = nullptr;
};

} // namespace bailey::detail::tree_links

#endif
