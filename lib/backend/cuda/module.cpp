#include "backend/cuda/module.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "backend/entry_points.hpp"
#include "base/text.hpp"

namespace hone::detail::cuda {
namespace {

/// From CUfunction_attribute.
enum class Property : int {
    max_threads = 0,
    shared_bytes = 1,
    local_bytes = 3,
    registers = 4,
    max_dynamic_bytes = 8
};

class CudaKernel : public Kernel {
public:
    CudaKernel(const Context& context, std::shared_ptr<void> module, const std::string& mangled,
               const Plan& plan, const Launch& launch)
        : context_(context), module_(std::move(module)), values_(launch.arguments.size())
    {
        check(driver().find_function(&function_, module_.get(), mangled.c_str()), "loading " + launch.kernel);
        for (std::size_t position = 0; position < values_.size(); ++position) {
            const Argument& argument = plan.arguments[launch.arguments[position]];
            if (is_parameter(argument.kind))
                parameters_.push_back(position);
            else if (argument.kind == ArgumentKind::constant)
                symbols_[position] = find_symbol(argument, launch);
        }
    }

    bool set(std::size_t position, const Argument& argument, std::span<const std::byte> value) override
    {
        if (argument.kind == ArgumentKind::local)
            shared_[position] = argument.size_bytes();
        else
            values_[position] = widened(argument, value);
        return true;
    }

    void set_memory(std::size_t position, void* handle) override
    {
        values_[position].resize(sizeof handle);
        std::memcpy(values_[position].data(), static_cast<const void*>(&handle), sizeof handle);
        if (const auto symbol = symbols_.find(position); symbol != symbols_.end()) {
            symbol->second.source = handle;
            copied_at_ = 0;
        }
    }

    void fit(const Plan& /*plan*/, Launch& launch) const override
    {
        const Device& device = context_.info();
        launch.local.resize(launch.global.size(), 1);
        check_group_limits(device, launch);
        if (const std::uint64_t items = element_count(launch.local), most = get(Property::max_threads);
            items > most)
            throw GroupTooLarge(
                most, fmt::format("a block of {} threads passes the limit of {} that its registers or "
                                  "launch bounds set for '{}'",
                                  items, most, launch.kernel));
        for (std::size_t axis = 0; axis < launch.global.size(); ++axis)
            if (const std::uint64_t most = axis == 0 ? INT32_MAX : UINT16_MAX;
                launch.global[axis] / launch.local[axis] > most)
                throw OverLimits(fmt::format("a grid of {} blocks passes CUDA's limit of {} in dimension {}",
                                             launch.global[axis] / launch.local[axis], most, axis));
        if (const std::uint64_t bytes = get(Property::shared_bytes) + dynamic_bytes();
            bytes > device.local_mem_size)
            throw OverLimits(fmt::format("'{}' needs {} of shared memory, and a block can have {}",
                                         launch.kernel, format_bytes(static_cast<double>(bytes)),
                                         format_bytes(static_cast<double>(device.local_mem_size))));
        // Another launch of this function may have asked for more.
        if (dynamic_bytes() > get(Property::max_dynamic_bytes))
            check(driver().set_function_attribute(function_, static_cast<int>(Property::max_dynamic_bytes),
                                                  static_cast<int>(dynamic_bytes())),
                  "asking for shared memory");
    }

    [[nodiscard]] Metrics resources() const override
    {
        return {{"local_bytes", static_cast<double>(get(Property::shared_bytes) + dynamic_bytes())},
                {"private_bytes", static_cast<double>(get(Property::local_bytes))},
                {"registers", static_cast<double>(get(Property::registers))}};
    }

    void refresh_constants() const
    {
        if (std::exchange(copied_at_, context_.constant_writes) == context_.constant_writes)
            return;
        for (const auto& [position, symbol] : symbols_)
            check(driver().copy(symbol.address, symbol.source, symbol.size_bytes, stream),
                  "writing constant memory");
    }

    [[nodiscard]] Code enqueue(const Launch& launch) const
    {
        std::array<unsigned, 3> grid{1, 1, 1}, block{1, 1, 1};
        for (std::size_t axis = 0; axis < launch.local.size(); ++axis) {
            block[axis] = static_cast<unsigned>(launch.local[axis]);
            grid[axis] = static_cast<unsigned>(launch.global[axis] / launch.local[axis]);
        }
        slots_.clear();
        for (const std::size_t position : parameters_)
            slots_.push_back(const_cast<std::byte*>(values_[position].data()));
        return driver().launch(function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                               static_cast<unsigned>(dynamic_bytes()), stream, slots_.data(), nullptr);
    }

private:
    struct Symbol {
        void* address = nullptr;
        std::size_t size_bytes = 0;
        void* source = nullptr;
    };

