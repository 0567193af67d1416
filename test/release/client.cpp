// A program written against the first release. It never changes: every later one must build and run it.
// usage: client DATABASE. It prints how many results of its own campaign were reused.

#include <cmath>
#include <iostream>
#include <stdexcept>

#include <hone/compensated.hpp>
#include <hone/expdist.hpp>
#include <hone/fft.hpp>
#include <hone/gemm.hpp>
#include <hone/hone.hpp>
#include <hone/opencl.hpp>
#include <hone/routine_cache.hpp>
#include <hone/virtual_size.hpp>

namespace {

void require(bool holds, const char* what)
{
    if (!holds)
        throw std::runtime_error(what);
}

hone::Campaign twice()
{
    const auto reference = [](const hone::Arrays& inputs, hone::Arrays& outputs) {
        for (std::size_t i = 0; i < 64; ++i)
            outputs.at("y").as<float>()[i] = 2 * inputs.at("x").as<float>()[i];
    };
    return hone::CampaignBuilder("twice")
        .variable("n", 64)
        .parameter("block", {8, 16, 128}, 16)
        .derived("groups", "n // block")
        .constraint("groups > 0")
        .buffer("y", {.shape = {"n"}, .role = hone::ArgumentRole::output})
        .buffer("x", {.shape = {"n"}, .fill = {"uniform", {-1, 1}}})
        .scalar("count", "int", "n")
        .kernel({.name = "twice",
                 .code = "kernel void twice(global float* y, global float* x, int count)"
                         "{ int i = get_global_id(0); if (i < count) y[i] = 2 * x[i]; }",
                 .groups = {"groups"},
                 .local = {"block"}})
        .tolerance({.rtol = 1e-6})
        .metric("rate", "n / time")
        .maximize("rate")
        .measure({.iterations = 3})
        .timeouts({.run_seconds = 60})
        .build({.reference = reference});
}

struct Guess : hone::Strategy {
    hone::SearchSpace& space;
    explicit Guess(hone::SearchSpace& given) : space(given) {}
    std::vector<hone::Configuration> ask(std::size_t /*count*/) override { return {space.sample()}; }
    void tell(const hone::Result& /*result*/) override {}
};

std::size_t tune_and_count_reused(const std::filesystem::path& database)
{
    const hone::Campaign campaign = twice();
    require(hone::check(campaign).at(0).space.valid == 2, "check");
    const hone::Tuning tuning = hone::tune(campaign, {.device = "cpu", .database = database});
    require(tuning.best && tuning.best->verified && tuning.results.size() == 2, "tune");
    require(hone::to_json(tuning).starts_with('{'), "to_json");

    hone::TuneOptions options{.device = "cpu", .database = ":memory:", .max_evals = 1};
    require(hone::evaluate(campaign, {{{"block", 8}}}, options).at(0).verified, "evaluate");
    options.custom_strategy = [](hone::SearchSpace& space) { return std::make_unique<Guess>(space); };
    require(hone::tune_all(campaign, options).at(0).evaluated == 1, "tune_all");
    const hone::Tuning ran = hone::run(campaign, {.device = "cpu", .database = database, .outputs = {"y"}});
    require(ran.outputs.at("y").as<float>().size() == 64, "run");
    return tuning.reused;
}

void launch(const std::filesystem::path& database)
{
    const cl::Context context(CL_DEVICE_TYPE_CPU);
    const cl::CommandQueue queue(context);
    std::vector<float> threes(64, 3);
    const cl::Buffer x(context, threes.begin(), threes.end(), false), y(context, CL_MEM_READ_WRITE, 256);
    const auto first = [&] {
        float value = 0;
        queue.enqueueReadBuffer(y, CL_TRUE, 0, sizeof value, &value);
        return value;
    };

    const hone::TunedKernel kernel(twice(), queue, {.database = database});
    kernel(y, x, 32);
    require(first() == 6 && kernel.choice().match == hone::Match::exact, "TunedKernel");
    hone::gemm(queue, {x(), 8, 8}, {x(), 8, 8}, {y(), 8, 8}, {.alpha = 2, .database = database});
    require(first() == 144, "gemm");
    hone::Fft(queue, {.shape = {32}, .database = database}).forward(x, y);
    require(first() == 96, "Fft");
    hone::sum(queue, {x(), 64}, y, {.database = database});
    require(first() == 192, "sum");
    hone::dot(queue, {x(), 64}, {x(), 64}, y, {.database = database});
    require(first() == 576, "dot");
    hone::clear_routine_cache();

    const std::vector<double> origin{0, 0}, variance{1};
    const hone::PointCloud point{1, origin, variance};
    require(std::abs(hone::ExpDist(queue, {.database = database}).cost(point, point) - 1) < 1e-12, "ExpDist");
    require(!hone::fold_size(queue.getInfo<CL_QUEUE_DEVICE>()(), {2, 3, 4, 5}).functions.empty(),
            "fold_size");
}

}  // namespace

int main(int argc, char** argv)
try {
    require(argc == 2, "usage: client DATABASE");
    std::cout << tune_and_count_reused(argv[1]) << " reused\n";
    launch(argv[1]);
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
