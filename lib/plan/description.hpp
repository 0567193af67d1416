#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace hone::detail {

struct ParameterDescription {
    std::string name;
    ArgumentKind kind = ArgumentKind::value;
    std::string type_name;  ///< as the source spells it, without a pointer's star
    std::optional<DataType>
        type;  ///< of a value, or of what a pointer points to, if it is a scalar or a vector
    std::uint64_t type_bytes = 0;  ///< likewise, and also of a struct; 0 if the compiler does not tell
    bool is_const = false;         ///< what it points to
    bool is_write_only = false;    ///< an image
};

/// What the compiler says of a program, and of one of its kernels.
struct ProgramDescription {
    std::optional<std::string> build_error;  ///< the log, if it does not build
    std::vector<std::string> kernels;
    std::vector<ParameterDescription> parameters;
    Shape required_local;  ///< three sides, if the kernel requires a work-group size
};

}  // namespace hone::detail
