#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "backend/opencl/devices.hpp"
#include "hone/hone.hpp"
#include "hone/opencl.hpp"
#include "results/store/winner.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

const DeviceContext& application_device()
{
    static const DeviceContext device = open_device(0);
    return device;
}

cl::CommandQueue new_queue(cl_command_queue_properties properties = 0)
{
    return {application_device().context, application_device().device, properties};
}

cl::Buffer buffer_of(std::vector<int> values, cl_mem_flags flags = CL_MEM_READ_WRITE)
{
    return {application_device().context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(int),
            values.data()};
}

int first_of(const cl::Buffer& buffer, const cl::Event& written)
{
    int value = 0;
    written.wait();
    new_queue().enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof value, &value);
    return value;
}

/// y[0] = factor * sum(x) + 1000 * block, through scratch memory that must start at zero.
const std::string sum_yaml = R"(
name: sum
variables: {n: 64, twice: 2 * n}
parameters: {block: [1, 4, 32]}
constraints: [block <= n]
arguments:
  y: {type: int, shape: [1], role: output}
  total: {type: int, shape: [1], role: scratch, fill: 0}
  x: {type: int, shape: [n]}
  stamp: {type: int, value: 1000 * block}
  factor: {type: int, value: 1}
kernels:
  - code: &code |
      kernel void add(global int* total, global const int* x) { atomic_add(total, x[get_global_id(0)]); }
      kernel void end(global int* y, global int* total, int factor, int stamp) { *y = factor * *total + stamp; }
    name: add
    args: [total, x]
    global: [n]
    local: [block]
  - {code: *code, name: end, args: [y, total, factor, stamp], global: [1]}
metrics: {width: block}
objective: {maximize: width}
)";

const TunedKernelOptions no_files{.database = "no such file", .use_cache = false};

const TunedKernel& default_sum()
{
    static const TunedKernel sum(Campaign::from_yaml(sum_yaml),
                                 new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), no_files);
    return sum;
}

}  // namespace

TEST_CASE("an application runs the stored best, else the nearest valid size, a similar device or the default")
{
    const ScratchFolder scratch;
    const auto database = scratch / "hone.db";
    for (const int n : {4, 64})
        (void)tune(Campaign::from_yaml(sum_yaml, {.variables = {{"n", n}}}),
                   {.device = "0", .database = database});

    const auto check_choice = [&](const std::string& yaml, const std::filesystem::path& file, int n,
                                  Match match, int block) {
        CAPTURE(n);
        const TunedKernel sum(Campaign::from_yaml(yaml), new_queue(),
                              {.database = file, .variables = {{"n", n}}, .cache_folder = scratch / "cache"});
        CHECK(sum.choice().match == match);
        const cl::Buffer y = buffer_of({0});
        CHECK(first_of(y, sum(y, buffer_of(std::vector(n, 1)))) == n + 1000 * block);
    };
    check_choice(sum_yaml, database, 64, Match::exact, 32);
    check_choice(sum_yaml, database, 4, Match::exact, 4);
    check_choice(sum_yaml, database, 128, Match::nearest_size, 32);
    check_choice(sum_yaml, database, 28, Match::nearest_size, 4);
    check_choice(sum_yaml, database, 2, Match::defaults, 1);
    check_choice(sum_yaml, scratch / "missing.db", 64, Match::defaults, 1);
    CHECK_FALSE(exists(scratch / "missing.db"));
    CHECK_FALSE(is_empty(scratch / "cache"));

    std::string edited = sum_yaml;
    edited.replace(edited.find("factor * *total"), 15, "*total * factor");
    check_choice(edited, database, 64, Match::outdated, 32);

    std::vector<WinnerEntry> entries;
    for (const Winner& winner : winners_of(read_winner_entries(database)))
        entries.push_back({winner.problem, winner});
    check_choice(sum_yaml, scratch.write("winners.json", format_winners(entries)), 64, Match::exact, 32);
    for (WinnerEntry& entry : entries)
        entry.problem.device.name = "its successor";
    check_choice(sum_yaml, scratch.write("winners.json", format_winners(entries)), 64, Match::similar_device,
                 32);

    CHECK_CONTAINS(
        error_of([&] { check_choice(sum_yaml, scratch.write("bad", "text"), 64, Match::defaults, 1); }),
        "neither a Hone database nor a winners file");
}

