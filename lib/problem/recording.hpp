#pragma once

#include <string>
#include <vector>

#include "problem/outcome.hpp"

namespace hone::detail {

struct RecordedResult {
    Configuration config;   ///< a value for each of the recording's parameters, in their order
    Outcome outcome;        ///< with `costs` for the recording's objectives
    std::string timestamp;  ///< as the file has it; may be empty
};

/// Results of one problem on one device, from any tuner's file. They may cover only part of their space.
struct Recording {
    std::string format;       ///< where it came from: "kernel-tuner", "t4", "clblast" or "hone"
    std::string device_name;  ///< may be empty, as may the kernel's
    std::string kernel_name;
    Variables
        variables;  ///< the problem's size: `problem_size`, CLBlast's `m` and `n`, a campaign's variables
    std::vector<Parameter> parameters;    ///< with every value that an entry has
    std::vector<RecordedResult> entries;  ///< each configuration once, in the file's order
    std::vector<std::string> metric_names;
    std::vector<Objective> objectives{Objective{}};
    std::vector<std::string> notices;  ///< for the user, such as the file having been cut short
};

}  // namespace hone::detail
