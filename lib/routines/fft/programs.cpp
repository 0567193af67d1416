#include "routines/fft/programs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include <fmt/format.h>

#include "base/rounding.hpp"
#include "routines/fft/reference.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

/// What kernels/fft/fft_tile.cl declares. Each pass of a shared program has its own.
constexpr std::array fft_tile_names{
    "Pass",           "Butterfly",   "LaneParts",      "take_digit", "index_of", "has_adjacent_lanes",
    "is_past_end",    "lane_offset", "prefetch_lines", "load",       "store",    "root_between_passes",
    "is_power_of_two"};

/// NVIDIA's compiler takes seconds for a work-item with 400 elements over all stages, and can take
/// more than a minute for one with 1,000.
bool is_short_unrolled(const FftPass& pass, const FftTile& tile)
{
    std::uint64_t elements = 0;
    for (const FftStage& stage : tile.stages)
        elements += divide_up(stage.butterflies(), tile.items) * stage.legs.base;
    return tile.items > 1 && tile.lines * pass.padded <= 64 * tile.items && elements <= 512;
}

/// Each is the product of a fine root and a coarse one, so that the table stays small.
void add_roots_between_passes(const FftPass& pass, ComplexTable& table, Named<Value>& macros)
{
    const std::uint64_t order = pass.length() * pass.rest();
    const std::uint64_t fine_count = std::uint64_t{1} << std::bit_width(order) / 2;
    macros.set("FINE_COUNT", fine_count);
    macros.set("FINE_AT", table.size());
    for (std::uint64_t power = 0; power < fine_count; ++power)
        table.add(root_of_unity(power, order));
    macros.set("COARSE_AT", table.size());
    for (std::uint64_t power = 0; power < order; power += fine_count)
        table.add(root_of_unity(power, order));
}

std::string digit_macros(const std::vector<FftDigit>& walk)
{
    std::string text;
    for (const auto& [base, slot, line, place, turn] : walk)
        text += fmt::format("DIGIT({}, {}, {}, {}, {}) ", base, slot, line, place, turn);
    return text;
}

/// Writes the stages of a pass and its kernel, once the pass's own macros are defined.
class FftPassWriter {
public:
    FftPassWriter(const FftPassKernel& kernel, ComplexTable& table, FftSource& source)
        : kernel_(kernel), table_(table), source_(source), x_name_(fmt::format("x{}", source.stages)),
          y_name_(fmt::format("y{}", source.stages))
    {
    }

    void write() &&
    {
        source_.append("fft_tile.cl");
        add_view(kernel_.x, x_name_, kernel_.pass.in_inner, "load");
        add_view(kernel_.y, y_name_, kernel_.pass.out_inner, "store");
        std::string calls;
        for (const FftStage& stage : kernel_.tile.stages) {
            if (stage.actions.stores && kernel_.y.form == FftForm::tangled)
                add_untangling(stage);
            else
                add_stage(stage);
            calls += fmt::format("stage_{}(&pass); ", source_.stages++);
        }
        source_.append(kernel_.takes_offsets ? "fft_offset_pass.cl" : "fft_pass.cl", {{"STAGES", calls}});
    }

private:
    /// The stages after it call the view's function in place of `access`.
    void add_view(const FftView& view, const std::string& name, std::uint64_t inner, const char* access)
    {
        if (view.is_plain())
            return;
        constexpr std::uint64_t root_count = 1 << 14;
        Named<Value> macros = view.macros(kernel_.pass.length(), inner);
        macros.set("VIEW", name);
        macros.set("ROOT_COUNT", root_count);
        macros.set("ROOTS_AT", table_.size());
        const std::uint64_t length = view.form == FftForm::tangled ? view.shape[view.real_axis] : 0;
        for (std::uint64_t power = 0; power < std::min(length, root_count); ++power)
            table_.add(root_of_unity(power, 2 * length));
        for (std::uint64_t power = 0; power < length; power += root_count)
            table_.add(root_of_unity(power, 2 * length));
        source_.append("fft_view.cl", macros);
        const Named<Value> replacement{{access, fmt::format("{}_{}", access, name)}};
        source_.undefine(replacement);
        source_.define(replacement);
    }

    void add_radix(std::uint64_t radix)
    {
        if (!source_.radices.insert(radix).second)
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
        if (turns == 1 || kernel_.twiddles == FftTwiddles::computed)
            return 0;
        const auto [known, is_new] = twiddle_starts_.try_emplace({radix, turns}, table_.size());
        const std::uint64_t row = kernel_.tile.items == 1 ? radix : turns;
        for (std::uint64_t i = 0; is_new && i < radix * turns; ++i)
            table_.add(root_of_unity(i / row * (i % row), radix * turns));
        return known->second;
    }

