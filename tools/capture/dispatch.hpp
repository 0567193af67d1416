#pragma once

#include <cstddef>
#include <exception>
#include <string>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

// Each OpenCL object starts with the address of its driver's table of functions, through which the loader
// calls. Entries of that table are replaced in place, so the program holds the driver's own handles.
//
// State that the replacements share is never destroyed, since programs call OpenCL while they exit. No lock
// is held over a call to the driver, whose callbacks may call in again.

namespace hone::capture {

using Table = cl_icd_dispatch;

/// The driver's own functions for one of its objects.
[[nodiscard]] const Table& real(const void* object);

/// Replaces entries of one platform's table, before the program can call any.
class Hooks {
public:
    explicit Hooks(cl_platform_id platform);

    /// Leaves out an entry that the driver lacks.
    template <class Function>
    void replace(Function Table::* entry, std::type_identity_t<Function> replacement)
    {
        replace_at(reinterpret_cast<void**>(&(table_->*entry)), reinterpret_cast<void*>(replacement));
    }

private:
    void replace_at(void** entry, void* replacement);

    Table* table_;
    std::size_t size_bytes_ = 0;  ///< zero if another platform has the same table
};

/// What stands in for a function of a driver: a replacement, or else that function.
[[nodiscard]] void* replacement_of(void* function);

/// One of the clGet...Info functions, for a value of fixed size. Zero if it fails.
template <class Value, class Query, class Object>
[[nodiscard]] Value ask(Query Table::* query, Object object, cl_uint name)
{
    Value value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
    (real(object).*query)(object, name, sizeof value, static_cast<void*>(&value), nullptr);
    return value;
}

template <class Query, class Object>
[[nodiscard]] std::string ask_text(Query Table::* query, Object object, cl_uint name)
{
    std::size_t size = 0;
    (real(object).*query)(object, name, 0, nullptr, &size);
    std::string text(size, '\0');
    if (size > 0)
        (real(object).*query)(object, name, size, text.data(), nullptr);
    std::erase(text, '\0');
    return text;
}

/// For work that the program must not notice, even if it fails for lack of memory or disk.
template <class Action>
void quietly(const Action& action) noexcept
{
    try {
        action();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the kernel is listed as not captured
    }
}

}  // namespace hone::capture
