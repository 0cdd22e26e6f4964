"""Following every path that the code may take, and joining them again."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from dagwhen.engine.interpreter import limits
from dagwhen.engine.interpreter.merging import Choice, Odds, either, merge, widened
from dagwhen.engine.interpreter.stores import Dict, Journal, Moment, Store
from dagwhen.engine.interpreter.values import NONE, Guesses, Spot, TooComplex, Unknown, Value

_MOST_ROUNDS = 8

Arm = Callable[[], object]
"""One way on. What it returns counts only if it is a Value."""


def _value(outcome: object) -> Value:
    return outcome if type(outcome) is Value else NONE


class Jump(Exception):
    """A return, break or continue, on its way to `target`."""

    def __init__(self, target: object, value: Value = NONE) -> None:
        self.target = target
        self.value = value


class Raised(Jump):
    """An exception that the code raises. `kinds` are the names of its class and of that one's bases."""

    def __init__(self, kinds: tuple[str, ...], at: Spot, value: Value = NONE, guesses: Guesses = ()) -> None:
        super().__init__(None, value)
        self.kinds = kinds
        self.at = at
        self.guesses = guesses

    def __str__(self) -> str:
        return f"{self.at} raises {self.kinds[0] if self.kinds else 'an error'}"


class Arrival(NamedTuple):
    """A path that has jumped, and waits at its target for the others."""

    target: object
    value: Value
    moment: Moment
    choice: Choice


