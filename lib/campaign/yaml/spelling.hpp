#pragma once

#include "campaign/yaml/yaml.hpp"

// Each function rewrites the other spellings of a section into the one that its reader takes, so that they
// cannot differ in meaning or identity. Nodes keep their places in the file.

namespace hone::detail {

[[nodiscard]] Yaml respelt_argument(Yaml node, std::vector<std::string>& notices);

/// The value of `uniform`, `normal`, `integers` or `linear`, with named fields as a list.
[[nodiscard]] Yaml respelt_pair(const YamlEntry& fill);

[[nodiscard]] Yaml respelt_host(Yaml node);

}  // namespace hone::detail
