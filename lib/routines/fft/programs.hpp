#pragma once

#include <complex>
#include <optional>
#include <set>
#include <span>

#include "routines/fft/tile.hpp"
#include "routines/fft/view.hpp"

namespace hone::detail {

/// Complex numbers, as the device reads them.
struct ComplexTable {
    DataType type;
    Bytes bytes;

    [[nodiscard]] std::uint64_t size() const { return bytes.size() / type.size_bytes(); }
    void add(std::span<const std::byte> more) { bytes.insert(bytes.end(), more.begin(), more.end()); }
    void add(std::complex<long double> value);
};

/// All that decides the kernel of a pass.
struct FftPassKernel {
    const FftPass& pass;
    const FftTile& tile;
    const FftView &x, &y;
    FftTwiddles twiddles = FftTwiddles::products;
    std::uint64_t max_registers = 0;  ///< on NVIDIA, or 0
    bool takes_offsets = false;
    bool may_unroll = true;  ///< the loops over butterflies, if they are short
};

/// A program that is being joined from the files of kernels/fft, some of them several times.
struct FftSource {
    std::uint64_t lanes = 1;
    std::string text;
    Named<Value> defines;
    std::uint64_t max_registers = 0;
    std::set<std::uint64_t> radices{1, 2, 4};  ///< those whose DFT is defined
    std::size_t stages = 0;

    void append(std::string_view file, const Named<Value>& macros = {});
    void define(const Named<Value>& macros);
    void undefine(const Named<Value>& macros);
};

/// Writes the kernels of a plan.
class FftPrograms {
public:
    /// With `shares_programs`, kernels with equal lanes are in one program: much of a build is a fixed cost.
    FftPrograms(DataType type, const Device& device, bool shares_programs);

    /// Each gives a launch with only its program and kernel, which `finish` may renumber. A pass adds its
    /// twiddles to `table`, which holds Bluestein's chirp and its spectrum if the pass is padded.
    [[nodiscard]] Launch add(const FftPassKernel& kernel, ComplexTable& table);
    [[nodiscard]] Launch add(const FftWeighing& weighing, std::uint64_t items);

    /// Gives the programs to the plan that has those launches.
    void finish(Plan& plan) &&;

private:
    /// Starts a kernel. `macros` are its own, and end with `close_kernel`.
    [[nodiscard]] Launch open_kernel(const std::string& name, std::uint64_t lanes, Named<Value> macros);
    void close_kernel(const Launch& launch);

    DataType type_;
    bool is_aligned_;
    bool shares_programs_;
    std::vector<FftSource> sources_;
    std::size_t kernels_ = 0;
    Named<Value> open_macros_;
};

}  // namespace hone::detail
