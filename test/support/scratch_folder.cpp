#include "support/scratch_folder.hpp"

#include <cstdlib>
#include <stdexcept>

namespace hone::detail {
namespace {

std::filesystem::path folder_from(const char* variable)
{
    const char* value = std::getenv(variable);
    if (value == nullptr)
        throw std::runtime_error(std::string(variable) + " is not set; run the tests with 'meson test'");
    return value;
}

}  // namespace

std::filesystem::path ScratchFolder::write(std::string_view name, std::string_view content) const
{
    auto file = path() / name;
    std::filesystem::create_directories(file.parent_path());
    write_file(file, content);
    return file;
}

std::filesystem::path source_path(std::string_view name)
{
    return folder_from("HONE_SOURCE_DIR") / name;
}

std::filesystem::path build_path(std::string_view name)
{
    return folder_from("HONE_BUILD_DIR") / name;
}

}  // namespace hone::detail
