#include "hone/compensated.hpp"
#include "runtime/c_calls.hpp"

namespace hone::detail {
namespace {

Vector sum_vector_of(const hone_vector* pointer, const char* name)
{
    const hone_vector& given = pointed_to(pointer, name);
    return {given.buffer, given.size, element_type_of(given.type), given.offset};
}

}  // namespace
}  // namespace hone::detail

hone_status hone_sum(cl_command_queue queue, const hone_vector* x, cl_mem result, uint64_t result_offset,
                     cl_uint after_count, const cl_event* after, cl_event* done)
{
    using namespace hone::detail;
    return with_status([&] {
        hone::sum(queue, sum_vector_of(x, "x"), result,
                  {.result_offset = result_offset,
                   .after = items_of(after, after_count, "the wait list"),
                   .done = done});
    });
}

hone_status hone_dot(cl_command_queue queue, const hone_vector* x, const hone_vector* y, cl_mem result,
                     uint64_t result_offset, cl_uint after_count, const cl_event* after, cl_event* done)
{
    using namespace hone::detail;
    return with_status([&] {
        hone::dot(queue, sum_vector_of(x, "x"), sum_vector_of(y, "y"), result,
                  {.result_offset = result_offset,
                   .after = items_of(after, after_count, "the wait list"),
                   .done = done});
    });
}
