#pragma once

#include "cli/command_line.hpp"

namespace hone::cli {

// Each is defined in the file of its name.

}  // namespace hone::cli
