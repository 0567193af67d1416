#pragma once

#include <string_view>

#include "hone/export.hpp"

namespace hone {

/// What became of one configuration.
enum class Status {
    ok,
    compile_error,  ///< the compiler refused it, or crashed on it
    over_limits,    ///< it needs more than the device has
    launch_error,   ///< the driver refused the launch
    crashed,        ///< it took its process or context down
    timeout,        ///< it, or its build, passed the time limit
    incorrect,      ///< a wrong result, or a write where it must not write
};

/// The enumerator's name, as JSON and the database spell it.
[[nodiscard]] HONE_API std::string_view to_string(Status status);

}  // namespace hone