TEST_CASE("a winners file rules out at a size what the database rules out")
{
    const ScratchFolder scratch;
    const auto database = scratch / "hone.db";
    (void)tune(Campaign::from_yaml(sum_yaml), {.device = "0", .database = database});
    const auto wrong =
        Campaign::from_yaml(sum_yaml + "verify: {expected: {y: 0}}\n", {.variables = {{"n", 32}}});
    (void)tune(wrong, {.device = "0", .database = database, .max_evals = 1});

    std::vector<WinnerEntry> entries = read_winner_entries(database);
    const auto file = scratch.write("winners.json", format_winners(entries));
    for (WinnerEntry& entry : entries)
        entry.wrong.reset();
    const auto released_file = scratch.write("released.json", format_winners(entries));
    for (const auto& results : {database, file, released_file})
        CHECK_CONTAINS(
            error_of([&] { TunedKernel(wrong, new_queue(), {.database = results, .use_cache = false}); }),
            "when sum (n=32, twice=64) on");
}

TEST_CASE("an application is told that the leader of an unfinished search is provisional")
{
    const ScratchFolder scratch;
    const Campaign campaign = Campaign::from_yaml(sum_yaml);
    const auto choice = [&] {
        return TunedKernel(campaign, new_queue(), {.database = scratch / "hone.db", .use_cache = false})
            .choice();
    };
    (void)evaluate(campaign, {{{"block", 32}}}, {.device = "0", .database = scratch / "hone.db"});
    CHECK(choice().provisional);
    CHECK_CONTAINS(to_string(choice()), "provisional");
    (void)tune(campaign, {.device = "0", .database = scratch / "hone.db"});
    CHECK_FALSE(choice().provisional);
}

TEST_CASE("a size larger than the launch was built for is refused, and any other value is passed")
{
    const auto kernel_with = [](const std::string& global) {
        return TunedKernel(Campaign::from_yaml(R"(
variables: {n: 8, m: 4}
derived: {cells: n * m}
arguments:
  y: {type: int, shape: [1], role: output}
  n: {type: int, value: n}
  stride: {type: int, value: n}
  box: {type: struct, fields: {scale: {type: int, value: 1}, rows: {type: int, value: m}}}
kernels:
  - name: k
    code: "typedef struct { int scale, rows; } Box; kernel void k(global int* y, int n, int stride, Box box) { *y = n + stride + box.scale * box.rows; }"
    global: [)" + global + "]"),
                           new_queue(), no_files);
    };
    using Box = std::array<int, 2>;
    const TunedKernel sized = kernel_with("cells");
    const cl::Buffer y = buffer_of({0});
    CHECK(first_of(y, sized(y, 5, 100, Box{1000, 3})) == 3105);
    CHECK_CONTAINS(error_of([&] { sized(y, 9, 8, Box{1, 4}); }),
                   "9 was passed for 'n', but the launch is sized for 8");
    CHECK_CONTAINS(error_of([&] { sized(y, 8, 8, Box{1, 5}); }), "give the size as the variable 'm'");
    // A kernel whose grid does not follow the size covers any.
    CHECK(first_of(y, kernel_with("1")(y, 900, 8, Box{1, 50})) == 958);
}

