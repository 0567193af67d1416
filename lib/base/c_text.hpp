#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace hone::detail {

/// A line of C as the preprocessor sees it. Backslashes and comments can spread it over several.
struct CLine {
    std::string_view written;  ///< with its last newline
    std::string code;          ///< joined, with a space for each comment
    int number = 1;
    int next_number = 2;
    std::string directive;  ///< "include", if it is one
    std::string operand;    ///< what follows the directive

    [[nodiscard]] bool opens_condition() const
    {
        return directive == "if" || directive == "ifdef" || directive == "ifndef";
    }
    /// The name in a #define or an #undef.
    [[nodiscard]] std::string macro() const;
};

/// The lines point into `text`.
[[nodiscard]] std::vector<CLine> split_c_lines(std::string_view text);

/// Names, numbers, and each other character that is not blank. They point into `code`.
[[nodiscard]] std::vector<std::string_view> split_c_tokens(std::string_view code);

/// The macros that some code could use.
class Mentions {
public:
    void add(std::string_view code);

    /// Errs towards yes: where the code pastes tokens, the start of a name is enough.
    [[nodiscard]] bool has(std::string_view name, bool pasted_elsewhere = false) const;
    [[nodiscard]] bool pastes() const { return pastes_; }

private:
    std::set<std::string, std::less<>> names_;
    bool pastes_ = false;
};

}  // namespace hone::detail
