#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "hone/campaign.hpp"
#include "hone/export.hpp"
#include "hone/launch_limits.hpp"
#include "hone/value.hpp"

namespace hone {

/// A number, or an expression over the campaign's names: `"n / tile"`.
struct Expr {
    std::string text;

    Expr(const char* expression) : text(expression) {}
    Expr(std::string expression) : text(std::move(expression)) {}
    template <class Number>
        requires std::is_arithmetic_v<Number>
    Expr(Number number) : text(Value(number).to_string())
    {
    }
};

enum class ArgumentRole : std::uint8_t { input, output, inout, scratch };

enum class MemorySpace : std::uint8_t { global, constant, local, image };

/// `{"uniform", {-1, 1}}`, `{"constant", {0}}`, `{"expression", {"i % 7"}}`. By default, random values.
struct FillSpec {
    std::string kind{};
    std::vector<Expr> operands{};
};

/// A number, a vector, an array of either, or with the type "struct", a struct within a struct.
struct FieldSpec {
    std::string name{};
    std::string type = "float";
    Expr value = 0;  ///< one number for all, or a list: "[1, 2]"
    std::vector<Expr> shape{};
    std::vector<FieldSpec> fields{};  ///< these two are for a struct
    bool packed = false;
    FillSpec fill{};  ///< in a buffer's structs, in place of the value
};

struct BufferSpec {
    std::string type = "float";
    std::vector<Expr> shape{};                ///< by default that of its file
    ArgumentRole role = ArgumentRole::input;  ///< local memory is always scratch
    MemorySpace space = MemorySpace::global;
    FillSpec fill{};
    bool normalized = false;          ///< kernels see an image's 8- or 16-bit integers as floats
    std::vector<FieldSpec> fields{};  ///< these two are for the type "struct"
    bool packed = false;
};

struct StructSpec {
    std::vector<FieldSpec> fields{};
    bool packed = false;  ///< by default they are aligned as in OpenCL C
};

enum class SamplerFilter : std::uint8_t { nearest, linear };

enum class SamplerAddressing : std::uint8_t { none, clamp_to_edge, clamp, repeat, mirrored_repeat };

struct SamplerSpec {
    SamplerFilter filter = SamplerFilter::nearest;
    SamplerAddressing addressing = SamplerAddressing::clamp_to_edge;
    bool normalized = false;  ///< coordinates run from 0 to 1, as those that repeat must
};

struct KernelSpec {
    std::string name{};
    std::filesystem::path source{};   ///< a file, or else
    std::string code{};               ///< the code itself
    std::vector<std::string> args{};  ///< by default every argument, in the order added
    std::vector<Expr> global{};       ///< work-items, or else
    std::vector<Expr> groups{};       ///< work-groups
    std::vector<Expr> local{};        ///< by default the driver chooses, or Hone if it is virtual
    std::string options{};
    Named<Expr> defines{};
    std::string when{};       ///< it runs only in configurations where this holds
    bool is_virtual = false;  ///< its sizes have any rank, and it reads its ids from virtual_global_id
    LaunchLimits limits{};    ///< for a virtual kernel, in place of the device's
    std::vector<Expr> offset{};
    std::vector<FieldSpec>
        values{};  ///< written in place: `args` can name them, and "null" for a null pointer
    bool timed = true;
    std::string language{};  ///< "opencl", "cuda" or "c"; by default from the file's name
    std::string compiler{};  ///< these two are for "c"
    bool returns_time = false;
};

/// What any step can have.
struct StepOptions {
    std::string when{};
    bool timed = true;
};

struct LoopSpec {
    std::string variable{};
    std::string over{};  ///< an expression that gives a list: "range(steps)"
    std::string until{};
    std::string when{};
    bool timed = true;
};

/// Steps in order, as in a campaign's `kernels`.
class HONE_API Steps {
public:
    Steps();

    Steps& kernel(const KernelSpec& spec);
    Steps& loop(const LoopSpec& spec, const Steps& body);
    Steps& swap(const std::string& first, const std::string& second, const StepOptions& options = {});
    Steps& fill(const std::string& buffer, const Expr& value, const StepOptions& options = {});
    Steps& copy(const std::string& from, const std::string& to, const StepOptions& options = {});

private:
    friend class CampaignBuilder;
    struct List;
    List& edit();

