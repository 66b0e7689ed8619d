// A std::vector of checked elements. They look after their own records, so only its three pointers are left.
#ifndef BAILEY_CHECKED_VECTOR_HPP
#define BAILEY_CHECKED_VECTOR_HPP

#include "array_iterator.hpp"

#include <initializer_list>

namespace bailey::detail {

template <class Element> class vector {
    using items = std::vector<Element, allocator<Element>>;
    using twin = plain_t<vector>;
    static_assert(sizeof(items) == 3 * sizeof(void *));

public:
    using value_type = Element;
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;
    using reference = Element &;
    using const_reference = const Element &;
    using iterator = array_iterator<Element>;
    using const_iterator = array_iterator<const Element>;
    using reverse_iterator = std::reverse_iterator<iterator>;
    using const_reverse_iterator = std::reverse_iterator<const_iterator>;

    vector() noexcept { define(items_); }
    explicit vector(size_type count) : items_(count) { define(items_); }
    vector(size_type count, const Element &value) : items_(count, value) { define(items_); }
    template <class Input, when_iterator<Input> = 0> vector(Input first, Input last) : items_(first, last) {
        define(items_);
    }
    vector(std::initializer_list<Element> values) : vector(values.begin(), values.end()) {}
    vector(const twin &other) : vector(other.begin(), other.end()) {}
    vector(twin &&other) : vector() {
        reserve(other.size());
        for (auto &&value : other)
            emplace_back(static_cast<typename twin::value_type &&>(value));
        other.clear();
    }
    vector(const vector &other) : items_(other.read()) { define(items_); }
    vector(vector &&other) noexcept : vector() { swap(other); }
    ~vector() {
        check(items_);
        forget(items_);
    }

    vector &operator=(const vector &other) {
        auto editing = edit();
        items_ = other.read();
        return *this;
    }
    vector &operator=(vector &&other) noexcept {
        vector(std::move(other)).swap(*this);
        return *this;
    }
    vector &operator=(std::initializer_list<Element> values) {
        assign(values);
        return *this;
    }

    operator twin() const & { return twin(read().begin(), items_.end()); }
    operator twin() && {
        twin result(std::make_move_iterator(begin()), std::make_move_iterator(end()));
        clear();
        return result;
    }

    size_type size() const noexcept { return read().size(); }
    size_type capacity() const noexcept { return read().capacity(); }
    size_type max_size() const noexcept { return items_.max_size(); }
    [[nodiscard]] bool empty() const noexcept { return read().empty(); }

    reference operator[](size_type index) noexcept { return const_cast<reference>(std::as_const(*this)[index]); }
    const_reference operator[](size_type index) const noexcept {
        check_index(index, size());
        return items_[index];
    }
    reference at(size_type index) { return const_cast<reference>(read().at(index)); }
    const_reference at(size_type index) const { return read().at(index); }
    reference front() noexcept { return (*this)[0]; }
    const_reference front() const noexcept { return (*this)[0]; }
    reference back() noexcept { return (*this)[items_.size() - 1]; }
    const_reference back() const noexcept { return (*this)[items_.size() - 1]; }
    // Never writable: a bare pointer has no bounds.
    const Element *data() const noexcept { return read().data(); }

    iterator begin() noexcept { return position(0); }
    iterator end() noexcept { return position(items_.size()); }
    const_iterator begin() const noexcept { return position(0); }
    const_iterator end() const noexcept { return position(items_.size()); }
    const_iterator cbegin() const noexcept { return begin(); }
    const_iterator cend() const noexcept { return end(); }
    reverse_iterator rbegin() noexcept { return reverse_iterator(end()); }
    reverse_iterator rend() noexcept { return reverse_iterator(begin()); }
    const_reverse_iterator rbegin() const noexcept { return const_reverse_iterator(end()); }
    const_reverse_iterator rend() const noexcept { return const_reverse_iterator(begin()); }
    const_reverse_iterator crbegin() const noexcept { return rbegin(); }
    const_reverse_iterator crend() const noexcept { return rend(); }

    void reserve(size_type count) {
        auto editing = edit();
        items_.reserve(count);
    }
    void shrink_to_fit() {
        auto editing = edit();
        items_.shrink_to_fit();
    }
    void resize(size_type count) {
        auto editing = edit();
        items_.resize(count);
    }
    void resize(size_type count, const Element &value) {
        auto editing = edit();
        items_.resize(count, value);
    }
    void clear() noexcept {
        auto editing = edit();
        items_.clear();
    }

    void assign(size_type count, const Element &value) {
        auto editing = edit();
        items_.assign(count, value);
    }
    template <class Input, when_iterator<Input> = 0> void assign(Input first, Input last) {
        auto editing = edit();
        items_.assign(first, last);
    }
    void assign(std::initializer_list<Element> values) { assign(values.begin(), values.end()); }

    template <class... Args> reference emplace_back(Args &&...args) {
        auto editing = edit();
        return items_.emplace_back(std::forward<Args>(args)...);
    }
    void push_back(const Element &value) { emplace_back(value); }
    void push_back(Element &&value) { emplace_back(std::move(value)); }
    void pop_back() noexcept {
        check_exists(!empty());
        auto editing = edit();
        items_.pop_back();
    }

    template <class... Args> iterator emplace(const_iterator where, Args &&...args) {
        return edit_at(where, [&](auto at) { items_.emplace(at, std::forward<Args>(args)...); });
    }
    iterator insert(const_iterator where, const Element &value) { return emplace(where, value); }
    iterator insert(const_iterator where, Element &&value) { return emplace(where, std::move(value)); }
    iterator insert(const_iterator where, size_type count, const Element &value) {
        return edit_at(where, [&](auto at) { items_.insert(at, count, value); });
    }
    template <class Input, when_iterator<Input> = 0> iterator insert(const_iterator where, Input first, Input last) {
        return edit_at(where, [&](auto at) { items_.insert(at, first, last); });
    }
    iterator insert(const_iterator where, std::initializer_list<Element> values) {
        return insert(where, values.begin(), values.end());
    }

    iterator erase(const_iterator where) { return erase(where, where + 1); }
    iterator erase(const_iterator first, const_iterator last) {
        first.index_below(last.index_below(size() + 1) + 1);
        return edit_at(first, [&](auto at) { items_.erase(at, at + (last - first)); });
    }

    void swap(vector &other) noexcept {
        check(items_);
        check(other.items_);
        items_.swap(other.items_);
        define(items_);
        define(other.items_);
    }
    friend void swap(vector &a, vector &b) noexcept { a.swap(b); }

private:
    const items &read() const noexcept {
        check(items_);
        return items_;
    }

    iterator position(size_type index) const noexcept {
        auto *block = const_cast<Element *>(read().data());
        return {block, items_.capacity(), index};
    }

    // Checks the pointers now, and defines them when the result dies.
    auto edit() noexcept {
        check(items_);
        return finally([this, block = items_.data(), old_size = items_.size()] {
            define(items_);
            if (items_.data() == block && items_.size() < old_size)
                bailey_data_forget(block + items_.size(), (old_size - items_.size()) * sizeof(Element));
        });
    }

    template <class Change> iterator edit_at(const_iterator where, Change change) {
        auto editing = edit();
        size_type index = where.index_below(items_.size() + 1);
        change(items_.cbegin() + static_cast<difference_type>(index));
        return {items_.data(), items_.capacity(), index};
    }

    items items_;
};

} // namespace bailey::detail

#endif
