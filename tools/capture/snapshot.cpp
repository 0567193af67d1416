#include "capture/snapshot.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/wire.hpp"
#include "capture/kernels.hpp"
#include "capture/memory.hpp"

namespace hone::capture {
namespace {

using detail::Bytes;
using detail::MemoryRecord;

/// Of the snapshots that are still in the host's memory.
std::atomic<std::uint64_t> unsaved_bytes = 0;

struct ChannelType {
    cl_channel_type code;
    const char* name;
    bool is_normalized = false;
};
constexpr std::array<ChannelType, 12> channel_types{{{CL_SNORM_INT8, "char", true},
                                                     {CL_UNORM_INT8, "uchar", true},
                                                     {CL_SNORM_INT16, "short", true},
                                                     {CL_UNORM_INT16, "ushort", true},
                                                     {CL_SIGNED_INT8, "char"},
                                                     {CL_UNSIGNED_INT8, "uchar"},
                                                     {CL_SIGNED_INT16, "short"},
                                                     {CL_UNSIGNED_INT16, "ushort"},
                                                     {CL_SIGNED_INT32, "int"},
                                                     {CL_UNSIGNED_INT32, "uint"},
                                                     {CL_HALF_FLOAT, "half"},
                                                     {CL_FLOAT, "float"}}};

struct ChannelOrder {
    cl_channel_order code;
    std::string_view channels;
};
constexpr std::array<ChannelOrder, 5> channel_orders{
    {{CL_R, "r"}, {CL_RG, "rg"}, {CL_RGBA, "rgba"}, {CL_BGRA, "bgra"}, {CL_ARGB, "argb"}}};

template <class Value>
Value ask_memory(cl_mem memory, cl_mem_info name)
{
    return ask<Value>(&Table::clGetMemObjectInfo, memory, name);
}

/// Returns its channels.
std::string_view describe_image(cl_mem image, cl_mem_object_type kind, MemoryRecord& record)
{
    const auto format = ask<cl_image_format>(&Table::clGetImageInfo, image, CL_IMAGE_FORMAT);
    const auto* type = std::ranges::find(channel_types, format.image_channel_data_type, &ChannelType::code);
    const auto* order = std::ranges::find(channel_orders, format.image_channel_order, &ChannelOrder::code);
    if (type == channel_types.end() || order == channel_orders.end())
        throw Refusal("it takes an image of a format that a campaign cannot hold");
    const auto side = [&](cl_image_info name) {
        return ask<std::size_t>(&Table::clGetImageInfo, image, name);
    };
    if (kind == CL_MEM_OBJECT_IMAGE1D)
        record.image_shape = {side(CL_IMAGE_WIDTH)};
    else if (kind == CL_MEM_OBJECT_IMAGE2D)
        record.image_shape = {side(CL_IMAGE_HEIGHT), side(CL_IMAGE_WIDTH)};
    else if (kind == CL_MEM_OBJECT_IMAGE3D)
        record.image_shape = {side(CL_IMAGE_DEPTH), side(CL_IMAGE_HEIGHT), side(CL_IMAGE_WIDTH)};
    else
        throw Refusal("it takes an image array, an image buffer or a pipe, which a campaign cannot hold");
    const std::size_t lanes = order->channels.size();
    record.image_type = type->name + (lanes > 1 ? std::to_string(lanes) : "");
    record.is_normalized = type->is_normalized;
    record.size_bytes = item_count(record.image_shape) * side(CL_IMAGE_ELEMENT_SIZE);
    return order->channels;
}

/// A campaign's images hold their channels in the order in which kernels see them.
void order_channels(Bytes& pixels, std::string_view channels, std::size_t pixel_count)
{
    constexpr std::string_view usual = "rgba";
    if (usual.starts_with(channels))
        return;
    const std::size_t size = pixels.size() / pixel_count / usual.size();
    Bytes ordered(pixels.size());
    for (std::size_t i = 0; i < pixel_count * usual.size(); ++i)
        std::copy_n(&pixels[(i - i % 4 + channels.find(usual[i % 4])) * size], size, &ordered[i * size]);
    pixels = std::move(ordered);
}

detail::SamplerRecord describe_sampler(cl_sampler sampler)
{
    const auto setting = [&](cl_sampler_info name) {
        return ask<cl_uint>(&Table::clGetSamplerInfo, sampler, name);
    };
    return {.is_normalized = setting(CL_SAMPLER_NORMALIZED_COORDS) != 0,
            .is_linear = setting(CL_SAMPLER_FILTER_MODE) == CL_FILTER_LINEAR,
            .addressing = setting(CL_SAMPLER_ADDRESSING_MODE) - CL_ADDRESS_NONE};
}

cl_int status_of(cl_event event)
{
    return ask<cl_int>(&Table::clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

}  // namespace

std::uint64_t item_count(std::span<const std::size_t> global)
{
    return std::reduce(global.begin(), global.end(), std::uint64_t{1}, std::multiplies());
}

Snapshot::Snapshot(Tally& tally, cl_command_queue queue, cl_kernel kernel, detail::LaunchRecord launch)
    : tally_(tally), queue_(queue), launch_(std::move(launch))
{
    launch_.arguments = arguments_of(kernel);
    for (detail::ArgumentRecord& argument : launch_.arguments) {
        if (cl_mem memory = memory_in(argument.value))
            argument.memory = add_memory(memory);
        else if (cl_sampler sampler = sampler_in(argument.value))
            argument.sampler = describe_sampler(sampler);
    }
    const std::uint64_t max_bytes = capture_settings()->max_bytes;
    const auto mebibytes = [](std::uint64_t bytes) {
        return std::to_string(((bytes - 1) >> 20) + 1) + " MiB";
    };
    if (size_bytes_ > max_bytes)
        throw Refusal("its memory takes " + mebibytes(size_bytes_) + ", past the limit of " +
                      mebibytes(max_bytes) + "; --max-mib raises that");
    // The program may need the disk too.
    if (std::filesystem::space(tally_.folder()).available / 8 < size_bytes_ + unsaved_bytes)
        throw Refusal("the disk has too little room for its " + mebibytes(size_bytes_) + " of data");
    if (unsaved_bytes / 2 > max_bytes) {
        tally_.withdraw(item_count(launch_.global));
        throw Refusal("too many other launches were being recorded; choose it with --kernel");
    }
    for (std::size_t i = 0; i < contents_.size(); ++i)
        contents_[i].after = contents_[i].before = Bytes(launch_.memories[i].size_bytes);
    events_.reserve(2 * contents_.size() + 1);
    tally_.refuse("the program ended without waiting for its launch");
    unsaved_bytes += size_bytes_;
}

Snapshot::~Snapshot()
{
    unsaved_bytes -= size_bytes_;
    for (cl_event event : events_)
        real(event).clReleaseEvent(event);
}

std::size_t Snapshot::add_memory(cl_mem memory)
{
    auto* const parent = ask_memory<cl_mem>(memory, CL_MEM_ASSOCIATED_MEMOBJECT);
    const auto flags = ask_memory<cl_mem_flags>(memory, CL_MEM_FLAGS) |
                       (parent != nullptr ? ask_memory<cl_mem_flags>(parent, CL_MEM_FLAGS) : 0);
    Content content{.memory = memory,
                    .is_hidden_from_host = (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0};
    MemoryRecord record{.allocation = reinterpret_cast<std::uintptr_t>(memory),
                        .size_bytes = ask_memory<std::size_t>(memory, CL_MEM_SIZE),
                        .is_read_only = (flags & CL_MEM_READ_ONLY) != 0,
                        .is_write_only = (flags & CL_MEM_WRITE_ONLY) != 0};
    if (const auto kind = ask_memory<cl_mem_object_type>(memory, CL_MEM_TYPE); kind != CL_MEM_OBJECT_BUFFER) {
        content.channels = describe_image(memory, kind, record);
    } else if (parent != nullptr) {
        record.allocation = reinterpret_cast<std::uintptr_t>(parent);
        record.offset = ask_memory<std::size_t>(memory, CL_MEM_OFFSET);
    }
    for (std::size_t i = 0; i < contents_.size(); ++i) {
        MemoryRecord& other = launch_.memories[i];
        if (other.allocation == record.allocation && other.offset == record.offset &&
            other.size_bytes == record.size_bytes) {
            other.is_write_only &= record.is_write_only;
            return i;
        }
    }
    size_bytes_ += record.size_bytes;
    launch_.memories.push_back(std::move(record));
    contents_.push_back(std::move(content));
    return contents_.size() - 1;
}

void Snapshot::read(std::size_t index, Bytes& target, std::span<const cl_event> after)
{
    const Table& driver = real(queue_);
    const detail::Shape& shape = launch_.memories[index].image_shape;
    std::array<std::size_t, 3> origin{}, region{1, 1, 1};
    std::ranges::reverse_copy(shape, region.begin());
    cl_mem memory = contents_[index].memory;
    const auto count = static_cast<cl_uint>(after.size());
    const cl_event* const waits = after.empty() ? nullptr : after.data();

    cl_event done = nullptr;
    cl_int code = CL_SUCCESS;
    if (!contents_[index].is_hidden_from_host) {
        code = shape.empty()
                   ? driver.clEnqueueReadBuffer(queue_, memory, CL_FALSE, 0, target.size(), target.data(),
                                                count, waits, &done)
                   : driver.clEnqueueReadImage(queue_, memory, CL_FALSE, origin.data(), region.data(), 0, 0,
                                               target.data(), count, waits, &done);
    } else if (cl_mem copy = driver.clCreateBuffer(ask_memory<cl_context>(memory, CL_MEM_CONTEXT),
                                                   CL_MEM_READ_WRITE, target.size(), nullptr, &code)) {
        cl_event copied = nullptr;
        code = shape.empty() ? driver.clEnqueueCopyBuffer(queue_, memory, copy, 0, 0, target.size(), count,
                                                          waits, &copied)
                             : driver.clEnqueueCopyImageToBuffer(queue_, memory, copy, origin.data(),
                                                                 region.data(), 0, count, waits, &copied);
        if (code == CL_SUCCESS) {
            code = driver.clEnqueueReadBuffer(queue_, copy, CL_FALSE, 0, target.size(), target.data(), 1,
                                              &copied, &done);
            driver.clReleaseEvent(copied);
        }
        driver.clReleaseMemObject(copy);
    }
    if (code == CL_SUCCESS)
        events_.push_back(done);
    else
        read_error_ = code;
}

void Snapshot::read_before(std::span<const cl_event> after)
{
    for (std::size_t i = 0; i < contents_.size(); ++i)
        read(i, contents_[i].before, after);
}

void Snapshot::read_after(cl_event launch)
{
    is_launched_ = true;
    real(launch).clRetainEvent(launch);
    events_.push_back(launch);
    for (std::size_t i = 0; i < contents_.size(); ++i)
        read(i, contents_[i].after, {&launch, 1});
}

bool Snapshot::is_finished() const
{
    return std::all_of(events_.rbegin(), events_.rend(),
                       [](cl_event event) { return status_of(event) <= CL_COMPLETE; });
}

void Snapshot::write_files()
{
    namespace fs = std::filesystem;
    const std::uint64_t items = item_count(launch_.global);
    const fs::path folder = tally_.folder() / std::to_string(items);
    fs::remove_all(folder);
    fs::create_directory(folder);
    for (std::size_t i = 0; i < contents_.size(); ++i) {
        Content& content = contents_[i];
        for (Bytes* bytes : {&content.before, &content.after})
            order_channels(*bytes, content.channels, item_count(launch_.memories[i].image_shape));
        save_bytes(folder / (std::to_string(i) + ".before"), content.before);
        if (content.after != content.before)
            save_bytes(folder / (std::to_string(i) + ".after"), content.after);
    }
    save_bytes(folder / "draft", detail::wire::encode(launch_));
    fs::rename(folder / "draft", folder / "launch");
    for (const fs::directory_entry& other : fs::directory_iterator(tally_.folder()))
        if (other.is_directory() && std::stoull(other.path().filename()) < items)
            fs::remove_all(other);
}

void Snapshot::save()
{
    try {
        if (!is_launched_)
            return;
        if (std::ranges::any_of(events_, [](cl_event event) { return status_of(event) < 0; })) {
            tally_.withdraw(item_count(launch_.global));
            throw Refusal("its launch failed");
        }
        if (read_error_ != CL_SUCCESS)
            throw Refusal("its memory could not be read: OpenCL error " + std::to_string(read_error_));
        write_files();
        if (std::ranges::all_of(contents_,
                                [](const Content& content) { return content.after == content.before; }))
            tally_.ask_for_another(item_count(launch_.global));
    } catch (const std::exception& error) {
        tally_.refuse(error.what());
    }
}

}  // namespace hone::capture
