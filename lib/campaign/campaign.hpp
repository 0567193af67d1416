#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "campaign/context.hpp"
#include "plan/problem.hpp"
#include "plan/settings.hpp"

namespace hone::detail {

class KernelProblem;
class VariableTable;
struct Reading;

/// What the command line or a program puts in place of parts of a campaign.
struct Overrides {
    Variables variables;    ///< setting a swept variable fixes it
    Named<Array> inputs;    ///< in place of fills
    Named<Array> expected;  ///< in place of the campaign's reference
    /// In place of the campaign's reference: given the inputs, and zeroed outputs or copies of inouts to
    /// fill.
    std::function<Named<Array>(const Named<Array>& inputs, Named<Array> outputs)> reference;
    std::vector<std::string> observed_names;  ///< values from the program's own observers
    bool is_launch_only = false;              ///< leaves input files and the reference unread
    Named<RoutineKind> routines;              ///< what `routine` may name
};

/// A campaign, checked as far as is possible without a device. Immutable, and cheap to copy.
/// Every function throws InputError, with file, line and column, on a mistake in it.
class CampaignFile {
public:
    explicit CampaignFile(CampaignSpec campaign, Overrides overrides = {});

    /// From YAML. `path` names the text in messages, and files are found beside it.
    [[nodiscard]] static CampaignFile parse(const std::string& text, const std::filesystem::path& path,
                                            Overrides overrides = {});

    [[nodiscard]] const CampaignSpec& spec() const { return *spec_; }
    [[nodiscard]] const std::string& name() const { return name_; }
    /// Whose devices can run it, as in Device::backend.
    [[nodiscard]] const std::string& backend() const { return backend_; }

    /// The variables of each problem: one set, or one for each combination of a sweep.
    [[nodiscard]] std::vector<Variables> combinations() const;

    [[nodiscard]] bool is_sweep() const;
    [[nodiscard]] const VariableTable& variables() const { return *variables_; }

    [[nodiscard]] const SearchSettings& search() const { return search_; }
    /// Where `search.strategy` stands, for errors about it and its options.
    [[nodiscard]] Location search_location() const;
    [[nodiscard]] const MeasureSettings& measure() const { return measure_; }

    /// Whether any expression reads `device.`; if none does, `space` and `bind` accept a blank Device.
    [[nodiscard]] bool needs_device() const { return needs_device_; }

    /// False for a campaign that only describes a space, which can be counted but not bound.
    [[nodiscard]] bool has_kernels() const { return !spec_->kernels.empty() || spec_->routine; }

    /// This and the functions that bind throw NothingFits, naming the variables, if no configuration is
    /// valid.
    [[nodiscard]] Space space(const Variables& variables, const Device& device) const;

    /// The message of the NothingFits that `space` would throw.
    [[nodiscard]] std::optional<std::string> why_nothing_fits(const Variables& variables,
                                                              const Device& device) const;

    /// `seed` is the one that the workload will be made with: it enters the identity if any fill is random.
    [[nodiscard]] std::shared_ptr<const Problem> bind(const Variables& variables, const Device& device,
                                                      std::uint64_t seed) const;

    /// The campaign as an application needs it: without its data, its reference and its metrics. It cannot be
    /// bound. `files`, unless null, stand in for its source files.
    [[nodiscard]] CampaignFile for_launch(std::shared_ptr<const SourceFiles> files = nullptr) const;

    /// Of a campaign that `for_launch` gave. Fails on a change that no variable takes.
    [[nodiscard]] Reading read_for_launch(const Variables& changes, const Device& device,
                                          OpenVariables open = {}) const;
    /// The parts of ProblemInfo::identity that tell one launch from another, if no variable was left open.
    [[nodiscard]] Named<std::string> launch_identity(const Reading& reading) const;
    /// Problem::default_config, without the rest of the problem.
    [[nodiscard]] Configuration default_values(const Variables& variables, const Device& device) const;

    /// The variables that the shapes of buffers and images depend on.
    [[nodiscard]] std::vector<std::string> size_variables() const { return size_variables_; }
    /// Those that decide how often loops run.
    [[nodiscard]] std::vector<std::string> loop_variables() const { return loop_variables_; }

private:
    void require_kernels() const;
    /// Stops after the constraints.
    [[nodiscard]] Reading read_up_to_space(const Variables& given, const Device* device,
                                           OpenVariables open = {}) const;
    [[nodiscard]] Reading read(const Variables& given, const Device* device, OpenVariables open = {}) const;
    /// With no device, at the first size where every parameter has a value.
    [[nodiscard]] Reading read_any_size() const;
    [[nodiscard]] ProblemInfo info_of(const Reading& reading, Named<std::string> parts) const;
    [[nodiscard]] std::string measurement() const;
    [[nodiscard]] Named<std::string> identity(Named<std::string> texts, const Variables& values) const;
    /// At another size than the one that is tuned, its default configuration need not run.
    [[nodiscard]] std::shared_ptr<KernelProblem> bind_kernels(const Variables& given, const Device& device,
                                                              std::uint64_t seed,
                                                              bool is_other_size = false) const;
    void add_other_sizes(KernelProblem& problem, std::uint64_t seed) const;

    std::shared_ptr<const CampaignSpec> spec_;
    std::shared_ptr<const Overrides> overrides_;
    std::shared_ptr<const VariableTable> variables_;
    std::string name_;
    std::string backend_;
    SearchSettings search_;
    MeasureSettings measure_;
    bool needs_device_ = false;
    std::vector<std::string> size_variables_;
    std::vector<std::string> loop_variables_;
};

/// Without its reference, its metrics and its inputs' fills. An input that has its file's shape keeps that.
[[nodiscard]] CampaignSpec without_data(CampaignSpec campaign);

/// Reads the value of `--set NAME=VALUE` or `--config`: a number, true or false, a list, an expression of
/// constants such as 2**20, or else text.
[[nodiscard]] Value parse_value(const std::string& text);

}  // namespace hone::detail
