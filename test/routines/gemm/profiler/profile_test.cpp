#include <algorithm>
#include <cmath>

#include "base/npy.hpp"
#include "base/os/system.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "routines/gemm/profiler/profiler.hpp"
#include "support/check.hpp"
#include "support/hone_cli.hpp"

namespace hone::detail {
namespace {

using Row = std::vector<std::string>;

struct Profiling {
    ScratchFolder folder;
    Named<std::string> environment{{"HONE_PROGRAM_CACHE", "off"}};

    /// An @ stands for the folder.
    [[nodiscard]] CommandResult run(const std::string& flags) const
    {
        Row arguments = split("profile gemm " + flags, ' ');
        for (std::string& argument : arguments)
            if (argument.starts_with('@'))
                argument = folder / argument.substr(1);
        Command command = hone_command(folder, arguments);
        for (const auto& [name, value] : environment)
            command.environment.set(name, value);
        return run_command(command, 300);
    }

    /// Runs one kernel briefly, into out.csv.
    void pass(const std::string& flags) const
    {
        const CommandResult result =
            run("--kernels sgemm_nn --iterations 2 --output @out.csv --workspace @saved " + flags);
        REQUIRE_MESSAGE(result.exit.is_success(), result.out, result.err);
    }

    /// One column of out.csv, with spaces between its cells.
    [[nodiscard]] std::string column(const std::string& name) const
    {
        const Row lines = split(trim(read_file(folder / "out.csv")), '\n'), header = split(lines[0], ',');
        Row cells;
        for (std::size_t i = 1; i < lines.size(); ++i)
            cells.push_back(split(lines[i], ',').at(std::ranges::find(header, name) - header.begin()));
        return join(cells, " ");
    }

