#include "backend/opencl/memory.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "plan/verify/poison.hpp"

namespace hone::detail {
namespace {

constexpr cl::array<cl::size_type, 3> image_origin{0, 0, 0};

cl_channel_type channel_type(const Argument& image)
{
    const bool is_normalized = image.is_normalized;
    switch (image.type.scalar) {
    case Scalar::i8: return is_normalized ? CL_SNORM_INT8 : CL_SIGNED_INT8;
    case Scalar::u8: return is_normalized ? CL_UNORM_INT8 : CL_UNSIGNED_INT8;
    case Scalar::i16: return is_normalized ? CL_SNORM_INT16 : CL_SIGNED_INT16;
    case Scalar::u16: return is_normalized ? CL_UNORM_INT16 : CL_UNSIGNED_INT16;
    case Scalar::i32: return CL_SIGNED_INT32;
    case Scalar::u32: return CL_UNSIGNED_INT32;
    case Scalar::f16: return CL_HALF_FLOAT;
    case Scalar::f32: return CL_FLOAT;
    default: throw OverLimits(fmt::format("no image holds {}", image.type.name()));
    }
}

}  // namespace

cl::Buffer make_buffer(const DeviceContext& device, std::uint64_t size_bytes, std::string_view name)
{
    // Some drivers allocate past their reported limit, so only a refusal counts.
    cl_int code = CL_INVALID_BUFFER_SIZE;
    cl::Buffer buffer;
    if (size_bytes <= device.info.global_mem_size)
        buffer = cl::Buffer(device.context, CL_MEM_READ_WRITE, std::max<std::size_t>(size_bytes, 1), nullptr,
                            &code);
    if (code == CL_INVALID_BUFFER_SIZE)
        throw OverLimits(fmt::format("'{}' needs {}, and the device allocates at most {}", name,
                                     format_bytes(static_cast<double>(size_bytes)),
                                     format_bytes(static_cast<double>(device.info.max_alloc_size))));
    check(code, fmt::format("allocating '{}'", name));
    return buffer;
}

cl::Event fill_buffer(cl_command_queue queue, cl_mem buffer, std::span<const std::byte> pattern,
                      std::size_t offset, std::size_t size_bytes, std::span<const cl_event> after)
{
    // NVIDIA's context does not survive a fill that passes 2 GiB, so the start is filled and then copied.
    const std::size_t filled = std::min<std::size_t>(size_bytes, 512 << 20);
    cl::Event done;
    check(clEnqueueFillBuffer(queue, buffer, pattern.data(), pattern.size(), offset, filled,
                              static_cast<cl_uint>(after.size()), after.empty() ? nullptr : after.data(),
                              &done()),
          "filling a buffer");
    for (std::size_t at = filled; at < size_bytes; at += filled) {
        const cl::Event before = std::exchange(done, {});
        check(clEnqueueCopyBuffer(queue, buffer, buffer, offset, offset + at,
                                  std::min(filled, size_bytes - at), 1, &before(), &done()),
              "filling a buffer");
    }
    return done;
}

cl::Event copy_memory(cl_command_queue queue, const Argument& argument, cl_mem from, cl_mem to,
                      std::span<const cl_event> after)
{
    const auto count = static_cast<cl_uint>(after.size());
    const cl_event* waits = after.empty() ? nullptr : after.data();
    cl::Event done;
    if (argument.kind != ArgumentKind::image) {
        check(clEnqueueCopyBuffer(queue, from, to, 0, 0, argument.size_bytes(), count, waits, &done()),
              "copying a buffer");
        return done;
    }
    std::array<std::size_t, 3> region{1, 1, 1};
    std::copy(argument.shape.rbegin(), argument.shape.rend(), region.begin());
    check(clEnqueueCopyImage(queue, from, to, image_origin.data(), image_origin.data(), region.data(), count,
                             waits, &done()),
          "copying an image");
    return done;
}

void read_buffer(cl_command_queue queue, cl_mem buffer, std::size_t offset, std::span<std::byte> content,
                 std::span<const cl_event> after)
{
    if (!content.empty())
        check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, content.size(), content.data(),
                                  static_cast<cl_uint>(after.size()), after.empty() ? nullptr : after.data(),
                                  nullptr),
              "reading a buffer");
}

OpenClMemory::OpenClMemory(const DeviceContext& device, cl::CommandQueue queue, Argument argument,
                           std::size_t margin_bytes, std::shared_ptr<void> host_pages)
    : queue_(std::move(queue)), argument_(std::move(argument)), size_bytes_(argument_.size_bytes()),
      is_in_host_memory_(device.info.shares_host_memory), host_pages_(std::move(host_pages))
{
    cl_int code = CL_SUCCESS;
    const std::size_t size = std::max<std::size_t>(size_bytes_, 1);
    if (is_image()) {
        make_image(device);
    } else if (host_pages_) {
        payload_ = whole_ = cl::Buffer(device.context, CL_MEM_USE_HOST_PTR, size, host_pages_.get(), &code);
    } else if (margin_bytes == 0) {
        payload_ = whole_ = make_buffer(device, size_bytes_, argument_.name);
    } else {
        // A sub-buffer's origin must be aligned; the alignment is a power of two, given in bits.
        margin_bytes_ =
            std::max<std::size_t>(margin_bytes, device.device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8);
        whole_ = make_buffer(device, size_bytes_ + 2 * margin_bytes_, argument_.name);
        const cl_buffer_region region{margin_bytes_, size};
        payload_ = whole_.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    }
    check(code, fmt::format("allocating '{}'", argument_.name));
}

