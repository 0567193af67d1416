#include <bit>
#include <cmath>
#include <map>

#include "base/os/command.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "space/expr/expression.hpp"
#include "support/check.hpp"
#include "support/scratch_folder.hpp"

namespace hone::detail {
namespace {

/// Expands patterns by a grammar. Few rules add brackets, so precedence is tested as well.
class RandomText {
public:
    explicit RandomText(std::uint64_t seed) : random_(seed) {}

    std::string next()
    {
        return expand(random_.chance(0.7) ? "@N" : "@A", 1 + static_cast<int>(random_.below(4)));
    }

private:
    struct Rule {
        std::vector<std::string> leaves;
        std::vector<std::string> branches;
    };

    std::string expand(std::string_view pattern, int depth)
    {
        // @N a number, @I a small integer, @L a list, @T text, @A anything, @O an operator, @C a comparison,
        // @F a function of one number.
        static const std::map<char, Rule> rules{
            {'N',
             {split("0;1;2;3;10;64;x;x;y;y;True;False;0.0;0.1;2.5;.5;3.;1e3;1E-7;1e308;0x1F;0b101;0o17;1_000;"
                    "9007199254740993;9223372036854775807;4294967296;pi;inf",
                    ';'),
              split(
                  "@N @O @N;@N@O@N;@N @O @N @O @N;(@N @O @N);(@N @O @I);@I @O @I;-@N;+@N;~@I;(not @A);not @N;"
                  "@N @C @N;(@N @C @N @C @N);(@N and @N);@N or @N and @N;(@N if @A else @N);@N if @N else @N;"
                  "@F(@N);@F(@N);round(@N, @I);pow(@N, @I);fmod(@N, @N);atan2(@N, @N);log(@N, @N);gcd(@I, "
                  "@N);"
                  "min(@N, @N);max(@N, @N, @N);max(@L);len(@L);len(@T);sum(@L);@L[@I];(@N in @L);"
                  "(@N not in @L);(@T in @T);(@T @C @T);(@L @C @L);(@A == @A);any(@L);"
                  "all(@N for x in @L);sum(k - @N for x in @L for k in @L if @N);min([@N for y in @L])",
                  ';')}},
            {'I', {split("0;1;2;3;5;-1;-2;-7;x % 5;len(z)", ';'), {}}},
            {'L',
             {split("z;[];[1, 2.0, True];(4, -1);(x,);range(@I);range(@I, @I, @I)", ';'),
              split("[@N, @N];[@N, @N, @N,];(@L + @L);(@L * @I);list(@L);sorted(@L);@L[@I:];@L[:@I];"
                    "@L[@I:@I:@I];@L[::-1];[@N for x in @L];[x * k for x in @L if @N for k in range(@I)];"
                    "list(@N for y in @L)",
                    ';')}},
            {'T',
             {split("w;'';'a';\"ab\";'h\\'';'12'", ';'),
              split("(@T + @T);(@I * @T);@T[@I];@T[@I:@I];str(@N)", ';')}},
            {'A',
             {split("@N;@L;@T", ';'),
              split("@N;@L;@T;[@A, @A];(@A @O @A);(@A @C @A);(@A or @A);int(@T);-@A", ';')}},
            {'O', {split("+;-;*;/;//;%;+;-;*;/;//;%;**;&;|;^;<<;>>", ';'), {}}},
            {'C', {split("<;<=;>;>=;==;!=", ';'), {}}},
            {'F',
             {split(
                  "abs;int;float;bool;round;ceil;floor;trunc;sqrt;exp;log;log2;log10;sin;cos;tan;tanh;isnan",
                  ';'),
              {}}}};
        std::string text;
        for (std::size_t place = 0; place < pattern.size(); ++place) {
            if (pattern[place] != '@') {
                text += pattern[place];
                continue;
            }
            const Rule& rule = rules.at(pattern[++place]);
            const auto& choices =
                depth > 0 && !rule.branches.empty() && random_.chance(0.8) ? rule.branches : rule.leaves;
            text += expand(choices[random_.below(choices.size())], depth - 1);
        }
        return text;
    }

    Random random_;
};

std::string spelt(const Value& value)
{
    if (value.is_float())
        return std::isnan(value.as_float())
                   ? "nan"
                   : "f" + std::to_string(std::bit_cast<std::uint64_t>(value.as_float()));
    if (!value.is_list())
        return value.is_text() ? "'" + value.as_text() + "'" : literal_of(value);
    std::string text = "[";
    for (const Value& item : value.as_list())
        text += spelt(item) + ",";
    return text + "]";
}

/// In the oracle's words. Its names are either folded as constants or read as slots.
std::string our_outcome(const std::string& text, bool folds)
{
    static const Variables values{{"x", 7}, {"y", -2.5}, {"z", Value::List{3, 1, 2}}, {"w", "hé"}};
    Scope scope;
    for (const auto& [name, value] : values)
        folds ? scope.set_constant(name, value) : scope.set_slot(name);
    std::optional<Formula> formula;
    try {
        formula = Formula::parse(text);
        return spelt(formula->bind(scope).evaluate(values));
    } catch (const DivisionByZero&) {
        return "zero";
    } catch (const InputError&) {
        return formula ? "error" : "syntax";
    }
}

TEST_CASE("random expressions have Python's values, bit for bit")
{
    RandomText source(1);
    std::vector<std::string> texts(12'000);
    for (std::string& text : texts)
        text = source.next();
    const ScratchFolder folder;
    const CommandResult python = run_command({{"python3", source_path("test/space/expr/oracle.py"),
                                               folder.write("cases", join(texts, "\n") + "\n")}},
                                             300);
    REQUIRE_MESSAGE(python.exit.is_success(), python.err);
    const std::vector<std::string> expected = split(python.out, '\n');
    REQUIRE(expected.size() == texts.size() + 1);

    std::map<std::string, std::size_t> counts;
    for (std::size_t index = 0; index < texts.size(); ++index) {
        ++counts[expected[index]];
        if (expected[index] == "skip")
            continue;
        INFO(texts[index]);
        const std::string ours = our_outcome(texts[index], false);
        CHECK(our_outcome(texts[index], true) == ours);
        // Where an expression has two faults, either may be met first.
        if (ours + expected[index] == "zeroerror" || ours + expected[index] == "errorzero")
            ++counts["other fault"];
        else
            CHECK(ours == expected[index]);
    }
    CHECK(counts["zero"] > 100);
    CHECK(counts["other fault"] < 12);
    CHECK(counts["zero"] + counts["error"] + counts["syntax"] + counts["skip"] < texts.size() / 2);
}

TEST_CASE("damaged text gives a value or an InputError")
{
    RandomText source(2);
    Random random(2);
    std::size_t refused = 0;
    for (int round = 0; round < 10'000; ++round) {
        std::string text = source.next();
        const std::string other = source.next();
        const std::string piece = round % 2 == 0 ? other.substr(random.below(other.size()), 4)
                                                 : std::string(1, static_cast<char>(random.below(256)));
        text.replace(random.below(text.size()), random.below(3), piece);
        INFO(text);
        refused += our_outcome(text, round % 4 < 2) == "syntax" ? 1 : 0;
    }
    CHECK(refused > 3000);
    CHECK(refused < 9000);
}

}  // namespace
}  // namespace hone::detail
