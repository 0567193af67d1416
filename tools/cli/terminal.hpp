#pragma once

#include <string>
#include <string_view>

#include "hone/result.hpp"

namespace hone::cli {

/// To standard output, and to standard error. Names and logs cannot steer the terminal through these.
void print(std::string text);
void print_status(std::string text);
void print_json(const std::string& document);

/// A line on standard error.
void print_note(const std::string& message);

/// "scale (n=1024) on NVIDIA H200".
[[nodiscard]] std::string title_of(const Tuning& tuning);

/// "306", or "about 1.2e+12".
[[nodiscard]] std::string spell_count(const SpaceSize& space);

/// "2.91 ms", followed by the first objective's value if that is not time.
[[nodiscard]] std::string spell_score(const Tuning& tuning, const Result& result);

/// The leaders, the winner and its gain, the failures, and where the time went.
[[nodiscard]] std::string summarize_tuning(const Tuning& tuning);

/// The one result of `hone run`.
[[nodiscard]] std::string summarize_run(const Tuning& tuning);

}  // namespace hone::cli
