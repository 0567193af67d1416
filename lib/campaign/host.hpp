#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/array.hpp"
#include "campaign/source/source.hpp"
#include "plan/workload.hpp"

namespace hone::detail {

/// A user's C or C++ function.
struct HostFunction {
    Source source;
    std::string name;
    bool is_check = false;  ///< it judges outputs, where a reference computes them
    bool is_cpp = false;
    bool may_be_c = false;  ///< nothing names its language, so C is tried if C++ fails
    std::vector<std::string> options;
    double timeout_seconds = 300;
    Location location;
};

struct HostArgument {
    enum class Passing : std::uint8_t {
        value,
        scalars,  ///< as a pointer to the first
        record,   ///< as a pointer to a struct, which is the last dimension of `data`
        null,
    };

    std::string name;
    Array data;  ///< not of halves, which C lacks
    Passing passing = Passing::scalars;
    bool is_result = false;
};

/// Text that changes with whatever else than the function's source and options reaches its compiler: another
/// compiler than the system's, and the user's headers, sources and libraries. Empty if there is nothing.
[[nodiscard]] std::string describe_host_inputs(const HostFunction& function);

/// Builds the function into a program and runs that, so that it cannot take this process down, then reads the
/// results back. Throws InputError if it does not compile, crashes or passes its time limit.
void call_host_function(const HostFunction& function, std::vector<HostArgument>& arguments);

/// Builds a checking function into a program, for which only the types of `arguments` matter. Throws
/// InputError if it does not compile.
[[nodiscard]] CheckProgram build_check(const HostFunction& function,
                                       const std::vector<HostArgument>& arguments);

}  // namespace hone::detail
