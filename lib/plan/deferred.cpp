#include "plan/deferred.hpp"

#include "base/vector_of.hpp"
#include "space/expr/expression_list.hpp"

namespace hone::detail {

Expression Deferred::bind() const
{
    Scope scope;
    for (const auto& [name, fields] : buffers)
        declare_buffer(scope, name, fields);
    for (const auto& [name, literal] : constants)
        scope.set_expression(name, Formula::parse(literal).bind({}));
    for (const std::string& name : slots)
        scope.set_slot(name);
    return Formula::parse(text, origin).bind_sequence(scope);
}

ExpressionList bind_all(const DeferredList& list)
{
    return {vector_of(list, &Deferred::bind), list.empty() ? Location{} : list[0].origin};
}

}  // namespace hone::detail
