#include "hone/fft.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "routines/fft/arrays.hpp"
#include "routines/fft/plan.hpp"
#include "routines/fft/routine.hpp"
#include "routines/registry.hpp"
#include "runtime/call_cache.hpp"

namespace hone::detail {
namespace {

/// Without what changes no kernel: the scaling, and the direction of a complex transform.
FftProblem built_problem_of(FftProblem problem)
{
    problem.is_inverse = problem.is_inverse && problem.real_axis;
    problem.norm = FftNorm::backward;
    return problem;
}

Prepared build_fft(const FftCall& call, const Configuration& forced, const Dispatcher& dispatcher,
                   LauncherCache& launchers)
{
    const FftProblem problem = built_problem_of(call.problem);
    return prepare_routine(
        dispatcher, [&](const Device& device) { return fft_request(problem, call.layouts, device, forced); },
        launchers);
}

std::shared_ptr<const Prepared> cached_fft(cl_command_queue queue, const FftCall& call,
                                           const FftOptions& options)
{
    const FftProblem problem = built_problem_of(call.problem);
    const auto& [x, y] = call.layouts;
    ByteKey key('f', options.database.native(), options.config, problem.is_double, problem.is_inverse,
                x.has_offset, x.has_odd_offset, y.has_offset, y.has_odd_offset, problem.shape.size());
    for (std::size_t axis = 0; axis < problem.shape.size(); ++axis)
        key.add(problem.shape[axis], x.strides[axis], y.strides[axis],
                std::ranges::binary_search(problem.axes, axis), problem.real_axis == axis);
    CallCache& cache = CallCache::instance();
    return cache.get(queue, std::move(key), [&](LauncherCache& launchers) {
        return build_fft(call, options.config, cache.dispatcher(routine_kinds().at("fft"), options.database),
                         launchers);
    });
}

void launch_fft(cl_command_queue queue, const Prepared& prepared, const FftCall& call,
                const std::array<const Tensor*, 2>& arrays, const FftEvents& events)
{
    const auto& [x, y] = arrays;
    const Bytes load_factor = fft_factor(call.problem, fft_load_factor);
    const Bytes store_factor = fft_factor(call.problem, fft_store_factor);
    const std::array<std::uint64_t, 2> offsets{x->offset * call.problem.x_type().lanes,
                                               y->offset * call.problem.y_type().lanes};
    const std::array<Binding, 6> bindings{
        {{fft_x, x->buffer},
         {fft_y, y->buffer},
         {fft_load_factor, nullptr, load_factor},
         {fft_store_factor, nullptr, store_factor},
         {fft_x_offset, nullptr, std::as_bytes(std::span(offsets).first(1))},
         {fft_y_offset, nullptr, std::as_bytes(std::span(offsets).last(1))}}};
    prepared.launch(queue, std::span(bindings).first(call.layouts.has_offset() ? 6 : 4), events.after,
                    events.done);
}

}  // namespace
}  // namespace hone::detail

namespace hone {

void fft(cl_command_queue queue, const Tensor& x, const Tensor& y, const FftOptions& options)
{
    const detail::FftCall call = detail::read_fft_call(detail::place_of(queue).context, x, y, options);
    detail::launch_fft(queue, *detail::cached_fft(queue, call, options), call, {&x, &y},
                       {options.after, options.done});
}

Choice prepare_fft(cl_command_queue queue, const Tensor& x, const Tensor& y, const FftOptions& options)
{
    const detail::FftCall call = detail::read_fft_call(detail::place_of(queue).context, x, y, options);
    return detail::cached_fft(queue, call, options)->choice;
}

struct Fft::State {
    State(cl_command_queue given_queue, const FftOptions& given)
        : options(given), problem(detail::fft_problem_of(given)),
          launchers(detail::launchers_for(given_queue)),
          dispatcher(detail::Dispatcher::open(given.database, &detail::routine_kinds().at("fft"))),
          queue(given_queue, true), forward(detail::build_fft({problem, detail::FftLayouts::dense(problem)},
                                                              options.config, dispatcher, *launchers))
    {
    }

    void run(bool is_inverse, cl_mem from, cl_mem to, const FftEvents& events) const
    {
        const ElementType part = problem.is_double ? ElementType::float64 : ElementType::float32;
        const Tensor signal{is_inverse ? to : from, problem.shape, options.real ? part : options.type};
        const Tensor spectrum{is_inverse ? from : to, problem.spectrum_shape(), options.type};
        const Tensor &x = is_inverse ? spectrum : signal, &y = is_inverse ? signal : spectrum;
        const detail::FftCall call =
            detail::read_fft_call(detail::place_of(queue()).context, x, y,
                                  {.axes = options.axes, .norm = options.norm, .inverse = is_inverse});
        detail::launch_fft(queue(), is_inverse && options.real ? real_inverse_for(call) : forward, call,
                           {&x, &y}, events);
    }

    const detail::Prepared& real_inverse_for(const detail::FftCall& call) const
    {
        const std::scoped_lock lock(mutex);
        if (!real_inverse)
            real_inverse = detail::build_fft(call, options.config, dispatcher, *launchers);
        return *real_inverse;
    }

    FftOptions options;
    detail::FftProblem problem;
    std::shared_ptr<detail::LauncherCache> launchers;
    detail::Dispatcher dispatcher;
    cl::CommandQueue queue;
    detail::Prepared forward;  ///< and the inverse of a complex transform
    mutable std::mutex mutex;
    mutable std::optional<detail::Prepared> real_inverse;
};

Fft::Fft(cl_command_queue queue, const FftOptions& options)
{
    if (options.inverse || !options.after.empty() || options.done != nullptr)
        throw InputError("an Fft takes its direction and its events at each call, and not in its options");
    state_ = std::make_shared<const State>(queue, options);
}

const Choice& Fft::choice() const
{
    return detail::live(state_, "Fft").forward.choice;
}

void Fft::forward(cl_mem x, cl_mem y, const FftEvents& events) const
{
    detail::live(state_, "Fft").run(false, x, y, events);
}

void Fft::inverse(cl_mem x, cl_mem y, const FftEvents& events) const
{
    detail::live(state_, "Fft").run(true, x, y, events);
}

}  // namespace hone
