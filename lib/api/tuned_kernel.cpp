#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "api/campaign_state.hpp"
#include "base/text.hpp"
#include "hone/opencl.hpp"
#include "runtime/caller_memory.hpp"
#include "runtime/prepare.hpp"

namespace hone::detail {

/// A place in a launch's list of arguments.
struct LaunchPlace {
    Argument argument;
    std::uint64_t size_bytes = 0;
    std::optional<std::size_t> in_plan;  ///< nothing if the chosen configuration does not read it
    std::vector<SizeField> sizes;
};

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

void check_passed_sizes(const LaunchPlace& place, const KernelArgument& passed)
{
    for (const SizeField& field : place.sizes) {
        const double built = number_at(place.argument.value, field), asked = number_at(passed.bytes(), field);
        if (asked > built)
            throw InputError(fmt::format("{} was passed for '{}', but the launch is sized for {}, so it "
                                         "would do only part of the work; "
                                         "give '{}' in TunedKernelOptions::variables",
                                         asked, field.argument, built, field.variable));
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

void check_passed_memory(const LaunchPlace& place, const KernelArgument& passed, cl_context context)
{
    const Argument& argument = place.argument;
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

std::string spell_places(const std::vector<LaunchPlace>& places)
{
    std::vector<std::string> names;
    names.reserve(places.size());
    for (const LaunchPlace& place : places)
        names.push_back(place.argument.name);
    return "(" + join(names, ", ") + ")";
}

}  // namespace
}  // namespace hone::detail

namespace hone {

struct TunedKernel::State {
    std::string name;
    cl::CommandQueue queue;
    cl::Context context;
    detail::Prepared prepared;
    std::vector<detail::LaunchPlace> all_places;
    std::vector<detail::LaunchPlace> memory_places;
};

TunedKernel::TunedKernel(const Campaign& campaign, cl_command_queue queue, const TunedKernelOptions& options)
{
    using namespace detail;
    const auto folder = options.cache_folder.empty() ? default_program_folder() : options.cache_folder;
    const auto programs = programs_for(queue, options.use_cache ? folder : "");
    const auto problem =
        CampaignState::of(campaign).file.bind_for_launch(options.variables, programs->device().info);
    State state{campaign.name(), cl::CommandQueue(queue, true), programs->device().context,
                prepare(Dispatcher::open(options.database), request_for(*problem), *programs)};

    const std::vector<Argument>& planned = state.prepared.launcher->plan().arguments;
    const ValueIndices config = problem->space().find(state.prepared.choice.config).value();
    const std::vector<SizeField> sizes = problem->size_fields(config);
    for (const Argument& argument : problem->open_arguments(config)) {
        LaunchPlace place{argument, argument.size_bytes()};
        std::ranges::copy_if(sizes, std::back_inserter(place.sizes),
                             [&](const SizeField& field) { return field.argument == argument.name; });
        if (const auto found = std::ranges::find(planned, argument.name, &Argument::name);
            found != planned.end())
            place.in_plan = found - planned.begin();
        state.all_places.push_back(place);
        if (argument.has_memory())
            state.memory_places.push_back(place);
    }
    state_ = std::make_shared<const State>(std::move(state));
}

const Choice& TunedKernel::choice() const
{
    return state_->prepared.choice;
}

void TunedKernel::enqueue(std::span<const KernelArgument> arguments, std::span<const cl_event> after,
                          cl_event* done) const
{
    const auto& [name, queue, context, prepared, all, memory] = *state_;
    const auto& places = arguments.size() == memory.size() ? memory : all;
    if (arguments.size() != places.size())
        throw InputError(fmt::format("a launch of '{}' takes {}{}, not {} argument{}", name,
                                     detail::spell_places(memory),
                                     all.size() == memory.size() ? "" : " or " + detail::spell_places(all),
                                     arguments.size(), arguments.size() == 1 ? "" : "s"));
    std::vector<detail::Binding> bindings;
    bindings.reserve(places.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
        if (places[i].argument.has_memory())
            detail::check_passed_memory(places[i], arguments[i], context());
        else
            detail::check_passed_value(places[i].argument, arguments[i]);
        detail::check_passed_sizes(places[i], arguments[i]);
        if (const auto index = places[i].in_plan)
            bindings.push_back({*index, arguments[i].memory(), arguments[i].bytes()});
    }
    prepared.launcher->launch(queue(), bindings, after, done);
}

}  // namespace hone
