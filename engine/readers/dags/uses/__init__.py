"""Which of Airflow's date values the tasks of a DAG read."""

from contextlib import suppress

from dagwhen.engine.readers.dags.facts.context import FileContext
from dagwhen.engine.readers.dags.python.modules import Modules
from dagwhen.engine.readers.dags.python.paths import Raised
from dagwhen.engine.readers.dags.python.stores import Scope
from dagwhen.engine.readers.dags.python.values import NONE, Library, Spot, TooComplex, Value
from dagwhen.engine.readers.dags.recognisers.records import Dag
from dagwhen.engine.readers.dags.uses.bodies import Import
from dagwhen.engine.readers.dags.uses.callables import Callables
from dagwhen.engine.readers.dags.uses.rendering import Templates
from dagwhen.engine.readers.dags.uses.search import Search
from dagwhen.engine.readers.dags.uses.unfollowed import Outlines
from dagwhen.engine.settings.dag_facts import Site


class UseFinder:
    """One serves a whole project, so that each helper, string and file is looked at once."""

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._templates = Templates()
        self._callables = Callables(self._load)
        self._outlines = Outlines(modules)
        self._context: FileContext | None = None
        self._file = ""

    def uses(self, dag: Dag, context: FileContext) -> dict[str, Site]:
        if dag.file != self._file or context is not self._context:  # A file may be followed twice.
            self._callables.forget(self._file)
            self._outlines.forget(self._file)
        self._file, self._context = dag.file, context
        search = Search(dag, self._templates, self._callables, self._outlines)
        with suppress(RecursionError):
            search.run()
        return {name: site._replace(file=context.path(str(site.file))) for name, site in search.dates.items()}

    def _load(self, wanted: Import, scope: Scope) -> Value:
        """What a function imports only when it runs."""
        if (file := self._modules.find(wanted.module, scope.file, wanted.level)) is None:
            return Value(Library(f"{wanted.module}.{wanted.name}".rstrip(".")))
        assert self._context
        at = Spot.of_lines(scope.file, 1, 1)
        with suppress(Raised, TooComplex), self._context.afterwards() as machine:
            module = machine.import_file(str(file), at)
            return machine.attribute(module, wanted.name, at, scope) if wanted.name else module
        return NONE
