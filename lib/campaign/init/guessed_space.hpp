#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/init/sketch.hpp"

namespace hone::detail {

struct GuessedParameter {
    std::string name;
    Value::List values;
    std::optional<Value> default_value;  ///< else the first

    [[nodiscard]] const Value& usual() const { return default_value ? *default_value : values.at(0); }
};

/// The parameters, macros and work-group of a starting campaign.
class GuessedSpace {
public:
    /// `sketch` must outlive it.
    explicit GuessedSpace(const Sketch& sketch);

    [[nodiscard]] const std::vector<GuessedParameter>& parameters() const { return parameters_; }
    [[nodiscard]] bool has_parameter(const std::string& name) const;
    /// Macros that are not tuned, each with its text or with the name of the campaign's variable.
    [[nodiscard]] const Named<std::string>& defines() const { return defines_; }
    [[nodiscard]] const std::vector<std::string>& local() const { return local_; }
    /// The parameter that seems to count each work-item's elements, if one does.
    [[nodiscard]] const std::string& share() const { return share_; }

    /// C's integer arithmetic in the campaign's language. Empty if it needs more than the parameters.
    [[nodiscard]] std::string as_expression(const std::vector<std::string>& tokens, int depth = 0) const;

private:
    [[nodiscard]] Value::List group_sizes() const;
    void add_macro(const OpenMacro& macro);
    void add_parameter(const std::string& name, Value::List values, const Value& fallback = "");
    void choose_local_size();

    const Sketch& sketch_;
    std::size_t dimensions_;
    std::vector<GuessedParameter> parameters_;
    Named<std::string> defines_;
    std::vector<std::string> local_;
    std::string share_;
};

}  // namespace hone::detail
