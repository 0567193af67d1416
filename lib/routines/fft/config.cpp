#include "routines/fft/config.hpp"

#include <algorithm>

#include "plan/vendor.hpp"

namespace hone::detail {
namespace {

struct FftTunable {
    std::uint64_t FftConfig::* field;
    std::vector<std::uint64_t> values;
};

const Named<FftTunable>& fft_tunables()
{
    static const Named<FftTunable> table{
        {"lanes", {&FftConfig::lanes, {1, 2, 4, 8}}},
        {"radix", {&FftConfig::radix, {4, 8, 16, 32}}},
        {"tile", {&FftConfig::tile, {512, 1024, 2048, 4096, 8192}}},
        {"item_elements", {&FftConfig::item_elements, {8, 16, 32}}},
        {"local_kib", {&FftConfig::local_kib, {4, 16, 32, 40, 48, 100, 200, 512}}},
        {"columns", {&FftConfig::columns, {8, 16, 32, 64}}},
        {"least_run", {&FftConfig::min_run, {0, 64, 128, 256}}},
        {"padding", {&FftConfig::padding, {0, 1}}},
        {"registers", {&FftConfig::registers, {0, 128}}},
    };
    return table;
}

const Value::List& twiddle_names()
{
    static const Value::List names{"table", "products", "computed"};
    return names;
}

/// The largest value of local_kib that the device has room for.
std::uint64_t max_local_kib(const Device& device, std::uint64_t wanted)
{
    const std::vector<std::uint64_t>& values = fft_tunables().at("local_kib").values;
    std::uint64_t most = values.front();
    for (const std::uint64_t kib : values)
        if (kib <= wanted && kib << 10 <= fft_local_limit(device))
            most = kib;
    return most;
}

std::uint64_t max_fft_lanes(const FftProblem& problem, const Device& device)
{
    return device.type == "gpu" ? 1 : 64 / problem.type().size_bytes();
}

/// Only Bluestein's kernels take so many that a second group finds no room, and doubles need them all.
bool can_limit_registers(const FftProblem& problem, const Device& device)
{
    return device.compute_capability > 0 && !problem.is_double && needs_bluestein(problem.transform_size());
}

}  // namespace

FftConfig FftConfig::of(const Configuration& values)
{
    FftConfig config;
    for (const auto& [name, value] : values) {
        if (name == "twiddles")
            config.twiddles =
                static_cast<FftTwiddles>(std::ranges::find(twiddle_names(), value) - twiddle_names().begin());
        else
            config.*fft_tunables().at(name).field = value.as_int();
    }
    return config;
}

Configuration FftConfig::values() const
{
    Configuration values;
    for (const auto& [name, tunable] : fft_tunables())
        values.set(name, this->*tunable.field);
    values.set("twiddles", twiddle_names()[static_cast<std::size_t>(twiddles)]);
    return values;
}

std::uint64_t fft_local_limit(const Device& device)
{
    if (device.compute_capability == 90)
        return 200 << 10;
    // NVIDIA's compiler may add a few bytes of its own, and then refuses a tile of just the reported size.
    const std::uint64_t reserved = device.compute_capability > 0 ? 256 : 0;
    return device.local_mem_size - std::min(reserved, device.local_mem_size);
}

std::uint64_t max_fft_items(const Device& device)
{
    return std::clamp<std::uint64_t>(std::min(device.max_work_group_size, device.max_work_item_sizes[0]), 1,
                                     1024);
}

std::vector<Parameter> fft_parameters(const FftProblem& problem, const Device& device)
{
    const auto is_offered = [&](const std::string& name, std::uint64_t value) {
        if (name == "lanes")
            return value <= max_fft_lanes(problem, device);
        if (name == "local_kib")
            return value <= max_local_kib(device, value);
        return name != "registers" || value == 0 || can_limit_registers(problem, device);
    };
    std::vector<Parameter> parameters;
    for (const auto& [name, tunable] : fft_tunables()) {
        Parameter& parameter = parameters.emplace_back(Parameter{name});
        for (const std::uint64_t value : tunable.values)
            if (is_offered(name, value))
                parameter.values.emplace_back(value);
    }
    parameters.push_back({"twiddles", twiddle_names()});
    return parameters;
}

FftConfig default_fft_config(const FftProblem& problem, const Device& device)
{
    if (device.type == "cpu")
        return {.lanes = max_fft_lanes(problem, device),
                .radix = 16,
                .tile = 512,
                .local_kib = max_local_kib(device, 512),
                .columns = 32,
                .twiddles = FftTwiddles::table};
    // These two are untimed. A tile of 16 KiB leaves room for four groups in AMD's 64 KiB, and these radices
    // give each group two waves of 64.
    if (gpu_vendor_of(device) == Vendor::amd)
        return {.radix = problem.is_double ? 8U : 16U,
                .tile = problem.is_double ? 1024U : 2048U,
                .item_elements = problem.is_double ? 8U : 16U,
                .local_kib = max_local_kib(device, 48),
                .columns = problem.is_double ? 8U : 16U};
    // Intel's 16 lanes have 256 bytes of registers each, and a longer butterfly makes its compiler use
    // only 8. The largest tile then needs 512 work-items, which a group of any width may have.
    if (gpu_vendor_of(device) == Vendor::intel)
        return {.radix = 8,
                .tile = problem.is_double ? 1024U : 2048U,
                .item_elements = 8,
                .local_kib = max_local_kib(device, 32),
                .columns = problem.is_double ? 8U : 16U};
    // Saving a pass is worth more than the second group that a smaller tile would leave room for.
    // Real transforms and Bluestein's method run as fast or faster with the shorter butterflies, and build
    // sooner.
    const bool is_plain = !problem.is_double && !problem.real_axis;
    return {.radix = is_plain && !needs_bluestein(problem.transform_size()) ? 32U : 16U,
            .tile = is_plain ? 2048U : 1024U,
            .item_elements = problem.real_axis ? 8U : 16U,
            .local_kib = max_local_kib(device, 200),
            .columns = problem.is_double ? 8U : 16U,
            .registers = can_limit_registers(problem, device) ? 128U : 0U};
}

}  // namespace hone::detail
