// The interface that the eight maps and sets share, on top of a tree or a hash_table.
#ifndef BAILEY_CHECKED_ASSOCIATIVE_HPP
#define BAILEY_CHECKED_ASSOCIATIVE_HPP

#include "keys.hpp"

#include <initializer_list>

namespace bailey::detail {

template <class Table> class associative : public Table {
    using twin = typename Table::unchecked_type;
    using probe = probe_t<typename Table::key_type>;
    using loose_element = typename Table::loose_element;
    template <class Element> using when_element = when<std::is_constructible_v<loose_element, Element>>;

public:
    using typename Table::const_iterator;
    using typename Table::iterator;
    using typename Table::key_type;
    using typename Table::value_type;
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;
    using reference = value_type &;
    using const_reference = const value_type &;

    using Table::Table;
    associative() = default;
    // The settings are the table's: a comparator, or a bucket count, a hasher and an equality.
    template <class Input, class... Settings, when_iterator<Input> = 0>
    associative(Input first, Input last, const Settings &...settings) : Table(settings...) {
        insert(first, last);
    }
    associative(std::initializer_list<value_type> values) { insert(values); }
    template <class Setting, class... More>
    associative(std::initializer_list<value_type> values, const Setting &setting, const More &...more)
        : Table(setting, more...) {
        insert(values);
    }
    associative(const twin &other) : Table(typename Table::like(), other) { insert(other.begin(), other.end()); }
    associative(twin &&other) : Table(typename Table::like(), other) {
        insert(std::make_move_iterator(other.begin()), std::make_move_iterator(other.end()));
        other.clear();
    }
    associative(const associative &) = default;
    associative(associative &&) noexcept = default;

    associative &operator=(const associative &other) {
        associative(other).swap(*this);
        return *this;
    }
    associative &operator=(associative &&other) noexcept {
        associative(std::move(other)).swap(*this);
        return *this;
    }
    associative &operator=(std::initializer_list<value_type> values) {
        this->clear();
        insert(values);
        return *this;
    }

    operator twin() const & {
        twin result = this->empty_twin();
        for (const auto &element : *this)
            result.emplace_hint(result.end(), to_unchecked(element));
        return result;
    }
    operator twin() && {
        twin result = this->empty_twin();
        for (auto &element : *this)
            result.emplace_hint(result.end(), to_unchecked(std::move(element)));
        this->clear();
        return result;
    }

    [[nodiscard]] bool empty() const noexcept { return this->size() == 0; }

    iterator begin() noexcept { return this->first(); }
    iterator end() noexcept { return this->past_last(); }
    const_iterator begin() const noexcept { return this->first(); }
    const_iterator end() const noexcept { return this->past_last(); }
    const_iterator cbegin() const noexcept { return begin(); }
    const_iterator cend() const noexcept { return end(); }

    iterator find(const probe &key) { return position_of(key); }
    const_iterator find(const probe &key) const { return position_of(key); }
    bool contains(const probe &key) const { return this->search(key).found; }
    std::pair<iterator, iterator> equal_range(const probe &key) { return this->range_of(key); }
    std::pair<const_iterator, const_iterator> equal_range(const probe &key) const { return this->range_of(key); }
    size_type count(const probe &key) const {
        if constexpr (Table::has_unique_keys)
            return contains(key);
        auto range = equal_range(key);
        return static_cast<size_type>(std::distance(range.first, range.second));
    }

    template <class... Args> auto emplace(Args &&...args) {
        loose_element element(std::forward<Args>(args)...);
        auto result = add(this->place_for(loose_key(element)), std::move(element));
        if constexpr (Table::has_unique_keys)
            return result;
        else
            return result.first;
    }
    template <class... Args> iterator emplace_hint(const_iterator hint, Args &&...args) {
        loose_element element(std::forward<Args>(args)...);
        return add(this->place_for(loose_key(element), hint), std::move(element)).first;
    }

    auto insert(loose_element &&element) { return emplace(std::move(element)); }
    template <class Element, when_element<Element> = 0> auto insert(Element &&element) {
        return emplace(std::forward<Element>(element));
    }
    iterator insert(const_iterator hint, loose_element element) { return emplace_hint(hint, std::move(element)); }
    template <class Input, when_iterator<Input> = 0, when_element<decltype(*std::declval<Input>())> = 0>
    void insert(Input first, Input last) {
        for (; first != last; ++first)
            emplace_hint(end(), *first);
    }
    void insert(std::initializer_list<value_type> values) { insert(values.begin(), values.end()); }

    iterator erase(const_iterator where) { return this->erase_at(where); }
    iterator erase(const_iterator first, const_iterator last) {
        while (first != last)
            first = this->erase_at(first);
        return iterator(last.position());
    }
    size_type erase(const probe &key) {
        size_type old_size = this->size();
        if constexpr (Table::has_unique_keys) {
            if (auto where = this->search(key); where.found)
                erase(where.at);
        } else {
            auto range = equal_range(key);
            erase(range.first, range.second);
        }
        return old_size - this->size();
    }

    void swap(associative &other) noexcept { Table::swap(other); }
    friend void swap(associative &a, associative &b) noexcept { a.swap(b); }

    // For map and unordered_map.

    auto &at(const probe &key) { return existing(key)->second; }
    const auto &at(const probe &key) const { return existing(key)->second; }
    auto &operator[](const probe &key) { return try_emplace(key).first->second; }
    auto &operator[](probe &&key) { return try_emplace(std::move(key)).first->second; }

    template <class... Args> std::pair<iterator, bool> try_emplace(const probe &key, Args &&...args) {
        return add_mapped(key, std::forward<Args>(args)...);
    }
    template <class... Args> std::pair<iterator, bool> try_emplace(probe &&key, Args &&...args) {
        return add_mapped(std::move(key), std::forward<Args>(args)...);
    }

    template <class Value> std::pair<iterator, bool> insert_or_assign(key_type key, Value &&value) {
        auto result = add_mapped(std::move(key), std::forward<Value>(value));
        if (!result.second)
            result.first->second = std::forward<Value>(value); // NOLINT(bugprone-use-after-move): it was not taken
        return result;
    }

private:
    static const key_type &loose_key(const loose_element &element) noexcept {
        if constexpr (Table::is_map)
            return element.first;
        else
            return element;
    }

    iterator position_of(const probe &key) const {
        auto where = this->search(key);
        return where.found ? where.at : this->past_last();
    }

    iterator existing(const probe &key) const {
        static_assert(Table::is_map && Table::has_unique_keys, "only map and unordered_map have at()");
        auto where = this->search(key);
        if (!where.found)
            std::__throw_out_of_range("bailey::checked: at() did not find the key");
        return where.at;
    }

    template <class... Args> std::pair<iterator, bool> add(typename Table::place where, Args &&...args) {
        if (Table::has_unique_keys && where.found)
            return {where.at, false};
        return {this->insert_at(where, std::forward<Args>(args)...), true};
    }

    template <class Key, class... Args> std::pair<iterator, bool> add_mapped(Key &&key, Args &&...args) {
        static_assert(Table::is_map && Table::has_unique_keys,
                      "only map and unordered_map have operator[], try_emplace() and insert_or_assign()");
        auto where = this->search(key);
        return add(where, std::piecewise_construct, std::forward_as_tuple(std::forward<Key>(key)),
                   std::forward_as_tuple(std::forward<Args>(args)...));
    }
};

} // namespace bailey::detail

#endif
