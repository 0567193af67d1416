#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "plan/outcome.hpp"

namespace hone::detail {

struct RecordedResult {
    Configuration config;   ///< a value for each of the recording's parameters, in their order
    Outcome outcome;        ///< with `costs` for the recording's objectives; a missing time is NaN
    std::string timestamp;  ///< as the file has it; may be empty
    /// What else its record held, to be written out again: the text of `OtherFields` in lib/formats.
    std::string other_fields;
};

/// Results of one problem on one device, from any tuner's file. They may cover only part of their space.
struct Recording {
    std::string format;       ///< where it came from: "kernel-tuner", "t4", "ktt", "clblast" or "hone"
    std::string device_name;  ///< may be empty, as may the kernel's
    std::string kernel_name;
    Variables
        variables;  ///< the problem's size: `problem_size`, CLBlast's `m` and `n`, a campaign's variables
    std::vector<Parameter> parameters;    ///< with every value that an entry has
    std::vector<RecordedResult> entries;  ///< each configuration once, in the file's order
    std::vector<std::string> metric_names;
    std::vector<Objective> objectives{Objective{}};
    bool is_direction_guessed = false;  ///< only the objectives' names say which way is better
    std::vector<std::string> notices;   ///< for the user, such as the file having been cut short
};

/// What good results have a value for: the time, metrics and observed values, in the order first seen.
class MeasuredNames {
public:
    void add(const Outcome& outcome);

    [[nodiscard]] bool contains(const std::string& name) const { return known_.contains(name); }
    [[nodiscard]] const std::vector<std::string>& list() const { return names_; }

    /// Throws InputError if there are good results, and none has a value for one of these.
    void require(const std::vector<Objective>& objectives) const;

private:
    std::vector<std::string> names_;
    std::unordered_set<std::string> known_;
};

/// Gives results their costs for the objectives that the user has `chosen`, and makes those the `objectives`.
/// Throws InputError if the results have no value for one.
template <class Result>
void rank_by(const std::vector<Objective>& chosen, std::vector<Result>& results,
             std::vector<Objective>& objectives)
{
    MeasuredNames names;
    for (Result& result : results) {
        names.add(result.outcome);
        result.outcome.costs = costs_of(result.outcome, chosen);
    }
    names.require(chosen);
    objectives = chosen;
}

/// Equal for equal values, such as 1, 1.0 and true.
struct ValueHash {
    [[nodiscard]] std::size_t operator()(const Value& value) const;
};

/// Finds a parameter's values in constant time, however many it has.
using ValueIndex = std::unordered_map<Value, std::uint32_t, ValueHash>;
[[nodiscard]] ValueIndex index_values(const Parameter& parameter);

}  // namespace hone::detail
