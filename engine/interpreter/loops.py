"""Going through what can be iterated, and the loops that do."""

import ast
from abc import ABC
from functools import partial

from dagwhen.engine.interpreter import containers
from dagwhen.engine.interpreter.branches import Jump
from dagwhen.engine.interpreter.classes import Classes
from dagwhen.engine.interpreter.host import Host, Visit
from dagwhen.engine.interpreter.library.container_methods import visit_entries
from dagwhen.engine.interpreter.library.safe_calls import LONGEST
from dagwhen.engine.interpreter.merging import Choice
from dagwhen.engine.interpreter.objects import Class, Instance, Lazy, truth
from dagwhen.engine.interpreter.stores import Dict, List, Scope
from dagwhen.engine.interpreter.values import ABSENT, TRUE, Guess, Spot, Unknown, Value, derived, joined, unknown

_MOST_TURNS = 5_000


class Loop:
    """Where a loop's break goes. Its continue goes to `next_turn`."""

    def __init__(self) -> None:
        self.next_turn = object()


class Loops(Classes, ABC):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._loops: dict[Scope, list[Loop]] = {}

    def iterate(self, iterable: Value, visit: Visit, at: Spot, scope: Scope) -> None:
        def counted(member: Value) -> None:
            self.spend(2)
            visit(member)

        if type(data := iterable.data) is Unknown and data.options:
            self.each_option(iterable, at, lambda option: self.iterate(option, visit, at, scope))
        elif type(data) in (Dict, Scope):
            visit_entries(self, iterable, lambda key, _: counted(key), at)
        elif isinstance(data, Instance) and data.cls.find("__iter__").data is not ABSENT:
            members = self.call_method(iterable, "__iter__", (), at, scope)
            if isinstance(members.data, Instance):
                self.spoil((members,), at, scope, "__next__")
                members = derived(at, members)
            self.iterate(members, visit, at, scope)
        else:
            guesses = containers.all_guesses(iterable) if type(data) is List else iterable.guesses
            # A default that is empty stands in for what the deployment has.
            if guesses and isinstance(data, List | tuple | str) and truth(iterable)[0] is False:
                self._iterate_in_doubt([unknown(at)], unknown(at), counted, at)
                return
            # A set's order changes from one process to the next.
            unordered = type(data) is List and data.is_set and data.size > 1
            order = (Guess("Took the order of {} not to matter.", at),) if unordered else ()
            every = partial(self._each, iterable, lambda each: counted(each.given(guesses)), at)
            self.resting_on(joined(guesses, order), at, every)

    def _each(self, iterable: Value, visit: Visit, at: Spot) -> None:
        match data := iterable.data:
            case List():
                index = 0
                while not data.doubt and index < data.size:
                    visit(data.items[index])
                    index += 1
                if data.doubt:
                    self._iterate_in_doubt(data.items.copy(), data.doubt, visit, at)
            case Lazy():
                self._consume(data, visit, at)
            case str() | range() if len(data[: LONGEST + 1]) <= LONGEST:
                for each in data:
                    visit(Value(each))
            case Class() if data.members is not None:
                for member in data.members:
                    visit(member)
            case _ if (items := containers.exact_items(iterable)) is not None:
                for member in items:
                    visit(member)
            case None | int():
                self.fail(TypeError, at, iterable.guesses)
            case _:
                member = derived(at, iterable)
                self._iterate_in_doubt([member], member, visit, at)

    def _iterate_in_doubt(self, members: list[Value], doubt: Value, visit: Visit, at: Spot) -> None:
        choice = Choice(at, doubt, firm=True)

        def some() -> None:
            for member in members:
                self.fork(choice, partial(visit, member))

        self.repeat(choice, partial(visit, members[0]) if len(members) == 1 else some)

    def _consume(self, lazy: Lazy, visit: Visit, at: Spot) -> None:
        used = lazy.slots["used"]
        if lazy.is_view:
            lazy.produce(self, visit)
        elif used.data is False:
            self.write(lazy, "used", unknown(at, "has been partly used up"))
            self.resting_on(used.guesses, at, lambda: lazy.produce(self, visit))
            self.write(lazy, "used", TRUE)
        elif used.data is not True or used.guesses:
            choice = Choice(at, used, problem="it is made by {}, which has been partly used up")
            self.write(lazy, "used", TRUE)  # So that one which goes through itself ends.
            self.repeat(choice, lambda: lazy.produce(self, lambda each: self._maybe(each, used, visit, at)))
            self.write(lazy, "used", used)

    def _maybe(self, member: Value, doubt: Value, visit: Visit, at: Spot) -> None:
        self._iterate_in_doubt([derived(at, doubt, member)], doubt, visit, at)

    def run_for(self, node: ast.For | ast.AsyncFor, scope: Scope) -> None:
        over, loop = self.evaluate(node.iter, scope), Loop()

        def turn(member: Value) -> None:
            self.assign(node.target, member, scope)
            self._turn(loop, node.body, scope)

        def whole() -> None:
            self.iterate(over, turn, Spot(node.iter, scope.file), scope)
            self.run(node.orelse, scope)

        self.land(loop, whole)

    def run_while(self, node: ast.While, scope: Scope) -> None:
        at, loop = Spot(node.test, scope.file), Loop()

        def turn() -> None:
            self._turn(loop, node.body, scope)

        def whole() -> None:
            waiting = len(self.waiting)
            for _ in range(_MOST_TURNS):
                verdict, test = truth(self.evaluate(node.test, scope))
                if verdict is None or test.guesses or len(self.waiting) > waiting + 2:
                    break
                if not verdict:
                    self.run(node.orelse, scope)
                    return
                turn()

            def again() -> None:
                turn()
                self.evaluate(node.test, scope)

            self.repeat(Choice(at, test), again)
            self.run(node.orelse, scope)

        self.land(loop, whole)

    def _turn(self, loop: Loop, body: list[ast.stmt], scope: Scope) -> None:
        loops = self._loops.setdefault(scope, [])
        loops.append(loop)
        try:
            self.land(loop.next_turn, lambda: self.run(body, scope))
        finally:
            loops.pop()
            if not loops:
                del self._loops[scope]

    def run_jump(self, node: ast.Break | ast.Continue, scope: Scope) -> None:
        if loops := self._loops.get(scope):
            raise Jump(loops[-1] if isinstance(node, ast.Break) else loops[-1].next_turn)
        self.fail(SyntaxError, Spot(node, scope.file))
