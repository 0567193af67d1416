#include "base/npy.hpp"

#include "support/check.hpp"
#include "support/mutate.hpp"

namespace hone::detail {
namespace {

using namespace std::string_literals;

std::string npy_file(const std::string& descr, const std::string& shape, const std::string& data,
                     bool is_fortran = false, char version = 1)
{
    const std::string header = "{'descr': " + descr +
                               ", 'fortran_order': " + (is_fortran ? "True" : "False") +
                               ", 'shape': " + shape + ", }\n";
    return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
           std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

std::vector<double> npy_numbers(const std::string& file)
{
    const Array array = parse_npy(file);
    std::vector<double> numbers(array.scalar_count());
    for (std::size_t i = 0; i < array.scalar_count(); ++i)
        numbers[i] = array.get(i);
    return numbers;
}

TEST_CASE("every .npy version and byte order gives the same numbers")
{
    for (const char version : {'\1', '\2', '\3'}) {
        const std::vector<double> wanted{258, -2};
        CHECK(npy_numbers(npy_file("'<i2'", "(2,)", "\x02\x01\xfe\xff", false, version)) == wanted);
        CHECK(npy_numbers(npy_file("'>i2'", "(2L,)", "\x01\x02\xff\xfe", false, version)) == wanted);
    }
    CHECK(npy_numbers(npy_file("'<f2'", "()", "\x00\x3e"s)) == std::vector{1.5});
    CHECK(npy_numbers(npy_file("'|b1'", "(2,)", "\1\0"s)) == std::vector{1.0, 0.0});
    CHECK(npy_numbers(npy_file("'<f8'", "(3, 0)", "", true)).empty());
}

TEST_CASE("each half of a big-endian complex number is swapped on its own")
{
    const std::string file = npy_file("'>c8'", "(1,)", "\x3f\x80\0\0\xc0\0\0\0"s);
    CHECK(parse_npy(file).type == DataType{Scalar::f32, 2});
    CHECK(npy_numbers(file) == std::vector{1.0, -2.0});
}

TEST_CASE("Fortran order becomes C order")
{
    std::string data;
    for (int k = 0; k < 4; ++k)
        for (int j = 0; j < 3; ++j)
            for (int i = 0; i < 2; ++i)
                data += static_cast<char>(i * 12 + j * 4 + k);
    const std::vector<double> numbers = npy_numbers(npy_file("'|u1'", "(2, 3, 4)", data, true));
    REQUIRE(numbers.size() == 24);
    for (std::size_t i = 0; i < numbers.size(); ++i)
        CHECK(numbers[i] == static_cast<double>(i));
}

TEST_CASE("a written .npy file is laid out as NumPy's format prescribes")
{
    Array array = Array::zeros({Scalar::u8, 3}, {2});
    for (std::size_t i = 0; i < 8; ++i)
        array.set(i, static_cast<double>('a' + i));
    const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3), }";
    CHECK(format_npy(array) ==
          "\x93NUMPY\1\0\x76\0"s + header + std::string(117 - header.size(), ' ') + "\nabcefg");
}

TEST_CASE("a .npy file that cannot be used is refused with the cause")
{
    const auto error = [](const std::string& file) { return error_of([&] { (void)parse_npy(file); }); };
    CHECK_CONTAINS(error(""), "empty");
    CHECK_CONTAINS(error("1.0, 2.0\n"), "not a .npy file");
    CHECK_CONTAINS(error("PK\3\4"), ".npz");
    CHECK_CONTAINS(error(npy_file("'<f4'", "(1,)", "abcd", false, 4)), "version 4");
    CHECK_CONTAINS(error(npy_file("'<f4'", "(2,)", "abcd")), "cut short");
    CHECK_CONTAINS(error(npy_file("'<f4'", "(1,)", "abcdefgh")), "more than one array");
    CHECK_CONTAINS(error(npy_file("'|O'", "(1,)", "")), "Python objects");
    CHECK_CONTAINS(error(npy_file("'<U3'", "(1,)", "")), "text");
    CHECK_CONTAINS(error(npy_file("'<f16'", "(1,)", "")), "wider than a double");
    CHECK_CONTAINS(error(npy_file("[('x', '<f4')]", "(1,)", "")), "named fields");
    for (const char* shape : {"(-1,)", "(1x,)", "((1,),)", "1", "(1,", "(1,), 'shape': (1,)", "(1,), 'x': 1"})
        CHECK_CONTAINS(error(npy_file("'<f4'", shape, "abcd")), "damaged");
    CHECK_CONTAINS(error(npy_file("'<f4'", "(4294967296, 4294967296)", "")), "more elements");
}

TEST_CASE("random arrays survive .npy, and damaged files only ever give an InputError")
{
    Random random(7);
    int refused = 0;
    for (int round = 0; round < 2000; ++round) {
        const auto scalar = static_cast<Scalar>(random.below(11));
        Shape shape(random.below(4));
        for (std::uint64_t& side : shape)
            side = random.below(5);
        Array array = Array::zeros({scalar, scalar >= Scalar::f32 && random.chance(0.5) ? 2 : 1}, shape);
        for (std::byte& byte : array.bytes)
            byte = static_cast<std::byte>(random.below(256));

        const std::string file = format_npy(array);
        const Array back = parse_npy(file);
        REQUIRE((back.type == array.type && back.shape == array.shape && back.bytes == array.bytes));
        REQUIRE(error_of([&] { (void)parse_npy(file.substr(0, random.below(file.size()))); }) != "no error");

        const std::string damaged = mutated(file, random, {"True", "(", ",", "'", ">", "99999999999", "c16"});
        refused += error_of([&] { (void)parse_npy(damaged); }) != "no error" ? 1 : 0;
    }
    CHECK(refused > 1000);
}

}  // namespace
}  // namespace hone::detail
