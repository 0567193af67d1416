#include "base/vector_of.hpp"
#include "hone/fft.hpp"
#include "runtime/c_calls.hpp"

namespace hone::detail {
namespace {

Tensor tensor_of(const hone_tensor* pointer, const char* name)
{
    const hone_tensor& given = pointed_to(pointer, name);
    return {.buffer = given.buffer,
            .shape = vector_of(items_of(given.shape, given.rank, "a shape")),
            .type = element_type_of(given.type),
            .strides = vector_of(std::span(given.strides, given.strides != nullptr ? given.rank : 0)),
            .offset = given.offset};
}

FftNorm fft_norm_of(hone_fft_norm norm)
{
    switch (norm) {
    case HONE_NORM_BACKWARD: return FftNorm::backward;
    case HONE_NORM_ORTHO: return FftNorm::ortho;
    case HONE_NORM_FORWARD: return FftNorm::forward;
    case HONE_NORM_NONE: return FftNorm::none;
    }
    throw InputError("the norm is no hone_fft_norm");
}

}  // namespace
}  // namespace hone::detail

hone_status hone_fft(cl_command_queue queue, const hone_tensor* x, const hone_tensor* y,
                     const hone_fft_options* options, cl_uint after_count, const cl_event* after,
                     cl_event* done)
{
    using namespace hone::detail;
    return with_status([&] {
        const hone_fft_options given = options != nullptr ? *options : hone_fft_options{};
        hone::fft(queue, tensor_of(x, "x"), tensor_of(y, "y"),
                  {.axes = vector_of(items_of(given.axes, given.axis_count, "the list of axes")),
                   .norm = fft_norm_of(given.norm),
                   .inverse = given.inverse != 0,
                   .after = items_of(after, after_count, "the wait list"),
                   .done = done});
    });
}
