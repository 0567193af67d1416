#include "runtime/c_calls.hpp"

#include <array>

#include <fmt/format.h>

#include "hone/routine_cache.hpp"

namespace hone::detail {
namespace {

thread_local std::string last_message;
thread_local const char* last_error = "";

hone_status keep_error(hone_status status, const char* message) noexcept
{
    try {
        last_error = last_message.assign(message).c_str();
    } catch (const std::bad_alloc&) {
        last_error = "the host is out of memory";
    }
    return status;
}

}  // namespace

hone_status status_of_exception() noexcept
{
    try {
        throw;
    } catch (const InputError& error) {
        return keep_error(HONE_ERROR_INPUT, error.what());
    } catch (const DeviceError& error) {
        const bool lacks_memory = error.cause() == DeviceError::Cause::out_of_memory;
        return keep_error(lacks_memory ? HONE_ERROR_OUT_OF_MEMORY : HONE_ERROR_DEVICE, error.what());
    } catch (const Error& error) {
        return keep_error(HONE_ERROR_DEVICE, error.what());
    } catch (const std::bad_alloc&) {
        return keep_error(HONE_ERROR_OUT_OF_MEMORY, "the host is out of memory");
    } catch (const std::exception& error) {
        return keep_error(HONE_ERROR_OTHER, error.what());
    } catch (...) {
        return keep_error(HONE_ERROR_OTHER, "the driver threw an exception");
    }
}

ElementType element_type_of(hone_type type)
{
    using enum ElementType;
    constexpr std::array types{float32, float64, float16, int8, int32, complex64, complex128};
    const auto number = static_cast<std::size_t>(type);
    if (number >= types.size())
        throw InputError(fmt::format("{} is no hone_type", static_cast<int>(type)));
    return types.at(number);
}

}  // namespace hone::detail

const char* hone_last_error()
{
    return hone::detail::last_error;
}

void hone_clear_routine_cache()
{
    hone::clear_routine_cache();
}