void OpenClMemory::make_image(const DeviceContext& device)
{
    const Shape& shape = argument_.shape;
    if (!device.info.has_images || shape.empty() || shape.size() > 3)
        throw OverLimits(
            fmt::format("the device has no {}D images, and '{}' is one", shape.size(), argument_.name));
    std::copy(shape.rbegin(), shape.rend(), region_.begin());
    const int lanes = argument_.type.lanes;
    const cl_image_format format{static_cast<cl_channel_order>(lanes == 1   ? CL_R
                                                               : lanes == 2 ? CL_RG
                                                                            : CL_RGBA),
                                 channel_type(argument_)};
    constexpr std::array<cl_mem_object_type, 3> kinds{CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                                      CL_MEM_OBJECT_IMAGE3D};
    cl_image_desc layout{};
    layout.image_type = kinds[shape.size() - 1];
    layout.image_width = region_[0];
    layout.image_height = region_[1];
    layout.image_depth = region_[2];
    cl_int code = CL_SUCCESS;
    image_ = clCreateImage(device.context(), CL_MEM_READ_WRITE, &format, &layout, nullptr, &code);
    if (code == CL_IMAGE_FORMAT_NOT_SUPPORTED || code == CL_INVALID_IMAGE_SIZE)
        throw OverLimits(fmt::format("the device has no image of {} {} for '{}': {}", spell_size(shape),
                                     argument_.type.name(), argument_.name, error_name(code)));
    check(code, fmt::format("creating the image '{}'", argument_.name));
}

void OpenClMemory::write(std::ptrdiff_t offset, std::span<const std::byte> content)
{
    if (is_image())
        check(queue_.enqueueWriteImage(image_, CL_TRUE, image_origin, region_, 0, 0, content.data()),
              "writing an image");
    else if (!content.empty())
        check(queue_.enqueueWriteBuffer(whole_, CL_FALSE, margin_bytes_ + offset, content.size(),
                                        content.data()),
              "writing a buffer");
}

void OpenClMemory::fill(const Bytes& pattern)
{
    constexpr std::size_t max_pattern_bytes = 128;
    if (is_image() || size_bytes_ == 0)
        return write(0, repeated(pattern, size_bytes_));
    if (std::has_single_bit(pattern.size()) && pattern.size() <= max_pattern_bytes) {
        fill_buffer(queue_(), whole_(), pattern, margin_bytes_, size_bytes_);
        return;
    }
    // OpenCL repeats no other pattern, so what is there is doubled until the buffer is full.
    check(queue_.enqueueWriteBuffer(whole_, CL_TRUE, margin_bytes_, pattern.size(), pattern.data()),
          "filling a buffer");
    for (std::size_t done = pattern.size(); done < size_bytes_; done *= 2)
        check(queue_.enqueueCopyBuffer(whole_, whole_, margin_bytes_, margin_bytes_ + done,
                                       std::min(done, size_bytes_ - done)),
              "filling a buffer");
}

void OpenClMemory::copy_from(const Memory& source)
{
    const auto& other = static_cast<const OpenClMemory&>(source);
    if (is_image())
        copy_memory(queue_(), argument_, other.native(), native());
    else
        check(queue_.enqueueCopyBuffer(other.whole_, whole_, other.margin_bytes_, margin_bytes_, size_bytes_),
              "restoring a buffer");
}

void OpenClMemory::read(std::ptrdiff_t offset, std::span<std::byte> content) const
{
    if (is_image())
        check(queue_.enqueueReadImage(image_, CL_TRUE, image_origin, region_, 0, 0, content.data()),
              "reading an image");
    else
        read_buffer(queue_(), whole_(), margin_bytes_ + offset, content);
}

void OpenClMemory::view(const std::function<void(std::span<const std::byte>)>& reader) const
{
    if (!is_in_host_memory_ || is_image() || size_bytes_ == 0) {
        Memory::view(reader);
        return;
    }
    cl_int code = CL_SUCCESS;
    void* mapped = queue_.enqueueMapBuffer(whole_, CL_TRUE, CL_MAP_READ, margin_bytes_, size_bytes_, nullptr,
                                           nullptr, &code);
    check(code, "reading a buffer");
    reader({static_cast<const std::byte*>(mapped), size_bytes_});
    check(queue_.enqueueUnmapMemObject(whole_, mapped), "reading a buffer");
}

}  // namespace hone::detail
