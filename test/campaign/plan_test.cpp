#include <algorithm>
#include <array>
#include <cstddef>

#include "base/os/command.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"
#include "campaign/fixture.hpp"
#include "campaign/init/starter.hpp"
#include "campaign/preprocessed.hpp"
#include "support/mutate.hpp"

namespace hone::detail {
namespace {

/// The sample's last argument, defined in another way.
Argument planned_argument(const std::string& definition)
{
    return CampaignFolder().plan(sample_with("{type: int, value: n}", definition)).arguments.at(2);
}

template <class T>
T value_in(const Argument& argument)
{
    REQUIRE(argument.value.size() == sizeof(T));
    T value;
    std::memcpy(&value, argument.value.data(), sizeof value);
    return value;
}

Named<std::string> defines_for(const std::string& source, const std::string& parameters,
                               const std::string& kernel_keys = "")
{
    const CampaignFolder folder;
    folder.write("k.cl", "kernel void k() {}\n" + source);
    return folder
        .plan("variables: {n: 3}\nparameters: {" + parameters +
              "}\nkernels: [{source: k.cl, name: k, global: 1, " + kernel_keys + "}]")
        .programs.at(0)
        .defines;
}

std::string started_from(const CampaignFolder& folder, const std::string& source,
                         const std::string& kernel = "")
{
    const std::string text =
        starter_campaign({{folder.write("my kernel.cl", source)}, folder.path(), kernel});
    INFO(text);
    const auto problem = folder.bind(text);
    for (std::size_t i = 0; i < static_cast<std::size_t>(problem->space().count()); ++i)
        CHECK(problem->plan(problem->space().at(i)).launches.size() == 1);
    return text;
}

TEST_CASE("a launch is rounded up to whole work-groups")
{
    const CampaignFolder folder;
    const Configuration wide{{"block", 16}, {"tile", 2}};
    const Launch launch = folder.plan(sample_campaign, wide).launches.at(0);
    CHECK((launch.global == Shape{64} && launch.local == Shape{16}));
    CHECK((launch.origin.line == 13 && launch.origin.column == 11 && launch.origin.length == 13));
    CHECK(folder.plan(sample_with("global: [n / tile]", "groups: [n / 16]"), wide).launches[0].global ==
          Shape{112});

    const Launch free =
        folder.plan(sample_with("[n / tile]\n    local: [block]", "\"[n / 3, 2]\"")).launches[0];
    CHECK((free.global == Shape{34, 2} && free.local.empty()));
}

TEST_CASE("a work-group size that is an empty list is left to the driver")
{
    const CampaignFolder folder;
    const std::string text = sample_with("local: [block]", "local: \"[block] if block > 8 else []\"");
    const Launch free = folder.plan(text, {{"block", 8}, {"tile", 1}}).launches.at(0);
    CHECK((free.global == Shape{100} && free.local.empty()));
    CHECK(folder.plan(text, {{"block", 16}, {"tile", 1}}).launches.at(0).local == Shape{16});
    CHECK_CONTAINS(error_of([&] { (void)folder.plan(edited(text, "global:", "groups:")); }),
                   "local is empty");
}

TEST_CASE("only the kernels whose condition holds run, and they share a program")
{
    const auto path = source_path("configs/reduction.yaml");
    const auto problem = CampaignFile::parse(read_file(path), path).bind({}, campaign_test_device(), 1);
    const auto plan = [&](int groups) {
        return problem->plan(
            *problem->space().find({{"BLOCK", 64}, {"groups", groups}, {"CONTIGUOUS", true}}));
    };
    const Plan one = plan(1), two = plan(16);
    CHECK((one.launches.size() == 1 && one.arguments.size() == 3));
    REQUIRE((two.launches.size() == 2 && two.programs.size() == 1));
    const Argument& partial = two.arguments.at(two.launches[1].arguments.at(1));
    CHECK((partial.name == "partial" && partial.shape == Shape{16} && partial.role == Role::scratch));
    CHECK(one.programs[0].key() == two.programs[0].key());
    CHECK(one.programs[0].source == two.programs[0].source);
}

TEST_CASE("numbers and vectors are passed as their bytes")
{
    CHECK(value_in<std::int32_t>(planned_argument("{type: int, value: n * block}")) == 800);
    CHECK(value_in<std::int64_t>(planned_argument("{type: long, value: 2**62 + 1}")) == (1LL << 62) + 1);
    CHECK(value_in<std::uint64_t>(planned_argument("{type: ulong, value: 2.0**63}")) == 1ULL << 63);
    CHECK(value_in<std::uint16_t>(planned_argument("{type: half, value: -2}")) == 0xc000);
    using Floats = std::array<float, 4>;
    CHECK(value_in<Floats>(planned_argument("{type: float3, value: [1, 2, n]}")) == Floats{1, 2, 100, 0});
    CHECK(value_in<Floats>(planned_argument("{type: float4, value: 0.5}")) == Floats{0.5, 0.5, 0.5, 0.5});
}

TEST_CASE("a struct is aligned as OpenCL C aligns it")
{
    struct Inner {
        std::int8_t tag;
        double weight;
    };
    struct Outer {
        std::int8_t flag;
        alignas(16) std::array<float, 4> direction;
        std::array<std::int16_t, 3> sides;
        Inner inner;
    };
    const Argument argument = planned_argument(R"({type: struct, fields: {
        flag: {type: char, value: -1}, direction: {type: float3, value: [1, 2, 3]},
        sides: {type: short, shape: 3, value: [4, 5, n]},
        inner: {type: struct, fields: {tag: {type: char, value: 7}, weight: {type: double, value: 0.1}}}}})");
    const auto outer = value_in<Outer>(argument);
    CHECK((argument.is_struct && outer.flag == -1 && outer.direction[2] == 3 && outer.sides[2] == 100));
    CHECK((outer.inner.tag == 7 && outer.inner.weight == 0.1));
    CHECK(planned_argument(
              "{type: struct, packed: true, fields: {a: {type: char, value: 1}, b: {type: int, value: 2}}}")
              .value.size() == 5);
}

