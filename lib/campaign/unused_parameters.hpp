#pragma once

#include <string>
#include <vector>

#include "campaign/kernels.hpp"

namespace hone::detail {

/// A sentence for each parameter that can change neither what is built nor how it is launched, whatever the
/// variables are. In doubt, it says nothing.
[[nodiscard]] std::vector<std::string>
describe_unused_parameters(const std::vector<KernelDefinition>& kernels, const ArgumentTable& arguments,
                           const Context& context);

}  // namespace hone::detail
