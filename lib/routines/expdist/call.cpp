#include "hone/expdist.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backend/executor.hpp"
#include "backend/opencl/cl.hpp"
#include "backend/opencl/devices.hpp"
#include "backend/opencl/memory.hpp"
#include "backend/opencl/module.hpp"
#include "routines/expdist/plan.hpp"
#include "routines/registry.hpp"
#include "runtime/caller_memory.hpp"
#include "runtime/prepare.hpp"

namespace hone::detail {
namespace {

/// One of the four arrays of a call.
struct ExpDistInput {
    const char* name;   ///< in the plan
    const char* title;  ///< in a message
    PointCloud::Values values;
    Shape shape;
    bool holds_scales = false;
    std::optional<Array> copy{};  ///< of values on the host, in the device's type
};

ExpDistProblem expdist_problem_with(const ExpDistOptions& options)
{
    if (options.type != ElementType::float64 && options.type != ElementType::float32)
        throw InputError("ExpDist's type must be float64 or float32");
    const ExpDistProblem problem{.dim = static_cast<std::uint64_t>(options.dim),
                                 .is_normalised = options.normalised,
                                 .scalar = options.type == ElementType::float64 ? Scalar::f64 : Scalar::f32,
                                 .capacity = options.capacity};
    problem.check();
    return problem;
}

Array expdist_array(std::span<const double> values, Shape shape, Scalar scalar)
{
    const auto bytes = std::as_bytes(values);
    Array array{{Scalar::f64}, std::move(shape), {bytes.begin(), bytes.end()}};
    if (scalar != Scalar::f64)
        return array.converted(scalar);
    return array;
}

/// Checks all that can be checked without the device, and copies values that are on the host.
std::array<ExpDistInput, 4> expdist_inputs(cl_command_queue queue, const ExpDistProblem& problem,
                                           const PointCloud& a, const PointCloud& b)
{
    std::array<ExpDistInput, 4> inputs{{{"a", "a.coordinates", a.coordinates, {problem.dim, problem.m}},
                                        {"b", "b.coordinates", b.coordinates, {problem.dim, problem.n}},
                                        {"scale_a", "a.scales", a.scales, problem.scale_a_shape(), true},
                                        {"scale_b", "b.scales", b.scales, problem.scale_b_shape(), true}}};
    for (ExpDistInput& input : inputs) {
        const std::uint64_t count = element_count(input.shape);
        const auto* host = std::get_if<std::span<const double>>(&input.values);
        if (host == nullptr) {
            check_buffer(queue, input.title, std::get<cl_mem>(input.values),
                         count * size_bytes(problem.scalar), Access::read);
            continue;
        }
        if (host->size() != count)
            throw InputError(fmt::format("{} has {} values, but its shape of ({}) takes {}", input.title,
                                         host->size(), fmt::join(input.shape, ", "), count));
        input.copy = expdist_array(*host, input.shape, problem.scalar);
        if (input.holds_scales)
            check_expdist_scales(input.title, *input.copy);
    }
    return inputs;
}

void check_planar(std::span<const RigidTransform> transforms)
{
    for (std::size_t i = 0; i < transforms.size(); ++i) {
        const auto& [rotation, translation] = transforms[i];
        for (const double value : {rotation[2], rotation[5], rotation[6], rotation[7], translation[2]})
            if (std::abs(value) > 1e-12)
                throw InputError(fmt::format("transform {} leaves the plane, and the clouds are 2D", i));
    }
}

/// The slack lets in a matrix that was typed with five digits, or multiplied up in floats. NaN passes.
void check_rigid(std::span<const RigidTransform> transforms, std::size_t dim)
{
    for (std::size_t i = 0; i < transforms.size(); ++i) {
        const std::span<const double> matrix = transforms[i].rotation;
        for (std::size_t row = 0; row < dim; ++row) {
            for (std::size_t other = 0; other <= row; ++other) {
                double product = 0;
                for (std::size_t k = 0; k < dim; ++k)
                    product += matrix[3 * row + k] * matrix[3 * other + k];
                if (std::isfinite(product) && std::abs(product - (row == other ? 1 : 0)) > 1e-4)
                    throw InputError(fmt::format(
                        "transform {} is not rigid: the product of rows {} and {} of its rotation is {}", i,
                        other, row, product));
            }
        }
    }
}

Bytes expdist_transform_bytes(std::span<const RigidTransform> transforms, Scalar scalar)
{
    std::vector<double> values;
    for (const auto& [rotation, translation] : transforms) {
        values.insert(values.end(), rotation.begin(), rotation.end());
        values.insert(values.end(), translation.begin(), translation.end());
    }
    return expdist_array(values, {values.size()}, scalar).bytes;
}

}  // namespace

/// ExpDist's buffers, which grow with the clouds and outlast a call, and an Executor for each series of
/// kernels that it has run. Each step follows all before it, on an out-of-order queue too.
class ExpDistWorkbench : private Stream {
public:
    explicit ExpDistWorkbench(cl_command_queue queue)
        : queue_(queue, true), device_(context_of(queue_)),
          is_out_of_order_((queue_.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) !=
                           0)
    {
    }

