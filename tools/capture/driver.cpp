// The OpenCL driver that `hone capture` names to the loader. It loads the real drivers, offers their
// platforms as its own, and watches the calls that a launch depends on.

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <string_view>
#include <vector>

#include <dlfcn.h>

#include "capture/kernels.hpp"
#include "capture/launches.hpp"
#include "capture/memory.hpp"
#include "capture/programs.hpp"
#include "capture/queues.hpp"
#include "capture/tally.hpp"
#include "hone/export.hpp"

namespace hone::capture {
namespace {

using AddressOf = void* (*)(const char*);

struct Platform {
    cl_platform_id id = nullptr;
    AddressOf address_of = nullptr;  ///< its driver's
};

void watch(cl_platform_id platform)
{
    Hooks hooks(platform);
    watch_programs(hooks);
    watch_kernels(hooks);
    watch_memory(hooks);
    watch_queues(hooks);
    watch_launches(hooks);
}

void add_platforms(const std::string& library, std::vector<Platform>& platforms)
{
    void* const handle = ::dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
    const auto address_of = reinterpret_cast<AddressOf>(
        handle != nullptr ? ::dlsym(handle, "clGetExtensionFunctionAddress") : nullptr);
    if (address_of == nullptr || std::ranges::count(platforms, address_of, &Platform::address_of) > 0)
        return;
    const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(address_of("clIcdGetPlatformIDsKHR"));
    cl_uint count = 0;
    if (list == nullptr || list(0, nullptr, &count) != CL_SUCCESS)
        return;
    std::vector<cl_platform_id> found(count);
    if (list(count, found.data(), nullptr) == CL_SUCCESS)
        for (cl_platform_id id : found)
            platforms.push_back({id, address_of});
}

const std::vector<Platform>& real_platforms()
{
    static const std::vector<Platform>& platforms = *[] {
        auto* const found = new std::vector<Platform>;
        const char* const names = std::getenv(detail::real_drivers_variable);
        std::istringstream lines(names != nullptr ? names : "");
        for (std::string library; std::getline(lines, library);)
            add_platforms(library, *found);
        // A process that starts after the capture has ended gets its drivers as they are.
        if (!capture_settings())
            return found;
        for (const Platform& platform : *found)
            watch(platform.id);
        std::ranges::stable_sort(*found, {}, [](const Platform& platform) {
            return std::ranges::find(capture_settings()->platforms,
                                     ask_text(&Table::clGetPlatformInfo, platform.id, CL_PLATFORM_NAME));
        });
        return found;
    }();
    return platforms;
}

cl_int list_platforms(cl_uint room, cl_platform_id* target, cl_uint* count)
{
    const std::vector<Platform>& platforms = real_platforms();
    for (std::size_t i = 0; target != nullptr && i < std::min<std::size_t>(room, platforms.size()); ++i)
        target[i] = platforms[i].id;
    if (count != nullptr)
        *count = static_cast<cl_uint>(platforms.size());
    return platforms.empty() ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
}

cl_int platform_info(cl_platform_id platform, cl_platform_info name, std::size_t room, void* target,
                     std::size_t* size)
{
    return real(platform).clGetPlatformInfo(platform, name, room, target, size);
}

template <class Function>
Function* driver_function(cl_platform_id platform, const char* name)
{
    return reinterpret_cast<Function*>(
        std::ranges::find(real_platforms(), platform, &Platform::id)->address_of(name));
}

// With version 2 of cl_khr_icd, the loader makes a table of its own through these two.

void* function_for_platform(cl_platform_id platform, const char* name)
{
    return replacement_of(driver_function<void*(cl_platform_id, const char*)>(
        platform, "clIcdGetFunctionAddressForPlatformKHR")(platform, name));
}

cl_int set_dispatch_data(cl_platform_id platform, void* data)
{
    return driver_function<cl_int(cl_platform_id, void*)>(platform,
                                                          "clIcdSetPlatformDispatchDataKHR")(platform, data);
}

void* extension_function(const char* name)
{
    const std::string_view wanted = name;
    if (wanted == "clIcdGetPlatformIDsKHR")
        return reinterpret_cast<void*>(list_platforms);
    if (wanted == "clGetPlatformInfo")
        return reinterpret_cast<void*>(platform_info);
    for (const Platform& platform : real_platforms())
        if (void* const function = platform.address_of(name))
            return wanted == "clIcdGetFunctionAddressForPlatformKHR"
                       ? reinterpret_cast<void*>(function_for_platform)
                   : wanted == "clIcdSetPlatformDispatchDataKHR" ? reinterpret_cast<void*>(set_dispatch_data)
                                                                 : replacement_of(function);
    return nullptr;
}

}  // namespace
}  // namespace hone::capture

extern "C" HONE_API void* clGetExtensionFunctionAddress(const char* name)
{
    return hone::capture::extension_function(name);
}