    void add_stage(const FftStage& stage)
    {
        add_radix(stage.legs.base);
        source_.append("fft_stage.cl", {{"STAGE", source_.stages},
                                        {"RADIX", stage.legs.base},
                                        {"BUTTERFLIES", stage.butterflies()},
                                        {"DIGITS", digit_macros(stage.walk)},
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

    /// In place of a stage that moves the tile to y. It walks the same lines, and half of the places.
    void add_untangling(const FftStage& mover)
    {
        const std::uint64_t length = kernel_.y.shape[kernel_.y.real_axis];
        FftStage pairs;
        std::vector<FftTerm> slots;
        for (const FftDigit& digit : mover.walk) {
            if (digit.line != 0) {
                pairs.walk.push_back(digit);
                continue;
            }
            if (slots.empty())
                pairs.walk.insert(pairs.walk.end(),
                                  {{.base = length / 2 + 1, .place = 1},
                                   {.base = kernel_.pass.length() / length, .place = length}});
            slots.push_back({digit.base, static_cast<std::int64_t>(digit.slot)});
        }
        source_.append("fft_untangle.cl", {{"STAGE", source_.stages},
                                           {"VIEW", y_name_},
                                           {"REAL_LENGTH", length},
                                           {"PAIRS", pairs.butterflies()},
                                           {"DIGITS", digit_macros(pairs.walk)},
                                           {"SLOT", digit_sum("place", "uint", slots)},
                                           {"MIRROR_PLACE", kernel_.y.mirror_place()}});
    }

    const FftPassKernel& kernel_;
    ComplexTable& table_;
    FftSource& source_;
    std::string x_name_, y_name_;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> twiddle_starts_;
};

}  // namespace

void ComplexTable::add(std::complex<long double> value)
{
    const std::array wide{std::complex<double>(value)};
    const std::array narrow{std::complex<float>(value)};
    if (type.scalar == Scalar::f64)
        add(std::as_bytes(std::span(wide)));
    else
        add(std::as_bytes(std::span(narrow)));
}

void FftSource::append(std::string_view file, const Named<Value>& macros)
{
    define(macros);
    text += fft_files().at(file);
    undefine(macros);
}

void FftSource::define(const Named<Value>& macros)
{
    for (const auto& [name, value] : macros)
        text += fmt::format("#define {} {}\n", name, define_text(value));
}

void FftSource::undefine(const Named<Value>& macros)
{
    for (const auto& macro : macros)
        text += fmt::format("#undef {}\n", macro.first);
}

FftPrograms::FftPrograms(DataType type, const Device& device, bool shares_programs)
    // The host's own memory may be aligned for the parts of a complex number only.
    : type_(type), is_aligned_(device.type == "gpu" && !device.shares_host_memory),
      shares_programs_(shares_programs)
{
}

Launch FftPrograms::add(const FftPassKernel& kernel, ComplexTable& table)
{
    const FftPass& pass = kernel.pass;
    const FftTile& tile = kernel.tile;
    Named<Value> macros{{"LENGTH", pass.length()},
                        {"PADDED", pass.padded},
                        {"IN_INNER", pass.in_inner},
                        {"OUT_INNER", pass.out_inner},
                        {"REST", pass.rest()},
                        {"LINES", tile.lines},
                        {"ITEMS", tile.items},
                        {"SLOTS", tile.slots},
                        {"IS_RAGGED", pass.lines % tile.lines != 0},
                        {"UNROLLS", kernel.may_unroll && is_short_unrolled(pass, tile)},
                        {"TWIDDLES", static_cast<int>(kernel.twiddles)}};
    if (pass.rest() > 1)
        add_roots_between_passes(pass, table, macros);
    if (kernel.max_registers > 0)
        macros.set("LIMITS_REGISTERS", 1);
    Launch launch = open_kernel("fft_pass", tile.lanes, std::move(macros));
    FftSource& source = sources_[launch.program];
    source.max_registers = std::max(source.max_registers, kernel.max_registers);
    FftPassWriter(kernel, table, source).write();
    close_kernel(launch);
    return launch;
}

Launch FftPrograms::add(const FftWeighing& weighing, std::uint64_t items)
{
    Launch launch = open_kernel("fft_weigh", 1,
                                {{"IN_LENGTH", weighing.in_length()},
                                 {"OUT_LENGTH", weighing.out_length()},
                                 {"INNER", weighing.axis.inner},
                                 {"ITEMS", items}});
    sources_[launch.program].append("fft_weigh.cl");
    close_kernel(launch);
    return launch;
}

Launch FftPrograms::open_kernel(const std::string& name, std::uint64_t lanes, Named<Value> macros)
{
    auto source = shares_programs_ ? std::ranges::find(sources_, lanes, &FftSource::lanes) : sources_.end();
    if (source == sources_.end())
        source = sources_.insert(source, {lanes, std::string(fft_files().at("fft.cl")), {{"LANES", lanes}}});
    Launch launch{.program = static_cast<std::size_t>(source - sources_.begin()), .kernel = name};
    if (!shares_programs_) {
        for (const auto& [macro, value] : macros)
            source->defines.set(macro, value);
        return launch;
    }
    const std::string suffix = fmt::format("_{}", kernels_++);
    for (const char* declared : fft_tile_names)
        macros.set(declared, declared + suffix);
    macros.set(name, launch.kernel += suffix);
    source->define(open_macros_ = std::move(macros));
    return launch;
}

void FftPrograms::close_kernel(const Launch& launch)
{
    sources_[launch.program].undefine(open_macros_);
}

void FftPrograms::finish(Plan& plan) &&
{
    std::vector<std::size_t> numbers;
    for (FftSource& source : sources_) {
        // Some drivers print the count of warnings, such as for a constant condition, on the user's terminal.
        Program program{.source = std::make_shared<const std::string>(std::move(source.text)),
                        .options = "-w"};
        if (source.max_registers > 0)
            program.options += fmt::format(" -cl-nv-maxrregcount={}", source.max_registers);
        for (const auto& [name, value] : source.defines)
            program.defines.set(name, define_text(value));
        program.defines.set("REAL", DataType{type_.scalar}.name());
        program.defines.set("ALIGNMENT", std::to_string(type_.size_bytes() / (is_aligned_ ? 1 : 2)));
        numbers.push_back(plan.add_program(std::move(program)));
    }
    for (Launch& launch : plan.launches)
        launch.program = numbers[launch.program];
}

}  // namespace hone::detail
