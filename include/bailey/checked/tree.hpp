// A std::map, set, multimap or multiset of checked elements. Searches follow checked links; the library makes the
// changes. associative.hpp adds the rest of the interface.
#ifndef BAILEY_CHECKED_TREE_HPP
#define BAILEY_CHECKED_TREE_HPP

#include "keys.hpp"
#include "tree_links.hpp"

namespace bailey::detail {

template <class K, class V, class C, class Keys, template <class> class A> struct standard_tree;
template <class K, class C, template <class> class A>
struct standard_tree<K, void, C, unique_keys, A> : maps_to<std::set<K, C, A<K>>> {};
template <class K, class C, template <class> class A>
struct standard_tree<K, void, C, repeated_keys, A> : maps_to<std::multiset<K, C, A<K>>> {};
template <class K, class V, class C, template <class> class A>
struct standard_tree<K, V, C, unique_keys, A> : maps_to<std::map<K, V, C, A<std::pair<const K, V>>>> {};
template <class K, class V, class C, template <class> class A>
struct standard_tree<K, V, C, repeated_keys, A> : maps_to<std::multimap<K, V, C, A<std::pair<const K, V>>>> {};

template <class Key, class Mapped, class Compare, class Keys> class tree : public elements<Key, Mapped> {
    using node = tree_links::node;
    using order = key_relation<Key, Compare>;
    using items = typename standard_tree<Key, Mapped, order, Keys, allocator>::type;

public:
    using unchecked_type = typename standard_tree<plain_t<Key>, plain_t<Mapped>, Compare, Keys, std::allocator>::type;
    using key_compare = Compare;
    using iterator = tree_links::iterator<typename tree::exposed_element>;
    using const_iterator = tree_links::iterator<const typename tree::value_type>;
    using reverse_iterator = std::reverse_iterator<iterator>;
    using const_reverse_iterator = std::reverse_iterator<const_iterator>;

    tree() : tree(Compare()) {}
    explicit tree(const Compare &compare) : items_(order(compare)) { define_header(); }
    tree(const tree &other) : items_(other.checked_throughout()) {
        define_header();
        tree_links::visit_subtree<tree_links::define_node>(header()->_M_parent);
    }
    tree(tree &&other) noexcept : tree(other.key_comp()) { swap(other); }
    ~tree() {
        checked_throughout();
        bailey_data_forget(header(), sizeof(std::_Rb_tree_header));
    }

    Compare key_comp() const { return items_.key_comp().original(); }
    std::size_t size() const noexcept { return load(count()); }
    std::size_t max_size() const noexcept { return items_.max_size(); }

    iterator lower_bound(const probe_t<Key> &key) { return iterator(bound<false>(key)); }
    iterator upper_bound(const probe_t<Key> &key) { return iterator(bound<true>(key)); }
    const_iterator lower_bound(const probe_t<Key> &key) const { return const_iterator(bound<false>(key)); }
    const_iterator upper_bound(const probe_t<Key> &key) const { return const_iterator(bound<true>(key)); }

    reverse_iterator rbegin() noexcept { return reverse_iterator(past_last()); }
    reverse_iterator rend() noexcept { return reverse_iterator(first()); }
    const_reverse_iterator rbegin() const noexcept { return const_reverse_iterator(past_last()); }
    const_reverse_iterator rend() const noexcept { return const_reverse_iterator(first()); }
    const_reverse_iterator crbegin() const noexcept { return rbegin(); }
    const_reverse_iterator crend() const noexcept { return rend(); }

    void clear() noexcept {
        checked_throughout();
        items_.clear();
        define_header();
    }

protected:
    static constexpr bool has_unique_keys = std::is_same_v<Keys, unique_keys>;

    // A new element goes just before `at`. If `found`, that one has an equivalent key.
    struct place {
        iterator at;
        bool found;
    };

    struct like {};
    tree(like, const unchecked_type &other) : tree(other.key_comp()) {}
    unchecked_type empty_twin() const { return unchecked_type(key_comp()); }

    iterator first() const noexcept { return iterator(tree_links::child(header(), false)); }
    iterator past_last() const noexcept { return iterator(header()); }

    template <class Probe> place search(const Probe &key) const {
        node *at = bound<false>(key);
        return {iterator(at), at != header() && !items_.key_comp()(key, key_at(at))};
    }

    std::pair<iterator, iterator> range_of(const probe_t<Key> &key) const {
        return {iterator(bound<false>(key)), iterator(bound<true>(key))};
    }

    place place_for(const Key &key) const {
        return has_unique_keys ? search(key) : place{iterator(bound<true>(key)), false};
    }

    // As close before the hint as the order allows.
    place place_for(const Key &key, const_iterator hint) const {
        order less = items_.key_comp();
        node *at = hint.position();
        if (at != header() && (has_unique_keys ? !less(key, key_at(at)) : less(key_at(at), key)))
            return search(key);
        if (hint != first()) {
            const Key &before = key_at(tree_links::step(at, false));
            if (has_unique_keys ? !less(before, key) : less(key, before))
                return place_for(key);
        }
        return {iterator(at), false};
    }

    template <class... Args> iterator insert_at(place where, Args &&...args) {
        check_header();
        node *next = where.at.position();
        node *previous = where.at == first() ? header() : tree_links::step(next, false);
        tree_links::affected_nodes affected(header());
        affected.add_for_insertion_under(next == header() || tree_links::child(next, false) ? previous : next);
        // With an exact hint the library looks only at those two neighbours. If it throws, it has changed no link.
        auto result = items_.emplace_hint(typename items::const_iterator(next), std::forward<Args>(args)...);
        node *added = const_cast<node *>(result._M_node);
        tree_links::define_node(added);
        affected.define_all();
        define_header();
        return iterator(added);
    }

    iterator erase_at(const_iterator where) noexcept {
        check_header();
        node *erased = where.position();
        check_exists(erased != header());
        node *next = tree_links::step(erased, true);
        tree_links::affected_nodes affected(header());
        affected.add_for_erasure_of(erased);
        items_.erase(typename items::const_iterator(erased));
        affected.define_all();
        define_header();
        return iterator(next);
    }

    void swap(tree &other) noexcept {
        check_anchor();
        other.check_anchor();
        items_.swap(other.items_);
        define_anchor();
        other.define_anchor();
    }

private:
    node *header() const noexcept { return const_cast<node *>(items_.end()._M_node); }
    const std::size_t &count() const noexcept {
        return reinterpret_cast<const std::_Rb_tree_header *>(header())->_M_node_count;
    }

    static const Key &key_at(const node *at) noexcept { return tree::key_of(*typename items::const_iterator(at)); }

    template <bool Upper, class Probe> node *bound(const Probe &key) const {
        order less = items_.key_comp();
        const auto &wanted = order::prepare(key);
        node *result = header();
        for (node *at = tree_links::parent(result); at;) {
            const auto &here = order::prepare(key_at(at));
            bool go_right = Upper ? !less.holds(wanted, here) : less.holds(here, wanted);
            result = go_right ? result : at;
            at = tree_links::child(at, go_right);
        }
        return result;
    }

    void check_header() const noexcept {
        tree_links::check_node(header());
        check(count());
    }

    void define_header() noexcept {
        tree_links::define_node(header());
        define(count());
    }

    // The header, and the root's link back to it.
    void check_anchor() const noexcept {
        check_header();
        if (const node *root = header()->_M_parent)
            check(root->_M_parent);
    }

    void define_anchor() noexcept {
        define_header();
        if (const node *root = header()->_M_parent)
            define(root->_M_parent);
    }

    const items &checked_throughout() const noexcept {
        check_header();
        tree_links::visit_subtree<tree_links::check_node>(header()->_M_parent);
        return items_;
    }

    items items_;
};

} // namespace bailey::detail

#endif
