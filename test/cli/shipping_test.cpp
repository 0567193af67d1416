#include <cstdlib>

#include "backend/opencl/devices.hpp"
#include "hone/compensated.hpp"
#include "hone/opencl.hpp"
#include "support/hone_json.hpp"

namespace hone::detail {
namespace {

/// Its best `x` is the number of digits in n, and one build serves every configuration.
const char* const digits_campaign = R"(
name: digits
variables: {n: 10}
parameters: {x: 'range(1, 61)'}
arguments: {y: {type: int, shape: [1], role: output}, space: {type: int, shape: [n], role: scratch}}
kernels: [{name: k, global: [1], args: [y, space, {type: int, value: x}],
           code: 'kernel void k(global int* y, global int* space, int v) { *y = v; }'}]
metrics: {cost: 1 + abs(x - len(str(n)))}
objective: {minimize: cost}
)";

TEST_CASE("the sizes that a program meets are recorded, tuned together, and then served by its bundle")
{
    const ScratchFolder folder;
    const std::string campaign = folder.write("digits.yaml", digits_campaign),
                      bundle = folder / "digits.hone";
    const std::string record = folder / "sizes.jsonl";
    CHECK_CONTAINS(run_hone(folder, {"export", campaign, "-o", bundle}).err, "hone.db");
    std::ignore = hone_json(folder, {"tune", campaign, "--max-evals", "3"});
    CHECK(hone_json(folder, {"export", campaign, "-o", bundle})["format"] == "bundle");

    const DeviceContext device = open_device(0);
    const cl::CommandQueue queue(device.context, device.device);
    const cl::Buffer y(device.context, CL_MEM_READ_WRITE, 2 * sizeof(int));
    const auto x_at = [&](const TunedKernel& kernel, int n) {
        int x = 0;
        kernel.at({{"n", n}})(y);
        queue.enqueueReadBuffer(y, CL_TRUE, 0, sizeof x, &x);
        return x;
    };
    setenv("HONE_RECORD", record.c_str(), 1);
    {
        const TunedKernel kernel(Bundle::load(bundle), queue);
        for (const int n : {10, 5, 300, 300, 300, 7, 300, 300, 200, 4000, 5000, 60, 900})
            x_at(kernel, n);
        sum(queue, {y(), 0}, y);
    }
    unsetenv("HONE_RECORD");
    CHECK_CONTAINS(read_file(record), R"("campaign":"sum")");

    std::vector<int> order;
    std::size_t tried = 0;
    for (const auto& tuning : hone_json(folder, {"tune", campaign, "--sizes", record})) {
        order.push_back(tuning["variables"]["n"]);
        tried += tuning["results"].size();
        CHECK(tuning["best"]["config"]["x"] == std::to_string(order.back()).size());
    }
    CHECK(order == std::vector{5000, 4000, 300, 900, 200, 60, 7, 5});
    CHECK(tried < 8 * 60 * 2 / 3);

    const auto kept = hone_json(folder, {"export", campaign, "--max-configs", "2", "-o", bundle})["kept"][0];
    CHECK((kept["sizes"] == 9 && kept["configs"].size() == 2 && kept["left_out"]["geometric_mean"] < 1));
    CHECK_CONTAINS(run_hone(folder, {"export", campaign, "--max-configs", "4", "-o", bundle}).out,
                   "on sizes left out");
    const TunedKernel kernel(Bundle::load(bundle), queue);
    CHECK((x_at(kernel, 3) == 1 && x_at(kernel, 500) == 3 && x_at(kernel, 9999) == 4));
    CHECK(kernel.at({{"n", 300}}).choice().match == Match::exact);
}

TEST_CASE("a record is not added to a file of another kind")
{
    const ScratchFolder folder;
    const DeviceContext device = open_device(0);
    const cl::Buffer y(device.context, CL_MEM_READ_WRITE, 4 * sizeof(float));
    const auto file = folder.write("notes.txt", "mine\n");
    setenv("HONE_RECORD", file.c_str(), 1);
    sum(cl::CommandQueue(device.context, device.device), {y(), 1, ElementType::float32, 3}, y);
    unsetenv("HONE_RECORD");
    CHECK(read_file(file) == "mine\n");
}

TEST_CASE("export and embed say why they cannot ship something")
{
    const ScratchFolder folder;
    const std::string campaign = folder.write("digits.yaml", digits_campaign),
                      bundle = folder / "digits.hone";
    const std::string routine = source_path("configs/sum.yaml");
    std::ignore = hone_json(folder, {"tune", campaign, "--max-evals", "1"});
    std::ignore = hone_json(folder, {"tune", routine, "--set", "n=100", "--max-evals", "1"});
    const auto refusal = [&](std::vector<std::string> arguments) {
        const CommandResult result = run_hone(folder, std::move(arguments));
        CHECK(result.exit.code == 2);
        return result.err;
    };
    CHECK_CONTAINS(refusal({"export", "digits", "-o", bundle}), "name its file");
    CHECK_CONTAINS(refusal({"export", routine, "-o", bundle}), "needs no bundle");
    CHECK_CONTAINS(refusal({"export", campaign, "--format", "csv", "--max-configs", "2"}), "only for");
    CHECK_CONTAINS(refusal({"embed", campaign}), "not a Hone bundle");
    CHECK(!std::filesystem::exists(bundle));

    std::ignore = hone_json(folder, {"export", campaign, "-o", bundle});
    CHECK_CONTAINS(run_hone(folder, {"embed", bundle}).out,
                   "static const unsigned char digits_hone[] = {\n    104,111,");
    CHECK_CONTAINS(refusal({"embed", bundle, "-o", bundle}), "this command's input");
    CHECK_CONTAINS(refusal({"embed", bundle, "--name", "x; y"}), "a name in C");
    folder.write("digits.yaml",
                 std::string(digits_campaign).insert(std::string(digits_campaign).find("*y = v"), ";"));
    CHECK_CONTAINS(refusal({"export", campaign, "-o", bundle}), "tune it again");
}

}  // namespace
}  // namespace hone::detail
