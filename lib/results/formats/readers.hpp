#pragma once

#include <array>
#include <functional>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json_document.hpp"
#include "plan/recording.hpp"

// Each reader gives what its file says, and a `Survey` judges that and makes it a whole Recording.

namespace hone::detail {

inline constexpr double no_time = std::numeric_limits<double>::quiet_NaN();

/// What a record holds that an Outcome has no place for. It is stored as JSON with these names.
struct OtherFields {
    JsonItem::Members record;  ///< members of the record itself
    JsonItem::Members times;   ///< in ms, under T4's names
    JsonItem::Members values;  ///< measurements that are no metrics: text, lists, and those of a failure
    JsonItem::Members labels;  ///< for each measurement, an object of its unit and the like

    /// Empty if there are none.
    [[nodiscard]] std::string text() const;
};

/// Kernel Tuner's names for the times that may be in `OtherFields`, each with T4's.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kernel_tuner_times{
    {{"strategy_time", "search_algorithm"}, {"framework_time", "framework"}, {"times", "runtimes"}}};

/// Of two names for one status, the first is written.
inline const Named<Status> kernel_tuner_errors{{"InvalidConfig", Status::over_limits},
                                               {"CompilationFailedConfig", Status::compile_error},
                                               {"RuntimeFailedConfig", Status::launch_error},
                                               {"ErrorConfig", Status::launch_error}};
inline const Named<Status> t4_invalidities{{"correct", Status::ok},
                                           {"timeout", Status::timeout},
                                           {"compile", Status::compile_error},
                                           {"runtime", Status::launch_error},
                                           {"correctness", Status::incorrect},
                                           {"constraints", Status::over_limits}};

struct FileRecord {
    RecordedResult entry{.outcome = {.time_ms = no_time}};
    OtherFields others;
};

/// How to read one problem of a file.
struct Reader {
    Recording header;
    std::function<FileRecord(const JsonField& record, const Recording& header)> read;
    bool has_zero_times = false;  ///< 0 stands for a time too short to tell; elsewhere it was never measured
};

/// `first` is the problem's first record, or null if there is none.
[[nodiscard]] Reader kernel_tuner_reader(const JsonField& root, const JsonField* first);
[[nodiscard]] Reader t4_reader(const JsonField& root, const JsonField* first);
[[nodiscard]] Reader ktt_reader(const JsonField& root, const JsonField* first);
[[nodiscard]] Reader clblast_reader(const JsonField& root, const JsonField* first);

[[nodiscard]] Named<Value> read_named_values(const JsonField& object);

/// A parameter for each member, with no values yet.
[[nodiscard]] std::vector<Parameter> parameters_named_in(const JsonField& object);

/// The values in `object` of the recording's parameters.
[[nodiscard]] Configuration read_configuration(const JsonField& object, const Recording& recording);

/// As `read_configuration`, for an object that holds nothing else.
[[nodiscard]] Configuration read_bare_configuration(const JsonField& object, const Recording& recording);

/// For files that spell numbers as text.
[[nodiscard]] Value number_if_possible(const std::string& text);

/// `no_time` if the record has no such member, and infinite if it is NaN or an infinity.
[[nodiscard]] double read_time(const JsonField& record, std::string_view name);

/// The milliseconds in a unit of time, spelt out or abbreviated.
[[nodiscard]] std::optional<double> unit_ms_of(std::string_view name);
/// Throws InputError if the field is no such unit.
[[nodiscard]] double read_unit_ms(const JsonField& field);

/// Throws InputError if the field is none of these names.
[[nodiscard]] Status read_status(const JsonField& field, const Named<Status>& statuses);

[[nodiscard]] bool is_among(std::string_view name, std::initializer_list<std::string_view> names);

/// `names` is text or a list. `directions` says which are maximised, as one boolean, a list or an object by
/// name; without it the name decides.
void read_objectives(const JsonField& names, const std::optional<JsonField>& directions,
                     Recording& recording);

/// Whether our own files add this to a record: the exact status, its message, and whether it was verified.
[[nodiscard]] bool is_own_field(std::string_view name);
void read_own_fields(const JsonField& record, Outcome& outcome);

}  // namespace hone::detail
