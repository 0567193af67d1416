#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/document.hpp"
#include "problem/recording.hpp"

// Each reader gives what its file says, and `settle` makes that a whole Recording.

namespace hone::detail {

[[nodiscard]] Recording read_kernel_tuner_cache(const JsonField& root);
[[nodiscard]] Recording read_t4(const JsonField& root);
/// One for each kernel in the file.
[[nodiscard]] std::vector<Recording> read_clblast(const JsonField& root);

[[nodiscard]] Named<Value> read_named_values(const JsonField& object);

/// The values in `object` of the recording's parameters.
[[nodiscard]] Configuration read_configuration(const JsonField& object, const Recording& recording);

/// As `read_configuration`, for an object that holds nothing else. The first one names the parameters.
[[nodiscard]] Configuration read_bare_configuration(const JsonField& object, Recording& recording);

/// The failure that Kernel Tuner means by this text, if it means one.
[[nodiscard]] std::optional<Status> kernel_tuner_failure(std::string_view text);

/// `names` is text or a list. Only our own files say, in `directions`, which are maximised; elsewhere the
/// name decides, and a notice says so.
void read_objectives(const JsonField& names, const std::optional<JsonField>& directions,
                     Recording& recording);

/// Restores what our own files add to a record: the exact status, its message, and whether it was verified.
void read_own_fields(const JsonField& record, Outcome& outcome);

/// Keeps the last result of each configuration, and fills in parameter values, metric names and costs.
void settle(Recording& recording);

}  // namespace hone::detail
