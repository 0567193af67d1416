#include "campaign/size_list.hpp"

#include "base/text.hpp"
#include "campaign/fixture.hpp"
#include "campaign/variables.hpp"

namespace hone::detail {
namespace {

/// The sizes that would be tuned, or the error.
std::string sizes_in(const std::string& content, const Variables& set = {})
{
    const CampaignFolder folder;
    const std::string text =
        sample_with("  n: 100", "  n: 100\n  kind: plain\n  twice: 2 * n\nsweep: {w: [1, 2]}");
    const CampaignFile campaign = folder.parse(text, {.variables = set});
    try {
        const auto sizes =
            campaign.variables().combinations_at(read_size_list(folder.write("sizes", content), campaign));
        return join(vector_of(sizes,
                              [](const Variables& size) {
                                  return size.at("n").to_string() + " " + size.at("kind").to_string() + " " +
                                         size.at("w").to_string();
                              }),
                    "; ");
    } catch (const InputError& error) {
        return error.what();
    }
}

TEST_CASE("a CSV gives its sizes, the costliest first, however it was saved")
{
    const std::string wanted = "2048 a,b 1; 10 plain 2";
    for (const char* content : {"n,kind,w\n10,plain,2\n2048,\"a,b\",1\n10,plain,2\n",
                                "\xef\xbb\xbfn;kind;w;;\r\n10;plain;2;;\r\n;;;;\r\n2048;a,b;1;;",
                                "sep=,\n# sizes\n\"w\", \"n\" , kind\n\n2, 10.0, plain\n1, 2**11, \"a,b\"\n",
                                "n\tkind\tw\r10\tplain\t2\r2048\ta,b\t1\r"})
        CHECK(sizes_in(content) == wanted);
    CHECK(sizes_in("N,w,Calls\n10,1,1000\n2048,1,1\n") == "10 plain 1; 2048 plain 1");
    for (const std::string number : {"7", "77", "777", "7777", "77777777"})
        CHECK(sizes_in("n,w\n" + number + ",1") == number + " plain 1");
    CHECK(sizes_in("n\n5\n") == "5 plain 1; 5 plain 2");
    CHECK(sizes_in("n,w\n5,1\n6,2\n", {{"w", 2}}) == "6 plain 2");
    CHECK(sizes_in("n,w\n5,1\n", {{"w", 3}}) == "5 plain 3");
}

TEST_CASE("a mistake in a list of sizes is named, with its line")
{
    const std::vector<std::pair<const char*, const char*>> cases{
        {"", "lists no size"},
        {"n,w\n", "lists no size"},
        {"100,1\n", "the first line names a variable for each column, and there is no '100'"},
        {"n,knd\n1,a\n", "did you mean 'kind'"},
        {"n,n\n1,2\n", "two columns"},
        {"n,w\n1,1\n2\n", "sizes:3:1: this line has no value for 'w'"},
        {"n\n1,024\n", "has 2 values"},
        {"n\n\"1,024\"\n", "between thousands"},
        {"n;w\n1.024;1\n", "between thousands"},
        {"n\n1.05E+06\n", "lost digits"},
        {"n\nmany\n", "'many' is not a number"},
        {"n,w\n#REF!,1\n2,1\n", "'#REF!' is not a number"},
        {"n\n2\n#N/A\n", "'#N/A' is not a number"},
        {"n,kind\n1,\"open\n", "not closed"},
        {"n,twice\n1,3\n", "'twice' follows other variables"},
        {R"({"hone_record":1,"campaign":"other","variables":{},"calls":1})", "no size of 'c', only of other"},
        {R"({"hone_record":2})", "upgrade Hone"},
        {R"({"hone_record":8e123})", "upgrade Hone"},
        {R"({"format":"hone-winners"})", "not a line that $HONE_RECORD wrote"}};
    for (const auto& [content, message] : cases)
        CHECK_CONTAINS(sizes_in(content), message);
}

TEST_CASE("a record's calls add up, and a line that a killed program cut short costs only itself")
{
    const auto line = [](const char* campaign, int n, int calls) {
        return record_line(campaign, {{"w", 1}, {"n", n}, {"twice", 2 * n}}, "G1", calls);
    };
    const std::string cut = line("c", 9, 1).substr(0, 40);
    CHECK(sizes_in(line("c", 50, 1) + line("c", 10, 4) + line("other", 7, 99) + cut + line("c", 10, 4) +
                   cut) == "10 plain 1; 50 plain 1");
}

}  // namespace
}  // namespace hone::detail
