// A draft's arguments, their data and the reference.

#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "base/npy.hpp"
#include "base/os/file.hpp"
#include "base/rounding.hpp"
#include "base/text.hpp"
#include "campaign/by_value.hpp"
#include "capture/draft.hpp"

namespace hone::detail {
namespace {

namespace fs = std::filesystem;

constexpr DataType byte_type{Scalar::u8};

/// Text that a campaign reads as exactly this number. Nothing for the few that it has no text for.
template <class Number>
std::optional<std::string> exact_text(Number number)
{
    if constexpr (std::is_integral_v<Number>) {
        if constexpr (std::is_same_v<Number, std::int64_t>)
            if (number == std::numeric_limits<Number>::min())
                return std::nullopt;
        return std::to_string(number);
    } else {
        const auto wide = static_cast<double>(number);
        if (std::isnan(wide))
            return std::nullopt;
        // A float's shortest text is read as a double first, which can round another way.
        const double shortest =
            std::is_same_v<Number, float> ? std::stod(fmt::format("{}", static_cast<float>(wide))) : wide;
        return Value(static_cast<double>(static_cast<Number>(shortest)) == wide ? shortest : wide)
            .to_string();
    }
}

spec::Argument value_of(const ParameterDescription& parameter, const std::string& bytes)
{
    const DataType type = parameter.type.value_or(byte_type);
    std::vector<std::string> lanes;
    for (int lane = 0; parameter.type && type.size_bytes() == bytes.size() && lane < type.lanes; ++lane)
        with_scalar(type.scalar, [&](auto number) {
            std::memcpy(static_cast<void*>(&number), &bytes[lane * sizeof number], sizeof number);
            if (const auto text = exact_text(number))
                lanes.push_back(*text);
        });
    if (std::ssize(lanes) == type.lanes)
        return {.type = CampaignDraft::word(campaign_type_name(type)),
                .value = lanes.size() == 1 ? CampaignDraft::word(lanes[0]) : CampaignDraft::words(lanes)};
    const Shape each =
        vector_of(bytes, [](char byte) -> std::uint64_t { return static_cast<unsigned char>(byte); });
    return {.type = CampaignDraft::word("struct"),
            .fields = {{.name = CampaignDraft::word("bytes"),
                        .type = CampaignDraft::word("uchar"),
                        .shape = CampaignDraft::numbers({bytes.size()}),
                        .value = CampaignDraft::numbers(each)}}};
}

spec::Argument sampler_of(const SamplerRecord& sampler)
{
    return {.kind = ArgumentKind::sampler,
            .type = CampaignDraft::word("sampler"),
            .normalized = spec::Placed<bool>{sampler.is_normalized},
            .linear_filter = sampler.is_linear,
            .addressing = {static_cast<Addressing>(sampler.addressing)}};
}

/// So much for each work-item follows the work-group's size, should the user widen that.
spec::Argument local_memory_of(const ParameterDescription& parameter, std::uint64_t bytes,
                               std::vector<std::string> group, std::uint64_t group_items)
{
    const DataType type =
        parameter.type && bytes % parameter.type->size_bytes() == 0 ? *parameter.type : byte_type;
    const std::uint64_t count = bytes / type.size_bytes();
    if (group.empty() || count % group_items != 0)
        group = {std::to_string(count)};
    else if (count > group_items)
        group.push_back(std::to_string(count / group_items));
    return {.kind = ArgumentKind::local,
            .type = CampaignDraft::word(campaign_type_name(type)),
            .shape = CampaignDraft::words({join(group, " * ")})};
}

/// One buffer or image, and the parameters that it was passed for.
class PassedMemory {
public:
    PassedMemory(const KernelProfile& profile, std::size_t index, const ProgramDescription& description)
        : record_(profile.launch->memories.at(index)), files_(profile.data / std::to_string(index))
    {
        for (std::size_t i = 0; i < description.parameters.size(); ++i)
            if (const ParameterDescription& parameter = description.parameters[i];
                profile.launch->arguments[i].memory == index && parameter.kind != ArgumentKind::value)
                parameters_.push_back(&parameter);
        for (const MemoryRecord& other : profile.launch->memories)
            overlaps_ |= &other != &record_ && other.allocation == record_.allocation &&
                         other.offset < record_.offset + record_.size_bytes &&
                         record_.offset < other.offset + other.size_bytes;
    }

    [[nodiscard]] bool overlaps() const { return overlaps_; }

    [[nodiscard]] bool may_be_written() const
    {
        return std::ranges::any_of(parameters_, [&](const ParameterDescription* parameter) {
            return parameter->is_write_only ||
                   (parameter->kind == ArgumentKind::buffer && !parameter->is_const && !record_.is_read_only);
        });
    }

    /// What changed in memory that two arguments share was written through one that allows it.
    [[nodiscard]] bool was_written() const
    {
        return exists(file(".after")) && !is_constant() && (!overlaps_ || may_be_written());
    }

