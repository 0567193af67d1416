#include "backend/opencl/comparer.hpp"

#include <algorithm>
#include <cmath>
#include <future>
#include <map>
#include <tuple>

#include "backend/comparison_groups.hpp"
#include "backend/opencl/build.hpp"
#include "backend/opencl/memory.hpp"
#include "base/kernel_files.hpp"

namespace hone::detail {
namespace {

constexpr std::size_t group_size = 64;
constexpr std::string_view comparing = "comparing on the device";

const cl::Buffer& whole_of(const Memory& memory)
{
    return static_cast<const OpenClMemory&>(memory).whole();
}

class OpenClComparer : public DeviceComparer {
public:
    OpenClComparer(const DeviceContext& device, cl::CommandQueue queue)
        : device_(device), queue_(std::move(queue))
    {
    }

    void prepare(Scalar output, Scalar reference, bool is_pair) override
    {
        if (!kernels_.empty() || prepared_.valid())
            return;
        first_variant_ = {output, reference, is_pair};
        prepared_ =
            std::async(std::launch::async, [=, this] { return build_for(output, reference, is_pair); });
    }

    [[nodiscard]] bool can_compare(const Argument& output, DataType reference) const override
    {
        if (output.kind == ArgumentKind::image || output.type.lanes == 3 ||
            device_.info.max_work_group_size < group_size)
            return false;
        if (!is_float(output.type.scalar) || !is_float(reference.scalar))
            return output.type.scalar == reference.scalar;
        return device_.info.has_double ||
               (output.type.scalar != Scalar::f64 && reference.scalar != Scalar::f64);
    }

    bool are_equal(const Memory& memory, const Memory& reference) override
    {
        // Any build of the program has this kernel.
        Kernels& kernels = kernels_.empty() ? kernels_for(first_variant_) : kernels_.begin()->second;
        cl_uint differs = 0;
        check(queue_.enqueueFillBuffer(results_, differs, 0, sizeof differs), comparing);
        run(kernels.bytes, whole_of(memory), cl_ulong{memory.margin_bytes()}, whole_of(reference),
            cl_ulong{memory.argument().size_bytes()}, results_);
        check(queue_.enqueueReadBuffer(results_, CL_TRUE, 0, sizeof differs, &differs), comparing);
        return differs == 0;
    }

    std::optional<Errors> pass_floats(const Memory& output, const Memory& reference,
                                      const Acceptance& acceptance, const Bytes& poison) override
    {
        const Scalar scalar = output.argument().type.scalar;
        if (acceptance.is_pair && !device_.info.has_double)
            return std::nullopt;
        return acceptance.is_pair || scalar == Scalar::f64 || reference.argument().type.scalar == Scalar::f64
                   ? pass_in<double>(output, reference, acceptance, poison_value(scalar, poison))
                   : pass_in<float>(output, reference, acceptance, poison_value(scalar, poison));
    }

private:
    using Variant = std::tuple<Scalar, Scalar, bool>;  ///< the arguments of `prepare`

    struct Kernels {
        cl::Kernel floats;
        cl::Kernel bytes;
    };

    [[nodiscard]] cl::Program build_for(Scalar output, Scalar reference, bool is_pair) const
    {
        return build_or_throw(device_,
                              {.source = std::make_shared<std::string>(kernel_files().at("compare.cl")),
                               .defines = {{"GOT_BITS", std::to_string(8 * size_bytes(output))},
                                           {"WANT_BITS", std::to_string(8 * size_bytes(reference))},
                                           {"PAIRS", define_text(is_pair)},
                                           {"GROUP", std::to_string(group_size)}}});
    }

    Kernels& kernels_for(const Variant& variant)
    {
        if (const auto known = kernels_.find(variant); known != kernels_.end())
            return known->second;
        const auto [output, reference, is_pair] = variant;
        const cl::Program program = prepared_.valid() && variant == first_variant_
                                        ? prepared_.get()
                                        : build_for(output, reference, is_pair);
        if (results_() == nullptr)
            results_ = make_buffer(device_, group_count() * sizeof(GroupErrors<double>), "the comparison");
        return kernels_[variant] = {{program, "compare_floats"}, {program, "compare_bytes"}};
    }

    template <class... Arguments>
    void run(cl::Kernel& kernel, const Arguments&... arguments)
    {
        cl_uint position = 0;
        (check(kernel.setArg(position++, arguments), comparing), ...);
        check(queue_.enqueueNDRangeKernel(kernel, cl::NullRange, group_count() * group_size, group_size),
              comparing);
    }

    template <class Real>
    std::optional<Errors> pass_in(const Memory& output, const Memory& reference, const Acceptance& acceptance,
                                  double poison)
    {
        const Scalar scalar = output.argument().type.scalar;
        Kernels& kernels = kernels_for({scalar, reference.argument().type.scalar, acceptance.is_pair});
        run(kernels.floats, whole_of(output), cl_ulong{output.margin_bytes()}, whole_of(reference),
            cl_ulong{output.argument().size_bytes() / size_bytes(scalar) / (acceptance.is_pair ? 2 : 1)},
            device_bound<Real>(acceptance.atol), device_bound<Real>(acceptance.rtol),
            static_cast<Real>(acceptance.max_ulp), static_cast<Real>(1 / acceptance.largest),
            static_cast<Real>(poison), results_);
        std::vector<GroupErrors<Real>> groups(group_count());
        check(queue_.enqueueReadBuffer(results_, CL_TRUE, 0, std::span(groups).size_bytes(), groups.data()),
              comparing);
        return join_groups(groups, acceptance);
    }

    [[nodiscard]] std::size_t group_count() const { return 16 * device_.info.compute_units; }

    const DeviceContext& device_;
    cl::CommandQueue queue_;
    std::map<Variant, Kernels> kernels_;
    cl::Buffer results_;
    Variant first_variant_{Scalar::f32, Scalar::f32, false};
    std::future<cl::Program> prepared_;
};

}  // namespace

std::unique_ptr<DeviceComparer> make_opencl_comparer(const DeviceContext& device, cl::CommandQueue queue)
{
    return std::make_unique<OpenClComparer>(device, std::move(queue));
}

}  // namespace hone::detail
