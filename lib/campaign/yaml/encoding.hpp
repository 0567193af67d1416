#pragma once

#include <string>
#include <string_view>

namespace hone::detail {

/// A text file as any editor saved it, in UTF-8 with no byte order mark and with lines that end in \n.
[[nodiscard]] std::string decode_text(std::string_view bytes);

}  // namespace hone::detail
