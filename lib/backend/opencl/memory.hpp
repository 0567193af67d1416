#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "backend/opencl/cl.hpp"
#include "plan/plan.hpp"

namespace hone::detail {

/// Throws OverLimits if the device could never hold it, and ClError otherwise.
[[nodiscard]] cl::Buffer make_buffer(const DeviceContext& device, std::uint64_t size_bytes,
                                     std::string_view name);

/// Enqueues a fill of any size, which starts in the buffer's first GiB, and gives the event of its end.
cl::Event fill_buffer(cl_command_queue queue, cl_mem buffer, std::span<const std::byte> pattern,
                      std::size_t offset, std::size_t size_bytes, std::span<const cl_event> after = {});

/// Whether it is scratch memory whose `value` is all of its content, which kernels only read.
[[nodiscard]] inline bool is_table(const Argument& argument)
{
    return argument.role == Role::scratch && argument.has_memory() &&
           argument.value.size() > argument.type.size_bytes();
}

/// The device memory of one argument: an image, or a buffer with a guard zone on each side.
/// Writes are enqueued, and what they read must live until the queue is finished.
class ArgumentMemory {
public:
    ArgumentMemory(const DeviceContext& device, cl::CommandQueue queue, Argument argument, bool has_guards);

    [[nodiscard]] const Argument& argument() const { return argument_; }
    [[nodiscard]] bool is_image() const { return argument_.kind == ArgumentKind::image; }

    /// What the kernel gets.
    [[nodiscard]] cl_mem handle() const { return is_image() ? image_() : payload_(); }

    /// A buffer's guards and content. The content starts at `offset()`.
    [[nodiscard]] const cl::Buffer& whole() const { return whole_; }
    [[nodiscard]] std::size_t offset() const { return guard_bytes_; }

    void write(std::span<const std::byte> content);
    /// Writes `content` with each element one place earlier, and the first one last.
    void write_rotated(std::span<const std::byte> content);
    void copy_from(const cl::Buffer& content);
    void fill(const Bytes& pattern);
    void read(Bytes& content) const;
    /// Shows the content to `reader`, without a copy where the device works in the host's memory.
    void view(const std::function<void(std::span<const std::byte>)>& reader) const;

    void restore_guards();
    /// Says where a guard was written, if one was.
    [[nodiscard]] std::optional<std::string> find_overrun() const;

private:
    void make_image(const DeviceContext& device);

    cl::CommandQueue queue_;
    Argument argument_;
    std::size_t size_bytes_;
    bool is_in_host_memory_;
    std::size_t guard_bytes_ = 0;
    Bytes guards_;  ///< the one before, then the one after
    cl::Buffer whole_;
    cl::Buffer payload_;
    cl::Image2D image_;  ///< of any rank: the bindings' base class cannot be held
    cl::array<cl::size_type, 3> region_{1, 1, 1};
};

}  // namespace hone::detail
