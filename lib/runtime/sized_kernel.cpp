#include "runtime/sized_kernel.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "base/text.hpp"
#include "runtime/caller_memory.hpp"

namespace hone::detail {
namespace {

std::size_t image_info(cl_mem image, cl_image_info name)
{
    std::size_t value = 0;
    check(clGetImageInfo(image, name, sizeof value, &value, nullptr), "examining an image");
    return value;
}

[[noreturn]] void refuse_argument(const Argument& argument, std::string_view passed)
{
    const std::string type = argument.type.name();
    const std::string wanted =
        !argument.fields.empty()
            ? fmt::format("a buffer of {} structs ({} bytes)",
                          argument.size_bytes() / argument.element_bytes(), argument.size_bytes())
        : argument.is_struct                   ? fmt::format("a struct of {} bytes", argument.value.size())
        : argument.kind == ArgumentKind::value ? fmt::format("a value of type {}", type)
        : argument.kind == ArgumentKind::image
            ? fmt::format("an image of {} {}", spell_size(argument.shape), type)
            : fmt::format("a buffer of {} {} ({} bytes)", spell_size(argument.shape), type,
                          argument.size_bytes());
    throw InputError(fmt::format("'{}' is {}, but {} was passed", argument.name, wanted, passed));
}

void check_passed_value(const Argument& argument, const KernelArgument& passed)
{
    using Kind = KernelArgument::Kind;
    if (passed.kind() == Kind::memory)
        refuse_argument(argument, "a buffer or an image");
    // cl_half is an integer type.
    const bool is_real = is_float(argument.type.scalar) && argument.type.scalar != Scalar::f16;
    const bool is_scalar = !argument.is_struct && argument.type.lanes == 1;
    const bool is_right_kind =
        passed.kind() == Kind::bytes || (is_scalar && is_real == (passed.kind() == Kind::real));
    if (!is_right_kind || passed.bytes().size() != argument.value.size())
        refuse_argument(argument, fmt::format("{} of {} bytes",
                                              passed.kind() == Kind::real      ? "a floating-point number"
                                              : passed.kind() == Kind::integer ? "an integer"
                                                                               : "a value",
                                              passed.bytes().size()));
}

double number_at(std::span<const std::byte> bytes, const SizeField& field)
{
    return with_scalar(field.scalar, [&]<class T>(T number) {
        std::memcpy(static_cast<void*>(&number), &bytes[field.offset], sizeof number);
        return static_cast<double>(number);
    });
}

void check_passed_sizes(const SizedKernel::Place& place, const KernelArgument& passed)
{
    for (const SizeField& field : place.sizes) {
        const double built = number_at(place.argument->value, field),
                     asked = number_at(passed.bytes(), field);
        if (asked > built)
            throw InputError(fmt::format("{} was passed for '{}', but the launch is sized for {}, so it "
                                         "would do only part of the work; "
                                         "give the size as the variable '{}'",
                                         asked, place.argument->name, built, field.variable));
    }
}

void check_passed_image(const Argument& argument, cl_mem image, cl_mem_object_type type)
{
    constexpr std::array<cl_mem_object_type, 3> types{CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                                      CL_MEM_OBJECT_IMAGE3D};
    constexpr std::array<cl_image_info, 3> sides{CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH};
    const std::size_t rank = argument.shape.size();
    if (type != types.at(rank - 1))
        refuse_argument(argument, type == CL_MEM_OBJECT_BUFFER ? "a buffer" : "another kind of image");
    for (std::size_t axis = 0; axis < rank; ++axis)
        if (const std::size_t side = image_info(image, sides.at(axis));
            side < argument.shape[rank - 1 - axis])
            refuse_argument(argument, fmt::format("one with a {} of {}",
                                                  std::array{"width", "height", "depth"}.at(axis), side));
    if (const std::size_t size = image_info(image, CL_IMAGE_ELEMENT_SIZE); size != argument.type.size_bytes())
        refuse_argument(argument, fmt::format("one with pixels of {} bytes", size));
}

void check_passed_memory(const SizedKernel::Place& place, const KernelArgument& passed, cl_context context)
{
    const Argument& argument = *place.argument;
    cl_mem memory = passed.memory();
    if (memory == nullptr)
        refuse_argument(argument, passed.kind() == KernelArgument::Kind::memory ? "a null one" : "a value");
    if (memory_info<cl_context>(memory, CL_MEM_CONTEXT) != context)
        refuse_argument(argument, "one of another context");
    const auto flags = memory_info<cl_mem_flags>(memory, CL_MEM_FLAGS);
    if ((flags & CL_MEM_READ_ONLY) != 0 && argument.role != Role::input)
        refuse_argument(argument, "a read-only one");
    if ((flags & CL_MEM_WRITE_ONLY) != 0 && argument.role != Role::output)
        refuse_argument(argument, "a write-only one");

    const auto type = memory_info<cl_mem_object_type>(memory, CL_MEM_TYPE);
    if (argument.kind == ArgumentKind::image)
        check_passed_image(argument, memory, type);
    else if (type != CL_MEM_OBJECT_BUFFER)
        refuse_argument(argument, "an image");
    else if (const auto size = memory_info<std::size_t>(memory, CL_MEM_SIZE); size < place.size_bytes)
        refuse_argument(argument, fmt::format("one of {} bytes", size));
}

}  // namespace

SizedKernel::SizedKernel(std::string name, Prepared prepared, const OpenCampaign& campaign,
                         const OpenCampaign::Size& size)
    : name_(std::move(name)), prepared_(std::move(prepared)), open_arguments_(campaign.open_arguments())
{
    const std::vector<Argument>& planned = prepared_.launcher->plan().arguments;
    places_.reserve(open_arguments_->size());
    for (const OpenArgument& open : *open_arguments_) {
        const auto found = std::ranges::find(planned, open.name, &Argument::name);
        const Argument& argument =
            found != planned.end() ? *found : unplanned_.emplace_back(size.resolve(open, choice().config));
        places_.push_back({&argument, argument.size_bytes(), std::nullopt, open.sizes});
        if (found != planned.end())
            places_.back().in_plan = found - planned.begin();
        memory_count_ += argument.has_memory() ? 1 : 0;
    }
}

void SizedKernel::require_count(std::size_t count) const
{
    if (count == memory_count_ || count == places_.size())
        return;
    std::vector<std::string> all, memory;
    for (const Place& place : places_) {
        all.push_back(place.argument->name);
        if (place.argument->has_memory())
            memory.push_back(place.argument->name);
    }
    throw InputError(fmt::format("a launch of '{}' takes ({}){}, not {} argument{}", name_,
                                 join(memory, ", "), all == memory ? "" : " or (" + join(all, ", ") + ")",
                                 count, count == 1 ? "" : "s"));
}

bool SizedKernel::takes_memory(std::size_t count, std::size_t position) const
{
    require_count(count);
    return count == memory_count_ || places_.at(position).argument->has_memory();
}

void SizedKernel::enqueue(cl_command_queue queue, std::span<const KernelArgument> arguments,
                          std::span<const cl_event> after, cl_event* done) const
{
    require_count(arguments.size());
    cl_context context = prepared_.launcher->family().device->context();
    std::vector<Binding> bindings;
    bindings.reserve(arguments.size());
    auto passed = arguments.begin();
    for (const Place& place : places_) {
        if (place.argument->has_memory()) {
            check_passed_memory(place, *passed, context);
        } else if (arguments.size() == memory_count_) {
            continue;
        } else {
            check_passed_value(*place.argument, *passed);
            check_passed_sizes(place, *passed);
        }
        if (const auto index = place.in_plan)
            bindings.push_back({*index, passed->memory(), passed->bytes()});
        ++passed;
    }
    prepared_.launch(queue, bindings, after, done);
}

}  // namespace hone::detail