TEST_CASE("local, constant and scratch memory, images and samplers reach the plan")
{
    const Argument local = planned_argument("{type: float2, shape: [block, 3], space: local}");
    CHECK((local.kind == ArgumentKind::local && local.size_bytes() == 192));
    CHECK(planned_argument("{type: int, shape: 4, space: constant}").kind == ArgumentKind::constant);
    CHECK(value_in<float>(planned_argument("{type: float, shape: block, role: scratch, fill: 1 / block}")) ==
          0.125F);

    const Argument image = planned_argument("{type: uchar4, shape: [3, 5], space: image, normalized: true}");
    CHECK((image.kind == ArgumentKind::image && image.is_normalized && image.shape == Shape{3, 5}));
    CHECK_CONTAINS(error_of([] { planned_argument("{type: float3, shape: [3], space: image}"); }),
                   "1, 2 or 4");

    const Sampler sampler =
        planned_argument("{type: sampler, filter: linear, addressing: repeat, normalized: true}").sampler;
    CHECK((sampler.linear_filter && sampler.normalized_coordinates &&
           sampler.addressing == Addressing::repeat));
}

TEST_CASE("a parameter is defined only where the source can see it")
{
    using Defines = Named<std::string>;
    CHECK(defines_for("A B C D", "A: true, B: 2.0, C: [float4], D: -3") ==
          Defines{{"A", "1"}, {"B", "2.0"}, {"C", "float4"}, {"D", "-3"}});
    CHECK(defines_for("// A\n/* A\n*/ AA n", "A: 1").empty());
    CHECK(defines_for("TI\\\nLE _Pragma(\"unroll U\")", "TILE: 1, U: 2").size() == 2);
    CHECK(defines_for("char* s = \"/*\"; A", "A: 1").size() == 1);
    CHECK(defines_for("A", "B: 1, A: [B], C: 1") == Defines{{"A", "B"}, {"B", "1"}});
    CHECK(defines_for("", "A: 1, B: 1", "options: -DX=A") == Defines{{"A", "1"}});
    CHECK(defines_for("#define SIZE(axis) TILE_##axis", "TILE_X: 1, OTHER: 1") == Defines{{"TILE_X", "1"}});
    CHECK(defines_for("N T L", "A: 2, B: 5", "defines: {N: n * A, T: float, L: [n, 1], UNSEEN: B}") ==
          Defines{{"N", "6"}, {"T", "float"}, {"L", "3,1"}});
}

