#pragma once

#include <span>
#include <string>

#include "backend/opencl/cl.hpp"
#include "backend/opencl/kernel_parameters.hpp"
#include "plan/plan.hpp"

namespace hone::detail {

/// A program, or the reason that there is none.
struct Build {
    cl::Program program;
    cl_int code = CL_SUCCESS;
    std::string log;
    Signatures signatures;  ///< those that came with its binary

    [[nodiscard]] bool is_ok() const { return code == CL_SUCCESS; }
    /// The log, or the error's name where the log is empty.
    [[nodiscard]] std::string explanation() const;
};

/// Builds from `binary`, as `export_binary` gives it, or if that is empty from the source. `options` are
/// added to the program's own.
[[nodiscard]] Build build_program(const DeviceContext& device, const Program& program,
                                  const std::string& options = {}, std::span<const std::byte> binary = {});

/// For Hone's own kernels. Throws Error with the log if it does not build.
[[nodiscard]] cl::Program build_or_throw(const DeviceContext& device, const Program& program);

/// Rewrites each place in `log` that is `prefix` and a line of `source`, to the file and line that the
/// source's #line directives make it.
[[nodiscard]] std::string apply_line_directives(std::string log, std::string_view prefix,
                                                std::string_view source);

/// The kernels' signatures, a NUL, and the driver's binary. Empty if the driver gives none. `signatures` are
/// read from the program unless some are given.
[[nodiscard]] Bytes export_binary(const cl::Program& program, const Signatures& signatures,
                                  const cl::Device& device);

}  // namespace hone::detail
