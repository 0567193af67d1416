#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "campaign/spec.hpp"
#include "space/expr/expression.hpp"

namespace hone::detail {

/// One expression or a list of them. An item whose value is a list counts as that list's items.
struct ExpressionList {
    std::vector<Expression> items;
    Location location;

    /// Each value, with the expression that gave it.
    [[nodiscard]] std::vector<std::pair<Value, const Expression*>>
    evaluate(const Configuration& values) const;
    /// Whole numbers from 1 up. `rounds_up` lets fractions through.
    [[nodiscard]] Shape sizes(const Configuration& values, std::string_view what,
                              bool rounds_up = false) const;
    [[nodiscard]] std::string canonical() const;
};

/// Calls `visit` with each combination of the values of the parameters that `expressions` read, and goes on
/// if it throws InputError. False, after no call, if there are too many.
bool for_each_combination(const ExpressionList& expressions, const std::vector<Parameter>& parameters,
                          const std::function<void(const Configuration&)>& visit);

/// What the sections of a campaign are read against: the names defined so far, and what has been read of
/// them.
///
/// A CampaignSpec is read once to check it, with a blank device, and again for each problem. So readers only
/// bind expressions, and leave evaluation to their callers.
class Context {
public:
    Scope scope;
    std::filesystem::path folder;
    std::vector<Parameter> parameters;
    bool has_device = false;
    Device device;  ///< blank without one
    std::size_t values_held =
        0;  ///< in the lists of all expressions bound so far; binding fails past a limit
    std::vector<std::string> notices;  ///< about keys that have no effect

    /// Fails unless `key` is a name that expressions can use and that is still free.
    void check_new_name(const Text& key, std::string_view what) const;

    /// `what` completes "unknown name 'x' in ...". `in` stands in for `scope`.
    [[nodiscard]] Expression expression(const Term& node, std::string_view what, const Scope* in = nullptr);
    [[nodiscard]] Expression bind(const Formula& formula, std::string_view what, const Scope* in = nullptr);
    [[nodiscard]] ExpressionList expressions(const Term& node, std::string_view what);

    /// Fails, saying that `what` cannot, if it depends on a parameter.
    void require_fixed(const Expression& expression, std::string_view what) const;
    void require_fixed(const ExpressionList& list, std::string_view what) const;

    /// The variables and device fields behind every expression bound since `mark()` gave `first`.
    [[nodiscard]] std::size_t mark() const { return reads_.size(); }
    [[nodiscard]] std::set<std::string> reads_since(std::size_t first) const;
    [[nodiscard]] bool read_device_since(std::size_t first) const;
    /// From now on, reading `name` counts as reading `sources`.
    void set_sources(const std::string& name, std::set<std::string> sources);

private:
    std::vector<std::string> reads_;
    std::map<std::string, std::set<std::string>> sources_;
};

/// Parses a part of a text, so that errors point into the file.
[[nodiscard]] Formula parse_formula(const Text& node, std::size_t offset = 0,
                                    std::size_t length = std::string::npos);

/// `value` as a number, or an error at the expression that gave it.
[[nodiscard]] double number_from(const Value& value, const Expression& origin, std::string_view what);

/// Runs `action`, and puts `where` before the message of an InputError that it throws.
template <class Action>
auto located(const Location& where, std::string_view subject, Action action)
{
    try {
        return action();
    } catch (const InputError& error) {
        fail_at(where, std::string(subject) + ": " + error.what());
    }
}

}  // namespace hone::detail
