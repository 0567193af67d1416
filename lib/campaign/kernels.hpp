#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "campaign/arguments.hpp"
#include "campaign/language.hpp"
#include "campaign/options.hpp"
#include "campaign/source/source.hpp"
#include "campaign/virtual_kernel.hpp"
#include "plan/plan.hpp"

namespace hone::detail {

/// A launch among `kernels`.
struct KernelDefinition {
    std::shared_ptr<const Source> source;
    std::shared_ptr<const std::string> code;  ///< what is built, after a virtual kernel's functions
    std::string name;
    std::vector<std::size_t> arguments;  ///< indices into the table of arguments
    Location origin;
    ExpressionList size;
    bool size_counts_groups = false;
    ExpressionList local;
    ExpressionList offset;
    bool sizes_follow_loop = false;
    std::optional<VirtualKernel> virtual_size;
    BuildOptions options;
    /// The parameters, unless it is a reference, and then its own `defines`.
    Named<Expression> defines;
    std::string driver;  ///< as in Device, since it can hold further options
    Language language = Language::opencl;
    std::string compiler;
    bool returns_time = false;

    [[nodiscard]] Program program(const Configuration& values) const;
    /// The work-items, not rounded up, and the work-group or nothing.
    [[nodiscard]] std::pair<Shape, Shape> logical_sizes(const Configuration& values) const;
    /// Its `program` and `arguments` are left for the plan to set. A virtual kernel adds to `built`.
    /// Sizes that follow a loop are left at one work-item.
    [[nodiscard]] Launch launch(const Configuration& values, Program& built) const;
};

/// Sources by what they were read from, so that kernels of one file share its text.
using SourceCache = std::map<std::string, std::shared_ptr<const Source>>;

/// A reference's kernels get no parameters, neither as defines nor in expressions.
[[nodiscard]] KernelDefinition read_kernel(const spec::Kernel& given, ArgumentTable& arguments,
                                           Context& context, SourceCache& sources, bool is_reference);

}  // namespace hone::detail
