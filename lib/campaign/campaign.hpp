#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "problem/problem.hpp"
#include "problem/settings.hpp"

namespace hone::detail {

/// What the command line or a program puts in place of parts of a campaign.
struct Overrides {
    Variables variables;    ///< setting a swept variable fixes it
    Named<Array> inputs;    ///< in place of fills
    Named<Array> expected;  ///< in place of the campaign's reference
    /// In place of the campaign's reference: given the inputs, and zeroed outputs or copies of inouts to
    /// fill.
    std::function<Named<Array>(const Named<Array>& inputs, Named<Array> outputs)> reference;
    std::vector<std::string> observed_names;  ///< values from the program's own observers
};

/// A campaign file, read and checked as far as is possible without a device. Immutable, and cheap to copy.
/// Every function throws InputError, with file, line and column, on a mistake in it.
class CampaignFile {
public:
    /// `path` names the text in messages, and files are found beside it.
    [[nodiscard]] static CampaignFile parse(const std::string& text, const std::filesystem::path& path,
                                            Overrides overrides = {});

    [[nodiscard]] const std::string& name() const;

    /// The variables of each problem: one set, or one for each combination of a sweep.
    [[nodiscard]] std::vector<Variables> combinations() const;

    [[nodiscard]] bool is_sweep() const;

    [[nodiscard]] const SearchSettings& search() const;
    /// Where `search.strategy` stands, for errors about it and its options.
    [[nodiscard]] const Location& search_location() const;
    [[nodiscard]] const MeasureSettings& measure() const;

    /// Whether any expression reads `device.`; if none does, `space` and `bind` accept a blank Device.
    [[nodiscard]] bool needs_device() const;

    /// False for a campaign that only describes a space, which can be counted but not bound.
    [[nodiscard]] bool has_kernels() const;

    [[nodiscard]] Space space(const Variables& variables, const Device& device) const;

    /// `seed` is the one that the workload will be made with: it enters the identity if any fill is random.
    [[nodiscard]] std::shared_ptr<const Problem> bind(const Variables& variables, const Device& device,
                                                      std::uint64_t seed) const;

    /// The variables that the shapes of buffers and images depend on.
    [[nodiscard]] std::vector<std::string> size_variables() const;

private:
    struct State;
    std::shared_ptr<const State> state_;
};

/// Reads the value of `--set NAME=VALUE` or `--config`: a number, true or false, a list, an expression of
/// constants such as 2**20, or else text.
[[nodiscard]] Value parse_value(const std::string& text);

}  // namespace hone::detail
