#include <fmt/format.h>

#include "base/kernel_files.hpp"
#include "hone/compensated.hpp"
#include "routines/registry.hpp"
#include "routines/sum/plan.hpp"
#include "runtime/call_cache.hpp"

namespace hone::detail {
namespace {

/// Of the widest aligned load in any configuration.
constexpr std::uint64_t sum_load_elements = 4;

std::uint64_t sum_element_bytes(const Vector& vector)
{
    return vector.type == ElementType::float32 ? 4 : 8;
}

void check_sum_vector(cl_command_queue queue, std::string_view name, const Vector& vector, Access access)
{
    if (vector.type != ElementType::float32 && vector.type != ElementType::float64)
        throw InputError(fmt::format("{} must be float32 or float64", name));
    if (std::max(vector.size, vector.offset) > std::uint64_t{1} << 56)
        throw InputError(fmt::format("no buffer holds {}, with a size of {} at an offset of {}", name,
                                     vector.size, vector.offset));
    if (vector.size > 0)
        check_buffer(queue, name, vector.buffer, (vector.offset + vector.size) * sum_element_bytes(vector),
                     access);
}

bool allows_aligned_loads(const Vector& vector)
{
    return vector.offset % sum_load_elements == 0 &&
           starts_aligned(vector.buffer, sum_load_elements * sum_element_bytes(vector));
}

/// A sum has x for y too.
std::shared_ptr<const Prepared> prepare_terms(cl_command_queue queue, bool is_dot, const Vector& x,
                                              const Vector& y, const SumOptions& options)
{
    check_sum_vector(queue, "x", x, Access::read);
    if (is_dot)
        check_sum_vector(queue, "y", y, Access::read);
    if (x.size != y.size)
        throw InputError(fmt::format("x has {} elements and y has {}", x.size, y.size));
    if (x.type != y.type)
        throw InputError("x and y must both be float32, or both float64");

    const Scalar scalar = x.type == ElementType::float32 ? Scalar::f32 : Scalar::f64;
    const SumProblem problem{is_dot, x.size, scalar, options.max_error};
    const bool is_aligned = allows_aligned_loads(x) && allows_aligned_loads(y);
    ByteKey key('s', is_dot, x.size, scalar, options.max_error, is_aligned, options.database.native(),
                options.config);
    CallCache& cache = CallCache::instance();
    return cache.get(queue, std::move(key), [&](LauncherCache& launchers) {
        const RoutineKind& kind = routine_kinds().at(is_dot ? "dot" : "sum");
        const auto request_on = [&](const Device& device) {
            DispatchRequest request = request_for(kind, problem.variables(), device, options.config);
            if (!is_aligned)
                request.required.set("aligned", false);
            return request;
        };
        return prepare_routine(cache.dispatcher(kind, options.database), request_on, launchers);
    });
}

void add_terms(cl_command_queue queue, bool is_dot, const Vector& x, const Vector& y, cl_mem result,
               const SumOptions& options)
{
    const auto prepared = prepare_terms(queue, is_dot, x, y, options);
    const std::uint64_t place = options.result_offset;
    check_sum_vector(queue, "the result", {result, 2, x.type, place}, Access::write);
    for (const Vector* input : {&x, &y})
        if (input->buffer == result && x.size > 0 && place + 2 > input->offset &&
            place < input->offset + x.size)
            throw InputError(fmt::format("the result overlaps {}", input == &x ? "x" : "y"));

    const auto bytes_of = [](const std::uint64_t& number) { return std::as_bytes(std::span(&number, 1)); };
    // With no term, x and y need no buffer.
    const auto memory_of = [&](const Vector& input) { return x.size == 0 ? result : input.buffer; };
    const std::array<Binding, 6> bindings{{{sum_x, memory_of(x)},
                                           {sum_result, result},
                                           {sum_x_offset, nullptr, bytes_of(x.offset)},
                                           {sum_y_offset, nullptr, bytes_of(y.offset)},
                                           {sum_result_offset, nullptr, bytes_of(place)},
                                           {sum_y, memory_of(y)}}};
    prepared->launch(queue, std::span(bindings).first(is_dot ? 6 : 5), options.after, options.done);
}

}  // namespace
}  // namespace hone::detail

namespace hone {

std::string_view compensated_source()
{
    return detail::kernel_files().at("compensated.cl");
}

void sum(cl_command_queue queue, const Vector& x, cl_mem result, const SumOptions& options)
{
    detail::add_terms(queue, false, x, x, result, options);
}

void dot(cl_command_queue queue, const Vector& x, const Vector& y, cl_mem result, const SumOptions& options)
{
    detail::add_terms(queue, true, x, y, result, options);
}

Choice prepare_sum(cl_command_queue queue, const Vector& x, const SumOptions& options)
{
    return detail::prepare_terms(queue, false, x, x, options)->choice;
}

Choice prepare_dot(cl_command_queue queue, const Vector& x, const Vector& y, const SumOptions& options)
{
    return detail::prepare_terms(queue, true, x, y, options)->choice;
}

}  // namespace hone