TEST_CASE("options can depend on parameters, but a value cannot slip one in")
{
    const CampaignFolder folder;
    const auto options = [&](const std::string& text, const std::string& values) {
        return folder
            .plan(edited(sample_with("name: k", "name: k\n    options: " + text),
                         "  tile:", "  M: " + values + "\n  tile:"))
            .programs[0]
            .options;
    };
    CHECK(options("-w  -DN={n * 2}", "1") == "-w -DN=200");
    CHECK(options("[-w, \"{'-cl-mad-enable' if M else ''}\"]", "true") == "-w -cl-mad-enable");
    CHECK(options("[-w, \"{'-cl-mad-enable' if M else ''}\"]", "false") == "-w");
    CHECK(options("'{M} -DA={{1}}'", "[-cl-fast-relaxed-math]") == "-cl-fast-relaxed-math -DA={1}");
    CHECK_CONTAINS(error_of([&] { options("-DX={M}", "[1 -w]"); }), "would start another option");
}

TEST_CASE("includes are found beside the includer, the campaign and -I, and keep their file and line")
{
    const CampaignFolder folder;
    folder.write("src/k.cl", "\xef\xbb\xbfk __FILE__ __LINE__\r\n#include \"a.h\" /* two\r\nlines */\r\n"
                             "#if 0\n#include \"a.h\"\n#include \"missing.h\"\n#endif\n"
                             "/*\n#include \"missing.h\"\n*/ __LINE__\n  #  include <c.h>");
    folder.write("src/a.h", "\n__FILE__ __LINE__\n#include \"b.h\"");
    folder.write("a.h", "wrong");
    folder.write("b.h", "__FILE__ // ends in \\");
    folder.write("my headers/c.h", "__FILE__");
    const Program program =
        folder.plan(sample_with("k.cl", "src/k.cl\n    options: -w -I \"my headers\"")).programs[0];
    CHECK(program.options == "-w");
    CHECK(preprocessed(program) == R"(k"src/k.cl"1"src/a.h"2"b.h"10"myheaders/c.h")");

    const std::string with_code = sample_with("source: k.cl", "code: |\n\n      k __FILE__ __LINE__");
    CHECK(preprocessed(folder.plan(with_code).programs[0]) == R"(k"c.yaml"13)");
}

TEST_CASE("guarded includes and cycles end as they do in a compiler")
{
    const CampaignFolder folder;
    folder.write("once.h", "#pragma once\nonce\n#include \"guard.h\"\n");
    folder.write("guard.h", "#ifndef G\n#define G\nguard\n#include \"once.h\"\n#include \"odd.h\"\n#endif\n");
    folder.write("odd.h", "#if !defined(O)\n#define O\nodd\n#include \"odd.h\"\n#endif\n");
    folder.write(
        "k.cl",
        "k\n#if tile == 2\n#include \"once.h\"\n#endif\n,\n#include \"once.h\"\n#include \"guard.h\"");
    CHECK(preprocessed(folder.plan(sample_campaign).programs[0]) == "k,onceguardodd");
    CHECK(preprocessed(folder.plan(sample_campaign, {{"block", 8}, {"tile", 2}}).programs[0]) ==
          "konceguardodd,");

    // Each header includes all before it, which makes 2^30 paths.
    std::string includes;
    for (int i = 0; i < 30; ++i) {
        folder.write(std::to_string(i) + ".h", "#pragma once\n" + includes + "x\n");
        includes += "#include \"" + std::to_string(i) + ".h\"\n";
    }
    folder.write("k.cl", includes + "k");
    CHECK(preprocessed(folder.plan(sample_campaign).programs[0]) == std::string(30, 'x') + "k");

    folder.write("k.cl", "k\n#include \"k.cl\"\n");
    CHECK_CONTAINS(folder.parse_error(sample_campaign), "k.cl:2:1: k.cl includes itself");
    folder.write("k.cl", "k\n\n #include \"none.h\"\n");
    CHECK_CONTAINS(folder.parse_error(sample_campaign), "k.cl:3:2: cannot find \"none.h\"");
}

TEST_CASE("a parameter can name the file to include")
{
    const CampaignFolder folder;
    folder.write("k.cl", "k\n#include METHOD\n__LINE__");
    folder.write("fast.h", "fast");
    folder.write("slow.h", "slow");
    const std::string text = sample_with("  tile:", "  METHOD: [fast.h, slow.h]\n  tile:");
    CHECK(preprocessed(folder.plan(text).programs[0]) == "kfast3");
    CHECK(preprocessed(folder.plan(text, {{"block", 8}, {"tile", 1}, {"METHOD", "slow.h"}}).programs[0]) ==
          "kslow3");
    CHECK_CONTAINS(folder.parse_error(edited(text, "slow.h", "slw.h")), "\"slw.h\", a value of METHOD");
}

