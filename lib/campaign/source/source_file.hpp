#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/c_text.hpp"
#include "campaign/term.hpp"

namespace hone::detail {

/// A file, or the code inside a campaign.
struct SourceFile {
    std::filesystem::path path;
    std::string label;  ///< relative to the campaign, so that nothing depends on where that is
    std::string text;
    const Text* inline_code = nullptr;
    std::vector<CLine> lines;
    std::string guard;  ///< the macro of an #ifndef, #define and #endif around the whole file
    bool is_once = false;

    /// Blanks out a C++ raw string's marks around the text, and then sets `lines`, `guard` and `is_once`.
    void scan();

    [[nodiscard]] Location locate(const CLine& line) const;

    /// The #line directive that makes the next line this file's line `number`.
    [[nodiscard]] std::string line_mark(int number) const;
};

[[nodiscard]] bool is_pragma_once(const CLine& line);

/// Reads a file that a campaign names at `where`. It refuses pipes and devices, which might never end.
[[nodiscard]] std::string read_named_file(const std::filesystem::path& path, const Location& where,
                                          std::uint64_t max_bytes);

/// Fails at `where` unless this is a file, suggesting a neighbour with a similar name.
void require_file(const std::filesystem::path& path, const Location& where);

}  // namespace hone::detail
