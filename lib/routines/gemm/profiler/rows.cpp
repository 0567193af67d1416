#include "routines/gemm/profiler/rows.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <fmt/format.h>

#include "base/os/file.hpp"
#include "base/text.hpp"
#include "routines/gemm/profiler/providers.hpp"

namespace hone::detail {
namespace {

constexpr std::array<std::string_view, 5> disposition_names{"passed", "incorrect", "failed", "not_verified",
                                                            "not_run"};

/// Each row stays on one line.
std::string csv_line(const std::vector<std::string>& cells)
{
    std::vector<std::string> quoted;
    for (const std::string& cell : cells) {
        // A spreadsheet would run it.
        const bool is_formula = trim(cell).find_first_of("=+-@") == 0 && !parse_real(cell);
        std::string text = is_formula ? "'" : "";
        for (const char letter : cell)
            text += letter == '"' ? "\"\"" : std::string(1, letter == '\n' || letter == '\r' ? ' ' : letter);
        quoted.push_back(text.find_first_of(",\"") == std::string::npos ? text : '"' + text + '"');
    }
    return join(quoted, ",");
}

std::vector<std::string> csv_cells(std::string_view line, char separator)
{
    std::vector<std::string> cells(1);
    bool is_quoted = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (is_quoted && line.substr(i, 2) == "\"\"")
            cells.back() += line[i++];
        else if (line[i] == '"')
            is_quoted = !is_quoted;
        else if (line[i] == separator && !is_quoted)
            cells.emplace_back();
        else
            cells.back() += line[i];
    }
    if (is_quoted)
        throw InputError("a quote is not closed");
    for (std::string& cell : cells)
        cell = std::string(trim(cell));
    return cells;
}

std::vector<std::string> lines_of(std::string text)
{
    // Spreadsheets write a byte-order mark, and other line ends.
    if (text.starts_with("\xEF\xBB\xBF"))
        text.erase(0, 3);
    return split(text, contains(text, "\n") ? '\n' : '\r');
}

std::optional<ProfileRow> timed_row(const Named<std::string>& cells)
{
    const auto cell = [&](const char* column) -> const std::string& {
        if (!cells.contains(to_lower(column)))
            throw InputError(fmt::format("there is no column '{}'", column));
        return cells.at(to_lower(column));
    };
    const auto size = [&](const char* column, std::uint64_t least) {
        if (cell(column).find_first_of(",:") != std::string::npos)
            throw InputError(fmt::format("{} is '{}', not a size", column, cell(column)));
        return parse_sizes(cell(column), column, least)[0];
    };
    const auto real = [&](const char* column) {
        if (const auto value = parse_real(cell(column)))
            return *value;
        throw InputError(fmt::format("{} is '{}', not a number", column, cell(column)));
    };
    if (std::ranges::count(disposition_names, cell("Disposition")) == 0)
        throw InputError(fmt::format("'{}' is not a disposition", cell("Disposition")));
    if (cell("Disposition") != "passed" && cell("Disposition") != "not_verified")
        return std::nullopt;
    const BlasKernel kernel = match_kernels(cell("Kernel"))[0];
    if (kernel.name != cell("Kernel"))
        throw InputError(fmt::format("'{}' is not the whole name of a kernel", cell("Kernel")));
    if (std::ranges::count(provider_names(), to_lower(cell("Provider"))) == 0)
        throw InputError(fmt::format("'{}' is not a provider", cell("Provider")));
    if (real("Runtime") <= 0)
        throw InputError("the Runtime must be positive");
    return ProfileRow{.provider = to_lower(cell("Provider")),
                      .problem = {kernel, size("M", 1), size("N", 1), size("K", 0), size("batch_count", 1),
                                  cells.contains("alpha") ? real("Alpha") : 1, real("Beta")},
                      .runtime_ms = real("Runtime")};
}

}  // namespace

std::string_view name_of(Disposition disposition)
{
    return disposition_names.at(static_cast<std::size_t>(disposition));
}

std::optional<double> ProfileRow::gflops() const
{
    if (!runtime_ms)
        return std::nullopt;
    return 2e-6 * static_cast<double>(problem.batch * problem.k) *
           static_cast<double>(problem.m * problem.n) / *runtime_ms;
}

