#include "devices/posing.hpp"
#include "hone/tune.hpp"
#include "routines/registry.hpp"

namespace hone::detail {
namespace {

std::string chosen_among(std::vector<Device> devices, const std::string& selector)
{
    for (std::size_t i = 0; i < devices.size(); ++i)
        devices[i].index = static_cast<int>(i);
    std::string indices;
    for (const Device& device : select_devices(devices, selector))
        indices += std::to_string(device.index);
    return indices;
}

Device processor(const std::string& name, const std::string& vendor)
{
    return {.name = name, .vendor = vendor, .type = "cpu", .platform = "Portable Computing Language"};
}

TEST_CASE("a vendor's name chooses its GPU, and not its processor")
{
    const Device epyc = listed_device("epyc"), instinct = listed_device("gfx90a");
    CHECK(chosen_among({epyc, instinct}, "amd") == "1");
    CHECK(chosen_among({instinct, epyc, listed_device("h200")}, "AMD") == "0");
    CHECK(chosen_among({epyc, instinct}, "AMD EPYC") == "0");
    CHECK(chosen_among({epyc, listed_device("arc")}, "amd") == "0");
    CHECK(chosen_among({epyc, instinct}, "amd,epyc") == "10");
    CHECK(
        chosen_among({processor("cpu-AMD Ryzen 7 w/ Radeon 780M", "AuthenticAMD"), listed_device("gfx1100")},
                     "radeon") == "1");
    CHECK(chosen_among({processor("cpu-ARM Cortex-A55", "ARM"), listed_device("embedded")}, "arm") == "1");
    CHECK(chosen_among({processor("Intel(R) Xeon(R)", "GenuineIntel"), listed_device("arc")}, "intel") ==
          "1");
}

TEST_CASE("a whole name chooses its device, commas and all")
{
    Device small = listed_device("a100"), large = small;
    small.name = "NVIDIA GeForce RTX 3090";
    large.name = small.name + " Ti";
    large.compute_units += 2;
    CHECK(chosen_among({small, large}, "3090") == "1");
    CHECK(chosen_among({small, large}, small.name) == "0");
    CHECK(chosen_among({small, listed_device("radeonsi")},
                       "AMD Radeon RX 7900 XTX (radeonsi, navi31, LLVM 15.0.6, DRM 3.49, 6.1.0)") == "1");
}

TEST_CASE("Intel's many small compute units do not make its GPU the strongest")
{
    CHECK(chosen_among({listed_device("arc"), listed_device("a100")}, "gpu") == "1");
}

TEST_CASE("the command line takes amd for the GPU that ROCm calls gfx90a")
{
    const ScratchFolder folder;
    Command command = Pose{"epyc,gfx90a,h200"}.around(hone_command(folder, {"devices", "--json"}));
    command.environment.set("HONE_DEVICE", "amd");
    const CommandResult result = run_command(command, 60);
    CHECK(result.err == "");
    const Json devices = Json::parse(result.out);
    REQUIRE(std::ranges::count_if(devices,
                                  [](const Json& device) { return device["backend"] == "opencl"; }) == 3);
    for (const Json& device : devices)
        CHECK(device["default"] == (device["name"] == "gfx90a:sramecc+:xnack-"));
}

TEST_CASE("PoCL's CUDA device is not taken for NVIDIA's driver")
{
    const ScratchFolder folder;
    const Json through_pocl{{"platform", "Portable Computing Language"}, {"driver", "3.1"}};
    for (const Json& device : Pose{"h200,h200", through_pocl}.document(folder, {"devices"}))
        CHECK(device["default"] == (device["platform"] == "NVIDIA CUDA"));
    // As NVIDIA's, these would be given inline PTX and -cl-nv-maxrregcount, which do not build here.
    const Pose pose{"h200", through_pocl};
    const Json product = pose.document(folder, {"run", source_path("configs/gemm.yaml"), "--set", "m=64",
                                                "--set", "n=64", "--set", "k=64", "--set", "precision=half"});
    CHECK(product["results"][0]["config"]["method"] == "direct");
    const Json transform =
        pose.document(folder, {"run", source_path("configs/fft.yaml"), "--set", "shape=[37]"});
    CHECK(transform["results"][0]["config"]["registers"] == 0);
}

TEST_CASE("a driver that cannot be used is named, with the reason")
{
    const ScratchFolder folder;
    const std::string posing = read_file(build_path("test/devices/posing.icd"));
    const auto devices_with = [&](const std::string& vendors, const std::string& pose = "arc") {
        Command command = Pose{pose}.around(hone_command(folder, {"devices"}));
        command.environment.set("OCL_ICD_VENDORS", vendors);
        return run_command(command, 60);
    };
    const std::vector<std::pair<std::string, std::string>> cases{
        {"libgone.so\n", "does not load: libgone.so: cannot open shared object file"},
        {folder.write("text.so", std::string(99, 'x')).string(), "text.so: invalid ELF header"},
        {"libm.so.6\n", "libm.so.6 is not an OpenCL driver"},
        {"", "the file is empty"},
        {posing.substr(0, posing.size() - 1) + "\r\n", "a carriage return"}};
    for (const auto& [content, reason] : cases) {
        const std::filesystem::path file = folder.write("vendors/acme.icd", content);
        for (const auto& vendors : {file, file.parent_path()}) {
            const CommandResult result = devices_with(vendors);
            CHECK(result.exit.code == 1);
            CHECK_CONTAINS(result.err, file.string());
            CHECK_CONTAINS(result.err, reason);
        }
    }
    CHECK_CONTAINS(devices_with("libgone.so").err, "$OCL_ICD_VENDORS does not load: libgone.so");
    CHECK_CONTAINS(devices_with(build_path("test/devices"), "nothing").err, "posing.icd offers no platform");

    folder.write("vendors/works.icd", posing);
    std::filesystem::create_symlink("nowhere", folder / "vendors/dangling.icd");
    const CommandResult beside_another = devices_with(folder / "vendors");
    CHECK(beside_another.exit.is_success());
    CHECK_CONTAINS(beside_another.out, "A770");
    CHECK_CONTAINS(beside_another.err, "acme.icd does not load");
    CHECK_CONTAINS(beside_another.err, "dangling.icd: No such file");
}

Configuration defaults_of(const std::string& routine, const Variables& variables, const Device& device)
{
    const RoutineKind& kind = routine_kinds().at(routine);
    const auto made = kind.make(overlaid(kind.defaults, variables), device);
    CHECK(made->obstacle(made->defaults()).value_or("") == "");
    return made->defaults();
}

TEST_CASE("every routine's defaults are valid on every listed GPU")
{
    for (const char* entry : {"gfx90a", "gfx1100", "radeonsi", "arc", "embedded"}) {
        Device device = listed_device(entry);
        device.has_double = true;
        for (const auto& [name, kind] : routine_kinds()) {
            for (const char* precision : {"single", "double"}) {
                INFO(entry, " ", name, " ", precision);
                std::ignore = defaults_of(name, {{"precision", precision}, {"dim", 3}}, device);
            }
        }
    }
}

TEST_CASE("AMD's and Intel's defaults follow their waves and cores, under any driver")
{
    for (const char* entry : {"gfx90a", "radeonsi"})
        CHECK(defaults_of("expdist", {{"precision", "single"}}, listed_device(entry)).at("block_size_x") ==
              64);

    // An A770 has 32 cores, so 128 tiles are enough to fill it.
    const Device arc = listed_device("arc");
    const Configuration product = defaults_of("gemm", {{"m", 1024}, {"n", 1024}, {"k", 4096}}, arc);
    CHECK(product.at("tile_m") == 128);
    CHECK(product.at("tile_n") == 64);
    CHECK(product.at("split_k") == 1);
    Device through_mesa = arc;
    through_mesa.vendor = "Intel";
    through_mesa.platform = "rusticl";
    through_mesa.compute_units = 32;
    for (const auto& [name, kind] : routine_kinds())
        CHECK(defaults_of(name, {{"precision", "single"}}, arc) ==
              defaults_of(name, {{"precision", "single"}}, through_mesa));
}

}  // namespace
}  // namespace hone::detail