    /// Saves the data as `name`. With `is_checked`, they are the answer even if the launch left them alone.
    [[nodiscard]] spec::Argument save(const std::string& name, bool is_checked, CampaignSpec& campaign) const
    {
        const bool is_image = !record_.image_shape.empty();
        const std::optional<DataType> type =
            is_image ? parse_opencl_type(record_.image_type) : element_type();
        const Array before = load(".before", type.value_or(byte_type));
        spec::Argument argument{.kind = is_image        ? ArgumentKind::image
                                        : is_constant() ? ArgumentKind::constant
                                                        : ArgumentKind::buffer,
                                .type = CampaignDraft::word(type ? campaign_type_name(*type) : "struct"),
                                .shape = CampaignDraft::numbers(before.shape)};
        if (!type)
            argument.fields = {{.name = CampaignDraft::word("byte"), .type = CampaignDraft::word("uchar")}};
        if (record_.is_normalized)
            argument.normalized = spec::Placed<bool>{true};

        const auto store = [&](const std::string& stem, const Array& array) {
            const std::string path = fmt::format("data/{}.npy", stem);
            create_directories(campaign.folder / "data");
            write_file(campaign.folder / path, format_npy(array));
            return spec::Fill{.kind = CampaignDraft::word("file"), .operands = CampaignDraft::word(path)};
        };
        if (is_checked) {
            const Array after = was_written() ? load(".after", before.type) : before;
            argument.role.value =
                is_write_only() && differs_everywhere(before, after) ? Role::output : Role::inout;
            if (!campaign.verify)
                campaign.verify = spec::Verify{.reference = {std::vector<spec::Expected>{}}};
            std::get<std::vector<spec::Expected>>(campaign.verify->reference.value)
                .push_back({CampaignDraft::word(name), store(name + ".expected", after)});
        }
        if (argument.role.value != Role::output)
            argument.fill = store(name, before);
        return argument;
    }

private:
    [[nodiscard]] fs::path file(const char* ending) const { return files_.string() + ending; }

    [[nodiscard]] bool is_constant() const
    {
        return std::ranges::count(parameters_, ArgumentKind::constant, &ParameterDescription::kind) ==
               std::ssize(parameters_);
    }

    [[nodiscard]] bool is_write_only() const
    {
        return record_.is_write_only ||
               std::ranges::all_of(parameters_, &ParameterDescription::is_write_only);
    }

    /// A pointer to bytes or to structs takes any type. Nothing if two others disagree.
    [[nodiscard]] std::optional<DataType> element_type() const
    {
        std::optional<DataType> type;
        for (const ParameterDescription* parameter : parameters_) {
            if (!parameter->type || (type && size_bytes(parameter->type->scalar) == 1))
                continue;
            if (type && size_bytes(type->scalar) > 1 && type->scalar != parameter->type->scalar)
                return std::nullopt;
            type = parameter->type;
        }
        if (type && record_.size_bytes % type->size_bytes() != 0)
            type->lanes = 1;
        return type.value_or(byte_type);
    }

    [[nodiscard]] Array load(const char* ending, DataType type) const
    {
        const std::string bytes = read_file(file(ending));
        Array array = Array::zeros(
            type, record_.image_shape.empty()
                      ? Shape{round_up(record_.size_bytes, type.size_bytes()) / type.size_bytes()}
                      : record_.image_shape);
        std::memcpy(array.bytes.data(), bytes.data(), std::min(bytes.size(), array.bytes.size()));
        return array;
    }

    /// Only then is it certain that the launch wrote all of it.
    static bool differs_everywhere(const Array& before, const Array& after)
    {
        const std::size_t size = size_bytes(before.type.scalar);
        for (std::size_t at = 0; at < before.bytes.size(); at += size)
            if (std::memcmp(&before.bytes[at], &after.bytes[at], size) == 0)
                return false;
        return true;
    }

    const MemoryRecord& record_;
    fs::path files_;
    std::vector<const ParameterDescription*> parameters_;
    bool overlaps_ = false;
};

}  // namespace

void CampaignDraft::add_arguments(const ProgramDescription& description)
{
    if (description.parameters.size() != launch_.arguments.size())
        throw InputError("Hone's build of its source gives it other parameters");
    std::vector<PassedMemory> memories;
    memories.reserve(launch_.memories.size());
    for (std::size_t i = 0; i < launch_.memories.size(); ++i)
        memories.emplace_back(profile_, i, description);
    const bool is_idle = std::ranges::none_of(memories, &PassedMemory::was_written);
    if (is_idle)
        remarks_.emplace_back("this launch changed no memory, so comparing with it proves little");

    std::vector<std::string> passed, memory_names(memories.size()), overlapping;
    for (std::size_t i = 0; i < launch_.arguments.size(); ++i) {
        const ParameterDescription& parameter = description.parameters[i];
        const ArgumentRecord& given = launch_.arguments[i];
        const std::string name = is_identifier(parameter.name) && parameter.name != spec::null_word
                                     ? parameter.name
                                     : fmt::format("argument_{}", i);
        const auto add = [&](spec::Argument argument) {
            argument.name = word(name);
            campaign_.arguments.push_back(std::move(argument));
            passed.push_back(name);
        };
        if (parameter.kind == ArgumentKind::value) {
            add(value_of(parameter, given.value));
        } else if (parameter.kind == ArgumentKind::local) {
            add(local_memory_of(parameter, given.size_bytes, group_, element_count(launch_.local)));
        } else if (given.sampler) {
            add(sampler_of(*given.sampler));
        } else if (!given.memory) {
            if (given.value.find_first_not_of('\0') != std::string::npos)
                throw InputError(fmt::format("'{}' is an object that the program had released, or that an "
                                             "extension made",
                                             name));
            passed.push_back(spec::null_word);
        } else if (std::string& first = memory_names.at(*given.memory); !first.empty()) {
            passed.push_back(first);
        } else {
            const PassedMemory& memory = memories[*given.memory];
            first = name;
            add(memory.save(name, is_idle ? memory.may_be_written() : memory.was_written(), campaign_));
            if (memory.overlaps() && memory.was_written())
                overlapping.push_back(name);
        }
    }
    if (passed.size() != campaign_.arguments.size())
        kernel().args = words(passed);
    if (!overlapping.empty())
        remarks_.push_back(
            fmt::format("it writes to memory that arguments share in part ({}), and a campaign "
                        "keeps them apart",
                        join(overlapping, ", ")));
}

}  // namespace hone::detail
