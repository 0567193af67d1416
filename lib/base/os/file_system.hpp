#pragma once

#include <filesystem>

namespace hone::detail {

/// Whether the file is on NFS, Lustre or another file system that several machines mount.
[[nodiscard]] bool is_on_network(const std::filesystem::path& file);

/// Whether its file system refuses to map a file beside this one into shared memory. It tries with a new
/// file.
[[nodiscard]] bool lacks_shared_memory(const std::filesystem::path& file);

/// Whether this user may create files in the folder.
[[nodiscard]] bool may_write_in(const std::filesystem::path& folder);

}  // namespace hone::detail
