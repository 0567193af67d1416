#pragma once

#include <string>

#include "campaign/init/guessed_space.hpp"

namespace hone::detail {

/// What follows an argument's name in a starting campaign.
[[nodiscard]] std::string guess_argument(const Sketch& sketch, const GuessedSpace& space,
                                         const DeclaredArgument& argument);

}  // namespace hone::detail
