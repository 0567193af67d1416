#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "campaign/campaign.hpp"
#include "campaign/metrics.hpp"
#include "campaign/reference.hpp"

namespace hone::detail {

/// A campaign's `arguments`, `kernels` and `verify`: what runs, as opposed to how it is tuned.
struct SetupDefinition {
    ArgumentTable arguments;
    std::vector<KernelDefinition> kernels;
    Verification verification;
    std::set<std::string> kernel_variables;  ///< those that `kernels` reads, for geometry and builds
};

[[nodiscard]] SetupDefinition read_setup(const CampaignSpec& campaign, Context& context,
                                         const Overrides& overrides);

/// The plans, data and identity of one problem. Making it reads the input files, and finds every mistake that
/// it can without running anything.
class KernelProblem final : public LaunchProblem {
public:
    struct Setting {
        std::shared_ptr<const Overrides> overrides;
        Space space;
        ValueIndices default_config;
        Scoring scoring;
        std::vector<std::string> notices;
        std::optional<Configuration> reference;  ///< completed from `verify.configuration`
        std::uint64_t max_buffer_bytes = 0;      ///< the device's; 0 if unknown
        std::uint64_t seed = 0;
        bool has_data = true;  ///< without data, it gives plans but no workload
    };

    enum class Identity : std::uint8_t {
        present,
        family,  ///< the same for every seed
        former,  ///< as in the first release, where a reference function's answer stood for it
    };

    KernelProblem(SetupDefinition definition, Setting setting);

    /// The text behind each part of ProblemInfo::identity but "measurement".
    [[nodiscard]] Named<std::string> identity(Identity kind) const;
    /// Completes the problem, once those texts have given its identity.
    void set_info(ProblemInfo info) { info_ = std::move(info); }

    [[nodiscard]] const ProblemInfo& info() const override { return info_; }
    [[nodiscard]] const Space& space() const override { return setting_.space; }
    [[nodiscard]] ValueIndices default_config() const override { return setting_.default_config; }
    [[nodiscard]] Plan plan(const ValueIndices& config) const override;
    [[nodiscard]] Workload workload(std::uint64_t seed) const override;
    [[nodiscard]] Metrics metrics(const ValueIndices& config, double time_ms,
                                  const Metrics& observed) const override
    {
        return setting_.scoring.evaluate(space().values(config), time_ms, observed);
    }
    [[nodiscard]] std::optional<Configuration> reference_config() const override
    {
        return setting_.reference;
    }
    [[nodiscard]] bool has_opaque_reference() const override
    {
        return setting_.overrides->reference != nullptr;
    }
    [[nodiscard]] Named<std::string> former_identity() const override;
    [[nodiscard]] std::vector<std::string> notices() const override { return setting_.notices; }
    [[nodiscard]] std::vector<Argument> open_arguments(const ValueIndices& config) const override;
    [[nodiscard]] std::vector<SizeField> size_fields(const ValueIndices& config) const override;

private:
    void lay_out(const ArgumentDefinition& argument);
    void load_input(ArgumentDefinition& argument) const;
    void load_expected();
    void plan_reference();
    void try_fills() const;

    /// Only those in `wanted`, if it is given.
    [[nodiscard]] Named<Array> make_inputs(std::uint64_t seed, const std::set<std::string>* wanted) const;
    [[nodiscard]] Layout expected_layout(const std::string& name) const;
    [[nodiscard]] Array fitted_expected(const std::string& name, Array array) const;
    [[nodiscard]] std::vector<HostArgument> host_arguments(const Named<Array>& inputs) const;
    [[nodiscard]] Named<Array> call_program_reference(const Named<Array>& inputs) const;
    [[nodiscard]] std::string verification_identity(Identity kind) const;

    SetupDefinition definition_;
    Setting setting_;
    ProblemInfo info_;
    Named<Layout> layouts_;  ///< of inputs and outputs, in the widest type that occurs
    Named<DataType> reference_types_;
    std::optional<Plan> reference_;
    Named<Tolerance> tolerances_;
};

}  // namespace hone::detail
