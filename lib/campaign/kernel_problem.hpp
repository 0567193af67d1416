#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "campaign/metrics.hpp"
#include "campaign/problem_data.hpp"

namespace hone::detail {

/// The plans, data and identity of one problem.
class KernelProblem final : public Problem {
public:
    struct Setting {
        Space space;
        ValueIndices default_config;
        Scoring scoring;
        std::vector<std::string> notices;
    };
    using Identity = ProblemData::Identity;

    KernelProblem(SetupDefinition definition, Setting setting, ProblemData::Setting data);
    KernelProblem(const KernelProblem&) = delete;
    KernelProblem& operator=(const KernelProblem&) = delete;

    /// The text behind each part of ProblemInfo::identity but "measurement".
    [[nodiscard]] Named<std::string> identity(Identity kind) const;
    /// Completes the problem, once those texts have given its identity.
    void set_info(ProblemInfo info) { info_ = std::move(info); }
    void add_other_size(std::shared_ptr<const Problem> other) { other_sizes_.push_back(std::move(other)); }
    void add_notice(std::string text) { setting_.notices.push_back(std::move(text)); }

    [[nodiscard]] const SetupDefinition& definition() const { return definition_; }
    [[nodiscard]] const ProblemInfo& info() const override { return info_; }
    [[nodiscard]] const Space& space() const override { return setting_.space; }
    [[nodiscard]] ValueIndices default_config() const override { return setting_.default_config; }
    [[nodiscard]] Plan plan(const ValueIndices& config) const override;
    [[nodiscard]] Workload workload(std::uint64_t seed) const override { return data_.workload(seed); }
    [[nodiscard]] Metrics metrics(const ValueIndices& config, double time_ms,
                                  const Metrics& observed) const override
    {
        return setting_.scoring.evaluate(space().values(config), time_ms, observed);
    }
    [[nodiscard]] std::optional<Configuration> reference_config() const override
    {
        return data_.setting().reference;
    }
    [[nodiscard]] bool has_opaque_reference() const override
    {
        return data_.setting().overrides->reference != nullptr;
    }
    [[nodiscard]] Named<std::string> former_identity() const override;
    [[nodiscard]] std::vector<const Problem*> other_sizes() const override;
    [[nodiscard]] std::vector<std::string> unchecked_outputs() const override;
    [[nodiscard]] std::vector<std::string> notices() const override { return setting_.notices; }

private:
    SetupDefinition definition_;
    Setting setting_;
    ProblemData data_;
    ProblemInfo info_;
    std::vector<std::shared_ptr<const Problem>> other_sizes_;
};

}  // namespace hone::detail
