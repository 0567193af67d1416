#pragma once

#include "campaign/reading.hpp"

namespace hone::detail {

/// An integer, inside a value that an application passes, that follows a variable which the launch was sized
/// or built for. A larger one would ask for work that the launch does not do.
struct SizeField {
    std::size_t offset = 0;  ///< in bytes
    Scalar scalar = Scalar::i32;
    std::string variable;
};

struct OpenArgument {
    std::string name;
    std::size_t index = 0;  ///< into the table of arguments
    std::vector<SizeField> sizes;
};

/// What an application may pass, in the order declared: the inputs and outputs that any kernel takes, and the
/// values that no parameter changes. They are the same for every configuration, unlike a plan's.
[[nodiscard]] std::vector<OpenArgument> open_arguments(const Reading& reading);

}  // namespace hone::detail
