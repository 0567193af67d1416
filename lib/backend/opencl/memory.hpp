#pragma once

#include "backend/opencl/cl.hpp"

namespace hone::detail {

/// Throws OverLimits if the device could never hold it, and ClError otherwise.
[[nodiscard]] cl::Buffer make_buffer(const DeviceContext& device, std::uint64_t size_bytes,
                                     std::string_view name);

/// Enqueues a fill of any size, which starts in the buffer's first GiB, and gives the event of its end.
cl::Event fill_buffer(cl_command_queue queue, cl_mem buffer, std::span<const std::byte> pattern,
                      std::size_t offset, std::size_t size_bytes, std::span<const cl_event> after = {});

/// Enqueues a copy between two buffers, or two images, of the argument's size.
cl::Event copy_memory(cl_command_queue queue, const Argument& argument, cl_mem from, cl_mem to,
                      std::span<const cl_event> after = {});

/// Returns when it is done.
void read_buffer(cl_command_queue queue, cl_mem buffer, std::size_t offset, std::span<std::byte> content,
                 std::span<const cl_event> after = {});

class OpenClMemory : public Memory {
public:
    /// A buffer lies in `host_pages`, if they are given, and then has no margins.
    OpenClMemory(const DeviceContext& device, cl::CommandQueue queue, Argument argument,
                 std::size_t margin_bytes, std::shared_ptr<void> host_pages = nullptr);

    [[nodiscard]] const Argument& argument() const override { return argument_; }
    [[nodiscard]] std::size_t margin_bytes() const override { return margin_bytes_; }
    [[nodiscard]] void* handle() const override { return native(); }
    [[nodiscard]] cl_mem native() const { return is_image() ? image_() : payload_(); }
    /// A buffer with its margins.
    [[nodiscard]] const cl::Buffer& whole() const { return whole_; }
    /// An image's width, height and depth.
    [[nodiscard]] const std::array<std::size_t, 3>& region() const { return region_; }

    void write(std::ptrdiff_t offset, std::span<const std::byte> content) override;
    void fill(const Bytes& pattern) override;
    void copy_from(const Memory& source) override;
    void read(std::ptrdiff_t offset, std::span<std::byte> content) const override;
    void view(const std::function<void(std::span<const std::byte>)>& reader) const override;

private:
    [[nodiscard]] bool is_image() const { return argument_.kind == ArgumentKind::image; }
    void make_image(const DeviceContext& device);

    cl::CommandQueue queue_;
    Argument argument_;
    std::size_t size_bytes_;
    bool is_in_host_memory_;
    std::size_t margin_bytes_ = 0;
    std::shared_ptr<void> host_pages_;
    cl::Buffer whole_;
    cl::Buffer payload_;
    cl::Image2D image_;  ///< of any rank: the bindings' base class cannot be held
    std::array<std::size_t, 3> region_{1, 1, 1};
};

}  // namespace hone::detail
