#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

#include "hone/error.hpp"
#include "hone/export.hpp"

namespace hone {

namespace detail {
struct BundleState;
}

/// What `hone export --format bundle` writes: a campaign's kernels and their winners, for a TunedKernel. It
/// needs no other file. Immutable, and cheap to copy.
class HONE_API Bundle {
public:
    /// These throw InputError on a bundle that is missing, damaged or of a later version.
    [[nodiscard]] static Bundle load(const std::filesystem::path& path);
    /// The bytes, such as those that `hone embed` wrote, are copied.
    [[nodiscard]] static Bundle from_bytes(const void* bytes, std::size_t size);

    /// The campaign's.
    [[nodiscard]] const std::string& name() const;

private:
    friend struct detail::BundleState;
    explicit Bundle(std::shared_ptr<const detail::BundleState> state) : state_(std::move(state)) {}

    std::shared_ptr<const detail::BundleState> state_;
};

}  // namespace hone
