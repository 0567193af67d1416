#include "backend/cuda/comparer.hpp"

#include <future>

#include "backend/comparison_groups.hpp"
#include "backend/cuda/module.hpp"
#include "base/kernel_files.hpp"

namespace hone::detail::cuda {
namespace {

constexpr std::uint64_t block_threads = 256;

std::uint64_t block_count(const Device& device)
{
    return 4 * device.compute_units;
}

class CudaComparer : public DeviceComparer {
public:
    explicit CudaComparer(Backend& backend)
        : backend_(backend), plan_(comparing_plan(backend.device())),
          building_(
              std::async(std::launch::async, [this] { return backend_.build(plan_.programs[0], "", {}); }))
    {
    }

    [[nodiscard]] bool can_compare(const Argument& output, DataType reference) const override
    {
        return output.type.lanes != 3 && (output.type.scalar == reference.scalar ||
                                          (is_float(output.type.scalar) && is_float(reference.scalar)));
    }

    bool are_equal(const Memory& memory, const Memory& reference) override
    {
        load();
        int differs = 0;
        fill(results_->handle(), sizeof differs, std::as_bytes(std::span(&differs, 1)));
        run(1, memory.handle(), reference.handle(), memory.argument().size_bytes(), results_->handle());
        results_->read(0, std::as_writable_bytes(std::span(&differs, 1)));
        return differs == 0;
    }

    std::optional<Errors> pass_floats(const Memory& output, const Memory& reference,
                                      const Acceptance& acceptance, const Bytes& poison) override
    {
        const Scalar scalar = output.argument().type.scalar;
        if (acceptance.is_pair)
            return std::nullopt;
        load();
        const auto bits = [](const Memory& memory) {
            return static_cast<int>(8 * size_bytes(memory.argument().type.scalar));
        };
        run(0, output.handle(), bits(output), reference.handle(), bits(reference),
            output.argument().size_bytes() / size_bytes(scalar), device_bound<double>(acceptance.atol),
            device_bound<double>(acceptance.rtol), acceptance.max_ulp, 1 / acceptance.largest,
            poison_value(scalar, poison), results_->handle());
        std::vector<GroupErrors<double>> groups(block_count(backend_.device()));
        results_->read(0, std::as_writable_bytes(std::span(groups)));
        return join_groups(groups, acceptance);
    }

private:
    void load()
    {
        if (results_)
            return;
        const BuildResult& built = building_.get();
        if (!built.module)
            throw Error("the comparing kernels do not build:\n" + built.log);
        for (std::size_t i = 0; i < kernels_.size(); ++i)
            kernels_[i] = built.module->kernel(plan_, plan_.launches[i]);
        results_ = backend_.allocate({.name = "the comparison",
                                      .type = {Scalar::u8},
                                      .shape = {block_count(backend_.device()), sizeof(GroupErrors<double>)}},
                                     0);
    }

    template <class... Values>
    void run(std::size_t index, const Values&... values)
    {
        const Argument bytes{.kind = ArgumentKind::value, .is_struct = true};
        std::size_t position = 0;
        ((std::ignore = kernels_[index]->set(position++, bytes, std::as_bytes(std::span(&values, 1)))), ...);
        check(enqueue(*kernels_[index], plan_.launches[index]), "comparing on the device");
    }

    Backend& backend_;
    Plan plan_;
    std::shared_future<BuildResult> building_;
    std::array<std::unique_ptr<Kernel>, 2> kernels_;
    std::unique_ptr<Memory> results_;
};

}  // namespace

Plan comparing_plan(const Device& device)
{
    enum : std::uint8_t { buffer, integer, count, real };
    Plan plan{.arguments = {{.type = {Scalar::u8}},
                            value_argument("integer", {Scalar::i32}, 0),
                            value_argument("count", {Scalar::u64}, std::uint64_t{0}),
                            value_argument("real", {Scalar::f64}, 0.0)},
              .programs = {{std::make_shared<std::string>(kernel_files().at("compare.cu")),
                            {{"GROUP", std::to_string(block_threads)}}}},
              .launches = {{.kernel = "compare_floats",
                            .arguments = {buffer, integer, buffer, integer, count, real, real, real, real,
                                          real, buffer}},
                           {.kernel = "compare_bytes", .arguments = {buffer, buffer, count, buffer}}}};
    for (Launch& launch : plan.launches) {
        launch.global = {block_count(device) * block_threads};
        launch.local = {block_threads};
        plan.programs[0].entry_points.push_back(entry_point_of(plan, launch));
    }
    return plan;
}

std::unique_ptr<DeviceComparer> make_comparer(Backend& backend)
{
    return std::make_unique<CudaComparer>(backend);
}

}  // namespace hone::detail::cuda
