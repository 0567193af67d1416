#include <fmt/format.h>

#include "backend/cuda/comparer.hpp"
#include "backend/cuda/devices.hpp"
#include "backend/cuda/module.hpp"
#include "base/rounding.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace cuda {
namespace {

constexpr std::string_view running_kernel = "running the kernel";

void read_from(const void* source, std::span<std::byte> content)
{
    if (!content.empty())
        check(driver().read(content.data(), source, content.size()), "reading a buffer");
}

class CudaMemory : public Memory {
public:
    /// A margin keeps the alignment that the driver gives.
    CudaMemory(Context& context, Argument argument, std::size_t margin_bytes)
        : context_(context), argument_(std::move(argument)),
          margin_bytes_(round_up(margin_bytes, std::size_t{512})), whole_(nullptr, driver().free)
    {
        std::byte* whole = nullptr;
        check(driver().allocate(&whole, std::max<std::size_t>(argument_.size_bytes() + 2 * margin_bytes_, 1)),
              fmt::format("allocating '{}'", argument_.name));
        whole_.reset(whole);
    }

    [[nodiscard]] const Argument& argument() const override { return argument_; }
    [[nodiscard]] std::size_t margin_bytes() const override { return margin_bytes_; }
    [[nodiscard]] void* handle() const override { return at(0); }

    void write(std::ptrdiff_t offset, std::span<const std::byte> content) override
    {
        note_write();
        if (!content.empty())
            check(driver().write(at(offset), content.data(), content.size(), stream), "writing a buffer");
    }

    void fill(const Bytes& pattern) override
    {
        note_write();
        cuda::fill(handle(), argument_.size_bytes(), pattern);
    }

    void copy_from(const Memory& source) override
    {
        note_write();
        check(driver().copy(handle(), source.handle(), argument_.size_bytes(), stream), "restoring a buffer");
    }

    void read(std::ptrdiff_t offset, std::span<std::byte> content) const override
    {
        read_from(at(offset), content);
    }

private:
    [[nodiscard]] std::byte* at(std::ptrdiff_t offset) const { return whole_.get() + margin_bytes_ + offset; }
    void note_write() { context_.constant_writes += argument_.kind == ArgumentKind::constant ? 1 : 0; }

    Context& context_;
    Argument argument_;
    std::size_t margin_bytes_;
    std::unique_ptr<std::byte, Code (*)(void*)> whole_;
};

class CudaBackend : public Backend {
public:
    explicit CudaBackend(Device listed) : context_(std::move(listed)) {}

    [[nodiscard]] const Device& device() const override { return context_.info(); }

    void prepare_to_run() override
    {
        std::ignore = comparer();
        context_.open();
    }

    [[nodiscard]] BuildResult build(const Program& program, const std::string& options,
                                    std::span<const std::byte> binary) const override
    {
        return cuda::build(context_, program, options, binary);
    }

    [[nodiscard]] Program probe_program(std::uint64_t number) const override
    {
        return {.source = std::make_shared<std::string>(fmt::format(
                    "__global__ void probe(unsigned long long* out) {{ *out = {}ULL + (int)sqrtf(*out); }}",
                    number)),
                .entry_points = {{"probe", {{.type = {Scalar::u64}}}}}};
    }

    std::unique_ptr<Memory> allocate(const Argument& argument, std::size_t margin_bytes) override
    {
        if (argument.size_bytes() > device().max_alloc_size)
            throw OverLimits(fmt::format("'{}' needs {}, and the device has {}", argument.name,
                                         format_bytes(static_cast<double>(argument.size_bytes())),
                                         format_bytes(static_cast<double>(device().max_alloc_size))));
        context_.open();
        return std::make_unique<CudaMemory>(context_, argument, margin_bytes);
    }

    void begin_run() override { stretch_count_ = 0; }

    void launch(const Kernel& kernel, const Launch& launch, RunPlace place) override
    {
        refresh_constants(kernel);
        begin(place);
        if (const Code code = enqueue(kernel, launch); code != 0) {
            // After a fault in an earlier kernel, every call fails.
            finish(running_kernel);
            const DeviceError error =
                error_of(code, fmt::format("launching '{}' on {} threads in blocks of {}", launch.kernel,
                                           spell_size(launch.global), spell_size(launch.local)));
            throw LaunchRefused(error.cause(), error.what());
        }
        end(place);
    }

    void fill(const Argument& argument, void* handle, std::span<const std::byte> element,
              RunPlace place) override
    {
        begin(place);
        cuda::fill(handle, argument.size_bytes(), element);
        end(place);
    }

    void copy(const Argument& argument, void* from, void* to, RunPlace place) override
    {
        begin(place);
        check(driver().copy(to, from, argument.size_bytes(), stream), "copying a buffer");
        end(place);
    }

    void read_back(void* handle, std::size_t offset, std::span<std::byte> content) override
    {
        read_from(static_cast<const std::byte*>(handle) + offset, content);
    }

    Progress progress() override
    {
        return driver().query(stream) == not_ready ? Progress::running : Progress::done;
    }

    std::vector<double> stretches_ms() override
    {
        finish(running_kernel);
        std::vector<double> times;
        for (const auto& [first, last] : std::span(stretches_).first(stretch_count_)) {
            float time_ms = 0;
            check(driver().time_between(&time_ms, first.get(), last.get()), running_kernel);
            times.push_back(time_ms);
        }
        return times;
    }

    void finish(std::string_view doing) override
    {
        context_.open();
        check(driver().synchronize(stream), doing);
    }

    DeviceComparer* comparer() override
    {
        return (comparer_ ? comparer_ : comparer_ = make_comparer(*this)).get();
    }

    [[nodiscard]] std::array<unsigned char, 16> uuid() const override
    {
        std::array<unsigned char, 16> bytes{};
        driver().device_uuid(bytes.data(), context_.open());
        return bytes;
    }

private:
    using Event = std::unique_ptr<void, Code (*)(Handle)>;

    static Event make_event()
    {
        Handle event = nullptr;
        check(driver().create_event(&event, 0), "creating an event");
        return {event, driver().destroy_event};
    }

    void begin(RunPlace place)
    {
        if (!place.starts_stretch)
            return;
        if (stretch_count_ == stretches_.size())
            stretches_.emplace_back(make_event(), make_event());
        check(driver().record_event(stretches_[stretch_count_++].first.get(), stream), running_kernel);
    }

    void end(RunPlace place)
    {
        if (place.ends_stretch)
            check(driver().record_event(stretches_[stretch_count_ - 1].second.get(), stream), running_kernel);
    }

    mutable Context context_;
    std::vector<std::pair<Event, Event>> stretches_;  ///< kept from run to run
    std::size_t stretch_count_ = 0;
    std::unique_ptr<DeviceComparer> comparer_;
};

}  // namespace
}  // namespace cuda

BackendKind cuda_backend()
{
    return {.list_devices = cuda::list_devices,
            .open = [](const Device& listed) -> std::unique_ptr<Backend> {
                return std::make_unique<cuda::CudaBackend>(listed);
            },
            .find_faults = cuda::find_faults};
}

}  // namespace hone::detail
