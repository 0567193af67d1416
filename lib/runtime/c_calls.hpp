#pragma once

#include <span>

#include "backend/opencl/cl.hpp"
#include "hone/element_type.hpp"
#include "hone/hone.h"

// What the functions of hone/hone.h share.

namespace hone::detail {

/// Inside a `catch`: keeps the message for `hone_last_error`, and gives the status.
[[nodiscard]] hone_status status_of_exception() noexcept;

template <class Call>
[[nodiscard]] hone_status with_status(const Call& call) noexcept
{
    try {
        call();
        return HONE_OK;
    } catch (...) {
        return status_of_exception();
    }
}

/// These throw InputError, calling it `name`, on a null pointer that has to point to something.
template <class T>
[[nodiscard]] T& pointed_to(T* pointer, const char* name)
{
    if (pointer == nullptr)
        throw InputError(std::string(name) + " is NULL");
    return *pointer;
}

template <class T>
[[nodiscard]] std::span<T> items_of(T* first, std::size_t count, const char* name)
{
    return count == 0 ? std::span<T>() : std::span(&pointed_to(first, name), count);
}

/// Sets `*handle` to what `make` gives, or to null if that fails.
template <class Handle, class Make>
[[nodiscard]] hone_status open_handle(Handle** handle, const Make& make) noexcept
{
    return with_status([&] {
        pointed_to(handle, "the place for the handle") = nullptr;
        *handle = new Handle(make());
    });
}

/// Throws InputError on a number that is no hone_type.
[[nodiscard]] ElementType element_type_of(hone_type type);

}  // namespace hone::detail
