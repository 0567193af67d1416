#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "campaign/context.hpp"
#include "campaign/source/signature.hpp"
#include "campaign/source/source.hpp"
#include "plan/folding.hpp"

namespace hone::detail {

struct KernelDefinition;

/// What `virtual: true` and `limits` add to a kernel.
struct VirtualKernel {
    Device device;
    Named<ExpressionList> limits;
    ExpressionList required_local;  ///< from reqd_work_group_size, if there is no `local`

    /// Throws CannotFold only if another configuration might fold.
    [[nodiscard]] Folding folding(const KernelDefinition& kernel, const Configuration& values) const;
    [[nodiscard]] std::string canonical() const;
};

/// Nothing for an ordinary kernel. `kernel` is the rest of `given`, already read.
[[nodiscard]] std::optional<VirtualKernel> read_virtual(const spec::Kernel& given,
                                                        const KernelDefinition& kernel, Context& context);

/// For an ordinary kernel, its source such that it builds even if other kernels in it are virtual.
[[nodiscard]] std::shared_ptr<const std::string> ordinary_source(const KernelDefinition& kernel,
                                                                 const Location& where);

/// Its text, such that its virtual kernels build, though not such that they can be launched.
[[nodiscard]] std::shared_ptr<const std::string> with_virtual_stand_ins(const Source& source);

/// Whether virtual sizes give kernels a function or a macro of this name.
[[nodiscard]] bool is_virtual_name(std::string_view name);

/// One of those names that a kernel uses, itself or through the macros and functions of its source.
[[nodiscard]] std::optional<std::string> virtual_name_in(const KernelSignature& kernel,
                                                         std::string_view source);

/// Whether a source uses those names, and neither defines one nor tests for one.
[[nodiscard]] bool needs_virtual_functions(const Source& source);

}  // namespace hone::detail
