#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "campaign/context.hpp"
#include "campaign/source/include_macros.hpp"

namespace hone::detail {

/// A compiler's options, with `{expression}` standing for its value.
struct BuildOptions {
    using Word = std::vector<std::variant<std::string, Expression>>;

    std::vector<Word> words;                   ///< without the -I options
    std::vector<std::string> include_folders;  ///< relative to the campaign

    [[nodiscard]] std::string evaluate(const Configuration& values) const;
    [[nodiscard]] ExpressionList expressions() const;
    [[nodiscard]] std::string canonical() const;
};

[[nodiscard]] BuildOptions read_options(const spec::Function& function, Context& context);

/// What follows each use of a compiler's option, written as `-Dx` or as `-D x`.
[[nodiscard]] std::vector<std::string> option_operands(const std::string& options, std::string_view option);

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
