#include "backend/opencl/memory.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backend/opencl/executable.hpp"
#include "base/hash.hpp"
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

ArgumentMemory::ArgumentMemory(const DeviceContext& device, cl::CommandQueue queue, Argument argument,
                               bool has_guards)
    : queue_(std::move(queue)), argument_(std::move(argument)), size_bytes_(argument_.size_bytes()),
      is_in_host_memory_(device.info.shares_host_memory)
{
    if (is_image()) {
        make_image(device);
        return;
    }
    // A sub-buffer's origin must be aligned; the alignment is a power of two, given in bits.
    if (has_guards)
        guard_bytes_ =
            std::max<std::size_t>(16384, device.device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 8);
    payload_ = whole_ = make_buffer(device, size_bytes_ + 2 * guard_bytes_, argument_.name);
    if (!has_guards)
        return;
    guards_ = guard_pattern(argument_.type.scalar, 2 * guard_bytes_, hash_text(argument_.name));
    const cl_buffer_region region{guard_bytes_, std::max<std::size_t>(size_bytes_, 1)};
    cl_int code = CL_SUCCESS;
    payload_ = whole_.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    check(code, fmt::format("guarding '{}'", argument_.name));
}

void ArgumentMemory::make_image(const DeviceContext& device)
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

void ArgumentMemory::write(std::span<const std::byte> content)
{
    if (is_image())
        check(queue_.enqueueWriteImage(image_, CL_TRUE, image_origin, region_, 0, 0, content.data()),
              "writing an image");
    else if (size_bytes_ > 0)
        check(queue_.enqueueWriteBuffer(whole_, CL_FALSE, offset(), size_bytes_, content.data()),
              "writing a buffer");
}

void ArgumentMemory::write_rotated(std::span<const std::byte> content)
{
    const std::size_t first = argument_.type.size_bytes();
    if (size_bytes_ <= first) {
        write(content);
    } else if (is_image()) {
        Bytes rotated(size_bytes_);
        std::ranges::rotate_copy(content, content.begin() + static_cast<std::ptrdiff_t>(first),
                                 rotated.begin());
        write(rotated);
    } else {
        const std::size_t rest = size_bytes_ - first;
        check(queue_.enqueueWriteBuffer(whole_, CL_FALSE, offset(), rest, &content[first]),
              "writing a buffer");
        check(queue_.enqueueWriteBuffer(whole_, CL_FALSE, offset() + rest, first, content.data()),
              "writing a buffer");
    }
}

void ArgumentMemory::copy_from(const cl::Buffer& content)
{
    check(queue_.enqueueCopyBuffer(content, whole_, 0, offset(), size_bytes_), "restoring a buffer");
}

void ArgumentMemory::fill(const Bytes& pattern)
{
    if (is_image())
        write(repeated(pattern, size_bytes_));
    else if (size_bytes_ > 0)
        fill_buffer(queue_(), whole_(), pattern, offset(), size_bytes_);
}

void ArgumentMemory::read(Bytes& content) const
{
    content.resize(size_bytes_);
    if (is_image())
        check(queue_.enqueueReadImage(image_, CL_TRUE, image_origin, region_, 0, 0, content.data()),
              "reading an image");
    else if (size_bytes_ > 0)
        check(queue_.enqueueReadBuffer(whole_, CL_TRUE, offset(), size_bytes_, content.data()),
              "reading a buffer");
}

void ArgumentMemory::view(const std::function<void(std::span<const std::byte>)>& reader) const
{
    if (!is_in_host_memory_ || is_image() || size_bytes_ == 0) {
        Bytes content;
        read(content);
        reader(content);
        return;
    }
    cl_int code = CL_SUCCESS;
    void* mapped =
        queue_.enqueueMapBuffer(whole_, CL_TRUE, CL_MAP_READ, offset(), size_bytes_, nullptr, nullptr, &code);
    check(code, "reading a buffer");
    reader({static_cast<const std::byte*>(mapped), size_bytes_});
    check(queue_.enqueueUnmapMemObject(whole_, mapped), "reading a buffer");
}

void ArgumentMemory::restore_guards()
{
    for (std::size_t side = 0; side < 2 && guard_bytes_ > 0; ++side)
        check(queue_.enqueueWriteBuffer(whole_, CL_FALSE, side * (guard_bytes_ + size_bytes_), guard_bytes_,
                                        guards_.data() + side * guard_bytes_),
              "writing a guard zone");
}

std::optional<std::string> ArgumentMemory::find_overrun() const
{
    Bytes found(guards_.size());
    for (std::size_t side = 0; side < 2 && guard_bytes_ > 0; ++side)
        check(queue_.enqueueReadBuffer(whole_, CL_TRUE, side * (guard_bytes_ + size_bytes_), guard_bytes_,
                                       found.data() + side * guard_bytes_),
              "reading a guard zone");
    if (found == guards_)
        return std::nullopt;
    const auto place = static_cast<std::size_t>(std::ranges::mismatch(found, guards_).in1 - found.begin());
    const std::size_t element_bytes = argument_.type.size_bytes();
    const std::size_t count = size_bytes_ / element_bytes;
    if (place < guard_bytes_)
        return fmt::format("wrote out of bounds, before the start of '{}' at index -{}", argument_.name,
                           guard_bytes_ / element_bytes - place / element_bytes);
    return fmt::format("wrote out of bounds, past the end of '{}' at index {}; it has {} elements",
                       argument_.name, count + (place - guard_bytes_) / element_bytes, count);
}

}  // namespace hone::detail
