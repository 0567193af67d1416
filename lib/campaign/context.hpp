#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "campaign/spec.hpp"
#include "space/expr/expression_list.hpp"

namespace hone::detail {

/// Calls `visit` with each combination of the values of the parameters that `expressions` read, and goes on
/// if it throws InputError. False, after no call, if there are too many.
bool for_each_combination(const ExpressionList& expressions, const std::vector<Parameter>& parameters,
                          const std::function<void(const Configuration&)>& visit);

/// Variables that a reading leaves as slots, so that its expressions serve every size.
struct OpenVariables {
    Variables values;                 ///< one size, at which the campaign is known to read
    std::set<std::string> followers;  ///< the variables that are computed from them
};

/// What the sections of a campaign are read against: the names defined so far, and what has been read of
/// them.
///
/// A CampaignSpec is read once to check it, with a blank device, and again for each problem. So readers only
/// bind expressions, and leave evaluation to their callers.
class Context {
public:
    Scope scope;
    std::filesystem::path folder;
    std::shared_ptr<const SourceFiles> files;  ///< as in CampaignSpec
    std::vector<std::string> variables;
    OpenVariables open;
    std::set<std::string> structural_variables;  ///< those that the reading itself depends on
    std::vector<Parameter> parameters;
    std::vector<std::string> loops;  ///< the variables of the loops around what is being read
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
    /// What a loop goes over.
    [[nodiscard]] Expression sequence(const Term& node, std::string_view what);
    [[nodiscard]] ExpressionList expressions(const Term& node, std::string_view what);

    /// Fails, saying that `what` cannot, if it depends on a parameter.
    void require_fixed(const Expression& expression, std::string_view what) const;
    void require_fixed(const ExpressionList& list, std::string_view what) const;

    /// Of a name that an expression still reads after binding.
    [[nodiscard]] bool is_loop_variable(const std::string& slot) const;
    /// Whether it is the same for every configuration and in every round of a loop.
    [[nodiscard]] bool follows_size_alone(const ExpressionList& list) const;
    /// The first loop's variable that it reads. Null if there is none.
    [[nodiscard]] const std::string* loop_read_by(const ExpressionList& list) const;
    /// Fails, saying that `what` cannot, if it reads one.
    void require_no_loop(const ExpressionList& list, std::string_view what) const;

    /// The variables and device fields behind every expression bound since `mark()` gave `first`.
    [[nodiscard]] std::size_t mark() const { return reads_.size(); }
    [[nodiscard]] std::set<std::string> reads_since(std::size_t first) const;
    [[nodiscard]] bool read_device_since(std::size_t first) const;
    /// Notes that those variables decide how the campaign reads, and so cannot be left open.
    void keep_structural_since(std::size_t first);
    /// The variables behind a name, which for one that is not computed is itself.
    [[nodiscard]] const std::set<std::string>& sources_of(const std::string& name) const
    {
        return sources_.at(name);
    }
    /// From now on, reading `name` counts as reading `sources`.
    void set_sources(const std::string& name, std::set<std::string> sources);

private:
    void note_reads(const Formula& formula);

    std::vector<std::string> reads_;
    std::map<std::string, std::set<std::string>> sources_;
};

/// Parses a part of a text, so that errors point into the file.
[[nodiscard]] Formula parse_formula(const Text& node, std::size_t offset = 0,
                                    std::size_t length = std::string::npos);

}  // namespace hone::detail
