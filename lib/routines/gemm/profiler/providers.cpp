#include "routines/gemm/profiler/providers.hpp"

#include <array>
#include <functional>

#include <fmt/format.h>

#include "backend/opencl/devices.hpp"
#include "backend/opencl/memory.hpp"
#include "base/os/system.hpp"
#include "hone/gemm.hpp"

namespace hone::detail {
namespace {

// CLBlast has the constants of CBLAS.
constexpr int blas_column_major = 102;

int blas_transpose(bool is_row_major)
{
    return is_row_major ? 112 : 111;
}

/// A product whose operands are OpenCL buffers.
class QueuedProduct : public Product {
public:
    QueuedProduct(const DeviceContext& device, cl::CommandQueue given, const BlasOperands& operands)
        : queue(std::move(given)), a(upload(device, operands.a)), b(upload(device, operands.b)),
          c(upload(device, operands.c)), d(c)
    {
    }

    void start() override { enqueue(*this); }
    void finish() override { check(queue.finish(), "waiting for the product"); }
    void read(Array& result) override
    {
        check(queue.enqueueReadBuffer(d, CL_TRUE, 0, result.bytes.size(), result.bytes.data()),
              "reading the result");
    }
    [[nodiscard]] std::string detail() const override { return description; }

    cl::CommandQueue queue;
    cl::Buffer a, b, c, d;
    std::function<void(QueuedProduct&)> enqueue;
    std::string description;

private:
    [[nodiscard]] cl::Buffer upload(const DeviceContext& device, const Array& array) const
    {
        cl::Buffer buffer = make_buffer(device, array.bytes.size(), "an operand");
        if (!array.bytes.empty())
            check(queue.enqueueWriteBuffer(buffer, CL_TRUE, 0, array.bytes.size(), array.bytes.data()),
                  "writing an operand");
        return buffer;
    }
};

class QueuedProvider : public Provider {
protected:
    explicit QueuedProvider(const Device& device) : device_(open_device(device.index))
    {
        cl_int code = CL_SUCCESS;
        queue_ = cl::CommandQueue(device_.context, device_.device, 0, &code);
        check(code, "creating a queue");
    }

    [[nodiscard]] const DeviceContext& device() const { return device_; }
    [[nodiscard]] bool device_has(GemmPrecision precision) const
    {
        return device_.info.has_double || GemmProblem{precision}.types().sum.scalar != Scalar::f64;
    }
    [[nodiscard]] std::unique_ptr<QueuedProduct> upload(const BlasOperands& operands) const
    {
        return std::make_unique<QueuedProduct>(device_, queue_, operands);
    }

private:
    DeviceContext device_;
    cl::CommandQueue queue_;
};

class HoneProvider : public QueuedProvider {
public:
    HoneProvider(const Device& device, std::filesystem::path database)
        : QueuedProvider(device), database_(std::move(database))
    {
    }

    [[nodiscard]] bool offers(GemmPrecision precision) const override { return device_has(precision); }

    [[nodiscard]] std::unique_ptr<Product> load(const BlasProblem& p, const BlasOperands& operands) override
    {
        auto product = upload(operands);
        // NaNs show an element that is not written.
        product->d = make_buffer(device(), operands.c.bytes.size(), "D");
        fill_buffer(product->queue(), product->d(), Bytes{std::byte{0xff}}, 0, operands.c.bytes.size());

        using enum ElementType;
        const ElementType type = std::array{float16, float32, float64, int8, complex64, complex128}.at(
            static_cast<std::size_t>(p.kernel.precision));
        const auto order = [](bool is_row_major) {
            return is_row_major ? Order::row_major : Order::column_major;
        };
        const Matrix a{product->a(), p.m, p.k, type, order(p.kernel.is_a_row_major), {}, 0, p.batch};
        const Matrix b{product->b(), p.k, p.n, type, order(p.kernel.is_b_row_major), {}, 0, p.batch};
        Matrix d{product->c(), p.m, p.n, type == int8 ? int32 : type, Order::column_major, {}, 0, p.batch};
        const GemmOptions options{.alpha = p.alpha, .beta = p.beta, .c = d, .database = database_};
        d.buffer = product->d();
        product->description = to_string(prepare_gemm(product->queue(), a, b, d, options));
        product->enqueue = [=](QueuedProduct& self) { gemm(self.queue(), a, b, d, options); };
        return product;
    }

private:
    std::filesystem::path database_;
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

