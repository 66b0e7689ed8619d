// A std::string with records for its pointer, length, capacity, characters and terminator.
#ifndef BAILEY_CHECKED_STRING_HPP
#define BAILEY_CHECKED_STRING_HPP

#include "array_iterator.hpp"
#include "scalar.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

namespace bailey::detail {

class string {
    using view = std::string_view;

public:
    using value_type = char;
    using traits_type = std::char_traits<char>;
    using size_type = std::size_t;
    using difference_type = std::ptrdiff_t;
    // Records go by the byte, so each character can stand as a checked scalar of its own.
    using reference = scalar<char> &;
    using const_reference = const scalar<char> &;
    using iterator = array_iterator<scalar<char>>;
    using const_iterator = array_iterator<const scalar<char>>;
    using reverse_iterator = std::reverse_iterator<iterator>;
    using const_reverse_iterator = std::reverse_iterator<const_iterator>;
    static constexpr size_type npos = std::string::npos;

    string() noexcept { define_object(); }
    string(const std::string &text) : text_(text) { define_from(0); }
    string(std::string &&text) noexcept : text_(std::move(text)) { define_from(0); }
    string(view text) : text_(text) { define_from(0); }
    string(const char *text) : text_(text) { define_from(0); }
    string(std::nullptr_t) = delete;
    string(const char *text, size_type count) : text_(text, count) { define_from(0); }
    string(size_type count, char character) : text_(count, character) { define_from(0); }
    string(std::initializer_list<char> characters) : text_(characters) { define_from(0); }
    template <class Input, when_iterator<Input> = 0> string(Input first, Input last) : text_(first, last) {
        define_from(0);
    }
    string(const string &other) : string(other.get()) {}
    string(string &&other) noexcept : text_(std::move(other.prepare_move())) {
        define_object();
        other.define_object();
    }
    ~string() {
        if (!is_short())
            bailey_data_forget(text_.data(), capacity() + 1);
        forget(text_);
    }

    string &operator=(const string &other) { return assign(other); }
    string &operator=(string &&other) noexcept {
        string(std::move(other)).swap(*this);
        return *this;
    }
    template <class Text, when<std::is_convertible_v<const Text &, view>> = 0> string &operator=(const Text &text) {
        return assign(text);
    }
    string &operator=(char character) { return assign(1, character); }
    string &operator=(std::initializer_list<char> characters) { return assign(characters.begin(), characters.size()); }

    // Each of these checks every character.
    const std::string &get() const noexcept {
        check(fields().head);
        check_from(0);
        if (!is_short())
            check(fields().capacity);
        return text_;
    }
    const char *c_str() const noexcept { return get().c_str(); }
    const char *data() const noexcept { return c_str(); }
    operator view() const noexcept { return get(); }
    operator std::string() const { return get(); }

    size_type size() const noexcept {
        check(fields().head);
        return text_.size();
    }
    size_type length() const noexcept { return size(); }
    size_type max_size() const noexcept { return text_.max_size(); }
    [[nodiscard]] bool empty() const noexcept { return size() == 0; }
    size_type capacity() const noexcept {
        if (!is_short())
            check(fields().capacity);
        return text_.capacity();
    }

    reference operator[](size_type index) noexcept { return element(index, size() + 1); }
    const_reference operator[](size_type index) const noexcept { return element(index, size() + 1); }
    reference at(size_type index) { return const_cast<reference>(std::as_const(*this).at(index)); }
    const_reference at(size_type index) const {
        check(fields().head);
        return reinterpret_cast<const_reference>(text_.at(index));
    }
    reference front() noexcept { return element(0, size()); }
    const_reference front() const noexcept { return element(0, size()); }
    reference back() noexcept { return element(size() - 1, size()); }
    const_reference back() const noexcept { return element(size() - 1, size()); }

    iterator begin() noexcept { return position(0); }
    iterator end() noexcept { return position(text_.size()); }
    const_iterator begin() const noexcept { return position(0); }
    const_iterator end() const noexcept { return position(text_.size()); }
    const_iterator cbegin() const noexcept { return begin(); }
    const_iterator cend() const noexcept { return end(); }
    reverse_iterator rbegin() noexcept { return reverse_iterator(end()); }
    reverse_iterator rend() noexcept { return reverse_iterator(begin()); }
    const_reverse_iterator rbegin() const noexcept { return const_reverse_iterator(end()); }
    const_reverse_iterator rend() const noexcept { return const_reverse_iterator(begin()); }
    const_reverse_iterator crbegin() const noexcept { return rbegin(); }
    const_reverse_iterator crend() const noexcept { return rend(); }

