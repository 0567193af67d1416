#include "plan/selection_rule.hpp"

namespace hone::detail {

Expression SelectionRule::bind() const
{
    const Formula formula = Formula::parse(expression);
    Scope scope;
    for (const std::string& name : formula.names())
        scope.set_slot(name);
    return formula.bind(scope);
}

std::vector<std::size_t> SelectionRule::ranking(const Expression& bound, const Variables& variables) const
{
    std::vector<std::size_t> indices;
    indices.reserve(configs.size());
    try {
        const Value list = bound.evaluate(variables);
        for (const Value& item : list.as_list())
            if (const auto index = static_cast<std::size_t>(item.as_int()); index < configs.size())
                indices.push_back(index);
    } catch (const InputError&) {
        indices.clear();
    }
    return indices;
}

}  // namespace hone::detail
