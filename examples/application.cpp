// Runs configs/scale.yaml, which computes y = 2x + 1, on its own queue and buffers.
// Usage: application scale.yaml [DATABASE]

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#define CL_HPP_MINIMUM_OPENCL_VERSION 110

#include <iostream>
#include <numeric>

#include <hone/opencl.hpp>

int main(int argc, char** argv)
try {
    if (argc < 2) {
        std::cerr << "usage: application scale.yaml [DATABASE]\n";
        return 2;
    }
    std::vector<float> x(5000), y(x.size());
    std::iota(x.begin(), x.end(), 0.0f);

    const cl::Context context(CL_DEVICE_TYPE_DEFAULT);
    const cl::CommandQueue queue(context);
    const cl::Buffer device_x(context, x.begin(), x.end(), true);
    const cl::Buffer device_y(context, CL_MEM_WRITE_ONLY, y.size() * sizeof(float));

    const hone::TunedKernel scale(hone::Campaign::load(argv[1]), queue,
                                  {.database = argc > 2 ? argv[2] : "", .variables = {{"n", x.size()}}});
    std::cout << "running " << hone::to_string(scale.choice()) << "\n";

    const std::vector<cl::Event> scaled{scale(device_y, device_x)};
    queue.enqueueReadBuffer(device_y, CL_TRUE, 0, y.size() * sizeof(float), y.data(), &scaled);
    std::cout << "2 * " << x.back() << " + 1 = " << y.back() << "\n";
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
