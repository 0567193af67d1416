// Calls on an application's queue. OpenCL's handles come and go as integers, as PyOpenCL gives them.

#include <cstring>

#include <nanobind/stl/array.h>
#include <nanobind/stl/complex.h>

#include "base/vector_of.hpp"
#include "conversions.hpp"
#include "hone/compensated.hpp"
#include "hone/expdist.hpp"
#include "hone/fft.hpp"
#include "hone/gemm.hpp"
#include "hone/opencl.hpp"

namespace hone::python {
namespace {

using Address = std::uintptr_t;

template <class Handle>
Handle handle_at(Address address)
{
    return reinterpret_cast<Handle>(address);  // NOLINT(performance-no-int-to-ptr): that is how it is passed
}

/// The queue of one call, and the events around it.
struct Call {
    cl_command_queue queue;
    std::vector<cl_event> after;
    cl_event done = nullptr;

    Call(Address queue_address, const std::vector<Address>& events)
        : queue(handle_at<cl_command_queue>(queue_address)),
          after(detail::vector_of(events, handle_at<cl_event>))
    {
    }

    /// The first call at a size builds its kernels, so other threads run meanwhile.
    template <class Enqueue>
    Address run(const Enqueue& enqueue)
    {
        const nb::gil_scoped_release unlocked;
        enqueue();
        return reinterpret_cast<Address>(done);
    }
};

Matrix matrix_from(nb::handle given)
{
    return {.buffer = handle_at<cl_mem>(nb::cast<Address>(given["buffer"])),
            .rows = nb::cast<std::uint64_t>(given["rows"]),
            .columns = nb::cast<std::uint64_t>(given["columns"]),
            .type = nb::cast<ElementType>(given["type"]),
            .order = nb::cast<bool>(given["is_row_major"]) ? Order::row_major : Order::column_major,
            .leading_dimension = nb::cast<std::uint64_t>(given["leading_dimension"]),
            .offset = nb::cast<std::uint64_t>(given["offset"]),
            .batch = nb::cast<std::uint64_t>(given["batch"]),
            .batch_stride = nb::cast<std::optional<std::uint64_t>>(given["batch_stride"])};
}

Vector vector_from(nb::handle given)
{
    return {.buffer = handle_at<cl_mem>(nb::cast<Address>(given["buffer"])),
            .size = nb::cast<std::uint64_t>(given["size"]),
            .type = nb::cast<ElementType>(given["type"]),
            .offset = nb::cast<std::uint64_t>(given["offset"])};
}

Tensor tensor_from(nb::handle given)
{
    return {.buffer = handle_at<cl_mem>(nb::cast<Address>(given["buffer"])),
            .shape = nb::cast<std::vector<std::uint64_t>>(given["shape"]),
            .type = nb::cast<ElementType>(given["type"]),
            .strides = nb::cast<std::vector<std::int64_t>>(given["strides"]),
            .offset = nb::cast<std::uint64_t>(given["offset"])};
}

PointCloud cloud_from(nb::handle given)
{
    return {.count = nb::cast<std::uint64_t>(given["count"]),
            .coordinates = handle_at<cl_mem>(nb::cast<Address>(given["coordinates"])),
            .scales = handle_at<cl_mem>(nb::cast<Address>(given["scales"])),
            .has_covariances = nb::cast<bool>(given["has_covariances"])};
}

Address enqueue_gemm(Address queue, const std::vector<Address>& after, const nb::list& given,
                     std::complex<double> alpha, std::complex<double> beta, const std::string& database)
{
    Call call(queue, after);
    const Matrix a = matrix_from(given[0]), b = matrix_from(given[1]), d = matrix_from(given[2]);
    return call.run([&] {
        gemm(call.queue, a, b, d,
             {.alpha = alpha, .beta = beta, .database = database, .after = call.after, .done = &call.done});
    });
}

Address enqueue_sum(Address queue, const std::vector<Address>& after, const nb::list& given, Address result,
                    const std::string& database)
{
    Call call(queue, after);
    const bool is_dot = given.size() == 2;
    const Vector x = vector_from(given[0]), y = is_dot ? vector_from(given[1]) : Vector{};
    const SumOptions options{.database = database, .after = call.after, .done = &call.done};
    return call.run([&] {
        if (is_dot)
            dot(call.queue, x, y, handle_at<cl_mem>(result), options);
        else
            sum(call.queue, x, handle_at<cl_mem>(result), options);
    });
}

Address enqueue_fft(Address queue, const std::vector<Address>& after, const nb::list& given,
                    const nb::dict& chosen, const std::string& database)
{
    Call call(queue, after);
    const Tensor x = tensor_from(given[0]), y = tensor_from(given[1]);
    const FftOptions options{.axes = nb::cast<std::vector<int>>(chosen["axes"]),
                             .database = database,
                             .real = nb::cast<bool>(chosen["real"]),
                             .norm = nb::cast<FftNorm>(chosen["norm"]),
                             .inverse = nb::cast<bool>(chosen["inverse"]),
                             .after = call.after,
                             .done = &call.done};
    return call.run([&] { fft(call.queue, x, y, options); });
}

Address enqueue_expdist(Address queue, const std::vector<Address>& after, const nb::list& given,
                        Address result, const nb::dict& chosen, const std::string& database)
{
    Call call(queue, after);
    const PointCloud a = cloud_from(given[0]), b = cloud_from(given[1]);
    std::vector<RigidTransform> transforms;
    for (const nb::handle transform : nb::cast<nb::list>(chosen["transforms"]))
        transforms.push_back(
            {nb::cast<std::array<double, 9>>(transform[0]), nb::cast<std::array<double, 3>>(transform[1])});
    const ExpDistOptions options{.dim = nb::cast<int>(chosen["dim"]),
                                 .normalised = nb::cast<bool>(chosen["normalised"]),
                                 .type = nb::cast<ElementType>(chosen["type"]),
                                 .database = database,
                                 .transforms = transforms,
                                 .after = call.after,
                                 .done = &call.done};
    return call.run([&] { expdist(call.queue, a, b, handle_at<cl_mem>(result), options); });
}

TunedKernel open_kernel(Address queue, nb::handle source)
{
    const auto open = [&](const Bundle& bundle) {
        return TunedKernel(bundle, handle_at<cl_command_queue>(queue));
    };
    if (nb::isinstance<nb::str>(source))
        return open(Bundle::load(nb::cast<std::string>(source)));
    const detail::Bytes bytes = bytes_from(source);
    return open(Bundle::from_bytes(bytes.data(), bytes.size()));
}

/// Memory is given by its address, and a value as its type's name and its bytes.
KernelArgument argument_from(nb::handle given)
{
    if (nb::isinstance<nb::int_>(given))
        return handle_at<cl_mem>(nb::cast<Address>(given));
    const detail::Bytes bytes = bytes_from(given[1]);
    const auto type = detail::parse_type(nb::cast<std::string>(given[0]));
    if (!type || type->lanes > 1)
        return KernelArgument::from_bytes(bytes.data(), bytes.size());
    return detail::with_scalar(type->scalar, [&](auto number) {
        std::memcpy(static_cast<void*>(&number), bytes.data(), sizeof number);
        return KernelArgument(number);
    });
}

Address enqueue_kernel(const TunedKernel& kernel, const std::vector<Address>& after, const nb::list& given,
                       const nb::dict& size)
{
    Call call(0, after);
    const Variables variables = values_from(size);
    std::vector<KernelArgument> arguments;
    for (const nb::handle argument : given)
        arguments.push_back(argument_from(argument));
    return call.run([&] { kernel.at(variables).enqueue(arguments, call.after, &call.done); });
}

nb::tuple describe_choice(const TunedKernel& kernel, const nb::dict& size)
{
    const TunedKernel sized = kernel.at(values_from(size));
    const Choice& choice = sized.choice();
    return nb::make_tuple(to_python(to_string(choice.match)), to_python(choice.config),
                          to_python(choice.tuned_variables), choice.tuned_device, choice.skipped,
                          choice.provisional);
}

}  // namespace

void bind_routines(nb::module_& module)
{
    nb::enum_<ElementType>(module, "ElementType")
        .value("float16", ElementType::float16)
        .value("float32", ElementType::float32)
        .value("float64", ElementType::float64)
        .value("int8", ElementType::int8)
        .value("int32", ElementType::int32)
        .value("complex64", ElementType::complex64)
        .value("complex128", ElementType::complex128);
    nb::enum_<FftNorm>(module, "FftNorm")
        .value("backward", FftNorm::backward)
        .value("ortho", FftNorm::ortho)
        .value("forward", FftNorm::forward)
        .value("none", FftNorm::none);
    nb::class_<TunedKernel>(module, "TunedKernel")
        .def("enqueue", enqueue_kernel)
        .def("choice", describe_choice);
    module.def("open_kernel", open_kernel);
    module.def("gemm", enqueue_gemm);
    module.def("sum", enqueue_sum);
    module.def("fft", enqueue_fft);
    module.def("expdist", enqueue_expdist);
}

}  // namespace hone::python
