#include <array>

#include <fmt/format.h>

#include "base/os/system.hpp"
#include "routines/gemm/plan.hpp"
#include "routines/gemm/profiler/providers.hpp"

namespace hone::detail {
namespace {

/// Calls a function of CUDA or cuBLAS, whose parameters must have exactly the types of the arguments.
template <class... Arguments>
void call_cuda(const SharedLibrary& library, const char* name, Arguments... arguments)
{
    auto* function = library.find<int(Arguments...)>(name);
    if (function == nullptr)
        throw Error(fmt::format("CUDA's libraries lack {}", name));
    if (const int code = function(arguments...); code != 0)
        throw Error(fmt::format("{} returned the status {}", name, code));
}

/// The values of cudaDataType for the inputs and the result, and of cublasComputeType_t.
struct CudaTypes {
    int stored, result, compute;
};

/// In the order of GemmPrecision. The compute type 68 is plain single precision, which never uses TF32.
constexpr std::array<CudaTypes, 6> cuda_types{
    {{2, 2, 68}, {0, 0, 68}, {1, 1, 70}, {3, 10, 72}, {4, 4, 68}, {5, 5, 70}}};

SharedLibrary load_cublas()
{
    for (const char* name : {"libcublas.so.13", "libcublas.so.12", "libcublas.so.11", "libcublas.so"})
        if (const SharedLibrary library(name); library.is_loaded())
            return library;
    throw InputError("the provider 'cublas' needs libcublas.so, which cannot be loaded");
}

class CublasProvider : public Provider {
public:
    CublasProvider(const Device& device, int ordinal)
    {
        int found = 0;
        std::array<char, 256> name{};
        void* context = nullptr;
        call_cuda(driver_, "cuInit", 0U);
        call_cuda(driver_, "cuDeviceGet", &found, ordinal);
        call_cuda(driver_, "cuDeviceGetName", name.data(), static_cast<int>(name.size() - 1), found);
        if (name.data() != device.name)
            throw InputError(fmt::format("cuBLAS would run on {}, not on {}", name.data(), device.name));
        call_cuda(driver_, "cuDevicePrimaryCtxRetain", &context, found);
        call_cuda(driver_, "cuCtxSetCurrent", context);
        call_cuda(blas_, "cublasCreate_v2", &handle_);
    }
    CublasProvider(const CublasProvider&) = delete;
    CublasProvider& operator=(const CublasProvider&) = delete;
    ~CublasProvider() override { blas_.find<int(void*)>("cublasDestroy_v2")(handle_); }

    [[nodiscard]] bool offers(GemmPrecision /*precision*/) const override { return true; }

    [[nodiscard]] Product load(const BlasProblem& p, const BlasOperands& operands) const override
    {
        const std::shared_ptr<void> a = upload(operands.a), b = upload(operands.b), c = upload(operands.c);
        const DataType type = p.row_major().types().sum;
        const auto start = [=, this, alpha = gemm_factor(p.alpha, type), beta = gemm_factor(p.beta, type)] {
            constexpr int default_algorithm = -1;
            const auto [stored, result, compute] =
                cuda_types.at(static_cast<std::size_t>(p.kernel.precision));
            const auto small = [](std::uint64_t size) { return static_cast<int>(size); };
            const int turn_a = p.kernel.is_a_row_major ? 1 : 0, turn_b = p.kernel.is_b_row_major ? 1 : 0;
            const int m = small(p.m), n = small(p.n), k = small(p.k), lda = small(p.leading_a()),
                      ldb = small(p.leading_b());
            if (p.batch == 1)
                call_cuda(blas_, "cublasGemmEx", handle_, turn_a, turn_b, m, n, k, alpha.data(), a.get(),
                          stored, lda, b.get(), stored, ldb, beta.data(), c.get(), result, m, compute,
                          default_algorithm);
            else
                call_cuda(blas_, "cublasGemmStridedBatchedEx", handle_, turn_a, turn_b, m, n, k, alpha.data(),
                          a.get(), stored, lda, p.m * p.k, b.get(), stored, ldb, p.k * p.n, beta.data(),
                          c.get(), result, m, p.m * p.n, small(p.batch), compute, default_algorithm);
        };
        const auto finish = [this] { call_cuda(driver_, "cuCtxSynchronize"); };
        const auto read = [=, this](Array& d) {
            call_cuda(driver_, "cuMemcpyDtoH_v2", d.bytes.data(), c.get(), d.bytes.size());
        };
        int version = 0;
        call_cuda(blas_, "cublasGetVersion_v2", handle_, &version);
        return {start, finish, read, fmt::format("cuBLAS {}", version)};
    }

private:
    [[nodiscard]] std::shared_ptr<void> upload(const Array& array) const
    {
        void* address = nullptr;
        call_cuda(driver_, "cuMemAlloc_v2", &address, array.bytes.size() + 1);
        std::shared_ptr<void> memory(address, driver_.find<int(void*)>("cuMemFree_v2"));
        call_cuda(driver_, "cuMemcpyHtoD_v2", address, array.bytes.data(), array.bytes.size());
        return memory;
    }

    SharedLibrary driver_{"libcuda.so.1"};
    SharedLibrary blas_ = load_cublas();
    void* handle_ = nullptr;
};

}  // namespace

std::unique_ptr<Provider> open_cublas(const Device& device, int ordinal)
{
    if (device.compute_capability == 0)
        throw InputError(
            fmt::format("the provider 'cublas' runs on NVIDIA's GPUs, and {} is none", device.name));
    return std::make_unique<CublasProvider>(device, ordinal);
}

}  // namespace hone::detail