    ExpDistWorkbench(const ExpDistWorkbench&) = delete;
    ExpDistWorkbench& operator=(const ExpDistWorkbench&) = delete;
    ~ExpDistWorkbench() override
    {
        // A call that failed half-way may have left uploads running.
        if (!in_flight_.empty())
            queue_.finish();
    }

    [[nodiscard]] cl_command_queue queue() const { return queue_(); }
    [[nodiscard]] const Device& device() const { return device_.info; }

    /// This and `upload` give the input of this name its memory, until the next call of either.
    void borrow(const std::string& name, cl_mem memory) { memory_[name] = memory; }

    void upload(const std::string& name, Bytes content)
    {
        const Bytes& kept = in_flight_.emplace_back(std::move(content));
        cl_mem memory = own(name, kept.size());
        keep_order();
        check(
            clEnqueueWriteBuffer(queue(), memory, CL_FALSE, 0, kept.size(), kept.data(), 0, nullptr, nullptr),
            "copying an input to the device");
    }

    /// Takes a plan with one program.
    void load(Plan plan, const cl::Program& program)
    {
        std::pair key{program(), std::string()};
        for (const Launch& launch : plan.launches)
            key.second += launch.kernel + " ";
        loaded_ = &executors_.try_emplace(key, plan, Modules{module_of(device_, program)}).first->second;
        loaded_->resize(std::move(plan));
    }

    /// Enqueues that plan. Its outputs and scratch are the workbench's own buffers.
    void run()
    {
        for (std::size_t index = 0; const Argument& argument : loaded_->plan().arguments) {
            if (argument.has_memory())
                loaded_->bind_memory(index, argument.role == Role::input
                                                ? memory_[argument.name]
                                                : own(argument.name, argument.size_bytes()));
            ++index;
        }
        loaded_->run(*this);
    }

    /// Waits, and returns the start of an input or output.
    [[nodiscard]] Array read(const std::string& name, DataType type, Shape shape)
    {
        Array array = Array::zeros(type, std::move(shape));
        // The host may be barred from a borrowed buffer.
        cl_mem source = memory_.at(name);
        cl_mem readable = own(name, array.bytes.size());
        keep_order();
        if (readable != source) {
            check(
                clEnqueueCopyBuffer(queue(), source, readable, 0, 0, array.bytes.size(), 0, nullptr, nullptr),
                "copying an input");
            keep_order();
        }
        check(clEnqueueReadBuffer(queue(), readable, CL_TRUE, 0, array.bytes.size(), array.bytes.data(), 0,
                                  nullptr, nullptr),
              "reading from the device");
        in_flight_.clear();
        return array;
    }

private:
    struct Owned {
        cl::Buffer buffer;
        std::uint64_t size_bytes = 0;
    };

    cl_mem own(const std::string& name, std::uint64_t size_bytes)
    {
        Owned& owned = owned_[name];
        if (owned.size_bytes < size_bytes) {
            // By at least half, so that clouds that grow slowly seldom allocate.
            const std::uint64_t room =
                std::max(size_bytes, std::min(owned.size_bytes / 2 * 3, device().max_alloc_size));
            owned = {make_buffer(device_, room, name), room};
        }
        return memory_[name] = owned.buffer();
    }

    // An event for each launch would add a quarter to a small call's time.
    void launch(const Kernel& kernel, const Launch& launch, RunPlace /*place*/) override
    {
        keep_order();
        if (const cl_int code = enqueue_launch(queue(), kernel, launch, {}, nullptr); code != CL_SUCCESS)
            throw ClError(code, "launching '" + launch.kernel + "'");
    }

    void keep_order() const
    {
        if (is_out_of_order_)
            check(clEnqueueBarrierWithWaitList(queue(), 0, nullptr, nullptr), "enqueuing a barrier");
    }

    cl::CommandQueue queue_;
    DeviceContext device_;
    bool is_out_of_order_;
    std::map<std::string, Owned> owned_;
    std::map<std::string, cl_mem> memory_;
    std::map<std::pair<cl_program, std::string>, Executor> executors_;  ///< by program and kernels
    Executor* loaded_ = nullptr;
    std::deque<Bytes> in_flight_;  ///< what uploads may still be reading
};

}  // namespace hone::detail

namespace hone {

class ExpDist::State {
public:
    State(cl_command_queue queue, const ExpDistOptions& options)
        : options_(options), kind_(detail::expdist_problem_with(options)), workbench_(queue)
    {
        using namespace detail;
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
        if (a.has_covariances)
            throw InputError("only b may have covariances");
        ExpDistProblem problem = kind_;
        problem.m = a.count;
        problem.n = b.count;
        problem.has_covariances = b.has_covariances;
        problem.motion = motion;
        problem.check();
        if (problem.dim == 2)
            check_planar(transforms);
        check_rigid(transforms, problem.dim);
        auto inputs = expdist_inputs(workbench_.queue(), problem, a, b);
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
                     max_items < workbench_.device().max_work_group_size
                         ? detail::with_smaller_groups(workbench_.device(), max_items)
                         : workbench_.device()};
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
