#include "base/os/driver_list.hpp"

#include <filesystem>
#include <optional>

#include "base/os/file.hpp"
#include "base/os/system.hpp"
#include "base/text.hpp"
#include "hone/error.hpp"

namespace hone::detail {
namespace {

// Khronos's loader cuts the list in place at its first call.
const std::optional<std::string> libraries_at_start = environment_variable("OCL_ICD_FILENAMES");

ListedDriver read_icd_file(const std::filesystem::path& file)
{
    std::string name;
    try {
        name = read_file(file);
    } catch (const InputError& error) {
        return {.origin = file, .fault = error.what()};
    }
    if (trim(name).empty())
        return {.origin = file, .fault = "the file is empty"};
    // Loaders take off no more than this.
    if (name.ends_with('\n'))
        name.pop_back();
    if (name != trim(name) || contains(name, "\n"))
        return {.origin = file,
                .fault = "the file must hold the library's name alone, without a blank, a second line or a "
                         "carriage return"};
    return {file, name};
}

}  // namespace

std::vector<ListedDriver> listed_drivers()
{
    namespace fs = std::filesystem;
    std::vector<ListedDriver> drivers;
    for (const std::string& library : split(libraries_at_start.value_or(""), ':'))
        if (!library.empty())
            drivers.push_back({"$OCL_ICD_FILENAMES", library});

    // $OCL_ICD_VENDORS names a folder, one .icd file or a library.
    const fs::path usual = environment_variable("OPENCL_VENDOR_PATH").value_or("/etc/OpenCL/vendors");
    const fs::path chosen = environment_variable("OCL_ICD_VENDORS").value_or(usual);
    std::error_code ignored;
    if (chosen == usual || fs::is_directory(chosen, ignored)) {
        for (const auto& entry : fs::directory_iterator(chosen, ignored))
            if (entry.path().extension() == ".icd")
                drivers.push_back(read_icd_file(entry.path()));
    } else if (chosen.extension() == ".icd") {
        drivers.push_back(read_icd_file(
            !chosen.has_parent_path() && fs::exists(usual / chosen, ignored) ? usual / chosen : chosen));
    } else {
        drivers.push_back({"$OCL_ICD_VENDORS", chosen});
    }
    return drivers;
}

}  // namespace hone::detail
