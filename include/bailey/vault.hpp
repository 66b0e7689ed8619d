// An owner and a scope guard for <bailey/vault.h>. Needs C++11. See docs/reference/vaults.md.
#ifndef BAILEY_VAULT_HPP
#define BAILEY_VAULT_HPP

#include <bailey/vault.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <utility>

namespace bailey {

namespace detail {

template <typename T> T *or_throw(T *result, const char *call) {
    if (result)
        return result;
#ifdef __cpp_exceptions
    throw std::system_error(errno, std::generic_category(), call);
#else
    std::perror(call);
    std::abort();
#endif
}

} // namespace detail

// Owns a vault. Failures throw std::system_error, or abort where exceptions are off.
class vault {
public:
    vault() noexcept = default;
    explicit vault(std::size_t size, unsigned flags = 0)
        : handle_(detail::or_throw(bailey_vault_create(size, flags), "bailey_vault_create")) {}
    vault(vault &&other) noexcept : handle_(other.handle_) { other.handle_ = nullptr; }
    vault &operator=(vault &&other) noexcept {
        vault taken(std::move(other));
        std::swap(handle_, taken.handle_);
        return *this;
    }
    ~vault() { bailey_vault_destroy(handle_); }

    explicit operator bool() const noexcept { return handle_ != nullptr; }
    bailey_vault *handle() const noexcept { return handle_; }
    const char *mechanism() const noexcept { return bailey_vault_mechanism(handle_); }
    template <typename T = void> const T *view() const {
        return static_cast<const T *>(detail::or_throw(bailey_vault_view(handle_), "bailey_vault_view"));
    }

private:
    bailey_vault *handle_ = nullptr;
};

// Keeps a vault open, as a T, until the end of the scope. It cannot be moved, since the right belongs to the thread.
template <typename T = unsigned char> class vault_scope {
public:
    explicit vault_scope(bailey_vault *handle)
        : handle_(handle), data_(static_cast<T *>(detail::or_throw(bailey_vault_open(handle), "bailey_vault_open"))) {}
    explicit vault_scope(vault &owner) : vault_scope(owner.handle()) {}
    vault_scope(const vault_scope &) = delete;
    vault_scope &operator=(const vault_scope &) = delete;
    ~vault_scope() { bailey_vault_close(handle_); }

    T *get() const noexcept { return data_; }
    T *operator->() const noexcept { return data_; }
    T &operator*() const noexcept { return *data_; }
    T &operator[](std::size_t index) const noexcept { return data_[index]; }

private:
    bailey_vault *handle_;
    T *data_;
};

} // namespace bailey

#endif
