#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "campaign/c_text.hpp"
#include "campaign/yaml.hpp"
#include "hone/value.hpp"

namespace hone::detail {

/// The `source` files or the `code` of a kernel or a host function, and where its #include lines may look.
struct SourceRequest {
    std::vector<Yaml> parts;
    bool is_inline = false;
    std::filesystem::path folder;  ///< the campaign's
    std::vector<std::string> include_folders;
    bool has_system_headers = false;  ///< what is not found is left to the compiler
};

/// Reads `source` or `code` from a map.
[[nodiscard]] SourceRequest read_source_request(const Yaml& map, std::string_view what,
                                                const std::filesystem::path& folder);

/// Code that needs no file.
struct Source {
    std::shared_ptr<const std::string> text;
    std::string digest;  ///< leaves out file names and line numbers
    Mentions mentions;
    /// Each `#include NAME` of a parameter holds all of its files, and `include_selector(NAME)` picks one.
    std::vector<std::string> file_parameters;
};

/// Puts each included file in place of its #include, with #line directives that name the user's files.
[[nodiscard]] Source expand_source(const SourceRequest& request, const std::vector<Parameter>& parameters);

/// The macro that must be the index of this parameter's value.
[[nodiscard]] std::string include_selector(std::string_view parameter);

/// Reads a file that a campaign names at `where`. It refuses pipes and devices, which might never end.
[[nodiscard]] std::string read_named_file(const std::filesystem::path& path, const Location& where,
                                          std::uint64_t max_bytes);

/// Fails at `where` unless this is a file, suggesting a neighbour with a similar name.
void require_file(const std::filesystem::path& path, const Location& where);

}  // namespace hone::detail
