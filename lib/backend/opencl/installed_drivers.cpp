#include "backend/opencl/installed_drivers.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>

#include <fmt/format.h>

#include "backend/opencl/cl.hpp"
#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

// Khronos's loader cuts the list in place at its first call.
const std::optional<std::string> libraries_at_start = environment_variable("OCL_ICD_FILENAMES");

/// Words that follow "the driver".
std::optional<std::string> library_fault(const std::string& name)
{
    const SharedLibrary library(name.c_str());
    if (!library.is_loaded())
        return "does not load: " + library.error();
    auto* const address_of = library.find<void*(const char*)>("clGetExtensionFunctionAddress");
    auto* const list_platforms = reinterpret_cast<cl_int (*)(cl_uint, cl_platform_id*, cl_uint*)>(
        address_of != nullptr ? address_of("clIcdGetPlatformIDsKHR") : nullptr);
    if (list_platforms == nullptr)
        return fmt::format("does not load: {} is not an OpenCL driver", name);
    cl_uint count = 0;
    if (const cl_int code = list_platforms(0, nullptr, &count); code != CL_SUCCESS || count == 0)
        return fmt::format("offers no platform: {} answers {}; check that its device is there, that its "
                           "kernel module is loaded, and that you may use it",
                           name, error_name(code));
    return std::nullopt;
}

std::optional<std::string> icd_file_fault(const std::filesystem::path& file)
{
    std::string name;
    try {
        name = read_file(file);
    } catch (const InputError& error) {
        return fmt::format("does not load: {}", error.what());
    }
    if (trim(name).empty())
        return "does not load: the file is empty";
    // Loaders take off no more than this.
    if (name.ends_with('\n'))
        name.pop_back();
    if (name != trim(name) || contains(name, "\n"))
        return "does not load: the file must hold the library's name alone, without a blank, a second line "
               "or "
               "a carriage return";
    return library_fault(name);
}

}  // namespace

std::vector<std::string> find_unusable_drivers()
{
    namespace fs = std::filesystem;
    std::vector<std::string> faults;
    const auto report = [&](const std::string& origin, const std::optional<std::string>& fault) {
        if (fault)
            faults.push_back(fmt::format("the driver of {} {}", origin, *fault));
    };
    for (const std::string& library : split(libraries_at_start.value_or(""), ':'))
        if (!library.empty())
            report("$OCL_ICD_FILENAMES", library_fault(library));

    // $OCL_ICD_VENDORS names a folder, one .icd file or a library.
    const fs::path usual = environment_variable("OPENCL_VENDOR_PATH").value_or("/etc/OpenCL/vendors");
    const fs::path chosen = environment_variable("OCL_ICD_VENDORS").value_or(usual);
    std::error_code ignored;
    if (chosen == usual || fs::is_directory(chosen, ignored)) {
        for (const auto& entry : fs::directory_iterator(chosen, ignored))
            if (entry.path().extension() == ".icd")
                report(entry.path(), icd_file_fault(entry.path()));
    } else if (chosen.extension() == ".icd") {
        const fs::path file =
            !chosen.has_parent_path() && fs::exists(usual / chosen, ignored) ? usual / chosen : chosen;
        report(file, icd_file_fault(file));
    } else {
        report("$OCL_ICD_VENDORS", library_fault(chosen));
    }
    std::ranges::sort(faults);
    return faults;
}

}  // namespace hone::detail
