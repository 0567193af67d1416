#include "routines/fft/program.hpp"

#include <array>
#include <bit>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/rounding.hpp"
#include "routines/fft/reference.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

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

}  // namespace

void ComplexTable::add(std::span<const std::byte> more)
{
    bytes.insert(bytes.end(), more.begin(), more.end());
}

void ComplexTable::add(std::complex<long double> value)
{
    const std::array wide{std::complex<double>(value)};
    const std::array narrow{std::complex<float>(value)};
    if (type.scalar == Scalar::f64)
        add(std::as_bytes(std::span(wide)));
    else
        add(std::as_bytes(std::span(narrow)));
}

Program fft_pass_program(const FftPass& pass, const FftTile& tile, FftTwiddles twiddles, ComplexTable& table)
{
    return FftPassWriter(pass, tile, twiddles, table).write();
}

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

}  // namespace hone::detail
