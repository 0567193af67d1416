#pragma once

#include <string>
#include <string_view>

#include "hone/named.hpp"

// Where macros choose the files to include, "source" changes with the list of files to choose from. An
// identity then also has a part for the source without those files, and one for each file, so that results
// outlive a change to the list.

namespace hone::detail {

/// The name of the part for one such file. An empty `file` stands for the rest of the source.
[[nodiscard]] std::string source_piece_name(std::string_view file);
[[nodiscard]] bool is_source_piece(std::string_view part);

/// Whether two identities agree on one part, or both lack it. Pieces are judged as a part of "source".
[[nodiscard]] bool agree_on(const Named<std::string>& left, const Named<std::string>& right,
                            std::string_view part);

/// The launch follows the variables and the device, so it can be compared only where both are the same.
[[nodiscard]] bool is_same_kernel(const Named<std::string>& left, const Named<std::string>& right,
                                  bool compares_launch);

/// `present`, with the pieces that only `stored` has, since results that were built from those are still
/// stored.
[[nodiscard]] Named<std::string> with_pieces_of(const Named<std::string>& stored, Named<std::string> present);

/// What ProblemInfo::family holds, from the parts of an identity.
[[nodiscard]] std::string family_of(const Named<std::string>& parts);

}  // namespace hone::detail
