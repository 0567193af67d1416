#include "routines/gemm/profiler/providers.hpp"

#include <array>

#include <fmt/format.h>

#include "backend/opencl/devices.hpp"
#include "backend/opencl/memory.hpp"
#include "base/os/system.hpp"
#include "hone/gemm.hpp"
#include "routines/gemm/call.hpp"
#include "routines/gemm/defaults.hpp"
#include "routines/gemm/plan.hpp"
#include "runtime/known_answer.hpp"

namespace hone::detail {
namespace {

// CLBlast has the constants of CBLAS.
constexpr int blas_column_major = 102;

int blas_transpose(bool is_row_major)
{
    return is_row_major ? 112 : 111;
}

/// A library whose operands are OpenCL buffers.
class QueuedProvider : public Provider {
protected:
    explicit QueuedProvider(const Device& device) : device_(open_device(device.index))
    {
        cl_int code = CL_SUCCESS;
        queue_ = cl::CommandQueue(device_.context, device_.device, 0, &code);
        check(code, "creating a queue");
    }

    [[nodiscard]] const DeviceContext& device() const { return device_; }
    [[nodiscard]] cl_command_queue queue() const { return queue_(); }
    [[nodiscard]] bool device_has(GemmPrecision precision) const
    {
        return device_.info.has_double || GemmProblem{precision}.types().sum.scalar != Scalar::f64;
    }

    [[nodiscard]] cl::Buffer upload(const Array& array) const
    {
        cl::Buffer buffer = make_buffer(device_, array.bytes.size(), "an operand");
        if (!array.bytes.empty())
            check(queue_.enqueueWriteBuffer(buffer, CL_TRUE, 0, array.bytes.size(), array.bytes.data()),
                  "writing an operand");
        return buffer;
    }

    /// `start` enqueues a run that writes `d`.
    [[nodiscard]] Product queued(std::function<void()> start, const cl::Buffer& d, std::string detail) const
    {
        const auto finish = [this] { check(queue_.finish(), "waiting for the product"); };
        const auto read = [this, buffer = d](Array& result) {
            check(queue_.enqueueReadBuffer(buffer, CL_TRUE, 0, result.bytes.size(), result.bytes.data()),
                  "reading the result");
        };
        return {std::move(start), finish, read, std::move(detail)};
    }

private:
    DeviceContext device_;
    cl::CommandQueue queue_;
};

class HoneProvider : public QueuedProvider {
public:
    /// If `is_portable`, it runs what an untuned GPU without tensor cores would.
    HoneProvider(const Device& device, std::filesystem::path database, bool is_portable)
        : QueuedProvider(device), database_(std::move(database)), is_portable_(is_portable)
    {
    }

    [[nodiscard]] bool offers(GemmPrecision precision) const override { return device_has(precision); }

    [[nodiscard]] Product load(const BlasProblem& p, const BlasOperands& operands) const override
    {
        const std::array inputs{upload(operands.a), upload(operands.b), upload(operands.c)};
        // NaNs show an element that is not written.
        const cl::Buffer result = make_buffer(device(), operands.c.bytes.size(), "D");
        fill_buffer(queue(), result(), Bytes{std::byte{0xff}}, 0, operands.c.bytes.size());

        using enum ElementType;
        const ElementType type = std::array{float16, float32, float64, int8, complex64, complex128}.at(
            static_cast<std::size_t>(p.kernel.precision));
        const auto order = [](bool is_row_major) {
            return is_row_major ? Order::row_major : Order::column_major;
        };
        const Matrix a{inputs[0](), p.m, p.k, type, order(p.kernel.is_a_row_major), {}, 0, p.batch};
        const Matrix b{inputs[1](), p.k, p.n, type, order(p.kernel.is_b_row_major), {}, 0, p.batch};
        Matrix d{inputs[2](), p.m, p.n, type == int8 ? int32 : type, Order::column_major, {}, 0, p.batch};
        GemmOptions options{.alpha = p.alpha, .beta = p.beta, .c = d, .database = database_};
        if (is_portable_)
            options.config =
                default_gemm_config(p.row_major(), device().info, {GemmMethod::tiled, GemmMethod::direct})
                    .values();
        d.buffer = result();
        try {
            return queued([=, this, kept = inputs] { gemm(queue(), a, b, d, options); }, result,
                          to_string(prepare_gemm(queue(), a, b, d, options)));
        } catch (const WrongAnswer& error) {
            // Here a wrong result is worth having, to report and to save.
            return queued([=, this, kept = inputs] { unchecked_gemm(queue(), a, b, d, options); }, result,
                          error.what());
        }
    }

private:
    std::filesystem::path database_;
    bool is_portable_;
};

class ClblastProvider : public QueuedProvider {
public:
    explicit ClblastProvider(const Device& device) : QueuedProvider(device)
    {
        if (!library_.is_loaded())
            throw InputError("the provider 'clblast' needs libclblast.so.1, which cannot be loaded");
    }

    /// Its half-precision product sums in half precision, so it is another operation.
    [[nodiscard]] bool offers(GemmPrecision precision) const override
    {
        return precision != GemmPrecision::int8 && precision != GemmPrecision::f16 && device_has(precision);
    }