TEST_CASE("a starting campaign tunes the macros that a kernel leaves open")
{
    const CampaignFolder folder;
    const std::string scale = started_from(folder, read_file(source_path("configs/scale.cl")));
    CHECK_CONTAINS(scale, "macro\n  block: [32, 64, 128, 256]\n  tile: [1, 2, 4]\n\n");
    CHECK_CONTAINS(scale, "y: {type: float, shape: [n], role: output}\n  x: {type: float, shape: [n]}\n");
    CHECK_CONTAINS(scale, "count: {type: int, value: n}");
    CHECK_CONTAINS(scale, "source: my kernel.cl");

    const std::string gemm =
        started_from(folder, read_file(source_path("configs/tiled_gemm.cl")), "tiled_gemm");
    std::vector<std::string> names;
    for (const Space space = folder.bind(gemm)->space(); const Parameter& parameter : space.parameters())
        names.push_back(parameter.name);
    std::ranges::sort(names);
    CHECK(join(names, " ") == "BK BM BN TM TN UNROLL");
    CHECK_CONTAINS(gemm, "local: [( ( BN // TN ) * ( BM // TM ) ), 1]");

    CHECK_CONTAINS(error_of([&] { started_from(folder, "kernel void a() {}", "b"); }), "it has a");
    CHECK_CONTAINS(error_of([&] { started_from(folder, "// kernel void a() {}"); }), "no OpenCL kernel");
}

TEST_CASE("a starting campaign has every kind of argument")
{
    const CampaignFolder folder;
    const std::string text = started_from(folder, R"(
        #ifndef UNROLL
        #define UNROLL 4
        #endif
        typedef double real;
        typedef struct { int width, height; float gain[2]; } Shape;
        enum { first, second };
        __kernel void blur(__write_only image2d_t out, read_only image2d_t in, sampler_t how, Shape shape,
                           __global real* restrict sums, constant unsigned int* table, local T* work,
                           const float16 wide, global const Shape* shapes)
        {
            int x = get_global_id(0), *p, y = get_global_id(1);
        #if FAST
            printf("no macro %d", x * UNROLL + second + INT_MAX + shape.width);
        #endif
            sums[x] += M_PI;
        })");
    for (const char* line : {
             "macro\n  FAST: [0, 1]\n  T: [float]\n  UNROLL: {values: [2, 4, 8], default: 4}\n  "
             "local_size_x:",
             "out: {type: float4, shape: [n, n], space: image, role: output}",
             "how: {type: sampler",
             "fields: {width: {type: int, value: n}, height: {type: int, value: n}, gain: {type: float, "
             "shape: [2]",
             "sums: {type: double, shape: [n, n], role: inout}",
             "table: {type: uint, shape: [4096], space: constant}",
             "work: {type: T, shape: [local_size_x * local_size_y], space: local}",
             "wide: {type: float32x16, value: 1}",
             "shapes: {type: uchar",
         })
        CHECK_CONTAINS(text, line);
}

TEST_CASE("a damaged source gives a starting campaign or an InputError")
{
    const CampaignFolder folder;
    const std::string source =
        "typedef struct S { int a[2], b; } T;\nenum { e };\n#ifndef N\n#define N 4\n#endif\n"
        "#define F(x) x * W\n__attribute__((reqd_work_group_size(N, 1, 1)))\n"
        "kernel void k(global T* t, T u, local int* l, int n) { l[e] = F(get_local_id(1)); }";
    const std::vector<std::string_view> words{"(",
                                              ")",
                                              "{",
                                              "}",
                                              "[",
                                              ";",
                                              ",",
                                              "\"",
                                              "/*",
                                              "\\\n",
                                              "\n#if ",
                                              "\n#define ",
                                              "\n#include ",
                                              " struct ",
                                              " typedef ",
                                              " kernel ",
                                              " __attribute__ "};
    Random random(5);
    int written = 0;
    for (int round = 0; round < 2000; ++round) {
        const auto path = folder.write("k.cl", mutated(source, random, words));
        written += error_of([&] { (void)starter_campaign({{path}, folder.path()}); }) == "no error" ? 1 : 0;
    }
    CHECK(written > 500);
}

}  // namespace
}  // namespace hone::detail
