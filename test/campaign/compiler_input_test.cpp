#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "campaign/fixture.hpp"
#include "campaign/preprocessed.hpp"
#include "results/store/encoding.hpp"
#include "results/store/store.hpp"

namespace hone::detail {
namespace {

std::string sample_with_keys(const std::string& keys, const std::string& parameters = "")
{
    return edited(sample_with("name: k", "name: k\n    " + keys), "  tile:", "  " + parameters + "\n  tile:");
}

class VariableSetting {
public:
    VariableSetting(const char* name, const std::string& value) : name_(name)
    {
        if (const char* old = std::getenv(name))
            old_ = old;
        setenv(name, value.c_str(), 1);
    }
    ~VariableSetting() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

private:
    const char* name_;
    std::optional<std::string> old_;
};

struct EditedFolder : CampaignFolder {
    /// The parts of the identity that change when a file is written.
    std::string changed_by(const std::string& campaign, std::string_view file, std::string_view content) const
    {
        const auto before = bind(campaign)->info().identity;
        write(file, content);
        return join(changed_parts(before, bind(campaign)->info().identity), ",");
    }
};

TEST_CASE_FIXTURE(EditedFolder, "a file that macros name is built in, and a change to it is noticed")
{
    const std::string quoting = "#define STR(x) #x\n#define XSTR(x) STR(x)\n#define CAT(a, b) a##b\n"
                                "#define XCAT(a, b) CAT(a, b)\n";
    const std::vector<std::pair<std::string, std::string>> ways{
        {"#ifdef H\n#include H\n#endif", R"(defines: {H: "'\"h1.h\"'"})"},
        {"#include H", R"(defines: {H: "'h' + str(tile) + '.h'"})"},
        {"#include H", "options: -DH=<h{tile}.h>"},
        {"#include H", R"(options: -D H=\"h1.h\")"},
        {"#define G \"h1.h\"\n#define H G\n#include H", ""},
        {"#if tile == 2\n#define H \"h2.h\"\n#else\n#define H \"h1.h\"\n#endif\n#include H", ""},
        {"#define H \"h2.h\"\n#undef H\n#define H \"h1.h\"\n#include H", ""},
        {"#ifndef H\n#define H \"h2.h\"\n#endif\n#include H", R"(defines: {H: "'h1.h'"})"},
        {quoting + "#include XSTR(XCAT(h, tile).h)", ""},
        {"#if __has_include(\"h1.h\") && !__has_include(\"none.h\")\n#include \"h1.h\"\n#endif", ""},
        {"#import \"h1.h\"\n#import \"h1.h\"", ""},
        {"%:include \"h1.h\"", ""}};
    write("h2.h", "two");
    for (const auto& way : ways) {
        CAPTURE(way.first);
        write("h1.h", "one");
        write("k.cl", "k\n" + way.first + "\n__LINE__");
        const std::string campaign = sample_with_keys(way.second);
        CHECK(preprocessed(plan(campaign).programs[0]) ==
              "kone" + std::to_string(3 + std::ranges::count(way.first, '\n')));
        CHECK(changed_by(campaign, "h1.h", "changed") == "source");
    }
    write("k.cl", quoting + "k\n#include XSTR(XCAT(h, tile).h)");
    CHECK(preprocessed(plan(sample_campaign, {{"block", 8}, {"tile", 2}}).programs[0]) == "ktwo");
    write("k.cl", "k\n#define H \"none.h\"\n#include H");
    CHECK_CONTAINS(parse_error(sample_campaign), "k.cl:3:1: cannot find \"none.h\"");
    write("k.cl", "k\n#define A(x) A(x) x x x x\n#include A(A(A(A(A(A(A(A(A(A(A(A(1))))))))))))");
    CHECK_CONTAINS(parse_error(sample_campaign), "k.cl:3:1: the macros in this file's name expand too far");
}

TEST_CASE_FIXTURE(EditedFolder, "a file that appears is noticed by __has_include")
{
    write("k.cl", "k\n#if __has_include(<fast.h>)\nfast\n#endif");
    CHECK(changed_by(sample_campaign, "fast.h", "") == "source");
    write("k.cl", "k\n#if __has_include(H)\nfast\n#endif");
    CHECK(changed_by(sample_with_keys("", "H: [fast.h, slow.h]"), "slow.h", "") == "source");
}

TEST_CASE_FIXTURE(EditedFolder, "results outlive a change to the list of files to include, but not to a file")
{
    write("k.cl", "k\n#include M\n");
    for (const std::string name : {"a", "b", "c"}) {
        write(name + ".h", "#pragma once\n#include \"shared.h\"\n" + name);
        write("shared.h", "#pragma once\n");
    }
    const auto info = [&](const std::string& files) {
        return bind(sample_with_keys("", "M: " + files))->info();
    };
    Store store(":memory:", Store::Access::write);
    const auto problem_of = [&](const ProblemInfo& problem) {
        return store.begin_run(problem, {}, "any", 1).problem;
    };
    // The first release stored no digests of single files.
    ProblemInfo released = info("[a.h, b.h]");
    released.identity = {};
    for (const auto& [part, text] : info("[a.h, b.h]").identity)
        if (!contains(part, "/"))
            released.identity.set(part, text);
    const ProblemId first = problem_of(released);
    for (const char* files : {"[a.h, b.h]", "[b.h, a.h]", "[a.h]", "[c.h, a.h]"})
        CHECK(problem_of(info(files)) == first);

    write("b.h", "edited while it was not listed");
    CHECK(store.find(info("[a.h, c.h]")) == first);
    CHECK_FALSE(store.find(info("[a.h, b.h]")));
    write("shared.h", "edited");
    CHECK_FALSE(store.find(info("[a.h]")));

    write("a.h", "one");
    write("b.h", "two");
    const auto unswapped = info("[a.h, b.h]").identity;
    write("a.h", "two");
    write("b.h", "one");
    CHECK(changed_parts(unswapped, info("[b.h, a.h]").identity) == std::vector<std::string>{"source"});
}

TEST_CASE("whatever reaches a host reference's compiler is part of the identity")
{
    // The folder's name has no blank, since a host's options are split at those.
    const TemporaryFolder outside("hone-outside");
    const std::string there = outside.path();
    const EditedFolder folder;
    folder.write("ref.c", "#include <math.h>\n#include <two.h>\nvoid ref(float* y, float* x, int n) {}");
    const auto with_options = [](const std::string& options) {
        return sample_verified_by("  host: {source: ref.c, options: '" + options + "'}\n");
    };
    const auto notices = [&](const std::string& options, const std::string& file) {
        write_file(outside.path() / file, "#define TWO 2\n");
        return folder.changed_by(with_options(options), there + "/" + file, "#define TWO 3\n") ==
               "verification";
    };
    for (const char* option : {"-I", "-isystem ", "-idirafter"})
        CHECK(notices(option + there, "two.h"));
    CHECK(notices("-imacros " + there + "/first.h", "first.h"));
    CHECK(notices(there + "/helper.c", "helper.c"));
    CHECK(notices("-L" + there + " -lmine", "libmine.a"));
    CHECK_FALSE(notices("-isystem " + there, "unread.h"));
    for (const char* variable : {"CPATH", "C_INCLUDE_PATH"}) {
        const VariableSetting setting(variable, there);
        CHECK(notices("", "two.h"));
    }
    const auto identity_with = [&](const std::string& compiler) {
        const VariableSetting setting("CC", compiler);
        return folder.bind(with_options(""))->info().identity;
    };
    CHECK(identity_with("") == identity_with("cc"));
    CHECK(identity_with("cc -DTWO=3") != identity_with("cc -DTWO=2"));
}

TEST_CASE_FIXTURE(CampaignFolder, "a source in C++ raw strings is read without their marks")
{
    write("k.cl", "// A licence.\n/* R\"( */\nR\"(\nk __LINE__\n)\"\n// Too long for one.\n"
                  "R\"cl(\n__LINE__ f(\")\")\n)cl\"; // End\n");
    CHECK(preprocessed(plan(sample_campaign).programs[0]) == "k48f(\")\")");
    write("k.cl", "\nR\"(\nk\n");
    CHECK_CONTAINS(parse_error(sample_campaign), "k.cl:2:1: this C++ raw string is not closed");
}

TEST_CASE_FIXTURE(CampaignFolder, "a parameter that can have no effect is named, and no other")
{
    const auto notices = [&](const std::string& source, const std::string& keys,
                             const std::string& count = "{type: int, value: n}") {
        write("k.cl", source + "\nkernel void k() { tile; }\n");
        const std::string campaign = edited(sample_with_keys(keys, "UNROL: [1, 2]"),
                                            "arguments:", "derived: {d: 2 * UNROL}\narguments:");
        return join(bind(edited(campaign, "{type: int, value: n}", count))->notices(), "\n");
    };
    CHECK(notices("#ifndef UNROLL\n#define UNROLL 4\n#endif\nint a = UNROLL; // UNROL", "") ==
          "the parameter 'UNROL' has no effect on what is built or launched: no kernel's source, options, "
          "sizes or arguments use it; did you mean 'UNROLL'?");
    CHECK_CONTAINS(notices("#ifndef UNROL\n#define UNROL 4\n#endif", ""), "'UNROL' has no effect");
    CHECK_CONTAINS(notices("", "defines: {UNSEEN: d}"), "'UNROL' has no effect");
    CHECK_CONTAINS(notices("#define UNROL 4\nUNROL", ""), "the source sets that macro itself");
    CHECK_CONTAINS(notices("UNROL", "defines: {UNROL: 4}"), "'defines' gives that macro another value");

    for (const char* source :
         {"#ifndef UNROL\n#define UNROL 4\n#endif\nUNROL", "#if UNROL > 1\n#endif", "#pragma unroll UNROL",
          "#define GET(x) UN##x\nGET(ROL)", "#if tile == 1\n#undef UNROL\n#define UNROL 1\n#endif\nUNROL",
          "int a = UNROL;\n#undef UNROL"})
        CHECK(notices(source, "") == "");
    for (const char* keys : {"defines: {A: d}", R"(defines: {A: "'UN' + 'ROL'"})", "options: -DA=UNROL",
                             "options: -DB={d}", "when: d > 0", "when: n < 1000 or UNROL == 1"})
        CHECK(notices("A", keys) == "");
    for (const char* count : {"{type: int, value: d}", "{type: int, shape: [UNROL], space: local}",
                              "{type: int, shape: [4], role: scratch, fill: UNROL}"})
        CHECK(notices("", "", count) == "");
}

}  // namespace
}  // namespace hone::detail
