#include "routines/fft/plan.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <map>
#include <set>
#include <span>

#include <fmt/format.h>

#include "base/rounding.hpp"
#include "routines/fft/reference.hpp"
#include "routines/fft/tile.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

/// Complex numbers, as the device reads them.
struct ComplexTable {
    DataType type;
    Bytes bytes;

    [[nodiscard]] std::uint64_t size() const { return bytes.size() / type.size_bytes(); }
    void add(std::span<const std::byte> more) { bytes.insert(bytes.end(), more.begin(), more.end()); }

    void add(std::complex<long double> value)
    {
        const std::array wide{std::complex<double>(value)};
        const std::array narrow{std::complex<float>(value)};
        if (type.scalar == Scalar::f64)
            add(std::as_bytes(std::span(wide)));
        else
            add(std::as_bytes(std::span(narrow)));
    }
};

/// Joins files of kernels/, some of them several times with different macros.
class FftSource {
public:
    void append(std::string_view file, const Named<Value>& macros = {})
    {
        for (const auto& [name, value] : macros)
            text_ += fmt::format("#define {} {}\n", name, define_text(value));
        text_ += fft_files().at(file);
        for (const auto& macro : macros)
            text_ += fmt::format("#undef {}\n", macro.first);
    }

    [[nodiscard]] Program program(const Named<Value>& defines) &&
    {
        // Some drivers print the count of warnings, such as for a constant condition, on the user's terminal.
        Program program{.source = std::make_shared<const std::string>(std::move(text_)), .options = "-w"};
        for (const auto& [name, value] : defines)
            program.defines.set(name, define_text(value));
        return program;
    }

private:
    std::string text_{fft_files().at("fft.cl")};
};

/// Writes the program of a pass, but for the defines of kernels/fft/fft.cl that follow from the type. It adds
/// its twiddles to `table`, which holds Bluestein's chirp and its spectrum if the pass is padded.
class FftPassWriter {
public:
    FftPassWriter(const FftPass& pass, const FftTile& tile, FftTwiddles twiddles, ComplexTable& table)
        : pass_(pass), tile_(tile), twiddles_(twiddles), table_(table)
    {
    }

    Program write() &&
    {
        Named<Value> defines{{"LANES", tile_.lanes},           {"LENGTH", pass_.length()},
                             {"PADDED", pass_.padded},         {"IN_INNER", pass_.in_inner},
                             {"OUT_INNER", pass_.out_inner},   {"REST", pass_.rest()},
                             {"LINES", tile_.lines},           {"ITEMS", tile_.items},
                             {"SLOTS", tile_.slots},           {"IS_RAGGED", pass_.lines % tile_.lines != 0},
                             {"UNROLLS", is_short_unrolled()}, {"TWIDDLES", static_cast<int>(twiddles_)}};
        if (pass_.rest() > 1)
            add_roots_between_passes(defines);
        source_.append("fft_tile.cl");
        std::string calls;
        for (std::size_t number = 0; number < tile_.stages.size(); ++number) {
            add_stage(number, tile_.stages[number]);
            calls += fmt::format("stage_{}(&pass); ", number);
        }
        source_.append("fft_pass.cl", {{"STAGES", calls}});
        return std::move(source_).program(defines);
    }

private:
    /// NVIDIA's compiler takes seconds for a work-item with 400 elements over all stages, and can take
    /// more than a minute for one with 1,000.
    [[nodiscard]] bool is_short_unrolled() const
    {
        std::uint64_t elements = 0;
        for (const FftStage& stage : tile_.stages)
            elements += divide_up(stage.butterflies(), tile_.items) * stage.legs.base;
        return tile_.items > 1 && tile_.lines * pass_.padded <= 64 * tile_.items && elements <= 512;
    }

    /// Each is the product of a fine root and a coarse one, so that the table stays small.
    void add_roots_between_passes(Named<Value>& defines)
    {
        const std::uint64_t order = pass_.length() * pass_.rest();
        const std::uint64_t fine_count = std::uint64_t{1} << std::bit_width(order) / 2;
        defines.set("FINE_COUNT", fine_count);
        defines.set("FINE_AT", table_.size());
        for (std::uint64_t power = 0; power < fine_count; ++power)
            table_.add(root_of_unity(power, order));
        defines.set("COARSE_AT", table_.size());
        for (std::uint64_t power = 0; power < order; power += fine_count)
            table_.add(root_of_unity(power, order));
    }

    void add_radix(std::uint64_t radix)
    {
        if (!radices_.insert(radix).second)
            return;
        const std::uint64_t second = radix % 4 == 0 ? 4 : prime_factors(radix).front();
        if (second < radix)
            add_radix(second);
        add_radix(radix / second);
        Value::List roots;
        const char* suffix = table_.type.scalar == Scalar::f64 ? "" : "f";
        for (std::uint64_t power = 0; power < radix; ++power) {
            const std::complex<double> root(root_of_unity(power, radix));
            roots.emplace_back(fmt::format("{:.17e}{}, {:.17e}{}", root.real(), suffix, root.imag(), suffix));
        }
        source_.append("fft_radix.cl",
                       {{"RADIX", radix}, {"FIRST", radix / second}, {"SECOND", second}, {"ROOTS", roots}});
    }

