#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/os/file.hpp"

namespace hone::detail {

/// A folder for one test's files. Its name has a space, as users' folders do.
class ScratchFolder {
public:
    [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }
    [[nodiscard]] std::filesystem::path operator/(std::string_view name) const { return path() / name; }

    /// Writes a file, with any folders that its name needs, and returns its path.
    std::filesystem::path write(std::string_view name, std::string_view content) const;

private:
    TemporaryFolder folder_{"hone test"};
};

/// A file of the checkout, such as "configs/vector_add.yaml".
[[nodiscard]] std::filesystem::path source_path(std::string_view name);

/// A file of the build folder, such as "tools/hone".
[[nodiscard]] std::filesystem::path build_path(std::string_view name);

}  // namespace hone::detail
