#pragma once

#include "campaign/setup.hpp"
#include "plan/workload.hpp"

namespace hone::detail {

/// The inputs of one problem, and what judges its outputs. Making it reads their files, and finds every
/// mistake that it can without running anything.
class ProblemData {
public:
    struct Setting {
        std::shared_ptr<const Overrides> overrides;
        std::vector<Parameter> parameters;
        Configuration default_values;
        std::optional<Configuration> reference;  ///< completed from `verify.configuration`
        std::uint64_t max_buffer_bytes = 0;      ///< the device's; 0 if unknown
        std::uint64_t seed = 0;
    };

    enum class Identity : std::uint8_t {
        present,
        family,  ///< the same for every seed
        former,  ///< as in the first release, where a reference function's answer stood for it
    };

    /// The definition must outlive it. Its fills get the content of their files.
    ProblemData(SetupDefinition& definition, Setting setting);

    [[nodiscard]] const Setting& setting() const { return setting_; }
    [[nodiscard]] Workload workload(std::uint64_t seed) const;

    /// Adds a configuration's own inputs, and the arguments of its check.
    void complete(Plan& plan, const Configuration& values) const;

    /// The texts behind these two parts of ProblemInfo::identity.
    [[nodiscard]] std::string inputs_identity(Identity kind) const;
    [[nodiscard]] std::string verification_identity(Identity kind) const;

private:
    void lay_out(const ArgumentDefinition& argument);
    void load_input(ArgumentDefinition& argument) const;
    void load_fill(Fill& fill, const std::string& name, const Layout& layout, const Location& where,
                   const Fields& fields) const;
    void load_expected(Named<Fill>& expected) const;
    void plan_reference();
    void try_fills() const;

    /// Only those in `wanted`, if it is given.
    [[nodiscard]] Named<Array> make_inputs(std::uint64_t seed, const std::set<std::string>* wanted) const;
    [[nodiscard]] Named<Array> make_other_values(std::uint64_t seed) const;
    [[nodiscard]] Named<AnswerForm> make_forms(const Named<Array>& inputs) const;
    void add_expected(const std::string& name, const Fill& fill, Workload& workload) const;
    [[nodiscard]] const ArgumentDefinition& argument_named(const std::string& name) const;
    [[nodiscard]] bool is_counted(const std::string& output) const;
    [[nodiscard]] Layout expected_layout(const std::string& name) const;
    [[nodiscard]] Array fitted_expected(const std::string& name, Array array) const;
    [[nodiscard]] Argument passed_argument(std::size_t index, const Configuration& values) const;
    [[nodiscard]] std::vector<HostArgument> host_arguments(const Named<Array>& inputs) const;
    [[nodiscard]] Named<Array> call_program_reference(const Named<Array>& inputs) const;

    const SetupDefinition& definition_;
    Setting setting_;
    /// Of the inputs and outputs that no parameter changes, in the widest type that occurs.
    Named<Layout> layouts_;
    Named<DataType> reference_types_;
    std::optional<Plan> reference_;
    Named<Tolerance> tolerances_;
};

}  // namespace hone::detail