TEST_CASE("a configuration that was found wrong at this size is not run at it")
{
    const ScratchFolder scratch;
    const auto database = scratch / "hone.db";
    const auto campaign_at = [](int n, const std::string& expected) {
        return Campaign::from_yaml(sum_yaml + "verify: {expected: {y: '" + expected + "'}}\n",
                                   {.variables = {{"n", n}}});
    };
    const auto choice_at = [&](int n) {
        return TunedKernel(campaign_at(n, "0"), new_queue(), {.database = database, .use_cache = false})
            .choice();
    };
    (void)tune(Campaign::from_yaml(sum_yaml), {.device = "0", .database = database});
    CHECK(choice_at(32).match == Match::nearest_size);

    CHECK_FALSE(tune(campaign_at(32, "-1"), {.device = "0", .database = database}).best);
    const std::string error = error_of([&] { return choice_at(32); });
    CHECK_CONTAINS(error, "block=1 failed when sum (n=32");
    CHECK_CONTAINS(error, "incorrect: ");
    CHECK(choice_at(128).match == Match::nearest_size);

    (void)tune(Campaign::from_yaml(sum_yaml, {.variables = {{"n", 32}}}),
               {.device = "0", .database = database});
    CHECK(choice_at(32).match == Match::exact);
}

TEST_CASE("on an out-of-order queue a launch waits for its events, and for the scratch memory's last user")
{
    const cl::Buffer x = buffer_of(std::vector(64, 0)), y = buffer_of({0}), later = buffer_of({0});
    cl::UserEvent gate(application_device().context);
    const cl::Event first = default_sum().launch({y, x, 3}, {gate});
    const cl::Event second = default_sum()(later, x);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    CHECK(second.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_RUNNING);

    const cl::CommandQueue other = new_queue();
    other.enqueueFillBuffer(x, 2, 0, 64 * sizeof(int));
    other.finish();
    gate.setStatus(CL_COMPLETE);
    CHECK(first_of(y, first) == 3 * 128 + 1000);
    CHECK(first_of(later, second) == 128 + 1000);
}

TEST_CASE("threads that share a kernel each get their own result")
{
    std::atomic<int> right = 0;
    const auto work = [&, sum = default_sum()](int thread) {
        const cl::Buffer x = buffer_of(std::vector(64, thread));
        std::vector<std::pair<cl::Buffer, cl::Event>> launches;
        for (int factor = 0; factor < 50; ++factor) {
            const cl::Buffer y = buffer_of({-1});
            launches.emplace_back(y, sum(y, x, factor));
        }
        for (int factor = 0; factor < 50; ++factor)
            right += first_of(launches[factor].first, launches[factor].second) == factor * 64 * thread + 1000;
    };
    {
        const std::jthread one(work, 1), two(work, 2), three(work, 3), four(work, 4);
    }
    CHECK(right == 200);
}

TEST_CASE("threads that share a kernel get right results at sizes of their own, through its scratch memory")
{
    for (const cl_command_queue_properties order : {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE}) {
        const TunedKernel sum(Campaign::from_yaml(sum_yaml), new_queue(order), no_files);
        const cl::Buffer x = buffer_of(std::vector(3000, 1));
        std::atomic<int> right = 0;
        std::vector<std::jthread> threads(4);
        for (int start = 1; std::jthread & thread : threads)
            thread = std::jthread([&, first = start++] {
                const cl::Buffer y = buffer_of({0});
                for (int n = first; n < 3000; n += 7)
                    right += first_of(y, sum.at({{"n", n}})(y, x, first)) == first * n + 1000 ? 1 : 0;
            });
        threads.clear();
        CHECK(right == 429 + 429 + 429 + 428);
    }
}

TEST_CASE("another size has its own checks, and leaves the kernel's own size as it was")
{
    const cl::Buffer y = buffer_of({0}), x = buffer_of(std::vector(64, 1));
    CHECK_CONTAINS(error_of([&] { default_sum().at({{"n", 65}})(y, x); }),
                   "(260 bytes), but one of 256 bytes");
    CHECK_CONTAINS(error_of([&] { std::ignore = default_sum().at({{"m", 1}}); }), "no variable 'm'");
    CHECK_CONTAINS(error_of([&] { std::ignore = default_sum().at({{"n", "many"}}); }), "'n' is a number");
    CHECK_CONTAINS(error_of([&] { std::ignore = default_sum().at({{"twice", 2}}); }),
                   "follows other variables");
    CHECK_CONTAINS(error_of([&] { std::ignore = default_sum().at({{"n", 0}}); }), "no configuration fits");
    CHECK(first_of(y, default_sum().at({{"n", 3}, {"twice", 6}})(y, x, 5)) == 1015);
    CHECK(first_of(y, default_sum()(y, x)) == 1064);
}

