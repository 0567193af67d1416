#pragma once

#include "backend/backend.hpp"

namespace hone::detail::cuda {

/// Nothing if it is loaded. It is looked for in the folders of $HONE_NVRTC_PATH, and then in the system's.
[[nodiscard]] std::optional<std::string> why_no_nvrtc();

/// "13.0".
[[nodiscard]] std::string nvrtc_version();

struct Compilation {
    Bytes image;                     ///< a cubin, or PTX for a virtual architecture; empty if it failed
    std::vector<std::string> names;  ///< the entry points', mangled
    std::string log;
    bool has_bad_options = false;
};

/// It needs no device and no driver. Throws Error if NVRTC is missing.
[[nodiscard]] Compilation compile(const Program& program, const std::string& options, int compute_capability);

/// Shared memory is sized by the launch, and constant memory is found by its name.
[[nodiscard]] inline bool is_parameter(ArgumentKind kind)
{
    return kind != ArgumentKind::local && kind != ArgumentKind::constant;
}

}  // namespace hone::detail::cuda
