#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace hone::detail {

/// The whole file. Throws InputError with the path and the system's reason.
[[nodiscard]] std::string read_file(const std::filesystem::path& path);

/// Replaces the file in one step, so that a reader or a crash sees the old content or the new.
/// Throws MachineError on a full disk, and InputError on a path that cannot be written.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Adds to the end of a file, which it makes if need be. What several processes add is not mixed. Throws as
/// `write_file` does.
void append_to_file(const std::filesystem::path& path, std::string_view content);

/// Why a new file of some size cannot be written in `folder`, which is made if need be: no room, a quota, no
/// permission, no descriptor left. Nothing if it can.
[[nodiscard]] std::optional<std::string> why_unwritable(const std::filesystem::path& folder);

/// The system's own words, if a line of `log` ends in those for a lack of disk or of descriptors.
[[nodiscard]] std::optional<std::string> shortage_in(std::string_view log);

/// Bytes free on the disk that holds `path`, or would hold it.
[[nodiscard]] std::uint64_t free_disk_bytes(std::filesystem::path path);

/// A new folder under the system's temporary one, removed with its content.
class TemporaryFolder {
public:
    explicit TemporaryFolder(std::string_view prefix = "hone");
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace hone::detail
