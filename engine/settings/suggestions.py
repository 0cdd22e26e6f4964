"""The calendars that a field offers. Their modules are imported only when they are asked for."""

from collections.abc import Iterable, Mapping


def exchange_names() -> Iterable[str]:
    from dagwhen.engine.calendars import exchange

    return exchange.exchange_names()


def exchanges() -> Mapping[str, str]:
    from dagwhen.engine.calendars.exchange import exchange_suggestions

    return exchange_suggestions()


def countries() -> Mapping[str, str]:
    from dagwhen.engine.calendars.country import country_suggestions

    return country_suggestions()
