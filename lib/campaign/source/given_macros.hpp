#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/options.hpp"
#include "campaign/source/include_macros.hpp"

namespace hone::detail {

/// What follows each use of a compiler's option, written as `-Dx` or as `-D x`.
[[nodiscard]] std::vector<std::string> option_operands(const std::string& options, std::string_view option);

/// Calls `visit` with each combination of the values of the parameters that `expressions` read, and goes on
/// if it throws InputError. False, after no call, if there are too many.
bool for_each_combination(const ExpressionList& expressions, const std::vector<Parameter>& parameters,
                          const std::function<void(const Configuration&)>& visit);

/// The macros that a kernel's compiler is given: by parameters, `defines`, options and the driver's settings.
struct GivenMacros {
    const Named<Expression>& defines;
    const BuildOptions& options;
    const std::string& driver;  ///< as in Device

    [[nodiscard]] std::optional<std::string> text(const std::string& macro,
                                                  const Configuration& values) const;
    /// Throws InputError if there are too many combinations to try.
    [[nodiscard]] MacroTexts texts(const std::string& macro, const std::vector<Parameter>& parameters) const;
};

}  // namespace hone::detail