    std::uint64_t twiddles_at(std::uint64_t radix, std::uint64_t turns)
    {
        if (turns == 1 || twiddles_ == FftTwiddles::computed)
            return 0;
        const auto [known, is_new] = twiddle_starts_.try_emplace({radix, turns}, table_.size());
        const std::uint64_t row = tile_.items == 1 ? radix : turns;
        for (std::uint64_t i = 0; is_new && i < radix * turns; ++i)
            table_.add(root_of_unity(i / row * (i % row), radix * turns));
        return known->second;
    }

    void add_stage(std::size_t number, const FftStage& stage)
    {
        add_radix(stage.legs.base);
        std::string digits;
        for (const auto& [base, slot, line, place, turn] : stage.walk)
            digits += fmt::format("DIGIT({}, {}, {}, {}, {}) ", base, slot, line, place, turn);
        source_.append("fft_stage.cl", {{"STAGE", number},
                                        {"RADIX", stage.legs.base},
                                        {"BUTTERFLIES", stage.butterflies()},
                                        {"DIGITS", digits},
                                        {"SLOT_STEP", stage.legs.slot},
                                        {"PLACE_STEP", stage.legs.place},
                                        {"LOADS", stage.actions.loads},
                                        {"STORES", stage.actions.stores},
                                        {"IS_FIRST", stage.actions.is_first},
                                        {"IS_LAST", stage.actions.is_last},
                                        {"CONVOLVES", stage.actions.convolves},
                                        {"MERGES", stage.actions.merges},
                                        {"TURNS", stage.turns},
                                        {"TWIDDLES_AT", twiddles_at(stage.legs.base, stage.turns)}});
    }

    const FftPass& pass_;
    const FftTile& tile_;
    FftTwiddles twiddles_;
    ComplexTable& table_;
    FftSource source_;
    std::set<std::uint64_t> radices_{1, 2, 4};  ///< those whose DFT is defined
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> twiddle_starts_;
};

/// It too lacks the defines that follow from the type.
Program fft_weighing_program(const FftWeighing& weighing, std::uint64_t items)
{
    FftSource source;
    source.append("fft_weigh.cl");
    return std::move(source).program({{"LANES", 1},
                                      {"IN_LENGTH", weighing.in_length()},
                                      {"OUT_LENGTH", weighing.out_length()},
                                      {"INNER", weighing.axis.inner},
                                      {"ITEMS", items}});
}

Bytes complex_bytes(DataType type, std::complex<long double> value)
{
    ComplexTable table{type};
    table.add(value);
    return std::move(table.bytes);
}

class FftAssembler {
public:
    FftAssembler(const FftPlanner& planner, const FftConfig& config)
        : planner_(planner), device_(planner.device()), config_(config), type_(planner.problem().type())
    {
    }

    Plan assemble() &&
    {
        const FftProblem& problem = planner_.problem();
        plan_.add_argument({.name = "x", .type = type_, .shape = problem.shape});
        plan_.add_argument({.name = "y", .type = type_, .shape = problem.shape, .role = Role::output});
        add_factor("load_factor", fft_factor(problem, fft_load_factor));
        add_factor("store_factor", fft_factor(problem, fft_store_factor));
        unchanged_ = add_factor("unchanged", complex_bytes(type_, {1, 1}));
        conjugated_ = add_factor("conjugated", complex_bytes(type_, {1, -1}));
        for (const FftStep& step : fft_steps(problem, config_))
            std::visit([&](const auto& either) { add_step(either); }, step);
        plan_.launches.front().arguments[load_position] = fft_load_factor;
        plan_.launches.back().arguments[load_position + 1] = fft_store_factor;
        return std::move(plan_);
    }

private:
    static constexpr std::size_t load_position = 4;

    std::size_t add_factor(std::string name, Bytes value)
    {
        return plan_.add_argument(
            {.name = std::move(name), .kind = ArgumentKind::value, .type = type_, .value = std::move(value)});
    }

    std::size_t add_table(ComplexTable table)
    {
        // One element would be read as a fill.
        table.bytes.resize(std::max(table.bytes.size(), 2 * type_.size_bytes()));
        const auto known = std::ranges::find(plan_.arguments, table.bytes, &Argument::value);
        if (known != plan_.arguments.end())
            return known - plan_.arguments.begin();
        return plan_.add_argument({.name = fmt::format("table_{}", plan_.launches.size()),
                                   .type = type_,
                                   .shape = {table.size()},
                                   .role = Role::scratch,
                                   .value = std::move(table.bytes)});
    }

