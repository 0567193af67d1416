#include "hone/gemm.hpp"
#include "runtime/c_calls.hpp"

namespace hone::detail {
namespace {

Matrix matrix_of(const hone_matrix* pointer, const char* name)
{
    const hone_matrix& given = pointed_to(pointer, name);
    if (given.order != HONE_ROW_MAJOR && given.order != HONE_COLUMN_MAJOR)
        throw InputError(std::string("the order of ") + name + " is no hone_order");
    const auto unless_zero = [](std::uint64_t number) {
        return number != 0 ? std::optional(number) : std::nullopt;
    };
    return {.buffer = given.buffer,
            .rows = given.rows,
            .columns = given.columns,
            .type = element_type_of(given.type),
            .order = given.order == HONE_ROW_MAJOR ? Order::row_major : Order::column_major,
            .leading_dimension = unless_zero(given.leading_dimension),
            .offset = given.offset,
            .batch = unless_zero(given.batch).value_or(1),
            .batch_stride = unless_zero(given.batch_stride)};
}

}  // namespace
}  // namespace hone::detail

hone_status hone_gemm(cl_command_queue queue, hone_complex alpha, const hone_matrix* a, const hone_matrix* b,
                      hone_complex beta, const hone_matrix* c, const hone_matrix* d, cl_uint after_count,
                      const cl_event* after, cl_event* done)
{
    using namespace hone::detail;
    return with_status([&] {
        hone::gemm(queue, matrix_of(a, "A"), matrix_of(b, "B"), matrix_of(d, "D"),
                   {.alpha = {alpha.real, alpha.imaginary},
                    .beta = {beta.real, beta.imaginary},
                    .c = c != nullptr ? std::optional(matrix_of(c, "C")) : std::nullopt,
                    .after = items_of(after, after_count, "the wait list"),
                    .done = done});
    });
}
