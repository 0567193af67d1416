#pragma once

#include "campaign/array_file.hpp"

// An input with no `shape` has that of its file, or of the array that a program gives in its place.

namespace hone::detail {

/// Lets all later expressions read `len(NAME)` and `NAME.shape` of each such input that is a NumPy array.
void define_file_lengths(const CampaignSpec& campaign, const Named<Array>& given, Context& context);

/// `element` has the type, or the fields and as its shape one struct's size.
[[nodiscard]] Shape shape_from_file(const spec::Argument& input, const Argument& element,
                                    const Named<Array>& given, Context& context);

}  // namespace hone::detail