    [[nodiscard]] std::unique_ptr<Product> load(const BlasProblem& p, const BlasOperands& operands) override
    {
        auto product = upload(operands);
        const auto alpha = static_cast<float>(p.alpha), beta = static_cast<float>(p.beta);
        switch (p.kernel.precision) {
        case GemmPrecision::f32: product->enqueue = call('S', p, alpha, beta); break;
        case GemmPrecision::f64: product->enqueue = call('D', p, p.alpha, p.beta); break;
        case GemmPrecision::complex64:
            product->enqueue = call('C', p, cl_float2{{alpha, 0}}, cl_float2{{beta, 0}});
            break;
        default: product->enqueue = call('Z', p, cl_double2{{p.alpha, 0}}, cl_double2{{p.beta, 0}});
        }
        return product;
    }

private:
    template <class T>
    [[nodiscard]] std::function<void(QueuedProduct&)> call(char letter, const BlasProblem& p, T alpha,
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
        return [=](QueuedProduct& self) {
            const int a = blas_transpose(p.kernel.is_a_row_major),
                      b = blas_transpose(p.kernel.is_b_row_major);
            const int code =
                p.batch == 1
                    ? single(blas_column_major, a, b, p.m, p.n, p.k, alpha, self.a(), 0, p.leading_a(),
                             self.b(), 0, p.leading_b(), beta, self.c(), 0, p.m, &self.queue(), nullptr)
                    : batched(blas_column_major, a, b, p.m, p.n, p.k, alpha, self.a(), 0, p.leading_a(),
                              p.m * p.k, self.b(), 0, p.leading_b(), p.k * p.n, beta, self.c(), 0, p.m,
                              p.m * p.n, p.batch, &self.queue(), nullptr);
            if (code != 0)
                throw Error(fmt::format("CLBlast returned the status {}", code));
        };
    }

    SharedLibrary library_{"libclblast.so.1"};
};

template <class T>
class OpenblasProduct : public Product {
public:
    OpenblasProduct(const SharedLibrary& library, const BlasProblem& problem, const BlasOperands& operands)
        : library_(library), problem_(problem), operands_(operands), d_(operands.c)
    {
    }

    void start() override
    {
        const BlasProblem& p = problem_;
        const auto small = [](std::uint64_t size) { return static_cast<int>(size); };
        for (std::size_t i = 0; i < p.batch; ++i)
            gemm_(blas_column_major, blas_transpose(p.kernel.is_a_row_major),
                  blas_transpose(p.kernel.is_b_row_major), small(p.m), small(p.n), small(p.k),
                  static_cast<T>(p.alpha), operands_.a.as<T>().data() + i * p.m * p.k, small(p.leading_a()),
                  operands_.b.as<T>().data() + i * p.k * p.n, small(p.leading_b()), static_cast<T>(p.beta),
                  d_.as<T>().data() + i * p.m * p.n, small(p.m));
    }
    void finish() override {}
    void read(Array& d) override { d = d_; }
    [[nodiscard]] std::string detail() const override
    {
        return library_.find<char*()>("openblas_get_config")();
    }

private:
    using Gemm = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);

    const SharedLibrary& library_;
    const BlasProblem& problem_;
    const BlasOperands& operands_;
    Array d_;
    Gemm* gemm_ = library_.find<Gemm>(sizeof(T) == 4 ? "cblas_sgemm" : "cblas_dgemm");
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

    [[nodiscard]] std::unique_ptr<Product> load(const BlasProblem& problem,
                                                const BlasOperands& operands) override
    {
        if (problem.kernel.precision == GemmPrecision::f32)
            return std::make_unique<OpenblasProduct<float>>(library_, problem, operands);
        return std::make_unique<OpenblasProduct<double>>(library_, problem, operands);
    }

private:
    SharedLibrary library_{"libopenblas.so.0"};
};

}  // namespace

const std::vector<std::string>& provider_names()
{
    static const std::vector<std::string> names{"hone", "clblast", "cublas", "openblas"};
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
        return std::make_unique<HoneProvider>(device, database);
    int ordinal = 0;
    for (int i = 0; i < device.index; ++i)
        ordinal += describe_device(all_devices().at(i)).platform == device.platform ? 1 : 0;
    return open_cublas(device, ordinal);
}

}  // namespace hone::detail
