#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/random.hpp"
#include "plan/problem.hpp"
#include "plan/verify/tolerance.hpp"

namespace hone::detail {

/// A constraint of a routine's own.
struct Rule {
    std::string text;
    std::vector<std::string> parameters;  ///< `holds` is given these alone
    std::function<bool(const Configuration&)> holds;
};

/// Says that `values` break it, if they do.
[[nodiscard]] std::optional<std::string> breach_of(const Rule& rule, const Configuration& values);

/// Neighbouring elements of an array.
struct ElementRange {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
};

/// A quick run that shows whether a driver compiles a configuration rightly.
struct KnownAnswer {
    Plan plan;
    /// Its inputs, expected outputs and tolerances. It is not called for a plan that has been checked before.
    std::function<Workload()> workload;
    /// Unless empty, each array of the workload holds only these elements, joined. The rest of an input is
    /// zero, and the rest of an output is not compared.
    std::vector<ElementRange> excerpt;
    std::vector<ElementRange> output_excerpt{};  ///< unless empty, it stands for `excerpt` in the outputs
};

/// A kernel at one size on one device, as the Dispatcher sees it. Its functions may be called from several
/// threads.
class Dispatchable {
public:
    virtual ~Dispatchable() = default;

    [[nodiscard]] virtual Configuration defaults() const = 0;

    /// Every plan has the same inputs and outputs.
    [[nodiscard]] virtual Plan plan(const Configuration& values) const = 0;

    /// Why `values`, which name every parameter, cannot run here.
    [[nodiscard]] virtual std::optional<std::string> obstacle(const Configuration& values) const = 0;

    /// Whether a problem with this identity had these sources, and if `compares_launch`, this very launch.
    /// Its data, and how it was checked and timed, do not make it another kernel.
    [[nodiscard]] virtual bool has_identity(const Named<std::string>& tuned, bool compares_launch) const = 0;

    /// Whether a winner at other variables is a better guess than the defaults, if it can run here. It may
    /// throw InputError on variables that are not this kernel's.
    [[nodiscard]] virtual bool can_learn_from(const Variables& /*tuned*/) const { return false; }

    /// A value for every parameter, from the configuration that won at `tuned`. Nothing if it would not suit.
    [[nodiscard]] virtual std::optional<Configuration> adapt(const ProblemInfo& tuned,
                                                             const Configuration& config) const;

    /// What to try if the defaults fail too.
    [[nodiscard]] virtual std::optional<Configuration> fallback() const { return std::nullopt; }

    /// What a configuration must get right before it runs for an application. They cost little at any size,
    /// and as far as they can, they run the very programs of `plan(values)`, which then need no other build.
    [[nodiscard]] virtual std::vector<KnownAnswer> known_answers(const Configuration& /*values*/) const
    {
        return {};
    }
};

/// A built-in routine at one size on one device: what stands in for a campaign's `arguments`, `kernels` and
/// `verify`.
class Routine : public Dispatchable {
public:
    [[nodiscard]] virtual std::vector<Parameter> parameters() const = 0;
    [[nodiscard]] virtual std::vector<Rule> rules() const = 0;

    /// It goes by those two and lists no space, which would cost more than a build.
    [[nodiscard]] std::optional<std::string> obstacle(const Configuration& values) const override;

    /// The parts "source", "options", "arguments" and "geometry" of ProblemInfo::identity.
    [[nodiscard]] virtual Named<std::string> identity() const;
    [[nodiscard]] bool has_identity(const Named<std::string>& tuned, bool compares_launch) const override
    {
        return is_same_kernel(identity(), tuned, compares_launch);
    }

    /// Fixed configurations whose plans between them use every kernel and every branch of `plan`. They are
    /// never run: a change in their plans is what makes stored results stale.
    [[nodiscard]] virtual std::vector<Configuration> probes() const = 0;

    /// The texts from which it assembles another source for each size, if it does. These then tell whether a
    /// winner of another size is out of date.
    [[nodiscard]] virtual std::vector<std::string_view> templates() const { return {}; }

    /// Uniform in [-1, 1), or over all values of a byte, unless a routine needs something else.
    [[nodiscard]] virtual Array make_input(const Argument& argument, Random random) const;

    /// The inputs that a user who gives arrays may leave out, at the values with which they have no effect.
    [[nodiscard]] virtual Named<Array> neutral_inputs() const { return {}; }

    /// The inputs that have no effect at these variables, each with the reason.
    [[nodiscard]] virtual Named<std::string> unread_inputs() const { return {}; }

    /// Each output, computed on the host in higher precision.
    [[nodiscard]] virtual Named<Array> reference(const Named<Array>& inputs) const = 0;
    [[nodiscard]] virtual Named<Tolerance> tolerances(const Named<Array>& inputs) const = 0;
};

/// A configuration of a small problem on random inputs, against the routine's reference.
[[nodiscard]] KnownAnswer known_answer_of(const std::shared_ptr<const Routine>& small,
                                          const Configuration& values);

/// What a campaign's `routine` key can name.
struct RoutineKind {
    std::string name;
    std::string_view winners;  ///< the text of the winners file that ships with it, if any
    Variables defaults;        ///< every variable that it reads
    std::vector<std::string> size_variables;
    /// Changes to `defaults`, each a problem for `hone selftest`. Their known answers must have no excerpt.
    std::vector<Variables> selftests{{{"precision", "single"}}, {{"precision", "double"}}};
    /// Is given every variable. Throws InputError on a bad value. A blank device offers every precision.
    std::function<std::unique_ptr<const Routine>(const Variables&, const Device&)> make;
    /// For a routine that knows which winner is nearest: the one whose numbers differ least in all, on any
    /// device of the architecture. Throws as `make` does.
    std::function<std::vector<double>(const Variables&)> coordinates{};
    /// Those of `defaults` that it has gained since its first release.
    std::vector<std::string> later_variables{};
};

/// Equal for plans that build and launch the same. Winners files hold it, so its spelling must not change.
[[nodiscard]] std::string digest_of(const Plan& plan);

/// `values`, with those of `changes` that it has a name for.
[[nodiscard]] Configuration overlaid(Configuration values, const Configuration& changes);

/// Throws InputError if one of `values` is for no parameter.
void check_names(const std::vector<Parameter>& parameters, const Configuration& values);

/// Names one of `values` that its parameter does not have, if there is one.
[[nodiscard]] std::optional<std::string> unknown_value(const std::vector<Parameter>& parameters,
                                                       const Configuration& values);

/// The device, as if it allowed fewer work-items in a group: the largest power of two up to `max_items`.
[[nodiscard]] Device with_smaller_groups(Device device, std::uint64_t max_items);

/// A variable that is a whole number from `least` up. Throws InputError otherwise.
[[nodiscard]] std::uint64_t size_variable(const Variables& variables, const std::string& name,
                                          std::int64_t least = 0);

/// The variable `precision`, which is single or double. Throws InputError otherwise.
[[nodiscard]] Scalar single_or_double(const Variables& variables);

/// Throws InputError if the scalar is a double and the device has none. A device without a name is any
/// device.
void check_scalar(const Device& device, Scalar scalar);

/// A variable that is true or false. Throws InputError otherwise.
[[nodiscard]] bool flag_variable(const Variables& variables, const std::string& name);

}  // namespace hone::detail