Named<Value> ProfileRow::cells() const
{
    const auto measured = [](std::optional<double> value) {
        const auto rounded = value ? parse_real(fmt::format("{:.6g}", *value)) : std::nullopt;
        return rounded ? Value(*rounded) : Value("");
    };
    return {{"Provider", provider},
            {"Kernel", problem.kernel.name},
            {"M", problem.m},
            {"N", problem.n},
            {"K", problem.k},
            {"Layout_A", problem.kernel.is_a_row_major ? "row" : "column"},
            {"Layout_B", problem.kernel.is_b_row_major ? "row" : "column"},
            {"Beta", problem.beta},
            {"batch_count", problem.batch},
            {"Disposition", std::string(name_of(disposition))},
            {"Runtime", measured(runtime_ms)},
            {"GFLOPs", measured(gflops())},
            {"Alpha", problem.alpha},
            {"Error", measured(error)},
            {"Device", device},
            {"Detail", detail}};
}

Named<std::string> parse_tags(const std::string& text)
{
    Named<std::string> tags;
    for (const std::string& tag : split(text, ',')) {
        const std::size_t colon = tag.find(':');
        const std::string column(trim(std::string_view(tag).substr(0, colon)));
        if (colon == std::string::npos || column.empty())
            throw InputError(fmt::format("--tags takes column:value,..., not '{}'", tag));
        if (tags.contains(column) || ProfileRow{}.cells().contains(column))
            throw InputError(fmt::format("--tags: there is already a column '{}'", column));
        tags.set(column, tag.substr(colon + 1));
    }
    return tags;
}

RowWriter::RowWriter(std::filesystem::path path, bool appends, Named<std::string> tags)
    : path_(std::move(path)), tags_(std::move(tags))
{
    std::vector<std::string> columns;
    for (const auto& [column, value] : tags_)
        columns.push_back(column);
    for (const auto& [column, value] : ProfileRow{}.cells())
        columns.push_back(column);
    std::error_code ignored;
    const std::string old = appends && is_regular_file(path_, ignored) ? read_file(path_) : "";
    if (!old.empty() && trim(lines_of(old)[0]) != csv_line(columns))
        throw InputError(
            fmt::format("cannot append to {}: its columns are not {}", path_.string(), csv_line(columns)));
    file_.open(path_, appends ? std::ios::app : std::ios::trunc);
    if (!file_)
        throw InputError(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
    if (!old.ends_with('\n'))
        write_line(old.empty() ? csv_line(columns) : "");
}

void RowWriter::write(const ProfileRow& row)
{
    std::vector<std::string> cells;
    for (const auto& [column, value] : tags_)
        cells.push_back(value);
    for (const auto& [column, value] : row.cells())
        cells.push_back(value.is_float() ? fmt::format("{}", value.as_float()) : value.to_string());
    write_line(csv_line(cells));
}

void RowWriter::write_line(const std::string& line)
{
    if (!(file_ << line << '\n' << std::flush))
        throw MachineError(fmt::format("cannot write {}: {}", path_.string(), std::strerror(errno)));
}

std::vector<ProfileRow> read_timed_rows(const std::filesystem::path& path)
{
    const std::vector<std::string> lines = lines_of(read_file(path));
    std::vector<ProfileRow> rows;
    std::vector<std::string> columns;
    char separator = ',';
    for (std::size_t i = 0; i < lines.size(); ++i) {
        try {
            if (lines[i].find_first_not_of(",; \t\r") == std::string::npos)
                continue;
            // A spreadsheet may have saved it with another separator.
            if (columns.empty() && !contains(lines[i], ","))
                separator = contains(lines[i], ";") ? ';' : '\t';
            const std::vector<std::string> cells = csv_cells(lines[i], separator);
            if (columns.empty())
                columns = cells;
            if (cells == columns)
                continue;
            if (cells.size() != columns.size())
                throw InputError(
                    fmt::format("the row has {} cells, and the header {}", cells.size(), columns.size()));
            Named<std::string> named;
            for (std::size_t j = 0; j < cells.size(); ++j)
                named.set(to_lower(columns[j]), cells[j]);
            if (auto row = timed_row(named))
                rows.push_back(std::move(*row));
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}:{}: {}", path.string(), i + 1, error.what()));
        }
    }
    if (rows.empty())
        throw InputError(fmt::format("{} has no timed row to compare with", path.string()));
    return rows;
}

}  // namespace hone::detail
