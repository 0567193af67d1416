#include "space/checker.hpp"

#include <exception>

#include <fmt/format.h>

namespace hone::detail {
namespace {

constexpr double max_table_entries = 1 << 20;
constexpr double max_total_table_entries = 1 << 26;

/// Work is budgeted in steps, so that a space is the same on every machine. This only stops constraints whose
/// every step is slow.
constexpr int max_build_seconds = 60;

}  // namespace

Checker::Checker(const std::vector<Parameter>& parameters, const std::vector<Constraint>& constraints)
    : constraints_(constraints), tables_(constraints.size()), has_thrown_(constraints.size())
{
    for (const Parameter& parameter : parameters)
        sizes_.push_back(parameter.values.size());
    double total = 0;
    for (std::size_t id = 0; id < constraints.size(); ++id) {
        double entries = 1;
        for (const std::size_t parameter : constraints[id].parameters)
            entries *= static_cast<double>(sizes_.at(parameter));
        if (entries > max_table_entries || total + entries > max_total_table_entries)
            continue;
        total += entries;
        tables_[id].resize(static_cast<std::size_t>(entries), Answer::unknown);
    }
}

bool Checker::evaluate(std::size_t id, const ValueIndices& config)
{
    if (++evaluations_ % 32 == 0 && stopwatch_.elapsed_ms() > max_build_seconds * 1e3) {
        fail_at(constraints_[id].location,
                fmt::format("building the space has taken over {} s; simplify the constraint '{}'",
                            max_build_seconds, constraints_[id].text));
    }
    try {
        return constraints_[id].holds(config);
    } catch (const InputError&) {
        has_thrown_[id] = true;
        return true;
    }
}

bool Checker::passes(const ConstraintIds& ids, const ValueIndices& config)
{
    for (const std::size_t id : ids) {
        if (tables_[id].empty()) {
            if (!evaluate(id, config))
                return false;
            continue;
        }
        std::size_t entry = 0;
        for (const std::size_t parameter : constraints_[id].parameters)
            entry = entry * sizes_[parameter] + config[parameter];
        Answer& answer = tables_[id][entry];
        if (answer == Answer::unknown)
            answer = evaluate(id, config) ? Answer::yes : Answer::no;
        if (answer == Answer::no)
            return false;
    }
    return true;
}

void Checker::confirm(const ConstraintIds& ids, const ValueIndices& config) const
{
    for (const std::size_t id : ids)
        if (has_thrown_[id])
            static_cast<void>(constraints_[id].holds(config));
}

const Constraint* first_broken(const std::vector<Constraint>& constraints, const ConstraintIds& ids,
                               const ValueIndices& config)
{
    std::exception_ptr error;
    for (const std::size_t id : ids) {
        try {
            if (!constraints[id].holds(config))
                return &constraints[id];
        } catch (const InputError&) {
            if (!error)
                error = std::current_exception();
        }
    }
    if (error)
        std::rethrow_exception(error);
    return nullptr;
}

}  // namespace hone::detail
