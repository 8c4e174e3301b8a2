"""What the calls to providers have cost."""

from collections import defaultdict
from contextlib import suppress

from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_of
from cm_core.model.results.language_models import Costs, Spending
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.providers import cost_ledger
from cm_core.text import dates


@operation
def costs(caller: Caller, month: str | None = None) -> Costs:
    """A month's calls from every workspace of this home, by purpose and model. Default: this month."""
    name = dates.parse(month, caller.today).first[:7] if month else cost_ledger.this_month()
    settings, groups, days = caller.home.settings(), defaultdict(list), defaultdict[str, float](float)
    for call in cost_ledger.read(caller.home, name):
        groups[call.purpose, call.model].append(call)
        days[day_of(call.at)] += call.cost or 0
    spending = [
        Spending(
            purpose=purpose,
            model=model,
            calls=len(calls),
            failed=sum(bool(call.failure) for call in calls),
            input_tokens=sum(call.input_tokens for call in calls),
            output_tokens=sum(call.output_tokens for call in calls),
            cost=None if any(c.cost is None for c in calls) else round(sum(call.cost or 0 for call in calls), 6),
        )
        for (purpose, model), calls in sorted(groups.items())
    ]
    total, budget = round(sum(days.values()), 6), settings.costs_budget
    unpriced = dict.fromkeys(each.model for each in spending if each.cost is None)
    warnings = [Notice(Code.PRICE_UNKNOWN, model=model) for model in unpriced]
    if spending and total >= budget:
        code = Code.BUDGET_REACHED if settings.costs_stop else Code.BUDGET_EXCEEDED
        warnings.append(Notice(code, budget=budget))
    by_day = {day: round(cost, 6) for day, cost in days.items()}
    stop = settings.costs_stop
    return Costs(month=name, total=total, budget=budget, stop=stop, spending=spending, days=by_day, warnings=warnings)


def overrun(caller: Caller) -> list[Notice]:
    """For `status`, which says elsewhere if the settings cannot be read."""
    with suppress(BadInput):
        return [each for each in costs(caller).warnings if each.code in (Code.BUDGET_REACHED, Code.BUDGET_EXCEEDED)]
    return []
