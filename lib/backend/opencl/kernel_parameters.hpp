#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/opencl/cl.hpp"

namespace hone::detail {

struct KernelParameter {
    std::string name;
    std::string type;  ///< without the star of a pointer
    ArgumentKind kind = ArgumentKind::value;
    bool has_star = false;  ///< a typedef may hold it instead
};

/// By kernel. A driver need tell them only for a program that it built from source, and Intel's does no more.
using Signatures = Named<std::vector<KernelParameter>>;

/// Empty if the driver does not say.
[[nodiscard]] std::vector<KernelParameter> parameters_of(const cl::Kernel& kernel);
[[nodiscard]] Signatures signatures_of(cl::Program program);

/// A line for each parameter, and back.
[[nodiscard]] std::string format_signatures(const Signatures& signatures);
[[nodiscard]] Signatures parse_signatures(std::string_view text);

}  // namespace hone::detail
