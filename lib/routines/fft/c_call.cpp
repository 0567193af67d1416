#include "base/vector_of.hpp"
#include "hone/fft.hpp"
#include "runtime/c_calls.hpp"

struct hone_fft {
    hone::Fft plan;
};

hone_status hone_fft_open(cl_command_queue queue, hone_type type, size_t rank, const uint64_t* shape,
                          size_t axis_count, const int* axes, hone_fft** fft)
{
    using namespace hone::detail;
    return open_handle(fft, [&] {
        return hone_fft{{queue,
                         {.shape = vector_of(items_of(shape, rank, "the shape")),
                          .axes = vector_of(items_of(axes, axis_count, "the list of axes")),
                          .type = element_type_of(type)}}};
    });
}

hone_status hone_fft_forward(hone_fft* fft, cl_mem x, cl_mem y, cl_uint after_count, const cl_event* after,
                             cl_event* done)
{
    using namespace hone::detail;
    return with_status([&] {
        pointed_to(fft, "the plan").plan.forward(x, y, {items_of(after, after_count, "the wait list"), done});
    });
}

hone_status hone_fft_inverse(hone_fft* fft, cl_mem x, cl_mem y, cl_uint after_count, const cl_event* after,
                             cl_event* done)
{
    using namespace hone::detail;
    return with_status([&] {
        pointed_to(fft, "the plan").plan.inverse(x, y, {items_of(after, after_count, "the wait list"), done});
    });
}

void hone_fft_close(hone_fft* fft)
{
    delete fft;
}