    [[nodiscard]] Symbol find_symbol(const Argument& argument, const Launch& launch) const
    {
        Symbol symbol;
        const Code code =
            driver().find_symbol(&symbol.address, &symbol.size_bytes, module_.get(), argument.name.c_str());
        if (code == not_found)
            throw BadSignature(describe(
                launch.origin,
                fmt::format("'{0}' is in constant memory, but the source declares no __constant__ {0}",
                            argument.name)));
        check(code, "looking for " + argument.name);
        if (argument.size_bytes() > symbol.size_bytes)
            throw BadSignature(describe(
                launch.origin, fmt::format("'{}' has {} bytes, but the source declares it with {}",
                                           argument.name, argument.size_bytes(), symbol.size_bytes)));
        symbol.size_bytes = argument.size_bytes();
        return symbol;
    }

    [[nodiscard]] std::uint64_t get(Property property) const
    {
        int value = 0;
        check(driver().function_attribute(&value, static_cast<int>(property), function_),
              "asking about the kernel");
        return value;
    }

    [[nodiscard]] std::uint64_t dynamic_bytes() const
    {
        std::uint64_t bytes = 0;
        for (const auto& [position, size] : shared_)
            bytes += size;
        return bytes;
    }

    const Context& context_;
    std::shared_ptr<void> module_;
    Handle function_ = nullptr;
    std::vector<Bytes> values_;            ///< this and the maps are by position in the launch's arguments
    std::vector<std::size_t> parameters_;  ///< the positions that the kernel is passed
    std::map<std::size_t, std::uint64_t> shared_;
    std::map<std::size_t, Symbol> symbols_;
    mutable std::uint64_t copied_at_ = 0;
    mutable std::vector<void*> slots_;
};

class CudaModule : public Module {
public:
    CudaModule(Context& context, std::vector<EntryPoint> entry_points, Compilation compiled)
        : context_(context), entry_points_(std::move(entry_points)), compiled_(std::move(compiled))
    {
    }

    [[nodiscard]] std::unique_ptr<Kernel> kernel(const Plan& plan, const Launch& launch) const override
    {
        const std::size_t number = find_entry_point(entry_points_, plan, launch);
        if (!loaded_) {
            context_.open();
            Handle module = nullptr;
            check(driver().load_module(&module, compiled_.image.data()), "loading the built program");
            loaded_.reset(module, driver().unload_module);
        }
        return std::make_unique<CudaKernel>(context_, loaded_, compiled_.names.at(number), plan, launch);
    }

    /// A line of names, and then the image.
    [[nodiscard]] Bytes binary() const override
    {
        const std::string names = join(compiled_.names, " ") + "\n";
        Bytes whole(names.size());
        std::ranges::copy(std::as_bytes(std::span(names)), whole.begin());
        whole.insert(whole.end(), compiled_.image.begin(), compiled_.image.end());
        return whole;
    }

private:
    Context& context_;
    std::vector<EntryPoint> entry_points_;
    Compilation compiled_;
    mutable std::shared_ptr<void> loaded_;
};

Compilation from_binary(std::span<const std::byte> binary)
{
    const std::string_view text(reinterpret_cast<const char*>(binary.data()), binary.size());
    const std::size_t end = text.find('\n');
    const auto image = binary.subspan(end + 1);
    return {{image.begin(), image.end()}, split(text.substr(0, end), ' ')};
}

}  // namespace

BuildResult build(Context& context, const Program& program, const std::string& options,
                  std::span<const std::byte> binary)
{
    Compilation compiled =
        binary.empty() ? compile(program, options, context.info().compute_capability) : from_binary(binary);
    std::string log = std::move(compiled.log);
    if (!compiled.image.empty())
        return {std::make_shared<CudaModule>(context, program.entry_points, std::move(compiled)),
                std::move(log)};
    BuildResult failed = failed_build(log);
    failed.has_bad_options = compiled.has_bad_options;
    return failed;
}

void refresh_constants(const Kernel& kernel)
{
    static_cast<const CudaKernel&>(kernel).refresh_constants();
}

Code enqueue(const Kernel& kernel, const Launch& launch)
{
    return static_cast<const CudaKernel&>(kernel).enqueue(launch);
}

}  // namespace hone::detail::cuda
