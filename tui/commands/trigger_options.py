"""The flags that say how a manual trigger is made."""

import click

from dagwhen.engine.queries.manual_trigger import TriggerVia

via = click.option(
    "--via",
    type=click.Choice([route.value for route in TriggerVia], case_sensitive=False),
    default=TriggerVia.API.value,
    help="REST and the web form (the default), or `airflow dags trigger`.",
)
logical_date = click.option("--logical-date", metavar="T|none", help="Default: the instant for api, and none for cli.")
