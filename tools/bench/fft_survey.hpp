#pragma once

#include <string>
#include <vector>

namespace hone::detail {

/// `fft survey`, with the words that follow those two. It gives the exit status.
[[nodiscard]] int run_fft_survey(const std::string& program, const std::vector<std::string>& words);

}  // namespace hone::detail
