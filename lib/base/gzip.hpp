#pragma once

#include <filesystem>
#include <string>

namespace hone::detail {

struct Unzipped {
    std::string content;
    bool is_cut = false;  ///< the compressed data stops early, and `content` is what came before
};

/// The file's content, decompressed if it is gzip. Throws InputError if it is damaged, or holds more than
/// `max_bytes`.
[[nodiscard]] Unzipped read_unzipped(const std::filesystem::path& path, std::size_t max_bytes);

}  // namespace hone::detail
