// Runs scale.hone, which computes y = 2x + 1, at hundreds of sizes that were never tuned, from four threads.
//
//   hone tune scale.yaml && hone export scale.yaml -o scale.hone
//   c++ -std=c++20 any_size.cpp -pthread $(pkg-config --cflags --libs hone)

#include <future>
#include <iostream>
#include <numeric>
#include <random>

#include <hone/opencl.hpp>

namespace {

constexpr int threads = 4, calls = 100;

int count_right(const hone::TunedKernel& scale, const cl::CommandQueue& queue, int seed)
{
    std::mt19937 random(seed);
    int right = 0;
    for (int call = 0; call < calls; ++call) {
        const std::size_t n = 1 + (random() % 200'000 >> call % 16);
        std::vector<float> values(n);
        std::iota(values.begin(), values.end(), 0.0f);
        const cl::Buffer x(queue, values.begin(), values.end(), true);
        const cl::Buffer y(queue, values.begin(), values.end(), false);

        scale.at({{"n", n}})(y, x);

        queue.enqueueReadBuffer(y, CL_TRUE, 0, n * sizeof(float), values.data());
        std::size_t i = 0;
        while (i < n && values[i] == 2 * static_cast<float>(i) + 1)
            ++i;
        right += i == n ? 1 : 0;
    }
    return right;
}

}  // namespace

int main()
try {
    const cl::CommandQueue queue{cl::Context(CL_DEVICE_TYPE_DEFAULT)};
    const hone::TunedKernel scale(hone::Bundle::load("scale.hone"), queue);
    std::cout << "at n=5000: " << hone::to_string(scale.at({{"n", 5000}}).choice()) << "\n";

    std::vector<std::future<int>> counts(threads);
    for (int seed = 0; seed < threads; ++seed)
        counts[seed] = std::async(std::launch::async, count_right, scale, queue, seed);
    int right = 0;
    for (std::future<int>& count : counts)
        right += count.get();
    std::cout << "right at " << right << " of " << threads * calls << " sizes\n";
    return right == threads * calls ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
