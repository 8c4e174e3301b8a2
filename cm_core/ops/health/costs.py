"""Adds up what the calls to providers have cost."""

from collections import defaultdict

from cm_core.model.errors import BadInput
from cm_core.model.notice import Notice
from cm_core.model.notice_codes import Code
from cm_core.model.query import day_of
from cm_core.model.results.language_models import Costs, DailyCalls, Spending
from cm_core.ops.caller import Caller
from cm_core.ops.declaration import operation
from cm_core.providers import cost_ledger, daily_calls
from cm_core.text import dates

_DECIMALS = 6


@operation
def costs(caller: Caller, month: str | None = None) -> Costs:
    """Add up one month's calls to providers, by purpose and model. All workspaces of this home are included.

    `month` defaults to the present one.
    """
    month = dates.parse(month, caller.today).first[: len("2024-01")] if month else cost_ledger.this_month()
    settings = caller.home.settings()
    calls_by_use: dict[tuple[str, str], list[cost_ledger.Call]] = defaultdict(list)
    cost_by_day: dict[str, float] = defaultdict(float)
    for call in cost_ledger.read(caller.home, month):
        calls_by_use[call.purpose, call.model].append(call)
        cost_by_day[day_of(call.at)] += call.cost or 0
    spending = [_spending(purpose, model, calls) for (purpose, model), calls in sorted(calls_by_use.items())]
    total = round(sum(cost_by_day.values()), _DECIMALS)

    purpose_by_unpriced_model = {row.model: row.purpose for row in spending if row.cost is None}
    warnings = []
    for model, purpose in purpose_by_unpriced_model.items():
        code = Code.MINUTE_PRICE_UNKNOWN if purpose == "transcribe" else Code.PRICE_UNKNOWN
        warnings.append(Notice(code, model=model))
    if spending and total >= settings.costs_budget:
        if settings.costs_stop:
            warnings.append(Notice(Code.BUDGET_REACHED, budget=settings.costs_budget))
        else:
            warnings.append(Notice(Code.BUDGET_EXCEEDED, budget=settings.costs_budget))

    today = []
    for limit in daily_calls.in_force(settings):
        today.append(DailyCalls(kind=limit.counter, calls=daily_calls.used(caller.home, limit), limit=limit.calls))

    return Costs(
        month=month,
        total=total,
        budget=settings.costs_budget,
        stop=settings.costs_stop,
        spending=spending,
        days={day: round(cost, _DECIMALS) for day, cost in cost_by_day.items()},
        today=today,
        warnings=warnings,
    )


def budget_warnings(caller: Caller) -> list[Notice]:
    """A warning if this month's budget is used up."""
    try:
        warnings = costs(caller).warnings
    except BadInput:
        # The settings cannot be read, which `status` reports by itself.
        return []
    return [warning for warning in warnings if warning.code in (Code.BUDGET_REACHED, Code.BUDGET_EXCEEDED)]


def _spending(purpose: str, model: str, calls: list[cost_ledger.Call]) -> Spending:
    """The sums of some calls. Their cost is None if the price of any of them is unknown."""
    cost = None
    if all(call.cost is not None for call in calls):
        cost = round(sum(call.cost or 0 for call in calls), _DECIMALS)
    return Spending(
        purpose=purpose,
        model=model,
        calls=len(calls),
        failed=sum(1 for call in calls if call.failure),
        input_tokens=sum(call.input_tokens for call in calls),
        output_tokens=sum(call.output_tokens for call in calls),
        cost=cost,
    )