    /// Where a step writes. Since x may be y, only scratch memory is known to differ from either.
    std::size_t target_of(bool can_overwrite, std::uint64_t elements)
    {
        const bool is_in_scratch = std::ranges::count(scratch_, source_) > 0;
        if (!is_padded_ && (can_overwrite || is_in_scratch))
            return fft_y;
        if (can_overwrite)
            return source_;
        const std::size_t which = is_in_scratch && source_ == scratch_[0] ? 1 : 0;
        if (which == scratch_.size())
            scratch_.push_back(plan_.add_argument(
                {.name = fmt::format("work_{}", which), .type = type_, .shape = {0}, .role = Role::scratch}));
        std::uint64_t& size = plan_.arguments[scratch_[which]].shape[0];
        size = std::max(size, elements);
        return scratch_[which];
    }

    std::size_t add_program(Program program)
    {
        // The host's own memory may be aligned for the parts of a complex number only.
        const bool is_aligned = device_.type == "gpu" && !device_.shares_host_memory;
        program.defines.set("REAL", DataType{type_.scalar}.name());
        program.defines.set("ALIGNMENT", std::to_string(type_.size_bytes() / (is_aligned ? 1 : 2)));
        return plan_.add_program(std::move(program));
    }

    Launch& launch(Launch sized, std::size_t target, ComplexTable table, std::uint64_t count)
    {
        const std::size_t counted =
            plan_.add_argument(value_argument(fmt::format("count_{}", plan_.launches.size()), {Scalar::u32},
                                              static_cast<std::uint32_t>(count)));
        sized.arguments = {std::exchange(source_, target),
                           target,
                           add_table(std::move(table)),
                           counted,
                           unchanged_,
                           unchanged_};
        return plan_.launches.emplace_back(std::move(sized));
    }

    void add_step(const FftPass& pass)
    {
        const FftTile tile = fft_tile(pass, config_, type_.size_bytes(), device_);
        ComplexTable table{type_};
        if (pass.padded != pass.length())
            for (const Bytes& part : planner_.chirp_tables(pass.length(), pass.padded))
                table.add(part);
        Program program = FftPassWriter(pass, tile, config_.twiddles, table).write();
        // Warps are given registers four at a time.
        if (pass.padded != pass.length() && config_.registers > 0 &&
            config_.registers * round_up(tile.items, 128) <= 65536) {
            program.options += fmt::format(" -cl-nv-maxrregcount={}", config_.registers);
            program.defines.set("LIMITS_REGISTERS", "1");
        }
        launch({.program = add_program(std::move(program)),
                .kernel = "fft_pass",
                .global = {divide_up(pass.lines, tile.lines) * tile.items},
                .local = {tile.items}},
               target_of(pass.rest() == 1, pass.lines * pass.length()), std::move(table), pass.lines);
    }

    /// The way back from the convolution is a forward transform between two conjugations.
    void add_step(const FftWeighing& weighing)
    {
        using enum FftWeighing::Kind;
        const auto& [kind, axis, padded, lines] = weighing;
        const std::uint64_t count = weighing.out_length() * lines;
        const std::uint64_t items = std::min<std::uint64_t>(max_fft_items(device_), 256);
        const std::size_t program = add_program(fft_weighing_program(weighing, items));
        is_padded_ = kind != cut;
        Launch& added = launch(
            {.program = program, .kernel = "fft_weigh", .global = {round_up(count, items)}, .local = {items}},
            target_of(kind == convolve, count),
            {type_, planner_.chirp_tables(axis.length, padded)[kind == convolve ? 1 : 0]}, count);
        if (kind != pad)
            added.arguments[load_position + (kind == convolve ? 1 : 0)] = conjugated_;
    }

    const FftPlanner& planner_;
    const Device& device_;
    const FftConfig& config_;
    DataType type_;
    Plan plan_;
    std::size_t unchanged_ = 0, conjugated_ = 0;
    std::size_t source_ = fft_x;  ///< where the data is after the steps so far
    std::vector<std::size_t> scratch_;
    bool is_padded_ = false;  ///< so the data does not fit in y
};

}  // namespace

Bytes fft_factor(const FftProblem& problem, FftArgument which)
{
    const bool divides = problem.is_inverse && which == fft_store_factor;
    const long double scale = divides ? 1 / static_cast<long double>(problem.transform_size()) : 1;
    return complex_bytes(problem.type(), {scale, problem.is_inverse ? -scale : scale});
}

Plan FftPlanner::plan(const FftConfig& config) const
{
    return FftAssembler(*this, config).assemble();
}

const std::array<Bytes, 2>& FftPlanner::chirp_tables(std::uint64_t length, std::uint64_t padded) const
{
    const std::scoped_lock lock(mutex_);
    if (const auto known = chirps_.find(length); known != chirps_.end())
        return known->second;
    ComplexTable chirp{problem_.type()};
    for (std::uint64_t place = 0; place < padded; ++place)
        chirp.add(place < length ? chirp_at(place, length) : 0);
    return chirps_[length] = {std::move(chirp.bytes), chirp_spectrum(length, padded, chirp.type).bytes};
}

}  // namespace hone::detail
