#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "hone/device.hpp"
#include "hone/error.hpp"
#include "plan/description.hpp"
#include "plan/plan.hpp"
#include "plan/verify/compare.hpp"

// What Hone needs of a driver. Every back end passes test/backend/contract_test.cpp.

namespace hone::detail {

/// A plan asks for more than the device has.
class OverLimits : public Error {
public:
    using Error::Error;
};

/// A built kernel allows fewer work-items in a group than the device does, as when it needs many registers.
class GroupTooLarge : public OverLimits {
public:
    GroupTooLarge(std::uint64_t max_items, const std::string& message)
        : OverLimits(message), max_items_(max_items)
    {
    }
    [[nodiscard]] std::uint64_t max_items() const { return max_items_; }

private:
    std::uint64_t max_items_;
};

/// A kernel is missing, or a launch's arguments do not fit it.
class BadSignature : public InputError {
public:
    using InputError::InputError;
};

/// A call to the driver failed.
class DeviceError : public Error {
public:
    enum class Cause : std::uint8_t { out_of_memory, over_limits, other };

    DeviceError(Cause cause, const std::string& message) : Error(message), cause_(cause) {}
    [[nodiscard]] Cause cause() const { return cause_; }

private:
    Cause cause_;
};

/// The driver would not start a launch. The device is still good.
class LaunchRefused : public DeviceError {
public:
    using DeviceError::DeviceError;
};

/// "16 x 8".
[[nodiscard]] std::string spell_size(std::span<const std::uint64_t> size);

/// Throws OverLimits if the device allows no work-group of this size.
void check_group_limits(const Device& device, const Launch& launch);

/// Whether it is scratch memory whose `value` is all of its content, which kernels only read.
[[nodiscard]] inline bool is_table(const Argument& argument)
{
    return argument.role == Role::scratch && argument.has_memory() &&
           argument.value.size() > argument.type.size_bytes();
}

/// One argument's buffer or image. A buffer may have a margin on each side, which offsets below zero and past
/// its size reach. An image is written and read whole. Writes are enqueued: what they read must outlive them.
class Memory {
public:
    virtual ~Memory() = default;

    [[nodiscard]] virtual const Argument& argument() const = 0;
    [[nodiscard]] virtual std::size_t margin_bytes() const = 0;
    /// What a kernel is given for it.
    [[nodiscard]] virtual void* handle() const = 0;

    virtual void write(std::ptrdiff_t offset, std::span<const std::byte> content) = 0;
    virtual void fill(const Bytes& pattern) = 0;
    /// Between two buffers, or two images, of one size and one back end.
    virtual void copy_from(const Memory& source) = 0;
    virtual void read(std::ptrdiff_t offset, std::span<std::byte> content) const = 0;
    /// Shows the content to `reader`. A device that works in the host's memory can do so without a copy.
    virtual void view(const std::function<void(std::span<const std::byte>)>& reader) const;
};

/// One launch's kernel, with the arguments that it was last given.
class Kernel {
public:
    virtual ~Kernel() = default;

    /// Anything but memory. `value` holds a value's bytes. False if they are not the parameter's size.
    [[nodiscard]] virtual bool set(std::size_t position, const Argument& argument,
                                   std::span<const std::byte> value) = 0;
    virtual void set_memory(std::size_t position, void* handle) = 0;

    /// Gives the launch the work-group that the kernel requires, if it has none. Throws OverLimits.
    virtual void fit(const Plan& plan, Launch& launch) const = 0;
    /// `local_bytes` and `private_bytes`.
    [[nodiscard]] virtual Metrics resources() const = 0;
};

/// A built program.
class Module {
public:
    virtual ~Module() = default;

    /// Throws BadSignature if it has no such kernel, or the launch's arguments do not fit.
    [[nodiscard]] virtual std::unique_ptr<Kernel> kernel(const Plan& plan, const Launch& launch) const = 0;
    /// All that another process needs to load it and check arguments. Empty if the driver gives no binary.
    [[nodiscard]] virtual Bytes binary() const = 0;
    /// If it was built from `Backend::merge`, the module of one of those programs. Null if they cannot be
    /// told apart.
    [[nodiscard]] virtual std::shared_ptr<const Module> part(std::size_t /*index*/) const { return nullptr; }
};

using Modules = std::vector<std::shared_ptr<const Module>>;

struct BuildResult {
    std::shared_ptr<const Module> module;  ///< null if the build failed
    std::string log;                       ///< which then says why
    bool has_bad_options = false;
};

/// Where a command stands in its run. A run's time is the sum of its timed stretches.
struct RunPlace {
    bool is_last = true;  ///< or it may be, which only reading a buffer will tell
    bool is_timed = true;
    bool starts_stretch = true;
    bool ends_stretch = true;  ///< unless a later command ends the same one
};

/// Takes commands, and runs them in order. One that serves only plans without steps needs only `launch`.
class Stream {
public:
    virtual ~Stream() = default;

