#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/array.hpp"
#include "routines/gemm/profiler/sweep.hpp"

namespace hone::detail {

/// A problem's matrices as they are stored, each of shape (batch, lines, length).
struct BlasOperands {
    Array a, b, c;
};

/// One problem with its operands on a device. Its functions throw Error if the library or the device fails.
struct Product {
    /// Starts a run without waiting for it. A peer overwrites C, so only the first run has the right result.
    std::function<void()> start;
    std::function<void()> finish;      ///< waits for every run
    std::function<void(Array&)> read;  ///< fills an array of the size of C
    std::string detail;                ///< which kernel runs, where that is known
};

/// A library that multiplies matrices on one device.
class Provider {
public:
    virtual ~Provider() = default;

    [[nodiscard]] virtual bool offers(GemmPrecision precision) const = 0;
    /// The provider and the arguments must outlive the product.
    [[nodiscard]] virtual Product load(const BlasProblem& problem, const BlasOperands& operands) const = 0;
};

[[nodiscard]] const std::vector<std::string>& provider_names();

/// Throws InputError if it cannot be loaded, or does not run on this device. Hone's own reads `database`.
[[nodiscard]] std::unique_ptr<Provider> open_provider(const std::string& name, const Device& device,
                                                      const std::filesystem::path& database);

}  // namespace hone::detail
