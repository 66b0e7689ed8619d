// A std::unordered_map, set, multimap or multiset of checked elements. Searches follow checked links; the library
// makes the changes. associative.hpp adds the rest of the interface.
#ifndef BAILEY_CHECKED_HASH_TABLE_HPP
#define BAILEY_CHECKED_HASH_TABLE_HPP

#include "hash_links.hpp"
#include "keys.hpp"

namespace bailey::detail {

template <class K, class V, class H, class E, class Keys, template <class> class A> struct standard_hash_table;
template <class K, class H, class E, template <class> class A>
struct standard_hash_table<K, void, H, E, unique_keys, A> : maps_to<std::unordered_set<K, H, E, A<K>>> {};
template <class K, class H, class E, template <class> class A>
struct standard_hash_table<K, void, H, E, repeated_keys, A> : maps_to<std::unordered_multiset<K, H, E, A<K>>> {};
template <class K, class V, class H, class E, template <class> class A>
struct standard_hash_table<K, V, H, E, unique_keys, A>
    : maps_to<std::unordered_map<K, V, H, E, A<std::pair<const K, V>>>> {};
template <class K, class V, class H, class E, template <class> class A>
struct standard_hash_table<K, V, H, E, repeated_keys, A>
    : maps_to<std::unordered_multimap<K, V, H, E, A<std::pair<const K, V>>>> {};

template <class Key, class Mapped, class Hash, class Equal, class Keys>
class hash_table : public elements<Key, Mapped> {
    using entry = typename elements<Key, Mapped>::value_type;
    using link = hash_links::link;
    using node = hash_links::node<entry>;
    using equality = key_relation<Key, Equal>;
    using items = typename standard_hash_table<Key, Mapped, key_hash<Hash>, equality, Keys, allocator>::type;

    static_assert(sizeof(std::unordered_set<int>) == sizeof(hash_links::header) &&
                      std::is_same_v<decltype(std::declval<items &>().begin()._M_cur), node *>,
                  "bailey::checked<T> does not know the hash table of this version of libstdc++");
    static_assert(alignof(items) == alignof(hash_links::header),
                  "bailey::checked<T> does not support an over-aligned hasher or equality");

public:
    using unchecked_type =
        typename standard_hash_table<plain_t<Key>, plain_t<Mapped>, Hash, Equal, Keys, std::allocator>::type;
    using hasher = Hash;
    using key_equal = Equal;
    using iterator = hash_links::iterator<typename hash_table::exposed_element>;
    using const_iterator = hash_links::iterator<const entry>;

    hash_table() : hash_table(0) {}
    explicit hash_table(std::size_t buckets, const Hash &hash = Hash(), const Equal &equal = Equal())
        : items_(buckets, key_hash<Hash>(hash), equality(equal)) {
        define_throughout();
    }
    hash_table(const hash_table &other) : items_(other.checked_throughout()) { define_throughout(); }
    hash_table(hash_table &&other) noexcept : items_(std::move(other.check_anchor())) {
        define_anchor();
        other.define_anchor();
    }
    ~hash_table() {
        checked_throughout();
        forget(header());
    }

    Hash hash_function() const { return items_.hash_function().original(); }
    Equal key_eq() const { return items_.key_eq().original(); }
    std::size_t size() const noexcept { return load(header().size); }
    std::size_t max_size() const noexcept { return items_.max_size(); }
    std::size_t bucket_count() const noexcept { return load(header().bucket_count); }
    float load_factor() const noexcept { return static_cast<float>(size()) / static_cast<float>(bucket_count()); }
    float max_load_factor() const noexcept { return load(header().max_load_factor); }

    void max_load_factor(float factor) {
        hash_links::check_header(header());
        items_.max_load_factor(factor);
        hash_links::define_header(header());
    }
    void rehash(std::size_t buckets) {
        auto editing = edit_throughout();
        items_.rehash(buckets);
    }
    void reserve(std::size_t count) {
        auto editing = edit_throughout();
        items_.reserve(count);
    }
    void clear() noexcept {
        auto editing = edit_throughout();
        items_.clear();
    }

protected:
    static constexpr bool has_unique_keys = std::is_same_v<Keys, unique_keys>;

    // A new element goes after `before`, which is null if its bucket is empty. If `found`, `at` has an equal key.
    struct place {
        iterator at;
        bool found;
        link *const *bucket;
        const link *before;
    };

    struct like {};
    hash_table(like, const unchecked_type &other) : hash_table(0, other.hash_function(), other.key_eq()) {
        max_load_factor(other.max_load_factor());
    }
    unchecked_type empty_twin() const {
        unchecked_type twin(0, hash_function(), key_eq());
        twin.max_load_factor(max_load_factor());
        return twin;
    }

