#pragma once

#include <string>
#include <string_view>

// Names, values and logs come from users and drivers. These keep them text wherever they are written.

namespace hone::detail {

/// Replaces with U+FFFD whatever XML 1.0 cannot hold: bytes that are not UTF-8, and control characters other
/// than tabs and line ends.
[[nodiscard]] std::string clean_text(std::string_view text);

/// For the content and the quoted attributes of XML and HTML.
[[nodiscard]] std::string escape_markup(std::string_view text);

/// One CSV field. Text that a spreadsheet would take for a formula gets an apostrophe in front.
[[nodiscard]] std::string csv_text(std::string_view text);

/// A C string literal of exactly these bytes, in ASCII.
[[nodiscard]] std::string c_string(std::string_view text);

/// One word of a POSIX shell, quoted only if it must be.
[[nodiscard]] std::string shell_word(std::string_view text);

}  // namespace hone::detail
