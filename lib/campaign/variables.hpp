#pragma once

#include <vector>

#include "campaign/context.hpp"

namespace hone::detail {

/// A campaign's `variables` and `sweep`, with what the command line sets.
class VariableTable {
public:
    VariableTable(const CampaignSpec& campaign, Variables overrides);

    /// The listed cases, or else a product, with the last swept variable changing fastest.
    [[nodiscard]] const std::vector<Variables>& combinations() const { return combinations_; }

    /// Puts every variable in scope, and returns them. One that is missing from `given` takes its first
    /// value, and one that is computed from others follows them. One that follows an open one has no value.
    Variables define(const Variables& given, Context& context) const;

    [[nodiscard]] bool is_swept(std::string_view name) const { return swept_.contains(name); }

    /// The swept variables that take more than one value.
    [[nodiscard]] std::vector<std::string> varied() const;

    /// Every variable at each of `sizes`, which stand in for the sweep of those that they name. Throws
    /// InputError on a name that cannot be set.
    [[nodiscard]] std::vector<Variables> combinations_at(const std::vector<Variables>& sizes) const;

    /// Fails on a name that is no variable's, and on text for a number.
    void check_settable(const Variables& values) const;
    /// Fails unless `all`, which `define` gave, has each of the values that it was given.
    void check_taken(const Variables& given, const Variables& all) const;

    /// Whether a swept variable is left that was not set.
    [[nodiscard]] bool has_sweep() const;

    /// Fails on a swept name that nothing reads and that is nearly a declared one.
    void check_swept_names(const std::set<std::string>& read) const;

    /// Runs `action`, which reads the campaign with `given`. NothingFits then names those variables, and in a
    /// sweep so does any other InputError.
    template <class Action>
    auto naming_size(const Variables& given, const Action& action) const
    {
        try {
            return action();
        } catch (const InputError& error) {
            rethrow_with_size(error, given);
        }
    }

private:
    [[noreturn]] void rethrow_with_size(const InputError& error, const Variables& given) const;
    void read_sweep(const Location& where);
    void read_cases(const std::vector<spec::Entries>& cases, const Location& where);
    [[nodiscard]] Context context_before_sweep() const;

    std::string file_;
    spec::Entries declared_;
    spec::Entries sweep_;  ///< for cases, each name as it first stands
    Variables overrides_;
    Named<std::optional<Value>> swept_;  ///< with its first value, once that is known
    std::vector<Variables> combinations_;
};

}  // namespace hone::detail
