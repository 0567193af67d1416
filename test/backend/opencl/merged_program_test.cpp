#include "backend/opencl/merged_program.hpp"

#include "backend/executor.hpp"
#include "base/text.hpp"
#include "support/check.hpp"
#include "support/tested_device.hpp"

namespace hone::detail {
namespace {

std::vector<Program> programs_of(const std::string& text, const std::string& options = "")
{
    const auto source = std::make_shared<std::string>(text);
    return {{source, {{"N", "1"}, {"extra", "1"}}, options}, {source, {{"N", "2"}}, options}};
}

std::optional<Program> merged(std::span<const Program> programs)
{
    return merge_programs(programs, std::vector<std::string>{"k"});
}

struct MergedOnDevice {
    std::unique_ptr<Backend> backend = backend_kinds().at("opencl").open(tested_device().info);
    std::vector<Program> programs;
    BuildResult whole;

    void build(const std::string& source)
    {
        programs = programs_of(source);
        whole = backend->build(merged(programs).value(), "", {});
        REQUIRE_MESSAGE(whole.module, whole.log);
    }

    std::vector<int> results_of(std::size_t part, const char* kernel = "k", DataType type = {Scalar::i32})
    {
        const Plan plan{
            .arguments = {{.name = "y", .type = type, .shape = {5}}},
            .programs = {programs[part]},
            .launches = {{.kernel = kernel, .arguments = {0}, .global = {1}, .origin = {"a.yaml"}}}};
        Executor executor(plan, {whole.module->part(part)});
        const auto memory = backend->allocate(plan.arguments[0], 0);
        executor.bind_memory(0, memory->handle());
        executor.run(*backend);
        std::vector<int> results(5);
        memory->read(0, std::as_writable_bytes(std::span(results)));
        return results;
    }
};

TEST_CASE_FIXTURE(MergedOnDevice,
                  "each part of a merged program has its own macros, types, tables and functions")
{
    build(R"(#ifndef HEADER_H
#define HEADER_H
typedef int number;
typedef struct __attribute__((aligned(8))) pair { struct inner { char c[N]; } first; } pair_t;
enum colour { red = N, green, blue };
constant int table[] = {N, 0}, offset = 10 * N;
#endif
#ifdef extra
static inline int twice(int x) { x += 100;
#else
static inline int twice(int x) {
#endif
    return 2 * x;
}
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(global number* y)
{
    y[0] = twice(table[0]) + offset;
    y[1] = blue;
    y[2] = sizeof(struct inner);
    y[3] = CHAR_BIT;
    y[4] = __LINE__;
}
#undef CHAR_BIT
#define CHAR_BIT 9 // and no newline)");
    CHECK(results_of(0) == std::vector{212, 3, 1, 8, 21});
    CHECK(results_of(1) == std::vector{24, 4, 2, 8, 21});

    CHECK_CONTAINS(error_of<BadSignature>([&] { return results_of(1, "missing"); }),
                   "no kernel 'missing'; it has k");
    CHECK_CONTAINS(error_of<BadSignature>([&] { return results_of(1, "k", {Scalar::f32}); }),
                   "takes 'global number* y' there, which is global int*");
}

TEST_CASE_FIXTURE(MergedOnDevice, "kernels whose names a macro makes cannot be told apart")
{
    build("#define JOIN(a, b) a##b\n#define NAME(n) JOIN(k, n)\nkernel void NAME(N)(global int* y) {}");
    CHECK(whole.module->part(0) == nullptr);
}

TEST_CASE_FIXTURE(MergedOnDevice, "a merged program leaves out the kernels that are not launched")
{
    build(
        R"(__attribute__((reqd_work_group_size(8, 1, 1))) kernel void first(global int* y) { local int a[8]; }
__kernel __attribute__((vec_type_hint(int))) void second(global int* y
#if N == 2
    , int more
#endif
) { /* }
    */
#if N == 1
    #pragma unroll
    for (int i = 0; i < 2; ++i) { y[i] = 1; }
#endif
} kernel void k(global int* y) { for (int i = 0; i < 5; ++i) y[i] = __LINE__ + N; })");
    CHECK(results_of(1) == std::vector(5, 14));
    CHECK(error_of<BadSignature>([&] { return results_of(1, "first"); }).ends_with("; it has k"));
}

TEST_CASE("a kernel that is not launched stays if anything could depend on its body")
{
    const auto keeps = [](const std::string& source) {
        return contains(*merged(programs_of(source + "\nkernel void k() {}")).value().source, "marker");
    };
    CHECK_FALSE(keeps("kernel void other() { marker; }"));
    for (const char* source :
         {"kernel void other() { marker; }\n#define CALL other()",
          "kernel void other() { marker;\n#define X\n}",
          "kernel void other() { marker;\n#if N == 2\n#error too large\n#endif\n}",
          "kernel void other() { marker;\n#if N == 1\nif (1) {\n#else\n{\n#endif\n}}",
          "#if N == 1\nkernel void other() { marker;\n#else\nkernel void more() {\n#endif\n}",
          "kernel void other() { marker = '{'; }\nconstant char c = '}';",
          "kernel void other() { marker; if (1) { END }\nkernel void more() { BEGIN } }"}) {
        INFO(std::string(source));
        CHECK(keeps(source));
    }
    // The define `extra` may be the launched kernel's name.
    CHECK(contains(*merged(programs_of("kernel void extra() { marker; }")).value().source, "marker"));
}

TEST_CASE("programs are not merged where one could change the meaning of the next")
{
    CHECK(merged(programs_of("void f() {\n#pragma unroll\nfor (;;) {} }", "-DOTHER=1")));
    for (const char* source :
         {"#if N == 1\n#pragma OPENCL FP_CONTRACT OFF\n#endif", "#pragma pack(1)", "_Pragma(\"pack(1)\")",
          "constant int id = __COUNTER__;", "#include <unseen.h>", "#ifndef f\nint f() { return 1; }\n#endif",
          "__attribute__((overloadable)) int min(bool a, bool b);"}) {
        INFO(std::string(source));
        CHECK_FALSE(merged(programs_of(source)));
    }
    CHECK_FALSE(merged(programs_of("", "-DN=3")));
    CHECK_FALSE(merged(programs_of("void f() {}", "-D f=g")));
}

}  // namespace
}  // namespace hone::detail