    virtual void begin_run() {}
    virtual void launch(const Kernel& kernel, const Launch& launch, RunPlace place) = 0;

    /// The handles are those of memory with the argument's type and shape. Only `copy` takes images.
    virtual void fill(const Argument& argument, void* handle, std::span<const std::byte> element,
                      RunPlace place);
    virtual void copy(const Argument& argument, void* from, void* to, RunPlace place);
    /// Waits for the commands so far.
    virtual void read_back(void* handle, std::size_t offset, std::span<std::byte> content);
};

/// Compares buffers on the device, which is many times quicker than reading them back. It can only pass an
/// output: one that it doubts goes to the host's `compare`. A reference has no margins.
class DeviceComparer {
public:
    virtual ~DeviceComparer() = default;

    /// A hint that it will compare such values, so that it can build its kernels meanwhile.
    virtual void prepare(Scalar /*output*/, Scalar /*reference*/, bool /*is_pair*/) {}

    [[nodiscard]] virtual bool can_compare(const Argument& output, DataType reference) const = 0;
    [[nodiscard]] virtual bool are_equal(const Memory& memory, const Memory& reference) = 0;
    /// The errors, if the output certainly passes.
    [[nodiscard]] std::optional<Errors> pass(const Memory& output, const Memory& reference,
                                             const Acceptance& acceptance, const Bytes& poison);

private:
    [[nodiscard]] virtual std::optional<Errors> pass_floats(const Memory& output, const Memory& reference,
                                                            const Acceptance& acceptance,
                                                            const Bytes& poison) = 0;
};

/// An open device with one timed queue, which its launches and its memory's commands share. Its functions
/// throw DeviceError, and `launch` LaunchRefused. It must outlive what it makes.
class Backend : public Stream {
public:
    enum class Progress : std::uint8_t { waiting, running, done };

    [[nodiscard]] virtual const Device& device() const = 0;
    /// A hint that kernels will run. A back end that can build without the device opens it no sooner.
    virtual void prepare_to_run() {}

    /// From `binary` if one is given, else from the source. `options` are added to the program's own.
    [[nodiscard]] virtual BuildResult build(const Program& program, const std::string& options,
                                            std::span<const std::byte> binary) const = 0;
    /// One program that holds all of these, which differ only in their defines, and so pays a build's fixed
    /// cost once. It may lack any kernel but `kernels`. Nothing if that would gain nothing, or could change
    /// their meaning.
    [[nodiscard]] virtual std::optional<Program> merge(std::span<const Program> /*programs*/,
                                                       std::span<const std::string> /*kernels*/) const
    {
        return std::nullopt;
    }
    /// Builds the program, and tells its kernels and the parameters of this one, if it has it.
    [[nodiscard]] virtual ProgramDescription describe(const Program& /*program*/,
                                                      const std::string& /*kernel*/) const
    {
        throw InputError("only OpenCL's compilers can be asked about a kernel");
    }
    /// A kernel `probe` that needs the driver's headers and library, and writes `number` to a zeroed ulong.
    [[nodiscard]] virtual Program probe_program(std::uint64_t number) const = 0;

    /// Throws OverLimits if the device could never hold it. A margin may be made wider.
    [[nodiscard]] virtual std::unique_ptr<Memory> allocate(const Argument& argument,
                                                           std::size_t margin_bytes) = 0;
    /// Memory that costs nothing until it is touched, and forgives overruns, if the device has such.
    [[nodiscard]] virtual std::unique_ptr<Memory> allocate_lazily(const Argument& argument)
    {
        return allocate(argument, 0);
    }

    /// Of the latest run. Asking starts it, if the driver has not.
    [[nodiscard]] virtual Progress progress() = 0;
    /// Waits for the latest run, and gives each stretch's time, from its first command's start to its last's
    /// end.
    [[nodiscard]] virtual std::vector<double> stretches_ms() = 0;
    /// Their sum, which is never zero.
    [[nodiscard]] double elapsed_ms();
    /// Waits for everything. `doing` completes "while ..." in an error.
    virtual void finish(std::string_view doing) = 0;

    /// Null if it has none.
    [[nodiscard]] virtual DeviceComparer* comparer() { return nullptr; }
    /// Tells two devices of one model apart. Zeros if the driver does not say.
    [[nodiscard]] virtual std::array<unsigned char, 16> uuid() const { return {}; }
};

/// A folder of lib/backend defines `BackendKind FOLDER_backend()`.
struct BackendKind {
    std::vector<Device> (*list_devices)();
    std::unique_ptr<Backend> (*open)(const Device& listed);
    std::vector<std::string> (*find_faults)();  ///< why a driver that is installed offers no device
};

[[nodiscard]] const Named<BackendKind>& backend_kinds();

/// Throws InputError if there is none of that name.
[[nodiscard]] const BackendKind& backend_kind(const std::string& name);

}  // namespace hone::detail
