#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "routines/gemm/profiler/sweep.hpp"

namespace hone::detail {

enum class Disposition : std::uint8_t { passed, incorrect, failed, not_verified, not_run };

[[nodiscard]] std::string_view name_of(Disposition disposition);

/// How one provider did on one problem.
struct ProfileRow {
    std::string provider;
    BlasProblem problem;
    Disposition disposition = Disposition::not_run;
    std::optional<double> runtime_ms;
    std::optional<double> error;  ///< ‖got - reference‖ / ‖reference‖
    std::string device;
    std::string detail;  ///< what went wrong, or else which kernel ran

    [[nodiscard]] std::optional<double> gflops() const;
    /// By the names of the CSV's columns. What is missing is empty text.
    [[nodiscard]] Named<Value> cells() const;
};

/// Reads "column:value,...". Throws InputError.
[[nodiscard]] Named<std::string> parse_tags(const std::string& text);

/// A CSV file that is whole after every row.
class RowWriter {
public:
    /// Throws InputError if it cannot be written, or if it is to be appended to and has other columns.
    RowWriter(std::filesystem::path path, bool appends, Named<std::string> tags);

    /// Throws MachineError on a full disk.
    void write(const ProfileRow& row);

private:
    void write_line(const std::string& line);

    std::filesystem::path path_;
    Named<std::string> tags_;
    std::ofstream file_;
};

/// The rows of such a file that have a time and are not wrong. Throws InputError with the line.
[[nodiscard]] std::vector<ProfileRow> read_timed_rows(const std::filesystem::path& path);

}  // namespace hone::detail
