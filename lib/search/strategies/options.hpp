#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plan/settings.hpp"

namespace hone::detail {

/// The numbers that an option may take.
struct OptionRange {
    double least = 0;
    double most = 1;
    bool excludes_min = false;
};

/// Reads a strategy's options. Each function throws InputError on a value that does not fit, and gives the
/// fallback for an option that is not set.
class StrategyOptions {
public:
    explicit StrategyOptions(const SearchSettings& settings) : settings_(&settings) {}

    [[nodiscard]] std::optional<std::uint64_t> count(const std::string& name, std::uint64_t least = 1);
    [[nodiscard]] std::optional<double> number(const std::string& name, const OptionRange& range);
    [[nodiscard]] std::optional<bool> flag(const std::string& name);
    /// One of `choices`, spelt as it is there whatever the user's case.
    [[nodiscard]] std::optional<std::string> choice(const std::string& name,
                                                    const std::vector<std::string>& choices);

    /// Takes Kernel Tuner's `constraint_aware`, which cannot be turned off here.
    void accept_constraint_aware();

    /// Throws InputError on an option that nothing has read.
    void refuse_unread() const;

    [[noreturn]] void refuse(const std::string& name, std::string_view expected,
                             std::string_view advice = {}) const;

private:
    const Value* read(const std::string& name);

    const SearchSettings* settings_;
    std::vector<std::string> known_;
};

}  // namespace hone::detail
