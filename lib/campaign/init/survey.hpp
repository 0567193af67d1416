#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "campaign/init/sketch.hpp"
#include "plan/description.hpp"

namespace hone::detail {

/// Builds a program, and tells of its kernels and of the named one.
using AskCompiler = std::function<ProgramDescription(const Program& program, const std::string& kernel)>;

/// Corrects what was guessed from a source's text, by building it.
///
/// A name is a macro if the compiler misses it. Other values of the parameters are tried one at a time, for
/// the macros in other branches of an #if, and to see how the signature and the work-group follow them.
class SourceSurvey {
public:
    /// It changes `sketch`, which must outlive it.
    SourceSurvey(Sketch& sketch, std::shared_ptr<const std::string> source, AskCompiler ask);

    /// Looks for macros and defaults with which the source builds. Gives the last build.
    const ProgramDescription& find_build();

    /// After a build that has the sketch's kernel.
    void read_kernel();

private:
    [[nodiscard]] ProgramDescription describe(const Configuration& changes);
    [[nodiscard]] ProgramDescription describe_with_macros(const Configuration& changes);
    bool add_missed_macros(const std::string& log);
    void add_macro(const std::string& name, bool is_type);
    [[nodiscard]] std::vector<Configuration> single_changes() const;

    void read_signature();
    void try_switches();
    void read_required_group();
    [[nodiscard]] bool has_right_local() const;

    Sketch& sketch_;
    std::shared_ptr<const std::string> source_;
    std::vector<std::string> tokens_;
    AskCompiler ask_;
    std::vector<OpenMacro>
        suspects_;              ///< what the text suggests, in order, whether or not the compiler agrees
    ProgramDescription usual_;  ///< of the default configuration
    std::map<std::string, ProgramDescription> answers_;
};

}  // namespace hone::detail