TEST_CASE("a launch keeps its own sampler, through other sizes and past the end of its kernel")
{
    // It reads past the edge of an image of sevens.
    const Campaign campaign = Campaign::from_yaml(R"(
variables: {n: 1}
arguments:
  y: {type: int, shape: [1], role: output}
  sevens: {type: image2d, element: int, shape: [2, 2], role: scratch, fill: 7}
  edge: {type: sampler, addressing: clamp_to_edge}
  border: {type: sampler, addressing: clamp}
kernels:
  - {name: k, global: [1], args: [y, sevens, edge], when: n < 8, code: &code
     'kernel void k(global int* y, read_only image2d_t i, sampler_t s) { *y = read_imagei(i, s, (int2)(5, 0)).x; }'}
  - {name: k, global: [1], args: [y, sevens, border], when: n >= 8, code: *code}
)");
    std::vector<std::pair<cl::Buffer, cl::Event>> launches;
    cl::UserEvent gate(application_device().context);
    {
        const TunedKernel kernel(campaign, new_queue(), no_files);
        for (const int n : {1, 8, 1, 2, 8}) {
            const cl::Buffer y = buffer_of({-1});
            launches.emplace_back(y, kernel.at({{"n", n}}).launch({y}, {gate}));
        }
    }
    gate.setStatus(CL_COMPLETE);
    std::vector<int> read;
    read.reserve(launches.size());
    for (const auto& [y, done] : launches)
        read.push_back(first_of(y, done));
    CHECK(read == std::vector{7, 0, 7, 7, 0});
}

TEST_CASE("a bundle of version 1 runs, with its winners and its rule")
{
    const Bundle bundle = Bundle::load(source_path("test/api/fixtures/version1.hone"));
    const TunedKernel stamp(bundle, new_queue(), {.use_cache = false});
    CHECK(bundle.name() == "stamp");
    CHECK_CONTAINS(error_of([&] { std::ignore = stamp.choice(); }), "needs a value");
    // y[0] = 1000 * block + n. Up to n = 60, a block of 2 won, and from 600 one of 8, which needs an even n.
    const cl::Buffer y = buffer_of({0});
    for (const auto& [n, wanted] : {std::pair{6, 2006}, {7, 2007}, {600, 8600}, {998, 8998}, {999, 2999}})
        CHECK(first_of(y, stamp.at({{"n", n}})(y)) == wanted);
    CHECK(stamp.at({{"n", 998}}).choice().by_rule);
    CHECK_CONTAINS(error_of([&] { TunedKernel(bundle, new_queue(), no_files); }), "takes no database");
    CHECK_CONTAINS(error_of([] { std::ignore = Bundle::load("absent.hone"); }), "cannot read absent.hone");
}

TEST_CASE("wrong arguments are refused by name")
{
    const TunedKernel& sum = default_sum();
    const cl::Buffer y = buffer_of({0}), x = buffer_of(std::vector(64, 1));
    CHECK(error_of([&] { sum(y); }) == "a launch of 'sum' takes (y, x) or (y, x, factor), not 1 argument");
    CHECK(error_of([&] { sum(y, buffer_of(std::vector(63, 1))); }) ==
          "'x' is a buffer of 64 int (256 bytes), but one of 252 bytes was passed");
    CHECK_CONTAINS(error_of([&] { sum(y, 1); }), "but a value was passed");
    CHECK_CONTAINS(error_of([&] { sum(y, cl::Buffer()); }), "but a null one was passed");
    CHECK_CONTAINS(error_of([&] { sum(buffer_of({0}, CL_MEM_READ_ONLY), x); }), "a read-only one");
    CHECK_CONTAINS(error_of([&] { sum(y, x, x); }), "'factor' is a value of type int, but a buffer");
    CHECK_CONTAINS(error_of([&] { sum(y, x, 2.0f); }), "a floating-point number of 4 bytes");
    CHECK_CONTAINS(error_of([&] { sum(y, x, std::size_t{2}); }), "an integer of 8 bytes");
    CHECK_CONTAINS(error_of([&] { sum(y, cl::Buffer(open_device(0).context, CL_MEM_READ_WRITE, 256)); }),
                   "another context");
    CHECK(first_of(y, sum(y, x)) == 1064);
}

