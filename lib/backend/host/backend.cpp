#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include <fmt/format.h>

#include "backend/driver.hpp"
#include "backend/host/module.hpp"
#include "base/os/system.hpp"
#include "base/rounding.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t host_alignment = 4096;

void fill_on_host(std::span<std::byte> target, std::span<const std::byte> pattern)
{
    if (target.empty())
        return;
    std::memcpy(target.data(), pattern.data(), pattern.size());
    // What is there is copied onward, in pieces that stay in the cache.
    const std::size_t most = round_up(std::size_t{32} << 10, pattern.size());
    for (std::size_t done = pattern.size(), piece = 0; done < target.size(); done += piece) {
        piece = std::min({done, most, target.size() - done});
        std::memcpy(&target[done], target.data(), piece);
    }
}

class HostMemory : public Memory {
public:
    HostMemory(Argument argument, std::size_t margin_bytes)
        : argument_(std::move(argument)), margin_bytes_(round_up(margin_bytes, host_alignment)),
          pages_(
              static_cast<std::byte*>(std::aligned_alloc(
                  host_alignment, round_up(argument_.size_bytes() + 2 * margin_bytes_ + 1, host_alignment))),
              std::free)
    {
        if (!pages_)
            throw DeviceError(DeviceError::Cause::out_of_memory,
                              fmt::format("no memory for '{}'", argument_.name));
    }

    [[nodiscard]] const Argument& argument() const override { return argument_; }
    [[nodiscard]] std::size_t margin_bytes() const override { return margin_bytes_; }
    [[nodiscard]] void* handle() const override { return payload().data(); }

    void write(std::ptrdiff_t offset, std::span<const std::byte> content) override
    {
        std::ranges::copy(content, payload().data() + offset);
    }
    void fill(const Bytes& pattern) override { fill_on_host(payload(), pattern); }
    void copy_from(const Memory& source) override { source.read(0, payload()); }
    void read(std::ptrdiff_t offset, std::span<std::byte> content) const override
    {
        std::copy_n(payload().data() + offset, content.size(), content.data());
    }
    void view(const std::function<void(std::span<const std::byte>)>& reader) const override
    {
        reader(payload());
    }

private:
    [[nodiscard]] std::span<std::byte> payload() const
    {
        return {pages_.get() + margin_bytes_, argument_.size_bytes()};
    }

    Argument argument_;
    std::size_t margin_bytes_;
    std::unique_ptr<std::byte, void (*)(void*)> pages_;
};

/// Each command has ended when its function returns.
class HostBackend : public Backend {
public:
    explicit HostBackend(Device device) : device_(std::move(device)) {}

    [[nodiscard]] const Device& device() const override { return device_; }

    [[nodiscard]] BuildResult build(const Program& program, const std::string& options,
                                    std::span<const std::byte> binary) const override
    {
        return build_for_host(device_, program, options, binary);
    }

    [[nodiscard]] Program probe_program(std::uint64_t number) const override
    {
        return {.source = std::make_shared<std::string>(
                    fmt::format("#include <math.h>\nvoid probe(unsigned long* out) {{ *out = {}UL + "
                                "(unsigned long)sqrt(*out); }}",
                                number)),
                .entry_points = {{"probe", {{.type = {Scalar::u64}}}}}};
    }

    std::unique_ptr<Memory> allocate(const Argument& argument, std::size_t margin_bytes) override
    {
        if (argument.size_bytes() > device_.max_alloc_size)
            throw OverLimits(fmt::format("'{}' needs {}, and the machine has {}", argument.name,
                                         format_bytes(static_cast<double>(argument.size_bytes())),
                                         format_bytes(static_cast<double>(device_.max_alloc_size))));
        return std::make_unique<HostMemory>(argument, margin_bytes);
    }

    void begin_run() override { stretches_ms_.clear(); }

    void launch(const Kernel& kernel, const Launch& launch, RunPlace place) override
    {
        const Stopwatch timing;
        const double own_ms = call_on_host(kernel, launch);
        note(own_ms > 0 && std::isfinite(own_ms) ? own_ms : timing.elapsed_ms(), place);
    }

    void fill(const Argument& argument, void* handle, std::span<const std::byte> element,
              RunPlace place) override
    {
        const Stopwatch timing;
        fill_on_host({static_cast<std::byte*>(handle), argument.size_bytes()}, element);
        note(timing.elapsed_ms(), place);
    }

    void copy(const Argument& argument, void* from, void* to, RunPlace place) override
    {
        const Stopwatch timing;
        std::memmove(to, from, argument.size_bytes());
        note(timing.elapsed_ms(), place);
    }

    void read_back(void* handle, std::size_t offset, std::span<std::byte> content) override
    {
        std::copy_n(static_cast<const std::byte*>(handle) + offset, content.size(), content.data());
    }

    Progress progress() override { return Progress::done; }
    std::vector<double> stretches_ms() override { return stretches_ms_; }
    void finish(std::string_view /*doing*/) override {}

private:
    void note(double time_ms, RunPlace place)
    {
        if (place.starts_stretch)
            stretches_ms_.push_back(0);
        if (place.is_timed)
            stretches_ms_.back() += time_ms;
    }

    Device device_;
    std::vector<double> stretches_ms_;
};

std::vector<Device> list_host_devices()
{
    const std::string name = processor_property("model name");
    // Nothing runs in groups. The limit is a GPU's, so that a space of block sizes is the same on both.
    constexpr std::uint64_t max_items = 1024;
    Device device{.name = name.empty() ? "host" : name,
                  .vendor = processor_property("vendor_id"),
                  .type = "cpu",
                  .platform = "Host",
                  .driver = host_compiler_version(),
                  .compute_units = usable_cores(),
                  .max_work_group_size = max_items,
                  .max_work_item_sizes = {max_items, max_items, max_items},
                  .global_mem_size = installed_memory_bytes(),
                  .global_cache_size = std::strtoull(processor_property("cache size").c_str(), nullptr, 10)
                                       << 10,
                  .max_alloc_size = installed_memory_bytes(),
                  .max_constant_size = installed_memory_bytes(),
                  .timer_resolution_ns = 1,
                  .has_double = true,
                  .shares_host_memory = true,
                  .backend = "host"};
    device.driver = driver_with_settings(device);
    return {device};
}

}  // namespace

BackendKind host_backend()
{
    return {.list_devices = list_host_devices,
            .open = [](const Device& listed) -> std::unique_ptr<Backend> {
                return std::make_unique<HostBackend>(listed);
            },
            .find_faults = [] { return std::vector<std::string>(); }};
}

}  // namespace hone::detail