    [[nodiscard]] Product load(const BlasProblem& p, const BlasOperands& operands) const override
    {
        const auto alpha = static_cast<float>(p.alpha), beta = static_cast<float>(p.beta);
        using enum GemmPrecision;
        switch (p.kernel.precision) {
        case f32: return load_as('S', p, operands, alpha, beta);
        case f64: return load_as('D', p, operands, p.alpha, p.beta);
        case complex64: return load_as('C', p, operands, cl_float2{{alpha, 0}}, cl_float2{{beta, 0}});
        default: return load_as('Z', p, operands, cl_double2{{p.alpha, 0}}, cl_double2{{p.beta, 0}});
        }
    }

private:
    template <class T>
    [[nodiscard]] Product load_as(char letter, const BlasProblem& p, const BlasOperands& operands, T alpha,
                                  T beta) const
    {
        using Size = std::size_t;
        auto* single = library_.find<int(int, int, int, Size, Size, Size, T, cl_mem, Size, Size, cl_mem, Size,
                                         Size, T, cl_mem, Size, Size, cl_command_queue*, cl_event*)>(
            fmt::format("CLBlast{}gemm", letter).c_str());
        auto* batched =
            library_.find<int(int, int, int, Size, Size, Size, T, cl_mem, Size, Size, Size, cl_mem, Size,
                              Size, Size, T, cl_mem, Size, Size, Size, Size, cl_command_queue*, cl_event*)>(
                fmt::format("CLBlast{}gemmStridedBatched", letter).c_str());
        if (single == nullptr || batched == nullptr)
            throw Error("this CLBlast lacks the function");
        const cl::Buffer a = upload(operands.a), b = upload(operands.b), c = upload(operands.c);
        const int turn_a = blas_transpose(p.kernel.is_a_row_major),
                  turn_b = blas_transpose(p.kernel.is_b_row_major);
        const auto start = [=, handle = queue()]() mutable {
            const int code =
                p.batch == 1
                    ? single(blas_column_major, turn_a, turn_b, p.m, p.n, p.k, alpha, a(), 0, p.leading_a(),
                             b(), 0, p.leading_b(), beta, c(), 0, p.m, &handle, nullptr)
                    : batched(blas_column_major, turn_a, turn_b, p.m, p.n, p.k, alpha, a(), 0, p.leading_a(),
                              p.m * p.k, b(), 0, p.leading_b(), p.k * p.n, beta, c(), 0, p.m, p.m * p.n,
                              p.batch, &handle, nullptr);
            if (code != 0)
                throw Error(fmt::format("CLBlast returned the status {}", code));
        };
        return queued(start, c, "");
    }

    SharedLibrary library_{"libclblast.so.1"};
};

class OpenblasProvider : public Provider {
public:
    explicit OpenblasProvider(const Device& device)
    {
        if (device.type != "cpu")
            throw InputError(
                fmt::format("the provider 'openblas' runs on a CPU, and {} is none", device.name));
        for (const char* function : {"cblas_sgemm", "cblas_dgemm", "openblas_get_config"})
            if (library_.find<void()>(function) == nullptr)
                throw InputError("the provider 'openblas' needs libopenblas.so.0, which cannot be loaded");
    }

    [[nodiscard]] bool offers(GemmPrecision precision) const override
    {
        return precision == GemmPrecision::f32 || precision == GemmPrecision::f64;
    }

    [[nodiscard]] Product load(const BlasProblem& p, const BlasOperands& operands) const override
    {
        return p.kernel.precision == GemmPrecision::f32 ? load_as<float>("cblas_sgemm", p, operands)
                                                        : load_as<double>("cblas_dgemm", p, operands);
    }

private:
    template <class T>
    [[nodiscard]] Product load_as(const char* name, const BlasProblem& p, const BlasOperands& operands) const
    {
        auto* multiply =
            library_.find<void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int)>(
                name);
        const T *a = operands.a.as<T>().data(), *b = operands.b.as<T>().data();
        const auto d = std::make_shared<Array>(operands.c);
        const auto start = [=] {
            const auto small = [](std::uint64_t size) { return static_cast<int>(size); };
            for (std::size_t i = 0; i < p.batch; ++i)
                multiply(blas_column_major, blas_transpose(p.kernel.is_a_row_major),
                         blas_transpose(p.kernel.is_b_row_major), small(p.m), small(p.n), small(p.k),
                         static_cast<T>(p.alpha), a + i * p.m * p.k, small(p.leading_a()), b + i * p.k * p.n,
                         small(p.leading_b()), static_cast<T>(p.beta),
                         d->template as<T>().data() + i * p.m * p.n, small(p.m));
        };
        return {.start = start,
                .finish = [] {},
                .read = [d](Array& result) { result = *d; },
                .detail = library_.find<char*()>("openblas_get_config")()};
    }

    SharedLibrary library_{"libopenblas.so.0"};
};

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
    /// `ordinal` counts NVIDIA's devices alone.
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

const std::vector<std::string>& provider_names()
{
    static const std::vector<std::string> names{"hone", "portable", "clblast", "cublas", "openblas"};
    return names;
}

std::unique_ptr<Provider> open_provider(const std::string& name, const Device& device,
                                        const std::filesystem::path& database)
{
    if (name == "clblast")
        return std::make_unique<ClblastProvider>(device);
    if (name == "openblas")
        return std::make_unique<OpenblasProvider>(device);
    if (name != "cublas")
        return std::make_unique<HoneProvider>(device, database, name == "portable");
    if (device.compute_capability == 0)
        throw InputError(
            fmt::format("the provider 'cublas' runs on NVIDIA's GPUs, and {} is none", device.name));
    int ordinal = 0;
    for (int i = 0; i < device.index; ++i)
        ordinal += describe_device(all_devices().at(i)).platform == device.platform ? 1 : 0;
    return std::make_unique<CublasProvider>(device, ordinal);
}

}  // namespace hone::detail
