#include "backend/executor.hpp"
#include "backend/opencl/build.hpp"
#include "backend/opencl/module.hpp"
#include "backend/opencl/signature.hpp"
#include "backend/opencl/type_slice.hpp"
#include "support/check.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {
namespace {

const std::string typed_source = R"(
#if PRECISION == 64
  typedef double real;
  typedef double2 real2;
#else
  typedef float real;
  typedef float2 real2;
#endif
typedef real real_arg;
#define CAT(a, b) a##b
#define VECTOR(width) CAT(float, width)
typedef VECTOR(WIDTH) vector;
typedef struct { real x, y; } pair;
struct padded {
    char c[1 << 1];
    real x;
};
typedef global real2* pointer;
struct padded make(void) { struct padded p = {{0, 0}, TILE}; return p; }
kernel void by_value(real_arg a) {}
kernel void by_vector(vector a) {}
kernel void by_pointer(global const real2* a) {}
kernel void by_named_pointer(pointer a) {}
kernel void by_struct(pair a) {}
kernel void by_tag(struct padded a) {}
kernel void by_structs(global pair* a) {}
)";

Program typed_program(const char* precision, const char* tile = "1")
{
    return {std::make_shared<std::string>(typed_source),
            {{"PRECISION", precision}, {"WIDTH", "4"}, {"TILE", tile}}};
}

std::string refusal_of(const Program& program, const char* kernel, const Argument& argument)
{
    const Plan plan{.arguments = {argument},
                    .programs = {program},
                    .launches = {{.kernel = kernel, .arguments = {0}, .global = {1}, .origin = {"a.yaml"}}}};
    const Modules built{
        module_of(tested_device(), build_program(tested_device(), program, signature_option).program)};
    return error_of<BadSignature>([&] { return Executor(plan, built); });
}

Argument value_of_type(DataType type)
{
    return {.name = "a", .kind = ArgumentKind::value, .type = type, .value = Bytes(type.size_bytes())};
}

Argument struct_of_size(std::size_t size)
{
    return {.name = "a", .kind = ArgumentKind::value, .value = Bytes(size), .is_struct = true};
}

TEST_CASE("arguments are checked against what typedefs mean in each build")
{
    const Program single = typed_program("32"), wide = typed_program("64");
    const Argument floats{.name = "a", .shape = {8}};
    CHECK(refusal_of(single, "by_value", value_of_type({Scalar::f32})) == "no error");
    CHECK_CONTAINS(refusal_of(wide, "by_value", value_of_type({Scalar::f32})),
                   "is a value of type float, but the kernel takes 'real_arg a' there, which is double");
    CHECK_CONTAINS(refusal_of(single, "by_value", value_of_type({Scalar::i32})), "which is float");
    CHECK(refusal_of(single, "by_vector", value_of_type({Scalar::f32, 4})) == "no error");
    CHECK_CONTAINS(refusal_of(single, "by_vector", value_of_type({Scalar::f32, 2})), "which is float4");
    for (const char* kernel : {"by_pointer", "by_named_pointer"}) {
        CHECK(refusal_of(single, kernel, floats) == "no error");
        CHECK_CONTAINS(refusal_of(wide, kernel, floats), "which is global double2*");
    }
    CHECK(refusal_of(single, "by_struct", value_of_type({Scalar::f32, 2})) == "no error");
    CHECK_CONTAINS(refusal_of(wide, "by_struct", struct_of_size(8)), "which has 16 bytes");
    CHECK(refusal_of(wide, "by_tag", struct_of_size(16)) == "no error");
    CHECK_CONTAINS(refusal_of(single, "by_tag", struct_of_size(16)), "which has 8 bytes");
    CHECK(refusal_of(single, "by_structs", floats) == "no error");
}

TEST_CASE("a typedef that a macro declares is checked too")
{
    const Program program{std::make_shared<std::string>(
        "#define DECLARE(t) typedef t real;\nDECLARE(double)\nkernel void k(real a) {}")};
    CHECK_CONTAINS(refusal_of(program, "k", value_of_type({Scalar::f32})), "which is double");
    CHECK_CONTAINS(type_slice_of(program).source, "DECLARE(double)");
}

TEST_CASE("configurations that differ in no type share one question to the compiler")
{
    const TypeSlice slice = type_slice_of(typed_program("32"));
    CHECK(slice.key == type_slice_of(typed_program("32", "2")).key);
    CHECK(slice.key != type_slice_of(typed_program("64")).key);
    Program declarations = typed_program("32");
    declarations.source = std::make_shared<std::string>(slice.source + "struct padded f(pair, vector);");
    CHECK(build_program(tested_device(), declarations).is_ok());
    CHECK(slice.source.find("kernel") == std::string::npos);
}

}  // namespace
}  // namespace hone::detail
