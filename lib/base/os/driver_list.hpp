#pragma once

#include <string>
#include <vector>

namespace hone::detail {

/// A driver that the OpenCL loader is told of.
struct ListedDriver {
    std::string origin;   ///< an .icd file, or a variable with its dollar sign
    std::string library;  ///< empty if that names none, and then
    std::string fault;    ///< why not
};

/// In the order in which a loader meets them. Nothing is loaded.
[[nodiscard]] std::vector<ListedDriver> listed_drivers();

}  // namespace hone::detail