    std::shared_ptr<List> list_;  ///< shared by copies until one changes
};

/// A C or C++ function that is given the outputs, and returns 0 if they are right.
struct CheckSpec {
    std::string name{};  ///< by default the only one
    std::filesystem::path source{};
    std::string code{};
    std::vector<std::string> args{};  ///< these are as for a kernel
    std::vector<FieldSpec> values{};
    std::string options{};
    std::optional<double> timeout_seconds{};
};

struct ToleranceSpec {
    std::string output{};  ///< by default all of them
    std::optional<double> rtol{};
    std::optional<double> atol{};
    std::optional<double> max_ulp{};
    std::optional<double> norm_rtol{};
    bool pairs = false;  ///< each two numbers are compared by their sum, hi + lo
};

struct MeasureSpec {
    std::optional<int> iterations{};  ///< a fixed number of samples; this and `warmup` adapt by default
    std::optional<int> warmup{};
    bool cold_cache = false;
    double cooldown_seconds = 0;
    std::vector<std::string> observers{};  ///< Hone's own, by name
};

/// By default each adapts to the times seen.
struct TimeoutSpec {
    std::optional<double> compile_seconds{};
    std::optional<double> run_seconds{};
};

/// Makes a Campaign without a file. Each function stands for the part of a campaign file with its name.
class HONE_API CampaignBuilder {
public:
    /// Results are stored under `name`.
    explicit CampaignBuilder(const std::string& name);

    CampaignBuilder& variable(const std::string& name, const Value& value);
    CampaignBuilder& sweep(const std::string& name, const std::vector<Value>& values);
    /// Adds one case to a sweep that is a list of them.
    CampaignBuilder& sweep_case(const Variables& values);

    /// The default is the first value unless one is given.
    CampaignBuilder& parameter(const std::string& name, const std::vector<Value>& values,
                               const std::optional<Value>& default_value = {});
    CampaignBuilder& derived(const std::string& name, const Expr& value);
    CampaignBuilder& constraint(const std::string& condition);

    CampaignBuilder& buffer(const std::string& name, const BufferSpec& spec);
    /// An argument that is passed by value. A vector's lanes make a list: "[width, height]".
    CampaignBuilder& scalar(const std::string& name, const std::string& type, const Expr& value);
    /// A struct that is passed by value.
    CampaignBuilder& structure(const std::string& name, const StructSpec& spec);
    CampaignBuilder& sampler(const std::string& name, const SamplerSpec& spec = {});
    /// Each adds to those before it.
    CampaignBuilder& kernel(const KernelSpec& spec);
    CampaignBuilder& steps(const Steps& steps);

    /// The reference is one of these kinds, or the arrays or function of CampaignOptions.
    CampaignBuilder& expected(const std::string& output, const Expr& element);
    CampaignBuilder& reference_kernel(const KernelSpec& spec);
    CampaignBuilder& reference_steps(const Steps& steps);
    CampaignBuilder& reference_configuration(const Configuration& config);
    CampaignBuilder& check(const CheckSpec& spec);

    CampaignBuilder& tolerance(const ToleranceSpec& spec);
    CampaignBuilder& unordered(const std::string& output);
    CampaignBuilder& first(const std::string& output, const Expr& count);
    CampaignBuilder& mask(const std::string& output, const std::string& condition);
    CampaignBuilder& ignore(const std::string& output);
    CampaignBuilder& also(const Variables& size);

    CampaignBuilder& metric(const std::string& name, const Expr& value);
    /// Without either, the objective is the least time. Several ask for the Pareto front.
    CampaignBuilder& minimize(const std::string& name);
    CampaignBuilder& maximize(const std::string& name);

    CampaignBuilder& measure(const MeasureSpec& spec);
    CampaignBuilder& timeouts(const TimeoutSpec& spec);

    /// Throws InputError, naming the part that is wrong. Files are found from the working folder.
    [[nodiscard]] Campaign build(CampaignOptions options = {}) const;

private:
    struct State;
    State& edit();

    std::shared_ptr<State> state_;  ///< shared by copies until one changes
};

}  // namespace hone