    [[nodiscard]] std::vector<double> saved(const std::string& sizes, const std::string& name) const
    {
        const Array array =
            parse_npy(read_file(folder / ("saved/hone_sgemm_nn_" + sizes + "_1/" + name + ".npy")));
        return {array.as<float>().begin(), array.as<float>().end()};
    }
};

TEST_CASE_FIXTURE(Profiling, "a dry run lists the problems of ranges, lists and kernels")
{
    const auto listed = [&](const std::string& flags, const std::string& name) {
        CHECK(run("--dry-run --output @out.csv " + flags).exit.is_success());
        return column(name);
    };
    CHECK(listed("--kernels sgemm_nn --m=2:4", "M") == "2 3 4");
    CHECK(listed("--kernels sgemm_nn --n 8:24:8", "N") == "8 16 24");
    CHECK(listed("--kernels sgemm_nn --k 0:5:+2", "K") == "0 2 4");
    CHECK(listed("--kernels sgemm_nn --batch 3:24:*2,7", "batch_count") == "3 6 12 24 7");
    CHECK(listed("--kernels zgemm_t,hgemm_nt", "Kernel") == "hgemm_nt zgemm_tn zgemm_tt");
    CHECK(column("Layout_A") == "column row row");
    CHECK(column("Layout_B") == "row column row");
    CHECK(column("Disposition") == "not_run not_run not_run");
    CHECK(read_file(folder / "out.csv")
              .starts_with(
                  "Provider,Kernel,M,N,K,Layout_A,Layout_B,Beta,batch_count,Disposition,Runtime,GFLOPs,"));
    CHECK_CONTAINS(run("--dry-run --kernels igemm_tn --json").out, R"("Kernel": "igemm_tn")");
    CHECK(run("--dry-run --quiet").out == "");
}

TEST_CASE_FIXTURE(Profiling,
                  "a list of the campaign's sizes runs as the same memory, on the portable kernels too")
{
    std::ignore =
        folder.write("sizes.csv", "m,n,k,transpose_a,precision\n30,20,10,true,single\n3,2,1,false,double\n");
    REQUIRE(
        run("--sizes @sizes.csv --providers portable --iterations 1 --output @out.csv").exit.is_success());
    CHECK(column("Kernel") == "sgemm_nt dgemm_nn");
    CHECK(column("M") == "20 2");
    CHECK(column("Disposition") == "passed passed");
    CHECK_FALSE(contains(read_file(folder / "out.csv"), "method=vector"));

    CHECK_CONTAINS(run("--sizes @sizes.csv --kernels hgemm").err, "has these kernels");
    CHECK_CONTAINS(run("--sizes @sizes.csv --m 4").err, "--sizes takes the sizes");
    CHECK_CONTAINS(run("--sizes @sizes.csv --output @sizes.csv").err, "would write to the file of --sizes");
}

TEST_CASE_FIXTURE(Profiling, "bad flags are refused with their cause")
{
    folder.write("bad.csv", "Provider,Kernel,Disposition\nhone,sgemm_nn,passed\n");
    const std::vector<std::pair<std::string, std::string>> cases{
        {"--m 1:8:0", "never reaches"},
        {"--m 1:8:*1", "never reaches"},
        {"--k 0:8:*2", "never reaches"},
        {"--n 8:4", "ends before"},
        {"--m 0", "at least 1"},
        {"--m 1e3", "not a whole number"},
        {"--m 1:2000 --n 1:2000", "at most 1000000"},
        {"--kernels sgemm,xgemm", "no kernel matches 'xgemm'"},
        {"--providers cublass", "did you mean 'cublas'"},
        {"--providers cublas", "runs on NVIDIA's GPUs"},
        {"--dist normal", "must start with"},
        {"--dist_A uniform,mean:1", "not 'mean'"},
        {"--dist_C uniform,min:5", "greater than max"},
        {"--save-workspace yes", "never, incorrect or always"},
        {"--tags a --dry-run", "column:value"},
        {"--tags M:1 --dry-run", "already a column"},
        {"--append", "needs --output"},
        {"--perf-margin 0.9", "needs --threshold"},
        {"--threshold @bad.csv", "bad.csv:2: there is no column 'Runtime'"},
        {"--sleep-time -1", "negative"},
        {"--dry-run --append --output @bad.csv", "cannot append"},
        {"--db @none.db", "none.db"},
        {"--device nonesuch", "nonesuch"}};
    for (const auto& [flags, cause] : cases) {
        const CommandResult result = run(flags);
        CHECK(result.exit.code == 2);
        CHECK_CONTAINS(result.err, cause);
    }
}

TEST_CASE_FIXTURE(Profiling, "rows are checked, timed, tagged and appended")
{
    pass("--m 20,30 --n 10 --k 40 --batch 2 --beta 0.5 --tags run:a,host:x");
    pass("--m 7 --n 10 --k 40 --no-verify --append --tags run:b,host:x");
    CHECK(read_file(folder / "out.csv").starts_with("run,host,Provider,"));
    CHECK(column("run") == "a a b");
    CHECK(column("Beta") == "0.5 0.5 0");
    CHECK(column("Disposition") == "passed passed not_verified");
    CHECK(std::stod(column("GFLOPs")) * std::stod(column("Runtime")) * 1e6 ==
          doctest::Approx(2 * 2 * 20 * 10 * 40).epsilon(1e-4));
    CHECK(!exists(folder / "saved"));
}

TEST_CASE_FIXTURE(Profiling, "peak mode shows every problem and records the fastest")
{
    const CommandResult result =
        run("--kernels sgemm_nn --m 1,200,2 --n 200 --k 200 --peak --output @out.csv");
    for (const char* size : {" 1 x 200 x 200", " 2 x 200 x 200"})
        CHECK_CONTAINS(result.out, size);
    CHECK(column("M") == "200");
}

TEST_CASE_FIXTURE(Profiling, "the distributions, alpha and beta make the operands and the result")
{
    pass("--m 2 --n 3 --k 2 --alpha 2 --beta 3 --dist_A identity --dist_B linear --dist_C "
         "uniform,min:1,max:1 --save-workspace always");
    CHECK(saved("2x3x2", "b") == std::vector<double>{0, 2, 4, 1, 3, 5});
    CHECK(saved("2x3x2", "d") == std::vector<double>{3, 7, 11, 5, 9, 13});

    pass("--m 50 --n 50 --k 50 --dist gaussian,mean:10,stddev:2,scale:2 --dist_B "
         "uniform,min:-3,max:-1,scale:3 --save-workspace always");
    double sum = 0, squares = 0;
    for (const double value : saved("50x50x50", "a")) {
        REQUIRE(4 * value == std::floor(4 * value));
        sum += value;
        squares += (value - 9.875) * (value - 9.875);
    }
    CHECK(std::abs(sum / 2500 - 9.875) < 0.15);
    CHECK(std::abs(std::sqrt(squares / 2500) - 2) < 0.15);
    CHECK(std::ranges::min(saved("50x50x50", "b")) == -2.875);
    CHECK(std::ranges::max(saved("50x50x50", "b")) == -1);
    CHECK(column("Error") == "0");
}

TEST_CASE_FIXTURE(Profiling, "right results pass on tiny inputs and on constant ones")
{
    for (const std::string flags : {"--kernels dgemm_nn --k 64 --dist uniform,min:0,max:1e-12",
                                    "--kernels sgemm_nn --k 4096 --dist uniform,min:0.1,max:0.1"}) {
        CHECK(run("--m 128 --n 128 --iterations 1 --output @out.csv " + flags).exit.is_success());
        CHECK(column("Disposition") == "passed");
    }
}

TEST_CASE_FIXTURE(Profiling, "a tag that a spreadsheet would run stays text, and a negative number a number")
{
    CHECK(run("-q --kernels igemm_nn --beta 0.5 --tags a:=1+1,b:-2 --output @out.csv").exit.is_success());
    CHECK(column("a") == "'=1+1");
    CHECK(column("b") == "-2");
}

TEST_CASE_FIXTURE(Profiling, "integer kernels are not run with a fractional factor")
{
    CHECK(run("-q --kernels igemm_nn --beta 0.5 --output @out.csv").exit.is_success());
    CHECK(column("Disposition") == "not_run");
    CHECK_CONTAINS(column("Detail"), "only whole numbers");
}

TEST_CASE_FIXTURE(Profiling, "inputs follow the seed and not the order of the sweep")
{
    const auto input = [&](const std::string& flags) {
        pass("--n 4 --k 4 --save-workspace always " + flags);
        return saved("4x4x4", "a");
    };
    const auto first = input("--m 4,5 --seed 7");
    CHECK(input("--m 5,4 --seed 7") == first);
    CHECK(input("--m 4 --seed 8") != first);
}

TEST_CASE_FIXTURE(Profiling, "the profiler cools down after each problem")
{
    const Stopwatch clock;
    CHECK(run("--kernels sgemm_nn --m 2000000000,2000000001 --sleep-time 1 --output @out.csv").exit.code ==
          1);
    CHECK(clock.elapsed_ms() > 2000);
    CHECK(column("Disposition") == "failed failed");
}

TEST_CASE_FIXTURE(Profiling, "a planted wrong result is incorrect, is saved, and gives exit 1")
{
    // PoCL adds this to every build, so the kernel reads one operand transposed.
    environment.set("POCL_EXTRA_BUILD_FLAGS", "-DB_ALONG_K=1");
    const CommandResult result =
        run("--kernels sgemm_nn --m 2 --n 2 --k 2 --iterations 1 --dist_A linear --dist_B identity "
            "--save-workspace incorrect --workspace @saved --output @out.csv");
    CHECK(result.exit.code == 1);
    CHECK(column("Disposition") == "incorrect");
    CHECK(saved("2x2x2", "d") == std::vector<double>{0, 1, 2, 3});
    CHECK(read_file(folder / "saved/hone_sgemm_nn_2x2x2_1/mismatches.csv") ==
          "batch,row,column,part,result,reference,ulp\n0,1,0,real,2,1,8388608\n0,0,1,real,1,2,8388608\n");
}

TEST_CASE_FIXTURE(Profiling, "a threshold file's problems run again, against the margin")
{
    const auto against = [&](const std::string& runtime, const std::string& flags) {
        folder.write(
            "old.csv",
            "tag,Provider,Kernel,M,N,K,Layout_A,Layout_B,Beta,batch_count,Disposition,Runtime,GFLOPs\r\n"
            "\"a,b\",hone,sgemm_nn,9,8,7,column,column,2,3,passed," +
                runtime +
                ",1\r\n"
                "c,hone,sgemm_nn,5,5,5,column,column,0,1,failed,,\r\n");
        return run("--threshold @old.csv --iterations 2 --output @out.csv" + flags).exit.code;
    };
    CHECK(against("1e5", "") == 0);
    CHECK(column("M") + column("N") + column("K") + column("Beta") + column("batch_count") == "98723");
    CHECK(against("1e-6", "") == 1);
    CHECK(against("1e-6", " --perf-margin 1e-12") == 0);

    folder.write("sheet.csv", "provider;kernel;m;n;k;beta;batch_count;disposition;runtime\n;;;;;;;;\n"
                              "hone;dgemm_tn;6;5;4;0;1;passed;1\n");
    CHECK(run("--threshold @sheet.csv --dry-run --output @out.csv").exit.is_success());
    CHECK(column("Kernel") + column("M") == "dgemm_tn6");
}

TEST_CASE_FIXTURE(Profiling, "OpenBLAS agrees on every layout, and skips a type that it lacks" *
                                 doctest::skip(!SharedLibrary("libopenblas.so.0").is_loaded()))
{
    CHECK(run("--providers openblas,hone --kernels sgemm --m 9 --n 8 --k 7 --batch 2 --beta 1 --iterations 1 "
              "--output @out.csv")
              .exit.is_success());
    CHECK(column("Provider") == "openblas hone openblas hone openblas hone openblas hone");
    CHECK(column("Disposition") == "passed passed passed passed passed passed passed passed");
    CHECK(run("--providers openblas --kernels igemm_nn --output @out.csv").exit.is_success());
    CHECK(column("Disposition") == "not_run");
}

TEST_CASE_FIXTURE(Profiling, "CLBlast and Hone pass in every type that they have" *
                                 doctest::test_suite("long") *
                                 doctest::skip(!SharedLibrary("libclblast.so.1").is_loaded()))
{
    CHECK(run("--providers clblast --kernels sgemm_nt,zgemm_tn --m 9 --n 8 --k 7 --batch 1,2 --beta 1 "
              "--iterations 1 --output @out.csv")
              .exit.is_success());
    CHECK(column("Disposition") == "passed passed passed passed");
    CHECK(run("--kernels _nt --m 9 --n 8 --k 7 --beta 1 --iterations 1 --output @out.csv").exit.is_success());
    CHECK(column("Disposition") == "passed passed passed passed passed passed");
}

/// Gives zeros, but for the very last element, and counts its runs.
struct FakeProvider : Provider {
    [[nodiscard]] bool offers(GemmPrecision /*precision*/) const override { return true; }
    [[nodiscard]] Product load(const BlasProblem& /*problem*/,
                               const BlasOperands& /*operands*/) const override
    {
        return {.start = [this] { ++rounds.back(); },
                .finish = [this] { rounds.push_back(0); },
                .read = [this](Array& d) { d.set(d.scalar_count() - 1, last); }};
    }

    double last = 0;
    mutable std::vector<int> rounds{0};
};

TEST_CASE("the last matrix of a batch is checked too, and the timed runs are as many as asked")
{
    const auto provider = std::make_shared<FakeProvider>();
    std::vector<Disposition> seen;
    for (const double last : {0.0, 1e-30}) {
        provider->last = last;
        profile_problem({match_kernels("sgemm_nn")[0], 3, 3, 3, 5}, {{"fake", provider}},
                        {.max_alloc_size = 1 << 20}, {.iterations = 12, .a = {.first = 0, .second = 0}},
                        [&](const ProfileRow& row) { seen.push_back(row.disposition); });
    }
    CHECK(seen == std::vector{Disposition::passed, Disposition::incorrect});
    CHECK(std::vector(provider->rounds.end() - 6, provider->rounds.end()) == std::vector{3, 3, 2, 2, 2, 0});
}

}  // namespace
}  // namespace hone::detail
