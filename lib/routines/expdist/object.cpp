#include <algorithm>
#include <optional>

#include "hone/expdist.hpp"
#include "routines/expdist/inputs.hpp"
#include "routines/expdist/plan.hpp"
#include "routines/expdist/workbench.hpp"
#include "routines/registry.hpp"
#include "runtime/prepare.hpp"

namespace hone {

class ExpDist::State {
public:
    State(cl_command_queue queue, const ExpDistOptions& options)
        : options_(options), kind_(detail::expdist_problem_with(options)), workbench_(queue)
    {
        using namespace detail;
        if (!options.transforms.empty() || options.rotates_scales_only || options.result_offset != 0 ||
            !options.after.empty() || options.done != nullptr)
            throw InputError(
                "transforms, a result's offset and events are options of the function expdist; an "
                "ExpDist takes transforms in its calls, and waits for its result");
        // The rules depend on the clouds, so only the names and the values can be checked this early.
        const auto parameters = routine_.make(kind_.variables(), workbench_.device())->parameters();
        check_names(parameters, options.config);
        if (const auto reason = unknown_value(parameters, options.config))
            refuse_forced(workbench_.device(), *reason);
    }

    std::vector<double> evaluate(const PointCloud& a, const PointCloud& b, detail::ExpDistMotion motion,
                                 std::span<const RigidTransform> transforms)
    {
        using namespace detail;
        ExpDistProblem kind = kind_;
        kind.motion = motion;
        auto [problem, inputs] = read_expdist_call(workbench_.queue(), kind, a, b, transforms);
        if (problem.m == 0 || problem.n == 0 || transforms.empty())
            return std::vector<double>(transforms.size());

        last_build_ = &build_for(problem);
        used_column_kernel_ = needs_column_kernel(problem, last_build_->config);
        for (ExpDistInput& input : inputs) {
            if (input.copy)
                workbench_.upload(input.name, std::move(input.copy->bytes));
            else
                workbench_.borrow(input.name, std::get<cl_mem>(input.values));
        }
        std::vector<double> costs = run(problem, transforms);
        record_call(problem);
        // A bad variance makes the cost NaN, so buffers are looked at only then.
        if (std::ranges::any_of(costs, [](double cost) { return std::isnan(cost); }))
            for (const ExpDistInput& input : inputs)
                if (input.holds_scales && !input.copy)
                    check_expdist_scales(input.title,
                                         workbench_.read(input.name, {problem.scalar}, input.shape));
        return costs;
    }

    [[nodiscard]] const Choice& choice() const { return last_build_->choice; }
    [[nodiscard]] bool used_column_kernel() const { return used_column_kernel_; }

private:
    struct Variant {
        Choice choice;
        detail::ExpDistConfig config;
        cl::Program program;
        Device device;  ///< with the largest group that the program allows
    };

    const Variant& build_for(const detail::ExpDistProblem& problem)
    {
        Variant& build = problem.has_covariances ? with_covariances_ : with_variances_;
        if (build.program() == nullptr) {
            const auto [choice, launcher, max_items, tally] = detail::prepare_routine(
                workbench_.queue(), routine_, problem.variables(), options_.database, options_.config);
            build = {choice, detail::ExpDistConfig::of(choice.config), launcher->program(0),
                     detail::expdist_device_within(workbench_.device(), max_items)};
        }
        return build;
    }

    /// One configuration serves every size, so it is the winner of at most one.
    void record_call(const detail::ExpDistProblem& problem)
    {
        if (std::exchange(tallied_, problem) != problem) {
            const Variables variables = problem.variables();
            const bool has_winner = choice().match == Match::forced ||
                                    (choice().match == Match::exact && choice().tuned_variables == variables);
            tally_ = has_winner ? nullptr
                                : detail::SizeTally::start(routine_.name, variables, workbench_.device());
        }
        if (tally_)
            tally_->count_call();
    }

    std::vector<double> run(detail::ExpDistProblem problem, std::span<const RigidTransform> transforms)
    {
        using namespace detail;
        std::vector<double> costs;
        const std::uint64_t most = max_expdist_transforms(problem, last_build_->config);
        while (costs.size() < transforms.size()) {
            problem.transforms = std::min<std::uint64_t>(most, transforms.size() - costs.size());
            if (planned_ != problem) {
                workbench_.load(expdist_plan(problem, last_build_->config, last_build_->device),
                                last_build_->program);
                planned_ = problem;
            }
            if (problem.motion != ExpDistMotion::stays)
                workbench_.upload(
                    "rotation", expdist_transform_bytes(transforms.subspan(costs.size(), problem.transforms),
                                                        problem.scalar));
            workbench_.run();
            const Array part = workbench_.read("cost", {problem.scalar}, {problem.transforms});
            for (std::size_t i = 0; i < problem.transforms; ++i)
                costs.push_back(part.get(i));
        }
        return costs;
    }

    const detail::RoutineKind& routine_ = detail::routine_kinds().at("expdist");
    std::optional<detail::ExpDistProblem> tallied_;
    std::shared_ptr<detail::SizeTally> tally_;
    ExpDistOptions options_;
    detail::ExpDistProblem kind_;  ///< what every call has in common
    detail::ExpDistWorkbench workbench_;
    Variant with_variances_, with_covariances_;
    const Variant* last_build_ = &with_variances_;
    bool used_column_kernel_ = false;
    std::optional<detail::ExpDistProblem> planned_;
};

ExpDist::ExpDist(cl_command_queue queue, const ExpDistOptions& options)
{
    if (queue == nullptr)
        throw InputError("ExpDist needs a command queue");
    state_ = std::make_unique<State>(queue, options);
}

ExpDist::ExpDist(ExpDist&& other) noexcept = default;
ExpDist& ExpDist::operator=(ExpDist&& other) noexcept = default;
ExpDist::~ExpDist() = default;

double ExpDist::cost(const PointCloud& a, const PointCloud& b)
{
    return detail::live(state_, "ExpDist")
        .evaluate(a, b, detail::ExpDistMotion::stays, std::array{RigidTransform{}})[0];
}

double ExpDist::cost(const PointCloud& a, const PointCloud& b, const RigidTransform& transform)
{
    return costs(a, b, {&transform, 1})[0];
}

double ExpDist::cost_with_rotated_scales(const PointCloud& a, const PointCloud& b,
                                         const std::array<double, 9>& rotation)
{
    return detail::live(state_, "ExpDist")
        .evaluate(a, b, detail::ExpDistMotion::turns_scales, std::array{RigidTransform{rotation}})[0];
}

std::vector<double> ExpDist::costs(const PointCloud& a, const PointCloud& b,
                                   std::span<const RigidTransform> transforms)
{
    return detail::live(state_, "ExpDist").evaluate(a, b, detail::ExpDistMotion::moves, transforms);
}

const Choice& ExpDist::choice() const
{
    return detail::live(state_, "ExpDist").choice();
}

bool ExpDist::used_column_kernel() const
{
    return detail::live(state_, "ExpDist").used_column_kernel();
}

}  // namespace hone
