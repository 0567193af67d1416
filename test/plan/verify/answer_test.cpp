#include <algorithm>
#include <cmath>

#include "base/random.hpp"
#include "plan/verify/answer.hpp"
#include "plan/verify/poison.hpp"
#include "support/arrays.hpp"
#include "support/check.hpp"

namespace hone::detail {
namespace {

Argument output_of(DataType type, std::uint64_t count)
{
    return {.name = "y", .type = type, .shape = {count}, .role = Role::output};
}

std::string mismatch_of(const Answer& answer, const Array& found, const Bytes& before = {})
{
    return answer.compare(found.bytes, before, false).mismatch;
}

/// Floats, as the doubles that they are.
std::vector<double> random_floats(std::size_t count, Random& random)
{
    std::vector<double> values(count);
    std::ranges::generate(values, [&] { return static_cast<float>(random.uniform(1, 2)); });
    return values;
}

TEST_CASE("an unordered answer may be shuffled, but no value may stand in for another, however close")
{
    Random random(1);
    std::vector<double> values = random_floats(50'000, random);
    const Answer answer(output_of({Scalar::f32}, values.size()), array_with(Scalar::f64, values), {},
                        {.is_unordered = true}, std::nullopt);
    random.shuffle(values);
    CHECK(mismatch_of(answer, array_with(Scalar::f32, values)) == "");

    std::vector<double> rounded = values;
    for (double& value : rounded)
        value *= 1 + random.uniform(-1e-6, 1e-6);
    CHECK(mismatch_of(answer, array_with(Scalar::f32, rounded)) == "");

    // The next value, twice: sorted, each place is still within the tolerance.
    std::ranges::sort(values);
    values[700] = values[702];
    CHECK_CONTAINS(mismatch_of(answer, array_with(Scalar::f32, values)), "once too often");
    values[700] = 0;
    CHECK_CONTAINS(mismatch_of(answer, array_with(Scalar::f32, values)), "sorted");
}

TEST_CASE("unordered vectors stay whole, even where rounding changes their order")
{
    Random random(2);
    std::vector<double> wanted, found;
    for (int row = 0; row < 300; ++row) {
        wanted.insert(wanted.end(), {1.0 + row % 3, 1.0 + row});
        found.insert(found.begin(), {(1.0 + row % 3) * (1 + random.uniform(-1e-6, 1e-6)), 1.0 + row});
    }
    const Answer answer(output_of({Scalar::f32, 2}, 300), array_with(Scalar::f64, wanted), {},
                        {.is_unordered = true}, std::nullopt);
    CHECK(mismatch_of(answer, array_with(Scalar::f32, found)) == "");
    std::swap(found[1], found[3]);
    CHECK(mismatch_of(answer, array_with(Scalar::f32, found)) != "");
}

TEST_CASE("past its first elements an answer may hold anything")
{
    const auto answer = [](std::uint64_t count) {
        return Answer(output_of({Scalar::i32}, 4), array_with(Scalar::i32, {5, 6, 0, 0}), {}, {}, count);
    };
    CHECK(mismatch_of(answer(2), array_with(Scalar::i32, {5, 6, 7, 8})) == "");
    CHECK_CONTAINS(mismatch_of(answer(2), array_with(Scalar::i32, {5, 7, 0, 0})),
                   "index 1: got 7, expected 6");
    CHECK_FALSE(answer(2).find_doubt());
    CHECK_CONTAINS(answer(0).find_doubt().value_or(""), "none of it is compared");
}

TEST_CASE("a mask's outside is not compared, and must keep what it held")
{
    const Bytes before = array_with(Scalar::f32, {9}).bytes,
                mask = array_with(Scalar::u8, {0, 1, 1, 0}).bytes;
    const auto judged = [&](bool keeps_rest, const std::vector<double>& found) {
        const Answer answer(output_of({Scalar::f32}, 4), array_with(Scalar::f64, {std::nan(""), 1, 2, 3}), {},
                            {.mask = mask, .keeps_rest = keeps_rest}, std::nullopt);
        return mismatch_of(answer, array_with(Scalar::f32, found), before);
    };
    CHECK(judged(true, {9, 1, 2, 9}) == "");
    CHECK_CONTAINS(judged(true, {9, 1, 9, 9}), "index 2: got 9, expected 2");
    CHECK_CONTAINS(judged(true, {9, 1, 2, 3}), "index 3 was written");
    CHECK(judged(false, {0, 1, 2, 3}) == "");
}

TEST_CASE("structs are compared field by field, each in its own type, and never in their padding")
{
    Argument output{
        .name = "y", .type = {Scalar::u8}, .shape = {2, 16}, .role = Role::output, .is_struct = true};
    output.fields = {{"id", 0, {Scalar::i8}}, {"mass", 8, {Scalar::f64}}};
    const auto structs = [&](const std::vector<double>& ids, const std::vector<double>& masses, int padding) {
        Array array{output.type, output.shape, Bytes(32, std::byte(padding))};
        set_field(array, output.fields[0], array_with(Scalar::i8, ids));
        set_field(array, output.fields[1], array_with(Scalar::f64, masses));
        return array;
    };
    const Answer answer(output, structs({100, 101}, {1, 2}, 0), {.rtol = 0.1}, {}, std::nullopt);
    CHECK(mismatch_of(answer, structs({100, 101}, {1.05, 2}, 0xff)) == "");
    CHECK_CONTAINS(mismatch_of(answer, structs({100, 101}, {1, 3}, 0)), "in the field 'mass', 1 of 2");
    CHECK_CONTAINS(mismatch_of(answer, structs({100, 102}, {1, 2}, 0)), "in the field 'id'");
    const Bytes poison = poison_pattern(output, Poison::nan);
    CHECK_CONTAINS(answer.compare(repeated(poison, 32), poison, true).mismatch, "never written");
}

}  // namespace
}  // namespace hone::detail
