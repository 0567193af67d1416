#pragma once

#include <filesystem>

#include "base/npy.hpp"
#include "campaign/context.hpp"
#include "plan/layout.hpp"
#include "plan/structs.hpp"

namespace hone::detail {

/// The file that `node` names, in which `{expression}` stands for its value. Fails if there is none.
[[nodiscard]] std::filesystem::path data_path(const Text& node, Context& context);

/// What a .npy file's header says. Nothing for a file of raw bytes.
[[nodiscard]] std::optional<NpyOutline> outline_of_file(const std::filesystem::path& path,
                                                        const Location& where);

/// Reads a .npy file, or the bytes of an array with this layout. The result is `reshaped`, after it is
/// `padded` if it `may_be_short`. With `fields`, the file can hold records with their names.
[[nodiscard]] Array read_array_file(const std::filesystem::path& path, const Layout& layout,
                                    const Location& where, const Fields& fields = {},
                                    bool may_be_short = false);

/// An array with fewer numbers than the layout, followed by zeros. Any other as it is.
[[nodiscard]] Array padded(Array array, const Layout& layout);

}  // namespace hone::detail
