#pragma once

namespace hone::detail {

/// While one lives, float arithmetic on its thread gives NaN and infinity, as a kernel's does, where Python
/// raises. Only the paths that would fail ask about it, so it costs the others nothing.
class IeeeArithmetic {
public:
    IeeeArithmetic();
    ~IeeeArithmetic();
    IeeeArithmetic(const IeeeArithmetic&) = delete;
    IeeeArithmetic& operator=(const IeeeArithmetic&) = delete;

    [[nodiscard]] static bool is_on();

private:
    bool was_on_;
};

}  // namespace hone::detail