    iterator first() const noexcept { return iterator(after(&header().before_first)); }
    iterator past_last() const noexcept { return iterator(); }

    template <class Probe> place search(const Probe &key) const {
        std::size_t code = items_.hash_function()(key);
        link *const *bucket = bucket_for(code);
        const link *before = load(*bucket);
        for (node *at = before ? after(before) : nullptr; at; before = at, at = after(at)) {
            std::size_t its_code = load(at->_M_hash_code);
            if (its_code == code && items_.key_eq()(key, hash_table::key_of(at->_M_v())))
                return {iterator(at), true, bucket, before};
            if (its_code != code && bucket_for(its_code) != bucket)
                break;
        }
        return {iterator(), false, bucket, *bucket};
    }

    std::pair<iterator, iterator> range_of(const probe_t<Key> &key) const {
        iterator start = search(key).at;
        iterator stop = start == past_last() ? start : std::next(start);
        while (!has_unique_keys && stop != past_last() && items_.key_eq()(key, hash_table::key_of(*stop)))
            ++stop;
        return {start, stop};
    }

    place place_for(const Key &key, const_iterator = {}) const { return search(key); }

    template <class... Args> iterator insert_at(place where, Args &&...args) {
        hash_links::check_header(header());
        // Only past this size does the library consider a rehash.
        if (header().size >= header().next_resize) {
            auto editing = edit_throughout();
            return iterator(emplace_node(std::forward<Args>(args)...));
        }
        // An empty bucket's node goes first in the list, so the bucket of the node that was first must point to it.
        link *const *displaced = where.before ? nullptr : checked_bucket_of(after(&header().before_first));
        // The library reads what the search has checked. If it throws, it has changed no link.
        node *added = emplace_node(std::forward<Args>(args)...);
        define_node(added);
        define_links(where.before, where.bucket, displaced);
        return iterator(added);
    }

    iterator erase_at(const_iterator where) noexcept {
        hash_links::check_header(header());
        node *erased = where.position();
        check_exists(erased != nullptr);
        link *const *bucket = checked_bucket_of(erased);
        const link *before = *bucket;
        while (after(before) != erased)
            before = before->_M_nxt;
        node *next = after(erased);
        link *const *next_bucket = checked_bucket_of(next);
        items_.erase(typename items::const_iterator(erased));
        define_links(before, bucket, next_bucket);
        return iterator(next);
    }

    void swap(hash_table &other) noexcept {
        check_anchor().swap(other.check_anchor());
        define_anchor();
        other.define_anchor();
    }

private:
    const hash_links::header &header() const noexcept {
        return reinterpret_cast<const hash_links::header *>(&items_ + 1)[-1];
    }

    static node *after(const link *at) noexcept { return hash_links::after<entry>(at); }

    link *const *bucket_for(std::size_t code) const noexcept { return load(header().buckets) + code % bucket_count(); }

    link *const *checked_bucket_of(const node *at) const noexcept {
        if (!at)
            return nullptr;
        link *const *bucket = bucket_for(load(at->_M_hash_code));
        check(*bucket);
        return bucket;
    }

    template <class... Args> node *emplace_node(Args &&...args) {
        if constexpr (has_unique_keys)
            return items_.emplace(std::forward<Args>(args)...).first._M_cur;
        else
            return items_.emplace(std::forward<Args>(args)...)._M_cur;
    }

    static void define_node(const node *at) noexcept {
        define(at->_M_nxt);
        define(at->_M_hash_code);
    }

    void define_links(const link *before, link *const *bucket, link *const *other_bucket) noexcept {
        hash_links::define_header(header());
        define(*bucket);
        if (before)
            define(before->_M_nxt);
        if (other_bucket)
            define(*other_bucket);
    }

    // The header, and the bucket that points back into it.
    items &check_anchor() noexcept {
        hash_links::check_header(header());
        checked_bucket_of(after(&header().before_first));
        return items_;
    }

    void define_anchor() noexcept {
        hash_links::define_header(header());
        if (const node *at = after(&header().before_first))
            define(*bucket_for(at->_M_hash_code));
    }

    const items &checked_throughout() const noexcept {
        hash_links::check_header(header());
        bailey_data_check(header().buckets, header().bucket_count * sizeof(void *));
        for (const node *at = after(&header().before_first); at; at = after(at))
            check(at->_M_hash_code);
        return items_;
    }

    void define_throughout() noexcept {
        hash_links::define_header(header());
        bailey_data_define(header().buckets, header().bucket_count * sizeof(void *));
        for (const link *at = header().before_first._M_nxt; at; at = at->_M_nxt)
            define_node(static_cast<const node *>(at));
    }

    auto edit_throughout() noexcept {
        checked_throughout();
        return finally([this] { define_throughout(); });
    }

    items items_;
};

} // namespace bailey::detail

#endif
