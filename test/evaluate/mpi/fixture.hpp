#pragma once

#include <nlohmann/json.hpp>

#include "support/check.hpp"
#include "support/hone_cli.hpp"

namespace hone::detail {

/// Six right configurations that share one build, and two for each other fault of faults.cl that is listed.
inline std::string write_campaign(const ScratchFolder& folder, const std::string& faults = "[0]",
                                  const std::string& more = "")
{
    folder.write("faults.cl", read_file(source_path("test/campaigns/faults.cl")));
    return folder.write("campaign.yaml", "parameters: {FAULT: " + faults + R"(, twin: [0, 1, 2, 3, 4, 5]}
constraints: [FAULT == 0 or twin < 2]
arguments:
  y: {type: float, shape: [4096], role: output}
  x: {type: float, shape: [4096], fill: {uniform: [-1, 1]}}
  count: {type: int, value: 4096}
kernels:
  - {source: faults.cl, name: scale, args: [y, x, count], global: [4096], local: [64]}
verify: {expected: {y: "2 * x[i] + 1"}, atol: 1e-6}
search: {strategy: brute_force}
)" + more);
}

inline nlohmann::json document_of(const CommandResult& result)
{
    INFO(result.out << result.err);
    REQUIRE(nlohmann::json::accept(result.out));
    return nlohmann::json::parse(result.out);
}

inline std::size_t count_of(const std::string& text, const std::string& part)
{
    std::size_t count = 0;
    for (auto place = text.find(part); place != std::string::npos; place = text.find(part, place + 1))
        ++count;
    return count;
}

}  // namespace hone::detail