    void reserve(size_type count) {
        if (count > capacity())
            edit(0, npos, [&] { text_.reserve(count); });
    }
    void shrink_to_fit() {
        edit(0, npos, [&] { text_.shrink_to_fit(); });
    }
    void resize(size_type count, char character = '\0') {
        edit(count, count - std::min(count, size()), [&] { text_.resize(count, character); });
    }
    void clear() noexcept { erase(); }

    string &assign(view text) { return replace(0, npos, text); }
    string &assign(const char *text, size_type count) { return assign(view(text, count)); }
    string &assign(size_type count, char character) { return replace(0, npos, count, character); }
    template <class Input, when_iterator<Input> = 0> string &assign(Input first, Input last) {
        return assign(std::string(first, last));
    }

    void push_back(char character) {
        if (size() == capacity())
            return void(edit(npos, 1, [&] { text_.push_back(character); }));
        // The common case is worth the constant sizes.
        const char *end = text_.data() + text_.size();
        check(*end);
        text_.push_back(character);
        define(fields().head.size);
        bailey_data_define(end, 2);
    }
    string &append(view text) {
        return edit(npos, text.size(), [&] { text_.append(text); });
    }
    string &append(const char *text, size_type count) { return append(view(text, count)); }
    string &append(size_type count, char character) { return insert(size(), count, character); }
    template <class Input, when_iterator<Input> = 0> string &append(Input first, Input last) {
        return append(std::string(first, last));
    }
    string &operator+=(view text) { return append(text); }
    string &operator+=(char character) {
        push_back(character);
        return *this;
    }

    string &insert(size_type index, view text) { return replace(index, 0, text); }
    string &insert(size_type index, size_type count, char character) { return replace(index, 0, count, character); }
    iterator insert(const_iterator where, char character) {
        size_type index = where.index_below(size() + 1);
        return insert(index, 1, character).position(index);
    }

    string &replace(size_type index, size_type count, view text) {
        return edit(index, text.size(), [&] { text_.replace(index, count, text); });
    }
    string &replace(size_type index, size_type count, size_type copies, char character) {
        return edit(index, copies, [&] { text_.replace(index, count, copies, character); });
    }

    void pop_back() noexcept {
        check_exists(!empty());
        edit(text_.size() - 1, 0, [&] { text_.pop_back(); });
    }
    string &erase(size_type index = 0, size_type count = npos) {
        return edit(index, 0, [&] { text_.erase(index, count); });
    }
    iterator erase(const_iterator where) { return erase(where, where + 1); }
    iterator erase(const_iterator first, const_iterator last) {
        size_type stop = last.index_below(size() + 1);
        size_type start = first.index_below(stop + 1);
        return erase(start, stop - start).position(start);
    }

    void swap(string &other) noexcept {
        if (this == &other)
            return;
        prepare_move();
        other.prepare_move();
        text_.swap(other.text_);
        define_object();
        other.define_object();
    }
    friend void swap(string &a, string &b) noexcept { a.swap(b); }

    std::string substr(size_type index = 0, size_type count = npos) const { return std::string(part(index, count)); }
    size_type copy(char *out, size_type count, size_type index = 0) const {
        return part(index, count).copy(out, count);
    }
    int compare(view other) const noexcept { return view(*this).compare(other); }
    int compare(size_type index, size_type count, view other) const { return part(index, count).compare(other); }
    bool starts_with(view prefix) const noexcept { return part(0, prefix.size()) == prefix; }
    bool starts_with(char character) const noexcept { return starts_with(view(&character, 1)); }
    bool ends_with(view suffix) const noexcept {
        return suffix.size() <= size() && part(text_.size() - suffix.size(), npos) == suffix;
    }
    bool ends_with(char character) const noexcept { return ends_with(view(&character, 1)); }
    bool contains(view text) const noexcept { return find(text) != npos; }
    bool contains(char character) const noexcept { return find(character) != npos; }

    // A search runs first, within checked bounds. Then only what it passed over is checked, so that a loop of searches
    // stays linear.
#define BAILEY_SEARCH(name, checked_result, start, width)                                                              \
    size_type name(view text, size_type from = (start)) const noexcept {                                               \
        return checked_result(from, bounds().name(text, from), width);                                                 \
    }                                                                                                                  \
    size_type name(char character, size_type from = (start)) const noexcept { return name(view(&character, 1), from); }
    BAILEY_SEARCH(find, searched_forward, 0, text.size())
    BAILEY_SEARCH(find_first_of, searched_forward, 0, 1)
    BAILEY_SEARCH(find_first_not_of, searched_forward, 0, 1)
    BAILEY_SEARCH(rfind, searched_backward, npos, text.size())
    BAILEY_SEARCH(find_last_of, searched_backward, npos, 1)
    BAILEY_SEARCH(find_last_not_of, searched_backward, npos, 1)
#undef BAILEY_SEARCH