TEST_CASE("a size that cannot be set is refused")
{
    const auto error = [](const std::string& yaml, const Variables& variables) {
        return error_of(
            [&] { TunedKernel(Campaign::from_yaml(yaml), new_queue(), {.variables = variables}); });
    };
    CHECK_CONTAINS(error(sum_yaml, {{"twise", 1}}), "did you mean 'twice'?");
    CHECK_CONTAINS(error(sum_yaml, {{"twice", 1}}), "'twice' follows other variables");
    CHECK_CONTAINS(error(sum_yaml + "sweep: {n: [4, 8]}", {}), "'n' is swept");
    CHECK_CONTAINS(error_of([] { TunedKernel(Campaign::from_yaml(sum_yaml), cl::CommandQueue()); }),
                   "no command queue");
}

TEST_CASE("images and vectors are passed, and no worker, input file or reference is needed")
{
    const Campaign campaign = Campaign::from_yaml(R"(
arguments:
  y: {type: int, shape: [1], role: output}
  picture: {type: int4, shape: [2, 3], space: image, fill: {file: missing.npy}}
  sevens: {type: int4, shape: [2, 3], space: image, role: scratch, fill: 7}
  at: {type: int2, value: [0, 0]}
kernels:
  - code: |
      kernel void peek(global int* y, read_only image2d_t picture, read_only image2d_t sevens, int2 at)
      { *y = read_imagei(picture, at).x + read_imagei(sevens, at).w; }
    name: peek
    global: [1]
verify: {host: {source: missing.c, name: peek}}
)",
                                                  {.launch_only = true});
    CHECK_CONTAINS(error_of([&] { (void)hone::check(campaign); }), "cannot be tuned");
    const ScratchFolder scratch;
    ::setenv("HONE_WORKER", "/nonexistent", 1);
    ::setenv("HONE_PROGRAM_CACHE", (scratch / "cache").c_str(), 1);
    const TunedKernel peek(campaign, new_queue(), {.database = no_files.database});
    ::unsetenv("HONE_WORKER");
    ::unsetenv("HONE_PROGRAM_CACHE");
    CHECK_FALSE(is_empty(scratch / "cache"));

    std::vector<int> pixels(2 * 3 * 4);
    pixels[(1 * 3 + 2) * 4] = 100;
    const auto image = [&](std::size_t width, std::size_t height) {
        return cl::Image2D(application_device().context, CL_MEM_COPY_HOST_PTR, {CL_RGBA, CL_SIGNED_INT32},
                           width, height, 0, pixels.data());
    };
    const cl::Buffer y = buffer_of({0});
    const cl::Image2D picture = image(3, 2);
    CHECK(first_of(y, peek(y, picture, cl_int2{{2, 1}})) == 107);
    CHECK_CONTAINS(error_of([&] { peek(y, image(2, 3)); }), "one with a width of 2");
    CHECK_CONTAINS(error_of([&] { peek(y, y); }), "'picture' is an image of 2 x 3 int4, but a buffer");
    CHECK_CONTAINS(error_of([&] { peek(picture, picture); }), "but an image was passed");
    CHECK_CONTAINS(error_of([&] { peek(y, picture, std::int64_t{0}); }), "'at' is a value of type int2");
}

}  // namespace hone::detail
