"""A contract for import-linter, whose own ones look for circles between packages only."""

from graphlib import CycleError, TopologicalSorter

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output

_PACKAGE = "cm_core"


class NoCircles(Contract):
    """No module imports itself by way of others, not even inside a function."""

    def check(self, graph: ImportGraph, verbose: bool, **kwargs: object) -> ContractCheck:
        # The package itself is left out: Python loads it before any module in it, and it only names the public API.
        modules = graph.find_descendants(_PACKAGE)
        imports = {module: graph.find_modules_directly_imported_by(module) & modules for module in modules}
        try:
            TopologicalSorter(imports).prepare()
        except CycleError as error:
            return ContractCheck(kept=False, metadata={"circle": error.args[1]})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error(" -> ".join(reversed(check.metadata["circle"])))