    template <class Traits>
    friend std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &stream, const string &text) {
        return stream << text.get();
    }
    template <class Traits>
    friend std::basic_istream<char, Traits> &operator>>(std::basic_istream<char, Traits> &stream, string &target) {
        std::string text = target;
        finally store([&] { target = string(std::move(text)); });
        return stream >> text;
    }
    template <class Traits>
    friend std::basic_istream<char, Traits> &getline(std::basic_istream<char, Traits> &stream, string &target,
                                                     char delimiter = '\n') {
        std::string text = target;
        finally store([&] { target = string(std::move(text)); });
        return std::getline(stream, text, delimiter);
    }

private:
    // libstdc++'s layout. A short string's characters start where a long one has its capacity.
    struct [[gnu::may_alias]] layout {
        struct {
            const char *characters;
            size_type size;
        } head;
        size_type capacity;
        size_type rest_of_buffer;
    };
    static_assert(sizeof(layout) == sizeof(std::string));

    const layout &fields() const noexcept { return reinterpret_cast<const layout &>(text_); }

    bool is_short() const noexcept {
        check(fields().head);
        return holds_characters();
    }
    bool holds_characters() const noexcept { return text_.data() == static_cast<const void *>(&fields().capacity); }

    view bounds() const noexcept { return {text_.data(), size()}; }

    view part(size_type index, size_type count) const {
        view result = bounds().substr(index, count);
        check_range(result.data(), result.size());
        return result;
    }

    size_type searched_forward(size_type from, size_type found, size_type width) const noexcept {
        if (from < text_.size())
            part(from, found == npos ? npos : found + width - from);
        return found;
    }

    size_type searched_backward(size_type from, size_type found, size_type width) const noexcept {
        size_type first = found == npos ? 0 : found;
        part(first, std::min(from, text_.size()) + width - first);
        return found;
    }

    iterator position(size_type index) const noexcept {
        size_type limit = capacity();
        return {reinterpret_cast<scalar<char> *>(const_cast<char *>(text_.data())), limit, index};
    }

    reference element(size_type index, size_type limit) const noexcept {
        check_index(index, limit);
        return reinterpret_cast<reference>(const_cast<char *>(text_.data())[index]);
    }

    void check_from(size_type index) const noexcept {
        const char *end = text_.data() + text_.size();
        check_range(text_.data() + index, text_.size() + 1 - index);
        // `text[text.size()] = 'x'` is in range, and leaves a record.
        if (keeps_records && *end != '\0')
            terminator_overwritten(0, static_cast<unsigned char>(*end));
    }

    void define_from(size_type index) noexcept {
        define(fields().head);
        if (!holds_characters())
            define(fields().capacity);
        define_range(text_.data() + index, text_.size() + 1 - index);
    }

    // A move leaves a long string's characters where they are, with their records.
    void define_object() noexcept {
        if (holds_characters())
            return define_from(0);
        define(fields().head);
        define(fields().capacity);
    }

    // Checks what a move or a swap will read, and drops its records.
    std::string &prepare_move() noexcept {
        if (is_short())
            check_from(0);
        else
            check(fields().capacity);
        forget(text_);
        return text_;
    }

    // Makes a change that leaves the characters before `index` alone, and adds at most `growth`.
    template <class Change> string &edit(size_type index, size_type growth, Change change) {
        size_type old_size = size();
        bool may_move = growth > capacity() - old_size;
        index = may_move ? 0 : std::min(index, old_size);
        check_from(index);
        if (may_move) {
            bailey_data_forget(text_.data(), old_size + 1);
            forget(text_);
        }
        finally record([&] {
            define_from(index);
            if (!may_move && text_.size() < old_size)
                bailey_data_forget(text_.data() + text_.size() + 1, old_size - text_.size());
        });
        change();
        return *this;
    }

    std::string text_;
};

template <class T>
inline constexpr bool is_text = std::is_convertible_v<const T &, std::string_view> || std::is_same_v<plain_t<T>, char>;

template <class L, class R, when<std::is_same_v<L, string> || std::is_same_v<R, string>> = 0,
          when<is_text<L> && is_text<R>> = 0>
std::string operator+(const L &left, const R &right) {
    std::string sum;
    sum += left;
    sum += right;
    return sum;
}

} // namespace bailey::detail

template <> struct std::hash<bailey::detail::string> : std::hash<std::string_view> {};

#endif