class Paths:
    def __init__(self) -> None:
        self.journal = Journal()
        self.steps = 0
        self._most_steps = limits.STEPS_A_FILE
        self._attempting = False
        self.forks: list[Choice] = []
        self.waiting: list[Arrival] = []
        self.made: list[Any] = []  # What the libraries have recorded.
        self.doomed: dict[Any, Raised] = {}  # Those of them after which the file is sure to raise.
        self.trying = 0
        self.failure: Raised | None = None  # What stops the file from being imported.

    def allow(self, steps: int) -> None:
        self._most_steps = self.steps + steps

    def attempt(self, steps: int, body: Arm) -> bool:
        """Follow the body if it takes no more than these steps. Otherwise leave everything as it was."""
        outer, journal, made, waiting = self._most_steps, self.journal, len(self.made), self.waiting.copy()
        if self._attempting:
            body()
            return True
        self._keep()
        keeping, start = journal.keeping, journal.mark()
        journal.keeping += 1
        self._most_steps, self._attempting = min(outer, self.steps + steps), True
        try:
            body()
        except (TooComplex, RecursionError):
            self._most_steps, self.waiting, journal.keeping = outer, waiting, keeping + 1
            del self.made[made:]
            self._rewind(start)
            return False
        finally:
            self._most_steps, self._attempting = outer, False
            journal.keeping -= 1
        return True

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._most_steps:
            raise TooComplex

    def changing(self, store: Store) -> None:
        """To be called before any change to a store."""
        if store.saved_in != self.journal.epoch:
            self.steps += self.journal.before_changing(store)

    def write(self, store: Dict, key: Hashable, value: Value) -> None:
        if store.saved_in != self.journal.epoch:
            self.steps += self.journal.before_changing(store)
        store.slots[key] = value
        if store.gaps and key in store.gaps:
            store.gaps = {other: gap for other, gap in store.gaps.items() if other != key}

    def conditions(self) -> list[Choice]:
        """What must hold for the code to get this far."""
        return [*self.forks, *(each.choice.opposite for each in self.waiting)]

    def fail(self, error: type[BaseException], at: Spot, guesses: Guesses = ()) -> Value:
        """Python raises here, if the guesses are right."""
        raised = Raised(tuple(each.__name__ for each in error.__mro__), at, guesses=guesses)
        if self.trying or (not guesses and (self.forks or self.waiting)):
            raise raised
        if guesses:
            return Value(Unknown(f"{{}} raises {error.__name__} with the values that were assumed", at), guesses)
        # Going on gives names to the DAGs that the error keeps from Airflow.
        self.failure = self.failure or raised
        return Value(Unknown(f"raises {error.__name__}", at, fails=True))

    def fork(self, choice: Choice, chosen: Arm, other: Arm | None = None, otherwise: Choice | None = None) -> Value:
        """Follow both arms from the same state. `otherwise` is the second one's choice."""
        journal, otherwise = self.journal, otherwise or choice.opposite
        self._keep()
        journal.keeping += 1
        try:
            start, first_waiting = journal.mark(), len(self.waiting)
            first = self._arm(choice, chosen)
            if isinstance(first, Raised) and choice.firm and choice.odds is Odds.LIKELY:
                raise first
            end, arrived = journal.mark(), self.waiting[first_waiting:]
            del self.waiting[first_waiting:]
            self._rewind(start)
            second = self._arm(otherwise, other) if other else NONE
            later = self.waiting[first_waiting:]
            # Where one arm raises, the other is all that is left.
            if not isinstance(second, Raised):
                arrived = [each._replace(choice=each.choice.within(choice)) for each in arrived]
            if not isinstance(first, Raised):
                later = [each._replace(choice=each.choice.within(otherwise)) for each in later]
            self.waiting[first_waiting:] = [*arrived, *later]
            return self._meet(choice, first, end, second)
        finally:
            journal.keeping -= 1

    def _keep(self) -> None:
        if not self.journal.keeping:
            self.journal.trail.clear()

    def _arm(self, choice: Choice, arm: Arm) -> Value | Jump:
        self.forks.append(choice)
        count = len(self.made)
        try:
            return _value(arm())
        except Jump as jump:
            if isinstance(jump, Raised) and not self.trying and not self.waiting:
                self.doomed |= dict.fromkeys(self.made[count:], jump)
            return jump
        finally:
            self.forks.pop()

    def _meet(self, choice: Choice, first: Value | Jump, end: Moment, second: Value | Jump) -> Value:
        if isinstance(first, Value) and isinstance(second, Value):
            self.join(end, choice)
            return either(first, second, choice)
        if isinstance(first, Value) or (isinstance(second, Raised) and not isinstance(first, Raised)):
            assert isinstance(second, Jump)
            self._wait(second, self.journal.mark(), choice.opposite)
            self._rewind(end)
            left = first
        else:
            if isinstance(first, Raised) and isinstance(second, Raised) and first.kinds != second.kinds:
                second.kinds = ()
            self._wait(first, end, choice)
            left = second
        if isinstance(left, Jump):
            raise left
        return left

    def _wait(self, jump: Jump, moment: Moment, choice: Choice) -> None:
        if not isinstance(jump, Raised):
            self.waiting.append(Arrival(jump.target, jump.value, moment, choice))
            self.journal.keeping += 1

    def land(self, target: object, body: Arm) -> Value:
        """Follow the body, and gather the paths that jump to `target`."""
        count = len(self.waiting)
        try:
            outcome: Value | Jump = _value(body())
        except Jump as jump:
            outcome = jump.value if jump.target is target else jump
        if len(self.waiting) > count:
            outcome = self._gather(target, outcome)
        if isinstance(outcome, Jump):
            raise outcome
        return outcome

    def _gather(self, target: object, outcome: Value | Jump) -> Value | Jump:
        arrivals = [each for each in self.waiting if each.target is target]
        if not arrivals:
            return outcome
        self.waiting = [each for each in self.waiting if each.target is not target]
        count = len(arrivals)
        if isinstance(outcome, Jump):
            leaving = arrivals[0].choice.opposite
            for each in arrivals[1:]:
                leaving = leaving.within(each.choice.opposite)
            self._wait(outcome, self.journal.mark(), leaving)
            last = arrivals.pop()
            self._rewind(last.moment)
            outcome = last.value
        for each in reversed(arrivals):
            self.join(each.moment, each.choice)
            outcome = either(each.value, outcome, each.choice)
        self.journal.keeping -= count
        return outcome

    def finishing(self, body: Arm, last: Callable[[Jump | None], object]) -> None:
        """Follow `last` on every path out of the body, as for a finally."""
        before = {id(each.moment) for each in self.waiting}
        try:
            body()
            jump = None
        except Jump as error:
            jump = error
        left = [each for each in self.waiting if id(each.moment) not in before]
        for each in reversed(left):
            self.join(each.moment, each.choice)
        last(jump)
        if left:
            now = self.journal.mark()
            self.waiting = [each if id(each.moment) in before else each._replace(moment=now) for each in self.waiting]
        if jump:
            raise jump

    def repeat(self, choice: Choice, body: Arm) -> None:
        """Follow code that runs any number of times, until one more round would make nothing more unknown."""
        self._keep()
        self.journal.keeping += 1
        try:
            for _ in range(_MOST_ROUNDS):
                start, count = self.journal.mark(), len(self.made)
                self.fork(choice._replace(firm=True), body)
                if not any(widened(store, state) for store, state in self.journal.changed_since(start).items()):
                    return
                del self.made[count:]
            raise TooComplex
        finally:
            self.journal.keeping -= 1

    def resting_on(self, guesses: Guesses, at: Spot, body: Arm) -> Value:
        """Follow code that does what it does only if the guesses are right."""
        if not guesses:
            return _value(body())
        return self.fork(Choice(at, NONE, Odds.LIKELY, guesses, firm=True), body).given(guesses)

    def each_option(self, value: Value, at: Spot, action: Callable[[Value], Value | None]) -> Value:
        """Follow the action for each of the things that an unknown value may be."""
        data: Unknown = value.data
        choice = Choice(data.spot or at, data.cause or NONE)

        def among(options: tuple[Value, ...]) -> Value | None:
            first = options[0].given(value.guesses)
            return (
                self.fork(choice, lambda: action(first), lambda: among(options[1:])) if options[1:] else action(first)
            )

        return among(data.options) or NONE

    def _since(self, moment: Moment) -> dict[Store, Any]:
        self.spend(4 + (len(self.journal.trail) - moment.position) // 4)
        return self.journal.changed_since(moment)

    def _rewind(self, moment: Moment) -> None:
        for store, state in self._since(moment).items():
            self.changing(store)
            store.restore(state)

    def join(self, moment: Moment, choice: Choice) -> None:
        changed = self._since(moment)
        self.journal.mark()
        for store, state in changed.items():
            self.spend(store.size // 8)
            self.changing(store)
            merge(store, state, choice)
