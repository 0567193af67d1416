#pragma once

#include <string>
#include <variant>
#include <vector>

#include "campaign/context.hpp"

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

}  // namespace hone::detail
