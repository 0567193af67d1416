#include "hone/fft.hpp"

#include <array>

#include <fmt/format.h>

#include "routines/fft/plan.hpp"
#include "routines/registry.hpp"
#include "runtime/caller_memory.hpp"
#include "runtime/prepare.hpp"

namespace hone {
namespace {

Variables fft_variables(const FftOptions& options)
{
    if (options.type != ElementType::complex64 && options.type != ElementType::complex128)
        throw InputError("the type of an FFT's elements is complex64 or complex128");
    Value::List shape;
    for (const std::uint64_t side : options.shape) {
        // A Value is signed, and would show it as a negative number.
        if (side > detail::max_fft_elements)
            throw InputError(fmt::format("a side of {} is more than the 2^31 elements of one FFT", side));
        shape.emplace_back(side);
    }
    Value::List axes(options.axes.begin(), options.axes.end());
    return {{"shape", std::move(shape)},
            {"axes", axes.empty() ? Value("all") : Value(std::move(axes))},
            {"inverse", false},
            {"precision", options.type == ElementType::complex128 ? "double" : "single"}};
}

/// The buffer that holds this one's memory, and the offset there.
std::pair<cl_mem, std::size_t> fft_buffer_origin(cl_mem buffer)
{
    const cl::Buffer held(buffer, true);
    cl_mem parent = held.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>()();
    return {parent != nullptr ? parent : buffer, held.getInfo<CL_MEM_OFFSET>()};
}

}  // namespace

struct Fft::State {
    /// The load factor and the store factor.
    using Direction = std::array<detail::Bytes, 2>;

    static Direction direction(detail::FftProblem problem, bool is_inverse)
    {
        problem.is_inverse = is_inverse;
        return {fft_factor(problem, detail::fft_load_factor), fft_factor(problem, detail::fft_store_factor)};
    }

    void run(const Direction& factors, cl_mem x, cl_mem y, const FftEvents& events) const
    {
        using namespace detail;
        check_buffer(queue(), "x", x, size_bytes, Access::read);
        check_buffer(queue(), "y", y, size_bytes, Access::read_write);
        if (x != y) {
            const auto [x_parent, x_offset] = fft_buffer_origin(x);
            const auto [y_parent, y_offset] = fft_buffer_origin(y);
            if (x_parent == y_parent && x_offset < y_offset + size_bytes && y_offset < x_offset + size_bytes)
                throw InputError("x and y overlap; to transform in place, pass the same buffer as both");
        }
        const std::array<Binding, 4> bindings{{{fft_x, x},
                                               {fft_y, y},
                                               {fft_load_factor, nullptr, factors[0]},
                                               {fft_store_factor, nullptr, factors[1]}}};
        prepared.launch(queue(), bindings, events.after, events.done);
    }

    detail::Prepared prepared;
    cl::CommandQueue queue;
    std::uint64_t size_bytes = 0;
    Direction forward, inverse;
};

Fft::Fft(cl_command_queue queue, const FftOptions& options)
{
    const Variables variables = fft_variables(options);
    const detail::FftProblem problem = detail::fft_problem_of(variables);
    detail::Prepared prepared = detail::prepare_routine(queue, detail::routine_kinds().at("fft"), variables,
                                                        options.database, options.config);
    state_ = std::make_shared<const State>(State{
        std::move(prepared), cl::CommandQueue(queue, true), problem.elements() * problem.type().size_bytes(),
        State::direction(problem, false), State::direction(problem, true)});
}

const Choice& Fft::choice() const
{
    return detail::live(state_, "Fft").prepared.choice;
}

void Fft::forward(cl_mem x, cl_mem y, const FftEvents& events) const
{
    const State& state = detail::live(state_, "Fft");
    state.run(state.forward, x, y, events);
}

void Fft::inverse(cl_mem x, cl_mem y, const FftEvents& events) const
{
    const State& state = detail::live(state_, "Fft");
    state.run(state.inverse, x, y, events);
}

}  // namespace hone
