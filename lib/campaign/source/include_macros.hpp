#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/c_text.hpp"
#include "hone/named.hpp"

namespace hone::detail {

/// Every text that a campaign can give a macro. An empty entry stands for leaving it undefined.
using MacroTexts = std::vector<std::optional<std::string>>;

/// The macro that must be the index of `macro`'s present text among its MacroTexts.
[[nodiscard]] std::string include_selector(std::string_view macro);

/// One file that the operand of an #include can name.
struct IncludeChoice {
    std::string name;       ///< without quotes
    std::string condition;  ///< for an #if: true when the operand names this file
};

/// Works out which files `#include MACRO` can name. It evaluates no #if: each definition that a macro may
/// have is followed, and the conditions let the compiler tell which one is in force.
class IncludeMacros {
public:
    using Given = std::function<MacroTexts(const std::string& macro)>;

    /// `marked` are the macros whose definitions get a marker, which `choices` needs of all in `consulted()`.
    IncludeMacros(Given given, std::set<std::string> marked);

    /// Takes in a #define or an #undef. Returns the lines that must follow it, if any.
    [[nodiscard]] std::string define(const CLine& line);

    /// With `is_parameter`, the operand has the campaign's text, whatever the source defines it as.
    /// Throws InputError if there are too many ways to expand it.
    [[nodiscard]] std::vector<IncludeChoice> choices(const std::string& operand, bool is_parameter);

    /// The source's macros that conditions have tested.
    [[nodiscard]] const std::set<std::string>& consulted() const { return consulted_; }
    /// The campaign's macros whose selectors conditions have tested.
    [[nodiscard]] const Named<MacroTexts>& selected() const { return selected_; }

private:
    class Expansion;
    struct Meaning {
        std::optional<std::string> text;  ///< what follows the name in a #define
        std::string condition;
    };

    [[nodiscard]] std::vector<Meaning> meanings_of(const std::string& macro, bool ignores_source);

    Given given_;
    std::set<std::string> marked_;
    std::map<std::string, MacroTexts> definitions_;
    std::set<std::string> consulted_;
    Named<MacroTexts> selected_;
};

}  // namespace hone::detail
